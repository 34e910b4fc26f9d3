"""Small random conversations, built step by step so that a check knows where each may be cut."""

from dataclasses import dataclass, field
from random import Random

from ctxlab.messages import (
    Block,
    Message,
    as_blocks,
    assistant,
    text,
    tool_result,
    tool_use,
    user,
)

_QUESTIONS = ("Where is {}?", "Has {} shipped yet?", "订单 {} 到哪里了？", "Can I still change {}?")
_REMARKS = ("It is a gift, by the way.", "请尽快，谢谢！", "Stop if it has left Hangzhou.")
_STATES = ("picked up", "出口清关完成", "arrived in Frankfurt", "航班已起飞", "out for delivery")


def order_id(rng: Random) -> str:
    return f"LL-{rng.randrange(200_000, 999_999)}"


@dataclass
class Sample:
    messages: list[Message] = field(default_factory=list)
    cuts: list[int] = field(default_factory=lambda: [0])
    """The places that part no pair."""
    request: dict[int, Message] = field(default_factory=dict)
    """The user's words since the last question, by the index of the message that holds them."""

    def add(self, *step: Message) -> None:
        self.messages += step
        self.cuts.append(len(self.messages))


def sample(
    rng: Random,
    steps: list[int],
    *,
    calls: int = 1,
    mixed: bool = False,
    thinking: bool = False,
    reuse: bool = False,
) -> Sample:
    """A question for each entry of `steps`, followed by that many rounds of `calls` calls.

    `mixed` puts the user's text after the first round's results. With `reuse`, each round
    numbers its calls from 0 again. The last question is still to be answered.
    """
    made = Sample()
    for rounds in steps:
        if made.messages:
            made.add(assistant(f"The last scan says: {rng.choice(_STATES)}."))
        question = user(rng.choice(_QUESTIONS).format(order_id(rng)))
        made.request = {len(made.messages): question}
        made.add(question)
        for number in range(rounds):
            ids = [f"t{0 if reuse else len(made.messages)}_{n}" for n in range(calls)]
            orders = {call: order_id(rng) for call in ids}
            uses = [tool_use(call, "track", {"order_id": orders[call]}) for call in ids]
            results = [_result(rng, call, orders[call]) for call in rng.sample(ids, calls)]
            remark = [text(rng.choice(_REMARKS))] if mixed and not number else []
            if remark:
                made.request[len(made.messages) + 1] = user(remark)
            thought = _thought(rng)  # Drawn either way, so that `thinking` changes nothing else.
            made.add(assistant([thought, *uses] if thinking else uses), user(results + remark))
    return made


def _thought(rng: Random) -> Block:
    signature = f"{rng.getrandbits(64):x}"
    if rng.random() < 0.3:
        return {"type": "redacted_thinking", "data": signature}
    return {"type": "thinking", "thinking": "I should look at the scans.", "signature": signature}


def _result(rng: Random, call: str, order: str) -> Block:
    scans = f"{order}: {'; '.join(rng.sample(_STATES, rng.randint(1, 4)))}"
    return tool_result(call, [text(scans)] if rng.random() < 0.3 else scans)


def as_read(messages: list[Message]) -> list[tuple[str, Block]]:
    """Each block with its role: what the API reads, however the messages are divided."""
    return [(m["role"], block) for m in messages for block in as_blocks(m["content"])]
