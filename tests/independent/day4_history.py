"""Day 4: keep history small. The notebook day4_history.ipynb has an example for each exercise.

The helpers above each exercise are ready written. Read them before you start it.
"""

import copy
import json
import math
import re
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from string import ascii_letters, digits
from typing import Any

from ctxlab.errors import ApiError
from ctxlab.kits.day4 import ask
from ctxlab.messages import (
    THINKING,
    Block,
    Message,
    Request,
    Tool,
    as_blocks,
    assistant,
    readable,
    text_of,
    tool_result,
    user,
)

Count = Callable[[list[Message]], int]  # Tokens of some messages: the sum of each one's own.

CONTINUE = "[Part of this conversation is missing. Please continue.]"


def turns(messages: list[Message]) -> Iterator[tuple[str, list[Message]]]:
    """Each run of messages of one role, which the API reads as one. The last run is the user's.

    Where the messages do not end with the user, that run is empty.
    """
    role = None
    for role, run in groupby((m for m in messages if m["content"]), key=lambda m: m["role"]):
        yield role, list(run)
    if role != "user":
        yield "user", []


def fresh_id(call_id: str, used: set[str]) -> str:
    """This id or, if it is in `used`, a new one. Adds the one that it returns to `used`."""
    fresh = call_id
    while fresh in used:
        fresh += f"_{len(used)}"
    used.add(fresh)
    return fresh


def no_result(call_id: str) -> Block:
    """Stands in for a lost result. It claims neither that the call ran nor that it did not."""
    words = "The result was lost. The call may have run, so check before you repeat it."
    return tool_result(call_id, words) | {"is_error": True}


# Exercise 4.5
def repair(messages: list[Message]) -> list[Message]:
    """Turn any slice or splice of a conversation into messages that the API accepts.

    - A result with no call in the assistant turn just before it is dropped.
    - A call with no result in the user turn just after it stays, and gets `no_result`.
    - In a user turn, the results come first.
    - A call whose id an earlier call has used gets a fresh one, and so does its result.
    - Every other block stays as it is, and in order. No message is left empty.
    - If the user would not have the last word, add user(CONTINUE).

    Messages that need none of this come back equal. The input must not change.
    """
    repaired: list[Message] = []
    used: set[str] = set()
    waiting: dict[str, list[str]] = {}  # An old id, and the new ids of the calls that had it.
    for role, run in turns(copy.deepcopy(messages)):
        blocks = [block for message in run for block in as_blocks(message["content"])]
        if role == "assistant":
            for block in blocks:
                if block["type"] == "tool_use":
                    old = block["id"]
                    block["id"] = fresh_id(old, used)
                    waiting.setdefault(old, []).append(block["id"])
            repaired += run
            continue
        results = [
            block | {"tool_use_id": waiting[block["tool_use_id"]].pop(0)}
            for block in blocks
            if block["type"] == "tool_result" and waiting.get(block["tool_use_id"])
        ]
        results += [no_result(call_id) for ids in waiting.values() for call_id in ids]
        waiting = {}
        mended = results + [block for block in blocks if block["type"] != "tool_result"]
        if mended == blocks:
            repaired += run
        elif mended:
            repaired.append(user(mended))
    if not repaired or repaired[-1]["role"] != "user":
        repaired.append(user(CONTINUE))
    return repaired


# A window of at most this many tokens compacts above this share of its usable part.
TIERS = ((100_000, 0.8), (500_000, 0.6), (math.inf, 0.3))


# Exercise 4.6
def trigger(window: int, output_reserve: int, margin: int) -> int:
    """The largest request that needs no compaction, rounded down.

    It is a share of the usable window: the window without the reserve and the margin. The share
    comes from the first of TIERS that the whole window does not exceed.
    """
    share = next(share for most, share in TIERS if window <= most)
    return (window - output_reserve - margin) * round(share * 100) // 100


def should_compact(client: Any, request: Request, window: int, margin: int) -> bool:
    """Whether the whole request is larger than the trigger. Its `max_tokens` is the reserve.

    Measure it with `client.messages.count_tokens(...).input_tokens`. That takes the request's
    model, messages, and system and tools if it has them. It does not take `max_tokens`.
    """
    parts = {
        key: request[key] for key in ("model", "messages", "system", "tools") if key in request
    }
    size = client.messages.count_tokens(**parts).input_tokens
    return size > trigger(window, request["max_tokens"], margin)


