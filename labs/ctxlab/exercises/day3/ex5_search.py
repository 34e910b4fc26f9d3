from random import Random
from statistics import mean
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged, made_once
from ctxlab.kits.day3.toolbox import WINDOW, one_after_another
from ctxlab.messages import Tool
from ctxlab.shop import catalogue
from ctxlab.shop.agent import SEARCH_TOOLS, run_agent
from ctxlab.shop.seeded import data
from ctxlab.shop.tasks import single_task
from ctxlab.tokens import count_tools
from ctxlab.words import terms

exercise = Exercise("3.5", "Defer tools and search for them", names=["defer_tools", "ToolSearch"])

FOUND, SAVED = 0.9, 0.85


def _shuffled(case: Case) -> list[Tool]:
    return case.rng.sample(catalogue.tools(), 60)


def _found(search: Any, query: str, *limit: int) -> list[str]:
    blocks = search(query, *limit)
    assert all(isinstance(b, dict) and b.get("type") == "tool_reference" for b in blocks), (
        "Wrap each name in a `tool_reference`. A name alone means nothing, so no tool is loaded."
    )
    return [block["tool_name"] for block in blocks]


@exercise.criterion("Deferral starts above a share of the window, 10% by default")
def threshold(lab: Lab, case: Case) -> None:
    tools = _shuffled(case)[: 2 + 9 * case.number]
    size = case.rng.randrange(100, 9000)
    given, window = ([0.25], 4 * size) if case.number == 1 else ([], 10 * size)
    sent = lab.defer_tools(tools, SEARCH_TOOLS, window, lambda _: size, *given)
    assert sent == tools, (
        "These tools take exactly their share of the window, so send them as they are. For a "
        "small toolbox a search costs more than it saves."
    )
    sent = lab.defer_tools(tools, SEARCH_TOOLS, window, lambda _: size + 1, *given)
    assert sent != tools, "These tools take more than `share * window` by `count`. Defer them."
    assert sent[:1] == [SEARCH_TOOLS], "The search tool comes first, and is never deferred itself."
    assert sent[1:] == [tool | {"defer_loading": True} for tool in tools], (
        "Every definition is still sent, whole and in order, with `defer_loading` set. The API "
        "cannot load one that it was not given."
    )
    assert leaves_unchanged(lab.defer_tools, tools, SEARCH_TOOLS, 1, count_tools), (
        "You changed the caller's own definitions. Set `defer_loading` on copies."
    )


@exercise.criterion("On new tools, a rare word outweighs common ones, and no match gives nothing")
def ranking(lab: Lab, case: Case) -> None:
    kinds = [kind for line in data("records")["range"] for kind in line["kinds"]]
    *others, wanted = case.rng.sample([kind for kind in kinds if " " not in kind[0]], 5)
    name, common = f"price_{wanted[0]}", case.rng.choice(["shop customer", "online order"])
    tools = [
        {"name": f"team_{n}", "description": f"{common} {kind[0]}"} for n, kind in enumerate(others)
    ]
    tools.insert(case.rng.randint(1, 3), {"name": name, "description": f"查询{wanted[1]}价格"})
    search = lab.ToolSearch(tools).search
    assert _found(search, f"{wanted[0]}s") == [name], (
        "Only one of these tools has a word of the query. Leave out those that score nothing, and "
        "split the query with `terms`."
    )
    assert _found(search, f"这个{wanted[1]}多少钱") == [name], "Split Chinese with `terms` too."
    assert _found(search, f"{common} {wanted[0]}", 2)[:1] == [name], (
        "The best match comes first. One word that a single tool holds says more than two that "
        "most tools hold, so weigh each term by its rarity."
    )
    assert len(_found(search, common, 2)) == 2, "Return `limit` tools where that many match."
    assert _found(search, "") == [], "An empty query matches nothing."


