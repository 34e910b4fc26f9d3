"""The seeded records behind the shop's main tools, as nested and bulky JSON data.

    records = Records(seed=7, language="mixed")
    order_id = records.order_ids(3)[0]
    records.order(order_id), records.shipment(order_id), records.customer()
    records.search("lamp"), records.product(records.skus[0])
    records.warehouse_log(order_id, lines=600), records.error_code(order_id)

A record depends only on the seed, the language and its id, and each call returns a fresh copy.
Any id works. All orders belong to the one customer. Amounts are strings, such as "88.50".
"""

from datetime import datetime, timedelta
from typing import Any

from ctxlab.shop.seeded import Language, Seed, SeededRandom, data
from ctxlab.words import terms

ShopRecord = dict[str, Any]

TODAY = datetime(2026, 9, 14)
_AGE_IN_DAYS = {"processing": (1, 2), "in_transit": (6, 8), "delivered": (12, 25)}
_DESIGNS = [
    (line, kind, style)
    for line in data("records")["range"]
    for kind in line["kinds"]
    for style in line["styles"]
]


def day(offset: int) -> str:
    """The date this many days from the shop's today."""
    return (TODAY + timedelta(days=offset)).date().isoformat()


def _stamp(moment: datetime, minutes_later: int = 0) -> str:
    return f"{(moment + timedelta(minutes=minutes_later)).isoformat()}Z"


