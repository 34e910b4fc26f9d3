"""A carrier's booking tool, whose service accepts fewer strings than its schema does."""

import re
from datetime import date, timedelta
from typing import Any

from ctxlab.core.schemas import validator
from ctxlab.messages import Block, Request, Tool, text_of, tool_definition, tool_use
from ctxlab.shop.seeded import Seed, SeededRandom

Arguments = dict[str, Any]

# For each argument, the ways to write it. The first is the obvious one, and no carrier's.
_FORMS = {
    "shipment": ["LL-{order}", "SHP/LL{order}", "ll_{order}_out", "LL{order}-01"],
    "day": ["{day:%Y-%m-%d}", "{day:%d.%m.%Y}", "{day:%Y%m%d}", "{day:%d/%m/%y}"],
}


def fits(arguments: Arguments, tool: Tool) -> bool:
    """Whether these arguments are valid by the tool's schema."""
    return validator(tool["input_schema"])(arguments) is None


def _shape(value: Any) -> str:
    return re.sub(r"\d", "#", str(value))


def _ways(name: str, order: int = 204817, day: date = date(2026, 9, 17)) -> list[str]:
    return [form.format(order=order, day=day) for form in _FORMS[name]]


class Carrier:
    """Each seed gives a carrier with its own forms of id and date."""

    def __init__(self, seed: Seed = 1) -> None:
        self._seed = seed
        self._forms = {name: SeededRandom(seed, name).between(1, 3) for name in _FORMS}
        properties = {
            "shipment": {"type": "string", "description": "The shipment's reference."},
            "day": {"type": "string", "description": "The day of collection."},
            "service": {"type": "string", "enum": ["standard", "express"]},
            "parcels": {"type": "integer", "minimum": 1},
            "between": {"type": "string", "description": "The hours of collection."},
        }
        description = "Book a courier to collect a return."
        optional = ("service", "parcels", "between")
        self.tool = tool_definition("book_pickup", description, properties, optional)

    def rejects(self, arguments: Arguments) -> list[str]:
        """The arguments that are not in this carrier's form."""
        return [
            name
            for name, form in self._forms.items()
            if _shape(arguments.get(name)) != _shape(_ways(name)[form])
        ]

    def log(self) -> list[dict[str, Any]]:
        """Calls from a test account. Some were rejected, and some date from an older schema."""
        rng = SeededRandom(self._seed, "log")

        def call(slip: str = "", **options: Any) -> dict[str, Any]:
            order = rng.between(200_000, 999_999)
            day = date(2026, 8, 13) + timedelta(days=rng.between(0, 18))
            arguments = {
                name: _ways(name, order, day)[0 if name == slip else form]
                for name, form in self._forms.items()
            }
            return {"input": arguments | options, "accepted": not slip}

        hours = rng.pick(["0900-1200", "13:00/17:00", "08h-12h"])
        older = [call(service="economy", parcels=2), call(parcels="2", between=hours)]
        rejected = [call("day", service="express", parcels=1, between=hours), call("shipment")]
        usual = [call() for _ in range(8)] + [call(service="express") for _ in range(3)]
        rare = [call(between=hours), call(parcels=rng.between(2, 4))]
        return rng.shuffled(older + rejected) + rng.shuffled(usual + rare)


def copy_the_form(request: Request) -> list[Block]:
    """A scripted model. It writes values as the first example does, or else in the obvious way."""
    tool, asked = request["tools"][0], text_of(request["messages"][-1]["content"])
    example = (tool.get("input_examples") or [{}])[0]
    order = int(re.findall(r"LL-(\d+)", asked)[0])
    day = date(2026, 9, int(re.findall(r"(\d+) September", asked)[0]))
    arguments = {}
    for name in _FORMS:
        ways = _ways(name, order, day)
        arguments[name] = next((w for w in ways if _shape(w) == _shape(example.get(name))), ways[0])
    return [tool_use("toolu_pickup", tool["name"], arguments)]
