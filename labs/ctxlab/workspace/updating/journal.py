"""Carry out an update of the working folder, so that one that is killed can be finished.

New files are staged, and then the journal is written. One rename puts a file in place and shows
that this was done, so no file is ever updated twice.
"""

import json
import shutil
from dataclasses import asdict, dataclass, field
from datetime import date
from itertools import count
from pathlib import Path
from typing import Literal

from ctxlab.workspace.common.files import write_whole
from ctxlab.workspace.updating.record import RECORD, Given


@dataclass
class Step:
    """The update of one of the course's files."""

    given: Given
    """What the record says of it afterwards."""
    kind: Literal["copied", "replaced", "carried"] | None = None
    notes: list[str] = field(default_factory=list)
    writes: dict[str, bytes] = field(default_factory=dict)
    """By name, in order."""


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder, self._staging = folder, folder / RECORD.with_name("staged")
        self._path = folder / RECORD.with_name("journal.json")
        stored = json.loads(self._path.read_bytes()) if self._path.exists() else {}
        self.backup: Path = folder / stored["backup"] if stored else self._new_backup()
        self.done = {
            name: Step(Given(**step["given"]), step["kind"], step["notes"])
            for name, step in stored.get("steps", {}).items()
            if not any((self._staging / written).exists() for written in step["writes"])
        }
        """By name. At first, what an interrupted update has finished."""

    def _new_backup(self) -> Path:
        suffixes = (f"-{number}" if number > 1 else "" for number in count(1))
        places = (self._folder / f"before-update-{date.today()}{suffix}" for suffix in suffixes)
        return next(place for place in places if not place.exists())

    def carry_out(self, steps: dict[str, Step]) -> None:
        changing = {name: step for name, step in steps.items() if step.writes}
        if changing.keys() & self.done.keys():
            # The course has changed again since the interruption.
            self.backup = self._new_backup()
        writes = {name: new for step in changing.values() for name, new in step.writes.items()}
        for name, content in writes.items():
            write_whole(self._staging / name, content)
        if writes:
            listed = {
                name: asdict(step) | {"writes": [*step.writes]}
                for name, step in (self.done | changing).items()
            }
            write_whole(self._path, json.dumps({"backup": self.backup.name, "steps": listed}))
        for name, content in writes.items():
            target = self._folder / name
            if target.exists() and (old := target.read_bytes()) != content:
                write_whole(self.backup / name, old)
            (self._staging / name).replace(target)
        self.done = steps | self.done | changing

    def close(self) -> None:
        """Once the record has all that was done."""
        self._path.unlink(missing_ok=True)
        shutil.rmtree(self._staging, ignore_errors=True)
