"""The channel that both processes speak: one JSON message a line."""

import json
from collections.abc import Callable, Iterator, MappingView
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from ctxlab.core.thin_client import ThinClient

MAX_MESSAGE_BYTES = 128 << 20
TAG = "__seam__"


class Hangup(Exception):
    """The other side is gone, or no longer speaks the protocol."""


class AttributeDict(dict[str, Any]):
    """A dataclass or a namespace that has crossed: a dict whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no {name!r} here, only {', '.join(self)}")
        return self[name]


class Channel:
    """`export` turns a value that is not data into a tagged pair; `adopt` does the reverse."""

    def __init__(
        self,
        reader: IO[bytes],
        writer: IO[bytes],
        export: Callable[[Any], tuple[str, Any]],
        adopt: Callable[[str, Any], Any],
    ) -> None:
        self._reader, self._writer = reader, writer
        self._export, self._adopt = export, adopt
        self.encode = json.JSONEncoder(default=self._tag, separators=(",", ":")).encode
        self._decode_tagged = json.JSONDecoder(object_hook=self._untag).decode

    def send(self, message: dict[str, Any]) -> None:
        line = self.encode(message).encode() + b"\n"
        try:
            self._writer.write(line)
            self._writer.flush()
        except (OSError, ValueError) as error:
            raise Hangup from error

    def receive(self) -> dict[str, Any]:
        try:
            line = self._reader.readline(MAX_MESSAGE_BYTES).decode()
            return dict(self._decode_tagged(line) if TAG in line else json.loads(line))
        except (OSError, ValueError, TypeError, LookupError, RecursionError) as error:
            raise Hangup from error

    def _tag(self, value: Any) -> dict[str, Any]:
        pair: tuple[str, Any]
        if isinstance(value, set | frozenset):
            pair = "set", sorted(value, key=repr)
        elif isinstance(value, bytes):
            pair = "bytes", value.hex()
        elif isinstance(value, Path):
            pair = "path", str(value)
        elif isinstance(value, ThinClient):
            pair = "client", value.endpoints
        elif isinstance(value, SimpleNamespace):
            pair = "record", vars(value)
        elif isinstance(value, Iterator | MappingView | range):
            pair = "plain", list(value)  # type: ignore[arg-type]
        else:
            pair = self._export(value)
        return {TAG: pair}

    def _untag(self, found: dict[str, Any]) -> Any:
        if TAG not in found:
            return found
        kind, payload = found[TAG]
        if kind in _DATA_TYPES:
            return _DATA_TYPES[kind](payload)
        return self._adopt(kind, payload)


def _hashable(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return frozenset(value) if isinstance(value, set) else value


_DATA_TYPES: dict[str, Callable[[Any], Any]] = {
    "set": lambda items: set(map(_hashable, items)),
    "bytes": bytes.fromhex,
    "path": Path,
    "client": lambda endpoints: ThinClient(*endpoints),
    "record": AttributeDict,
    "plain": lambda value: value,
}


def dataclass_fields(value: Any) -> dict[str, Any] | None:
    """A dataclass instance's fields, or None for anything else."""
    names = getattr(type(value), "__dataclass_fields__", None)
    return None if names is None else {name: getattr(value, name) for name in names}
