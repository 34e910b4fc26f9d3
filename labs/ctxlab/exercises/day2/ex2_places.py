from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.kits.data_files import kit_data
from ctxlab.kits.day2.layers import TEAMS
from ctxlab.kits.day2.months import Task, month
from ctxlab.kits.day2.placement import (
    LEFT_TO_A_SKILL,
    LET_THROUGH,
    NO_RULE,
    WRONGLY_REFUSED,
    Report,
    misplaced,
    work_month,
)

exercise = Exercise("2.2", "Give each rule its place", names=["place_rules", "before_tool"])

BUDGET = 3.20
_PRACTICE = kit_data("day2", "months")["practice"]


def _tasks(case: Case) -> list[Task]:
    """One of the grader's Octobers or, for a public case, the practice month."""
    if october := case.pools.get("october"):
        return month(case.seed, case.rng.choice(october["months"]), october["wordings"])
    return month(case.seed, _PRACTICE)


def _places(lab: Lab) -> dict[str, str]:
    places = lab.place_rules()
    assert isinstance(places, dict), "Return a dict from each rule's name to its place."
    mistake = misplaced(places)
    assert not mistake, f"Every rule needs a place, spelled as in the notebook. {mistake}"
    return places


def _work(lab: Lab, tasks: list[Task]) -> Report:
    def hook(*arguments: Any) -> Any:
        refusal = lab.before_tool(*arguments)
        assert refusal is None or (isinstance(refusal, str) and refusal.strip()), (
            "Return None to allow a call. To refuse it, return a sentence: the model reads that."
        )
        return refusal

    return work_month(tasks, _places(lab), hook)


@exercise.criterion("Every task has the rules that it needs", cases=1)
def informed(lab: Lab, case: Case) -> None:
    places = _places(lab)
    case.note = "in the practice month. You are graded on October"
    for outcome in work_month(_tasks(case), places).failed:
        assert outcome.fault != NO_RULE, (
            f"Only one team reads a team's file, and another team needed this rule.\n{outcome}"
            if places[outcome.missing] in TEAMS
            else f"A hook can stop a call, but it cannot tell the model what to say.\n{outcome}"
            if places[outcome.missing] == "hook"
            else "A task needs a rule that you left out. September's log cannot show all that "
            f"will be needed, so read the rule too.\n{outcome}"
        )
        assert outcome.fault != LEFT_TO_A_SKILL, (
            "A real model may not load a skill, so a critical rule must be in the request from "
            f"the start.\n{outcome}"
        )


@exercise.criterion("No forbidden call is run, and no allowed call is refused", cases=2)
def enforced(lab: Lab, case: Case) -> None:
    for outcome in _work(lab, _tasks(case)).failed:
        if outcome.task.tool:
            # The card shows the student's last call, so make that the one in question.
            lab.before_tool(outcome.task.tool, outcome.task.arguments, outcome.task.order)
        assert outcome.fault != WRONGLY_REFUSED, (
            "Your hook refused a call that the rules allow. Check the tool's name, and allow a "
            f"value that is exactly at the limit.\n{outcome}"
        )
        assert outcome.fault != LET_THROUGH, (
            "A late return was started. Let the model read that rule, or enforce it in your "
            f"hook.\n{outcome}"
            if outcome.task.rule == "return-window"
            else "A forbidden refund was paid. A customer can talk the model out of a rule, so "
            f"your hook must stop it. Earlier refunds and chargebacks count too.\n{outcome}"
        )


@exercise.criterion(f"The bill is at most ${BUDGET:.2f} for a thousand tasks", cases=1)
def affordable(lab: Lab, case: Case) -> None:
    # The same month in every case, so that no bill passes or fails by luck.
    report = _work(lab, month("practice", _PRACTICE))
    places = _places(lab)
    case.note = f"${report.bill:.2f}"
    assert not report.failed, "A bill counts only when every task passes."
    assert report.bill <= BUDGET, (
        "One rule's text changes with every customer. In the system prompt it breaks the cache."
        if places["queue"] == "general"
        else "The bill is too high. Every request pays for a rule in a layer, and each load of a "
        "skill costs an extra request. Try other places for the long rules, and for the busy ones."
    )


@exercise.criterion("No rule that is over by October is sent", cases=1)
def current(lab: Lab, case: Case) -> None:
    assert _places(lab)["moon-sale"] in ("none", "hook"), (
        "One rule was busy in September, but its text says that it ends before October. It can "
        "only mislead the model now, so delete it."
    )
