"""Tell a file's format by its content, and hand it to that format's reader."""

import gc
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, takewhile
from math import inf
from pathlib import Path
from typing import IO, Any

from ctxlab.core.conversation import Conversation
from ctxlab.errors import UserError
from ctxlab.messages import Tool
from ctxlab.transcripts import claude_code, codex, items, pi, requests
from ctxlab.transcripts.context import Context
from ctxlab.transcripts.source import Source, count
from ctxlab.transcripts.totals import settle

MAX_BYTES = 256 * 2**20

_DAY = re.compile(r"/\d{4}/\d\d/\d\d$")
_FORMATS = (
    (claude_code.recognises, claude_code.read),
    (pi.recognises, pi.read),
    (items.recognises, requests.read_bare),
    (requests.recognises, requests.read),
)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A large log is millions of objects with no cycles, which the collector would scan in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read(path: str | Path) -> list[Conversation]:
    """The conversations in a file, in order. There is at least one."""
    settle(conversations := read_unsettled(Path(path)))
    return conversations


def read_unsettled(path: Path) -> list[Conversation]:
    """Not yet compared with the log's own totals, which also cover its sub-agents' files."""
    return _parse(_load(path), path.name, path)


def read_tools(path: str | Path) -> list[Tool]:
    """Tool definitions that were saved apart from a log, as a list or as a request's `tools`."""
    source = Source(_load(Path(path)), Path(path).name)
    with source.locating():
        rows = list(source.rows())
        return requests.tools(rows[0] if rows and "tools" in rows[0] else {"tools": rows})


@contextmanager
def open_log(path: Path) -> Iterator[IO[bytes]]:
    """Codex compresses its older rollouts."""
    try:
        with path.open("rb") as file:
            if path.suffix != ".zst":
                yield file
                return
            import zstandard

            try:
                stream: Any = zstandard.ZstdDecompressor().stream_reader(
                    file, read_across_frames=True
                )
                yield io.BufferedReader(stream)
            except zstandard.ZstdError as error:
                raise UserError(f"Cannot read {path}: {error}.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def _load(path: Path) -> bytes:
    path = path.expanduser()
    with open_log(path) as file:
        size = path.stat().st_size
        _check_size(size, path.name)
        # A pipe or a compressed file has no size to ask for.
        data = file.read(size + 1)
        return data + file.read(MAX_BYTES) if len(data) > size else data


def parse(data: bytes, name: str) -> list[Conversation]:
    """The conversations in an upload. `name` is for messages only."""
    settle(conversations := _parse(data, name, None))
    return conversations


@collector_paused()
def _parse(data: bytes, name: str, path: Path | None) -> list[Conversation]:
    _check_size(len(data), name)
    if data.startswith(b"SQLite format"):
        raise UserError(f"{name} is a database, as OpenClaw now writes. {items.KNOWN_FORMATS}.")
    source = Source(bytes(data), name)
    with source.locating():
        contexts = _contexts(source, path)
        project = _project(source)
    if contexts and all(context.is_request and not context.entries for context in contexts):
        raise UserError(f"{name} holds no messages that ctxlab knows. {items.KNOWN_FORMATS}.")
    found = [(context, context.conversation(name)) for context in contexts]
    last = pick([c for _, c in found]) if found else None
    # A context that an agent left before any model saw it is of no interest.
    found = [
        (x, c)
        for x, c in found
        if x.is_request or c.steps or c.responses or c.side_calls or c is last
    ]
    for number, (context, conversation) in enumerate(found, 1):
        if len(found) > 1:
            detail = context.label or (
                conversation.origin if conversation.origin != "start" else ""
            )
            conversation.name += f" #{number} ({detail})" if detail else f" #{number}"
        conversation.notes[:0] = source.notes
        conversation.project = project
    conversations = [c for _, c in found] or [Conversation(name, [], model=None)]
    conversations[0].statement = contexts[0].statement if contexts else None
    return conversations


def pick(conversations: list[Conversation], number: int | None = None) -> Conversation:
    """The conversation with this number, from 1. By default, the last that is no side chain."""
    if number is None:
        main = [c for c in conversations if c.origin != "side chain"]
        return (main or conversations)[-1]
    if not 1 <= number <= len(conversations):
        raise UserError(f"There is no conversation {number}: the file holds {len(conversations)}.")
    return conversations[number - 1]


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{name} is over the limit of {MAX_BYTES >> 20} MB. "
            "Save its last lines as a smaller file, and use that."
        )


def _contexts(source: Source, path: Path | None) -> list[Context]:
    if not source.values:
        raise UserError(f"{source.name} is empty.")
    for row in source.rows():
        if codex.recognises(row):
            return codex.read(source.rows(), partial(_history, path, inf))
        for recognises, reader in _FORMATS:
            if recognises(row):
                return reader(source.rows())
    raise UserError(
        f"{source.name} holds no conversation that ctxlab knows. {items.KNOWN_FORMATS}."
    )


def day_folders(folder: Path) -> Iterator[Path]:
    """Codex has a folder for each day. All of them, oldest first, if this is one."""
    if _DAY.search(folder.as_posix()):
        yield from sorted(folder.parents[2].glob("[0-9]*/*/*"))


def _history(fork: Path | None, fork_end: float, thread: str, end: int) -> Context | None:
    """What a Codex fork began with. Its parent lies beside it, or in the folder of another day."""
    if fork is None or end >= fork_end or not re.fullmatch(r"[\w-]+", thread):
        return None
    folder, name = fork.expanduser().absolute().parent, f"rollout-*{thread}.jsonl*"
    for path in (path for day in chain([folder], day_folders(folder)) for path in day.glob(name)):
        with suppress(UserError):
            source = Source(_load(path), path.name)
            with source.locating():
                rows = takewhile(lambda row: count(row, "ordinal") < end, source.rows())
                return codex.read(rows, partial(_history, path, end))[-1]
    return None


def _project(source: Source) -> str:
    """The name of the folder that the agent worked in."""
    for row in source.rows():
        holder = row["payload"] if isinstance(row.get("payload"), dict) else row
        if isinstance(folder := holder.get("cwd"), str):
            return re.split(r"[\\/]", folder.rstrip("\\/"))[-1]
    return ""
