"""A rough price on each piece of advice, to say where to start. Replay measures it.

No token is saved twice: the cache is mended first, and each cut is priced at what is then left.
docs/transcripts.md has the assumptions.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ctxlab.billing import hour_writes
from ctxlab.transcripts.cache_breaks import SMALLEST_BREAK, Break, cache_of, pause_between
from ctxlab.transcripts.turns import RESULT_CAP, Measured, SentRequest

COMPACT_AT = 30_000
KEPT_SHARE = 0.3
SUMMARY_TOKENS = 1000


class Advice(NamedTuple):
    day: int
    lossless: bool
    technique: str


ADVICE = {
    "cache": Advice(5, True, "cache all that is sent again, and leave it unchanged"),
    "hour": Advice(5, True, "use the one-hour cache, which outlasts your pauses"),
    "tools": Advice(5, True, "keep the tool definitions the same for a whole session"),
    "system": Advice(2, True, "move what changes in the system prompt to the newest message"),
    "start": Advice(5, True, "keep the tools and the start of the system prompt the same"),
    "unknown": Advice(5, True, "keep the start of the prompt the same, and avoid long pauses"),
    "history": Advice(5, True, "leave what was already sent unchanged"),
    "unused": Advice(3, True, "drop or defer the tools that were never called"),
    "halve": Advice(2, False, "halve the system prompt"),
    "cap": Advice(3, False, f"cap any result over {RESULT_CAP:,} tokens"),
    "compact": Advice(
        4,
        False,
        f"compact the messages to {KEPT_SHARE:.0%} whenever they pass {COMPACT_AT:,} tokens",
    ),
}
LESSONS = {2: "The system prompt", 3: "Tools and results", 4: "History", 5: "The cost loop"}

Saving = tuple[str, float, bool]
"""A key of ADVICE, dollars, and whether they are at a known price.

A tool's definition is "unused NAME", since another session may yet show a call to it.
"""


def cache_savings(requests: list[SentRequest], breaks: list[Break]) -> Iterator[Saving]:
    """`requests` are one agent's, in order."""
    for found in (found for found in breaks if found.fix):
        sent = requests[found.turn - 1]
        yield found.fix, found.tokens * (sent.fresh_rate - sent.rates.cache_read), sent.is_priced
    cache, before = cache_of(requests), None
    for sent in requests:
        if sent.response and sent.counts:
            rates, usage = sent.rates, sent.response.usage
            written = usage["cache_creation_input_tokens"] - hour_writes(usage)
            yield "hour", written * (rates.write_5m - rates.write_1h), sent.is_priced
            # What was sent again, but had not been offered to the cache, would be read.
            # The rest of the uncached input would pay for its write.
            unmarked = 0
            if before and before.response and not sent.after:
                resent = min(before.total, sent.total)
                is_in_time = pause_between(before.response, sent.response) <= cache.lifetime
                if resent >= SMALLEST_BREAK and is_in_time:
                    unmarked = max(0, resent - max(cache.held_after(before), sent.read))
            unmarked = min(unmarked, usage["input_tokens"])
            saved = unmarked * (rates.input - rates.cache_read)
            saved -= (usage["input_tokens"] - unmarked) * (rates.write_5m - rates.input)
            yield "cache", saved, sent.is_priced
        before = sent


def cuts(measured: Measured, follows: bool) -> Iterator[Saving]:
    """What sending less would save. `follows` says that its agent had an earlier context."""
    previous, capped, compacted = 0, 0, 0.0
    definitions = {True: 0.0, False: 0.0}
    for sent in measured.turns:
        # Without usage, nobody can tell whether a cache was in use, so nothing counts as resent.
        new = sent.fresh_rate
        old = sent.rates.cache_read if sent.response else new
        # The first request wrote the prompt and tools, unless another session had left them.
        prefix = new if not (previous or follows or sent.read) else old
        half, over_cap = sent.rows["system"] // 2, sent.over_cap
        added = min(max(0, over_cap - capped), max(0, sent.total - max(previous, sent.read)))
        if follows and not previous:
            added = 0
        saved = 0.0
        held = sent.rows["history"] + sent.rows["tool_results"] - over_cap - compacted
        if held > COMPACT_AT:
            compacted += held * (1 - KEPT_SHARE)
            # The summariser reads it all, and what stays is written to the cache again.
            saved -= held * old + SUMMARY_TOKENS * sent.rates.output
            saved -= held * KEPT_SHARE * (new - old)
        if sent.counts:
            definitions[sent.is_priced] += prefix * sent.rows["tools"]
            if half:
                yield "halve", half * prefix, sent.is_priced
            if over_cap:
                yield "cap", (over_cap - added) * old + added * new, sent.is_priced
            if compacted:
                yield "compact", saved + compacted * old, sent.is_priced
        previous, capped = sent.total, over_cap
    tools = [part for part in measured.parts if part.row == "tools" and part.tokens]
    tokens = sum(part.tokens for part in tools)
    for part in (part for part in tools if part.tool):
        for is_priced, dollars in definitions.items():
            yield f"unused {part.tool}", dollars * part.tokens / tokens, is_priced
