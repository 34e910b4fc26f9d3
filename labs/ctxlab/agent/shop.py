"""The shop as the student's agent sees it: rules, tools, logs of past work, and a clock."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ctxlab.kits.day2 import Workload, layers, rulebook
from ctxlab.messages import Block, Message, Request, to_json
from ctxlab.shop import catalogue
from ctxlab.shop.agent import LOAD_RULE
from ctxlab.shop.conversations import as_conversation
from ctxlab.shop.records import Records
from ctxlab.shop.script import Move, next_move
from ctxlab.shop.stories import Story, make_story

_BOOK = rulebook()
_RULE_TEXTS = {rule.name: rule.text for rule in _BOOK.rules}
_SECONDS_A_TURN = 40


@cache
def _past_conversations() -> list[list[Message]]:
    stories = (make_story(f"last-month-{n}", 40, "en", log_lines=20) for n in range(6))
    return [as_conversation(story).messages for story in stories]


def with_rules(story: Story) -> Story:
    """Each turn needs the general rules, and a rule about one of the tools that it calls."""
    general = [rule.name for rule in _BOOK.rules if rule.kind == "general"]
    topics = [rule for rule in _BOOK.rules if rule.kind in ("common", "rare")]
    for number, turn in enumerate(story.turns):
        tools = {call.tool for call in turn.calls}
        fitting = [rule.name for rule in topics if rule.entry.get("tool") in tools]
        turn.rules = general + ([fitting[number % len(fitting)]] if fitting else [])
    return story


@dataclass
class Shop:
    """One customer's visit. `story` holds the turns that the scripted model knows how to answer."""

    story: Story
    records: Records
    folder: Path
    """Where the agent may store results."""
    turn: int = 0
    moves: list[Move] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rules, self.rule_log = _BOOK.records, Workload(_BOOK).log
        self.tools, self.tool_log = [*catalogue.tools(), LOAD_RULE], _past_conversations()

    def prompt(self, verdicts: dict[str, Any] | None) -> list[dict[str, str]]:
        """The parts of the system prompt, once `triage` has kept, deferred or deleted each rule."""
        actions = {name: verdict[0] for name, verdict in verdicts.items()} if verdicts else None
        return [{"layer": "general", "text": _BOOK.prompt(actions)}]

    def clock(self) -> dict[str, str]:
        return layers.clock(self.turn * _SECONDS_A_TURN)

    def run_tool(self, name: str, arguments: dict[str, Any]) -> str:
        if (known := self.story.result_of(name, arguments, self.turn)) is not None:
            return known
        match name:
            case "load_rule":
                return _RULE_TEXTS.get(arguments["name"], "There is no such rule.")
            case "get_order":
                return to_json(self.records.order(arguments["order_id"]))
            case "track_shipment":
                return to_json(self.records.shipment(arguments["order_id"]))
            case "search_products":
                return to_json(self.records.search(arguments["query"]))
            case "read_warehouse_log":
                return self.records.warehouse_log(arguments["order_id"])
        return f"This shop is a simulation, and {name} changed nothing in it."

    def script(self, request: Request) -> list[Block]:
        """The mock's model. It knows the story only as far as the customer has come."""
        so_far = Story(self.story.name, self.story.turns[: self.turn + 1], self.story.planted)
        self.moves.append(move := next_move(request, so_far, _RULE_TEXTS))
        return move.blocks(len(self.moves))
