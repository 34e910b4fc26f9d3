from tests.wrong import Wrong

WRONG = [
    Wrong("builder.1", "one error only", "Catch any", ("except Exception", "except TimeoutError")),
    Wrong(
        "builder.1", "silent failure", "Report the failing", ("failed[name] = str(error)", "pass")
    ),
    Wrong(
        "builder.1", "oldest history", "latest messages", ('["time"], reverse=True)', '["time"])')
    ),
    Wrong("builder.1", "own counter", "that you were given", ('count(item["', 'count_text(item["')),
    Wrong(
        "builder.1",
        "English words only",
        "Chinese has no spaces",
        ("set(terms(task))", "{term for term in terms(task) if term.isascii()}"),
    ),
    Wrong(
        "builder.1",
        "history judged by words",
        "Only evidence",
        ('item["kind"] != "evidence"', 'item["kind"] == "rule"'),
    ),
    Wrong(
        "builder.1",
        "history by source",
        "all the history together",
        ('history[: config["history"]]', 'history[: config["history"] * len(sources)]'),
    ),
    Wrong(
        "builder.1",
        "own relevance for evidence only",
        "own relevance too",
        (
            '**item, "tokens"',
            '**item, **({} if item["kind"] == "evidence" else {"relevance": 1}), "tokens"',
        ),
    ),
    Wrong("builder.1", "repr of the error", "text alone", ("str(error)", "repr(error)")),
    Wrong(
        "builder.2",
        "rules are free",
        "rules' tokens off",
        ('room -= sum(rule["tokens"] for rule in chosen)', "pass"),
    ),
    Wrong(
        "builder.2",
        "stops at a large packet",
        "Pass over it",
        ('room -= packet["tokens"]', 'room -= packet["tokens"]\n        else:\n            break'),
    ),
    Wrong(
        "builder.2",
        "threshold on the score",
        "not its score",
        ('packet["relevance"] >= config', "score(packet) >= config"),
    ),
    Wrong("builder.2", "trusts the future", "has age 0", ("max(0, now", "(now")),
    Wrong("builder.2", "e for a half", "Order by score", ("= 0.5 **", "= 0.368 **")),
    Wrong(
        "builder.2",
        "threshold for evidence only",
        "state and history too",
        (
            'packet["relevance"] >= config["threshold"]',
            '(packet["kind"] != "evidence" or packet["relevance"] >= config["threshold"])',
        ),
    ),
    Wrong(
        "builder.3",
        "history by score",
        "oldest first",
        ('key=lambda packet: packet["time"])', "key=lambda packet: 0)"),
    ),
    Wrong("builder.3", "silent cut", "`left_out(n)`", ("[*kept, left_out(lost)]", "kept")),
    Wrong(
        "builder.3",
        "drops everything",
        "Stop as soon as",
        ("bisect_left(range(most), True, key=fits)", "most and len(queue)"),
    ),
    Wrong(
        "builder.3",
        "forgets the headings",
        "headings",
        (
            "render(without(drops))",
            '" ".join(sum(without(drops).values(), []))',
        ),
    ),
    Wrong(
        "builder.3",
        "one section pays",
        "paid for the others",
        ("queue.sort(reverse=True)", "queue.reverse()"),
    ),
    Wrong(
        "builder.3",
        "sends too much",
        "Raise ValueError",
        (
            "if fits(most):",
            "if fits(most) or most == len(queue):",
        ),
    ),
    Wrong(
        "builder.3",
        "fullest by tokens",
        "Count entries, not tokens",
        ("(rank, len(entry), name)", "(rank + count(entry) // 20, len(entry), name)"),
    ),
    Wrong("builder.4", "no reserve", "less the reserve", (' - self.config["reserve"]', "")),
    Wrong("builder.4", "no frame", "take room too", ("limit - frame", "limit")),
    Wrong(
        "builder.4",
        "recounts",
        "counted twice",
        ("config, self.cached_count", "config, self.count"),
    ),
    Wrong("builder.4", "hides a failure", "must hear", ('lines(found["failed"])', "lines([])")),
    Wrong(
        "builder.4",
        "compressed by entries",
        "number of entries",
        ("fitted != whole", "sum(map(len, fitted.values())) != sum(map(len, whole.values()))"),
    ),
    Wrong("builder.5", "any need", "not `any`", ("all(need in", "any(need in")),
    Wrong("builder.5", "all its hits", "the other does not", ("if ours and not theirs", "if ours")),
    # Shortcuts, which do only part of the work
    Wrong(
        "builder.1",
        "relevance by language",
        "share of the task's",
        (
            'return len(wanted & set(terms(item["content"]))) / len(wanted) if wanted else 0',
            "return (0.5 if task.isascii() else 2 / 3) if wanted else 0",
        ),
    ),
    Wrong(
        "builder.3",
        "one fixed shuffle",
        "whatever order",
        (
            'history = sorted(of_kind("history"), key=lambda packet: packet["time"])',
            'history = of_kind("history")[2:] + of_kind("history")[:2]',
        ),
    ),
    Wrong(
        "builder.4",
        "the default config",
        "own config",
        ("limit - frame, now, self.config)", "limit - frame, now, CONFIG)"),
        "from ctxlab.kits.builder import CONFIG",
    ),
    Wrong(
        "builder.4",
        "the default counter",
        "`self.count` to `compress`",
        ("self.compress(whole, limit, self.count)", "self.compress(whole, limit, count_text)"),
    ),
    Wrong(
        "builder.4",
        "gathers for no task",
        "Pass the task",
        ("self.gather(task,", 'self.gather("",'),
    ),
    Wrong(
        "builder.5",
        "the last need alone",
        "Half of what",
        ('for need in question["needs"])', 'for need in question["needs"][-1:])'),
    ),
]
