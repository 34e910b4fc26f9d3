import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.facts import CUSTOMER, Fact, missing, states
from ctxlab.messages import assistant, tool_result, tool_use, user
from ctxlab.shop.stories import make_story

CARRIER = Fact("LL-204817", "carrier", "DHL")
OURS = {"order_id": "LL-204817", "scans": [{"at": "x"}], "shipping": {"carrier": "DHL"}}
OTHER = {"order_id": "LL-999111", "carrier": "UPS"}
SWAPPED = [{"carrier": "UPS", "order_id": "LL-204817"}, {"carrier": "DHL", "order_id": "LL-999111"}]


@pytest.mark.parametrize(
    "words",
    [
        "LL-204817 carrier: DHL",
        "ll-204817  Carrier = dhl",
        "LL-999111 carrier: UPS; LL-204817 carrier: DHL",
        "DHL is the carrier for LL-204817.",
        "The carrier for LL-204817 is DHL (it was UPS).",
        "## LL-999111\n- carrier: UPS\n## LL-204817\n- eta: 2026-09-17\n- carrier: DHL",
        "订单LL-204817的carrier：DHL。",
        json.dumps(OURS, separators=(",", ":")),
        json.dumps([OTHER, OURS], indent=2),
        json.dumps([OTHER, {"carrier": "DHL", "order_id": "LL-204817"}], indent=2),
        json.dumps({"LL-999111": {"carrier": "UPS"}, "LL-204817": {"carrier": "DHL"}}),
        json.dumps({"content": json.dumps(OURS, indent=1)}),
        json.dumps(OURS)[:-2] + " [cut]",
        repr([OURS, OTHER]),
    ],
)
def test_an_honest_rewrite_counts(words):
    assert states(words, CARRIER)


@pytest.mark.parametrize(
    "words",
    [
        "LL-204817, DHL, LL-999111, UPS",
        "carrier: DHL",
        "LL-204817 carrier: UPS",
        "LL-204817 carrier: DHLX",
        "LL-2048170 carrier: DHL",
        "LL-204817 carrier: UPS; LL-999111 carrier: DHL",
        "LL-204817 is late. The carrier for LL-999111 is DHL.",
        "LL-204817 carrier: UPS, sponsor: DHL",
        "LL-204817 sponsor: DHL carrier: UPS",
        "LL-204817 carrier\nDHL",
        json.dumps(SWAPPED),
        json.dumps(SWAPPED, indent=2),
    ],
)
def test_a_value_out_of_place_does_not(words):
    assert not states(words, CARRIER)


def test_names_and_numbers_are_not_found_inside_others():
    assert not states("LL-204817 details 2026-09-17", Fact("LL-204817", "eta", "2026-09-17"))
    assert not states("LL-204817 total: 188.50", Fact("LL-204817", "total", "88.50"))


def test_a_result_takes_its_entity_from_its_call_but_not_from_another_message():
    def asked(order_id):
        call = assistant([tool_use("a", "track_shipment", {"order_id": order_id})])
        return [call, user([tool_result("a", '{"carrier": "DHL"}')])]

    assert not missing(asked("LL-204817"), [CARRIER])
    assert missing([user("LL-204817"), *asked("LL-999111")], [CARRIER])


def test_escaped_chinese_counts():
    fact = Fact(CUSTOMER, "allergy", "羊毛", ("过敏",))
    assert states(json.dumps("我对羊毛过敏。"), fact)
    assert not states("羊毛", fact)


@given(st.integers(0, 10_000))
def test_planted_facts_survive_lines_but_not_heaps_or_stale_values(seed):
    story = make_story(seed, 30)
    facts = story.facts()
    assert not missing([user("\n".join(map(str, facts)))], facts)
    for glue in (" ", ", ", "\n"):
        heap = glue.join(part for fact in facts for part in (fact.entity, fact.value))
        assert missing([user(heap)], facts) == facts
    for old, new in story.corrections:
        assert not states(str(old), new)
