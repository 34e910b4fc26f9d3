from typing import Any

from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.kits.day5 import tuning
from ctxlab.kits.day5.diagnostics import calls_of
from ctxlab.messages import Message

exercise = Exercise("5.6", "Diagnose a run", names=["diagnose"])

_WORDS = ("parcel", "refund", "teapot", "invoice", "lantern", "coupon", "silk", "courier", "stock")


@made_once
def _cleared_eagerly() -> list[Message]:
    return tuning.run_session({tuning.CAP, tuning.TEAM, tuning.TRIM, tuning.CLEAR}).messages


def _call(number: int, result: str = "in transit") -> dict[str, Any]:
    return {"name": "track", "input": {"order": f"LL-{number}", "scans": True}, "result": result}


def _tools(*descriptions: list[str]) -> list[dict[str, str]]:
    return [{"name": f"t{n}", "description": " ".join(d)} for n, d in enumerate(descriptions)]


def _healthy(case: Case) -> dict[str, Any]:
    text = case.rng.sample(_WORDS, 5)
    return {
        "occupancy": [0.1, case.rng.randint(30, 75) / 100, 0.2],
        "useful": case.rng.randint(5, 60) / 100,
        "tools": _tools(text[:3], text[2:]),
        "calls": [_call(number) for number in case.rng.sample(range(100, 999), 4)],
    }


@exercise.criterion("A healthy run is called healthy, and still gets its numbers")
def healthy(lab: Lab, case: Case) -> None:
    run = _healthy(case)
    found = lab.diagnose(run)
    assert found["verdict"] == ["healthy"], (
        'Nothing here is past its limit, so the verdict is ["healthy"]. A tool is not compared '
        "with itself, the same tool with another input is no repeat, and a high useful share is "
        "good."
    )
    assert [found["numbers"][name] for name in ("buried", "drifting")] == [run["useful"], 0], (
        "Report all four numbers, whatever the verdict."
    )
    found = lab.diagnose(run | {"occupancy": [0.8], "useful": 0.02})
    assert found["verdict"] == ["healthy"], "A number that is exactly at its limit is not past it."
    found = lab.diagnose(run | {"useful": None, "tools": run["tools"][: case.number], "calls": []})
    assert found["verdict"] == ["healthy"], "A run with no results has no useful share to judge."


@exercise.criterion("Overfull goes by the peak, and buried by a low useful share")
def overfull_and_buried(lab: Lab, case: Case) -> None:
    peak = case.rng.randint(81, 99) / 100
    found = lab.diagnose(_healthy(case) | {"occupancy": [0.1, peak, 0.2, 0.3]})
    assert (found["verdict"], found["numbers"]["overfull"]) == (["overfull"], peak), (
        "One request is enough to overflow. Take the highest occupancy, not the mean or the last."
    )
    found = lab.diagnose(_healthy(case) | {"useful": case.number * case.rng.randint(1, 9) / 1000})
    assert found["verdict"] == ["buried"], (
        "A useful share below its limit is buried. That includes 0: only None is no measurement."
    )


@exercise.criterion("Ambiguous goes by the closest pair of tools, wherever they stand")
def ambiguous(lab: Lab, case: Case) -> None:
    text, shared = case.rng.sample(_WORDS, 9), case.rng.randint(2, 5)
    tools = _tools(text[:shared], text[6:8], text[8:], text[: shared + 1])
    found = lab.diagnose(_healthy(case) | {"tools": tools})
    assert round(found["numbers"]["ambiguous"], 6) == round(shared / (shared + 1), 6), (
        "Compare every pair of tools, not only neighbours, and take the highest overlap."
    )
    assert found["verdict"] == ["ambiguous"], "That overlap is above its limit."


@exercise.criterion("Drifting counts the calls that taught the agent nothing")
def drifting(lab: Lab, case: Case) -> None:
    run, again = _healthy(case), case.rng.randint(1, 4)
    polls = [_call(1, result) for result in ("packed", "in transit", "delivered")]
    found = lab.diagnose(run | {"calls": run["calls"] + polls})
    assert found["numbers"]["drifting"] == 0, (
        "Asking again and getting a new answer is not a repeat. Compare the result too."
    )
    found = lab.diagnose(run | {"calls": [_call(1), _call(1) | {"name": "get_order"}]})
    assert found["numbers"]["drifting"] == 0, (
        "Another tool with the same input and result is not a repeat. Compare the name too."
    )
    repeat = run["calls"][0] | {"input": dict(reversed(run["calls"][0]["input"].items()))}
    found = lab.diagnose(run | {"calls": run["calls"] + [repeat] * again})
    assert round(found["numbers"]["drifting"], 6) == round(again / (4 + again), 6), (
        "Count every call that repeats any earlier one, but not the first, and divide by all "
        "calls. The order of an input's keys makes no difference."
    )
    assert found["verdict"] == ["drifting"], "That share of repeats is above its limit."


@exercise.criterion("An agent that clears too eagerly, and reads things again, is caught", cases=1)
def eager_clearing(lab: Lab, case: Case) -> None:
    calls = calls_of(_cleared_eagerly())
    found = lab.diagnose(_healthy(case) | {"calls": calls, "occupancy": [0.9], "useful": 0.01})
    assert found["verdict"] == ["overfull", "buried", "drifting"], (
        "A run can have several problems. List them all, in the order of `LIMITS`."
    )
    case.note = f"{found['numbers']['drifting']:.0%} of its calls are repeats"
