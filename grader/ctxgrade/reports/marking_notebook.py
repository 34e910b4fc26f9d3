"""The notebook that formgrader shows to the marker."""

import json
from collections.abc import Mapping

from markupsafe import Markup

from ctxgrade.classroom.master import Master
from ctxgrade.classroom.outcome import Outcome
from ctxgrade.classroom.private import without_hidden_tests
from ctxgrade.reports.feedback import answer_to, marked_cells
from ctxgrade.reports.rendering import prose
from ctxlab.core.markup import WAITING, inline, panel, preformatted
from ctxlab.workspace.common.cells import (
    Cell,
    grade_id,
    is_answer,
    source_of,
    text_cell,
    text_digest,
)


def _html(content: str) -> str:
    """On one line, so that formgrader's Markdown leaves it alone; and not for MathJax to run."""
    return f'<div class="tex2jax_ignore">{content}</div>'.translate({10: "&#10;", 13: ""})


def model_answer_cell(answer: str, images: Mapping[str, str]) -> Cell:
    shown = panel("Model answer and rubric (students do not see this)", prose(answer, images))
    return text_cell(_html(shown)) | {"id": f"model-{text_digest(answer)}"}


def marking_notebook(master: Master, outcome: Outcome) -> str:
    """The master's marked cells, with the verdicts and the student's answers in them."""
    cells, notes = [], list(outcome.notes)
    if in_doubt := ", ".join(map(master.label, outcome.in_doubt)):
        notes.append(f"To settle this, type a mark or press No credit for each of: {in_doubt}.")
    if notes := notes + outcome.remarks:
        lines = [f"<div>{inline(note)}</div>" for note in notes]
        body = "".join([*lines, *map(preformatted, outcome.unread)])
        cells.append(text_cell(_html(panel("From the grader", body, WAITING))))
    for cell, question in marked_cells(master):
        name, rebuilt = grade_id(cell), cell | {"source": without_hidden_tests(source_of(cell))}
        if verdict := outcome.verdicts.get(name):
            data = {"text/html": verdict.html, "text/plain": verdict.text}
            rebuilt["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": data}]
        elif is_answer(cell):
            answer = answer_to(name, outcome)
            is_code = cell["cell_type"] == "code"
            rebuilt["source"] = answer if is_code else _html(prose(answer, outcome.images))
        cells += [text_cell(question), rebuilt] if question else [rebuilt]
    # Not code cells: running this notebook must not run a student's code.
    for stem, source in outcome.code.items():
        listing = Markup("<details><summary><a>Show {}.py</a></summary><pre>{}</pre></details>")
        cells.append(text_cell(_html(str(listing.format(stem, source)))))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": [cell | {"id": f"cell-{place}"} for place, cell in enumerate(cells)],
        "metadata": {"kernelspec": kernel, "language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, ensure_ascii=False).encode(errors="replace").decode()