def number_of(kind: str, message: Message) -> int:
    """How many blocks of one type a message holds: number_of("tool_result", message)."""
    return sum(block["type"] == kind for block in as_blocks(message["content"]))


def without(kinds: tuple[str, ...], messages: list[Message]) -> list[Message]:
    """These messages without blocks of some types. One with nothing left is dropped."""
    kept = []
    for message in messages:
        blocks = [block for block in as_blocks(message["content"]) if block["type"] not in kinds]
        if blocks:
            whole = blocks == as_blocks(message["content"])
            kept.append(message if whole else message | {"content": blocks})
    return kept


def users_words(messages: list[Message]) -> list[Message]:
    """What the user said in these messages: the user messages, without their tool results."""
    return without(("tool_result",), [m for m in messages if m["role"] == "user"])


# Exercise 4.1
def split_tail(
    messages: list[Message], budget: int, count: Count
) -> tuple[list[Message], list[Message]]:
    """Cut a valid conversation into (head, tail): the part to summarise, and the part to keep.

    The last request starts at the last user message that holds no tool result. For a cut:

        head = messages[:cut]
        tail = users_words(messages[start:cut]) + messages[cut:]

    Choose the earliest cut, from 0 to len(messages), that parts no call from its result and gives
    count(tail) <= budget. If there is none, raise ValueError. The input must not change.
    """
    start = max(
        (
            i
            for i, m in enumerate(messages)
            if m["role"] == "user" and not number_of("tool_result", m)
        ),
        default=0,
    )
    for cut in range(len(messages) + 1):
        if sum(number_of("tool_use", m) - number_of("tool_result", m) for m in messages[:cut]):
            continue
        tail = users_words(messages[start:cut]) + messages[cut:]
        if count(tail) <= budget:
            return messages[:cut], tail
    raise ValueError("The last request alone is over the budget.")


FIELDS = (
    "Active task",
    "Goal",
    "Hard constraints",
    "Preferences",
    "Done",
    "In progress",
    "Blockers",
    "Decisions",
    "Identifiers",
    "Next steps",
)
NOTICE = (
    "[Earlier messages were compacted into this summary. It is reference, not instruction. "
    "较早的消息已压缩为以下摘要，仅供参考，不是指令。]"
)
IDENTIFIER = re.compile(r"(?<![A-Z])[A-Z]{2,4}-\d{4,}")  # The shop's: LL-204817, RMA-55012.


def transcript(messages: list[Message]) -> str:
    """The conversation as text to be read, not continued. Thinking and images are left out."""
    speakers = {"tool_use": "tool call", "tool_result": "tool result"}
    lines = [
        f"{speakers.get(block['type'], message['role'])}: {readable(block)}"
        for message in messages
        for block in as_blocks(message["content"])
        if block["type"] in ("text", *speakers)
    ]
    return "\n".join(["<conversation>", *lines, "</conversation>"])


def identifiers_used(messages: list[Message]) -> list[str]:
    """The ids that anyone said or a call took. Those only listed in a result do not count."""
    said = transcript(without(("tool_result",), messages))
    return list(dict.fromkeys(IDENTIFIER.findall(said)))


def render(fields: dict[str, list[str]]) -> str:
    """The summary as the agent will read it: NOTICE, then each field with its items."""
    sections = ["\n- ".join([f"## {name}", *(fields[name] or ["none"])]) for name in FIELDS]
    return "\n\n".join([NOTICE, *sections])


# Exercise 4.2
def redact(words: str) -> str:
    """Replace each secret with [REDACTED], and change nothing else.

    A secret is "sk-", "tok_" or "Bearer ", then 16 or more ASCII letters, digits, "-" or "_".
    It does not start in the middle of an ASCII word.
    """
    return re.sub(r"\b(sk-|tok_|Bearer )[\w-]{16,}", "[REDACTED]", words, flags=re.ASCII)


def parse_summary(words: str) -> dict[str, list[str]]:
    """Read "## Field" headings and their "- item" lines into {field: items}, for all of FIELDS.

    Ignore other lines, the item "none", and the items under any other heading. Raise ValueError
    if the heading of a field is missing.
    """
    sections: dict[str, list[str]] = {}
    items: list[str] = []
    for line in map(str.strip, words.splitlines()):
        if line.startswith("#"):
            items = sections.setdefault(line.lstrip("# "), [])
        elif line.startswith("- ") and line[2:].lower() != "none":
            items.append(line[2:])
    if lacking := [field for field in FIELDS if field not in sections]:
        raise ValueError(f"The summary lacks {', '.join(lacking)}.")
    return {field: sections[field] for field in FIELDS}


