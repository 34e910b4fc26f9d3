"""Canvas's file names: `{name}[_LATE]_{user id}_{attachment id}_{file}`."""

import re
from dataclasses import dataclass
from math import log
from statistics import median

# A name keeps its letters, digits, `_` and combining marks, which `\w` does not match.
_NAME = re.compile(r"[\w\x80-\U0010ffff]*")
_REST = re.compile(
    r"(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5}|[0-9]+)_"
    r"(?:(?P<attachment>[0-9]+)_(?P<file>.+)|(?P<text>text\.html|link\.html))"
)


@dataclass(frozen=True)
class Reading:
    name: str
    late: bool
    user: str
    attachment: str
    file: str

    @property
    def student(self) -> str:
        return "_".join(filter(None, (self.name, self.user)))


def _readings(filename: str) -> list[Reading]:
    """`group_1_23_456_a.py` has two: the name may end in a number, or the file begin with one."""
    found = []
    for start in (0, *(underscore.end() for underscore in re.finditer("_", filename))):
        name, rest = filename[:start].removesuffix("_"), _REST.fullmatch(filename, start)
        # Canvas removes the underscores around a number inside a name.
        if rest and _NAME.fullmatch(name) and not re.search(r"_[0-9]+_|(^|_)(LATE|anon)$", name):
            file = rest["file"] or rest["text"]
            found.append(Reading(name, bool(rest["late"]), rest["id"], rest["attachment"], file))
    return [reading for reading in found if reading.name] or found


def read_names(filenames: list[str]) -> dict[str, tuple[Reading, bool]]:
    """The best reading of each name that is Canvas's, and whether it is only a guess."""
    readings = {name: found for name in filenames if (found := _readings(name))}
    certain = [found[0] for found in readings.values() if len(found) == 1]
    students = {reading.student for reading in certain}
    sizes = [log(1 + int(reading.attachment)) for reading in certain if reading.attachment]
    usual = median(sizes) if sizes else None

    def best(found: list[Reading]) -> tuple[Reading, bool]:
        if known := [r for r in found if r.student in students or r.late or not r.attachment]:
            return known[0], False
        if usual is not None:
            # Canvas numbers attachments in order, so those of one assignment are close together.
            return min(found, key=lambda r: abs(log(1 + int(r.attachment)) - usual)), False
        # A number this short is more likely the end of a name, as in "group_1".
        return found[1] if len(found[0].user) < 3 else found[0], True

    return {name: best(found) for name, found in readings.items()}
