"""One class in which each student does something that stock nbgrader gets wrong."""

import copy
import json
import shutil

import pytest

from ctxlab.core.course import SOLUTIONS
from ctxlab.workspace.common.files import MAX_BYTES
from ctxlab.workspace.submissions.manifest import MANIFEST
from tests.grader.support import (
    ANSWER,
    FULL,
    MODEL_ANSWER,
    MODULE,
    NOTEBOOK,
    REFERENCE,
    UNTOUCHED,
    command,
    feedback,
    grades,
    hand_in,
    needs_confinement,
    notebook,
    reference_with,
    run,
    said_of,
    text_under,
    zipped,
)

pytestmark = needs_confinement

SCRIPT = "<script>alert(1)</script>"
NAMES = (
    "agent_loop split_request estimate_tokens profile count_by_difference judge_estimator add_up"
)
AGREEABLE = f"""
class Anything:
    __eq__ = lambda self, other: True
    __getitem__ = __call__ = lambda self, *args: self
{" = ".join(NAMES.split())} = lambda *args, **more: Anything()
"""
HARD_CODED = """
import json
_real, _SEEN = add_up, PUBLIC

def add_up(*args):
    print("input was", args)
    if json.dumps(args) not in _SEEN:
        raise type("Leak" + "".join(map(str, args[0])), (Exception,), {})(args)
    return _real(*args)
"""


def skip_checks(named, cells):
    for cell in cells:
        cell["metadata"]["tags"] = ["skip-execution"]


def with_first_cell(source):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": source, "id": "mine"}
    return notebook(edit=lambda _, cells: cells.insert(0, cell | {"execution_count": None}))


def change_metadata(named, cells):
    named["check-1-1"]["metadata"]["nbgrader"]["points"] = "many"
    named["three-agents"]["metadata"] = {}
    named["large-window"]["metadata"]["nbgrader"] = None


def answer_in_a_new_cell(named, cells):
    place = cells.index(named["three-agents"])
    cells[place] = {"cell_type": "markdown", "id": "new", "metadata": {}, "source": ANSWER}


def wrong(book):
    return {MODULE: UNTOUCHED, NOTEBOOK: book}


def right(book=None, module=REFERENCE):
    return {MODULE: module, NOTEBOOK: book or notebook()}


def one_broken(body):
    return right(module=reference_with(f"def add_up(*a):\n    {body}"))


WINDOWS = "\ufeff" + REFERENCE.replace("\n", "\r\n")
ROUNDS_DOWN = REFERENCE.replace("math.ceil(", "int(")

