"""The plug-in for `nbgrader export`: its usual columns, with no mark that is held back."""

from itertools import product
from pathlib import Path
from typing import Any

from nbgrader.plugins import CsvExportPlugin

from ctxgrade.batch.overview import review_frozen
from ctxgrade.export.filling import left_out
from ctxgrade.export.totals import Total, totals_of, withheld
from ctxgrade.lms.sheets import as_csv
from ctxgrade.nbgrader.course import Course
from ctxlab.workspace.common.files import write_whole

_COLUMNS = (
    "assignment duedate timestamp student_id last_name first_name email raw_score "
    "late_submission_penalty score max_score"
)
_UNMARKED = "an answer is not marked (`ctxgrade export` has the rest)"


class HoldingExporter(CsvExportPlugin):  # type: ignore[misc]
    def export(self, gradebook: Any) -> None:
        course, rows = Course.of_app(self.parent), [_COLUMNS.split()]
        assignments = _chosen({a.name: a for a in gradebook.assignments}, self.assignment)
        for assignment in assignments:
            review_frozen(course, assignment.name)
        gradebook.db.expire_all()
        students = _chosen({student.id: student for student in gradebook.students}, self.student)
        ids = {student.id for student in students}
        totals = {
            (total.assignment, total.student): total
            for assignment in assignments
            for total in totals_of(course, gradebook, assignment)
            if total.student in ids
        }
        # These columns cannot say that a mark is not final.
        for waiting in (total for total in totals.values() if total.unmarked):
            waiting.withheld = waiting.withheld or _UNMARKED
        times = {(a.name, s.student_id): s.timestamp for a in assignments for s in a.submissions}
        for assignment, student in product(assignments, students):
            total = totals.get(pair := (assignment.name, student.id))
            row = [assignment.name, assignment.duedate, times.get(pair), student.id]
            row += [student.last_name, student.first_name, student.email]
            row += [*_marks(total), assignment.max_score]
            rows.append(["" if value is None else str(value) for value in row])
        target = Path(self.to or "grades.csv")
        # As nbgrader writes it, for the scripts that read it.
        write_whole(target, as_csv(rows).removeprefix("\ufeff").replace("\r\n", "\n"))
        self.log.info("Wrote %s", target)
        for line in left_out(withheld(totals.values())):
            self.log.warning(line)


def _chosen(by_name: dict[str, Any], names: list[Any]) -> list[Any]:
    return [found for name, found in by_name.items() if not names or name in map(str, names)]


def _marks(total: Total | None) -> list[float | None]:
    """nbgrader gives 0 to a student who has handed nothing in."""
    if total is None:
        return [0.0] * 3
    marks = (total.autograded + total.written, total.late_penalty, total.score)
    return [None if total.withheld else float(mark) for mark in marks]
