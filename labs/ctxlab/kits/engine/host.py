"""An agent loop that keeps no history. Every decision about context is its engine's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from ctxlab.errors import UserError
from ctxlab.kits.engine.contract import Config, Engine
from ctxlab.messages import (
    THINKING,
    Block,
    Message,
    Request,
    Tool,
    assistant,
    text_of,
    tool_definition,
    tool_result,
    user,
)
from ctxlab.tokens import count_request

MAX_STEPS = 10

DELEGATE = tool_definition(
    "delegate",
    "Give a task that needs much reading to a sub-agent, and get its short report.",
    {"task": {"type": "string"}},
)


@dataclass
class Host:
    engine: Engine
    config: Config
    client: Any
    system: str
    tools: Sequence[Tool] = ()
    handlers: Mapping[str, Callable[..., str]] = field(default_factory=dict)
    on_event: Callable[[dict[str, Any]], object] = lambda event: None

    def __post_init__(self) -> None:
        self._children = count(1)

    def open(self, conversation: str, history: Sequence[Message] = ()) -> None:
        fixed = count_request(self._request([*self.tools, DELEGATE], []))
        self.engine.bootstrap(conversation, list(history), fixed)

    def say(self, conversation: str, text: str) -> str:
        """One turn, or the command `/compact`."""
        if text.strip() == "/compact":
            return "Compacted." if self.engine.compact(conversation) else "Nothing was compacted."
        self.engine.ingest(conversation, user(text))
        answer = self._work(conversation, [*self.tools, DELEGATE])
        self.engine.after_turn(conversation)
        return answer

    def _request(self, tools: list[Tool], messages: list[Message]) -> Request:
        request: Request = {"model": self.config.model, "max_tokens": self.config.max_output}
        return request | {"system": self.system, "tools": tools, "messages": messages}

    def _work(self, conversation: str, tools: list[Tool]) -> str:
        for _ in range(MAX_STEPS):
            request = self._request(tools, self.engine.assemble(conversation))
            response = self.client.messages.create(**request, cache_control={"type": "ephemeral"})
            reply = response.to_dict()
            self.on_event({"type": "usage", "conversation": conversation, "usage": reply["usage"]})
            # An engine edits history, and the newest models refuse thinking after an edit.
            content = [block for block in reply["content"] if block["type"] not in THINKING]
            if content:
                self.engine.ingest(conversation, assistant(content))
            calls = [block for block in content if block["type"] == "tool_use"]
            if not calls:
                return text_of(content)
            self.engine.ingest(conversation, user([self._answer(conversation, c) for c in calls]))
        return f"Stopped after {MAX_STEPS} steps without an answer."

    def _answer(self, conversation: str, call: Block) -> Block:
        event = {"conversation": conversation, "id": call["id"]}
        self.on_event(event | {"type": "tool_start", "name": call["name"]})
        try:
            if call["name"] == DELEGATE["name"]:
                return tool_result(call["id"], self._delegate(conversation, **call["input"]))
            return tool_result(call["id"], self.handlers[call["name"]](**call["input"]))
        except UserError:
            raise  # The spending cap, or a fault in the student's hooks: not for the model to fix.
        except Exception as error:
            return tool_result(call["id"], f"{type(error).__name__}: {error}") | {"is_error": True}
        finally:
            self.on_event(event | {"type": "tool_end"})

    def _delegate(self, parent: str, task: str) -> str:
        child = f"{parent}/{next(self._children)}"
        self.engine.before_subagent(parent, child, task)
        try:
            self._work(child, list(self.tools))
        finally:
            report = self.engine.after_subagent(parent, child)
        return report
