"""Context editing, compaction and the memory tool, through the real SDK."""

from copy import deepcopy

import anthropic
import pytest
from anthropic.tools import BetaLocalFilesystemMemoryTool
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxlab import billing
from ctxlab.messages import assistant, blocks_in, results, text, tool_result, tool_use, user
from ctxlab.mock import MockAPI, refusal
from ctxlab.mock.forms import BETAS, CLEAR_THINKING, CLEAR_TOOL_USES, COMPACT
from ctxlab.models import MODEL, SMALL_MODEL
from ctxlab.policies import BASELINES, MARK
from ctxlab.tokens import count_request
from tests.policies.conversations import THOUGHT, conversations, requests

CACHED = {"cache_control": {"type": "ephemeral"}}
THINKS = {"thinking": {"type": "adaptive"}}


def amount(value, kind="input_tokens"):
    return {"type": kind, "value": value}


def clearing(trigger, keep=1, **more):
    edit = {"type": CLEAR_TOOL_USES, "trigger": amount(trigger)}
    return edit | {"keep": amount(keep, "tool_uses")} | more


COMPACTION = {"type": COMPACT, "trigger": amount(50_000)}


def asking(messages, *edits, **more):
    request = {"model": MODEL, "messages": messages, "betas": sorted({*BETAS.values()})}
    return request | {"context_management": {"edits": [*edits]}} | more


def create(api, *arguments, **more):
    return api.client().beta.messages.create(**{"max_tokens": 2000} | asking(*arguments, **more))


def rounds(count, words=2000):
    """A booking with a one-time code, and then this many look-ups."""
    messages = [user("Never send nickel.")]
    for n in range(count + 1):
        name, result = ("look", "word " * words) if n else ("book", "code 4711")
        call = tool_use(f"t{n}", name, {"n": n})
        messages += [assistant([call]), user([tool_result(f"t{n}", result)])]
    return messages


def cleared_in(api):
    return [call["id"] for call, result in results(api.log[-1].read["messages"]) if result == MARK]


@pytest.mark.parametrize(
    ("edit", "cleared"),
    [
        ({"type": CLEAR_TOOL_USES}, ""),
        ({"type": CLEAR_TOOL_USES, "trigger": amount(4, "tool_uses")}, "t0 t1"),
        ({"type": CLEAR_TOOL_USES, "trigger": amount(5, "tool_uses")}, ""),
        (clearing(8000), "t0 t1 t2 t3"),
        (clearing(6000), "t0 t1 t2"),
        (clearing(8000, exclude_tools=["book"]), "t1 t2 t3"),
        (clearing(8000, clear_at_least=amount(7000)), ""),
        (clearing(1, clear_at_least=amount(3000)), "t0 t1 t2"),
    ],
)
def test_which_results_are_cleared(edit, cleared):
    api = MockAPI()
    applied = create(api, rounds(4), edit).context_management.applied_edits
    assert cleared_in(api) == cleared.split()
    assert sum(edit.cleared_tool_uses for edit in applied) == len(cleared.split())
    assert bool(applied) == bool(cleared)


@pytest.mark.parametrize(("inputs", "left"), [(None, [0, 1, 2]), (["look"], [0, 2]), (True, [2])])
def test_inputs_are_cleared_only_when_asked(inputs, left):
    create(api := MockAPI(), rounds(2), clearing(1, clear_tool_inputs=inputs))
    calls = blocks_in(api.log[-1].read["messages"], "tool_use")
    assert [call["input"]["n"] for call in calls if call["input"]] == left


def test_a_clearing_breaks_the_cache_once():
    api = MockAPI()
    usages = [create(api, rounds(n), clearing(7600), **CACHED).usage for n in range(1, 8)]
    assert [usage.cache_read_input_tokens > 0 for usage in usages] == [0, 1, 1, 0, 1, 1, 0]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(conversations(), st.integers(1, 3000), st.integers(0, 3), st.integers(0, 500), st.booleans())
