"""A card blames only the student's own mistake, and gives advice only on evidence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.checks import Setting, run_cell
from ctxlab.checks.card import card
from ctxlab.checks.diagnosis import CheckerFault
from ctxlab.core.course import SOLUTIONS, GradedCell
from ctxlab.seam.syntax import without_syntax_errors
from tests.support import CELLS
from tests.wrong import Wrong


def result_of(folder, exercise, **change):
    Wrong(exercise, "", "", **change).write(folder)
    return run_cell(CELLS[exercise], Setting(folder))


@pytest.mark.parametrize(
    "change",
    [
        {"swap": ("    sizes =", "sizes =")},
        {"swap": ("    usable =", "\nusable =")},
        {"swap": ('    return {\n        "input_tokens"', 'return {\n        "input_tokens"')},
        {"swap": ("def add_up", " def add_up")},
        {"append": "def add_up(added, window, output_reserve, margin)\n    return {}"},
        {"append": "def add_up(*args):\n    x = 1\nreturn x"},
    ],
)
def test_a_syntax_error_comes_first_and_costs_its_own_exercise(tmp_path, change):
    result = result_of(tmp_path, "1.4", **change)
    first = result.as_text().splitlines()[1].strip()
    assert not result.passed and first.startswith("day1_measure.py, line ") and "Error" in first
    other = run_cell(CELLS["1.6"], Setting(tmp_path))
    assert other.passed and card(other).index(", line ") < card(other).index("✓")


def test_a_second_definition_that_fails_hides_the_first(tmp_path):
    result = result_of(tmp_path, "1.4", append="def add_up(added=Typo): pass")
    assert "`add_up` did not load" in result.message and "Typo" in result.message


def test_a_broken_method_costs_no_other_method(tmp_path):
    result = result_of(tmp_path, "memory.4", swap=("-> list[Fact]:", "-> list[Fact]"))
    assert "SyntaxError" in result.message
    assert all(run_cell(CELLS[f"memory.{n}"], Setting(tmp_path)).passed for n in (1, 2, 3, 5))


@given(st.sampled_from(sorted(SOLUTIONS.glob("*.py"))), st.randoms(use_true_random=False))
def test_any_slip_leaves_a_module_that_compiles_with_its_lines_in_place(path, rng):
    lines = path.read_text("utf-8").split("\n")
    at = rng.randrange(len(lines))
    slips = [lines[at].lstrip(), f" {lines[at]}", lines[at][:-1], f"{lines[at]}(", f'{lines[at]}"']
    lines[at] = rng.choice(slips)
    source, _ = without_syntax_errors("\n".join(lines), path.name)
    compile(source, path.name, "exec")
    assert source.count("\n") == len(lines) - 1


def with_asserts(lines):
    source = "from ctxlab.checks import check\nfrom ctxlab.kits import day1\n"
    return GradedCell("1.4", 3, f'{source}with check("1.4") as lab:\n    {lines}')


def test_an_assert_calls_the_student_once(tmp_path):
    Wrong("1.4", "", "", append="tick = __import__('itertools').count(1).__next__").write(tmp_path)
    result = run_cell(with_asserts("assert lab.tick() == 0"), Setting(tmp_path))
    assert result.failure.details["Actual"] == "1"


@pytest.mark.parametrize(
    "bug",
    ["lab.add_up([1], 9, 0, 0); typo", "lab.add_up([1], 9, 0, 0); day1.typo", "day1.blocks(x=1)"],
)
def test_a_bug_in_the_graded_cell_is_not_the_student_s(bug):
    with pytest.raises(CheckerFault, match="not in your code"):
        run_cell(with_asserts(bug), Setting(SOLUTIONS))


def test_rounding_is_shown_as_two_short_numbers(tmp_path):
    result = result_of(tmp_path, "1.3", swap=("count / total", "round(count / total, 3)"))
    assert result.message == "Do not round the shares."
    assert all(len(result.failure.details[side]) < 8 for side in ("Expected", "Actual"))


def test_an_overrun_is_filed_under_the_budget_wherever_it_happens(tmp_path):
    code = """
        class Policy(Policy):
            def prepare(self, new):
                sent = super().prepare(new)
                padding = {"role": "user", "content": "tea " * 9000}
                return [*sent, padding] if self.budget == 6000 else sent
    """
    lines = {line.text: line.met for line in result_of(tmp_path, "capstone.1", append=code).lines}
    assert lines["Every request is valid and within the budget"] is False
    assert lines["Every task is done, with no wrong action"] is None
