"""Add up many sessions, on every core. Only sums are kept, so a folder may be of any size."""

import hashlib
import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import partial
from importlib import metadata
from pathlib import Path
from time import tzname
from typing import Any

from ctxlab.core.conversation import Change
from ctxlab.core.user_folders import cache_folder
from ctxlab.errors import UserError
from ctxlab.tokens import raw_tokens
from ctxlab.transcripts.cache_breaks import Break
from ctxlab.transcripts.reading import collector_paused
from ctxlab.transcripts.sessions import Session, responses_of
from ctxlab.transcripts.spending import Spending, spending_of
from ctxlab.transcripts.turns import measure

_FEW = 4 * 2**20
"""Fewer bytes than this take less time to read than another process takes to start."""


@dataclass
class Summary:
    spending: Spending
    keys: list[str] = field(default_factory=list)
    """Those of its responses, by which a copy in another session is known."""
    notes: list[str] = field(default_factory=list)
    is_readable: bool = True

    def as_json(self) -> str:
        sums = vars(self.spending) | {"breaks": [*map(asdict, self.spending.breaks)]}
        return json.dumps(vars(self) | {"spending": sums})

    @classmethod
    def of_json(cls, stored: str) -> "Summary":
        fields = json.loads(stored)
        sums = fields["spending"]
        breaks = [
            Break(**b | {"change": b["change"] and Change(*b["change"])}) for b in sums["breaks"]
        ]
        for name in ("saved", "saved_weight"):
            sums[name] = {int(day): amount for day, amount in sums[name].items()}
        sums["counts"] = defaultdict(int, sums["counts"])
        return cls(**fields | {"spending": Spending(**sums | {"breaks": breaks})})


@dataclass
class Totals:
    spending: Spending = field(default_factory=Spending)
    sessions: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    newest: Session | None = None


@collector_paused()
def summarise(session: Session, since: date | None, billed: Collection[str] = ()) -> str:
    """A Summary as JSON."""
    try:
        conversations = session.read(since, billed)
    except UserError as error:
        return Summary(Spending(), notes=[f"Skipped: {error}"], is_readable=False).as_json()
    spending = spending_of([measure(conversation) for conversation in conversations])
    # Another session shares little of this one's text, and the counts would only fill memory.
    raw_tokens.cache_clear()
    for found in spending.breaks:
        found.session = session.files[0].name
    keys = [r.key for c in conversations for r in responses_of(c) if r.key]
    damage = (note for c in conversations for note in c.notes if "skipped" in note.lower())
    notes = [f"{session.files[0].name}: {note}" for note in dict.fromkeys(damage)]
    return Summary(spending, keys, notes).as_json()


def add_up(
    sessions: list[Session], since: date | None, progress: Callable[[], object] = lambda: None
) -> Totals:
    totals, billed = Totals(), set[str]()
    with closing(_Cache(since)) as cache:
        for session, summary in zip(sessions, cache.summaries(sessions), strict=True):
            # A resumed or forked session may begin with a copy of another's responses.
            if copied := sorted(billed.intersection(summary.keys)):
                summary = cache.without(session, copied)
            billed.update(summary.keys)
            spending = summary.spending
            totals.spending.add(spending)
            totals.notes += summary.notes
            totals.newest = session if summary.is_readable else totals.newest
            if spending.counts["sent"]:
                row = {
                    "name": session.files[0].name,
                    "project": max(spending.by_project, default=""),
                }
                row["day"] = max(spending.by_day, default="")
                amounts = {
                    "dollars": spending.dollars,
                    "sub_agents": spending.by_agent.get("sub_agents", 0),
                }
                totals.sessions.append(row | amounts)
            progress()
    return totals


class _Cache:
    """The summary of each session, kept until its files, the readers or the prices change."""

    def __init__(self, since: date | None) -> None:
        self._since = since
        code = sorted(Path(__file__).parents[1].glob("**/*.py"))
        self._version = [max(p.stat().st_mtime_ns for p in code), metadata.version("genai-prices")]
        cache_folder().mkdir(parents=True, exist_ok=True)
        (path := cache_folder() / "sessions.sqlite").touch(0o600)
        self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
        self._db.executescript(
            "pragma journal_mode = wal; pragma synchronous = normal;"
            "create table if not exists summaries (name text primary key, stamp text, json text)"
        )

    def close(self) -> None:
        self._db.close()

    def _stamp(self, session: Session, copied: list[str]) -> tuple[str, str]:
        stats = [(p, p.stat()) for p in session.files]
        state = (
            [(str(p), s.st_size, s.st_mtime_ns) for p, s in stats],
            self._version,
            tzname,
            copied,
        )
        name = ascii((str(session.files[0]), bool(self._since), bool(copied)))
        return name, hashlib.sha256(ascii((state, self._since)).encode()).hexdigest()

    def _get(self, stamp: tuple[str, str], column: str = "json") -> Any:
        query = f"select {column} from summaries where name = ? and stamp = ?"
        return next((row[0] for row in self._db.execute(query, stamp)), None)

    def _put(self, stamp: tuple[str, str], stored: str) -> str:
        self._db.execute("replace into summaries values (?, ?, ?)", (*stamp, stored))
        return stored

    def without(self, session: Session, copied: list[str]) -> Summary:
        stamp = self._stamp(session, copied)
        stored = self._get(stamp) or self._put(stamp, summarise(session, self._since, set(copied)))
        return Summary.of_json(stored)

    def summaries(self, sessions: list[Session]) -> Iterator[Summary]:
        stamps = [self._stamp(session, []) for session in sessions]
        known = [self._get(stamp, "1") for stamp in stamps]
        due = [session for session, found in zip(sessions, known, strict=True) if not found]
        size = sum(p.stat().st_size for session in due for p in session.files)
        work = partial(summarise, since=self._since)
        pool = ProcessPoolExecutor(min(os.cpu_count() or 1, 8))
        try:
            results = pool.map(work, due, chunksize=4) if size > _FEW else map(work, due)
            for session, stamp, found in zip(sessions, stamps, known, strict=True):
                stored = self._get(stamp) if found else self._put(stamp, next(results))
                yield Summary.of_json(stored or work(session))
        finally:
            pool.shutdown(cancel_futures=True)
