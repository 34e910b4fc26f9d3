import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import anthropic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.errors import UserError
from ctxlab.messages import assistant, blocks_in, text, text_of, tool_use, user
from ctxlab.middleware import ApplyPolicy
from ctxlab.mock import Faults, MockAPI
from ctxlab.models import MODEL, SMALL_MODEL
from ctxlab.policies.markers import cache_markers
from ctxlab.replay import Unmanaged
from tests.middleware.support import BUDGET, ORDERS, Halve, agent, loop, thinking_agent

MARKER = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}


class Shout(Unmanaged):
    """Changes what it is given in place, and sends all that it has ever seen."""

    def prepare(self, new):
        time.sleep(0)
        for message in new:
            for block in blocks_in([message]):
                block["text"] += "!"
        return super().prepare(new)


def sent(middleware, messages, **more):
    return middleware.begin({"model": MODEL, "messages": messages, **more}).body["messages"]


def history(words):
    return [(user, assistant)[n % 2]([text(word)]) for n, word in enumerate(words)]


# With so few words, histories often repeat, extend, fork and edit one another.
HISTORIES = st.lists(st.text("ab", min_size=1, max_size=5), max_size=30)


@given(HISTORIES, st.integers(1, 4), st.sampled_from([1, 4]))
def test_a_policy_has_seen_exactly_the_history_of_each_request(histories, most, threads):
    middleware = ApplyPolicy(Shout, BUDGET, max_conversations=most)
    requests = [history(words) for words in histories]
    with ThreadPoolExecutor(threads) as pool:
        results = list(pool.map(lambda messages: sent(middleware, messages), requests))
    assert results == [history(f"{word}!" for word in words) for words in histories]
    assert requests == [history(words) for words in histories]


@given(st.lists(st.sampled_from("abc"), max_size=20))
def test_interleaved_conversations_and_retries_give_each_message_once(turns):
    seen = []

    class Spy(Unmanaged):
        def prepare(self, new):
            seen.extend(new)
            return super().prepare(new)

    middleware, talks = ApplyPolicy(Spy, BUDGET), {}
    for name in turns:
        talks[name] = talks[name] + "xy" if name in talks else name
        assert sent(middleware, history(talks[name])) == sent(middleware, history(talks[name]))
    assert len(seen) == sum(map(len, talks.values()))


def test_a_policy_cannot_change_the_caller_s_arguments():
    class Blank(Unmanaged):
        def prepare(self, new):
            new[0]["content"][0]["input"].clear()
            return new

    call = tool_use("1", "find", {"order": 7})
    sent(ApplyPolicy(Blank, BUDGET), [assistant([call])])
    assert call["input"] == {"order": 7}


def test_the_sdk_s_own_retries_send_the_same_request(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    overloaded = Faults(agent).switch_on("overloaded")
    api = MockAPI(lambda request: (overloaded if len(api.log) <= 2 else agent)(request))
    client = api.client().with_options(max_retries=2, middleware=[ApplyPolicy(Halve, BUDGET)])
    assert loop(client) == "Done."
    assert api.log[0].request == api.log[1].request == api.log[2].request


def test_idle_conversations_are_forgotten():
    alive = weakref.WeakSet()

    def make(budget, client):
        alive.add(policy := Unmanaged(budget, client))
        return policy

    middleware = ApplyPolicy(make, BUDGET, max_conversations=5)
    for number in range(50):
        sent(middleware, [user(str(number))])
    gc.collect()
    assert {int(policy.context[0]["content"]) for policy in alive} == set(range(45, 50))


def test_a_policy_that_failed_is_not_used_again():
    class Fussy(Unmanaged):
        def prepare(self, new):
            context = super().prepare(new)
            if new[-1] == user([text("!")]):
                raise OverflowError
            return context

    middleware = ApplyPolicy(Fussy, BUDGET)
    sent(middleware, history("a"))
    with pytest.raises(OverflowError):
        sent(middleware, history("ab!"))
    assert sent(middleware, history("abc")) == history("abc")


def test_a_moving_cache_marker_neither_piles_up_nor_restarts_the_policy():
    made = []
    middleware = ApplyPolicy(lambda *given: made.append(1) or Unmanaged(*given), BUDGET)
    messages = []
    for number in range(6):
        request = [*messages, user([text(str(number)) | MARKER])]
        result = sent(middleware, deepcopy(request))
        assert cache_markers(result) == cache_markers(result[-1:]) == [MARKER["cache_control"]]
        messages += [user(str(number)), assistant("Yes.")]
    assert made == [1]


@pytest.mark.parametrize("stream", [False, True])
def test_thinking_goes_only_where_the_policy_changed_its_past(stream):
    def run(policy):
        api = MockAPI(thinking_agent)
        client = api.client().with_options(middleware=[ApplyPolicy(policy, BUDGET)])
        assert loop(client, "claude-haiku-5-5", stream) == "Done."
        return [len(list(blocks_in(e.request["messages"], "thinking"))) for e in api.log]

    assert run(Unmanaged) == list(range(ORDERS + 1))
    kept = run(Halve)
    cut = kept.index(0, 1)
    assert kept[cut + 1] == 1


class Summarise(Unmanaged):
    def __init__(self, budget, client):
        self.client = client

    def prepare(self, new):
        reply = self.client.messages.create(model=SMALL_MODEL, max_tokens=50, messages=new)
        return [user([text(text_of(reply.to_dict()["content"])), reply.content[0]])]


def test_a_policy_s_client_is_the_sdk_s_as_in_the_course():
    faults = Faults(lambda request: "In short.")
    middleware = ApplyPolicy(Summarise, BUDGET, MockAPI(faults).client())
    [summary] = sent(middleware, history("a"))
    assert [block["text"] for block in summary["content"]] == ["In short."] * 2
    faults.switch_on("overloaded")
    with pytest.raises(anthropic.OverloadedError):
        sent(middleware, history("b"))


def test_mistakes_are_named():
    class Silent(Unmanaged):
        def prepare(self, new):
            pass

    with pytest.raises(UserError, match="Give ApplyPolicy a `client`"):
        sent(ApplyPolicy(Summarise, BUDGET), history("a"))
    with pytest.raises(UserError, match="must return a list"):
        sent(ApplyPolicy(Silent, BUDGET), history("a"))
    with pytest.raises(UserError, match="class"):
        ApplyPolicy(Halve(BUDGET, None), BUDGET)
    client = MockAPI().client().with_options(middleware=[ApplyPolicy(Halve, BUDGET)])
    with pytest.raises(anthropic.BadRequestError, match="without a thread"):
        client.beta.messages.thread(model=MODEL, max_tokens=9).send(user("Hello"))
