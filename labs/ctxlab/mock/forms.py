"""The fields of a request and their types. A test compares them with the SDK's own types.

Importing the SDK to read them would add a second to every check.
"""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, defstruct

CLEAR_TOOL_USES, CLEAR_THINKING = "clear_tool_uses_20250919", "clear_thinking_20251015"
COMPACT = "compact_20260112"
BETAS = {
    **dict.fromkeys((CLEAR_TOOL_USES, CLEAR_THINKING), "context-management-2025-06-27"),
    COMPACT: "compact-2026-01-12",
}
"""The beta header that each type of edit needs."""

Effort = Literal["low", "medium", "high", "max", "xhigh"]
EFFORTS = get_args(Effort)
"""In the order in which models gained them."""

Fields = dict[str, Any]


def _form(required: Fields, optional: Fields, kind: str | None = None) -> Any:
    """An object with no other fields. In a union, it is known by `kind` as its `type`."""
    defaulted = [(name, hint, None) for name, hint in optional.items()]
    fields: list[Any] = [*required.items(), *defaulted]
    return defstruct(kind or "Form", fields, tag=kind, forbid_unknown_fields=True)


def _by_type(**kinds: tuple[Fields, Fields]) -> Any:
    """An object whose `type` says which fields it requires, and which are optional."""
    return reduce(or_, (_form(*fields, kind) for kind, fields in kinds.items()))


def _list_of(item: Any) -> Any:
    return list[item]


def _amount(unit: Any, least: int) -> Any:
    return _form({"type": unit, "value": Annotated[int, Meta(ge=least)]}, {})


def _not_simulated(*names: str) -> Fields:
    """Fields that the API has, and that the mock takes only as null."""
    return dict.fromkeys(names)


_NAME = Annotated[str, Meta(pattern=r"^[a-zA-Z0-9_-]{1,128}\Z")]
_COUNT, _SHARE = Annotated[int, Meta(ge=0)], Annotated[float, Meta(ge=0, le=1)]
_MARKER = _form({"type": Literal["ephemeral"]}, {"ttl": Literal["5m", "1h"]})
_CACHED = {"cache_control": _MARKER | None}
_IN_TOOLSET = _CACHED | {"toolset_name": str | None}

_IN_A_RESULT: dict[str, tuple[Fields, Fields]] = {
    "text": ({"text": str}, _CACHED | {"citations": list | None}),
    "image": ({"source": dict}, _CACHED | {"transformations": dict | None}),
    "tool_reference": ({"tool_name": str}, _CACHED),
}
_RESULT = {
    "content": str | _list_of(_by_type(**_IN_A_RESULT)),
    "is_error": bool,
    "status": Literal["running", "completed", "failed"],
}
_SUMMARY = {"content": str | None, "encrypted_content": str | None}
BLOCK = _by_type(
    **_IN_A_RESULT,
    thinking=({"thinking": str, "signature": str}, {}),
    redacted_thinking=({"data": str}, {}),
    tool_use=({"id": _NAME, "name": str, "input": dict}, _IN_TOOLSET | {"caller": dict | None}),
    tool_result=({"tool_use_id": str}, _IN_TOOLSET | _RESULT),
    tool_addition=({"tool": dict}, _CACHED),
    compaction=({}, _CACHED | _SUMMARY | _not_simulated("signature", "tool_changes")),
)
_CONTENT = str | _list_of(BLOCK)
MESSAGE = _form(
    {"role": Literal["user", "assistant", "system"], "content": _CONTENT},
    _not_simulated("clear_at", "output_config"),
)

_THINKING_KEPT = _by_type(thinking_turns=({"value": Annotated[int, Meta(ge=1)]}, {}), all=({}, {}))
_EDIT_OPTIONS: dict[str, Fields] = {
    CLEAR_TOOL_USES: {
        "trigger": _amount(Literal["input_tokens", "tool_uses"], 1) | None,
        "keep": _amount(Literal["tool_uses"], 0),
        "clear_at_least": _amount(Literal["input_tokens"], 0) | None,
        "exclude_tools": list[str] | None,
        "clear_tool_inputs": bool | list[str] | None,
    },
    CLEAR_THINKING: {"keep": Literal["all"] | _THINKING_KEPT},
    COMPACT: {
        "trigger": _amount(Literal["input_tokens"], 1) | None,
        "instructions": str | None,
        "pause_after_compaction": bool,
    },
}
_EDIT = _by_type(**{kind: ({}, options) for kind, options in _EDIT_OPTIONS.items()})

_ANY_TOOL = _CACHED | {
    "type": str | None,
    "allowed_callers": list,
    "defer_loading": bool,
    "input_examples": list,
    "strict": bool,
}
TOOLS = {
    "custom": _form(
        {"name": _NAME, "input_schema": dict},
        _ANY_TOOL | {"description": str, "eager_input_streaming": bool | None},
    ),
    "memory_20250818": _form({"name": Literal["memory"]}, _ANY_TOOL),
}
"""By their `type`. They make no union, since a custom tool may leave that out."""

_PARALLEL = {"disable_parallel_tool_use": bool}
_BINDING = _form({}, {"prefix_mismatch_behavior": Literal["error", "drop_block"] | None})
_THINKING = {
    "display": Literal["summarized", "omitted", "updates", "titles"] | None,
    "block_binding": _BINDING | None,
}
_OUTPUT = {
    "effort": Effort | None,
    "format": _form({"type": Literal["json_schema"], "schema": dict}, {}) | None,
    "task_budget": _form({"type": Literal["tokens"], "total": int}, {"remaining": int | None})
    | None,
}
_PROMPT = {"model": str, "messages": _list_of(MESSAGE)}
_PROMPT_OPTIONS = {
    **_CACHED,
    "system": _CONTENT,
    "tools": list[dict[str, Any]],
    "tool_choice": _by_type(
        auto=({}, _PARALLEL), any=({}, _PARALLEL), tool=({"name": str}, _PARALLEL), none=({}, {})
    ),
    "thinking": _by_type(
        enabled=({"budget_tokens": int}, _THINKING),
        adaptive=({}, _THINKING),
        disabled=({}, {}),
        between_tools=({}, {}),
    ),
    "output_config": _form({}, _OUTPUT),
    "speed": Literal["standard", "fast"] | None,
    "betas": list[str],
    "context_management": _form({}, {"edits": _list_of(_EDIT)}) | None,
    **_not_simulated("billing_policy", "compaction", "mcp_servers", "resumption"),
}
_REPLY_OPTIONS = {
    "stream": bool,
    "stop_sequences": list[Annotated[str, Meta(min_length=1)]],
    "metadata": _form({}, {"user_id": str | None}),
    "service_tier": Literal["auto", "standard_only"],
    "temperature": _SHARE,
    "top_p": _SHARE,
    "top_k": _COUNT,
    "inference_geo": Literal["global", "us"] | None,
    "diagnostics": _form({}, {"previous_message_id": str | None}) | None,
    "thread": _by_type(create=({}, {}), **{"continue": ({"previous_message_id": str}, {})}) | None,
    **_not_simulated("container", "fallbacks", "fallback_credit_token", "server_timeout_minutes"),
}
COUNT_TOKENS = _form(_PROMPT, _PROMPT_OPTIONS)
CREATE = _form(_PROMPT | {"max_tokens": _COUNT}, _PROMPT_OPTIONS | _REPLY_OPTIONS)
