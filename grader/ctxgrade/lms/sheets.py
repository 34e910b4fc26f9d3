"""Read and write CSV as spreadsheets and LMSs do."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from ctxlab.errors import UserError

Row = list[str]

_NUMBER = re.compile(r"\d+(?:[.,]\d{1,5})?")
# A lone dash, a list's bullet and Canvas's own ="text" are not formulas.
_FORMULA = re.compile(r'\s*(?:=(?!"[^"]*"$)|[+@-](?:[^\W\d]|.*[(|!]))', re.DOTALL)


def key(text: str) -> str:
    """The same for two spellings that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_csv(path: Path) -> tuple[list[Row], str]:
    """The rows and the delimiter."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeError as error:
        raise UserError(
            f"{path.name} is not UTF-8 text. Use the file as it was downloaded, or save it as "
            "CSV UTF-8."
        ) from error
    # The heading decides, as names and decimals hold commas of their own.
    heading = next((n for n in text.splitlines() if len(re.split(r"[,;\t]+", n)) > 3), "")
    delimiter = max(",;\t", key=heading.count)
    try:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)), delimiter
    except csv.Error as error:
        raise UserError(f"{path.name} cannot be read as CSV: {error}") from error


def as_csv(rows: Iterable[Row], delimiter: str = ",") -> str:
    """With a byte-order mark, for Excel; and with no cell that it would take for a formula."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return f"\ufeff{text.getvalue()}"


def number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell.strip()) else None


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """The one that the numbers have. With whole numbers only, the one usual for this delimiter."""
    marks = [mark for cell in cells if number(cell) is not None for mark in cell if mark in ".,"]
    return max(",." if delimiter == ";" else ".,", key=marks.count)


def padded(rows: list[Row]) -> list[Row]:
    """To the width of the first."""
    return [row + [""] * (len(rows[0]) - len(row)) for row in rows]


def named_column(header: Row, column: str) -> int:
    titles = [{key(h), re.sub(r" \(\d+\)$", "", key(h))} for h in header]
    found = [place for place, forms in enumerate(titles) if key(column) in forms]
    if len(found) != 1:
        raise UserError(f"{len(found)} columns are called {column!r}, of: {', '.join(header)}.")
    return found[0]
