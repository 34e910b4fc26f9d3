"""What `ctxlab start` last put into a working folder, so that it can tell what is the student's."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec

from ctxlab.core.language import Language
from ctxlab.errors import UserError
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


def load_record(folder: Path) -> FolderRecord:
    try:
        return _parse(folder / RECORD)
    # Without a record no edit is lost: a file that matches nothing counts as the student's.
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return _parse(Path(__file__).with_name("first_edition.json"))


def _parse(path: Path) -> FolderRecord:
    stored = json.loads(path.read_bytes())
    if stored["format"] > FORMAT:
        raise UserError("This folder was made by a newer ctxlab. Upgrade yours.")
    return msgspec.convert(stored, FolderRecord)
