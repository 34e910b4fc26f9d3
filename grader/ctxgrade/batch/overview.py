"""Steps that take the stored marks as they are: accepting them, and gathering them for a report."""

from ctxgrade.batch.run import Options, grade_class
from ctxgrade.nbgrader.course import Course
from ctxgrade.nbgrader.grades import Grades
from ctxgrade.reports.class_report import Marked
from ctxlab.core.course import EDITION, find_unit, units
from ctxlab.errors import UserError
from ctxlab.workspace.common.definitions import as_text


def review_frozen(course: Course, assignment: str | None) -> None:
    """Earlier editions passed over work from other editions. No check runs to find that out."""
    for name in course.notebooks():
        if assignment in (None, name) and course.frozen_master(name) and course.senders(name):
            grade_class(course.classroom, name, Options())


def accept_marks(course: Course, assignment: str, students: list[str]) -> None:
    review_frozen(course, assignment)
    master = course.classroom.stored_master(assignment)
    with course.classroom.locked(), course.open_gradebook() as gradebook:
        if master is None:
            raise UserError(f"There are no marks for {assignment} yet.")
        grades = Grades(course, gradebook, master)
        if lacking := [student for student in students if not grades.has_mark(student)]:
            raise UserError(
                f"There is no mark to accept for {', '.join(lacking)}. Use the id that "
                "`ctxgrade run` prints, in quotes if it has a space."
            )
        for student in students:
            grades.accept(student)


def marked_assignments(course: Course, assignment: str | None) -> list[Marked]:
    """In the course's order, and without students who have been removed or excluded."""
    review_frozen(course, assignment)
    found = []
    for name, notebook in course.notebooks().items():
        master = course.classroom.stored_master(name)
        if assignment not in (None, name) or master is None:
            continue
        with course.open_gradebook() as gradebook:
            grades = Grades(course, gradebook, master)
            marked = Marked(name, find_unit(master.stem))
            for student in filter(grades.has_mark, course.students(name)):
                if (outcome := grades.outcome(student)) and outcome.verdicts:
                    marked.outcomes[student], marked.marks[student] = outcome, grades.marks(student)
        # What a frozen assignment's exercises asked for is no longer known.
        starters = notebook.parent.glob("*.py") if master.edition == EDITION else ()
        marked.starters = {path.stem: as_text(path.read_bytes()) for path in starters}
        found += [marked] if marked.outcomes else []
    if not found:
        raise UserError(f"There are no marks for {assignment or 'any assignment'} yet.")
    return sorted(found, key=lambda marked: units().index(marked.unit))
