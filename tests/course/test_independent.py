"""The checks accept more than one right answer.

The modules in tests/independent were written by a model from the handout's statements alone.
"""

import pytest

from ctxlab.checks import Setting, run_cell
from ctxlab.checks.exercise import find_exercise
from ctxlab.workspace.common.definitions import defined_names
from tests.support import CELLS, POOLS, ROOT

FOLDER = ROOT / "tests/independent"


def is_answered(exercise):
    """A new exercise needs no second answer before it can land."""
    module = FOLDER / f"{exercise.stem}.py"
    defined = defined_names(module.read_text("utf-8")) if module.exists() else set()
    return any(name.rpartition(".")[2] in defined for name in exercise.names)


@pytest.mark.parametrize("exercise", CELLS)
def test_an_independent_solution_passes_public_and_hidden_cases(exercise, launch):
    if not is_answered(find_exercise(exercise)):
        pytest.skip("it has no independent solution")
    result = run_cell(CELLS[exercise], Setting(FOLDER, "another secret", launch, pools=POOLS))
    assert result.passed, result.as_text()
