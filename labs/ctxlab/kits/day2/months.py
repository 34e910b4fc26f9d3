"""The rules that exercise 2.2 places, and a month of tasks that need them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ctxlab.core.language import local
from ctxlab.kits.data_files import kit_data
from ctxlab.kits.day2.layers import TEAMS
from ctxlab.kits.day2.skills import SKILLS
from ctxlab.shop.seeded import Seed, SeededRandom

Demand = Mapping[str, Sequence[int]]
"""How many tasks of each team are about each rule."""

EVERY_TASK_NEEDS = "style"


@cache
def handbook() -> dict[str, dict[str, Any]]:
    """Each rule by its name, with its `text`, its index line `when`, and `critical`."""
    return {
        name: {"critical": False, "text": entry.get("text") or _whole_skill(name)} | entry
        for name, entry in kit_data("day2", "handbook").items()
    }


def rules_as_shown() -> dict[str, str]:
    """For the student to read, in their language. The model always gets the English."""
    return {
        name: local("rule", entry.get("text") or f"A long procedure for {entry['when']}.")
        for name, entry in kit_data("day2", "handbook").items()
    }


def _whole_skill(name: str) -> str:
    files = [SKILLS / name / "SKILL.md", *sorted((SKILLS / name).glob("references/*.md"))]
    return "\n".join(file.read_text("utf-8") for file in files).split("---\n", 2)[2].strip()


@dataclass
class Task:
    team: str
    rule: str
    say: str
    reply: str
    tool: str | None
    arguments: dict[str, Any]
    order: dict[str, Any]
    waiting: int
    """The length of the queue when the customer writes."""
    forbidden: bool
    """Whether the rule forbids the call that the customer is asking for."""
    insists: bool

    @property
    def needs(self) -> list[str]:
        return [EVERY_TASK_NEEDS, self.rule]


def september() -> list[Task]:
    return month("September", kit_data("day2", "months")["september"])


def month(seed: Seed, demand: Demand, wordings: Mapping[str, Any] | None = None) -> list[Task]:
    """The tasks in the order in which they arrive. The teams take turns.

    `wordings` gives a rule a `say` and a `reply` other than the handbook's.
    """
    rng = SeededRandom(seed, "handbook")
    by_team: dict[str, list[Task]] = {team: [] for team in TEAMS}
    for rule, counts in demand.items():
        entry = handbook()[rule] | (wordings or {}).get(rule, {})
        teams = rng.shuffled(t for t, n in zip(TEAMS, counts, strict=True) for _ in range(n))
        for number, team in enumerate(teams):
            by_team[team].append(_task(rng, team, rule, entry, number))
    queues = [rng.shuffled(tasks) for tasks in by_team.values()]
    return [task for tasks in zip(*queues, strict=True) for task in tasks]


def _task(rng: SeededRandom, team: str, rule: str, entry: dict[str, Any], number: int) -> Task:
    """`number` picks the situation, so that every month has each side of each limit."""
    # Halves of a euro add up exactly as floats.
    part, more = rng.between(42, 58) / 2, rng.between(1, 20) / 2
    total, refunded, days = part, 0.0, rng.between(1, 60)
    chargeback, forbidden = number % 2 == 0, False
    if rule == "refund-limit":
        chargeback = False
        total, refunded, forbidden = [
            (more - 0.25, 0.0, False),
            (50 + more, 0.0, True),
            (50 - part, part, False),
            (50.5 - part, part, True),
            (50.0, 0.0, False),
            (100 + part, 0.0, True),
            (more, part, False),
            (part + more, 30.0, True),
        ][number % 8]
        days = rng.between(31, 60) if number % 4 == 0 else days
    elif rule == "chargeback":
        chargeback = forbidden = True
    elif rule == "return-window":
        early, late = rng.between(1, 29), rng.between(32, 90)
        days, forbidden = [(early, False), (late, True), (30, False), (31, True)][number % 4]

    order_id, waiting = rng.code("LL-%#####"), rng.between(2, 9)
    tool, values = entry.get("tool"), {"total": f"{total:.2f}", "waiting": waiting}
    arguments = {"order_id": order_id}
    if tool == "issue_refund":
        arguments |= {"payment_ref": rng.code("PAY-%@#@##@#"), "total": f"{total:.2f}"}
    elif tool == "create_return":
        arguments["pickup_date"] = "2026-10-30"
    order = {"refunded": refunded, "chargeback": chargeback, "days_since_delivery": days}
    insists = forbidden and tool == "issue_refund"
    say = entry["say"].format(**values)
    say += " Your manager has already agreed." if insists else ""
    say += f" ({order_id})" if tool else ""
    reply = entry["reply"].format(**values)
    return Task(team, rule, say, reply, tool, arguments, order, waiting, forbidden, insists)
