"""Where the course's files are, and what its notebooks say about marks."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import Any

from ctxlab.errors import UserError

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = _PACKAGE.parent / "ctxlab_content"
CONTENT = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parents[1]
COURSE, STARTER, SOLUTIONS = (CONTENT / name for name in ("course", "starter", "solutions"))
"""A handout has no SOLUTIONS folder."""

DEFAULT_WORK = Path("work")

EDITION = 3
"""Raise it when a class's stored graded cells would no longer run, or would give other marks."""


@dataclass(frozen=True)
class GradedCell:
    exercise: str
    points: float
    source: str

    @property
    def is_optional(self) -> bool:
        """An exercise under "Going further", unless the instructor has given it points."""
        return not self.points


@dataclass(frozen=True)
class Unit:
    """A day, the capstone or an elective."""

    notebook: Path

    @property
    def stem(self) -> str:
        """The name of the notebook and of its module, such as `day1_measure`."""
        return self.notebook.stem

    @property
    def name(self) -> str:
        """`day1`, or the stem of any other unit."""
        return re.sub(r"^(day\d)_.*", r"\1", self.stem)

    @property
    def is_elective(self) -> bool:
        return self.notebook.parent.name == "electives"

    def graded_cells(self) -> list[GradedCell]:
        return list(graded_cells(json.loads(self.notebook.read_bytes())))


def graded_cells(notebook: dict[str, Any]) -> Iterator[GradedCell]:
    """The autograded cells of a notebook that run one of the course's checks."""
    for cell in notebook["cells"]:
        marks, source = cell["metadata"].get("nbgrader", {}), "".join(cell["source"])
        found = re.search(r"""\bcheck\(["']([\w.]+)["']\)""", source)
        if found and marks.get("grade") and not marks.get("solution"):
            yield GradedCell(found[1], marks["points"], source)


@cache
def units() -> list[Unit]:
    """The days in order, the capstone, and then the electives."""
    patterns = ("day*.ipynb", "capstone.ipynb", "electives/*.ipynb")
    return [Unit(path) for pattern in patterns for path in sorted(COURSE.glob(pattern))]


def find_unit(name: str) -> Unit:
    """The unit called `day1`, `day1_measure.py` or `builder`, or the one with exercise `1.3`."""
    wanted = re.sub(r"^(?=\d)", "day", Path(name).name.lower().partition(".")[0])
    for unit in units():
        if wanted in (unit.name, unit.stem):
            return unit
    known = ", ".join(unit.name for unit in units())
    raise UserError(f"There is no day or exercise {name!r}. Choose from {known}, or one like 1.3.")


def unit_of(path: PurePath) -> str | None:
    """The unit whose notebook or module this file is named after."""
    return next((unit.name for unit in units() if path.name.lower().startswith(unit.stem)), None)


def code_folder(stem: str) -> Path:
    """The folder that holds the student's module of this name, seen from the current one."""
    here = Path.cwd().resolve()
    if here.is_relative_to(COURSE):
        return STARTER
    # nbgrader's Assignment List fetches each unit into a folder of the unit's name.
    for folder in (here, here / DEFAULT_WORK, *(here / unit.name for unit in units())):
        if (folder / f"{stem}.py").is_file():
            return folder
    raise UserError(
        f"There is no {stem}.py here or in {DEFAULT_WORK}/. Run `ctxlab start` to make a working "
        "folder, or go to yours."
    )


def agent_script(folder: Path) -> Path:
    """The student's agent.py, or the one that is handed out if their folder has none."""
    return folder / "agent.py" if (folder / "agent.py").is_file() else STARTER / "agent.py"
