"""The four experiments. A change here needs a new recording: python -m benchmarks.experiments"""

from collections.abc import Callable
from functools import partial

from ctxlab.experiments.trial import Experiment, Trial
from ctxlab.messages import Message, assistant, to_json, tool_result, tool_use, user
from ctxlab.shop.records import Records
from ctxlab.shop.seeded import SeededRandom

_SYSTEM = "You are the support agent of an online shop. Answer from the information given."
# Small models are sensitive to wording, so the items take turns among three.
_QUESTIONS = (
    "What is the tracking number of order {}?",
    "I would like to follow order {}. Which tracking number does it have?",
    "Please give me the tracking number for {}.",
)
_BRIEF = ("order_id", "carrier", "tracking_number")

Parcel = dict[str, str]


def _parcels(item: int, count: int) -> list[Parcel]:
    """The first is the one that is asked about, whatever the count."""
    shop = Records(f"experiment-{item}", "en")
    parcels = []
    for order_id in shop.order_ids(count):
        order, parcel = shop.order(order_id), shop.shipment(order_id)
        parcels.append(
            {
                key: parcel[key]
                for key in ("order_id", "status", "carrier", "tracking_number", "eta")
            }
            | {"declaration": parcel["customs"]["declaration"], "placed_at": order["placed_at"]}
            | {"customer_id": order["customer"]["customer_id"], "city": order["ship_to"]["city"]}
        )
    return parcels


def _line(parcel: Parcel, fields: tuple[str, ...] = _BRIEF) -> str:
    return to_json({key: parcel[key] for key in fields or parcel})


def _catalogue(item: int, lines: int) -> list[str]:
    """Lines that cannot be taken for an order. Each has about as many tokens as one."""
    shop = Records(f"experiment-{item}", "en")
    products = map(shop.product, SeededRandom(item).shuffled(shop.skus)[:lines])
    return [to_json({key: p[key] for key in ("name", "material", "care")}) for p in products]


def _trial(item: int, parcels: list[Parcel], context: str | list[Message]) -> Trial:
    order_id = parcels[0]["order_id"]
    question = _QUESTIONS[item % len(_QUESTIONS)].format(order_id)
    asked = (
        [user(f"{context}\n\n{question}")]
        if isinstance(context, str)
        else [*context, user(question)]
    )
    opening = assistant(f"The tracking number of order {order_id} is")
    answer, *others = (parcel["tracking_number"] for parcel in parcels)
    return Trial({"system": _SYSTEM, "messages": [*asked, opening]}, answer, tuple(others))


def _among(orders: int, lines: int, position: float, item: int) -> Trial:
    """`lines` lines in all, of which some are orders, with the wanted one at a position."""
    parcels = _parcels(item, orders)
    rest = SeededRandom(item).shuffled(
        [*map(_line, parcels[1:]), *_catalogue(item, lines - orders)]
    )
    rest.insert(round(position * len(rest)), _line(parcels[0]))
    return _trial(item, parcels, "\n".join(rest))


def _with_clock(on_top: bool, item: int) -> Trial:
    def at(time: str) -> Trial:
        trial, clock = _among(1, 10, 0.5, item), f"The time is {time}."
        if on_top:
            trial.request["system"] = f"{clock}\n{_SYSTEM}"
        else:
            trial.request["messages"][0]["content"] += f"\n{clock}"
        return trial

    trial = at("09:42")
    trial.previous = at("09:41").request
    return trial


def _fetched(orders: int, fields: tuple[str, ...], item: int) -> Trial:
    parcels = _parcels(item, orders)
    lines = (_line(parcel, fields) for parcel in SeededRandom(item).shuffled(parcels))
    return _trial(item, parcels, "\n".join(lines))


def _history(parcels: list[Parcel]) -> list[Message]:
    messages = []
    for parcel in parcels:
        order_id = parcel["order_id"]
        messages += [
            user(f"When will order {order_id} arrive?"),
            assistant([tool_use(order_id, "track_shipment", {"order_id": order_id})]),
            user([tool_result(order_id, _line(parcel, ()))]),
            assistant(f"It is due on {parcel['eta']}."),
        ]
    return messages


def _notes(parcels: list[Parcel]) -> str:
    form = "{order_id} carrier: {carrier}, tracking_number: {tracking_number}, eta: {eta}"
    return "\n".join(["Notes:", *(form.format(**parcel) for parcel in parcels)])


def _summary(parcels: list[Parcel]) -> str:
    form = (
        "The customer asked about order {order_id}. It went with {carrier} under the tracking "
        "number {tracking_number}, and is due on {eta}."
    )
    return " ".join(["Summary so far:", *(form.format(**parcel) for parcel in parcels)])


def _heap(parcels: list[Parcel]) -> str:
    values = [parcel[key] for parcel in parcels for key in (*_BRIEF, "eta")]
    return "Notes: " + ", ".join(SeededRandom(values[0]).shuffled(values))


def _remembered(write: Callable[[list[Parcel]], str | list[Message]], item: int) -> Trial:
    parcels = _parcels(item, 4)
    return _trial(item, parcels, write(SeededRandom(item).shuffled(parcels)))


def _with_stale_value(item: int) -> Trial:
    """The order's old note stands above its new one."""
    *parcels, spare = _parcels(item, 5)
    stale = parcels[0] | {"tracking_number": spare["tracking_number"]}
    notes = _notes([stale, *SeededRandom(item).shuffled(parcels)])
    return _trial(item, [*parcels, spare], notes.replace("Notes:", "Notes. Later lines win:"))


EXPERIMENTS = {
    "look-alikes": Experiment(
        "How does accuracy change with length, look-alikes and position?",
        {
            "1 order alone": partial(_among, 1, 1, 0.5),
            "1 order in 10 lines": partial(_among, 1, 10, 0.5),
            "1 order in 35 lines": partial(_among, 1, 35, 0.5),
            "4 orders in 10 lines": partial(_among, 4, 10, 0.5),
            "10 orders, middle": partial(_among, 10, 10, 0.5),
            "10 orders, first": partial(_among, 10, 10, 0),
            "10 orders, last": partial(_among, 10, 10, 1),
        },
    ),
    "clock": Experiment(
        "What does a clock at the top of the prompt cost in time?",
        {
            "clock on top": partial(_with_clock, True),
            "clock at the end": partial(_with_clock, False),
        },
    ),
    "trimming": Experiment(
        "Does trimming fields help, or fetching less?",
        {
            "6 orders, all 9 fields": partial(_fetched, 6, ()),
            "6 orders, 2 fields": partial(_fetched, 6, ("order_id", "tracking_number")),
            "2 orders, all 9 fields": partial(_fetched, 2, ()),
            "2 orders, 2 fields": partial(_fetched, 2, ("order_id", "tracking_number")),
        },
    ),
    "notes": Experiment(
        "Which form of the history can the model answer from?",
        {
            "whole history": partial(_remembered, _history),
            "labelled notes": partial(_remembered, _notes),
            "a summary in prose": partial(_remembered, _summary),
            "a heap of values": partial(_remembered, _heap),
            "notes with a stale value": _with_stale_value,
        },
    ),
}
