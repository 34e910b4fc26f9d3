"""An agent that leaves its context to the API."""

import subprocess
import sys
from dataclasses import replace

import pytest

from ctxlab.core import sdk
from ctxlab.core.thin_client import ThinClient, endpoints_of
from ctxlab.evaluation import evaluate_editing, long_visit, visits
from ctxlab.evaluation.backend import Call
from ctxlab.evaluation.evidence import Returned, View
from ctxlab.evaluation.fixed import agent_class
from ctxlab.messages import assistant, blocks_in, tool_result, tool_use, user
from ctxlab.mock import MockAPI, editing
from ctxlab.mock.forms import BETAS, COMPACT
from ctxlab.models import MODEL
from tests.mock.test_editing import COMPACTION, amount, clearing


def test_clearing_loses_the_code_and_the_refusal_and_a_memory_keeps_them_at_a_price():
    visit, edits = visits()[:1], {"edits": [clearing(6000)]}
    without, remembering = evaluate_editing(visit, edits), evaluate_editing(visit, edits, True)
    lacked = sorted(task.missing[0].split("“")[1].split(":")[0] for task in without.failed)
    assert lacked == ["error", "pickup_code"]
    assert remembering.passed and remembering.bill > without.bill
    # Eight outcomes are saved, the file is created, and it is read twice. The invoice goes too.
    assert remembering.requests - without.requests == 8 + 1 + 2 + 1


def test_a_compaction_keeps_the_tasks_and_counts_as_the_largest_prompt():
    report = evaluate_editing([long_visit()], {"edits": [COMPACTION]})
    assert report.passed and 50_000 < report.largest_prompt < 54_000


def test_compactions_in_the_middle_of_turns_lose_and_repeat_nothing(monkeypatch):
    monkeypatch.setattr(editing, "_LOWEST_COMPACTION_TRIGGER", 1)
    visit = visits(renamed=True)[0]
    # A summary quotes no long result, so the turns that need one are left out.
    visit = replace(visit, turns=[turn for turn in visit.turns if not turn.reads])
    report = evaluate_editing([visit], {"edits": [COMPACTION | {"trigger": amount(1)}]})
    assert len(report.tasks) > 5 and report.passed


def test_a_memory_file_counts_only_where_the_mock_wrote_it():
    line = '- called book {} and got: {"code": "4711"}'
    read = [assistant([tool_use("a", "memory", {})]), user([tool_result("a", f"  1\t{line}")])]
    code = Returned(Call("book", {}), "code", "4711")
    assert code.place(View(read, {line})) is not None and code.place(View(read)) is None


@pytest.mark.parametrize("wrap", [lambda real: real, lambda real: ThinClient(*endpoints_of(real))])
def test_a_student_s_agent_sends_the_compaction_back(wrap):
    api, make = MockAPI(), agent_class()
    options = {"context_management": {"edits": [COMPACTION]}, "betas": [BETAS[COMPACT]]}
    agent = make(wrap(api.client()), MODEL, **options)
    for say in ("Be brief. " * 20_000, "Hello again."):
        assert "scripted reply" in agent.answer(say)
    assert any(blocks_in(api.log[-1].request["messages"], "compaction"))


def test_a_beta_reply_imports_the_sdk_only_when_it_must():
    code = """
import sys
from ctxlab.mock import MockAPI
reply = MockAPI().thin_client().beta.messages.create(
    model="claude-sonnet-4-6", max_tokens=9, messages=[{"role": "user", "content": "Hi"}],
    context_management={"edits": []}, betas=["compact-2026-01-12"])
assert reply.to_dict()["content"] and "anthropic" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    reply = sdk.Beta("BetaMessage", {"context_management": {"applied_edits": []}})
    assert reply.context_management.applied_edits == []
