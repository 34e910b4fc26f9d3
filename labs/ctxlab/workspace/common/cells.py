"""Read a notebook's cells, whatever an editor has done to them."""

import json
from hashlib import sha256
from typing import Any

from ctxlab.errors import UserError

PLACEHOLDER = "YOUR ANSWER HERE"

Cell = dict[str, Any]


def read_cells(content: bytes, name: str) -> list[Cell]:
    try:
        cells = json.loads(content)["cells"]
        return [cell for cell in cells if isinstance(cell, dict)]
    except UnicodeError as error:
        raise UserError(f"{name} is not UTF-8 text, so it cannot be read.") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise UserError(f"{name} is damaged, and cannot be read as a notebook.") from error


def with_cells(notebook: bytes, cells: list[Cell]) -> bytes:
    """The same notebook with other cells. Saved widgets go, since they belong to old outputs."""
    whole = json.loads(notebook)
    metadata = {k: v for k, v in whole.get("metadata", {}).items() if k != "widgets"}
    return json.dumps(whole | {"cells": cells, "metadata": metadata}, indent=1).encode()


def text_cell(source: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def without_outputs(cell: Cell) -> Cell:
    return cell | {"outputs": [], "execution_count": None} if "outputs" in cell else cell


def marks_of(cell: Cell) -> dict[str, Any]:
    """A cell's nbgrader metadata."""
    match cell:
        case {"metadata": {"nbgrader": dict(marks)}}:
            return marks
    return {}


def grade_id(cell: Cell) -> str:
    return str(marks_of(cell).get("grade_id", ""))


def is_answer(cell: Cell) -> bool:
    return bool(marks_of(cell).get("solution"))


def source_of(cell: Cell) -> str:
    source = cell.get("source") or ""
    text = "".join(map(str, source)) if isinstance(source, list) else str(source)
    return text.replace("\r\n", "\n")


def attachments_of(cell: Cell) -> dict[str, Any]:
    """The images that were pasted into a cell, by name."""
    found = cell.get("attachments")
    return found if isinstance(found, dict) else {}


def text_digest(text: str | bytes) -> str:
    """The same for two texts that differ only in line endings, blank lines or a byte-order mark."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    lines = (line.rstrip() for line in content.removeprefix(b"\xef\xbb\xbf").splitlines())
    return sha256(b"\n".join(filter(None, lines))).hexdigest()[:16]


def text_size(text: str) -> int:
    """In bytes, since a Chinese character says about as much as three letters."""
    return len(text.encode(errors="replace"))


def lines_of(text: str) -> set[str]:
    return {line.strip() for line in text.replace(PLACEHOLDER, "").split("\n")} - {""}


def added_text(original: str, text: str) -> str:
    """The lines of `text` that `original` does not have."""
    old = lines_of(original)
    lines = text.replace(PLACEHOLDER, "").split("\n")
    return "\n".join(line for line in lines if line.strip() not in old).strip()
