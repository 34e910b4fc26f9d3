from math import prod
from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.kits.day5 import tuning

exercise = Exercise("5.3", "The tuning loop", names=["tune"])


class _Trials:
    """Made-up changes, each as (per cent of the bill saved, facts lost), in order of promise."""

    def __init__(self, case: Case, *effects: tuple[int, int], lost: int = 0) -> None:
        self.names = [f"change {n}" for n in case.rng.sample(range(10, 99), len(effects))]
        self.effects = dict(zip(self.names, effects, strict=True))
        guesses = sorted(case.rng.sample(range(6, 90), len(effects)), reverse=True)
        changes = [
            {"name": n, "expected": g / 100} for n, g in zip(self.names, guesses, strict=True)
        ]
        self.changes: list[dict[str, Any]] = changes[1:] + changes[:1]
        self.bill, self.lost = case.rng.randint(20, 900) / 100, lost
        self.asked: list[list[str]] = []

    def result(self, names: list[str]) -> dict[str, Any]:
        """Every change sends fewer tokens, whatever it does to the bill."""
        effects = [self.effects[name] for name in sorted(names)]
        return {
            "tokens": 640_000 // 2 ** len(names),
            "bill": self.bill * prod(1 - saved / 100 for saved, _ in effects),
            "lost": self.lost + sum(lost for _, lost in effects),
        }

    def run(self, lab: Lab) -> dict[str, Any]:
        def measure(names: list[str]) -> dict[str, Any]:
            self.asked.append(sorted(names))
            return self.result(names)

        return dict(lab.tune(self.changes, measure))


def _outcomes(tuned: dict[str, Any]) -> list[str]:
    return [step["outcome"] for step in tuned["steps"]]


@exercise.criterion("One change at a time, most promising first, expected against actual")
def one_at_a_time(lab: Lab, case: Case) -> None:
    savings = [case.rng.randint(10, 45) for _ in range(2 + case.number)]
    trials = _Trials(case, *((saved, 0) for saved in savings))
    tuned, names = trials.run(lab), trials.names
    assert [step["name"] for step in tuned["steps"]] == names, (
        "Try every one of these, starting with the highest `expected`."
    )
    assert trials.asked == [sorted(names[:n]) for n in range(len(names) + 1)], (
        "Measure once with no change, then once for each, on top of those kept so far. Changes "
        "overlap, so what one saves alone says little."
    )
    assert [round(100 * step["actual"], 6) for step in tuned["steps"]] == savings, (
        "`actual` is the fraction of the current bill that was saved: not of the first bill, and "
        "not of the tokens. Do not round it. Both lists below are multiplied by 100."
    )
    guesses = sorted((change["expected"] for change in trials.changes), reverse=True)
    assert [step["expected"] for step in tuned["steps"]] == guesses, "Copy each `expected`."
    ends = [tuned["kept"], tuned["before"], tuned["after"]]
    assert ends == [names, trials.result([]), trials.result(names)], (
        "`kept` lists names. `before` is the measurement with none, and `after` with those kept."
    )


@exercise.criterion("A change that loses facts is rolled back, however much it saves")
def loses_facts(lab: Lab, case: Case) -> None:
    saved = (case.rng.randint(50, 90), -20, 2)[case.number]
    trials = _Trials(case, (saved, 1), (case.rng.randint(10, 40), 0), lost=case.number)
    tuned = trials.run(lab)
    assert _outcomes(tuned)[0] == "lost facts", (
        "Look at `lost` before the bill. No saving makes up for a lost fact."
    )
    assert trials.asked[2:] == [trials.names[1:]], "Take a rolled-back change out, and go on."
    assert _outcomes(tuned)[1:] == ["kept"], (
        "The second change loses nothing more than was lost already, and lowers the current bill."
    )
    trials = _Trials(case, (case.rng.randint(10, 40), -2), (case.rng.randint(10, 40), 1), lost=3)
    tuned = trials.run(lab)
    assert _outcomes(tuned) == ["kept", "lost facts"], (
        "Compare `lost` with the changes kept so far, not with the first measurement."
    )


@exercise.criterion("A change that raises the bill is rolled back, though it sends fewer tokens")
def raises_the_bill(lab: Lab, case: Case) -> None:
    good, bad = case.rng.randint(30, 50), -case.rng.randint(1, 30)
    trials = _Trials(case, (good, 0), (bad, 0), (good, 0), (bad, 0))
    tuned = trials.run(lab)
    assert _outcomes(tuned) == ["kept", "higher bill"] * 2, (
        'If the bill rose, the outcome is "higher bill". That is no reason to stop: the next '
        "change may be good."
    )
    assert tuned["after"] == trials.result(trials.names[::2]), (
        "`after` is the measurement of the changes that were kept, not of the last trial."
    )


@exercise.criterion("The loop stops at the first step that gains under 5%")
def stops(lab: Lab, case: Case) -> None:
    small = case.rng.randint(1, 4) if case.number else 0
    trials = _Trials(case, (case.rng.randint(40, 60), 0), (6, 0), (small, 0), (30, 0))
    tuned = trials.run(lab)
    assert _outcomes(tuned) == ["kept", "kept", "too small"], (
        'Record a gain from 0 to under 5% as "too small", and stop there.'
    )
    assert len(trials.asked) == 4, "Trials cost money. Measure nothing after you stop."
    assert tuned["kept"] == trials.names[:2], "A change that is too small is not kept."
    trials = _Trials(case, (5, 0))
    trials.bill = 100
    assert _outcomes(trials.run(lab)) == ["kept"], "A gain of exactly 5% is not under 5%. Keep it."


@exercise.criterion(
    "The 20-turn task sends at least 85% fewer tokens, loses nothing, and is reported", 1
)
def the_task(lab: Lab, case: Case) -> None:
    tuned = lab.tune(tuning.CHANGES, tuning.measure)
    before, after = tuning.measure([]), tuning.measure(tuned["kept"])
    outcomes = dict(zip((step["name"] for step in tuned["steps"]), _outcomes(tuned), strict=True))
    assert (outcomes.get(tuning.CLEAR), after["lost"]) == ("lost facts", 0), (
        "Clearing each result at once makes the agent fetch it again. Roll that back."
    )
    assert outcomes.get(tuning.PRUNE) == "higher bill", (
        "Pruning before every request breaks the cache, and the bill rises. Roll that back."
    )
    fewer = 1 - after["tokens"] / before["tokens"]
    assert fewer >= 0.85, "The changes that you kept should save at least 85% of the tokens."
    written = lab.report(tuned)
    for part in (f"{before['bill']:.3f}", f"{after['bill']:.3f}", *outcomes):
        assert part in written, "The report should give both bills, and every change tried."
    case.note = f"{fewer:.0%} fewer tokens, ${before['bill']:.3f} to ${after['bill']:.3f}"
