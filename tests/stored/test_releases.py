"""Working folders, submissions and marked classes that the releases really wrote (see make.py)."""

import json
import shutil
import zipfile
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

from ctxgrade.batch.update import update_class
from ctxgrade.classroom.folder import Classroom
from ctxgrade.classroom.master import Master
from ctxgrade.classroom.sources import source_files
from ctxgrade.marking.marker import Marker
from ctxlab.core.course import EDITION, STARTER, find_unit
from ctxlab.workspace.common.cells import grade_id, read_cells, source_of
from ctxlab.workspace.common.editions import other_editions
from ctxlab.workspace.updating.folder import course_files, prepare
from tests.grader.support import (
    MODULE,
    NOTEBOOK,
    REFERENCE,
    UNTOUCHED,
    command,
    edit_notebook,
    exported,
    extend,
    feedback,
    grades,
    hand_in,
    marker_sees,
    needs_confinement,
    notebook,
    run,
    sql,
    table,
    text_under,
    write,
    zipped,
)
from tests.stored.interruptions import files_in, killed_at_each_write

OTHER = {1: 2, 2: 1}
"""Di and Ed handed in work from the other release."""
ADA, BO, CY, DI, ED = "Ada Obi_11", "Bo Li_12", "Cy Roy_13", "Di Fox_14", "Ed Wu_15"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    shutil.unpack_archive(Path(__file__).with_name("releases.tar.xz"), folder)
    return folder


@pytest.fixture(params=[1, 2])
def edition(request):
    return request.param


@pytest.fixture
def stored(archive, edition, tmp_path):
    return shutil.copytree(archive / str(edition), tmp_path / "stored")


def test_a_working_folder_is_brought_up_to_date(stored):
    work = stored / "work"
    before = {path.name: path.read_bytes() for path in work.iterdir() if path.is_file()}
    said = command("ctxlab", "start", "--no-launch", cwd=stored).stdout
    assert f"with your answers and your own cells: {NOTEBOOK}" in said and said.count("\n") < 9

    assert (work / MODULE).read_bytes().startswith(before[MODULE])
    sources = [source_of(cell) for cell in read_cells((work / NOTEBOOK).read_bytes(), NOTEBOOK)]
    assert {"My answer to large-window.", "my_own = 1"} <= {*sources}
    assert sum("My answer to " in source for source in sources) == 3
    for name, file in course_files(solutions=False).items():
        assert name in (MODULE, NOTEBOOK) or (work / name).read_bytes() == file.content
    [backup] = work.glob("before-update-*")
    for name, content in before.items():
        assert content == (backup / name if (backup / name).exists() else work / name).read_bytes()


def test_a_note_in_every_cell_of_the_lesson_survives(stored, edition):
    notes = []

    def annotate(_, cells):
        for number, cell in enumerate(cells):
            notes.append(f"# My note {number}.")
            extend(cell, notes[-1])

    edit_notebook(stored / "work" / NOTEBOOK, annotate)
    said = " ".join(prepare(stored / "work").notes)
    cells = read_cells((stored / "work" / NOTEBOOK).read_bytes(), NOTEBOOK)
    text = "\n".join(map(source_of, cells))
    assert [note for note in notes if text.count(note) != 1] == []
    assert f"dropped {text.count('From your earlier notebook')} of the cells" in said
    new = read_cells(notebook(answer=None).encode(), NOTEBOOK)
    assert [*filter(None, map(grade_id, cells))] == [*filter(None, map(grade_id, new))]


def test_an_update_that_is_killed_at_any_write_ends_as_a_clean_one_does(stored, monkeypatch):
    # Day 1 is merged, added to and given a new starter. The others are replaced or copied.
    names = (NOTEBOOK, MODULE, "day2_prompt.py", "day5_cost.ipynb")
    files = {name: file for name, file in course_files(False).items() if name in names}
    monkeypatch.setattr("ctxlab.workspace.updating.folder.course_files", lambda *_: files)
    write(stored / "work", {MODULE: "def profile(): 'Mine.'\n"})
    clean = shutil.copytree(stored / "work", stored / "clean")
    expected = prepare(clean)
    assert b"My answer to" in (clean / NOTEBOOK).read_bytes() and expected.carried

    kills = 0
    for work in killed_at_each_write(prepare, stored / "work"):
        is_done = files_in(work) == files_in(clean)
        changes, kills = prepare(work), kills + 1
        assert files_in(work) == files_in(clean), f"killed at write {kills}"
        assert is_done or (changes.carried, changes.notes) == (expected.carried, expected.notes)
    assert kills > 30


