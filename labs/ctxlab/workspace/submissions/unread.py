"""Work that is among a student's files, but that no check and no question has read."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from ctxlab.core.course import COURSE, unit_of
from ctxlab.workspace.common.assignment import Assignment
from ctxlab.workspace.common.cells import text_digest, text_size
from ctxlab.workspace.common.definitions import as_text, defined_names
from ctxlab.workspace.common.files import ZIP_ERRORS, FileEntry
from ctxlab.workspace.submissions.comments import possible_answers
from ctxlab.workspace.submissions.contents import Contents, is_notebook, is_source
from ctxlab.workspace.submissions.manifest import MANIFEST
from ctxlab.workspace.submissions.notes import Note

_TEXT = (".txt", ".md", ".rst", ".html", "")
_DATA = (".json", ".jsonl", ".csv", ".db", ".sqlite", ".lock", ".pyc", ".zst")
_RECEIPTS = (MANIFEST, "timestamp.txt", "submission_secret.txt")
_MIN_BYTES = 30
"""Less text is a label or a slip of the hand, not an answer."""
_MAX_TEXT_BYTES = 200_000
_MAX_LISTED = 5


def unread_work(contents: Contents, assignment: Assignment, failed: Collection[str]) -> list[Note]:
    """What could have earned the points that the `failed` exercises and empty answers lose."""
    wanted = {e: set(names) for e, names in assignment.exercises.items() if e in failed}
    found = [*_unread_code(contents, assignment, wanted), *_other_files(contents, wanted)]
    if not (contents.answers and all(contents.answers.values())):
        found += _unread_answers(contents, assignment, wanted)
    return found


def _code_for(source: str, wanted: dict[str, set[str]]) -> list[str]:
    defined = defined_names(source)
    return [exercise for exercise, names in wanted.items() if names & defined]


def _unused_sources(contents: Contents, assignment: Assignment) -> dict[PurePosixPath, str]:
    """Without copies, starters and other units' modules."""
    seen, found = {*map(text_digest, contents.code.values()), *assignment.starters}, {}
    for path, entry in contents.unused.items():
        if is_source(path) and unit_of(path) in (None, assignment.name):
            if (digest := text_digest(entry.read())) not in seen:
                found[path] = as_text(entry.read())
            seen.add(digest)
    return found


def _unread_code(
    contents: Contents, assignment: Assignment, wanted: dict[str, set[str]]
) -> Iterator[Note]:
    for path, writing in contents.notebooks.items():
        code = "\n\n".join(cell for cell in writing.code if _code_for(cell, wanted))
        if ids := _code_for(code, wanted):
            text = f"{path} has code for {', '.join(ids)} in its cells. Only the module is checked."
            yield Note(text, ids, work=code)
    for path, code in _unused_sources(contents, assignment).items():
        if ids := _code_for(code, wanted):
            text = f"{path} has code for {', '.join(ids)} too, which is not checked."
            yield Note(text, ids, work=code)


def _unread_answers(
    contents: Contents, assignment: Assignment, wanted: dict[str, set[str]]
) -> Iterator[Note]:
    places: dict[str, list[str]] = {}
    for path, writing in contents.notebooks.items():
        # A code cell may hold prose, as comments or as a string.
        prose = [cell for cell in writing.other_code if re.search(r"""#|\"{3}|'{3}""", cell)]
        places[f"{path} answers a question that is not asked here"] = writing.other_answers
        places[f"{path} has text that is under no question"] = [
            text
            for text in writing.other_text + prose
            if text_size(text) >= _MIN_BYTES and not _code_for(text, wanted)
        ]
    for path, source in (contents.sources | _unused_sources(contents, assignment)).items():
        if unit_of(path) in (None, assignment.name):
            comments = possible_answers(source, assignment.starter_lines)
            places[f"{path} has comments that may be answers"] = comments
    for place, texts in places.items():
        if texts:
            yield Note(f"An answer is empty, and {place}.", answers=True, work="\n\n".join(texts))


def _other_files(contents: Contents, wanted: dict[str, set[str]]) -> Iterator[Note]:
    texts = {path: _text_of(entry) for path, entry in contents.unused.items() if _may_be_work(path)}
    if texts:
        more = f" and {len(texts) - _MAX_LISTED} more" if len(texts) > _MAX_LISTED else ""
        work = "\n\n".join(f"{path}:\n{text}" for path, text in texts.items() if text)
        yield Note(
            f"Not read: {', '.join(map(str, list(texts)[:_MAX_LISTED]))}{more}.",
            _code_for(work, wanted),
            any(text is None or text_size(text) >= _MIN_BYTES for text in texts.values()),
            work,
        )


def _text_of(entry: FileEntry) -> str | None:
    """None where the marker must open the file to see what it holds."""
    if entry.path.suffix.lower() in _TEXT and entry.size <= _MAX_TEXT_BYTES:
        with suppress(*ZIP_ERRORS):
            return entry.read().decode("utf-8-sig").strip()
    return None


def _may_be_work(path: PurePosixPath) -> bool:
    is_given = path.name in _RECEIPTS or (COURSE / path.name[:100]).is_file()
    return not (is_given or is_notebook(path) or is_source(path) or path.suffix.lower() in _DATA)
