"""Time a profile against the least that it must do: parse the JSON and tokenise the text.

Run: python -m benchmarks.profile

Each log is a public one, repeated with new ids and marked text, so that no count is reused.
"""

import json
from time import process_time
from timeit import repeat

from ctxlab import transcripts
from ctxlab.messages import blocks_in, readable
from ctxlab.tokens import _encoding, raw_tokens
from tests.support import public_data

LOGS = {
    "Claude Code": "claude-code/claude-code-log-sample/37f83ec9-f2ea-42a9-925e-0d5c105cb6e8.jsonl",
    "pi": "pi/before-compaction.jsonl",
    "Codex": "codex/rollout-2026-05-11T13-28-45-019e1695-0522-7c83-8b39-0dd379793f80.jsonl",
    "OpenAI Chat": "tau-bench/gpt-4o-airline.json",
}
MARKED = {
    *("id", "uuid", "parentUuid", "tool_use_id", "toolCallId", "call_id", "tool_call_id"),
    *("text", "thinking", "content", "output", "command", "path", "file_path", "message"),
}
SIZE = 10_000_000


def repeated(path, size):
    """About `size` bytes of log. A copy starts where the last one ended, as one long session."""
    data = path.read_bytes()
    rows = json.loads(data) if path.suffix == ".json" else list(map(json.loads, data.splitlines()))
    lines = []

    def mark(value):
        if isinstance(value, list):
            return [mark(item) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: f"{item}_{copy}" if key in MARKED and isinstance(item, str) else mark(item)
            for key, item in value.items()
        }

    for copy in range(max(1, round(SIZE / len(data))) * size // SIZE):
        for row in map(mark, rows):
            if "firstKeptEntryIndex" in row:
                row["firstKeptEntryIndex"] += copy * len(rows)
            if row.get("parentUuid", "") is None:
                del row["parentUuid"]
            lines.append(json.dumps(row))
    return "\n".join(lines).encode()


def cpu_seconds(work, runs):
    return min(repeat(work, raw_tokens.cache_clear, process_time, runs, number=1))


def measure(data, runs):
    # The floor tokenises each distinct text once, so that repeats are no gift to the profile.
    texts = {
        words
        for c in transcripts.parse(data, "log")
        for words in (c.system, *map(readable, blocks_in(c.messages)))
    }

    def floor():
        rows = [json.loads(line) for line in data.splitlines()]
        return rows, sum(len(_encoding().encode_ordinary(words)) for words in texts)

    def profile():
        return transcripts.profile(transcripts.parse(data, "log"))

    return cpu_seconds(floor, runs), cpu_seconds(profile, runs)


def main():
    print("| Log | MB | Floor, s | Profile, s | Over the floor | Over a tenth of the log |")
    print("|---|---|---|---|---|---|")
    for name, path in LOGS.items():
        smaller = None
        for size, runs in ((SIZE, 3), (10 * SIZE, 1)):
            data = repeated(public_data(path), size)
            floor, taken = measure(data, runs)
            growth = f"{taken / smaller:.1f}" if smaller else ""
            figures = f"{len(data) / 1e6:.0f} | {floor:.2f} | {taken:.2f} | {taken / floor:.2f}"
            print(f"| {name} | {figures} | {growth} |", flush=True)
            smaller = taken


if __name__ == "__main__":
    main()
