"""Run a recorded conversation through an engine. Background jobs take a set number of turns."""

from dataclasses import dataclass, field

from ctxlab.billing import prompt_tokens
from ctxlab.core.conversation import Conversation
from ctxlab.facts import missing
from ctxlab.kits.engine.contract import Config, Engine, Job
from ctxlab.messages import blocks_in
from ctxlab.mock import MockAPI
from ctxlab.tokens import count_request


@dataclass
class Scheduler:
    """A scheduler without threads: a job runs once `delay` more turns have ended."""

    delay: int = 0
    waiting: list[tuple[int, Job]] = field(default_factory=list)
    _now: int = 0

    def spawn(self, job: Job) -> None:
        self.waiting.append((self._now + self.delay, job))

    def tick(self) -> None:
        while self.waiting and self.waiting[0][0] <= self._now:
            self.waiting.pop(0)[1]()
        self._now += 1


@dataclass
class Simulation:
    sizes: list[int]
    """The input tokens of each request."""
    needed: int
    lost: int
    """Facts that a step needed and its request did not hold."""
    bill: float


def simulate(engine: Engine, config: Config, talk: Conversation, later: Scheduler) -> Simulation:
    """The mock counts, checks and bills each request. The replies are the recorded ones."""
    api, needs, lost = MockAPI(window=config.window), talk.needs, 0
    request = talk.request(0) | {"model": config.model, "max_tokens": config.max_output}
    engine.bootstrap(talk.name, [], count_request(request))
    for index, message in enumerate(talk.messages):
        if message["role"] == "assistant":
            sent = engine.assemble(talk.name)
            api.create(**request | {"messages": sent}, cache_control={"type": "ephemeral"})
            lost += len(missing(sent, needs.get(index, [])))
        engine.ingest(talk.name, message)
        if message["role"] == "assistant" and not any(blocks_in([message], "tool_use")):
            engine.after_turn(talk.name)
            later.tick()
    sizes = [prompt_tokens(response["usage"]) for response in api.responses]
    return Simulation(sizes, sum(map(len, needs.values())), lost, api.bill)
