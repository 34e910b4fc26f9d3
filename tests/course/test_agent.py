"""The student's agent: the week's chart, and the terminal."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest

from ctxlab import transcripts
from ctxlab.core.course import SOLUTIONS
from ctxlab.messages import user
from ctxlab.notebook import agent_so_far
from ctxlab.workspace.folder import prepare


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_model_answers_do_every_task_for_a_small_part_of_the_first_bill(work):
    prepare(work, solutions=True)
    shown = agent_so_far(5).plain
    assert shown.count("| 80 of 80 |") == 5 and "does not pass" not in shown
    assert float(re.search(r"([\d.]+)% of day 1's bill", shown)[1]) < 10


def test_an_unfinished_part_falls_back_and_says_so(work):
    prepare(work)
    shutil.copy(SOLUTIONS / "day2_prompt.py", work)
    shown = agent_so_far(2).plain
    assert "Exercise 1.0 (`agent_loop`) does not pass yet" in shown and "Exercise 2" not in shown
    assert shown.count("| 80 of 80 |") == 2


def test_the_chart_runs_the_student_s_own_script(work):
    prepare(work)
    source = (work / "agent.py").read_text("utf-8")
    forgetful = source.replace("*self.prompt], self.history, say)", "*self.prompt], [], say)")
    (work / "agent.py").write_text(forgetful, encoding="utf-8")
    shown = agent_so_far(1).plain
    assert 0 < int(re.search(r"(\d+) of 80 tasks", shown)[1]) < 80
    assert "Could you tell me again?" in shown
    (work / "agent.py").write_text(source.replace("BUDGET = ", "BUDGET = oops + "), "utf-8")
    assert "NameError" in agent_so_far(1).plain


def test_it_answers_in_a_terminal_and_writes_a_log_without_spending(work):
    prepare(work, solutions=True)
    printed = subprocess.run(
        [sys.executable, "agent.py"],
        input="1\nWhat is the meaning of life?\n4\n",
        env=os.environ | {"MOCK": "0", "ANTHROPIC_API_KEY": "not-a-key"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout
    assert re.search(r"Agent: It is with .+, and is due on 2026-\d\d-\d\d", printed)
    assert "the model is a script" in printed and "with fault WH-" in printed
    [conversation] = transcripts.read(work / "agent.jsonl")
    assert len(conversation.responses) >= 4


def test_a_folder_of_solutions_has_the_written_answers_and_no_other_does(work):
    prepare(work / "answers", solutions=True)
    prepare(work / "mine")
    assert "**Rubric.**" in (work / "answers/day1_measure.md").read_text("utf-8")
    assert [path.name for path in (work / "mine").glob("*.md")] == ["glossary.md"]


def test_a_failed_request_does_not_make_the_policy_miss_the_next_question(work):
    prepare(work, solutions=True)
    seen = []

    class Echo:
        def prepare(self, new):
            seen.extend(new)
            return seen

    def loop(client, request, run_tool):
        if len(seen) == 1:
            raise ConnectionError
        return request["messages"]

    def assemble(parts, history, say):
        return {"messages": [*history, user(say)]}

    my = Mock(agent_loop=loop, assemble=assemble, Policy=lambda *_: Echo())
    agent = runpy.run_path("agent.py")["Agent"](None, "", Mock(prompt=lambda _: []), my)
    with pytest.raises(ConnectionError):
        agent.answer("First")
    assert agent.answer("Second") == "Second"
