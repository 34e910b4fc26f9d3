"""Put each student's mark into their row of an LMS's file. Only one column changes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ctxgrade.export.totals import Total
from ctxgrade.lms.base import Lms, NoRow, Person
from ctxgrade.lms.sheets import as_csv, decimal_mark
from ctxlab.errors import UserError

_NOT_TO_BE_MARKED = ("EX", "N/A")
_UNMARKED = "an answer is not marked (--partial takes it as it is)"


@dataclass
class Filled:
    text: str = ""
    remarks: list[str] = field(default_factory=list)
    matched: list[tuple[Person, Total]] = field(default_factory=list)
    marked: list[tuple[Person, Total]] = field(default_factory=list)
    """Those of them whose mark was filled in."""


def fill(sheet: Lms, totals: list[Total], partial: bool) -> Filled:
    claims: dict[Person, list[Total]] = defaultdict(list)
    left: dict[str, list[str]] = defaultdict(list)
    for total in totals:
        try:
            for person in sheet.rows_of(total.sender, total.aliases):
                claims[person].append(total)
        except NoRow as reason:
            left[total.withheld or str(reason)].append(total.student)
    if not claims:
        problem = "No student in this file has a mark. Is it for this class and assignment?"
        raise UserError("\n".join([problem, *left_out(left)]))

    most, filled = sheet.maximum, Filled()
    mark = decimal_mark((c for row in sheet.rows for c in row if c), sheet.delimiter)
    for person, (total, *others) in claims.items():
        if others:
            left["they share one row"] += [claim.student for claim in (total, *others)]
            continue
        filled.matched.append((person, total))
        if person.row[sheet.column].strip().upper() in _NOT_TO_BE_MARKED:
            left["they are excused"].append(total.student)
        elif total.withheld or (total.unmarked and not partial):
            left[total.withheld or _UNMARKED].append(total.student)
        else:
            person.row[sheet.column] = f"{total.score * most / total.max:.2f}".replace(".", mark)
            filled.marked.append((person, total))
    filled.text = as_csv(sheet.rows, sheet.delimiter)
    filled.remarks = [f"Filled in {len(filled.marked)} of {len(sheet.people)} rows."]
    if most != totals[0].max:
        filled.remarks.append(f"Marks out of {totals[0].max:g} were scaled to the file's {most:g}.")
    filled.remarks += left_out(left)
    return filled


def left_out(students: dict[str, list[str]]) -> Iterator[str]:
    for reason, names in students.items():
        yield f"Left out, as {reason}: {', '.join(dict.fromkeys(names))}"
