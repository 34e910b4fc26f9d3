import pytest

from ctxlab.messages import blocks_in, user
from ctxlab.shop.agent import LOAD_RULE, READ_NOTES, SEARCH_TOOLS, WRITE_NOTE, run_agent
from ctxlab.shop.catalogue import tools
from ctxlab.shop.conversations import tools_for
from ctxlab.shop.stories import make_story
from ctxlab.shop.tasks import single_task, single_tasks

RULES = {"photos-first": "Ask for a photo before you replace anything."}
BROKEN = single_task(1, "The teapot came broken.", ["report_damage"], list(RULES))


def kinds(run):
    return [step.kind for step in run.steps]


def blanking(spare):
    def rewrite(request):
        for block in blocks_in(request["messages"][: -spare or None], "tool_result"):
            block["content"] = "[cleared]"
        return request

    return rewrite


@pytest.mark.parametrize("seed", range(5))
def test_with_everything_it_takes_no_detour(seed):
    run = run_agent(make_story(seed, log_lines=10))
    assert set(kinds(run)) == {"called", "answered"} and run.count("answered") == 20
    assert run.bill == pytest.approx(sum(step.cost for step in run.steps))


def test_errands_pass_with_the_whole_catalogue():
    for task in single_tasks(2, 20, [tool["name"] for tool in tools()]):
        run = run_agent(task, tools=tools())
        assert kinds(run) == ["called", "answered"]


def test_a_rule_is_present_or_loaded_at_a_cost_or_missed():
    def run(system, *extra):
        return run_agent(BROKEN, system=system, tools=[*tools_for(BROKEN), *extra], rules=RULES)

    present, loaded = run(RULES["photos-first"]), run("Rules: photos-first", LOAD_RULE)
    assert kinds(loaded) == ["loaded_rule", "called", "answered"]
    assert present.passed and loaded.bill > present.bill
    assert kinds(run("Rules: photos-first")) == kinds(run("Be kind.", LOAD_RULE)) == ["no_rule"]
    assert "no_rule: photos-first" in str(run("Be kind."))


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("track_shipment", ["searched", "called", "answered"]),
        ("get_order", ["searched", "searched", "no_tool"]),
    ],
)
def test_a_deferred_tool_must_be_found(found, expected):
    task = single_task(1, "Where is it?", ["track_shipment"])
    deferred = [tool | {"defer_loading": True} for tool in tools()]
    handlers = {"search_tools": lambda query: [{"type": "tool_reference", "tool_name": found}]}
    assert kinds(run_agent(task, tools=[SEARCH_TOOLS, *deferred], handlers=handlers)) == expected
    assert kinds(run_agent(task, tools=tools("get_order"))) == ["no_tool"]


def test_cleared_results_are_fetched_again_and_unseen_ones_fail():
    run = run_agent(make_story(3), rewrite=blanking(spare=1))
    assert run.passed and run.count("refetched")
    assert "[cleared]" not in str(run.messages)
    assert run_agent(make_story(3), rewrite=blanking(spare=0)).count("no_fact")


def test_notes_outlive_a_wipe():
    story, notes = make_story(3), []
    forgetful = run_agent(story, wipe_before=[12])
    assert forgetful.passed and forgetful.count("asked_again")
    handlers = {
        "write_note": lambda entity, field, value: notes.append(f"{entity} {field}: {value}"),
        "read_notes": lambda: "\n".join(notes),
    }
    with_notes = [*tools_for(story), WRITE_NOTE, READ_NOTES]
    run = run_agent(story, wipe_before=[12], tools=with_notes, handlers=handlers)
    assert run.passed and run.count("read_notes") and not run.count("asked_again", "refetched")


def test_deleting_everything_or_overflowing_fails():
    emptied = run_agent(
        make_story(1, 2), rewrite=lambda request: request | {"messages": [user("Hi")]}
    )
    assert [step.kind for step in emptied.failures] == ["looped", "looped"]
    overflowed = run_agent(make_story(1), window=4000)
    assert kinds(overflowed)[-1] == "refused" and "too long" in str(overflowed)
