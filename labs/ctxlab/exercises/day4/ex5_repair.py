from typing import Any

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged
from ctxlab.kits.day4.samples import as_read, sample
from ctxlab.messages import THINKING, Message, assistant, blocks_in, readable, user
from ctxlab.mock import refusal

exercise = Exercise("4.5", "Repair pairs", names=["repair"])


def _repaired(lab: Lab, messages: list[Message]) -> Any:
    repaired = lab.repair(messages)
    why = refusal(repaired) or ""
    assert "unexpected `tool_use_id`" not in why, (
        "A result is left without its call. Look for the call in the assistant group just before, "
        f"and nowhere else, and drop that one result if it is not there. The API said: {why}"
    )
    assert "without `tool_result`" not in why, (
        "A call is not answered at the start of the next user group. Give it `no_result`, and put "
        f"results before text. The API said: {why}"
    )
    assert "must be unique" not in why, (
        f"Two calls share an id. Start from `with_unique_ids`. The API said: {why}"
    )
    assert not why, f"The API refuses what you returned: {why}"
    assert _others(repaired)[: len(_others(messages))] == _others(messages), (
        "Text or thinking was lost or changed. All of it stays, in order. Where a message also "
        "holds a stray result, drop the result, not the message."
    )
    assert _calls(repaired) == _calls(messages), (
        "A call is gone. It may have run, so the model must still see it: answer it instead."
    )
    return repaired


def _others(messages: list[Message]) -> list[Any]:
    return [pair for pair in as_read(messages) if pair[1]["type"] in ("text", *THINKING)]


def _calls(messages: list[Message]) -> list[str]:
    return [call["input"]["order_id"] for call in blocks_in(messages, "tool_use")]


def _answers(messages: list[Message]) -> dict[str, str]:
    """What each call got back, by the order that it asked about. Errors are left out."""
    asked: dict[str, str] = {}
    answers = {}
    for block in blocks_in(messages):
        if block["type"] == "tool_use":
            asked[block["id"]] = block["input"]["order_id"]
        elif block.get("tool_use_id") in asked and not block.get("is_error"):
            answers[asked[block["tool_use_id"]]] = readable(block)
    return answers


@exercise.criterion("Any slice is accepted, and loses no text, thinking, call or whole pair", 2)
def any_slice(lab: Lab, case: Case) -> None:
    rich = case.number > 0
    whole = sample(case.rng, [1, 1], calls=1 + case.number, mixed=rich, thinking=rich).messages
    for start, end in [(2, 7), (0, 2), (2, 3), (2, 6), (0, 4), (1, 5), (3, 3)]:
        messages = whole[start:end]
        repaired = _repaired(lab, messages)
        assert _answers(repaired) == _answers(messages), (
            "A call that had its result keeps it. One that had none gets `no_result`, an error."
        )


@exercise.criterion("A pair broken in the middle is repaired, as after a second compaction", 1)
def broken_in_the_middle(lab: Lab, case: Case) -> None:
    whole = sample(case.rng, [2], calls=case.rng.randint(2, 3)).messages
    summary = user("[Summary of earlier messages]")

    parted = _repaired(lab, [*whole[:2], summary, *whole[2:]])
    assert _answers(parted) == _answers(whole), (
        "A summary stood between the calls and their results. Neighbouring user messages are one "
        "group, so the results are still there: move them to its front."
    )
    one_short = [*whole[:2], user(whole[2]["content"][1:]), *whole[3:]]
    repaired = _repaired(lab, one_short)
    assert _answers(repaired) == _answers(one_short), (
        "One of several parallel results was lost. Keep the others, and stand in for that one."
    )
    _repaired(lab, [*whole[:2], summary, assistant("Where was I?"), *whole[2:]])
    twice = lab.repair([*whole[:3], whole[2]])
    assert as_read(twice) == as_read(whole[:3]), (
        "These results were sent twice. A call waits for one result, so drop the second."
    )


@exercise.criterion("A reused id is renamed, and each result still answers its own call", 2)
def reused_ids(lab: Lab, case: Case) -> None:
    messages = sample(case.rng, [2 + case.number], calls=1 + case.number, reuse=True).messages
    messages = messages[2 * case.number :]
    repaired = _repaired(lab, messages)
    assert _answers(repaired) == _answers(messages), (
        "A renamed call has lost its result. Give the result the same new id."
    )
    if case.number:
        whole = sample(case.rng, [1], calls=2).messages
        question, calls, results = whole
        results["content"].sort(key=lambda result: result["tool_use_id"])
        twins = [
            question,
            assistant([call | {"id": "twin"} for call in calls["content"]]),
            user([result | {"tool_use_id": "twin"} for result in results["content"]]),
        ]
        repaired = _repaired(lab, twins)
        assert _answers(repaired) == _answers(whole), (
            "Two calls in one group shared an id. The first result is the first call's, and the "
            "second the second's. Start from `with_unique_ids`."
        )


@exercise.criterion("Valid messages come back equal, and the input is left unchanged", cases=1)
def valid_is_unchanged(lab: Lab, case: Case) -> None:
    valid = sample(case.rng, [1, 0, 2], calls=3, mixed=True, thinking=True).messages
    valid[1:2] = [assistant(valid[1]["content"][:2]), assistant(valid[1]["content"][2:])]
    valid.insert(0, user("[Summary of earlier messages]"))
    assert lab.repair(valid) == valid, (
        "These messages were valid. Keep a group that needs nothing exactly as it was: its ids, "
        "its order, its strings and its division into messages. Any message of a group may hold "
        "calls."
    )
    broken = sample(case.rng, [4], mixed=True, reuse=True).messages[2:-1]
    assert leaves_unchanged(lab.repair, broken), (
        "You edited the messages that you were given. Build new lists, and new dicts."
    )
