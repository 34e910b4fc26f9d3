from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.errors import StudentError
from ctxlab.kits.engine.contract import HOOKS, Config, Services
from ctxlab.kits.engine.simulation import Scheduler, simulate
from ctxlab.shop.conversations import conversation
from ctxlab.tokens import count_messages, count_request

exercise = Exercise("engine.1", "Choose an engine by one setting", names=["make_engine"])

_SERVICES = Services(count_messages, lambda messages: None, lambda job: None)


def _plug_in(name: str, **changed: Any) -> Any:
    parts = dict.fromkeys(HOOKS, print) | changed | {"name": name}
    present = {key: value for key, value in parts.items() if value is not None}
    return lambda config, services: SimpleNamespace(
        **present, window=config["window"], counted=services["count"]([])
    )


def _refusal(lab: Lab, name: str, engines: dict[str, Any]) -> str:
    try:
        lab.make_engine(Config(engine=name), _SERVICES, engines)
    except StudentError as error:
        if "ValueError" not in error.kinds:
            raise
        return str(error)
    return ""


@exercise.criterion("The setting picks the engine, and another person's works too")
def picks(lab: Lab, case: Case) -> None:
    names = case.rng.sample(["archive", "graph", "layered", "notes"], 3)
    config = Config(engine=names[case.number], window=case.rng.randint(5_000, 9_000))
    tokens = case.rng.randint(100, 999)
    services = replace(_SERVICES, count=lambda messages: tokens)
    engine = lab.make_engine(config, services, {name: _plug_in(name) for name in names})
    assert (engine["name"], engine["window"]) == (config.engine, config.window), (
        "Return `engines[config.engine]`, called with the config and the services."
    )
    assert engine["counted"] == tokens, "Build the engine with the services that you are given."


@exercise.criterion("A misspelt name, or an engine that lacks hooks, is refused at the start")
def refuses(lab: Lab, case: Case) -> None:
    names = case.rng.sample(["archive", "graph", "layered", "notes"], 2)
    message = _refusal(lab, "sumarise", {name: _plug_in(name) for name in names})
    assert message, "Raise ValueError. Falling back to the default would hide a typing mistake."
    assert all(name in message for name in names), (
        "List the names that would work: those of the `engines` that you are given."
    )
    absent, broken = case.rng.sample(HOOKS, 2)
    message = _refusal(lab, "half", {"half": _plug_in("h", **{absent: None, broken: "later"})})
    assert absent in message and broken in message, (
        "Name every hook that is missing or cannot be called, in one ValueError."
    )
    lacking_one = [{"half": _plug_in("h", **{hook: None})} for hook in (absent, broken)]
    assert len({message, *(_refusal(lab, "half", engines) for engines in lacking_one)}) == 3, (
        "Your message is the same whichever hooks are missing. Say which ones this engine lacks."
    )


@exercise.criterion("The default truncates, to the config's window less its output limit", cases=1)
def default_fits(lab: Lab, case: Case) -> None:
    config = Config(window=case.rng.randint(7_000, 7_500), max_output=case.rng.randint(800, 1_200))
    talk, later = conversation(case.seed, 16), Scheduler()
    services = Services(count_messages, lambda messages: None, later.spawn)
    largest = max(simulate(lab.make_engine(config, services), config, talk, later).sizes)
    usable = config.window - config.max_output
    case.note = (
        f"{count_request(talk.request()):,} tokens in all, and the largest request has {largest:,}"
    )
    assert usable / 2 < largest <= usable, "Build the engine with the config that you are given."
