"""Day 5: the cost loop. The notebook day5_cost.ipynb has an example for each exercise."""

import math
import re
from collections.abc import Callable
from itertools import combinations
from typing import Any

from ctxlab.messages import Message, Tool, blocks_in, readable
from ctxlab.words import terms

Record = dict[str, Any]
Table = dict[str, dict[str, float]]

INPUT_PRICE = 3.00 / 1_000_000  # Dollars a token, on Claude Sonnet 4.6.
RATES = {"read": 0.1, "write_1h": 2.0, "write_5m": 1.25, "uncached": 1.0, "output": 5.0}
"""What a token costs, as a multiple of the input price."""


# Exercise 5.4
def by_cache_state(parts: list[tuple[str, int]], usage: Record) -> Table:
    """One request's input tokens, as {block: {"read", "write_1h", "write_5m", "uncached"}}.

    `parts` is the prompt in order, as (block, tokens). A block may come many times. The four
    states cover the prompt in the order above, and one may end in the middle of a part.
    Every block of `parts` gets all four states, with 0 where it has none.
    """
    made = usage["cache_creation"]
    sizes = {
        "read": usage["cache_read_input_tokens"],
        "write_1h": made["ephemeral_1h_input_tokens"],
        "write_5m": made["ephemeral_5m_input_tokens"],
        "uncached": usage["input_tokens"],
    }
    table: Table = {}
    start = 0
    for block, tokens in parts:
        row = table.setdefault(block, dict.fromkeys(sizes, 0))
        low = 0
        for state, size in sizes.items():
            row[state] += max(0, min(start + tokens, low + size) - max(start, low))
            low += size
        start += tokens
    return table


def break_down(turns: list[Record]) -> dict[str, Table]:
    """Ready written: {"tokens", "dollars"} by block and state, over turns of {"parts", "usage"}."""
    tokens: Table = {}
    for turn in turns:
        table = by_cache_state(turn["parts"], turn["usage"])
        table["reply"] = {"output": turn["usage"]["output_tokens"]}
        for block, states in table.items():
            row = tokens.setdefault(block, dict.fromkeys(RATES, 0))
            for state, count in states.items():
                row[state] += count
    dollars = {
        block: {state: count * RATES[state] * INPUT_PRICE for state, count in row.items()}
        for block, row in tokens.items()
    }
    return {"tokens": tokens, "dollars": dollars}


# Exercise 5.1
def place_breakpoints(sections: list[Record], minimum: int) -> list[str | None]:
    """For each section of a prompt, the breakpoint at its end: "5m", "1h" or None.

    A section is {"tokens", "wait"}. `wait` is the longest gap, in seconds, between two requests
    that share the prompt up to there. It is None if the section changes on every request.

    Mark a section if the prompt up to its end is at least `minimum` tokens, nothing up to there
    changes on every request, and its wait is under 3,600. If more than four qualify, choose four
    that include the first and the last. A mark is "1h" if its wait is 300 or more, or if a later
    mark is "1h". Otherwise it is "5m".
    """
    total, good = 0, []
    for i, section in enumerate(sections):
        if section["wait"] is None:
            break
        total += section["tokens"]
        if total >= minimum and section["wait"] < 3600:
            good.append(i)
    if len(good) > 4:
        good = good[:2] + good[-2:]
    marks: list[str | None] = [None] * len(sections)
    for i in good:
        long = any(sections[j]["wait"] >= 300 for j in good if j >= i)
        marks[i] = "1h" if long else "5m"
    return marks


def break_even(before: int, after: int, intact: int, ttl: str, warm: bool) -> int | None:
    """The first turn by which an edit has cost no more, in all, than leaving things alone.

    before  the tokens that the cache held of this prompt
    after   the size of that same stretch once it is edited
    intact  how much of it can still be read: up to the last breakpoint before the edit
    ttl     "5m" or "1h": what a write costs
    warm    False if the cache has expired, so that everything is written either way

    The request that carries the edit is turn 1. None if the edit removes nothing.
    """
    if after >= before:
        return None
    if not warm:
        return 1
    write, read = RATES["write_" + ttl], RATES["read"]
    once = (after - intact) * (write - read)
    each = (before - after) * read
    return max(1, math.ceil(once / each - 1e-9))


# Exercise 5.5
def occupancy(usages: list[Record], window: int) -> list[float]:
    """For each response's `usage`, the share of the window that its whole prompt took."""
    fields = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return [sum(usage[f] for f in fields) / window for usage in usages]


def values(text: str) -> set[str]:
    """Ready written: the ids, codes, dates and amounts in a text. Each has a digit."""
    words = re.findall(r"\w+(?:[-.:@/]\w+)*", text, re.ASCII)
    return {word for word in words if len(word) >= 4 and re.search(r"\d", word)}


def values_in(messages: list[Message]) -> set[str]:
    """Ready written: the values in some messages, be they in text, calls or results."""
    return values("\n".join(map(readable, blocks_in(messages))))


def result_pieces(messages: list[Message]) -> list[str]:
    """Ready written: the tool results of some messages, cut into lines and JSON fields."""
    results = "\n".join(map(readable, blocks_in(messages, "tool_result")))
    return [piece for piece in re.split(r'\n|, ?(?=[{"])', results) if piece.strip()]


def usefulness(
    sent: list[Message], full: list[Message], later: list[Message], count: Callable[[str], int]
) -> Record:
    """Judge the messages that were `sent` in place of `full`, by what came `later`.

    A value is used if an assistant message in `later` holds it. Return:

    share  of the tokens in the result pieces of `sent`, the fraction in pieces that hold a used
           value; None if there are no pieces
    lost   the used values that are in `full` and nowhere in `sent`, sorted
    """
    used = values_in([m for m in later if m["role"] == "assistant"])
    pieces = result_pieces(sent)
    total = sum(map(count, pieces))
    useful = sum(count(p) for p in pieces if values(p) & used)
    return {
        "share": useful / total if total else None,
        "lost": sorted((used & values_in(full)) - values_in(sent)),
    }


