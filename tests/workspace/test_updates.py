"""`ctxlab start` on a folder in use, after the course has changed."""

import ast
import json
import shutil

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.core.course import CONTENT, STARTER, units
from ctxlab.workspace.common.assignment import Assignment
from ctxlab.workspace.common.cells import read_cells, source_of
from ctxlab.workspace.common.definitions import defined_names
from ctxlab.workspace.submissions.answers import read_writing
from ctxlab.workspace.updating.folder import course_files, prepare
from ctxlab.workspace.updating.module_update import with_missing_exercises
from ctxlab.workspace.updating.notebook_update import carry_over, cell_digests
from tests.grader.support import (
    ANSWER,
    MODULE,
    NOTEBOOK,
    PIXEL,
    UNTOUCHED,
    command,
    edit_notebook,
    extend,
    new_cell,
    notebook,
    question_of,
    write,
)
from tests.stored.interruptions import files_in, killed_at_each_write

LESSON = read_cells(notebook(answer=None).encode(), "lesson")


@pytest.fixture
def course(tmp_path):
    """A copy of the course that a test can change."""
    for name in ("course", "starter", "solutions", "labs"):
        shutil.copytree(CONTENT / name, tmp_path / "course" / name)
    return tmp_path / "course"


@pytest.fixture
def start(course, tmp_path):
    env = {"PYTHONPATH": str(course / "labs")}
    return lambda: command("ctxlab", "start", "--no-launch", cwd=tmp_path, env=env).stdout


def test_an_update_reaches_every_file_and_keeps_all_work(course, start, tmp_path):
    prepare(work := tmp_path / "work")

    def students_edits(named, cells):
        named["three-agents"]["source"] = f"{ANSWER} ![](attachment:a.png)"
        named["three-agents"]["attachments"] = {"a.png": {"image/png": PIXEL}}
        extend(question_of("large-window", named, cells), "Typed in the question.")
        named["prompt-or-context"]["source"] = "To a question that goes."
        extend(cells[1], "# A change to a lesson cell.")
        cells.insert(2, new_cell("code", "my_own = 1"))

    def new_lesson(named, cells):
        extend(cells[0], "A new paragraph.")
        cells.remove(named["prompt-or-context"])

    edit_notebook(work / NOTEBOOK, students_edits)
    mine = UNTOUCHED.replace("raise NotImplementedError", "return 'mine'").replace("\n", "\r\n")
    write(work, {MODULE: mine})
    assert start() == "work is ready.\n", "an edit alone is nothing to report"
    before = files_in(work)

    edit_notebook(course / "course" / NOTEBOOK, new_lesson)
    edit_notebook(
        course / "course" / "day2_prompt.ipynb", lambda _, cells: extend(cells[0], "New.")
    )
    write(course / "starter", {MODULE: UNTOUCHED.replace("round up, once", "round down")})
    said = start()
    assert said.count("\n") == 6 and "Replaced, since you had written nothing there: day2" in said
    assert "the starter has changed for 1.2." in said

    assert (work / MODULE).read_bytes() == mine.encode()
    assert "round down" in (work / "day1_measure_new_starter.py").read_text("utf-8")
    assert "New." in (work / "day2_prompt.ipynb").read_text("utf-8")
    nbformat.validate(nbformat.read(work / NOTEBOOK, 4))
    cells = read_cells((work / NOTEBOOK).read_bytes(), NOTEBOOK)
    assert "A new paragraph." in source_of(cells[0]) and "# A change" in source_of(cells[1])
    assert source_of(cells[2]) == "my_own = 1"
    assert source_of(cells[-1]).endswith("To a question that goes.")
    writing = read_writing(read_cells((course / "course" / NOTEBOOK).read_bytes(), "new"), cells)
    assert writing.answers["three-agents"].startswith(ANSWER) and writing.images
    assert writing.answers["large-window"] == "Typed in the question."

    [backup] = work.glob("before-update-*")
    for name in (NOTEBOOK, "day2_prompt.ipynb"):
        assert (backup / name).read_bytes() == before[name]
    after = files_in(work)
    assert start() == "work is ready.\n" and files_in(work) == after


def test_a_damaged_notebook_is_left_alone(course, start, tmp_path):
    prepare(tmp_path / "work")
    write(tmp_path / "work", {NOTEBOOK: notebook()[:9000]})
    edit_notebook(course / "course" / NOTEBOOK, lambda _, cells: extend(cells[0], "New."))
    assert "is damaged" in start()
    assert (tmp_path / "work" / NOTEBOOK).read_text("utf-8") == notebook()[:9000]


def test_solutions_never_go_into_a_folder_in_use(tmp_path):
    def start(*options, code=0):
        done = command("ctxlab", "start", "--no-launch", *options, cwd=tmp_path, code=code)
        return done.stdout + done.stderr

    start()
    write(tmp_path / "work", {NOTEBOOK: notebook()})
    before = files_in(tmp_path / "work")
    assert "a folder of their own" in start("--solutions", code=2)
    assert files_in(tmp_path / "work") == before

    start("answers", "--solutions")
    write(tmp_path / "answers", {NOTEBOOK: notebook()})
    for options in ([], ["--solutions"]):
        assert start("answers", *options) == "answers is ready.\n"
    assert "BEGIN SOLUTION" in (tmp_path / "answers" / MODULE).read_text("utf-8")