def test_clearing_any_conversation(talk, trigger, keep, at_least, inputs):
    edit = clearing(trigger, keep, clear_at_least=amount(at_least), clear_tool_inputs=inputs)
    api, before, original = MockAPI(), set(), deepcopy(talk.messages)
    for step in talk.steps:
        request = asking(talk.messages[:step], edit)
        reply = api.create(**request, max_tokens=50)
        read, applied = api.log[-1].read["messages"], reply["context_management"]["applied_edits"]
        assert refusal(read) is None
        for kind in ("text", "thinking", "image"):
            assert [*blocks_in(read, kind)] == [*blocks_in(request["messages"], kind)]
        old, new = ([*blocks_in(m, "tool_result")] for m in (request["messages"], read))
        changed = {n for n in range(len(old)) if old[n] != new[n]}
        assert before <= changed <= set(range(len(old) - keep))
        assert all(new[n] == old[n] | {"content": MARK} for n in changed)
        saved = count_request(request) - billing.prompt_tokens(reply["usage"])
        assert sum(edit["cleared_input_tokens"] for edit in applied) == saved
        assert sum(edit["cleared_tool_uses"] for edit in applied) == len(changed)
        assert not changed or (saved >= at_least and count_request(request) > trigger)
        assert api.count_tokens(**request) == {
            "input_tokens": count_request(request) - saved,
            "context_management": {"original_input_tokens": count_request(request)},
        }
        before = changed
    assert talk.messages == original


@pytest.mark.parametrize(
    ("keep", "left"), [(amount(2, "thinking_turns"), 2), ("all", 3), ({"type": "all"}, 3)]
)
@pytest.mark.parametrize("model", [MODEL, SMALL_MODEL])
def test_thinking_is_kept_for_the_turns_that_are_asked(keep, left, model):
    messages = [user("Hi"), assistant([THOUGHT, text("Hello")])] * 3 + [user("Bye")]
    options = {"model": model, "thinking": {"type": "enabled", "budget_tokens": 1024}}
    reply = create(MockAPI(), messages, {"type": CLEAR_THINKING, "keep": keep}, **options)
    bare = count_request(
        options | {"messages": [user("Hi"), assistant("Hello")] * 3 + [user("Bye")]}
    )
    one = count_request({"messages": [assistant([THOUGHT, text("x")])]})
    one -= count_request({"messages": [assistant("x")]})
    assert reply.usage.input_tokens == bare + left * one
    applied = reply.context_management.applied_edits
    assert [(e.cleared_thinking_turns, e.cleared_input_tokens) for e in applied] == [(1, one)][
        : 3 - left
    ]


def test_no_edit_invalidates_bound_thinking():
    def script(request):
        return [THOUGHT, tool_use(f"t{len(api.log)}", "look", {})]

    api, messages = MockAPI(script, bind_thinking=True), [user("Look.")]
    for _ in range(8):
        edits = {"type": CLEAR_THINKING}, clearing(30_000, keep=2), COMPACTION
        content = create(api, messages, *edits, **THINKS).to_dict()["content"]
        messages += [assistant(content), user([tool_result(content[-1]["id"], "word " * 26_000)])]
    assert any(blocks_in(messages, "compaction")) and not api.errors


def test_a_compaction_is_billed_once_and_stands_for_all_before_it():
    api, messages = MockAPI(), rounds(2, 26_000)
    first = create(api, messages, COMPACTION, **CACHED)
    assert first.content[0].content.split("\n")[1:] == [
        "- user said: Never send nickel.",
        '- called book {"n": 0} and got: code 4711',
    ]
    spent, answered = first.usage.iterations
    assert (spent.type, answered.type) == ("compaction", "message")
    assert spent.cache_creation_input_tokens > 52_000 and first.usage.input_tokens < 100
    assert api.bill == pytest.approx(sum(billing.cost(i.to_dict()) for i in (spent, answered)))

    later = [assistant(first.content), user("And now?")]
    whole, short = (create(api, m, COMPACTION) for m in (messages + later, later))
    assert whole.usage == short.usage and [i.type for i in whole.usage.iterations] == ["message"]
    count = api.client().beta.messages.count_tokens
    counted = count(**asking(messages + later, COMPACTION))
    assert counted.input_tokens == whole.usage.input_tokens
    assert counted.context_management.original_input_tokens > 52_000
    assert count(**asking(messages, COMPACTION)).input_tokens > 52_000

    again = create(api, later + rounds(2, 26_000)[1:], COMPACTION)
    assert again.content[0].content.startswith(first.content[0].content)


def test_a_compaction_can_pause_and_has_a_list_price():
    api, pausing = MockAPI(), COMPACTION | {"pause_after_compaction": True}
    reply = create(api, rounds(2, 26_000), pausing, model="claude-opus-4-6")
    assert (reply.stop_reason, len(reply.content)) == ("compaction", 1) and api.bill > 0.25
    assert create(api, [assistant(reply.content)], pausing).stop_reason == "end_turn"


