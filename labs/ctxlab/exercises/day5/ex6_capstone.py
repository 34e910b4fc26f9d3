from copy import deepcopy

from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.checks.exercise import raised
from ctxlab.checks.runner import PUBLIC
from ctxlab.core.conversation import Conversation
from ctxlab.exercises.day5 import edge_cases
from ctxlab.messages import Message, assistant, blocks_in, text_of, user
from ctxlab.mock import MockAPI
from ctxlab.replay import BUDGET, Score, Step, generated, needs, replay
from ctxlab.shop.conversations import as_conversation
from ctxlab.shop.stories import make_story

PASS_MARK = 55
LEAST_OF_EACH_KIND = 0.5
HIGH_BILL = 0.8
LUCK = 0.8
"""Scores vary with the conversations, so unseen ones must reach only this share of both marks."""

exercise = Exercise(
    "5.6",
    "Capstone: a context policy",
    module="capstone",
    names=["Policy"],
    hints=[
        "Start with the rules and the bill. While `self.context + new` fits, send exactly that, so "
        "that the cache serves it. When it does not, start again from `tail = latest(self.context, "
        "budget)`. That meets rules 1 to 3, and loses nearly every need.",
        "Take notes as messages arrive, in a dict, so that a newer note replaces an older one. "
        "Note the user's statements, the agent's sentences that have two `identifiers`, each "
        "call's arguments, and each file that was read. When full, send "
        "`notes_within(lines, room) + tail`, with `room` such that the two take about three "
        "quarters of the budget. Of the `records`, write only those whose id somebody has said, "
        "with only the fields whose name somebody has said or passed to a tool. That should pass.",
        "For a better rank, lower the bill: make results smaller as they arrive, with day 3's "
        "`keep_fields` and `cap_result`. Then open your losses. Drop notes that repeat others or "
        "are finished with, keep each file once with its edits applied, and append the notes that "
        "you left out when the user names their id again.",
    ],
)

_story, _generated = made_once(make_story), made_once(generated)


def _rewind(lab: Lab, talk: Conversation, budget: int, until: int) -> None:
    """Feed a new policy as far as one step, since a failure shows the last call as its input."""
    prepare, start = lab.Policy(budget, MockAPI().thin_client()).prepare, 0
    for at in talk.steps:
        if at <= until:
            raised(prepare, deepcopy(talk.messages[start:at]))
        start = at


def _result_ids(messages: list[Message]) -> set[str]:
    return {block["tool_use_id"] for block in blocks_in(messages, "tool_result")}


def _holds_newest(talk: Conversation, step: Step) -> tuple[bool, bool]:
    """Whether a request has the user's latest words, and whether it has the newest results."""
    earlier = reversed(talk.messages[: step.at])
    said = next(filter(None, (text_of(m["content"]) for m in earlier if m["role"] == "user")))
    return (
        any(said in text_of(m["content"]) for m in step.messages if m["role"] == "user"),
        _result_ids([talk.messages[step.at - 1]]) <= _result_ids(step.messages),
    )


def _by_the_rules(lab: Lab, case: Case, talks: list[Conversation], budget: int = BUDGET) -> Score:
    score = replay(lab.Policy, talks, budget)
    for talk, steps in zip(talks, score.runs, strict=True):
        for number, step in enumerate(steps, 1):
            has_words, has_results = _holds_newest(talk, step)
            if not step.fault and has_words and has_results:
                continue
            _rewind(lab, talk, budget, step.at)
            with case.part_of(accepted):
                assert not step.invalid, (
                    f"The API refused request {number}. Return at least one message, and cut so "
                    f"that each call keeps its result, as `latest` does. It said: {step.invalid}"
                )
                assert not step.over_budget, (
                    f"Request {number} is over the budget: {step.over_budget}. Count all that you "
                    "send with `count_messages`, notes too. `latest` cuts a result that is too "
                    "large alone."
                )
            with case.part_of(newest):
                assert has_words, (
                    f"Request {number} lacks the user's latest words, whole and unchanged. They "
                    "may lie before the newest call. Cut the results instead."
                )
                assert has_results, (
                    f"Request {number} lacks a result that has only just arrived, so the agent "
                    "would call the tool again. Send the newest call and its `tool_result`."
                )
    return score


