"""Judge and bill the requests of one conversation."""

import json
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from ctxlab import billing
from ctxlab.errors import ApiError
from ctxlab.messages import Message, text_of, to_json
from ctxlab.mock import MockAPI, refusal
from ctxlab.mock.summariser import summarise
from ctxlab.mock.validation import validate
from ctxlab.replay.recording import Recording, as_simulated
from ctxlab.replay.score import Step
from ctxlab.replay.tariff import Account, Tariff, input_cost, last_blocks
from ctxlab.tokens import count_messages


class Meter:
    def __init__(self, recording: Recording, tariff: Tariff, budget: int) -> None:
        self._frame, self._budget, self._tariff = recording.frame, budget, tariff
        self._account = Account(tariff)
        self._summariser = MockAPI(summarise)
        self.client = self._summariser.thin_client()
        self.summaries: set[str] = set()
        """Each line that the summariser has written."""
        self._counted: dict[str, tuple[Message, int, Message]] = {}

    def send(self, at: int, returned: Any) -> Step:
        """The step for whatever a policy returned."""
        if not isinstance(returned, list):
            kind = "None" if returned is None else f"a {type(returned).__name__}"
            reason = f"`prepare` must return a list of messages, not {kind}."
            return self._failed(Step(at, [], 0, invalid=reason))
        try:
            counted = [self._count(message) for message in returned]
        except (TypeError, LookupError, AttributeError, ValueError):
            reason = refusal(returned) or "messages: Input should be plain JSON data"
            return self._failed(Step(at, [], 0, invalid=reason))
        step = Step(at, [copy for copy, _, _ in counted], sum(size for _, size, _ in counted))
        simulated = [message for _, _, message in counted]
        if step.size > self._budget:
            step.invalid = refusal(simulated)
            step.over_budget = _excess(step.size, self._budget)
            return self._failed(step)
        try:
            validate(self._frame | {"messages": simulated})
            usage = self._account.bill(at, self._tariff.prompt(step.messages))
        except ApiError as error:
            step.invalid = error.message
            return self._failed(step)
        return self._with_summaries(_billed(step, usage, self._tariff))

    def give_up(self, at: int, reason: str) -> Step:
        return self._failed(Step(at, [], 0, over_budget=reason))

    def _count(self, message: Message) -> tuple[Message, int, Message]:
        """A copy that the policy cannot change, its tokens, and the form that is validated."""
        key = to_json(message)
        if key not in self._counted:
            self._counted[key] = json.loads(key), count_messages([message]), as_simulated(message)
        return self._counted[key]

    def _failed(self, step: Step) -> Step:
        """Billed as a full request that missed the cache, so that failing never saves money."""
        messages = round(max(step.size, self._budget) * self._tariff.scale)
        usage = billing.make_usage(write_5m=self._tariff.prompt([]).ends[-1] + messages)
        return self._with_summaries(_billed(step, usage, self._tariff))

    def _with_summaries(self, step: Step) -> Step:
        step.cost += self._summariser.bill
        step.tokens += sum(billing.prompt_tokens(r["usage"]) for r in self._summariser.responses)
        for response in self._summariser.responses:
            self.summaries.update(text_of(response["content"]).split("\n"))
        self._summariser.log.clear()
        return step


def unmanaged(recording: Recording, tariff: Tariff, budget: int) -> Iterator[Step]:
    """The steps of sending everything, in one pass over the conversation.

    The window is not held against them, and `messages` is left empty.
    """
    messages, account = recording.conversation.messages, Account(tariff)
    prompt = tariff.prompt(messages)
    ends = last_blocks(prompt, len(messages))
    sizes = [0, *accumulate(count_messages([message]) for message in messages)]
    for at in recording.conversation.steps:
        step = Step(at, [], sizes[at], over_budget=_excess(sizes[at], budget))
        yield _billed(step, account.bill(at, prompt, ends[at]), tariff)


def _excess(size: int, budget: int) -> str | None:
    return f"{size:,} tokens of messages, for a budget of {budget:,}" if size > budget else None


def _billed(step: Step, usage: billing.Usage, tariff: Tariff) -> Step:
    step.tokens = billing.prompt_tokens(usage)
    step.cost = input_cost(usage, tariff.response(step.at))
    return step
