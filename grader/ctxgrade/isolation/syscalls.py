"""Which system calls a worker may make: an allow-list, compiled by libseccomp.

It closes what Landlock leaves open: the network, other processes, and a file's mode and owner.
"""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from collections.abc import Callable, Iterator
from contextlib import suppress

from ctxgrade.isolation.libc import call

_ALLOW, _ASK_KEEPER, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
_MASKED_EQUAL = 7
_SET_FILTER, _NEW_LISTENER, _CONTINUE = 1, 8, 1
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NEW_NAMESPACE = 0x7E020000

_HARMLESS = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile close
    close_range dup dup2 dup3 pipe pipe2 stat fstat lstat newfstatat statx statfs fstatfs access
    faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat
    rmdir unlink unlinkat rename renameat renameat2 link linkat ftruncate flock
    fadvise64 umask brk mmap munmap mremap mprotect madvise msync mincore membarrier futex
    set_robust_list set_tid_address rseq arch_prctl prctl rt_sigaction rt_sigprocmask rt_sigreturn
    rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack restart_syscall pause alarm getitimer
    setitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times poll
    ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    eventfd eventfd2 timerfd_create timerfd_settime timer_create timer_settime timer_delete sendto
    recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt execve wait4 waitid exit
    exit_group setsid setpgid getsid getpgid getpgrp getpid getppid gettid getuid geteuid getgid
    getegid getresuid getresgid getgroups getrlimit setrlimit getrusage getrandom getcpu uname
    sysinfo sched_yield sched_getaffinity sched_getparam sched_getscheduler
"""
_FCNTL_COMMANDS = "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL GETLK SETLK SETLKW"
_SPAWNS, _SIGNALS = ("clone", "fork", "vfork"), ("kill", "tgkill")
_ANSWERS = {
    # These succeed and do nothing, so that copying a file works, and nobody waits for the disk.
    0: "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat fsync fdatasync",
    errno.ENOTSUP: "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr",
    errno.EACCES: "socket symlink symlinkat mknod mknodat",
}


def _allowed_arguments() -> Iterator[tuple[str, int, int, int]]:
    """A call, the position of an argument, a mask, and what the masked argument may be."""
    whole = 0xFFFFFFFF
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a reader truncate.
        yield name, flags, os.O_TRUNC, 0
        yield from ((name, flags, os.O_ACCMODE, mode) for mode in (os.O_WRONLY, os.O_RDWR))
    for command in _FCNTL_COMMANDS.split():
        yield "fcntl", 1, whole, getattr(fcntl, f"F_{command}")
    for command in ("TCGETS", "FIONBIO", "FIONREAD", "FIOCLEX", "FIONCLEX"):
        yield "ioctl", 1, whole, getattr(termios, command)
    # A datagram pair could send to any socket on the machine.
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        yield "socketpair", 1, 0xF, kind
    yield "prlimit64", 0, whole, 0


class Filter:
    """With `supervised`, a keeper is asked before each new task and each signal."""

    def __init__(self, supervised: bool) -> None:
        self._supervised = supervised
        library = self._library = ctypes.CDLL("libseccomp.so.2")
        library.seccomp_init.restype = ctypes.c_void_p
        context = ctypes.c_void_p(library.seccomp_init(_ERRNO | errno.ENOSYS))

        def add(action: int, name: str, condition: bytes | None = None) -> None:
            number, count = self._number(name), int(condition is not None)
            # A negative number is a call that this processor does not have.
            if number >= 0 and library.seccomp_rule_add_array(
                context, action, number, count, condition
            ):
                raise OSError(f"libseccomp refused the rule for {name}; version 2.5 is needed")

        for name in _HARMLESS.split():
            add(_ALLOW, name)
        for name in (*_SPAWNS, *_SIGNALS):
            add(_ASK_KEEPER if supervised else _ALLOW, name)
        for answer, names in _ANSWERS.items():
            for name in names.split():
                add(_ERRNO | answer, name)
        for name, position, mask, value in _allowed_arguments():
            add(_ALLOW, name, struct.pack("=IIQQ", position, _MASKED_EQUAL, mask, value))
        with tempfile.TemporaryFile() as file:
            if library.seccomp_export_bpf(context, file.fileno()):
                raise OSError("libseccomp could not compile the filter")
            file.seek(0)
            self._program = ctypes.create_string_buffer(file.read())
        self._names = {self._number(name): name for name in (*_SPAWNS, *_SIGNALS)}

    def _number(self, name: str) -> int:
        return int(self._library.seccomp_syscall_resolve_name(name.encode()))

    def install(self) -> list[int]:
        """Apply it to this process. Returns the descriptor for the keeper, if there is one."""
        program = struct.pack("HP", len(self._program) // 8, ctypes.addressof(self._program))
        flags = _NEW_LISTENER if self._supervised else 0
        listener = call("syscall", self._number("seccomp"), _SET_FILTER, flags, program)
        return [listener] if self._supervised else []

    def answer(
        self, listener: int, may_spawn: Callable[[], bool], may_signal: Callable[[int], bool]
    ) -> None:
        """Decide one waiting call."""
        request = bytearray(80)
        # The caller may have been killed or interrupted meanwhile.
        with suppress(FileNotFoundError, InterruptedError):
            fcntl.ioctl(listener, _RECEIVE, request)
            ticket, number, first = struct.unpack_from("=Q8xi12xQ", request)
            if self._names[number] in _SIGNALS:
                refusal = 0 if may_signal(ctypes.c_int(first).value) else errno.ESRCH
            elif self._names[number] == "clone" and first & _NEW_NAMESPACE:
                refusal = errno.EPERM
            else:
                refusal = 0 if may_spawn() else errno.EAGAIN
            reply = struct.pack("=QqiI", ticket, 0, -refusal, 0 if refusal else _CONTINUE)
            fcntl.ioctl(listener, _SEND, reply)
