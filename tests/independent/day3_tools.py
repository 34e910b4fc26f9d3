"""Day 3: tools and their results. The notebook day3_tools.ipynb has an example of each exercise."""

import copy
import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from ctxlab.messages import Block, Message, Tool, blocks_in, readable, text_of
from ctxlab.words import terms

Count = Callable[[list[Tool]], int]  # The tokens of a list of definitions.


# Exercise 3.1
def prune_tools(
    tools: list[Tool], log: list[list[Message]], always: Collection[str] = ()
) -> list[Tool]:
    """The tools that some conversation in the log called, and those named in `always`.

    They stay whole, and in their order. If the log holds no call at all, every tool stays.
    """
    called = {
        block["name"]
        for messages in log
        for message in messages
        if isinstance(message["content"], list)
        for block in message["content"]
        if block["type"] == "tool_use"
    }
    return [tool for tool in tools if not called or tool["name"] in called.union(always)]


# Exercise 3.5
def defer_tools(
    tools: list[Tool], search_tool: Tool, window: int, count: Count, share: float = 0.1
) -> list[Tool]:
    """The tools to send.

    While `count(tools)` is at most `share` of the window, they are the same tools. Above that,
    they are `search_tool` and then a copy of each tool with "defer_loading": True.
    """
    if count(tools) / window <= share:
        return list(tools)
    return [search_tool] + [dict(tool, defer_loading=True) for tool in tools]


def bm25(repeats: int, holders: int, tools: int, length: float) -> float:
    """Ready written: what one term of a query adds to one tool's score.

    repeats  how often the term occurs in this tool
    holders  how many tools hold the term
    tools    how many tools there are
    length   this tool's number of terms, divided by the average tool's
    """
    rarity = math.log(1 + (tools - holders + 0.5) / (holders + 0.5))
    # 1.2 and 0.75 are the customary constants: repeats soon stop helping, and length dilutes.
    return rarity * repeats / (repeats + 1.2 * (1 - 0.75 + 0.75 * length))


class ToolSearch:
    """A keyword search over the names and descriptions of some tools."""

    def __init__(self, tools: list[Tool]) -> None:
        """Ready written: the counts that a ranking needs."""
        self.bags = {
            tool["name"]: Counter(terms(f"{tool['name']} {tool.get('description', '')}"))
            for tool in tools
        }
        self.holders = Counter(term for bag in self.bags.values() for term in bag)
        self.average = sum(bag.total() for bag in self.bags.values()) / max(1, len(tools))

    def search(self, query: str, limit: int = 5) -> list[Block]:
        """Up to `limit` blocks {"type": "tool_reference", "tool_name": ...}, the best first.

        A tool that has nothing in common with the query is left out.
        """
        scores: Counter[str] = Counter()
        for term in terms(query):
            for name, bag in self.bags.items():
                if term in bag:
                    length = bag.total() / self.average
                    scores[name] += bm25(bag[term], self.holders[term], len(self.bags), length)
        return [{"type": "tool_reference", "tool_name": n} for n, _ in scores.most_common(limit)]


# Exercise 3.2
def keep_fields(result: str, fields: list[str]) -> str:
    """A JSON result with only these fields, and a last line "[Dropped: a, b.c]" for the others.

    A field is a dotted path, which passes through lists: "items.sku" is the sku of every item.
    The result comes back as it was if it is not JSON, loses no field, or would not get shorter.
    """
    dropped = set()

    def keep(value: Any, prefix: str) -> Any:
        if isinstance(value, list):
            return [keep(item, prefix) for item in value]
        if not isinstance(value, dict):
            return value
        kept = {}
        for key, inner in value.items():
            path = prefix + key
            if path in fields:
                kept[key] = inner
            elif any(field.startswith(path + ".") for field in fields):
                kept[key] = keep(inner, path + ".")
            else:
                dropped.add(path)
        return kept

    try:
        data = json.loads(result)
    except ValueError:
        return result
    short = json.dumps(keep(data, ""), separators=(",", ":"), ensure_ascii=False)
    short += f"\n[Dropped: {','.join(sorted(dropped))}]"
    return short if dropped and len(short) < len(result) else result


# Exercise 3.4
def cap_result(result: str, limit: int, folder: Path) -> str:
    """At most `limit` characters (200 or more). A result that fits comes back as it was.

    A longer one is stored whole in `folder`. What comes back shows its ERROR lines, then its
    beginning, and says "stored as REFERENCE". The same result always gives the same text.
    """
    if len(result) <= limit:
        return result
    data = result.encode()
    reference = hashlib.sha256(data).hexdigest() + ".txt"
    (folder / reference).write_bytes(data)
    errors = [line for line in result.splitlines() if "ERROR" in line]
    notice = f"Too long, so stored as {reference}. Preview:\n"
    return (notice + "\n".join([*errors, result]))[:limit]


def read_stored(reference: str, folder: Path) -> str:
    """The whole result again. Raises ValueError unless `reference` names a file in `folder`."""
    if reference not in {file.name for file in folder.iterdir() if file.is_file()}:
        raise ValueError(f"Nothing is stored as {reference!r}.")
    return (folder / reference).read_bytes().decode()


