"""The prefix cache: what a request reads from it, and what it writes to it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any

from ctxlab.billing import CACHE_LIFETIME, Usage, make_usage
from ctxlab.messages import THINKING, as_blocks
from ctxlab.mock.shape import refuse
from ctxlab.models import Model
from ctxlab.tokens import Item

MAX_BREAKPOINTS = 4
LOOK_BACK = 20


def _ttl(marker: dict[str, str]) -> str:
    return marker.get("ttl", "5m")


def breakpoints(items: list[Item], automatic: Any) -> dict[int, str]:
    """The lifetime asked for at each marked item, in order. `automatic` is the top-level marker."""
    marked = {}
    last_cacheable = 0
    for index, item in enumerate(items):
        if item.block is None:
            continue
        if item.kind not in THINKING:
            last_cacheable = index
        if marker := item.block.get("cache_control"):
            marked[index] = _ttl(marker)
    found = len(marked) + bool(automatic)
    if found > MAX_BREAKPOINTS:
        refuse(f"A maximum of 4 blocks with cache_control may be provided. Found {found}.")
    if automatic and marked.setdefault(last_cacheable, _ttl(automatic)) != _ttl(automatic):
        refuse("cache_control: the top-level ttl differs from the ttl on the last block")
    lifetimes = [CACHE_LIFETIME[ttl] for ttl in marked.values()]
    if lifetimes != sorted(lifetimes, reverse=True):
        refuse("a ttl='1h' cache_control block must not come after a ttl='5m' block")
    return marked


def _has_image(item: Item) -> bool:
    if item.kind == "tool_result" and item.block is not None:
        return any(block["type"] == "image" for block in as_blocks(item.block.get("content")))
    return item.kind == "image"


class Prompt:
    """Items, with the size and the key of each prefix."""

    def __init__(self, items: list[Item], model: Model) -> None:
        self.items, self.model = items, model
        self.ends = list(accumulate(item.tokens for item in items))
        self.size = sum(item.tokens for item in items)

    @cached_property
    def keys(self) -> list[int]:
        # Adding the first image, or removing the last, invalidates the messages as a setting does.
        images = any(map(_has_image, self.items))
        key, keys = hash(self.model), []
        for item in self.items:
            key = hash((key, item.row, item.kind, item.key, images and item.kind == "settings"))
            keys.append(key)
        return keys


def _within_reach(items: list[Item], breakpoint: int) -> list[int]:
    """The blocks at which this breakpoint looks for an earlier write."""
    reached, positions, previous = [], 0, ""
    for index in range(breakpoint, -1, -1):
        kind = items[index].kind
        if items[index].block is None:
            continue
        # A run of calls, or of results, is one position.
        if kind != previous or kind not in ("tool_use", "tool_result"):
            positions += 1
        if positions > LOOK_BACK:
            break
        reached.append(index)
        previous = kind
    return reached


@dataclass
class PrefixCache:
    _entries: dict[int, tuple[float, int]] = field(default_factory=dict)
    """For each prefix: when it was last used, and how long it lives after that."""

    def _is_live(self, key: int, now: float) -> bool:
        used, lifetime = self._entries.get(key, (now, 0))
        return now - used < lifetime

    def serve(self, prompt: Prompt, marked: dict[int, str], now: float, size: int) -> Usage:
        """Read and write the cache for a request of `size` tokens that begins as `prompt` does."""
        ends, keys = prompt.ends, prompt.keys if marked else []
        reached = (index for point in marked for index in _within_reach(prompt.items, point))
        hit = max((index for index in reached if self._is_live(keys[index], now)), default=None)
        read = 0
        if hit is not None:
            read = ends[hit]
            self._entries[keys[hit]] = (now, self._entries[keys[hit]][1])

        written, covered = dict.fromkeys(CACHE_LIFETIME, 0), read
        for index, ttl in marked.items():
            if index != hit and ends[index] >= prompt.model.cache_minimum:
                self._entries[keys[index]] = (now, CACHE_LIFETIME[ttl])
                written[ttl] += max(0, ends[index] - covered)
                covered = max(covered, ends[index])
        return make_usage(
            uncached=size - covered, read=read, write_5m=written["5m"], write_1h=written["1h"]
        )
