"""Sort an LMS's download, or a folder for each student, by who sent each file."""

import re
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path, PurePosixPath

from ctxgrade.classroom.sender import Sender
from ctxgrade.classroom.submitted import safe_name
from ctxgrade.lms import SYSTEMS
from ctxgrade.lms.base import Owners
from ctxlab.errors import UserError
from ctxlab.workspace.common.files import (
    ZIP_ERRORS,
    FileEntry,
    folder_entries,
    is_clutter,
    zip_entries,
)

_UNSUPPORTED = {
    "Blackboard": re.compile(r".+_[^\W\d_]+_\d{4}(-\d\d){5}(_.+|\.txt)"),
    "Brightspace": re.compile(r"\d+-\d+ ?- ?.+- ?.*\d{4}.*"),
}


@dataclass
class Download:
    senders: dict[str, Sender] = field(default_factory=dict)
    files: dict[str, list[FileEntry]] = field(default_factory=dict)
    """Both by student."""
    strays: list[str] = field(default_factory=list)
    """Files that belong to nobody."""


def read_download(source: Path, assignment: str, assignments: list[str]) -> Download:
    try:
        entries = list(folder_entries(source) if source.is_dir() else zip_entries(source))
    except ZIP_ERRORS as error:
        raise UserError(f"{source} is neither a folder nor a whole zip file.") from error
    folders = {entry.path.parts[0] for entry in entries if len(entry.path.parts) > 1}
    # Zipping a folder, or unzipping into one, puts all under one more name.
    is_wrapped = len({entry.path.parts[0] for entry in entries}) == len(folders) == 1
    inner = [replace(e, path=PurePosixPath(*e.path.parts[1:])) for e in entries if is_wrapped]
    for level in (entries, inner):
        _refuse_unsupported(source, {entry.path.parts[0] for entry in level})
    for lms, level in product(SYSTEMS, (entries, inner)):
        if owners := lms.owners([entry.path for entry in level]):
            return _sorted(level, owners)
    students = {e.path.parts[0] for e in inner if len(e.path.parts) > 1} - {*assignments}
    is_class = not source.is_dir() and len(students) > 1
    download = _by_folder(inner if is_class else entries, assignment, assignments)
    download.strays += [
        f"{path.name}/, which is empty"
        for path in source.glob("*/")
        if path.name not in folders and not is_clutter(PurePosixPath(path.name))
    ]
    if not download.files:
        raise UserError(
            f"{source} holds no submissions. It should be a download from Canvas or Moodle, or "
            "have a folder for each student."
        )
    return download


def _refuse_unsupported(source: Path, names: set[str]) -> None:
    for lms, pattern in _UNSUPPORTED.items():
        if 2 * sum(bool(pattern.fullmatch(name)) for name in names) >= len(names) > 0:
            raise UserError(
                f"{source} is a download from {lms}, which ctxgrade cannot read. Make a folder "
                "with one subfolder for each student, named by their login, and put their latest "
                "attempt in it: submissions/jdoe/day1_submission.zip."
            )


def _sorted(entries: list[FileEntry], owners: Owners) -> Download:
    download = Download(strays=[str(entry.path) for entry in entries if entry.path not in owners])
    for entry in (entry for entry in entries if entry.path in owners):
        sender, inside = owners[entry.path]
        download.senders[sender.student] = sender
        download.files.setdefault(sender.student, []).append(replace(entry, path=inside))
    return download


def _by_folder(entries: list[FileEntry], assignment: str, assignments: list[str]) -> Download:
    """A folder for each student, which may have one for each assignment, as nbgrader's do."""
    ours: list[FileEntry] = []
    owners: Owners = {}
    for entry in entries:
        student, *inside = entry.path.parts
        if len(inside) > 1 and inside[0] in assignments:
            meant_for, *inside = inside
            if meant_for != assignment:
                continue
        ours.append(entry)
        if inside:
            owners[entry.path] = Sender(safe_name(student)), PurePosixPath(*inside)
    return _sorted(ours, owners)
