from dataclasses import replace
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged, made_once
from ctxlab.facts import missing
from ctxlab.kits.day3.support import (
    PINNED,
    result_tokens,
    run_session,
    session,
    stand_in,
    with_results,
)
from ctxlab.messages import (
    Block,
    Message,
    assistant,
    blocks_in,
    readable,
    text,
    text_of,
    to_json,
    tool_result,
    tool_use,
    user,
)
from ctxlab.mock import MockAPI, refusal
from ctxlab.models import MODEL
from ctxlab.shop.conversations import as_conversation
from ctxlab.shop.records import Records
from ctxlab.shop.stories import make_story

exercise = Exercise("3.6", "Clear stale results, in batches", names=["clear_stale"])

SAVED, OWN_GAIN, CHEAPER, KEEP, BATCH = 0.95, 0.2, 0.9, 3, 4

_session, _story = made_once(session), made_once(make_story)


def _lookups(case: Case, rounds: list[int]) -> list[Message]:
    """A tool loop with this many calls side by side in each round. It ends on unread results."""
    records = Records(case.seed)
    ids = iter(records.order_ids(sum(rounds)))
    messages = [user("Where are my orders?")]
    for size in rounds:
        calls: list[Block] = []
        results: list[Block] = []
        for order_id in (next(ids) for _ in range(size)):
            name = case.rng.choice(["get_order", "track_shipment"])
            record = (records.order if name == "get_order" else records.shipment)(order_id)
            calls.append(tool_use(f"t{case.rng.getrandbits(40)}", name, {"order_id": order_id}))
            results.insert(0, tool_result(calls[-1]["id"], to_json(record)))
        messages += [assistant(calls), user([*results, text("Thank you.")])]
    return messages


def _changed(before: list[Message], after: list[Message]) -> list[int]:
    """Which results differ, counted from 1. Nothing else may."""
    problem = refusal([*after, user(".")])
    assert problem is None, (
        f"Replace a result's content, and leave the result in place. The API says: {problem}"
    )
    assert _without_results(after) == _without_results(before), (
        "Only the content of results may change. Keep all else, and a result's other keys."
    )
    pairs = zip(blocks_in(before, "tool_result"), blocks_in(after, "tool_result"), strict=True)
    return [number for number, (old, new) in enumerate(pairs, 1) if old != new]


def _without_results(messages: list[Message]) -> list[object]:
    return [
        (message["role"], block | {"content": ""})
        for message in messages
        for block in blocks_in([message])
    ]


@exercise.criterion("The oldest results go, in whole batches, and unread ones never do", cases=2)
def whole_batches(lab: Lab, case: Case) -> None:
    unread = _lookups(case, [1, 3])
    cleared = _changed(unread, lab.clear_stale(unread, 0, 1))
    assert cleared == [1], (
        "You cleared results in the last message. The model has not read those yet."
        if cleared
        else "One result is read and `keep` is 0, so it is stale, but it was not cleared. If you "
        "slice, note that `[:-0]` is empty."
    )
    few = _lookups(case, [1] * 4)
    cleared = _changed(few, lab.clear_stale(few, 4, 1))
    assert cleared == [], (
        "Three results are read, and `keep` is 4, so none is stale. A slice to a negative number "
        "counts from the end: use `max(0, ...)`."
        if cleared == [1, 2]
        else "Three results are read, and `keep` is 4, so none is stale. Leave them all."
    )
    keep, batch = (1, 2) if case.number == 0 else (case.rng.randint(2, 3), case.rng.randint(3, 4))
    messages = _lookups(case, [1] * (keep + 2 * batch + 1))
    # How many are stale with 0, 1, 2, ... results read.
    for read, stale in enumerate([0] * (keep + batch) + [batch] * batch + [2 * batch]):
        given = messages[: 2 * read + 3]
        cleared = _changed(given, lab.clear_stale(given, keep, batch))
        assert cleared == list(range(1, stale + 1)), (
            "Wait until a whole batch is stale. Each clearing breaks the cache, so make few."
            if len(cleared) == read - keep > stale
            else "These are the results cleared, counted from 1. Leave the unread ones and the "
            "newest `keep`, and clear the oldest of the rest in whole batches."
        )
    assert leaves_unchanged(lab.clear_stale, messages, 0, 1), (
        "You changed the caller's history, which is the only whole copy. Build new messages."
    )


@exercise.criterion("A placeholder says that it is one, and names the tool and its arguments")
def placeholders(lab: Lab, case: Case) -> None:
    messages = _lookups(case, [1 + case.number, 1])
    messages[2]["content"][0]["is_error"] = False
    for call in blocks_in(messages, "tool_use"):
        call["input"]["warehouse"] = f"HZ-{case.rng.randint(100, 999)}"
    sent = lab.clear_stale(messages, 0, 1)
    _changed(messages, sent)
    calls = {call["id"]: call for call in blocks_in(messages, "tool_use")}
    for result in blocks_in(sent[:-1], "tool_result"):
        call, note = calls[result["tool_use_id"]], readable(result)
        assert "cleared" in note.lower(), (
            "A stale result was not cleared. With a `keep` of 0 and a `batch` of 1, every result "
            "that the model has read is stale."
            if result in blocks_in(messages, "tool_result")
            else 'A cut must say that it is one. Use the word "cleared".'
        )
        assert call["name"] in note and call["input"]["order_id"] in note, (
            "A placeholder names the tool and the arguments of its own call, so that the model can "
            "make it again. Find the call by `tool_use_id`."
        )
        assert call["input"]["warehouse"] in note, (
            "This call has two arguments. The model needs all of them to make it again."
        )