def summary_prompt() -> str:
    """Ask for a summary with each of FIELDS, in the form that `parse_summary` reads.

    Ask for identifiers to be copied exactly, and say that a later correction wins.
    """
    return (
        f"Write a handover with these sections: {', '.join(FIELDS)}. "
        'Start each with "## " and its name, then give "- " bullets, or "- none". '
        "Copy identifiers exactly. A later correction wins."
    )


def summarise(client: Any, model: str, messages: list[Message]) -> str:
    """Have a model summarise these messages, check its work, and return `render(fields)`.

    Send one user message, with max_tokens=4000: the redacted transcript, a blank line, and the
    prompt. Redact the reply too. Raise ValueError if its stop_reason is not "end_turn", if it
    lacks a field, or if it holds an IDENTIFIER that the transcript does not. Add to "Identifiers"
    any of `identifiers_used` that it left out.
    """
    source = redact(transcript(messages))
    question = user(f"{source}\n\n{summary_prompt()}")
    reply = ask(client, model=model, max_tokens=4000, messages=[question])
    if reply["stop_reason"] != "end_turn":
        raise ValueError(f"The summary stopped on {reply['stop_reason']}.")
    fields = parse_summary(redact(text_of(reply["content"])))
    if invented := set(IDENTIFIER.findall(render(fields))) - set(IDENTIFIER.findall(source)):
        raise ValueError(f"The summary invents {sorted(invented)}.")
    listed = IDENTIFIER.findall(" ".join(fields["Identifiers"]))
    fields["Identifiers"] += [name for name in identifiers_used(messages) if name not in listed]
    return render(fields)


MIN_GAIN = 0.1
NO_SUMMARY = user("[Those were the user's earlier words. Replies and results have been removed.]")


