"""An assignment from an earlier edition keeps its stored verdicts. Its checks no longer exist."""

from dataclasses import replace
from pathlib import Path

from ctxgrade.classroom.master import Master
from ctxgrade.classroom.outcome import Outcome
from ctxgrade.classroom.submitted import files_digest, handed_in
from ctxgrade.marking.doubts import edition_notes, on_everything, with_notes
from ctxgrade.marking.verdicts import listings
from ctxlab.core.course import unit_of
from ctxlab.workspace.common.assignment import Assignment
from ctxlab.workspace.common.cells import read_cells
from ctxlab.workspace.common.definitions import as_text
from ctxlab.workspace.common.editions import other_editions
from ctxlab.workspace.common.files import Files, Unreadable, open_archives
from ctxlab.workspace.submissions.answers import read_writing
from ctxlab.workspace.submissions.contents import Contents, is_source, read_contents
from ctxlab.workspace.submissions.manifest import manifests_in
from ctxlab.workspace.submissions.notes import Note
from ctxlab.workspace.submissions.unread import unread_work

_NOT_CHECKED = (
    "This work is new or has changed, and the assignment is frozen, so no check was run. Mark each "
    "exercise in formgrader, which shows the code."
)


def frozen_outcome(master: Master, folder: Path, stored: Outcome | None) -> Outcome:
    """The verdicts that its own edition `stored`, if they are for these files; otherwise none."""
    digest = files_digest(folder)
    try:
        files, closed = open_archives(handed_in(folder))
        # Its exercises may be gone, so nothing says which files are its modules.
        asked = Assignment(master.assignment, master.stem, master.cells, {}, set(), set())
        contents, manifests = read_contents(files, asked), manifests_in(files).values()
        sources = {path: as_text(entry.read()) for path, entry in files.items() if is_source(path)}
        if closed and not sources:
            raise Unreadable(" ".join(closed))
    except Unreadable as error:
        return Outcome("unreadable", [str(error)], files_digest=digest)
    if stored and stored.verdicts and _is_for(stored, files, contents, digest, master):
        verdicts = {
            name: replace(verdict, points=master.checks[name].points)
            for name, verdict in stored.verdicts.items()
        }
        outcome = replace(stored, verdicts=verdicts)
        notes = [on_everything(text, master) for text in stored.notes]
        notes += map(Note, stored.remarks)
    else:
        # Until edition 3, the capstone was a part of day 5.
        own = (None, master.assignment, "capstone")
        ours = {path: text for path, text in sources.items() if unit_of(path) in own}
        outcome = Outcome(
            "review", answers=contents.answers, code=listings(ours), images=contents.images
        )
        notes = [on_everything(text, master) for text in (_NOT_CHECKED, *closed)]
        notes += contents.notes + unread_work(contents, asked, ())
    editions = other_editions(
        master.edition,
        outcome.code.values(),
        (files[path].read() for path in contents.notebooks),
        (manifest.edition for manifest in manifests if manifest.unit == master.assignment),
    )
    outcome.files_digest = digest
    return with_notes(outcome, edition_notes(editions, master) + notes, master)


def _is_for(stored: Outcome, files: Files, contents: Contents, digest: str, master: Master) -> bool:
    if stored.files_digest:
        return stored.files_digest == digest
    # The first edition stored no digest of the files, but it stored the code and the answers' text.
    sources = [as_text(entry.read()) for path, entry in files.items() if is_source(path)]
    if not all(any(s.startswith(code) for s in sources) for code in stored.code.values()):
        return False
    if not stored.code and any(master.stem in path.name for path in files if is_source(path)):
        return False
    for path in contents.notebooks:
        cells = read_cells(files[path].read(), path.name)
        texts = [c | {"attachments": None} for c in cells if c.get("cell_type") != "code"]
        for name, answer in read_writing(master.cells, texts).answers.items():
            if answer not in (stored.answers or {}).get(name, ""):
                return False
    return True
