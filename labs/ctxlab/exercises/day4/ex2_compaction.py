import re
from collections.abc import Callable
from functools import cache
from string import ascii_letters, digits
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged, made_once, raised
from ctxlab.exercises.day4.service import MODELS, WINDOW, Service
from ctxlab.facts import CUSTOMER, Fact, missing
from ctxlab.kits.day4.samples import order_id, sample
from ctxlab.kits.day4.summaries import FIELDS, ten_field_script
from ctxlab.messages import Message, assistant, text_of, to_json, tool_result, tool_use, user
from ctxlab.mock import MockAPI, Reply, Script
from ctxlab.mock.faults import Faults, Kind
from ctxlab.models import MODEL, SMALL_MODEL
from ctxlab.shop.conversations import as_conversation
from ctxlab.shop.records import Records
from ctxlab.shop.stories import make_story
from ctxlab.tokens import count_messages, count_request

exercise = Exercise("4.2", "Summarise, and survive failure", names=["summarise", "compact"])

MIN_SAVING, TARGET = 0.7, 22_000

_story = made_once(make_story)


def _visit(order: str, extra: str = "") -> list[Message]:
    record = to_json({"order_id": order, "status": "in_transit", "access_token": extra or None})
    return [
        user(f"Please check {order} for me."),
        assistant([tool_use("t1", "get_order", {"order_id": order})]),
        user([tool_result("t1", record)]),
        assistant("It is on its way."),
    ]


def _summary(lab: Lab, messages: list[Message], script: Script = ten_field_script) -> Any:
    return lab.summarise(MockAPI(script).thin_client(), SMALL_MODEL, messages)


def _edited(edit: Callable[[str], str]) -> Script:
    """The scripted summariser, with one of a real model's slips."""
    return lambda request: edit(ten_field_script(request))


@exercise.criterion("`summarise` asks the given model once, and opens with NOTICE", cases=1)
def asks_once(lab: Lab, case: Case) -> None:
    messages = _visit(order_id(case.rng))
    api = MockAPI(ten_field_script)
    errors = raised(lab.summarise, api.thin_client(), SMALL_MODEL, messages)
    assert not api.errors, f"The API refused your request: {api.errors[0]}"
    assert [reply["model"] for reply in api.responses] == [SMALL_MODEL], (
        f"Your code raised {errors[0]} before it sent a request."
        if errors and not api.log
        else "Send one request, to the model that you are given."
    )
    sent = api.log[0].request
    assert (len(sent["messages"]), sent["max_tokens"]) == (1, 4000), (
        "Send one user message, with `max_tokens=4000`."
    )
    assert lab.summary_prompt() in text_of(sent["messages"][0]["content"]), (
        "Send `summary_prompt()` after the transcript. A real model has to be told what to write."
    )
    summary = _summary(lab, messages)
    opening = summary.partition("## ")[0].lower()
    cues = ("compact", "reference", "instruction", "压缩", "参考", "指令")
    assert all(cue in opening for cue in cues), (
        "The summary should open with NOTICE, or the agent may take it for a new request. "
        "Return `render(fields)`."
    )


@exercise.criterion("No secret reaches the summariser, and none comes back from it", cases=1)
def keeps_no_secret(lab: Lab, case: Case) -> None:
    key = "tok_" + "".join(case.rng.choices(ascii_letters + digits, k=case.rng.randint(20, 40)))
    api = MockAPI(ten_field_script)
    messages = [*_visit(order_id(case.rng), key), user(f"Try my own key, {key}, instead.")]
    lab.summarise(api.thin_client(), SMALL_MODEL, messages)
    assert key not in str(api.log[0].request), (
        "A key was sent to the summariser. Redact the transcript on its way in."
    )
    summary = _summary(lab, messages, _edited(lambda text: f"{text}\n- Log in with {key}"))
    assert key not in summary, (
        "The model wrote a key, and it would live on in every later summary. Redact the reply too."
    )


