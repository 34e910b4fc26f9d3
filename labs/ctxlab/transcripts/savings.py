"""A rough price on each day's technique, to say where to start. Replay measures it.

docs/transcripts.md has the assumptions.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ctxlab.transcripts.turns import RESULT_CAP, Measured, SentRequest

COMPACT_AT = 30_000
KEPT_SHARE = 0.3
SUMMARY_TOKENS = 1000

TECHNIQUES = {
    2: "halve the system prompt",
    3: f"drop unused tools, and cap any result over {RESULT_CAP:,} tokens",
    4: f"compact the messages to {KEPT_SHARE:.0%} whenever they pass {COMPACT_AT:,} tokens",
    5: "read everything that is resent from the cache",
}
LESSONS = {2: "The system prompt", 3: "Tools and results", 4: "History", 5: "The cost loop"}


class Saving(NamedTuple):
    request: SentRequest
    input_cost: float
    by_day: dict[int, float]
    """Dollars that each day's technique, alone, would have saved on this request."""


def savings(measured: Measured) -> Iterator[Saving]:
    previous, compacted, removed_before = 0, 0.0, {2: 0, 3: 0}
    for sent in measured.turns:
        new, read_rate = sent.fresh_rate, sent.rates.cache_read
        # Without usage, nobody can tell whether a cache was in use, so nothing counts as resent.
        resent = max(sent.read, min(previous, sent.total)) if sent.response else 0
        # What a token cost in this request, if the previous request held it too.
        old = (sent.read * read_rate + (resent - sent.read) * new) / resent if resent else new

        removed = {2: sent.rows["system"] // 2, 3: measured.unused_tools + sent.over_cap}
        saved = {
            day: min(removed_before[day], now) * old + max(0, now - removed_before[day]) * new
            for day, now in removed.items()
        }
        saved[4], saved[5] = 0, resent * (old - read_rate)
        if (held := sent.rows["history"] + sent.rows["tool_results"] - compacted) > COMPACT_AT:
            compacted += held * (1 - KEPT_SHARE)
            # The summariser reads it all, and what stays is written to the cache again.
            saved[4] -= held * old + SUMMARY_TOKENS * sent.rates.output
            saved[4] -= held * KEPT_SHARE * (new - old)
        saved[4] += compacted * old
        yield Saving(sent, resent * old + (sent.total - resent) * new, saved)
        previous, removed_before = sent.total, removed
