"""The requests that the API refuses, and some that it is wrongly thought to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.errors import ApiError
from ctxlab.kits import day1
from ctxlab.messages import assistant, text, tool_result, tool_use, user
from ctxlab.mock import MockAPI, refusal
from ctxlab.models import MODEL

HI = user("Hi")
CALL_A, CALL_B = (tool_use(name, "get_order", {}) for name in "ab")
RESULT_A, RESULT_B = (tool_result(name, "shipped") for name in "ab")
TOOL = {"name": "get_order", "input_schema": {"type": "object", "required": ["id"]}}
MARK = {"type": "ephemeral"}


def create(api=None, **changes):
    return (api or MockAPI()).create(
        **{"model": MODEL, "max_tokens": 50, "messages": [HI]} | changes
    )


@pytest.mark.parametrize(
    ("messages", "says"),
    [
        ([HI, assistant([CALL_A]), HI], "without `tool_result` blocks immediately after: a"),
        ([HI, assistant([CALL_A, CALL_B]), user([RESULT_A])], "immediately after: b"),
        ([HI, assistant([CALL_A]), user([text("Hi"), RESULT_A])], "immediately after: a"),
        ([HI, assistant([CALL_A])], "immediately after: a"),
        ([user([RESULT_A])], "unexpected `tool_use_id`"),
        ([HI, assistant([CALL_A]), user([RESULT_A, RESULT_A])], "single result"),
        ([HI, assistant([CALL_A, CALL_A]), user([RESULT_A])], "must be unique"),
        ([HI, assistant([]), HI], "non-empty content"),
        ([user("")], "non-empty content"),
        ([user([text("")])], "must be non-empty"),
        ([user(" \n")], "non-whitespace"),
        ([], "at least one message"),
        ([HI, assistant("Well,")], "prefill"),
        ([user([CALL_A])], "not allowed in user"),
        ([{"role": "system", "content": "Be brief."}, HI], "must follow a user turn"),
        (
            [user([text("Hi") | {"pinned": True}])],
            "content[0]: Object contains unknown field `pinned`",
        ),
        (
            [HI, assistant([CALL_A]), user([RESULT_A | {"is_error": "yes"}])],
            "is_error: Expected `bool`",
        ),
        ([HI | {"name": "Mei"}], "unknown field `name`"),
        ([{"role": "tool", "content": "x"}], "role: Invalid enum value 'tool'"),
    ],
)
def test_invalid_messages(messages, says):
    assert says in refusal(messages)


@pytest.mark.parametrize(
    "messages",
    [
        [HI, HI],
        [assistant("Hello"), HI],
        [HI, assistant([CALL_A, CALL_B]), user([RESULT_B]), user([RESULT_A, text("Thanks")])],
        [HI, assistant([CALL_A]), user([tool_result("a", "")])],
        [
            HI,
            assistant([text("Hello") | {"citations": None}, CALL_A | {"caller": None}]),
            user([RESULT_A]),
        ],
        [user("<|endoftext|>")],
    ],
)
def test_valid_messages(messages):
    assert refusal(messages) is None


def test_an_id_reused_in_a_later_turn_is_refused_only_when_asked():
    messages = [HI, *[assistant([CALL_A]), user([RESULT_A])] * 2]
    assert create(messages=messages)["stop_reason"] == "end_turn"
    with pytest.raises(ApiError, match="must be unique"):
        create(MockAPI(unique_ids=True), messages=messages)


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"tools": [TOOL | {"defer_loading": True}]}, "At least one tool"),
        ({"tools": [TOOL, TOOL]}, "unique"),
        ({"tools": [TOOL | {"input_examples": [{}]}]}, "input_examples.0"),
        ({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, "not simulated"),
        ({"context_management": {"edits": []}}, "It needs the beta"),
        ({"compaction": {"type": "summarize"}}, "not simulated"),
        ({"system": [text("x") | {"cache_control": MARK}] * 5}, "Found 5"),
        ({"system": [text("x") | {"cache_control": MARK}] * 4, "cache_control": MARK}, "Found 5"),
        (
            {
                "system": [text("x") | {"cache_control": MARK}],
                "cache_control": MARK | {"ttl": "1h"},
            },
            "must not come after",
        ),
        ({"model": "claude-sonet-4-5"}, "model: claude-sonet-4-5"),
        ({"fallbacks": []}, "not simulated"),
        ({"messages": [user([{"type": "document"}])]}, "`document` block is not simulated"),
        ({"speed": "\ud800"}, "surrogates"),
        ({"max_tokens": True}, "max_tokens: Expected `int`"),
        ({"temperature": 1.5}, "temperature: Expected `float` <= 1"),
        ({"system": None}, "system: Expected"),
        ({"service_tier": "gold"}, "service_tier: Invalid"),
        ({"metadata": {"team": "a"}}, "metadata: .* unknown field `team`"),
        ({"output_config": {"effort": "some"}}, "output_config.effort: Invalid"),
        ({"thinking": {"type": "deep"}}, "thinking.type: Invalid"),
        ({"thinking": {"type": "enabled"}}, "required field `budget_tokens`"),
        (
            {"thinking": {"type": "adaptive", "budget_tokens": 2000}},
            "unknown field `budget_tokens`",
        ),
        ({"tools": [TOOL], "tool_choice": {"type": "required"}}, "tool_choice.type: Invalid"),
        ({"tools": [TOOL], "tool_choice": {"type": "tool"}}, "required field `name`"),
        ({"tools": [TOOL], "tool_choice": {"type": "tool", "name": "b"}}, "not found"),
        ({"tools": [TOOL | {"parameters": {}}]}, r"tools\[0\]: .* unknown field `parameters`"),
        ({"tools": [TOOL | {"type": "function"}]}, "not a type of tool"),
        ({"cache_control": MARK | {"ttl": "2h"}}, "ttl: Invalid"),
        ({"cache_control": {"type": "forever"}}, "cache_control.type: Invalid"),
        ({"model": "claude-opus-5-5", "tools": [TOOL], "tool_choice": {"type": "any"}}, "forced"),
    ],
)
def test_invalid_options(changes, says):
    with pytest.raises(ApiError, match=says):
        create(**changes)


def test_a_schema_cannot_make_the_mock_open_a_file(tmp_path):
    (tmp_path / "anything.json").write_text("{}")
    schema = {"$ref": (tmp_path / "anything.json").as_uri()}
    with pytest.raises(ApiError, match="not part of it"):
        create(tools=[TOOL | {"input_schema": schema, "input_examples": [{}]}])


def test_overflow_is_refused_but_can_be_counted():
    size = MockAPI(window=10).count_tokens(**day1.request())["input_tokens"]
    with pytest.raises(ApiError, match=f"prompt is too long: {size} tokens > {size - 1} maximum"):
        create(MockAPI(window=size - 1), **day1.request())
    reply = create(MockAPI(window=size + 3), **day1.request())
    assert reply["stop_reason"] == "model_context_window_exceeded"
    assert reply["usage"]["output_tokens"] <= 3


def thinker(request):
    return [{"type": "thinking", "thinking": words} for words in ("Hm.", "So.")] + [text("Yes.")]


def test_thinking_in_the_latest_reply_cannot_be_edited_filtered_or_reordered():
    api = MockAPI(thinker)
    first, second, answer = create(api)["content"]
    create(api, messages=[HI, assistant([first, second, answer]), HI])
    create(api, messages=[HI, assistant([answer]), HI])
    for thoughts in ([first | {"thinking": "No."}, second], [first], [second, first]):
        with pytest.raises(ApiError, match="cannot be modified"):
            create(api, messages=[HI, assistant([*thoughts, answer]), HI])


@pytest.mark.parametrize(("model", "switch"), [(MODEL, True), ("claude-haiku-5-5", None)])
def test_bound_thinking_allows_only_appending(model, switch):
    api = MockAPI(thinker, bind_thinking=switch)
    rest = [assistant(create(api, model=model)["content"]), HI]
    create(api, model=model, messages=[user([text("Hi") | {"cache_control": MARK}]), *rest])
    for edit in ({"messages": [user("Edited"), *rest]}, {"messages": [HI, *rest], "system": "New"}):
        with pytest.raises(ApiError, match="bound to a different conversation"):
            create(api, model=model, **edit)
        create(MockAPI(), **edit)
        binding = {"prefix_mismatch_behavior": "drop_block"}
        create(api, model=model, thinking={"type": "adaptive", "block_binding": binding}, **edit)


def thinking_in(kept, messages):
    """The messages with the thinking of only these replies."""
    return [
        assistant(message["content"][-1:]) if index % 2 and index // 2 not in kept else message
        for index, message in enumerate(messages)
    ]


def test_bound_thinking_may_go_from_either_end_but_not_from_the_middle():
    api, messages = MockAPI(thinker, bind_thinking=True), [HI]
    for _ in range(3):
        messages = [*messages, assistant(create(api, messages=messages)["content"]), HI]
    for kept in ([], [0], [1], [2], [0, 1], [1, 2], [0, 1, 2]):
        create(api, messages=thinking_in(kept, messages))
    gap = thinking_in([0, 2], messages)
    with pytest.raises(ApiError, match=r"messages\.5: .* bound to a different conversation"):
        create(api, messages=gap)
    create(MockAPI(), messages=gap)

    dropping = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    read = []
    api.script = lambda request: read.append(request["messages"]) or "Yes."
    create(api, messages=gap, thinking=dropping)
    assert read == [thinking_in([0], messages)]


def test_bound_thinking_cannot_be_swapped_or_put_back():
    api = MockAPI(thinker, bind_thinking=True)
    first, second, answer = create(api)["content"]
    without = [HI, assistant([answer]), HI]
    later = [assistant(create(api, messages=without)["content"]), HI]
    create(api, messages=[*without, *later])
    for messages in (
        [HI, assistant([first, second, answer]), HI, *later],
        [HI, assistant([second, first, answer]), HI, assistant([answer]), HI],
    ):
        with pytest.raises(ApiError, match="bound to a different conversation"):
            create(api, messages=messages)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "text", "tool_result", "t1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("type"), inner),
    max_leaves=4,
)


@given(st.data(), JUNK)
def test_a_damaged_request_is_answered_or_refused_and_never_crashes(data, junk):
    node = request = day1.request() | {"max_tokens": 9, "cache_control": dict(MARK)}
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if (
            not (node[key] and isinstance(node[key], dict | list))
            or data.draw(st.integers(0, 5)) == 5
        ):
            break
        node = node[key]
    node[key] = junk
    try:
        assert MockAPI().create(**request)["type"] == "message"
    except ApiError as error:
        assert error.status_code in (400, 404)
