"""A worker in this process and this thread, where a debugger can reach the student's code."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

from ctxlab.seam.worker import Thunk, Worker


class _Pipe:
    """Whoever finds it empty runs the other side, until that has written a line."""

    def __init__(self) -> None:
        self._lines: deque[bytes] = deque()
        self.write = self._lines.append
        self.fill: Callable[[], None]

    def readline(self, limit: int) -> bytes:
        while not self._lines:
            self.fill()
        return self._lines.popleft()

    def flush(self) -> None: ...

    def close(self) -> None: ...


class InProcess:
    """A `Process`. Values cross as they do to any worker, and `run` makes each call."""

    def __init__(self, module: Path, folder: Path, run: Callable[[Any, Thunk], Any]) -> None:
        self.pid = os.getpid()
        self.reader: Any = _Pipe()
        self.writer: Any = _Pipe()
        self._module, self._folder, self._run = module, folder, run

    def connect(self, serve: Callable[[], None], last_call: Callable[[], Any]) -> None:
        """`serve` answers one of the worker's callbacks. `run` is told the `last_call`."""
        worker = Worker(
            self._module, self.writer, self.reader, lambda call: self._run(last_call(), call)
        )

        def answer() -> None:
            with chdir(self._folder):
                worker.answer_next()

        self.reader.fill, self.writer.fill = answer, serve

    def stop(self) -> None: ...
