import re

from ctxlab.checks import Case, Exercise, Lab, made_once, raised
from ctxlab.kits.day3.support import LIMIT
from ctxlab.messages import to_json
from ctxlab.shop.records import Records
from ctxlab.shop.seeded import Language
from ctxlab.tokens import count_text

exercise = Exercise("3.4", "Cap a result and store the rest", names=["cap_result", "read_stored"])

SAVED = 0.98


def _log(case: Case, lines: int) -> str:
    return _seeded_log(case.seed, "zh" if case.number % 2 else "en", lines)


@made_once
def _seeded_log(seed: str, language: Language, lines: int) -> str:
    records = Records(seed, language)
    return records.warehouse_log(records.order_ids(1)[0], lines)


def _reference(short: str) -> str:
    found = re.search(r"stored as ([\w.-]*\w)", short)
    assert found, "A cut must say that it is one, and where the rest is: `stored as REFERENCE`."
    return found[1]


@exercise.criterion("A 600-line log shrinks by 98%, and its error line survives", cases=2)
def log_shrinks(lab: Lab, case: Case) -> None:
    log = _log(case, 600)
    short = lab.cap_result(log, LIMIT, case.folder)
    error = next(line for line in log.splitlines() if "ERROR" in line)
    assert error in short, (
        "The ERROR line is gone, and it is why the log was read. It can be anywhere, so look for "
        "it before you cut."
    )
    saved = 1 - count_text(short) / count_text(log)
    case.note = f"saved {saved:.1%}"
    assert saved >= SAVED, "Far too much is left. Cut down to `limit` characters."


@exercise.criterion("The preview shows every error line, and then the beginning", cases=1)
def every_error(lab: Lab, case: Case) -> None:
    lines = _log(case, 20).replace("ERROR", "INFO").splitlines()
    errors = [f"pick-0{n} ERROR bin {case.rng.randint(100, 999)} is empty" for n in range(3)]
    for at, error in zip((9, 15, len(lines) + 2), errors, strict=True):
        lines.insert(at, error)
    short = lab.cap_result("\n".join(lines), LIMIT, case.folder)
    assert [error for error in errors if error not in short] == [], (
        "There is room for all three ERROR lines. Show every one, not only the first or the last."
    )
    assert lines[0][:15] in short.partition(errors[-1])[2], (
        "After the ERROR lines, use the room that is left for the result's beginning."
    )


@exercise.criterion("The limit holds, notice included, and a result that fits is left alone", 4)
def limit_holds(lab: Lab, case: Case) -> None:
    # The smallest limit is the hardest, so it is never left to chance.
    limit = case.rng.randint(300, 500) if case.number == 3 else 200
    routine = _log(case, 20).replace("ERROR", "INFO")
    tiny_lines = "\n".join(case.rng.choices("0123456789", k=limit))[: limit + 1]
    long = [routine, to_json(routine), routine.replace("INFO", "ERROR"), tiny_lines][case.number]
    short = lab.cap_result(long, limit, case.folder)
    assert len(short) <= limit, "The limit is for all that you return: preview, errors and notice."
    _reference(short)
    start = next((line for line in long.split("\n") if "ERROR" in line), long)[:15]
    assert start in short, "Use the room for a preview: part of a line, if no whole line fits."
    fits = f"包裹{long}"[:limit]
    assert lab.cap_result(fits, limit, case.folder) == fits, (
        "This result fits exactly, in characters, so return it as it is."
    )


@exercise.criterion("The reference brings back every byte, even after a restart", cases=1)
def round_trip(lab: Lab, case: Case) -> None:
    log = _log(case, 12)
    results = [f"{log}\n包裹已拦截\n", log.replace("\n", "\r\n") + "\r 40%\r100% "]
    results += [f"{log}\nDone", f"{log}\nGone"]
    shorts = [lab.cap_result(result, 300, case.folder) for result in results]
    references = [_reference(short) for short in shorts]
    assert len(set(references)) == len(results), (
        "Two different results share a reference, so one has overwritten the other."
    )
    later = case.another_lab()
    for result, reference in zip(results, references, strict=True):
        back = later.read_stored(reference, case.folder)
        assert back == result, (
            "The line endings have changed. Store and read bytes, not text."
            if back.split() == result.split() and back != result.strip()
            else "Store the whole result, and return exactly that."
        )
    assert later.cap_result(results[0], 300, case.folder) == shorts[0], (
        "The same result must give the same text, or resending it breaks the cache. Name the file "
        "after its content."
    )


@exercise.criterion("A reference that is unknown, or leaves the folder, is refused", cases=1)
def bad_references(lab: Lab, case: Case) -> None:
    store, private = case.folder / "store", case.folder / "private"
    store.mkdir()
    private.write_text("Not a stored result.")
    for reference in ("../private", str(private), f"{case.rng.getrandbits(48):x}", "", ".."):
        assert "ValueError" in raised(lab.read_stored, reference, store), (
            "A model writes the reference, and may write anything. Raise ValueError unless it "
            "names a file in the folder itself."
        )