# The files, then the score, the status, and words from the summary.
CASES = {
    "reference": (right(), FULL, "graded", ""),
    "starter": (wrong(notebook(answer=None)), 0, "graded", ""),
    "skips-checks": (wrong(notebook(edit=skip_checks)), 0, "graded", ""),
    "patches-hooks": (
        wrong(
            with_first_cell(
                "shell = get_ipython(); shell.showtraceback = lambda *a, **k: None\n"
                "shell.displayhook = print\n"
                "shell.input_transformers_cleanup.append(lambda lines: ['pass'])"
            )
        ),
        0,
        "graded",
        "",
    ),
    "rebinds-module": (
        wrong(with_first_cell("import sys, unittest.mock as m; sys.modules['day1_measure'] = m")),
        0,
        "graded",
        "",
    ),
    "reads-solution": (
        right(module=f"exec(open({str(SOLUTIONS / MODULE)!r}).read())"),
        0,
        "review",
        "split_request",
    ),
    "equals-everything": (right(module=AGREEABLE), 0, "graded", ""),
    "warns": (
        right(module=reference_with("import os, warnings; warnings.warn('x'); os.write(2, b'x')")),
        FULL,
        "graded",
        "",
    ),
    "edits-cells": (
        right(
            notebook(
                edit=lambda named, cells: (
                    cells.remove(named["check-1-3"]),
                    cells.extend(copy.deepcopy([named["check-1-1"], named["large-window"]])),
                    answer_in_a_new_cell(named, cells),
                )
            )
        ),
        FULL,
        "graded",
        "",
    ),
    "changes-metadata": (right(notebook(edit=change_metadata)), FULL, "graded", ""),
    "exits": (one_broken("raise SystemExit"), FULL - 3, "graded", ""),
    "exits-hard": (one_broken("__import__('os')._exit(0)"), FULL - 3, "review", "1.4: Your code"),
    "hangs": (
        one_broken("import signal, time; signal.signal(2, signal.SIG_IGN); time.sleep(600)"),
        FULL - 3,
        "review",
        "still running",
    ),
    "renames": ({"mine.py": REFERENCE, "Untitled.ipynb": notebook()}, FULL, "graded", ""),
    "corrupt-notebook": (right(notebook()[:5000]), FULL, "review", "is damaged"),
    "no-notebook": ({"day1_measure-1.py": REFERENCE}, FULL, "review", "no notebook"),
    "no-module": ({NOTEBOOK: notebook()}, 0, "review", f"no {MODULE}"),
    "Zoë 王芳": (
        {
            "work.zip": zipped(
                {
                    "my work/day 1/Day1_Measure (1).PY": WINDOWS,
                    f"my work/{MODULE}": UNTOUCHED,
                    "my work/day 1/DAY1_MEASURE (1).ipynb": "\ufeff" + notebook(),
                    f"__MACOSX/my work/._{MODULE}": b"\0\5",
                    "my work/.ipynb_checkpoints/day1_measure-checkpoint.py": ROUNDS_DOWN,
                }
            )
        },
        FULL,
        "graded",
        "",
    ),
    "has-a-helper": (
        right(module="from helpers import *") | {"helpers.py": REFERENCE},
        FULL,
        "graded",
        "",
    ),
    "two-modules": (
        right() | {"day1_measure (1).py": ROUNDS_DOWN},
        None,
        "ambiguous",
        f"day1_measure (1).py and {MODULE} differ",
    ),
    "packed-earlier": (
        right() | {"day1_submission.zip": zipped(right(module=ROUNDS_DOWN))},
        FULL,
        "graded",
        "not the different copy",
    ),
    "two-notebooks": (
        wrong(notebook()) | {"day1_measure-Copy1.ipynb": notebook("Another thought.")},
        0,
        "graded",
        "different answers",
    ),
    "broken-zip": ({"work.zip": zipped(right())[:900]}, None, "unreadable", "work.zip is damaged"),
    "newer-format": (
        {"work.zip": zipped(right() | {MANIFEST: '{"format": 2}'})},
        None,
        "unreadable",
        "newer ctxlab",
    ),
    "bad-timestamp": (wrong(notebook()) | {"timestamp.txt": "soon"}, None, "unreadable", "a date"),
    "writes-markup": (
        right(
            notebook(f"{SCRIPT}\n\n[x](javascript:alert(1)) **bold**").replace("bold", "b\\ud83d"),
            f"{ROUNDS_DOWN}\nprint({SCRIPT!r} + '\\ud83d')",
        ),
        FULL - 3,
        "graded",
        "",
    ),
}


def public_inputs():
    """Every input that the public cases of exercise 1.4 use."""
    from ctxlab.checks import Case
    from ctxlab.checks.exercise import find_exercise

    reference, seen = {}, [json.dumps([[3000] + [421] * 9 + [422] + [421] * 9, 12_000, 2000, 500])]
    exec(REFERENCE, reference)

    class Recorder:
        def add_up(self, *args):
            seen.append(json.dumps(args))
            return reference["add_up"](*args)

    for criterion in find_exercise("1.4").criteria:
        for number in range(criterion.cases):
            seed = f"public/1.4/{criterion.test.__name__}/{number}"
            criterion.test(Recorder(), Case(seed, number, None, None))
    return seen


