"""The log that a student has chosen for the whole course."""

import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ctxlab.core.conversation import Conversation
from ctxlab.core.user_folders import state_folder
from ctxlab.errors import UserError
from ctxlab.transcripts import airline, pick
from ctxlab.transcripts.sessions import find_sessions
from ctxlab.workspace.common.files import write_whole

AIRLINE = "airline"
"""Stands for the public conversations that `ctxlab data` downloads."""


@dataclass
class ChosenLog:
    path: str = ""
    """Empty for the lesson's sample."""
    part: int | None = None
    """Counts from 1."""

    @classmethod
    def load(cls) -> "ChosenLog":
        try:
            return cls(**json.loads((state_folder() / "log.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()

    @classmethod
    def of_typed(cls, typed: str) -> "ChosenLog":
        """File managers put quotes around a path that is copied."""
        path = typed.strip().strip("\"'")
        return cls(path if path in ("", AIRLINE) else str(Path(path).expanduser().resolve()))

    @classmethod
    def of_upload(cls, name: str, content: bytes) -> "ChosenLog":
        """Only the latest upload is kept, so one that cannot be read must replace nothing."""
        target = state_folder() / "upload" / Path(name).name
        with TemporaryDirectory() as folder:
            write_whole(trial := Path(folder, target.name), content)
            cls(str(trial)).conversations()
        write_whole(target, content)
        for earlier in set(target.parent.iterdir()) - {target}:
            earlier.unlink()
        return cls(str(target))

    def save(self) -> None:
        write_whole(state_folder() / "log.json", json.dumps(asdict(self)))

    def conversations(self) -> list[Conversation]:
        """Empty for the sample."""
        if not self.path:
            return []
        path = airline.location() if self.path == AIRLINE else Path(self.path)
        if self.path == AIRLINE and not path.exists():
            raise UserError(
                "Run `ctxlab data` in a terminal to download the airline conversations."
            )
        return _read(path, path.stat().st_mtime_ns if path.exists() else 0)

    def number_in(self, found: list[Conversation]) -> int:
        """Of the chosen part or, if the log has no such part, of its latest."""
        if self.part and self.part <= len(found):
            return self.part
        latest = pick(found)
        return next(number for number, part in enumerate(found, 1) if part is latest)


def read_log(path: str | Path) -> Conversation:
    """The latest conversation in a log."""
    return pick(ChosenLog.of_typed(str(path)).conversations())


@lru_cache(1)
def _read(path: Path, modified: int) -> list[Conversation]:
    if path.is_dir():
        raise UserError("Choose one file. For a folder, run `ctxlab profile FOLDER` in a terminal.")
    found = find_sessions([path])[0].read()
    if not any(conversation.messages for conversation in found):
        raise UserError(f"{path.name} holds no messages.")
    return found
