"""The reference policy against LangChain's, on needs lost, on the bill and on time.

Run: python -m benchmarks.policies [coding] [airline] [speed] [tuning]

It needs the `bench` extra. docs/replay.md has the method and the results.
"""

import json
import runpy
import sys
import time
from functools import partial

from benchmarks.peers import PEERS, Trim, TrimRecounting
from ctxlab import transcripts
from ctxlab.core.course import SOLUTIONS
from ctxlab.replay import replay
from ctxlab.shop.conversations import conversation
from ctxlab.tokens import count_messages, raw_tokens
from tests.support import public_data

Reference = runpy.run_path(str(SOLUTIONS / "capstone.py"))["Policy"]
CODING_LOGS = {"claude-code": "**/*.jsonl", "codex": "rollout-*", "openai": "*", "pi": "*"}
LEAST_TOKENS = 16_000


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def contest(title, talks, budget):
    """Every setting of each peer is scored on the reported data."""
    ours = replay(Reference, talks, budget)
    tried = [
        (replay(setting, talks, budget), name, setting.keywords)
        for name, settings in PEERS.items()
        for setting in settings
    ]

    def fewest(kind):
        return min(tried, key=lambda entry: (entry[0].by_kind[kind], entry[0].cost))

    shown = {f"fewest {kind} lost": fewest(kind) for kind in ours.by_kind}
    shown["cheapest"] = min(tried, key=lambda entry: entry[0].cost)
    print(f"\n### {title}, budget {budget:,}: {len(talks)} contexts, {ours.requests:,} requests")
    kinds = (f"{kind}, of {needed:,}" for kind, (_, needed) in ours.by_kind.items())
    header("Policy", "Setting", "Failed", "Misstated", *kinds, "Bill")
    for label, (score, name, setting) in (shown | {"reference": (ours, "", {})}).items():
        said = " ".join([name, *(f"{key}={value}" for key, value in setting.items())])
        lost = (count for count, _ in score.by_kind.values())
        failed = score.invalid + score.over_budget
        row(label, said, failed, score.misstated, *lost, f"{score.bill:.2f}")


def coding_logs(for_tuning):
    """The reference was tuned on the logs of one project and on pi's first context."""
    talks = []
    for name, pattern in CODING_LOGS.items():
        for path in sorted(public_data(name).glob(pattern)):
            for number, talk in enumerate(talk for talk in transcripts.read(path) if talk.steps):
                was_tuned = "claude-code-log-sample" in path.parts or (name, number) == ("pi", 0)
                talks += [talk] if was_tuned == for_tuning else []
    return [t for t in talks if count_messages(t.messages[: t.steps[-1]]) > LEAST_TOKENS]


def coding(for_tuning=False):
    talks = coding_logs(for_tuning)
    for budget in (16_000, 50_000):
        contest("Coding logs", talks, budget)


def airline():
    """The reference was tuned on the even tasks."""
    path = public_data("tau-bench/gpt-4o-airline.json")
    tools = transcripts.read_tools(public_data("tau-bench/airline-tools.json"))
    odd = []
    for talk, trial in zip(transcripts.read(path), json.loads(path.read_bytes()), strict=True):
        talk.tools = tools
        if trial["task_id"] % 2:
            odd.append(talk)
    contest("Airline", odd, 2000)


def seconds(make, talk, budget):
    """The policy's own CPU time, tokenising included."""
    raw_tokens.cache_clear()
    policy, start, began = make(budget, None), 0, time.process_time()
    for step in talk.steps:
        policy.prepare(talk.messages[start:step])
        start = step
    return time.process_time() - began


def speed():
    trims = [partial(trim, start_on=("human", "ai")) for trim in (TrimRecounting, Trim)]
    talk, long_talk = conversation("speed", 325), conversation("speed", 3250)
    print(f"\n### Time over {len(talk.messages):,} messages")
    header("Budget", "Reference, s", "Of trim_messages", "Of it with sizes remembered", "Tenfold")
    for budget in (4000, 16000):
        ours, *theirs = (
            min(seconds(make, talk, budget) for _ in range(2)) for make in (Reference, *trims)
        )
        ratios = [*(ours / taken for taken in theirs), seconds(Reference, long_talk, budget) / ours]
        row(f"{budget:,}", f"{ours:.2f}", *(f"{ratio:.2f}" for ratio in ratios))


def main():
    parts = {"coding": coding, "airline": airline, "speed": speed}
    for name in sys.argv[1:] or parts:
        (parts | {"tuning": partial(coding, for_tuning=True)})[name]()


if __name__ == "__main__":
    main()
