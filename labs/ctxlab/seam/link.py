"""The checker's side of the channel to one process. It trusts nothing that it reads."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ctxlab.core import sdk
from ctxlab.core.thin_client import endpoints_of
from ctxlab.errors import Broken, Missing, Stopped, StudentError, UserError
from ctxlab.seam.in_process import InProcess
from ctxlab.seam.process import Process, Watchdog
from ctxlab.seam.wire import Channel, Hangup, dataclass_fields


@dataclass
class Call:
    """One call into the student's module."""

    function: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    case: str
    number: int
    """Which of the case's calls it is."""
    returned: list[Any] = field(default_factory=list)
    """Holds the result, once there is one."""
    raised: StudentError | None = None


@dataclass
class Trace:
    """What the student's code has been seen to do."""

    case: str = ""
    """The seed of the case that is running, if one is."""
    last_call: Call | None = None
    was_read: bool = False
    """Whether the checker has read a value from it, other than by a call."""
    printed: str = ""
    on_entered: Callable[[list[str], bool], None] | None = None
    """Is told the qualified names of the functions that ran, and whether the call returned."""


class Proxy:
    def __setattr__(self, name: str, value: Any) -> None:
        """An attribute that is set here would never reach the student's process."""
        if not name.startswith("_"):
            raise UserError(
                f"`{name}` cannot be set from here. Change it in your module, and save."
            )
        super().__setattr__(name, value)


class Remote(Proxy):
    """A function, class or object that lives in the student's process."""

    def __init__(self, link: "Link", number: int, label: str) -> None:
        self._link, self._number, self._label = link, number, label

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            value = self._link.ask({"op": "get", "target": self, "name": name})
        except StudentError as error:
            if "AttributeError" in error.kinds and not error.frames:
                raise Missing(f"Your {self._label} has no `{name}`.") from None
            raise
        if isinstance(value, Remote):
            is_in_module = self._label == "module"
            if is_in_module or value._label == "method":
                # These stay the same, and asking again would double the round trips.
                vars(self)[name] = value
            value._label = name if is_in_module else f"{self._label}.{name}"
        else:
            self._link.trace.was_read = True
        return value

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._link.call("call", self, args, kwargs)

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        """The student's own signature and docstring, for `mine.profile?`."""
        return str(self._link.ask({"op": "describe", "target": self}))

    def __repr__(self) -> str:
        return f"<your {self._label}>"


def leaves_unchanged(function: Remote, /, *args: Any, **kwargs: Any) -> bool:
    """Call a student's function, and say whether its arguments came through unchanged."""
    return function._link.call("mutates", function, args, kwargs) is False


def call_beside(target: Remote, function: Callable[..., Any], /, *args: Any) -> Any:
    """Run one of the checker's functions in the student's process, with their object first."""
    there = target._link.ask({"op": "import", "name": f"{function.__module__}:{function.__name__}"})
    there._label = target._label
    return there(target, *args)


class Link:
    def __init__(self, process: Process, time_limit: float, trace: Trace) -> None:
        self.watchdog, self._time_limit = Watchdog(process), time_limit
        self.close = weakref.finalize(self, _shut_down, process, self.watchdog)
        self._channel = Channel(process.reader, process.writer, self._export, self._adopt)
        self._callbacks: list[Callable[..., Any]] = []
        self.trace = trace
        if isinstance(process, InProcess):
            process.connect(lambda: self._serve(self._channel.receive()), lambda: trace.last_call)

    def call(self, op: str, target: Remote, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        last = self.trace.last_call
        call = Call(target._label, args, kwargs, self.trace.case, last.number + 1 if last else 0)
        if self.watchdog.call is None:
            self.trace.last_call = call
        try:
            value = self.ask({"op": op, "target": target, "args": args, "kwargs": kwargs})
        except StudentError as error:
            call.raised = error
            raise
        if op == "call":
            call.returned.append(value)
        return value

    def ask(self, request: dict[str, Any]) -> Any:
        if not self.close.alive:
            raise Stopped(
                "Your module has been restarted since this object was made. Make it again."
            )
        watchdog = self.watchdog
        outer = watchdog.call, watchdog.callback
        if watchdog.call is None:
            watchdog.seconds_left, watchdog.call = self._time_limit, request
        # A callback that calls the student again puts them back on the clock.
        watchdog.callback = None
        try:
            self._channel.send(request)
            while "op" in (message := self._channel.receive()):
                self._serve(message)
            outcome = self._outcome(message)
        except Hangup:
            self.close()
            raise Stopped(self._why_stopped()) from None
        except BaseException:
            # An interrupt leaves half an exchange in the channel.
            self.close()
            raise
        finally:
            watchdog.call, watchdog.callback = outer
        if self.trace.on_entered:
            self.trace.on_entered(message["entered"], not isinstance(outcome, StudentError))
        if isinstance(outcome, StudentError):
            raise Broken(outcome.message) if outcome.kinds[0] == "BrokenDefinition" else outcome
        return outcome

    def _why_stopped(self) -> str:
        if self.watchdog.seconds_left < 0:
            return (
                f"Your code was still running after {self._time_limit:g} seconds, so it was "
                "stopped. Look for a loop that never ends."
            )
        return "Your code ended its process, ran out of memory or returned too much to read."

    def _outcome(self, reply: dict[str, Any]) -> Any:
        try:
            self.trace.printed = (self.trace.printed + reply["printed"])[:4000]
            return StudentError(**reply["error"]) if "error" in reply else reply["value"]
        except (LookupError, TypeError, ValueError) as error:
            raise Hangup from error

    def _serve(self, request: dict[str, Any]) -> None:
        outer, self.watchdog.callback = self.watchdog.callback, request
        try:
            value = self._callbacks[request["target"]](*request["args"], **request["kwargs"])
            self._channel.send({"value": value})
        except (Hangup, Stopped) as error:
            raise Hangup from error
        except Exception as error:
            self._channel.send({"error": _described(error)})
        finally:
            self.watchdog.callback = outer

    def _export(self, value: Any) -> tuple[str, Any]:
        if isinstance(value, Remote) and value._link is self:
            return "yours", value._number
        if callable(value):
            self._callbacks.append(value)
            return "mine", len(self._callbacks) - 1
        if sdk.is_model(value):
            return "model", [type(value).__name__, value.to_dict()]
        if type(value).__module__.startswith("anthropic"):
            return "client", endpoints_of(value)
        fields = dataclass_fields(value)
        # Only frozen ones, so that a mock or a log is never handed over by accident.
        if fields is not None and value.__dataclass_params__.frozen:
            return "record", fields
        raise TypeError(f"A {type(value).__name__} cannot be passed to the student's module.")

    def _adopt(self, kind: str, payload: Any) -> Any:
        if kind == "yours":
            return self._callbacks[payload]
        number, label = payload
        return Remote(self, int(number), str(label))


def _described(error: Exception) -> dict[str, Any]:
    """What a callback raised. The student's own exception goes back as the kind that it was."""
    if isinstance(error, Broken):
        return {"kinds": ["BrokenDefinition"], "message": str(error), "status": None}
    if isinstance(error, StudentError):
        return {"kinds": error.kinds, "message": error.message, "status": error.status}
    kinds = [kind.__name__ for kind in type(error).__mro__]
    status, message = sdk.failure(error) or (None, str(error))
    return {"kinds": kinds, "message": message, "status": status}


def _shut_down(process: Process, watchdog: Watchdog) -> None:
    watchdog.dismissed.set()
    process.stop()
    for pipe in (process.reader, process.writer):
        with suppress(OSError):
            pipe.close()
