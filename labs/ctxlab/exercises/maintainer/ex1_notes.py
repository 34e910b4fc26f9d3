from typing import Any

from ctxlab.checks import Case, Exercise, Lab, call_beside, raised
from ctxlab.exercises.maintainer import fault_injection, safe_files
from ctxlab.kits.maintainer.note_file import FORMAT, TYPES

exercise = Exercise("maintainer.1", "Keep notes safely", names=["Notes"])

_CLEAN: dict[str, list[str]] = {"added": [], "changed": [], "removed": []}


def _word(case: Case) -> str:
    return f"w{case.rng.randrange(10**6, 10**7)}"


def _ids(notes: list[Any]) -> list[str]:
    return [note["id"] for note in notes]


@exercise.criterion("A note is replaced in one step, and a failed write loses nothing", cases=1)
def whole_or_not(lab: Lab, case: Case) -> None:
    name, text = _word(case), f"缺少汇率 {_word(case)}"
    safe_files.put(case.folder, f"{name}.md", "The first version.")
    notes, path = lab.Notes(case.folder), case.folder / f"{name}.md"
    before = safe_files.inode(case.folder, path.name)
    notes.save(path, text)
    assert safe_files.inode(case.folder, path.name) != before, (
        "The note's file was not replaced. Never write into the note itself, since a crash could "
        "leave half of it. Write another file in the same folder, then rename that over the note."
    )
    assert notes.read(name)["body"] == text, "The file should hold the text, as UTF-8."
    # A lone surrogate cannot be encoded, so this write fails after its file has been opened.
    assert raised(notes.save, path, "Half a \ud800 note"), "Let an error through to the caller."
    assert list(notes.on_disk()) == [name], (
        'After a failed write there must be one note. Keep the old, and end no draft in ".md".'
    )
    assert notes.read(name)["body"] == text, "A failed write must leave the old note whole."


@exercise.criterion("A save is safe at every step, and on any machine", cases=1)
def every_step(lab: Lab, case: Case) -> None:
    name, text = _word(case), f"缺少汇率 {_word(case)}"
    safe_files.put(case.folder, f"{name}.md", "The first version.")
    notes, path = lab.Notes(case.folder), case.folder / f"{name}.md"
    left = call_beside(notes, fault_injection.crash, path, text)
    assert not left["no note"], (
        "For a moment there was no note, so a crash could lose both versions. Do not remove the "
        "old one first: `replace` renames over it in one step."
    )
    assert not left["half a note"], (
        "You renamed the draft before its text was in the file, so a crash could leave an empty "
        "note. Close the draft first: rename it after the `with` block."
    )
    assert not left["extra note"], (
        'Your draft ends in ".md", so a crash would leave it as a second note. Name it otherwise.'
    )
    assert not raised(call_beside, notes, fault_injection.old_locale, path, text), (
        'This save fails where the default encoding is not UTF-8. Pass `encoding="utf-8"`.'
    )


@exercise.criterion("The index is checked against the files, so edits by hand are noticed", cases=2)
def edits_by_hand(lab: Lab, case: Case) -> None:
    names = sorted(_word(case) for _ in range(4 + 3 * case.number))
    kept, added, changed, removed = names[0], names[1::3], names[2::3], names[3::3]
    for name in [kept, *changed, *removed]:
        safe_files.put(case.folder, f"{name}.md", "Postage is unchanged.")
    notes = lab.Notes(case.folder)
    notes.rebuild_index()
    assert notes.check_index() == _CLEAN, "Nothing has changed, so all three lists are empty."
    for name in [*added, *changed]:
        safe_files.put(case.folder, f"{name}.md", "---\ntype: blocker\n---\nThe kiln is cold.")
    for name in removed:
        safe_files.remove(case.folder, f"{name}.md")
    found = notes.check_index()
    assert found["changed"] == changed, (
        "A note has changed if both sides have its id, with different stamps. Sort the ids."
    )
    assert [found["added"], found["removed"]] == [added, removed], (
        "Added is on the disk only, and removed is in the index only. Sort the ids."
    )
    hits = sorted(_ids(notes.search("kilns", 10)))
    assert hits == sorted(added + changed), "Search should see the edits that you reported."
    assert notes.check_index() == _CLEAN, "The index has caught up, so nothing is stale now."
    safe_files.put(case.folder, f"{kept}.md", "Restored from a backup.", modified=10**9)
    assert notes.check_index()["changed"] == [kept], (
        "A note restored from a backup is older, and has still changed. Compare stamps with `!=`."
    )


@exercise.criterion("A resolved blocker or action becomes a conclusion, and says so", cases=2)
def resolving(lab: Lab, case: Case) -> None:
    notes = lab.Notes(case.folder)
    title, body, how, tag = (_word(case) for _ in range(4))
    name = notes.create(title, body, ("blocker", "action")[case.number], [tag])
    notes.resolve(name, how)
    assert _ids(notes.listing()) == [name], "Update the note. Do not add a second one."
    note = notes.read(name)
    assert [note["type"], note["tags"]] == ["conclusion", [tag]], (
        "It becomes a conclusion, and keeps its tags."
    )
    assert note["title"] == f"Resolved: {title}", (
        'Put "Resolved: " before the title, or the next run will conclude that it is still so.'
    )
    assert body in note["body"] and how in note["body"], "Keep the old body, and add `how`."
    closed = name if case.number else notes.create(_word(case), body, "reference")
    assert "ValueError" in raised(notes.resolve, closed, how), (
        "Only a blocker or an action can be resolved. Raise ValueError for any other type."
    )


@exercise.criterion("No other writer comes between `resolve`'s read and its write", cases=1)
def second_writer(lab: Lab, case: Case) -> None:
    notes = lab.Notes(case.folder)
    name = notes.create(_word(case), _word(case), "blocker")
    lines = call_beside(notes, fault_injection.second_writer, name, _word(case))
    body = notes.read(name)["body"]
    assert lines and all(line in body for line in lines), (
        "Another writer can come between your read and your write, and its words are lost. Do "
        "both inside one `with self.lock:`."
    )


@exercise.criterion("The whole store works on your methods, even with a damaged index", cases=1)
def whole_store(lab: Lab, case: Case) -> None:
    notes, word = lab.Notes(case.folder), _word(case)
    made = {kind: notes.create("One title", "Text.", kind, [kind[0]]) for kind in TYPES}
    notes.update(made["action"], body=f"补上汇率 {word}")
    notes.delete(made["reference"])
    safe_files.put(case.folder, f".index-{FORMAT}.sqlite", "This is not a database.")
    notes = lab.Notes(case.folder)
    found = [notes.search(word), notes.search("汇率"), notes.listing("action")]
    found.append(notes.listing(tag="a"))
    assert [_ids(hits) for hits in found] == [[made["action"]]] * 4, (
        "The index is made again from what `check_index` reports as added. Keep no state of yours."
    )
    assert notes.summary() == dict.fromkeys(TYPES, 1) | {"reference": 0}, (
        "Four notes should be left, each of its own type."
    )
