"""Run a command in a process of its own, without waiting each time for nbgrader's imports."""

import multiprocessing
import os
import runpy
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.preloaded"])


def run_forked(module, args, cwd, env):
    """Like `python -m module args`, with its output captured as text."""
    with TemporaryDirectory() as folder:
        outputs = Path(folder, "out"), Path(folder, "err")
        process = _forks.Process(target=_main, args=(module, args, cwd or Path.cwd(), env, outputs))
        process.start()
        process.join()
        return CompletedProcess(args, process.exitcode, *(p.read_text("utf-8") for p in outputs))


def _main(module, args, cwd, env, outputs):
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = args
    runpy.run_module(module, run_name="__main__", alter_sys=True)
