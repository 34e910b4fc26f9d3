import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab import transcripts
from ctxlab.core.course import SOLUTIONS
from ctxlab.errors import Stopped
from ctxlab.exercises.engine.harness import marks
from ctxlab.kits.engine import support
from ctxlab.kits.engine.contract import Config, Services
from ctxlab.kits.engine.host import Host
from ctxlab.kits.engine.simulation import Scheduler, simulate
from ctxlab.messages import text, tool_use, user
from ctxlab.mock import MockAPI, refusal
from ctxlab.mock.summariser import summarise
from ctxlab.seam.loader import load
from ctxlab.seam.session import Lab, Session
from ctxlab.shop.conversations import SYSTEM, conversation
from ctxlab.tokens import count_messages
from tests.support import public_data

module = load(SOLUTIONS / "engine.py")
TINY = Config(engine="summarise", window=30, max_output=10)
PATIENCE = 60


def marks_of(messages):
    return " ".join(marks(messages))


def test_a_turn_ends_while_a_real_thread_is_still_summarising():
    started, finish = threading.Event(), threading.Event()

    def slow_summary(messages):
        started.set()
        assert finish.wait(PATIENCE)
        return marks_of(messages)

    with ThreadPoolExecutor() as pool:
        engine = module.make_engine(TINY, Services(len, slow_summary, pool.submit))
        engine.bootstrap("mei", [user(f"<{n}>") for n in range(15)], 0)
        engine.after_turn("mei")
        assert started.wait(PATIENCE)
        host = Host(engine, TINY, MockAPI(lambda request: "<16>").thin_client(), SYSTEM)
        turn = pool.submit(host.say, "mei", "<15>")
        try:
            turn.result(PATIENCE)
            assert len(engine.assemble("mei")) == 17
        finally:
            finish.set()
    assert len(engine.assemble("mei")) < 10
    assert marks(engine.assemble("mei")) == [f"<{n}>" for n in range(17)]


def test_real_threads_lose_and_mix_nothing():
    def chat(name):
        engine.bootstrap(name, [], 0)
        for n in range(300):
            engine.ingest(name, user(f"<{name}{n}>"))
            engine.after_turn(name)
            if n % 41 == 0:
                engine.compact(name)

    def summary(messages):
        threading.Event().wait(0.001)
        return marks_of(messages)

    with ThreadPoolExecutor(4) as background, ThreadPoolExecutor(4) as chats:
        engine = module.make_engine(TINY, Services(len, summary, background.submit))
        list(chats.map(chat, "abcd"))
    for name in "abcd":
        engine.compact(name)
        assert marks(engine.assemble(name)) == [f"<{name}{n}>" for n in range(300)]


@given(st.lists(st.sampled_from(["say"] * 6 + ["turn", "job", "compact", "fail"]), max_size=120))
def test_no_order_of_events_loses_or_repeats_a_message(events):
    jobs, said, events = [], [], iter(events)

    def summary(messages):
        outcomes = [act(next(events, "turn")) for _ in range(2)]
        return None if "fail" in outcomes else marks_of(messages)

    def act(event):
        if event == "say":
            said.append(f"<{len(said)}>")
            engine.ingest("a", user(said[-1]))
        elif event == "turn":
            engine.after_turn("a")
        elif event == "compact":
            engine.compact("a")
        elif event == "job" and jobs:
            jobs.pop()()
        return event

    engine = module.make_engine(TINY, Services(len, summary, jobs.append))
    engine.bootstrap("a", [], 0)
    for event in events:
        act(event)
        assert len(engine.assemble("a")) <= 20 and len(jobs) <= 1
    session = engine.sessions["a"]
    assert marks(module.as_messages(session.summary, session.turns)) == said


def test_what_the_lesson_says_of_bills_and_delays():
    config = Config(window=9_000, max_output=1_000, summary_tokens=1_000)

    def run(name, delay):
        later, api, chosen = Scheduler(delay), MockAPI(summarise), replace(config, engine=name)

        def summary(messages):
            return module.write_summary(api.client(), chosen, messages)

        engine = module.make_engine(chosen, Services(count_messages, summary, later.spawn))
        found = simulate(engine, chosen, conversation(3, 60), later)
        assert max(found.sizes) <= 8_000
        return found.lost, found.bill + api.bill

    cut, quick, slow = run("truncate", 0), run("summarise", 1), run("summarise", 10)
    assert quick[0] < cut[0] and quick[1] < 0.9 * cut[1]
    assert slow[1] > cut[1]


def hosted(api, events):
    config = Config(window=50_000)
    engine = module.make_engine(config, Services(count_messages, str, print))
    host = Host(
        engine, config, api.client(), SYSTEM, support.TOOLS, support.HANDLERS, events.append
    )
    host.open("mei")
    return host


def test_the_host_delegates_through_the_real_sdk_and_the_parent_sees_only_the_report():
    api, events = MockAPI(support.script), []
    host = hosted(api, events)
    answer = host.say("mei", "Where are LL-100001, LL-100002 and LL-100003?")
    assert answer.count(" is ") == 3 and list(host.engine.sessions) == ["mei"]
    assert "ship_to" in str(api.log[-2].request) and "ship_to" not in str(api.log[-1].request)
    bar = module.StatusBar("mei", 50_000)
    shown = {bar.update(event).partition("| ")[2] for event in events}
    assert shown == {"delegate", "no tool running"}
    assert {exchange.request["max_tokens"] for exchange in api.log} == {host.config.max_output}


def test_the_host_survives_thinking_a_bad_call_and_an_empty_reply():
    thought = {"type": "thinking", "thinking": "Hm.", "signature": ""}
    replies = iter([[thought, tool_use("t1", "get_order", {"id": 1})], [], [text("Sorry.")]])
    api = MockAPI(lambda request: next(replies), bind_thinking=True)
    host = hosted(api, [])
    assert [host.say("mei", "Hello"), host.say("mei", "Hello?")] == ["", "Sorry."]
    assert "is_error" in str(api.log[-1].request) and api.errors == []


def test_a_deadlock_inside_a_callback_is_stopped(tmp_path):
    (tmp_path / "stuck.py").write_text(
        "import threading\ndef wait(): threading.Event().wait()\ndef call(f): f()\n"
    )
    session = Session(tmp_path / "stuck.py", tmp_path, time_limit=0.5)
    wait = Lab(session).wait
    with pytest.raises(Stopped, match="still running"):
        Lab(session).call(lambda: wait())


@pytest.mark.parametrize("kind", ["claude-code", "codex", "pi"])
def test_real_logs_bootstrap_and_compact_into_valid_requests(kind):
    path = max(public_data(kind).rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    chat = support.as_chat(transcripts.pick(transcripts.read(path)))
    config = Config(engine="summarise", window=24_000)
    engine = module.make_engine(config, Services(count_messages, lambda m: "Earlier.", print))
    engine.bootstrap("own", [*chat, user("And now?")], 0)
    assert len(chat) > 1 and refusal(engine.assemble("own")) is None
    engine.compact("own")
    assert refusal(engine.assemble("own")) is None
