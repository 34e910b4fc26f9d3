"""Measure how many facts of a long history each memory policy can still supply."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

from ctxlab.facts import CUSTOMER, Fact, states
from ctxlab.kits.engine.contract import summary_prompt
from ctxlab.kits.memory.store import text_in
from ctxlab.kits.memory.writer import EPISODE, ask, writer_script
from ctxlab.messages import Message, text, user
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL, SMALL_MODEL
from ctxlab.shop.conversations import as_conversation
from ctxlab.shop.stories import Story
from ctxlab.tokens import count_text

Context = Callable[[str], list[str]]
"""The lines that a policy puts before a question."""

# Nobody asks what their own allergy is. They ask for something on which it bears.
_TASKS = {
    "allergy": "Which throw would you suggest?",
    "spending_limit": "Choose a good teapot for me.",
    "refund_method": "The lamp arrived broken, and I want my money back.",
    "contact_channel": "Let me know when it ships.",
    "packaging": "I will take two of those cups.",
    "delivery_slot": "Please book the courier.",
}


@dataclass
class Recall:
    questions: int
    right: int
    false: int
    """The context states a value that was later corrected, and not the correction."""
    standing: int
    """How many of the customer's own constraints and preferences were among the right."""
    dollars: float
    milliseconds: float
    """To build one question's context."""


def question_about(fact: Fact) -> str:
    if fact.entity == CUSTOMER:
        return _TASKS[fact.field]
    return f"What is the {fact.field.replace('_', ' ')} for {fact.entity}?"


def score(story: Story, context: Context, writing: float = 0.0) -> Recall:
    """`writing` is what the policy paid in advance. A context that never changes is cached."""
    facts, start = story.facts(), perf_counter()
    contexts = ["\n".join(context(question_about(fact))) for fact in facts]
    milliseconds = 1000 * (perf_counter() - start) / len(facts)

    api = MockAPI()
    marker = {"cache_control": {"type": "ephemeral"}} if len(set(contexts)) == 1 else {}
    replaced = {new: old for old, new in story.corrections}
    right, false = [], []
    for fact, content in zip(facts, contexts, strict=True):
        before = [text(content) | marker] if content else []
        question = user([*before, text(question_about(fact))])
        api.create(model=MODEL, max_tokens=50, messages=[question])
        if states(content, fact):
            right.append(fact)
        elif fact in replaced and states(content, replaced[fact]):
            false.append(fact)
    standing = sum(fact.entity == CUSTOMER for fact in right)
    return Recall(len(facts), len(right), len(false), standing, api.bill + writing, milliseconds)


def _newest(messages: list[Message], budget: int) -> list[str]:
    lines: list[str] = []
    for content in map(text_in, reversed(messages)):
        budget -= count_text(content)
        if budget < 0:
            break
        lines.append(content)
    return lines[::-1]


def truncation(story: Story, budget: int) -> Recall:
    messages = as_conversation(story).messages
    return score(story, lambda question: _newest(messages, budget))


def compaction(story: Story, budget: int) -> Recall:
    """A rolling summary in three quarters of the budget, and the newest messages in the rest."""
    messages, api, summary = as_conversation(story).messages, MockAPI(writer_script), ""
    for start in range(0, len(messages), EPISODE):
        prompt = summary_prompt([user(summary), *messages[start : start + EPISODE]])
        summary = ask(api.thin_client(), SMALL_MODEL, prompt, budget * 3 // 4)
    rest = budget - count_text(summary)
    return score(story, lambda question: [summary, *_newest(messages, rest)], api.bill)
