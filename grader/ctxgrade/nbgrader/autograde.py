"""Plug-ins for `nbgrader autograde` and `generate_feedback`, and formgrader's buttons for them."""

import weakref
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from traitlets import Bool

from ctxgrade.classroom.sender import Sender
from ctxgrade.classroom.submitted import add_stand_in
from ctxgrade.marking.marker import Marker
from ctxgrade.nbgrader.course import Course
from ctxgrade.nbgrader.generate import is_ours, skip_other_editions
from ctxgrade.nbgrader.grades import Grades
from ctxgrade.nbgrader.publishing import feedback_for
from ctxgrade.reports.marking_notebook import marking_notebook
from ctxlab.errors import UserError


class ConfinedGrader(NotebookExporter):
    """It is an exporter because a preprocessor never sees a notebook that is renamed or damaged."""

    unconfined = Bool(False, help="Run students' code with your own rights.").tag(config=True)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._course = course = Course.of_app(self.parent)
        self._markers: dict[str, Marker] = {}
        chosen = self.parent.coursedir
        for assignment, source in course.notebooks().items():
            if not fnmatch(assignment, chosen.assignment_id) or course.frozen_master(assignment):
                continue
            for student in course.students(assignment):
                if fnmatch(student, chosen.student_id):
                    folder = course.folder("submitted", student, assignment)
                    add_stand_in(folder, source.stem)
                    found = self.parent.assignments.get(str(folder), [])
                    self.parent.assignments[str(folder)] = sorted(
                        {*found, str(folder / source.name)}
                    )
        skip_other_editions(self.parent, course)

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> Any:
        if not is_ours(resources):
            if not self.unconfined:
                raise UserError(
                    f"{Path(filename).name} is an ordinary notebook, which cannot be confined. Its "
                    "code could read the class's answers and change its marks. To run it all the "
                    "same, autograde that assignment with --ConfinedGrader.unconfined=True."
                )
            return super().from_filename(filename, resources, **kw)
        resources["output_extension"] = ".ipynb"
        student, assignment = (resources["nbgrader"][key] for key in ("student", "assignment"))
        # nbgrader converts twice: from `submitted/`, and then from what that wrote.
        if Path(filename).parent != self._course.folder("submitted", student, assignment):
            return Path(filename).read_text(encoding="utf-8"), resources
        marker = self._marker(assignment)
        sender = Sender.load(self._course.classroom.sender_path(assignment, student))
        sender = sender or Sender(student)
        folder = Path(filename).parent
        outcome = marker.mark(folder, refusal=sender.refusal_for(folder))
        with self._course.open_gradebook() as gradebook:
            grades = Grades(self._course, gradebook, marker.master)
            standing = grades.record(sender, outcome)
            if standing.score is None:
                raise UserError(f"No mark for {student}. {' '.join(standing.notes)}")
            grades.late_penalty(student)
            marked = grades.outcome(student)
        for note in standing.notes + standing.remarks:
            self.log.warning("%s: %s", student, note)
        assert marked
        return marking_notebook(marker.master, marked), resources

    def _marker(self, assignment: str) -> Marker:
        if assignment not in self._markers:
            master = self._course.current_master(assignment)
            if master is None:
                command = f"nbgrader generate_assignment {assignment} --force"
                raise UserError(f"The source of {assignment} has changed. Run `{command}` first.")
            marker = Marker.for_class(self._course.classroom, master, self.unconfined)
            weakref.finalize(self, marker.close)
            marker.prove()
            self._markers[assignment] = marker
        return self._markers[assignment]


class FeedbackExporter(HTMLExporter):
    """Writes the same page as `ctxgrade run` does."""

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> Any:
        if not is_ours(resources):
            return super().from_filename(filename, resources, **kw)
        student, assignment = (resources["nbgrader"][key] for key in ("student", "assignment"))
        course = Course.of_app(self.parent)
        with course.open_gradebook() as gradebook:
            master = course.classroom.stored_master(assignment)
            grades = Grades(course, gradebook, master) if master else None
            if not (grades and (outcome := grades.outcome(student))):
                raise UserError(f"{student} has no mark for {assignment}. Autograde it first.")
            return feedback_for(grades, student, outcome), resources | {"output_extension": ".html"}
