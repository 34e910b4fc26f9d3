"""Where an agent's cache broke, what that cost, and the likeliest reason that the log shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ctxlab.billing import CACHE_LIFETIME, hour_writes
from ctxlab.core.conversation import Change, Response
from ctxlab.transcripts.changes import TOOLS
from ctxlab.transcripts.turns import SentRequest

SMALLEST_BREAK = 1024


@dataclass
class Break:
    turn: int
    tokens: int
    dollars: float
    """What those tokens cost, less what reading them would have."""
    cause: str
    after: str
    """What came just before it, for grouping."""
    change: Change | None
    time: float | None
    fix: str
    """The advice that would have avoided it, by its key in `savings.ADVICE`, if there is any."""
    session: str = ""


class Cache(NamedTuple):
    """What an agent's bills show of its cache."""

    reports_writes: bool
    is_used: bool
    lifetime: int

    def held_after(self, sent: SentRequest) -> int:
        if not (self.is_used and sent.response):
            return 0
        # A vendor that reports no writes caches every prompt.
        return sent.total - (sent.response.usage["input_tokens"] if self.reports_writes else 0)


def cache_of(requests: list[SentRequest]) -> Cache:
    usages = [sent.response.usage for sent in requests if sent.response]
    writes = any(usage["cache_creation_input_tokens"] for usage in usages)
    lifetime = CACHE_LIFETIME["1h" if any(map(hour_writes, usages)) else "5m"]
    return Cache(writes, writes or any(sent.read for sent in requests), lifetime)


def pause_between(before: Response, now: Response) -> float:
    """Seconds, or 0 where the log has no times."""
    return now.time - before.time if now.time and before.time else 0


def cache_breaks(requests: list[SentRequest]) -> Iterator[Break]:
    """`requests` are one agent's, in order."""
    billed = [(n, sent, sent.response) for n, sent in enumerate(requests, 1) if sent.response]
    cache = cache_of(requests)
    for (_, earlier, before), (turn, sent, response) in pairwise(billed):
        expected = min(cache.held_after(earlier), sent.total)
        lost = expected - sent.read
        if sent.counts and lost >= max(SMALLEST_BREAK, expected // 10):
            dollars = lost * (sent.fresh_rate - sent.rates.cache_read) if sent.is_priced else 0.0
            cause, after, fix = _cause(sent, before, response, cache.lifetime)
            yield Break(turn, lost, dollars, cause, after, response.change, response.time, fix)


def _cause(
    sent: SentRequest, before: Response, now: Response, lifetime: int
) -> tuple[str, str, str]:
    """The cause, what came just before, and the fix."""
    pause = pause_between(before, now)
    if sent.after and not now.change:
        if sent.after == "edit":
            return "edit", "an edit", "history" if pause <= lifetime else ""
        return sent.after, f"a {sent.after}", ""
    if now.model != before.model:
        return "the model changed", "a change of model", ""
    if pause > lifetime:
        hour_helps = pause <= CACHE_LIFETIME["1h"] and sent.rates.write_1h > sent.rates.write_5m
        fix = "hour" if hour_helps and not now.change else ""
        return f"expired after {pause / 60:,.0f} minutes", "a long pause", fix
    if now.change:
        where = now.change.where
        if where.startswith("message"):
            return f"{where} changed", "a change to the history", "history"
        return f"{where} changed", f"a change to {where}", "tools" if where == TOOLS else "system"
    after = "a tool result" if sent.follows_result else "a user's prompt"
    if sent.read:
        return "not logged; usually a change earlier in the prompt", after, "history"
    if not (now.time and before.time):
        return "an expiry, or a change at the start; times are not logged", after, "unknown"
    cause = (
        "the start of the prompt changed; "
        "the change is not logged, but nothing was read, and it was too soon for an expiry"
    )
    return cause, "a change to the start of the prompt", "start"
