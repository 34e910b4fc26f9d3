"""`review` means that the mark may be too low, and is held until a person decides. Nothing else."""

import re
import shutil
from dataclasses import dataclass, field
from itertools import count

import pytest

from ctxlab.workspace.common.definitions import is_needed_by
from ctxlab.workspace.submissions.comments import possible_answers
from tests.grader.support import (
    ANSWER,
    FULL,
    MODULE,
    NOTEBOOK,
    REFERENCE,
    UNTOUCHED,
    command,
    exported,
    feedback,
    grades,
    marker_sees,
    needs_confinement,
    notebook,
    run,
    sql,
    table,
    write,
    zipped,
)

WRONG, BLANK = "check-1-2", "large-window"
README = "Run the notebook from top to bottom. I worked on this with Python 3.12."


@dataclass
class Student:
    habits: str
    to_decide: set[str] = field(default_factory=set)

    def has(self, habit):
        return habit in self.habits.split()

    @property
    def score(self):
        """What the module really earns here."""
        return 0 if self.has("unstarted") else FULL - 3 * (self.has("wrong") + self.has("needs-it"))

    def files(self):
        module = UNTOUCHED if self.has("unstarted") else REFERENCE
        for habit, old, new in [
            ("wrong", "math.ceil(", "int("),
            ("import", "import math\n", "import math\nimport only_at_home\n"),
            ("needs-it", "    sizes =", "    only_at_home.plot\n    sizes ="),
            ("comments", "def add_up", "# I had to read the lesson twice for this.\ndef add_up"),
            ("answers-in-module", "def add_up", f"# Question 2: {ANSWER}\n\n\ndef add_up"),
            ("windows", "\n", "\r\n"),
        ]:
            assert old in module or not self.has(habit)
            module = module.replace(old, new) if self.has(habit) else module
        blank = {"source": "YOUR ANSWER HERE"} if self.has("blank") else {}
        book = notebook(edit=lambda named, _: named[BLANK].update(blank))
        extras = {
            "pdf": {"chart.pdf": b"%PDF-1.7 \xff"},
            "screenshot": {"Screenshot 2027-03-01.png": b"\x89PNG"},
            "readme": {"README.md": README},
            "requirements": {"requirements.txt": "numpy\n"},
            "scratch": {"scratch.py": "print(2 + 2)\n", "data.csv": "a,b\n"},
            "copy": {"day1_measure (1).py": module},
        }
        files = {MODULE: module, NOTEBOOK: book}
        for habit in filter(self.has, extras):
            files |= extras[habit]
        return {"day1.zip": zipped(files)} if self.has("zip") else files


CLASS = [
    *map(Student, ["", "zip", "late", "late zip", "pdf", "late pdf", "readme zip", "screenshot"]),
    *map(Student, ["import", "copy windows", "scratch requirements zip", "wrong", "wrong late"]),
    *map(Student, ["wrong import", "wrong pdf", "wrong readme zip", "wrong scratch screenshot"]),
    *map(Student, ["wrong copy late", "blank", "blank late zip", "blank comments windows"]),
    *map(Student, ["blank wrong import", "blank requirements scratch", "answers-in-module"]),
    *map(Student, ["unstarted late", "unstarted blank"]),
    Student("blank pdf", {BLANK}),
    Student("blank wrong readme late", {BLANK}),
    Student("blank answers-in-module", {BLANK}),
    Student("wrong import needs-it", {"check-1-4"}),
]
BY_ID = {
    f"{'_'.join(s.habits.replace('-', '').split()) or 'tidy'}_{n}": s
    for n, s in enumerate(CLASS, 101)
}
HELD = {name for name, student in BY_ID.items() if student.to_decide}


@pytest.fixture(scope="module")
def graded(new_class, tmp_path_factory):
    files, attachments = {}, count(90001)
    for name, student in BY_ID.items():
        sender = re.sub(r"_(?=\d+$)", "_LATE_", name) if student.has("late") else name
        files |= {f"{sender}_{next(attachments)}_{n}": c for n, c in student.files().items()}
    download = write(tmp_path_factory.mktemp("canvas"), {"all.zip": zipped(files)}) / "all.zip"
    root = new_class()
    return root, *run(root, download)


