from tests.wrong import Wrong

LOST, LARGE, COSTLY = "one-time code or a refusal", "over the limit", "bill is too high"
ACTIONS = "[t['name'] for t in tools if t['name'] not in look_ups]"


def amount(kind, value):
    return {"type": kind, "value": value}


def clearing(trigger=15_000, keep=1, exclude=ACTIONS, **more):
    edit = {
        "type": "clear_tool_uses_20250919",
        "trigger": amount("input_tokens", trigger),
        "keep": amount("tool_uses", keep),
    }
    return f"{edit | more} | {{'exclude_tools': {exclude}}}"


def compaction(trigger):
    return {"type": "compact_20260112", "trigger": amount("input_tokens", trigger)}


def settings(edit, memory=False):
    return (
        "def api_settings(tools, look_ups):\n"
        f"    return {{'context_management': {{'edits': [{edit}]}}, 'memory': {memory}}}\n"
    )


WRONG = [
    Wrong(
        "4.2",
        "lets the client's own error through",
        "send with the `ask`",
        append="def ask(client, **request): return client.messages.create(**request).to_dict()",
    ),
    Wrong(
        "4.2",
        "always adds the first id",
        "left out an id",
        (
            "[name for name in identifiers_used(messages) if name not in written]",
            "IDENTIFIER.findall(source)[:1]",
        ),
    ),
    Wrong(
        "4.5",
        "keeps a mixed message whole",
        "result is left without its call",
        append="""
        def with_answers(blocks, calls, mend=with_answers):
            has_text = any(block["type"] == "text" for block in blocks)
            return blocks if has_text and not calls else mend(blocks, calls)
        """,
    ),
    Wrong(
        "4.5",
        "drops a mixed message whole",
        "drop the result, not the message",
        append="""
        def with_answers(blocks, calls, mend=with_answers):
            stray = not calls and any(block["type"] == "tool_result" for block in blocks)
            return [] if stray else mend(blocks, calls)
        """,
    ),
    Wrong(
        "4.5",
        "leaves a call unanswered",
        "call is not answered",
        (" + [no_result(call) for call in waiting]", ""),
    ),
    Wrong(
        "4.5",
        "deletes everything",
        "was lost or changed",
        append="def repair(messages):\n    return [user(CONTINUE)]",
    ),
    Wrong(
        "4.5",
        "keeps reused ids",
        "share an id",
        ("runs(with_unique_ids(messages))", "runs(messages)"),
    ),
    Wrong(
        "4.5",
        "strips thinking",
        "thinking was lost",
        ("runs(with_unique_ids(messages))", "runs(with_unique_ids(without(THINKING, messages)))"),
    ),
    Wrong(
        "4.5",
        "rewrites valid runs",
        "were valid",
        append="def rebuilt(run, blocks):\n    return [user(blocks)] if blocks else []",
    ),
    Wrong(
        "4.5",
        "renames in place",
        "edited the messages",
        append="""
        def with_unique_ids(messages, renamed=with_unique_ids):
            for message, copy in zip(messages, renamed(messages)):
                message.update(copy)
            return messages
        """,
    ),
    Wrong(
        "4.6",
        "share of the whole window",
        "usable window",
        ("(window - output_reserve - margin)", "window"),
    ),
    Wrong("4.6", "one share for all", "above 30%", ("int(share *", "int(0.8 *")),
    Wrong(
        "4.6",
        "by turn count",
        "not by its turn count",
        append="""
        def should_compact(client, request, window, margin):
            return len(request["messages"]) > 40
        """,
    ),
    Wrong(
        "4.6",
        "messages alone",
        "system prompt and tools",
        ('"model", "system", "tools", "messages"', '"model", "messages"'),
    ),
    Wrong(
        "4.6",
        "four characters a token",
        "Chinese is about a token a character",
        append="""
        def should_compact(client, request, window, margin):
            size = len(json.dumps(request, ensure_ascii=False)) / 4
            return size > trigger(window, request["max_tokens"], margin)
        """,
    ),
    Wrong(
        "4.6",
        "base64 as text",
        "base64",
        append="""
        def should_compact(client, request, window, margin, decide=should_compact):
            flat = [m | {"content": str(m["content"])} for m in request["messages"]]
            return decide(client, request | {"messages": flat}, window, margin)
        """,
    ),
    Wrong(
        "4.1",
        "cuts anywhere",
        "result without its call",
        ("cuts = safe_cuts(messages)", "cuts = range(len(messages) + 1)"),
    ),
    Wrong(
        "4.1",
        "forgets the request",
        "user's words",
        (
            "users_words(messages[start:cut]) + messages[cut:]\n\n    cuts",
            "messages[cut:]\n\n    cuts",
        ),
    ),
    Wrong(
        "4.1",
        "takes a result for the request",
        "not all in the tail",
        (' and not number_of("tool_result", message)', ' and number_of("text", message)'),
    ),
    Wrong(
        "4.1",
        "carries a mixed message whole",
        "without the results beside them",
        append="""
        def users_words(messages):
            return [m for m in messages if m["role"] == "user" and number_of("text", m)]
        """,
    ),
    Wrong(
        "4.1",
        "keeps the request alone",
        "More would have fitted",
        ("cuts = safe_cuts(messages)", "cuts = [len(messages)]"),
    ),
    Wrong(
        "4.1",
        "overruns in silence",
        "Raise ValueError",
        ("    if first == len(cuts):", "    first = min(first, len(cuts) - 1)\n    if False:"),
    ),
    Wrong(
        "4.2",
        "redacts only the reply",
        "on its way in",
        ("redact(transcript(messages))", "transcript(messages)"),
    ),
    Wrong(
        "4.2",
        "redacts only the transcript",
        "Redact the reply too",
        ('redact(text_of(reply["content"]))', 'text_of(reply["content"])'),
    ),
    Wrong(
        "4.2",
        "trusts the ids",
        "changed a digit",
        ("written - set(IDENTIFIER.findall(source))", "set()"),
    ),
    Wrong(
        "4.2",
        "takes a cut-off reply",
        "stop_reason",
        ('reply["stop_reason"] != "end_turn"', "False"),
    ),
    Wrong(
        "4.2",
        "no notice",
        "NOTICE",
        (
            "written]\n    return render(fields)",
            'written]\n    return render(fields).partition("\\n\\n")[2]',
        ),
    ),
    Wrong(
        "4.2",
        "reads only the recent part",
        "has lost",
        ("redact(transcript(messages))", "redact(transcript(messages[-20:]))"),
    ),
    Wrong(
        "4.2",
        "keeps the conversation too",
        "too long",
        (
            "written]\n    return render(fields)",
            "written]\n    return render(fields) + source * (len(messages) > 20)",
        ),
    ),
    Wrong(
        "4.2",
        "does not clip",
        "too long as well",
        ("model, clipped(head)))]\n        except", "model, head))]\n        except"),
    ),
    Wrong("4.2", "main model first", "in the order given", ("in models:", "in models[::-1]:")),
    Wrong(
        "4.2", "catches only ApiError", "raised ValueError", ("(ApiError, ValueError)", "ApiError")
    ),
    Wrong(
        "4.2",
        "keeps thinking",
        "Thinking now follows",
        ("kept = without(THINKING, tail)", "kept = tail"),
    ),
    Wrong(
        "4.2",
        "takes any summary",
        "a summary that is too long",
        ("count(new_head) <= room", "new_head"),
    ),
    Wrong(
        "4.2",
        "drops the head in an outage",
        "With every model down",
        ('without_a_model(head, room, count), "no model")\n    #', '[], "no model")\n    #'),
    ),
    Wrong(
        "4.2",
        "compacts for half a per cent",
        "again on every turn",
        ("budget if before > budget else (1 - MIN_GAIN) * before", "budget"),
    ),
    Wrong(
        "4.2",
        "summarises only the newest",
        "is lost",
        ("model, clipped(head)))]\n        except", "model, clipped(head[-8:])))]\n        except"),
    ),
    Wrong(
        "4.7",
        "appends for ever",
        "old door code",
        append="""
        def write_note(path, entity, field, value):
            with path.open("a", encoding="utf-8") as file:
                print(f"{entity} {field}: {value}", file=file)
            return "Noted."

        def read_notes(path):
            return path.read_text(encoding="utf-8") if path.exists() else "No notes."
        """,
    ),
    Wrong(
        "4.7",
        "one field an order",
        "two fields",
        ("notes.setdefault(entity, {})[field] = value", "notes[entity] = {field: value}"),
    ),
    Wrong("4.7", "echoes the notes", "Do not echo", ('return "Noted."', "return read_notes(path)")),
    Wrong(
        "4.7",
        "keeps them in memory",
        "lost when the process ends",
        append="""
        NOTES = {}

        def load_notes(path):
            return NOTES.setdefault(path, {})

        def write_note(path, entity, field, value):
            load_notes(path).setdefault(entity, {})[field] = value
            return "Noted."
        """,
    ),
    Wrong(
        "4.3",
        "returns the child's transcript",
        "leaked into the parent",
        ('"answer": text_of(reply["content"])', '"answer": transcript([*messages, reply])'),
    ),
    Wrong(
        "4.3",
        "returns nothing of use",
        "never learnt",
        ('"answer": text_of(reply["content"])', '"answer": "Done."'),
    ),
    Wrong(
        "4.3", "answers one call", "each of its calls", ("for c in calls]", "for c in calls[:1]]")
    ),
    Wrong(
        "4.3",
        "bills the last step",
        "Every request",
        ('usage.append(reply["usage"])', 'usage = [reply["usage"]]'),
    ),
    Wrong("4.3", "no step limit", "max_steps", ("range(max_steps)", "range(100)")),
    Wrong(
        "4.5",
        "twins in one group",
        "share an id",
        append="""
        def with_unique_ids(messages, renamed=with_unique_ids):
            calls = [[call["id"] for call in blocks_in(g, "tool_use")] for _, g in runs(messages)]
            earlier = [call for group in calls for call in set(group)]
            return renamed(messages) if len(earlier) > len(set(earlier)) else messages
        """,
    ),
    Wrong(
        "4.5",
        "keeps a second result",
        "sent twice",
        (
            'in waiting:\n            waiting.remove(block["tool_use_id"])',
            'in calls:\n            waiting = [c for c in waiting if c != block["tool_use_id"]]',
        ),
    ),
    Wrong(
        "4.5",
        "results last",
        "results before text",
        (
            "results + [no_result(call) for call in waiting] + others",
            "others + results + [no_result(call) for call in waiting]",
        ),
    ),
    Wrong("4.5", "no last word", "API refuses", ("repaired.append(user(CONTINUE))", "pass")),
    Wrong(
        "4.6",
        "tier of the usable window",
        "above 60%",
        ("if window <= largest", "if window - output_reserve <= largest"),
    ),
    Wrong("4.6", "rounds to nearest", "Round the trigger down", ("int(share *", "round(share *")),
    Wrong(
        "4.6",
        "compacts at the trigger",
        "not `>=`",
        ("input_tokens > trigger", "input_tokens >= trigger"),
    ),
    Wrong(
        "4.1",
        "never cuts before a user message",
        "before a user message is safe",
        (
            "if not waiting:",
            'if not waiting and [m["role"] for m in messages[cut : cut + 1]] != ["user"]:',
        ),
    ),
    Wrong(
        "4.1",
        "omits the last cut",
        "would have fitted: its tail",
        ("cuts = safe_cuts(messages)", "cuts = safe_cuts(messages)[:-1]"),
    ),
    Wrong(
        "4.1",
        "an exact fit is refused",
        "would have fitted",
        ("count(tail(cut)) <= budget", "count(tail(cut)) < budget"),
    ),
    Wrong(
        "4.2",
        "checks one field",
        "in any field",
        ("findall(render(fields))", 'findall(str(fields["Identifiers"]))'),
    ),
    Wrong(
        "4.2",
        "takes part of an id",
        "whole ids",
        ("written - set(IDENTIFIER.findall(source))", "{i for i in written if i not in source}"),
    ),
    Wrong(
        "4.2",
        "a stop strips thinking",
        "keeps its thinking",
        ('"messages": head + tail', '"messages": head + kept'),
    ),
    Wrong("4.2", "catches everything", "hid it", ("(ApiError, ValueError)", "Exception")),
    Wrong(
        "4.2",
        "an exact fit is refused",
        "room exactly",
        ("count(new_head) <= room", "count(new_head) < room"),
    ),
    Wrong(
        "4.2",
        "a long summary is no problem",
        "one problem",
        ('problems.append(f"{model} wrote', 'str(f"{model} wrote'),
    ),
    Wrong(
        "4.2",
        "the last fallback ignores the tail",
        "You stopped",
        ('room, count), "no model")\n    #', 'budget, count), "no model")\n    #'),
    ),
    Wrong(
        "4.3",
        "one request too many",
        "the first included",
        ("range(max_steps)", "range(max_steps + 1)"),
    ),
    Wrong(
        "4.3",
        "one request too few",
        "`max_steps` allows",
        ("range(max_steps)", "range(max_steps - 1)"),
    ),
    Wrong(
        "4.5",
        "reads a group's last message",
        "may hold calls",
        (
            'calls = [call["id"] for call in blocks_in(group,',
            'calls = [call["id"] for call in blocks_in(group[-1:],',
        ),
    ),
    Wrong(
        "4.2", "knows one early stop", "more than one reason", ('!= "end_turn"', '== "max_tokens"')
    ),
    Wrong(
        "4.3",
        "runs the first tool",
        "that the call names",
        ('run_tool(c["name"]', 'run_tool(tools[0]["name"]'),
    ),
    Wrong(
        "4.3", "giving up is free", "billed too", ('False, "usage": usage', 'False, "usage": []')
    ),
    Wrong(
        "4.3",
        "the first block alone",
        "several pieces of text",
        ('"answer": text_of(reply["content"])', '"answer": reply["content"][0]["text"]'),
    ),
    Wrong(
        "4.6",
        "counts with ctxlab's own counter",
        "the client that you are given",
        append="""
        from ctxlab.tokens import count_request

        def should_compact(client, request, window, margin):
            return count_request(request) > trigger(window, request["max_tokens"], margin)
        """,
    ),
    Wrong(
        "4.6",
        "calls the client and ignores it",
        "use its answer",
        ("size.input_tokens > trigger", "count_request(request) > trigger"),
        append="from ctxlab.tokens import count_request",
    ),
    Wrong(
        "4.2",
        "summarises with ctxlab's own script",
        "Send one request",
        append="""
        from ctxlab.kits.day4 import ten_field_script

        def ask(client, **request):
            return {"stop_reason": "end_turn", "content": ten_field_script(request)}
        """,
    ),
    Wrong(
        "4.2",
        "sends no prompt",
        "has to be told",
        (
            '\n    question = user(f"{source}\\n\\n{summary_prompt()}")',
            "\n    question = user(source)",
        ),
    ),
]

WRONG += [
    Wrong("4.4", name, says, append=source)
    for name, says, source in [
        ("only compacts", LARGE, settings(compaction(50_000))),
        ("compacts too early", "at least 50000", settings(compaction(15_000))),
        ("clears the results of actions", LOST, settings(clearing(exclude=[]))),
        ("names the tools", LOST, settings(clearing(exclude=["create_return", "send_invoice"]))),
        ("clears on every request", COSTLY, settings(clearing(trigger=5000))),
        ("keeps three results", COSTLY, settings(clearing(trigger=20_000, keep=3))),
        ("pays for a memory", COSTLY, settings(clearing(exclude=[]), memory=True)),
        ("keeps nothing", "at least one", settings(clearing(keep=0))),
        (
            "is cheap only on the lesson's visit",
            COSTLY,
            settings(f"({clearing()}) if 'get_order' in look_ups else ({clearing(trigger=5000)})"),
        ),
        (
            "clears only on the lesson's visit",
            LARGE,
            settings(f"({clearing()}) if 'get_order' in look_ups else {compaction(150_000)}"),
        ),
    ]
]
