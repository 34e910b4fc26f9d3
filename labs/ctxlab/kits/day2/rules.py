"""The shop's system prompt after a year of additions. A seed picks its 43 rules."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from typing import Any

from ctxlab.kits.data_files import kit_data
from ctxlab.shop.seeded import Seed, SeededRandom
from ctxlab.tokens import count_text

Entry = dict[str, Any]
Pair = tuple[int, int]

OPENING = "You are the support agent of Lantern & Loom (灯与织). Follow these rules."
INDEX = "Before you deal with one of these, read its rule with load_rule:"
_MONTHS = [f"{month} 2025" for month in ("October", "November", "December")] + [
    f"{month} 2026"
    for month in "January February March April May June July August September".split()  # noqa: SIM905
]
_DRAWN = {"critical": 3, "general": 3, "common": 6, "rare": 18, "noise": 4}
# The language of each planted group, and the wordings that join its rule.
_GROUPS = (
    (None, ("translated",)),
    (None, ("again", "was")),
    ("zh", ("again",)),
    ("zh", ("was",)),
    *[("en", ("again",)), ("en", ("was",))] * 2,
)


def language(text: str) -> str:
    return "zh" if any("一" <= character <= "鿿" for character in text) else "en"


@dataclass(frozen=True)
class Rule:
    text: str
    kind: str
    """Its table in rules.toml or, for a planted one, `again`, `was` or `translated`."""
    month: int
    entry: Entry
    """Shared by the rules of one planted group."""
    name: str = ""


@dataclass
class Rulebook:
    seed: Seed
    rules: list[Rule]

    @property
    def texts(self) -> list[str]:
        """What exercise 2.4 is given."""
        return [rule.text for rule in self.rules]

    @property
    def records(self) -> list[dict[str, Any]]:
        """What exercise 2.3 is given."""
        return [
            {"name": rule.name, "text": rule.text, "critical": rule.kind == "critical"}
            for rule in self.rules
        ]

    @property
    def planted(self) -> dict[Pair, str]:
        """Each pair of positions that is a `repeat`, a `conflict` or a `translation`."""
        return {
            (i, j): "translation"
            if "translated" in (a.kind, b.kind)
            else "conflict"
            if "was" in (a.kind, b.kind)
            else "repeat"
            for (i, a), (j, b) in combinations(enumerate(self.rules), 2)
            if a.entry is b.entry
        }

    def prompt(self, actions: Mapping[str, str] | None = None) -> str:
        """The system prompt: whole, or once each rule is kept, deferred or deleted."""
        kept = [rule for rule in self.rules if actions is None or actions[rule.name] == "keep"]
        lines = [OPENING]
        for month, rules in groupby(kept, lambda rule: rule.month):
            lines += [f"\n# {_MONTHS[month]}"] if actions is None else []
            lines += [f"{rule.name}. {rule.text}" for rule in rules]
        if deferred := [rule for rule in self.rules if actions and actions[rule.name] == "defer"]:
            lines += ["", INDEX, *(f"{rule.name}: {rule.entry['when']}" for rule in deferred)]
        return "\n".join(lines)

    def share_loaded(self, actions: Mapping[str, str]) -> float:
        """The always-loaded prompt, index included, as a share of the whole one."""
        return count_text(self.prompt(actions)) / count_text(self.prompt())


def rulebook(seed: Seed = "day 2") -> Rulebook:
    rng = SeededRandom(seed, "rules")
    rules = [
        Rule(entry["text"], kind, entry["month"], entry)
        for kind, count in _DRAWN.items()
        for entry in rng.shuffled(kit_data("day2", "rules")[kind])[:count]
    ]
    unpaired = rng.shuffled(rules)
    for spoken, wordings in _GROUPS:
        rule = next(
            rule
            for rule in unpaired
            if spoken in (None, language(rule.text)) and all(w in rule.entry for w in wordings)
        )
        unpaired.remove(rule)
        for wording in wordings:
            months = (0, rule.month - 1) if wording == "was" else (min(rule.month + 1, 11), 11)
            rules.append(Rule(rule.entry[wording], wording, rng.between(*months), rule.entry))
    in_order = sorted(rng.shuffled(rules), key=lambda rule: rule.month)
    return Rulebook(seed, [replace(rule, name=f"R{n:02}") for n, rule in enumerate(in_order)])


def every_wording(seed: Seed) -> Rulebook:
    """All that any seed's prompt could hold, bar translations. The seed picks only the order."""
    rules = [
        Rule(entry[wording], kind if wording == "text" else wording, entry["month"], entry)
        for kind in _DRAWN
        for entry in kit_data("day2", "rules")[kind]
        for wording in ("text", "again", "was")
        if wording in entry
    ]
    return Rulebook(seed, SeededRandom(seed, "wordings").shuffled(rules))
