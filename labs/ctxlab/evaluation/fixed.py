"""Judge a policy in the course's own agent, and hold each of its requests to the rules."""

import runpy
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any, Literal

from ctxlab.core.course import STARTER
from ctxlab.evaluation.backend import Ledger
from ctxlab.evaluation.report import Report
from ctxlab.evaluation.running import Model, evaluate
from ctxlab.evaluation.tasks import Visit
from ctxlab.messages import Message, blocks_in, user_words
from ctxlab.mock import refusal
from ctxlab.mock.quoting import is_quotation, true_quotations
from ctxlab.policies import MakePolicy, Original, Policy, Unmanaged
from ctxlab.policies.context import copied
from ctxlab.tokens import count_messages

Rule = Literal["valid", "fits", "latest", "faithful"]
OnBroken = Callable[[Rule, str], None]


class Audited:
    """A policy that reports the first of its requests that breaks a rule."""

    def __init__(
        self, policy: Policy, budget: float, on_broken: OnBroken, summaries: Collection[str] = ()
    ) -> None:
        self._prepare, self._budget = policy.prepare, budget
        self._on_broken, self._summaries = on_broken, summaries
        self._original, self._requests, self._is_broken = Original(), 0, False
        self._words, self._last = "", list[Message]()
        self._quotable: set[str] = set()

    def prepare(self, new: list[Message]) -> list[Message]:
        self._requests += 1
        self._original.extend(new)
        self._quotable.update(true_quotations(new))
        self._words = next(filter(None, map(user_words, reversed(new))), self._words)
        sent = self._prepare(copied(new))
        if not self._is_broken and (broken := self._broken_rule(sent, new)):
            self._is_broken = True
            self._on_broken(broken[0], f"Request {self._requests}: {broken[1]}")
        return sent

    def _broken_rule(self, sent: Any, new: list[Message]) -> tuple[Rule, str] | None:
        is_appended = sent == self._last + new
        if not isinstance(sent, list):
            return "valid", f"`prepare` must return a list of messages, not {sent!r:.60}."
        if not is_appended and (why := refusal(sent)):
            return "valid", f"The API would refuse it: {why}"
        if (size := count_messages(sent)) > self._budget:
            return "fits", f"It has {size:,} tokens of messages, for a budget of {self._budget:,}."
        self._last = self._last + new if is_appended else copied(sent)
        if is_appended:
            return None
        if not any(self._words in user_words(message) for message in sent):
            return "latest", "It lacks the user's latest words, whole and unchanged."
        if not _result_ids(new[-1:]) <= _result_ids(sent):
            return "latest", "It lacks a result that has only just arrived."
        # The mock quotes whatever it is given, so a policy could have it quote an invention.
        sound = {s for s in self._summaries if s in self._quotable or not is_quotation(s)}
        why = self._original.misstatement(sent, sound)
        return ("faithful", why) if why else None


def _result_ids(messages: list[Message]) -> set[str]:
    return {block["tool_use_id"] for block in blocks_in(messages, "tool_result")}


@cache
def agent_class() -> Any:
    """From agent.py as it is handed out."""
    return runpy.run_path(str(STARTER / "agent.py"))["Agent"]


def evaluate_policy(
    policy: MakePolicy,
    visits: Iterable[Visit],
    budget: int | None = None,
    model: Model | None = None,
    on_broken: OnBroken | None = None,
) -> Report:
    """By default each visit has its own budget, and broken rules are listed in the report."""
    judged, broken = model or Model(), list[str]()

    def make_agent(client: Any, name: str, visit: Visit, ledger: Ledger) -> Any:
        def audited(budget: int, _: Any) -> Audited:
            return Audited(
                policy(budget, judged.summariser),
                float("inf") if policy is Unmanaged else budget,
                on_broken or (lambda _, why: broken.append(f"{visit.name}. {why}")),
                judged.summaries,
            )

        return agent_class()(
            client,
            name,
            system=visit.system,
            tools=visit.backend.tools(),
            run_tool=ledger.run_tool,
            policy=audited,
            budget=budget or visit.budget,
            max_tokens=500,
        )

    report = evaluate(make_agent, visits, judged)
    report.broken_rules = broken
    return report
