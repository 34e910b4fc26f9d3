"""How the cache served each request of a conversation."""

from collections.abc import Sequence

from ctxlab.billing import Usage, tokens_by_state
from ctxlab.figures.charts import Figure, stacked

# In the order that they stand in a prompt.
_PARTS = {
    "read from cache": "cache_read",
    "written to cache": "cache_write",
    "uncached": "input",
}


def cache_by_turn(usages: Sequence[Usage], title: str) -> Figure:
    """One bar for each response's `usage`: the tokens read, written and not cached at all."""
    states = [tokens_by_state(usage) for usage in usages]
    series = {part: [tokens[state] for tokens in states] for part, state in _PARTS.items()}
    return stacked(range(1, len(usages) + 1), series, title=title, x="Request", y="Input tokens")
