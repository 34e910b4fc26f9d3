from typing import Any

from ctxlab import errors
from ctxlab.checks import Case, Exercise, Lab

exercise = Exercise("code_mode.3", "Run a program within limits", names=["run_code"])

# Programs here all end by themselves, so that a missing limit gets a message and not a hang.
_ROOMY = {"seconds": 4.0, "bytes": 100_000_000, "calls": 10_000, "characters": 2_000}


def _run(lab: Lab, code: str, functions: dict[str, Any] | None = None, **limits: float) -> Any:
    return lab.run_code(code, functions or {}, _ROOMY | limits)


@exercise.criterion("A program can call the functions, and only what it prints comes back", cases=2)
def prints(lab: Lab, case: Case) -> None:
    prices = [case.rng.randrange(1000) for _ in range(3)]
    code = "rows = prices(shop='杭州')\nprint('总计', sum(rows))\nrows"
    found = _run(lab, code, {"prices": lambda shop: prices})
    assert (found["output"].strip(), found["failed"]) == (f"总计 {sum(prices)}", False), (
        "This program is correct, but you report that it failed. It must be able to call "
        '`functions`, and "failed" is True only after an error.'
        if found["failed"]
        else "The output is all that the program printed, and nothing else: not the value of its "
        "last line."
    )
    assert _run(lab, "print(rows)")["failed"], "One program's variables reached the next."


@exercise.criterion("A failure comes back as text: what was printed, then the traceback", cases=1)
def failures(lab: Lab, case: Case) -> None:
    key = f"cents_{case.rng.randrange(1000)}"
    found = _run(lab, f"print('so far', 6 * 7)\nrow = {{}}\nrow['{key}']")
    assert found["failed"] is True, 'Set "failed" when the program raises.'
    assert "so far 42" in found["output"], "Keep what was printed before the error. It is a clue."
    assert all(part in found["output"] for part in ("KeyError", key, "line 3")), (
        "Return the traceback, `error.display()`, so that the model sees which line failed."
    )
    found = _run(lab, "print(")
    assert found["failed"] and "SyntaxError" in found["output"], "Report a syntax error as well."


@exercise.criterion("A program cannot reach files, the environment or the network", cases=1)
def confined(lab: Lab, case: Case) -> None:
    # The checker touches neither file, so there is no link for it to follow.
    read, made = errors.__file__, str(case.folder / "made.txt")
    for code in (f"print(len(open({read!r}, 'rb').read()))", f"open({made!r}, 'w').write('x')"):
        found = _run(lab, code)
        assert found["failed"], (
            "The program opened a file. Run it in Monty, with no `mount` or `os`, and never `exec`."
        )
    for code in ("import os\nprint(len(os.environ))", "import socket", "import subprocess"):
        assert _run(lab, code)["failed"], "The program reached the environment or the network."


@exercise.criterion("Time, memory and calls are limited, and sleeping takes no time", cases=1)
def limited(lab: Lab, case: Case) -> None:
    found = _run(lab, "for n in range(20_000_000): pass", seconds=0.02)
    assert found["failed"] and found["output"].strip(), (
        "The program was stopped, but the output is empty. Tell the model why it failed."
        if found["failed"]
        else "A long loop was not reported as failed. Set `max_feed_duration_secs` from "
        'limits["seconds"].'
    )
    found = _run(lab, "big = 'x' * 30_000_000", bytes=10_000_000)
    assert found["failed"] and "memory" in found["output"].lower(), (
        "The program was stopped, but the output does not say that memory ran out. Pass on the "
        "error's text."
        if found["failed"]
        else 'A huge string was allowed. Set `max_memory` from limits["bytes"].'
    )
    calls: list[None] = []
    most = case.rng.randint(10, 30)
    found = _run(lab, "for n in range(99): f()", {"f": lambda: calls.append(None)}, calls=most)
    assert found["failed"] and len(calls) <= most, (
        'The clock stops during a call, so calls need a limit too: `max_suspensions` is "calls".'
    )
    code = "big = 'x' * 30_000_000\nfor n in range(99): f()\nfor n in range(500_000): pass"
    assert not _run(lab, code, {"f": lambda: None})["failed"], (
        "This program stays within its limits, but you stopped it. Take all three from `limits`."
    )
    code = "import time\nt = time.time()\ntime.sleep(2)\nprint(time.time() - t < 1.9)"
    assert _run(lab, code)["output"].strip() == "True", (
        'The clock also stops during sleep. Pass `os_policy={"sleep": "zero"}`.'
    )


@exercise.criterion("Long output is cut, says so, and never pushes out the error", cases=1)
def cut(lab: Lab, case: Case) -> None:
    most = case.rng.randint(300, 500)
    found = _run(lab, f"print('x' * {most - 1})", characters=most)
    assert found["output"].strip() == "x" * (most - 1), "Output that fits must come back whole."
    found = _run(lab, "print('a' * 5000 + 'z' * 5000)", characters=most)
    assert len(found["output"]) <= most + 100, (
        'One `print(data)` would fill the window. Cut to limits["characters"], plus a short notice.'
    )
    assert "a" * most in found["output"] and not found["failed"], (
        'Keep the start of long output: a full limits["characters"] of it, not counting the '
        "notice. A program that prints too much has not failed."
    )
    assert "[cut" in found["output"], 'A cut must say that it is one: add a notice with "[cut".'
    found = _run(lab, "for n in range(11): print('a' * 1_000_000)", characters=most)
    assert not found["failed"], (
        "A `CollectString` fails the program at 10 MB, but printing too much is not a failure. "
        "Give `print_callback` a function of `(stream, text)` that keeps only the start."
    )
    code = "print('a' * 5000)\nraise ValueError('b' * 5000 + str(6 * 7) + ' is wrong')"
    found = _run(lab, code, characters=most)
    assert "42 is wrong" in found["output"], (
        "Your cut lost the error. Cut the printing and the traceback separately, and keep the "
        "traceback's end."
    )
    assert len(found["output"]) <= 2 * most + 200, "An error can be huge too. Keep only its end."
    assert found["output"].count("[cut") == 2, 'Add a "[cut" notice to the traceback too.'
