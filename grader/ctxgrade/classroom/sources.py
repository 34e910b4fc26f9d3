"""An assignment's folder under `source/`: the instructor's copy, with the model answers."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from ctxlab.core.course import COURSE, EDITION, SOLUTIONS, STARTER, Unit, units
from ctxlab.errors import UserError
from ctxlab.workspace.common.assignment import exercises_by_module
from ctxlab.workspace.common.cells import grade_id, is_answer, text_digest
from ctxlab.workspace.updating.folder import flat_notebook


@dataclass(frozen=True)
class Origin:
    """Which version of the course a source was copied from. It is in the notebook's metadata."""

    edition: int = 1
    digest: str = ""


def origin_of(notebook: bytes, name: str) -> Origin:
    try:
        return Origin(**json.loads(notebook)["metadata"].get("ctxlab", {}))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(f"{name} is damaged, and cannot be read as a notebook.") from error


def source_files(unit: Unit) -> dict[str, bytes]:
    linked = flat_notebook(unit.notebook).decode()
    for other in units():
        # The exchange fetches each assignment into a folder of its own.
        linked = linked.replace(f"]({other.stem}.ipynb", f"](../{other.name}/{other.stem}.ipynb")
    notebook, answers = json.loads(linked), _model_answers(SOLUTIONS / f"{unit.stem}.md")
    # nbgrader keeps a model answer in its cell, and clears it on release.
    for cell in filter(is_answer, notebook["cells"]):
        cell["source"] = answers[grade_id(cell)].strip()
    # Only starters stand here, so no setting of nbgrader's can release a solution.
    starters = [STARTER / f"{stem}.py" for stem in exercises_by_module(notebook["cells"])]
    files = {path.name: path.read_bytes() for path in (*starters, *sorted(COURSE.glob("*.md")))}
    origin = Origin(
        EDITION, text_digest(b"".join([json.dumps(notebook).encode(), *files.values()]))
    )
    notebook["metadata"]["ctxlab"] = asdict(origin)
    return files | {unit.notebook.name: json.dumps(notebook, indent=1, ensure_ascii=False).encode()}


def _model_answers(path: Path) -> dict[str, str]:
    parts = re.split(r"^## +(\S+) *$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))
