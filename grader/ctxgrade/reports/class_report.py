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
class _Exercise:
    name: str
    points: float
    passed: int = 0
    credited: int = 0
    """Failed the check, and got points from the instructor."""
    not_attempted: int = 0
    mistakes: Counter[str] = field(default_factory=Counter)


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


def _section(marked: Marked) -> dict[str, Any]:
    exercises: dict[str, _Exercise] = {}
    scores = dict.fromkeys(marked.outcomes, 0.0)
    for student, outcome in marked.outcomes.items():
        has_failed = not all(verdict.passed for verdict in outcome.verdicts.values())
        skipped = _not_attempted(marked, outcome) if has_failed else set()
        for check, verdict in outcome.verdicts.items():
            name = f"{verdict.exercise} {verdict.title}"
            exercise = exercises.setdefault(check, _Exercise(name, verdict.points))
            given = marked.marks[student][check].score
            scores[student] += verdict.score if given is None else given
            if verdict.passed:
                exercise.passed += 1
            elif given:
                exercise.credited += 1
            elif verdict.mistake == NOT_WRITTEN or verdict.exercise in skipped:
                exercise.not_attempted += 1
            else:
                exercise.mistakes[_mistake(verdict)] += 1
    return {
        "name": marked.name,
        "count": len(scores),
        "median": median(scores.values()),
        "unconfined": sum(not outcome.confined for outcome in marked.outcomes.values()),
        "exercises": list(exercises.values()),
    }


def report_page(classroom: Classroom, assignments: list[Marked], names: bool) -> str:
    entries: dict[leaderboard.Board, list[tuple[float, str]]] = {}
    for student, outcome in (pair for marked in assignments for pair in marked.outcomes.items()):
        label = classroom.pseudonym(student) + (f" ({student})" if names else "")
        for board, figure in filter(None, map(leaderboard.entry_of, outcome.verdicts.values())):
            entries.setdefault(board, []).append((figure, label))
    sections = [*map(_section, assignments)]
    return render("report.html.j2", course=classroom.root.name, sections=sections, boards=entries)
