"""What a lesson cell says when the student's code, or the cell itself, is wrong."""

import re

import pytest

from ctxlab.core.course import find_unit
from ctxlab.workspace.updating.folder import prepare
from tests.notebooks import kernel_in, lesson_cells, run_notebook, shown_text
from tests.wrong import Wrong

SETUP = """
from ctxlab.notebook import *
from ctxlab.kits import day1
mine = begin("day1")
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """Day 1, where 1.3 is wrong and 1.4 never ends. Yields a function that runs a cell."""
    prepare(folder := tmp_path_factory.mktemp("work"))
    loop = "def add_up(*args):\n    open(__file__ + '.running', 'w')\n    while True: pass"
    Wrong("1.3", "", "", ("count / total", "count / window"), loop).write(folder)
    with kernel_in(folder) as run:
        run(SETUP)
        yield run, folder


def test_numbers_from_failing_code_come_after_a_warning(kernel):
    run, _ = kernel
    goes_on, shown = run("print(mine.profile(day1.blocks(), 8000, len)['total'])")
    assert goes_on and shown.startswith("Exercise 1.3 does not pass yet")
    _, shown = run("explore(lambda n: mine.profile(day1.blocks(), n, len), n=slider('N', [9]))")
    assert "Exercise 1.3 does not pass yet" in shown
    assert "does not pass" not in run("mine.estimate_tokens('tea')")[1]


@pytest.mark.parametrize(
    "typo",
    [
        "mine.profile(day1.blocks(), 8000, lenn)",
        "sorted([], kye=mine.profile)",
        "# with check(\n1 / 0",
    ],
)
def test_a_typo_is_an_error_and_no_exercise_is_blamed(kernel, typo):
    goes_on, shown = kernel[0](typo)
    assert not goes_on and "Traceback" in shown and "xercise" not in shown


def test_stop_ends_the_run_without_a_traceback(kernel):
    cell = next(c.source for c in find_unit("day1").graded_cells() if c.exercise == "1.4")
    goes_on, shown = kernel[0](cell, stop_at="day1_measure.py.running")
    assert not goes_on and shown.startswith("Stopped") and "Traceback" not in shown


def test_the_module_is_documented_and_cannot_be_assigned_to(kernel):
    run, _ = kernel
    goes_on, shown = run("mine.BASE_TOKENS = 1000")
    assert not goes_on and "Change it in your module" in shown
    assert "profile(blocks" in (shown := run("mine.profile?")[1]) and "window_share" in shown


def test_a_cell_run_out_of_order_says_what_to_run(kernel):
    cell = next(c for c in lesson_cells(find_unit("day1")) if "explore(draw_growth" in c)
    goes_on, shown = kernel[0](cell)
    assert not goes_on and "`counts` is not defined yet" in shown and "Run All Above" in shown
    assert "Traceback" not in shown


def test_scores_are_not_compared_across_budgets(kernel):
    run, _ = kernel
    run("from ctxlab.replay import *; from ctxlab.figures.replay import score_table")
    _, shown = run("score_table({'a': replay(Window, [], 4000), 'b': replay(Window, [], 2000)})")
    assert "different budgets" in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    "exercise, broken, ends_with, number",
    [
        (
            "4.1",
            "def split_tail(*args): raise SystemExit",
            "my_compaction(visit, 6000)})",
            r"\$0\.",
        ),
        ("capstone.1", "class Policy: pass", '{"yours": yours})', r"\$0\."),
    ],
    ids=["the bill of day 4", "the capstone's bill"],
)
def test_after_the_module_breaks_no_cell_shows_its_earlier_numbers(
    tmp_path, exercise, broken, ends_with, number
):
    cells = lesson_cells(find_unit(exercise))
    *above, cell = cells[: 1 + [c.endswith(ends_with) for c in cells].index(True)]
    prepare(tmp_path, solutions=True)
    with kernel_in(tmp_path) as run:
        assert all(run(source)[0] for source in above)
        assert re.search(number, run(cell)[1])
        Wrong(exercise, "", "", append=broken).write(tmp_path)
        run(above[-1])
        shown = run(cell)[1]
        assert shown and not re.search(f"{number}|Traceback", shown)


@pytest.mark.slow
def test_run_all_goes_past_a_syntax_error_in_a_method(tmp_path):
    Wrong("memory.4", "", "", ("-> list[Fact]:", "-> list[Fact]")).write(tmp_path)
    shown = shown_text(run_notebook(find_unit("memory"), tmp_path, solutions=False))
    assert "SyntaxError" in shown and shown.count("✓ passed") == 4
