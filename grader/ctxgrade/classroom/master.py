"""The class's own copy of an assignment, as `generate_assignment` last made it."""

from dataclasses import dataclass, field
from functools import cached_property

from ctxgrade.classroom.private import without_mark_scheme
from ctxgrade.classroom.stored import Stored
from ctxlab.core.course import GradedCell, graded_cells, units
from ctxlab.errors import UserError
from ctxlab.workspace.common.assignment import Assignment
from ctxlab.workspace.common.cells import Cell, grade_id, is_answer, marks_of, text_digest


def is_course_notebook(stem: str) -> bool:
    """Any other notebook in a class is the instructor's own, and is left to nbgrader."""
    return stem in {unit.stem for unit in units()}


@dataclass
class Master(Stored):
    assignment: str
    stem: str
    cells: list[Cell]
    """With hidden tests and expanded AUTOTEST lines, and without model answers or mark schemes."""
    source_digest: str
    edition: int = 1
    starters: list[str] = field(default_factory=list)
    """The modules as they were released."""

    def __post_init__(self) -> None:
        self.cells = [*map(without_mark_scheme, self.cells)]

    @cached_property
    def checks(self) -> dict[str, GradedCell]:
        """By grade_id."""
        checks = {}
        for cell in self.cells:
            if marks_of(cell).get("grade") and not is_answer(cell):
                found = list(graded_cells({"cells": [cell]}))
                if not found:
                    raise UserError(
                        f"The test cell {grade_id(cell)} of {self.stem}.ipynb runs no `check`. "
                        "Put ordinary nbgrader tests in an assignment of their own."
                    )
                checks[grade_id(cell)] = found[0]
        return checks

    @cached_property
    def questions(self) -> list[str]:
        """The grade_id of each written answer."""
        return [grade_id(cell) for cell in self.cells if is_answer(cell)]

    def label(self, name: str) -> str:
        """What people call the cell of this grade_id."""
        if name in self.checks:
            return f"Exercise {self.checks[name].exercise}"
        if name in self.questions:
            return f"Written question {self.questions.index(name) + 1}"
        return f"Task {name}"

    @cached_property
    def checks_digest(self) -> str:
        return text_digest(repr(self.checks))

    @cached_property
    def asked(self) -> Assignment:
        return Assignment.of_cells(self.assignment, self.stem, self.cells, self.starters)

    @property
    def points(self) -> float:
        """For the autograded exercises."""
        return sum(cell.points for cell in self.checks.values())

    @property
    def cell_points(self) -> dict[str, float]:
        return {grade_id(c): marks_of(c)["points"] for c in self.cells if "points" in marks_of(c)}
