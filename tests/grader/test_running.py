"""Running again: after a kill, a change, a manual mark, or a fault of the grader's."""

import pickle
import shutil
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from ctxgrade.classroom.folder import Classroom, create
from ctxgrade.classroom.master import Master
from ctxgrade.marking import marker as marking
from ctxlab.errors import UserError
from tests.grader.support import (
    FULL,
    MODULE,
    NOTEBOOK,
    REFERENCE,
    UNTOUCHED,
    command,
    environment,
    extend_check,
    feedback,
    grades,
    hand_in,
    mark_answers,
    needs_confinement,
    notebook,
    run,
    sql,
    write,
)


@pytest.mark.slow
@needs_confinement
def test_a_run_that_was_killed_halfway_ends_with_the_same_gradebook(new_class):
    whole, killed = new_class(), new_class()
    for number in range(10):
        module = UNTOUCHED if number % 2 else f"{REFERENCE}\nimport time; time.sleep(0.05)"
        hand_in(whole, f"s{number}", {MODULE: module, NOTEBOOK: notebook()})
    shutil.copytree(whole / "submitted", killed / "submitted")
    expected, _ = run(whole)

    arguments = [sys.executable, "-m", "ctxgrade", "run", killed, "day1", "--jobs", "2"]
    with subprocess.Popen(arguments, env=environment()) as grader:
        while len(list(killed.glob("ctxgrade/outcomes/day1/*.json"))) < 4:
            assert grader.poll() is None
            time.sleep(0.01)
        helpers = psutil.Process(grader.pid).children(recursive=True)
        grader.kill()
    assert len(grades(killed)) < 10
    deadline = time.monotonic() + 60
    while any(map(is_at_work, helpers)):
        assert time.monotonic() < deadline, "a process outlived the grader"
        time.sleep(0.05)

    rows, summary = run(killed)
    assert rows == expected and grades(killed) == grades(whole)
    assert "(0 unchanged)" not in summary
    assert all(feedback(killed, student) == feedback(whole, student) for student in rows)


def is_at_work(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@needs_confinement
def test_regrading_keeps_manual_marks_and_applies_late_penalties(graded_class):
    root = graded_class
    hand_in(root, "bo", {MODULE: REFERENCE, NOTEBOOK: notebook()})
    run(root)
    mark_answers(root)
    sql(root, "update comment set manual_comment = 'Say why.'")
    marked = grades(root)

    assert "(2 unchanged)" in run(root)[1]
    assert grades(root) == marked
    assert "23 of 26" in feedback(root, "ada")

    extend_check(root, "check-1-4", '    assert found["input_tokens"] > 0')
    hand_in(
        root,
        "bo",
        {NOTEBOOK: notebook("A new answer."), "timestamp.txt": "2030-01-02 09:00:00 UTC"},
    )
    sql(root, "update assignment set duedate = '2030-01-01 00:00:00.000000'")
    with (root / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    rows, summary = run(root)
    assert "(0 unchanged)" in summary and "Written question 1 has changed" in summary
    assert [row["status"] for row in rows.values()] == ["graded", "review"]
    assert grades(root)["ada"] == marked["ada"]
    assert grades(root)["bo"]["three-agents"] == (None, 1, True)
    assert "Say why." in feedback(root, "bo") and ": 0 of 26 so far" in feedback(root, "bo")

    command("ctxgrade", "export", root)
    assert (root / "grades.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "assignment,student,autograded,written,late_penalty,score,max,unmarked",
        "day1,ada,20,3,0,23,26,0",
        "day1,bo,,,,,26,3",
    ]


@needs_confinement
def test_a_broken_check_records_no_mark(new_class):
    root = new_class()
    hand_in(root, "ada", {MODULE: REFERENCE})
    extend_check(root, "check-1-1", "    assert blokcs")
    done = command("ctxgrade", "run", root, "day1", code=2)
    assert "reference solution fails" in done.stderr and "blokcs" in done.stderr
    assert grades(root) == {}


@needs_confinement
def test_a_failure_of_isolation_is_not_the_student_s(new_class, tmp_path):
    classroom = Classroom(new_class())
    marker = marking.Marker.for_class(classroom, Master.load(classroom.master_path("day1")), False)
    marker.close()
    outcome = marker.mark(write(tmp_path, {MODULE: REFERENCE}))
    assert (outcome.status, outcome.score) == ("error", None)


@needs_confinement
def test_the_sdk_is_loaded_once_for_those_who_import_it(new_class, tmp_path):
    classroom = Classroom(new_class())
    marker = marking.Marker.for_class(classroom, Master.load(classroom.master_path("day1")), False)
    with closing(marker):
        for imports in (False, True):
            start = "import sys\nprint('anthropic' in sys.modules)\n"
            code = start + ("import anthropic\n" if imports else "") + REFERENCE
            outcome = marker.mark(write(tmp_path, {MODULE: code}))
            assert outcome.score == FULL
            assert outcome.verdicts["check-1-1"].text.endswith(str(imports))


def test_a_marker_can_be_sent_to_a_checker_where_there_is_no_fork(new_class, tmp_path):
    classroom = Classroom(new_class())
    marker = marking.Marker.for_class(classroom, Master.load(classroom.master_path("day1")), True)
    sent = pickle.loads(pickle.dumps(marker))
    assert sent.mark(write(tmp_path, {MODULE: REFERENCE})).score == FULL


def test_a_system_that_cannot_confine_code_refuses(new_class, monkeypatch):
    classroom = Classroom(new_class())
    monkeypatch.setattr(marking, "obstacle", lambda: "it is not Linux")
    with pytest.raises(UserError, match=r"not Linux.*--unconfined"):
        marking.Marker.for_class(classroom, Master.load(classroom.master_path("day1")), False)


def test_unconfined_grading_is_recorded_in_the_report(new_class):
    root = new_class()
    hand_in(root, "ada", {MODULE: REFERENCE})
    assert run(root, "--unconfined")[0]["ada"]["score"] == FULL
    command("ctxgrade", "report", root)
    assert "Graded unconfined: 1 of 1" in (root / "report.html").read_text()


def test_init_again_overwrites_nothing(new_class):
    root = new_class()
    extend_check(root, "check-1-1", "    assert blocks")
    shutil.rmtree(root / "source" / "day2")
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    assert create(root) == ["day2"]
    assert all(path.read_bytes() == content for path, content in before.items())
    assert (root / "ctxgrade" / "secret").stat().st_mode & 0o077 == 0


def test_a_class_from_a_later_release_is_refused(new_class):
    root = write(new_class(), {"ctxgrade/class.json": '{"format": 2}'})
    with pytest.raises(UserError, match="Upgrade"):
        Classroom(root)
