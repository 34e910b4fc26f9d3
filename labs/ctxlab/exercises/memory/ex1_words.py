from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.exercises.memory.samples import ids, opened, recorded

exercise = Exercise("memory.1", "Recall by words", names=["search"])

_GOODS = ["teapot", "lantern", "gaiwan", "cushion", "lamp", "blanket", "bowl"]
_CHATTER = ["Good morning.", "Thank you.", "One moment.", "Noted.", "Goodbye.", "Understood."]


@exercise.criterion("Any term is enough, the best match is first, and there are at most k", cases=2)
def ranks(lab: Lab, case: Case) -> None:
    memory, (good, other) = opened(lab, case), case.rng.sample(_GOODS, 2)
    both, one, *_ = recorded(
        memory, f"My {good} has a crack.", f"A {good}.", f"A {other}.", *_CHATTER
    )
    question = f"refund crack {good}"
    found = ids(memory.search(question))
    assert found == [both, one], (
        "Return every entry that holds any of the query's terms, and no other, the best first."
        if found
        else "Nothing was found. No message holds every word of this question, so any one term "
        "must be enough. In an expression, a space means AND."
    )
    assert ids(memory.search(question, 1)) == [both], "Pass `k` on as the limit."


@exercise.criterion("It finds Chinese text, and other forms of an English word", cases=1)
def splits(lab: Lab, case: Case) -> None:
    memory = opened(lab, case)
    texts = [
        "收货地址的门禁密码是 4821。",
        "Two deliveries were late.",
        *case.rng.sample(_CHATTER, 2),
    ]
    chinese, english, *_ = recorded(memory, *texts)
    assert [ids(memory.search(q)) for q in ("门禁是多少", "delivery")] == [[chinese], [english]], (
        "The index holds stems, and pairs of Chinese characters. Split the query with `terms`."
    )


@exercise.criterion(
    "A query is text and never syntax, and one with no terms finds nothing", cases=1
)
def stays_text(lab: Lab, case: Case) -> None:
    memory, order = opened(lab, case), f"LL-{case.rng.randrange(10**5, 10**6)}"
    wanted = recorded(memory, f"{order} has shipped.", *_CHATTER)[:1]
    for query in (f"Where's \"{order}?", f"status: NOT {order} (*"):
        assert not raised(memory.search, query), "FTS5 read the user's punctuation as syntax."
        assert ids(memory.search(query)) == wanted, "Search for the query's terms and nothing else."
    for query in ("", "?!", "What is it?"):
        assert not raised(memory.search, query) and memory.search(query) == [], (
            "This query has no terms. Return [] without asking the store."
        )


@exercise.criterion("Another process finds it in the same space, and not in any other", cases=1)
def spaces(lab: Lab, case: Case) -> None:
    good, restarted = case.rng.choice(_GOODS), case.another_lab()
    theirs = recorded(opened(lab, case, "omar"), good, good, good)
    ours = recorded(opened(lab, case), f"I ordered a large blue {good}.")
    assert ids(opened(restarted, case).search(good, 2)) == ours, (
        "Search the store's file, and only `self.space`."
    )
    assert sorted(ids(opened(restarted, case, "omar").search(good))) == theirs, "Use `self.space`."
    assert opened(restarted, case, "%").search(good) == [], "A new space sees nothing."
