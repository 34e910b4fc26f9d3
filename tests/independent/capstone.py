# ctxlab edition 3. Keep this line: it tells the grader what you were asked.
"""The capstone: a context policy. Before each request, it chooses what the model gets to read.

Judge it with `ctxlab eval --policy capstone.py`. These helpers are imported for you. In the
notebook, `help(policies.latest)` explains one of them.

    exchanges(messages)           the parts that can go whole: a message, or calls with results
    latest(history, budget)       {index: exchange} for what every request must hold
    joined(kept)                  the messages of {index: exchange}, with a mark at each gap
    brief(exchange, length)       the same, with each long text cut to its start and end
    only_fields(exchange, names)  the same, with only these fields of each long JSON result
    user_words(message), agent_words(message)   what each of them wrote
    results(exchange)             each call, with the text of its result
    count_messages(messages)      tokens, as the budget counts them
    MARK_TOKENS                   the most that `joined` adds for one exchange
    SHORT                         the most characters that the result of an action has
"""

from typing import Any

from ctxlab.messages import Message, agent_words, results, user_words
from ctxlab.policies import (
    MARK_TOKENS,
    SHORT,
    Exchange,
    brief,
    exchanges,
    joined,
    latest,
)
from ctxlab.tokens import count_messages


def is_question(exchange: Exchange) -> bool:
    """Whether the agent asks something here."""
    return any(mark in agent_words(message) for message in exchange for mark in "?？")


def lasting_groups(history: list[Exchange]) -> list[dict[int, Exchange]]:
    """What no call can fetch again, newest first. Each group is kept whole or not at all."""
    groups = []
    for index, exchange in enumerate(history):
        if any(map(user_words, exchange)):
            group = {index: exchange}
            # "No, thanks" means nothing without its question.
            if index and is_question(history[index - 1]):
                group[index - 1] = history[index - 1]
            groups.append(group)
        elif any(len(result) <= SHORT for _, result in results(exchange)):
            # An action may share its exchange with a long look-up.
            groups.append({index: brief(exchange, SHORT)})
    return groups[::-1]


class Policy:
    """One object for each conversation. `prepare` is called before each request.

    The system prompt and the tools are added for you, outside the budget. Every request must:

    1. be valid: each call with its result, no empty message, and a user message last;
    2. fit: `count_messages(messages) <= budget`, at budgets from 2,000 tokens, in English and
       Chinese, and even when one result alone is larger than that;
    3. hold the user's latest words, unchanged, and the newest results. You may make a long result
       shorter. Only if the words alone are over the budget, raise OverflowError;
    4. misstate nothing: only whole sentences, lines and fields of the conversation, in their own
       role and order, with "[omitted]" at each cut, and no call without its outcome.

    `joined(kept)` meets rules 1, 3 and 4 if `kept` starts from `latest`, and gains only whole
    exchanges, or what `brief` and `only_fields` make of them.

    The policy then runs in the course's agent, with a budget of 6,000 tokens. It passes if every
    task is done, with no wrong action. The lowest bill ranks first.
    """

    def __init__(self, budget: int, client: Any) -> None:
        self.budget = budget
        self.client = client
        self.history: list[Exchange] = []
        """The whole conversation."""
        self.context: list[Message] = []
        """What was sent last."""

    def prepare(self, new: list[Message]) -> list[Message]:
        """Take the messages since the last call, and return the messages to send."""
        self.history += exchanges(new)
        self.context = self.context + new
        if count_messages(self.context) > self.budget:
            self.context = self.rebuild()
        return self.context

    def rebuild(self) -> list[Message]:
        """What every request must hold, and then as many lasting exchanges as fit."""
        kept = latest(self.history, self.budget)
        room = self.budget - count_messages(joined(kept))
        for group in lasting_groups(self.history):
            added = {index: exchange for index, exchange in group.items() if index not in kept}
            size = sum(count_messages(exchange) + MARK_TOKENS for exchange in added.values())
            if size <= room:
                kept |= added
                room -= size
        return joined(kept)
