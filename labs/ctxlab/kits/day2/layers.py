"""The parts of a prompt in three layers, and a chat that sends them through the cache."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, cast

from ctxlab.billing import CACHE_READ, CACHE_WRITE, Usage
from ctxlab.kits.data_files import kit_data
from ctxlab.kits.day2.rules import OPENING, rulebook
from ctxlab.messages import Message, Request, assistant, text, user
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL
from ctxlab.shop import catalogue
from ctxlab.shop.conversations import TOOL_NAMES
from ctxlab.shop.records import Records
from ctxlab.shop.seeded import Seed, SeededRandom
from ctxlab.shop.stories import make_story
from ctxlab.tokens import count_rows

Part = dict[str, str]
Assemble = Callable[[list[Part], list[Message], str], dict[str, Any]]

TEAMS = ("Europe", "North America", "Asia")


def parts(seed: Seed = "day 2", team: str = "Europe", customer: Seed = 0) -> list[Part]:
    """Every part but the clock, in the order in which the shop's code has come to add them."""
    rules = [r.text for r in rulebook(seed).rules if r.kind in ("critical", "general", "common")]
    person = Records(f"{seed}/{customer}", "en")
    return [
        {"layer": "general", "text": OPENING},
        {"layer": "task", "text": f"The customer is {person.name}, account {person.customer_id}."},
        {"layer": "project", "text": kit_data("day2", "teams")[team]},
        {"layer": "general", "text": "\n".join(rules)},
    ]


def clock(seconds: float) -> Part:
    now = datetime(2026, 9, 14, 9) + timedelta(seconds=seconds)
    return {"layer": "task", "text": f"The time is {now:%Y-%m-%d %H:%M:%S}."}


def complete(assembled: Any) -> Request:
    """What an `assemble` returned, as a whole request with the team's tools."""
    base: Request = {"model": MODEL, "max_tokens": 300, "tools": catalogue.tools(*TOOL_NAMES)}
    return cast(Request, base | assembled)


@dataclass
class Chat:
    requests: list[Request]
    usages: list[Usage]

    @property
    def prefix_cost(self) -> float:
        """What tools and system prompt were billed, in tokens at the full price."""
        total = 0.0
        for request, usage in zip(self.requests, self.usages, strict=True):
            size = prefix_size(request)
            read = min(size, usage["cache_read_input_tokens"])
            written = min(size - read, usage["cache_creation_input_tokens"])
            total += CACHE_READ * read + CACHE_WRITE["5m"] * written + size - read - written
        return total


def prefix_size(request: Request) -> int:
    rows = count_rows(request | {"messages": []})
    return rows["tools"] + rows["system"]


def chat(
    assemble: Assemble, seed: Seed = "day 2", turns: int = 20, pause: int = 40, cache: bool = True
) -> Chat:
    """One customer, who writes every `pause` seconds. Each request's messages become the history.

    `cache` sets the request's own `cache_control`: a breakpoint after the last message.
    """
    api, fixed = MockAPI(), parts(seed)
    api.advance(SeededRandom(seed, "start").between(0, 30_000))
    history: list[Message] = []
    for turn in make_story(seed, turns).turns:
        request = complete(assemble([clock(api.now), *fixed], history, turn.say))
        api.create(**request | ({"cache_control": {"type": "ephemeral"}} if cache else {}))
        history = [*request["messages"], assistant(turn.reply)]
        api.advance(pause)
    return Chat([sent.request for sent in api.log], [reply["usage"] for reply in api.responses])


def chat_with_prompt(system: str, cache: bool) -> Chat:
    """The same chat under a system prompt that never changes. Each message has the time."""

    def with_time(given: list[Part], history: list[Message], say: str) -> dict[str, Any]:
        return {"system": system, "messages": [*history, user([text(given[0]["text"]), text(say)])]}

    return chat(with_time, cache=cache)
