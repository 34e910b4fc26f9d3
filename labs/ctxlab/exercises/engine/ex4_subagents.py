from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.exercises.engine.harness import FIXED, Harness, marks
from ctxlab.messages import Message, assistant, text, tool_result, tool_use, user

exercise = Exercise(
    "engine.4", "Hand a task to a sub-agent", names=["before_subagent", "after_subagent"]
)

_CALL = tool_use("toolu_1", "get_order", {})
_WORK = [assistant([text("Let me look."), _CALL]), user([tool_result("toolu_1", "<bulk>")])]


def _started(lab: Lab, case: Case) -> Harness:
    harness = Harness(lab.TruncatingEngine, case)
    harness.open()
    harness.engine.before_subagent("a", "child", "<task>")
    return harness


def _report(lab: Lab, case: Case, messages: list[Message]) -> Any:
    harness = _started(lab, case)
    for message in messages:
        harness.engine.ingest("child", message)
    report = harness.engine.after_subagent("a", "child")
    assert harness.faults() == ([], []), "Leave the parent as it was. The host delivers the report."
    assert raised(harness.engine.assemble, "child"), (
        "Remove the child's session once it has reported."
    )
    return report


@exercise.criterion("A child starts with its parent's summary and the task, and no other turns")
def starts_clean(lab: Lab, case: Case) -> None:
    harness = Harness(lab.TruncatingEngine, case)
    summary = f"<allergy{case.rng.randrange(99)}>"
    task, fewer = f"<task{case.rng.randrange(999)}>", case.rng.randint(1, 5)
    # The parent's system prompt takes the room of `fewer` turns more than usual.
    harness.engine.bootstrap("a", harness.turns("a", 3), FIXED + 20 * fewer, summary)
    harness.engine.before_subagent("a", "child", task)
    sent = harness.engine.assemble("child")
    assert marks(sent) == [summary, task], (
        "The child has the parent's turns, which are the tokens that it was meant to escape."
        if len(marks(sent)) > 2
        else "Give the child the parent's summary, which holds the constraints, and then the task."
    )
    assert sent[-1]["role"] == "user", "The task is a user message."
    harness.talk(harness.room + 5, "child")
    assert len(harness.engine.assemble("child")) == 2 * (harness.room - fewer) - 1, (
        "The child's request has a system prompt and tools too. Give it the parent's `fixed`."
    )
    assert marks(harness.engine.assemble("a")) == [summary, *harness.said["a"]], (
        "The child's messages reached the parent. It needs a `Session` and a list of its own."
    )
    harness = _started(lab, case)
    harness.talk(harness.room, "child")
    assert len(harness.engine.assemble("child")) <= 2 * harness.room, (
        "The task's tokens were not counted, so the child overflows. Add it with `self.ingest`."
    )


@exercise.criterion("Only the final answer comes back, capped, and the child is then forgotten")
def reports(lab: Lab, case: Case) -> None:
    answer = f"{case.rng.randrange(99)} parcels are late."
    report = _report(lab, case, [*_WORK, assistant([text(answer)] if case.number else answer)])
    assert report == answer, "Return the text of the child's last message, and none of its work."
    long = answer * 200
    report = _report(lab, case, [*_WORK, assistant(long)])
    assert report == long[:2000] + " [cut]", 'Cut to REPORT_CHARACTERS, and add " [cut]".'
    report = _report(lab, case, [assistant(long[:2000])])
    assert report == long[:2000], "A report of exactly REPORT_CHARACTERS fits. Add nothing."
    report = _report(lab, case, [assistant([text("Checked. "), text(answer)])])
    assert str(report).split() == ["Checked.", *answer.split()], (
        "The last message may have several pieces of text. `text_of` gives them all."
    )
    report = _report(lab, case, [assistant("Which week?"), user("This one."), assistant(answer)])
    assert report == answer, "A child may have several turns. Report from the last."


@exercise.criterion("A child that stopped half-way says so", cases=4)
def unfinished(lab: Lab, case: Case) -> None:
    report = _report(lab, case, [[], _WORK[:1], _WORK, [assistant("")]][case.number])
    assert report == "The sub-agent did not finish.", (
        "This child never gave an answer, and the parent would take your report for one. Return "
        "UNFINISHED unless the last message is the assistant's, with text and no call."
    )


@exercise.criterion("No hook overwrites or reads another conversation", cases=1)
def apart(lab: Lab, case: Case) -> None:
    harness = _started(lab, case)
    harness.open("b")
    error = raised(harness.engine.before_subagent, "a", "b", "<task>")
    assert "ValueError" in error and harness.faults("b") == ([], []), (
        "The child's id is in use. Raise ValueError, and leave that conversation as it was."
    )
    for parent, child in (("b", "child"), ("a", "b")):
        error = raised(harness.engine.after_subagent, parent, child)
        assert "ValueError" in error, "That is not this parent's child. Check `Session.parent`."
        assert not raised(harness.engine.assemble, child), "Check whose it is before you remove it."
    assert "ValueError" in raised(harness.engine.after_subagent, "a", "nobody"), (
        "An id that has no session is not this parent's child either. Raise ValueError."
    )
