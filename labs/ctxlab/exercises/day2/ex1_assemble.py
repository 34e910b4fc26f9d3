from typing import Any

from ctxlab.billing import prompt_tokens
from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged
from ctxlab.kits.day2.layers import TEAMS, Part, chat, clock, complete, parts, prefix_size
from ctxlab.messages import Message, as_blocks, assistant, text, text_of, user
from ctxlab.mock import MockAPI
from ctxlab.tokens import count_text

exercise = Exercise("2.1", "Assemble the layers", names=["assemble"])

LEAST_GAIN = 7


def _assembled(lab: Lab, given: list[Part], history: list[Message], say: str) -> dict[str, Any]:
    """The student's request, once it is known to have lost nothing."""
    built = dict(lab.assemble(given, history, say))
    assert sorted(built) == ["messages", "system"], 'Return "system" and "messages".'
    assert built["messages"][:-1] == history, (
        "Send the history as it is, and then one new message. An edit to an old message loses "
        "the cache from there on."
    )
    latest = text_of(built["messages"][-1]["content"])
    assert say in latest, "The new message must hold the customer's words."
    sent = text_of(built["system"]) + latest
    assert all(sent.count(part["text"]) == 1 for part in given if part["text"]), (
        "A part is sent more than once. Each belongs in one place only."
        if any(sent.count(part["text"]) > 1 for part in given if part["text"])
        else "A part is missing or changed. Send every one, the task parts too: without them the "
        "agent has no clock."
    )
    return built


@exercise.criterion("Every part is sent once, in its layer's place, in a valid request", cases=4)
def placed(lab: Lab, case: Case) -> None:
    layers = ["task", "project", "general", "general", "project", "task"]
    codes = sorted(case.rng.sample(range(100, 999), 6), reverse=True)
    given = [
        {"layer": layer, "text": f"Note {code}."} for layer, code in zip(layers, codes, strict=True)
    ]
    if case.number:
        emptied = ["project", "task", "general"][case.number - 1]
        given = [part | {"text": ""} if part["layer"] == emptied else part for part in given]
    history = [user("Hello"), assistant("Hello! How can I help?")][: 2 * case.number]
    assert leaves_unchanged(lab.assemble, given, history, "Hi"), (
        "You changed an argument. Leave `parts` and `history` as they are, and build new lists."
    )
    present = [part for part in given if part["text"] or case.number < 3]
    built = _assembled(lab, present, history, "Where is my order?")
    system = text_of(built["system"])
    assert not any(p["text"] in system for p in given if p["layer"] == "task" and p["text"]), (
        "A task part is in the system prompt. Even at its end, that is before the whole history, "
        "which is then written to the cache again on every turn. Put it in the new message."
    )
    stable = [given[n]["text"] for n in (2, 3, 1, 4) if given[n]["text"]]
    assert all(content in system for content in stable), "General and project parts go in `system`."
    assert sorted(stable, key=system.index) == stable, (
        "General parts come first and then the project's. Within a layer, keep the order given."
    )
    latest = text_of(built["messages"][-1]["content"])
    assert latest.find(given[0]["text"]) <= latest.find(given[5]["text"]), (
        "Keep the task parts in the order given."
    )
    assert all(block["text"].strip() for block in as_blocks(built["system"])), (
        "The API refuses a content block with empty text. Leave out a layer that has no text."
    )
    MockAPI().create(**complete(built))


@exercise.criterion("The prefix is at least 7 times cheaper than with the clock on top", 1)
def cheaper(lab: Lab, case: Case) -> None:
    mine = chat(lambda *arguments: _assembled(lab, *arguments), case.seed)
    built = iter(mine.requests)

    def clock_on_top(given: list[Part], *_: Any) -> Any:
        request = next(built)
        return request | {"system": [text(given[0]["text"]), *as_blocks(request["system"])]}

    gain = round(chat(clock_on_top, case.seed).prefix_cost / mine.prefix_cost, 2)
    case.note = f"{gain:.1f} times"
    assert gain >= LEAST_GAIN, "Your system prompt must be the same, to the letter, on every turn."
    assert mine.usages[-1]["cache_read_input_tokens"] >= prompt_tokens(mine.usages[-2]) - 10, (
        "Each turn should read the whole of the request before it from the cache."
    )


@exercise.criterion("The next customer reads both layers from cache; another team, the first", 1)
def shared(lab: Lab, case: Case) -> None:
    api, (team, other_team) = MockAPI(), case.rng.sample(TEAMS, 2)

    def unread(at: str, customer: int) -> int:
        given = [clock(api.now), *parts(case.seed, at, customer)]
        request = complete(_assembled(lab, given, [], "Hello"))
        usage = api.create(**request)["usage"]
        api.advance(30)
        return int(prefix_size(request) - usage["cache_read_input_tokens"])

    unread(team, 1)
    missed = unread(team, 2)
    assert missed == 0, (
        "A second customer at the same team should read the whole system prompt from the cache. "
        "Put a breakpoint on the last content block of the project layer."
    )
    missed = unread(other_team, 3)
    own = next(part["text"] for part in parts(case.seed, other_team) if part["layer"] == "project")
    assert missed <= count_text(own) + 20, (
        "Another team should read the general layer from the cache. An entry is written only at "
        "a breakpoint, so put one at the end of the general layer too."
    )
