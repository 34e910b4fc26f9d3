from typing import Any

from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.kits.day2.sessions import Archive, Habit, Remark, archive

exercise = Exercise("2.6", "Find what people keep repeating", names=["find_habits"])

_archive = made_once(archive)


def _evidence(past: Archive, habit: Habit) -> list[Remark]:
    return [remark for remark in past.remarks if remark["text"] in habit.wordings]


def _paired(lab: Lab, past: Archive) -> list[tuple[Habit, dict[str, Any]]]:
    """Each planted habit with the student's finding for it."""
    findings = lab.find_habits(past.remarks)
    pairs = [(h, f) for f in findings for h in past.habits if f["text"] in h.wordings]
    assert all(any(habit is h for h, _ in pairs) for habit in past.habits), (
        "You missed a habit. People seldom repeat themselves to the letter, so group with "
        "`alike`. Three sessions are enough."
    )
    assert len(findings) == len(past.habits), (
        "You report something that is no habit, or one habit twice. Count different sessions, "
        "not remarks: four times in one session is one bad afternoon."
    )
    return pairs


@exercise.criterion("It finds every habit and nothing else, the most widespread first", cases=2)
def found(lab: Lab, case: Case) -> None:
    past = _archive(case.seed)
    spread = [len(_evidence(past, habit)) for habit, _ in _paired(lab, past)]
    assert spread == sorted(spread, reverse=True), "Put the habit in most sessions first."
    strict = lab.find_habits(past.remarks, spread[0])
    assert len(strict) == spread.count(spread[0]), (
        "Use `min_sessions`. A habit in exactly that many sessions counts."
    )


@exercise.criterion("Each finding has all its evidence, and the right home", cases=5)
def evidence_and_home(lab: Lab, case: Case) -> None:
    past = _archive(case.seed)
    for habit, finding in _paired(lab, past):
        given = sorted(finding["evidence"], key=lambda remark: remark["session"])
        assert given == _evidence(past, habit), (
            "The evidence is every remark of the habit, as you were given it, and no other."
        )
        assert finding["home"] == habit.home, (
            "This always follows one tool, so code can do it: a hook. Ask that first, even if "
            "all of it is from one kind of task."
            if habit.home == "hook"
            else "A hook needs one and the same tool before every remark, and None is no tool."
            if finding["home"] == "hook"
            else "What one kind of task needs is a skill. What several need is instructions."
        )


@exercise.criterion("A habit said twice in a session counts once, and a hook needs one tool", 1)
def close_calls(lab: Lab, case: Case) -> None:
    # Sentences that no archive has, so that their groups cannot be looked up.
    first = f"Quote job {case.rng.randint(1000, 9999)} on every label that you print."
    second = f"Weigh the box again at gate {case.rng.randint(10, 99)} before it leaves us."
    tool, other = case.rng.sample(["get_order", "issue_refund", "track_shipment"], 2)
    nagged = [
        {"text": said, "session": session, "task": "refund", "after": after}
        for session in range(3)
        for said, after in ((f"{first} Again!", tool), (first, None))
    ]
    widespread = [
        {"text": second, "session": session, "task": "refund", "after": after}
        for session, after in enumerate([tool, tool, tool, other])
    ]
    findings = lab.find_habits(nagged + widespread)
    assert len(findings) == 2, "Group any remarks that are `alike`, also ones that are new to you."
    assert [finding["text"].removesuffix(" Again!") for finding in findings] == [second, first], (
        "One habit has six remarks in three sessions, and the other four in four. Sort by "
        "different sessions, not by remarks."
    )
    assert [len(finding["evidence"]) for finding in findings] == [4, 6], (
        "The evidence is every remark, also a second one from the same session."
    )
    assert [finding["home"] for finding in findings] == ["skill", "skill"], (
        "A hook needs one and the same tool before every remark. A remark after another tool "
        "rules it out, and None is no tool."
    )
