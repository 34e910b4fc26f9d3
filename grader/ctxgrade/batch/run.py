"""Grade a whole class on all cores. Each result is stored as it arrives, so a run can resume."""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctxgrade.batch.checkers import Checkers, Job
from ctxgrade.classroom.folder import Classroom
from ctxgrade.classroom.master import Master
from ctxgrade.classroom.outcome import Outcome
from ctxgrade.classroom.sender import Sender
from ctxgrade.classroom.submitted import add_stand_in, files_digest
from ctxgrade.intake.downloads import read_download
from ctxgrade.intake.filing import file_away, refuse_other_assignment
from ctxgrade.lms import issuer_of
from ctxgrade.marking.frozen import frozen_outcome
from ctxlab.core.course import EDITION, find_unit
from ctxlab.errors import UserError
from ctxlab.workspace.common.files import Unreadable

if TYPE_CHECKING:
    from ctxgrade.nbgrader.course import Course
    from ctxgrade.nbgrader.grades import Standing


@dataclass
class Batch:
    points: float
    frozen: bool
    rows: list["Standing"] = field(default_factory=list)
    unchanged: int = 0
    strays: list[str] = field(default_factory=list)


@dataclass
class Options:
    submissions: Path | None = None
    unconfined: bool = False
    force: bool = False
    jobs: int | None = None


def grade_class(
    classroom: Classroom,
    assignment: str,
    options: Options,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Batch:
    """Everybody who has handed in is graded, and not only those in the latest download."""
    # Imports and caches make many objects that last, and the collector would keep searching them.
    gc.set_threshold(50_000)
    with classroom.locked(), ExitStack() as stack:

        def start(master: Master) -> Checkers:
            started = Checkers(classroom, master, options.unconfined, options.jobs)
            return stack.enter_context(closing(started))

        # Started first, the checkers warm up while nbgrader is imported.
        stored = classroom.stored_master(assignment)
        checkers = start(stored) if stored and stored.edition == EDITION else None
        from ctxgrade.nbgrader.course import Course
        from ctxgrade.nbgrader.grades import Grades
        from ctxgrade.nbgrader.publishing import publish

        course = Course(classroom)
        frozen = course.frozen_master(assignment)
        master = frozen or course.master(assignment)
        if not frozen and (checkers is None or checkers.master != master):
            stack.close()
            checkers = start(master)
        gradebook = stack.enter_context(course.open_gradebook())
        if assignment not in [found.name for found in gradebook.assignments]:
            course.generate(assignment)

        batch = Batch(master.points, frozen is not None)
        if options.submissions:
            batch.strays = _receive(course, gradebook, master, options.submissions)
        senders = course.senders(assignment)
        if not senders:
            raise UserError(
                f"Nothing has been handed in for {assignment}. Run `nbgrader collect "
                f"{assignment}`, or name a download: `ctxgrade run CLASS {assignment} FILE.zip`."
            )
        jobs = {
            student: Job(
                folder := course.folder("submitted", student, assignment),
                classroom.outcome_path(assignment, student)
                if frozen or not options.force
                else None,
                sender.refusal_for(folder),
            )
            for student, sender in senders.items()
        }
        grades = Grades(course, gradebook, master)
        progress(0, len(jobs))
        for student, outcome, unchanged in checkers.mark(jobs) if checkers else _keep(master, jobs):
            standing = grades.record(senders[student], outcome)
            if standing.is_entered:
                publish(grades, student, outcome)
            if checkers and jobs[student].folder.is_dir():
                add_stand_in(jobs[student].folder, master.stem)
            batch.rows.append(standing)
            batch.unchanged += unchanged
            progress(len(batch.rows), len(jobs))
    batch.rows.sort(key=lambda row: row.student)
    return batch


def _keep(master: Master, jobs: dict[str, Job]) -> Iterator[tuple[str, Outcome, bool]]:
    for student, job in jobs.items():
        stored = Outcome.load(job.earlier) if job.earlier else None
        outcome = frozen_outcome(master, job.folder, stored)
        if job.refusal:
            outcome = Outcome("unreadable", [job.refusal], files_digest=outcome.files_digest)
        yield student, outcome, outcome.score is not None


def _receive(course: "Course", gradebook: Any, master: Master, source: Path) -> list[str]:
    """File a download. Returns the files that belong to nobody."""
    assignment, classroom = master.assignment, course.classroom
    if classroom.root.is_relative_to(source.resolve()):
        raise UserError(f"{source} holds the class itself. Name a folder of submissions.")
    download = read_download(source, assignment, list(course.notebooks()))
    refuse_other_assignment(download, find_unit(master.stem).name)
    earlier = course.senders(assignment)
    # A name may change, so the LMS's id comes first. Some hold for one assignment only.
    known = {
        student.lms_user_id: student.id
        for student in gradebook.students
        if student.lms_user_id
        and (student.id in earlier or issuer_of(student.lms_user_id).keeps_ids)
    }
    for name, entries in download.files.items():
        sender = download.senders[name]
        student = known.get(sender.lms_id, name)
        before = earlier.get(student, Sender(student))
        sender = replace(sender, student=student, people=before.people)
        target = course.folder("submitted", student, assignment)
        try:
            if target.parent.parent != source.resolve():
                file_away(entries, target, classroom)
            elif student in earlier:
                continue
        except Unreadable as error:
            sender.refusal = str(error)
            is_repeat = before.refusal == sender.refusal
            sender.digest_at_refusal = (
                before.digest_at_refusal if is_repeat else files_digest(target)
            )
        if sender.lms_id and sender.lms_id not in known:
            gradebook.update_or_create_student(student, lms_user_id=sender.lms_id)
        sender.save(classroom.sender_path(assignment, student))
    return download.strays
