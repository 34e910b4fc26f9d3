"""A mark belongs to the right person, and to the assignment as it now is."""

import resource
import shutil
import subprocess
import sys
import zipfile

import pytest

from ctxlab.core.course import SOLUTIONS
from ctxlab.workspace.submissions.manifest import MANIFEST
from tests.grader.support import (
    FULL,
    MODEL_ANSWER,
    MODULE,
    NOTEBOOK,
    REFERENCE,
    UNTOUCHED,
    command,
    edit_source,
    environment,
    exported,
    feedback,
    hand_in,
    mark_answers,
    needs_confinement,
    notebook,
    run,
    sql,
    table,
    text_under,
    write,
    zipped,
)

pytestmark = needs_confinement

SOLVED = {MODULE: REFERENCE, NOTEBOOK: notebook()}
BLANK = {MODULE: UNTOUCHED, NOTEBOOK: notebook(answer=None)}
DAY2 = {
    "day2_prompt.py": (SOLUTIONS / "day2_prompt.py").read_bytes(),
    "day2_prompt.ipynb": notebook(unit="day2"),
}


def moodle_download(path, **folders):
    files = {
        f"{folder}_assignsubmission_file/{name}": content
        for folder, work in folders.items()
        for name, content in work.items()
    }
    return write(path.parent, {path.name: zipped(files)}) / path.name


def worksheet(path, *people):
    """As Moodle's grading table writes it, for an assignment with groups or without."""
    group = ["Group"] * (len(people[0]) > 2)
    header = ["Identifier", '"Full name"', '"Email address"', "Status", *group, "Grade"]
    lines = [[*header, '"Maximum Grade"', '"Grade can be changed"', '"Feedback comments"']]
    for number, name, *team in people:
        email = f"{name.split()[0].lower()}@example.edu"
        lines.append([f"Participant {number}", name, email, "Submitted", *team, "", "26.00,Yes,"])
    return write(path.parent, {path.name: "\ufeff" + "\n".join(map(",".join, lines))}) / path.name


def filled(root, assignment, sheet):
    command("ctxgrade", "export", root, assignment, "--moodle", sheet)
    rows = table(sheet.with_name(f"{sheet.stem}-filled.csv").read_text(encoding="utf-8"))
    return {row[1]: row[-4] for row in rows[1:]}


@pytest.mark.slow
def test_moodle_s_groups_and_people_are_matched_through_the_worksheets(new_class, tmp_path):
    root = new_class()
    run(root, moodle_download(tmp_path / "1.zip", **{"Team A_3": SOLVED, "Default group": BLANK}))
    rows, _ = run(root, moodle_download(tmp_path / "2.zip", **{"Bo Li_3": DAY2}), assignment="day2")
    assert list(rows) == ["Bo Li_3"], "a number from another assignment says nothing"
    mark_answers(root)

    teams = [(1, "Ada Obi", "Team_A"), (2, "Bo Li", "Team_A"), (3, "Cy Roy", "Team B")]
    sheet = worksheet(tmp_path / "1.csv", *teams, (4, "Di Fox", "Default group"))
    expected = {"Ada Obi": "23.00", "Bo Li": "23.00", "Cy Roy": "", "Di Fox": "0.00"}
    assert filled(root, "day1", sheet) == expected
    with zipfile.ZipFile(tmp_path / "day1-feedback.zip") as archive:
        assert archive.namelist() == [
            "Di Fox_4_assignsubmission_file/Default group-day1-feedback.html",
            "Ada Obi_1_assignsubmission_file/Team A_3-day1-feedback.html",
            "Bo Li_2_assignsubmission_file/Team A_3-day1-feedback.html",
        ]
        assert b"23 of 26" in archive.read(archive.namelist()[1])

    assert "Export day2 with --moodle first" in exported(root)[1]
    assert not (root / "grades-totals.csv").exists(), "Bo would be two people."
    filled(root, "day2", worksheet(tmp_path / "2.csv", (3, "Bo Li"), (9, "Ada Obi")))
    day2 = float(exported(root)[0]["Bo Li_3"])
    header, *people = table((root / "grades-totals.csv").read_text(encoding="utf-8"))
    assert header[:5] == ["student", "name", "day1", "day2", "total"]
    assert [row[:5] for row in people] == [
        ["ada@example.edu", "Ada Obi", "23", "", "23"],
        ["bo@example.edu", "Bo Li", "23", f"{day2:g}", f"{23 + day2:g}"],
        ["di@example.edu", "Di Fox", "0", "", "0"],
    ]


