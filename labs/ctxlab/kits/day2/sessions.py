"""Past sessions between the team's staff and the agent, and what people said in any session."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ctxlab.kits.data_files import kit_data
from ctxlab.messages import Message, assistant, blocks_in, text_of, tool_result, tool_use, user
from ctxlab.shop.seeded import Seed, SeededRandom
from ctxlab.shop.tasks import single_task
from ctxlab.words import sentences

Remark = dict[str, Any]

_SHORTEST = 20
_LONGEST = 300


def _sentences(text: str) -> list[str]:
    """Those long enough to be an instruction. A Chinese character counts double."""
    pieces = (piece.strip() for piece in sentences(text))
    return [
        piece
        for piece in pieces
        if len(piece) <= _LONGEST
        and sum(2 if unicodedata.east_asian_width(c) == "W" else 1 for c in piece) >= _SHORTEST
    ]


def remarks(
    sessions: Iterable[tuple[str, list[Message]]], by_message: bool = False
) -> list[Remark]:
    """Each sentence that the user typed in these (task, messages), with where it was said.

    `after` is the last tool that the agent called since the user spoke before, or None.
    With `by_message`, each message counts as a session.
    """
    found = []
    for number, (task, messages) in enumerate(sessions):
        after = None
        for index, message in enumerate(messages):
            if message["role"] == "assistant":
                for call in blocks_in([message], "tool_use"):
                    after = call["name"]
            elif typed := text_of(message["content"]):
                where = {"session": index if by_message else number, "task": task, "after": after}
                found += [{"text": sentence} | where for sentence in _sentences(typed)]
                after = None
    return found


@dataclass
class Habit:
    wordings: list[str]
    home: str


@dataclass
class Archive:
    sessions: list[tuple[str, list[Message]]]
    habits: list[Habit]

    @cached_property
    def remarks(self) -> list[Remark]:
        return remarks(self.sessions)


@dataclass
class _Draft:
    task: str
    opening: list[str]
    follow_up: list[str]
    """Said just after the task's tool has run."""
    later: list[str]

    @property
    def entry(self) -> dict[str, Any]:
        return dict(kit_data("day2", "sessions")["task"][self.task])

    def written(self, rng: SeededRandom) -> list[Message]:
        stock = kit_data("day2", "sessions")
        call = (
            single_task(rng.code("####"), self.opening[0], [self.entry["tool"]]).turns[0].calls[0]
        )
        call_id = rng.code("toolu_01" + "*" * 14)
        messages = [
            user(" ".join(self.opening)),
            assistant([tool_use(call_id, call.tool, call.arguments)]),
            user([tool_result(call_id, call.result)]),
            assistant(f"{self.entry['done']} {stock['sign_off']}"),
        ]
        for text in [" ".join([rng.pick(stock["thanks"]), *self.follow_up]), *self.later]:
            messages += [user(text), assistant("Understood.")]
        return messages


def archive(seed: Seed = "day 2") -> Archive:
    """Twenty sessions, in which two habits belong in each of the three homes."""
    rng, stock = SeededRandom(seed, "sessions"), kit_data("day2", "sessions")
    drafts = rng.shuffled(
        _Draft(task, [opener], [], [])
        for task, entry in stock["task"].items()
        for opener in rng.shuffled(entry["openers"])[:5]
    )
    habits = []

    def plant(wordings: list[str], home: str, places: list[list[str]]) -> None:
        habits.append(Habit(wordings, home))
        for number, place in enumerate(places):
            place.append(wordings[number % len(wordings)])

    for tool in rng.shuffled(stock["hooks"])[:2]:
        places = rng.shuffled(d.follow_up for d in drafts if d.entry["tool"] == tool)
        plant(stock["hooks"][tool], "hook", places[: rng.between(3, 6)])
    for task in rng.shuffled(stock["task"])[:2]:
        places = rng.shuffled(d.opening for d in drafts if d.task == task)
        plant(stock["task"][task]["habit"], "skill", places[: rng.between(3, 5)])
    for wordings in rng.shuffled(stock["instructions"])[:2]:
        # More sessions than any one task has, and at both moments.
        chosen = rng.shuffled(drafts)[: rng.between(6, 9)]
        places = [d.follow_up if n % 3 == 0 else d.opening for n, d in enumerate(chosen)]
        plant(wordings, "instructions", places)

    nagged, twice = rng.shuffled(stock["passing"])[:2]
    rng.pick(drafts).later += [nagged] * 4
    for draft in rng.shuffled(drafts)[:2]:
        draft.later.append(twice)
    for draft, aside in zip(rng.shuffled(drafts), stock["asides"], strict=False):
        draft.follow_up.append(aside)
    return Archive([(draft.task, draft.written(rng)) for draft in drafts], habits)
