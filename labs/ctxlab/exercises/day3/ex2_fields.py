import json
import re
from typing import Any

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.facts import Fact, states
from ctxlab.kits.day3.support import FIELDS
from ctxlab.messages import to_json
from ctxlab.shop.records import Records
from ctxlab.tokens import count_text

exercise = Exercise("3.2", "Keep only listed fields", names=["keep_fields"])

SAVED = 0.6


def _order(case: Case) -> dict[str, Any]:
    records = Records(case.seed, "zh" if case.number % 2 else "en")
    return records.order(records.order_ids(1)[0])


def _read(short: str) -> tuple[Any, list[str]]:
    """The data, and the paths that are declared as dropped."""
    found = re.fullmatch(r"(?s)(.*)\n\[Dropped: (.*)\]\s*", short)
    assert found, (
        "A cut must say that it is one, and this text has no last line `[Dropped: a, b.c]`. "
        "`trim_json` adds it only if a field is dropped and the text gets shorter."
    )
    return json.loads(found[1]), sorted(path.strip() for path in found[2].split(","))


@exercise.criterion("Listed fields stay whole, and the others are declared as dropped")
def top_level(lab: Lab, case: Case) -> None:
    order = _order(case) | {"owed": [0, None, ""][case.number]}
    fields = [
        "customer_id",
        "owed",
        *case.rng.sample(["order_id", "status", "ship_to", "charges"], 3),
    ]
    kept, dropped = _read(lab.keep_fields(to_json(order), fields))
    assert "customer" not in kept, (
        '`customer_id` is not a field inside `customer`. A path goes on only after a ".".'
        if set(kept) <= {*fields, "customer"}
        else "Fields that are not listed are still there. Keep only the listed ones."
    )
    assert kept == {key: order[key] for key in fields[1:]}, (
        "Keep each listed field with all that is inside it, even if that is 0, null or empty. "
        "Skip one that the result lacks."
    )
    assert dropped == sorted(order.keys() - set(fields)), (
        "Declare every dropped field by its own path, and not the fields inside it."
    )


@exercise.criterion("Paths reach into objects and through lists, a list of results too")
def nested(lab: Lab, case: Case) -> None:
    order = _order(case)
    order["items"] *= 2
    inner = case.rng.choice(["weight_g", "hs_code"])
    fields = ["items.name", f"items.customs.{inner}", "payment.payment_ref", "sku"]
    items = [{"name": i["name"], "customs": {inner: i["customs"][inner]}} for i in order["items"]]
    expected = {"items": items, "payment": {"payment_ref": order["payment"]["payment_ref"]}}
    gone = {*order, "payment.method", "payment.risk", *(f"items.{k}" for k in order["items"][0])}
    gone |= {f"items.customs.{key}" for key in order["items"][0]["customs"]}
    gone -= {*fields, "items", "items.customs", "payment"}

    in_list = case.number == 2
    short = lab.keep_fields(to_json([order, order] if in_list else order), fields)
    kept, dropped = _read(short)
    assert kept == ([expected] * 2 if in_list else expected), (
        "Open each field that has a listed path inside it, at any depth. A path passes through a "
        "list, and starts at the top, so `sku` is not `items.sku`."
    )
    assert dropped == sorted(gone), (
        "Declare each path once, however many items of a list lost it."
        if set(dropped) == gone
        else "Declare each dropped field by its full path, such as `payment.risk`."
    )
    assert items[0]["name"] in short, "Escapes cost more than Chinese. Use `ensure_ascii=False`."


@exercise.criterion("An order shrinks by 60%, and still states its status, total and payment")
def shrinks(lab: Lab, case: Case) -> None:
    order = _order(case)
    short = lab.keep_fields(to_json(order), FIELDS["get_order"])
    values = order | order["payment"]
    facts = [Fact(order["order_id"], k, values[k]) for k in ("status", "total", "payment_ref")]
    assert [str(fact) for fact in facts if not states(short, fact)] == [], "A listed fact is lost."
    saved = 1 - count_text(short) / count_text(to_json(order))
    case.note = f"saved {saved:.0%}"
    assert saved >= SAVED, "Write the JSON without spaces or indentation."


@exercise.criterion("A small result never grows, and what is not JSON passes through", cases=1)
def small_results(lab: Lab, case: Case) -> None:
    order = _order(case)
    small = to_json({"order_id": order["order_id"], "ok": True})
    assert lab.keep_fields(small, ["order_id"]) == small, (
        "The notice is longer than what it replaces. Return a result that would grow as it was."
    )
    tie = '{"a":1,"b":"LL-204"}'
    assert lab.keep_fields(tie, ["a"]) == tie, "Yours is as long as the result, so it is no gain."
    spaced = json.dumps(order, indent=1)
    assert lab.keep_fields(spaced, list(order)) == spaced, (
        "No field is dropped here, so return the result as it was."
    )
    for other in (f"Error: no order {order['order_id']}", "", "88.50", "null", '["a", 1]'):
        assert lab.keep_fields(other, ["order_id"]) == other, (
            "An error message or a bare value has no fields to drop. The model must still see it."
        )