@exercise.criterion("Every request is valid and within the budget")
def accepted(lab: Lab, case: Case) -> None:
    # First English, then Chinese, then results that are larger than the whole budget.
    story = _story(
        case.seed,
        turns=(8, 12, 14)[case.number],
        language="zh" if case.number == 1 else "en",
        log_lines=150 if case.number == 2 else 0,
    )
    _by_the_rules(lab, case, [as_conversation(story)], case.rng.randint(20, 30) * 100)


@exercise.criterion("Every request holds the user's latest words and the newest results", cases=1)
def newest(lab: Lab, case: Case) -> None:
    _by_the_rules(lab, case, [edge_cases.full_after_results(case.rng)])
    _by_the_rules(lab, case, [edge_cases.long_letter(case.rng)], 2000)


@exercise.criterion("Words that are over the budget are not dropped in silence", cases=1)
def long_words(lab: Lab, case: Case) -> None:
    flood = user(edge_cases.HELLO + " The lid came chipped." * 2250)
    talk = Conversation("flood", [flood, assistant("I am sorry.")], needs={})
    (step,) = replay(lab.Policy, [talk], 2000).steps
    gave_up = step.over_budget and not step.messages
    is_cut = not step.fault and any(
        edge_cases.HELLO in text_of(m["content"]) for m in step.messages
    )
    assert gave_up or is_cut, (
        "These words alone are over the budget. Raise OverflowError, as `latest` does. Do not "
        "send them whole, and do not drop them."
    )


@exercise.criterion(
    f"A score of {PASS_MARK}, with {LEAST_OF_EACH_KIND:.0%} of each kind of need kept", cases=1
)
def scored(lab: Lab, case: Case) -> None:
    talks = _generated(seed=case.seed)
    score = _by_the_rules(lab, case, talks)
    case.measures |= {"facts_kept": score.mean_kept, "bill": score.bill}
    case.note = f"score {score.points:.1f}: {score.mean_kept:.0%} kept, a bill of {score.bill:.2f}"
    kept = {kind: 1 - lost / needed for kind, (lost, needed) in score.by_kind.items()}
    weakest = min(kept, key=kept.__getitem__)
    share = 1 if case.seed.startswith(PUBLIC) else LUCK
    keeps_each_kind = kept[weakest] >= share * LEAST_OF_EACH_KIND
    passes = keeps_each_kind and score.points >= share * PASS_MARK
    costs_too_much = keeps_each_kind and not passes and score.bill > HIGH_BILL
    losses = [loss for loss in score.losses if loss.fact.kind == weakest]
    if costs_too_much:
        _rewind(lab, talks[0], BUDGET, max(score.runs[0][1:], key=lambda step: step.cost).at)
    elif not passes:
        _rewind(lab, losses[-1].conversation, BUDGET, losses[-1].steps[losses[-1].needed_at].at)

    assert not costs_too_much, (
        "The bill is near that of sending everything, or higher. A change to an early message "
        "makes the cache write all after it again. Only append until the budget is full, and then "
        "free a good part of it at once. Calls to the summariser are billed too."
    )
    assert passes, (
        "Too many needs are lost, most of all the user's words. No tool can fetch those again, so "
        f"take notes of their statements. One that was lost: {losses[-1].fact}"
        if weakest == needs.USER
        else "Too many needs are lost, most of all the agent's words. It must know what it has "
        f"suggested and done, so take notes of its replies and calls. One: {losses[-1].fact}"
        if weakest == needs.AGENT
        else "Too many needs are lost, most of all edit targets. An edit quotes a file's current "
        "text, so take notes of the files being worked on."
        if weakest == needs.EDIT_TARGETS
        else "Too many needs are lost, most of all in the newest results, which were cut before "
        f"the agent had read them. Keep what was asked for. One: {losses[-1].fact}"
        if weakest == needs.NEWEST
        else "Too many fields are lost, though their values are in the request. A bare value means "
        f"nothing: write it after its id and its field's name. One of them: {losses[-1].fact}"
        if 2 * sum(loss.is_bare for loss in losses) > len(losses)
        else "Too many needs are lost, most of all fields of earlier results. Take notes of those "
        f"that the conversation has named, and of no others. One that was lost: {losses[-1].fact}"
    )
