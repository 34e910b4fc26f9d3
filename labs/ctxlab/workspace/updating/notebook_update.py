"""Bring a student's notebook up to date: the new lesson, with what they wrote carried over."""

from collections import defaultdict

from ctxlab.workspace.common.cells import (
    PLACEHOLDER,
    Cell,
    added_text,
    attachments_of,
    grade_id,
    is_answer,
    source_of,
    text_cell,
    text_digest,
)
from ctxlab.workspace.common.editions import is_released_cell

KEPT = "From your earlier notebook"
_LEFT_OVER = "## Cells that the lesson no longer has"


def cell_digests(cells: list[Cell]) -> dict[str, str]:
    return {str(cell.get("id")): text_digest(source_of(cell)) for cell in cells}


def carry_over(
    theirs: list[Cell], given: dict[str, str], new: list[Cell]
) -> tuple[list[Cell], int]:
    """The cells, and how many of them are kept copies of a cell that the student edited.

    `given` has the digest of each cell as the student got it, by id. Answers go to their questions.
    A cell of their own stays below the cell that it followed. Their change to a lesson cell stays
    in it; or, if the course has changed that cell too, in a copy below it or at the end.
    """
    cells = [dict(cell) for cell in new]
    places = {key: place for place, cell in enumerate(new) for key in (cell["id"], grade_id(cell))}
    places.pop("", None)
    lesson = {*given.values(), *cell_digests(new).values()}
    below: dict[int, list[Cell]] = defaultdict(list)
    left_over: list[Cell] = []
    above = copies = 0
    for cell in theirs:
        cell_id, text = str(cell.get("id")), source_of(cell)
        place = places.get(cell_id, places.get(grade_id(cell)))
        above = above if place is None else place
        if not text.strip() or text_digest(text) in lesson or is_released_cell(text):
            continue
        if place is None and (grade_id(cell) or cell_id in given):
            left_over.append(_kept_copy(cell))
        elif place is None:
            below[above].append(cell)
        elif is_answer(new[place]):
            _add_to_answer(cells[place], text, cell)
        elif any(map(is_answer, new[place + 1 : place + 2])):
            _add_to_answer(cells[place + 1], added_text(source_of(new[place]), text), cell)
        elif given.get(cell_id) == text_digest(source_of(cells[place])) and not grade_id(
            new[place]
        ):
            cells[place] = cell
        else:
            below[place].append(_kept_copy(cell))
            copies += 1
    merged = [cell for place, kept in enumerate(cells) for cell in (kept, *below[place])]
    merged += [text_cell(_LEFT_OVER), *left_over] if left_over else []
    return _with_unique_ids(merged), copies + len(left_over)


def _kept_copy(cell: Cell) -> Cell:
    """As text, since the old lesson's code could fail, or undo the new cell's, in Run All."""
    text = source_of(cell)
    text = f"~~~~python\n{text}\n~~~~" if cell.get("cell_type") == "code" else text
    copy = text_cell(f"*{KEPT}:*\n\n{text}")
    return copy | {"attachments": images} if (images := attachments_of(cell)) else copy


def _add_to_answer(answer: Cell, text: str, origin: Cell) -> None:
    parts = (source_of(answer).replace(PLACEHOLDER, "").strip(), text)
    answer["source"] = "\n\n".join(filter(None, parts)) or PLACEHOLDER
    if images := attachments_of(answer) | attachments_of(origin):
        answer["attachments"] = images


def _with_unique_ids(cells: list[Cell]) -> list[Cell]:
    """Older editors save cells without ids."""
    seen = set()
    for place, cell in enumerate(cells):
        if not isinstance(cell.get("id"), str) or cell["id"] in seen:
            cells[place] = cell | {"id": text_digest(f"{place} {source_of(cell)}")}
        seen.add(cells[place]["id"])
    return cells
