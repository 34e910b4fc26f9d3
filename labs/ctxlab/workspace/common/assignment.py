"""What a unit asks a student to hand in."""

from dataclasses import dataclass

from ctxlab.checks.exercise import find_exercise
from ctxlab.core.course import STARTER, Unit, graded_cells
from ctxlab.workspace.common.cells import Cell, read_cells, text_digest
from ctxlab.workspace.common.definitions import as_text
from ctxlab.workspace.common.editions import releases

Exercises = dict[str, list[str]]
"""The functions and classes that the student writes, by exercise id."""


def exercises_by_module(cells: list[Cell]) -> dict[str, Exercises]:
    """What these cells check, by the stem of the module."""
    modules: dict[str, Exercises] = {}
    for cell in graded_cells({"cells": cells}):
        exercise = find_exercise(cell.exercise)
        names = [name.rpartition(".")[2] for name in exercise.names]
        modules.setdefault(exercise.stem, {})[exercise.id] = names
    return modules


@dataclass
class Assignment:
    name: str
    """Such as `day1`."""
    stem: str
    """Of the notebook."""
    cells: list[Cell]
    modules: dict[str, Exercises]
    starters: set[str]
    """The digest of each starter that a student may have been given."""
    starter_lines: set[str]
    """Of today's starters, stripped."""

    @classmethod
    def of_unit(cls, unit: Unit) -> "Assignment":
        cells = read_cells(unit.notebook.read_bytes(), unit.name)
        return cls.of_cells(unit.name, unit.stem, cells, [])

    @classmethod
    def of_cells(cls, name: str, stem: str, cells: list[Cell], edited: list[str]) -> "Assignment":
        """`edited` holds an instructor's own versions of the starters."""
        sources = [*(as_text(path.read_bytes()) for path in STARTER.glob("*.py")), *edited]
        starters = set(map(text_digest, sources)).union(*(r.starters for r in releases().values()))
        lines = {line.strip() for source in sources for line in source.splitlines()}
        return cls(name, stem, cells, exercises_by_module(cells), starters, lines)

    @property
    def exercises(self) -> Exercises:
        return {id_: names for module in self.modules.values() for id_, names in module.items()}

    def is_starter(self, source: bytes) -> bool:
        return text_digest(source) in self.starters
