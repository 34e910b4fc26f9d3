"""What an engine is given, and what it must offer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ctxlab.messages import Message, blocks_in, transcript, user
from ctxlab.models import MODEL, SMALL_MODEL

Job = Callable[[], object]


@dataclass(frozen=True)
class Config:
    engine: str = "truncate"
    model: str = MODEL
    window: int = 200_000
    max_output: int = 4_000
    summary_model: str = SMALL_MODEL
    fallback_model: str = MODEL
    summary_tokens: int = 1_500

    def __post_init__(self) -> None:
        if not 0 < self.max_output < self.window:
            raise ValueError("max_output must be above 0 and below the window, which holds it.")


@dataclass(frozen=True)
class Services:
    count: Callable[[list[Message]], int]
    """The tokens in some messages."""
    summarise: Callable[[list[Message]], str | None]
    """Slow. It gives None, or raises, when it fails."""
    spawn: Callable[[Job], object]
    """Returns at once. The job runs later, perhaps on another thread."""


class Engine(Protocol):
    def bootstrap(self, conversation: str, history: list[Message], fixed: int) -> None: ...
    def ingest(self, conversation: str, message: Message) -> None: ...
    def assemble(self, conversation: str) -> list[Message]: ...
    def compact(self, conversation: str) -> bool: ...
    def after_turn(self, conversation: str) -> None: ...
    def before_subagent(self, parent: str, child: str, task: str) -> None: ...
    def after_subagent(self, parent: str, child: str) -> str: ...


HOOKS = tuple(name for name in vars(Engine) if not name.startswith("_"))


def starts_turn(message: Message) -> bool:
    """Whether the user is speaking afresh. A cut before such a message parts no call and result."""
    return message["role"] == "user" and not any(blocks_in([message], "tool_result"))


def summary_prompt(messages: list[Message]) -> list[Message]:
    """The messages of a request for a summary."""
    ask = "Summarise this. Keep the goal, constraints, preferences and identifiers' latest values."
    return [user(f"{ask}\n{transcript(messages)}")]
