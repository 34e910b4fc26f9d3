from itertools import pairwise

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged, raised
from ctxlab.errors import StudentError
from ctxlab.kits.day4.samples import Sample, as_read, sample
from ctxlab.messages import Message
from ctxlab.mock import refusal
from ctxlab.tokens import count_messages

exercise = Exercise("4.1", "Protect the tail", names=["split_tail"])


def _kept(given: Sample, cut: int) -> list[Message]:
    return [text for at, text in given.request.items() if at < cut] + given.messages[cut:]


def _try(lab: Lab, given: Sample, cut: int, budget: int) -> None:
    """With this budget, the best place to cut is known to be `cut`."""
    try:
        head, tail = lab.split_tail(given.messages, budget, count_messages)
    except StudentError as error:
        assert "ValueError" not in error.kinds, (
            f"You raised ValueError, but the cut at {cut} of these {len(given.messages)} messages "
            f"would have fitted: its tail is {count_messages(_kept(given, cut))} tokens of "
            f"{budget}. Try every safe cut, `len(messages)` included, which keeps only the "
            f"user's words. Your error: {error}"
        )
        raise
    assert tail, "The tail is empty. Even when no pair fits, it holds the user's words."
    why = refusal(tail)
    assert not why, (
        "The tail holds a result without its call. Cut only where no call is waiting, and carry "
        f"over the user's words without the results beside them. The API said: {why}"
        if "unexpected `tool_use_id`" in why
        else "The API refuses your tail. Return the head first and the tail second. The tail is "
        f"the user's words from before the cut, then every message after it. The API said: {why}"
    )
    assert all(pair in as_read(tail) for pair in as_read([*given.request.values()])), (
        "The user's words in this turn are not all in the tail. The turn starts at the last user "
        "message that holds no result, however far back that is. She may have added more since."
    )
    assert count_messages(tail) <= budget, (
        "The tail is over the budget. Count all of it, with the user's words from before the cut."
    )
    assert as_read(tail) == as_read(_kept(given, cut)), (
        f"More would have fitted, with the cut at {cut}. Take the earliest safe cut whose tail is "
        "at most the budget. A cut before a user message is safe unless that holds a result."
        if count_messages(tail) < count_messages(_kept(given, cut))
        else "The tail is the user's words between `start` and the cut, then `messages[cut:]`."
    )
    # A cut just before the question and one just after it give the same tail.
    heads = [given.messages[:at] for at in given.cuts if _kept(given, at) == _kept(given, cut)]
    assert head in heads, "The head is every message before the cut, the user's words included."


def _try_some(lab: Lab, case: Case, given: Sample, cuts: list[int]) -> None:
    """Budgets that each of some cuts meets exactly, or that the cut before it misses by one."""
    sizes = {cut: count_messages(_kept(given, cut)) for cut in cuts}
    steps = [(earlier, cut) for earlier, cut in pairwise(cuts) if sizes[earlier] > sizes[cut]]
    for earlier, cut in steps:
        _try(lab, given, cut, sizes[earlier] - 1)
    cut = case.rng.choice(steps)[1]
    _try(lab, given, cut, sizes[cut])


@exercise.criterion("The tail is as long as the budget allows, and no pair is split", cases=1)
def by_budget(lab: Lab, case: Case) -> None:
    given = sample(case.rng, [2, 0], calls=case.rng.randint(1, 3))
    _try_some(lab, case, given, given.cuts)
    _try(lab, given, 0, 100_000)
    chat = sample(case.rng, [0, 0, 0])
    _try(lab, chat, 2, count_messages(chat.messages[2:]))


@exercise.criterion("The user's question stays word for word, even many calls back", cases=1)
def far_back(lab: Lab, case: Case) -> None:
    given = sample(case.rng, [0, case.rng.randint(5, 7)])
    _try_some(lab, case, given, given.cuts[-3:])


@exercise.criterion("Words that share a message with results stay, without those results", cases=1)
def mixed_message(lab: Lab, case: Case) -> None:
    given = sample(case.rng, [1, 2], calls=2, mixed=True, thinking=True)
    _try_some(lab, case, given, given.cuts[-3:])


@exercise.criterion("An impossible budget raises ValueError, and the input is left unchanged", 1)
def impossible(lab: Lab, case: Case) -> None:
    given = sample(case.rng, [0, 2], mixed=True)
    least = count_messages(given.request.values())
    errors = raised(lab.split_tail, given.messages, least - 1, count_messages)
    assert "ValueError" in errors, (
        "The user's words alone are over this budget. Raise ValueError: do not shorten them, "
        "drop them or exceed the budget in silence."
    )
    assert leaves_unchanged(lab.split_tail, given.messages, least, count_messages), (
        "You changed the messages that you were given. Build new lists."
    )
