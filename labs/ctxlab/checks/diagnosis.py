"""Turn whatever stopped a criterion into a failure that a student can act on."""

import ast
import builtins
import re
import reprlib
from functools import partial
from itertools import islice
from types import ModuleType
from typing import Any

from ctxlab.checks.asserts import failed_assert
from ctxlab.checks.exercise import Exercise
from ctxlab.checks.result import NOT_WRITTEN, Failure
from ctxlab.core.course import STARTER
from ctxlab.core.sdk import FIELDS
from ctxlab.core.thin_client import ThinClient
from ctxlab.errors import ApiError, Broken, StudentError, StudentFault, UserError
from ctxlab.seam.link import Call, Trace

_MAX_SHOWN = 900
_DIGITS = 4

NOT_A_DICT = (
    "As in the SDK, a reply and its blocks are objects, and not dicts. Write `block.type`, not "
    '`block["type"]`. Where you need dicts, use `reply.to_dict()["content"]`.'
)
_MODEL = f"({'|'.join(FIELDS)})"
_REPLY_AS_DICT = re.compile(
    rf"^TypeError: .*('{_MODEL}'|type {_MODEL} is not JSON)"
    rf"|'{_MODEL}' object has no attribute '(get|items|keys|values|pop)'"
)


class CheckerFault(UserError):
    """The graded cell or a criterion has a bug. It says nothing about the student's code."""


class _Brief(reprlib.Repr):
    def __init__(self, exact: bool, schemas: bool) -> None:
        super().__init__()
        self._exact, self._schemas = exact, schemas
        self.maxlevel, self.maxlist, self.maxdict, self.maxset = 7, 8, 8, 8
        self.maxstring = self.maxother = 160

    def repr_dict(self, value: dict[Any, Any], level: int) -> str:
        """Keys stay in the order that the student knows; the default sorts them."""
        if "input_schema" in value and not self._schemas:
            return f"<tool {value.get('name')}>"
        first = islice(value.items(), self.maxdict if level > 0 else 0)
        shown = [f"{key!r}: {self.repr1(item, level - 1)}" for key, item in first]
        return "{" + ", ".join(shown if len(shown) == len(value) else [*shown, "..."]) + "}"

    repr_AttributeDict = repr_dict

    def repr_float(self, value: float, level: int) -> str:
        short = round(value, _DIGITS)
        return repr(value) if self._exact or short in (value, 0) else f"{short:.{_DIGITS}f}…"

    def repr_function(self, value: Any, level: int) -> str:
        return f"<function {value.__name__.strip('<>')}>"

    repr_method = repr_function

    def repr_SimpleNamespace(self, value: Any, level: int) -> str:
        return f"<{', '.join(vars(value))}>"


def brief(value: Any, exact: bool = True, schemas: bool = True) -> str:
    shown = _Brief(exact, schemas).repr(value)
    return shown if len(shown) <= _MAX_SHOWN else f"{shown[:_MAX_SHOWN]} ..."


def diagnose(error: Exception, exercise: Exercise, trace: Trace) -> Failure:
    """Raises CheckerFault if the student is not to blame."""
    failure = _failure(error, exercise, trace)
    if failure.call and (raised := failure.call.raised):
        if raised is not error:
            failure.details |= _filled({"Raised": str(raised), "Where": "\n".join(raised.frames)})
        if advice := _advice_on_the_sdk(raised):
            # It comes first, as a criterion that met this error may have guessed at its cause.
            failure.message = f"{advice}\n{failure.message}"
            failure.mistake = advice
    return failure


def _advice_on_the_sdk(raised: StudentError) -> str | None:
    if _REPLY_AS_DICT.search(str(raised)):
        return NOT_A_DICT
    if "'dict' object has no attribute" in str(raised) and ".input." in "".join(raised.frames[-1:]):
        return 'As in the SDK, a call\'s `input` is a dict. Write `call.input["name"]`.'
    if raised.status in (408, 529) and "ApiError" not in raised.kinds:
        return (
            "A client raises the SDK's errors. `except anthropic.APIError` catches them, and "
            "`except ApiError` does not."
        )
    return None