def test_each_released_file_is_recognised_alone(archive, edition):
    folder = archive / str(edition)
    for path in [*folder.glob("work/*.py"), *folder.glob("solved/*.py")]:
        module = [path.read_text("utf-8").replace("\n", "\r\n")]
        assert edition in other_editions(EDITION, module, [], []), path.name
        assert other_editions(edition, module, [], []) == []
    for path in [*folder.glob("*/*.ipynb"), *folder.glob("class/release/*/*.ipynb")]:
        assert other_editions(EDITION, ["x = 1"], [path.read_bytes()], []) == [edition]


def test_today_s_files_say_their_edition(edition):
    for path in STARTER.glob("*.py"):
        assert other_editions(edition, [path.read_text("utf-8")], [], []) == [EDITION]
    assert other_editions(edition, [], [notebook().encode()], []) == [EDITION]
    assert other_editions(edition, [], [], [EDITION]) == [EDITION]
    as_in_the_course = find_unit("day1").notebook.read_bytes()
    assert other_editions(EDITION, [UNTOUCHED], [as_in_the_course], []) == []


@needs_confinement
def test_earlier_work_is_graded_and_the_instructor_is_told(archive, new_class):
    root = new_class()
    for edition in "12":
        work = archive / edition / "work"
        hand_in(root, f"zip-{edition}", {"a.zip": (work / "day1_submission.zip").read_bytes()})
        hand_in(root, f"loose-{edition}", {n: (work / n).read_bytes() for n in (MODULE, NOTEBOOK)})
    still_right = REFERENCE.replace(f"edition {EDITION}", "edition 2")
    hand_in(root, "full-2", {MODULE: still_right, NOTEBOOK: notebook()})
    rows, summary = run(root)
    for student, row in rows.items():
        assert row["status"] == ("graded" if student == "full-2" else "review") and row["score"] > 0
        assert f"Written for edition {student[-1]} " in marker_sees(root, student)
    assert "full-2: Written for edition 2" in summary
    assert "My answer to large-window." in feedback(root, "zip-1")
    shown = marker_sees(root, "zip-1")
    assert "My answer to four-blocks." in shown, "its question is gone, but the marker sees it"
    assert "under no question" not in summary, "the old lesson is not the student's writing"


@needs_confinement
def test_full_marks_in_the_first_day_5_are_not_a_silent_low_mark(archive, new_class, tmp_path):
    unit, solved = find_unit("day5"), archive / "1" / "solved"
    names = ("day5_cost.py", "capstone.py", "day5_cost.ipynb")
    folder = write(tmp_path, {name: (solved / name).read_bytes() for name in names})
    master = Master(unit.name, unit.stem, json.loads(notebook(unit="day5"))["cells"], "", EDITION)
    with closing(Marker.for_class(Classroom(new_class()), master, unconfined=False)) as marker:
        outcome = marker.mark(folder)
    assert outcome.status == "review" and outcome.notes[0].startswith("Written for edition 1 ")
    lost = {name for name, verdict in outcome.verdicts.items() if verdict.score < verdict.points}
    assert lost and lost <= set(outcome.in_doubt)


def test_a_marked_assignment_is_frozen_and_everything_but_its_checks_works(stored, edition):
    root = stored / "class"
    outcomes = text_under(root / "ctxgrade" / "outcomes")
    command("nbgrader", "export", "--to=theirs.csv", cwd=root)
    theirs = {row[3]: row[9] for row in table((root / "theirs.csv").read_text()) if "day1" in row}
    scores, said = exported(root)
    assert scores == theirs == {ADA: "21.5", BO: "24.5", CY: "", DI: "", ED: ""}
    assert f"{CY} (day1)" in said, "the first edition gave 0 for a missing module"
    rows, summary = run(root)
    assert [row["status"] for row in rows.values()] == ["graded"] * 2 + ["review"] * 3
    assert summary.count(f"edition {OTHER[edition]} of the course, and this assignment is") == 2
    if edition == 1:
        sql(root, "update grade set needs_manual_grade = 0")  # As that edition's `run` does.
        assert exported(root)[0] == scores
    command("ctxgrade", "accept", root, "day1", CY, DI, ED)

    before, (again, summary) = grades(root), run(root, stored / "download.zip", "--force")
    assert [row["score"] for row in again.values()] == [row["score"] for row in rows.values()]
    assert "frozen" in summary and "Nobody needs a look" in summary and grades(root) == before
    for step in ("generate_assignment", "autograde"):
        assert "frozen" in command("nbgrader", step, "day1", "--force", cwd=root, code=1).stderr
    assert "frozen" in command("ctxgrade", "gradescope", root, "day1", code=2).stderr
    assert grades(root) == before and (root / "release" / "day1" / NOTEBOOK).exists()

    sql(root, "update grade set manual_score = 2 where manual_score = 1.5")
    command("nbgrader", "generate_feedback", "day1", "--force", cwd=root)
    page = feedback(root, ADA)
    assert "23 of 26" in page and "Give a number." in page and "My answer to large-window." in page
    header = "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed\n"
    sheet = write(stored, {"w.csv": f"{header}Participant 12,Bo Li,Submitted,,26.00,Yes"}) / "w.csv"
    command("ctxgrade", "export", root, "day1", "--moodle", sheet)
    assert table((stored / "w-filled.csv").read_text("utf-8"))[1][3] == "26.00"
    assert len(zipfile.ZipFile(stored / "day1-feedback.zip").namelist()) == 1
    command("ctxgrade", "report", root)
    assert "Submissions marked: 5." in (root / "report.html").read_text("utf-8")
    assert text_under(root / "ctxgrade" / "outcomes") == outcomes, "its own edition can read them"


