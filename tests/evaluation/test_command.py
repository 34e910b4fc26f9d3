"""`ctxlab eval`, as users call it."""

import json

import pytest
from typer.testing import CliRunner

from ctxlab.cli import app
from ctxlab.core.course import STARTER
from ctxlab.errors import UserError
from ctxlab.workspace.updating.folder import prepare


def run(*arguments):
    return CliRunner().invoke(app, ["eval", *map(str, arguments)], catch_exceptions=False)


def test_a_failed_task_is_listed_with_what_was_missing_and_can_be_opened():
    listed = run("--policy", "window", "--tasks", "short")
    assert listed.exit_code == 1 and "95% interval" in listed.stdout
    assert "The request lacked the customer's “My office is at" in listed.stdout
    assert "tool result: " in run("--policy", "window", "--tasks", "short", "--show", 2).stdout
    with pytest.raises(UserError, match="no failed task 99"):
        run("--policy", "window", "--tasks", "short", "--show", 99)


def test_each_run_has_a_new_seed_and_nothing_is_live_unasked(monkeypatch):
    monkeypatch.setenv("MOCK", "0")
    result = run("--policy", "none", "--tasks", "short", "--runs", 2, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["done"], report["total"]) == (0, 80, 80)
    assert len({task["say"] for task in report["tasks"]}) == 80


def test_without_a_policy_it_judges_the_student_s_own_agent(tmp_path, monkeypatch):
    prepare(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ctxlab.agent.finished.finished_parts", lambda *_: [])
    result = run("--json", "--tasks", "short")
    assert json.loads(result.stdout)["done"] == 40 and "Exercise 1.0" in result.stderr
    (tmp_path / "agent.py").write_text("from ctxlab.agent import Parts", encoding="utf-8")
    with pytest.raises(UserError, match="earlier edition"):
        run()


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--policy", STARTER / "capstone.py"], "not written yet"),
        (["--policy", "windw"], "Choose from none, window"),
        (["--model", "x"], "Add --live"),
        (["--budget", 9], "for --policy"),
    ],
)
def test_a_mistake_gets_one_message(arguments, says):
    with pytest.raises(UserError, match=says):
        run(*arguments)
