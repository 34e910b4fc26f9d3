"""Start the student's process, and stop it when it has had its time."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

import psutil

_TICK = 0.05
# However busy the machine is, a call ends after this many times its limit.
_PATIENCE = 8


class Process(Protocol):
    """A running `Worker`. The grader supplies a confined one."""

    pid: int
    reader: IO[bytes]
    writer: IO[bytes]

    def stop(self) -> None:
        """Kill it and all that it started. Safe to call twice, and from any thread."""


Launcher = Callable[[Path, Path], Process]
"""Starts a worker for a module (the first path) in a working folder (the second)."""


def plain_environment() -> dict[str, str]:
    """For a process that runs a student's code: no API key, and the same result every time."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC_", "MOCK"))}
    return kept | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}


class LocalProcess:
    """A fresh interpreter with the user's own rights, but no API key."""

    def __init__(self, module: Path, folder: Path) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "ctxlab.seam.worker", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=plain_environment(),
            start_new_session=True,
        )
        assert self._child.stdin and self._child.stdout
        self.pid = self._child.pid
        self.reader, self.writer = self._child.stdout, self._child.stdin

    def stop(self) -> None:
        if self._child.returncode is None:
            with suppress(OSError, psutil.Error):
                if sys.platform == "win32":
                    for child in psutil.Process(self.pid).children(recursive=True):
                        child.kill()
                else:
                    os.killpg(self.pid, 9)
            self._child.kill()
            self._child.wait()


class Watchdog:
    """Charges a process for computing and for sleeping, but not for waiting on a busy machine."""

    def __init__(self, process: Process) -> None:
        self.call: object = None
        """The call under way."""
        self.callback: object = None
        """The callback being served. A slow one, such as a live model, is not the student's."""
        self.seconds_left = 0.0
        self.dismissed = threading.Event()
        threading.Thread(target=self._watch, args=[process], daemon=True).start()

    def _watch(self, process: Process) -> None:
        call: object = None
        used: float | None = None
        serving: object = None
        while not self.dismissed.wait(_TICK):
            if self.call is None or self.call is not call:
                call, used, serving = self.call, None, None
            elif self.callback is None or self.callback is not serving:
                serving, before = self.callback, used
                used, wants_cpu = _activity(process.pid)
                computed = max(0.0, used - (used if before is None else before))
                self.seconds_left -= max(computed, _TICK / _PATIENCE) if wants_cpu else _TICK
                if self.seconds_left < 0:
                    self.dismissed.set()
                    process.stop()


def _activity(pid: int) -> tuple[float, bool]:
    """The CPU seconds of a process and its children, and whether any thread is ready to run."""
    seconds, ready = 0.0, False
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for member in (parent, *parent.children(recursive=True)):
            with suppress(psutil.Error):
                seconds += sum(member.cpu_times()[:2])
                # On Linux each thread has a status, and a process shows only its first thread's.
                ids = [t.id for t in member.threads()] if sys.platform == "linux" else [member.pid]
                ready = ready or any(psutil.Process(n).status() == "running" for n in ids)
    return seconds, ready
