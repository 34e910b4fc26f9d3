"""Small random requests, each with the four blocks that it splits into."""

from dataclasses import dataclass
from random import Random
from typing import Any

from ctxlab.kits import day1, day4
from ctxlab.messages import Request, as_blocks, blocks_in, text
from ctxlab.models import MODEL


@dataclass
class SampleRequest:
    request: Request
    blocks: dict[str, Any]


def sample(
    rng: Random, turns: int, *, calls: int = 1, mixed: bool = False, prefix: bool = True
) -> SampleRequest:
    """`calls` a turn; `mixed` puts text after the results; `prefix` adds system and tools."""
    messages = day4.sample(rng, [min(calls, 1)] * turns, calls=calls, mixed=mixed).messages
    results = list(blocks_in(messages, "tool_result"))
    if turns > 1:
        # The last turn has the rarer forms: blocks in place of a string, and text before calls.
        question, *answer = messages[-3:] if calls else messages[-1:]
        for part in (question, *results[-1:]):
            part["content"] = as_blocks(part["content"])
        if answer:
            answer[0]["content"].insert(0, text("Let me check."))

    request: Request = {"model": MODEL, "messages": messages}
    if prefix:
        shop = day1.blocks(tools=1 if turns == 1 else rng.randint(2, 8))
        rules = rng.sample(shop["system"].splitlines(), turns)
        request |= {"system": " ".join(rules), "tools": shop["tools"]}
    blocks = {"system": request.get("system", ""), "tools": request.get("tools", [])}
    history = day4.without(("tool_result",), messages)
    return SampleRequest(request, blocks | {"history": history, "tool_results": results})
