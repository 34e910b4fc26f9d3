"""Canvas: its Download Submissions, and its gradebook export."""

import re
from pathlib import Path, PurePosixPath

from ctxgrade.classroom.sender import Sender
from ctxgrade.classroom.submitted import safe_name
from ctxgrade.lms.base import Lms, Owners, Person
from ctxgrade.lms.canvas_names import read_names
from ctxgrade.lms.sheets import Row, key, named_column, number, padded
from ctxlab.errors import UserError


class Canvas(Lms):
    option = "--canvas"

    def __init__(self, path: Path, assignment: str, column: str | None) -> None:
        super().__init__(path, assignment, column)
        top = next((n for n, row in enumerate(self.rows) if "id" in map(key, row)), None)
        if top is None:
            raise UserError(f"{path.name} has no ID column. Use Export in Canvas's gradebook.")
        self.rows = padded([row for row in self.rows[top:] if any(map(str.strip, row))])
        header, *body = self.rows
        self.column = named_column(header, column) if column else _column_of(header, assignment)
        keys = [key(heading) for heading in header]
        ids = keys.index("id")
        logins = [n for n, name in enumerate(keys) if name in ("sis user id", "sis login id")]
        self.people = [
            Person(row, re.sub(r"[.,]0+$", "", row[ids].strip()), [row[n] for n in logins])
            for row in body
            if row[ids].strip()
        ]
        possible = (row[self.column] for row in body if "points possible" in map(key, row))
        if not (maximum := number(next(possible, ""))):
            raise UserError(f"{path.name} has no Points Possible for {header[self.column]}.")
        self.maximum = maximum

    @staticmethod
    def owners(paths: list[PurePosixPath]) -> Owners:
        owners: Owners = {}
        loose = [path.name for path in paths if len(path.parts) == 1]
        for name, (reading, is_guess) in read_names(loose).items():
            sender = Sender(safe_name(reading.student), reading.user, reading.name)
            if reading.late:
                sender.remarks.append("Canvas says that it was late.")
            if is_guess:
                sender.remarks.append(
                    f"{name} can be read in two ways. Check that {reading.user} is their Canvas id."
                )
            # Two attachments may have one name.
            inside = PurePosixPath(reading.attachment or "", reading.file)
            owners[PurePosixPath(name)] = sender, inside
        # Among folders for each student, a loose file may happen to have such a name.
        folders = {path.parts[0] for path in paths if len(path.parts) > 1}
        students = {sender.student for sender, _ in owners.values()}
        return owners if len(students) >= len(folders) else {}


def _column_of(header: Row, assignment: str) -> int:
    """An assignment's heading is its title and then its id in brackets."""
    columns = {n: h for n, h in enumerate(header) if re.search(r"\(\d+\)$", key(h))}
    title = r"[\W_]*".join(re.findall(r"[a-z]+|\d+", assignment.lower()))
    found = [n for n, h in columns.items() if re.search(rf"(?<![a-z]){title}(?!\d)", key(h))]
    if len(found) != 1:
        raise UserError(
            f"{len(found)} columns could be {assignment}. Name one with --column, of: "
            f"{', '.join(columns.values()) or 'none; make the assignment in Canvas first'}."
        )
    return found[0]
