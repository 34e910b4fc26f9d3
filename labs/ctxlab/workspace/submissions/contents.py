"""Find the modules and the written answers among a student's files."""

import base64
import mimetypes
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import unquote

from ctxlab.core.course import unit_of, units
from ctxlab.errors import UserError
from ctxlab.workspace.common.assignment import Assignment, Exercises
from ctxlab.workspace.common.cells import read_cells, text_digest
from ctxlab.workspace.common.definitions import as_text, defined_names
from ctxlab.workspace.common.files import FileEntry, Files, read_all
from ctxlab.workspace.submissions.answers import Writing, read_writing
from ctxlab.workspace.submissions.dependencies import used_files
from ctxlab.workspace.submissions.manifest import Manifest, manifests_in
from ctxlab.workspace.submissions.notes import Note

_COPY_MARK = r"(?:[ _-]*(?:\(\d+\)|copy ?\d*|副本)|[ -]\d+)*"
IMAGE_LINK = re.compile(r"""(?:!\[[^\]\n]{0,200}\]\(|<img [^>\n]{0,200}src=["'])([^\s"')]+)""")


class Ambiguous(UserError):
    """Two files could be meant, so no mark is recorded."""


@dataclass
class Contents:
    modules: dict[str, PurePosixPath] = field(default_factory=dict)
    """The file that stands for each of the assignment's modules, by its stem."""
    code: dict[PurePosixPath, bytes] = field(default_factory=dict)
    """The folder in which the checks find the modules, with their helpers and data."""
    notebooks: dict[PurePosixPath, Writing] = field(default_factory=dict)
    answers: dict[str, str] | None = None
    """None where the notebook is there but cannot be read."""
    images: dict[str, str] = field(default_factory=dict)
    pictures: Files = field(default_factory=dict)
    """Image files that answers link to, by their path from the notebook."""
    unused: Files = field(default_factory=dict)
    manifest: Manifest | None = None
    notes: list[Note] = field(default_factory=list)

    @property
    def sources(self) -> dict[PurePosixPath, str]:
        return {path: as_text(code) for path, code in self.code.items() if path.suffix == ".py"}


def read_contents(files: Files, assignment: Assignment) -> Contents:
    manifests, contents = manifests_in(files), Contents()
    used = _read_code(files, assignment, manifests, contents)
    used |= _read_notebooks(files, assignment, contents)
    contents.unused = {path: entry for path, entry in files.items() if path not in used}
    return contents


def is_copy_of(name: str, path: PurePosixPath) -> bool:
    """`a.py` may arrive as `A (1).py`, `a-1.py`, `Copy of a.py` or `a.py.txt`."""
    stem, _, suffix = map(re.escape, name.lower().rpartition("."))
    pattern = rf"(?:copy of )?{stem}{_COPY_MARK}\.{suffix}(?:\.\w+)?"
    return re.fullmatch(pattern, path.name.lower()) is not None


def units_in(files: Files) -> set[str]:
    """The units that these files are work for, as far as their names and manifests say."""
    manifests = manifests_in(files)
    loose = (path for path in files if manifests.keys().isdisjoint(path.parents))
    named = {unit_of(path) for path in loose} | {found.unit for found in manifests.values()}
    return {unit.name for unit in units() if unit.name in named}


def is_source(path: PurePosixPath) -> bool:
    return path.name.lower().endswith((".py", ".py.txt"))


def is_notebook(path: PurePosixPath) -> bool:
    return ".ipynb" in path.name.lower()


def _read_code(
    files: Files, assignment: Assignment, manifests: dict[PurePosixPath, Manifest], into: Contents
) -> set[PurePosixPath]:
    sources = {path: entry for path, entry in files.items() if is_source(path)}

    def elsewhere(name: str) -> FileEntry | None:
        exact = {path: entry for path, entry in files.items() if path.name == name}
        copies = exact or {path: e for path, e in files.items() if is_copy_of(name, path)}
        return _only(name, copies, assignment)

    code: Files = {}
    packed: Files = {}
    for stem, exercises in assignment.modules.items():
        name = PurePosixPath(f"{stem}.py")
        if not (module := _find_module(name.name, exercises, sources, assignment, into.notes)):
            into.notes.append(Note(f"There is no {name} among the files handed in.", exercises))
            continue
        into.modules[stem], home = module.path, module.path.parent
        folder = {p.relative_to(home): e for p, e in files.items() if p.is_relative_to(home)}
        if home in manifests:
            into.manifest = manifests[home]
            packed |= {p: e for p, e in folder.items() if not is_notebook(p)}
        code |= used_files({name: module}, folder, elsewhere)
    code |= {PurePosixPath(f"{stem}.py"): files[path] for stem, path in into.modules.items()}
    # All that `ctxlab submit` packed is there, as it was when the student's checks ran.
    into.code = read_all(packed | code)
    return {entry.path for entry in code.values()}


