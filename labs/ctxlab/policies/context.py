"""Apply a policy to the requests of one conversation. agent.py and the middleware both use this."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from ctxlab.errors import UserError
from ctxlab.messages import Block, Message, as_blocks, as_dicts, to_json
from ctxlab.policies.markers import marked_as, unmarked
from ctxlab.policies.thinking import Thoughts


class Policy(Protocol):
    def prepare(self, new: list[Message]) -> list[Message]:
        """Take the messages since the last call, and return the messages to send."""


MakePolicy = Callable[[int, Any], Policy]
"""A policy's class. It takes the budget and a client."""


class Context:
    """Turns each request, which holds the whole history, into the one to send.

    The policy is given a request's new messages only if it has seen exactly the ones before them.
    Otherwise, and after it has raised an error, a new policy is given all of them at once.
    """

    def __init__(
        self, policy: MakePolicy, budget: int, client: Any, thoughts: Thoughts | None = None
    ) -> None:
        self._new_policy = partial(policy, budget, client)
        self._thoughts = thoughts or Thoughts()
        self._policy: Policy | None = None
        self._seen: list[Message] = []
        self._prepared: list[Message] = []

    def edited(self, request: dict[str, Any]) -> dict[str, Any]:
        """A request that the policy leaves alone is returned as it came."""
        given = request["messages"]
        history = unmarked(given)
        self._prepare(history)
        is_edited = not _is_same(self._prepared, history)
        messages = marked_as(given, self._prepared) if is_edited else given
        messages = self._thoughts.without_stale(messages, request["model"], is_edited)
        return request if messages == given else request | {"messages": messages}

    def note(self, sent: dict[str, Any], reply: list[Block]) -> None:
        """Call it with each request that `edited` gave, and the content of its reply."""
        self._thoughts.note(sent["messages"], reply)

    def _prepare(self, history: list[Message]) -> None:
        policy, self._policy = self._policy, None
        if policy is None or not _is_same(history[: len(self._seen)], self._seen):
            policy, self._seen = self._new_policy(), []
        if new := history[len(self._seen) :]:
            self._seen += copied(new)
            prepared = policy.prepare(copied(new))
            if not _are_messages(prepared):
                raise UserError(f"`prepare` must return a list of messages, not {prepared!r:.60}.")
            # Most requests only add to the one before, which is a copy already.
            kept = self._prepared if prepared[: len(self._prepared)] == self._prepared else []
            self._prepared = kept + copied(as_dicts(prepared[len(kept) :]))
        self._policy = policy


def copied(messages: list[Message]) -> list[Message]:
    """A deep copy, as the API would receive it."""
    return list(json.loads(to_json(messages)))


def _are_messages(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(message, dict) and {"role", "content"} <= message.keys() for message in value
    )


def _is_same(ours: list[Message], theirs: list[Message]) -> bool:
    """A string and one text block are the same content."""
    if ours == theirs:
        return True
    return len(ours) == len(theirs) and all(
        a == b or (a["role"], as_blocks(a["content"])) == (b["role"], as_blocks(b["content"]))
        for a, b in zip(ours, theirs, strict=True)
    )
