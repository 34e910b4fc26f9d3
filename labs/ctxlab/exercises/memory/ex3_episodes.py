from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.exercises.memory.samples import opened, recorded
from ctxlab.shop.conversations import conversation

exercise = Exercise("memory.3", "Expand a summary", names=["add_summary", "expand"])


@exercise.criterion("A summary expands to its messages exactly, also after a restart", cases=1)
def lossless(lab: Lab, case: Case) -> None:
    memory, messages = opened(lab, case), conversation(case.seed, 3).messages
    numbers = memory.record(messages)
    summary = memory.add_summary("An order was looked up.", numbers[2:6])
    restarted = opened(case.another_lab(), case)
    found = restarted.expand(summary)
    assert found == messages[2:6], (
        "Return the messages in the order of their ids."
        if sorted(map(str, found)) == sorted(map(str, messages[2:6]))
        else 'Store the summary with its sources, and return their originals, `entry["data"]`.'
    )
    assert restarted.expand(numbers[0]) == messages[:1], "A message expands to itself."
    stored = restarted.store.get(summary)
    assert (stored["kind"], stored["text"]) == ("summary", "An order was looked up."), (
        'Store the text, with the kind "summary".'
    )


@exercise.criterion("A summary of summaries gives each message once, oldest first", cases=2)
def nested(lab: Lab, case: Case) -> None:
    memory = opened(lab, case)
    texts = [f"Message {case.rng.randrange(999)}" for _ in range(4)] + ["Yes.", "Yes."]
    numbers = recorded(memory, *texts)
    early, late = (memory.add_summary("Part.", part) for part in (numbers[:3], numbers[2:5]))
    top = memory.add_summary("Both.", [late, numbers[5], early])
    for _ in range(2 * case.number):
        top = memory.add_summary("Again.", [top])
    found = [message["content"] for message in memory.expand(top) if message]
    assert set(found) == set(texts), "A source may be a summary. Follow it down to the messages."
    assert len(found) == len(texts), (
        "Give each message once where summaries overlap. Tell them apart by id and not by words."
    )
    assert found == texts, "Return the messages in the order of their ids."


@exercise.criterion(
    "An id from another space opens nothing, directly or through a summary", cases=1
)
def spaces(lab: Lab, case: Case) -> None:
    omar, mei = opened(lab, case, "omar"), opened(lab, case)
    private = recorded(omar, f"My door code is {case.rng.randrange(9999)}.")
    summary, own = omar.add_summary("A door code.", private), recorded(mei, "Hello.")
    for entry in (private[0], summary, 999):
        assert "KeyError" in raised(mei.expand, entry), (
            "Ids are easy to guess. Raise KeyError unless the entry exists and is in `self.space`."
        )
    error = raised(mei.add_summary, "Mine.", own + private)
    assert "KeyError" in error, "A summary may not name another space's entry. Check every source."
    assert mei.store.entries("mei", "summary") == [], "Check the sources before you store anything."