# Exercise 3.6
def key_facts(result: Block, pinned: Collection[str]) -> str:
    """Ready written: the pinned fields of a result block, as `total="88.50", eta="2026-09-18"`."""
    pairs = re.findall(r'\b(\w+)(?:": ?|=)("[^"]*"|[\w.-]+)', text_of(result.get("content")))
    return ", ".join(f"{name}={value}" for name, value in pairs if name in pinned)


def clear_stale(
    messages: list[Message], keep: int, batch: int, pinned: Collection[str] = ()
) -> list[Message]:
    """New messages, in which the content of the stale results is a placeholder.

    Results in the last message are unread, and do not count. Of the others, leave the newest
    `keep`. Of the rest, the oldest are stale, in whole batches of `batch`.

    A placeholder says "cleared", and holds the tool's name, its arguments and the key facts.
    A stale result stays as it is if it holds a tool_reference, or would lose under 20 characters.
    """
    messages = copy.deepcopy(messages)
    blocks = [b for m in messages[:-1] if isinstance(m["content"], list) for b in m["content"]]
    calls = {b["id"]: b for b in blocks if b["type"] == "tool_use"}
    results = [b for b in blocks if b["type"] == "tool_result"]
    for result in results[: max(0, len(results) - keep) // batch * batch]:
        content, call = result.get("content", ""), calls[result["tool_use_id"]]
        if isinstance(content, list) and any(b["type"] == "tool_reference" for b in content):
            continue
        arguments = ", ".join(f"{key}={value!r}" for key, value in call["input"].items())
        note = f"Result of {call['name']}({arguments}) was cleared. {key_facts(result, pinned)}"
        if len(str(content)) - len(note) >= 20:
            result["content"] = note
    return messages


# Exercise 3.7
def add_examples(
    tool: Tool,
    calls: list[dict[str, Any]],
    fits: Callable[[dict[str, Any], Tool], bool],
    count: Count,
) -> dict[str, Any]:
    """{"tool": a copy with "input_examples", "added_tokens": what they add to `count`}.

    Each call is {"input": arguments, "accepted": bool}. It is usable if it was accepted and
    `fits(arguments, tool)`. The examples show every argument that a usable call has, and each shows
    one that no example before it does. With no usable call, the tool stays as it is.
    """
    usable = [c["input"] for c in calls if c["accepted"] and fits(c["input"], tool)]
    examples, shown = [], set()
    for arguments in sorted(usable, key=len, reverse=True):
        if arguments.keys() - shown:
            examples.append(arguments)
            shown.update(arguments)
    taught = dict(tool, input_examples=examples) if examples else tool
    return {"tool": taught, "added_tokens": count([taught]) - count([tool])}


# Exercise 3.3
def results_in(log: list[list[Message]]) -> Iterator[tuple[str, str, str]]:
    """Provided: (tool's name, result, what the agent wrote afterwards) for each result in the log.

    What it wrote is its replies and its calls, from that result to the end of the conversation.
    """
    for messages in log:
        tools = {call["id"]: call["name"] for call in blocks_in(messages, "tool_use")}
        written = [
            "\n".join(map(readable, blocks_in([message]))) if message["role"] == "assistant" else ""
            for message in messages
        ]
        for number, message in enumerate(messages):
            for result in blocks_in([message], "tool_result"):
                yield tools[result["tool_use_id"]], readable(result), "\n".join(written[number:])


def values_by_path(result: str) -> dict[str, list[str]]:
    """Provided: each path of a JSON result, with its values as text. {} if it is not JSON.

    '{"id": 7, "items": [{"sku": "A"}, {"sku": "B"}]}' gives {"id": ["7"], "items.sku": ["A", "B"]}.
    """
    try:
        waiting = [("", json.loads(result))]
    except ValueError:
        return {}
    found: dict[str, list[str]] = {}
    for path, value in waiting:  # The list grows while we go through it.
        if isinstance(value, dict):
            waiting += [(f"{path}.{key}" if path else key, inner) for key, inner in value.items()]
        elif isinstance(value, list):
            waiting += [(path, item) for item in value]
        elif path:
            found.setdefault(path, []).append(str(value))
    return found


SHORT_FIELD = 30  # Characters a result. Dropping less saves little, as the path is still sent.


CHARACTERS_PER_USE = 1000  # The most that one answer is worth.


def choose_fields(log: list[list[Message]]) -> dict[str, list[str]]:
    """For each tool, the dotted paths to keep of its results. A tool that is left out keeps all.

    Next month's questions must be answered, for a small bill. Leave out a tool that has no JSON
    result in the log. The counting is provided. For each (tool, path), it gives the results that
    had it, those after which the agent used it, and the characters of all its values.
    """
    seen: Counter[tuple[str, str]] = Counter()
    used: Counter[tuple[str, str]] = Counter()
    characters: Counter[tuple[str, str]] = Counter()
    for tool, result, afterwards in results_in(log):
        for path, values in values_by_path(result).items():
            seen[tool, path] += 1
            used[tool, path] += any(value in afterwards for value in values)
            characters[tool, path] += sum(map(len, values))

    fields: dict[str, list[str]] = {tool: [] for tool, _ in seen}
    for (tool, path), size in characters.items():
        is_short = size <= SHORT_FIELD * seen[tool, path]
        if is_short or size <= CHARACTERS_PER_USE * used[tool, path]:
            fields[tool].append(path)
    return fields
