"""The story of a support conversation: what is said, called and needed in each turn.

`conversations` writes a story out as messages, and `agent` runs it through the mock API.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ctxlab.errors import UserError
from ctxlab.facts import CUSTOMER, Fact
from ctxlab.messages import to_json
from ctxlab.shop.records import Records, ShopRecord
from ctxlab.shop.seeded import Language, Seed, SeededRandom, data


@dataclass
class ToolCall:
    tool: str
    arguments: dict[str, Any]
    result: str


@dataclass
class Turn:
    """The customer speaks, the agent makes its calls side by side, and then it replies."""

    say: str
    reply: str
    calls: list[ToolCall] = field(default_factory=list)
    needs: list[Fact] = field(default_factory=list)
    """Used as arguments of the calls or, where there are none, in the reply."""
    reads: list[Fact] = field(default_factory=list)
    """What the scripted agent must see in this turn's own results before it can reply."""
    preamble: str = ""
    """What the agent says as it calls."""
    aside: str = ""
    """What the customer adds while the tools run. It shares a message with their results."""
    rules: list[str] = field(default_factory=list)
    """The names of the rules that the scripted agent needs for this turn."""


@dataclass
class Planted:
    fact: Fact
    kind: str
    """`request`, `constraint`, `preference` or `detail` from the customer, or `result`."""
    turn: int
    source: str | ToolCall
    """The customer's sentence, or the call whose result holds the fact."""
    replaces: Fact | None = None


@dataclass
class Story:
    name: str
    turns: list[Turn]
    planted: list[Planted] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)

    def facts(self, *kinds: str) -> list[Fact]:
        """The facts that are current at the end: all, or those of some kinds."""
        last = {(p.fact.entity, p.fact.field): p for p in self.planted}
        return [p.fact for p in last.values() if not kinds or p.kind in kinds]

    def result_of(self, tool: str, arguments: dict[str, Any], turn: int) -> str | None:
        """The newest up to this turn, so that fetching again never brings back a stale value."""
        calls = (call for earlier in reversed(self.turns[: turn + 1]) for call in earlier.calls)
        return next((c.result for c in calls if (c.tool, c.arguments) == (tool, arguments)), None)

    @property
    def tool_names(self) -> list[str]:
        """The tools that it calls, in order of first use."""
        return list(dict.fromkeys(call.tool for turn in self.turns for call in turn.calls))

    @property
    def corrections(self) -> list[tuple[Fact, Fact]]:
        """Each superseded fact, with the one that replaced it."""
        return [(p.replaces, p.fact) for p in self.planted if p.replaces]


def make_story(
    seed: Seed,
    turns: int = 20,
    language: Language = "mixed",
    secrets: bool = False,
    log_lines: int = 0,
) -> Story:
    """A seeded story.

    `secrets` leaks credentials into tool results and changes nothing else. With `log_lines`, about
    one turn in eight reads a warehouse log of that length, and needs its one error line.
    """
    if turns < 1 or language not in ("en", "zh", "mixed"):
        raise UserError("A conversation needs at least 1 turn, and language 'en', 'zh' or 'mixed'.")
    return _Writer(seed, turns, language, secrets, log_lines).write()


