"""The rules that a well-formed request must also keep, each with the API's own 400."""

from itertools import groupby

from ctxlab.core.schemas import validator
from ctxlab.errors import ApiError
from ctxlab.messages import Block, Message, Request, as_blocks, blocks_in
from ctxlab.mock.editing import check_edits
from ctxlab.mock.options import check_options
from ctxlab.mock.shape import check_shape, refuse
from ctxlab.models import MODEL, Model, find_model


def validate(request: Request) -> None:
    """Raise the ApiError that the service might answer with. Reused ids count."""
    check_shape(request, counting=False)
    check_rules(request, counting=False, unique_ids=True)


def check_rules(request: Request, counting: bool, unique_ids: bool) -> Model:
    """The model of a request that has the right form, or the ApiError that it earns."""
    model = find_model(request["model"])
    if model is None:
        raise ApiError(404, f"model: {request['model']}")
    check_edits(request, model)
    _check_pairs(request["messages"], unique_ids)
    _check_system_messages(request["messages"], model)
    _check_tools(request)
    if not counting:
        check_options(request, model)
    return model


def refusal(messages: list[Message]) -> str | None:
    """Why the pinned model might refuse these messages at any size, or None. Reused ids count."""
    try:
        validate({"model": MODEL, "max_tokens": 1, "messages": messages})
    except ApiError as error:
        return error.message
    return None


def _turns(messages: list[Message]) -> list[tuple[int, list[Block]]]:
    """Neighbours of one role merged, each run with the index of its first message."""
    runs = (list(run) for _, run in groupby(enumerate(messages), lambda pair: pair[1]["role"]))
    return [(run[0][0], list(blocks_in(message for _, message in run))) for run in runs]


def _check_pairs(messages: list[Message], unique_ids: bool) -> None:
    seen: set[str] = set()
    calls: list[str] = []
    asked_at = 0
    for index, blocks in [*_turns(messages), (len(messages), [])]:
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if unexpected := sorted(set(results).difference(calls)):
            refuse(
                f"messages.{index}: unexpected `tool_use_id` found in `tool_result` blocks: "
                f"{', '.join(unexpected)}. Each `tool_result` block must have a corresponding "
                "`tool_use` block in the previous message."
            )
        if len(set(results)) < len(results):
            refuse(f"messages.{index}: each `tool_use` must have a single result")
        leading = {block.get("tool_use_id") for block in blocks[: len(results)]}
        if unanswered := [call for call in calls if call not in leading]:
            refuse(
                f"messages.{asked_at}: `tool_use` ids were found without `tool_result` blocks "
                f"immediately after: {', '.join(unanswered)}. Each `tool_use` block must have a "
                "corresponding `tool_result` block in the next message."
            )
        calls, asked_at = [block["id"] for block in blocks if block["type"] == "tool_use"], index
        if not unique_ids:
            seen.clear()
        for call in calls:
            if call in seen:
                refuse(f"messages.{index}: `tool_use` ids must be unique: {call}")
            seen.add(call)


def _check_system_messages(messages: list[Message], model: Model) -> None:
    roles = [None, *(role for role, _ in groupby(m["role"] for m in messages)), "assistant"]
    for before, role, after in zip(roles, roles[1:], roles[2:], strict=False):
        if role == "system" and (before, after) != ("user", "assistant"):
            refuse(
                "messages: a `system` message must follow a user turn, and be last or precede "
                "an assistant turn. The system prompt goes in the top-level `system` field."
            )
    if "system" in roles and model.version < (4, 8):
        refuse("role 'system' is not supported on this model. Use the top-level `system` field.")


def _check_tools(request: Request) -> None:
    tools, choice = request.get("tools", []), request.get("tool_choice", {})
    names = {tool["name"] for tool in tools}
    if len(names) < len(tools):
        refuse("tools: Tool names must be unique.")
    if "name" in choice and choice["name"] not in names:
        refuse(f"tool_choice: Tool '{choice['name']}' not found in provided tools")
    if tools and all(tool.get("defer_loading") for tool in tools):
        refuse("tools: At least one tool must have defer_loading=false.")
    for index, tool in enumerate(tools):
        if tool.get("defer_loading") and tool.get("cache_control"):
            refuse(f"tools.{index}: a tool with `defer_loading` cannot have `cache_control`")
        for number, example in enumerate(tool.get("input_examples") or []):
            if why := validator(tool.get("input_schema", {}))(example):
                refuse(f"tools.{index}.input_examples.{number}: does not match the schema: {why}")
    for result in blocks_in(request["messages"], "tool_result"):
        for block in as_blocks(result.get("content")):
            if block["type"] == "tool_reference" and block["tool_name"] not in names:
                refuse(f"Tool reference '{block['tool_name']}' not found in available tools")
