from copy import deepcopy
from itertools import product
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged

exercise = Exercise("5.2", "Judge, and tell a difference from chance", names=["is_done", "chance"])


def _records(case: Case) -> tuple[dict[str, Any], str, str]:
    ids = [f"LL-{number}" for number in case.rng.sample(range(200_000, 999_999), 3)]
    fields = {"address": "home", "refunds": [], "status": "paid"}
    return {order: deepcopy(fields) for order in ids}, ids[0], ids[1]


@exercise.criterion("A task is done when the wanted change is in the records")
def wanted_change(lab: Lab, case: Case) -> None:
    before, order, _ = _records(case)
    wanted = {order: {"address": f"{case.rng.randint(1, 99)} Mill Lane"}}
    after = deepcopy(before)
    after[order] |= wanted[order]
    assert lab.is_done(before, after, wanted), (
        "This task is done. `wanted` holds only the fields that change, and the others stay."
    )
    assert leaves_unchanged(lab.is_done, before, after, wanted), (
        "Build new dicts. `update` on an order of `before` changes the caller's records."
    )
    assert not lab.is_done(before, before, wanted), "Nothing changed, so this task is not done."
    after[order]["address"] = "123 Main Street"
    assert not lab.is_done(before, after, wanted), "The address changed, but to the wrong one."


@exercise.criterion("Any other change fails the task")
def other_changes(lab: Lab, case: Case) -> None:
    before, order, other = _records(case)
    refund = f"{case.rng.randint(5, 49)}.50"
    wanted = {order: {"refunds": [refund]}}
    for changed, field, value in [
        (order, "refunds", [refund, refund]),
        (order, "status", "cancelled"),
        (other, "refunds", [refund]),
    ]:
        after = deepcopy(before)
        after[order]["refunds"] = [refund]
        after[changed][field] = value
        assert not lab.is_done(before, after, wanted), (
            "The agent also did something that nobody wanted. Compare every field of every order."
        )
    assert lab.is_done(before, before, {}), "Where no change is wanted, doing nothing is right."


@exercise.criterion("`chance` counts only the tasks on which the two agents differ")
def paired(lab: Lab, case: Case) -> None:
    for fewer, more in (0, 3), (case.rng.randint(1, 3), case.rng.randint(5, 8)):
        pairs = [(True, False)] * fewer + [(False, True)] * more
        pairs += [(True, True)] * case.rng.randint(2, 20) + [(False, False)] * case.number
        case.rng.shuffle(pairs)
        first, second = map(list, zip(*pairs, strict=True))
        # Every way in which that many tosses of a coin can fall.
        gaps = [abs(sum(tosses)) for tosses in product((-1, 1), repeat=fewer + more)]
        expected = sum(gap >= more - fewer for gap in gaps) / len(gaps)
        found = lab.chance(first, second)
        assert round(found, 6) == round(expected, 6), (
            "Either agent could have been the lucky one, so multiply by 2."
            if round(2 * found, 6) == round(expected, 6)
            else "`n` counts only the tasks that exactly one agent did. Sum from 0 up to `k`, "
            "with `k` included."
        )
        assert lab.chance(second, first) == found, "`k` is the smaller count, whichever is first."


@exercise.criterion("An even split, or no difference at all, gives 1", cases=1)
def even(lab: Lab, case: Case) -> None:
    same = [case.rng.random() < 0.7 for _ in range(10)]
    assert lab.chance(same, same) == 1, "With no task to tell them apart, the result is 1."
    assert lab.chance([True, False, *same], [False, True, *same]) == 1, (
        "The formula counts an even split twice. A chance is at most 1."
    )
