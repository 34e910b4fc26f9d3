from itertools import pairwise

from ctxlab.checks import Case, Exercise, Lab

exercise = Exercise("1.4", "Add up a conversation", names=["add_up"])


def _conversation(case: Case) -> tuple[list[int], list[int]]:
    """The size of each request, and what each turn added."""
    sizes = sorted(case.rng.sample(range(1000, 60_000, 100), 4 + 8 * case.number))
    return sizes, [after - before for before, after in pairwise([0, *sizes])]


@exercise.criterion("The input is the sum of every request, not the size of the last")
def resent(lab: Lab, case: Case) -> None:
    sizes, added = _conversation(case)
    found = lab.add_up(added, 200_000, 4000, 1000)
    assert found["input_tokens"] == sum(sizes), (
        "That is the size of the last request alone. Each turn sends all earlier turns again."
        if found["input_tokens"] == sizes[-1]
        else "Each request is the running total of `added` up to and including its own turn."
    )
    assert lab.add_up(added, sizes[1], 0, 0)["input_tokens"] == sum(sizes), (
        "Count every turn, even past an overflow: the question is what the conversation needs."
    )


@exercise.criterion("The usable window leaves room for the reply and a margin")
def usable(lab: Lab, case: Case) -> None:
    room, reserve, margin = (case.rng.randint(1, 40) * unit for unit in (1000, 200, 50))
    found = lab.add_up([100], room + reserve + margin, reserve, margin)
    assert found["usable_window"] == room, "Take both the reserve and the margin from the window."


@exercise.criterion("It finds the first turn that overflows, and an exact fit is not an overflow")
def overflow(lab: Lab, case: Case) -> None:
    sizes, added = _conversation(case)
    turn = case.rng.randint(2, len(sizes) - 1)

    def overflow_at(room: int) -> object:
        return lab.add_up(added, room + 5000, 4000, 1000)["overflow_turn"]

    found = overflow_at(sizes[turn - 1] - 1)
    assert found == turn, (
        "One turn early. Turns count from 1, not from 0."
        if found == turn - 1
        else "Report the first turn whose whole request, earlier turns included, is larger than "
        "the usable window."
    )
    assert overflow_at(sizes[turn - 1]) == turn + 1, "A request that fits exactly does fit: use >."
    assert overflow_at(sizes[-1]) is None, "When every request fits, the turn is None."
    assert overflow_at(sizes[0] - 1) == 1, "The very first request can be too large."
