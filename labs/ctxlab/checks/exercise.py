"""How an exercise's criteria and hints are written down, and found."""

import importlib
import pkgutil
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import resources
from pathlib import Path
from random import Random
from tempfile import mkdtemp
from typing import Any

from ctxlab.core.course import find_unit
from ctxlab.core.language import local
from ctxlab.errors import StudentError, UserError
from ctxlab.seam.session import Lab

Pools = Mapping[str, Mapping[str, Any]]


@dataclass
class Case:
    """One run of a criterion. Hidden cases are the same criteria with secret seeds."""

    seed: str
    number: int
    """Counts from 0. Make the first case small: it is the one that a student sees fail."""
    another_lab: Callable[[], Lab]
    """The same module in a second process, as after a restart."""
    scratch: Path
    pools: Pools = field(default_factory=dict)
    """Material that only the grader has, by name. A public case has none, and uses its own."""
    note: str = ""
    """Set this to show a measurement beside the criterion, such as "saved 87%"."""
    measures: dict[str, float] = field(default_factory=dict)
    """Numbers for a leaderboard, by name. The result holds each one's mean over the cases."""
    judging: "Test | None" = None

    @contextmanager
    def part_of(self, criterion: "Test") -> Iterator[None]:
        """A failure in this block is shown under that criterion, and not the running one."""
        self.judging = criterion
        yield
        self.judging = None

    @cached_property
    def rng(self) -> Random:
        return Random(self.seed)

    @cached_property
    def folder(self) -> Path:
        """An empty folder that the student's code may read and write."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        return Path(mkdtemp(dir=self.scratch))


Test = Callable[[Lab, Case], None]


@dataclass(frozen=True)
class Criterion:
    text: str
    test: Test
    cases: int


@dataclass
class Exercise:
    id: str
    title: str
    names: list[str]
    """The functions, classes and methods that the student writes."""
    criteria: list[Criterion] = field(default_factory=list)

    @property
    def stem(self) -> str:
        return find_unit(self.id).stem

    @property
    def hints(self) -> list[str]:
        """Text with `code`, from a nudge to an outline."""
        return [local("hint", text) for text in unit_data(self.id, "hints.toml")[self.id]]

    def criterion(self, text: str, cases: int = 3) -> Callable[[Test], Test]:
        """Declare a test as `assert actual == expected, "the likely mistake"` statements.

        To tell mistakes apart, write the message as `"this" if actual == known_wrong else "that"`.
        Feedback on a hidden case shows the message's literal text only, with … for each {value}.
        """

        def declare(test: Test) -> Test:
            self.criteria.append(Criterion(text, test, cases))
            return test

        return declare


def raised(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> list[str]:
    """The class names of what a student's function raises: `"ValueError" in raised(lab.f, 1)`."""
    try:
        function(*args, **kwargs)
    except StudentError as error:
        if error.unwritten:
            raise
        return error.kinds
    return []


def unit_data(unit: str, name: str) -> dict[str, Any]:
    """A TOML file from beside the unit's criteria."""
    folder = resources.files(f"ctxlab.exercises.{find_unit(unit).name}")
    return tomllib.loads((folder / name).read_text("utf-8"))


@cache
def exercises_of(unit: str) -> list[Exercise]:
    """Each `exercise` in the modules `ctxlab.exercises.<unit>.ex<N>_*`."""
    package = importlib.import_module(f"ctxlab.exercises.{unit}")
    names = [m.name for m in pkgutil.iter_modules(package.__path__) if re.match(r"ex\d", m.name)]
    return [importlib.import_module(f"{package.__name__}.{name}").exercise for name in names]


def find_exercise(exercise_id: str) -> Exercise:
    known = exercises_of(find_unit(str(exercise_id)).name)
    for exercise in known:
        if exercise.id == str(exercise_id):
            return exercise
    ids = ", ".join(exercise.id for exercise in known)
    raise UserError(f"There is no exercise {exercise_id}. Choose from {ids}.")
