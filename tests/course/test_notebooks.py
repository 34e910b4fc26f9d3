"""What holds for every notebook."""

import re
from itertools import pairwise
from xml.etree import ElementTree

import nbformat
import pytest

from ctxlab.checks.exercise import exercises_of, find_exercise
from ctxlab.core.course import COURSE, SOLUTIONS, STARTER, units
from ctxlab.figures.diagram import DIAGRAMS
from ctxlab.workspace.common.assignment import Assignment
from ctxlab.workspace.common.definitions import imported_modules
from tests.notebooks import outputs, run_notebook, shown_text

pytestmark = pytest.mark.parametrize("unit", units(), ids=lambda unit: unit.name)


def read(unit):
    return nbformat.read(unit.notebook, as_version=4)


def source(unit, kind):
    return "\n".join(cell.source for cell in read(unit).cells if cell.cell_type == kind)


def test_it_is_stored_without_outputs(unit):
    nbformat.validate(read(unit))
    assert outputs(read(unit)) == []


def test_its_examples_fit_beside_the_editor(unit):
    examples = re.findall(r"(?ms)^ *(?:```|~~~)\w*\n(.*?)^ *(?:```|~~~)", source(unit, "markdown"))
    assert [line for text in examples for line in text.splitlines() if len(line) > 68] == []


def test_it_has_the_parts_of_a_lesson(unit):
    code = source(unit, "code")
    parts = [f'begin("{unit.name}")', "predict(", ".reveal(", f'score_card("{unit.name}")']
    if unit.name.startswith("day"):
        parts += [f'quiz("{unit.name}")', "own_transcript(", f"agent_so_far({unit.name[-1]})"]
        assert code.count("diagram(") >= 2
        assert code.count("explore(") >= 2
    assert [part for part in parts if part not in code] == []


def test_headings_agree_with_the_graded_cells(unit):
    heading = r"### Exercise (\S+): (.+)\n\n\*(\d+) minutes · (\d+) points"
    stated = re.findall(heading, source(unit, "markdown"))
    assert [(name, title, int(points)) for name, title, _, points in stated] == [
        (cell.exercise, find_exercise(cell.exercise).title, cell.points)
        for cell in unit.graded_cells()
    ]
    core = sum(int(minutes) for _, _, minutes, points in stated if int(points))
    assert core <= (150 if unit.name == unit.stem else 90)
    further = source(unit, "markdown").partition("\n## Going further\n")[2]
    assert [name for name, *_ in re.findall(heading, further)] == [
        cell.exercise for cell in unit.graded_cells() if cell.is_optional
    ]


def test_it_uses_plain_words(unit):
    exercises = exercises_of(unit.name)
    texts = [source(unit, "markdown"), source(unit, "code")]
    texts += [path.read_text("utf-8") for path in SOLUTIONS.glob(f"{unit.stem}.*")]
    texts += [text for e in exercises for text in (*e.hints, *(c.text for c in e.criteria))]
    # A question's id may hold one, since students' notebooks are matched by it.
    private = r"mend(s|ed)?|(?<!-)dear(er|est)?|ready.written|alive|rungs?|ailments?|desks?"
    assert not [found[0] for found in re.finditer(rf"(?i)\b({private})\b", "\n".join(texts))]


def test_its_diagrams_are_well_formed_and_described(unit):
    for name in re.findall(r'diagram\("([^"]+)"\)', source(unit, "code")):
        svg = ElementTree.parse(DIAGRAMS / f"{name}.svg").getroot()
        assert svg.get("role") == "img" and len(svg.get("aria-label")) > 80
        assert svg.get("viewBox").split()[2] == "400", "Wider drawings get too small to read."


def test_graded_cells_are_locked_and_written_questions_have_a_rubric(unit):
    marked = [cell for cell in read(unit).cells if "nbgrader" in cell.metadata]
    written = [cell for cell in marked if cell.metadata.nbgrader.solution]
    assert all(cell.metadata.nbgrader.locked for cell in marked if cell not in written)
    cells = read(unit).cells
    questions = [above for above, cell in pairwise(cells) if cell in written]
    assert all(cell.metadata == {"deletable": False, "editable": False} for cell in questions)
    assert [cell.source for cell in written] == ["YOUR ANSWER HERE"] * (
        1 if unit.name == unit.stem else 3
    )
    answers = (SOLUTIONS / f"{unit.stem}.md").read_text(encoding="utf-8")
    assert re.findall(r"(?m)^## (\S+)$", answers) == [c.metadata.nbgrader.grade_id for c in written]
    assert answers.count("**Rubric.**") == len(written)


def test_its_links_lead_to_course_files(unit):
    names = {path.name for folder in (COURSE, STARTER) for path in folder.rglob("*")}
    for link in re.findall(r"\]\((?!http|#)([^)]+)\)", source(unit, "markdown")):
        assert link in names if link.endswith(".py") else (unit.notebook.parent / link).exists()


@pytest.mark.slow
def test_run_all_reaches_the_score_card_before_any_code_is_written(unit, tmp_path):
    """The solved lessons run in the browser, and in the tests of live mode."""
    notebook = run_notebook(unit, tmp_path, solutions=False, env={"ANTHROPIC_API_KEY": "not-a-key"})
    text, most = shown_text(notebook), sum(cell.points for cell in unit.graded_cells())
    assert "Mock mode" in text and f"0 of {most} points" in text and "Finish exercise" in text
    for cell in notebook.cells:
        shown = shown_text(nbformat.v4.new_notebook(cells=[cell]))
        assert not ("Finish exercise" in shown and "does not pass yet (" in shown), shown


def test_it_imports_no_criteria_and_only_public_packages(unit):
    modules = (STARTER / f"{stem}.py" for stem in Assignment.of_unit(unit).modules)
    in_modules = {name for path in modules for name in imported_modules(path.read_text("utf-8"))}
    assert not any(name.startswith(("ctxlab.exercises", "ctxlab.seam")) for name in in_modules)
    public = "billing checks errors facts figures messages mock models notebook replay shop tokens"
    allowed = [
        *public.split(),
        "evaluation",
        "experiments",
        "policies",
        "transcripts",
        "words",
        f"kits.{unit.name}",
    ]
    imported = {name for name in imported_modules(source(unit, "code")) if "ctxlab" in name}
    assert imported <= {f"ctxlab.{name}" for name in allowed}
