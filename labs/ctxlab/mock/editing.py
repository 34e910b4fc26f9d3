"""`context_management`: what the service takes out of a request before the model reads it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ctxlab.messages import THINKING, Block, Message, Request, as_blocks, blocks_in, text, user
from ctxlab.mock.forms import BETAS, CLEAR_THINKING, CLEAR_TOOL_USES, COMPACT
from ctxlab.mock.shape import refuse
from ctxlab.models import Model
from ctxlab.policies.clearing import Clearing, Edit, value_of
from ctxlab.tokens import count_messages, count_request, edits_of, itemise

_LOWEST_COMPACTION_TRIGGER = 50_000
_INSTRUCTION_TOKENS = 100


def check_edits(request: Mapping[str, Any], model: Model) -> None:
    """Raise the 400 for well-formed edits that the service does not take."""
    betas = request.get("betas", [])
    if request.get("context_management") is not None and not {*BETAS.values()} & {*betas}:
        needed = " or ".join(sorted({*BETAS.values()}))
        refuse(f"context_management: Extra inputs are not permitted. It needs the beta {needed}.")
    for index, edit in enumerate(edits_of(request)):
        kind, where = edit["type"], f"context_management.edits.{index}"
        if BETAS[kind] not in betas:
            refuse(f"{where}: `{kind}` needs the beta {BETAS[kind]}")
        least = _LOWEST_COMPACTION_TRIGGER
        if kind == COMPACT and value_of(edit, "trigger", least) < least:
            refuse(f"{where}.trigger.value must be at least {least}")
        if kind == COMPACT and model.version < (4, 6):
            refuse(f"{where}: this model does not support `{kind}`")
        if kind == CLEAR_THINKING:
            usual = {"type": "adaptive" if model.version >= (5, 0) else "disabled"}
            if request.get("thinking", usual)["type"] == "disabled":
                refuse(f"`{kind}` strategy requires `thinking` to be enabled or adaptive")
            if index:
                refuse(f"{where}: `{kind}` must be the first of the edits")


def compaction_edit(request: Request) -> Edit | None:
    return next((edit for edit in edits_of(request) if edit["type"] == COMPACT), None)


def instruction_tokens(edit: Edit, request: Request) -> int:
    """What a compaction's own prompt adds to the conversation that it summarises."""
    own = edit.get("instructions")
    return count_messages([user(own)], request["model"]) if own else _INSTRUCTION_TOKENS


def as_summary(block: Block) -> Message:
    """A compaction block as the model reads it."""
    return user([text(block["content"]) | {"cache_control": block.get("cache_control")}])


def from_last_compaction(request: Request) -> Request:
    """The request without all that its last summary stands for."""
    if not any(blocks_in(request["messages"], "compaction")):
        return request
    if not compaction_edit(request):
        refuse(f"`compaction` blocks require a `{COMPACT}` strategy in `context_management.edits`")
    messages: list[Message] = []
    for message in request["messages"]:
        kept: list[Block] = []
        for block in as_blocks(message["content"]):
            if block["type"] != "compaction":
                kept.append(block)
            elif block.get("content") == "":
                refuse("The content of a `compaction` block cannot be empty")
            elif block.get("content"):
                messages, kept = [as_summary(block)], []
        if kept:
            messages.append(message | {"content": kept})
    if not messages:
        refuse("messages: at least one message is required")
    return request | {"messages": messages}


def cleared(request: Request) -> tuple[Request, list[dict[str, Any]]]:
    """The request after its clearing edits, and their `applied_edits`."""
    applied = []
    for edit in edits_of(request):
        if clear := _CLEAR.get(edit["type"]):
            messages, counts = clear(request, edit)
            if any(counts.values()):
                request = request | {"messages": messages}
                applied.append({"type": edit["type"], **counts})
    return request, applied


def _clear_tool_uses(request: Request, edit: Edit) -> tuple[list[Message], dict[str, int]]:
    """Each earlier request is gone through again, so that what it cleared stays cleared.

    The prompt then changes only when it passes the trigger anew, and the cache holds until then.
    """
    sizes = Counter[int | None]()
    for item in itemise(request):
        sizes[item.message] += item.tokens
    clearing = Clearing(edit, sizes[None], request["model"])
    for index, message in enumerate(request["messages"]):
        if message["role"] == "assistant":
            clearing.apply()
        clearing.add(message, sizes[index])
    clearing.apply()
    return clearing.messages, {
        "cleared_tool_uses": clearing.cleared_uses,
        "cleared_input_tokens": clearing.cleared_tokens,
    }


def _clear_thinking(request: Request, edit: Edit) -> tuple[list[Message], dict[str, int]]:
    if edit.get("keep") in ("all", {"type": "all"}):
        return request["messages"], {}
    turn, turns = 0, {}
    for index, message in enumerate(request["messages"]):
        if message["role"] == "user" and not any(blocks_in([message], "tool_result")):
            turn += 1
        if any(block["type"] in THINKING for block in blocks_in([message])):
            turns[index] = turn
    old = sorted({*turns.values()})[: -value_of(edit, "keep", 1)]
    messages = []
    for index, message in enumerate(request["messages"]):
        if turns.get(index) not in old:
            messages.append(message)
        elif kept := [block for block in message["content"] if block["type"] not in THINKING]:
            messages.append(message | {"content": kept})
    saving = count_request(request) - count_request(request | {"messages": messages})
    return messages, {"cleared_thinking_turns": len(old), "cleared_input_tokens": saving}


_CLEAR = {CLEAR_TOOL_USES: _clear_tool_uses, CLEAR_THINKING: _clear_thinking}
