"""The clean process from which workers are forked. It is told nothing of a submission."""

import gc
import importlib
import json
import multiprocessing
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

from ctxgrade.isolation.confine import Confinement
from ctxgrade.isolation.keeper import keep
from ctxlab.core.schemas import speed_up_import


def _preload(modules: list[str]) -> None:
    speed_up_import()
    # The worker itself imports the first two late.
    for name in ("tokenize", "traceback", *modules):
        # The worker meets the same error if the student's module really needs this one.
        with suppress(ImportError):
            importlib.import_module(name)
    if tokens := sys.modules.get("ctxlab.tokens"):
        tokens.raw_tokens("Load the vocabulary.")
    if words := sys.modules.get("ctxlab.words"):
        words.terms("Load the stemmer.")


def _start_keeper(how: Confinement, requests: socket.socket, leash: int) -> None:
    requests.close()
    with suppress(ConnectionError):
        keep(how, socket.socket(fileno=leash))


def main() -> None:
    requests = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    settings = json.loads(requests.recv(1 << 16))
    _preload(settings["preload"])
    how = Confinement([Path(path) for path in settings["private"]], settings["user"])
    gc.freeze()
    forking = multiprocessing.get_context("fork")
    while leashes := socket.recv_fds(requests, 1, 1)[1]:
        forking.Process(target=_start_keeper, args=(how, requests, *leashes)).start()
        os.close(*leashes)


if __name__ == "__main__":
    main()
