"""What exercises 5.5 and 5.6 read from a run of the scripted agent."""

from typing import Any

from ctxlab.messages import Message, blocks_in, results
from ctxlab.shop import catalogue
from ctxlab.shop.agent import Run

TWIN = catalogue.tools("get_order")[0] | {
    "name": "fetch_order_v2",
    "description": "Look up an order: its status, the items bought, the total, payment and "
    "delivery address. 查询订单详情：状态和金额。",
}
"""A second team's tool for a job that `get_order` already does."""


def calls_of(messages: list[Message]) -> list[dict[str, Any]]:
    """Each call as {"name", "input", "result"}."""
    return [
        {"name": call["name"], "input": call["input"], "result": result}
        for call, result in results(messages)
    ]


def halfway(run: Run) -> tuple[list[Message], list[Message], list[Message]]:
    """(sent, full, later) for the first request of a run's second half that brings a result."""
    log = run.api.log
    number = next(
        number
        for number in range(len(log) // 2, len(log))
        if any(blocks_in(log[number].request["messages"][-1:], "tool_result"))
    )
    replies = [at for at, message in enumerate(run.messages) if message["role"] == "assistant"]
    at = replies[number]
    return log[number].request["messages"], run.messages[:at], run.messages[at:]
