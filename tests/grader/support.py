"""Classes and submissions for the grader's tests and benchmark."""

import csv
import io
import json
import multiprocessing
import os
import re
import sqlite3
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import closing
from textwrap import dedent

import pytest

from ctxgrade.isolation.sandbox import obstacle
from ctxlab.core.course import SOLUTIONS, STARTER, find_unit
from ctxlab.workspace.common.cells import grade_id, marks_of, source_of
from ctxlab.workspace.updating.folder import flat_notebook
from tests.commands import run_forked
from tests.wrong import as_a_student_s

multiprocessing.set_forkserver_preload(["tests.grader.warm_up"])

MODULE, NOTEBOOK = "day1_measure.py", "day1_measure.ipynb"
REFERENCE = as_a_student_s(SOLUTIONS / MODULE)
UNTOUCHED = (STARTER / MODULE).read_text(encoding="utf-8")
FULL = 20
ANSWER = "Results run away, as nothing limits them."
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlE"
    "QVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
MODEL_ANSWER = "Fitting is only the first test"

needs_confinement = pytest.mark.skipif(bool(obstacle()), reason=f"cannot confine: {obstacle()}")


def environment(**more):
    return os.environ | {"PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"} | more


def command(module, *args, cwd=None, code=0, env=None):
    # A forked process has imported its packages already, so it would not see another path.
    needs_new_python = "PYTHONPATH" in (env or {})
    args, env = [*map(str, args)], environment(**env or {})
    if needs_new_python:
        done = subprocess.run(
            [sys.executable, "-m", module, *args], cwd=cwd, env=env, capture_output=True, text=True
        )
    else:
        done = run_forked(module, args, cwd, env)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def run(root, *args, assignment="day1", jobs=1, **options):
    """`ctxgrade run`: each student's row, and the summary."""
    done = command(
        "ctxgrade", "run", root, assignment, *args, "--json", f"--jobs={jobs}", **options
    )
    return {row["student"]: row for row in json.loads(done.stdout)}, done.stderr


def said_of(student, summary):
    """The remarks and notes on one student."""
    name = re.escape(student)
    return "".join(re.findall(rf"(?m)^ .* {name}[,:].*|^  {name} \(.*\n(?:    .*\n)+", summary))


def reference_with(code):
    return f"{REFERENCE}\n\n{dedent(code)}"


def notebook(answer=ANSWER, edit=None, unit="day1"):
    """A student's notebook. `edit` gets its cells by grade_id, and the list of them all."""
    found = json.loads(flat_notebook(find_unit(unit).notebook))
    for cell in found["cells"]:
        if answer and marks_of(cell).get("solution"):
            cell["source"] = answer
    if edit:
        edit({grade_id(cell): cell for cell in found["cells"]}, found["cells"])
    return json.dumps(found, ensure_ascii=False, indent=1)


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def hand_in(root, student, files, assignment="day1"):
    write(root / "submitted" / student / assignment, files)


def edit_notebook(path, edit):
    """`edit` gets its cells by grade_id, and the list of them all."""
    found = json.loads(path.read_bytes())
    edit({grade_id(cell): cell for cell in found["cells"]}, found["cells"])
    path.write_text(json.dumps(found))


def edit_source(root, edit):
    """Change the class's day 1, as an instructor would."""
    edit_notebook(root / "source" / "day1" / NOTEBOOK, edit)


def extend(cell, lines):
    cell["source"] = f"{source_of(cell)}\n{lines}"


def extend_check(root, name, lines):
    edit_source(root, lambda named, _: extend(named[name], lines))


def question_of(name, named, cells):
    return cells[cells.index(named[name]) - 1]


def new_cell(kind, source):
    cell = {"cell_type": kind, "id": f"new-{len(source)}", "metadata": {}, "source": source}
    return cell | {"outputs": [], "execution_count": None} if kind == "code" else cell


def mark_answers(root, score=1):
    """Give each answer that waits for a marker this mark, as formgrader would."""
    statement = "update grade set manual_score = ?, needs_manual_grade = 0 where auto_score is null"
    sql(root, statement, score)


def table(text, delimiter=","):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff")), delimiter=delimiter))


def exported(root, *args):
    """`ctxgrade export`: each student's score, and what it said."""
    said = command("ctxgrade", "export", root, *args).stdout
    rows = table((root / "grades.csv").read_text(encoding="utf-8"))[1:]
    return {row[1]: row[5] for row in rows}, said


def sql(root, statement, *values):
    with closing(sqlite3.connect(root / "gradebook.db")) as connection, connection:
        return connection.execute(statement, values).fetchall()


def grades(root):
    """The gradebook, without its random ids: {student: {cell: (auto, manual, needs marking)}}."""
    found = {}
    for student, cell, *marks in sql(
        root,
        """select a.student_id, c.name, g.auto_score, g.manual_score, g.needs_manual_grade
        from grade g join base_cell c on c.id = g.cell_id
        join submitted_notebook n on n.id = g.notebook_id
        join submitted_assignment a on a.id = n.assignment_id""",
    ):
        found.setdefault(student, {})[cell] = tuple(marks)
    return found


def feedback(root, student):
    return (root / "feedback" / student / "day1" / "day1_measure.html").read_text(encoding="utf-8")


def marker_sees(root, student):
    return (root / "autograded" / student / "day1" / NOTEBOOK).read_text(encoding="utf-8")


def text_under(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in files)
