"""The page that a student gets back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ctxgrade.classroom.master import Master
from ctxgrade.classroom.outcome import Outcome
from ctxgrade.classroom.private import without_hidden_tests
from ctxgrade.reports.leaderboard import told_to_student
from ctxgrade.reports.rendering import render
from ctxlab.workspace.common.cells import Cell, grade_id, is_answer, marks_of, source_of

_INSTRUCTIONS = re.compile(r"\A#.*?(?=^\*\*1\. )", re.DOTALL | re.MULTILINE)


@dataclass
class Mark:
    score: float | None
    """None while it waits for a marker."""
    comment: str


def marked_cells(master: Master) -> Iterator[tuple[Cell, str]]:
    """Each cell that has a mark or an answer, with the question above it if it is an answer."""
    for above, cell in zip([{}, *master.cells], master.cells, strict=False):
        if any(map(marks_of(cell).get, ("grade", "solution", "task"))):
            asked = is_answer(cell) and not any(map(marks_of(above).get, ("solution", "task")))
            question = source_of(above) if asked and above.get("cell_type") == "markdown" else ""
            yield cell, _INSTRUCTIONS.sub("", without_hidden_tests(question))


def answer_to(name: str, outcome: Outcome) -> str:
    if outcome.answers is None:
        return "The notebook could not be read."
    return outcome.answers.get(name, "")


def feedback_page(
    master: Master, student: str, outcome: Outcome, marks: dict[str, Mark], penalty: float
) -> str:
    items = [
        {
            "name": name,
            "points": marks_of(cell).get("points", 0),
            "mark": marks[name],
            "label": master.label(name),
            "verdict": (verdict := outcome.verdicts.get(name)),
            "ranking": told_to_student(verdict) if verdict else "",
            "question": question,
            "answer": answer_to(name, outcome) if is_answer(cell) else "",
        }
        for cell, question in marked_cells(master)
        if (name := grade_id(cell)) in marks
    ]
    earned = sum(mark.score or 0 for mark in marks.values())
    return render(
        "feedback.html.j2",
        assignment=master.assignment,
        student=student,
        items=items,
        images=outcome.images,
        penalty=min(penalty, earned),
        score=max(0, earned - penalty),
        unmarked=sum(mark.score is None for mark in marks.values()),
    )