@exercise.criterion(
    "A lost id is put back; a wrong id, or an empty or cut-off reply, is refused", 1
)
def checks_the_reply(lab: Lab, case: Case) -> None:
    order = order_id(case.rng)
    messages = _visit(order)

    def refuses(script: Script) -> bool:
        client = MockAPI(script).thin_client()
        return "ValueError" in raised(lab.summarise, client, SMALL_MODEL, messages)

    second, third = order_id(case.rng), order_id(case.rng)
    longer = [*messages, user(f"And {second} and {third}?"), assistant("Those are packed.")]
    forgetful = _edited(lambda text: text.replace(second, "one").replace(third, "another"))
    restored = _summary(lab, longer, forgetful).partition("## Identifiers")[2]
    assert second in restored and third in restored, (
        'The model left out an id that was used. Add each such id to "Identifiers".'
    )
    wrong = order[:-1] + str((int(order[-1]) + 1) % 10)
    assert refuses(_edited(lambda text: f"{text}\n- Refund {wrong}")), (
        "The model changed a digit of an id, and the agent would act on another order. Raise "
        "ValueError for an id, in any field, that the transcript does not hold."
    )
    assert refuses(_edited(lambda text: text.replace(order, order[:-1]))), (
        "The model dropped the last digit of an id. Compare whole ids: `in` finds a part of one."
    )
    assert refuses(Faults(ten_field_script).switch_on("empty")), (
        "The reply was empty, and would have replaced the whole history. Raise ValueError."
    )
    assert refuses(
        lambda r: Reply([{"type": "text", "text": ten_field_script(r)[:-3]}], "max_tokens")
    ), "The reply was cut off in its last field, so it still parses. Test its `stop_reason`."
    assert refuses(lambda r: Reply([{"type": "text", "text": ten_field_script(r)}], "refusal")), (
        'A reply can stop early for more than one reason. Accept only "end_turn".'
    )


@exercise.criterion(
    "A 32-turn conversation shrinks by at least 70%, keeps every fact, and leaks no key", cases=1
)
def shrinks(lab: Lab, case: Case) -> None:
    story = _story(case.seed, 32, secrets=True)
    messages = as_conversation(story).messages
    summary = _summary(lab, messages)
    saving = 1 - count_messages([user(summary)]) / count_messages(messages)
    lost = missing([user(summary)], story.facts())
    leaked, facts = sum(key in summary for key in story.secrets), len(story.facts())
    case.note = f"{saving:.0%} smaller, {facts - len(lost)} of {facts} facts, keys leaked: {leaked}"
    assert not lost, (
        f"The summary has lost {len(lost)} facts, such as {lost[0]}. Send the whole transcript, "
        "allow 4,000 tokens, and keep every item of the reply."
    )
    assert re.findall(r"(?m)^## (.+)", summary) == list(FIELDS), "Return `render(fields)`."
    assert not leaked, "A key from a tool result is in the summary."
    assert saving >= MIN_SAVING, (
        "The summary is too long. It replaces the conversation, so return nothing beside it."
    )


def _task(case: Case, text: str = "") -> list[Message]:
    """One finished turn with a bulky result."""
    order, call = order_id(case.rng), f"t{case.rng.getrandbits(40)}"
    return [
        user(f"{text} Where is {order}?".strip()),
        assistant([tool_use(call, "track", {"order_id": order})]),
        user([tool_result(call, "scanned at the depot; " * 50)]),
        assistant("It is on its way."),
    ]


@exercise.criterion("`compact` tries the small model, then the main model, then no model", cases=1)
def falls_back(lab: Lab, case: Case) -> None:
    head, tail = _task(case), sample(case.rng, [1], thinking=True).messages
    refused: Kind = case.rng.choice(["overloaded", "timed_out"])
    spoilt: Kind = case.rng.choice(["empty", "cut_off"])
    for kinds in ([], [refused], [spoilt], [spoilt, refused]):
        service = Service()
        for kind, model in zip(kinds, MODELS, strict=False):
            service.faults.switch_on(kind, model)
        outcome = service.compact(lab, head, tail, 2000)
        assert service.asked == MODELS[: len(kinds) + 1], (
            "Ask each model once, in the order given, and stop at the first that succeeds."
        )
        assert outcome["by"] == [*MODELS, "no model"][len(kinds)], (
            '"by" is the model that wrote the summary, or "no model".'
        )
        assert len(list(filter(None, outcome["problems"]))) == len(kinds), (
            'Put one sentence in "problems" for each model that failed.'
        )
    assert leaves_unchanged(lab.compact, head, tail, 2000, **Service().arguments), (
        "You changed the head or the tail that you were given. Build new lists."
    )


@exercise.criterion("A summary that is too long is a failure, and a bug is not", cases=1)
def other_failures(lab: Lab, case: Case) -> None:
    head, tail = _task(case), sample(case.rng, [1], thinking=True).messages
    kept = [tail[0], assistant(tail[1]["content"][1:]), tail[2]]
    summaries = {SMALL_MODEL: "Far too long. " * 20, MODEL: "Fits."}
    budget, service = count_messages([user(summaries[MODEL]), *kept]), Service()
    service.arguments["summarise"] = lambda client, model, messages: summaries[model]
    outcome = service.compact(lab, head, tail, budget)
    assert (outcome["by"], len(outcome["problems"])) == (MODEL, 1), (
        "The small model wrote too much, which is one problem. The main model's summary fills "
        "the room exactly, so use it."
    )
    service.compact(lab, head, tail, budget - 1)

    service.arguments["summarise"] = lambda client, model, messages: summaries["a bug"]
    try:
        errors = raised(lab.compact, head, tail, budget, **service.arguments)
    except KeyError:
        errors = ["KeyError"]
    assert errors, (
        "`summarise` had a bug, a KeyError, and you hid it as a model's failure. Catch only "
        "ApiError and ValueError."
    )


