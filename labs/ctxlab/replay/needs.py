"""What each step used that a call could fetch again, and whether a request holds it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from ctxlab.core.conversation import Conversation
from ctxlab.messages import THINKING, Block, Message, blocks_in, named_values, readable

IDENTIFIERS, EDIT_TARGETS = "identifiers", "edit targets"

BOOKKEEPING = re.compile(r"(?i)todo|plan|think|task_?(create|update)|tool_?search")
_QUOTED_BY_EDIT = re.compile(r"(?i)old_?(string|text|str)")
_COMMAND = ("command", "cmd")
_IDENTIFIER = re.compile(r"(?=.*[\d/.@])[\w~/.@:+#=?&%-]{4,200}")
_IN_COMMAND = re.compile(
    r"(?<![\w/.*-])(?:[\w~.-]*/)+[\w.-]+\.[a-z]\w*\b|\b(?=\d*[a-f])[\da-f]{7,40}\b"
)
# Comments, inline documents, and quoted patterns or scripts.
_NOT_OPERANDS = re.compile(r"""(?ms)^\s*#.*?$|<<.*|'[^']*'|"(?:[^"\\]|\\.)*\"""")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?:→|\t|[:-](?!\d))")
_SHORTEST_TARGET = 10
_MOST_PIECES = 4


class Need(NamedTuple):
    """Text that a step needs word for word."""

    kind: str
    value: str
    pieces: tuple[str, ...]
    """Its parts, where they were told apart. A request must hold each."""

    def __str__(self) -> str:
        return self.value


def needs_of(conversation: Conversation) -> dict[int, list[Need]]:
    """For each step, what its calls took from earlier messages."""
    schemas = {tool["name"]: tool.get("input_schema") for tool in conversation.tools}
    needs: dict[int, list[Need]] = {step: [] for step in conversation.steps}
    earlier, commands = bytearray(), set[str]()

    def was_told(text: str) -> bool:
        return earlier.rfind(text.encode("utf-8", "replace")) >= 0

    for at, message in enumerate(conversation.messages):
        found: list[Need] = []
        for call in blocks_in([message], "tool_use"):
            if BOOKKEEPING.search(call["name"]):
                continue
            for target in map(without_line_numbers, _edit_targets(call)):
                if pieces := _told_in_pieces(target, was_told):
                    found.append(Need(EDIT_TARGETS, target, pieces))
            values = _identifiers(call, schemas.get(call["name"]), commands)
            told = (v for v in values if v not in conversation.system and was_told(v))
            found += [Need(IDENTIFIERS, value, (value,)) for value in told]
        if at in needs:
            needs[at] += dict.fromkeys(found)
        earlier += (searchable_text([message]) + "\0").encode("utf-8", "replace")
    return needs


def _edit_targets(call: Block) -> Iterator[str]:
    """The old text of each replacement, and of each hunk of a patch."""
    for name, value in _leaves(call["input"]):
        if _QUOTED_BY_EDIT.fullmatch(name):
            yield str(value).strip("\n")
        elif isinstance(value, str) and "*** Begin Patch" in value:
            kept = (line for line in value.split("\n") if not line.startswith("+"))
            for is_old, lines in groupby(kept, lambda line: line.startswith((" ", "-"))):
                if is_old:
                    yield "\n".join(line[1:] for line in lines).strip("\n")


def _told_in_pieces(target: str, was_told: Callable[[str], bool]) -> tuple[str, ...]:
    """An edit may quote text that was partly read, and partly written by an earlier edit."""
    if len(target.strip()) < _SHORTEST_TARGET:
        return ()
    if was_told(target):
        return (target,)
    pieces: list[str] = []
    for line in target.split("\n"):
        if pieces and was_told(joined := f"{pieces[-1]}\n{line}"):
            pieces[-1] = joined
        elif len(pieces) < _MOST_PIECES and was_told(line):
            pieces.append(line)
        else:
            return ()
    return tuple(pieces)


def _identifiers(call: Block, schema: Any, commands: set[str]) -> Iterator[str]:
    """Without a schema, a plain word may be a fixed choice and a number a size: neither counts."""
    choices = {str(value) for name, value in _leaves(schema) if name in ("enum", "const")}
    arguments = list(_leaves(call["input"]))
    if command := " ".join(str(value) for name, value in arguments if name in _COMMAND):
        if command not in commands and "*** Begin Patch" not in command:
            yield from _IN_COMMAND.findall(_NOT_OPERANDS.sub(" ", command))
        commands.add(command)
        return
    for name, value in arguments:
        text = str(value)
        if "*** Begin Patch" in text:
            yield from re.findall(r"(?m)^\*\*\* Update File: (.+)", text)
        elif re.match("(?i)old|new|content", name) or text in choices:
            continue
        elif (isinstance(value, str) and _IDENTIFIER.fullmatch(text)) or (
            schema and 4 <= len(text) <= 40 and "\n" not in text
        ):
            yield text


def missing(messages: list[Message], needs: Sequence[Need]) -> list[Need]:
    """The needs that these messages do not hold."""
    text = searchable_text(messages) if needs else ""
    return [need for need in needs if not all(piece in text for piece in need.pieces)]


def searchable_text(messages: Iterable[Message]) -> str:
    """All but thinking and line numbers. Arguments stand without the escapes of JSON."""
    return "\0".join(
        without_line_numbers(text)
        for block in blocks_in(messages)
        if block["type"] not in THINKING
        for text in (
            [str(value) for _, value in _leaves(block["input"])]
            if block["type"] == "tool_use"
            else [readable(block)]
        )
    )


@lru_cache(maxsize=1 << 12)
def without_line_numbers(text: str) -> str:
    """A file as it is, from the listing that a tool gives of it."""
    return _LINE_NUMBER.sub("", text)


def _leaves(data: Any) -> Iterator[tuple[str, Any]]:
    return (pair for pair in named_values(data) if not isinstance(pair[1], bool))
