"""One class in two languages."""

from itertools import pairwise

import pytest

from ctxgrade.bundles.handout import make_handout
from ctxlab.workspace.common.cells import is_answer, source_of
from tests.grader.support import (
    ANSWER,
    FULL,
    MODULE,
    NOTEBOOK,
    REFERENCE,
    command,
    edit_notebook,
    exported,
    feedback,
    hand_in,
    mark_answers,
    marker_sees,
    needs_confinement,
    new_cell,
    notebook,
    run,
)

CHINESE = "工具结果增长最快，应该先截断。"


@needs_confinement
@pytest.mark.slow
def test_a_class_in_both_languages_is_graded_and_marked_alike(new_class, tmp_path):
    root, work = new_class(), tmp_path / "work"
    make_handout(tmp_path / "handout", root)
    alone = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path / "handout" / "labs")}}
    command("ctxlab", "start", "--no-launch", "--language", "zh", **alone)
    given = (work / NOTEBOOK).read_bytes()
    assert "简答题" in given.decode()
    (work / MODULE).write_text(REFERENCE, "utf-8")

    def student(name, edit, code=REFERENCE):
        (work / NOTEBOOK).write_bytes(given)
        edit_notebook(work / NOTEBOOK, lambda _, cells: edit(cells))
        hand_in(root, name, {MODULE: code, NOTEBOOK: (work / NOTEBOOK).read_bytes()})

    def answer(cells):
        for cell in filter(is_answer, cells):
            cell["source"] = CHINESE

    def in_the_question(cells):
        for question, cell in pairwise(cells):
            if is_answer(cell):
                question["source"] = f"{source_of(question)}\n{CHINESE}"

    def without_ids(cells):
        answer(cells)
        for cell in cells:
            del cell["id"]

    hand_in(root, "ada", {MODULE: REFERENCE, NOTEBOOK: notebook()})
    student("silent", lambda cells: None)
    student("misplaced", lambda cells: cells.append(new_cell("markdown", CHINESE)))
    student("in_module", lambda cells: None, f"{REFERENCE}\n# 第1题：先截断\n")
    student("in_question", in_the_question)
    student("old_editor", without_ids)
    student("mei", answer)
    command("ctxlab", "submit", "day1", **alone)
    [packed] = work.glob("*_submission.zip")
    hand_in(root, "packed", {packed.name: packed.read_bytes()})

    rows, _ = run(root)
    assert {row["score"] for row in rows.values()} == {FULL}
    held = {name for name, row in rows.items() if row["status"] == "review"}
    assert held == {"misplaced", "in_module"}
    assert ANSWER in marker_sees(root, "ada")
    answered = ["mei", "packed", "in_question", "old_editor"]
    for name in answered:
        assert marker_sees(root, name).count(CHINESE) == 3
        assert "was changed" not in marker_sees(root, name)

    mark_answers(root, 2)
    scores, _ = exported(root)
    assert {float(scores[name]) for name in ["ada", *answered]} == {FULL + 6}
    assert float(scores["silent"]) == FULL, "The translated questions are not answers."
    run(root)
    assert CHINESE in feedback(root, "mei")
