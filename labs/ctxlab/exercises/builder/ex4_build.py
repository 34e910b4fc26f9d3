from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.exercises.builder.samples import config, count_words, packet, phrase
from ctxlab.kits.builder import Count, Sections, left_out, output_lines, render
from ctxlab.kits.builder.helpdesk import NOW

exercise = Exercise("builder.4", "Build within a budget", names=["Builder"])


_PROBE = "#1 #2 #3 #4 #5 #6 #7 #8"
"""A text on which `count_words` and the default counter disagree."""


@dataclass
class _Stages:
    """Crude stand-ins for the four stages, which note what they were given."""

    packets: list[dict[str, Any]]
    failed: dict[str, str]
    squeezes: bool
    seen: dict[str, Any] = field(default_factory=dict)
    budgets: list[int] = field(default_factory=list)
    counted: Counter[str] = field(default_factory=Counter)

    def count(self, text: str) -> int:
        self.counted[text] += 1
        return count_words(text)

    def gather(self, task: str, rules: Any, sources: Any, config: Any, count: Count) -> Any:
        self.seen |= {"rules": rules, "sources": list(sources), "task": task}
        self.budgets.append(config["budget"])
        packets = [packet | {"tokens": count(packet["content"])} for packet in self.packets]
        return {"packets": packets, "failed": self.failed}

    def select(self, packets: list[Any], room: int, now: float, config: Any) -> list[Any]:
        self.seen |= {"room": room, "now": now}
        self.budgets.append(config["budget"])
        return packets[:-2]

    def structure(self, task: str, packets: list[Any], output: list[str]) -> Sections:
        return {"Task": [task], "Evidence": [p["content"] for p in packets], "Output": output}

    def compress(self, sections: Sections, limit: int, count: Count) -> Sections:
        entries = sections["Evidence"]
        fitted = sections | {
            "Evidence": [*entries[:-1], left_out(1)] if self.squeezes else [*entries]
        }
        self.seen |= {"limit": limit, "fitted": fitted, "probe": count(_PROBE)}
        return fitted

    def builder(self, lab: Lab, budget: int, reserve: int) -> Any:
        stages = [self.gather, self.select, self.structure, self.compress]
        settings = config(budget=budget, reserve=reserve)
        return lab.Builder(["Be brief."], {"one": lambda task: []}, settings, self.count, stages)


def _stages(case: Case) -> _Stages:
    packets = [packet(case.rng, "evidence") for _ in range(case.rng.randint(4, 8))]
    failed = {f"source{case.rng.randrange(1000)}": "timed out"} if case.number else {}
    return _Stages(packets, failed, squeezes=case.number != 1)


@exercise.criterion("The limit follows the task's size, and leaves the reserve free")
def limit_by_size(lab: Lab, case: Case) -> None:
    quarter, reserve = case.rng.randint(100, 900), case.rng.randint(50, 400)
    builder = _stages(case).builder(lab, 4 * quarter + 1 + reserve, reserve)
    limits = [builder.limit_for(phrase(case.rng, size)) for size in (25, 26, 100, 101)]
    assert limits[-1] == 4 * quarter + 1, "A long task gets the budget less the reserve."
    assert limits == [2 * quarter, 3 * quarter, 3 * quarter, 4 * quarter + 1], (
        "By `self.count`, up to 25 tokens gets half and up to 100 three quarters, of what is "
        "left after the reserve. Round down."
    )


@exercise.criterion("Each stage gets what it needs, and the text is the compressed context")
def wiring(lab: Lab, case: Case) -> None:
    stages, task, limit = _stages(case), phrase(case.rng), case.rng.randint(200, 900)
    text = stages.builder(lab, 2 * limit + 100, 100).build(task, NOW)["text"]
    assert set(stages.seen) >= {"rules", "room", "fitted"}, (
        "Call every stage, and call it on `self`: `self.gather`, not `gather`."
    )
    given = [stages.seen[name] for name in ("rules", "sources", "now")]
    assert given == [["Be brief."], ["one"], NOW], "Pass on the rules, the sources and `now`."
    assert stages.seen["task"] == task, "Pass the task to `gather`."
    assert set(stages.budgets) == {2 * limit + 100}, (
        "Give `gather` and `select` the builder's own config, `self.config`."
    )
    assert stages.seen["probe"] == count_words(_PROBE), "Give `self.count` to `compress`."
    output = output_lines(stages.failed)
    assert stages.seen["fitted"]["Output"] == output, (
        "The model must hear of a failed source. The output is `output_lines(failed)`."
    )
    frame = count_words(render(stages.structure(task, [], output)))
    assert stages.seen["room"] == limit - frame, (
        "Headings, task and output take room too. Give `select` the limit, less the tokens of a "
        "context with no packets."
    )
    assert stages.seen["limit"] == limit, "`compress` sees the whole context: give it the limit."
    assert text == render(stages.seen["fitted"]), "Render what `compress` returned."


@exercise.criterion("The statistics describe the build")
def statistics(lab: Lab, case: Case) -> None:
    stages, limit = _stages(case), case.rng.randint(200, 900)
    built = stages.builder(lab, 2 * limit + 100, 100).build(phrase(case.rng), NOW)
    assert built["stats"]["tokens"] == count_words(built["text"]), (
        '"tokens" is `self.count` of the finished text, after compression and with its headings.'
    )
    expected = {
        "limit": limit,
        "gathered": len(stages.packets),
        "selected": len(stages.packets) - 2,
        "failed": stages.failed,
    }
    assert {name: built["stats"][name] for name in expected} == expected, (
        "Report the limit, the packets gathered and selected, and the failed sources."
    )
    assert built["stats"]["compressed"] == stages.squeezes, (
        "Say whether `compress` changed anything: compare the sections with `!=`. A notice can "
        "take an entry's place, so the number of entries does not tell."
    )


@exercise.criterion("A packet is counted once, however many builds it takes part in", cases=1)
def cached_counts(lab: Lab, case: Case) -> None:
    stages = _stages(case)
    builder = stages.builder(lab, 1000, 100)
    builder.build(phrase(case.rng), NOW)
    stages.packets.append(packet(case.rng, "evidence"))
    builder.build(phrase(case.rng), NOW)
    times_counted = [stages.counted[p["content"]] for p in stages.packets]
    assert min(times_counted) > 0, "A new packet was never counted. Gather afresh for each build."
    assert max(times_counted) == 1, (
        "The same text was counted twice in two builds. Give `gather` `self.cached_count`, so "
        "that only new text is counted."
    )