def _failure(error: Exception, exercise: Exercise, trace: Trace) -> Failure:
    call = trace.last_call
    details = {"Input": as_typed(call)} if call else {}
    if isinstance(error, Broken):
        return Failure("stopped", str(error), "Your code has a syntax error.")
    if isinstance(error, StudentError):
        if error.unwritten:
            *others, last = (f"`{name}`" for name in exercise.names)
            names = f"{', '.join(others)} and {last}" if others else last
            message = f"Write {names} in {exercise.stem}.py, save it, and run this again."
            return Failure("unwritten", message, NOT_WRITTEN)
        # The student chooses a class's name, and could spell a hidden case with it.
        known = (k for k in error.kinds if k in ("ApiError", "APIError") or hasattr(builtins, k))
        kind = next(known, "an error")
        details["Where"] = "\n".join(error.frames)
        mistake = f"Your code raised {kind}."
        return Failure("error", f"Your code raised {error}", mistake, _filled(details), call)
    if isinstance(error, StudentFault):
        return Failure("stopped", str(error), "Your code did not load or finish.", details, call)

    if _is_bug_in_check(error, trace):
        raise CheckerFault(
            f"The check of {exercise.id} has a fault of its own, which is not in your code. "
            f"Tell your instructor. {type(error).__name__}: {error}"
        ) from error
    if call and call.returned == [None] and _must_return(call.function, exercise):
        mistake = "Your function returned None. Is a `return` missing?"
        message = mistake.replace("Your function", f"`{call.function}`")
        return Failure("wrong", message, mistake, details, call)

    if isinstance(error, AssertionError):
        message, mistake, evidence = _explain_assert(error)
    elif isinstance(error, ApiError):
        mistake, evidence = "The API refuses what your code returned.", {}
        message = f"{mistake} {error}"
    else:
        mistake, evidence = "What your code returned is not in the form that was asked for.", {}
        message = f"{mistake} Reading it gave {type(error).__name__}: {error}"
    if call and call.returned and "Actual" not in evidence:
        details["Returned"] = brief(call.returned[0])
    return Failure("wrong", message, mistake, details | evidence, call)


def _is_bug_in_check(error: Exception, trace: Trace) -> bool:
    """No value that the student returns can cause these."""
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        return True
    is_early = not (trace.last_call or trace.was_read or isinstance(error, AssertionError))
    return is_early or isinstance(error, NameError | ImportError | SyntaxError)


def _must_return(function: str, exercise: Exercise) -> bool:
    """Whether the starter's signature rules None out."""
    starter = ast.parse((STARTER / f"{exercise.stem}.py").read_bytes())
    results = [
        ast.unparse(node.returns or ast.Constant(None))
        for node in ast.walk(starter)
        if isinstance(node, ast.FunctionDef) and node.name == function.rpartition(".")[2]
    ]
    return bool(results) and not any(result.endswith("None") for result in results)


def _filled(details: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in details.items() if value}


def _explain_assert(error: AssertionError) -> tuple[str, str, dict[str, str]]:
    generic = "The result is not the one expected."
    failed = failed_assert(error)
    if failed is None:
        return str(error) or generic, generic, {}
    evidence = {}
    if failed.expectation is not None:
        path, actual, expected = _first_difference(failed.actual, failed.expected)
        # All the digits are shown only where the difference lies in them.
        exact = brief(actual, exact=False) == brief(expected, exact=False)
        evidence = {
            "First difference": path,
            "Expected": failed.expectation + brief(expected, exact),
            "Actual": brief(actual, exact),
        }
    message = str(error) or f"This does not hold: `{failed.source}`"
    return message, failed.fixed_text or generic, _filled(evidence)


def _first_difference(actual: Any, expected: Any, path: str = "") -> tuple[str, Any, Any]:
    """Descends into values that are too large to compare by eye."""
    if len(brief(expected)) < 150:
        return path, actual, expected
    if isinstance(actual, dict) and isinstance(expected, dict) and actual.keys() == expected.keys():
        keys = list(expected)
    elif isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        keys = list(range(len(expected)))
    else:
        keys = []
    for key in keys:
        if actual[key] != expected[key]:
            return _first_difference(actual[key], expected[key], f"{path}[{key!r}]")
    return path, actual, expected


def as_typed(call: Call) -> str:
    # Code that is given a client only passes its tools on, so their schemas would be noise.
    has_client = any(isinstance(v, ThinClient) for v in (*call.args, *call.kwargs.values()))
    typed = partial(brief, schemas=not has_client)
    arguments = [*map(typed, call.args), *(f"{k}={typed(v)}" for k, v in call.kwargs.items())]
    return f"{call.function}({', '.join(arguments)})"
