"""Spending as the keys of a profile. docs/transcripts.md explains each."""

import re
from collections import defaultdict
from typing import Any

from ctxlab.transcripts.savings import ADVICE, LESSONS
from ctxlab.transcripts.spending import Spending

STATES = ("input", "cache_write", "cache_read", "output")
_LEAST_SAVING = 0.005
_ESTIMATES = ["money.by_block", "money.by_tool", "money.definitions", "money.servers", "savings"]


def money_keys(spending: Spending) -> dict[str, Any]:
    usage = {key: spending.usage.get(key, 0) for key in ("responses", *STATES)}
    has_usage = any(usage.values())
    is_billed = has_usage and not spending.counts["estimated"]
    hit_rate = usage["cache_read"] / (sum(usage[state] for state in STATES[:3]) or 1)
    return {
        "conversations": spending.counts["conversations"],
        "usage": usage if has_usage else None,
        "cache": {"hit_rate": hit_rate, "breaks": []} if has_usage else None,
        "bill": {
            "dollars": spending.dollars,
            "sent": spending.counts["sent"],
            "unpriced": dict(spending.unpriced),
        },
        "money": _splits(spending),
        "savings": _savings(spending),
        "estimates": [*_ESTIMATES] if is_billed else [*_ESTIMATES, "bill", "money"],
    }


def _costliest_first(amounts: dict[str, float]) -> dict[str, float]:
    return dict(sorted((p for p in amounts.items() if p[1] > 1e-12), key=lambda pair: -pair[1]))


def _splits(spending: Spending) -> dict[str, Any]:
    rest = (spending.dollars or 0) - sum(spending.by_tool.values())
    return {
        "by_state": {state: spending.by_state.get(state, 0) for state in STATES},
        "by_block": _costliest_first(spending.by_block),
        "by_tool": _costliest_first(spending.by_tool) | {"": rest},
        "by_day": dict(sorted(spending.by_day.items())),
        "by_project": _costliest_first(spending.by_project),
        "by_model": _costliest_first(spending.by_model),
        "by_agent": _costliest_first(spending.by_agent),
        "definitions": (definitions := _definitions(spending)),
        "servers": _servers(spending, definitions),
        "breaks": [
            {key: value for key, value in vars(found).items() if key != "fix"}
            | {"change": found.change and found.change._asdict()}
            for found in spending.breaks
        ],
        "breaks_after": [
            {"after": after, "count": spending.break_counts[after], "dollars": dollars}
            for after, dollars in sorted(spending.break_dollars.items(), key=lambda p: -p[1])
        ],
    }


def _definitions(spending: Spending) -> list[dict[str, Any]]:
    """Claude Code names a server's tool `mcp__SERVER__TOOL`."""
    return [
        {
            "tool": tool,
            "server": server[1] if (server := re.match("mcp__(.+?)__", tool)) else None,
            "dollars": None if spending.dollars is None else dollars,
            "calls": spending.calls.get(tool, 0),
        }
        for tool, dollars in sorted(spending.definitions.items(), key=lambda pair: -pair[1])
    ]


def _servers(spending: Spending, definitions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    by_server = defaultdict(list)
    for found in (found for found in definitions if found["server"]):
        by_server[found["server"]].append(found)
    servers = [
        {
            "server": server,
            "tools": len(tools),
            "never_called": sum(not tool["calls"] for tool in tools),
            "dollars": spending.dollars and sum(tool["dollars"] for tool in tools),
            "calls": sum(tool["calls"] for tool in tools),
        }
        for server, tools in by_server.items()
    ]
    return sorted(servers, key=lambda server: -(server["dollars"] or 0))


def _savings(spending: Spending) -> list[dict[str, Any]]:
    """What loses nothing comes first, and then the largest."""

    def by_advice(saved: dict[str, float]) -> dict[str, float]:
        unused = (tool for tool in spending.definitions if not spending.calls.get(tool))
        return defaultdict(float, saved, unused=sum(saved.get(f"unused {t}", 0) for t in unused))

    dollars, unpriced = by_advice(spending.saved), by_advice(spending.saved_unpriced)
    bill = dollars[""] + unpriced[""]
    found = [
        advice._asdict()
        | {
            "lesson": LESSONS[advice.day],
            "share": share,
            "dollars": None if spending.dollars is None else dollars[key],
        }
        for key, advice in ADVICE.items()
        if bill and (share := (dollars[key] + unpriced[key]) / bill) >= _LEAST_SAVING
    ]
    return sorted(found, key=lambda saving: (not saving["lossless"], -saving["share"]))
