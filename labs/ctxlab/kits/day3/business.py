"""An invented business for exercise 3.3: last month's log, and next month's questions.

The seed draws every name and value, and where each field stands. The sizes of the fields and how
often they are asked about are the same in every business, so no answer passes or fails by luck.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Literal, NamedTuple

from ctxlab.billing import cost, make_usage
from ctxlab.kits.data_files import kit_data
from ctxlab.messages import Message, assistant, to_json, tool_result, tool_use, user
from ctxlab.shop.seeded import Seed, SeededRandom
from ctxlab.tokens import count_text

LATER_REQUESTS = 10
"""How many requests read a result from the cache, after the one that writes it."""


class _Kind(NamedTuple):
    form: Literal["code", "text", "list"]
    size: int
    """Characters of a code, sentences of a text, or entries of a list."""
    last_month: int = 0
    next_month: int = 0


# The fields of one tool, and the questions about each: 20 last month, and 40 next month.
_KINDS = [
    *(_Kind("code", *row) for row in [(6, 5, 9), (10, 4, 7), (14, 2, 3), (8, 1, 2)]),
    *(_Kind("code", size, 0, 2) for size in (8, 16, 26)),
    *(_Kind("code", size) for size in (6, 12, 48)),
    *(_Kind("text", 6, *asked) for asked in [(6, 12), (1, 1), (1, 0), (0, 0), (0, 0)]),
    _Kind("list", 16),
]
_CONVERSATIONS = sum(kind.last_month for kind in _KINDS)

Style = Mapping[str, Sequence[str]]
"""Words and formats, as in data/business.toml."""
LESSON: Style = kit_data("day3", "business")


@dataclass(frozen=True)
class Field:
    tool: str
    path: str
    kind: _Kind
    format: str

    def value(self, rng: SeededRandom) -> Any:
        form, size = self.kind.form, self.kind.size
        if form == "code":
            return rng.code(self.format)
        if form == "text":
            return rng.code(" ".join(rng.shuffled(self.format.splitlines())[:size]))
        return [rng.code(self.format) for _ in range(size)]


class Row(NamedTuple):
    tool: str
    path: str
    tokens: int
    asked_last_month: int
    asked_next_month: int
    kept: bool


@dataclass
class Month:
    """What follows from a choice of fields."""

    rows: list[Row]

    @property
    def answered(self) -> float:
        """The share of the questions whose field was kept."""
        asked = sum(row.asked_next_month for row in self.rows)
        return sum(row.asked_next_month for row in self.rows if row.kept) / asked

    @property
    def bill(self) -> float:
        """Dollars for the month's results. A dropped field still costs its path, in the notice."""
        sizes = (row.tokens if row.kept else count_text(f"{row.path}, ") for row in self.rows)
        tokens = sum(sizes) * sum(kind.next_month for kind in _KINDS)
        return cost(make_usage(write_5m=tokens, read=LATER_REQUESTS * tokens))

    @property
    def bill_share(self) -> float:
        """The bill, as a share of the bill with nothing trimmed."""
        return self.bill / Month([row._replace(kept=True) for row in self.rows]).bill


class Business:
    """Three tools that answer with JSON, and one that answers with plain text."""

    def __init__(self, seed: Seed = 1, style: Style = LESSON) -> None:
        self._seed, self._style = seed, style
        rng, self._pick = SeededRandom(seed, "names"), SeededRandom(seed, "style").pick
        *things, other = rng.shuffled(style["things"])[:4]
        self.tools = [f"{rng.pick(style['verbs'])}_{thing}" for thing in things]
        self.text_tool = f"update_{other}"
        self._fields: list[Field] = []
        for tool in self.tools:
            names = rng.shuffled(map("_".join, product(style["topics"], style["endings"])))
            places = ["", "", *(f"{group}." for group in rng.shuffled(style["topics"])[:2])]
            # One format for a tool's texts, so that the one in demand costs what the others do.
            formats = {"text": [self._pick(style["texts"])], "list": list(style["entries"])}
            for kind in rng.shuffled(_KINDS):
                formats["code"] = [c for c in style["codes"] if kind.size - len(c) in (0, 1)]
                path = rng.pick(places) + names.pop()
                self._fields.append(Field(tool, path, kind, self._pick(formats[kind.form])))

    @cached_property
    def log(self) -> list[list[Message]]:
        """Last month's conversations. Each asks one question of each tool."""
        rng = SeededRandom(self._seed, "log")
        log: list[list[Message]] = [[] for _ in range(_CONVERSATIONS)]
        for tool in self.tools:
            asked = [f for f in self._fields if f.tool == tool for _ in range(f.kind.last_month)]
            for messages, field in zip(log, rng.shuffled(asked), strict=True):
                messages += self._turn(field, rng)
        return log

    def next_month(self, chosen: Mapping[str, Sequence[str]]) -> Month:
        """The month after the log, with the results trimmed to these fields."""
        rng, rows = SeededRandom(self._seed, "month"), []
        for field in self._fields:
            tokens = count_text(f'"{field.path.rpartition(".")[2]}":{to_json(field.value(rng))},')
            paths = chosen.get(field.tool, [field.path])
            kept = any(f"{field.path}.".startswith(f"{path}.") for path in paths)
            asked = field.kind.last_month, field.kind.next_month
            rows.append(Row(field.tool, field.path, tokens, *asked, kept))
        return Month(rows)

    def _turn(self, asked: Field, rng: SeededRandom) -> list[Message]:
        """The agent quotes the field in its reply, or passes it on to another tool."""
        values = {field: field.value(rng) for field in self._fields if field.tool == asked.tool}
        record: dict[str, Any] = {}
        for field, value in values.items():
            group, _, name = field.path.rpartition(".")
            (record.setdefault(group, {}) if group else record)[name] = value
        about, words = rng.code("N-%####"), asked.path.rpartition(".")[2].replace("_", " ")
        messages = _call(asked.tool, {"number": about}, to_json(record), rng)
        if asked.kind.form == "code" and rng.chance(0.4):
            messages += _call(self.text_tool, {"value": values[asked]}, "Updated.", rng)
            say, reply = self._pick(self._style["requests"]), "Done."
        else:
            say = self._pick(self._style["questions"])
            reply = self._pick(self._style["answers"]).format(value=values[asked])
        return [user(say.format(field=words, number=about)), *messages, assistant(reply)]


def _call(tool: str, arguments: dict[str, Any], result: str, rng: SeededRandom) -> list[Message]:
    call_id = rng.code("toolu_" + "*" * 8)
    return [assistant([tool_use(call_id, tool, arguments)]), user([tool_result(call_id, result)])]
