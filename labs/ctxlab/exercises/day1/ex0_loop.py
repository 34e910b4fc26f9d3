from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged, raised
from ctxlab.checks.diagnosis import NOT_A_DICT
from ctxlab.messages import Block, Message, Request, blocks_in, readable, text, tool_use, user
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL
from ctxlab.shop import catalogue

exercise = Exercise("1.0", "The agent loop", names=["agent_loop"])


@dataclass
class _Scene:
    """A model that makes some rounds of calls and then answers, and the tool that it calls."""

    case: Case
    rounds: list[int]
    """How many calls each of its replies holds."""
    failing: bool = False
    ran: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    results: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.api = MockAPI(self._script)
        self.request: Request = {
            "model": MODEL,
            "max_tokens": self.case.rng.randint(500, 900),
            "system": "You are a shop's support agent.",
            "tools": catalogue.tools("get_order", "track_shipment"),
            "messages": [user("Where are my orders?")],
        }

    def _script(self, request: Request) -> list[Block]:
        rng, done = self.case.rng, len(self.api.responses)
        if done >= len(self.rounds):
            return [text(f"They arrive in {rng.randint(2, 30)} days.")]
        calls = [
            tool_use(
                f"toolu_{rng.getrandbits(40):x}",
                rng.choice(["get_order", "track_shipment"]),
                {"order_id": f"LL-{rng.randint(100_000, 999_999)}"},
            )
            for _ in range(self.rounds[done])
        ]
        return [text("Let me look."), *calls] if done % 2 else calls

    def run_tool(self, name: str, arguments: dict[str, Any]) -> str:
        self.ran.append((name, arguments))
        self.results.append(f"reference {self.case.rng.randint(1000, 9999)}")
        if self.failing and len(self.ran) == 1:
            raise LookupError(f"No such order, {self.results[0]}")
        return self.results[-1]

    def play(self, lab: Lab, *max_steps: int) -> Any:
        arguments = self.api.thin_client(), deepcopy(self.request), self.run_tool, *max_steps
        try:
            return lab.agent_loop(*arguments)
        finally:
            refusal = " ".join(error.message for error in self.api.errors)
            assert not refusal, (
                "The API refused a request. Append the model's whole reply, and then one user "
                f"message with a result for each of its calls. It said: {refusal}"
                if "tool_use" in refusal or "tool_result" in refusal
                else f"The API refused a request. It said: {refusal}"
            )

    def assert_whole(self, messages: list[Message]) -> None:
        replies = [response["content"] for response in self.api.responses]
        assert isinstance(messages, list), "Return the list of messages."
        assert messages[:1] == self.request["messages"], (
            "Return the whole conversation, beginning with the messages that you were given."
        )
        kept = [_without_nulls(m["content"]) for m in messages if m["role"] == "assistant"]
        assert kept == replies, (
            "Keep every reply whole, text and calls, as an assistant message. The last one too."
        )
        calls = list(blocks_in(messages, "tool_use"))
        assert self.ran == [(call["name"], call["input"]) for call in calls], (
            NOT_A_DICT
            if "'ToolUseBlock' object" in str(messages)
            else "Run each call once, in order, as `run_tool(name, input)`."
        )
        answers = {b["tool_use_id"]: readable(b) for b in blocks_in(messages, "tool_result")}
        for call, result in zip(calls, self.results, strict=True):
            assert result in answers.get(call["id"], ""), (
                "Each call needs a result with its id, and with what the tool returned or raised."
            )


def _without_nulls(content: Any) -> Any:
    """`block.model_dump()` has every field that the block could have, and the API accepts that."""
    if not (isinstance(content, list) and all(isinstance(block, dict) for block in content)):
        return content
    return [{key: value for key, value in block.items() if value is not None} for block in content]


@exercise.criterion("It runs the model's calls and sends their results, until the model answers")
def loops(lab: Lab, case: Case) -> None:
    scene = _Scene(case, [[1], [], [1, 3, 2]][case.number])
    messages = scene.play(lab)
    assert len(scene.api.responses) == len(scene.rounds) + 1, (
        "You stopped while the model was waiting for results. Send them, and ask again."
        if len(scene.api.responses) <= len(scene.rounds)
        else "Stop as soon as a reply holds no call."
    )
    scene.assert_whole(messages)
    assert scene.api.log[-1].request["messages"] == messages[:-1], (
        "The model remembers nothing. Each request must hold all the messages so far."
    )
    settings = [sent.request | {"messages": []} for sent in scene.api.log]
    assert all(sent == scene.request | {"messages": []} for sent in settings), (
        "Send the rest of the request every time: its model, max_tokens, system and tools."
    )


@exercise.criterion("A tool's error goes to the model, as a result", cases=1)
def errors(lab: Lab, case: Case) -> None:
    scene = _Scene(case, [2], failing=True)
    assert "LookupError" not in raised(
        lab.agent_loop, scene.api.thin_client(), scene.request, scene.run_tool
    ), "A tool raised an error, and it ended your loop. Catch it, and send its text as the result."
    scene = _Scene(case, [2], failing=True)
    scene.assert_whole(scene.play(lab))
    sent = blocks_in(scene.api.log[-1].request["messages"], "tool_result")
    flags = [bool(result.get("is_error")) for result in sent]
    assert flags == [True, False], 'Set "is_error": True on the failed result, and on no other.'


@exercise.criterion(
    "It sends at most `max_steps` requests, and does not change the request that it was given",
    cases=1,
)
def stops(lab: Lab, case: Case) -> None:
    scene, most = _Scene(case, [1] * 12), case.rng.randint(2, 6)
    messages = scene.play(lab, most)
    assert len(scene.api.responses) == most, (
        "This model keeps calling. Stop after `max_steps`."
        if len(scene.api.responses) > most
        else "You stopped early. While the model keeps calling, send `max_steps` requests in all."
    )
    scene.assert_whole(messages)
    scene = _Scene(case, [1])
    assert leaves_unchanged(
        lab.agent_loop, scene.api.thin_client(), scene.request, scene.run_tool
    ), (
        "You changed the request that you were given. Do not append to the caller's own list of "
        "messages, and do not assign to a key of `request`."
    )
