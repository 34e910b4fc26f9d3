from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged
from ctxlab.exercises.day1.samples import sample
from ctxlab.messages import blocks_in, text

exercise = Exercise("1.1", "Split a request by block type", names=["split_request"])


@exercise.criterion("Tool results leave the history, and no empty message stays behind")
def results_leave(lab: Lab, case: Case) -> None:
    given = sample(case.rng, turns=1 + case.number, calls=1 + case.number)
    blocks = lab.split_request(given.request)
    assert sorted(blocks) == sorted(given.blocks), "Return a dict with exactly these four keys."
    stayed = len(list(blocks_in(blocks["history"], "tool_result")))
    assert stayed == 0, (
        f"Your history still holds {stayed} of the tool results. They travel in user messages, "
        "so sort by block type, not by role."
    )
    empty = [message for message in blocks["history"] if not message["content"]]
    assert empty == [], "A message that held only results is now empty. Leave it out."
    assert all("role" not in result for result in blocks["tool_results"]), (
        "`tool_results` holds whole messages. It should hold the blocks from inside them."
    )
    assert blocks["tool_results"] == given.blocks["tool_results"], (
        "`tool_results` should hold every result block, whole and in order. One message can "
        "carry several, and the calls (`tool_use`) belong to the history."
    )


@exercise.criterion("Nothing is lost: text that shares a message with results stays in the history")
def mixed_messages(lab: Lab, case: Case) -> None:
    given = sample(case.rng, turns=1 + case.number, calls=1 + case.number, mixed=True)
    blocks = lab.split_request(given.request)
    assert len(blocks["history"]) >= len(given.blocks["history"]), (
        "A message is missing. Only one that holds nothing but results is dropped. One with string "
        "content stays, and so does the text of one that holds results and text."
    )
    assert list(blocks_in(blocks["history"])) == list(blocks_in(given.blocks["history"])), (
        "The history should keep every block that is not a result, in order."
    )
    assert blocks == given.blocks, (
        "Each part should come through as it was: one message for each message, and string "
        "content still a string."
    )


@exercise.criterion("A plain chat works, and so does a system prompt given as blocks")
def plain_chat(lab: Lab, case: Case) -> None:
    given = sample(case.rng, turns=1 + case.number, calls=0, prefix=False)
    if case.number == 2:
        given.request["system"] = given.blocks["system"] = [text("Be brief."), text("请用中文。")]
    assert lab.split_request(given.request) == given.blocks, (
        'A missing system prompt is "" and missing tools are []. All else stays as it was.'
    )


@exercise.criterion("The request is left unchanged", cases=1)
def no_mutation(lab: Lab, case: Case) -> None:
    request = sample(case.rng, turns=2, mixed=True).request
    assert leaves_unchanged(lab.split_request, request), (
        "Your function changed the request that it was given, which is still to be sent. Build "
        "new messages instead of editing these."
    )
