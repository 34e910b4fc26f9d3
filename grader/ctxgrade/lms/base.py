"""What the grader needs to know of an LMS."""

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from ctxgrade.classroom.sender import Sender
from ctxgrade.lms.sheets import Row, key, read_csv

Owners = dict[PurePosixPath, tuple[Sender, PurePosixPath]]
"""For a path in a download: who sent the file, and its path among their own."""


class NoRow(Exception):
    """Says why a submission cannot be given a row."""


@dataclass(eq=False)
class Person:
    row: Row
    lms_id: str
    aliases: list[str]


class Lms(ABC):
    """The class reads the names in a download. An instance is one of the LMS's files of marks."""

    option: str
    """Of `ctxgrade export`."""
    id_prefix = ""
    keeps_ids = True
    """Whether a student has the same id in every assignment."""

    people: list[Person]
    column: int
    """Of the marks."""
    maximum: float

    def __init__(self, path: Path, assignment: str, column: str | None) -> None:
        """A subclass finds the people, the column and the maximum in these rows."""
        self.rows, self.delimiter = read_csv(path)

    @staticmethod
    @abstractmethod
    def owners(paths: list[PurePosixPath]) -> Owners:
        """Empty if the download is not from this LMS."""

    def rows_of(self, sender: Sender, aliases: list[str]) -> list[Person]:
        """One person's, by the LMS's id, or without one by their login or email."""
        labels = [f"id {sender.lms_id}"] if sender.lms_id else [f"alias {key(a)}" for a in aliases]
        found = next((self._index[label] for label in labels if label in self._index), [])
        if len({person.lms_id for person in found}) != 1:
            raise NoRow("several rows could be theirs" if found else "they have no row")
        return found

    def feedback_path(self, person: Person, page: str) -> str:
        """Where a page goes in the archive of feedback."""
        return page

    def identities(self) -> dict[Person, tuple[str, str]]:
        """Where ids are not kept: what identifies each person in any assignment, and their name."""
        return {}

    @cached_property
    def _index(self) -> dict[str, list[Person]]:
        index = defaultdict(list)
        for person in self.people:
            forms = {key(form) for a in person.aliases for form in (a, a.partition("@")[0])}
            for label in (f"id {person.lms_id}", *(f"alias {form}" for form in forms if form)):
                index[label].append(person)
        return index
