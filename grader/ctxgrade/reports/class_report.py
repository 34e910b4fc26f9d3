"""How the class did, from the stored outcomes."""

import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from ctxgrade.classroom.folder import Classroom
from ctxgrade.classroom.outcome import Outcome, Verdict
from ctxgrade.reports import leaderboard
from ctxgrade.reports.feedback import Mark
from ctxgrade.reports.rendering import render
from ctxlab.checks.exercise import exercises_of
from ctxlab.checks.result import NOT_WRITTEN, without_blanks
from ctxlab.core.course import Unit
from ctxlab.workspace.common.definitions import exercise_digests


@dataclass
class Marked:
    """One assignment."""

    name: str
    unit: Unit
    starters: dict[str, str] = field(default_factory=dict)
    """By stem."""
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    marks: dict[str, dict[str, Mark]] = field(default_factory=dict)
    """Both by student."""


@dataclass
class _Result:
    verdict: Verdict
    score: float
    """The instructor's, where they have given one."""
    is_untouched: bool


@dataclass
class _Exercise:
    name: str
    passed: int
    credited: int
    """Failed the check, and got points from the instructor."""
    failed: int
    not_attempted: int
    mistake: str
    made_by: int


def _not_attempted(marked: Marked, outcome: Outcome) -> set[str]:
    """The exercises whose module is missing, or whose code is still the starter's."""
    found = set() if outcome.code else {verdict.exercise for verdict in outcome.verdicts.values()}
    for stem, starter in marked.starters.items():
        names = {e.id: e.names for e in exercises_of(marked.unit.name) if e.stem == stem}
        untouched = exercise_digests(starter, names)
        theirs = exercise_digests(outcome.code.get(stem, starter), names)
        found |= {exercise for exercise, _ in theirs.items() & untouched.items()}
    return found


def _mistake(verdict: Verdict) -> str:
    listed = re.search(r"\[NOT MET\] (.+?)(?: \(.*\))?$", verdict.text, re.MULTILINE)
    criterion = verdict.criterion or (listed[1] if listed else verdict.title)
    return without_blanks(verdict.mistake) or f"Not met: {criterion}"


def _exercise(results: list[_Result]) -> _Exercise:
    failures = [result for result in results if not result.verdict.passed]
    without_credit = [result for result in failures if not result.score]
    mistakes = Counter(
        _mistake(result.verdict)
        for result in without_credit
        if result.verdict.mistake != NOT_WRITTEN and not result.is_untouched
    )
    first, failed = results[0].verdict, mistakes.total()
    return _Exercise(
        f"{first.exercise} {first.title}{'' if first.points else ' (optional)'}",
        len(results) - len(failures),
        len(failures) - len(without_credit),
        failed,
        len(without_credit) - failed,
        *(mistakes.most_common(1) or [("", 0)])[0],
    )


def _section(marked: Marked) -> dict[str, Any]:
    by_check: dict[str, list[_Result]] = {}
    scores = dict.fromkeys(marked.outcomes, 0.0)
    for student, outcome in marked.outcomes.items():
        has_failed = not all(verdict.passed for verdict in outcome.verdicts.values())
        skipped = _not_attempted(marked, outcome) if has_failed else set()
        for check, verdict in outcome.verdicts.items():
            given = marked.marks[student][check].score
            score = verdict.score if given is None else given
            result = _Result(verdict, score, verdict.exercise in skipped)
            by_check.setdefault(check, []).append(result)
            scores[student] += score
    return {
        "name": marked.name,
        "count": len(scores),
        "median": median(scores.values()),
        "points": sum(results[0].verdict.points for results in by_check.values()),
        "unconfined": sum(not outcome.confined for outcome in marked.outcomes.values()),
        "exercises": [_exercise(results) for results in by_check.values()],
    }


def report_page(classroom: Classroom, assignments: list[Marked], names: bool) -> str:
    entries: dict[leaderboard.Board, list[tuple[float, str]]] = {}
    for student, outcome in (pair for marked in assignments for pair in marked.outcomes.items()):
        label = classroom.pseudonym(student) + (f" ({student})" if names else "")
        for board, figure in filter(None, map(leaderboard.entry_of, outcome.verdicts.values())):
            entries.setdefault(board, []).append((figure, label))
    sections = [*map(_section, assignments)]
    return render("report.html.j2", course=classroom.root.name, sections=sections, boards=entries)
