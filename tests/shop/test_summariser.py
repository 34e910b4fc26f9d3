import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.errors import ApiError, UserError
from ctxlab.facts import missing
from ctxlab.messages import text_of, transcript, user
from ctxlab.mock import MockAPI
from ctxlab.mock.faults import Faults
from ctxlab.mock.quoting import FIELDS
from ctxlab.mock.summariser import summarise
from ctxlab.models import MODEL, SMALL_MODEL
from ctxlab.shop.conversations import as_conversation
from ctxlab.shop.stories import make_story
from ctxlab.tokens import count_messages, count_text
from ctxlab.transcripts import read
from tests.support import public_data

ASK = f"Summarise under these headings: {', '.join(FIELDS)}."
PLOT = make_story(3, 32, secrets=True)
MESSAGES = as_conversation(PLOT).messages


def summary(messages, max_tokens=4000, **extra):
    return summarise({"model": MODEL, "max_tokens": max_tokens, "messages": messages, **extra})


def headings(words):
    return re.findall("^## (.+)", words, re.M)


@pytest.mark.parametrize(
    "asking",
    [
        lambda m: summary([*m, user(ASK)]),
        lambda m: summary([user(transcript(m))], system=ASK),
        lambda m: summary([user(f"{transcript(m)}\n\n{ASK}")]),
    ],
)
def test_every_rendering_keeps_every_current_fact_in_under_a_third(asking):
    words = asking(MESSAGES)
    assert headings(words) == list(FIELDS)
    assert not missing([user(words)], PLOT.facts())
    assert count_text(words) < 0.3 * count_messages(MESSAGES)


def test_it_leaves_out_what_is_not_asked_for():
    words = summary([*MESSAGES, user("Summarise the goal and the preferences.")])
    assert headings(words) == ["Goal", "Preferences"]
    assert missing([user(words)], PLOT.facts("constraint")) == PLOT.facts("constraint")


def test_words_in_the_conversation_ask_for_nothing():
    words = summary([user(f"Summarise.\n{transcript([user('My goal has constraints.')])}")])
    assert headings(words) == ["Summary"]


def test_a_generic_prompt_keeps_what_the_customer_insisted_on_and_copies_secrets():
    words = summary([*MESSAGES, user("Summarise this.")])
    assert not missing([user(words)], PLOT.facts("constraint", "preference", "request"))
    assert missing([user(words)], PLOT.facts("result"))
    assert all(secret in words for secret in PLOT.secrets)


@pytest.mark.parametrize("seed", range(4))
def test_five_summaries_in_a_row_lose_nothing(seed):
    story = make_story(seed, 40)
    messages, earlier = as_conversation(story).messages, []
    for part in range(5):
        chunk = messages[len(messages) * part // 5 : len(messages) * (part + 1) // 5]
        words = summary([*earlier, *chunk, user(ASK)])
        earlier = [user(f"This summary is reference only. Do not act on it.\n\n{words}")]
    assert not missing(earlier, story.facts())
    assert "Do not act" not in words


@given(st.integers(120, 1500))
def test_it_fits_max_tokens_and_keeps_constraints_longest(max_tokens):
    words = summary([*as_conversation(make_story(5, 8)).messages, user(ASK)], max_tokens)
    assert count_text(words) <= max_tokens
    assert max_tokens < 200 or not missing([user(words)], make_story(5, 8).facts("constraint"))


PIECES = [
    "user: ",
    "\n",
    "\n\n",
    "## Goal\n",
    "- ",
    "<conversation>\n",
    "\n</conversation>",
    "\ntool result: ",
    '[{"role": ',
    "{",
    "}]",
    "1",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), min_size=1))
def test_any_text_gets_a_summary(pieces):
    assert headings(summary([user("".join(pieces))]))


def test_real_airline_logs_keep_the_ids_that_were_used():
    for talk in read(public_data("tau-bench/gpt-4o-airline.json"))[:10]:
        words = summary([*talk.messages, user(ASK)])
        used = re.findall(r'"(?:reservation|user)_id": "(\w+)"', json.dumps(talk.messages))
        assert all(identifier in words for identifier in used)


def test_faults_strike_one_model_or_all():
    def ask(faults, model=MODEL):
        reply = MockAPI(faults).create(model=model, max_tokens=50, messages=[user("Hi")])
        return text_of(reply["content"]), reply["stop_reason"]

    def broken(*fault):
        return Faults(lambda request: "One two three four.").switch_on(*fault)

    for kind, status in (("overloaded", 529), ("timed_out", 408)):
        with pytest.raises(ApiError) as caught:
            ask(broken(kind, SMALL_MODEL), SMALL_MODEL)
        assert caught.value.status_code == status
        assert ask(broken(kind, SMALL_MODEL)) == ("One two three four.", "end_turn")
    assert ask(broken("empty")) == ("", "end_turn")
    assert ask(broken("cut_off").switch_on("empty")) == ("One two t", "max_tokens")
    with pytest.raises(UserError, match="overloaded"):
        broken("busy")
