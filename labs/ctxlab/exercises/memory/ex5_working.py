import re
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.facts import CUSTOMER
from ctxlab.kits.memory.recall import Recall, compaction, score, truncation
from ctxlab.kits.memory.store import Entry
from ctxlab.messages import blocks_in, readable
from ctxlab.shop.conversations import as_conversation
from ctxlab.shop.stories import Story, make_story
from ctxlab.tokens import count_text
from ctxlab.words import terms

exercise = Exercise("memory.5", "Fill working memory", names=["working_memory"])

BUDGET, RIGHT, FALSE = 2_000, 0.85, 0.05


def _entry(number: int, text: str) -> Entry:
    return {"id": number, "kind": "message", "text": text, "data": {"role": "user"}}


def _fact(entity: str, size: int, source: int) -> dict[str, Any]:
    return {"entity": entity, "field": "note", "value": "*" * size, "source": source}


def _chosen(
    lab: Lab,
    budget: int,
    facts: list[dict[str, Any]],
    recent: dict[int, int],
    recalled: dict[int, int],
    question: str = "Where is ll-7?",
) -> list[int]:
    """The ids in the result. Entries are given as sizes by id, and a token is a star."""
    tail, found = ([_entry(n, "*" * size) for n, size in s.items()] for s in (recent, recalled))
    lines = lab.working_memory(question, facts, tail, found, budget, lambda line: line.count("*"))
    assert "".join(lines).count("*") <= budget, "You are over budget. Every line counts, facts too."
    return [int(number) for line in lines for number in re.findall(r"#(\d+)", line)]


@exercise.criterion("The user's facts and those that the question names come before all else")
def facts_first(lab: Lab, case: Case) -> None:
    size = case.rng.randint(10, 30)
    facts = [
        _fact("user", size, 5),
        _fact("LL-8", 1, 6),
        _fact("LL-7", 99, 7),
        _fact("LL-7", size, 8),
    ]
    found = _chosen(lab, 2 * size + 1, facts, {9: 2}, {1: size})
    assert found == [5, 8], (
        "No question names an allergy. The user's own facts go in whatever was asked."
        if 5 not in found
        else "Take the facts of an entity only if the question names it, in any case. Skip one "
        "that does not fit, and give entries only what is left."
    )
    found = _chosen(lab, 99, [_fact("ll-7", size, 5)], {}, {}, "Where is LL-7?")
    assert found == [5], "The question may be in capitals too. Lower the case of both."
    found = _chosen(lab, 99, [_fact("User", size, 5)], {}, {})
    assert found == [5], 'A model may write "User". Take that entity in any case as well.'
    found = _chosen(lab, size, [_fact("user", size, 5)], {}, {})
    assert found == [5], "A line that uses up the budget exactly still fits."


@exercise.criterion("The recent messages have no gap, and take a quarter of the budget at most")
def tail(lab: Lab, case: Case) -> None:
    size = case.rng.randint(5, 20)
    found = _chosen(lab, 8 * size, [], {1: size, 2: size, 3: size}, {})
    assert sorted(found) == [2, 3], (
        "Take recent entries from the newest, within a quarter of the budget."
    )
    found = _chosen(lab, 8 * size, [], {1: 1, 2: 3 * size, 3: size}, {})
    assert found == [3], "Stop at the first recent entry that does not fit, so as to leave no gap."
    found = _chosen(lab, 8 * size, [_fact("user", 4 * size, 5)], {8: size, 9: size}, {})
    assert sorted(found) == [5, 8, 9], (
        "The quarter is of the whole budget, not of what the facts leave."
    )


@exercise.criterion("Recalled entries are chosen best first, once each, and shown oldest first")
def recalls(lab: Lab, case: Case) -> None:
    size = case.rng.randint(5, 20)
    recalled = {9: size, 4: 9 * size, 7: 2 * size, 2: size, 1: size}
    found = _chosen(lab, 4 * size, [], {9: size}, recalled)
    assert sorted(found) == [2, 7, 9], (
        "Take `recalled` in the order given, within all that is left of the budget. Go on past an "
        "entry that is too large, and do not pay twice for one that is in the tail."
    )
    assert found == [2, 7, 9], "Sort by id, so that a correction comes after what it corrects."
    found = _chosen(lab, 4 * size, [], {}, {10: size, 9: size})
    assert found == [9, 10], 'Sort the ids and not the lines: as text, "#10" comes before "#9".'


@made_once
def _with_baselines(seed: str) -> tuple[Story, Recall, Recall]:
    story = make_story(seed, 45)
    return story, truncation(story, BUDGET), compaction(story, BUDGET)


@exercise.criterion(
    "In 2,000 tokens, at least 85% of a long history's facts are there, more than with "
    "truncation or compaction, and at most 5% are falsely recalled",
    cases=1,
)
def side_by_side(lab: Lab, case: Case) -> None:
    story, cut, folded = _with_baselines(case.seed)
    blocks = blocks_in(as_conversation(story).messages)
    entries = [_entry(number, readable(block)) for number, block in enumerate(blocks)]
    words = [set(terms(entry["text"])) for entry in entries]
    facts = [
        {
            "entity": f.entity.replace(CUSTOMER, "user"),
            "field": f.field,
            "value": f.value,
            "source": 0,
        }
        for f in story.facts("request", "constraint", "preference", "detail")
    ]

    def context(question: str) -> list[str]:
        # A crude search of the checker's own: what names the id, by shared terms and then by age.
        asked = set(terms(question))
        ids = re.findall(r"\w+-\d+", question)
        about = [e for e in entries if any(id in e["text"] for id in ids)]
        about.sort(key=lambda entry: (-len(asked & words[entry["id"]]), -entry["id"]))
        lines = lab.working_memory(question, facts, entries[-4:], about[:8], BUDGET, count_text)
        assert sum(map(count_text, lines)) <= BUDGET, "You are over budget. Count the whole line."
        return list(lines)

    ours = score(story, context)
    case.note = (
        f"{ours.right} of {ours.questions} facts, against truncation's {cut.right} and "
        f"compaction's {folded.right}; {ours.false} false recalls"
    )
    assert ours.right >= RIGHT * ours.questions, "Too few facts. Fill the budget with whole lines."
    assert ours.right > max(cut.right, folded.right), "A simpler policy kept as many facts."
    assert ours.false <= FALSE * ours.questions, "Old values came without their corrections."
