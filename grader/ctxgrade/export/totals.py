"""Each student's total for an assignment, or why it may not be exported yet."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ctxgrade.classroom.sender import Sender
from ctxgrade.classroom.submitted import files_digest
from ctxgrade.nbgrader.course import Course
from ctxgrade.nbgrader.grades import Grades, is_waiting
from ctxlab.core.course import EDITION
from ctxlab.errors import UserError

_NOT_GRADED = "their latest work, or your latest change, is not graded (use `ctxgrade run`)"
_REASONS = {
    "review": "they need a look (settle it in formgrader, or with `ctxgrade accept`)",
    "ambiguous": "their submission is ambiguous",
    "unreadable": "their submission is unreadable",
    "error": "the grader failed on their work",
}


@dataclass
class Total:
    assignment: str
    sender: Sender
    max: float
    autograded: float = 0
    written: float = 0
    late_penalty: float = 0
    unmarked: int = 0
    """Answers that wait for a marker."""
    aliases: list[str] = field(default_factory=list)
    withheld: str = ""
    """Why the mark is not to be exported, if it is not."""

    @property
    def student(self) -> str:
        return self.sender.student

    @property
    def score(self) -> float:
        return max(0.0, self.autograded + self.written - self.late_penalty)


def read_totals(course: Course, gradebook: Any, assignment: str | None) -> list[Total]:
    """One for everybody who has handed in, with a mark or without."""
    totals = []
    for found in gradebook.assignments:
        if assignment in (None, found.name):
            totals += totals_of(course, gradebook, found)
    if not totals:
        raise UserError(f"There are no marks for {assignment or 'any assignment'} yet.")
    return sorted(totals, key=lambda total: (total.assignment, total.student))


def totals_of(course: Course, gradebook: Any, assignment: Any) -> list[Total]:
    name = assignment.name
    # nbgrader makes a submission's rows before it grades, so they may all be empty.
    marked = {
        submission.student_id: submission
        for submission in assignment.submissions
        if any((g.auto_score, g.manual_score) != (None, None) for g in _grades(submission))
    }
    master = course.classroom.stored_master(name)
    grades = Grades(course, gradebook, master) if master else None
    senders = {student: Sender(student) for student in marked} | course.senders(name)
    students = {student.id: student for student in gradebook.students}
    totals = []
    for student, sender in senders.items():
        total = Total(name, sender, assignment.max_score, aliases=[student])
        if row := students.get(student):
            sender.lms_id = sender.lms_id or row.lms_user_id
            total.aliases += filter(None, [row.email])
        total.withheld = _why_withheld(grades, student) if grades else ""
        if student in marked:
            if grades:
                grades.late_penalty(student)
            _add_up(marked[student], total)
        else:
            total.withheld = total.withheld or _NOT_GRADED
        totals.append(total)
    return totals


def withheld(totals: Iterable[Total]) -> dict[str, list[str]]:
    """Whose marks are not exported, by the reason."""
    students = defaultdict(list)
    for total in (total for total in totals if total.withheld):
        students[total.withheld].append(f"{total.student} ({total.assignment})")
    return students


def _grades(submission: Any) -> list[Any]:
    return [grade for notebook in submission.notebooks for grade in notebook.grades]


def _add_up(submission: Any, total: Total) -> None:
    for grade in _grades(submission):
        points = min(grade.score, grade.max_score + (grade.extra_credit or 0))
        if grade.cell.cell_type == "code":
            total.autograded += points
        else:
            total.written += points
        total.unmarked += is_waiting(grade)
    total.late_penalty = sum(found.late_submission_penalty or 0 for found in submission.notebooks)


def _why_withheld(grades: Grades, student: str) -> str:
    master, outcome, review = grades.master, grades.outcome(student), grades.review(student)
    if (status := grades.hold(student)[0]) != "graded":
        return _REASONS[status]
    if outcome is None:
        return _NOT_GRADED
    if master.edition < EDITION:
        return ""
    folder = grades.course.folder("submitted", student, master.assignment)
    is_current = (outcome.checks_digest, outcome.points) == (
        master.checks_digest,
        master.cell_points,
    )
    if folder.is_dir():
        is_current &= files_digest(folder) == (review or outcome).files_digest
    return "" if is_current else _NOT_GRADED
