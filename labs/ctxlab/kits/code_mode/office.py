"""The shop's expense system: three tools over a seeded team, of which three people overspent."""

from typing import Any

from ctxlab.messages import tool_definition
from ctxlab.shop.seeded import Seed, SeededRandom

QUARTER = "2026-Q3"
QUESTION = "Who overspent their travel budget in the third quarter of 2026, and by how much?"
SMALL_QUESTION = "What is the travel budget at level L2?"

_LEVELS = ["L1", "L2", "L3", "L4"]
_TRAVEL = {
    "flight": ["Xiamen Air", "Finnair", "中国东方航空"],
    "hotel": ["West Lake Inn", "景德镇陶溪川酒店", "Harbour View"],
    "train": ["中国铁路", "Deutsche Bahn"],
    "taxi": ["滴滴出行", "City Cabs"],
}
_OTHER = {"samples": ["Longquan Kiln Works", "宜兴紫砂工坊"], "meals": ["外婆家", "Noodle Bar"]}
_PURPOSES = ["Supplier visit", "Trade fair", "Kiln inspection", "Warehouse audit", "拜访客户"]
_GIVEN = ["Lin", "Amara", "Jonas", "Wei", "Priya", "Tomas", "Yan", "Sofia", "Hao", "Noor"]
_FAMILY = ["Chen", "Okafor", "Berg", "Zhou", "Nair", "Silva", "Xu", "Rossi", "Guo", "Haddad"]


TOOLS = [
    tool_definition(
        "list_team", "Everyone in the team, as a list of {id, name, level, office}.", {}
    ),
    tool_definition(
        "get_expenses",
        "One person's claims, as a list of {id, date, category, cents, status, merchant, purpose, "
        "receipt}. Travel is the categories flight, hotel, train and taxi. Only claims with the "
        "status approved count as spent.",
        {
            "person_id": {"type": "string", "description": "An id from list_team."},
            "quarter": {"type": "string", "enum": ["2026-Q2", QUARTER]},
        },
    ),
    tool_definition(
        "get_budget",
        "The quarterly travel budget at a level, as {level, travel_cents}.",
        {"level": {"type": "string", "enum": _LEVELS}},
    ),
]


class Office:
    def __init__(self, seed: Seed = "lantern", people: int = 20) -> None:
        rng = SeededRandom(seed, "office")
        self.token = rng.code("erp_" + "*" * 24)
        self.budgets = {
            level: 300_000 + 100_000 * rank + 5_000 * rng.between(0, 9)
            for rank, level in enumerate(_LEVELS)
        }
        self.team = [
            {
                "id": f"E{1001 + number}",
                "name": f"{rng.pick(_GIVEN)} {rng.pick(_FAMILY)}",
                "level": rng.pick(_LEVELS),
                "office": rng.pick(["Hangzhou", "Shenzhen", "Rotterdam"]),
            }
            for number in range(people)
        ]
        self._seed = seed
        self._people = {person["id"]: person for person in self.team}
        self._claims = [_claim(rng) for _ in range(200)]
        self._over = {p["id"]: rng.between(1_000, 90_000) for p in rng.shuffled(self.team)[:3]}

    @property
    def answer(self) -> list[str]:
        """The true answer to QUESTION, a line for each person."""
        people = (person for person in self.team if person["id"] in self._over)
        return [f"{p['name']} ({p['id']}): {self._over[p['id']] / 100:.2f} over" for p in people]

    def send(self, name: str, arguments: dict[str, Any], token: str) -> Any:
        """The service's one door. Like many, it says too little of a bad call, or too much."""
        if token != self.token:
            raise PermissionError("401: bad token")
        try:
            return getattr(self, {tool["name"]: tool["name"] for tool in TOOLS}[name])(**arguments)
        except KeyError as error:
            raise RuntimeError(f"404 for /{name}?token={token}: there is no {error}") from None

    def list_team(self) -> list[dict[str, str]]:
        return self.team

    def get_budget(self, level: str) -> dict[str, Any]:
        return {"level": level, "travel_cents": self.budgets[level]}

    def get_expenses(self, person_id: str, quarter: str) -> list[dict[str, Any]]:
        """Between one and two claims a week. A quarter that it does not know has none."""
        budget = self.budgets[self._people[person_id]["level"]]
        if quarter != QUARTER:
            return []
        rng = SeededRandom(self._seed, person_id)
        start = rng.between(0, len(self._claims) - 26)
        drawn = self._claims[start : start + rng.between(13, 26)]
        claims = [{"id": f"{person_id}-{n:02}", **claim} for n, claim in enumerate(drawn, 1)]
        claims[0] |= {"category": "flight", "merchant": "Xiamen Air", "status": "approved"}
        # Scaled to a chosen total, so that the answer is known without adding anything up.
        total = budget + self._over.get(person_id, -rng.between(0, 150_000))
        counted = [c for c in claims if c["category"] in _TRAVEL and c["status"] == "approved"]
        scale = total / sum(claim["cents"] for claim in counted)
        for claim in counted:
            claim["cents"] = int(claim["cents"] * scale)
        counted[0]["cents"] += total - sum(claim["cents"] for claim in counted)
        return claims


def _claim(rng: SeededRandom) -> dict[str, Any]:
    category, merchants = rng.pick(list((_TRAVEL | _OTHER).items()))
    return {
        "date": f"2026-{rng.between(7, 9):02}-{rng.between(1, 30):02}",
        "category": category,
        "cents": rng.between(1_500, 60_000),
        "status": rng.pick(["approved"] * 6 + ["pending", "rejected"]),
        "merchant": rng.pick(merchants),
        "purpose": rng.pick(_PURPOSES),
        "receipt": rng.code("receipts/@@######.pdf"),
    }