@pytest.fixture
def root(graded, tmp_path):
    """A copy to change."""
    return shutil.copytree(graded[0], tmp_path / "class")


def named(habits):
    return next(name for name, student in BY_ID.items() if student.habits == habits)


@needs_confinement
def test_each_review_has_a_cell_to_decide_and_no_other_mark_is_too_low(graded):
    root, rows, summary = graded
    assert summary.count("To decide: Written question 2.") == 3
    assert len(rows) == 30 and f"To look at: {len(HELD)}\n" in summary
    for name, student in BY_ID.items():
        status = "review" if student.to_decide else "graded"
        assert (rows[name]["score"], rows[name]["status"]) == (student.score, status), name
        cells = grades(root)[name]
        assert {
            c for c, (auto, _, waits) in cells.items() if auto == 0 and waits
        } == student.to_decide
        assert (cells[BLANK][0] == 0) == student.has("blank")


@needs_confinement
def test_the_rest_are_remarks(graded):
    remarks = graded[2].partition("Remarks")[2].partition("To look at")[0]
    [late] = [line for line in remarks.splitlines() if "Canvas says that it was late" in line]
    assert all((f" {name}" in late) == student.has("late") for name, student in BY_ID.items())
    assert re.search(rf" {named('pdf')}.*: Not read: .*chart.pdf", remarks)
    assert "chart.pdf" in marker_sees(graded[0], named("pdf"))
    assert graded[2].count("ModuleNotFound") == 1, "an import that nothing uses explains nothing"


@needs_confinement
def test_the_marker_sees_the_work_and_which_cell_to_decide(graded):
    for habits, work in (
        ("blank answers-in-module", f"2: {ANSWER}"),
        ("blank wrong readme late", README),
    ):
        panel = marker_sees(graded[0], named(habits)).partition("cell-1")[0]
        assert work in panel and "press No credit for each of: Written question 2." in panel


@needs_confinement
def test_no_export_gives_a_held_mark_until_it_is_decided(root):
    def by_nbgrader(*options):
        said = command("nbgrader", "export", "--to=theirs.csv", *options, cwd=root).stderr
        text = (root / "theirs.csv").read_text(encoding="utf-8")
        assert text.startswith("assignment,duedate,timestamp,student_id,last_name,first_name,")
        return {row[3]: row[7:] for row in table(text)[1:]}, said

    theirs, said = by_nbgrader()
    assert theirs[named("wrong late")] == ["", "", "", "26.0"] and "is not marked" in said
    sql(root, "update grade set manual_score = 0, needs_manual_grade = 0 where auto_score is null")
    theirs, said = by_nbgrader()
    assert {name for name, marks in theirs.items() if marks == ["", "", "", "26.0"]} == HELD
    assert theirs[named("wrong late")] == ["17.0", "0.0", "17.0", "26.0"]
    assert all(name in said for name in HELD)
    assert {name for name, score in exported(root)[0].items() if not score} == HELD

    # As formgrader's No credit button does.
    sql(root, "update grade set manual_score = 0, needs_manual_grade = 0 where needs_manual_grade")
    assert all(exported(root)[0].values())
    name = named("blank pdf")
    assert by_nbgrader(f"--student={name}")[0] == {name: ["20.0", "0.0", "20.0", "26.0"]}


@needs_confinement
def test_nbgrader_autograde_holds_the_same_mark(root):
    name, before = named("blank pdf"), grades(root)
    command("nbgrader", "autograde", "day1", f"--student={name}", "--force", cwd=root)
    assert grades(root) == before and exported(root)[0][name] == ""


