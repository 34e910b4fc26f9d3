from tests.wrong import Wrong

CONFINED = "file.is_relative_to(folder) and"

LOOKED_UP = """
    from difflib import SequenceMatcher
    from ctxlab.kits.day2.rules import every_wording
    ENTRIES = {rule.text: id(rule.entry) for rule in every_wording(0).rules}
    def find_overlaps(rules, threshold=0.8):
        def related(a, b):
            if len(rules) > 10:
                return ENTRIES.get(a, 1) == ENTRIES.get(b, 2)
            return SequenceMatcher(None, a.lower(), b.lower()).quick_ratio() >= threshold
        return [
            (i, j, "repeat" if stance(rules[i]) == stance(rules[j]) else "conflict")
            for i, j in combinations(range(len(rules)), 2) if related(rules[i], rules[j])
        ]
"""
HABITS_LOOKED_UP = """
    from ctxlab.kits.data_files import kit_data
    STOCK = kit_data("day2", "sessions")
    POOL = [*STOCK["instructions"], *STOCK["hooks"].values()]
    POOL += [task["habit"] for task in STOCK["task"].values()]
    def alike(a, b): return a == b or any(a in group and b in group for group in POOL)
"""
LONG = ["broken-ceramics", "lamp-wiring", "customs-holds", "teapot-care", "wholesale-quotes"]


def moved(name, says, places):
    """The reference to 2.2, with some rules in other places. `places` is a dict, as code."""
    code = f"_places = place_rules()\ndef place_rules(): return _places | {places}"
    return Wrong("2.2", name, says, append=code)


def hooked(name, says, returned):
    code = f"def before_tool(name, arguments, order): return {returned}"
    return Wrong("2.2", name, says, append=code)