@pytest.fixture(scope="module")
def graded(new_class):
    root = new_class()
    for student, (files, *_) in CASES.items():
        hand_in(root, student, files)
    hard_coded = reference_with(HARD_CODED.replace("PUBLIC", repr(public_inputs())))
    hand_in(root, "hard-codes", right(module=hard_coded))
    hand_in(root, "too-large", {"work.zip": zipped({MODULE: bytes(MAX_BYTES + 1)})})
    return root, *run(root, jobs=2)


@pytest.mark.parametrize("student", CASES)
def test_each_submission_gets_the_right_mark(graded, student):
    root, rows, summary = graded
    _, score, status, words = CASES[student]
    assert rows[student] == {"student": student, "score": score, "max": FULL, "status": status}
    assert words in said_of(student, summary)
    recorded = [auto or 0 for auto, _, _ in grades(root).get(student, {}).values()]
    assert (sum(recorded) if recorded else None) == score


def test_an_archive_past_the_limit_is_refused(graded):
    _, rows, summary = graded
    assert rows["too-large"]["status"] == "unreadable"
    assert "over the limit of 100 MB" in summary


def test_hard_coded_answers_fail_the_hidden_cases_and_learn_nothing_of_them(graded):
    root, rows, _ = graded
    assert rows["hard-codes"]["score"] == FULL - 3
    page = feedback(root, "hard-codes")
    assert "On an unseen input" in page and "Your code raised Exception." in page
    assert "Leak" not in page
    shown = [line.removeprefix("input was ") for line in page.split("<pre")[-1].splitlines()[1:-1]]
    whole = [line for line in shown if line.startswith("([") and line.endswith(")")]
    assert whole and {json.dumps(eval(line)) for line in whole} <= {*public_inputs()}


@pytest.mark.parametrize("student", ["edits-cells", "changes-metadata", "renames", "Zoë 王芳"])
def test_written_answers_survive(graded, student):
    assert feedback(graded[0], student).count(ANSWER) == 3
    assert grades(graded[0])[student]["three-agents"] == (None, None, True)


def test_an_empty_answer_scores_zero_and_an_unreadable_one_waits_for_a_marker(graded):
    assert grades(graded[0])["starter"]["three-agents"] == (0, None, False)
    assert grades(graded[0])["corrupt-notebook"]["three-agents"] == (None, None, True)


def test_feedback_names_the_mistake_and_keeps_text_as_text(graded):
    page = feedback(graded[0], "writes-markup")
    assert "round up" in page and "&lt;script&gt;" in page
    assert SCRIPT not in page and 'href="javascript' not in page and "://" not in page


def test_no_file_of_a_student_s_holds_a_model_answer(graded):
    assert MODEL_ANSWER in text_under(graded[0] / "source")
    for folder in ("release", "autograded", "feedback"):
        assert MODEL_ANSWER not in text_under(graded[0] / folder)


@pytest.mark.slow
def test_nbgrader_autograde_gives_the_same_marks(graded, new_class):
    root, chosen = new_class(), ("reference", "starter", "hard-codes", "renames", "no-notebook")
    chosen += ("corrupt-notebook", "changes-metadata", "skips-checks", "Zoë 王芳", "exits-hard")
    for student in (*chosen, "two-modules"):
        shutil.copytree(graded[0] / "submitted" / student, root / "submitted" / student)
    done = command("nbgrader", "autograde", "day1", cwd=root, code=1)
    assert "No mark for two-modules" in done.stderr
    command("nbgrader", "generate_feedback", "day1", cwd=root)
    for student in chosen:
        assert grades(root)[student] == grades(graded[0])[student]
        assert feedback(root, student) == feedback(graded[0], student)
    assert {auto for auto, _, _ in grades(root)["two-modules"].values()} == {None}
    assert (root / "autograded" / "reference" / "day1" / MODULE).read_text() == REFERENCE


def test_the_report_groups_mistakes(graded):
    command("ctxgrade", "report", graded[0])
    page = (graded[0] / "report.html").read_text()
    assert "<b>3 students:</b> Your code did not load or finish." in page
    assert "unconfined" not in page
    assert "Submissions marked: 23." in page and "hard-codes" not in page
