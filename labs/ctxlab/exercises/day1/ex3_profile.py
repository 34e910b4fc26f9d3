from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.exercises.day1.samples import sample
from ctxlab.messages import ROWS

exercise = Exercise("1.3", "Profile a request", names=["profile"])


def _profiled(
    lab: Lab, case: Case, window: int, plain: bool = False
) -> tuple[dict[str, Any], dict[str, int]]:
    """The student's profile under an estimator that only this case knows, and the true rows."""
    blocks = sample(case.rng, 1 + case.number, calls=0 if plain else 2, prefix=not plain).blocks
    sizes = {name: case.rng.randint(100, 3000) for name, block in blocks.items() if block}

    def estimate(block: Any) -> int:
        return next((size for name, size in sizes.items() if block == blocks[name]), 1)

    return lab.profile(blocks, window, estimate), dict.fromkeys(ROWS, 0) | sizes | {"base": 8}


def _is_rounded(value: float, true: float) -> bool:
    return any(value == round(true, digits) for digits in range(2, 9))


@exercise.criterion("There are five rows, from the estimator that you are given, and their total")
def rows(lab: Lab, case: Case) -> None:
    found, expected = _profiled(lab, case, window=20_000)
    assert sorted(found["tokens"]) == sorted(ROWS), "`tokens` has five rows: base and four blocks."
    assert found["tokens"] == expected, (
        "Call the `estimate` argument, not your own estimator, once on each whole block. The "
        "base is `BASE_TOKENS`."
    )
    assert found["total"] == sum(expected.values()), "The total is all five rows, base included."


@exercise.criterion("The five shares are fractions of the total, and add up to 100%")
def shares(lab: Lab, case: Case) -> None:
    found, expected = _profiled(lab, case, window=20_000)
    together = sum(found["shares"].values())
    assert together < 50, "Give shares as fractions (0.25), not percentages (25)."
    for row, tokens in expected.items():
        share, true = round(found["shares"][row], 9), round(tokens / found["total"], 9)
        assert share == true, (
            "Do not round the shares."
            if _is_rounded(share, true)
            else "Divide by the total, not by the window."
            if share == round(tokens / 20_000, 9)
            else f"The share of {row} should be its tokens over the total of all five rows."
        )
    assert round(together, 6) == 1, "The shares should add up to 1."


@exercise.criterion("Window use is total / window, even for a request that does not fit")
def window_use(lab: Lab, case: Case) -> None:
    window = case.rng.randint(100, 400) if case.number else case.rng.randint(15, 200) * 1000
    found, expected = _profiled(lab, case, window)
    share, true = round(found["window_share"], 9), round(sum(expected.values()) / window, 9)
    assert share == true, (
        "Do not cap `window_share` at 1: how far a request is over is what you will want to know."
        if share == 1 < true
        else "Give `window_share` as a fraction (0.25), not a percentage (25)."
        if round(share / true) == 100
        else "Do not round `window_share`."
        if _is_rounded(share, true)
        else "`window_share` is the total over the window."
    )


@exercise.criterion("An empty block costs 0", cases=1)
def empty_blocks(lab: Lab, case: Case) -> None:
    found, expected = _profiled(lab, case, window=8000, plain=True)
    assert found["tokens"] == expected, (
        'An empty block is not sent at all, so it costs 0, though "[]" would be estimated at 1.'
    )