@exercise.criterion(
    "The right tool of 60 is in the top 5 for 90% of questions, with 85% fewer tokens", cases=1
)
def sixty_tools(lab: Lab, case: Case) -> None:
    # The order of the tools settles ties, so it is fixed: no ranking passes or fails by luck.
    tools, requests = catalogue.tools(), catalogue.requests()
    sent = lab.defer_tools(tools, SEARCH_TOOLS, WINDOW, count_tools)
    upfront = count_tools(tool for tool in sent if not tool.get("defer_loading"))
    sizes = {tool["name"]: count_tools([tool]) for tool in tools}
    search = lab.ToolSearch(tools).search
    answers = [(name, _found(search, text)) for text, name in requests]
    found = mean(name in names for name, names in answers)
    loaded = mean(upfront + sum(sizes[name] for name in names) for _, names in answers)
    saved = 1 - loaded / count_tools(tools)
    case.note = f"found {found:.0%}, saved {saved:.0%}"
    assert max(len(names) for _, names in answers) <= 5, "Return at most five tools by default."
    assert found >= FOUND, (
        "Too many questions miss their tool, and a tool that is not found cannot be called. Score "
        "every term of the query, and return five tools where five match."
    )
    assert saved >= SAVED, "After one search, only the search tool and five others are loaded."


@made_once
def _in_made_up_words(seed: str) -> tuple[list[Tool], list[tuple[str, str]]]:
    """A ranking by terms scores as it does on the catalogue, but no answer can be looked up."""
    tools, requests, rng = catalogue.tools(), catalogue.requests(), Random(seed)
    rng.shuffle(requests)
    texts = [f"{tool['name']} {tool['description']}" for tool in tools] + [r[0] for r in requests]
    known = sorted({term for text in texts for term in terms(text)})
    numbers = dict(zip(known, rng.sample(range(len(known)), len(known)), strict=True))

    def made_up(text: str, joint: str = " ") -> str:
        return joint.join(f"w{numbers[term]}" for term in terms(text))

    return (
        [
            {"name": made_up(t["name"], "_"), "description": made_up(t["description"])}
            for t in tools
        ],
        [(made_up(text), made_up(name, "_")) for text, name in requests],
    )


@exercise.criterion("It finds 90% too when every word is replaced by a made-up one", cases=1)
def unseen_words(lab: Lab, case: Case) -> None:
    tools, requests = _in_made_up_words(case.seed)
    search = lab.ToolSearch(tools).search
    found = mean(name in _found(search, text, 5)[:5] for text, name in requests)
    case.note = f"found {found:.0%}"
    assert found >= FOUND, (
        "The search must work on tools that it has never seen. Rank the tools that `ToolSearch` "
        "was given, by every term that they share with the query."
    )


@exercise.criterion("Found tools stay loaded: the agent does not search for one twice", cases=1)
def stay_loaded(lab: Lab, case: Case) -> None:
    tools = _shuffled(case)
    search = lab.ToolSearch(tools).search
    unfound = [tool["name"] for tool in tools if tool["name"] not in _found(search, tool["name"])]
    assert unfound == [], "A search for a tool's own name must have that tool in its top five."
    one, other = case.rng.sample([t["name"] for t in tools if "log" not in t["name"]], 2)
    asks = [("Please", one), ("Now", other), ("Once more,", one)]
    tasks = [
        single_task(f"{case.seed}/{lead}", f"{lead} {name.replace('_', ' ')}.", [name])
        for lead, name in asks
    ]
    run = run_agent(
        one_after_another(tasks),
        tools=lab.defer_tools(tools, SEARCH_TOOLS, WINDOW, count_tools),
        handlers={"search_tools": search},
        window=WINDOW,
    )
    assert [str(step) for step in run.failures] == [], (
        "The agent asked for a tool by its name, and could not get it."
    )
    searches = [step.turn for step in run.steps if step.kind == "searched"]
    assert 0 in searches, "The agent had no need to search: these tools should be deferred."
    assert 2 not in searches, "The agent had to search again for a tool that it had found."