LIMITS = {"overfull": 0.8, "buried": 0.02, "ambiguous": 0.5, "drifting": 0.1}


# Exercise 5.6
def overlap(one: Tool, other: Tool) -> float:
    """Ready written: of the terms in either tool's description, the share that are in both."""
    ours, theirs = (set(terms(tool.get("description", ""))) for tool in (one, other))
    return len(ours & theirs) / (len(ours | theirs) or 1)


def diagnose(run: Record) -> Record:
    """Return {"numbers", "verdict"} for a run of {"occupancy", "useful", "tools", "calls"}.

    numbers  overfull   the highest occupancy
             buried     the useful share, as it is given; it may be None
             ambiguous  the highest overlap of any two tools, or 0
             drifting   the share of calls that repeat an earlier one, in name, input and
                        result; 0 if there are no calls
    verdict  the names whose number is above its limit in LIMITS (for "buried", below it), in the
             order above; or ["healthy"]
    """
    calls = [(c["name"], c["input"], c["result"]) for c in run["calls"]]
    repeats = sum(call in calls[:i] for i, call in enumerate(calls))
    numbers = {
        "overfull": max(run["occupancy"]),
        "buried": run["useful"],
        "ambiguous": max((overlap(a, b) for a, b in combinations(run["tools"], 2)), default=0),
        "drifting": repeats / len(calls) if calls else 0,
    }
    verdict = [
        name
        for name, n in numbers.items()
        if n is not None and (n < LIMITS[name] if name == "buried" else n > LIMITS[name])
    ]
    return {"numbers": numbers, "verdict": verdict or ["healthy"]}


SMALLEST_GAIN = 0.05


# Exercise 5.3
def tune(changes: list[Record], measure: Callable[[list[str]], Record]) -> Record:
    """Try changes one at a time. Return {"kept", "before", "after", "steps"}.

    A change is {"name", "expected"}. `measure(names)` runs the task with those changes on, and
    gives {"tokens", "bill", "lost"}. Measure once with none, then once for each change that you
    try: highest `expected` first, on top of those kept so far.

    A step is {"name", "expected", "actual", "outcome"}. `actual` is the share of the current
    bill that the change saved. The outcome is the first of these that applies:

    "lost facts"  more is lost than with the changes kept so far: roll back and go on
    "higher bill" the bill rose: roll back and go on
    "too small"   it saved under SMALLEST_GAIN: roll back and stop
    "kept"        otherwise

    `kept` lists names, and `before` and `after` are the measurements with none and with those.
    """
    before = now = measure([])
    kept: list[str] = []
    steps = []
    for change in sorted(changes, key=lambda c: c["expected"], reverse=True):
        trial = measure([*kept, change["name"]])
        actual = (now["bill"] - trial["bill"]) / now["bill"]
        if trial["lost"] > now["lost"]:
            outcome = "lost facts"
        elif trial["bill"] > now["bill"]:
            outcome = "higher bill"
        elif actual < SMALLEST_GAIN:
            outcome = "too small"
        else:
            outcome = "kept"
            kept.append(change["name"])
            now = trial
        steps.append({**change, "actual": actual, "outcome": outcome})
        if outcome == "too small":
            break
    return {"kept": kept, "before": before, "after": now, "steps": steps}


def report(tuned: Record) -> str:
    """Ready written: what `tune` returned, as Markdown for a pull request."""
    before, after = tuned["before"], tuned["after"]
    fewer, cheaper = (1 - after[key] / before[key] for key in ("tokens", "bill"))
    return "\n".join(
        [
            f"- Input tokens: {before['tokens']:,} to {after['tokens']:,} ({fewer:.0%} fewer)",
            f"- Bill, with caching: {before['bill']:.3f} to {after['bill']:.3f} dollars "
            f"({cheaper:.0%} less)",
            f"- Facts lost: {before['lost']} to {after['lost']}",
            "",
            "| Change | Expected saving | Actual saving | Outcome |",
            "|:--|--:|--:|:--|",
            *(
                "| {name} | {expected:.0%} | {actual:.0%} | {outcome} |".format(**step)
                for step in tuned["steps"]
            ),
        ]
    )


# Exercise 5.2
def is_done(before: Record, after: Record, wanted: Record) -> bool:
    """Whether the shop's records have changed as the customer wanted, and in no other way.

    Each argument is {order id: {field: value}}. `before` and `after` hold every order. `wanted`
    holds only the fields that should have changed, with their new values. Do not change the
    arguments.
    """
    expected = {order: before.get(order, {}) | wanted.get(order, {}) for order in before | wanted}
    return after == expected


def chance(first: list[bool], second: list[bool]) -> float:
    """How often chance alone would split two agents' results at least this unevenly.

    The lists say, for the same tasks, which ones each agent did. Count the tasks that only the
    first did, and those that only the second did. With `n` such tasks in all, of which `k` went to
    the agent that won fewer, return this, but at most 1:

        2 * (comb(n, 0) + comb(n, 1) + ... + comb(n, k)) / 2 ** n
    """
    first_won = [one for one, other in zip(first, second, strict=True) if one != other]
    n = len(first_won)
    k = min(sum(first_won), n - sum(first_won))
    return min(1.0, 2 * sum(math.comb(n, wins) for wins in range(k + 1)) / 2**n)
