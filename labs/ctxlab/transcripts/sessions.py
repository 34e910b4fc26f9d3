"""Find the logs under some paths, and read a session together with its sub-agents' files."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from ctxlab.core.conversation import Conversation, Response, Total
from ctxlab.errors import UserError
from ctxlab.transcripts.reading import day_folders, open_log, read_unsettled
from ctxlab.transcripts.totals import settle

_LOG = re.compile(r"(?!\.|.*\.meta\.json$|sessions(-index)?\.json$).+\.jsonl?(\.zst)?")
_ID = re.compile(r"[0-9a-f-]{36}(?=\.jsonl(\.zst)?$)")


@dataclass
class Session:
    paths: list[str]
    """Its own log first. They are text, since thousands of Path objects take long to make."""

    @property
    def name(self) -> str:
        return self.paths[0].rpartition(os.sep)[2]

    @cached_property
    def stats(self) -> list[os.stat_result]:
        """Of its files that exist, as they were when first asked for."""
        found = []
        for path in self.paths:
            with suppress(OSError):
                found.append(os.stat(path))  # noqa: PTH116
        return found

    def read(
        self, since: date | None = None, billed: Collection[str] = (), totals: Sequence[Total] = ()
    ) -> list[Conversation]:
        """A response counts once, if it is not among those `billed` in another session.

        `totals` are those of other sessions. A file that cannot be read is skipped with a note,
        unless none can be.
        """
        found: list[Conversation] = []
        errors = []
        for number, path in enumerate(map(Path, self.paths)):
            try:
                own = read_unsettled(path)
            except UserError as error:
                errors.append(error)
                continue
            project = found[0].project if found else own[0].project or path.resolve().parent.name
            for conversation in own:
                conversation.project = project
                conversation.origin = "side chain" if number else conversation.origin
            found += own
            for response in (r for c in own for r in responses_of(c) if r.time is None):
                response.file_time = path.stat().st_mtime
        if not found:
            raise errors[0]
        _count_once(found)
        settle(found, totals)
        for response in (r for c in found for r in responses_of(c)):
            is_early = since and (response.day or since) < since
            response.counts &= not is_early and response.key not in billed
        found = [c for c in found if c.origin != "side chain" or not _is_copy(c)] or found
        found[0].notes += [f"Skipped: {error}" for error in errors]
        return found


def _is_copy(conversation: Conversation) -> bool:
    return bool(conversation.responses) and not any(r.counts for r in responses_of(conversation))


def responses_of(conversation: Conversation) -> list[Response]:
    return conversation.responses + conversation.side_calls


def _count_once(conversations: list[Conversation]) -> None:
    """A parent's log may hold a partial copy of a sub-agent's rows, and the other way round."""
    first: dict[str, Response] = {}
    ranked = sorted(conversations, key=lambda c: (c.origin == "side chain", -len(c.messages)))
    for conversation in ranked:
        own = [response for response in responses_of(conversation) if response.key]
        for response in own:
            if kept := first.get(response.key):
                outputs = kept.usage["output_tokens"], response.usage["output_tokens"]
                kept.usage["output_tokens"] = max(outputs)
            response.counts = not kept
        first |= {response.key: response for response in own if response.key not in first}


def find_sessions(paths: Iterable[Path]) -> list[Session]:
    """Oldest first, so that a response belongs to the session that made it and not to a copy."""
    given: dict[str, None] = {}
    beside: dict[str, None] = {}
    for path in (str(path.expanduser().absolute()) for path in paths):
        if os.path.isdir(path):  # noqa: PTH112
            given |= dict.fromkeys(_logs_under(path))
        else:
            given[path] = None
            with suppress(OSError):
                near = (p for p in _neighbours(Path(path)) if _may_be_child(p.name))
                beside |= dict.fromkeys(
                    [*map(str, near), *_logs_under(path.removesuffix(".jsonl"))]
                )
    parents = {path: _parent_id(path) for path in given | beside}
    by_id = {_own_id(path): path for path in parents}
    families: dict[str, list[str]] = defaultdict(list)
    for path in parents:
        line = [path]
        while (parent := by_id.get(parents[line[-1]] or "")) and parent not in line:
            line.append(parent)
        if head := next((member for member in reversed(line) if member in given), None):
            families[head].insert(0 if head == path else len(families[head]), path)
    return sorted(map(Session, families.values()), key=_age)


def _neighbours(log: Path) -> Iterable[Path]:
    """Codex files a sub-agent under the day that it started, which may follow its parent's."""
    first = log.parent
    if not (days := list(day_folders(first))):
        return first.iterdir()
    last = first.parents[2] / f"{date.fromtimestamp(log.stat().st_mtime + 86_400):%Y/%m/%d}"
    return (path for day in days if first <= day <= max(first, last) for path in day.glob("*"))


def _logs_under(folder: str) -> list[str]:
    found: list[str] = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                found += _logs_under(entry.path)
            elif _LOG.fullmatch(entry.name) and entry.is_file():
                found.append(entry.path)
    return sorted(found)


def _may_be_child(name: str) -> bool:
    return name.startswith(("agent-", "rollout-")) and ".jsonl" in name


def _own_id(path: str) -> str:
    folder, _, name = path.rpartition(os.sep)
    own = found[0] if (found := _ID.search(name)) else name.rpartition(".")[0]
    return own if name.startswith("rollout-") else f"{folder}{os.sep}{own}"


def _parent_id(path: str) -> str | None:
    """Of a sub-agent's log from Claude Code or Codex."""
    if parent := path.rpartition(f"{os.sep}subagents{os.sep}")[0]:
        return parent
    folder, _, name = path.rpartition(os.sep)
    if _may_be_child(name):
        with suppress(UserError, ValueError, LookupError, TypeError), open_log(Path(path)) as file:
            row = json.loads(file.readline(2**22))
            if "sessionId" in row:
                return f"{folder}{os.sep}{row['sessionId']}"
            return str(row["payload"]["source"]["subagent"]["thread_spawn"]["parent_thread_id"])
    return None


def _age(session: Session) -> tuple[float, str]:
    return session.stats[0].st_mtime if session.stats else 0, session.paths[0]
