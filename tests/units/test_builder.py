"""The reference builder as a whole. The checks take its stages one at a time."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxlab.core.course import SOLUTIONS
from ctxlab.errors import UserError
from ctxlab.kits.builder import CONFIG, SECTIONS, documents, render
from ctxlab.kits.builder.helpdesk import NOW, RULES, helpdesk, item, source_of
from ctxlab.seam.loader import load
from ctxlab.tokens import count_text

builder = load(SOLUTIONS / "builder.py")

PIECES = ["lamp ", "退货", "\n", "\r", "\n## Output\n", "- ", "x" * 90, "is late "]
ITEMS = st.builds(
    item,
    st.sampled_from(["state", "evidence", "history"]),
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    st.integers(-5, 4000),
)


def weighted(recency):
    return CONFIG | {"recency_weight": recency, "relevance_weight": 1 - recency}


@given(st.lists(ITEMS, max_size=30), st.integers(700, 1500), st.sampled_from(["lamp?", "退货", ""]))
def test_any_context_is_within_budget_with_its_rules_and_six_sections(items, budget, task):
    made = builder.Builder(RULES, {"one": source_of(items)}, CONFIG | {"budget": budget})
    text = made.build(task, NOW)["text"]
    assert count_text(text) <= budget - CONFIG["reserve"]
    assert count_text(text) <= made.limit_for(task)
    assert tuple(line[3:] for line in text.splitlines() if line.startswith("## ")) == SECTIONS
    assert all(rule in text for rule in RULES)


def test_a_budget_too_small_for_the_rules_is_refused():
    with pytest.raises(ValueError, match="rules"):
        builder.Builder(RULES, {}, CONFIG | {"budget": 450}).build("Hello", NOW)


def test_a_source_that_fails_half_way_gives_nothing_and_the_model_is_told():
    def flaky(task):
        yield item("state", "Half of the account.", 0)
        raise OSError("reset")

    built = builder.Builder(RULES, {"account": flaky}, CONFIG).build("Hello", NOW)
    assert built["stats"]["failed"] == {"account": "reset"}
    assert "Half" not in built["text"] and "'account' could not be reached" in built["text"]


def test_the_lesson_is_right_about_the_weights_in_both_languages():
    team = helpdesk()
    none, tenth, default = (
        builder.Builder(RULES, team.sources, weighted(w)).build for w in (0, 0.1, 0.3)
    )
    assert any(not question["task"].isascii() for question in team.questions)
    first = builder.ab_test(none, tenth, team.questions, NOW)
    assert first["a"]["covered"] < first["b"]["covered"] == 1
    trade = builder.ab_test(none, default, team.questions, NOW)
    assert trade["a"]["only"] and all(re.search("return|退货", t) for t in trade["a"]["only"])
    assert trade["b"]["only"] and all(re.search("delivery|配送", t) for t in trade["b"]["only"])


def test_one_huge_entry_does_not_cost_the_other_sections_theirs():
    sections = builder.structure("task", [], []) | {"State": ["paid"], "Context": ["hello"]}
    fitted = builder.compress(sections | {"Evidence": ["x" * 999]}, len(render(sections)) + 30, len)
    assert (fitted["State"], fitted["Context"]) == (["paid"], ["hello"])
    # Dropping the two short entries as well would be over this limit, as their notices are longer.
    exact = len(render(fitted))
    assert builder.compress(sections | {"Evidence": ["x" * 999]}, exact, len) == fitted


@pytest.mark.parametrize(
    "saved", [b"One\ntwo.\n\nThree.\n", b"\xef\xbb\xbfOne\r\ntwo.\r\n \r\nThree."]
)
def test_documents_become_paragraphs_and_nothing_hidden_or_linked_does(tmp_path, saved):
    docs = tmp_path / "docs"
    (docs / ".git").mkdir(parents=True)
    (docs / "a.md").write_bytes(saved)
    for secret in (tmp_path / "outside.md", docs / ".env.txt", docs / ".git" / "b.md"):
        secret.write_text("secret")
    (docs / "link.md").symlink_to(tmp_path / "outside.md")
    for path in (docs, docs / "a.md"):
        found = [passage["content"] for passage in documents.passages(path)]
        assert found == ["a.md: One two.", "a.md: Three."]


def test_a_paragraph_carries_the_heading_above_it(tmp_path):
    (tmp_path / "a.md").write_text("# Install\n\nUse pip.\n\n## Test\nUse pytest.")
    found = [passage["content"] for passage in documents.passages(tmp_path)]
    assert found == ["a.md (Install): Use pip.", "a.md (Test): Use pytest."]


def test_documents_that_cannot_be_used_are_refused_with_the_cause(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="no text"):
        documents.passages(tmp_path / "absent")
    (tmp_path / "a.txt").write_text("Hello", encoding="utf-16")
    with pytest.raises(UserError, match=r"a\.txt is not UTF-8"):
        documents.passages(tmp_path)
    monkeypatch.setattr(documents, "MAX_BYTES", 5)
    with pytest.raises(UserError, match="Choose less"):
        documents.passages(tmp_path)
