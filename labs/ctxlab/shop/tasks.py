"""Seeded one-turn tasks for the scripted agent, each needing certain tools and rules.

    single_task(1, "The teapot came broken.", tools=["report_damage"], rules=["photos-first"])
    single_tasks(1, count=40, tools=["get_order", "track_shipment"])

Each is a `Story` of one turn. `task.tool_names` and `task.turns[0].rules` say what it needs, which
makes a usage log. The main tools answer with real records, and the rest with a few fields.
The agent's reply quotes the result, unless the task is given a reply of its own.
"""

from collections.abc import Sequence
from string import Formatter
from typing import Any

from ctxlab.messages import to_json
from ctxlab.shop import catalogue
from ctxlab.shop.records import Records, ShopRecord, day
from ctxlab.shop.seeded import Seed, SeededRandom, data
from ctxlab.shop.stories import Story, ToolCall, Turn


def single_task(
    seed: Seed, say: str, tools: Sequence[str] = (), rules: Sequence[str] = (), reply: str = ""
) -> Story:
    """One request. The ids that its calls take are added to the customer's words."""
    chinese = any("一" <= character <= "鿿" for character in say)
    records = Records(seed, "zh" if chinese else "en")
    known = _details(records)
    answers = [_answer(name, say, known, records) for name in tools]
    calls = [call for call, _ in answers]
    ids = (v for call in calls for k, v in call.arguments.items() if k.endswith(("_id", "sku")))
    if quoted := ", ".join(dict.fromkeys(ids)):
        say = f"{say} ({quoted})"
    noted = data("dialogue")["lines"]["noted"][records.language][0]
    reply = reply or " ".join(words for _, words in answers) or noted
    return Story(f"errand-{seed}", [Turn(say, reply, calls, rules=list(rules))])


def single_tasks(seed: Seed, count: int, tools: Sequence[str]) -> list[Story]:
    """Requests from the catalogue, each for one of these tools."""
    rng, requests = SeededRandom(seed, "errands"), catalogue.requests()
    tasks = []
    for number in range(count):
        tool = rng.pick(tools)
        say = rng.pick([text for text, name in requests if name == tool])
        tasks.append(single_task(f"{seed}-{number}", say, [tool]))
    return tasks


def _details(records: Records) -> dict[str, Any]:
    """A value for each argument that is not free text, and for what results say of the order."""
    rng = SeededRandom(records.seed, "details")
    order_id, other_order_id = records.order_ids(2)
    order, parcel = records.order(order_id), records.shipment(order_id)
    item = order["items"][0]
    return {
        "order_id": order_id,
        "other_order_id": other_order_id,
        "customer_id": records.customer_id,
        "return_id": rng.code("RMA-%#####"),
        "sku": item["sku"],
        "other_sku": rng.pick(records.skus),
        "price": item["unit_price"],
        "total": order["total"],
        "currency": order["currency"],
        "signed_by": records.name,
        "payment_ref": order["payment"]["payment_ref"],
        "carrier": parcel["carrier"],
        "tracking_number": parcel["tracking_number"],
        "country": records.place["country"],
        "address": f"{order['ship_to']['street']}, {records.place['city']}",
        "invoice_email": f"{records.handle}@example.com",
        "gift_recipient": records.name,
        "coupon": "AUTUMN15",
        "start_date": day(-30),
        "end_date": day(0),
        "date": day(5),
        "pickup_date": day(3),
        "quantity": rng.between(2, 24),
        "amount": 50,
        "stars": 5,
        "subscribed": False,
    }


def _answer(name: str, say: str, known: dict[str, Any], records: Records) -> tuple[ToolCall, str]:
    """A call with its result, and the reply that is drawn from that result."""
    schema = catalogue.tools(name)[0]["input_schema"]
    arguments = {
        key: known.get(key, schema["properties"][key].get("enum", [say])[0])
        for key in schema["required"]
    }
    reply: str = data("tools")["tool"][name]["reply"][records.language]
    slots: ShopRecord = {}
    match name:
        case "get_order":
            result = records.order(known["order_id"])
            slots = {"item": result["items"][0]["name"]}
        case "track_shipment":
            result = records.shipment(known["order_id"])
        case "get_product":
            result = records.product(known["sku"])
        case "get_customer":
            result = records.customer()
        case "search_products":
            arguments["query"] = "lamp" if "lamp" in say else "tea ware"
            result = records.search(arguments["query"])
            slots = result["results"][0]
        case "read_warehouse_log":
            order_id = known["order_id"]
            call = ToolCall(name, arguments, records.warehouse_log(order_id))
            return call, reply.format(order_id=order_id, error_code=records.error_code(order_id))
        case _:
            rng, forms = SeededRandom(records.seed, name), data("tools")["result"]
            fields = [field for _, field, _, _ in Formatter().parse(reply) if field]
            result = {key: known[key] if key in known else rng.code(forms[key]) for key in fields}
    if "status" in result:
        slots["progress"] = data("dialogue")["words"][result["status"]][records.language]
    return ToolCall(name, arguments, to_json(result)), reply.format(**result | slots)
