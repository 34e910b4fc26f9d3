"""The student's agent: the week's chart, and the terminal."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from functools import partial

import anthropic
import pytest

from ctxlab import transcripts
from ctxlab.agent.parts import PARTS, load_parts
from ctxlab.agent.shop import Shop
from ctxlab.core.course import SOLUTIONS, STARTER
from ctxlab.errors import ApiError, StepLimit
from ctxlab.evaluation.backend import Backend, Ledger
from ctxlab.messages import blocks_in
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL
from ctxlab.notebook import agent_so_far
from ctxlab.shop import Records
from ctxlab.tokens import count_messages
from ctxlab.workspace.updating.folder import prepare
from tests.middleware.support import ORDERS, TASK, TOOL, agent, look_up, thinking_agent
from tests.support import manual_code

AGENT = runpy.run_path(str(STARTER / "agent.py"))
Reference = runpy.run_path(str(SOLUTIONS / "capstone.py"))["Policy"]
with_a_tool = partial(AGENT["Agent"], tools=[TOOL], run_tool=lambda _, given: look_up(**given))


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_model_answers_do_every_task_for_a_small_part_of_the_first_bill(work):
    prepare(work, solutions=True)
    shown = agent_so_far(5).plain
    assert shown.count("| 88 of 88 |") == 5 and "does not pass" not in shown
    assert float(re.search(r"([\d.]+)% of day 1's bill", shown)[1]) < 10


def test_an_unfinished_part_falls_back_and_says_so(work):
    prepare(work)
    shutil.copy(SOLUTIONS / "day2_prompt.py", work)
    shown = agent_so_far(2).plain
    assert "Exercise 1.0 (`agent_loop`) does not pass yet" in shown and "Exercise 2" not in shown
    assert shown.count("| 88 of 88 |") == 2


def test_the_chart_runs_the_student_s_own_script(work):
    prepare(work)
    source = (work / "agent.py").read_text("utf-8")
    forgetful = source.replace("*prompt], history, text)", "*prompt], [], text)")
    (work / "agent.py").write_text(forgetful, encoding="utf-8")
    shown = agent_so_far(1).plain
    assert 0 < int(re.search(r"(\d+) of 88 tasks", shown)[1]) < 88
    assert "The request lacked" in shown
    (work / "agent.py").write_text(source.replace("BUDGET = ", "BUDGET = oops + "), "utf-8")
    assert "NameError" in agent_so_far(1).plain


def test_it_answers_in_a_terminal_and_writes_a_log_without_spending(work):
    prepare(work, solutions=True)
    printed = subprocess.run(
        [sys.executable, "agent.py"],
        input="1\nWhat is the meaning of life?\n4\n5\n",
        env=os.environ | {"MOCK": "0", "ANTHROPIC_API_KEY": "not-a-key"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout
    assert re.search(r"Agent: Its eta is 2026-\d\d-\d\d", printed)
    assert "the model is a script" in printed and "code is WH-" in printed
    assert "records now show: issue_refund" in printed
    conversation, sub_agent = transcripts.read(work / "agent.jsonl")
    assert len(conversation.responses) >= 4 and sub_agent.responses


def test_a_folder_of_solutions_has_the_written_answers_and_no_other_does(work):
    prepare(work / "answers", solutions=True)
    prepare(work / "mine")
    assert "**Rubric.**" in (work / "answers/day1_measure.md").read_text("utf-8")
    assert [path.name for path in (work / "mine").glob("*.md")] == ["glossary.md"]


@pytest.mark.parametrize(
    ("model", "script"), [(MODEL, agent), ("claude-haiku-5-5", thinking_agent)]
)
def test_a_long_turn_with_a_tool_from_outside_the_shop_keeps_to_its_budget(model, script):
    api = MockAPI(script)
    mine = with_a_tool(api.client(), model, policy=Reference, budget=900)
    assert mine.answer(TASK) == "Done." == mine.answer("Is that all?")
    assert len(api.responses) > ORDERS >= 10 and count_messages(mine.history) > 2000
    assert max(count_messages(sent.request["messages"]) for sent in api.log) <= 900


def test_the_step_limit_is_an_error_and_the_conversation_can_go_on():
    mine = with_a_tool(MockAPI(agent).thin_client(), MODEL, max_steps=8)
    with pytest.raises(StepLimit, match="after 8 requests"):
        mine.answer(TASK)
    assert mine.answer("Go on.") == "Done."


def test_a_failed_request_loses_no_action_and_leaves_no_question_behind():
    outages = []

    def script(request):
        if outages:
            raise outages.pop()
        return agent(request)

    def run_tool(name, arguments):
        if arguments["number"] == 1:
            outages.append(ApiError(529, "Overloaded"))
        return "Paid."

    api = MockAPI(script)
    mine = with_a_tool(api.client(), MODEL, run_tool=run_tool, policy=Reference, budget=2000)
    with pytest.raises(OverflowError):
        mine.answer("Too long. " * 2000)
    with pytest.raises(anthropic.APIError):
        mine.answer(TASK)
    assert mine.answer("Go on.") == "Done."
    calls = [call["input"]["number"] for call in blocks_in(mine.history, "tool_use")]
    assert calls == [*range(1, ORDERS + 1)] and "Too long" not in str(api.log[-1].request)


def test_an_empty_reply_does_not_spoil_the_history():
    mine = AGENT["Agent"](MockAPI(lambda request: "").client(), MODEL)
    assert [mine.answer("Hello?"), mine.answer("Hello!")] == ["", ""]


def test_the_hook_guards_a_refund_and_a_capped_result_can_be_read_back(tmp_path):
    ledger = Ledger(Backend(Records(1, "en")))
    parts = load_parts(SOLUTIONS, PARTS.keys() - {"4.3"})
    mine = AGENT["shop_agent"](None, MODEL, Shop(ledger, tmp_path), parts, [])
    refund = {"order_id": "LL-1", "payment_ref": "P", "total": "30"}
    assert "done" in mine.run_tool("issue_refund", refund)
    assert "50 euros" in mine.run_tool("issue_refund", refund) and len(ledger.changes) == 1
    capped = mine.run_tool("read_warehouse_log", {"order_id": "LL-1"})
    whole = mine.run_tool("read_result", {"reference": re.search(r"stored as (\w+)", capped)[1]})
    assert whole == ledger.backend.look_up("read_warehouse_log", "LL-1") != capped
    assert "read_result" in [tool["name"] for tool in mine.frame["tools"]]


def test_the_manual_s_agent_runs_as_printed(work, monkeypatch, capsys):
    prepare(work, solutions=True)
    [source] = manual_code("agent.md")

    def script(request):
        if results := [*blocks_in(request["messages"], "tool_result")]:
            return results[0]["content"]
        return [{"type": "tool_use", "id": "a", "name": "list_files", "input": {"path": "."}}]

    monkeypatch.syspath_prepend(work)
    monkeypatch.setattr(anthropic, "Anthropic", MockAPI(script).client().with_options)
    loaded = set(sys.modules)
    exec(source, {})
    for name in {"agent", "capstone", "day1_measure"} - loaded:
        del sys.modules[name]
    assert "glossary.md" in capsys.readouterr().out
    assert len([line for line in source.split("\n") if line.strip()]) <= 15