class Records:
    def __init__(self, seed: Seed, language: Language = "mixed") -> None:
        self.seed, self.language = seed, language
        rng = SeededRandom(seed, "shop")
        self.place = rng.pick(data("records")["places"])
        self.name, self.handle = rng.pick(
            data("records")["names" if language == "en" else "names_zh"]
        )
        self.customer_id = rng.code("CU-%####")
        self._address = {
            "street": f"{rng.between(2, 180)} {rng.pick(self.place['streets'])}",
            "city": self.place["city"],
            "postcode": rng.code(self.place["postcode"]),
            "country": self.place["country"],
        }
        self._designs = {f"SKU-{31007 + 613 * n}": design for n, design in enumerate(_DESIGNS)}
        self.skus = list(self._designs)

    def order_ids(self, count: int) -> list[str]:
        """Distinct ids. A longer list starts with the shorter one."""
        first = SeededRandom(self.seed, "orders").between(0, 799_999)
        return [f"LL-{200_000 + (first + n * 7919) % 800_000}" for n in range(count)]

    def customer(self) -> ShopRecord:
        rng = SeededRandom(self.seed, "customer")
        return {
            "customer_id": self.customer_id,
            "name": self.name,
            "email": f"{self.handle}@example.com",
            "phone": rng.code(self.place["phone"]),
            "currency": self.place["currency"],
            "member_since": day(-rng.between(200, 1500)),
            "addresses": [{"label": "home", "default": True, **self._address}],
            "loyalty": {"tier": rng.pick(["paper", "silk", "jade"]), "points": rng.code("%##")},
            "consents": {"newsletter": rng.chance(0.5), "reviews": True, "profiling": False},
            "recent_orders": [
                {key: order[key] for key in ("order_id", "status", "placed_at", "total")}
                for order in map(self.order, self.order_ids(4))
            ],
        }

    def product(self, sku: str) -> ShopRecord:
        rng = SeededRandom(self.seed, sku)
        line, kind, style = self._designs.get(sku) or rng.pick(_DESIGNS)
        names = [f"{style[0]} {kind[0]}", style[1] + kind[1]]
        price = kind[2] * self.place["rate"] * rng.between(85, 130) / 100
        return {
            "sku": sku,
            "name": self._local(names),
            **({"name_zh": names[1]} if self.language == "mixed" else {}),
            "category": self._local(line["name"]),
            "price": f"{int(price)}.{rng.pick(['00', '50', '90'])}",
            "currency": self.place["currency"],
            "material": self._local(rng.pick(line["materials"])),
            "care": self._local(line["care"]),
            "packed": {"weight_g": kind[2] * rng.between(12, 20), "hs_code": line["hs_code"]},
            "stock": {name: rng.between(3, 90) for name, _ in data("records")["warehouses"]},
            "reviews": {"average": rng.between(39, 49) / 10, "count": rng.between(4, 380)},
            "image": f"https://img.lanternloom.example/p/{rng.code('*' * 10)}.jpg",
        }

    def search(self, query: str, limit: int = 4) -> ShopRecord:
        """Products whose name or category holds the query, or else the most of its words."""
        names = {
            sku: f"{style[0]} {kind[0]} {style[1]}{kind[1]} {' '.join(line['name'])}".lower()
            for sku, (line, kind, style) in self._designs.items()
        }
        if not (found := [sku for sku, name in names.items() if query.lower() in name]):
            shared = {sku: len({*terms(query)} & {*terms(name)}) for sku, name in names.items()}
            found = [sku for sku in names if shared[sku] == max(1, *shared.values())]
        shown = SeededRandom(self.seed, query).shuffled(found)[:limit]
        return {"query": query, "matches": len(found), "results": list(map(self.product, shown))}

    def order(self, order_id: str) -> ShopRecord:
        rng = SeededRandom(self.seed, order_id)
        status, placed, warehouse = self._progress(order_id)
        items = [
            {
                "sku": product["sku"],
                "name": product["name"],
                "quantity": rng.pick([1, 1, 1, 2, 4]),
                "unit_price": product["price"],
                "customs": {"origin": "CN", **product["packed"]},
                "batch": rng.code("B26-@@##"),
            }
            for product in map(self.product, rng.shuffled(self.skus)[: rng.between(1, 3)])
        ]
        goods = sum(float(item["unit_price"]) * item["quantity"] for item in items)
        postage, tax = rng.pick([9.5, 14.0, 18.5]), round(goods * 0.12, 2)
        steps = ["order.created", "payment.captured", "risk.passed", "stock.allocated"]
        if status != "processing":
            steps += ["parcel.packed", "parcel.handed_over"]
        return {
            "order_id": order_id,
            "status": status,
            "placed_at": _stamp(placed),
            "channel": rng.pick(["web", "ios_app", "wechat_mini_program"]),
            "customer": {"customer_id": self.customer_id, "name": self.name},
            "ship_to": dict(self._address),
            "items": items,
            "charges": {"goods": f"{goods:.2f}", "postage": f"{postage:.2f}", "tax": f"{tax:.2f}"},
            "total": f"{goods + postage + tax:.2f}",
            "currency": self.place["currency"],
            "payment": {
                "method": rng.pick(["visa", "mastercard", "paypal", "alipay"]),
                "payment_ref": rng.code("PAY-%@#@##@#"),
                "risk": {"score": rng.between(1, 30), "address_check": "match", "review": False},
            },
            "invoice_number": rng.code("INV-26-%####"),
            "fulfilment": {"warehouse": self._local(warehouse), "bin": rng.code("@-##-%")},
            "audit": [
                {
                    "at": _stamp(placed, n**4 + n),
                    "event": step,
                    "trace": rng.code("*" * 8),
                }
                for n, step in enumerate(steps)
            ],
        }

    def shipment(self, order_id: str, delay: int = 0) -> ShopRecord:
        """An order's parcel. `delay` is the days by which its `eta` has since slipped."""
        rng = SeededRandom(self.seed, order_id, "shipment")
        status, placed, warehouse = self._progress(order_id)
        carrier, form = rng.pick(data("records")["carriers"])
        reached = {"processing": 1, "in_transit": rng.between(5, 8), "delivered": 9}[status]
        scans = [
            {
                "at": _stamp(placed, 840 * n + rng.between(720, 999)),
                "location": self._local(warehouse, True) if n < 5 else self.place["city"],
                "facility": rng.code("@@@-##"),
                "note": self._local(scan, n < 5),
            }
            for n, scan in enumerate(data("records")["scans"][:reached])
        ]
        eta = day(rng.between(2, 5) + delay + (7 if status == "processing" else 0))
        return {
            "order_id": order_id,
            "status": status,
            "carrier": carrier,
            "tracking_number": rng.code(form),
            "eta": scans[-1]["at"][:10] if status == "delivered" else eta,
            "parcel": {"weight_kg": rng.between(6, 58) / 10, "fragile": True, "insured": True},
            "customs": {"terms": "DDP", "declaration": rng.code("2923########")},
            "scans": scans,
        }

    def warehouse_log(self, order_id: str, lines: int = 600) -> str:
        """Routine lines about other orders, and at a random place one ERROR about this one."""
        rng = SeededRandom(self.seed, order_id, "log")
        moment, error_at = self._progress(order_id)[1], rng.between(0, lines - 1)
        log = []
        for number in range(lines):
            moment += timedelta(seconds=rng.between(1, 20))
            if number == error_at:
                problem = self._local(rng.pick(data("records")["log_errors"]))
                entry = f"ERROR pack-02 {order_id} error_code={self.error_code(order_id)} {problem}"
            else:
                level, station, form = rng.pick(data("records")["log_events"])
                entry = rng.code(f"{level} {station}-0% LL-1##### {form}")
            log.append(f"{_stamp(moment)} {entry.format(sku=rng.pick(self.skus))}")
        return "\n".join(log)

    def error_code(self, order_id: str) -> str:
        """The code on the ERROR line of this order's log."""
        return SeededRandom(self.seed, order_id, "error").code("WH-%###")

    def status(self, order_id: str) -> str:
        return self._progress(order_id)[0]

    def product_name(self, sku: str, spoken: str) -> str:
        _, kind, style = self._designs[sku]
        return f"{style[1]}{kind[1]}" if spoken == "zh" else f"{style[0]} {kind[0]}"

    def _progress(self, order_id: str) -> tuple[str, datetime, list[str]]:
        rng = SeededRandom(self.seed, order_id, "progress")
        status = rng.pick(["processing", "in_transit", "in_transit", "delivered"])
        age = timedelta(days=rng.between(*_AGE_IN_DAYS[status]), seconds=rng.between(0, 40_000))
        return status, TODAY - age, rng.pick(data("records")["warehouses"])

    def _local(self, pair: list[str], in_china: bool = False) -> str:
        is_chinese = self.language == "zh" or (self.language == "mixed" and in_china)
        return pair[1] if is_chinese else pair[0]
