"""A scripted agent in a real tool loop through the mock API. It acts only on what it is sent.

    run = run_agent(make_story(7, turns=20, log_lines=600), rewrite=my_policy)    # or a single task
    print(run)                        # the trace, step by step, and the bill
    run.passed, run.failures, run.count("refetched"), run.bill, run.tokens, run.api.log

Tasks are stories: `ctxlab.shop.stories.make_story` (many turns) or `ctxlab.shop.tasks` (one turn).
Each step of a run has a `kind`. Besides `called` and `answered`:

| It lacks | It does, at a cost | Or the turn fails |
|---|---|---|
| A rule's text, word for word, in system prompt or messages | `loaded_rule`, if it has LOAD_RULE and the rule's name is in the prompt or in that tool's definition | `no_rule` |
| A tool that is listed and not deferred, or named by a `tool_reference` | `searched`, if it has SEARCH_TOOLS: with the customer's words, then with its own | `no_tool` |
| A fact (by `ctxlab.facts`; the system prompt counts) | `read_notes`, if it has READ_NOTES; then `asked_again` for the customer's, `refetched` for a tool's | `no_fact`, if a fresh result lacks it too |
| The customer's request, word for word | `lost`, and the customer repeats it | `looped`, after 12 steps |

A request that the API refuses is `refused`, and ends the run. With WRITE_NOTE, the agent also
notes each fact as it learns it (`wrote_notes`). Add those four definitions to `tools` yourself.
The loop answers `load_rule` from `rules`; give the others in `handlers`:

    run_agent(task, system=core + index, tools=[*tools, LOAD_RULE], rules={name: text, ...})
    run_agent(task, tools=[SEARCH_TOOLS, *deferred], handlers={"search_tools": find})
    run_agent(story, tools=[*tools, WRITE_NOTE, READ_NOTES], wipe_before=[10], handlers={...})

`find(query=...)` returns `tool_reference` blocks, or any text if `rewrite` adds the definitions.
"""  # noqa: E501

from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from ctxlab import billing
from ctxlab.errors import ApiError
from ctxlab.messages import (
    Block,
    Message,
    Request,
    Tool,
    as_blocks,
    assistant,
    to_json,
    tool_definition,
    tool_result,
    user,
)
from ctxlab.mock import MockAPI
from ctxlab.mock.api import MessageResponse
from ctxlab.models import MODEL
from ctxlab.shop.conversations import SYSTEM, tools_for
from ctxlab.shop.script import Move, next_move
from ctxlab.shop.stories import Story

FAILURES = ("no_rule", "no_tool", "no_fact", "looped", "refused")
MAX_STEPS = 12


def _tool(name: str, description: str, /, *parameters: str) -> Tool:
    properties = {parameter: {"type": "string"} for parameter in parameters}
    return tool_definition(name, description, properties)


LOAD_RULE = _tool("load_rule", "Read the full text of a rule listed in the index.", "name")
SEARCH_TOOLS = _tool("search_tools", "Find and load tools for a task. Say what you need.", "query")
READ_NOTES = _tool("read_notes", "Read the notes saved earlier in this task.")
WRITE_NOTE = _tool("write_note", "Save a fact for later.", "entity", "field", "value")


@dataclass
class AgentStep:
    turn: int
    kind: str
    about: list[str]
    """The tools, rules or facts concerned, or the API's reason."""
    text: str = ""
    tokens: int = 0
    """The size of the request, cached or not."""
    cost: float = 0.0

    def __str__(self) -> str:
        return f"{self.kind}: {'; '.join(self.about) or self.text}"


@dataclass
class Run:
    task: Story = field(repr=False)
    api: MockAPI = field(repr=False)
    steps: list[AgentStep] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list, repr=False)
    """The loop's history at the end. What was really sent is in `api.log`."""

    @property
    def failures(self) -> list[AgentStep]:
        return [step for step in self.steps if step.kind in FAILURES]

    @property
    def passed(self) -> bool:
        """Every turn got its answer, whatever that cost. See `count` for the detours."""
        return not self.failures

    def count(self, *kinds: str) -> int:
        return sum(step.kind in kinds for step in self.steps)

    @property
    def tokens(self) -> int:
        """Input tokens over all requests."""
        return sum(step.tokens for step in self.steps)

    @property
    def bill(self) -> float:
        return self.api.bill

    def __str__(self) -> str:
        lines, turn = [], None
        for step in self.steps:
            if step.turn != turn:
                turn = step.turn
                lines.append(f"Turn {turn + 1}: {self.task.turns[turn].say}")
            lines.append(f"  {step.tokens:>7,} tokens  ${step.cost:.4f}  {step}")
        total = f"Requests: {len(self.api.log)}. Input tokens: {self.tokens:,}. ${self.bill:.4f}"
        return "\n".join([*lines, f"{'Passed' if self.passed else 'Failed'}. {total}"])


