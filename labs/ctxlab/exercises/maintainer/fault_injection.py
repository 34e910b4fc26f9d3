"""Faults that are injected while a note store works. They run in the student's process."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

_FILE_EVENTS = {"open", "os.link", "os.remove", "os.rename"}


@cache
def _watchers() -> list[Callable[[str, tuple[Any, ...]], None]]:
    """An audit hook cannot be removed, so there is one, and it is idle while this list is empty."""
    watchers: list[Callable[[str, tuple[Any, ...]], None]] = []

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if watchers and event in _FILE_EVENTS:
            watch = watchers.pop()  # So that it does not watch its own reads.
            try:
                watch(event, args)
            finally:
                watchers.append(watch)

    sys.addaudithook(hook)
    return watchers


def crash(notes: Any, path: Path, text: str) -> dict[str, bool]:
    """Save a note, and look before each file operation at what a crash there would leave."""
    found = {"no note": False, "extra note": False, "half a note": False}
    ids = notes.on_disk().keys()

    def look(event: str, args: tuple[Any, ...]) -> None:
        found["no note"] |= not path.exists()
        found["extra note"] |= bool(notes.on_disk().keys() - ids)
        if event == "os.rename" and Path(os.fsdecode(args[1])).name == path.name:
            with suppress(OSError):
                draft = path.parent / os.fsdecode(args[0])
                found["half a note"] |= text.encode() not in draft.read_bytes()

    _watchers().append(look)
    try:
        notes.save(path, text)
    finally:
        _watchers().clear()
    return found


def old_locale(notes: Any, path: Path, text: str) -> None:
    """Save a note as on a machine whose default encoding is not UTF-8."""
    real_open = io.open

    def or_ascii(encoding: str | None, stacklevel: int = 2) -> str:
        return encoding or "ascii"

    def open_(
        file: Any, mode: str = "r", buffering: int = -1, encoding: Any = None, *a: Any, **k: Any
    ) -> Any:
        encoding = encoding if "b" in mode else or_ascii(encoding)
        return real_open(file, mode, buffering, encoding, *a, **k)

    with patch("builtins.open", open_), patch.multiple(io, open=open_, text_encoding=or_ascii):
        notes.save(path, text)


def second_writer(notes: Any, note_id: str, how: str) -> list[str]:
    """Resolve a note while another writer adds a line whenever the lock is free. Return those."""
    lock, lines = notes.lock, list[str]()
    acquire, release = lock.acquire, lock.release

    def write_if_free() -> None:
        if not lock.is_locked:
            lines.append(f"Line {len(lines) + 1} from another writer.")
            with (notes.folder / f"{note_id}.md").open("a", encoding="utf-8") as file:
                file.write(f"\n{lines[-1]}\n")

    def write_then_acquire(*args: Any, **kwargs: Any) -> Any:
        write_if_free()
        return acquire(*args, **kwargs)

    def release_then_write(*args: Any, **kwargs: Any) -> None:
        release(*args, **kwargs)
        write_if_free()

    with patch.multiple(lock, acquire=write_then_acquire, release=release_then_write):
        notes.resolve(note_id, how)
    return lines
