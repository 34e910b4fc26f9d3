"""Moodle: its Download all submissions, and its grading worksheet.

Only the worksheet says whether a number in a download is a person's or a group's.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from ctxgrade.classroom.sender import Sender
from ctxgrade.classroom.submitted import safe_name
from ctxgrade.lms.base import Lms, NoRow, Owners, Person
from ctxgrade.lms.sheets import Row, key, named_column, number, padded
from ctxlab.errors import UserError

# Students who are in no group share a folder that has no number.
_FOLDER = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")
_PARTICIPANT = re.compile(r"\D+?(\d+)")
_KEPT = ("L", "M", "N", "So")


class Moodle(Lms):
    option, id_prefix, keeps_ids = "--moodle", "moodle:", False

    def __init__(self, path: Path, assignment: str, column: str | None) -> None:
        super().__init__(path, assignment, column)
        self.rows = padded([r for r in self.rows if sum(bool(cell.strip()) for cell in r) > 2])
        numbered = ((row, _PARTICIPANT.fullmatch(row[0].strip())) for row in self.rows[1:])
        pairs = [(row, found[1]) for row, found in numbered if found]
        if not pairs:
            raise UserError(
                f"The first column of {path.name} should hold identifiers such as Participant 12. "
                "Use the assignment's Download grading worksheet."
            )
        header, body = self.rows[0], [row for row, _ in pairs]
        place = named_column(header, column) if column else _grade_column(body, len(header))
        if place is None or place + 1 >= len(header) or not (most := number(body[0][place + 1])):
            raise UserError(
                f"{path.name} has no grade with a maximum grade beside it. Set the assignment to "
                "be graded in points, and download the worksheet again."
            )
        self.column, self.maximum = place, most
        self.people = [Person(row, self.id_prefix + id_, row[1:place]) for row, id_ in pairs]
        # Headings are translated, so any column between the name and the grade may be the group.
        self._groups: dict[str, dict[str, list[Person]]] = defaultdict(lambda: defaultdict(list))
        for person in self.people:
            for cell in set(person.aliases[1:]):
                self._groups[_letters(cell)][cell].append(person)

    @staticmethod
    def owners(paths: list[PurePosixPath]) -> Owners:
        owners: Owners = {}
        for path in paths:
            for place, part in enumerate(path.parts[:2]):
                if found := _FOLDER.fullmatch(part):
                    student = safe_name("_".join(filter(None, found.group("name", "id"))))
                    sender = Sender(student, Moodle.id_prefix + (found["id"] or "0"), found["name"])
                    inside = PurePosixPath(found["file"], *path.parts[place + 1 :])
                    owners.setdefault(path, (sender, inside))
        return owners

    def rows_of(self, sender: Sender, aliases: list[str]) -> list[Person]:
        """The person who has both the number and the name; or else the group of that name."""
        if not (sender.lms_id or "").startswith(self.id_prefix):
            return super().rows_of(sender, aliases)
        name = _letters(sender.name or sender.student.rpartition("_")[0])
        spellings = self._groups.get(name, {})
        if found := self._index.get(f"id {sender.lms_id}"):
            identifier, full_name = map(_letters, found[0].row[:2])
            # With blind marking, the download has only the word that stands before the number.
            is_theirs = name in (full_name, identifier.rstrip("0123456789"))
            # Before Moodle 4.1, a group's work came once for each member, as "Group-Full Name".
            if is_theirs or (not spellings and full_name and name.endswith(full_name)):
                return found
        if name and len(spellings) == 1:
            return next(iter(spellings.values()))
        if spellings:
            raise NoRow("several groups could be theirs")
        raise NoRow("the row with their number has another name" if found else "they have no row")

    def feedback_path(self, person: Person, page: str) -> str:
        """Moodle's bulk upload splits the folder at the underscores, and reads the second part."""
        name = safe_name(person.row[1]).replace("_", " ")
        return f"{name}_{person.lms_id.removeprefix(self.id_prefix)}_assignsubmission_file/{page}"

    def identities(self) -> dict[Person, tuple[str, str]]:
        """By their email, or else their name."""
        found = {p: key(next((a for a in p.aliases if "@" in a), p.row[1])) for p in self.people}
        counts = Counter(found.values())
        return {p: (identity, p.row[1]) for p, identity in found.items() if counts[identity] == 1}


def _grade_column(rows: list[Row], width: int) -> int | None:
    """Headings are translated, so the grade is known by the maximum that follows it in each row."""
    for place in reversed(range(1, width - 2)):
        maxima = {number(row[place + 1]) for row in rows}
        grades = all(not row[place].strip() or number(row[place]) is not None for row in rows)
        words_follow = all(row[place + 2].strip()[:1].isalpha() for row in rows)
        if grades and words_follow and len(maxima) == 1 and maxima.pop():
            return place
    return None


def _letters(name: str) -> str:
    """Moodle takes punctuation out of a name when it makes a folder of it."""
    return "".join(char for char in key(name) if unicodedata.category(char).startswith(_KEPT))
