"""Today's logs of Claude Code, its SDK and Codex, against what their server billed."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxlab import transcripts
from ctxlab.errors import UserError
from ctxlab.kits.day2.own_log import cache_findings
from ctxlab.messages import text
from ctxlab.tokens import count_text, count_tools
from ctxlab.transcripts.report import sections
from tests.transcripts.agents import (
    RULES,
    ClaudeCode,
    Server,
    claude_code_folder,
    codex_folder,
    tool,
)
from tests.transcripts.logs import (
    claude_reply,
    claude_user,
    parse,
    places,
    profile,
    said,
    save,
    usage,
)


def tokens(found):
    return {state: n for state, n in found["usage"].items() if state != "responses"}


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("folder", [claude_code_folder, codex_folder])
def test_a_folder_matches_what_the_server_billed(ctxlab, tmp_path, folder, order):
    logs, billed = folder()
    save(tmp_path / "logs", dict(order(logs.items())))
    for _ in ("first run", "from the cache"):
        found = json.loads(ctxlab("profile", "logs", "--json"))
        assert (tokens(found), found["notes"]) == (billed, [])
        assert found["money"]["by_block"]["side_calls"] > 0


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["turn", "compact", "leave", "tools", "system"]), max_size=12))
def test_any_session_costs_what_its_last_total_says(events):
    log = ClaudeCode(server := Server())
    log.turn(4000)
    for event in events:
        log.tools = log.tools + [tool(f"t{len(log.tools)}", 5)] * (event == "tools")
        log.system += "More." * (event == "system")
        {"compact": log.compact, "leave": log.leave}.get(event, lambda: log.turn(50, 4000))()
    log.leave()
    found = profile(log.rows)
    assert tokens(found) == server.billed
    assert found["bill"]["dollars"] == pytest.approx(log.rows[-1]["totalCostUSD"])
    assert sum(found["money"]["by_block"].values()) == pytest.approx(found["bill"]["dollars"])


def test_a_session_s_total_covers_its_sub_agent_once(ctxlab, tmp_path):
    logs, _ = claude_code_folder()
    save(tmp_path, logs)
    stated = pytest.approx(logs["main.jsonl"][-1]["totalCostUSD"])
    assert json.loads(ctxlab("profile", "main.jsonl", "--json"))["bill"]["dollars"] == stated
    assert profile(logs["main.jsonl"])["bill"]["dollars"] == stated


def test_a_fork_alone_names_its_total_and_does_not_bill_its_parent_s_calls():
    found = profile(claude_code_folder()[0]["early.jsonl"])
    assert "side_calls" not in found["money"]["by_block"]
    assert "forked from" in found["notes"][0]


def test_a_total_under_another_name_for_the_model_is_not_billed_twice():
    (log := ClaudeCode(server := Server())).turn(4000)
    log.leave(model="claude-sonnet-4-5")
    assert tokens(profile(log.rows)) == server.billed


def test_a_total_at_other_prices_is_named():
    (log := ClaudeCode(Server())).turn(4000)
    log.leave()
    log.rows[-1]["totalCostUSD"] = 0.5
    assert profile(log.rows)["notes"][0].startswith("The log's own total is $0.5000, but")


def test_many_small_calls_do_not_pay_the_price_of_one_long_prompt():
    (log := ClaudeCode(Server())).turn(4000)
    log.spent["input"] += 900_000
    log.leave()
    found = profile(json.loads(json.dumps(log.rows).replace("sonnet-4-6", "sonnet-4-5")))
    assert found["money"]["by_block"]["side_calls"] == pytest.approx(2.7)


def test_the_sdk_s_stream_takes_its_output_from_the_result(ctxlab):
    def turn(number, dollars):
        replies = [claude_reply(f"{number}{n}", None, "ok", usage(50_000, output=1)) for n in "ab"]
        total = {"total_cost_usd": dollars, "usage": usage(100_000, output=20_000)}
        return [*replies, {"type": "result", "uuid": f"r{number}", **total}]

    for rows, dollars in ((turn(1, 0.6), 0.6), (turn(1, 0.6) + turn(2, 1.2), 1.2)):
        found = profile(rows)
        assert (found["bill"]["dollars"], found["notes"]) == (pytest.approx(dollars), [])
    printed = ctxlab("profile", "log", log=turn(1, 0.9))
    assert "$0.9000, but what it shows comes to $0.6000" in printed
    cut_short = [row | {"parent_tool_use_id": None} for row in turn(1, 0.6)[:-1]]
    assert "output is too low" in profile(cut_short)["notes"][0]


def test_the_prompt_and_tools_are_read_and_the_lessons_see_them():
    log = ClaudeCode(Server())
    log.say("Go.")
    rendered = {"renderedRole": "system", "rendered": [{"content": "Today is 2026-09-21."}]}
    log.add({"type": "attachment", "uuid": "note", "parentUuid": log.last} | rendered)
    log.reply(3200)
    [conversation] = parse(log.rows)
    assert conversation.tools == log.tools and conversation.system.startswith(RULES)
    assert profile(log.rows)["unlogged"] < 3210 / 10
    findings = dict(cache_findings(conversation))
    assert findings["Instructions"] == f"About {count_text(conversation.system):,} tokens"
    assert findings["A date or a time"] == "Today is 2026-09-21."


def with_a_server_for_a_while():
    log = ClaudeCode(Server())
    log.turn(9000, call="read")
    usual, log.tools = log.tools, [*log.tools, *map(tool, ("mcp__crm__find", "mcp__crm__add"))]
    log.reply(9000, call="mcp__crm__find")
    log.reply(0, 9000)
    log.tools = usual
    log.turn(9000)
    return log


def test_each_definition_and_server_is_paid_for_while_it_is_sent(ctxlab):
    money = profile(rows := with_a_server_for_a_while().rows)["money"]
    paid = {found["tool"]: found["dollars"] for found in money["definitions"]}
    size = count_tools([tool("mcp__crm__add")])
    assert paid["mcp__crm__add"] == pytest.approx(size * (3.75 + 0.3) / 1e6, rel=0.001)
    assert paid["paint"] == pytest.approx(size * (3 * 3.75 + 0.3) / 1e6, rel=0.02)
    dollars = pytest.approx(paid["mcp__crm__add"] + paid["mcp__crm__find"])
    assert money["servers"] == [
        {"server": "crm", "tools": 2, "never_called": 1, "dollars": dollars, "calls": 1}
    ]
    printed = ctxlab("profile", "log", log=rows)
    assert "Never called: 2 of 4" in printed and "They are paint, mcp__crm__add." in printed
    for change in ("Added to", "Removed from"):
        assert f"{change} the tool definitions: mcp__crm__add, mcp__crm__find." in printed


def test_a_changed_prompt_is_shown_and_a_deferred_tool_changes_nothing():
    (log := ClaudeCode(Server())).turn(9000)
    log.tools = [*log.tools, tool("later") | {"defer_loading": True}]
    log.turn(0, 9000)
    assert len(parse(log.rows)) == 1
    log.system += "Be brief."
    log.turn(8000, 1000)
    [found] = profile(log.rows)["money"]["breaks"]
    assert found["cause"] == "the system prompt changed"
    assert found["change"]["after"].endswith("Be brief.")


def test_a_codex_fork_holds_its_parent_s_messages_but_not_its_bill(tmp_path):
    logs, _ = codex_folder()
    save(tmp_path, logs)
    main, *_, again = (tmp_path / name for name in logs)
    [conversation] = transcripts.read(again)
    assert said(conversation)[::2] == ["First.", "Forked.", "Again."]
    assert (conversation.steps, len(conversation.responses)) == ([5], 1)
    assert conversation.system == RULES
    for path in (main, tmp_path / list(logs)[2]):
        path.unlink()
    [orphan] = transcripts.read(again)
    assert orphan.responses[0].usage == conversation.responses[0].usage
    assert "forked from could not be read" in orphan.notes[0]


def test_a_codex_sub_agent_from_a_later_day_is_in_its_parent_s_bill(ctxlab, tmp_path):
    logs, _ = codex_folder()
    save(tmp_path, logs)
    main, helper, *_ = logs
    same_day = tokens(json.loads(ctxlab("profile", main, "--json")))
    (tmp_path / helper).rename(later := tmp_path / helper.replace("09/01", "09/02"))
    assert tokens(json.loads(ctxlab("profile", main, "--json"))) == same_day
    later.unlink()
    assert tokens(json.loads(ctxlab("profile", main, "--json"))) != same_day


def test_a_codex_response_that_is_missing_from_the_log_is_named():
    rows = next(iter(codex_folder()[0].values()))
    records = [row for row in rows if row["type"] == "token_usage_record"]
    found = profile([row for row in rows if row is not records[1]])
    assert "own total holds 2,500 input tokens" in found["notes"][0]


def test_a_sub_agent_counts_although_its_parent_is_empty(ctxlab, tmp_path):
    marks = {"sessionId": "parent", "isSidechain": True}
    rows = [claude_user("u", None, "go", **marks)]
    rows.append(claude_reply("a", "u", [text("ok")], usage(100_000, output=20_000), **marks))
    save(tmp_path / "logs", {"parent.jsonl": [], "agent-1.jsonl": rows})
    for path in ("logs", "logs/parent.jsonl"):
        found = json.loads(ctxlab("profile", path, "--json"))
        assert found["money"]["by_agent"] == {"sub_agents": pytest.approx(0.6)}
        assert "parent.jsonl is empty" in found["notes"][0]


@pytest.mark.parametrize("folder", [claude_code_folder, codex_folder])
def test_a_wrong_value_in_a_new_kind_of_row_gives_a_profile_or_one_message(folder):
    rows = json.loads(json.dumps(list(folder()[0].values())[2]))
    new = ("api-request-shape", "api-request", "cost-state", "session_meta", "token_usage_record")
    refused = 0
    for holder, key in list(places([*{r["type"]: r for r in rows if r["type"] in new}.values()])):
        right = holder[key]
        for holder[key] in (None, -1, "\ud83d", [[7]], {"type": {}}):
            try:
                data = "\n".join(map(json.dumps, rows)).encode()
                assert sections(transcripts.profile(transcripts.parse(data, "log")))
            except UserError:
                refused += 1
        holder[key] = right
    assert refused
