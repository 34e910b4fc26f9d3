"""A class as nbgrader sees it: its settings, its folders, and the state of each assignment."""

import logging
import re
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.apps.baseapp import NbGrader
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import capture_log, chdir

from ctxgrade.classroom.folder import Classroom
from ctxgrade.classroom.master import Master, is_course_notebook
from ctxgrade.classroom.sender import Sender
from ctxgrade.classroom.sources import Origin, origin_of
from ctxgrade.classroom.submitted import files_digest
from ctxlab.core.course import EDITION
from ctxlab.errors import UserError


class Course:
    def __init__(self, classroom: Classroom, folders: Any = None) -> None:
        """`folders` is nbgrader's CourseDirectory. By default it is read from the class."""
        self.classroom = classroom
        if folders is None:
            with chdir(str(classroom.root)):
                app = NbGrader(log_level=logging.ERROR, raise_config_file_errors=True)
                app.load_config_file()
            folders = CourseDirectory(parent=app)
        self.folders = folders

    @classmethod
    def of_app(cls, app: Any) -> "Course":
        return cls(Classroom(Path(app.coursedir.root)), app.coursedir)

    def open_gradebook(self) -> Any:
        return Gradebook(self.folders.db_url, self.folders.course_id)

    def folder(self, step: str, student: str, assignment: str) -> Path:
        name = getattr(self.folders, f"{step}_directory")
        return Path(self.folders.format_path(name, student, assignment))

    def _matching(self, pattern: Path) -> list[tuple[str, Path]]:
        """The folders that fit a path with one `*` part, each with the name in that place."""
        parts = pattern.relative_to(self.folders.root).parts
        found = sorted(Path(self.folders.root).glob("/".join(parts)))
        place = parts.index("*") - len(parts)
        return [(p.parts[place], p) for p in found if p.is_dir() and p.parts[place][0] != "."]

    def is_excluded(self, student: str) -> bool:
        return student in self.folders.student_id_exclude.split(",")

    def students(self, assignment: str) -> list[str]:
        """Those who have a folder under `submitted/`."""
        found = self._matching(self.folder("submitted", "*", assignment))
        return [student for student, _ in found if not self.is_excluded(student)]

    def senders(self, assignment: str) -> dict[str, Sender]:
        """Everybody who has handed in, even if their files could not be filed."""
        paths = sorted(self.classroom.sender_path(assignment, "*").parent.glob("*.json"))
        stored = {sender.student: sender for sender in map(Sender.load, paths) if sender}
        refused = [s for s in stored if stored[s].refusal and not self.is_excluded(s)]
        return {s: stored.get(s, Sender(s)) for s in (*self.students(assignment), *refused)}

    def students_in_gradebook(self, assignment: str) -> list[str]:
        with self.open_gradebook() as gradebook:
            found = (a.submissions for a in gradebook.assignments if a.name == assignment)
            return [submission.student_id for submission in next(found, ())]

    def notebooks(self) -> dict[str, Path]:
        """The source of the course's notebook, in each assignment that has one."""
        return {
            assignment: notebook
            for assignment, folder in self._matching(self.folder("source", ".", "*"))
            for notebook in folder.glob("*.ipynb")
            if is_course_notebook(notebook.stem)
        }

    def origin(self, assignment: str) -> Origin:
        known = self.notebooks()
        if assignment not in known:
            raise UserError(
                f"{assignment} is not one of the course's assignments: {', '.join(known)}. "
                "Grade one of your own with `nbgrader autograde`."
            )
        return origin_of(known[assignment].read_bytes(), known[assignment].name)

    def source_digest(self, assignment: str) -> str:
        return files_digest(self.folder("source", ".", assignment))

    def has_submissions(self, assignment: str) -> bool:
        """Whether work has come in since the assignment was generated."""
        is_generated = self.classroom.master_path(assignment).exists()
        return is_generated and bool(
            self.students(assignment) or self.students_in_gradebook(assignment)
        )

    def frozen_master(self, assignment: str) -> Master | None:
        """The master, if it is from an earlier edition and has submissions."""
        master = self.classroom.stored_master(assignment)
        is_frozen = master and master.edition < EDITION and self.has_submissions(assignment)
        return master if is_frozen else None

    def why_checks_cannot_run(self, assignment: str) -> str | None:
        if frozen := self.frozen_master(assignment):
            return (
                f"{assignment} is frozen: it has submissions from edition {frozen.edition} of the "
                "course. You can mark and export it, but it is never generated or autograded again."
            )
        edition = self.origin(assignment).edition
        if edition > EDITION:
            return f"{assignment} is from edition {edition} of the course. Upgrade ctxlab."
        if edition < EDITION:
            return f"{assignment} is from an earlier edition. Run `ctxgrade update CLASS` first."
        return None

    def current_master(self, assignment: str) -> Master | None:
        """None if the assignment's source has changed since it was generated."""
        master = self.classroom.stored_master(assignment)
        is_current = master and master.source_digest == self.source_digest(assignment)
        return master if is_current else None

    def master(self, assignment: str) -> Master:
        """The master of an assignment whose checks can run, generated again if need be."""
        if reason := self.why_checks_cannot_run(assignment):
            raise UserError(reason)
        return self.current_master(assignment) or self.generate(assignment)

    def generate(self, assignment: str) -> Master:
        self.folders.assignment_id = assignment
        converter = GenerateAssignment(self.folders, parent=self.folders.parent, force=True)
        converter.log = logging.Logger("generate")
        result = capture_log(converter)
        master = self.current_master(assignment)
        if not result["success"] or master is None:
            # nbgrader logs the cause as a traceback, and then raises an error without it.
            text = f"{result.get('error', '')}\n{result.get('log', '')}"
            causes = re.findall(r"(?m)^ *(?![\w.]*NbGrader)[\w.]+(?:Error|Exception): (.+)", text)
            raise UserError(f"{assignment} could not be generated. {''.join(causes[-1:])}")
        return master