@exercise.criterion("Found tools stay loaded, and a short result never grows", cases=1)
def exceptions(lab: Lab, case: Case) -> None:
    messages = _lookups(case, [1] * 5)
    found, short, listed, newer, _ = blocks_in(messages, "tool_result")
    names = ("get_order", "track_shipment", "list_orders", "cancel_order", "merge_orders")
    found["content"] = [{"type": "tool_reference", "tool_name": name} for name in names]
    found["content"].append(text("Five tools match."))
    short["content"] = case.rng.choice(["Done.", "ok", ""])
    listed["content"] = [text(listed["content"])]
    results = list(blocks_in(lab.clear_stale(messages, 1, 1), "tool_result"))
    assert results[0] == found, (
        "You cleared a search's `tool_reference` list, which unloads the tools that it found."
    )
    assert results[1] == short, "The placeholder is longer than this result. Leave it as it is."
    assert results[2] != listed, "Content may be a list of content blocks too."
    assert results[3] == newer, (
        "A stale result that stays still counts as stale. Do not clear a newer one in its place."
    )


@exercise.criterion("A result is cleared only if that saves 20 characters or more", cases=1)
def worth_it(lab: Lab, case: Case) -> None:
    messages = _lookups(case, [1, 1])
    # A long call keeps all three sizes to as many digits, in case the placeholder gives the size.
    messages[1]["content"][0]["input"]["note"] = "urgent " * 60

    def sent(size: int) -> Any:
        messages[2]["content"][0]["content"] = "x" * size
        return lab.clear_stale(messages, 0, 1)[2]["content"][0]["content"]

    note = sent(900)
    under, enough = len(text_of(note)) + 19, len(str(note)) + 20
    stays, goes = sent(under) == "x" * under, sent(enough) != "x" * enough
    assert stays, "Clearing this saves only 19 characters. Under 20, leave the result as it is."
    assert goes, "Clearing this saves 20 characters, which is enough."


@exercise.criterion("Every key fact survives when pinned, and facts are lost when not", cases=1)
def facts_survive(lab: Lab, case: Case) -> None:
    story = _session(case.seed)
    trimmed, facts = as_conversation(with_results(story, stand_in)).messages, story.facts("result")
    sent = lab.clear_stale(trimmed, KEEP, BATCH, PINNED)
    _changed(trimmed, sent)
    assert [str(fact) for fact in missing(sent, facts)] == [], (
        "Key facts went with their results. Put `key_facts(result, pinned)` in the placeholder."
    )
    lost = missing(lab.clear_stale(trimmed, 0, 1, []), facts)
    assert lost, "With nothing pinned, a placeholder should hold nothing of its result."
    case.note = f"of {len(facts)} facts, none is lost when pinned and {len(lost)} when not"


@exercise.criterion("Clearing takes 20% off what 3.2 and 3.4 leave, and the three save 95%", 1)
def own_gain(lab: Lab, case: Case) -> None:
    # Sizes are measured on the lesson's session, so that no placeholder passes or fails by luck.
    story = _session()
    trimmed = as_conversation(with_results(story, stand_in)).messages
    sent = lab.clear_stale(trimmed, KEEP, BATCH, PINNED)
    _changed(trimmed, sent)
    raw, before, after = map(result_tokens, (as_conversation(story).messages, trimmed, sent))
    gain, saved = 1 - after / before, 1 - after / raw
    case.note = f"clearing takes {gain:.0%} off; {1 - before / raw:.1%} saved becomes {saved:.1%}"
    assert gain >= OWN_GAIN, "Clearing gains too little. Keep the placeholders short."
    assert saved >= SAVED, "Too much is left. Keep the placeholders short."


@exercise.criterion("The agent asks for nothing again, and fetches nothing twice", cases=1)
def no_detours(lab: Lab, case: Case) -> None:
    story = with_results(_story(case.seed, turns=16), stand_in)
    run = run_session(story, lambda messages: lab.clear_stale(messages, 1, 2, PINNED))
    detours = [str(step) for step in run.steps if step.kind not in ("called", "answered")]
    assert detours == [], "The agent lacked something that it had been given."


@exercise.criterion("With the cache on, clearing at every request costs more than batches", cases=1)
def the_bill(lab: Lab, case: Case) -> None:
    messages = _lookups(replace(case, seed="one loop, for the same mark on every seed"), [1] * 15)
    request = {"model": MODEL, "max_tokens": 100, "cache_control": {"type": "ephemeral"}}
    batched, eager = MockAPI(), MockAPI()
    for end in range(1, len(messages) + 1, 2):
        for api, batch in ((batched, BATCH), (eager, 1)):
            api.create(**request, messages=lab.clear_stale(messages[:end], KEEP, batch, PINNED))
    case.note = f"${batched.bill:.3f} in batches, ${eager.bill:.3f} at every request"
    assert batched.bill <= CHEAPER * eager.bill, (
        "Batches should be cheaper. Between two batches, the old messages must not change at all: "
        "keep anything that varies, such as an age or a count, out of the placeholder."
    )
