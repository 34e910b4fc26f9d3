from collections.abc import Callable
from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.exercises.builder.samples import phrase
from ctxlab.kits.builder.helpdesk import NOW

exercise = Exercise("builder.5", "Compare two settings", names=["ab_test"])


class _Trial:
    """Questions, and two builders whose hits are chosen beforehand."""

    def __init__(self, lab: Lab, case: Case) -> None:
        rng = case.rng
        outcomes = ["ab", "a", "b", "", *rng.choices(["ab", "a", "b", ""], k=4 * case.number)]
        rng.shuffle(outcomes)
        self.winners = {phrase(rng): outcome for outcome in outcomes}
        self._needs = {task: [phrase(rng), phrase(rng)] for task in self.winners}
        self.tokens = {side: {t: rng.randint(200, 900) for t in self.winners} for side in "ab"}
        self.calls: list[tuple[str, str, float]] = []
        questions = [{"task": task, "needs": needs} for task, needs in self._needs.items()]
        self.report = lab.ab_test(self._build("a"), self._build("b"), questions, NOW)

    def _build(self, side: str) -> Callable[[str, float], dict[str, Any]]:
        def build(task: str, now: float) -> dict[str, Any]:
            self.calls.append((side, task, now))
            held = list(self._needs[task])
            if side not in self.winners[task]:
                del held[0 if side == "a" else -1]
            return {"text": "\n".join(held), "stats": {"tokens": self.tokens[side][task]}}

        return build


@exercise.criterion("A question is covered only when all that it needs is in the text")
def covered(lab: Lab, case: Case) -> None:
    trial = _Trial(lab, case)
    for side in "ab":
        share = sum(side in winners for winners in trial.winners.values()) / len(trial.winners)
        assert round(trial.report[side]["covered"], 6) == round(share, 6), (
            "Half of what an answer needs does not cover it. Use `all`, not `any`."
            if trial.report[side]["covered"] == 1
            else "Give the covered questions as a fraction of all the questions."
        )


@exercise.criterion("Each side builds each question once, and its mean size counts every build")
def mean_tokens(lab: Lab, case: Case) -> None:
    trial = _Trial(lab, case)
    assert sorted(trial.calls) == sorted((s, task, NOW) for s in "ab" for task in trial.winners), (
        "Call each side once for each question, with the task and `now`. Keep what it returns."
    )
    for side in "ab":
        mean = sum(trial.tokens[side].values()) / len(trial.winners)
        assert round(trial.report[side]["tokens"], 6) == round(mean, 6), (
            "Take the mean over all the questions. A miss is paid for too."
        )


@exercise.criterion("It names the questions that only one side covers")
def disagreements(lab: Lab, case: Case) -> None:
    trial = _Trial(lab, case)
    for side in "ab":
        assert trial.report[side]["only"] == [t for t, w in trial.winners.items() if w == side], (
            "List the tasks that this side covers and the other does not, in order."
        )
