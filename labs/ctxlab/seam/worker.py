"""The process that runs a student's module: `python -m ctxlab.seam.worker MODULE.py`."""

import builtins
import io
import os
import pkgutil
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import call
from pathlib import Path
from types import BuiltinFunctionType, FrameType, FunctionType
from typing import IO, Any

from ctxlab.core import sdk
from ctxlab.seam.loader import BrokenDefinition, compile_module, run_module
from ctxlab.seam.wire import Channel, Hangup, dataclass_fields

MAX_PRINTED = 4000

Thunk = partial[Any]
"""A function of the student's, with its arguments."""


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_PRINTED - self.tell())])
        return len(text)

    def take(self) -> str:
        printed = self.getvalue()
        self.truncate(self.seek(0))
        return printed


class _Callback:
    def __init__(self, worker: "Worker", number: int) -> None:
        self.number = number
        self._worker = worker

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._worker.call_back(self.number, args, kwargs)

    def __deepcopy__(self, memo: object) -> "_Callback":
        return self

    def __repr__(self) -> str:
        return "<a function that you were given>"


# Python's own messages name the type: "'function' object is not subscriptable".
_Callback.__name__ = "function"


class Worker:
    def __init__(
        self, path: Path, reader: IO[bytes], writer: IO[bytes], run: Callable[[Thunk], Any] = call
    ) -> None:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        self._run = run
        self._path, self._file_name = path, str(path)
        self._entered: set[str] = set()
        self._channel = Channel(reader, writer, self._export, self._adopt)
        self._objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._printed = _Printed()
        # The student's threads take turns, as the channel carries one exchange at a time.
        self._turn = threading.RLock()

    def serve(self) -> None:
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self._printed, self._printed
        sys.breakpointhook = lambda *_, **__: None
        sys.dont_write_bytecode = True
        with suppress(Hangup):
            while True:
                self.answer_next()

    def answer_next(self) -> None:
        self._answer(self._channel.receive())

    def call_back(self, number: int, args: Any, kwargs: Any) -> Any:
        with self._turn:
            self._channel.send({"op": "call", "target": number, "args": args, "kwargs": kwargs})
            while "op" in (message := self._channel.receive()):
                self._answer(message)
        if "error" in message:
            raise _rebuilt(**message["error"])
        return message["value"]

    def _answer(self, request: dict[str, Any]) -> None:
        try:
            self._channel.send(self._perform(request) | self._observed())
        except Hangup:
            raise
        except BaseException as error:
            self._channel.send({"error": self._describe(error)} | self._observed())

    def _observed(self) -> dict[str, Any]:
        entered, self._entered = self._entered, set()
        return {"printed": self._printed.take(), "entered": sorted(entered)}

    def _note_entry(self, frame: FrameType, *_: Any) -> None:
        if frame.f_code.co_filename == self._file_name:
            self._entered.add(frame.f_code.co_qualname)

    def _perform(self, request: dict[str, Any]) -> dict[str, Any]:
        if request["op"] == "compile":
            return {"value": compile_module(self._path, request["source"])}
        if request["op"] == "load":
            self._forget_helpers()
            loaded = run_module(self._path, request["compiled"], request["should_run"])
            if request["note_entries"]:
                sys.settrace(self._note_entry)
            return {"value": loaded}
        if request["op"] == "import":
            return {"value": pkgutil.resolve_name(request["name"])}
        if request["op"] == "describe":
            return {"value": _documentation(request["target"])}
        if request["op"] == "get":
            return {"value": getattr(request["target"], request["name"])}
        target, inputs = request["target"], [request["args"], request["kwargs"]]
        before = self._channel.encode(inputs) if request["op"] == "mutates" else None
        value = self._run(partial(target, *inputs[0], **inputs[1]))
        if before is not None:
            return {"value": before != self._channel.encode(inputs)}
        if isinstance(target, type):
            self._keep(value)
        return {"value": value}

    def _forget_helpers(self) -> None:
        """So that the student's other modules start afresh too."""
        for helper in self._path.parent.iterdir():
            if getattr(sys.modules.get(helper.stem), "__file__", None) == str(helper):
                del sys.modules[helper.stem]

    def _keep(self, value: Any) -> int:
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._objects)
            self._objects.append(value)
        return self._numbers[id(value)]

    def _export(self, value: Any) -> tuple[str, Any]:
        if isinstance(value, _Callback):
            return "yours", value.number
        if sdk.is_model(value):
            return "plain", value.to_dict()
        if id(value) not in self._numbers:
            if (fields := dataclass_fields(value)) is not None and not callable(value):
                return "record", fields
            if type(value).__module__ == "numpy":
                return "plain", value.tolist()
            if type(value).__name__ in ("Decimal", "Fraction"):
                return "plain", float(value)
        named = isinstance(value, type | FunctionType | BuiltinFunctionType)
        return "mine", [self._keep(value), (value if named else type(value)).__name__]

    def _adopt(self, kind: str, payload: Any) -> Any:
        if kind == "model":
            return sdk.model(*payload)
        return self._objects[payload] if kind == "yours" else _Callback(self, payload)

    def _describe(self, error: BaseException) -> dict[str, Any]:
        import traceback

        frames = [
            [Path(frame.filename).name, frame.lineno, frame.name, frame.line]
            for frame in traceback.extract_tb(error.__traceback__)
            if Path(frame.filename).parent == self._path.parent
        ]
        kinds = [kind.__name__ for kind in type(error).__mro__]
        status, message = sdk.failure(error) or (None, str(error))
        return {"kinds": kinds, "message": message[:1000], "frames": frames[-5:], "status": status}


def _documentation(target: Any) -> str:
    import inspect

    heading = f"{target.__name__}{inspect.signature(target)}" if callable(target) else ""
    return f"{heading}\n\n{inspect.getdoc(target) or ''}".strip()


def _rebuilt(kinds: list[str], message: str, status: int | None) -> BaseException:
    """The exception that a callback raised, as one that the student's `except` can name."""
    if kinds[0] == BrokenDefinition.__name__:
        return BrokenDefinition(message)
    if status is None:
        kind = next(getattr(builtins, name) for name in kinds if hasattr(builtins, name))
        return kind(message) if not issubclass(kind, UnicodeError) else ValueError(message)
    return (sdk.api_error if "ApiError" in kinds else sdk.error)(status, message)


def _die_with(parent: int) -> None:
    """An endless loop must not outlive a kernel that was shut down under it."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main() -> None:
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Output that bypasses sys.stdout must not land in the channel.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    threading.Thread(target=_die_with, args=[os.getppid()], daemon=True).start()
    Worker(Path(sys.argv[1]), reader, writer).serve()
    os._exit(0)


if __name__ == "__main__":
    main()
