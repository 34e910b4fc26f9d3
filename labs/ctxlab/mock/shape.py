"""Whether a request has the right form, and only what the mock simulates."""

import re
from collections.abc import Mapping
from typing import Any, NoReturn

import msgspec

from ctxlab.errors import ApiError
from ctxlab.messages import Block
from ctxlab.mock import forms

_UNSIMULATED_TOOL = re.compile(r".+_\d{8}|mcp_toolset|tool_search_tool_.+")
_UNSIMULATED_CONTENT = re.compile(
    r"Expected `null`|Invalid value '(.+_tool_(use|result)|document|search_result|container_upload"
    r"|mcp_tool_listing|tool_removal|fallback|browser_state)'"
)
"""How msgspec reports a field or a content block that the API has and `forms` lacks."""
_BLOCKS_ALLOWED_IN = {
    "user": ("text", "image", "tool_result"),
    "assistant": ("text", "thinking", "redacted_thinking", "tool_use", "compaction"),
    "system": ("text", "tool_addition"),
    "tool_result": ("text", "image", "tool_reference"),
}


def refuse(message: str) -> NoReturn:
    raise ApiError(400, message)


def _not_simulated(feature: str) -> NoReturn:
    refuse(f"{feature} is not simulated by ctxlab's mock API. Use live mode for it.")


def _check(value: Any, form: Any, where: str) -> None:
    try:
        msgspec.convert(value, form)
    except (msgspec.ValidationError, UnicodeError) as error:
        problem, _, path = str(error).partition(" - at `$")
        place = where + path.removesuffix("`")
        if found := _UNSIMULATED_CONTENT.match(problem):
            _not_simulated(f"The `{found[1]}` block" if found[1] else f"`{place}`")
        refuse(f"{place}: {problem}")


def check_shape(request: Mapping[str, Any], counting: bool) -> None:
    """Raise the 400 for a request of the wrong form. `counting` is for `count_tokens`."""
    _check(request, forms.COUNT_TOKENS if counting else forms.CREATE, "request")
    for index, tool in enumerate(request.get("tools", [])):
        kind = str(tool.get("type") or "custom")
        if kind in forms.TOOLS:
            _check(tool, forms.TOOLS[kind], f"request.tools[{index}]")
        elif _UNSIMULATED_TOOL.fullmatch(kind):
            _not_simulated(f"The built-in tool `{kind}`")
        else:
            refuse(f"tools.{index}: `{kind}` is not a type of tool. Leave it out for your own.")
    _check_content(request.get("system", ""), "system", "system")
    if not (messages := request["messages"]):
        refuse("messages: at least one message is required")
    for index, message in enumerate(messages):
        _check_content(message["content"], f"messages.{index}.content", message["role"])
        if not message["content"] and (message["role"], index) != ("assistant", len(messages) - 1):
            refuse(
                f"messages.{index}: all messages must have non-empty content "
                "except for the optional final assistant message"
            )


def _check_content(content: str | list[Block], where: str, holder: str) -> None:
    if isinstance(content, str):
        if content.isspace() and holder in ("user", "assistant"):
            refuse(f"{where}: text content blocks must contain non-whitespace text")
        return
    for index, block in enumerate(content):
        kind = block["type"]
        if kind not in _BLOCKS_ALLOWED_IN[holder]:
            refuse(f"{where}.{index}: `{kind}` blocks are not allowed in {holder} content")
        elif kind == "text" and (not block["text"] or block["text"].isspace()):
            rule = "contain non-whitespace text" if block["text"] else "be non-empty"
            refuse(f"{where}.{index}: text content blocks must {rule}")
        elif kind == "tool_result":
            _check_content(block.get("content", ""), f"{where}.{index}.content", kind)
