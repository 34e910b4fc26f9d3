"""What the shop's support team could put in a request, and questions whose answers are known."""

import re
from dataclasses import dataclass
from typing import Any

from ctxlab.kits.builder.packets import DAY, Item, Source
from ctxlab.kits.data_files import kit_data
from ctxlab.messages import Request, text_of
from ctxlab.shop.seeded import Seed, SeededRandom, data

NOW = 1_780_000_000.0
RULES = [
    "You are the support agent of Lantern & Loom.",
    "Never promise a refund of more than EUR 100. A person must approve it.",
    "Where two notices disagree, the later one holds.",
]


@dataclass
class Helpdesk:
    items: dict[str, list[Item]]
    """By source: the handbook, shipping notices, recent tickets, the account and the chat."""
    questions: list[dict[str, Any]]
    """Each has a "task", the strings that its answer "needs", and a "topic"."""

    @property
    def sources(self) -> dict[str, Source]:
        return {name: source_of(items) for name, items in self.items.items()}


def source_of(items: list[Item]) -> Source:
    """A source that offers the same items whatever the task."""
    return lambda task: items


def item(kind: str, content: str, days_old: float) -> Item:
    return {"kind": kind, "content": content, "time": NOW - days_old * DAY}


def helpdesk(seed: Seed = "lesson", tickets: int = 120) -> Helpdesk:
    """Old policies that still hold, notices that replace each other weekly, and fresh chatter."""
    rng, words = SeededRandom("helpdesk", seed), kit_data("builder", "helpdesk")
    things = [kind[:2] for goods in data("records")["range"] for kind in goods["kinds"]]
    notices: list[Item] = []
    handbook, chatter, questions = [], [], []
    for language in (0, 1):
        for thing in (names[language] for names in things):
            days = rng.pick([14, 21, 30, 45, 60])
            policy = words["policy"][language].format(thing=thing, days=days)
            handbook.append(item("evidence", policy, rng.between(200, 400)))
            task = words["ask_policy"][language].format(thing=thing)
            questions.append({"task": task, "needs": [policy], "topic": "returns"})
        for city in (names[language] for names in words["cities"]):
            for weeks in reversed(range(12)):
                number, days = 100 + len(notices), rng.between(5, 19)
                notice = words["notice"][language].format(number=number, city=city, days=days)
                notices.append(item("evidence", notice, 7 * weeks + rng.between(1, 6)))
            task = words["ask_notice"][language].format(city=city)
            questions.append({"task": task, "needs": [notice], "topic": "delivery"})
    for number in range(tickets):
        language = number % 2
        thing, city = rng.pick(things)[language], rng.pick(words["cities"])[language]
        form = rng.pick(words["tickets"])[language]
        ticket = form.format(number=5000 + number, thing=thing, city=city)
        chatter.append(item("evidence", ticket, rng.between(1, 72) / 24))
    chat = words["chat"]
    items = {
        "handbook": handbook,
        "notices": rng.shuffled(notices),
        "tickets": chatter,
        "account": [item("state", "Mei's order LL-204817 was delivered. Nothing is owed.", 0)],
        "chat": [item("history", line, (len(chat) - n) / 1440) for n, line in enumerate(chat)],
    }
    return Helpdesk(items, questions)


def quote_evidence(request: Request) -> str:
    """The lesson's scripted model. It reads out the first piece of evidence."""
    found = re.search(r"(?m)^## Evidence\n- (\[.*)", text_of(request["messages"][-1]["content"]))
    return f"The first piece of evidence says: {found[1]}" if found else "I was given no evidence."
