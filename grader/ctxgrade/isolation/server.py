"""The clean process from which workers are forked. It is told nothing of a submission."""

import gc
import importlib
import json
import os
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from ctxgrade.isolation.confine import Confinement
from ctxgrade.isolation.keeper import keep
from ctxlab.core.schemas import speed_up_import


def _preload(modules: list[str]) -> None:
    speed_up_import()
    for name in modules:
        # The worker meets the same error if the student's module really needs this one.
        with suppress(ImportError):
            importlib.import_module(name)
    if tokens := sys.modules.get("ctxlab.tokens"):
        tokens.raw_tokens("Load the vocabulary.")
    if words := sys.modules.get("ctxlab.words"):
        words.terms("Load the stemmer.")


def main() -> None:
    requests = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    settings = json.loads(requests.recv(1 << 16))
    _preload(settings["preload"])
    how = Confinement([Path(path) for path in settings["private"]], settings["user"])
    gc.freeze()
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, 1, 1)
        if not request:
            break
        if os.fork() == 0:
            try:
                requests.close()
                keep(how, socket.socket(fileno=descriptors[0]))
            except ConnectionError:
                pass
            except BaseException:
                traceback.print_exc()
            os._exit(0)
        os.close(descriptors[0])
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


if __name__ == "__main__":
    main()