def _find_module(
    name: str, exercises: Exercises, sources: Files, assignment: Assignment, notes: list[Note]
) -> FileEntry | None:
    """By its name; or else, if that file is untouched or absent, by what it defines."""
    named = {path: entry for path, entry in sources.items() if is_copy_of(name, path)}
    # A whole working folder may hold what `ctxlab submit` packed before the last edit.
    for packed in [path for path in named if path.parent.name.endswith("_submission.zip")]:
        loose = named.get(packed.parent.with_name(packed.name))
        if loose and not assignment.is_starter(loose.read()):
            if text_digest(loose.read()) != text_digest(named[packed].read()):
                text = f"{loose.path} was graded, and not the different copy in {packed.parent}."
                notes.append(Note(text, exercises))
            del named[packed]
    found = _only(name, named, assignment)
    if found and not assignment.is_starter(found.read()):
        return found
    names = {name for listed in exercises.values() for name in listed}
    renamed = {
        path: entry
        for path, entry in sources.items()
        if unit_of(path) in (None, assignment.name)
        and 2 * len(names & defined_names(as_text(entry.read()))) > len(names)
    }
    return _only(name, named | renamed, assignment)


def _only(name: str, candidates: Files, assignment: Assignment) -> FileEntry | None:
    """Copies that are the same, or are the untouched starter, leave no doubt."""
    worked = {
        text_digest(content): path
        for path, content in read_all(candidates).items()
        if not assignment.is_starter(content)
    }
    if len(worked) > 1:
        names = " and ".join(sorted(map(str, worked.values())))
        raise Ambiguous(f"{names} differ, and each could be {name}. Remove all but one.")
    return next((candidates[path] for path in worked.values() or candidates), None)


def _read_notebooks(files: Files, assignment: Assignment, into: Contents) -> set[PurePosixPath]:
    """Answers are marked by a person, so where notebooks differ the marker is shown them all."""
    paths = [p for p in files if is_notebook(p) and unit_of(p) in (None, assignment.name)]
    if not paths:
        into.notes.append(
            Note("There is no notebook, so there are no written answers.", answers=True)
        )
    versions: dict[str, dict[str, PurePosixPath]] = {
        name: {} for name in read_writing(assignment.cells, []).answers
    }
    damaged = []
    used = set(paths)
    for path in paths:
        try:
            writing = read_writing(assignment.cells, read_cells(files[path].read(), str(path)))
        except UserError as error:
            damaged.append((path, Note(f"{error} Mark its written answers by hand.", answers=True)))
            continue
        into.notebooks[path] = writing
        into.images |= writing.images
        for name, answer in writing.answers.items():
            if answer:
                versions[name].setdefault(answer, path)
                used |= _read_pictures(answer, path.parent, files, into)
    into.notes += [note for path, note in damaged if unit_of(path) or not all(versions.values())]
    if damaged and not any(versions.values()):
        return used
    into.answers = {}
    for name, found_in in versions.items():
        labelled = [f"From {path}:\n\n{answer}" for answer, path in found_in.items()]
        into.answers[name] = "\n\n".join(labelled if len(found_in) > 1 else found_in)
    if differing := sorted({str(p) for v in versions.values() if len(v) > 1 for p in v.values()}):
        into.notes.append(Note(f"{' and '.join(differing)} give different answers. All are shown."))
    return used


def _read_pictures(
    answer: str, folder: PurePosixPath, files: Files, into: Contents
) -> set[PurePosixPath]:
    found: Files = {}
    for address in IMAGE_LINK.findall(answer):
        path, kind = PurePosixPath(unquote(address)), mimetypes.guess_type(address)[0] or ""
        if kind.startswith("image/") and folder / path in files:
            found[path] = files[folder / path]
            [content] = read_all({path: found[path]}).values()
            into.images[address] = f"data:{kind};base64,{base64.b64encode(content).decode()}"
    into.pictures |= found
    return {entry.path for entry in found.values()}