def test_another_day_s_download_is_refused_before_anything_changes(graded_class, tmp_path):
    root = graded_class
    # A day's module may bring an earlier one with it.
    day5 = {"s.zip": zipped({MANIFEST: '{"format": 1, "unit": "day5"}', MODULE: UNTOUCHED})}
    wrong = moodle_download(tmp_path / "5.zip", Ada_1=day5, Bo_2=day5, Cy_3=BLANK)
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    assert "work for day5" in command("ctxgrade", "run", root, "day1", wrong, code=2).stderr
    assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before


def test_a_change_of_points_reaches_everybody(graded_class, tmp_path):
    root = graded_class
    mark_answers(root, 2)

    def change_points(named, cells):
        named["check-1-1"]["metadata"]["nbgrader"]["points"] = 13
        named["three-agents"]["metadata"]["nbgrader"]["points"] = 1
        named["large-window"]["metadata"]["nbgrader"]["points"] = 4

    edit_source(root, change_points)
    command("nbgrader", "generate_assignment", "day1", "--force", cwd=root)
    assert exported(root)[0] == {"ada": ""}

    rows, summary = run(root, moodle_download(tmp_path / "second.zip", Bo_2=SOLVED))
    assert [row["score"] for row in rows.values()] == [FULL + 10] * 2
    assert "mark of 2, now out of 1" in summary and "mark of 2, now out of 4" in summary
    assert "not marked yet / 1" in feedback(root, "ada")
    command("ctxgrade", "accept", root, "day1", "ada")
    summary = run(root)[1]
    assert "question 1 is marked above its maximum" in summary and "Nobody needs a look" in summary
    assert exported(root)[0]["ada"] == str(30 + 1 + 2 + 2)


def test_feedback_does_not_show_the_old_mark_of_a_changed_answer(graded_class):
    root = graded_class
    mark_answers(root, 2)
    hand_in(root, "ada", {NOTEBOOK: notebook("Second thoughts.")})
    run(root)
    page = feedback(root, "ada")
    assert "20 of 26 so far" in page and "2 / 2" not in page


def test_a_late_penalty_of_everything_takes_marks_that_are_given_later(graded_class):
    root = graded_class
    hand_in(root, "ada", {"timestamp.txt": "2030-01-02 09:00:00 UTC"})
    sql(root, "update assignment set duedate = '2030-01-01 00:00:00.000000'")
    with (root / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    run(root)
    mark_answers(root, 2)
    assert exported(root, "day1")[0] == {"ada": "0"}
    mark_answers(root, 1)
    command("nbgrader", "generate_feedback", "day1", "--force", cwd=root)
    assert ": 0 of 26" in feedback(root, "ada") and "−23" in feedback(root, "ada")


@pytest.mark.slow
def test_a_class_may_have_brackets_in_its_path(new_class, tmp_path):
    root = shutil.copytree(new_class(), tmp_path / "CS 101 [2027]" / "class")
    source = root / "source" / "day1"
    write(source, {f".ipynb_checkpoints/{NOTEBOOK}": (source / NOTEBOOK).read_bytes()})
    shutil.rmtree(root / "ctxgrade" / "masters")
    hand_in(root, "ada", SOLVED)
    assert run(root)[0]["ada"]["score"] == FULL
    for step in ("generate_assignment", "autograde"):
        command("nbgrader", step, "day1", "--force", cwd=root)
    assert MODEL_ANSWER not in text_under(root / "release")


@pytest.mark.slow
def test_a_disk_that_takes_no_more_gets_one_message(new_class):
    root = new_class()
    hand_in(root, "ada", SOLVED)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))

    # Unconfined, since only the grader's own files are meant to fail.
    arguments = [sys.executable, "-B", "-m", "ctxgrade", "run", root, "day1", "--unconfined"]
    done = subprocess.run(
        arguments, env=environment(), preexec_fn=limit_files, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert done.stderr.startswith("Error: ")
    assert run(root)[0]["ada"]["score"] == FULL
