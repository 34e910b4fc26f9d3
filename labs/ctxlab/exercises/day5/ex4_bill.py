from math import isclose
from typing import Any

from ctxlab.billing import make_usage
from ctxlab.checks import Case, Exercise, Lab
from ctxlab.kits.day5.bills import billed_requests, send
from ctxlab.shop.conversations import conversation
from ctxlab.tokens import count_rows

exercise = Exercise("5.4", "Break a bill down", names=["by_cache_state"])

_STATES = ("read", "write_1h", "write_5m", "uncached")


def _row(**tokens: int) -> dict[str, int]:
    return dict.fromkeys(_STATES, 0) | tokens


def _sizes(case: Case, count: int) -> list[int]:
    return case.rng.sample(range(100, 4000, 10), count)


@exercise.criterion("The cache serves the beginning of the prompt, and can stop inside a part")
def prefix_first(lab: Lab, case: Case) -> None:
    tools, old, new = _sizes(case, 3)
    parts = [("tools", tools), ("history", old + new), ("base", 4)]
    table = lab.by_cache_state(parts, make_usage(read=tools + old, write_5m=new, uncached=4))
    shape = {block: sorted(row) for block, row in table.items()}
    assert shape == {block: sorted(_STATES) for block, _ in parts}, (
        "Give every block of `parts` all four states, with 0 where it has none."
    )
    assert table["tools"] == _row(read=tools), (
        "The cache holds a prefix. Hand the read tokens to the first parts until they run out: "
        "do not share them out in proportion."
    )
    assert table["history"] == _row(read=old, write_5m=new), (
        "The read tokens run out in the middle of the history. Split that part between two states."
    )
    assert table["base"] == _row(uncached=4), "`input_tokens` is the uncached end of the prompt."


@exercise.criterion("A block that comes several times is added up")
def repeated_blocks(lab: Lab, case: Case) -> None:
    first, result, second, fresh = _sizes(case, 4)
    parts = list(zip(["history", "tool_results"] * 2, [first, result, second, fresh], strict=True))
    table = lab.by_cache_state(parts, make_usage(read=first + result, write_5m=second + fresh))
    assert table == {
        "history": _row(read=first, write_5m=second),
        "tool_results": _row(read=result, write_5m=fresh),
    }, "History and results alternate. Walk the parts in order, and add each to its block's row."


@exercise.criterion("One-hour writes are told from five-minute ones, and come before them")
def two_lifetimes(lab: Lab, case: Case) -> None:
    tools, system, history = _sizes(case, 3)
    parts = [("tools", tools), ("system", system), ("history", history)]
    table = lab.by_cache_state(parts, make_usage(read=tools, write_1h=system, write_5m=history))
    assert [table["system"], table["history"]] == [_row(write_1h=system), _row(write_5m=history)], (
        'The two lifetimes have two prices. Take both from `usage["cache_creation"]`, and place '
        "the one-hour tokens first."
    )


@exercise.criterion("On a whole conversation it agrees with the mock's usage and bill", cases=2)
def whole_session(lab: Lab, case: Case) -> None:
    talk = conversation(case.seed, turns=6)
    api = send(talk, keep=1000 if case.number else None, prefix_ttl="1h")
    requests = billed_requests(api)
    found: dict[str, Any] = lab.break_down(requests)
    for block, row in found["tokens"].items():
        if block != "reply":
            counted = sum(count_rows(exchange.request)[block] for exchange in api.log)
            assert sum(row.values()) == counted, f"The states of {block} should add up to its size."
    read = sum(request["usage"]["cache_read_input_tokens"] for request in requests)
    assert sum(row["read"] for row in found["tokens"].values()) == read, (
        "The read tokens of all blocks should add up to what `usage` reports."
    )
    dollars = sum(sum(row.values()) for row in found["dollars"].values())
    assert isclose(dollars, api.bill), (
        f"The table comes to ${dollars:.6f}, and the bill is ${api.bill:.6f}."
    )
    case.note = f"${dollars:.4f} over {len(requests)} requests"
