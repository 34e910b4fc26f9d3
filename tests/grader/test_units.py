"""Every unit, under isolation and on a class's hidden cases."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from ctxgrade.classroom.folder import Classroom
from ctxgrade.classroom.master import Master
from ctxgrade.marking.marker import Marker
from ctxgrade.reports.leaderboard import entry_of
from ctxlab.core.course import EDITION, SOLUTIONS, find_unit, units
from ctxlab.workspace.common.cells import grade_id, marks_of, source_of
from tests.grader.support import needs_confinement, write
from tests.wrong import Wrong


@pytest.mark.slow
@needs_confinement
@pytest.mark.parametrize("unit", units(), ids=lambda unit: unit.name)
def test_the_reference_gets_full_marks(unit, new_class, tmp_path):
    classroom = Classroom(new_class())
    cells = json.loads((classroom.root / "source" / unit.name / unit.notebook.name).read_bytes())
    master = Master(unit.name, unit.stem, cells["cells"], "", EDITION)
    models = [source_of(cell) for cell in master.cells if marks_of(cell).get("solution")]
    assert models and all("Rubric" in answer for answer in models)

    with closing(Marker.for_class(classroom, master, unconfined=False)) as marker:
        files = {path.name: path.read_bytes() for path in SOLUTIONS.glob("*.py")}
        outcome = marker.mark(write(tmp_path, files))
    # Optional exercises have no points, so the score alone would not show their failure.
    assert [verdict.text for verdict in outcome.verdicts.values() if not verdict.passed] == []
    assert outcome.score == master.points > 0, outcome.notes
    for verdict in outcome.verdicts.values():
        assert (entry_of(verdict) is not None) == bool(verdict.measures), "the capstone is ranked"
        assert entry_of(replace(verdict, passed=False)) is None


@needs_confinement
def test_a_runaway_pattern_given_to_a_callback_costs_one_exercise(new_class, tmp_path, monkeypatch):
    monkeypatch.setattr("ctxgrade.isolation.overwork.MAX_CHECKER_SECONDS", 3.0)
    runaway = """
        def add_examples(tool, calls, fits, count):
            fits("a" * 60 + "!", {"input_schema": {"pattern": "^(a+)+$"}})
    """
    unit, classroom = find_unit("day3"), Classroom(new_class())
    Wrong("3.7", "", "", append=runaway).write(tmp_path / "work")
    cells = json.loads(unit.notebook.read_bytes())["cells"]
    marks_of(next(cell for cell in cells if grade_id(cell) == "check-3-7"))["points"] = 3
    master = Master(unit.name, unit.stem, cells, "", EDITION)
    with closing(Marker.for_class(classroom, master, unconfined=False)) as marker:
        outcome = marker.mark(tmp_path / "work")
    assert [v.exercise for v in outcome.verdicts.values() if not v.passed] == ["3.7"]
    assert outcome.status == "review" and "busy for too long" in " ".join(outcome.notes)
