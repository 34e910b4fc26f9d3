from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged
from ctxlab.kits.maintainer.note_file import Note
from ctxlab.kits.maintainer.notes import as_line, more_notes

exercise = Exercise("maintainer.2", "Brief the next run", names=["brief"])


def _notes(case: Case, *kinds: str) -> list[Note]:
    """Notes in the order given. Each type is newer than the last, but ages within itself."""
    ranks = list(dict.fromkeys(kinds))
    return [
        Note(id=name, title=name, type=kind, tags=[], body="", updated=100 * ranks.index(kind) - n)
        for n, kind in enumerate(kinds)
        for name in [f"n{case.rng.randrange(10**6)}"]
    ]


def _mixed(case: Case, notes: list[Note]) -> list[Note]:
    return [notes[-1], *case.rng.sample(notes[1:-1], len(notes) - 2), notes[0]]


@exercise.criterion("Blockers come before actions before conclusions, each type latest first")
def order(lab: Lab, case: Case) -> None:
    notes = _notes(case, "blocker", "action", "task_state", "conclusion", "reference")
    assert lab.brief(_mixed(case, notes), 5) == list(map(as_line, notes)), (
        "Order by URGENCY first: an old blocker comes before a new conclusion. All five fit, so "
        "add no other line."
    )
    notes = _notes(case, *["blocker"] * (2 + case.number), "conclusion", "conclusion")
    assert lab.brief(_mixed(case, notes), 9) == list(map(as_line, notes)), (
        "Within one type, the latest note comes first."
    )
    assert leaves_unchanged(lab.brief, _mixed(case, notes), 9), "Use `sorted`, not `.sort()`."


@exercise.criterion("At most `limit` notes appear, and a last line counts the rest")
def capped(lab: Lab, case: Case) -> None:
    limit, extra = (2, case.rng.randint(3, 6), 0)[case.number], case.rng.randint(2, 30)
    notes = _notes(case, "blocker", *["action"] * limit, *["conclusion"] * extra)
    lines = lab.brief(_mixed(case, notes), limit)
    assert lines[:limit] == list(map(as_line, notes[:limit])), "Sort first, then take `limit`."
    assert lines[limit:] == [more_notes(extra + 1)], (
        "After `limit` notes comes one line, `more_notes(n)`, where n counts the notes that do not "
        "appear. A model cannot search for what it does not know is there."
    )
    assert lab.brief([], limit) == [], "With no notes there are no lines."


@exercise.criterion(
    "Only the latest task state appears, and older ones do not count towards `limit`"
)
def one_state(lab: Lab, case: Case) -> None:
    older = case.rng.randint(2, 5)
    notes = _notes(case, *["task_state"] * (1 + older), "conclusion")
    lines = lab.brief(_mixed(case, notes), 2)
    assert lines[:2] == [as_line(notes[0]), as_line(notes[-1])], (
        "Each task state replaces the one before. Remove the older ones before you apply the limit."
    )
    assert lines[2:] == [more_notes(older)], "The older task states count among the hidden notes."
    assert lab.brief(_mixed(case, notes), len(notes))[2:] == [more_notes(older)], (
        "Older task states are hidden even with room to spare. Count the notes that do not "
        "appear, not those over the limit."
    )
