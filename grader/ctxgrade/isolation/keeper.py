"""The process that stands over a worker, and outlives all that the worker starts.

Over the leash, the checker asks for a worker and is told its pid. The checker's next message, or
its death, ends the worker. The reply says which limit was passed, or that the keeper is free again.
"""

import json
import os
import select
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil

from ctxgrade.isolation import confine, libc
from ctxgrade.isolation.confine import MEGABYTE, Confinement
from ctxlab.seam.worker import Worker

_TICK = 0.1
_READY, _FREE = b"ready", "free"


def keep(how: Confinement, leash: socket.socket) -> None:
    libc.adopt_orphans()
    reply = _FREE
    while reply == _FREE:
        request, pipes, _, _ = socket.recv_fds(leash, 1 << 16, 2)
        if not request:
            return
        module, scratch = map(Path, json.loads(request))
        reply = _keep_one(how, module, scratch, pipes, leash)
        leash.send(reply.encode())


def _keep_one(
    how: Confinement, module: Path, scratch: Path, pipes: list[int], leash: socket.socket
) -> str:
    ours, theirs = socket.socketpair()
    if (pid := os.fork()) == 0:
        _work(how, module, scratch, pipes, theirs)
    for descriptor in (theirs.detach(), *pipes):
        os.close(descriptor)
    family = _Family(pid, scratch)
    try:
        with ours:
            text, listeners, _, _ = socket.recv_fds(ours, 1000, 1)
        if text != _READY:
            return text.decode()
        leash.send(str(pid).encode())
        breach = _watch(how, family, leash, listeners)
    finally:
        family.end()
    for descriptor in listeners:
        os.close(descriptor)
    leash.recv(1)
    # The next worker would inherit all that this process has seen of the student's.
    return f"ended {breach}" if family.was_seen else _FREE


def _work(
    how: Confinement, module: Path, scratch: Path, pipes: list[int], keeper: socket.socket
) -> NoReturn:
    try:
        try:
            socket.send_fds(keeper, [_READY], how.enter(module.parent, scratch))
        except Exception as error:
            keeper.send(repr(error).encode())
            raise
        keeper.close()
        os.dup2(1, 2)
        # They arrived in order, and above 2, so neither is overwritten before it has moved.
        for place, pipe in enumerate(pipes, 3):
            os.set_inheritable(os.dup2(pipe, place), False)
        os.closerange(5, confine.MAX_DESCRIPTOR)
        Worker(module, os.fdopen(3, "rb"), os.fdopen(4, "wb")).serve()
    finally:
        os._exit(0)


def _watch(how: Confinement, family: "_Family", leash: socket.socket, listeners: list[int]) -> str:
    events = select.poll()
    for descriptor in (leash.fileno(), *listeners):
        events.register(descriptor, select.POLLIN)
    started = inspected = time.monotonic()
    while True:
        for descriptor, event in events.poll(_TICK * 1000):
            if descriptor == leash.fileno() or not event & select.POLLIN:
                return ""
            family.was_seen = True
            how.filter.answer(descriptor, family.may_spawn, family.may_signal)
        if time.monotonic() - inspected >= _TICK:
            family.was_seen = True
            if family.worker_has_ended():
                return ""
            if breach := family.breach():
                return breach
            if (inspected := time.monotonic()) - started > confine.MAX_SECONDS:
                return f"{confine.MAX_SECONDS} seconds for one check"


class _Family:
    """A worker and its descendants."""

    def __init__(self, pid: int, scratch: Path) -> None:
        self._pid, self._scratch = pid, scratch
        self.was_seen = False
        self._running = True
        self._tasks_at_most = 1

    def _members(self) -> list[psutil.Process]:
        return list(psutil.Process().children(recursive=True))

    def may_spawn(self) -> bool:
        # Counting is slow, so it waits until the limit may have been reached.
        if self._tasks_at_most >= confine.MAX_TASKS:
            self._tasks_at_most = 0
            for member in self._members():
                with suppress(psutil.Error):
                    self._tasks_at_most += member.num_threads()
        self._tasks_at_most += 1
        return self._tasks_at_most <= confine.MAX_TASKS

    def may_signal(self, target: int) -> bool:
        allowed = {0}
        for member in self._members():
            with suppress(ProcessLookupError):
                allowed |= {member.pid, -os.getpgid(member.pid)}
        return target in allowed

    def worker_has_ended(self) -> bool:
        with suppress(ChildProcessError):
            while ended := os.waitpid(-1, os.WNOHANG)[0]:
                self._running &= ended != self._pid
        return not self._running

    def breach(self) -> str:
        memory = disk = files = 0
        alone = self._tasks_at_most == 1
        for member in [psutil.Process(self._pid)] if alone else self._members():
            with suppress(psutil.Error, OSError):
                memory += member.memory_info().rss
                opened = [path.stat() for path in Path(f"/proc/{member.pid}/fd").iterdir()]
                disk += sum(file.st_size for file in opened if not file.st_nlink)
        folders = [str(self._scratch)]
        while folders and files <= confine.MAX_FILES:
            with suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files += 1
                    disk += entry.stat(follow_symlinks=False).st_size
                    folders += [entry.path] if entry.is_dir(follow_symlinks=False) else []
        if memory > confine.MAX_MEMORY:
            return f"{confine.MAX_MEMORY // MEGABYTE} MB of memory"
        if disk > confine.MAX_DISK or files > confine.MAX_FILES:
            return f"{confine.MAX_DISK // MEGABYTE} MB of disk in {confine.MAX_FILES} files"
        return ""

    def end(self) -> None:
        """Nobody answers a request to fork any more, so the family can only shrink."""
        if self._running:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        with suppress(ChildProcessError):
            while True:
                if not os.waitpid(-1, os.WNOHANG)[0]:
                    for member in self._members():
                        with suppress(psutil.Error):
                            member.kill()
