"""Enter outcomes in nbgrader's gradebook, and read the marks back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat.v4 import new_notebook
from nbgrader.api import MissingEntry
from nbgrader.preprocessors import AssignLatePenalties

from ctxgrade.classroom.master import Master
from ctxgrade.classroom.outcome import Outcome, Status
from ctxgrade.classroom.review import Review
from ctxgrade.classroom.sender import Sender
from ctxgrade.nbgrader.course import Course
from ctxgrade.reports.feedback import Mark
from ctxlab.core.course import EDITION
from ctxlab.errors import UserError


@dataclass
class Standing:
    """Where one student's submission stands."""

    student: str
    score: float | None
    """In autograded points."""
    status: Status
    notes: list[str] = field(default_factory=list)
    """Why a person must look. There are none if the status is `graded`."""
    remarks: list[str] = field(default_factory=list)
    is_entered: bool = False
    """Whether these files have a row in the gradebook."""


def is_waiting(grade: Any) -> bool:
    """Never marked, sent back to the marker, or marked above its maximum."""
    if grade.manual_score is None and grade.auto_score is None:
        return True
    return bool(grade.needs_manual_grade) or (grade.manual_score or 0) > grade.max_score


class Grades:
    """The marks of one assignment."""

    def __init__(self, course: Course, gradebook: Any, master: Master) -> None:
        self.course, self.master = course, master
        self._gradebook, self._classroom = gradebook, course.classroom
        self._cell_names: dict[str, str] = {}

    def _by_cell(self, rows: list[Any]) -> dict[str, Any]:
        """Grades or comments by grade_id. Asking each for its name would be a query each time."""
        for row in rows:
            if row.cell_id not in self._cell_names:
                self._cell_names[row.cell_id] = row.name
        return {self._cell_names[row.cell_id]: row for row in rows}

    def _notebook(self, student: str) -> Any:
        """None if the student has no row."""
        try:
            names = (self.master.stem, self.master.assignment, student)
            return self._gradebook.find_submission_notebook(*names)
        except MissingEntry:
            return None

    def _grades(self, student: str) -> dict[str, Any]:
        notebook = self._notebook(student)
        return self._by_cell(notebook.grades) if notebook else {}

    def _outcome_path(self, student: str) -> Path:
        is_frozen = self.master.edition < EDITION
        path = self._classroom.frozen_outcome_path if is_frozen else self._classroom.outcome_path
        return path(self.master.assignment, student)

    def outcome(self, student: str) -> Outcome | None:
        """The latest that has a row in the gradebook."""
        as_graded = self._classroom.outcome_path(self.master.assignment, student)
        return Outcome.load(self._outcome_path(student)) or Outcome.load(as_graded)

    def review(self, student: str) -> Review | None:
        return Review.load(self._classroom.review_path(self.master.assignment, student))

    def hold(self, student: str) -> tuple[Status, list[str]]:
        """The status as people's decisions have left it, and why the mark is held back."""
        review, grades = self.review(student), self._grades(student)
        notes = [
            f"{self.master.label(name)} has changed since it was marked by hand. Its mark of "
            f"{grade.manual_score:g}, now out of {grade.max_score:g}, waits for you."
            for name, grade in grades.items()
            if grade.manual_score is not None and grade.needs_manual_grade
        ]
        waiting = {name for name, grade in grades.items() if is_waiting(grade)}
        if review and review.withholds_mark(waiting):
            if cells := [self.master.label(n) for n in review.in_doubt or () if n in waiting]:
                notes.append(f"To decide: {', '.join(cells)}.")
            return review.status, review.notes + notes
        return "review" if notes else "graded", notes

    def record(self, sender: Sender, outcome: Outcome) -> Standing:
        """Enter the automatic marks."""
        student = sender.student
        submitted = self.course.folder("submitted", student, self.master.assignment)
        timestamp = None
        try:
            timestamp = self.course.folders.get_existing_timestamp(str(submitted))
        # nbgrader reports a bad date through a method that it does not have.
        except (AttributeError, ValueError, OverflowError, OSError):
            note = f"{submitted / 'timestamp.txt'} does not hold a date."
            outcome = Outcome("unreadable", [note], files_digest=outcome.files_digest)
        earlier, before = self.outcome(student), self.review(student)
        in_doubt = outcome.in_doubt if outcome.was_read else None
        review = Review(outcome.status, list(outcome.notes), outcome.files_digest, in_doubt)
        if earlier and not outcome.was_read:
            review.notes.append("The mark for their earlier work is kept, but not exported.")
        is_new = not (before and before.covers(review))
        review.accepted = bool(before and before.accepted and not is_new)

        remarks = sender.remarks + outcome.remarks
        if outcome.was_read:
            notebook = self._add_row(sender, timestamp)
            remarks += self._enter(notebook, outcome, earlier, review, is_new)
            outcome.save(self._outcome_path(student))
        path = self._classroom.review_path(self.master.assignment, student)
        if review.notes:
            review.save(path)
        else:
            path.unlink(missing_ok=True)

        status, notes = self.hold(student)
        score = outcome.score
        if score is None and status == "graded":
            grades = self._grades(student)
            score = sum(grades[name].score for name in self.master.checks)
        return Standing(student, score, status, notes, remarks, outcome.was_read)

    def _add_row(self, sender: Sender, timestamp: Any) -> Any:
        person = self._gradebook.update_or_create_student(sender.student)
        if person.last_name is None and person.first_name is None:
            # formgrader shows "None" for a missing part. No rule splits every name rightly.
            person.last_name, person.first_name = sender.name or sender.student, ""
        with self._gradebook.db.no_autoflush:
            submission = self._gradebook.update_or_create_submission(
                self.master.assignment, person.id, **({"timestamp": timestamp} if timestamp else {})
            )
        return next(found for found in submission.notebooks if found.name == self.master.stem)

    def _enter(
        self, notebook: Any, outcome: Outcome, earlier: Outcome | None, review: Review, is_new: bool
    ) -> list[str]:
        """Returns remarks. A manual mark is never changed. It is only sent back to the marker."""
        remarks = []
        if len(notebook.assignment.notebooks) > 1:
            remarks.append(
                "This assignment has other notebooks. Run `nbgrader autograde` for them."
            )
        answers, points, earlier = (
            outcome.answers or {},
            self.master.cell_points,
            earlier or outcome,
        )
        # The first edition stored no digest, but its verdicts would stand for the same files.
        new_files = earlier.files_digest not in ("", outcome.files_digest)
        new_files |= bool(earlier.verdicts and not outcome.verdicts)
        for name, grade in self._by_cell(notebook.grades).items():
            if name in outcome.verdicts:
                score: float | None = outcome.verdicts[name].score
                changed = grade.auto_score not in (None, score)
            elif name in self.master.checks:
                score, changed = grade.auto_score if points[name] else 0.0, False
            else:
                score = 0.0 if answers.get(name) == "" else None
                changed = (earlier.answers or {}).get(name) != answers.get(name)
            in_doubt = name in outcome.in_doubt
            if grade.manual_score is None:
                # Grading late work under an earlier edition clears this flag for everybody.
                is_open = is_new or grade.needs_manual_grade or self.master.edition < EDITION
                is_open &= not review.accepted
                grade.needs_manual_grade = score is None or (in_doubt and is_open)
            else:
                changed |= in_doubt and new_files
                changed |= earlier.points.get(name, points[name]) != points[name]
                grade.needs_manual_grade |= changed
                if grade.manual_score > points[name] and not grade.needs_manual_grade:
                    remarks.append(f"{self.master.label(name)} is marked above its maximum.")
            grade.auto_score = score
        for name, comment in self._by_cell(notebook.comments).items():
            is_empty = answers.get(name) == "" and name not in outcome.in_doubt
            comment.auto_comment = "No response." if is_empty else None
        self._gradebook.db.commit()
        return remarks

    def has_mark(self, student: str) -> bool:
        return self._notebook(student) is not None and self.outcome(student) is not None

    def accept(self, student: str) -> None:
        """Let the marks stand as they are."""
        grades = self._grades(student)
        unmarked = {n for n, g in grades.items() if g.manual_score is None and g.auto_score is None}
        if unchecked := [self.master.label(n) for n in self.master.checks if n in unmarked]:
            raise UserError(
                f"No check was run on the work of {student}, since the assignment is frozen. Mark "
                f"these in formgrader, which settles it: {', '.join(unchecked)}."
            )
        for name, grade in grades.items():
            grade.needs_manual_grade = name in unmarked
        self._gradebook.db.commit()
        if review := self.review(student):
            review.accepted = True
            review.save(self._classroom.review_path(self.master.assignment, student))

    def late_penalty(self, student: str) -> float:
        """Worked out again, since it depends on marks that may have been given since."""
        notebook = self._notebook(student)
        if notebook.assignment.total_seconds_late or notebook.late_submission_penalty is not None:
            self._gradebook.db.commit()
            names = {"notebook": self.master.stem, "assignment": self.master.assignment}
            names |= {"student": student, "db_url": self.course.folders.db_url}
            penalties = AssignLatePenalties(parent=self.course.folders.parent)
            penalties.preprocess(new_notebook(), {"nbgrader": names})
            self._gradebook.db.refresh(notebook)
        return float(notebook.late_submission_penalty or 0)

    def marks(self, student: str) -> dict[str, Mark]:
        notebook = self._notebook(student)
        comments = {name: c.comment or "" for name, c in self._by_cell(notebook.comments).items()}
        return {
            name: Mark(None if is_waiting(grade) else grade.score, comments.get(name, ""))
            for name, grade in self._by_cell(notebook.grades).items()
        }
