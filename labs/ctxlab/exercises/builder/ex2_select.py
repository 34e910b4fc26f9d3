from typing import Any

from ctxlab.checks import Case, Exercise, Lab, leaves_unchanged
from ctxlab.exercises.builder.samples import config, contents, packet
from ctxlab.kits.builder import DAY
from ctxlab.kits.builder.helpdesk import NOW

exercise = Exercise("builder.2", "Select", names=["select"])


def _chosen(lab: Lab, case: Case, packets: list[Any], room: int, **changes: Any) -> list[str]:
    shuffled = case.rng.sample(packets, len(packets))
    return contents(lab.select(shuffled, room, NOW, config(**changes)))


@exercise.criterion("Rules always stay, come first and use up room")
def rules_stay(lab: Lab, case: Case) -> None:
    size = case.rng.randint(8, 30)
    rules = [packet(case.rng, "rule", days_old=900 - n, tokens=size) for n in range(2)]
    kind = ("evidence", "state", "history")[case.number]
    best, second = (packet(case.rng, kind, r, tokens=size) for r in (1, 0.8))
    packets = [second, rules[0], best, rules[1]]
    assert contents(lab.select(packets, size, NOW, config())) == contents(rules), (
        "Rules do not compete. They all stay, in their order, even where they overfill the room. "
        "Take the rules' tokens off the room before you choose the rest."
    )
    assert contents(lab.select(packets, 3 * size, NOW, config())) == contents([*rules, best]), (
        "After the two rules there is room for exactly one packet. Take the rules' tokens off "
        "the room, and accept an exact fit."
    )
    assert leaves_unchanged(lab.select, packets, 3 * size, NOW, config()), (
        "You changed the caller's packets. Use `sorted`, and keep scores out of the packets."
    )


@exercise.criterion("The threshold shuts out what is not relevant enough, even with room to spare")
def threshold(lab: Lab, case: Case) -> None:
    least = case.rng.choice([0.1, 0.2, 0.25, 0.4, 0.5])
    weak, enough = (
        packet(case.rng, "evidence", least - 0.01),
        packet(case.rng, "evidence", least, 90),
    )
    chosen = _chosen(lab, case, [weak, enough], 1000, threshold=least)
    assert weak["content"] not in chosen, (
        "Evidence below the threshold stays out, however fresh it is and however much room is "
        "left. Compare its relevance, not its score."
    )
    assert enough["content"] in chosen, "Evidence that is exactly at the threshold goes in."
    others = [packet(case.rng, kind, least - 0.01) for kind in ("state", "history")]
    assert _chosen(lab, case, others, 1000, threshold=least) == [], (
        "The threshold holds for state and history too. Only rules are exempt."
    )


@exercise.criterion("Relevance and recency set the order, by the config's weights and half-life")
def order(lab: Lab, case: Case) -> None:
    days, weight = case.rng.randint(2, 20), case.rng.choice([0.2, 0.3, 0.4])
    # Scores are chosen first, and each relevance is worked back from its packet's age.
    ages = [(0, 1.0), (3, 0.125), (1, 0.5), (-5, 1.0), (2, 0.25), (0, 1.0), (1, 0.5)]
    ranked = [
        packet(case.rng, "evidence", (0.6 - n / 100 - weight * fresh) / (1 - weight), lives * days)
        for n, (lives, fresh) in enumerate(ages)
        if lives >= 0 or case.number
    ]
    weights = {"relevance_weight": 1 - weight, "recency_weight": weight}
    chosen = _chosen(lab, case, ranked, 1000, threshold=0, half_life=days * DAY, **weights)
    assert chosen == contents(ranked), (
        "A packet dated in the future has age 0. Without that, a wrong clock beats everything."
        if case.number and chosen[:1] == [ranked[3]["content"]]
        else "Order by score, highest first: each weight times its measure, where recency is "
        "0.5 ** (age / half_life). Take all three numbers from the config."
    )


@exercise.criterion("It fills the room greedily, and passes over a packet that does not fit")
def greedy(lab: Lab, case: Case) -> None:
    size = case.rng.randint(10, 40)
    sizes = [3 * size, 4 * size, size, 2 * size, size, 1]
    ranked = [packet(case.rng, "evidence", 1 - n / 10, tokens=t) for n, t in enumerate(sizes)]
    chosen = _chosen(lab, case, ranked, 5 * size)
    assert chosen == contents(ranked[::2]), (
        "You stopped at the first packet that did not fit. Pass over it: a smaller one may."
        if chosen == contents(ranked[:1])
        else "Go down by score, and take each packet whose tokens fit the room that is left."
    )
