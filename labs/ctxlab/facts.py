"""The facts that a step of a conversation needs, and whether a request still holds them.

Messages hold a fact when, in one text block, tool call or tool result, all three are true:

1. **The current value** is there, whole: `4821` is not found in `48213`. An older value is not
   looked for, so it earns nothing and costs nothing.
2. **Its field is named** in the same sentence or line, at most 60 characters before the value or
   30 after it, with no other label (`total:`) in between. The name is the JSON key or the
   customer's own word for it. `door_code`, `door-code` and `Door code` are all the same.
3. **It belongs to the entity.** A value belongs to one id of the entity's kind (`LL-` for orders):
   the one in the innermost `{...}` that has one; failing that, the last one before it in its
   sentence, the first one after it in its sentence, the last one on an earlier line, or, in a tool
   result, the one in the call's arguments. Facts about the customer need no id.

Case and spacing do not matter. So the original messages count, and so do pruned JSON, a line such
as `LL-204817 carrier: DHL`, a list under a heading, and the customer's sentence quoted. A heap of
bare values does not, nor a value beside another order, nor a table that names fields only on top.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from ctxlab.messages import THINKING, Message, blocks_in, readable
from ctxlab.words import sentences

CUSTOMER = "customer"
"""The entity of facts about the person who is talking."""

_BEFORE, _AFTER = 60, 30
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")


@dataclass(frozen=True)
class Fact:
    entity: str
    field: str
    value: str
    aliases: tuple[str, ...] = ()
    """The customer's own words for the field."""

    def __str__(self) -> str:
        return f"{self.entity} {self.field}: {self.value}"


def missing(messages: Iterable[Message], facts: Iterable[Fact]) -> list[Fact]:
    """The facts that these messages do not hold. It reads the messages once for all of them."""
    lost = list(facts)
    if not lost:
        return lost
    calls: dict[str, str] = {}
    for block in blocks_in(messages):
        if block["type"] in THINKING:
            continue
        text = readable(block)
        if block["type"] == "tool_use":
            calls[block["id"]] = text
        call = calls.get(block.get("tool_use_id", ""), "")
        lost = [fact for fact in lost if not states(text, fact, call)]
        if not lost:
            break
    return lost


def states(text: str, fact: Fact, call: str = "") -> bool:
    """Whether one piece of text states the fact. `call` is the tool call that it answers."""
    text, value = _plain(text), _plain(fact.value)
    if value not in text:
        return False
    entity = _plain(fact.entity)
    for found in _whole(re.escape(value)).finditer(text):
        before = sentences(text[max(0, found.start() - 400) : found.start()])[-1]
        after = sentences(text[found.end() : found.end() + 400])[0]
        if not _names_field(before, after, fact):
            continue
        if entity == CUSTOMER:
            return True
        kind = _whole(re.sub(r"\d+", r"\\d+", re.escape(entity)))
        if next(_owners(kind, text, found.start(), before, after, _plain(call)), "") == entity:
            return True
    return False


@lru_cache(maxsize=1 << 13)
def _plain(text: str) -> str:
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text).replace("\\n", "\n")
    return re.sub(r"[ \t]{2,}", " ", text.lower().replace("_", " ").replace("：", ":"))


@lru_cache(maxsize=1 << 12)
def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9])(?<!\d\.)(?:{pattern})(?![a-z0-9]|\.\d)")


def _names_field(before: str, after: str, fact: Fact) -> bool:
    before, after = before.replace("-", " "), after.replace("-", " ")
    for name in (fact.field, *fact.aliases):
        name = _plain(name).replace("-", " ")
        # A name starts a word, so that "details" does not name an ETA. It may go on: "contacted".
        pattern = ("(?<![a-z])" if name.isascii() else "") + re.escape(name)
        *named, gap = re.split(pattern, before)
        # The field's own colon comes before any comma; a later one belongs to another label.
        if named and len(gap) <= _BEFORE and not re.search(r"[:=,;，；].*[:=]", gap):
            return True
        # After the value, a name with a colon of its own labels the next value instead.
        if re.match(rf"""[^:=,;，；]{{0,{_AFTER}}}{pattern}(?![\\"' ]*[:=])""", after):
            return True
    return False


def _owners(
    kind: re.Pattern[str], text: str, at: int, before: str, after: str, call: str
) -> Iterator[str]:
    """The ids that the value at this place could belong to, best first."""
    for ahead, behind in _enclosing_objects(text, at):
        yield from kind.findall(ahead)[-1:] or kind.findall(behind)[:1]
    yield from kind.findall(before)[-1:]
    yield from kind.findall(after)[:1]
    yield from kind.findall(text, 0, at)[-1:]
    yield from kind.findall(call)[:1]


def _enclosing_objects(text: str, at: int) -> Iterator[tuple[str, str]]:
    """Each `{...}` around a place, innermost first: its own text before and after the place."""
    ahead = _own_text(reversed(re.split(r"([{}])", text[:at])), "}", "{")
    behind = _own_text(re.split(r"([{}])", text[at:]), "{", "}")
    for pieces, opened in ahead:
        if opened:
            yield " ".join(reversed(pieces)), " ".join(next(behind, ([], False))[0])


def _own_text(pieces: Iterable[str], enter: str, leave: str) -> Iterator[tuple[list[str], bool]]:
    """Walk outwards, skipping nested objects. Cut-off JSON ends without its brace."""
    depth = 0
    own: list[str] = []
    for piece in pieces:
        if piece == leave and not depth:
            yield own, True
            own = []
        elif piece in (enter, leave):
            depth += 1 if piece == enter else -1
        elif not depth:
            own.append(piece)
    yield own, False
