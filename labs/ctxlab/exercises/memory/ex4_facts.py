from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.exercises.memory.samples import opened, recorded

exercise = Exercise("memory.4", "Keep facts current", names=["facts"])


def _values(memory: Any) -> list[str]:
    return [fact["value"] for fact in memory.facts()]


def _set_up(lab: Lab, case: Case) -> tuple[Any, list[int], list[str]]:
    memory = opened(lab, case)
    values = [str(code) for code in case.rng.sample(range(1000, 9999), 4)]
    return memory, recorded(memory, *values), values


@exercise.criterion("A correction replaces that entity's field, and no other", cases=2)
def corrects(lab: Lab, case: Case) -> None:
    memory, sources, values = _set_up(lab, case)
    keys = [("LL-1", "door_code"), ("LL-2", "door_code"), ("LL-1", "phone"), ("LL-1", "door_code")]
    for key, value, source in zip(keys, values, sources, strict=True):
        memory.learn(*key, value, source)
    found = _values(memory)
    assert values[0] not in found, "The corrected value is still there. Keep only the latest."
    assert sorted(found) == sorted(values[1:]), "A fact is known by its entity and field together."
    assert found == values[1:], (
        "Return the facts in order of source. Sort last: in a dict, a replaced key keeps its place."
    )
    last = {"entity": "LL-1", "field": "door_code", "value": values[3], "source": sources[3]}
    assert memory.facts()[-1] == last, "Return each fact as it was learnt, with its source."


@exercise.criterion("What was said last wins, even if it was learnt first", cases=2)
def late_arrival(lab: Lab, case: Case) -> None:
    memory, sources, values = _set_up(lab, case)
    memory.learn("LL-1", "door_code", values[1], sources[1])
    memory.learn("LL-1", "door_code", values[0], sources[0])
    assert _values(memory) == [values[1]], (
        "A slow extractor delivered an old message's fact late, and it undid the correction. "
        "Go by `source`."
    )
    memory.learn("LL-1", "door_code", values[2], sources[1])
    # Opened anew, so that a cached answer is named by the criterion that is about it.
    assert _values(opened(lab, case)) == [values[2]], (
        "Of two facts from one source, the later learnt wins."
    )


@exercise.criterion("Names that differ in case, or in `_` for a space, are one name", cases=1)
def spelling(lab: Lab, case: Case) -> None:
    memory, sources, values = _set_up(lab, case)
    memory.learn("ll-1", "door_code", values[0], sources[0])
    memory.learn("LL-1", "Door code", values[1], sources[1])
    assert _values(memory) == [values[1]], (
        "A model does not spell a name the same way twice. Make the names plain to compare them."
    )
    memory.learn("gift_box", "colour", values[2], sources[2])
    memory.learn("Gift box", "colour", values[3], sources[3])
    assert _values(opened(lab, case)) == [values[1], values[3]], (
        'Take "_" for a space in the entity as well as in the field.'
    )


@exercise.criterion("Another process sees the facts of the same space, and of no other", cases=1)
def shared(lab: Lab, case: Case) -> None:
    memory, sources, values = _set_up(lab, case)
    colleague, omar = opened(case.another_lab(), case), opened(lab, case, "omar")
    memory.learn("user", "budget", values[0], sources[0])
    assert _values(memory) == _values(colleague) == values[:1], "Read the facts from the store."
    colleague.learn("user", "budget", values[1], sources[1])
    omar.learn("user", "budget", values[2], *recorded(omar, values[2]))
    assert _values(memory) == values[1:2], (
        "Read this space's facts afresh on each call. Another agent may have corrected one."
    )
    assert _values(omar) == values[2:3], "Read the facts of `self.space`."