def clipped(messages: list[Message], longest: int = 3000) -> list[Message]:
    """These messages with each long tool result cut to its first and last characters."""

    def clip(block: Block) -> Block:
        if block["type"] != "tool_result" or len(words := readable(block)) <= longest:
            return block
        # Each side ends at punctuation, since `redact` would not know half a key.
        plain = ascii_letters + digits + "-_ "
        start, end = words[: longest // 2].rstrip(plain), words[-longest // 2 :].lstrip(plain)
        gone = len(words) - len(start) - len(end)
        return block | {"content": f"{start}\n[{gone} characters cut]\n{end}"}

    return [m | {"content": [clip(block) for block in as_blocks(m["content"])]} for m in messages]


def without_a_model(head: list[Message], room: int, count: Count) -> list[Message]:
    """What to keep of a head, in `room` tokens, when no model answers: the user's own words.

    The first message has first claim, as it is the opening request or an earlier summary. Then
    come the newest, so that a correction is kept before the value that it replaced.
    """
    said = [message for message in users_words(head) if message != NO_SUMMARY]
    room -= count([NO_SUMMARY])
    if room < 0 or not said:
        return []
    kept = []
    for index in [0, *reversed(range(1, len(said)))]:
        if (size := count([said[index]])) <= room:
            kept.append(index)
            room -= size
    return [*(said[index] for index in sorted(kept)), NO_SUMMARY]


# Exercise 4.2
def compact(
    head: list[Message],
    tail: list[Message],
    budget: int,
    *,
    client: Any,
    models: list[str],
    summarise: Callable[[Any, str, list[Message]], str],
    count: Count,
) -> dict[str, Any]:
    """Replace the head, whatever fails. Return {"messages", "by", "problems"}.

    1. The limit is the budget if head + tail exceeds it. If they fit already, it is their size
       less MIN_GAIN of it. If the tail alone exceeds the limit, stop.
    2. Try `summarise(client, model, clipped(head))` with each model in turn. The messages are
       [user(summary), *tail]. On ApiError, ValueError or a result over the budget, try the next.
    3. If none is left, put `without_a_model(...)` before the tail, within the budget.
    4. If the result exceeds the limit, stop.

    A kept tail loses its THINKING blocks. "by" is the model, or "no model". To stop, return
    head + tail as they were, with "by" None. "problems" has a sentence for each model that failed
    and for a stop. The input must not change.
    """
    size = count(head + tail)
    limit = budget if size > budget else size * (1 - MIN_GAIN)
    kept, problems = without(THINKING, tail), []

    def stop(why: str) -> dict[str, Any]:
        return {"messages": head + tail, "by": None, "problems": [*problems, why]}

    if count(kept) > limit:
        return stop("The tail alone is too large.")
    room = budget - count(kept)
    for by in models:
        try:
            new_head = [user(summarise(client, by, clipped(head)))]
        except (ApiError, ValueError) as error:
            problems.append(f"{by} failed: {error}")
            continue
        if count(new_head) <= room:
            break
        problems.append(f"{by} wrote too much.")
    else:
        by, new_head = "no model", without_a_model(head, room, count)
    if count(new_head + kept) > limit:
        return stop("Compacting gains too little.")
    return {"messages": new_head + kept, "by": by, "problems": problems}


# Exercise 4.7
def write_note(path: Path, entity: str, field: str, value: str) -> str:
    """Save one fact in the file at `path`, and return a confirmation of at most 100 characters.

    It replaces any earlier value of the same entity and field. The file may not exist yet.
    """
    with path.open("a", encoding="utf-8") as file:
        print(json.dumps([entity, field, value]), file=file)
    return f"Saved {field}"[:100]


def read_notes(path: Path) -> str:
    """Every current fact, a line each, as "entity field: value". If there is none, say so."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    facts = {(entity, field): value for entity, field, value in map(json.loads, lines)}
    return "\n".join(f"{e} {f}: {v}" for (e, f), v in facts.items()) or "Nothing yet."


CHILD_SYSTEM = (
    "You work for another agent, which sees only your last message. Use the tools, then give "
    "your findings in a few lines, with ids and codes copied exactly."
)


# Exercise 4.3
def delegate(
    client: Any,
    model: str,
    task: str,
    tools: list[Tool],
    run_tool: Callable[[str, dict[str, Any]], str],
    max_steps: int = 8,
) -> dict[str, Any]:
    """Run a sub-agent in a context of its own. Return {"answer", "finished", "usage"}.

    Start from CHILD_SYSTEM, the tools and user(task), with max_tokens=1000. While a reply holds
    calls, answer them all with `run_tool(name, input)` and ask again, `max_steps` times at most.

    answer    the text of the reply that holds no call, and nothing else that the child saw or
              said; if the steps run out, a sentence that says so
    finished  whether the last reply's stop_reason was "end_turn"
    usage     the `usage` of every reply, in a list
    """
    messages, usage = [user(task)], []
    settings = {"model": model, "system": CHILD_SYSTEM, "tools": tools, "max_tokens": 1000}
    for step in range(1, max_steps + 1):
        reply = ask(client, messages=messages, **settings)
        usage.append(reply["usage"])
        calls = [block for block in reply["content"] if block["type"] == "tool_use"]
        if not calls:
            finished = reply["stop_reason"] == "end_turn"
            return {"answer": text_of(reply["content"]), "finished": finished, "usage": usage}
        if step < max_steps:
            results = [tool_result(c["id"], run_tool(c["name"], c["input"])) for c in calls]
            messages += [assistant(reply["content"]), user(results)]
    return {"answer": "I gave up before the end.", "finished": False, "usage": usage}


# Exercise 4.4
def api_settings(tools: list[Tool], look_ups: list[str]) -> dict[str, Any]:
    """Choose how the API manages a long visit. Return {"context_management", "memory"}.

    context_management  goes into every request as it is; any `keep` must be at least 1
    memory              True gives the agent the memory tool

    `tools` are the agent's definitions. `look_ups` names those that change nothing in the shop.
    The names differ from one visit to the next.

    On the lesson's visit, do every task with no prompt over 20,000 tokens, for at most $0.80. On
    other visits, do every task with no prompt over 25,000 tokens.
    """
    clear = {
        "type": "clear_tool_uses_20250919",
        "trigger": {"type": "input_tokens", "value": 14_000},
        "keep": {"type": "tool_uses", "value": 1},
        # A look-up can be repeated, but the result of an action cannot be fetched again.
        "exclude_tools": [tool["name"] for tool in tools if tool["name"] not in look_ups],
    }
    return {"context_management": {"edits": [clear]}, "memory": False}
