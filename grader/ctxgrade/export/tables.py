"""The marks as plain CSV."""

from collections import defaultdict
from collections.abc import Iterable

from ctxgrade.export.totals import Total
from ctxgrade.lms.sheets import as_csv

_COLUMNS = "assignment student autograded written late_penalty score max unmarked"


def _csv(rows: Iterable[Iterable[str | float]]) -> str:
    def shown(value: str | float) -> str:
        if isinstance(value, str):
            return f"'{value}" if value.startswith(("=", "+", "-", "@")) else value
        return f"{round(value, 2):g}"

    return as_csv([*map(shown, row)] for row in rows)


def marks_csv(totals: list[Total]) -> str:
    """A row for each submission. A mark that is withheld is blank."""

    def row(total: Total) -> list[str | float]:
        marks = [total.autograded, total.written, total.late_penalty, total.score]
        shown = [""] * len(marks) if total.withheld else marks
        return [total.assignment, total.student, *shown, total.max, total.unmarked]

    return _csv([_COLUMNS.split(), *map(row, totals)])


def course_csv(totals: list[Total]) -> str:
    """A row for each person. Their total is blank while any of their marks is not final."""
    maxima = {total.assignment: total.max for total in totals}
    people: dict[str, dict[str, Total]] = defaultdict(dict)
    names = {}
    for total in totals:
        for person, name in (total.sender.people or {total.student: total.sender.name}).items():
            people[person][total.assignment], names[person] = total, name
    rows: list[list[str | float]] = [["student", "name", *maxima, "total", "max", "not_final"]]
    for person, own in sorted(people.items()):
        waiting = [name for name, total in own.items() if total.withheld or total.unmarked]
        scores = [own[n].score if n in own and n not in waiting else "" for n in maxima]
        whole = "" if waiting else sum(total.score for total in own.values())
        rows.append(
            [person, names[person], *scores, whole, sum(maxima.values()), " ".join(waiting)]
        )
    return _csv(rows)
