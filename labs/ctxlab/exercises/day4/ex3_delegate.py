from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.kits.day4.warehouse import Investigation, log_reader_script
from ctxlab.messages import Block, Request, blocks_in, text, text_of, tool_use
from ctxlab.mock import MockAPI, Reply
from ctxlab.models import SMALL_MODEL
from ctxlab.shop.catalogue import tools
from ctxlab.tokens import count_block

exercise = Exercise("4.3", "Isolate a sub-agent", names=["delegate"])

MAX_GROWTH = 0.1


def _delegated(lab: Lab, api: MockAPI, job: Investigation, **limits: int) -> Any:
    return lab.delegate(api.thin_client(), SMALL_MODEL, job.task, job.tools, job.run_tool, **limits)


@exercise.criterion("The child starts from the task alone, and every call is answered", cases=1)
def own_context(lab: Lab, case: Case) -> None:
    for orders in (3, 1):
        api, job = (
            MockAPI(log_reader_script),
            Investigation(f"{case.seed}/{orders}", orders, lines=2),
        )
        errors = raised(_delegated, lab, api, job)
        assert not api.errors, (
            "The API refused a request. Append the whole reply, then one user message with a "
            f"result for each of its calls. It said: {api.errors[0]}"
            if len(api.log) > 1
            else f"The API refused the child's first request. It said: {api.errors[0]}"
        )
        assert api.log, (
            f"Your code raised {errors[0]} before it sent a request."
            if errors
            else "Send the task with `client`."
        )
        first = api.log[0].request
        assert [text_of(message["content"]) for message in first["messages"]] == [job.task], (
            "The child's first request holds the task, and nothing from any other conversation."
        )
        assert first.get("system") and first.get("tools") and first["model"] == SMALL_MODEL, (
            "Send CHILD_SYSTEM and the tools, to the model that you are given."
        )
        assert first["max_tokens"] == 1000, "Give the child `max_tokens=1000`."


@exercise.criterion("The answer arrives, and the parent grows by under 10% of what was read", 1)
def isolates(lab: Lab, case: Case) -> None:
    api, job = MockAPI(log_reader_script), Investigation(case.seed, orders=3, lines=40)
    run = job.with_child(lambda task: _delegated(lab, api, job)["answer"])
    assert run.passed and not run.count("refetched"), (
        "The parent never learnt all the error codes. Go on until a reply holds no call, and "
        "return all of its text."
    )
    read = sum(map(count_block, blocks_in(api.log[-1].request["messages"], "tool_result")))
    growth = run.steps[-1].tokens - run.steps[0].tokens
    case.note = (
        f"the child read {read:,} tokens and the parent grew by {growth:,}; "
        f"the parent cost ${run.bill:.4f}, and the child ${api.bill:.4f}"
    )
    assert growth < MAX_GROWTH * read, (
        "What the child read has leaked into the parent. Return only the text of its last reply."
    )


@exercise.criterion("The child's whole bill is reported, with its last words alone", cases=1)
def reports_usage(lab: Lab, case: Case) -> None:
    api, job = MockAPI(log_reader_script), Investigation(case.seed, case.rng.randint(3, 4), lines=2)
    outcome = _delegated(lab, api, job, max_steps=3)
    assert outcome["usage"] == [reply["usage"] for reply in api.responses], (
        "Every request of the child is billed, not only the last. List the `usage` of each reply."
    )
    assert outcome["answer"] == text_of(api.responses[-1]["content"]), (
        "The answer is the text of the last reply, without what the child said on the way. It "
        "may come with the last request that `max_steps` allows."
    )
    assert outcome["finished"] is True, 'The child ended its turn, so "finished" is True.'


@exercise.criterion("A child that runs out of steps or is cut off is reported as unfinished", 1)
def gives_up(lab: Lab, case: Case) -> None:
    job, steps = Investigation(case.seed, orders=1, lines=2), case.rng.randint(2, 4)

    def restless(request: Request) -> list[Block]:
        step = len(request["messages"]) // 2
        call = tool_use(f"t{step}", "get_order", {"order_id": job.facts[0].entity})
        return [call] if step < 12 else [text("I give up.")]

    api = MockAPI(restless)
    offered = [*job.tools, *tools("get_order")]
    outcome = lab.delegate(
        api.thin_client(), SMALL_MODEL, job.task, offered, lambda name, _: name, steps
    )
    assert len(api.responses) == steps, (
        "The child has `max_steps` requests in all, the first included. Each one is billed."
    )
    assert len(outcome["usage"]) == steps, "A child that gives up is billed too. List its `usage`."
    results = blocks_in(api.log[-1].request["messages"], "tool_result")
    ran = {text_of(result["content"]) for result in results}
    assert ran == {"get_order"}, "Run the tool that the call names, and send back what it returns."
    assert outcome["finished"] is False and outcome["answer"].strip(), (
        'The steps ran out. Set "finished" to False and say so in "answer", or the parent will '
        "take silence for a finding."
    )
    api = MockAPI(lambda request: Reply([text("No errors,"), text(" except")], "max_tokens"))
    outcome = _delegated(lab, api, job)
    assert outcome["finished"] is False, "The reply was cut off. Test its `stop_reason`."
    assert "except" in outcome["answer"], "A reply may have several pieces of text. Use `text_of`."
