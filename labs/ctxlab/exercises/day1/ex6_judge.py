from ctxlab.checks import Case, Exercise, Lab

exercise = Exercise("1.6", "Judge the estimator", names=["judge_estimator"])


def _samples(pairs_by_row: dict[str, list[tuple[int, int]]]) -> list[list[dict[str, int]]]:
    """From each row's (estimated, counted) pairs to the samples that the student gets."""
    return [
        [
            {row: pair[side] for row, pair in zip(pairs_by_row, pairs, strict=True)}
            for side in (0, 1)
        ]
        for pairs in zip(*pairs_by_row.values(), strict=True)
    ]


@exercise.criterion("The error is signed and relative to the count, and its direction is named")
def signed_error(lab: Lab, case: Case) -> None:
    count, percent = 100 * case.rng.randint(2, 30), case.rng.randint(10, 60)
    gap = count * percent // 100
    rows = {"system": [(count + gap, count)], "tools": [(count - gap, count)], "base": [(8, 8)]}
    verdicts = lab.judge_estimator(_samples(rows))
    assert verdicts["tools"]["error"] < 0, (
        "An estimate that is too low has a negative error: estimated minus counted, with no `abs`."
    )
    errors = [round(verdicts[row]["error"], 6) for row in rows]
    assert errors == [percent / 100, -percent / 100, 0], (
        "Give the error as a fraction (0.25, not 25) of the count, which is the truth, and not of "
        "the estimate."
    )
    assert [verdicts[row]["direction"] for row in rows] == ["over", "under", "exact"], (
        'The direction describes the estimate: "over" when it is too high, "exact" at no error.'
    )


@exercise.criterion("Samples are pooled, so a large request weighs more than a small one")
def pooled(lab: Lab, case: Case) -> None:
    small, shortfall = case.rng.randint(10, 40), case.rng.randint(200, 400)
    pairs = [(2 * small, small), (2000 - small - shortfall, 2000 - small)]
    verdict = lab.judge_estimator(_samples({"history": pairs}))["history"]
    assert round(verdict["error"], 6) == (small - shortfall) / 2000, (
        "Add up the estimates and the counts first, and divide once. A mean of each sample's error "
        "lets a tiny request outvote a large one."
        if verdict["error"] > 0
        else "The error compares the sum of all the estimates with the sum of all the counts. Do "
        "not round it."
    )
    assert verdict["direction"] == "under", "The direction is the sign of the pooled error."


@exercise.criterion("The factor covers the worst sample")
def worst_case(lab: Lab, case: Case) -> None:
    percents = case.rng.sample(range(50, 95) if case.number == 2 else range(101, 190), 4)
    pairs = [(100 * size, percent * size) for size, percent in enumerate(percents, 1)]
    verdict = lab.judge_estimator(_samples({"tool_results": pairs}))["tool_results"]
    assert round(verdict["factor"], 6) == max(percents) / 100, (
        "The factor is the largest counted / estimated of any one sample, even if that is below "
        "1. An average would leave some requests too low, and one is enough to overflow."
    )


@exercise.criterion("A row that is absent from a sample is skipped", cases=2)
def absent_rows(lab: Lab, case: Case) -> None:
    size = case.rng.randint(50, 500)
    rows = {"tools": [(0, 0), (0, 0)], "tool_results": [(0, 0), (size, 2 * size)]}
    verdicts = lab.judge_estimator(_samples(rows))
    assert sorted(verdicts) == ["tool_results"], (
        "Leave out a row that is 0 in every sample, and keep one that appears in any."
    )
    assert verdicts["tool_results"]["factor"] == 2, "Judge a row by the samples that have it."
