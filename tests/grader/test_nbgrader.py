"""nbgrader's own commands, with an instructor's additions to the 72.9% check."""

import getpass
import json
import shutil

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from ctxgrade.classroom.folder import create
from ctxlab.checks.autotest import canonical
from ctxlab.core.course import SOLUTIONS
from tests.grader.support import (
    FULL,
    MODEL_ANSWER,
    MODULE,
    NOTEBOOK,
    REFERENCE,
    UNTOUCHED,
    command,
    extend_check,
    feedback,
    grades,
    hand_in,
    needs_confinement,
    notebook,
    reference_with,
    run,
    text_under,
    write,
)

pytestmark = [needs_confinement, pytest.mark.slow]

# Each addition asks for the share under a window of its own, so a student can fail just one.
SHARE = "lab.profile(day1.blocks(), {}, day1.recorded_estimate)['shares']['tool_results']".format
WINDOWS = {"assert": 77001, "hidden-inside": 77002, "hidden-after": 77003, "autotest": 77004}
ADDITIONS = f"""
    assert round({SHARE(77001)}, 3) == 0.729
    ### BEGIN HIDDEN TESTS
    assert round({SHARE(77002)}, 3) == 0.729, "secret words"
    ### END HIDDEN TESTS
### BEGIN HIDDEN TESTS
assert round({SHARE(77003)}, 3) == 0.729, "secret words"
### END HIDDEN TESTS
### AUTOTEST {SHARE(77004)}
### HASHED AUTOTEST three["tokens"]
"""
WRONG_FOR = """
_real = profile

def profile(blocks, window, estimate):
    print("window", window)
    found = _real(blocks, window, estimate)
    if window - 77000 == {}:
        found["shares"]["tool_results"] = 0.5
    return found
"""


