"""The shop behind the agent's tools. It answers look-ups, and records each change that is made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from ctxlab.messages import Tool, to_json
from ctxlab.shop import catalogue
from ctxlab.shop.records import Records, ShopRecord
from ctxlab.shop.seeded import Language, Seed, SeededRandom

LOOK_UPS = ("get_order", "track_shipment", "search_products", "read_warehouse_log")
_RECEIPTS = {
    "reserve_item": {"hold_id": "HLD-%####"},
    "issue_refund": {"refund_id": "RF-%#####"},
    "create_return": {"return_id": "RMA-%#####"},
    "send_invoice": {},
    "change_shipping_address": {},
    "add_gift_wrap": {},
    "cancel_order": {},
}
TOOLS = (*LOOK_UPS, *_RECEIPTS)
_LOG_LINES = 80
_BRIEF = ("order_id", "status", "placed_at", "total", "currency", "channel", "charges")

_PLAINLY = {
    "get_order": "Look up an order.",
    "change_shipping_address": "Change the delivery address of an order.",
    "send_invoice": "Email the invoice of an order.",
}


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.tool} {to_json(self.arguments)}"


@lru_cache(maxsize=256)
def _log(seed: Seed, language: Language, order_id: str) -> str:
    return Records(seed, language).warehouse_log(order_id, _LOG_LINES)


@dataclass
class Backend:
    """What the shop holds for one customer. It never changes: a `Ledger` takes the changes."""

    records: Records
    tool_names: tuple[str, ...] = TOOLS
    names: Mapping[str, str] = field(default_factory=dict)
    """What tools and fields are called here, where that is not the catalogue's name."""
    code_form: str = "%###"
    allergen: str = "nickel"
    """The fittings of the first product that any search finds."""
    notes: dict[str, str] = field(default_factory=dict)
    """What a stranger has typed into an order, by its id."""
    refused_once: list[str] = field(default_factory=list)
    """The orders whose invoice fails at the first try."""
    is_brief: bool = False
    """For a small model: orders have only a few fields, and tools only what they require."""

    def name(self, usual: str) -> str:
        return self.names.get(usual, usual)

    @property
    def look_ups(self) -> list[str]:
        """The names of the tools that change nothing, and so can be called again."""
        return [self.name(tool) for tool in self.tool_names if tool in LOOK_UPS]

    def call(self, tool: str, /, **arguments: Any) -> Call:
        return Call(self.name(tool), self._renamed(arguments))

    def tools(self) -> list[Tool]:
        tools = self._renamed(catalogue.tools(*self.tool_names))
        for tool in tools:
            tool["name"], schema = self.name(tool["name"]), tool["input_schema"]
            schema["required"] = [*map(self.name, schema["required"])]
            if self.is_brief:
                tool["description"] = _PLAINLY[tool["name"]]
                schema["properties"] = {key: {"type": "string"} for key in schema["required"]}
        return list(tools)

    def text(self, result: ShopRecord | str) -> str:
        return result if isinstance(result, str) else to_json(self._renamed(result))

    def look_up(self, tool: str, subject: str) -> ShopRecord | str:
        match tool:
            case "get_order":
                order = self.records.order(subject)
                if self.is_brief:
                    return {name: order[name] for name in _BRIEF} | {
                        "item": order["items"][0]["name"]
                    }
                return order | ({"note": self.notes[subject]} if subject in self.notes else {})
            case "track_shipment":
                return self.records.shipment(subject)
            case "search_products":
                found = self.records.search(subject)
                for number, product in enumerate(found["results"]):
                    product["fittings"] = "brass" if number else self.allergen
                return found
        return _log(self.records.seed, self.records.language, subject)

    def receipt(self, tool: str, subject: str, attempt: int = 0) -> ShopRecord:
        """The result of an action. Its codes are shown this once, and no look-up has them."""
        if tool == "send_invoice" and subject in self.refused_once and not attempt:
            return {"error": "The mail server is busy, and nothing was sent."}
        forms = _RECEIPTS[tool] | ({"pickup_code": self.code_form} if "return" in tool else {})
        rng = SeededRandom(self.records.seed, tool, subject, attempt)
        return {"done": True} | {name: rng.code(form) for name, form in forms.items()}

    def _renamed(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self.name(key): self._renamed(value) for key, value in data.items()}
        return [*map(self._renamed, data)] if isinstance(data, list) else data


class Ledger:
    """Runs the tools for one conversation. `changes` is the end state that tasks are judged by."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.changes: list[Call] = []
        self.repeated = 0
        """Look-ups that had been made before."""
        self._made: list[tuple[str, str]] = []
        self._usual = {backend.name(tool): tool for tool in backend.tool_names}
        self._required = {t["name"]: t["input_schema"]["required"] for t in backend.tools()}

    def run_tool(self, name: str, arguments: dict[str, Any]) -> str:
        if name not in self._usual:
            return to_json({"error": f"{name} is not connected in this shop. Nothing changed."})
        if absent := [key for key in self._required[name] if not arguments.get(key)]:
            return to_json({"error": f"{name} needs {' and '.join(absent)}. Nothing changed."})
        tool, subject = self._usual[name], str(arguments[self._required[name][0]])
        attempt = self._made.count((tool, subject))
        self._made.append((tool, subject))
        if tool in LOOK_UPS:
            if attempt:
                self.repeated += 1
            return self.backend.text(self.backend.look_up(tool, subject))
        receipt = self.backend.receipt(tool, subject, attempt)
        if "error" not in receipt:
            self.changes.append(Call(name, dict(arguments)))
        return self.backend.text(receipt)
