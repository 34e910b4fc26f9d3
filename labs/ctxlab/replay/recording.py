"""A conversation made ready for replay, with what each of its steps needs."""

import re
from dataclasses import dataclass

from ctxlab.core.conversation import Conversation
from ctxlab.messages import THINKING, Block, Message, Request, Tool, as_blocks, text
from ctxlab.models import MODEL
from ctxlab.replay.needs import Need, needs_of
from ctxlab.replay.standing import Standing, standing_needs

_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}


@dataclass
class Recording:
    conversation: Conversation
    needs: dict[int, list[Need]]
    standing: list[Standing]
    frame: Request
    """Every request, but for its messages."""


def recording(conversation: Conversation) -> Recording:
    system = as_blocks(conversation.system if conversation.system.strip() else "")
    tools = list({tool["name"]: tool for tool in map(_tool, conversation.tools)}.values())
    # A breakpoint of their own keeps the tools and the prompt cached when the history changes.
    if prefix := system or tools:
        prefix[-1] = prefix[-1] | _BREAKPOINT
    frame: Request = {"model": MODEL, "max_tokens": 0, "system": system, "tools": tools}
    frame["cache_control"] = _BREAKPOINT["cache_control"]
    return Recording(conversation, needs_of(conversation), [*standing_needs(conversation)], frame)


def _tool(tool: Tool) -> Tool:
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", tool["name"])[:128] or "_"
    shown = {key: tool[key] for key in ("description", "input_schema") if key in tool}
    return {"name": name, "input_schema": {}} | shown


def as_simulated(message: Message) -> Message:
    """For the mock to validate. What it does not simulate, such as a document, becomes text."""

    def simulated(block: Block) -> Block:
        if block["type"] == "tool_result" and isinstance(block.get("content"), list):
            return block | {"content": [*map(simulated, block["content"])]}
        is_known = block["type"] in ("text", "tool_use", "tool_result", *THINKING)
        return block if is_known else text(f"[{block['type']}]")

    return message | {"content": [*map(simulated, as_blocks(message["content"]))]}