@needs_confinement
def test_people_read_names_and_not_ids(graded):
    assert not sql(
        graded[0], "select id from student where last_name is null or first_name is null"
    )
    assert sql(graded[0], "select last_name from student where id = 'tidy_101'") == [("tidy",)]
    text = re.sub("<[^>]+>", "", feedback(graded[0], "tidy_101"))
    assert "Written question 1" in text and "three-agents" not in text and "(optional)" in text


@needs_confinement
def test_the_report_counts_marks_and_mistakes_as_an_instructor_would(root):
    def report():
        command("ctxgrade", "report", root)
        page = (root / "report.html").read_text(encoding="utf-8")
        rows = (" ".join(re.sub("<[^>]+>", " ", row).split()) for row in page.split("<tr>"))
        return {row.split()[0]: row for row in rows}, page

    shutil.rmtree(root / "submitted" / named("zip"))
    command("nbgrader", "db", "student", "remove", named("late"), "--force", cwd=root)
    for stored in root.glob("ctxgrade/outcomes/day1/*.json"):
        blanked = '"mistake": "Request … is over the budget: …. '
        stored.write_text(re.sub(r'"mistake": "(?!"|Not w)', blanked, stored.read_text()), "utf-8")
    rows, page = report()
    assert "57% 10 2 10 students:" in rows["1.2"] and "round up" in rows["1.2"]
    assert "Submissions marked: 28." in page and "…" not in page
    assert "(optional)" in rows["1.6"] and "(optional)" not in rows["1.2"]

    sql(
        root,
        """update grade set manual_score = 2 where auto_score = 0 and notebook_id in (select n.id
        from submitted_notebook n join submitted_assignment a on a.id = n.assignment_id
        where student_id = ?)""",
        named("unstarted late"),
    )
    rows, _ = report()
    assert "Given credit Failed Not tried" in rows["Exercise"] and "57% 1 10 1 " in rows["1.2"]


@pytest.mark.parametrize(
    ("source", "is_needed"),
    [
        ("import pandas as pd\ndef mine(): return 1", False),
        ("import pandas as pd\ndef other(): return pd\ndef mine(): return 1", False),
        ("log = open('mine.jsonl')\nprint(log, mine())\ndef mine(): return 1", False),
        ("import pandas as pd\nT = pd.x\ndef helper(): return T\ndef mine(): helper()", True),
        ("import pandas as pd\nT = {}\nT.update(pd.x)\ndef mine(): return T", True),
        ("if True:\n    import pandas\ndef mine(): return pandas", True),
        ("from pandas import *\ndef mine(): return 1", True),
        ("import pandas\nclass Policy:\n    def mine(self): return pandas", True),
        ("import pandas\ndef mine(:", True),
    ],
)
def test_a_line_that_did_not_load_is_blamed_only_if_the_exercise_may_need_it(source, is_needed):
    assert is_needed_by(["mine"], 1, source) == is_needed


@pytest.mark.parametrize(
    ("typed", "may_be_answer"),
    [
        (f"# {ANSWER}", True),
        (f"# 1. {ANSWER}\n# 2. Never.\n\nx = 1", True),
        (f'"""\n{ANSWER}\n"""\nx = 1', True),
        ("# 工具结果增长得最快，因为没有任何东西限制它们，所以应该先修这一块。", True),
        ("def f():\n    # Q2: it costs more.\n    return 1", True),
        (f"ANSWER_1 = '''{ANSWER}'''", True),
        (f"answer2 = ({ANSWER!r})", True),
        (f"# {ANSWER * 5}\ndef f(): pass", True),
        (f"# {ANSWER}\ndef f(): pass", False),
        (f'def f():\n    """{ANSWER}"""\n    # {ANSWER}\n    answer = "a"', False),
        (f'PROMPT = """{ANSWER * 9}"""', False),
        ("# print(profile(blocks, 8000, estimate))\n# print(1)", False),
        ("# To do", False),
    ],
)
def test_an_answer_in_the_module_is_told_from_a_comment(typed, may_be_answer):
    given = {line.strip() for line in UNTOUCHED.splitlines()}
    assert bool(possible_answers(f"{UNTOUCHED}\n\n{typed}\n", given)) == may_be_answer
