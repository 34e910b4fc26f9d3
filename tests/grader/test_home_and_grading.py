"""What passes `ctxlab submit` passes in grading, or the student and the instructor are told."""

import json
import subprocess
import sys
import zipfile
from pathlib import PurePosixPath

import pytest

from ctxlab.core.course import EDITION
from ctxlab.seam.session import Lab, Session
from ctxlab.workspace.submissions.manifest import MANIFEST
from ctxlab.workspace.submissions.portability import portability_problems
from tests.grader.support import (
    FULL,
    MODULE,
    NOTEBOOK,
    REFERENCE,
    UNTOUCHED,
    command,
    hand_in,
    needs_confinement,
    notebook,
    reference_with,
    run,
    write,
    zipped,
)

BESIDE = "import pathlib, sys\nHERE = pathlib.Path(__file__).parent\n"


def using(lines, before=""):
    """The reference, with an `add_up` that needs these lines to run."""
    body = "".join(f"    {line}\n" for line in lines.splitlines())
    return reference_with(f"{before}\n_real = add_up\ndef add_up(*a):\n{body}    return _real(*a)")


PACKED = {
    "helpers": {
        MODULE: using(
            "from lib.sums import ONE\nimport utils, utils2\nhelpers.ONE",
            "try: import helpers\nexcept ImportError: pass",
        ),
        "lib/sums.py": "ONE = 1",
        "helpers.py": "ONE = 1",
        "utils.py": "a=1",
        "utils2.py": "b=2",
    },
    "beside-the-module": {
        MODULE: using(
            "import sums\n(HERE / 'data' / 'a.json').read_text()",
            BESIDE + "sys.path.append(str(HERE / 'lib'))",
        ),
        "lib/sums.py": "import more",
        "more.py": "",
        "data/a.json": "",
    },
    "renamed": {
        MODULE: UNTOUCHED,
        NOTEBOOK: notebook(answer=None),
        "day1_measure_mine.py": REFERENCE,
        "day1_measure_mine.ipynb": notebook(),
    },
    "has-copies": {MODULE: REFERENCE, f"old/{MODULE}": "x = 1", "day1_measure-Copy1.py": "x = 2"},
}


def submit(folder, files, *options, env=None):
    write(folder, {NOTEBOOK: notebook(), "data/private.json": "", "diary.py": ""} | files)
    said = command("ctxlab", "submit", "day1", *options, cwd=folder, env=env).stdout
    return said, folder / "day1_submission.zip"


@needs_confinement
def test_helpers_and_data_are_packed_and_graded(new_class, tmp_path):
    root = new_class()
    for student, files in PACKED.items():
        said, upload = submit(tmp_path / student, files)
        assert "20 of 20 points" in said and "empty" not in said
        assert not {"diary.py", "data/private.json"} & set(zipfile.ZipFile(upload).namelist())
        hand_in(root, student, {upload.name: upload.read_bytes()})
        hand_in(root, f"{student}-loose", {NOTEBOOK: notebook()} | files)
    rows, summary = run(root)
    assert rows.pop("has-copies-loose")["status"] == "ambiguous"
    assert {(row["score"], row["status"]) for row in rows.values()} == {(FULL, "graded")}, summary


def test_the_score_is_that_of_the_packed_file(tmp_path):
    files = {MODULE: using("(HERE / ('a' + '.txt')).read_text()", BESIDE), "a.txt": ""}
    said, _ = submit(tmp_path, files)
    assert "17 of 20 points" in said and "1.4 passes in your folder" in said
    said, _ = submit(tmp_path, files, "--include", "a.txt")
    assert "20 of 20 points" in said and "Warning" not in said


@pytest.mark.slow
@needs_confinement
def test_what_works_only_at_home_is_said_first_and_goes_to_the_instructor(new_class, tmp_path):
    root, site = new_class(), write(tmp_path / "site", {"only_at_home.py": "", "a.txt": ""})
    cases = {
        "package": ("import only_at_home", "imports only_at_home, which is not installed"),
        "pool": ("import multiprocessing; multiprocessing.Pool(1).close()", "pool of processes"),
        "path": (f"open({str(site / 'a.txt')!r}).close()", "only your computer has"),
    }
    for student, (line, warning) in cases.items():
        files, env = {MODULE: using(line)}, {"PYTHONPATH": str(site)}
        said, upload = submit(tmp_path / student, files, env=env)
        assert "20 of 20 points" in said and warning in said
        hand_in(root, student, {upload.name: upload.read_bytes()})
    manifest = {
        "format": 1,
        "unit": "day1",
        "edition": EDITION,
        "python": "3.99",
        "passed": ["1.4"],
    }
    module = REFERENCE.replace("    sizes =", "    a = $newer\n    sizes =")
    newer = {MODULE: module, NOTEBOOK: notebook(), MANIFEST: json.dumps(manifest)}
    hand_in(root, "syntax", {"day1_submission.zip": zipped(newer)})
    rows, summary = run(root)
    assert {row["status"] for row in rows.values()} == {"review"}
    assert summary.count("1.4: Passed the public cases in `ctxlab submit`, but not here.") == 4
    assert "They ran Python 3.99" in summary


def test_the_course_s_own_libraries_need_no_warning():
    code = {PurePosixPath(MODULE): b"import numpy, yaml, ctxlab.tokens, sqlite3, pytest"}
    [problem] = portability_problems(code)
    assert "imports pytest" in problem


@needs_confinement
def test_a_check_that_was_stopped_is_run_again(graded_class):
    stored = graded_class / "ctxgrade" / "outcomes" / "day1" / "ada.json"
    outcome = json.loads(stored.read_bytes())
    outcome["verdicts"]["check-1-4"] |= {"passed": False, "trouble": "Still running."}
    stored.write_text(json.dumps(outcome))
    row = run(graded_class)[0]["ada"]
    assert row == {"student": "ada", "score": FULL, "max": FULL, "status": "graded"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs sched_setaffinity")
def test_a_thread_is_not_charged_for_waiting_on_a_busy_machine(tmp_path):
    on_one_core = "import os; os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})\n"
    module = f"""{on_one_core}
import time
from concurrent.futures import ThreadPoolExecutor

def compute():
    while time.thread_time() < 0.4:
        pass

def work():
    start = time.monotonic()
    ThreadPoolExecutor().submit(compute).result()
    return time.monotonic() - start
"""
    write(tmp_path, {"mine.py": module})
    spin = [sys.executable, "-c", f"{on_one_core}print(flush=True)\nwhile True: pass"]
    rivals = [
        subprocess.Popen(spin, stdout=subprocess.PIPE, start_new_session=True) for _ in "1234"
    ]
    try:
        assert all(rival.stdout.readline() for rival in rivals)
        assert Lab(Session(tmp_path / "mine.py", tmp_path, time_limit=1)).work() > 1
    finally:
        for rival in rivals:
            rival.kill()
            rival.communicate()
