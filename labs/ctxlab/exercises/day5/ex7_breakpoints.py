from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.kits.day5.bills import marker
from ctxlab.kits.day5.edits import filler
from ctxlab.messages import text, user
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL
from ctxlab.tokens import count_block

exercise = Exercise("5.7", "Place breakpoints", names=["place_breakpoints"])


def _placed(lab: Lab, *sections: tuple[int, int | None], minimum: int = 1024) -> list[Any]:
    given = [{"tokens": tokens, "wait": wait} for tokens, wait in sections]
    ttls = list(lab.place_breakpoints(given, minimum))
    assert len(ttls) == len(sections), "Return one entry for each section: a lifetime, or None."
    return ttls


@exercise.criterion("The minimum applies to the whole prefix, not to one section")
def minimum_length(lab: Lab, case: Case) -> None:
    minimum = (1024, 4096, 512)[case.number]
    gap = case.rng.randint(1, 300)
    ttls = _placed(lab, (minimum - gap, 5), (gap, 5), (case.rng.randint(9, 99), 5), minimum=minimum)
    assert ttls[0] is None, (
        "The first prefix is below `minimum`. The API would accept a breakpoint and cache nothing."
    )
    assert all(ttls[1:]), (
        "Compare `minimum` with all the tokens up to the breakpoint, not with the section alone. "
        "Exactly the minimum is enough."
    )


@exercise.criterion("Nothing is written that could never be read")
def never_read(lab: Lab, case: Case) -> None:
    size = case.rng.randint(1100, 5000)
    ttls = _placed(lab, (size, 10), (case.rng.randint(9, 40), None), (size, 10))
    assert ttls[1:] == [None, None], (
        "A section that changes on every request spoils every prefix that holds it. Put no "
        "breakpoint on it or after it."
    )
    assert ttls[0], (
        "What comes before the changing section can still be cached. Give it a breakpoint."
    )
    ttls = _placed(lab, (size, 10), (size, 3600 + case.number * case.rng.randint(1, 9000)))
    assert ttls[1] is None, "No entry outlives a wait of an hour, so do not pay to write it."
    assert ttls[0], "The first section comes again in time, so it still gets its breakpoint."
    assert ttls[0] == "5m", (
        'Use "5m" where it is enough. Only a later breakpoint raises it to "1h", and there is none.'
    )
    ttls = _placed(lab, (size, 0), (size, 10))
    assert ttls == ["5m", "5m"], "A wait of 0 is a very short wait. Only None means a change."


@exercise.criterion("A lifetime outlasts its wait, and one-hour breakpoints come first")
def lifetimes(lab: Lab, case: Case) -> None:
    size, short = case.rng.randint(1100, 5000), case.rng.randint(1, 299)
    long = 300 if case.number == 1 else case.rng.randint(301, 3599)
    ttls = _placed(lab, (size, long), (size, short))
    assert ttls[0] == "1h", 'A "5m" entry is gone after 300 seconds. This wait needs "1h".'
    assert ttls[1] == "5m", 'A "1h" write costs more. Use "5m" where it is enough.'
    ttls = _placed(lab, (size, short), (size, short), (size, long))
    assert ttls == ["1h"] * 3, (
        'The API refuses a "1h" breakpoint after a "5m" one. Raise the earlier breakpoints to "1h".'
    )


@exercise.criterion("There are at most four, and after the wait the mock reads the whole prefix")
def on_the_mock(lab: Lab, case: Case) -> None:
    wait = case.rng.randint(400, 3000) if case.number else case.rng.randint(20, 280)
    blocks = [text(filler(case.rng.randint(1100, 1500))) for _ in range(case.rng.randint(5, 7))]
    sizes = [count_block(block) for block in blocks]
    ttls = _placed(lab, *((size, 10) for size in sizes[:-1]), (sizes[-1], wait))
    assert sum(map(bool, ttls)) == 4, "The API takes at most four breakpoints. Use all four."
    assert ttls[0], "Keep the first breakpoint: it is the one that survives every later change."
    system = [b | marker(ttl) if ttl else b for b, ttl in zip(blocks, ttls, strict=True)]
    api = MockAPI()
    for question in ("Hello?", "Still there?"):
        reply = api.create(model=MODEL, max_tokens=0, system=system, messages=[user(question)])
        api.advance(wait)
    assert reply["usage"]["cache_read_input_tokens"] == sum(sizes), (
        "Keep the last breakpoint. Whatever comes after your last one goes uncached every time."
    )