def test_a_failed_compaction_is_ignored():
    failed = assistant([{"type": "compaction", "content": None}, text("Hello")])
    create(api := MockAPI(), [user("Hi"), failed, user("Bye")], COMPACTION)
    assert [b["text"] for b in blocks_in(api.log[-1].read["messages"])] == ["Hi", "Hello", "Bye"]


def test_a_stream_and_the_thin_client_give_the_same_reply():
    request = asking(rounds(3, 26_000), clearing(60_000, keep=2), COMPACTION, max_tokens=99)
    plain = MockAPI().client().beta.messages.create(**request)
    with MockAPI().client().beta.messages.stream(**request) as stream:
        streamed = stream.get_final_message()
    assert plain.context_management.applied_edits and plain.content[0].type == "compaction"
    assert streamed.to_dict(exclude_none=True) == plain.to_dict(exclude_none=True)
    assert MockAPI().thin_client().beta.messages.create(**request) == plain
    with pytest.raises(TypeError, match="betas"):
        MockAPI().thin_client().messages.create(**request)


SUMMARISED = [assistant([{"type": "compaction", "content": "So far."}]), user("Hi")]


@pytest.mark.parametrize(
    ("edits", "more", "says"),
    [
        ([clearing(1)], {"betas": []}, "needs the beta"),
        ([COMPACTION], {"betas": [BETAS[CLEAR_TOOL_USES]]}, "needs the beta compact"),
        ([COMPACTION | {"trigger": amount(49_999)}], {}, "at least 50000"),
        ([COMPACTION | {"trigger": amount(9, "tool_uses")}], {}, "trigger.type: Invalid"),
        ([COMPACTION], {"model": SMALL_MODEL}, "does not support"),
        ([{"type": CLEAR_THINKING}], {}, "requires `thinking`"),
        ([clearing(1), {"type": CLEAR_THINKING}], THINKS, "must be the first"),
        ([{"type": CLEAR_THINKING, "keep": amount(0, "thinking_turns")}], THINKS, ">= 1"),
        ([{"type": CLEAR_THINKING, "keep": "some"}], THINKS, "keep: Invalid"),
        ([clearing(1) | {"keep": 3}], {}, "keep: Expected `object`"),
        ([clearing(1, keep=-1)], {}, ">= 0"),
        ([clearing(1, exclude_tools="book")], {}, "Expected `array"),
        ([clearing(1, exclude_tools=[{"name": "book"}])], {}, r"exclude_tools\[0\]"),
        ([{"type": "clear_tool_uses"}], {}, "type: Invalid"),
        ([], {"messages": SUMMARISED}, "require a `compact_20260112`"),
        ([COMPACTION], {"messages": [assistant([{"type": "compaction", "content": ""}])]}, "empty"),
    ],
)
def test_settings_that_are_refused(edits, more, says):
    with pytest.raises(anthropic.BadRequestError, match=says):
        MockAPI().client().beta.messages.create(**asking([user("Hi")], *edits, max_tokens=9) | more)


def test_the_sdks_runner_and_memory_helper(tmp_path):
    path = {"path": "/memories/a.md"}
    commands = [{"command": "create", "file_text": "code 4711"}, {"command": "view"}]

    def script(request):
        got = [result for _, result in results(request["messages"])]
        if len(got) == len(commands):
            return " ".join(got)
        return [tool_use(f"t{len(got)}", "memory", commands[len(got)] | path)]

    request = asking([user("Remember it.")], clearing(1), max_tokens=99)
    tools = [BetaLocalFilesystemMemoryTool(str(tmp_path))]
    last = MockAPI(script).client().beta.messages.tool_runner(**request, tools=tools).until_done()
    assert last.content[0].text.startswith(MARK) and last.content[0].text.endswith("code 4711")
    assert (tmp_path / "memories/a.md").read_text() == "code 4711"


def test_the_policy_sends_what_the_mock_s_model_reads():
    messages, api = rounds(9), MockAPI()
    policy = BASELINES["context-editing"](9000, None)
    for end in range(1, len(messages) + 1, 2):
        create(api, messages[:end], {"type": CLEAR_TOOL_USES, "trigger": amount(9000)})
        assert policy.prepare(messages[max(0, end - 2) : end]) == api.log[-1].read["messages"]
    assert len(cleared_in(api)) > 3


@settings(max_examples=10, derandomize=True, deadline=None)
@given(conversations(), st.integers(1500, 4000))
def test_the_policy_is_valid_on_any_conversation(talk, budget):
    for _, sent in requests(BASELINES["context-editing"], talk, budget):
        assert refusal(sent) is None
