"""Write the files that leave the class: marks, and an archive of their feedback."""

import io
import zipfile
from pathlib import Path
from typing import Any

from ctxgrade.classroom.submitted import safe_name
from ctxgrade.export.filling import fill, left_out
from ctxgrade.export.tables import course_csv, marks_csv
from ctxgrade.export.totals import Total, read_totals, withheld
from ctxgrade.lms import issuer_of
from ctxgrade.lms.base import Lms, Person
from ctxgrade.nbgrader.course import Course
from ctxgrade.nbgrader.grades import Grades
from ctxgrade.nbgrader.publishing import feedback_for
from ctxlab.workspace.common.files import write_whole


def export_plain(course: Course, assignment: str | None, out: Path) -> list[str]:
    """Returns what the instructor should know."""
    with course.open_gradebook() as gradebook:
        totals = read_totals(course, gradebook, assignment)
        remarks = [*left_out(withheld(totals)), _write(out, marks_csv(totals))]
        if assignment:
            pages = {_page_name(total): total for total in totals if not total.withheld}
            return remarks + _write_feedback(course, gradebook, assignment, pages, out)
    unmatched = dict.fromkeys(
        f"Export {total.assignment} with {lms.option} first. Until then there are no course "
        "totals, since nothing says whose work that is."
        for total in totals
        if not ((lms := issuer_of(total.sender.lms_id)).keeps_ids or total.sender.people)
    )
    whole_course = out.with_name(f"{out.stem}-totals.csv")
    if unmatched:
        # It would split a person into several rows, each with a total that is too low.
        whole_course.unlink(missing_ok=True)
        return [*remarks, *unmatched]
    return [*remarks, _write(whole_course, course_csv(totals))]


def export_to(sheet: Lms, course: Course, assignment: str, partial: bool, out: Path) -> list[str]:
    """Returns what the instructor should know."""
    with course.open_gradebook() as gradebook:
        filled = fill(sheet, read_totals(course, gradebook, assignment), partial)
        if not sheet.keeps_ids:
            _remember_people(course, sheet, filled.matched)
        pages = {sheet.feedback_path(p, _page_name(total)): total for p, total in filled.marked}
        remarks = [*filled.remarks, _write(out, filled.text)]
        return remarks + _write_feedback(course, gradebook, assignment, pages, out)


def _remember_people(course: Course, sheet: Lms, matched: list[tuple[Person, Total]]) -> None:
    known = sheet.identities()
    for _, total in matched:
        total.sender.people = {}
    for person, total in matched:
        if person in known:
            identity, name = known[person]
            total.sender.people[identity] = name
        total.sender.save(course.classroom.sender_path(total.assignment, total.student))


def _page_name(total: Total) -> str:
    return f"{safe_name(total.student)}-{total.assignment}-feedback.html"


def _write_feedback(
    course: Course, gradebook: Any, assignment: str, pages: dict[str, Total], beside: Path
) -> list[str]:
    """Each page is made now, so that it shows the marks that are being exported."""
    target = beside.with_name(f"{assignment}-feedback.zip")
    if not (pages and (master := course.classroom.stored_master(assignment))):
        # One from an earlier export would not agree with these marks.
        target.unlink(missing_ok=True)
        return []
    grades, buffer = Grades(course, gradebook, master), io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, total in pages.items():
            if outcome := grades.outcome(total.student):
                archive.writestr(name, feedback_for(grades, total.student, outcome))
    return [_write(target, buffer.getvalue())]


def _write(path: Path, content: str | bytes) -> str:
    write_whole(path, content)
    return f"Wrote {path}"
