"""The student's working folder: one flat copy of the course, kept up to date."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from ctxlab.core.course import COURSE, EDITION, SOLUTIONS, STARTER, units
from ctxlab.core.language import COMPILED, GUIDE, Language, compiled, translated
from ctxlab.errors import UserError
from ctxlab.workspace.common.assignment import Exercises, exercises_by_module
from ctxlab.workspace.common.cells import read_cells, source_of, text_digest, with_cells
from ctxlab.workspace.common.definitions import as_text, exercise_digests
from ctxlab.workspace.common.files import write_whole
from ctxlab.workspace.updating.journal import Journal, Step
from ctxlab.workspace.updating.module_update import with_missing_exercises
from ctxlab.workspace.updating.notebook_update import KEPT, carry_over, cell_digests
from ctxlab.workspace.updating.record import FolderRecord, Given, load_record


@dataclass
class Changes:
    copied: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    """Files that held nothing of the student's."""
    carried: list[str] = field(default_factory=list)
    """Notebooks into which their answers and cells were carried."""
    notes: list[str] = field(default_factory=list)
    backup: Path | None = None


@dataclass
class CourseFile:
    content: bytes
    given: Given
    exercises: Exercises = field(default_factory=dict)


def flat_notebook(notebook: Path, language: Language = "en") -> bytes:
    """A notebook that says its edition, with its links pointing into the same folder."""
    flat = re.sub(rb"\]\((?:[\w.]+/)+(?=\w+\.(?:ipynb|md))", b"](", notebook.read_bytes())
    whole = json.loads(flat)
    for cell in whole["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = translated(source_of(cell), language).splitlines(keepends=True)
    whole["metadata"]["ctxlab"] = {"edition": EDITION}
    return json.dumps(whole, indent=1, ensure_ascii=False).encode()


def course_files(solutions: bool, language: Language = "en") -> dict[str, CourseFile]:
    files = {}
    for unit in units():
        content = flat_notebook(unit.notebook, "en" if unit.is_elective else language)
        cells = read_cells(content, unit.name)
        files[unit.notebook.name] = CourseFile(
            content, Given(text_digest(content), cell_digests(cells))
        )
        for stem, exercises in exercises_by_module(cells).items():
            name = f"{stem}.py"
            tasks = exercise_digests(as_text((STARTER / name).read_bytes()), exercises)
            content = ((SOLUTIONS if solutions else STARTER) / name).read_bytes()
            files[name] = CourseFile(content, Given(text_digest(content), tasks), exercises)
    model_answers = SOLUTIONS.glob("*.md") if solutions else ()
    guides = [GUIDE] if language == "zh" else []
    others = {p.name: p.read_bytes() for p in [*guides, *model_answers, STARTER / "agent.py"]}
    for path in COURSE.glob("*.md"):
        others[path.name] = translated(path.read_text("utf-8"), language).encode()
    for name, content in others.items():
        files[name] = CourseFile(content, Given(text_digest(content)))
    return files


def prepare(folder: Path, solutions: bool = False, language: Language | None = None) -> Changes:
    """Make the folder, or bring it up to date. It remembers both `solutions` and `language`."""
    if solutions and not SOLUTIONS.is_dir():
        raise UserError("This copy of the course has no solutions.")
    if any(folder.resolve().is_relative_to(own) for own in (COURSE, STARTER, SOLUTIONS)):
        raise UserError(f"{folder} belongs to the course itself. Choose another folder.")
    record, journal = load_record(folder), Journal(folder)
    record.files |= {name: step.given for name, step in journal.done.items()}
    if solutions and not record.solutions and _is_in_use(folder, record):
        raise UserError(
            f"{folder} holds your own work. Give the solutions a folder of their own: "
            "`ctxlab start answers --solutions`."
        )
    record.solutions = (solutions or record.solutions) and SOLUTIONS.is_dir()
    record.language = language or record.language
    # A folder without a record is known by its files, which are about to change.
    record.save(folder)
    write_whole(folder / COMPILED, compiled(record.language))
    journal.carry_out(
        {
            name: _plan(folder / name, file, record.files.get(name, Given("")))
            for name, file in course_files(record.solutions, record.language).items()
        }
    )
    changes = Changes(backup=journal.backup if journal.backup.exists() else None)
    for name, step in journal.done.items():
        record.files[name] = step.given
        changes.notes += step.notes
        if step.kind:
            getattr(changes, step.kind).append(name)
    record.save(folder)
    journal.close()
    return changes


def _is_in_use(folder: Path, record: FolderRecord) -> bool:
    present = (name for name in record.files if (folder / name).is_file())
    return any(text_digest((folder / n).read_bytes()) != record.files[n].digest for n in present)


def _plan(path: Path, file: CourseFile, before: Given) -> Step:
    name, whole = path.name, {path.name: file.content}
    if not path.exists():
        return Step(file.given, "copied", writes=whole)
    theirs = path.read_bytes()
    if text_digest(theirs) == file.given.digest:
        return Step(file.given)
    if text_digest(theirs) == before.digest:
        return Step(file.given, "replaced", writes=whole)
    if name.endswith(".py"):
        return _plan_module(name, theirs, file, before)
    if before.digest == file.given.digest:
        return Step(file.given)
    if name.endswith(".ipynb"):
        return _plan_notebook(name, theirs, file, before)
    return Step(file.given, notes=[f"{name} is new, without your changes to it."], writes=whole)


def _plan_notebook(name: str, theirs: bytes, file: CourseFile, before: Given) -> Step:
    try:
        cells = read_cells(theirs, name)
    except UserError as error:
        return Step(before, notes=[f"{error} It is left as it is. Rename it to get a new one."])
    if cell_digests(cells) in (before.parts, file.given.parts):
        return Step(file.given, "replaced", writes={name: file.content})
    merged, kept = carry_over(cells, before.parts, read_cells(file.content, name))
    note = (
        f"{name}: the lesson has changed or dropped {kept} of the cells that you wrote in. "
        f'Your version of each is kept: search for "{KEPT}".'
    )
    writes = {name: with_cells(file.content, merged)}
    return Step(file.given, "carried", [note] if kept else [], writes)


def _plan_module(name: str, theirs: bytes, file: CourseFile, before: Given) -> Step:
    step, starter, tasks = Step(file.given), as_text(file.content), file.given.parts
    content, added = with_missing_exercises(theirs, starter, file.exercises)
    if before.digest != file.given.digest:
        # By content, since an exercise may have a new number.
        changed = [e for e in tasks if tasks[e] not in before.parts.values() and e not in added]
        which = f" for {', '.join(changed)}" if changed else ""
        beside = name.replace(".py", "_new_starter.py")
        step.writes[beside] = file.content
        step.notes.append(
            f"{name}: the starter has changed{which}. Your code is kept. "
            f"If the lesson or a check surprises you, look at {beside}."
        )
    # Last, so that an interrupted step is planned again from the same module.
    if added:
        step.writes[name] = content
        step.notes.append(f"{name}: added {', '.join(added)} at the end.")
    return step
