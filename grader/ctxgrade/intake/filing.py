"""Put a download's files under `submitted/`. What they replace is kept."""

import shutil
from collections import Counter
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from ctxgrade.classroom.folder import Classroom
from ctxgrade.classroom.submitted import safe_name
from ctxgrade.intake.downloads import Download
from ctxlab.errors import UserError
from ctxlab.workspace.common.files import (
    ZIP_ERRORS,
    FileEntry,
    Unreadable,
    check_size,
    open_archives,
    write_whole,
)
from ctxlab.workspace.submissions.contents import units_in


def refuse_other_assignment(download: Download, assignment: str) -> None:
    votes: Counter[str] = Counter()
    for entries in download.files.values():
        with suppress(Unreadable):
            found = units_in(open_archives(entries)[0])
            votes.update({assignment} & found or found)
    [(likeliest, count)] = votes.most_common(1) or [(assignment, 0)]
    if count > votes[assignment]:
        raise UserError(
            f"This download holds work for {likeliest}, not for {assignment}. Nothing has changed."
        )


def file_away(entries: list[FileEntry], target: Path, classroom: Classroom) -> None:
    """Make `target` hold these files. What it held before is moved to `ctxgrade/replaced/`."""
    check_size(sum(entry.size for entry in entries), len(entries))
    try:
        files = [(Path(*map(safe_name, e.path.parts[-8:])), e.read()) for e in entries]
    except ZIP_ERRORS as error:
        raise Unreadable(f"Their part of the download is damaged: {error}") from error
    digest = sha256()
    for path, content in sorted(files):
        digest.update(bytes(path) + sha256(content).digest())
    receipt = classroom.own / "received" / target.relative_to(classroom.root)
    # The instructor may have tidied the folder since, and the same download must not undo that.
    if target.exists() and receipt.exists() and receipt.read_text() == digest.hexdigest():
        return
    with TemporaryDirectory(dir=classroom.own) as parent:
        draft = Path(parent, "draft")
        for number, (path, content) in enumerate(files):
            try:
                _write_new(draft / path, content)
            except (FileExistsError, NotADirectoryError):
                _write_new(draft / f"duplicate {number}" / path.name, content)
        receipt.unlink(missing_ok=True)
        if target.exists():
            shutil.move(target, classroom.place_for_old_copy(target))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, target)
    write_whole(receipt, digest.hexdigest())


def _write_new(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(content)
