"""The cells that turn a lesson on the student's own log."""

import re
from contextlib import suppress
from pathlib import Path

import pytest

from ctxlab import transcripts
from ctxlab.core.course import units
from ctxlab.errors import UserError
from ctxlab.figures import score_table
from ctxlab.notebook import controls, own_log, own_transcript
from ctxlab.notebook.chosen_log import ChosenLog
from ctxlab.replay import BASELINES, compare
from ctxlab.workspace.lab.launch import UPLOADS
from ctxlab.workspace.updating.folder import prepare
from tests.notebooks import kernel_in, lesson_cells
from tests.support import public_data
from tests.transcripts.logs import claude_boundary, claude_reply, claude_user, encode, parse, usage

TWO_PARTS = [
    claude_user("a", None, "Hi"),
    claude_reply("b", "a", "Hello", usage(uncached=1_000_000, output=0)),
    claude_boundary("c"),
    claude_user("d", "c", "Again"),
    claude_reply("e", "d", "Yes", usage(uncached=100_000, output=0)),
]
GOOD_RUN = re.compile(r"(?m)^(Showing |Answer:|> What have we settled)")


class Notebook:
    """One own-log cell, with its controls. Each notebook has a kernel, and so a picker."""

    def __init__(self, *args, **kwargs):
        own_log._picker.cache_clear()
        own_transcript(*args, **kwargs)
        self.picker = own_log._picker()
        self.path, self._upload, self.part = self.picker.widget.children

    def upload(self, name, rows):
        file = {"name": name, "content": memoryview(encode(rows))}
        file |= {"type": "", "size": 0, "last_modified": 0}
        self._upload.set_state({"value": [file]})

    @property
    def shown(self):
        [canvas] = self.picker.canvases.values()
        html = "".join(o["data"].get("text/html", "") for o in canvas.widget.outputs)
        return self.picker.refusal.value + html


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.setenv(UPLOADS, "1")
    monkeypatch.setattr(controls, "show_live", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    for name in ("old.jsonl", "new log.jsonl"):
        (tmp_path / name).write_bytes(encode(TWO_PARTS))


def test_a_log_is_chosen_once_and_each_part_has_its_own_bill():
    Notebook().path.value = '"new log.jsonl"'
    later = Notebook()
    assert "new log.jsonl, part 2 of 2" in later.shown and "<b>$0.30</b>" in later.shown
    later.part.value = 1
    assert "part 1 of 2" in later.shown and "$0.30<" not in later.shown


def test_the_first_messages_of_a_long_log_can_be_replayed(tmp_path):
    rows = []
    for n in range(15):
        rows += [claude_user(f"u{n}", f"r{n - 1}" if n else None, f"Question {n}")]
        rows += [claude_reply(f"r{n}", f"u{n}", "Answer")]
    (tmp_path / "long").write_bytes(encode(rows))
    notebook = Notebook(lambda log: score_table(compare(BASELINES, [log])), "long", first=10)
    assert "the first 10 of 30 messages" in notebook.shown and "5 requests" in notebook.shown


def test_a_log_that_was_billed_for_no_reply_has_a_score_table():
    [log] = parse([claude_user("a", None, "Hi"), claude_reply("b", "a", [])])
    assert log.responses and not log.steps
    assert "not measured" in score_table(compare(BASELINES, [log])).plain


@pytest.mark.parametrize("name", ["good.jsonl", "other.jsonl"])
def test_a_bad_upload_leaves_the_good_one(name):
    notebook = Notebook()
    notebook.upload("good.jsonl", TWO_PARTS)
    notebook.upload(name, [{"messages": []}])
    assert f"{name} holds no" in notebook.shown
    assert "Showing good.jsonl, part 2 of 2" in Notebook().shown


@pytest.mark.parametrize("typed", ["typo.jsonl", ".", "~no-such-user/log"])
def test_a_bad_path_leaves_the_choice(typed):
    notebook = Notebook()
    notebook.path.value = "old.jsonl"
    notebook.path.value = typed
    assert "was not used" in notebook.shown and "Showing old.jsonl" in Notebook().shown


def test_an_older_notebook_does_not_put_its_log_back():
    older = Notebook()
    older.path.value = "old.jsonl"
    Notebook().path.value = "new log.jsonl"
    older.part.value = 1
    assert "Showing new log.jsonl, part 2" in older.shown
    assert "Showing old.jsonl" in Notebook(path="old.jsonl").shown
    assert "Showing new log.jsonl, part 2" in Notebook().shown


def reads_a_log(source):
    return "own_transcript(" in source or "read_log(" in source


def choices(*more):
    """Each public file, at its latest part and at its longest. Some files are no logs."""
    for path in [*more, *sorted(path for path in public_data(".").rglob("*") if path.is_file())]:
        log, found = ChosenLog(str(path)), []
        with suppress(UserError):
            found = log.conversations()
        yield log, bool(found)
        longest = max(found, key=lambda part: len(part.messages), default=None)
        if found and longest is not transcripts.pick(found):
            yield ChosenLog(str(path), [p is longest for p in found].index(True) + 1), True


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit", [u for u in units() if any(map(reads_a_log, lesson_cells(u)))], ids=lambda u: u.name
)
def test_every_own_log_cell_takes_every_public_file(unit, tmp_path):
    (no_reply := tmp_path / "no reply").write_bytes(encode(TWO_PARTS[:1]))
    public, cells = list(choices(no_reply)), lesson_cells(unit)
    prepare(folder := tmp_path / "work", solutions=True)
    with kernel_in(folder) as run:
        assert all(run(cell)[0] for cell in cells)
        for log, is_log in public:
            log.save()
            for cell in filter(reads_a_log, cells):
                ran, shown = run(cell.replace("path = None", f"path = {log.path!r}"))
                assert "Traceback" not in shown, (log, shown)
                if is_log:
                    assert ran and (GOOD_RUN.search(shown)), (log, shown)
                else:
                    assert Path(log.path).name in shown and not GOOD_RUN.search(shown), shown
