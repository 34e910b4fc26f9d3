"""Where the money of some conversations went. Each split adds up to the total."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from itertools import accumulate
from typing import Any

from ctxlab.billing import tokens_by_state
from ctxlab.core.conversation import Response
from ctxlab.core.prices import rates_of
from ctxlab.transcripts.cache_breaks import Break, cache_breaks
from ctxlab.transcripts.savings import Saving, cache_savings, cuts
from ctxlab.transcripts.turns import Measured, contexts_by_agent

MOST_BREAKS = 1000
"""The costliest are listed. The groups count them all."""


def _sums() -> Any:
    return defaultdict(int)


@dataclass
class Spending:
    """Sums only, so that any number of sessions can be added together."""

    usage: dict[str, int] = field(default_factory=_sums)
    counts: dict[str, int] = field(default_factory=_sums)
    """`sent` tokens, `priced` and `estimated` requests, and `conversations`."""
    unpriced: dict[str, int] = field(default_factory=_sums)
    by_state: dict[str, float] = field(default_factory=_sums)
    by_block: dict[str, float] = field(default_factory=_sums)
    by_tool: dict[str, float] = field(default_factory=_sums)
    by_day: dict[str, float] = field(default_factory=_sums)
    by_model: dict[str, float] = field(default_factory=_sums)
    by_project: dict[str, float] = field(default_factory=_sums)
    by_agent: dict[str, float] = field(default_factory=_sums)
    break_dollars: dict[str, float] = field(default_factory=_sums)
    break_counts: dict[str, int] = field(default_factory=_sums)
    definitions: dict[str, float] = field(default_factory=_sums)
    """Dollars for each tool's definition."""
    calls: dict[str, int] = field(default_factory=_sums)
    saved: dict[str, float] = field(default_factory=_sums)
    """Dollars by the key of a `Saving`. The key "" has the bill for input."""
    saved_unpriced: dict[str, float] = field(default_factory=_sums)
    """The same for models without a price, at a stand-in price, for shares."""
    breaks: list[Break] = field(default_factory=list)

    @property
    def dollars(self) -> float | None:
        return sum(self.by_state.values()) if self.counts.get("priced") else None

    def add(self, other: "Spending") -> None:
        for name in _SUMS:
            if sums := getattr(other, name):
                ours = getattr(self, name)
                for key, value in sums.items():
                    ours[key] += value
        self.keep(other.breaks)

    def keep(self, breaks: list[Break]) -> None:
        for found in breaks:
            insort(self.breaks, found, key=lambda each: -each.dollars)
        del self.breaks[MOST_BREAKS:]

    def save(self, savings: Iterable[Saving]) -> None:
        for key, dollars, is_priced in savings:
            if dollars:
                (self.saved if is_priced else self.saved_unpriced)[key] += dollars


_SUMS = [each.name for each in fields(Spending) if each.name != "breaks"]


def spending_of(everything: list[Measured]) -> Spending:
    """Without any usage, it is the estimated tokens at the price of uncached input."""
    total, has_usage = Spending(), any(m.conversation.responses for m in everything)
    for agent in contexts_by_agent(everything):
        for measured in agent:
            total.counts["conversations"] += 1
            if measured.conversation.responses or not has_usage:
                _add_requests(total, measured)
                total.save(cuts(measured, follows=measured is not agent[0]))
            for call in measured.side_calls:
                rates = rates_of(call.usage, call.model, call.day)
                dollars = rates and rates.dollars(call.usage)
                total.by_block["side_calls"] += _bill(total, measured, call, dollars)
            for tool in measured.calls:
                total.calls[tool] += 1
        requests = [sent for measured in agent for sent in measured.turns]
        breaks = list(cache_breaks(requests))
        for found in breaks:
            total.break_dollars[found.after] += found.dollars
            total.break_counts[found.after] += 1
        total.keep(breaks)
        total.save(cache_savings(requests, breaks))
    return total


def _add_requests(total: Spending, measured: Measured) -> None:
    for sent in measured.turns:
        if not sent.counts:
            continue
        response = sent.response or Response(0, {}, measured.conversation.model)
        _bill(total, measured, response, sent.dollars if sent.is_priced else None)
        if sent.response:
            total.usage["responses"] += 1
        else:
            total.counts["sent"] += sent.total
            total.counts["estimated"] += sent.is_priced
        output = sent.dollars["output"]
        total.by_block["output"] += output if sent.is_priced else 0
        saved = total.saved if sent.is_priced else total.saved_unpriced
        saved[""] += sum(sent.dollars.values()) - output
    for block, tool, amount in _input_dollars(measured):
        total.by_block[block] += amount
        if tool:
            total.by_tool[tool] += amount
            if block == "tools":
                total.definitions[tool] += amount


def _bill(
    total: Spending, measured: Measured, response: Response, dollars: dict[str, float] | None
) -> float:
    """Enter one response in every split but that by block. `dollars` are by state, if priced."""
    conversation, usage = measured.conversation, response.usage
    if usage:
        for state, tokens in (states := tokens_by_state(usage)).items():
            total.usage[state] += tokens
        total.counts["sent"] += sum(states.values()) - states["output"]
    if not dollars:
        total.unpriced[response.model or ""] += 1
        return 0
    total.counts["priced"] += 1
    for state, amount in dollars.items():
        total.by_state[state] += amount
    amount = sum(dollars.values())
    total.by_day[str(response.day or "")] += amount
    model = f"{response.model} (fast)" if "speed" in usage else str(response.model)
    total.by_model[model] += amount
    total.by_project[conversation.project] += amount
    total.by_agent["sub_agents" if conversation.origin == "side chain" else "main"] += amount
    return amount


def _input_dollars(measured: Measured) -> Iterator[tuple[str, str, float]]:
    """(block, tool, dollars) for each part of the prompt, over every request that held it.

    The cache serves the front of a prompt, where the part that is not logged is taken to be.
    """
    parts = measured.parts
    ends = [0, *accumulate(part.tokens for part in parts)]
    # A price that is entered at an index holds for every part before that index.
    prices, split, unlogged = [0.0] * len(ends), [0.0] * len(ends), 0.0
    for sent in (sent for sent in measured.turns if sent.counts and sent.is_priced):
        fresh, discount = sent.fresh_rate, sent.rates.cache_read - sent.fresh_rate
        unlogged += sent.unlogged * fresh + min(sent.read, sent.unlogged) * discount
        if not (logged := sent.total - sent.unlogged):
            continue
        scale = logged / ends[sent.parts]
        read = max(0, sent.read - sent.unlogged) / scale
        whole = min(bisect_right(ends, read) - 1, sent.parts)
        prices[sent.parts] += fresh * scale
        prices[whole] += discount * scale
        split[whole] += (read - ends[whole]) * discount * scale
    yield "unlogged", "", unlogged
    price = 0.0
    for index in reversed(range(len(parts))):
        price += prices[index + 1]
        yield parts[index].row, parts[index].tool, parts[index].tokens * price + split[index]
