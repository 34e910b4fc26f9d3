"""What holds for the reference and the baselines on any conversation."""

import json
import runpy
from copy import deepcopy

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxlab.core.conversation import Conversation
from ctxlab.core.course import SOLUTIONS
from ctxlab.messages import assistant, blocks_in, text, text_of, tool_result, tool_use, user
from ctxlab.mock import refusal
from ctxlab.replay import Clear, Window, generated, replay
from ctxlab.tokens import count_messages

Reference = runpy.run_path(str(SOLUTIONS / "capstone.py"))["Policy"]
seeded = settings(
    max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)

PHRASES = [
    "Never use AB-1234. ",
    "请把发票发给我。",
    "src/app.py:12\n",
    '{"a',
    "<|endoftext|>",
    "x",
]
IMAGE = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
THOUGHT = {"type": "thinking", "thinking": "Let me think. " * 20, "signature": "recorded"}

words = st.builds(str.__mul__, st.sampled_from(PHRASES), st.sampled_from([1, 3, 40, 400]))
data = st.recursive(
    st.none() | st.booleans() | st.integers(0, 10**9) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(PHRASES), inner),
    max_leaves=5,
)
outputs = words | data.map(json.dumps) | st.just("") | words.map(lambda w: [text(w), IMAGE])


@st.composite
def conversations(draw):
    """Tool loops with parallel calls, thinking, images, and words that interrupt a result."""
    messages = []
    for _ in range(draw(st.integers(1, 4))):
        messages.append(user(draw(words)))
        for _ in range(draw(st.integers(0, 3))):
            ids = [f"call_{len(messages)}_{n}" for n in range(draw(st.integers(1, 3)))]
            calls = [tool_use(key, "look", {"at": draw(data)}) for key in ids]
            messages.append(assistant([THOUGHT] * draw(st.booleans()) + calls))
            aside = [text(draw(words))] * (draw(st.integers(0, 4)) == 4)
            messages.append(user([tool_result(key, draw(outputs)) for key in ids] + aside))
        messages.append(assistant(draw(words)))
    return Conversation("any", messages)


def requests(make, talk, budget):
    """Each request, with the user's last words."""
    policy, start = make(budget, None), 0
    for step in talk.steps:
        said = [text_of(m["content"]) for m in talk.messages[:step] if m["role"] == "user"]
        yield policy.prepare(talk.messages[start:step]), [*filter(None, said)][-1]
        start = step


@seeded
@given(conversations(), st.sampled_from([150, 400, 1000, 2000, 4000]))
def test_the_reference_is_valid_fits_keeps_the_request_and_changes_nothing(talk, budget):
    before = deepcopy(talk)
    try:
        for sent, said in requests(Reference, talk, budget):
            assert refusal(sent) is None
            assert count_messages(sent) <= budget
            assert said in [text_of(message["content"]) for message in sent]
    except OverflowError:
        longest = max(count_messages([user(text_of(m["content"]))]) for m in talk.messages)
        assert longest > budget or budget < 2000, "The rules promise room from 2,000 tokens."
    assert talk == before


@settings(seeded, max_examples=25)
@given(conversations(), st.sampled_from([Window, Clear]), st.sampled_from([1000, 4000]))
def test_a_baseline_is_valid_and_fits(talk, policy, budget):
    for sent, _ in requests(policy, talk, budget):
        assert refusal(sent) is None
        assert count_messages(sent) <= budget


def test_the_reference_says_when_a_budget_cannot_be_met():
    with pytest.raises(OverflowError, match="and have 5"):
        Reference(5, None).prepare([user("Please send the invoice for my last order.")])


def test_the_reference_drops_all_thinking_when_it_edits_the_history():
    policy = Reference(300, None)
    policy.prepare([user("Look. " * 100)])
    call = assistant([THOUGHT, tool_use("a", "look", {})])
    assert not any(blocks_in(policy.prepare([call, user([tool_result("a", "ok")])]), "thinking"))


def test_the_reference_brings_back_what_its_notes_had_no_room_for():
    policy = Reference(500, None)
    for n in range(200):
        policy.prepare(
            [assistant("Noted.")] * bool(n) + [user(f"The code of AB-{n:03} is Z{n}77.")]
        )
    assert "Z377" not in str(policy.context)
    assert "Z377" in str(policy.prepare([assistant("Noted."), user("What about AB-003?")]))


def test_the_reference_keeps_a_file_once_with_its_edits_applied():
    edit = {"path": "a.py", "old": "limit = 1", "new": "limit = 2"}
    policy = Reference(400, None)
    policy.prepare([user("Raise the limit.")])
    for key, arguments, result in [
        ("a", {"path": "a.py"}, "1\tlimit = 1\n2\tstep = 5"),
        ("b", {"path": "a.py"}, "1\tlimit = 1\n2\tstep = 5"),
        ("c", edit, "Done."),
        ("d", {"command": "test"}, "passed\n" * 400),
    ]:
        call = assistant([tool_use(key, "tool", arguments)])
        sent = policy.prepare([call, user([tool_result(key, result)])])
    assert "a.py:\nlimit = 2\nstep = 5" in sent[0]["content"]
    assert sent[0]["content"].count("step = 5") == 1


def test_the_budget_makes_even_the_reference_lose_needs():
    assert 0.8 < replay(Reference, generated()).mean_kept < 0.99
