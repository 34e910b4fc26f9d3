"""The checker's side of isolation: a `Launcher` whose workers are confined."""

import io
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from ctxlab.core.course import CONTENT
from ctxlab.errors import UserError

_ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "TIKTOKEN_CACHE_DIR": "",
    # Libraries size these by the machine's cores, which would make the limits depend on it.
    "MALLOC_ARENA_MAX": "2",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKIO_WORKER_THREADS": "2",
}
_NEEDED_TO_START = ("PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH")


class GraderFault(UserError):
    """The grader failed, not the student, so no mark may be recorded."""


def obstacle() -> str | None:
    """Why this system cannot confine code, or None if it can."""
    if sys.platform != "linux":
        return "it is not Linux"
    from ctxgrade.isolation import landlock, syscalls

    if not landlock.version():
        return "its kernel has no Landlock, which needs Linux 5.13 or later"
    try:
        syscalls.Filter(supervised=True)
    except OSError as error:
        return f"it needs the package libseccomp2 ({error})"
    return None


class Sandbox:
    """Starts confined workers. Processes that are forked from this one may share it."""

    def __init__(
        self, preload: Iterable[str], private: Iterable[Path] = (), user: int | None = None
    ) -> None:
        """`user` stands in for Landlock in a container: a user id that owns nothing."""
        self.user, self._preload, self._private = user, list(preload), list(private)
        self.faults: list[str] = []
        """The runner blames the student for any exception, so the grader's own are kept here."""
        self.breaches: list[str] = []
        """The limits that workers have passed."""
        self._free_keepers: list[socket.socket] = []
        os.register_at_fork(after_in_child=self._free_keepers.clear)
        self._requests, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        inherited = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
        with theirs:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-m", "ctxgrade.isolation.server"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=_ENVIRONMENT | inherited,
                start_new_session=True,
            )
        hidden = [str(path) for path in (*self._private, CONTENT, tempfile.gettempdir())]
        settings = {"preload": self._preload, "private": hidden, "user": user}
        self._requests.send(json.dumps(settings).encode())

    @cached_property
    def with_sdk(self) -> "Sandbox":
        """For code that imports `anthropic`, which would take each of its workers a second."""
        return Sandbox([*self._preload, "anthropic"], self._private, self.user)

    def __call__(self, module: Path, folder: Path) -> "_Confined":
        try:
            if self.user is not None:
                for parent in (module.parent.parent, folder.parent):
                    parent.chmod(0o711)
                _hand_over(folder, self.user)
            return _Confined(self, module, folder)
        except OSError as error:
            self.faults.append(f"A confined process could not be started: {error}")
            raise GraderFault(self.faults[-1]) from error

    def _keeper(self) -> socket.socket:
        """The leash of one that has no worker."""
        with suppress(IndexError):
            return self._free_keepers.pop()
        leash, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            socket.send_fds(self._requests, [b"+"], [theirs.fileno()])
        return leash

    def close(self) -> None:
        if "with_sdk" in vars(self):
            self.with_sdk.close()
        for leash in self._free_keepers:
            leash.close()
        with suppress(OSError):
            self._requests.shutdown(socket.SHUT_RDWR)
        self._requests.close()
        self._server.wait()


def _hand_over(folder: Path, user: int) -> None:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent), *(Path(parent, name) for name in names)):
            with suppress(OSError):
                found = path.lstat()
                # A second name could be a link to a file that is not theirs to have.
                if found.st_uid != user and (found.st_nlink == 1 or path == Path(parent)):
                    os.lchown(path, user, user)


class _HandingOver(io.BufferedWriter):
    """Before each message, gives the worker's user whatever the checker has put in its folder."""

    def __init__(self, descriptor: int, folder: Path, user: int) -> None:
        super().__init__(io.FileIO(descriptor, "w"))
        self._folder, self._user = folder, user

    def write(self, message: Any, /) -> int:
        _hand_over(self._folder, self._user)
        return super().write(message)


class _Confined:
    def __init__(self, sandbox: Sandbox, module: Path, folder: Path) -> None:
        request = json.dumps([str(module), str(folder)]).encode()
        self._sandbox, self._stopping = sandbox, threading.Lock()
        self._leash, self._is_stopped = sandbox._keeper(), False
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        self.reader: IO[bytes] = os.fdopen(our_input, "rb")
        self.writer: IO[bytes] = (
            os.fdopen(our_output, "wb")
            if sandbox.user is None
            else _HandingOver(our_output, folder, sandbox.user)
        )
        try:
            socket.send_fds(self._leash, [request], [their_input, their_output])
        finally:
            os.close(their_input)
            os.close(their_output)
        reply = self._leash.recv(1000).decode()
        if not reply.isdigit():
            raise OSError(reply or "the server has ended")
        self.pid = int(reply)

    def stop(self) -> None:
        with self._stopping:
            if self._is_stopped:
                return
            self._is_stopped, reply = True, ""
            with suppress(OSError):
                self._leash.send(b".")
                reply = self._leash.recv(1000).decode()
            if reply == "free":
                self._sandbox._free_keepers.append(self._leash)
                return
            self._leash.close()
            if not reply:
                self._sandbox.faults.append("The process that watched the student's code died.")
            elif breach := reply.removeprefix("ended "):
                self._sandbox.breaches.append(breach)