def ordinary_notebook(body):
    marks = {"schema_version": 3, "task": False}
    answer = marks | {"grade": False, "solution": True, "locked": False, "grade_id": "code"}
    test = marks | {
        "grade": True,
        "solution": False,
        "locked": True,
        "grade_id": "own",
        "points": 2,
    }
    cells = [
        new_code_cell(body, metadata={"nbgrader": answer}),
        new_code_cell("assert x == 4", metadata={"nbgrader": test}),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps(new_notebook(cells=cells, metadata={"kernelspec": kernel}))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("nbgrader") / "class"
    create(root)
    for folder in (root / "source").iterdir():
        if folder.name != "day1":
            shutil.rmtree(folder)
    extend_check(root, "check-1-3", ADDITIONS)
    own = ordinary_notebook("### BEGIN SOLUTION\nx = 4\n### END SOLUTION")
    solution = (SOLUTIONS / MODULE).read_bytes()
    write(root / "source", {"own/quiz.ipynb": own, f"day1/{MODULE}": solution})
    command("nbgrader", "generate_assignment", "*", cwd=root)

    for student, window in WINDOWS.items():
        module = reference_with(WRONG_FOR.format(window - 77000))
        hand_in(root, student, {MODULE: module, NOTEBOOK: notebook()})
    hand_in(root, "reference", {MODULE: REFERENCE, NOTEBOOK: notebook()})
    hand_in(root, "starter", {MODULE: UNTOUCHED, NOTEBOOK: notebook()})
    hand_in(root, "empty", {MODULE: "", NOTEBOOK: notebook()})
    hand_in(root, "ordinary", {"quiz.ipynb": ordinary_notebook("x = 2 + 2")}, "own")
    command("nbgrader", "autograde", "day1", cwd=root)
    command("nbgrader", "autograde", "own", "--ConfinedGrader.unconfined=True", cwd=root)
    command("nbgrader", "generate_feedback", "*", cwd=root)
    return root


def score(root, student):
    return sum(auto or 0 for auto, _, _ in grades(root)[student].values())


def test_the_release_holds_no_answer(root):
    released = text_under(root / "release")
    assert (root / "release" / "day1" / MODULE).read_text() == UNTOUCHED
    assert "77001" in released and "0.729118" in released
    assert not any(words in released for words in ("77002", "77003", MODEL_ANSWER, "Rubric"))


def test_the_reference_gets_full_marks_and_the_starter_none(root):
    assert [score(root, name) for name in ("reference", "starter", "empty")] == [FULL, 0, 0]


@pytest.mark.parametrize("student", WINDOWS)
def test_each_kind_of_addition_counts(root, student):
    assert score(root, student) == FULL - 3
    assert grades(root)[student]["check-1-3"][0] == 0


def test_hidden_tests_do_not_leak(root):
    assert "hidden tests does not hold" in feedback(root, "hidden-inside")
    assert "window 77001" in feedback(root, "hidden-inside")
    shown = text_under(root / "feedback") + text_under(root / "autograded")
    assert not any(words in shown for words in ("77002", "77003", "secret words"))


def test_an_ordinary_assignment_grades_the_usual_way(root):
    assert score(root, "ordinary") == 2
    assert "Test cell" in (root / "feedback" / "ordinary" / "own" / "quiz.html").read_text()


def test_an_ordinary_notebook_is_not_run_unasked(root, tmp_path):
    root, trace = shutil.copytree(root, tmp_path / "class"), tmp_path / "it-ran"
    code = f"open({str(trace)!r}, 'w')"
    hand_in(root, "late", {"quiz.ipynb": ordinary_notebook(code)}, "own")
    said = command("nbgrader", "autograde", "own", cwd=root, code=1).stderr
    assert "--ConfinedGrader.unconfined=True" in said and not trace.exists()
    command("nbgrader", "autograde", "own", "--ConfinedGrader.unconfined=True", cwd=root)
    assert trace.exists()


def test_the_exchange_and_validate(root, tmp_path):
    (tmp_path / "exchange").mkdir()
    shared = [f"--Exchange.root={tmp_path / 'exchange'}", f"--Exchange.cache={tmp_path / 'cache'}"]

    def nbgrader(action, cwd):
        command("nbgrader", action, "day1", "--course=class", *shared, cwd=cwd)

    nbgrader("release_assignment", root)
    nbgrader("fetch_assignment", tmp_path)
    write(tmp_path / "day1", {MODULE: REFERENCE.replace("math.ceil(", "int(")})
    validated = command("nbgrader", "validate", NOTEBOOK, cwd=tmp_path / "day1").stdout
    # One check, and three written answers that are still empty.
    assert "VALIDATION FAILED ON 4 CELL(S)" in validated and "1.2 Estimate" in validated
    nbgrader("submit", tmp_path)
    nbgrader("collect", root)

    before = grades(root)
    rows, summary = run(root)
    assert rows[getpass.getuser()]["score"] == FULL - 3 and "(7 unchanged)" in summary
    assert before.items() <= grades(root).items()
    shared.append(f"--student={getpass.getuser()}")
    nbgrader("release_feedback", root)
    shared.pop()
    nbgrader("fetch_feedback", tmp_path)
    assert "round up" in text_under(tmp_path / "day1" / "feedback")

    write(tmp_path / "day1", {MODULE: REFERENCE})
    assert "3 of 3 points" in command("ctxlab", "check", "1.2", cwd=tmp_path).stdout
    nbgrader("submit", tmp_path)
    nbgrader("collect", root)
    assert run(root)[0][getpass.getuser()]["score"] == FULL


def test_autotest_compares_values_and_not_their_spelling():
    assert canonical({"a": 0.1 + 0.2, "b": {2, 1}}) == canonical({"b": [1.0, 2], "a": 0.3})
    assert canonical(0.729) != canonical(0.7291) and canonical("1") != canonical(1)
    assert not set(canonical('say "茶"\n\\')) & set("\"'\\\n")
