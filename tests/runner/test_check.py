"""What a check tells a student, and what it keeps from them."""

import shutil
from pathlib import Path

import pytest

from ctxlab.checks import Setting, check, made_once, run_cell
from ctxlab.checks.card import card
from ctxlab.checks.runner import CheckFailed
from ctxlab.core.course import SOLUTIONS, GradedCell, find_unit
from tests.wrong import Wrong

CELLS = {cell.exercise: cell for cell in find_unit("day1").graded_cells()}


def result_of(folder, exercise, *, seed=None, **change):
    Wrong(exercise, "", "", **change).write(folder)
    return run_cell(CELLS[exercise], Setting(folder, hidden_seed=seed))


def test_a_failure_shows_the_input_and_expected_beside_actual(tmp_path):
    result = result_of(tmp_path, "1.4", swap=("sum(sizes)", "sum(added)"))
    added = result.failure.call.args[0]
    assert result.failure.details["Input"] == f"add_up({added}, 200000, 4000, 1000)"
    assert result.failure.details["Actual"] == str(sum(added))
    assert int(result.failure.details["Expected"]) > sum(added)
    assert [line.met for line in result.lines] == [False, True, True, False]


def test_an_exception_shows_only_the_students_frames(tmp_path):
    code = "def estimate_tokens(value):\n    return json.loads('<b>')"
    result = result_of(tmp_path, "1.2", append=code)
    assert result.message.startswith("Your code raised JSONDecodeError")
    assert result.failure.details["Where"].count(".py, line") == 1
    assert "json.loads('<b>')" in result.failure.details["Where"]
    assert "('<b>')" not in card(result)


def test_printing_harms_nothing(tmp_path):
    noisy = "print('look', 'x' * 99999); __import__('os').write(1, b'junk\\n'); sizes ="
    result = result_of(tmp_path, "1.4", swap=("sizes =", noisy))
    assert result.passed
    assert result.printed.startswith("look") and len(result.printed) <= 600


def test_a_syntax_error_costs_one_exercise(tmp_path):
    broken = result_of(tmp_path, "1.3", swap=("total = sum(tokens.values())", "total = sum(("))
    assert "SyntaxError" in broken.message
    others = [run_cell(cell, Setting(tmp_path)) for name, cell in CELLS.items() if name != "1.3"]
    assert all(result.passed and "SyntaxError" in result.warnings[0] for result in others)


def test_a_syntax_error_in_a_helper_is_named_before_its_consequence(tmp_path):
    code = "def helper(:\n    pass\ndef add_up(*args): return helper()"
    message = result_of(tmp_path, "1.4", append=code).message
    assert message.startswith("day1_measure.py, line") and "SyntaxError" in message


def test_forgetting_to_return_is_explained(tmp_path):
    result = result_of(tmp_path, "1.3", append="def profile(*args): pass")
    assert result.message == "`profile` returned None. Is a `return` missing?"


def test_hard_coded_public_answers_fail_the_hidden_cases_which_stay_hidden(tmp_path):
    log = tmp_path / "seen.txt"
    recorder = f"""
        right = add_up
        def add_up(*args):
            print(repr(args), ":", right(*args), ",", file=open({str(log)!r}, "a"))
            return right(*args)
    """
    assert result_of(tmp_path, "1.4", append=recorder).passed
    table = log.read_text().replace("([", '"([').replace(") :", ')" :').replace("\n", "")
    cheat = f"""
        def add_up(*args):
            if repr(args) not in (known := {{{table}}}):
                print(args)
                raise type(f"Leak{{args[0][0]}}", (ValueError,), {{}})(args)
            return known[repr(args)]
    """
    assert result_of(tmp_path, "1.4", append=cheat).passed
    hidden = result_of(tmp_path, "1.4", append=cheat, seed="secret")
    assert not hidden.passed
    assert not any(character.isdigit() for character in hidden.as_text().partition("\n")[2])


def test_hidden_cases_meet_a_fresh_module_and_fresh_helpers(tmp_path):
    log = tmp_path / "loads.txt"
    (tmp_path / "tally.py").write_text("loads = []")
    counting = f"""
        import tally
        tally.loads.append(1)
        print(len(tally.loads), "marker" in globals(), file=open({str(log)!r}, "a"), flush=True)
        marker = None
    """
    assert result_of(tmp_path, "1.4", append=counting, seed="secret").passed
    assert log.read_text().splitlines() == ["1 False", "1 False"]


def test_asserts_after_the_block_count():
    for share, passes in (("0.729", True), ("0.5", False)):
        further = f"\nassert round(three['shares']['tool_results'], 3) == {share}"
        cell = GradedCell("1.3", 3, CELLS["1.3"].source + further)
        assert run_cell(cell, Setting(SOLUTIONS)).passed == passes


def test_outside_a_notebook_a_failed_check_raises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "day1_measure.py").write_text("")
    with pytest.raises(CheckFailed, match="has no `add_up`"), check("1.4"):
        pass


def test_validate_fails_an_optional_exercise_only_once_it_has_points(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    (tmp_path / "day1_measure.py").write_text("")
    notebook = Path(shutil.copy(find_unit("day1").notebook, tmp_path))
    with check("1.6"):
        pass
    notebook.write_bytes(notebook.read_bytes().replace(b'"points": 0', b'"points": 2'))
    with pytest.raises(CheckFailed), check("1.6"):
        pass


def test_the_card_for_a_wrong_call_is_short_and_names_the_mistake(tmp_path):
    result = result_of(tmp_path, "1.0", swap=("(**request |", "(request |"))
    assert "takes only keywords" in result.message
    assert "<tool get_order>" in result.failure.details["Input"]
    assert len(result.failure.details["Input"]) < 300 and "object" not in result.as_text()
    result = result_of(tmp_path, "1.0", swap=('"messages": messages})', '"messages": run_tool})'))
    assert result.message.endswith("Object of type function is not JSON serializable")


def test_an_input_that_is_made_once_is_not_shared_between_checks():
    seeds = []

    @made_once
    def messages(seed):
        seeds.append(seed)
        return [{"content": seed}]

    messages("a")[0]["content"] = "changed by a student's function"
    assert (messages("a"), messages("b")) == ([{"content": "a"}], [{"content": "b"}])
    assert seeds == ["a", "b"]
