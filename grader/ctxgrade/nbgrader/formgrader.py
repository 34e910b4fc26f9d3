"""A plug-in for formgrader's marking page."""

from pathlib import Path
from typing import Any

from nbformat import from_dict
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor

from ctxgrade.classroom.master import is_course_notebook
from ctxgrade.classroom.private import mark_scheme
from ctxgrade.reports.marking_notebook import model_answer_cell
from ctxlab.workspace.common.cells import grade_id, is_answer, read_cells, source_of
from ctxlab.workspace.submissions.answers import with_images


class ShowModelAnswers(NbGraderPreprocessor):
    """Adds model answers and mark schemes as the page is drawn, so no student's file has them."""

    def preprocess(self, nb: Any, resources: Any) -> Any:
        if "submission_id" in resources and is_course_notebook(resources["notebook_id"]):
            folders = CourseDirectory(config=self.config)
            folder = folders.format_path(folders.source_directory, ".", resources["assignment_id"])
            source = Path(folder, f"{resources['notebook_id']}.ipynb")
            cells = read_cells(source.read_bytes(), source.name)
            images: dict[str, str] = {}
            guidance = {}
            for above, cell in zip([{}, *cells], cells, strict=False):
                own = source_of(cell) if is_answer(cell) else mark_scheme(cell)
                scheme = "" if grade_id(above) else with_images(mark_scheme(above), above, images)
                guidance[grade_id(cell)] = f"{with_images(own, cell, images)}\n\n{scheme}".strip()
            for place, cell in reversed(list(enumerate(nb.cells))):
                if grade_id(cell) and (text := guidance.get(grade_id(cell))):
                    nb.cells.insert(place + 1, from_dict(model_answer_cell(text, images)))
        return nb, resources
