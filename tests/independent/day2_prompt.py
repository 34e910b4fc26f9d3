"""Day 2: the system prompt. The notebook day2_prompt.ipynb has an example for each exercise."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

Record = dict[str, Any]

STOP_WORDS = set(
    re.findall(
        r"\w+",
        """a an and any are as at be been but by can customer do for from has have if in is it its
        of on one or our so that the their them then they this to up we when which with you""",
    )
)
ENGLISH_WORD = re.compile(r"[a-z]+")
CHINESE_RUN = re.compile(r"[一-鿿]+")
NUMBER = re.compile(r"\d+")
NEGATION = re.compile(r"\b(?:no|not|never|cannot)\b|n['’]t\b|不|禁止|请勿", re.IGNORECASE)

THRESHOLD = 0.45  # On the Dice coefficient.


# Exercise 2.4
def find_overlaps(rules: list[str], threshold: float = THRESHOLD) -> list[tuple[int, int, str]]:
    """Find the pairs of rules that are about the same thing, as (i, j, kind) with i < j.

    A pair counts when its similarity, from 0 to 1, is at least `threshold`. Its kind is
    "conflict" if the two hold different numbers, or only one has a negation. Otherwise it is
    "repeat". Rules are in English or Chinese, and one may have no words at all.
    """

    def terms(rule: str) -> set[str]:
        words = {
            w.removesuffix("s") for w in ENGLISH_WORD.findall(rule.lower()) if w not in STOP_WORDS
        }
        return words | {a + b for run in CHINESE_RUN.findall(rule) for a, b in pairwise(run)}

    def stance(rule: str) -> tuple[list[str], bool]:
        return sorted(NUMBER.findall(rule)), bool(NEGATION.search(rule))

    found = []
    for (i, a), (j, b) in combinations(enumerate(map(terms, rules)), 2):
        dice = 2 * len(a & b) / (len(a) + len(b)) if a and b else 0
        if dice >= threshold:
            found.append((i, j, "repeat" if stance(rules[i]) == stance(rules[j]) else "conflict"))
    return found


KEEP_SHARE = 0.05


# Exercise 2.3
def triage(
    rules: list[Record], log: list[list[str]], keep_share: float = KEEP_SHARE
) -> dict[str, tuple[str, str]]:
    """Give each rule's name an (action, reason). The action is "keep", "defer" or "delete".

    rules  each {"name", "text", "critical"}
    log    for each past task, the names of the rules that it needed

    Keep a critical rule whatever the log says. Of the others, delete one that no task needed,
    keep one that at least `keep_share` of the tasks needed, and defer the rest. The reason of
    a rule that was needed says by how many tasks.
    """
    verdicts = {}
    for rule in rules:
        needed = sum(rule["name"] in task for task in log)
        if rule["critical"]:
            action = "keep"
        elif not needed:
            action = "delete"
        else:
            action = "keep" if needed >= keep_share * len(log) else "defer"
        verdicts[rule["name"]] = (
            action,
            f"{'critical; ' * rule['critical']}tasks: {needed}/{len(log)}",
        )
    return verdicts


BREAKPOINT = {"cache_control": {"type": "ephemeral"}}


# Exercise 2.1
def assemble(parts: list[Record], history: list[Record], say: str) -> Record:
    """Build {"system", "messages"} for one turn, so that the cache can serve most of it.

    parts    each {"layer", "text"}, where the layer is "general", "project" or "task"
    history  the messages so far
    say      the customer's new words

    system    text blocks: the general parts, then the project's, with a breakpoint at the end
              of each of the two layers
    messages  the history as it is, then one user message with the task parts and `say`

    Parts of one layer stay in their order. A layer may have no parts, and a part may be empty.
    Change none of the arguments.
    """

    def layer(name: str) -> list[str]:
        return [part["text"] for part in parts if part["layer"] == name and part["text"].strip()]

    system = []
    for name in ("general", "project"):
        if texts := layer(name):
            system.append({"type": "text", "text": "\n".join(texts), **BREAKPOINT})
    newest = {"role": "user", "content": "\n\n".join([*layer("task"), say])}
    return {"system": system, "messages": [*history, newest]}


INDEX_LIMIT = 100  # Tokens for one skill's line.


def parse_skill(file: Path) -> tuple[Record, str]:
    """Provided: a SKILL.md's front matter, as a dict, and its body."""
    import frontmatter

    fields, body = frontmatter.parse(file.read_text(encoding="utf-8-sig"))
    return fields, body


