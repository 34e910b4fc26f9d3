"""Day 3's reference solution on other people's tools, requests and results.

Run: python -m benchmarks.tools

The search is textbook BM25 over `ctxlab.words.terms`. Nothing in it is fitted to ToolE: keep it so,
or its figure stops being evidence.
"""

import json
import runpy
import tempfile
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

from ctxlab import transcripts
from ctxlab.core.course import SOLUTIONS
from ctxlab.messages import blocks_in, readable, user
from ctxlab.mock import refusal
from ctxlab.shop.agent import SEARCH_TOOLS
from ctxlab.tokens import count_text, count_tools
from tests.support import public_data

reference = SimpleNamespace(**runpy.run_path(str(SOLUTIONS / "day3_tools.py")))

# Fields of the airline's users, reservations and flights. Most results have only some of them.
AIRLINE_FIELDS = [
    *("reservation_id", "reservations", "membership", "cabin", "payment_methods"),
    *("flight_number", "prices", "flights.flight_number", "flights.date"),
]


def found(index, query):
    return [block["tool_name"] for block in index.search(query)]


def toole_hit_rate():
    """The share of ToolE's requests whose tool is in the top five."""
    described = json.loads(public_data("tools/toole-tools.json").read_bytes())
    index = reference.ToolSearch([{"name": k, "description": v} for k, v in described.items()])
    rows = map(json.loads, public_data("tools/toole-queries.jsonl").read_bytes().splitlines())
    return mean(row["tool"] in found(index, row["query"]) for row in rows)


def github_savings():
    """The share of definition tokens saved by each search for a tool's title that loads five,
    and by loading the five largest."""
    listed = json.loads(public_data("tools/github-mcp.json").read_bytes())
    tools = [
        {"name": t["name"], "description": t["description"], "input_schema": t["inputSchema"]}
        for t in listed
    ]
    sent = reference.defer_tools(tools, SEARCH_TOOLS, 200_000, count_tools)
    upfront = count_tools(tool for tool in sent if not tool.get("defer_loading"))
    sizes = {tool["name"]: count_tools([tool]) for tool in tools}

    def saved(names):
        return 1 - (upfront + sum(sizes[name] for name in names)) / sum(sizes.values())

    index = reference.ToolSearch(tools)
    searches = [found(index, tool["annotations"]["title"]) for tool in listed]
    largest = sorted(sizes, key=sizes.get)[-5:]
    return [saved(names) for names in searches if len(names) == 5], saved(largest)


def airline_trims(folder):
    """For each trimmer, every result of the airline conversations as (before, after)."""
    talks = transcripts.read(public_data("tau-bench/gpt-4o-airline.json"))
    results = [readable(b) for talk in talks for b in blocks_in(talk.messages, "tool_result")]
    cleared = []
    for talk in talks:
        sent = reference.clear_stale([*talk.messages, user(".")], 0, 1, ["reservation_id"])
        assert refusal(sent) is None
        cleared += map(readable, blocks_in(sent, "tool_result"))
    trimmed = {
        "keep_fields": [reference.keep_fields(result, AIRLINE_FIELDS) for result in results],
        "cap_result": [reference.cap_result(result, 600, folder) for result in results],
        "clear_stale": cleared,
    }
    return {name: list(zip(results, after, strict=True)) for name, after in trimmed.items()}


def main():
    print(f"ToolE: {toole_hit_rate():.1%} in the top 5")
    savings, largest = github_savings()
    print(
        f"GitHub MCP, five loaded: {mean(savings):.1%} saved on average, {min(savings):.1%} at "
        f"worst, and {largest:.1%} with the five largest"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, pairs in airline_trims(Path(folder)).items():
            longer = sum(len(a) > len(b) or count_text(a) > count_text(b) for b, a in pairs)
            print(f"tau-bench, {name}: {longer} of {len(pairs):,} results are made longer")


if __name__ == "__main__":
    main()
