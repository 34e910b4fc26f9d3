"""A profile in words and tables. The terminal and the page both show these, so they agree."""

from typing import Any

from ctxlab.transcripts.money_report import money_sections
from ctxlab.transcripts.profiling import Profile
from ctxlab.transcripts.section import Section

UNLOGGED = "billed, not logged"
_LONGEST_TABLE = 10


def rows_of(turn: dict[str, Any]) -> dict[str, int]:
    """The five rows of a profile or of one of its turns, and the sixth where there is one."""
    return dict(turn["blocks"]) | ({UNLOGGED: turn["unlogged"]} if turn["unlogged"] else {})


def sections(profile: Profile) -> list[Section]:
    """Money first. The latest request is shown for one session, and not for many."""
    found = money_sections(profile) if "money" in profile else []
    if "sessions" not in profile.get("money", {}):
        found.append(_rows(profile))
        found += [_growth(profile), _results(profile)] if "turns" in profile else []
    notes = profile.get("notes", [])
    found.append(Section("notes", "Notes", notes[:_LONGEST_TABLE] + _rest(notes, "first")))
    return [section for section in found if section.lines or section.table]


def _rows(profile: Profile) -> Section:
    total, estimates = profile["total"], profile.get("estimates", ["blocks", "total"])
    rows = rows_of(profile) | {"total": total}
    table = [[row, f"{tokens:,}", f"{tokens / (total or 1):.1%}"] for row, tokens in rows.items()]
    for row in table:
        if row[0] in ("system", "tools") and profile["unlogged"] and not rows[row[0]]:
            row[1:] = ["not logged", ""]
    lines = []
    if window := profile["window"]:
        lines.append(f"That is {profile['window_share']:.1%} of the window ({window:,} tokens).")
    if "total" not in estimates:
        lines.append("The total is the last prompt as billed. Its split into rows is an estimate.")
        if profile["since"] > total / 50:
            lines.append(f"About {profile['since']:,} more tokens were logged after it.")
    elif profile["unlogged"]:
        lines.append("This is the next request, which is not billed yet: every row is an estimate.")
    else:
        lines.append("Every count is an estimate.")
    if profile["unlogged"]:
        missing = [
            text
            for row, text in (("system", "the system prompt, "), ("tools", "tool definitions, "))
            if not profile["blocks"][row]
        ]
        lines.append(
            f'"{UNLOGGED.capitalize()}" is the billed prompt less what the log shows: '
            f"{''.join(missing)}whatever the client adds, and the counter's error."
        )
    title = profile["name"] + (f", {profile['model']}" if profile.get("model") else "")
    if "turns" in profile:
        what = "Everything, as one request" if "total" in estimates else "The latest request"
        title = f"{what}: {title}"
    shares = [0.0 if row == "total" else tokens / (total or 1) for row, tokens in rows.items()]
    return Section("rows", title, lines, [["block", "tokens", "share"], *table], shares=shares)


def _growth(profile: Profile) -> Section:
    turns = profile["turns"]
    if len(turns) < 2:
        return Section("growth", "")
    last = len(turns) - 1
    chosen = {round(last * step / (_LONGEST_TABLE - 1)) for step in range(_LONGEST_TABLE)}
    events = [index for index, turn in enumerate(turns) if turn["after"]][-_LONGEST_TABLE // 2 :]
    chosen |= {*events, *(max(0, index - 1) for index in events)}
    is_billed = any(turn["cache_read"] is not None for turn in turns)
    table = [["request", "history", "tool_results", "prompt", "just after"]]
    for turn in (turns[index] for index in sorted(chosen)):
        counts = (turn["turn"], turn["blocks"]["history"], turn["blocks"]["tool_results"])
        table.append([f"{n:,}" for n in (*counts, turn["total"])] + [turn["after"] or ""])
    line = (
        f"{len(turns):,} requests sent {sum(turn['total'] for turn in turns):,} tokens. "
        f"The largest held {max(turn['total'] for turn in turns):,}."
    )
    title = f"Growth ({'prompts as billed' if is_billed else 'estimated'})"
    return Section("growth", title, [line], table if events else [row[:-1] for row in table], (4,))


def _results(profile: Profile) -> Section:
    results = profile["results"]
    table = [
        [result["tool"], *(f"{result[key]:,}" for key in ("calls", "tokens", "largest"))]
        for result in results[:_LONGEST_TABLE]
    ]
    header = [["tool", "calls", "tokens", "largest"]] if table else []
    return Section("results", "Results by tool (estimated)", _rest(results), header + table)


def _rest(listed: list[Any], which: str = "largest") -> list[str]:
    more = len(listed) - _LONGEST_TABLE
    return [f"These are the {which}. --json lists {more:,} more."] if more > 0 else []