def test_late_work_for_a_frozen_assignment_is_marked_by_hand(stored):
    root, fay = stored / "class", "Fay_16"
    # A frozen assignment may have exercises that the course has since removed.
    master = root / "ctxgrade" / "masters" / "day1.json"
    master.write_text(master.read_text().replace('check(\\"1.6', 'check(\\"1.99'))
    work = {MODULE: REFERENCE, NOTEBOOK: (stored / "work" / NOTEBOOK).read_bytes()}
    late = {f"{s}_assignsubmission_file/{name}": work[name] for s in (ADA, fay) for name in work}
    rows, summary = run(root, write(stored, {"late.zip": zipped(late)}) / "late.zip")
    assert {(rows[s]["status"], rows[s]["score"]) for s in (ADA, fay)} == {("review", None)}
    assert summary.count("Mark each exercise in formgrader") == 2
    shown = marker_sees(root, fay)
    assert "east_asian_width" in shown and "My answer to large-window." in shown
    assert grades(root)[fay]["check-1-1"] == (None, None, True)
    assert grades(root)[ADA]["check-1-1"] == (3, None, True), "the mark for her earlier work"
    assert exported(root)[0].items() >= {ADA: "", BO: "24.5", fay: ""}.items()

    said = command("ctxgrade", "accept", root, "day1", fay, code=2).stderr
    assert "Mark these in formgrader" in said and "Exercise 1.99" in said
    command("ctxgrade", "accept", root, "day1", ADA)
    sql(root, "update grade set manual_score = 2, needs_manual_grade = 0 where auto_score is null")
    cells = sum(manual is not None for _, manual, _ in grades(root)[fay].values())
    command("ctxgrade", "accept", root, "day1", fay)
    assert exported(root)[0].items() >= {ADA: "23", fay: str(2 * cells)}.items()
    row = run(root)[0][fay]
    assert (row["status"], row["score"]) == ("graded", 2 * (cells - 3))
    assert f"{2 * cells} of 26" in feedback(root, fay)


@needs_confinement
def test_assignments_without_submissions_are_updated(stored):
    root, starter = stored / "class", (STARTER / "day2_prompt.py").read_bytes()
    download = write(stored / "day2", {"ada/day2_prompt.py": starter})
    assert "ctxgrade update" in command("ctxgrade", "run", root, "day2", download, code=2).stderr
    day1 = text_under(root / "source" / "day1")

    said = command("ctxgrade", "update", root).stdout
    assert "day1 is frozen" in said and "Updated: day2, day3." in said and "Added: day4" in said
    assert text_under(root / "source" / "day1") == day1
    assert "# The instructor's note." in text_under(root / "ctxgrade" / "replaced" / "source")
    assert (root / "release" / "day2" / "day2_prompt.py").read_bytes() == starter
    assert Classroom(root).stored_master("day2").edition == EDITION
    assert "No assignment was changed" in command("ctxgrade", "update", root).stdout


def update(root):
    return list(update_class(Classroom(root)))


@pytest.mark.parametrize(
    ("edition", "generated"), [(1, False), pytest.param(2, True, marks=pytest.mark.slow)]
)
def test_a_class_update_that_is_killed_at_any_write_ends_as_a_clean_one_does(
    stored, generated, monkeypatch
):
    root = stored / "class"
    # Day 2 is replaced, and day 3 is added.
    for name in ("source/day1", "source/day3", "submitted", "autograded", "feedback"):
        shutil.rmtree(root / name)
    if not generated:
        Classroom(root).master_path("day2").unlink()
    monkeypatch.setattr("ctxgrade.classroom.folder.units", lambda: [find_unit("day3")])
    monkeypatch.setattr("ctxgrade.batch.update.source_files", cache(source_files))

    def state(root):
        cells = sql(root, "select name, type from base_cell order by 1, 2")
        return cells, {n: c for n, c in files_in(root).items() if n != "gradebook.db"}

    update(clean := shutil.copytree(root, stored / "clean"))
    kills = 0
    for killed in killed_at_each_write(update, root):
        update(killed)
        assert state(killed) == state(clean), f"killed at write {kills}"
        kills += 1
    assert kills > 20
