"""A replay's scores in words and tables, for the terminal, a notebook and the page."""

from collections.abc import Iterator, Mapping
from typing import Any

from ctxlab.errors import UserError
from ctxlab.replay.score import STAND_IN, Loss, Score
from ctxlab.replay.standing import OUTCOMES, USER

Scores = Mapping[str, Score]
"""By the name of the policy, all at one budget."""

TERMS = {
    USER: "Each text that the user typed or chose. No call can fetch it again.",
    OUTCOMES: "How each of the agent's actions ended, such as an edit or a booking. Without it, "
    "the agent may act twice.",
    "identifiers": "Paths and ids that a call took from earlier messages. A call can find them.",
    "edit targets": "Earlier text that an edit quoted. The agent can read the file again.",
}
COUNTING = (
    "A need is counted in each request that should hold it. The user's words and the outcomes are "
    "needed by every later request, and `kept` is the mean of their two percentages."
)


def budget_of(scores: Scores) -> int:
    first, *others = sorted({score.budget for score in scores.values()})
    if others:
        raise UserError(
            f"These scores have different budgets, {first:,} and {others[-1]:,} tokens, so they "
            "cannot be compared. Replay every policy with the same budget."
        )
    return first


def caption(scores: Scores) -> str:
    requests = next(iter(scores.values())).requests
    return f"{requests:,} requests, with a budget of {budget_of(scores):,} tokens"


def rows(scores: Scores) -> list[list[str]]:
    """A header and the measures. Each policy is a column, since the measures would not fit."""
    kinds = next(iter(scores.values())).by_kind
    header = ["policy", *(f"{kind} lost, of {needed:,}" for kind, (_, needed) in kinds.items())]
    table = [[*header, "kept", "input cost", "cost against none"]]
    for name, score in scores.items():
        lost = (f"{count:,}" for count, _ in score.by_kind.values())
        kept = f"{score.points:.1f}%" if score.facts_needed else "not measured"
        table.append([name, *lost, kept, f"${score.cost:,.2f}", f"{score.bill:.2f}x"])
    return [*map(list, zip(*table, strict=True))]


def remarks(scores: Scores) -> Iterator[str]:
    """What the table does not show."""
    first = next(iter(scores.values()))
    if first.recorded_cost and first.unmanaged_cost:
        yield _on_the_recorded_bill(first.recorded_cost, first.unmanaged_cost)
    for name, score in scores.items():
        faults = [step.fault for step in score.steps if step.fault and name != "none"]
        if faults:
            yield f"{name}: {len(faults):,} requests failed and kept nothing. First: {faults[0]}"
        if why := next((step.misstated for step in score.steps if step.misstated), None):
            yield f"{name}: {score.misstated:,} requests misstate the conversation. First: {why}"
        if score.facts_stored:
            yield f"{name}: a stored reference could bring back {score.facts_stored:,} losses."


def _on_the_recorded_bill(recorded: float, unmanaged: float) -> str:
    said = (
        f"As recorded, this input cost ${recorded:,.2f}. The policy `none` sends the same messages "
        f"with an unbroken cache, for ${unmanaged:,.2f}."
    )
    if recorded > 1.2 * unmanaged:
        said += " The difference is cache misses, which no policy mends: see `ctxlab profile`."
    return said


def advice(scores: Scores) -> str:
    """What to try, from the policies that were compared."""
    managed = {name: score for name, score in scores.items() if name != "none"}
    first = next(iter(scores.values()))
    if first.largest <= first.budget:
        return f"The largest request has {first.largest:,} tokens of messages, so no policy acts."
    sound = {
        name: score
        for name, score in managed.items()
        if not (score.invalid or score.over_budget or score.misstated)
        if score.by_kind.get(USER, (0, 0))[0] <= score.by_kind.get(USER, (0, 0))[1] / 100
    }
    if not sound:
        return (
            "No policy here keeps 99% of the user's words without a fault. Try a larger budget, or "
            "a policy that keeps those words first."
        )
    name = min(sound, key=lambda name: sound[name].cost)
    if sound[name].bill > 0.95:
        return (
            f"{name} keeps the user's words, but saves under 5%. Use it only if you need the room."
        )
    lost, needed = sound[name].by_kind.get(OUTCOMES, (0, 0))
    risk = f" It loses {lost / needed:.0%} of the outcomes of actions." if lost else ""
    return (
        f"Try {name}: it keeps 99% or more of the user's words, for {sound[name].bill:.0%} of the "
        f"cost of sending everything. What it makes the agent fetch again comes on top.{risk}"
    )


def explanation(scores: Scores) -> list[str]:
    kinds = next(iter(scores.values())).by_kind
    return [*(f"{kind.capitalize()}: {TERMS[kind]}" for kind in kinds), COUNTING, STAND_IN]


def described(loss: Loss) -> dict[str, Any]:
    """Messages and steps count from 1."""
    return {
        "conversation": loss.conversation.name,
        "kind": loss.fact.kind,
        "text": str(loss.fact),
        "told_in_message": loss.told_at + 1,
        "dropped_at_step": loss.dropped_at + 1,
        "needed_at_step": loss.needed_at + 1,
    }


def loss_rows(score: Score, widest: int, most: int | None = None) -> list[list[str]]:
    """A header, and a row for each loss. The user's words come first."""
    kinds = list(score.by_kind)
    losses = sorted(score.losses, key=lambda loss: kinds.index(loss.fact.kind))[:most]
    found = [*map(described, losses)]
    body = [[" ".join(str(value).split())[:widest] for value in loss.values()] for loss in found]
    return [[key.replace("_", " ") for key in found[0]], *body]
