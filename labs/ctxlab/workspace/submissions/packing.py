"""Pack a student's work into the one file that they hand in, and check what was packed."""

import io
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ctxlab.checks import Result, Setting, run_cell
from ctxlab.core.course import EDITION, GradedCell, Unit
from ctxlab.errors import UserError
from ctxlab.workspace.common.assignment import Assignment
from ctxlab.workspace.common.cells import read_cells, with_cells, without_outputs
from ctxlab.workspace.common.files import Files, folder_entries, read_all, write_tree, write_whole
from ctxlab.workspace.submissions.contents import (
    Contents,
    is_copy_of,
    is_notebook,
    is_source,
    read_contents,
)
from ctxlab.workspace.submissions.manifest import MANIFEST, Manifest
from ctxlab.workspace.submissions.portability import portability_problems
from ctxlab.workspace.submissions.unread import unread_work


@dataclass
class Submission:
    names: list[str]
    score: float
    warnings: list[str]


def submit(
    unit: Unit,
    folder: Path,
    target: Path,
    include: Sequence[Path] = (),
    on_result: Callable[[GradedCell, Result], None] = lambda *_: None,
) -> Submission:
    """Write the submission to `target`. `include` names more files or folders to pack."""
    assignment = Assignment.of_unit(unit)
    files = {entry.path: entry for entry in folder_entries(folder)}
    contents = read_contents(_candidates(files, assignment), assignment)
    if unit.stem not in contents.modules:
        raise UserError(f"There is no {unit.stem}.py in {folder}.")
    code = contents.code | read_all(contents.pictures | _included(files, folder, include))
    packed = code | _notebooks(files, contents, PurePosixPath(unit.notebook.name))

    results = {}
    with TemporaryDirectory(prefix="ctxlab-") as parent:
        write_tree(copy := Path(parent, "submission"), code)
        for cell in unit.graded_cells():
            results[cell] = run_cell(cell, Setting(copy))
            on_result(cell, results[cell])
    passed = [cell for cell in results if results[cell].passed]
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    manifest = Manifest(unit.name, EDITION, python, [cell.exercise for cell in passed])
    write_whole(target, _zipped({PurePosixPath(MANIFEST): manifest.as_json().encode()} | packed))

    warnings = [
        f"{cell.exercise} passes in your folder, but not from the packed file. If it uses a file "
        "that was not packed, name that with --include."
        for cell, result in results.items()
        if not (result.passed or result.unwritten) and run_cell(cell, Setting(folder)).passed
    ]
    warnings += [f"{problem} It may fail in grading." for problem in portability_problems(code)]
    contents.unused = {path: entry for path, entry in files.items() if is_source(path)}
    failed = [cell.exercise for cell in results if cell not in passed and not cell.is_optional]
    warnings += [note.text for note in unread_work(contents, assignment, failed)]
    warnings += _warnings_on_files(contents, unit)
    return Submission([*map(str, packed)], sum(cell.points for cell in passed), warnings)


def _candidates(files: Files, assignment: Assignment) -> Files:
    """In a working folder, a module that has been worked on leaves no doubt about its copies."""
    paths = [PurePosixPath(f"{stem}.py") for stem in assignment.modules]
    worked = [path for path in paths if path in files]
    worked = [path for path in worked if not assignment.is_starter(files[path].read())]
    return {
        path: entry
        for path, entry in files.items()
        if not any(path != module and is_copy_of(module.name, path) for module in worked)
        and not (is_notebook(path) and len(path.parts) > 1)
        and path.name != MANIFEST
    }


def _included(files: Files, folder: Path, include: Sequence[Path]) -> Files:
    chosen: Files = {}
    for named in include:
        whole = (named if named.exists() else folder / named).resolve()
        found = {p: e for p, e in files.items() if (folder.resolve() / p).is_relative_to(whole)}
        if not found:
            raise UserError(f"{named} is not among the files in {folder}.")
        chosen |= found
    return {p: e for p, e in chosen.items() if not p.name.endswith("_submission.zip")}


def _notebooks(files: Files, contents: Contents, own: PurePosixPath) -> dict[PurePosixPath, bytes]:
    """The unit's notebook and, if that lacks an answer, each copy that has any."""
    chosen = [own] if own in files else []
    if own not in contents.notebooks or not all(contents.notebooks[own].answers.values()):
        chosen += [
            path for path, found in contents.notebooks.items() if any(found.answers.values())
        ]
    packed = {}
    for path in chosen:
        # Outputs are not graded, and may show the student's own logs.
        content = files[path].read()
        packed[path] = with_cells(content, [*map(without_outputs, read_cells(content, str(path)))])
    return packed


def _zipped(files: dict[PurePosixPath, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(str(path), content)
    return buffer.getvalue()


def _warnings_on_files(contents: Contents, unit: Unit) -> Iterator[str]:
    for stem, path in contents.modules.items():
        if str(path) != f"{stem}.py":
            yield f"{path} is packed as {stem}.py, since that file is untouched or missing."
    answers = (contents.answers or {}).values()
    if not contents.notebooks:
        yield f"There is no {unit.notebook.name} here, so you hand in no written answers."
    elif empty := [str(number) for number, answer in enumerate(answers, 1) if not answer]:
        yield (
            f"There is no answer to written question {' or '.join(empty)}. If you wrote one, "
            "save the notebook and run this again."
        )