class _Writer:
    def __init__(
        self, seed: Seed, turns: int, language: Language, secrets: bool, log_lines: int
    ) -> None:
        self.log_lines = log_lines
        self.unlogged: list[str] = []
        self.length, self.mixed = turns, language == "mixed"
        self.rng, self.records = SeededRandom(seed, "story"), Records(seed, language)
        self.leaks = SeededRandom(seed, "secrets") if secrets else None
        self.spoken = self.rng.pick(["en", "zh"]) if self.mixed else language
        self.story = Story(f"shop-{seed}", [])
        self.text = data("dialogue")
        self.new_orders = iter(self.records.order_ids(3 * turns + 1))
        self.new_queries = self.rng.shuffled(
            kind for line in data("records")["range"] for kind in line["kinds"]
        )
        self.chats = self.rng.shuffled(self.text["chat"])
        self.known: dict[tuple[str, str], Planted] = {}
        self.untold: list[tuple[str, str]] = []
        self.correctable: list[tuple[str, str]] = []
        self.jobs: list[tuple[ShopRecord, str]] = []
        self.first_order = next(self.new_orders)

    def write(self) -> Story:
        moves: list[Callable[[], Turn | None]] = []
        deck = [self.look_up, self.tell] * 2 + [self.use] * 4
        deck += [self.search, self.correct, self.chat]
        if self.log_lines:
            deck += [self.read_log] * 2
        self.story.turns.append(self.opening())
        while (number := len(self.story.turns)) < self.length:
            if self.mixed and (number == 1 or self.rng.chance(0.25)):
                self.spoken = "zh" if self.spoken == "en" else "en"
            turn = self.look_up() if number == 1 else None
            if number == self.length - 1:
                turn = turn or self.serve(self.text["closing"], self.first_order)
            while turn is None:
                # Dealt like cards, so that every stretch of ten turns has a bit of everything.
                moves = moves or self.rng.shuffled(deck)
                turn = moves.pop()()
            self.story.turns.append(turn)
        return self.story

    def line(self, name: str, /, **slots: object) -> str:
        return str(self.rng.pick(self.text["lines"][name][self.spoken]).format(**slots))

    def join(self, *sentences: str) -> str:
        return (" " if self.spoken == "en" else "").join(sentences)

    def plant(self, fact: Fact, kind: str, source: str | ToolCall) -> None:
        key = (fact.entity, fact.field)
        old = self.known[key].fact if key in self.known else None
        self.known[key] = Planted(fact, kind, len(self.story.turns), source, old)
        self.story.planted.append(self.known[key])
        changeable = kind == "detail" or fact.field in ("eta", "spending_limit", "contact_channel")
        if changeable and not old:
            self.correctable.append(key)

    def sentence(self, entity: str, name: str) -> str:
        """Plant a fact in the customer's words, with a value that it has not had before."""
        told, old = self.text["told"][name], self.known.get((entity, name))
        value = None
        while value is None or (old and value == old.fact.value):
            if "values" in told:
                value = self.rng.pick(told["values"][self.spoken])
            else:
                slots = self.records.place | {"handle": self.records.handle, "at": "@"}
                form = told["form"].replace("{phone}", slots["phone"])
                value = self.rng.code(form).format(**slots)
        text: str = self.rng.pick(told[self.spoken]).format(id=entity, value=value)
        self.plant(Fact(entity, name, value, tuple(told["aliases"])), told["kind"], text)
        return text

    def heeded(self, names: list[str]) -> list[Fact]:
        return [self.known[CUSTOMER, name].fact for name in names if (CUSTOMER, name) in self.known]

    def opening(self) -> Turn:
        said = [self.line("hello", name=self.records.name)]
        said.append(self.sentence(self.first_order, "invoice_email"))
        for kind in ("constraint", "preference"):
            names = [name for name, told in self.text["told"].items() if told["kind"] == kind]
            now, later, _ = self.rng.shuffled(names)
            said.append(self.sentence(CUSTOMER, now))
            self.untold.append((CUSTOMER, later))
        return Turn(self.join(*said), self.line("welcome", name=self.records.name))

    def fetch(
        self, tool: str, order_id: str, record: ShopRecord, fields: dict[str, str]
    ) -> ToolCall:
        """A call about an order. `fields` are the ones that it plants, with their values."""
        if self.leaks and (not self.story.secrets or self.leaks.chance(0.2)):
            key, form = self.leaks.pick([("api_key", "sk-live-"), ("access_token", "tok_")])
            self.story.secrets.append(form + self.leaks.code("%" + "*" * 31))
            record["gateway"] = {"region": "cn-east", key: self.story.secrets[-1]}
        call = ToolCall(tool, {"order_id": order_id}, to_json(record))
        for name, value in fields.items():
            self.plant(Fact(order_id, name, value), "result", call)
        return call

    def look_up(self) -> Turn:
        ids = [next(self.new_orders) for _ in range(self.rng.pick([1, 1, 2]))]
        calls, replies, reads = [], [], []
        for order_id in ids:
            order = self.records.order(order_id)
            status = order["status"]
            item = self.records.product_name(order["items"][0]["sku"], self.spoken)
            reads.append(Fact(order_id, "status", status))
            self.unlogged.append(order_id)
            fields = {"total": order["total"], "payment_ref": order["payment"]["payment_ref"]}
            calls.append(self.fetch("get_order", order_id, order, fields))
            if status == "in_transit":
                parcel = self.records.shipment(order_id)
                fields = {name: parcel[name] for name in ("carrier", "tracking_number", "eta")}
                calls.append(self.fetch("track_shipment", order_id, parcel, fields))
            state = self.text["words"][status][self.spoken]
            replies.append(self.line("order_reply", id=order_id, item=item, status=state))
            suited = [
                n for n, told in self.text["told"].items() if status in told.get("status", ())
            ]
            self.untold.append((order_id, self.rng.pick(suited)))
            self.offer(order_id, status)
        both = (" and " if self.spoken == "en" else " 和 ").join(ids)
        turn = Turn(self.line("order", id=both), self.join(*replies), calls, reads=reads)
        turn.preamble = self.line("looking") if self.rng.chance(0.5) else ""
        if len(self.story.turns) == 1 or self.rng.chance(0.3):
            turn.aside = self.join(self.line("aside"), self.sentence(*self.untold.pop()))
            turn.reply = self.join(turn.reply, self.line("noted"))
        return turn

    def offer(self, entity: str, status: str) -> None:
        """Queue what the customer may later ask about this order or product."""
        for job in self.text["job"]:
            if status in job["status"]:
                self.jobs.append((job, entity))

    def search(self) -> Turn | None:
        if not self.new_queries:
            return None
        query = self.new_queries.pop()[1 if self.spoken == "zh" else 0]
        found = self.records.search(query)
        needs = self.heeded(["allergy", "spending_limit"])
        arguments = {"query": query} | {fact.field: fact.value for fact in needs}
        call = ToolCall("search_products", arguments, to_json(found))
        choice = self.rng.pick(found["results"])
        sku = choice["sku"]
        if (sku, "price") not in self.known:
            self.plant(Fact(sku, "price", choice["price"]), "result", call)
            self.offer(sku, "product")
        reply = self.line("search_reply", id=sku, item=self.records.product_name(sku, self.spoken))
        reads = [Fact(sku, "price", choice["price"])]
        return Turn(self.line("search", query=query), reply, [call], needs, reads)

    def read_log(self) -> Turn | None:
        if not self.unlogged:
            return None
        order_id = self.unlogged.pop()
        log = self.records.warehouse_log(order_id, self.log_lines)
        call = ToolCall("read_warehouse_log", {"order_id": order_id}, log)
        fact = Fact(order_id, "error_code", self.records.error_code(order_id))
        self.plant(fact, "result", call)
        self.offer(order_id, "logged")
        reply = self.line("log_reply", id=order_id, code=fact.value)
        return Turn(self.line("log", id=order_id), reply, [call], reads=[fact])

    def tell(self) -> Turn | None:
        if not self.untold:
            return None
        key = self.untold.pop(self.rng.between(0, len(self.untold) - 1))
        return Turn(self.sentence(*key), self.line("noted"))

    def correct(self) -> Turn | None:
        if not self.correctable:
            return None
        entity, name = self.correctable.pop(self.rng.between(0, len(self.correctable) - 1))
        if name != "eta":
            said = self.join(self.line("correction"), self.sentence(entity, name))
            return Turn(said, self.line("corrected"))
        days = self.rng.between(2, 6)
        parcel = self.records.shipment(entity, delay=days)
        call = self.fetch("track_shipment", entity, parcel, {"eta": parcel["eta"]})
        reply = self.line("retrack_reply", id=entity, days=days)
        return Turn(
            self.line("retrack", id=entity), reply, [call], reads=[self.known[entity, "eta"].fact]
        )

    def chat(self) -> Turn | None:
        return Turn(*self.chats.pop()[self.spoken]) if self.chats else None

    def use(self) -> Turn | None:
        """Ask for something that needs earlier facts: of a few tries, the customer's own first."""
        if not self.jobs:
            return None
        ready: list[tuple[bool, bool, int, int]] = []
        for _ in range(6):
            index = self.rng.between(0, len(self.jobs) - 1)
            job, entity = self.jobs[index]
            if planted := self.known.get((entity, job["needs"][0])):
                ready.append((not planted.replaces, planted.kind == "result", len(ready), index))
        return self.serve(*self.jobs.pop(min(ready)[-1])) if ready else None

    def serve(self, job: ShopRecord, entity: str) -> Turn:
        needs = [self.known[entity, name].fact for name in job["needs"]]
        # A detail that has been acted on is settled.
        if (entity, job["needs"][0]) in self.correctable:
            self.correctable.remove((entity, job["needs"][0]))
        needs += self.heeded(job.get("heeds", []))
        values = {fact.field: fact.value for fact in needs}
        receipt = {key: self.rng.code(form) for key, form in job.get("receipt", {}).items()}
        subject = {"sku" if entity.startswith("SKU") else "order_id": entity}
        calls = []
        if "tool" in job:
            calls.append(ToolCall(job["tool"], subject | values, to_json(subject | receipt)))
        slots = values | receipt | {"id": entity, "currency": self.records.place["currency"]}
        say, reply = (self.rng.pick(job[p][self.spoken]).format(**slots) for p in ("ask", "reply"))
        return Turn(say, reply, calls, needs)
