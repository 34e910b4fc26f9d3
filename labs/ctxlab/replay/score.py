"""What a replay found: each step, each lost fact, and the totals."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

from ctxlab.core.conversation import Conversation
from ctxlab.messages import Message
from ctxlab.replay.needs import Need, missing
from ctxlab.replay.standing import OUTCOMES, USER, Standing

STAND_IN = (
    "Replay shows what was dropped, and not what that would have changed: no model took these "
    "steps. `ctxlab eval` judges outcomes."
)


@dataclass
class Step:
    """One request, and what became of it."""

    at: int
    """The index of the recorded message that answered it."""
    messages: list[Message] = field(repr=False)
    size: int
    """Tokens of its messages, as the budget counts them."""
    tokens: int = 0
    """Input tokens in all: system prompt, tools, messages and calls to the summariser."""
    cost: float = 0.0
    invalid: str | None = None
    """Why the API refused it."""
    over_budget: str | None = None
    """By how much, or what the policy said when it gave up."""
    misstated: str | None = None
    """How it breaks the rule that a policy may drop, but never misstate."""
    standing: int = 0
    """How many of the conversation's standing needs were told before it."""
    needed: Counter[str] = field(default_factory=Counter)
    lost: Counter[str] = field(default_factory=Counter)
    """Both by the kind of need."""

    @property
    def fault(self) -> str | None:
        return self.invalid or self.over_budget


@dataclass
class Loss:
    """A need that a request did not hold. A standing one is listed only when it is first lost."""

    fact: Need | Standing
    conversation: Conversation = field(repr=False)
    steps: list[Step] = field(repr=False)
    """All the steps of that conversation."""
    needed_at: int
    """An index into `steps`."""
    stored: bool = False
    """Whether a reference in the request could have brought it back."""

    @cached_property
    def dropped_at(self) -> int:
        """The first step of the unbroken run whose requests should have held it, and did not."""
        index = self.needed_at
        while index and not isinstance(self.fact, Standing):
            before = self.steps[index - 1]
            if not before.fault and not missing(before.messages, [self.fact]):
                break
            if before.at <= self.told_at:
                break
            index -= 1
        return index

    @cached_property
    def told_at(self) -> int:
        """The index of the last recorded message before the step that holds the fact."""
        messages, end = self.conversation.messages, self.steps[self.needed_at].at
        if isinstance(fact := self.fact, Standing):
            return fact.told_at
        start = [fact._replace(pieces=fact.pieces[:1])]
        return next((at for at in reversed(range(end)) if not missing([messages[at]], start)), 0)


@dataclass
class Score:
    """One policy on some conversations."""

    budget: int
    runs: list[list[Step]] = field(default_factory=list, repr=False)
    """The steps of each conversation."""
    losses: list[Loss] = field(default_factory=list, repr=False)
    unmanaged_cost: float = 0.0
    largest: int = 0
    """Tokens of messages in the largest request, when nothing is dropped."""
    recorded_cost: float = 0.0
    """What the logs say that their input cost. 0 if they have no usage."""

    @property
    def steps(self) -> list[Step]:
        return [step for run in self.runs for step in run]

    @property
    def requests(self) -> int:
        return len(self.steps)

    @property
    def invalid(self) -> int:
        return sum(step.invalid is not None for step in self.steps)

    @property
    def over_budget(self) -> int:
        return sum(step.over_budget is not None for step in self.steps)

    @property
    def misstated(self) -> int:
        return sum(step.misstated is not None for step in self.steps)

    @property
    def facts_needed(self) -> int:
        return sum(step.needed.total() for step in self.steps)

    @property
    def facts_lost(self) -> int:
        return sum(step.lost.total() for step in self.steps)

    @property
    def by_kind(self) -> dict[str, tuple[int, int]]:
        """For each kind: how often a request lacked a need, and how often one was needed."""
        needed, lost = Counter[str](), Counter[str]()
        for step in self.steps:
            needed.update(step.needed)
            lost.update(step.lost)
        kinds = sorted(needed, key=lambda kind: (kind != USER, kind != OUTCOMES, kind))
        return {kind: (lost[kind], needed[kind]) for kind in kinds}

    @property
    def facts_stored(self) -> int:
        """Of the lost facts, those that a stored reference could bring back."""
        return sum(loss.stored for loss in self.losses)

    @property
    def tokens(self) -> int:
        return sum(step.tokens for step in self.steps)

    @property
    def cost(self) -> float:
        """Dollars for all input, and for the summariser's output."""
        return sum(step.cost for step in self.steps)

    @property
    def bill(self) -> float:
        """The cost as a multiple of no management's."""
        return self.cost / self.unmanaged_cost if self.unmanaged_cost else 1.0

    @property
    def points(self) -> float:
        """The percentage kept of what cannot be fetched again. Its two kinds weigh the same."""
        counts = (pair for kind, pair in self.by_kind.items() if kind in (USER, OUTCOMES))
        return 100 * fmean([1 - lost / needed for lost, needed in counts] or [1])

    def totals(self) -> dict[str, Any]:
        counts = ("requests", "invalid", "over_budget", "facts_needed", "facts_lost", "tokens")
        return {name: getattr(self, name) for name in counts} | {
            "cost": round(self.cost, 6),
            "recorded_cost": round(self.recorded_cost, 6) or None,
            "score": round(self.points, 1) if self.facts_needed else None,
            "misstated": self.misstated,
            "budget": self.budget,
            "kinds": {k: {"lost": lost, "needed": n} for k, (lost, n) in self.by_kind.items()},
        }
