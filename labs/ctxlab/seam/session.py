"""A student's module, loaded afresh whenever its process has ended or its files have changed."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from ctxlab.errors import Missing, Stopped, StudentError
from ctxlab.seam.link import Link, Proxy, Remote, Trace
from ctxlab.seam.loader import load
from ctxlab.seam.process import Launcher, LocalProcess

TIME_LIMIT = 5.0
"""Seconds for one call."""

MAX_MODULE_BYTES = 1 << 20
_IMPORT_TIME_LIMIT = 30.0
_MAX_SKIPPED_LINES = 3

Fingerprint = tuple[tuple[str, int, int], ...]


def fingerprint(folder: Path) -> Fingerprint:
    """Changes whenever a module in the folder is saved."""
    if not folder.is_dir():
        return ()
    with os.scandir(folder) as entries:
        files = [(e.name, e.stat()) for e in entries if e.name.endswith(".py") and e.is_file()]
    return tuple(sorted((name, stat.st_mtime_ns, stat.st_size) for name, stat in files))


@dataclass
class _Version:
    """What is known of a module as it is saved, so that only the first worker has to find out."""

    source: bytes
    compiled: bytes = b""
    """By a worker that has run none of the student's code. This process only passes it on."""
    skipped: dict[int, str] = field(default_factory=dict)
    """Top-level lines that hung or crashed."""


@lru_cache(maxsize=16)
def _version(path: Path, source: bytes, folder: Fingerprint) -> _Version:
    return _Version(source)


def _saved_version(path: Path) -> _Version:
    if not path.is_file():
        raise Missing(f"There is no {path.name} in {path.parent.name}/.")
    if path.stat().st_size > MAX_MODULE_BYTES:
        raise Missing(f"{path.name} is larger than the limit of 1 MB.")
    return _version(path, path.read_bytes(), fingerprint(path.parent))


def load_here(path: Path) -> ModuleType:
    """The module as the checks load it, but in this process, where a debugger can reach it."""
    path = path.resolve()
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    return load(path, _saved_version(path).skipped)


class Session:
    def __init__(
        self,
        path: Path,
        folder: Path,
        launch: Launcher = LocalProcess,
        time_limit: float = TIME_LIMIT,
        follows_edits: bool = True,
    ) -> None:
        """`path` is the module, and `folder` the working folder of its process."""
        self.path, self.folder = path.resolve(), folder
        self._launch, self._time_limit, self._follows_edits = launch, time_limit, follows_edits
        self.trace = Trace()
        self.faults: dict[str, list[str]] = {}
        """What did not load, with the names that it would have defined."""
        self._module: Remote | None = None
        self._link: Link | None = None
        self._version = _Version(b"")

    def get(self, name: str) -> Any:
        module = self._current_module()
        with suppress(Missing):
            return getattr(module, name)
        absent = f"{self.path.name} has no `{name}`. Keep the names that the starter uses."
        raise self._did_not_load(name) or Missing(absent)

    def root_cause(self, error: Exception) -> Exception:
        """The error itself or, for a name that is undefined because it did not load, the reason."""
        if isinstance(error, StudentError) and "NameError" in error.kinds:
            name = str(error).partition("'")[2].partition("'")[0]
            return (name and self._did_not_load(name)) or error
        return error

    def _did_not_load(self, name: str) -> Missing | None:
        blamed = (fault for fault, names in self.faults.items() if name in names or not names)
        return next((Missing(f"`{name}` did not load. {fault}") for fault in blamed), None)

    def reload(self) -> None:
        """Start again with a fresh module, in the same process."""
        self._module = None

    def close(self) -> None:
        if self._link:
            self._link.close()

    def _current_module(self) -> Remote:
        if not (self._link and self._link.close.alive):
            self._module = None
        if self._module is None or self._follows_edits:
            version = _saved_version(self.path)
            if version is not self._version:
                self.close()
                self._module, self._version = None, version
        while self._module is None:
            if len(self._version.skipped) >= _MAX_SKIPPED_LINES:
                raise Stopped(next(iter(self._version.skipped.values())))
            self._module = self._load(self._version)
        return self._module

    def _load(self, version: _Version) -> Remote | None:
        """The module, or None if one more line has had to be skipped."""
        if not (self._link and self._link.close.alive):
            self.folder.mkdir(parents=True, exist_ok=True)
            self._link = Link(self._launch(self.path, self.folder), self._time_limit, self.trace)
        link, skipped, reached = self._link, version.skipped, 0
        version.compiled = version.compiled or link.ask({"op": "compile", "source": version.source})

        def should_run(line: int, is_import: bool) -> bool:
            nonlocal reached
            if reached < int(line) <= MAX_MODULE_BYTES:
                reached = int(line)
                link.watchdog.seconds_left = _IMPORT_TIME_LIMIT if is_import else self._time_limit
            return line not in skipped

        request = {"op": "load", "compiled": version.compiled, "should_run": should_run}
        try:
            module, faults = link.ask(request | {"note_entries": bool(self.trace.on_entered)})
        except Stopped as stop:
            if not reached or reached in skipped:
                raise
            skipped[reached] = f"{self.path.name}, line {reached}: {stop}"
            return None
        self.faults = {}
        for fault, names in faults:
            self.faults.setdefault(str(fault), []).extend(names)
        self.faults |= {fault: [""] for fault in skipped.values()}
        assert isinstance(module, Remote)
        return module


class Lab(Proxy):
    """The student's module as a check sees it: `lab.profile(...)` calls their `profile`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._session.get(name)

    def __repr__(self) -> str:
        return f"<your {self._session.path.name}>"
