"""A log of the student's own: how its prompt caches, and what exercises 2.4 and 2.6 find."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ctxlab.billing import prompt_tokens, tokens_by_state
from ctxlab.core.conversation import Conversation
from ctxlab.errors import UserError
from ctxlab.kits.day2.layers import clock
from ctxlab.kits.day2.rules import rulebook
from ctxlab.kits.day2.sessions import archive, remarks
from ctxlab.tokens import count_text

Row = tuple[str, str, str]

# Both exercises compare every pair.
MOST_READ = 500
_MOST_ROWS = 6
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d")


def sample() -> Conversation:
    system = "\n".join([clock(0)["text"], *rulebook().texts])
    return Conversation("sample", [m for _, session in archive().sessions for m in session], system)


def cache_findings(
    conversation: Conversation, instructions: str | Path | None = None
) -> list[tuple[str, str]]:
    """The size of the instructions, their lines that may change, and what the cache served."""
    standing = _read(instructions) if instructions else conversation.system
    size = f"About {count_text(standing):,} tokens" if standing else "Not in this log"
    dated = [_brief(line.strip()) for line in standing.splitlines() if _MOMENT.search(line)]
    usages = [response.usage for response in conversation.responses]
    sent = sum(map(prompt_tokens, usages))
    read = sum(tokens_by_state(usage)["cache_read"] for usage in usages)
    served = f"{read / sent:.0%} of {sent:,} input tokens" if sent else "This log has no usage"
    return [
        ("Instructions", size),
        *(("A date or a time", line) for line in dated[:_MOST_ROWS]),
        ("Read from the cache", served),
    ]


def findings(
    conversation: Conversation,
    find_overlaps: Callable[..., Any],
    find_habits: Callable[..., Any],
    instructions: str | Path | None = None,
) -> tuple[list[Row], str]:
    """The first few findings of each kind, and a caption that says how much was read."""
    standing = _read(instructions) if instructions else conversation.system
    every_rule = [line.strip() for line in standing.splitlines() if _is_rule(line.strip())]
    every_remark = remarks([("", conversation.messages)], by_message=True)
    rules, said = every_rule[:MOST_READ], every_remark[-MOST_READ:]

    overlaps = [(f"{kind}?", rules[i], rules[j]) for i, j, kind in find_overlaps(rules)]
    habits = [
        ("habit", habit["text"], f"said {len(habit['evidence'])} times")
        for habit in find_habits(said)
    ]
    caption = (
        f"Read {len(rules)} of {len(every_rule):,} lines of instructions, and {len(said)} of "
        f"{len(every_remark):,} remarks. Overlaps: {len(overlaps):,}. "
        f"Habits: {len(habits)}. Up to {_MOST_ROWS} of each are shown."
    )
    shown = (row for rows in (overlaps, habits) for row in rows[:_MOST_ROWS])
    return [(kind, _brief(text), _brief(evidence)) for kind, text, evidence in shown], caption


def _is_rule(line: str) -> bool:
    return len(line) >= 10 and not line.startswith(("#", "```"))


def _read(path: str | Path) -> str:
    try:
        return Path(path).expanduser().read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UserError(f"Cannot read {path} as UTF-8 text: {error}") from None


def _brief(text: str) -> str:
    return f"{text[:200]}…" if len(text) > 200 else text
