"""The replay's own rules: what a policy sees, what earns facts, and what is billed."""

import pytest

from ctxlab import billing
from ctxlab.core.conversation import Conversation
from ctxlab.figures.replay import bill_against_facts, page
from ctxlab.messages import assistant, text, text_of, tool_result, tool_use, user
from ctxlab.models import SMALL_MODEL
from ctxlab.replay import Clear, Unmanaged, Window, compare, generated, metering, replay
from ctxlab.replay.needs import missing, needs_of

TALKS = generated()[:1]


class Everything(Unmanaged):
    """Sends what the yardstick does, but through the mock."""


def sending(choose):
    class Policy(Unmanaged):
        def prepare(self, new):
            return choose(super().prepare(new))

    return Policy


def log(value="AB-1234"):
    messages = [
        user(f"Open {value}, cabin economy, row 12."),
        assistant("Which one? " * 50),
        user("The first."),
        assistant([tool_use("a", "open", {"id": [value], "cabin": "economy", "row": 12})]),
        user([tool_result("a", "opened")]),
        assistant([tool_use("b", "say", {"words": "never said before"})]),
        user([tool_result("b", "")]),
    ]
    return Conversation("log", messages, system="Cabins: economy.")


def test_a_log_needs_the_values_that_came_from_earlier_messages():
    assert [(need.kind, need.value) for need in needs_of(log())[3]] == [("identifiers", "AB-1234")]


@pytest.mark.parametrize("talks", [TALKS, [log()]], ids=["cached", "too short to cache"])
def test_the_yardstick_agrees_with_the_mock_to_the_token(talks):
    quick, slow = compare({"quick": Unmanaged, "slow": Everything}, talks, 10**6).values()
    assert [(s.size, s.tokens, s.cost) for s in quick.steps] == [
        (s.size, s.tokens, s.cost) for s in slow.steps
    ]
    assert slow.facts_lost == 0 < slow.facts_needed


def test_a_fresh_policy_gets_a_copy_of_each_message_once_and_never_the_future():
    seen = []

    class Vandal:
        def __init__(self, budget, client):
            seen.append([])

        def prepare(self, new):
            seen[-1].append(len(new))
            for message in new:
                message.clear()
            return [user("Hello")]

    talk = log()
    replay(Vandal, [talk, talk])
    assert seen == [[1, 2, 2], [1, 2, 2]]
    assert talk == log()


@pytest.mark.parametrize(
    "returned",
    [None, "text", [], [None], [{"role": "user"}], [user([{"type": "text"}])], [user(object())]],
    ids=lambda value: type(value).__name__,
)
def test_an_invalid_request_earns_nothing_and_costs_more_than_any_valid_one(returned):
    bad, window = compare({"bad": sending(lambda _: returned), "window": Window}, TALKS).values()
    assert bad.invalid == bad.requests
    assert bad.points == 0
    assert min(step.cost for step in bad.steps) >= max(step.cost for step in window.steps)


def test_a_request_over_the_budget_earns_nothing_though_it_holds_the_fact():
    score = replay(Everything, [log()], budget=50)
    assert (score.invalid, score.over_budget, score.facts_lost) == (0, 2, 5)
    assert score.bill > 1


def test_a_policy_that_gives_up_is_over_budget():
    score = replay(Window, [log()], budget=2)
    assert score.over_budget == score.requests
    assert "need at least" in score.steps[0].fault


def test_calls_to_the_summariser_are_billed():
    spent = []

    class Asking(Window):
        def __init__(self, budget, client):
            super().__init__(budget, client)
            asked = [user("Summarise this.\n\nI must have the blue one.")]
            reply = client.messages.create(model=SMALL_MODEL, max_tokens=99, messages=asked)
            spent.append(billing.cost(reply.usage.to_dict(), SMALL_MODEL))

    asking, window = compare({"asking": Asking, "window": Window}, [log()]).values()
    assert asking.cost - window.cost == pytest.approx(spent[0]) != 0


def test_each_message_is_counted_once(monkeypatch):
    counted, count = [], metering.count_messages
    monkeypatch.setattr(metering, "count_messages", lambda m: counted.extend(m) or count(m))
    replay(Window, TALKS)
    # Once for the policy, and once for the yardstick.
    assert len(counted) <= 2 * len(TALKS[0].messages)


@pytest.mark.parametrize(("note", "stored"), [("See ref-1.", 1), ("Gone.", 0)])
def test_a_stored_fact_is_lost_and_shown_apart_while_its_reference_is_sent(note, stored):
    policy = sending(lambda messages: [user(note)])
    policy.stored = {"ref-1": "AB-1234"}
    score = replay(policy, [log()])
    assert (score.by_kind["identifiers"], score.facts_stored) == ((1, 1), stored)


def test_blocks_that_the_mock_does_not_simulate_still_replay():
    pdf = {"type": "document", "source": {"type": "base64", "data": "A" * 10**6}}
    pdf["source"]["media_type"] = "application/pdf"
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    messages = [user([pdf, text("Read it.")]), assistant([search]), user("And?"), assistant("So.")]
    talk = Conversation("log", messages, tools=[{"type": "web_search_1", "name": "web.search"}])
    score = replay(Clear, [talk])
    assert (score.requests, score.invalid, score.over_budget) == (2, 0, 0)
    assert score.steps[0].messages == messages[:1], "A policy gets what the middleware gives it."


def test_a_loss_names_the_step_that_dropped_it():
    losses = replay(Window, TALKS).losses
    assert {loss.fact.kind for loss in losses} == {"user's words", "outcomes", "identifiers"}
    for loss in losses:
        before, dropped = loss.steps[loss.dropped_at - 1 : loss.dropped_at + 1]
        if loss.fact.kind == "identifiers":
            assert not missing(before.messages, [loss.fact])
            assert missing(dropped.messages, [loss.fact])
        else:
            told = loss.conversation.messages[loss.told_at]
            assert before.messages.count(told) > dropped.messages.count(told)


def test_a_logs_text_stays_text():
    markup = "<img src=x onerror=alert(1)>"
    talk = log(markup)
    talk.name = markup
    score = replay(
        sending(lambda messages: [user(text_of(messages[-1]["content"]) or "-")]), [talk]
    )
    shown = page([markup], {score.budget: {markup: score}}).partition("<script>")[0]
    assert "<img" not in shown and "&lt;img" in shown.partition("<details>")[2]
    assert "<img" not in bill_against_facts({markup: score}).html
