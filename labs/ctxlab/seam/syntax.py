"""Confine each syntax error to the function, method or statement that holds it."""

import re
import warnings
from typing import NamedTuple

MAX_SYNTAX_ERRORS = 20
RAISE = "__did_not_load__"
"""The function that the stand-in for a broken definition calls. The loader provides it."""

_STATEMENT = re.compile(r"@|(?!(?:else|elif|except|finally|return)\b)[A-Za-z_]")
_DEFINITION = re.compile(r"([ \t]*)(?:@|(?:async +)?(def|class) +(\w+))")
_ASSIGNED = re.compile(r"(?m)^(\w+) *(?::[^=\n]+)?=(?!=)")


class Fault(NamedTuple):
    problem: str
    names: list[str]
    """Those that may be missing because of it. If there are none, any name may be."""


def without_syntax_errors(source: str, file_name: str) -> tuple[str, list[Fault]]:
    """Source that compiles, with each line where it was, and the errors that were taken out.

    A broken function becomes one that raises its error. So no part of it runs, and it still
    replaces an earlier function of the same name.
    """
    lines = source.split("\n")
    faults: list[Fault] = []
    while error := _error_in(lines):
        line = min(error.lineno or len(lines), len(lines))
        problem = f"{file_name}, line {line}: {type(error).__name__}: {error.msg}"
        if error.lineno is None or len(faults) == MAX_SYNTAX_ERRORS:
            return "", [Fault(faults[0].problem if faults else problem, [])]
        start, indent = _start_of_broken(lines, line - 1, error)
        header = _header(lines, start)
        end = _end_of_broken(lines, max(start, header), line - 1, indent)
        defined = _DEFINITION.match(lines[header])
        if name := defined and defined[3]:
            stand_in, names = f"def {name}(*args, **kwargs): {RAISE}({problem!r})", [name]
        else:
            names = _ASSIGNED.findall("\n".join(lines[start:end]))
            stand_in = "".join(f"{name} = None; del {name}; " for name in names) + "pass"
        lines[start:end] = [indent + stand_in] + [""] * (end - start - 1)
        faults.append(Fault(problem, names or [""]))
    return "\n".join(lines), faults


def _error_in(lines: list[str]) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            # Parsing alone would accept a `return` that has slipped out of its function.
            compile("\n".join(lines), "<module>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    except ValueError:
        return SyntaxError("the file holds null bytes; save it again as UTF-8")
    return None


def _starts(lines: list[str]) -> list[tuple[int, str]]:
    """Each line that may begin a top-level statement or a method, with its indentation."""
    found, in_class, method_indent = [], False, None
    for number, line in enumerate(lines):
        definition = _DEFINITION.match(line)
        if _STATEMENT.match(line):
            found.append((number, ""))
            if definition:
                in_class, method_indent = definition[2] == "class", None
        elif definition and in_class and definition[1] == (method_indent or definition[1]):
            method_indent = definition[1]
            found.append((number, definition[1]))
    return found


def _start_of_broken(lines: list[str], at: int, error: SyntaxError) -> tuple[int, str]:
    """The last start above which everything compiles."""
    is_misplaced = re.search("unexpected indent|unindent|outside (function|loop)", error.msg)
    sound = (
        (number, indent)
        for number, indent in reversed(_starts(lines[: at + 1]))
        if not _error_in([*lines[:number], f"{indent}pass"])
    )
    nearest = next(sound, (0, ""))
    if is_misplaced and _DEFINITION.match(lines[at]):
        return at, nearest[1]
    if is_misplaced and not _DEFINITION.match(lines[nearest[0]]):
        # A line that has lost its indentation belongs to the function above it.
        for number, indent in sound:
            if _DEFINITION.match(lines[number]):
                return number, indent
            if not any(line.strip() for line in lines[number + 1 : nearest[0]][-2:] or ["-"]):
                break
    return nearest


def _header(lines: list[str], start: int) -> int:
    """The line after any decorators."""
    rest = range(start, len(lines))
    return next((number for number in rest if not lines[number].lstrip().startswith("@")), start)


def _end_of_broken(lines: list[str], header: int, at: int, indent: str) -> int:
    """The next definition, or the first of the sound statements that stand before it."""
    following = ((n, _DEFINITION.match(lines[n])) for n in range(header + 1, len(lines)))
    end = next((n for n, found in following if found and len(found[1]) <= len(indent)), len(lines))
    first = max(header, at if at < end else 0) + 1
    rest = (n for n in range(first, end) if _STATEMENT.match(lines[n]))
    return next((n for n in rest if not _error_in(lines[n:end])), end)