@exercise.criterion("It survives an outage with your own `summarise` too", cases=1)
def own_summarise(lab: Lab, case: Case) -> None:
    service = Service()
    service.faults.switch_on("overloaded")
    arguments = service.arguments | {"summarise": lab.summarise}
    errors = raised(lab.compact, _task(case), [user("Thanks.")], 2000, **arguments)
    assert "APIError" not in errors, (
        "The client's error came through your `summarise`, and ended `compact`. The simplest fix "
        "is to send with the `ask` of `ctxlab.kits.day4`, which raises ApiError."
    )


@cache
def _long_log() -> str:
    return Records("day 4").warehouse_log("LL-204817", 60) * 20


@exercise.criterion("A 200K conversation that the API refuses comes back at 22K or less", cases=1)
def too_full_to_summarise(lab: Lab, case: Case) -> None:
    story, service = make_story(case.seed, 5), Service()
    talk = as_conversation(story)
    head, tail = talk.messages, sample(case.rng, [1]).messages
    while count_messages(head) <= WINDOW:
        call = tool_use(f"log{len(head)}", "read_warehouse_log", {"order_id": "LL-204817"})
        head += [user("Any news from the warehouse?"), assistant([call])]
        head += [user([tool_result(call["id"], _long_log())]), assistant("Not yet.")]
    fixed = count_request(talk.request(0))
    outcome = service.compact(lab, head, tail, TARGET - fixed)
    before, after = (fixed + count_messages(m) for m in (head + tail, outcome["messages"]))
    case.note = f"{before:,} to {after:,} tokens"
    assert outcome["by"] == SMALL_MODEL, (
        "The request to summarise was too long as well. Summarise `clipped(head)`."
        if any("too long" in error.message for error in service.api.errors)
        else "The small model was working. Use its summary."
    )
    lost = missing(outcome["messages"], story.facts())
    assert not lost, f"{lost[0]} is lost. Summarise the whole head, and keep the whole summary."


@exercise.criterion("A compaction that gains little, or cannot fit, stops and says why", cases=1)
def stops(lab: Lab, case: Case) -> None:
    def stopped(outcome: Any, before: list[Message]) -> bool:
        return outcome["by"] is None and outcome["messages"] == before and outcome["problems"] != []

    head, tail = [user("Hello."), assistant("Hello!")], _task(case)[:3] + _task(case)[1:3]
    service = Service()
    outcome = lab.compact(head, tail, 2000, **service.arguments)
    assert stopped(outcome, head + tail), (
        "This is nearly all tail, so compacting gains under 10% and would run again on every "
        'turn. Return head + tail, with "by" None and the reason in "problems".'
    )
    assert service.asked == [], "The size of the tail told you that. Stop before you pay a model."

    head, tail = _task(case), sample(case.rng, [1], thinking=True).messages
    outcome = lab.compact(head, tail, count_messages(tail[:1]), **Service().arguments)
    assert stopped(outcome, head + tail), (
        "A stop changes nothing. The head is still there, so the tail keeps its thinking."
        if outcome["by"] is None and outcome["problems"]
        else "The tail alone is over the budget. Stop, and say so."
    )

    rules = (f"You must never send {order_id(case.rng)} by air." for _ in range(12))
    head, tail = [user(" ".join(rules)), assistant("Noted.")], [user("Thank you.")]
    outcome = lab.compact(head, tail, 2000, **Service().arguments)
    assert stopped(outcome, head + tail), (
        "The summary is as long as what it replaces. Measure the result too, and stop if it "
        "gains under 10%."
    )


@exercise.criterion("Five compactions in a row lose no hard constraint, outages included", cases=1)
def five_in_a_row(lab: Lab, case: Case) -> None:
    outages = {case.rng.randint(0, 1), case.rng.randint(2, 4)}
    history: list[Message] = []
    rules = []
    for number, goods in enumerate(case.rng.sample(["lamp", "tea", "cup", "rug", "pot"], 5)):
        rules.append(Fact(CUSTOMER, f"{goods} limit", f"{case.rng.randint(100, 999)} EUR"))
        history += _task(case, f"Never go over my {rules[-1].field} of {rules[-1].value}.")
        service = Service()
        if number in outages:
            service.faults.switch_on("overloaded")
        history = service.compact(lab, history, [user("Thanks.")], 2000)["messages"]
        lost = missing(history, rules)
        assert not lost, (
            f"Compaction {number + 1} lost the {lost[0]}. With every model down, keep the user's "
            "words and the earlier summary: use `without_a_model`."
            if number in outages
            else f"Compaction {number + 1} lost the {lost[0]}. Summarise the whole head, the "
            "earlier summary included."
        )
        history.append(assistant("You are welcome."))
