"""A file's profile, as plain data. docs/transcripts.md explains each key."""

from collections import Counter, defaultdict
from typing import Any

from ctxlab.core.conversation import Conversation
from ctxlab.core.prices import window_of
from ctxlab.models import MODEL, find_model
from ctxlab.transcripts.cache_breaks import cache_breaks
from ctxlab.transcripts.money import money_keys
from ctxlab.transcripts.reading import collector_paused, pick
from ctxlab.transcripts.spending import spending_of
from ctxlab.transcripts.turns import Measured, SentRequest, contexts_by_agent, measure

Profile = dict[str, Any]


@collector_paused()
def profile(
    conversations: list[Conversation], number: int | None = None, window: int | None = None
) -> Profile:
    """The rows describe the latest request. Usage, money and results cover all the conversations.

    With `number`, everything describes that one conversation.
    """
    shown = pick(conversations, number)
    everything = [measure(c) for c in (conversations if number is None else [shown])]
    session = next(a for a in contexts_by_agent(everything) if a[-1].conversation is shown)
    turns, latest = [turn for measured in session for turn in measured.turns], session[-1].latest
    if not shown.responses and (billed := [turn for turn in turns if turn.response]):
        # Nothing was billed since the compaction, but the unlogged prompt and tools are still sent.
        latest.unlogged = billed[0].unlogged
        latest.total += latest.unlogged

    window = window or shown.window or window_of(shown.model)
    money = money_keys(spending_of(everything))
    if money["cache"]:
        keys = ("turn", "tokens", "cause")
        money["cache"]["breaks"] = [{k: getattr(b, k) for k in keys} for b in cache_breaks(turns)]
    money["estimates"] += ["blocks", "unlogged", "shares", "since", "results"]
    money["estimates"] += [] if latest.response else ["total", "window_share"]
    money["estimates"] += [] if money["usage"] else ["turns"]
    return {
        "name": shown.name,
        "blocks": latest.rows,
        "unlogged": latest.unlogged,
        "total": latest.total,
        "shares": {row: tokens / (latest.total or 1) for row, tokens in latest.rows.items()},
        "window": window,
        "window_share": window and latest.total / window,
        **money,
        "model": shown.model,
        "since": session[-1].since,
        "turns": _growth(turns),
        "results": _results(everything),
        "notes": _notes(everything, session, bool(window)),
    }


def _growth(turns: list[SentRequest]) -> list[dict[str, Any]]:
    return [
        {
            "turn": number,
            "blocks": turn.rows,
            "unlogged": turn.unlogged,
            "total": turn.total,
            "cache_read": turn.response.usage["cache_read_input_tokens"] if turn.response else None,
            "after": turn.after,
        }
        for number, turn in enumerate(turns, 1)
    ]


def _results(everything: list[Measured]) -> list[dict[str, Any]]:
    sizes = defaultdict(list)
    for measured in everything:
        for tool, tokens in measured.results:
            sizes[tool].append(tokens)
    return [
        {"tool": tool, "calls": len(found), "tokens": sum(found), "largest": max(found)}
        for tool, found in sorted(sizes.items(), key=lambda pair: -sum(pair[1]))
    ]


def _notes(everything: list[Measured], session: list[Measured], knows_window: bool) -> list[str]:
    shown = session[-1].conversation
    notes = list(dict.fromkeys(note for m in everything for note in m.conversation.notes))
    if not shown.messages and not shown.responses:
        notes.append("The conversation has no messages.")
    elif not find_model(shown.model or ""):
        why = f"ctxlab has no counter for {shown.model}" if shown.model else "No model is named"
        notes.append(f"{why}, so text is counted as for {MODEL}.")
    if not knows_window:
        notes.append("The window is not known. Set it with --window.")
    elif session[-1].latest.total > (shown.window or window_of(shown.model) or float("inf")):
        notes.append("This is more than the model's usual window.")
    if session[-1].results and not shown.tools and not shown.responses:
        notes.append("The file has no tool definitions. Add them with --tools.")
    if len(everything) > 1:
        origins = Counter[str](m.conversation.origin for m in everything[1:])
        kinds = ", ".join(f"{kind}: {n}" for kind, n in origins.items() if kind != "start")
        notes.append(
            f"The session holds {len(everything)} conversations{f' ({kinds})' if kinds else ''}. "
            "The rows describe one of them. The money and the results cover them all. "
            "See them with --list, and choose one with --conversation."
        )
    return notes