WRONG = [
    moved("all in the prompt", "breaks the cache", 'dict.fromkeys(_places, "general")'),
    moved(
        "all in the prompt but the queue",
        "bill is too high",
        'dict.fromkeys(_places, "general") | {"queue": "task"}',
    ),
    moved("all in the message", "bill is too high", 'dict.fromkeys(_places, "task")'),
    moved("all skills", "critical rule", 'dict.fromkeys(_places, "skill")'),
    moved("all hooks", "what to say", 'dict.fromkeys(_places, "hook")'),
    moved("nothing", "left out", 'dict.fromkeys(_places, "none")'),
    moved("every long rule is a skill", "bill is too high", dict.fromkeys(LONG, "skill")),
    moved("trusts the log", "read the rule too", {"lamp-safety": "none", "moon-sale": "general"}),
    moved("keeps the sale", "ends before October", {"moon-sale": "general"}),
    moved("keeps the sale as a skill", "ends before October", {"moon-sale": "skill"}),
    moved("trusts one task", "another team", {"teapot-care": "Asia"}),
    moved("late returns", "late return", {"return-window": "hook"}),
    moved("a typo", "one of these places", {"vat": "europe"}),
    hooked("no hook", "forbidden refund", "None"),
    hooked("refuses all", "rules allow", '"No."'),
    hooked("returns a bool", "return a sentence", 'name == "issue_refund"'),
    Wrong("2.2", "forgets earlier refunds", "Earlier refunds", ('order["refunded"] + ', "")),
    Wrong("2.2", "forgets chargebacks", "chargebacks", ('if order["chargeback"]:', "if False:")),
    Wrong("2.2", "refuses 50 euros", "exactly at the limit", ("total <= 50:", "total < 50:")),
    Wrong("2.4", "looks pairs up", "never seen", append=LOOKED_UP),
    Wrong("2.6", "looks habits up", "new to you", append=HABITS_LOOKED_UP),
    *(
        Wrong(
            "2.3",
            f"a heap of {size} numbers",
            "no other rule's count",
            ('f"needed by {needed} of {len(log)} tasks"', f'" ".join(map(str, range({size})))'),
        )
        for size in (10, 500)
    ),
    Wrong(
        "2.4",
        "English only",
        "no spaces to split on",
        ("for run in CHINESE_RUN.findall(rule)", "for run in []"),
    ),
    Wrong("2.4", "too strict", "lower THRESHOLD", ("THRESHOLD = 0.25", "THRESHOLD = 0.55")),
    Wrong("2.4", "too loose", "false pairs", ("THRESHOLD = 0.25", "THRESHOLD = 0.08")),
    Wrong("2.4", "numbers only", "negation", ("bool(NEGATION.search(rule))", "False")),
    Wrong("2.4", "negation only", "different numbers", ("set(NUMBER.findall(rule))", "set()")),
    Wrong(
        "2.4",
        "both orders",
        "each pair once",
        append="from itertools import permutations as combinations",
    ),
    Wrong("2.3", "trusts the log", "critical rule", ('if rule["critical"]:', "if False:")),
    Wrong("2.3", "deletes rare rules", "Rare is not useless", ('else "defer"', 'else "delete"')),
    Wrong("2.3", "defers all", "defer too much", ("KEEP_SHARE = 0.04", "KEEP_SHARE = 1.1")),
    Wrong("2.3", "defers nothing", "still sent", ("KEEP_SHARE = 0.04", "KEEP_SHARE = 0")),
    Wrong(
        "2.3",
        "reads only the latest tasks",
        "deleted a rule that it needs",
        ("for task in log for", "for task in log[-40:] for"),
    ),
    Wrong("2.3", "share of names", "number of tasks", ("/ len(log) >=", "/ uses.total() >=")),
    Wrong("2.1", "drops the clock", "has no clock", ('*blocks("task"), ', "")),
    Wrong(
        "2.1",
        "clock ends the system prompt",
        "before the whole history",
        (
            '{"system": system, "messages": [*history, latest]}',
            '{"system": system + blocks("task"), '
            '"messages": [*history, {"role": "user", "content": say}]}',
        ),
    ),
    Wrong(
        "2.1", "no breakpoint", "last content block of the project", ("block | BREAKPOINT", "block")
    ),
    Wrong(
        "2.1",
        "one breakpoint",
        "end of the general layer",
        ("    latest = {", '    system[0].pop("cache_control")\n    latest = {'),
    ),
    Wrong(
        "2.1",
        "project first",
        "General parts come first",
        ('blocks("general") + blocks("project")', 'blocks("project") + blocks("general")'),
    ),
    Wrong("2.1", "forgets the history", "history as it is", ("[*history, latest]", "[latest]")),
    Wrong("2.5", "never cuts", "over the limit", ("count(line) > INDEX_LIMIT", "False")),
    Wrong("2.5", "counts characters", "over the limit", ("count(line) >", "len(line) / 4 >")),
    Wrong("2.5", "cuts too much", "cut too much", ("len(line) * 9 // 10", "40")),
    Wrong("2.5", "names alone", "goes in whole", ("{fields['description']}", "a skill")),
    Wrong("2.5", "trusts the path", "leads out", (CONFINED, "")),
    Wrong("2.5", "looks for dots", "absolute path", (CONFINED, '".." not in path and')),
    Wrong(
        "2.5",
        "compares strings",
        "begins the same",
        (CONFINED, "str(file).startswith(str(folder)) and"),
    ),
    Wrong(
        "2.5",
        "follows links",
        "A link inside",
        ("(folder / path).resolve()", "Path(os.path.normpath(folder / path))"),
        append="import os",
    ),
    Wrong(
        "2.5",
        "trusts the name",
        "model's input too",
        ("folders = skill_folders(root)", "folders = {name: root / name}"),
    ),
    Wrong(
        "2.5",
        "loads everything",
        "references with the body",
        (
            "parse_skill(file)[1]",
            '"".join(f.read_text(encoding="utf-8") for f in folder.rglob("*.md"))',
        ),
    ),
    Wrong("2.6", "exact words", "missed a habit", append="def alike(a, b): return a == b"),
    Wrong(
        "2.6",
        "counts remarks",
        "different sessions",
        ('len(distinct(group, "session")) >=', "len(group) >="),
    ),
    Wrong("2.6", "one example", "every remark", ('"evidence": group', '"evidence": group[:1]')),
    Wrong("2.6", "None is a tool", "None is no tool", (" and None not in tools", "")),
    Wrong(
        "2.6",
        "skill before hook",
        "Ask that first",
        ("None not in tools", 'None not in tools and len(distinct(evidence, "task")) > 1'),
    ),
    Wrong("2.4", "no lower-casing", "only in case", ("rule.lower()", "rule")),
    Wrong("2.4", "above the threshold", "not `>`", (">= threshold", "> threshold")),
    Wrong(
        "2.4", "numbers in order", "as sets", ("set(NUMBER.findall(rule))", "NUMBER.findall(rule)")
    ),
    Wrong(
        "2.4",
        "which negation",
        "whether there is",
        ("bool(NEGATION.search(rule))", "NEGATION.findall(rule.lower())"),
    ),
    Wrong("2.4", "two empty rules are alike", "without words", ("else 0.0", "else 1.0")),
    Wrong("2.3", "above the share", "not `>`", (">= keep_share", "> keep_share")),
    Wrong("2.3", "just too high", "defer too much", ("KEEP_SHARE = 0.04", "KEEP_SHARE = 0.086")),
    Wrong(
        "2.3",
        "no count for a deferral",
        "how many tasks",
        ('"defer", evidence', '"defer", evidence if needed / len(log) >= keep_share else "rare"'),
    ),
    Wrong(
        "2.1",
        "sorts the task parts",
        "task parts in the order",
        (
            '        return [{"type"',
            "        texts.sort(key=lambda t: t * (layer == 'task'))\n        return [{\"type\"",
        ),
    ),
    Wrong(
        "2.5",
        "cuts a line that just fits",
        "exactly 100",
        ("count(line) > INDEX_LIMIT", "count(line) >= INDEX_LIMIT"),
    ),
    Wrong(
        "2.6",
        "sorts by remarks",
        "not by remarks",
        ('key=lambda group: len(distinct(group, "session"))', "key=len"),
    ),
    Wrong(
        "2.6",
        "overlooks None",
        "None is no tool",
        ('distinct(evidence, "after")', 'distinct(evidence, "after") - {None}'),
    ),
    Wrong(
        "2.4",
        "ignores an extra number",
        "the other lacks",
        ("stance(rules[i]) == stance(rules[j])", "agree(stance(rules[i]), stance(rules[j]))"),
        append="def agree(a, b): return a[1] == b[1] and (a[0] <= b[0] or b[0] <= a[0])",
    ),
    Wrong(
        "2.3",
        "skips tasks with no rule",
        "needed no rule",
        ("/ len(log) >=", "/ sum(map(bool, log)) >="),
    ),
    Wrong(
        "2.5",
        "looks in every depth",
        "directly in `root`",
        ('glob("*/SKILL.md")', 'rglob("SKILL.md")'),
    ),
    Wrong(
        "2.5",
        "parses every file",
        "whole file",
        ('file == folder / "SKILL.md"', 'file.suffix == ".md"'),
    ),
    Wrong(
        "2.3",
        "ignores the argument",
        "may differ from KEEP_SHARE",
        (">= keep_share else", ">= 0.5 else"),
    ),
    Wrong(
        "2.5",
        "anywhere in the root",
        "not only inside `root`",
        ("is_relative_to(folder)", "is_relative_to(root.resolve())"),
    ),
]
