"""Day 1: measure a request. The notebook day1_measure.ipynb has an example for each exercise."""

import copy
import json
import math
import unicodedata
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import Any

Request = dict[str, Any]
Blocks = dict[str, Any]
Rows = dict[str, int]


# Exercise 1.1
def split_request(request: Request) -> Blocks:
    """Sort a request into {"system", "tools", "history", "tool_results"}.

    system        as in the request, or "" if it has none
    tools         as in the request, or [] if it has none
    history       the messages in order, without their tool_result blocks; a message with
                  nothing left is dropped, and string content stays a string
    tool_results  the tool_result blocks in order

    The request itself must not change.
    """
    history, results = [], []
    for message in copy.deepcopy(request["messages"]):
        if isinstance(message["content"], list):
            results += [b for b in message["content"] if b["type"] == "tool_result"]
            message["content"] = [b for b in message["content"] if b["type"] != "tool_result"]
        if message["content"]:
            history.append(message)
    return {
        "tool_results": results,
        "history": history,
        "tools": request.get("tools") or [],
        "system": request.get("system") or "",
    }


# Exercise 1.2
def estimate_tokens(value: Any) -> int:
    """Estimate the tokens in a string, or in any other value as JSON.

    Measure a string as it is. Write anything else as JSON first, with no spaces after
    "," or ":" and with non-ASCII characters left as they are.

    A wide character (East Asian width "W" or "F") is 1 token, and 3.5 of any others are 1.
    Add the two parts and round up, once.
    """
    if not isinstance(value, str):
        value = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    wide = sum(unicodedata.east_asian_width(c) in ("W", "F") for c in value)
    return math.ceil(wide + (len(value) - wide) / 3.5)


BASE_TOKENS = 8  # What the smallest possible request costs.


# Exercise 1.3
def profile(blocks: Blocks, window: int, estimate: Callable[[Any], int]) -> dict[str, Any]:
    """Say where a request's tokens go: {"tokens", "total", "shares", "window_share"}.

    tokens        five rows: "base" is BASE_TOKENS, and each of the four blocks is one call of
                  `estimate` on the whole block, or 0 if the block is empty
    total         the sum of the five rows
    shares        each row as a fraction of the total, not rounded
    window_share  the total as a fraction of the window, not rounded; it may pass 1
    """
    tokens = Counter({name: estimate(block) if block else 0 for name, block in blocks.items()})
    tokens["base"] = BASE_TOKENS
    total = tokens.total()
    shares = {name: size / total for name, size in tokens.items()}
    return {"tokens": tokens, "total": total, "shares": shares, "window_share": total / window}


PROBE = [{"role": "user", "content": "."}]  # The smallest messages that the API accepts.


# Exercise 1.5
def count_by_difference(client: Any, request: Request) -> Rows:
    """Measure the five rows with `client.messages.count_tokens(...).input_tokens`.

    base          the count of PROBE alone
    system        what the system prompt adds to PROBE; 0 if there is none
    tools         what the tools add to PROBE; 0 if there are none
    tool_results  what the whole request loses when every result's content becomes ""
    history       the rest, so that the five rows add up to the whole request's count

    Use the request's model. Send at most six requests, all valid, and leave yours unchanged.
    """

    def count(messages: list[Any], **extra: Any) -> int:
        reply = client.messages.count_tokens(model=request["model"], messages=messages, **extra)
        return reply.input_tokens

    fixed = {key: request[key] for key in ("system", "tools") if request.get(key)}
    emptied = copy.deepcopy(request["messages"])
    for message in emptied:
        for block in message["content"]:
            if isinstance(block, dict) and block["type"] == "tool_result":
                block["content"] = ""
    whole = count(request["messages"], **fixed)
    rows = {"base": count(PROBE), "system": 0, "tools": 0}
    for key, value in fixed.items():
        rows[key] = count(PROBE, **{key: value}) - rows["base"]
    rows["tool_results"] = whole - count(emptied, **fixed)
    rows["history"] = whole - sum(rows.values())
    return rows


# Exercise 1.6
def judge_estimator(samples: list[tuple[Rows, Rows]]) -> dict[str, dict[str, Any]]:
    """Judge an estimator row by row, from (estimated rows, counted rows) of several requests.

    For each row, return {"error", "direction", "factor"}:

    error      (all estimated - all counted) / all counted, over the samples together
    direction  "over", "under" or "exact": the sign of the error
    factor     the largest counted / estimated in any one sample: multiply the estimate by
               this and it is never too low

    A row that is absent from a request is 0 on both sides. Skip that sample for that row, and
    leave out a row that is absent from every sample.
    """
    pairs: dict[str, list[tuple[int, int]]] = {}
    for estimated, counted in samples:
        for row in counted:
            if estimated[row] or counted[row]:
                pairs.setdefault(row, []).append((estimated[row], counted[row]))
    verdicts = {}
    for row, seen in pairs.items():
        guessed, real = map(sum, zip(*seen))
        error = guessed / real - 1
        verdicts[row] = {
            "error": error,
            "direction": "over" if error > 0 else "under" if error < 0 else "exact",
            "factor": max(c / e if e else math.inf for e, c in seen),
        }
    return verdicts


# Exercise 1.4
def add_up(added: list[int], window: int, output_reserve: int, margin: int) -> dict[str, Any]:
    """Add up a conversation: {"input_tokens", "usable_window", "overflow_turn"}.

    `added` lists the tokens that are new in each turn's request. The first is the whole
    first request.

    input_tokens   the sizes of all the requests together, whether they fit or not
    usable_window  the window without the output reserve and the margin
    overflow_turn  the first turn, counting from 1, whose request is larger than the usable
                   window, or None if they all fit
    """
    sizes = list(accumulate(added))
    usable = window - output_reserve - margin
    over = [turn for turn, size in enumerate(sizes, 1) if size > usable]
    return {
        "input_tokens": sum(sizes),
        "usable_window": usable,
        "overflow_turn": min(over, default=None),
    }


Message = dict[str, Any]


# Exercise 1.0
def agent_loop(
    client: Any,
    request: Request,
    run_tool: Callable[[str, dict[str, Any]], str],
    max_steps: int = 10,
) -> list[Message]:
    """Send the request, run the tools that the model asks for, and repeat until it answers.

    1. Send the request, with all the messages so far. Add the reply as an assistant message.
    2. If the reply holds no tool call, return all the messages.
    3. Run each call with `run_tool(name, input)`, and add one user message with their results.
       If a tool raises an exception, its result is the error's text, with "is_error": True.
    4. Go back to 1. After `max_steps` requests, return the messages as they are.

    The request that you were given must not change.
    """
    messages = list(request["messages"])  # A copy, so that the request does not change
    for _ in range(max_steps):
        reply = client.messages.create(**request | {"messages": messages})
        messages.append({"role": "assistant", "content": reply.content})
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            break
        results = []
        for call in calls:
            result = {"type": "tool_result", "tool_use_id": call.id}
            try:
                result["content"] = run_tool(call.name, call.input)
            except Exception as error:  # The model decides what to do about a failed tool.
                result |= {"content": str(error) or type(error).__name__, "is_error": True}
            results.append(result)
        messages.append({"role": "user", "content": results})
    return messages
