"""Find what a student wrote in a notebook, by comparing it with the one that they were given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from ctxlab.core.language import in_english
from ctxlab.workspace.common.cells import (
    Cell,
    added_text,
    attachments_of,
    grade_id,
    is_answer,
    lines_of,
    source_of,
    text_digest,
)
from ctxlab.workspace.common.editions import is_released_cell


@dataclass
class Writing:
    answers: dict[str, str]
    """By grade_id. An answer is empty if there is none."""
    images: dict[str, str] = field(default_factory=dict)
    """A data URL for each address by which an answer links to an image."""
    other_answers: list[str] = field(default_factory=list)
    """Their answers to questions that the assignment does not have, as from an older edition."""
    other_text: list[str] = field(default_factory=list)
    """What they typed in text cells that belong to no question."""
    code: list[str] = field(default_factory=list)
    """Each code cell that they added or changed."""
    other_code: list[str] = field(default_factory=list)
    """What they typed in code cells that belong to no question."""


def read_writing(given: list[Cell], cells: list[Cell]) -> Writing:
    """An answer is its own cell, and all that was added from its question to the next old cell."""
    parts: dict[int, list[str]] = {place: [] for place, c in enumerate(given) if is_answer(c)}
    reworded: dict[int, str] = {}
    writing = Writing({})
    for cell, known, place in locate(given, _in_english(given, cells)):
        original = "" if known is None else source_of(given[known])
        text = added_text(original, source_of(cell))
        if not text or is_released_cell(source_of(cell)):
            continue
        if known is None and is_answer(cell):
            writing.other_answers.append(f"Answer to {grade_id(cell)}:\n\n{text}")
            continue
        is_code = cell.get("cell_type") == "code"
        was_code = known is not None and given[known].get("cell_type") == "code"
        if is_code:
            writing.code.append(source_of(cell))
        # The instructor may have reworded a cell since the student got their copy.
        is_certain = known == place and place in parts
        is_certain |= lines_of(original) <= lines_of(source_of(cell))
        if place not in parts or (was_code and known != place):
            writing.other_code += [text] if is_code else []
            writing.other_text += [text] if is_certain and not is_code else []
            continue
        if is_code and not was_code:
            text = f"~~~~\n{text}\n~~~~"
        text = with_images(text, cell, writing.images)
        if is_certain:
            parts[place].append(text)
        else:
            reworded[place] = f"*From the question's cell, which was changed:*\n\n{text}"
    for place, found in parts.items():
        answer = "\n\n".join(dict.fromkeys(found))
        writing.answers[grade_id(given[place])] = answer or reworded.get(place, "")
    return writing


def _in_english(given: list[Cell], cells: list[Cell]) -> list[Cell]:
    """So that a translated lesson is not taken for the student's writing."""
    unchanged = set(map(source_of, given))
    return [
        cell
        if is_answer(cell) or source_of(cell) in unchanged
        else cell | {"source": in_english(source_of(cell))}
        for cell in cells
    ]


def locate(given: list[Cell], cells: list[Cell]) -> Iterator[tuple[Cell, int | None, int]]:
    """Each cell, with its place in `given` (None if it is new) and the place that it belongs to.

    A cell is known by its grade_id, its id or its text. A question belongs to its answer, and a
    new cell to the same place as the cell above it.
    """
    places = {key: place for place, cell in enumerate(given) for key in _keys(cell)}
    current = -1
    for cell in cells:
        known = next((places[key] for key in _keys(cell) if key in places), None)
        if known is not None:
            is_before_answer = known + 1 < len(given) and is_answer(given[known + 1])
            current = known + 1 if is_before_answer and not is_answer(given[known]) else known
        yield cell, known, current


def _keys(cell: Cell) -> list[str]:
    text = "" if is_answer(cell) else " ".join(source_of(cell).split())
    keys = {"grade_id": grade_id(cell), "id": cell.get("id"), "text": text}
    return [f"{kind} {value}" for kind, value in keys.items() if value]


def with_images(text: str, cell: Cell, images: dict[str, str]) -> str:
    """Give each pasted image an address of its own, since two cells may use the same name."""
    for name, forms in attachments_of(cell).items():
        for kind, data in forms.items() if isinstance(forms, dict) else ():
            url = f"data:{kind};base64,{''.join(source_of({'source': data}).split())}"
            address = f"attachment:{text_digest(url)}"
            old = "|".join(re.escape(f"attachment:{form}") for form in (name, quote(name)))
            text, count = re.subn(rf"(?:{old})(?![\w.])", address, text)
            if count:
                images[address] = url
    return text
