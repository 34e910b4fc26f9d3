from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.exercises.builder.samples import config, contents, count_words, phrase
from ctxlab.kits.builder import Item
from ctxlab.kits.builder.helpdesk import item, source_of

exercise = Exercise("builder.1", "Gather", names=["gather"])


def _gathered(lab: Lab, task: str, items: list[Item], **changes: Any) -> Any:
    found = lab.gather(task, [], {"one": source_of(items)}, config(**changes), count_words)
    return found["packets"]


@exercise.criterion("Rules and items become packets, counted with the counter that was given")
def packets(lab: Lab, case: Case) -> None:
    rules = [phrase(case.rng, 2 + n) for n in range(1 + case.number)]
    task, asked = phrase(case.rng), []
    items = [item(kind, phrase(case.rng, 6), case.rng.random()) for kind in ("state", "evidence")]

    def search(query: str) -> list[Item]:
        asked.append(query)
        return items

    found = lab.gather(task, rules, {"search": search}, config(), count_words)["packets"]
    assert asked == [task], "Call each source once, with the task."
    ruled = [(p["content"], p["time"], p["relevance"]) for p in found if p["kind"] == "rule"]
    assert ruled == [(rule, 0, 1) for rule in rules], (
        'Each rule becomes a packet of kind "rule", with time 0 and relevance 1, in order.'
    )
    others = sorted((p["kind"], p["content"], p["time"]) for p in found if p["kind"] != "rule")
    assert others == sorted((i["kind"], i["content"], i["time"]) for i in items), (
        "Every item becomes a packet with the same kind, content and time, relevant or not."
    )
    assert [p["tokens"] for p in found] == [count_words(p["content"]) for p in found], (
        "A packet's tokens are `count(content)`, with the counter that you were given."
    )


@exercise.criterion("A failing source is skipped and reported, and the others still arrive")
def failing_source(lab: Lab, case: Case) -> None:
    name, reason = f"source{case.rng.randrange(1000)}", phrase(case.rng)
    before, after = ([item("evidence", phrase(case.rng), 1)] for _ in range(2))

    def broken(task: str) -> list[Item]:
        raise (TimeoutError, ValueError, RuntimeError)[case.number](reason)

    sources = {"before": source_of(before), name: broken, "after": source_of(after)}
    arguments: Any = ("kiln", [], sources, config(), count_words)
    assert not raised(lab.gather, *arguments), (
        "`gather` raised an error when one source failed. Catch any `Exception` from a source, "
        "note its text under the source's name, and go on."
    )
    found = lab.gather(*arguments)
    assert sorted(contents(found["packets"])) == sorted(contents(before + after)), (
        "The sources before and after the failing one must still be gathered."
    )
    assert list(found["failed"]) == [name], "Report the failing source by name, and no other."
    assert found["failed"][name] == reason, "Report the error's text alone: `str(error)`."


@exercise.criterion("Only the latest history is kept, whatever order it comes in")
def recent_history(lab: Lab, case: Case) -> None:
    keep = (2, case.rng.randint(3, 6), 0)[case.number]
    history = [item("history", phrase(case.rng), age) for age in range(keep + 3)]
    old = item("evidence", phrase(case.rng), 400)
    mixed = [history[-1], *case.rng.sample(history[:-2], keep + 1), old, history[-2]]
    found = _gathered(lab, "kiln", mixed, history=keep)
    kept = sorted(p["content"] for p in found if p["kind"] == "history")
    assert kept == sorted(contents(history[:keep])), (
        "A history of 0 keeps none. Beware: `items[-0:]` is the whole list."
        if keep == 0
        else 'Keep the config["history"] latest messages by their time, not by their position.'
    )
    assert old["content"] in contents(found), "Only history is limited by age. Keep old evidence."
    sources = {"chat": source_of(history[::2]), "mail": source_of(history[1::2])}
    found = lab.gather("kiln", [], sources, config(history=keep), count_words)["packets"]
    assert sorted(contents(found)) == sorted(contents(history[:keep])), (
        "The cap is on all the history together, not on each source's. Gather all of it first."
    )


@exercise.criterion("Relevance is the share of the task's terms, in English and in Chinese")
def relevance(lab: Lab, case: Case) -> None:
    first, second = case.rng.sample(["lamp", "teapot", "lantern", "cushion", "parcel"], 2)
    english = item("evidence", f"Both {first}s, and a third {first}, left the depot.", 1)
    found = _gathered(lab, f"Where is my {first}, my {second}, my {second}?", [english])
    assert found[0]["relevance"] == 0.5, (
        "The task has two distinct terms, and the content has one of them. Split both with "
        "`terms`, make sets, and divide by the size of the task's."
    )
    goods = ["lamp", "teapot", "lantern", "cushion", "parcel", "kiln", "bamboo"]
    asked = case.rng.sample(goods, case.rng.choice([5, 7]))
    shared = case.rng.randint(1, len(asked))
    found = _gathered(lab, " ".join(asked), [item("evidence", " ".join(asked[:shared]), 1)])
    assert round(found[0]["relevance"], 6) == round(shared / len(asked), 6), (
        "Relevance is the share of the task's distinct terms that the content has too, not rounded."
    )
    thing = case.rng.choice(["茶壶", "台灯", "围巾", "灯笼"])
    found = _gathered(lab, f"{thing}退货", [item("evidence", f"{thing}可以退货。", 1)])
    assert round(found[0]["relevance"], 6) == round(2 / 3, 6), (
        "Do not round the relevance."
        if found[0]["relevance"] in [round(2 / 3, digits) for digits in range(1, 6)]
        else "Chinese has no spaces to split on. `terms` gives pairs of characters: use it."
    )
    assert _gathered(lab, "Why?", [english])[0]["relevance"] == 0, (
        "A task with no terms gives all evidence a relevance of 0."
    )
    talk = [item(kind, "Yes, that one.", 0) for kind in ("state", "history")]
    assert [p["relevance"] for p in _gathered(lab, first, talk)] == [1, 1], (
        'Only evidence is judged by its words. "Yes, that one" shares none with any task.'
    )
    own = (0, round(case.rng.uniform(0.1, 0.9), 2), 0.05)[case.number]
    assert _gathered(lab, first, [english | {"relevance": own}])[0]["relevance"] == own, (
        "An item that brings its own relevance keeps it, even if that is 0."
    )
    rated = [said | {"relevance": own} for said in talk]
    assert [p["relevance"] for p in _gathered(lab, first, rated)] == [own, own], (
        "State and history keep their own relevance too. Look for it before you look at the kind."
    )