# Exercise 2.5
def skill_index(root: Path, count: Callable[[str], int]) -> str:
    """One line, "name: description", for each folder in `root` that has a SKILL.md.

    Sort the lines by name. `count` gives the tokens of a text. Where a line is over
    INDEX_LIMIT, cut its end off and finish it with "…", leaving 50 to 100 tokens.
    """
    lines = []
    for file in sorted(root.glob("*/SKILL.md"), key=lambda file: file.parent.name):
        fields, _ = parse_skill(file)
        line = " ".join(f"{fields['name']}: {fields['description']}".split())
        if count(line) > INDEX_LIMIT:
            while count(line + "…") > INDEX_LIMIT:
                line = line[: len(line) * 3 // 4]
            line += "…"
        lines.append(line)
    return "\n".join(lines)


def read_skill(root: Path, name: str, path: str = "SKILL.md") -> str:
    """A skill's body without its front matter, or the text of another file in its folder.

    The model chooses `name` and `path`. Raise ValueError unless `name` is a skill in `root`
    and `path` leads to a file inside that skill's folder.
    """
    if name not in {file.parent.name for file in root.glob("*/SKILL.md")}:
        raise ValueError(f"No skill is called {name!r}.")
    folder = (root / name).resolve()
    file = (folder / path).resolve()
    if folder not in file.parents or not file.is_file():
        raise ValueError(f"{path!r} is not a file of {name}.")
    return parse_skill(file)[1] if path == "SKILL.md" else file.read_text(encoding="utf-8")


def alike(a: str, b: str) -> bool:
    """Provided: whether two sentences are the same but for a few words."""
    first, second = _triples(a), _triples(b)
    return 2 * len(first & second) > max(len(first), len(second))


@cache
def _triples(sentence: str) -> set[str]:
    return {sentence[at : at + 3].lower() for at in range(len(sentence))}


# Exercise 2.6
def find_habits(remarks: list[Record], min_sessions: int = 3) -> list[Record]:
    """Find what was said, in `alike` words, in at least `min_sessions` different sessions.

    Each remark is {"text", "session", "task", "after"}. Return {"text", "evidence", "home"}
    for each habit, the one in most sessions first:

    text      one of its wordings
    evidence  all its remarks
    home      "hook" if all of them came after one and the same tool; otherwise "skill" if all
              are from one kind of task; otherwise "instructions"
    """
    groups: list[list[Record]] = []
    for remark in remarks:
        near = [g for g in groups if any(alike(remark["text"], r["text"]) for r in g)]
        groups = [g for g in groups if g not in near] + [[remark, *sum(near, [])]]

    def distinct(group: list[Record], field: str) -> set[Any]:
        return {remark[field] for remark in group}

    habits = []
    for group in sorted(groups, key=lambda g: -len(distinct(g, "session"))):
        if len(distinct(group, "session")) < min_sessions:
            break
        if len(distinct(group, "after")) == 1 and group[0]["after"] is not None:
            home = "hook"
        else:
            home = "skill" if len(distinct(group, "task")) == 1 else "instructions"
        habits.append({"text": min(distinct(group, "text")), "evidence": group, "home": home})
    return habits


# Exercise 2.2
def place_rules() -> dict[str, str]:
    """Give each rule of the handbook its place for October.

    "general"                            in the system prompt of every team
    "Europe", "North America" or "Asia"  in the system prompt of that team only
    "task"                               in the customer's newest message
    "skill"                              a line in the index; the model loads the text
    "hook"                               never sent: `before_tool` enforces it
    "none"                               deleted
    """
    return {
        "style": "general",
        "excellence": "none",
        "lamp-safety": "general",
        "queue": "task",
        "vat": "Europe",
        "moon-sale": "none",
        "holiday": "general",
        "refund-limit": "hook",
        "chargeback": "hook",
        "return-window": "hook",
        "broken-ceramics": "general",
        "lamp-wiring": "North America",
        "customs-holds": "skill",
        "teapot-care": "skill",
        "wholesale-quotes": "skill",
    }


REFUND_LIMIT = 50  # Euros, for all the refunds of one order.


RETURN_DAYS = 30


def before_tool(name: str, arguments: Record, order: Record) -> str | None:
    """The hook. Return None to let a call run, or a sentence that tells the model why it may not.

    name       "get_order", "create_return" or "issue_refund"
    arguments  the call's input. A refund's amount is "total": euros, as a string such as "12.50"
    order      {"refunded": euros so far, "chargeback": True or False, "days_since_delivery"}
    """
    if name == "issue_refund":
        if order["chargeback"]:
            return "This order has a chargeback. Tell the customer that their bank is repaying it."
        # Decimal, because a sum of floats can land just above the limit.
        if Decimal(str(order["refunded"])) + Decimal(arguments["total"]) > REFUND_LIMIT:
            return f"Refunds on this order would pass {REFUND_LIMIT} euros. Ask the team lead."
    if name == "create_return" and order["days_since_delivery"] > RETURN_DAYS:
        return f"Returns close {RETURN_DAYS} days after delivery. Tell the customer so."
    return None