def test_an_edit_made_after_an_interrupted_update_is_kept(tmp_path, monkeypatch):
    def answer(text):
        return lambda named, _: extend(named["large-window"], text)

    files = {NOTEBOOK: course_files(False)[NOTEBOOK]}
    monkeypatch.setattr("ctxlab.workspace.updating.folder.course_files", lambda *_: files)
    write(tmp_path / "work", {NOTEBOOK: notebook()})
    for work in killed_at_each_write(prepare, tmp_path / "work"):
        edit_notebook(work / NOTEBOOK, answer("Written the next morning."))
        prepare(work)
        assert (work / NOTEBOOK).read_text("utf-8").count("Written the next morning.") == 1


def test_an_edited_cell_is_kept_as_text_below_the_new_one_or_at_the_end():
    old = [new_cell("code", "changed = 1"), new_cell("code", "gone = 1"), new_cell("raw", "same")]
    theirs = [cell | {"source": f"{cell['source']}  # Mine."} for cell in old]
    merged, kept = carry_over(theirs, cell_digests(old), [old[0] | {"source": "new = 2"}, old[2]])
    assert [cell["cell_type"] for cell in merged] == ["code", "markdown", "raw", *["markdown"] * 2]
    assert kept == 2 and merged[2] == theirs[2]
    assert "changed = 1  # Mine." in merged[1]["source"] and "gone = 1  #" in merged[4]["source"]


MODULES = {k: v for unit in units() for k, v in Assignment.of_unit(unit).modules.items()}


@pytest.mark.parametrize("stem", MODULES)
def test_each_missing_exercise_comes_with_what_it_needs(stem):
    starter, exercises = (STARTER / f"{stem}.py").read_text("utf-8"), MODULES[stem]
    assert with_missing_exercises(starter.encode(), starter, exercises)[1] == []
    for exercise, names in exercises.items():
        content, added = with_missing_exercises(b"MINE = 1", starter, {exercise: names})
        assert added == [exercise] and content.startswith(b"MINE = 1\n")
        found = {"__name__": __name__}
        exec(content, found)
        used = {node.id for node in ast.walk(ast.parse(content)) if isinstance(node, ast.Name)}
        given = {"__name__": __name__}
        exec(starter, given)
        assert set(names) <= defined_names(content.decode()) | found.keys()
        assert used & given.keys() <= found.keys()


@pytest.mark.parametrize(
    "theirs",
    [
        "from helpers import add_up",
        "from helpers import *",
        "def add_up(:\n    broken",
        "try:\n    from helpers import add_up\nexcept ImportError:\n    pass",
        "add_up = lambda *args: {}",
    ],
)
def test_a_stub_never_hides_the_student_s_own_code(theirs):
    exercises = {"1.4": ["add_up"]}
    assert with_missing_exercises(theirs.encode(), UNTOUCHED, exercises)[1] == []


@given(st.text().filter(lambda text: "\r" not in text))
def test_any_answer_is_read_and_carried_over(text):
    theirs = json.loads(notebook(f"A{text}."))["cells"]
    for cells in (theirs, carry_over(theirs, cell_digests(LESSON), LESSON)[0]):
        assert list(read_writing(LESSON, cells).answers.values()) == [f"A{text}."] * 3


@given(
    st.lists(st.tuples(st.integers(0, len(LESSON)), st.text(min_size=1)), max_size=5), st.randoms()
)
def test_no_cell_of_the_student_s_is_lost_whatever_the_new_lesson_keeps(added, rng):
    theirs = list(LESSON)
    for place, text in added:
        theirs.insert(place, new_cell("markdown", f"Mine: {text}."))
    new = [cell for cell in LESSON if cell is LESSON[0] or rng.random() < 0.7]
    merged, _ = carry_over(theirs, cell_digests(LESSON), new)
    assert [cell["source"] for cell in merged if cell not in new] == [
        cell["source"] for cell in theirs if cell not in LESSON
    ]
    assert len({cell["id"] for cell in merged}) == len(merged) == len(new) + len(added)


def test_an_edited_agent_is_kept_beside_the_new_one(course, start, tmp_path):
    prepare(work := tmp_path / "work")
    write(work, {"agent.py": "MINE = 1"})
    assert start() == "work is ready.\n"
    write(course / "starter", {"agent.py": "NEW = 2"})
    assert "look at agent_new_starter.py" in start()
    assert (work / "agent.py").read_text() == "MINE = 1"
    assert (work / "agent_new_starter.py").read_text() == "NEW = 2"


def test_exercises_are_added_to_a_module_once_it_compiles(tmp_path):
    module = write(tmp_path, {MODULE: "def profile(:"}) / MODULE
    prepare(tmp_path)
    assert module.read_text() == "def profile(:"
    assert (tmp_path / "day1_measure_new_starter.py").read_text("utf-8") == UNTOUCHED
    module.write_text("def profile(): pass")
    prepare(tmp_path)
    assert {"profile", "add_up"} <= defined_names(module.read_text("utf-8"))


def test_two_edited_cells_with_one_id_are_both_kept():
    lesson = [new_cell("code", "x = 1")]
    theirs = [lesson[0] | {"source": source} for source in ("x = 2", "x = 3")]
    first, second = carry_over(theirs, cell_digests(lesson), lesson)[0]
    assert first["source"] == "x = 2" and "x = 3" in second["source"]
