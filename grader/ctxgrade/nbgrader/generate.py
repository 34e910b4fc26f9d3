"""Plug-ins for `nbgrader generate_assignment`. Other notebooks are treated as nbgrader would."""

import json
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

from nbconvert.exporters import NotebookExporter
from nbformat import from_dict
from nbgrader.converters import NbGraderException
from nbgrader.preprocessors import InstantiateTests, NbGraderPreprocessor, SaveCells

from ctxgrade.classroom.master import Master, is_course_notebook
from ctxgrade.classroom.private import without_mark_scheme
from ctxgrade.nbgrader.course import Course
from ctxgrade.starters import BEGIN, strip_solutions
from ctxlab.core.course import EDITION, SOLUTIONS
from ctxlab.errors import UserError
from ctxlab.workspace.common.cells import read_cells, source_of
from ctxlab.workspace.common.files import write_whole
from ctxlab.workspace.submissions.contents import IMAGE_LINK


def is_ours(resources: Any) -> bool:
    return is_course_notebook(resources["nbgrader"]["notebook"])


def skip_other_editions(converter: Any, course: Course) -> None:
    """Take them off a converter's list, before it deletes their folders or zeroes their marks."""
    reason = None
    for folder, notebooks in list(converter.assignments.items()):
        name = converter.init_single_notebook_resources(notebooks[0])["nbgrader"]["assignment"]
        if name in course.notebooks() and (reason := course.why_checks_cannot_run(name)):
            converter.log.warning(reason)
            del converter.assignments[folder]
    if not converter.assignments:
        raise NbGraderException(reason)


class InstantiateOnReference(InstantiateTests):
    """Takes the values of `### AUTOTEST` lines from the reference, as `source/` has starters."""

    def preprocess(self, nb: Any, resources: Any) -> Any:
        if not is_ours(resources):
            return super().preprocess(nb, resources)
        # A graded cell runs alone, so the lesson need not.
        cells = [cell for cell in nb.cells if self.autotest_delimiter in cell.source]
        part = from_dict({"metadata": nb.metadata})
        part.cells = cells
        with TemporaryDirectory() as folder:
            shutil.copytree(SOLUTIONS, folder, dirs_exist_ok=True)
            shutil.copy(self.autotest_filename, folder)
            super().preprocess(part, {**resources, "metadata": {"path": folder}})
        return nb, resources


class RemoveMarkSchemes(NbGraderPreprocessor):
    """From any cell, and with the images that only they or the model answers showed."""

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> Any:
        return from_dict(without_mark_scheme(cell)) if is_ours(resources) else cell, resources


class SaveMaster(SaveCells):
    """Takes a copy of the whole notebook while it still has its hidden tests."""

    def preprocess(self, nb: Any, resources: Any) -> Any:
        if is_ours(resources):
            names, cells = resources["nbgrader"], json.loads(json.dumps(nb.cells))
            master = Master(names["assignment"], names["notebook"], cells, "", EDITION)
            if not master.checks:
                raise UserError(f"{master.stem}.ipynb has no graded cell.")
            resources["master"] = master
        return super().preprocess(nb, resources)


class ReleaseExporter(NotebookExporter):
    """Cleans the files that nbgrader has copied, and stores the master once all has succeeded."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._course = Course.of_app(self.parent)
        skip_other_editions(self.parent, self._course)

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> Any:
        output, resources = super().from_filename(filename, resources, **kw)
        if master := resources.pop("master", None):
            release = self._course.folder("release", ".", master.assignment)
            for module in release.rglob("*.py"):
                if BEGIN in (source := module.read_text(encoding="utf-8-sig")):
                    write_whole(module, strip_solutions(source))
            for picture in _pictures(Path(filename).read_bytes()) - _pictures(output.encode()):
                if (release / picture).resolve().is_relative_to(release.resolve()):
                    (release / picture).unlink(missing_ok=True)
            starters = (release / f"{stem}.py" for stem in master.asked.modules)
            master.starters = [path.read_text("utf-8-sig") for path in starters if path.is_file()]
            master.source_digest = self._course.source_digest(master.assignment)
            master.save(self._course.classroom.master_path(master.assignment))
        return output, resources


def _pictures(notebook: bytes) -> set[str]:
    """The image files that a notebook shows."""
    text = "\n".join(map(source_of, read_cells(notebook, "The notebook")))
    return {unquote(link) for link in IMAGE_LINK.findall(text) if not re.match(r"\w+:", link)}
