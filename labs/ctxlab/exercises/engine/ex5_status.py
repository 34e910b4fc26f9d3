from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised

exercise = Exercise("engine.5", "Drive a status bar", names=["update"])

_WINDOW = 10_000


def _usage(conversation: str = "a", **counts: int | None) -> dict[str, Any]:
    usage = {f"{kind}_tokens": count for kind, count in counts.items()}
    return {"type": "usage", "conversation": conversation, "usage": usage}


def _tool(edge: str, call: str, conversation: str = "a", **name: str) -> dict[str, Any]:
    return {"type": f"tool_{edge}", "conversation": conversation, "id": call, **name}


@exercise.criterion("The bar counts the latest request and reply, with cached tokens")
def window_use(lab: Lab, case: Case) -> None:
    bar, read = lab.StatusBar("a", _WINDOW), case.rng.randint(30, 80)
    line = bar.update(
        _usage(input=100, cache_creation_input=200, cache_read_input=100 * read, output=400)
    )
    assert f" {read + 7}% " in line, (
        "A cached token is cheap, but it still fills the window. Add all three kinds of input, "
        "and the output, which the next request will hold."
    )
    line = bar.update(_usage(input=900, cache_read_input=None, output=100))
    assert " 10% " in line, "Replace the figure and do not add to it: after a compaction it falls."
    event = _usage(input=100, cache_creation_input=200, output=100)
    event["usage"] |= {"service_tier": "standard", "cache_creation": {"ephemeral_5m": 200}}
    assert not raised(bar.update, event) and " 4% " in bar.update(event), (
        "A real `usage` has other fields too, and not all are numbers. Add only the four counts."
    )


@exercise.criterion("It shows the tools that are running, also two calls of the same one")
def running(lab: Lab, case: Case) -> None:
    bar, name = lab.StatusBar("a", _WINDOW), case.rng.choice(["get_order", "track", "search"])
    bar.update(_tool("start", "t1", name=name))
    line = bar.update(_tool("start", "t2", name=name))
    assert line.count(name) == 2, (
        "Two calls of this tool are running, so its name appears twice. `self.running` holds the "
        "name of each call, by its id."
    )
    line = bar.update(_tool("end", "t1"))
    assert line.count(name) == 1, "One call has ended and one is still running."
    line = bar.update(_tool("end", "t2"))
    assert line.endswith("no tool running"), "Remove a call when it ends."
    names = case.rng.sample(["get_order", "track", "search"], 3)
    for number, tool in enumerate(names):
        bar.update(_tool("start", f"t{number}", name=tool))
    line = bar.update(_tool("end", "t1"))
    assert [tool for tool in names if tool in line] == names[::2], (
        "Calls may end in any order. Remove the one whose id the event gives."
    )


@exercise.criterion("Other conversations' events, and unknown ones, change nothing", cases=1)
def ignores(lab: Lab, case: Case) -> None:
    bar = lab.StatusBar("a", _WINDOW)
    before = bar.update(_usage(input=case.rng.randint(100, 900), output=100))
    other = f"chat{case.rng.randrange(99)}"
    for event in (
        _usage("a/1", input=9000, output=1),
        _tool("start", "t", "a/1", name="read"),
        _usage(other, input=5000, output=1),
    ):
        after = bar.update(event)
        assert after is not None, "Return `self.line()` even for an event that you ignore."
        assert after == before, "That event is from another conversation, which has its own window."
    after = bar.update({"type": "note", "conversation": "a"})
    assert after == before, "Ignore a type that you do not know, and return the line."
