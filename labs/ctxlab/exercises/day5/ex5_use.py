from dataclasses import dataclass

from ctxlab.billing import make_usage
from ctxlab.checks import Case, Exercise, Lab
from ctxlab.messages import Message, assistant, tool_result, tool_use, user

exercise = Exercise("5.5", "Two measures of use", names=["occupancy", "usefulness"])


def count(text: str) -> int:
    """Adds up the same however the pieces are joined, and is not a count of characters."""
    return sum(1 if char.isascii() else 3 for char in text if char not in " \n,")


def _fetched(*lines: str) -> list[Message]:
    call = tool_use("t1", "get_order", {})
    return [user("Hello"), assistant([call]), user([tool_result("t1", "\n".join(lines))])]


@dataclass
class _Order:
    """A result of three lines, each with a value of its own."""

    case: Case

    def __post_init__(self) -> None:
        pay, parcel, trace = self.case.rng.sample(range(1000, 9999), 3)
        self.ref, self.parcel, self.trace = f"PAY-{pay}", f"YT{parcel}", f"tr{trace}"
        note = "已揽收" * self.case.rng.randint(2, 20)
        self.lines = [f"payment {self.ref}", f"parcel {self.parcel}", f"{note} {self.trace}"]
        self.full = _fetched(*self.lines)

    def share(self, *useful: int) -> float:
        return round(sum(count(self.lines[n]) for n in useful) / sum(map(count, self.lines)), 6)


@exercise.criterion("Occupancy counts the whole prompt, cached or not")
def whole_prompt(lab: Lab, case: Case) -> None:
    window = case.rng.randint(8, 40) * 1000
    old, new, plain = (case.rng.randint(500, 3000) for _ in range(3))
    usages = [
        make_usage(write_5m=old, uncached=4),
        make_usage(read=old, write_1h=new, uncached=plain),
    ]
    found = lab.occupancy([usage | {"output_tokens": 90} for usage in usages], window)
    expected = [round(size / window, 6) for size in (old + 4, old + new + plain)]
    assert [round(share, 6) for share in found] == expected, (
        "Give the whole prompt as a fraction of the window, not rounded. `input_tokens` is only "
        "the uncached part: add what was read from the cache and what was written to it, but not "
        "the output."
    )


@exercise.criterion("The useful share is by tokens, of pieces that a later reply or call used")
def by_later_use(lab: Lab, case: Case) -> None:
    order = _Order(case)
    later = [assistant(f"Your reference is {order.ref}."), user("Thanks")]
    share = round(lab.usefulness(order.full, order.full, later, count)["share"], 6)
    assert share == order.share(0), (
        "Weigh the pieces with `count`: a long piece takes more room than a short one."
        if share == round(1 / 3, 6)
        else "One piece of the three is used. Judge each piece by the values that it holds."
        if share in (0, 1)
        else "The share is the tokens of the used pieces over those of all the pieces, both "
        "measured with `count`. Give it as a fraction, not rounded."
    )
    later.append(assistant([tool_use("t2", "open_carrier_claim", {"number": order.parcel})]))
    share = round(lab.usefulness(order.full, order.full, later, count)["share"], 6)
    assert share == order.share(0, 1), "A value in a later call's arguments is used too."


@exercise.criterion("Every piece counts, and a value must match whole")
def whole_values(lab: Lab, case: Case) -> None:
    order = _Order(case)
    later = [assistant(f"It is {order.ref}.")]
    share = lab.usefulness(order.full, order.full, [assistant("Goodbye.")], count)["share"]
    assert share == 0, "There are pieces and none is used, so the share is 0. None means no pieces."
    sent = _fetched(f"payment {order.ref}7")
    assert lab.usefulness(sent, sent, later, count)["share"] == 0, (
        "A value inside a longer one is another value. Compare the sets that `values` gives."
    )
    sent = _fetched(*order.lines[:2], order.lines[1])
    used, idle = map(count, order.lines[:2])
    share = round(lab.usefulness(sent, sent, later, count)["share"], 6)
    assert share == round(used / (used + 2 * idle), 6), (
        "A piece that is sent twice takes room twice. Count it each time."
    )


@exercise.criterion("Only what the agent does later counts as use")
def only_the_agent(lab: Lab, case: Case) -> None:
    order = _Order(case)
    later = [assistant(f"It is {order.ref}."), *order.full]
    share = round(lab.usefulness(order.full, order.full, later, count)["share"], 6)
    assert share == order.share(0), (
        "The same result came back later, and that is not a use of it. Look only at the "
        "assistant's messages in `later`."
    )
    sent = [*order.full, assistant(f"It is {order.parcel}."), user("And the payment?")]
    share = round(lab.usefulness(sent, sent, later[:1], count)["share"], 6)
    assert share == order.share(0), "A use in the past is no reason to send a piece again."


@exercise.criterion("A trimmer that cuts too much gets a high share, and its losses beside it")
def losses(lab: Lab, case: Case) -> None:
    order = _Order(case)
    later = [assistant(f"{order.trace}, {order.ref} and {order.parcel}. Your case is RMA-204817.")]
    found = lab.usefulness(_fetched(order.lines[0]), order.full, later, count)
    assert found["share"] == 1, "The share is of the pieces in `sent`, not of those in `full`."
    assert "RMA-204817" not in found["lost"], (
        "A value that first appears later was never there to lose. It has to be in `full`."
    )
    assert found["lost"] == [order.parcel, order.trace], (
        "`lost` is a sorted list of the used values that `full` holds and `sent` does not."
    )
    later = [assistant(f"It is {order.ref}.")]
    found = lab.usefulness([user(f"Notes: {order.lines[0]}")], order.full, later, count)
    assert found["share"] is None, "With no results there is nothing to judge: the share is None."
    assert found["lost"] == [], (
        "A value is not lost if it survives anywhere in `sent`, as in a note, or was never used."
    )
    full = [user(f"My door code is {order.parcel}."), *order.full[1:2], _fetched("ok")[-1]]
    found = lab.usefulness(_fetched("ok"), full, [assistant(f"It is {order.parcel}.")], count)
    assert found["lost"] == [order.parcel], (
        "What the user said can be lost too. Look at all of `full`, not only at its results."
    )
