"""Bring a class's assignments up to the installed version of the course."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from ctxgrade.classroom.folder import Classroom, create
from ctxgrade.classroom.sources import origin_of, source_files
from ctxgrade.nbgrader.course import Course
from ctxlab.core.course import EDITION, find_unit
from ctxlab.errors import UserError
from ctxlab.workspace.common.files import write_whole


def update_class(classroom: Classroom) -> Iterator[str]:
    """Update each assignment that has no submissions. Yields what the instructor should know."""
    course, updated = Course(classroom), []
    with classroom.locked():
        for assignment, notebook in course.notebooks().items():
            files, origin = source_files(find_unit(notebook.stem)), course.origin(assignment)
            # The old copy has this name until the update is whole, so a killed one is taken up.
            pending = classroom.old_copies(notebook.parent) / "updating"
            is_current = origin == origin_of(files[notebook.name], notebook.name)
            if origin.edition > EDITION:
                raise UserError(course.why_checks_cannot_run(assignment))
            if course.frozen_master(assignment):
                yield str(course.why_checks_cannot_run(assignment))
            elif is_current and not pending.exists():
                continue
            elif course.has_submissions(assignment) and not pending.exists():
                yield f"{assignment} has submissions, so it stays as it is."
            else:
                _keep_old_copy(classroom, notebook.parent, pending, files)
                for name, content in files.items():
                    write_whole(notebook.parent / name, content)
                if classroom.master_path(assignment).exists():
                    course.generate(assignment)
                pending.rename(classroom.place_for_old_copy(notebook.parent))
                updated.append(assignment)
        if added := create(classroom.root):
            yield f"Added: {', '.join(added)}."
    if updated:
        yield f"Updated: {', '.join(updated)}. Give students a new handout, or release these again."
        yield (
            "Your own edits are not carried over. Each folder as it was is in "
            f"{classroom.own / 'replaced' / course.folders.source_directory}."
        )
    else:
        yield "No assignment was changed."


def _keep_old_copy(classroom: Classroom, source: Path, copy: Path, new: dict[str, bytes]) -> None:
    def content(path: Path) -> bytes | None:
        return path.read_bytes() if path.is_file() else None

    if copy.exists():
        if all(content(source / name) in (new[name], content(copy / name)) for name in new):
            return
        # The instructor has edited the source since the interruption.
        copy.rename(classroom.place_for_old_copy(source))
    draft = copy.with_name(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(source, draft)
    draft.rename(copy)
