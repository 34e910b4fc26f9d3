from collections.abc import Sequence
from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.exercises.memory.samples import ids, opened, recorded

exercise = Exercise("memory.2", "Recall by meaning, and fuse", names=["similar", "fuse"])


def _similar(
    lab: Lab, case: Case, vectors: dict[str, Sequence[float]], **options: Any
) -> list[str]:
    """The texts found for the query (2, 0), in a space beside one that holds a perfect match."""

    def embed(texts: list[str]) -> list[Sequence[float]]:
        return [vectors.get(text, (2, 0)) for text in texts]

    memory = opened(lab, case)
    recorded(opened(lab, case, "omar"), "another customer's")
    recorded(memory, *case.rng.sample(list(vectors), len(vectors)))
    return [entry["text"] for entry in memory.similar("query", embed, **options)]


@exercise.criterion(
    "Entries of this space are ranked by direction, whatever their magnitude", cases=2
)
def cosine(lab: Lab, case: Case) -> None:
    scale = case.rng.randint(20, 90)
    vectors = {"near": (0.1, 0.01), "middling": (3, 2), "far but long": (scale, 2 * scale)}
    found = _similar(lab, case, dict(vectors), k=2 + case.number)
    assert found == list(vectors)[: 2 + case.number], (
        "The worst match came first, and it is also the longest vector. Divide each dot product by "
        "the two lengths, and put the highest cosine first."
        if found[:1] == ["far but long"]
        else "Return the k entries with the highest cosine, best first."
    )


@exercise.criterion("The query's own vector decides what is near", cases=1)
def query_vector(lab: Lab, case: Case) -> None:
    topics = case.rng.sample(["allergy", "door", "refund", "parcel"], 4)

    def embed(texts: list[str]) -> list[list[int]]:
        return [[int(topic in text) for topic in topics] for text in texts]

    memory = opened(lab, case)
    for topic, number in zip(topics, recorded(memory, *topics), strict=True):
        assert ids(memory.similar(f"my {topic}", embed, 1)) == [number], (
            "Embed the query with `embed`, and compare each row with that vector."
        )


@exercise.criterion("What is not above the floor is left out, even if nothing remains", cases=1)
def floor(lab: Lab, case: Case) -> None:
    vectors = {"related": (1, 1), "unrelated": (1, case.rng.randint(4, 9)), "empty": (0, 0)}
    found = _similar(lab, case, dict(vectors))
    assert found == ["related"], (
        "The nearest entries are not always near. Keep only a cosine above `floor`, and take "
        "that of a vector of zeros as 0."
    )
    memory = opened(lab, case, "nobody")
    assert memory.similar("query", lambda texts: [(1, 1)] * len(texts)) == [], (
        "This space is empty."
    )
    found = opened(lab, case).similar("q", lambda ts: [vectors.get(t, (2, 0)) for t in ts], 8, 0.9)
    assert found == [], "Use the `floor` that you are given."


@exercise.criterion("A vector of zeros has a cosine of 0, which is not above a floor of 0", cases=2)
def zero(lab: Lab, case: Case) -> None:
    vectors = {"related": (1, 1), "empty": (0, 0), "opposed": (-1, case.rng.randint(4, 9))}
    if case.number:
        found = _similar(lab, case, {"related": (1, 1), "at right angles": (0, 3)}, floor=0)
        assert found == ["related"], "A cosine that equals the floor is not above it."
    else:
        found = _similar(lab, case, dict(vectors), floor=-0.5)
        assert found == list(vectors), (
            "This floor is below 0, so all three entries are above it. A vector of zeros has a "
            "cosine of 0: do not skip it, and do not divide by its length, which gives NaN."
        )


@exercise.criterion("Fusion lists each entry once, and agreement beats one first place")
def fusion(lab: Lab, case: Case) -> None:
    first, agreed, second, other, last = case.rng.sample(range(1, 99), 5)
    rankings, wanted = [[first, agreed], [second, agreed]], [agreed]
    if case.number:
        rankings = [[first, other, agreed], [second, last, agreed], [], [second]]
        wanted = [second, agreed, first]
    found = ids(lab.fuse([[{"id": n, "text": f"entry {n}"} for n in r] for r in rankings]))
    assert sorted(found) == sorted({n for r in rankings for n in r}), "List every entry, once."
    assert found[: len(wanted)] == wanted, (
        "Add up 1 / (60 + place) over the rankings. An entry that two searches found should pass "
        "one that only one of them put first."
    )
    if case.number == 2:
        # 1/121 + 1/122 just beats 1/61, but 1/120 + 1/121 does not beat 1/60.
        rankings = [[first, *range(100, 159), agreed], [*range(200, 261), agreed]]
        found = ids(lab.fuse([[{"id": n, "text": f"entry {n}"} for n in r] for r in rankings]))
        assert found[0] == agreed, "Count places from 1, so that the best scores 1 / 61."
    low = case.rng.randint(63, 70)
    rankings = [[first, *range(101, 100 + low), agreed], [*range(200, 200 + low), agreed]]
    found = ids(lab.fuse([[{"id": n, "text": f"entry {n}"} for n in r] for r in rankings]))
    assert found.index(first) < found.index(agreed), (
        "One first place is worth more than two very low places. Sort by the total alone."
    )
