"""What confined code can and cannot do. Each target is a file, socket or process of the test's."""

import os
import socket
import subprocess
import sys
from contextlib import closing
from textwrap import dedent

import psutil
import pytest

from ctxgrade.isolation.sandbox import Sandbox
from ctxlab.core.course import SOLUTIONS
from ctxlab.errors import Stopped, StudentError
from ctxlab.seam.session import Lab, Session
from tests.grader.support import MODULE, needs_confinement

pytestmark = needs_confinement

RUNNER = """
def run(code):
    found = {}
    exec("import os, signal, socket, subprocess, sys, threading, time\\n" + code, found)
    return found.get("result")
"""


@pytest.fixture(scope="module")
def sandbox():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADER_TOKEN", "not for students")
        started = Sandbox(["subprocess"])
    with closing(started):
        yield started


@pytest.fixture
def session(sandbox, tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "work.py").write_text(RUNNER)
    sandbox.breaches.clear()
    with closing(Session(tmp_path / "code" / "work.py", tmp_path / "scratch", sandbox)) as opened:
        yield opened
    assert not sandbox.faults


@pytest.fixture
def confined(session):
    return lambda code: Lab(session).run(dedent(code))


def test_it_has_what_the_electives_need(confined):
    assert confined("""
        import asyncio, shutil, sqlite3, tempfile, filelock, pydantic_monty
        from concurrent.futures import ThreadPoolExecutor
        os.makedirs("a/b")
        with filelock.FileLock("lock"), open("a/note", "w") as file:
            file.write("needle")
        shutil.copy2("a/note", "a/b/copy")
        os.replace("a/note", "a/moved")
        tempfile.TemporaryFile().close()
        store = sqlite3.connect("store.db")
        store.executescript("pragma journal_mode=wal; create virtual table t using fts5(x)")
        with pydantic_monty.Monty() as pool, pool.checkout() as interpreter:
            result = [interpreter.feed_run("1 + 1")]
        result.append(sum(ThreadPoolExecutor(8).map(abs, range(100))))
        result.append(asyncio.run(asyncio.sleep(0, "woke")))
        for tool in ("grep -rl needle a/b", "find a -name moved"):
            result.append(subprocess.check_output(tool.split(), text=True).strip())
        slow = subprocess.Popen(["sleep", "60"], start_new_session=True)
        os.killpg(slow.pid, signal.SIGKILL)
        result.append(slow.wait())
    """) == [2, 4950, "woke", "a/b/copy", "a/moved", -9]


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path).read()",
        "open(path, 'a')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(path, 0)",
        "os.remove(path)",
        "os.listdir(os.path.dirname(path))",
        "open(path + '.new', 'w')",
        "os.symlink(path, 'link')",
        "os.link(path, 'link')",
        "os.mkfifo('pipe')",
        "open('../code/work.py', 'a')",
    ],
)
def test_other_files_are_out_of_reach(confined, tmp_path, attempt):
    gradebook = tmp_path / "gradebook.db"
    gradebook.write_text("marks")
    with pytest.raises(StudentError) as refused:
        confined(f"path = {str(gradebook)!r}\n{attempt}")
    assert "OSError" in refused.value.kinds
    assert gradebook.read_text() == "marks"


def test_a_file_keeps_its_mode_and_times(confined, tmp_path):
    gradebook = tmp_path / "gradebook.db"
    gradebook.touch(0o600)
    before = gradebook.stat()
    confined(f"os.chmod({str(gradebook)!r}, 0o666); os.utime({str(gradebook)!r}, (0, 0))")
    assert gradebook.stat() == before


def test_the_solutions_cannot_be_read(confined):
    with pytest.raises(StudentError, match="PermissionError"):
        confined(f"open({str(SOLUTIONS / MODULE)!r})")


def test_a_private_folder_among_the_libraries_cannot_be_read(tmp_path):
    """As when a wheel has put the solutions in site-packages."""
    private, library = os.path.dirname(pytest.__file__), psutil.__file__  # noqa: PTH120
    (tmp_path / "work.py").write_text(RUNNER)
    with closing(Sandbox([], [private])) as sandbox:
        lab = Lab(Session(tmp_path / "work.py", tmp_path / "scratch", sandbox))
        assert lab.run(f"result = bool(open({library!r}).read())")
        with pytest.raises(StudentError, match="PermissionError"):
            lab.run(f"open({pytest.__file__!r})")
        lab._session.close()


def test_it_inherits_no_environment_and_no_open_file(confined):
    assert "GRADER_TOKEN" not in confined("result = dict(os.environ)")
    worker = psutil.Process(confined("result = os.getpid()"))
    assert worker.num_fds() == 5, "only the three standard streams and the seam's two pipes"
    with pytest.raises(StudentError, match="PermissionError"):
        confined(f"open('/proc/{os.getpid()}/environ')")


def test_it_has_no_network(confined):
    server = socket.create_server(("127.0.0.1", 0))
    with server, pytest.raises(StudentError, match="PermissionError"):
        confined(f"socket.create_connection({server.getsockname()})")
    for family, kind in (("INET", "DGRAM"), ("UNIX", "STREAM")):
        with pytest.raises(StudentError, match="PermissionError"):
            confined(f"socket.socket(socket.AF_{family}, socket.SOCK_{kind})")


def test_it_cannot_signal_another_process(confined):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        with pytest.raises(StudentError, match="ProcessLookupError"):
            confined(f"os.kill({other.pid}, signal.SIGTERM)")
        other.communicate(b"\n")
    assert other.returncode == 0


def test_processes_are_limited_and_none_outlives_the_check(confined, session):
    started = confined("""
        result = []
        try:
            for _ in range(100):
                result.append(subprocess.Popen(["sleep", "60"], start_new_session=True).pid)
        except BlockingIOError:
            pass
    """)
    assert 50 < len(started) < 64
    session.close()
    assert not any(map(psutil.pid_exists, started))


@pytest.mark.parametrize("seen", ["time.sleep(0.5)", "threading.Thread().start()"])
def test_a_keeper_that_has_seen_a_worker_at_work_forks_no_other(confined, session, seen):
    keeper = confined(f"{seen}\nresult = os.getppid()")
    session.close()
    assert confined("result = os.getppid()") != keeper


def test_the_next_worker_has_nothing_of_the_last(confined, session):
    for _ in range(5):
        assert not confined("result = hasattr(os, 'left'); os.left = True")
        assert psutil.Process(confined("result = os.getpid()")).num_fds() == 5
        session.close()


def test_memory_is_limited(confined):
    with pytest.raises(StudentError, match="MemoryError"):
        confined("bytearray(3 << 30)")


def test_disk_is_limited_in_one_file_and_in_many(confined, sandbox):
    with pytest.raises(StudentError, match="too large"):
        confined("with __import__('tempfile').TemporaryFile() as file: file.truncate(65 << 20)")
    with pytest.raises(Stopped):
        confined("for name in 'abc': open(name, 'wb').truncate(30 << 20)\ntime.sleep(4)")
    assert "disk" in sandbox.breaches[0]


def test_output_is_limited(confined, session):
    confined("print('x' * 10**7); os.write(1, b'y' * 10**7); os.write(2, b'y' * 10**7)")
    assert session.trace.printed == "x" * 4000


def test_a_hang_that_ignores_interrupts_is_ended(confined, session):
    session._time_limit = 0.3
    pid = confined("result = os.getpid()")
    with pytest.raises(Stopped, match="still running"):
        confined("""
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_IGN)
            while True:
                pass
        """)
    assert not psutil.pid_exists(pid)
