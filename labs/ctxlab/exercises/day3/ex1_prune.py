from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged, made_once
from ctxlab.kits.day3.toolbox import usage_log, week
from ctxlab.messages import Tool, assistant, tool_result, tool_use, user
from ctxlab.shop import catalogue
from ctxlab.shop.agent import run_agent

exercise = Exercise("3.1", "Prune the tool list", names=["prune_tools"])

_week = made_once(week)


def _eight(case: Case) -> list[Tool]:
    names = [name for _, name in catalogue.requests("zh") if name != "read_warehouse_log"]
    return catalogue.tools(*case.rng.sample(names, 8))


def _names(tools: list[Tool]) -> list[str]:
    return [tool["name"] for tool in tools]


@exercise.criterion("Eight tools become three, and no task loses a tool that it needs", cases=2)
def eight_to_three(lab: Lab, case: Case) -> None:
    tools = _eight(case)
    used = case.rng.sample(_names(tools), 3)
    tasks = _week(case.seed, tuple(used))
    kept = lab.prune_tools(tools, usage_log(tasks))
    assert all(tool in tools for tool in kept), "Return whole definitions, as you were given them."
    failed = [task.tool_names[0] for task in tasks if not run_agent(task, tools=kept).passed]
    assert failed == [], (
        "A task in the log can no longer be done. A tool that was called once is still needed."
    )
    assert len(kept) == 3, "Keep each called tool once, and no tool that nobody called."
    case.note = f"{len(tasks)} of {len(tasks)} tasks pass"


@exercise.criterion("Only a call counts as use, and the tools keep their order")
def calls_in_order(lab: Lab, case: Case) -> None:
    tools = _eight(case)
    first, last = sorted(case.rng.sample(range(8), 2))
    called = [tools[last]["name"], "retired_tool", tools[first]["name"], tools[last]["name"]]
    conversation = [
        user(f"Which of these do you have: {', '.join(_names(tools))}?"),
        assistant([tool_use(f"t{n}", name, {}) for n, name in enumerate(called)]),
        user([tool_result(f"t{n}", "Done.") for n in range(len(called))]),
    ]
    kept = _names(lab.prune_tools(tools, [conversation]))
    expected = _names([tools[first], tools[last]])
    assert sorted(kept) == sorted(expected), (
        "Look at every `tool_use` and at nothing else. A message can hold several calls, "
        "and a name in the text is not one."
    )
    assert kept == expected, (
        "Keep the order of `tools`. They open the cached prefix, so a new order is a cache miss."
    )


@exercise.criterion("A tool in `always` stays, and a log without calls removes nothing", cases=1)
def without_evidence(lab: Lab, case: Case) -> None:
    tools = _eight(case)
    *used, spare = case.rng.sample(_names(tools), 4)
    log = usage_log(_week(case.seed, tuple(used)))
    kept = _names(lab.prune_tools(tools, log, [spare]))
    assert kept == [name for name in _names(tools) if name in (*used, spare)], (
        "A tool in `always` stays, in its place, whether or not it was called."
    )
    for empty in ([], [[user("Hello"), assistant("Hello!")]]):
        assert lab.prune_tools(tools, empty, [spare]) == tools, (
            "A log without a single call is no evidence against any tool. Keep them all."
        )
    assert leaves_unchanged(lab.prune_tools, tools, log), "Return a new list. Leave `tools` alone."
