"""From bytes to JSON values, and from damage to a message that says where it is."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

import msgspec

from ctxlab.errors import UserError

Row = dict[str, Any]
T = TypeVar("T")

_NEXT_VALUE = re.compile(r"[^\s\ufeff\0]")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|\{')
_MOST_DAMAGED = 1000
_JSON_NAMES = {
    dict: "an object",
    list: "a list",
    str: "a string",
    int: "a whole number",
    float: "a fraction",
    bool: "true or false",
    type(None): "missing",
}


class DamageError(Exception):
    """A value that its format does not allow. `Source.locating` adds the file and line."""

    def __init__(self, cause: str, holder: Any = None) -> None:
        super().__init__(cause)
        self.holder = holder


def expect(value: Any, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        raise DamageError(
            f"{what} should be {_JSON_NAMES[kind]}, but is {_JSON_NAMES[type(value)]}"
        )
    return value


def required(row: Row, key: str, kind: type[T]) -> T:
    value = row.get(key)
    return value if type(value) is kind else expect(value, kind, f"`{key}`")


def optional(row: Row, key: str, kind: type[T]) -> T:
    """A field, or the empty value of its type where it is missing or null."""
    if type(value := row.get(key)) is kind:
        return value
    return kind() if value is None else expect(value, kind, f"`{key}`")


def count(row: Row, key: str, below: float = 1e12) -> int:
    value = row.get(key) or 0
    if type(value) is int and 0 <= value < below:
        return value
    if type(value) is not float or not 0 <= value < below or value % 1:
        raise DamageError(f"`{key}` should be a count, but is {json.dumps(value)[:40]}")
    return int(value)


def amount(row: Row, key: str) -> float:
    value = row.get(key) or 0
    if type(value) not in (int, float) or not 0 <= value < 1e12:
        raise DamageError(f"`{key}` should be an amount, but is {json.dumps(value)[:40]}")
    return float(value)


def time_of(row: Row) -> float | None:
    """A row's time in seconds. No total depends on it, so a bad one is no damage."""
    try:
        time = datetime.fromisoformat(row["timestamp"]).timestamp()
        return time if 0 < time < 10**10 else None
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return None


def each(values: Iterable[Any], what: str, read: Callable[[Row], T]) -> list[T]:
    """Read a list of objects, and say in which one any damage is."""
    found: list[T] = []
    for value in values:
        try:
            found.append(read(expect(value, dict, "it")))
        except DamageError as error:
            raise DamageError(f"{what} {len(found) + 1}: {error}", error.holder or value) from None
    return found


def _objects(value: Any) -> Iterator[Row]:
    """Every object in a JSON value, in the order of their opening braces."""
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            yield value
            waiting += reversed(value.values())
        elif isinstance(value, list):
            waiting += reversed(value)


class Source:
    """The JSON values in a file: one, or one after another."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self.notes: list[str] = []
        self._data = data
        self._reading = 0
        self._row: Any = None
        try:
            self.values: list[Any] = msgspec.json.Decoder().decode_lines(data)
        except (ValueError, RecursionError):
            self.values = [value for _, value in self._decode()]

    @cached_property
    def _text(self) -> str:
        # A crash can leave NULs where rows were about to be written.
        data = self._data
        encoding = json.detect_encoding(data.lstrip(b"\0") if data.startswith(b"\0" * 4) else data)
        return codecs.getincrementaldecoder(encoding)("replace").decode(data)

    def _decode(self) -> list[tuple[int, Any]]:
        """Each value with its offset. This is the slow way, which goes on after damage."""
        decode, end = json.JSONDecoder().raw_decode, 0
        values: list[tuple[int, Any]] = []
        damaged: list[int] = []
        first_error = None
        while found := _NEXT_VALUE.search(self._text, end):
            start = found.start()
            if "\0" in self._text[end:start]:
                damaged.append(self._text.index("\0", end))
            try:
                value, end = decode(self._text, start)
            except json.JSONDecodeError as error:
                cause = f"not valid JSON ({error.msg.removesuffix(' at')})"
                first_error = first_error or self._error(start if values else error.pos, cause)
                # One document that is spread over many lines has no next row to go on with.
                is_long = self._text.count("\n", start, error.pos) > 1
                is_document = is_long and not values and not self._is_row(error.pos)
                if is_document or len(damaged) >= _MOST_DAMAGED:
                    raise first_error from None
                damaged.append(start)
                end = self._text.find("\n{", start) + 1 or len(self._text)
                continue
            except (RecursionError, ValueError):
                raise self._error(start, "too deeply nested, or a number is too long") from None
            values.append((start, value))
        if first_error and not values:
            raise first_error
        if "\0" in self._text[end:]:
            damaged.append(end + self._text[end:].index("\0"))
        lines = [str(line) for line in dict.fromkeys(map(self._line, damaged[:10]))]
        if len(lines) == 1:
            self.notes.append(f"Line {lines[0]} is damaged or cut off, and was skipped.")
        elif lines:
            more = " and more" if len(damaged) > 10 else ""
            self.notes.append(f"Lines {', '.join(lines)}{more} are damaged, and were skipped.")
        return values

    def _is_row(self, offset: int) -> bool:
        try:
            return isinstance(json.loads(self._text[offset:].partition("\n")[0]), dict)
        except (ValueError, RecursionError):
            return False

    def _line(self, offset: int) -> int:
        return self._text.count("\n", 0, offset) + 1

    def _error(self, offset: int, cause: str) -> UserError:
        return UserError(f"{self.name}, line {self._line(offset)}: {cause}.")

    def rows(self) -> Iterator[Row]:
        """Each row of a log, which may also have been saved as one JSON list."""
        for index, value in enumerate(self.values):
            for row in value if isinstance(value, list) else [value]:
                self._reading, self._row = index, row
                yield row if type(row) is dict else expect(row, dict, "a row")

    def _offset(self, holder: Any) -> int:
        """Where an object starts, within the value that is being read. That may be many lines."""
        start = self._decode()[self._reading][0]
        braces = (
            m for m in _STRING_OR_BRACE.finditer(self._text, start) if m.end() == m.start() + 1
        )
        pairs = zip(_objects(self.values[self._reading]), braces, strict=False)
        return next((brace.start() for value, brace in pairs if value is holder), start)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Turn damage into a message with the line of the row that is being read."""
        try:
            yield
        except DamageError as error:
            raise self._error(self._offset(error.holder or self._row), str(error)) from None
        except RecursionError:
            raise self._error(self._offset(None), "too deeply nested") from None
