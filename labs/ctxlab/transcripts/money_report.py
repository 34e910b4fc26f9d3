"""Where the money went, in words and tables."""

import re
from datetime import datetime
from typing import Any

from ctxlab.transcripts.profiling import Profile
from ctxlab.transcripts.section import Section, counted

_MOST_ROWS = 8
_MOST_DAYS = 14
_STATES = {
    "input": "uncached input",
    "cache_write": "written to cache",
    "cache_read": "read from cache",
    "output": "output",
}
_BLOCKS = {"unlogged": "billed, not logged", "side_calls": "side calls"}


def dollars(amount: float, beside: float = 0) -> str:
    """In a column, every amount has the same digits. `beside` is the largest of them."""
    is_small = beside < 1 if beside else 0 < abs(amount) < 0.09995
    return f"${amount:,.{4 if is_small else 2}f}"


def headline(profile: Profile) -> dict[str, str]:
    """The few figures to read first, by their labels."""
    money, total = profile["money"], profile["bill"]["dollars"]
    figures = {}
    if total is not None:
        amount = f"${total:,.{2 if total >= 0.1 else 4}f}"
        figures["at list prices" if profile["usage"] else "estimated, with no cache"] = amount
    if profile["cache"]:
        figures["of prompt tokens read from cache"] = f"{profile['cache']['hit_rate']:.1%}"
    if profile["cache"] and total is not None:
        figures["lost to cache breaks"] = dollars(sum(g["dollars"] for g in money["breaks_after"]))
    if "sub_agents" in money["by_agent"]:
        figures["spent by sub-agents"] = dollars(money["by_agent"]["sub_agents"])
    return figures


def money_sections(profile: Profile) -> list[Section]:
    found = [_bill(profile), _savings(profile), _states(profile)]
    money, total = profile["money"], profile["bill"]["dollars"]
    if total:
        tools = {name or "not from a tool": amount for name, amount in money["by_tool"].items()}
        found += [_blocks(profile), _split("tool", tools, total, " (estimated)", keep_last=True)]
        found[-1].lines.append("Each tool's definition, calls and results, at every resend.")
        found += _definitions(money)
        if "sessions" in money:
            days = {day or "not logged": amount for day, amount in money["by_day"].items()}
            found.append(_split("day", dict(reversed(days.items())), total, most=_MOST_DAYS))
            found.append(_split("project", money["by_project"], total))
        if "sessions" in money or len(money["by_model"]) > 1:
            found.append(_split("model", money["by_model"], total))
        found += [_sessions(money["sessions"])] if "sessions" in money else []
    return [*found, *_breaks(profile)]


def _bill(profile: Profile) -> Section:
    usage, bill = profile["usage"], profile["bill"]
    figures = "; ".join(f"{value} {label}" for label, value in headline(profile).items())
    lines = [f"{figures}."] if figures else []
    if not usage and bill["sent"]:
        lines.append(f"There is no usage in the log. About {bill['sent']:,} tokens were sent.")
    for model, responses in bill["unpriced"].items():
        why = f"No price is known for {model}" if model else "No model is named"
        lines.append(f"{why}, so {responses:,} of the responses are not priced.")
    if usage and "bill" in profile["estimates"]:
        lines.append("Some of the logs have no usage. Their part is estimated, with no cache.")
    name = (
        re.sub(r" #\d+.*", "", profile["name"]) if profile["conversations"] > 1 else profile["name"]
    )
    count = f", {counted(usage['responses'], 'response')}" if usage else ""
    return Section("bill", name + count, lines)


def _split(
    name: str,
    amounts: dict[str, float],
    total: float,
    remark: str = "",
    most: int = _MOST_ROWS,
    keep_last: bool = False,
) -> Section:
    rows = list(amounts.items())
    if len(rows) > most + 1 + keep_last:
        end = len(rows) - keep_last
        rows[most:end] = [(f"{end - most} more", sum(amount for _, amount in rows[most:end]))]
    largest = max(amount for _, amount in rows)
    table = [[label, dollars(amount, largest), f"{amount / total:.0%}"] for label, amount in rows]
    shares = [amount / largest for _, amount in rows]
    header = [name, "dollars", "share"]
    return Section(name, f"By {name}{remark}", table=[header, *table], shares=shares)


def _states(profile: Profile) -> Section:
    usage, total = profile["usage"], profile["bill"]["dollars"]
    if not usage:
        return Section("state", "")
    amounts = {_STATES[state]: amount for state, amount in profile["money"]["by_state"].items()}
    section = Section("state", "By cache state", table=[[name] for name in ("state", *amounts)])
    section = _split("cache state", amounts, total) if total else section
    counts = ["tokens", *(f"{usage[state]:,}" for state in _STATES)]
    for row, tokens in zip(section.table, counts, strict=True):
        row.insert(1, tokens)
    return section


def _blocks(profile: Profile) -> Section:
    blocks = profile["money"]["by_block"]
    amounts = {_BLOCKS.get(block, block): amount for block, amount in blocks.items()}
    section = _split("block", amounts, profile["bill"]["dollars"], " (estimated)")
    for block in ("system", "tools"):
        if "unlogged" in blocks and block not in blocks:
            section.table.append([block, "not logged", ""])
            section.shares.append(0)
    section.lines.append("A block is paid for in every request that holds it.")
    return section


