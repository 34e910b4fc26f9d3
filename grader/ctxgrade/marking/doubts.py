"""Decide which notes hold a mark back: those that may explain points that were lost."""

from collections.abc import Iterable
from dataclasses import replace

from ctxgrade.classroom.master import Master
from ctxgrade.classroom.outcome import Outcome
from ctxgrade.marking.verdicts import MAX_TEXT
from ctxlab.workspace.submissions.notes import Note


def with_notes(outcome: Outcome, notes: Iterable[Note], master: Master) -> Outcome:
    """It is a `review` if any cell is in doubt. A cell without points never is."""
    points, answers = master.cell_points, outcome.answers or {}
    passed = {name for name, verdict in outcome.verdicts.items() if verdict.passed}
    lost = {n: cell.exercise for n, cell in master.checks.items() if points[n] and n not in passed}
    empty = {name for name in master.questions if points.get(name) and not answers.get(name)}
    found = replace(outcome, notes=[], remarks=[], unread=list(outcome.unread))
    doubted: set[str] = set()
    for note in notes:
        cells = {name for name, exercise in lost.items() if exercise in note.exercises}
        cells |= empty if note.answers else set()
        (found.notes if cells else found.remarks).append(note.text)
        found.unread += [note.work[: 10 * MAX_TEXT]] if note.work else []
        doubted |= cells
    found.in_doubt = [name for name in points if name in doubted]
    found.status = "review" if doubted else "graded"
    return found


def on_everything(text: str, master: Master) -> Note:
    return Note(text, [cell.exercise for cell in master.checks.values()], answers=True)


def edition_notes(editions: list[int], master: Master) -> list[Note]:
    text = (
        f"Written for edition {' or '.join(map(str, editions))} of the course, and this assignment "
        f"is from edition {master.edition}."
    )
    return [on_everything(text, master)] if editions else []
