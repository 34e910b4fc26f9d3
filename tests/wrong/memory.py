from tests.wrong import Wrong

WRONG = [
    Wrong("memory.1", "all terms", "a space means AND", ('" OR ".join', '" ".join')),
    Wrong("memory.1", "split on spaces", "with `terms`", ("terms(query)", "query.split()")),
    Wrong("memory.1", "empty query", "has no terms", (" if expression else []", "")),
    Wrong("memory.1", "one space", "Use `self.space`", ("match(self.space,", 'match("mei",')),
    Wrong(
        "memory.2", "dot product", "longest vector", (" / np.where(lengths == 0, 1, lengths)", "")
    ),
    Wrong("memory.2", "no floor", "not always near", (" if cosines[row] > floor", "")),
    Wrong("memory.2", "no agreement", "two searches", ('scores.get(entry["id"], 0) + ', "")),
    Wrong("memory.3", "any space", "easy to guess", (' or entry["space"] != self.space', "")),
    Wrong("memory.3", "unchecked sources", "Check every source", ("self._own(source)", "pass")),
    Wrong("memory.3", "walk order", "order of their ids", ("in sorted(seen)", "in list(seen)")),
    Wrong(
        "memory.3",
        "one level",
        "Follow it down",
        (
            'waiting += seen[number]["sources"]',
            'waiting += seen[number]["sources"] * (number == entry_id)',
        ),
    ),
    Wrong(
        "memory.4",
        "last written",
        "slow extractor",
        ("for fact in as_said}", "for fact in learnt}"),
    ),
    Wrong(
        "memory.4",
        "by field alone",
        "entity and field together",
        ('plain(fact["entity"]), ', "0, "),
    ),
    Wrong("memory.4", "exact names", "same way twice", ('name.lower().replace("_", " ")', "name")),
    Wrong(
        "memory.5",
        "facts by mention only",
        "names an allergy",
        ('fact["entity"].lower() == "user" or ', ""),
    ),
    Wrong("memory.5", "by rank", "Sort by id", ("in sorted(chosen)", "in chosen")),
    Wrong(
        "memory.5",
        "gap in the tail",
        "leave no gap",
        ("            break\n", "            continue\n"),
    ),
    Wrong("memory.5", "no recall", "Go on past", ("for entry in recalled:", "for entry in []:")),
    Wrong(
        "memory.5",
        "facts are free",
        "over budget",
        ("append(fact_line(fact))\n            left -= size", "append(fact_line(fact))"),
    ),
    Wrong("memory.2", "divides by zero", "NaN", ("np.where(lengths == 0, 1, lengths)", "lengths")),
    Wrong("memory.2", "at the floor", "equals the floor", ("> floor]", ">= floor]")),
    Wrong("memory.2", "places from 0", "from 1", ("start=1", "start=0")),
    Wrong(
        "memory.4",
        "order of the dict",
        "keeps its place",
        ('sorted(current.values(), key=lambda fact: fact["source"])', "list(current.values())"),
    ),
    Wrong(
        "memory.4",
        "plain fields only",
        "in the entity",
        ('plain(fact["entity"])', 'fact["entity"].lower()'),
    ),
    Wrong(
        "memory.4",
        "cached",
        "afresh",
        ("    def facts(", '    @__import__("functools").cache\n    def facts('),
    ),
    Wrong("memory.5", "question as typed", "in capitals", ("question.lower()", "question")),
    Wrong(
        "memory.5",
        "only a small user",
        '"User"',
        ('fact["entity"].lower() == "user"', 'fact["entity"] == "user"'),
    ),
    Wrong(
        "memory.5",
        "exact fit",
        "still fits",
        ("count(fact_line(fact))) <= left", "count(fact_line(fact))) < left"),
    ),
    Wrong("memory.5", "quarter of the rest", "whole budget", ("budget / 4", "left / 4")),
    Wrong(
        "memory.5",
        "sorted lines",
        "not the lines",
        ("[chosen[entry_id] for entry_id in sorted(chosen)]", "sorted(chosen.values())"),
    ),
    # Shortcuts, which do only part of the work
    Wrong(
        "memory.2",
        "never embeds the query",
        "Embed the query",
        (
            "np.array(embed([query])[0], dtype=matrix.dtype)",
            "np.eye(matrix.shape[1], dtype=matrix.dtype)[0]",
        ),
    ),
    Wrong(
        "memory.2",
        "counts the rankings",
        "two very low places",
        ("+ 1 / (60 + place)", "+ 1 + 1 / (60 + place)"),
    ),
    Wrong(
        "memory.4",
        "one customer's facts",
        "`self.space`",
        ('self.store.entries(self.space, "fact")', 'self.store.entries("mei", "fact")'),
    ),
    Wrong(
        "memory.2", "worst first", "highest cosine first", ("argsort(-cosines)", "argsort(cosines)")
    ),
]
