"""What `ctxlab start` last put into a working folder, so that it can tell what is the student's."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ctxlab.core.language import Language
from ctxlab.errors import UserError
from ctxlab.workspace.common.cells import text_digest
from ctxlab.workspace.common.files import write_whole

FORMAT = 2
"""Format 1 has no record. `first_edition.json` says what such a folder was given."""
RECORD = Path(".ctxlab", "record.json")


@dataclass(frozen=True)
class Given:
    digest: str
    parts: dict[str, str] = field(default_factory=dict)
    """A digest for each cell of a notebook, or for the task of each exercise in a module."""


@dataclass
class FolderRecord:
    files: dict[str, Given]
    solutions: bool = False
    """Whether the modules are the reference solutions."""
    language: Language = "en"

    def save(self, folder: Path) -> None:
        write_whole(folder / RECORD, json.dumps({"format": FORMAT} | asdict(self)))


def _parse(content: bytes) -> FolderRecord:
    stored = json.loads(content)
    if stored["format"] > FORMAT:
        raise UserError("This folder was made by a newer ctxlab. Upgrade yours.")
    files = {name: Given(**given) for name, given in stored["files"].items()}
    return FolderRecord(files, stored["solutions"], stored.get("language", "en"))


_FIRST_EDITION = Path(__file__).with_name("first_edition.json")


def load_record(folder: Path) -> FolderRecord:
    try:
        return _parse((folder / RECORD).read_bytes())
    # Without a record no edit is lost: a file that matches nothing counts as the student's.
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        files = _parse(_FIRST_EDITION.read_bytes()).files
    solved = json.loads(_FIRST_EDITION.read_bytes())["solved"]
    present = {
        name: text_digest(path.read_bytes()) for name in solved if (path := folder / name).is_file()
    }
    if 2 * len(present.items() & solved.items()) <= len(solved):
        return FolderRecord(files)
    return FolderRecord(
        files | {name: replace(files[name], digest=solved[name]) for name in solved}, True
    )
