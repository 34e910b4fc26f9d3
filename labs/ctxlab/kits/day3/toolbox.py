"""Tool lists, usage logs and tasks for exercises 3.1 and 3.5."""

from collections.abc import Sequence

from ctxlab.kits.data_files import kit_data
from ctxlab.messages import Message, as_blocks, text, user
from ctxlab.mock import MockAPI
from ctxlab.shop.agent import Run
from ctxlab.shop.conversations import as_conversation
from ctxlab.shop.seeded import Seed
from ctxlab.shop.stories import Story
from ctxlab.shop.tasks import single_tasks

TEAM_TOOLS = (
    "get_order",
    "search_products",
    "track_shipment",
    "issue_refund",
    "change_shipping_address",
    "estimate_duties",
    "apply_coupon",
    "escalate_to_human",
)
"""The eight tools of the lesson's support team."""

WINDOW = 32_000

UNSEEN_QUESTIONS = kit_data("day3", "questions")


def week(
    seed: Seed, used: Sequence[str] = ("track_shipment", "get_order", "search_products")
) -> list[Story]:
    """Twelve one-turn tasks over three tools: one is needed often, one sometimes, one once."""
    return [
        task
        for name, count in zip(used, (8, 3, 1), strict=True)
        for task in single_tasks(f"{seed}/{name}", count, [name])
    ]


def usage_log(tasks: Sequence[Story]) -> list[list[Message]]:
    """The messages of each task, as an agent with every tool would have left them."""
    return [as_conversation(task).messages for task in tasks]


def one_after_another(tasks: Sequence[Story]) -> Story:
    """One conversation that brings up each of these tasks in turn."""
    return Story("errands", [turn for task in tasks for turn in task.turns])


def warm_bill(run: Run) -> float:
    """What the run costs if an earlier customer has cached its tools and its system prompt."""
    replies = iter([[text("Hello.")], *(response["content"] for response in run.api.responses)])
    api, requests = MockAPI(lambda _: next(replies)), [entry.request for entry in run.api.log]
    *first, last = as_blocks(requests[0]["system"])
    cached = {"system": [*first, last | {"cache_control": {"type": "ephemeral"}}]}
    api.create(**{**requests[0], **cached, "messages": [user("Hello.")]})
    earlier = api.bill
    for request in requests:
        api.create(**{**request, **cached})
    return api.bill - earlier
