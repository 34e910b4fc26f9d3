"""A small support agent for a Host: one tool, and a script that stands in for its model."""

import json
import re

from ctxlab.core.conversation import Conversation
from ctxlab.messages import (
    THINKING,
    Block,
    Message,
    Request,
    blocks_in,
    readable,
    text_of,
    to_json,
    tool_use,
    user,
)
from ctxlab.mock.summariser import summarise
from ctxlab.shop import catalogue
from ctxlab.shop.records import Records

TOOLS = catalogue.tools("get_order")
HANDLERS = {"get_order": lambda order_id: to_json(Records("desk", "en").order(order_id))}

_BLOCK_CHARACTERS = 1_000


def script(request: Request) -> str | list[Block]:
    """Looks up the orders that the last message names. It delegates three or more, if it can."""
    if "tools" not in request:
        return summarise(request)
    messages = request["messages"]
    if results := [readable(block) for block in blocks_in(messages[-1:], "tool_result")]:
        orders = [json.loads(result) for result in results if result.startswith("{")]
        return " ".join(f"{o['order_id']} is {o['status']}." for o in orders) or results[0]
    asked = text_of(messages[-1]["content"])
    ids, call_id = re.findall(r"LL-\d+", asked), f"toolu_{len(messages):03}"
    if len(ids) > 2 and any(tool["name"] == "delegate" for tool in request["tools"]):
        return [tool_use(call_id, "delegate", {"task": asked})]
    calls = [tool_use(f"{call_id}_{n}", "get_order", {"order_id": id}) for n, id in enumerate(ids)]
    opening = "\n".join([*text_of(messages[0]["content"]).splitlines()[:8], "[…]"])
    return calls or f"I am a script, and cannot answer that. My context begins:\n{opening}"


def as_chat(log: Conversation, characters: int = 60_000) -> list[Message]:
    """The end of a log as plain text, which any model takes whatever tools the log had.

    Thinking is left out, and each content block is cut to 1,000 characters.
    """
    chat: list[Message] = []
    for message in reversed(log.messages):
        parts = [readable(b) for b in blocks_in([message]) if b["type"] not in THINKING]
        text = "\n".join(
            part if len(part) <= _BLOCK_CHARACTERS else f"{part[:_BLOCK_CHARACTERS]} [cut]"
            for part in parts
        ).strip()
        characters -= len(text)
        if characters < 0:
            break
        if text:
            role = "assistant" if message["role"] == "assistant" else "user"
            chat.append({"role": role, "content": text})
    return [user("This is the end of an earlier session."), *reversed(chat)]
