"""The before-and-after figure, and the splitting of words."""

import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxlab.figures.cuts import cuts
from ctxlab.messages import assistant, tool_result, tool_use, user
from ctxlab.words import terms


def marked(figure, tag):
    body = figure.html.partition("<tbody>")[2]
    return [unescape(words) for words in re.findall(rf"(?s)<{tag} [^>]*>(.*?)</{tag}>", body)]


def test_only_what_changed_is_marked():
    figure = cuts("Be kind.\nBe brief.\nQuote ids.", "Be kind.\nQuote ids.\n请用中文。")
    assert (marked(figure, "del"), marked(figure, "ins")) == (["Be brief.\n"], ["请用中文。"])


def test_a_result_stands_beside_what_it_became():
    call = assistant([tool_use("t1", "get_order", {})])
    before = [user("Hi"), call, user([tool_result("t1", '{"id": 1, "risk": 2, "total": 3}')])]
    figure = cuts(before, [*before[:2], user([tool_result("t1", '{"id":1,"total":3}')])])
    assert (marked(figure, "del"), marked(figure, "ins")) == (['"risk": 2, '], [])
    assert "2 parts are unchanged" in figure.html


def test_text_stays_text():
    attack = "<script>alert(1)</script>"
    assert "<script" not in cuts([user(attack)], [{"role": attack, "content": "x"}], attack).html


def test_a_large_input_makes_a_small_figure():
    messages = [user(f"Line {n % 7}.\n" * 40) for n in range(12_000)]
    assert len(cuts(messages, messages[::2]).html) < 100_000
    assert len(cuts("a, b, " * 600_000, "b, c, " * 9).html) < 100_000


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.booleans(), max_size=18))
def test_exactly_the_dropped_messages_are_struck(keep):
    messages = [user(f"Message {n}") for n in range(len(keep))]
    kept = [message for message, stays in zip(messages, keep, strict=True) if stays]
    figure = cuts(messages, kept)
    assert marked(figure, "del") == [m["content"] for m in messages if m not in kept]
    assert marked(figure, "ins") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("getOrderStatus: where are my parcels?", ["get", "order", "status", "parcel"]),
        ("PDFReader track_shipment URLs", ["pdf", "reader", "track", "shipment", "url"]),
        ("包裹丢失，壶", ["包裹", "裹丢", "丢失", "壶"]),
        ("订单ＬＬ-204817", ["订单", "ll", "204817"]),
        ("I'll see, it isn't", ["see"]),
        ("", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


def test_an_unfolded_figure_shows_what_was_kept():
    messages = [user(f"Message {number}.") for number in range(4)]
    assert "Message 3." not in cuts(messages, messages[1:]).html
    assert cuts(messages, messages[1:], unfolded=True).html.count("Message 3.") == 2


def test_a_summary_is_shown_whole_and_once():
    summary = " ".join(f"fact{number}" for number in range(300))
    html = cuts([user("Old."), user("New.")], [user(summary), user("New.")], summary=True).html
    assert summary in html and html.count("fact0 ") == 1
