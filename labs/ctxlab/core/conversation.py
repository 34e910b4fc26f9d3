"""The one conversation type: what the shop generates, readers return and replay takes."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

from ctxlab.billing import Usage
from ctxlab.facts import Fact
from ctxlab.messages import Message, Request, Tool
from ctxlab.models import MODEL

Origin = Literal["start", "compaction", "edit", "rewind", "restart", "side chain"]


class Change(NamedTuple):
    """The first thing in a request that differs from the request before it."""

    where: str
    before: str
    after: str


@dataclass
class Response:
    """One billed answer in a log."""

    at: int
    """Its request held the messages before this index."""
    usage: Usage
    """In the Anthropic API's field names, whoever the vendor was."""
    model: str | None = None
    time: float | None = None
    key: str = ""
    """The same for a copy of it in another file, where the format allows one."""
    change: Change | None = None
    counts: bool = True
    """False if it is before the dates asked for, or is a copy of one that is billed elsewhere."""
    file_time: float | None = None

    @property
    def day(self) -> date | None:
        """In local time. Where the log has no times, the day on which it was saved."""
        time = self.time or self.file_time
        return date.fromtimestamp(time) if time else None


@dataclass
class Total:
    """What a log says that its agent has spent so far."""

    dollars: float
    usage: dict[str, Usage] = field(default_factory=dict)
    """By model. It is empty where the log does not show which responses the total covers."""
    start: float = 0
    """When the count began. A fork goes on with its parent's count."""
    row: str = ""
    time: float = 0
    """The id and the time of the last row before it."""
    until: float | None = None
    """The time of the next row. A sub-agent may have worked until then."""


@dataclass
class Statement:
    """The totals in one log, in order."""

    totals: list[Total]
    rows: Collection[str]
    """The ids of the log's rows."""
    is_fork: bool


@dataclass
class Conversation:
    """One context that only grows: the request for each step is all the messages before it."""

    name: str
    messages: list[Message]
    system: str = ""
    tools: list[Tool] = field(default_factory=list)
    model: str | None = MODEL
    needs: dict[int, list[Fact]] = field(default_factory=dict)
    """In a generated conversation, the planted facts that the step at each index needs."""
    origin: Origin = "start"
    """How a log came to this context."""
    inherited: int = 0
    """How many messages came over from an earlier context. They are not steps of this one."""
    responses: list[Response] = field(default_factory=list)
    side_calls: list[Response] = field(default_factory=list)
    """Billed, but not for one of these requests: an advisor, a summary, warming the cache."""
    statement: Statement | None = None
    """On the first conversation of a log that states its own totals."""
    project: str = ""
    window: int | None = None
    """The model's window, where the log states it."""
    notes: list[str] = field(default_factory=list)
    """What a reader skipped or changed."""

    @property
    def steps(self) -> list[int]:
        """The index of each assistant message that answers a request."""
        roles = [message["role"] for message in self.messages]
        own = range(max(1, self.inherited), len(roles))
        return [i for i in own if roles[i] == "assistant" != roles[i - 1]]

    def request(self, before: int | None = None) -> Request:
        """The request that holds every message, or those before one index."""
        return {
            "model": self.model or MODEL,
            "system": self.system,
            "tools": self.tools,
            "messages": self.messages[:before],
        }