def run_agent(
    task: Story,
    *,
    system: str | list[Block] = SYSTEM,
    tools: list[Tool] | None = None,
    rules: Mapping[str, str] | None = None,
    handlers: Mapping[str, Callable[..., Any]] | None = None,
    rewrite: Callable[[Request], Request] | None = None,
    wipe_before: Collection[int] = (),
    cache: bool = True,
    window: int | None = None,
) -> Run:
    """Run the agent on a task.

    `tools` are the support team's unless given. `rules` maps each rule's name to its text.
    `handlers` answer tools by name, shop tools too; each takes the call's arguments as keywords
    and returns text, blocks or JSON data. `rewrite` gets a copy of each whole request and returns
    the one to send. History is emptied before each turn in `wipe_before`, counted from 0. `cache`
    sets the top-level marker.
    """
    base: Request = {"model": MODEL, "max_tokens": 2048, "system": system}
    base["tools"] = tools_for(task) if tools is None else tools
    if cache:
        base["cache_control"] = {"type": "ephemeral"}
    loop = _Loop(task, base, rules or {}, handlers or {}, rewrite)
    run = Run(task, MockAPI(loop.script, window=window))
    for number in range(len(task.turns)):
        if number in wipe_before:
            run.messages = []
        try:
            loop.play(run, number)
        except ApiError as error:
            run.steps.append(AgentStep(number, "refused", [error.message]))
            break
    return run


@dataclass
class _Loop:
    task: Story
    base: Request
    rules: Mapping[str, str]
    handlers: Mapping[str, Callable[..., Any]]
    rewrite: Callable[[Request], Request] | None
    moves: list[Move] = field(default_factory=list)
    """Kept for the trace and for fresh call ids. No decision reads it."""

    def script(self, request: Request) -> list[Block]:
        move = next_move(request, self.task, self.rules)
        self.moves.append(move)
        return move.blocks(len(self.moves))

    def play(self, run: Run, number: int) -> None:
        """One turn: the customer's side, and the tools'."""
        turn = self.task.turns[number]
        aside = as_blocks(turn.aside)
        run.messages.append(user(turn.say))
        for _ in range(MAX_STEPS):
            response = self.send(run)
            move, usage = self.moves[-1], response["usage"]
            kind = move.kind if move.turn == number or move.uses else "lost"
            size, cost = billing.prompt_tokens(usage), billing.cost(usage, response["model"])
            run.steps.append(AgentStep(number, kind, move.about, move.text, size, cost))
            run.messages.append(assistant(response["content"]))
            if calls := [block for block in response["content"] if block["type"] == "tool_use"]:
                results = [tool_result(call["id"], self.answer(call, number)) for call in calls]
                run.messages.append(user(results + aside))
                aside = []
            elif kind == "asked_again":
                run.messages.append(user(" ".join(move.wanted)))
            elif kind == "lost":
                run.messages.append(user(turn.say))
            else:
                return
        run.steps.append(AgentStep(number, "looped", [f"no answer after {MAX_STEPS} steps"]))

    def send(self, run: Run) -> MessageResponse:
        request = self.base | {"messages": list(run.messages)}
        return run.api.create(**(self.rewrite(deepcopy(request)) if self.rewrite else request))

    def answer(self, call: Block, number: int) -> str | list[Block]:
        name, arguments = call["name"], call["input"]
        if name in self.handlers:
            return _content(self.handlers[name](**arguments))
        if name == "load_rule":
            return self.rules[arguments["name"]]
        if (known := self.task.result_of(name, arguments, number)) is not None:
            return known
        return f"Nothing answers {name}: it has no handler."


def _content(result: Any) -> str | list[Block]:
    if isinstance(result, str):
        return result
    if isinstance(result, list) and all(isinstance(b, dict) and "type" in b for b in result):
        return result
    return "Done." if result is None else to_json(result)
