from base64 import b64encode
from math import ceil
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.core.thin_client import ThinClient
from ctxlab.kits.day4.samples import order_id, sample
from ctxlab.messages import Message, text, user
from ctxlab.mock import MockAPI
from ctxlab.models import MODEL
from ctxlab.shop.catalogue import tools
from ctxlab.shop.conversations import SYSTEM, TOOL_NAMES
from ctxlab.tokens import count_request

exercise = Exercise("4.6", "Decide when", names=["trigger", "should_compact"])

_MARGIN = 200


def _decides(lab: Lab, messages: list[Message], window: int, reserve: int) -> Any:
    request = {"model": MODEL, "max_tokens": reserve, "messages": messages}
    return lab.should_compact(MockAPI().thin_client(), request, window, _MARGIN)


def _measures(lab: Lab, case: Case, hidden: int = 0, **parts: Any) -> tuple[bool, bool]:
    """Whether it decides rightly a few tokens either side of the trigger, and whether it counted.

    Like the real service, this one may add `hidden` tokens that the request does not show.
    """
    api = MockAPI()

    def count_tokens(**request: Any) -> dict[str, int]:
        return {"input_tokens": api.count_tokens(**request)["input_tokens"] + hidden}

    client = ThinClient(api.create, count_tokens)
    request: Any = {"model": MODEL, "max_tokens": case.rng.randrange(500, 4000), **parts}
    just_fits = (count_request(request) + hidden) * 5 // 4 + request["max_tokens"] + _MARGIN
    decisions = [
        bool(lab.should_compact(client, request, just_fits + room, _MARGIN)) for room in (5, -5)
    ]
    return decisions == [False, True], bool(api.log)


@exercise.criterion("The trigger is the tier's share of the usable window", cases=1)
def tiers(lab: Lab, case: Case) -> None:
    small, large = case.rng.randrange(20_000, 99_000), case.rng.randrange(501_000, 2_000_000)
    for window, per_cent in [(small, 80), (large, 30), (100_000, 80), (100_500, 60), (500_000, 60)]:
        reserve, margin = case.rng.randrange(1000, 8000), case.rng.randrange(100, 900)
        # Then no share comes out whole, so floating point cannot move the answer.
        margin += (window - reserve - margin - 6) % 10
        found = lab.trigger(window, reserve, margin)
        expected = (window - reserve - margin) * per_cent // 100
        assert found == expected, (
            "Round the trigger down, to a whole number."
            if abs(found - expected) <= 1
            else "Take the share of the usable window: the reply and the margin need their room."
            if abs(found - window * per_cent // 100) <= 1
            else f"A window of {window:,} compacts above {per_cent}% of its usable part. The "
            "tier is the first that the whole window does not exceed, and the usable part is what "
            "both the reserve and the margin leave."
        )


@exercise.criterion("Size decides, never the number of turns, and the reply keeps its room", 1)
def by_size(lab: Lab, case: Case) -> None:
    chat = sample(case.rng, [0] * case.rng.randint(30, 40)).messages
    api, request = MockAPI(), {"model": MODEL, "max_tokens": 1000, "messages": chat}
    raised(lab.should_compact, api.thin_client(), request, 32_000, _MARGIN)
    assert not api.errors, f"The API refused your count: {api.errors[0]}"
    assert not api.responses, "`messages.create` is billed. `messages.count_tokens` is free."
    assert not _decides(lab, chat, 32_000, reserve=1000), (
        "This chat is far below the trigger, so it needs no compaction. Decide by its size, not by "
        "its turn count, and compact only above the trigger."
    )
    assert _decides(lab, chat, 32_000, reserve=31_500), (
        "This request asks for a reply that fills the window. Its `max_tokens` is the reserve."
    )


@exercise.criterion("Chinese text and images are measured as the API measures them", cases=1)
def true_size(lab: Lab, case: Case) -> None:
    chinese = f"订单 {order_id(case.rng)} 的茶壶碎了，盖子也裂了，请帮我办理退款。" * 12
    right, counted = _measures(lab, case, messages=[user(chinese)])
    assert right, (
        "Compare the count with `trigger(window, max_tokens, margin)`."
        if counted
        else "Chinese is about a token a character, not a quarter of one. Ask `count_tokens`."
    )
    data = b64encode(case.rng.randbytes(30_000)).decode()
    photo = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    right, _ = _measures(lab, case, messages=[user([photo, text("It came broken.")])])
    assert right, (
        "An image costs what its pixels cost, not what its base64 would as text. Pass the "
        "messages to `count_tokens` as they are."
    )


@exercise.criterion("The system prompt and the tools count too", cases=1)
def whole_request(lab: Lab, case: Case) -> None:
    parts: Any = {"system": SYSTEM, "tools": tools(*case.rng.sample(TOOL_NAMES, 5))}
    right, _ = _measures(lab, case, messages=sample(case.rng, [1]).messages, **parts)
    assert right, (
        "Most of this request is its system prompt and tools. They fill the window too, so "
        "count the whole request."
    )


@exercise.criterion("A 1M window compacts too, long before it is full", cases=1)
def large_window(lab: Lab, case: Case) -> None:
    photo = {"type": "image", "source": {"type": "url", "url": "https://example.com/cup.jpg"}}
    albums = [[user([photo] * case.rng.randint(*photos))] for photos in ((150, 180), (195, 220))]
    decisions = [bool(_decides(lab, album, 1_000_000, reserve=4000)) for album in albums]
    assert decisions == [False, True], (
        "A 1M window compacts at about 300,000 tokens. Compare the size with `trigger`."
    )


@exercise.criterion("A request of exactly the trigger's size is left alone", cases=1)
def at_the_trigger(lab: Lab, case: Case) -> None:
    messages = sample(case.rng, [0]).messages
    usable = ceil(count_request({"model": MODEL, "messages": messages}) * 5 / 4)
    window = usable + 1000 + _MARGIN
    decisions = [bool(_decides(lab, messages, window - less, reserve=1000)) for less in (0, 1)]
    assert decisions == [False, True], (
        "The first request is exactly at the trigger, and the second one token over. Compact "
        "only above it: `>`, not `>=`."
    )


@exercise.criterion("The size is the one that the client reports", cases=1)
def asks_the_client(lab: Lab, case: Case) -> None:
    hidden = case.rng.randint(200, 900)
    right, _ = _measures(lab, case, hidden, messages=sample(case.rng, [0]).messages)
    assert right, (
        "Count with the client that you are given, and use its answer. Only it knows the total."
    )
