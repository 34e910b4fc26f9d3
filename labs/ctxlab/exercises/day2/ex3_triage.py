import re
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.kits.day2.rules import rulebook
from ctxlab.kits.day2.workload import Workload

exercise = Exercise("2.3", "Keep, defer or delete", names=["triage"])

MOST_LOADED = 0.5
MOST_LOADING = 1 / 3


def _actions(verdicts: dict[str, Any], names: list[str]) -> dict[str, str]:
    assert sorted(verdicts) == sorted(names), (
        "Decide on every rule, also those that the log never mentions."
    )
    actions = {name: action for name, (action, _) in verdicts.items()}
    assert set(actions.values()) <= {"keep", "defer", "delete"}, (
        'An action is "keep", "defer" or "delete", and comes before the reason.'
    )
    return actions


@made_once
def _month(seed: str) -> Workload:
    month = Workload(rulebook(seed))
    month.tasks  # noqa: B018  Made here, so that they are remembered too.
    return month


@exercise.criterion("Each rule gets the action that the log calls for, and a reason")
def by_the_log(lab: Lab, case: Case) -> None:
    names = [f"R{number}" for number in case.rng.sample(range(50, 99), 5)]
    always, borderline, seldom, unused, critical = names
    rules = [{"name": name, "text": "...", "critical": name == critical} for name in names]
    needed = case.rng.randint(3, 6)
    log = [[always, seldom]] * (needed - 1) + [[always, borderline]] * needed
    log += [[]] * (needed + 1) + [[always]] * needed
    if case.number:
        log[-1] = [always, critical]
    verdicts = lab.triage(rules, log, 0.25)
    actions = _actions(verdicts, names)
    assert actions[critical] == "keep", (
        "Keep a critical rule, however seldom the log shows it. The agent cannot be relied on to "
        "load it on the one day that it matters."
    )
    assert actions[unused] == "delete", "No task needed this rule. Even its index line is waste."
    assert actions[seldom] == "defer", (
        "You deleted a rule that some tasks needed. Rare is not useless: defer it."
        if actions[seldom] == "delete"
        else "Fewer than `keep_share` of all the tasks, those that needed no rule included, "
        "needed this one. Defer it."
    )
    just_under = lab.triage(rules, log, 0.249)[borderline][0]
    assert [actions[always], actions[borderline]] == ["keep", "keep"], (
        "Exactly `keep_share` of the tasks needed this rule, and that is enough: `>=`, not `>`."
        if just_under == "keep"
        else "Keep a rule that at least `keep_share` of the tasks needed. That is the argument, "
        "which may differ from KEEP_SHARE, and it is a share of the number of tasks."
    )
    assert all(str(reason or "").strip() for _, reason in verdicts.values()), "Give every reason."
    kept, deferred = (re.findall(r"\d+", verdicts[name][1]) for name in (borderline, seldom))
    assert str(needed) in kept and str(needed - 1) in deferred, (
        "A reason is evidence for whoever reviews the change: say how many tasks needed the rule."
    )


@exercise.criterion(
    "The prompt is under half its size, every task passes, and at most a third of them load a rule"
)
def smaller_and_whole(lab: Lab, case: Case) -> None:
    month = _month(case.seed)
    verdicts = lab.triage(month.book.records, month.log)
    actions = _actions(verdicts, [rule.name for rule in month.book.rules])
    trial, share = month.trial(actions), round(month.book.share_loaded(actions), 3)
    case.note = f"{share:.0%} of its size; {trial.loading:.0%} load; {trial.tokens:,} tokens a task"
    assert not trial.failed, (
        f"The agent had to guess, because you deleted a rule that it needs:\n{trial.failed[0]}"
    )
    assert share < MOST_LOADED, "Too much is still sent with every request. Raise KEEP_SHARE."
    assert trial.loading <= MOST_LOADING, (
        "You defer too much. Loading costs a whole extra request, so a rule that many tasks need "
        "is cheaper to keep. Lower KEEP_SHARE."
    )


@exercise.criterion("A reason gives the rule's own count", cases=1)
def own_count(lab: Lab, case: Case) -> None:
    # No share, threshold or remainder of 400 tasks can be mistaken for one of these counts.
    counts = {"kept": case.rng.randint(151, 199), "deferred": case.rng.randint(101, 149)}
    rules = [{"name": name, "text": "...", "critical": False} for name in counts]
    log = [[name for name, needed in counts.items() if task < needed] for task in range(400)]
    verdicts = lab.triage(rules, log, 0.375)
    for name, needed in counts.items():
        numbers = {int(number) for number in re.findall(r"\d+", verdicts[name][1])}
        assert numbers & set(counts.values()) == {needed}, (
            "A reason says how many tasks needed this rule, and gives no other rule's count."
        )
