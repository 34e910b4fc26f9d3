"""How the scripted agent decides its next move from one request. `agent` runs the loop.

The story stands in for a model's skill: it says what a good answer to each request needs. Whether
the agent has those things is read from the request alone, and nothing is remembered between two.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ctxlab.facts import CUSTOMER, Fact, missing
from ctxlab.messages import (
    Block,
    Message,
    Request,
    as_blocks,
    blocks_in,
    readable,
    text_of,
    tool_use,
    user,
)
from ctxlab.shop.stories import Planted, Story, ToolCall

Use = tuple[str, dict[str, Any]]


@dataclass
class Move:
    kind: str
    about: list[str] = field(default_factory=list)
    text: str = ""
    uses: list[Use] = field(default_factory=list)
    turn: int | None = None
    """The turn that it takes itself to be in."""
    wanted: list[str] = field(default_factory=list)
    """The customer's sentences that it asks to hear again."""

    def blocks(self, number: int) -> list[Block]:
        """As the content of a reply. `number` counts the replies, so that each call's id is new."""
        return as_blocks(self.text) + [
            tool_use(f"toolu_{number:04}_{index}", name, dict(arguments))
            for index, (name, arguments) in enumerate(self.uses)
        ]


def next_move(request: Request, story: Story, rules: Mapping[str, str]) -> Move:
    said = [text_of(message["content"]) for message in request["messages"]]
    everything = "\n".join(said)
    for number in reversed(range(len(story.turns))):
        say = story.turns[number].say
        if say in everything:
            start = max((i for i, text in enumerate(said) if say in text), default=0)
            move = _View(request, story, number, start).decide(rules)
            move.turn = number
            return move
    return Move("lost", text="Sorry, I have lost track. What would you like me to do?")


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _loaded_tools(request: Request) -> set[str]:
    names = {tool["name"] for tool in request.get("tools", []) if not tool.get("defer_loading")}
    for block in blocks_in(request["messages"]):
        if block["type"] == "tool_addition":
            names.add(block["tool"].get("name"))
        for part in as_blocks(block.get("content")):
            if part["type"] == "tool_reference":
                names.add(part["tool_name"])
    return names


class _View:
    """One request, as seen in one turn, which began at the message `start`."""

    def __init__(self, request: Request, story: Story, number: int, start: int) -> None:
        self.request, self.story, self.number = request, story, number
        self.turn = story.turns[number]
        self.context: list[Message] = [user(request.get("system", "")), *request["messages"]]
        self.tools = _loaded_tools(request)
        calls = blocks_in(request["messages"][start:], "tool_use")
        self.tried: list[Use] = [(block["name"], block["input"]) for block in calls]

    def decide(self, rules: Mapping[str, str]) -> Move:
        return (
            self.get_rules(rules)
            or self.act()
            or self.check_results()
            or self.take_notes()
            or Move("answered", text=self.turn.reply)
        )

    def get_rules(self, rules: Mapping[str, str]) -> Move | None:
        if not self.turn.rules:
            return None
        seen = _squeezed("\n".join(map(readable, blocks_in(self.context))))
        absent = [name for name in self.turn.rules if _squeezed(rules[name]) not in seen]
        if not absent:
            return None
        index = seen + str([t for t in self.request.get("tools", []) if t["name"] == "load_rule"])
        uses: list[Use] = [("load_rule", {"name": name}) for name in absent]
        hopeless = [
            name
            for name, use in zip(absent, uses, strict=True)
            if "load_rule" not in self.tools or name not in index or use in self.tried
        ]
        if hopeless:
            return Move("no_rule", hopeless, "I know of no rule for this, so I have had to guess.")
        return Move("loaded_rule", absent, uses=uses)

    def act(self) -> Move | None:
        pending = [call for call in self.turn.calls if not self.times(call)]
        if self.turn.calls and not pending:
            return None
        return self.get_facts() or (self.call("called", pending) if pending else None)

    def get_facts(self) -> Move | None:
        lost = missing(self.context, self.turn.needs)
        if not lost:
            return None
        if "read_notes" in self.tools and ("read_notes", {}) not in self.tried:
            return Move("read_notes", list(map(str, lost)), uses=[("read_notes", {})])
        sources = {fact: self.origin(fact).source for fact in lost}
        if told := {fact: source for fact, source in sources.items() if isinstance(source, str)}:
            wanted = " and ".join(map(_named, told))
            text = f"Sorry, I no longer have {wanted}. Could you tell me again?"
            return Move("asked_again", list(map(str, told)), text, wanted=list(told.values()))
        return self.refetch(lost, [s for s in sources.values() if isinstance(s, ToolCall)], tries=1)

    def check_results(self) -> Move | None:
        lost = missing(self.context, self.turn.reads)
        calls = [call for call in self.turn.calls if any(f.entity in call.result for f in lost)]
        return self.refetch(lost, calls or self.turn.calls, tries=2) if lost else None

    def refetch(self, lost: list[Fact], calls: list[ToolCall], tries: int) -> Move:
        about = list(map(str, lost))
        if any(self.times(call) >= tries for call in calls):
            return Move("no_fact", about, f"I looked again, but cannot see {_named(lost[0])}.")
        return self.call("refetched", calls, about)

    def call(self, kind: str, calls: list[ToolCall], about: list[str] | None = None) -> Move:
        absent = [call.tool for call in calls if call.tool not in self.tools]
        if not absent:
            uses = [(call.tool, call.arguments) for call in calls]
            uses = [use for index, use in enumerate(uses) if use not in uses[:index]]
            text = "" if about else self.turn.preamble
            return Move(kind, about or [name for name, _ in uses], text, uses)
        for query in (self.turn.say, absent[0].replace("_", " ")):
            use = ("search_tools", {"query": query})
            if "search_tools" in self.tools and use not in self.tried:
                return Move("searched", absent[:1], uses=[use])
        return Move("no_tool", absent[:1], "Sorry, I have no tool that can do that.")

    def take_notes(self) -> Move | None:
        if "write_note" not in self.tools:
            return None
        new = [planted.fact for planted in self.story.planted if planted.turn == self.number]
        unseen = missing(self.context, new)
        uses: list[Use] = [
            ("write_note", {"entity": fact.entity, "field": fact.field, "value": fact.value})
            for fact in new
            if fact not in unseen
        ]
        uses = [use for use in uses if use not in self.tried]
        return Move("wrote_notes", [use[1]["field"] for use in uses], uses=uses) if uses else None

    def times(self, call: ToolCall) -> int:
        return self.tried.count((call.tool, call.arguments))

    def origin(self, fact: Fact) -> Planted:
        return next(planted for planted in self.story.planted if planted.fact == fact)


def _named(fact: Fact) -> str:
    name = fact.field.replace("_", " ")
    return f"your {name}" if fact.entity == CUSTOMER else f"the {name} for {fact.entity}"
