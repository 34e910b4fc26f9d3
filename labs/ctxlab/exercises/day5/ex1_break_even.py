from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.kits.day5.edits import play_edit

exercise = Exercise("5.1", "Price an edit", names=["break_even"])

_edit = made_once(play_edit)


@exercise.criterion("The break-even point matches the bill on the mock, for both lifetimes", 4)
def replayed(lab: Lab, case: Case) -> None:
    ttl, rest = "1h" if case.number == 2 else "5m", case.rng.randint(1500, 2500)
    if case.number == 3:  # A small cut before a long history takes many requests to pay back.
        edit = _edit(case.rng.randint(800, 900), case.rng.randint(2000, 2400), 40)
    else:
        edit = _edit(rest * case.rng.randint(12, 20) // 10, rest, 20, ttl)
    predicted = lab.break_even(edit.before, edit.after, edit.intact, ttl, True)
    # At an exact tie, floating point may fall either way.
    tie, ahead = (next(n for n, s in enumerate(edit.saved, 1) if s > e) for e in (-1e-12, 1e-12))
    case.note = f"you predict request {predicted}, and the mock gives {tie}"
    assert predicted >= tie, (
        "On the mock the edit has not paid back by then. Everything from `intact` to `after` is "
        "written again at the rate of `ttl`, and a removed token saves only a read. Round up."
    )
    assert predicted <= ahead, (
        "On the mock the edit pays back sooner. Only what follows `intact` is written again, and "
        "it would have cost a read anyway. The edit's own request is number 1, and already saves."
    )


@exercise.criterion("An edit breaks even when its saving exactly equals its cost", cases=1)
def exact_tie(lab: Lab, case: Case) -> None:
    # Fixed, since floating point is exact for these sizes.
    assert lab.break_even(5000, 4000, 2000, "5m", True) == 23, (
        "This edit costs 2,300 once and saves 100 a request, so it breaks even on request 23. "
        "Round up with `math.ceil`, which leaves a whole number alone."
    )


@exercise.criterion("Some edits pay at once, and some never", cases=2)
def at_once_or_never(lab: Lab, case: Case) -> None:
    intact, rest, cut = (case.rng.randint(1100, 9000) for _ in range(3))
    after = intact + rest
    assert lab.break_even(after + cut, after, intact, "5m", False) == 1, (
        "With a cold cache, everything is written either way, so the edit pays on request 1."
    )
    assert lab.break_even(intact + cut, intact, intact, "5m", True) == 1, (
        "A cut at the very end writes nothing again, and pays on request 1. There is no 0."
    )
    for warm in (True, False):
        assert lab.break_even(after, after + case.number * cut, intact, "5m", warm) is None, (
            "An edit that removes nothing never pays back. Return None."
        )