def _sessions(sessions: list[dict[str, Any]]) -> Section:
    """The total comes first, since a phone shows only the first columns."""
    amounts = {str(n): session["dollars"] or 0 for n, session in enumerate(sessions)}
    section = _split("session", amounts, sum(amounts.values()))
    shown = len(sessions) if len(sessions) <= _MOST_ROWS + 1 else _MOST_ROWS
    section.table[0] += ["sub-agents", "project", "last day"]
    for number, row in enumerate(section.table[1:]):
        listed = sessions[number : number + 1] if number < shown else sessions[shown:]
        row.append(dollars(sum(session["sub_agents"] for session in listed)))
        row += [listed[0]["project"], listed[0]["day"]] if number < shown else ["", ""]
        row[0] = _short(listed[0]["name"]) if number < shown else row[0]
    return Section("session", section.title, [], section.table, (0, 4, 5), section.shares)


def _definitions(money: dict[str, Any]) -> list[Section]:
    def section(key: str, title: str, name: str, counts: list[str], lines: list[str]) -> Section:
        rows, rest = money[key][:_MOST_ROWS], len(money[key]) - _MOST_ROWS
        largest = rows[0]["dollars"] or 1
        table = [[name, "dollars", *(count.replace("_", " ") for count in counts)]]
        for row in rows:
            numbers = (f"{row[count]:,}" for count in counts)
            table.append([row[name], dollars(row["dollars"], largest), *numbers])
        more = [f"These cost most. --json lists {rest:,} more."] if rest > 0 else []
        shares = [row["dollars"] / largest for row in rows]
        return Section(key, f"{title} (estimated)", more + lines, table, shares=shares)

    found = []
    if tools := money["definitions"]:
        unused = [tool for tool in tools if not tool["calls"]]
        names = ", ".join(tool["tool"] for tool in unused[:_MOST_ROWS])
        line = (
            f"Never called: {len(unused):,} of {len(tools):,}, which cost "
            f"{dollars(sum(tool['dollars'] for tool in unused))}. They are {names}"
            f"{' and more' if len(unused) > _MOST_ROWS else ''}."
        )
        lines = [line if unused else "Every tool was called."]
        found.append(section("definitions", "Tool definitions", "tool", ["calls"], lines))
    if money["servers"]:
        counts = ["calls", "tools", "never_called"]
        found.append(section("servers", "Definitions by MCP server", "server", counts, []))
    return found


def _changed(where: str, before: str, after: str) -> str:
    if not (before and after):
        return f"{'Added to' if after else 'Removed from'} {where}: {after or before}."
    return f"In {where}, {before!r} became {after!r}."


def _breaks(profile: Profile) -> list[Section]:
    money = profile["money"]
    groups, costliest = money["breaks_after"], money["breaks"][:_MOST_ROWS]
    if not groups:
        return [Section("breaks", "Cache breaks", ["None."] if profile["cache"] else [])]
    is_priced = profile["bill"]["dollars"] is not None

    def price(found: dict[str, Any]) -> str:
        return dollars(found["dollars"]) if is_priced else "no price"

    grouped = [[group["after"], f"{group['count']:,}", price(group)] for group in groups]
    shares = [group["dollars"] / (groups[0]["dollars"] or 1) for group in groups]
    rows = [
        [_when(b), b["cause"].partition(";")[0], f"{b['tokens']:,}", price(b)] for b in costliest
    ]
    lines = list(dict.fromkeys(_changed(**b["change"]) for b in costliest if b["change"]))[:3]
    reasons = dict.fromkeys(found["cause"].partition("; ")[::2] for found in costliest)
    lines += [f"{cause.capitalize()}: {reason}." for cause, reason in reasons if reason]
    return [
        Section(
            "breaks",
            "Cache breaks, by what came just before",
            ["A break is a request that paid again for tokens that the cache had held."],
            [["just after", "breaks", "dollars"], *grouped],
            shares=shares,
        ),
        Section(
            "costliest",
            "The most expensive breaks",
            lines,
            [["when", "likely cause", "tokens missed", "dollars"], *rows],
            (0, 1),
        ),
    ]


def _short(name: str) -> str:
    """A session's file name, or the start of the long id in it."""
    found = re.search(r"([0-9a-f]{8})-[0-9a-f-]{27}", name)
    return found[1] if found else name


def _when(found: dict[str, Any]) -> str:
    time = f"{datetime.fromtimestamp(found['time']):%Y-%m-%d %H:%M}, " if found["time"] else ""
    return f"{time}{_short(found['session'])} turn {found['turn']:,}".replace("  ", " ").strip()


def _savings(profile: Profile) -> Section:
    found, lines = profile["savings"], []
    table = [
        [
            f"{saving['share']:.0%}" if saving["dollars"] is None else dollars(saving["dollars"]),
            saving["technique"],
            "nothing" if saving["lossless"] else "some text",
            f"day {saving['day']}: {saving['lesson']}",
        ]
        for saving in found
    ]
    if found[1:]:
        lines.append("No token is saved twice, so the figures add up.")
    if not all(saving["lossless"] for saving in found):
        lines.append("The command ctxlab replay shows which facts a cut would lose.")
    if found and not profile["usage"]:
        lines.append("This log has no usage. If there is no cache, switch that on first (day 2).")
    unlogged, total = profile["money"]["by_block"].get("unlogged", 0), profile["bill"]["dollars"]
    if total and unlogged > total / 4 and not profile["money"]["definitions"]:
        lines.append(
            f"{dollars(unlogged)} went on text that is not in the log. Days 2 and 3 shrink the "
            "instructions and tools in it, but the log cannot show by how much."
        )
    header = [["saves", "change", "loses", "lesson"]] if table else []
    return Section("savings", "What you could save (estimated)", lines, header + table, (1, 2, 3))
