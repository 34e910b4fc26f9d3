from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.kits.maintainer.back_office import TASK, app
from ctxlab.kits.maintainer.script import maintainer
from ctxlab.kits.maintainer.stand_ins import FakeWorkspace
from ctxlab.kits.maintainer.tools import TOOLS, plain_builder
from ctxlab.messages import Block, Request, blocks_in, text, text_of, tool_use
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL, SMALL_MODEL

exercise = Exercise("maintainer.5", "Carry findings forward", names=["maintain"])


def _run(lab: Lab, api: MockAPI, fake: FakeWorkspace, steps: int = 12) -> Any:
    given = (api.thin_client(), MODEL, TASK, fake.notes, fake.terminal, plain_builder)
    answer = lab.maintain(*given, steps, fake.brief)
    endings = [sent.response["stop_reason"] for sent in api.log if sent.response]
    assert "max_tokens" not in endings, (
        "A reply was cut short, because your `max_tokens` is too small. Ask for 2000."
    )
    return answer


@exercise.criterion("A run starts from the builder's context, and ends in a task state", cases=1)
def one_run(lab: Lab, case: Case) -> None:
    fake, said = FakeWorkspace(), f"Answer {case.rng.randrange(10**6)}."
    fake.create(f"Blocker {case.rng.randrange(10**6)}", "Still open.", "blocker")
    task, heading = (f"{word} {case.rng.randrange(10**6)}" for word in ("Tidy folder", "Layout"))

    def build(task: str, lines: list[str]) -> str:
        return "\n".join([heading, task, *lines])

    context = build(task, FakeWorkspace().brief(fake.kept, 0))
    api = MockAPI(script=lambda request: said)
    given = (api.thin_client(), SMALL_MODEL, task, fake.notes, fake.terminal, build)
    answer = lab.maintain(*given, 12, fake.brief)
    assert len(api.log) == 1, "A reply with no call ends the run."
    request = api.log[0].request
    assert [text_of(message["content"]) for message in request["messages"]] == [context], (
        "Start with one message, made from the task and the brief by the `build` that you were "
        "given."
    )
    assert fake.limits == [6], "Call the `brief` that you were given, with NOTES_IN_CONTEXT."
    assert [request["model"], request.get("tools")] == [SMALL_MODEL, TOOLS], (
        "Use the model that you were given, and offer TOOLS."
    )
    assert answer == said, "Return the text of the last reply."
    assert [said in note for note in fake.of_type("task_state")] == [True], (
        'Save the answer as one note of type "task_state". Do not leave that to the model.'
    )
    parts = [f"Part {n} of {case.rng.randrange(10**6)}." for n in (1, 2)]
    answer = _run(
        lab, MockAPI(script=lambda request: [text(part) for part in parts]), FakeWorkspace()
    )
    assert all(part in answer for part in parts), (
        "A reply may hold several pieces of text. Join them all to make the answer."
    )


@exercise.criterion("Every call is answered, and a refusal goes back as an error", cases=1)
def refusals(lab: Lab, case: Case) -> None:
    name = f"file{case.rng.randrange(1000)}"
    fake = FakeWorkspace({name: f"Text {case.rng.randrange(10**6)}"})

    def script(request: Request) -> str | list[Block]:
        commands = [f"unlisted {name}", f"cat {name}", f"ls {name}"]
        calls = [tool_use(f"c{n}", "terminal", {"command": c}) for n, c in enumerate(commands)]
        return "Done." if request["messages"][1:] else [text("Let me look."), *calls]

    api = MockAPI(script=script)
    errors = raised(_run, lab, api, fake)
    assert not api.errors, (
        "The API refused your request. Send back the reply's content, then one message with a "
        f"result for every call. It said: {api.errors[0]}"
    )
    assert not errors, (
        "A refused command ended the run. Catch it, and tell the model why."
        if "ValueError" in errors
        else "A tool raised something other than ValueError, and ended the run. Catch any "
        "`Exception`."
        if "RuntimeError" in errors
        else f"Your code raised {errors[0]} after a reply that holds text and three calls."
    )
    results = {
        b["tool_use_id"]: b for b in blocks_in(api.log[-1].request["messages"], "tool_result")
    }
    assert len(results) == 3, "A reply may hold text and calls. Go on until one has no call."
    assert [bool(results[c].get("is_error")) for c in sorted(results)] == [True, False, True], (
        'Set "is_error": True for a failed call, and for no other.'
    )
    assert "is not allowed" in text_of(results["c0"]["content"]), "Pass on the error's text."
    assert text_of(results["c1"]["content"]) == fake.files[name], "Pass on the tool's result."
    sent_back = [text_of(m["content"]) for m in api.log[-1].request["messages"][1:2]]
    assert "Let me look." in "".join(sent_back), (
        "You sent back the calls alone, so the model loses its own words. Send back the whole of "
        "`reply.content`."
    )


@exercise.criterion("A run that never finishes is stopped, and saves what it tried", cases=1)
def out_of_steps(lab: Lab, case: Case) -> None:
    steps, fake, stem = case.rng.randint(2, 5), FakeWorkspace(), f"d{case.rng.randrange(1000)}"

    def script(request: Request) -> str | list[Block]:
        step = len(request["messages"])
        call = tool_use(f"c{step}", "terminal", {"command": f"find {stem}_{step}"})
        note = {"type": "action", "title": "Look again", "body": f"note_{stem}"}
        calls = [call, tool_use("n1", "write_note", note)] if step == 1 else [call]
        return calls if len(api.log) <= 2 * steps else "I give up."

    api = MockAPI(script=script)
    answer = _run(lab, api, fake, steps)
    assert len(api.log) == steps, "Send `max_steps` requests, and no more."
    tried = [f"{stem}_{2 * step + 1}" for step in range(steps)]
    assert "Unfinished" in answer and all(folder in answer for folder in tried), (
        'Out of steps, the answer holds "Unfinished" and the input of every call.'
    )
    assert f"note_{stem}" in answer, (
        'List the whole input of every call. Only the terminal\'s has a "command".'
    )
    assert [answer in note for note in fake.of_type("task_state")] == [True], (
        "An unfinished run needs its task state most of all. Save it on this path too."
    )


@exercise.criterion("On an app of 50 files, three separate runs build on each other", cases=1)
def three_runs(lab: Lab, case: Case) -> None:
    shop, fake, commands = app(case.seed), FakeWorkspace(), []
    for day, files in enumerate(shop.mornings):
        fake.files, fake.commands = files, []
        _run(case.another_lab() if day else lab, MockAPI(script=maintainer), fake)
        commands.append(len(fake.commands))
        blockers, actions = fake.of_type("blocker"), " ".join(fake.of_type("action"))
        assert [shop.missing in note for note in blockers] == ([True] if day < 2 else []), (
            "Monday's blocker should last through Tuesday, once, and be resolved on Wednesday. "
            "Give each run the notes, and carry out each of its calls once."
        )
        to_move = [shop.callers[:-1], [], shop.callers[-1:]][day]
        assert [name for name in shop.callers if name in actions] == to_move, (
            "The open actions should name the files that can move that day."
        )
    case.note = f"{commands[0]} commands, then {commands[1]}, then {commands[2]}"
    assert max(commands[1:]) < commands[0] / 2, "A later run should not repeat Monday's survey."
