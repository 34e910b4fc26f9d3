import re
from random import Random

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.kits.day2.rules import Pair, every_wording, language, rulebook

exercise = Exercise("2.4", "Find repeats and conflicts", names=["find_overlaps"])

# The pass marks are set on the same rules for every seed, so no threshold passes or fails by luck.
LEAST_FOUND = 0.75
MOST_FALSE = 5
LEAST_FOUND_AGAIN = 0.6
MOST_FALSE_AGAIN = 20

# Stop words and negations stay as they are, so a similarity hardly moves when the rest is swapped.
_SWAPPED_WORD = re.compile(
    r"\b(?!(?:been|cannot|customer|from|have|never|that|their|them|then|they|this|when|which|with)\b)"
    r"[a-z]{4,}\b(?!')"
)
_SWAPPED_CHARACTER = re.compile(r"(?![不禁止请勿])[一-鿿]")


def _found(lab: Lab, rules: list[str], *threshold: float) -> dict[Pair, str]:
    overlaps = lab.find_overlaps(rules, *threshold)
    found = {(i, j): kind for i, j, kind in overlaps}
    assert len(found) == len(overlaps) and all(i < j for i, j in found), (
        "Report each pair once, with i < j. A rule is not a repeat of itself."
    )
    return found


def _false_pairs(unplanted: set[Pair], texts: list[str]) -> list[Pair]:
    return sorted((i, j) for i, j in unplanted if language(texts[i]) == language(texts[j]))


@exercise.criterion("A different number or a negation makes a conflict, in both languages")
def kinds(lab: Lab, case: Case) -> None:
    days, other = case.rng.sample(range(2, 60), 2)
    english = "Silk lanterns {} be exchanged within {} days of delivery, boxed and unused."
    chinese = "丝绸灯笼签收后{1}天内{0}换货，需要保留原包装和吊牌。"
    for form, may, may_not in ((english, "can", "cannot"), (chinese, "可以", "不能")):
        rule = form.format(may, days)
        repeat = _found(lab, [rule, ("Note: " if form is english else "注意：") + rule])
        assert repeat == {(0, 1): "repeat"}, (
            "These two say the same, so they are a repeat."
            if repeat
            else "You missed a near copy in Chinese. It has no spaces to split on: use pairs of "
            "neighbouring characters as its terms."
            if form is chinese
            else "You missed a near copy. Print the similarity of these two: it should be high, "
            "and at least THRESHOLD."
        )
        numbers = _found(lab, [rule, form.format(may, other)])
        assert numbers == {(0, 1): "conflict"}, "The same rule with different numbers conflicts."
        negated = _found(lab, [rule, form.format(may_not, days)])
        assert negated == {(0, 1): "conflict"}, "Only one of these has a negation: they conflict."


@exercise.criterion("Case, the order of the numbers and the choice of negation do not count", 1)
def same_in_other_words(lab: Lab, case: Case) -> None:
    days, euros = case.rng.sample(range(2, 60), 2)
    rule = f"Never exchange silk lanterns after {days} days, or above {euros} euros."
    assert _found(lab, [rule, rule.upper()]) == {(0, 1): "repeat"}, (
        "These differ only in case. Lower-case a rule before you look for its words."
    )
    turned = f"Do not exchange silk lanterns above {euros} euros, or after {days} days."
    assert _found(lab, [rule, turned]) == {(0, 1): "repeat"}, (
        "These hold the same numbers, and both have a negation: a repeat. Compare the numbers as "
        "sets, and ask only whether there is a negation."
    )
    assert _found(lab, [rule, f"{rule} Up to 99."]) == {(0, 1): "conflict"}, (
        "One holds a number that the other lacks, so their numbers are different."
    )


@exercise.criterion("It finds 75% of each language's planted pairs, and at most five false ones", 1)
def planted_pairs(lab: Lab, case: Case) -> None:
    hits: dict[str, list[bool]] = {"en": [], "zh": []}
    book = every_wording(case.seed)
    texts = book.texts
    found = _found(lab, texts)
    for (i, j), kind in book.planted.items():
        if language(texts[i]) == language(texts[j]):
            hits[language(texts[i])].append(found.get((i, j)) == kind)
    english, chinese = (round(sum(found) / len(found), 3) for found in hits.values())
    false = _false_pairs(found.keys() - book.planted, texts)
    case.note = f"English {english:.0%}, Chinese {chinese:.0%}, {len(false)} false"
    assert english >= LEAST_FOUND, (
        "Too many English pairs are missed, or get the wrong kind. People reword a rule when they "
        "repeat it: ignore case and punctuation, and try a lower THRESHOLD."
    )
    assert chinese >= LEAST_FOUND, (
        "Too many Chinese pairs are missed, or get the wrong kind. Whole clauses seldom match: use "
        "pairs of neighbouring characters as terms, and try a lower THRESHOLD."
    )
    assert len(false) <= MOST_FALSE, (
        "Too many false pairs: nobody will read the list. Drop STOP_WORDS, or raise THRESHOLD. "
        f"One is “{texts[false[0][0]]}” with “{texts[false[0][1]]}”"
    )


def _swapped(rules: list[str], pattern: re.Pattern[str], rng: Random) -> list[str]:
    """The rules with each match replaced by another, in the same way everywhere."""
    terms = sorted(set(pattern.findall(" ".join(rules))))
    other = dict(zip(terms, rng.sample(terms, len(terms)), strict=True))
    return [pattern.sub(lambda match: other[match[0]], rule) for rule in rules]


@exercise.criterion("It still finds most pairs when the rules' words are swapped for others", 1)
def unseen_rules(lab: Lab, case: Case) -> None:
    book = every_wording(case.seed)
    texts = _swapped([text.lower() for text in book.texts], _SWAPPED_WORD, case.rng)
    texts = _swapped(texts, _SWAPPED_CHARACTER, case.rng)
    found, planted = _found(lab, texts), book.planted
    share = round(sum(found.get(pair) == kind for pair, kind in planted.items()) / len(planted), 3)
    false = _false_pairs(found.keys() - planted, texts)
    assert share >= LEAST_FOUND_AGAIN and len(false) <= MOST_FALSE_AGAIN, (
        "Your function must work on rules that it has never seen. Compare the terms of the rules "
        "that you are given."
    )


@exercise.criterion("It uses the threshold that it is given, and takes a rule without words", 1)
def edges(lab: Lab, case: Case) -> None:
    rules = [*rulebook(case.seed).texts[:2], "Wrap gifts.", "签收后可以退货"]
    at_zero, below_zero = (len(_found(lab, rules, threshold)) for threshold in (0.0, -0.01))
    assert at_zero == 6, (
        "A pair exactly at the threshold counts: use `>=`, not `>`. So 0 gives every pair."
        if below_zero == 6
        else "Every similarity is at least 0, so a threshold of 0 gives every pair. Use the "
        "argument."
    )
    assert _found(lab, [rules[0], "---", "!!!"]) == {}, (
        "A rule without words is like no other rule."
    )
