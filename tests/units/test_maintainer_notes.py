import subprocess
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.core.course import SOLUTIONS
from ctxlab.kits.maintainer.note_file import TYPES
from ctxlab.seam.loader import load

Notes = load(SOLUTIONS / "maintainer.py").Notes

CLEAN = "---\nformat: 1\ntitle: 缺少汇率\ntype: task_state\ntags: [billing, fx]\n---\nOne.\nTwo.\n"
PIECES = ["---", "\n", "a: b", "no", "汇率", "../", '"', " ", "#", "[", "*", "OR", "1"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def writer(folder, code):
    """The reference in a process of its own, with the folder open as `notes`."""
    start = "import os, sys\nfrom maintainer import Notes\nnotes = Notes(sys.argv[1])\n"
    command = [sys.executable, "-B", "-c", start + code, folder]
    return subprocess.Popen(command, cwd=SOLUTIONS, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def fields(note):
    return [note[name] for name in ("title", "type", "tags", "body")]


@given(TEXT, TEXT, st.sampled_from(TYPES))
def test_any_text_comes_back_and_is_never_syntax(title, body, kind):
    with TemporaryDirectory() as folder:
        notes = Notes(folder)
        note = notes.read(notes.create(title, body, kind, ["no", "1"]))
        assert fields(note) == [title, kind, ["no", "1"], body.strip()]
        assert notes.listing() == notes.search(f"{body} 1") == [note]


@pytest.mark.parametrize(
    ("crash", "survivor"),
    [
        ("os.fsync = lambda file: (os.ftruncate(file, 9), os._exit(9))", "old"),
        ("os.replace = lambda *_, **__: os._exit(9)", "old"),
        ("notes._index.change = lambda *_: os._exit(9)", "new"),
        ("import ctxlab.kits.maintainer.note_index as m; m.terms = lambda _: os._exit(9)", "new"),
    ],
    ids=["in the write", "before the rename", "before the index", "in the index"],
)
def test_a_crash_loses_no_note_and_leaves_no_lock(tmp_path, crash, survivor):
    notes = Notes(tmp_path)
    notes.create("Other", "kept", "reference")
    notes.create("Rate", "old", "blocker")
    with writer(tmp_path, f"{crash}\nnotes.update('rate', body='new')") as process:
        assert process.wait() == 9
    assert [note["body"] for note in notes.listing()] == ["kept", survivor]
    assert [note["id"] for note in notes.search(survivor)] == ["rate"]
    notes.update("rate", body="later")
    assert notes.read("rate")["body"] == "later"


def test_two_writers_at_once_lose_no_note_and_no_edit(tmp_path):
    notes = Notes(tmp_path)
    notes.create("Shared", "", "reference")
    code = """
print(flush=True), input()
for n in range(25):
    notes.create("Same title", f"{os.getpid()}-{n}", "action")
    with notes.lock:
        notes.update("shared", body=notes.read("shared")["body"] + "x")
"""
    with ExitStack() as stack:
        both = [stack.enter_context(writer(tmp_path, code)) for _ in range(2)]
        for process in both:
            process.stdout.readline()
        for process in both:
            process.stdin.write(b"\n")
            process.stdin.flush()
    assert not any(notes.check_index().values())
    written = {f"{process.pid}-{n}" for process in both for n in range(25)}
    assert {note["body"] for note in notes.listing("action")} == written
    assert notes.read("shared")["body"] == "x" * 50


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("format: 1\n", ""),
        CLEAN.replace("type: task_state", "Type: Task state"),
        CLEAN.replace("[billing, fx]", "billing， fx"),
    ],
)
def test_a_note_as_people_type_it_reads_the_same(tmp_path, typed):
    (tmp_path / "my note.md").write_bytes(typed.encode())
    (note,) = Notes(tmp_path).search("汇率")
    assert fields(note) == ["缺少汇率", "task_state", ["billing", "fx"], "One.\nTwo."]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("format: 1", "format: 2").encode(), "format 2"),
        (CLEAN.replace("缺少汇率", "Fix: this: now").encode(), "not YAML"),
        (CLEAN.replace("\n---", "").encode(), "begins with ---"),
        (CLEAN.replace("task_state", "todo").encode(), "one of"),
        (b"x" * 2**21, "1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_note_is_a_blocker_and_is_never_overwritten(tmp_path, saved, cause):
    (tmp_path / "a.md").write_bytes(saved)
    notes = Notes(tmp_path)
    assert cause in notes.listing("blocker")[0]["body"]
    with pytest.raises(ValueError, match=cause):
        notes.resolve("a", "Done.")
    assert notes.create("A", "Another.", "action") != "a"
    assert (tmp_path / "a.md").read_bytes() == saved


def test_an_update_keeps_the_keys_that_a_person_added_and_states_the_format(tmp_path):
    (tmp_path / "a.md").write_text("---\nOwner: Mei\n---\nText.")
    Notes(tmp_path).update("a", type="action")
    lines = (tmp_path / "a.md").read_text().splitlines()
    assert {"format: 1", "Owner: Mei", "type: action", "Text."} <= set(lines)


def test_a_damaged_index_is_made_again(tmp_path):
    notes = Notes(tmp_path)
    made = {kind: notes.create("One title", "Text.", kind, [kind[0]]) for kind in TYPES}
    notes.update(made["action"], body="补上汇率")
    notes.delete(made["reference"])
    (tmp_path / ".index-1.sqlite").write_text("This is not a database.")
    for found in (notes.search("汇率"), notes.listing("action"), notes.listing(tag="a")):
        assert [note["id"] for note in found] == [made["action"]]
    assert notes.summary() == dict.fromkeys(TYPES, 1) | {"reference": 0}


def test_an_id_never_leaves_the_folder(tmp_path):
    outside, notes = tmp_path / "outside.md", Notes(tmp_path / "notes")
    outside.write_text("secret")
    (notes.folder / "link.md").symlink_to(outside)
    for name in ("../outside", str(tmp_path / "outside"), "link"):
        for use in (notes.read, notes.update, notes.delete):
            with pytest.raises(ValueError, match="no note"):
                use(name)
    notes.create("Link", "new", "action")
    assert [note["body"] for note in notes.listing()] == ["new"]
    assert outside.read_text() == "secret"
