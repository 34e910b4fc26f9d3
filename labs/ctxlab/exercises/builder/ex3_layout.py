from typing import Any

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged, raised
from ctxlab.exercises.builder.samples import contents, count_words, packet, phrase
from ctxlab.kits.builder import FLEXIBLE, SECTIONS, Sections, dated, left_out, render

exercise = Exercise("builder.3", "Structure and compress", names=["structure", "compress"])


def _sections(case: Case) -> Sections:
    sizes = [2, 1, 2 + case.number, 6 + 3 * case.number, 4, 1]
    return {
        name: [phrase(case.rng, case.rng.randint(9, 14)) for _ in range(size)]
        for name, size in zip(SECTIONS, sizes, strict=True)
    }


def _size(sections: Sections) -> int:
    return count_words(render(sections))


def _floor(sections: Sections) -> int:
    return _size(sections | {name: [left_out(len(sections[name]))] for name in FLEXIBLE})


def _squeezed(lab: Lab, case: Case) -> list[tuple[Sections, int, Any]]:
    """The same sections under three limits, from nearly enough to barely any."""
    whole = _sections(case)
    floor, full = _floor(whole), _size(whole)
    limits = [full - 1, (floor + full) // 2, floor + case.rng.randint(45, 60)]
    return [(whole, limit, lab.compress(whole, limit, count_words)) for limit in limits]


def _survivors(whole: Sections, fitted: Sections, name: str) -> list[str]:
    return [entry for entry in fitted[name] if entry in whole[name]]


@exercise.criterion("`structure` gives the six sections in order, each with its own packets")
def six_sections(lab: Lab, case: Case) -> None:
    task, output = phrase(case.rng), [phrase(case.rng)]
    bare = lab.structure(task, [], output)
    assert list(bare) == list(SECTIONS), "All six sections are there, in order, even when empty."
    assert [bare["Task"], bare["Output"]] == [[task], output], (
        "Each section is a list of entries. Task has one, and Output has the lines given."
    )
    kinds = ["history", "evidence", "rule", "state"]
    made: list[Any] = [packet(case.rng, k, days_old=age) for age in (1, 0, 2) for k in kinds]
    found = lab.structure(task, made, output)
    assert [found["Role and policies"], found["State"]] == [contents(made[n::4]) for n in (2, 3)], (
        "Rules go under Role and policies, and state under State, in the order given."
    )
    assert found["Evidence"] == [dated(evidence) for evidence in made[1::4]], (
        "Evidence keeps the order given, and each entry is `dated(packet)`."
    )
    assert found["Context"] == contents([made[8], made[0], made[4]]), (
        "History reaches you in order of score. Put it back in order of time, oldest first."
    )
    chat: list[Any] = [packet(case.rng, "history", days_old=age) for age in range(6, 0, -1)]
    found = lab.structure(task, case.rng.sample(chat, len(chat)), output)
    assert found["Context"] == contents(chat), "Sort history by time, whatever order it comes in."


@exercise.criterion("`compress` is never over the limit, and never touches rules, task or output")
def within_limit(lab: Lab, case: Case) -> None:
    for whole, limit, fitted in _squeezed(lab, case):
        assert list(fitted) == list(SECTIONS), "Keep every section, in order."
        fixed = [name for name in SECTIONS if name not in FLEXIBLE]
        assert [fitted[n] for n in fixed] == [whole[n] for n in fixed], (
            "Rules, task and output stay word for word."
        )
        assert _size(fitted) <= limit, (
            "The result is over the limit. Measure `count(render(...))` of what you return: "
            "headings and the notices of a cut are tokens too."
        )
    assert leaves_unchanged(lab.compress, whole, limit, count_words), (
        "You changed `sections`. Copy the dict, and each list that you shorten."
    )


@exercise.criterion("It drops the weakest entries of the fullest section, and says how many")
def fair_cuts(lab: Lab, case: Case) -> None:
    for whole, _, fitted in _squeezed(lab, case):
        left = {name: len(_survivors(whole, fitted, name)) for name in FLEXIBLE}
        for name in FLEXIBLE:
            lost = len(whole[name]) - left[name]
            best = whole[name][lost:] if name == "Context" else whole[name][: left[name]]
            assert _survivors(whole, fitted, name) == best, (
                "Context loses its oldest entries, which are at the start."
                if name == "Context"
                else "State and Evidence are best first, so they lose entries from the end."
            )
            assert fitted[name] == ([*best, left_out(lost)] if lost else best), (
                "A section that lost n entries ends with one `left_out(n)`. The rest stay whole."
            )
            assert not lost or left[name] >= max(left.values()) - 1, (
                "One section paid for the others. Always take from one with the most entries left."
            )


@exercise.criterion("It drops no more than it must, and refuses a limit that cannot be met")
def no_more_than_needed(lab: Lab, case: Case) -> None:
    for whole, limit, fitted in _squeezed(lab, case):
        largest = max(count_words(f"- {entry}") for name in FLEXIBLE for entry in whole[name])
        assert limit - _size(fitted) < largest, (
            "There is room for an entry that you dropped. Stop as soon as the context fits."
        )
    assert lab.compress(whole, _size(whole), count_words) == whole, (
        "A context that fits exactly comes back as it is."
    )
    assert not raised(lab.compress, whole, _floor(whole), count_words), (
        "This limit can be met, by dropping every flexible entry."
    )
    assert "ValueError" in raised(lab.compress, whole, _floor(whole) - 1, count_words), (
        "Nothing that you may drop makes this fit. Raise ValueError: never return too much."
    )


@exercise.criterion("The fullest section is the one with the most entries, however short", cases=1)
def by_entries(lab: Lab, case: Case) -> None:
    whole = _sections(case) | {"State": [phrase(case.rng, 150) for _ in range(2)]}
    assert lab.compress(whole, _size(whole) - 1, count_words)["State"] == whole["State"], (
        "State has the most tokens here, but the fewest entries. Count entries, not tokens."
    )
