"""Day 1's conversation: a customer asks after a late parcel, and the agent makes three calls.

It was worded until day 1's estimator gave the counts that the lesson works with.
"""

import json
from pathlib import Path
from typing import Any

from ctxlab.messages import Message, Request, blocks_in, to_json, tool_result, user
from ctxlab.models import MODEL

WINDOW = 8_000
"""Small on purpose, so that a short conversation can fill it."""

# What the reference estimator gives. A test keeps these true.
_ESTIMATES = {"system": 280, "tools": 308, "history": 218, "tool_results": 2191}
_ESTIMATE_OF_EIGHT_TOOLS = 731


def authored() -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_suffix(".json").read_bytes()))


def blocks(tools: int = 3) -> dict[str, Any]:
    """The conversation's four blocks, with the first `tools` of the shop's eight tools."""
    day_data = authored()
    return {
        "system": "\n".join(day_data["system"]),
        "tools": day_data["tools"][:tools],
        "history": day_data["history"],
        "tool_results": [
            tool_result(call["id"], to_json(day_data["results"][call["name"]]))
            for call in blocks_in(day_data["history"], "tool_use")
        ],
    }


def request(tools: int = 3) -> Request:
    """The request that the agent sends after its third call."""
    parts = blocks(tools)
    question, first_call, more_calls, afterthought = parts["history"]
    order, parcel, cups = parts["tool_results"]
    messages: list[Message] = [question, first_call, user([order]), more_calls]
    messages.append(user([parcel, cups, *afterthought["content"]]))
    return {
        "model": MODEL,
        "system": parts["system"],
        "tools": parts["tools"],
        "messages": messages,
    }


def recorded_estimate(block: Any) -> int:
    """Stands in for exercise 1.2 on this conversation's blocks, so that 1.3 can pass without it."""
    known = [(part, _ESTIMATES[name]) for name, part in blocks().items()]
    for part, estimate in [*known, (blocks(8)["tools"], _ESTIMATE_OF_EIGHT_TOOLS)]:
        if block == part:
            return estimate
    raise ValueError("call `estimate` on a whole block, exactly as you were given it")
