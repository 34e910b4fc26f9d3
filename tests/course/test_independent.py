"""The checks accept more than one right answer.

The modules in tests/independent were written by a model from the handout's statements alone.
"""

import pytest

from ctxlab.checks import Setting, run_cell
from tests.support import CELLS, POOLS, ROOT

FOLDER = ROOT / "tests/independent"


@pytest.mark.parametrize("exercise", CELLS)
def test_an_independent_solution_passes_public_and_hidden_cases(exercise, launch):
    result = run_cell(CELLS[exercise], Setting(FOLDER, "another secret", launch, pools=POOLS))
    assert result.passed, result.as_text()
