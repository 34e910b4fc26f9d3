import json
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.kits.day3.business import LESSON, Business
from ctxlab.messages import Message

exercise = Exercise("3.3", "Choose the fields to keep", names=["choose_fields"])

ANSWERED, BILL = 0.95, 0.5


@made_once
def _made(seed: str, style: str) -> Business:
    """The style is JSON, since what is remembered cannot be keyed by a dict."""
    business = Business(seed, json.loads(style))
    business.log  # noqa: B018  Made here, so that it is remembered too.
    return business


def _business(case: Case) -> Business:
    """In the lesson's words and formats or, for a hidden case, the grader's own."""
    return _made(case.seed, json.dumps(case.pools.get("business", LESSON)))


def _chosen(lab: Lab, log: list[list[Message]]) -> Any:
    chosen = lab.choose_fields(log)
    assert isinstance(chosen, dict) and all(
        isinstance(paths, list) and all(isinstance(path, str) for path in paths)
        for paths in chosen.values()
    ), 'Return a dict that gives each tool a list of paths, such as {"get_order": ["items.sku"]}.'
    return chosen


@exercise.criterion("A tool that has no JSON result in the log is left out", cases=1)
def only_json(lab: Lab, case: Case) -> None:
    business = _business(case)
    assert _chosen(lab, []) == {}, "An empty log says nothing about any tool. Return {}."
    assert business.text_tool not in _chosen(lab, business.log), (
        "This tool answers with plain text, which has no fields. Leave it out."
    )


@exercise.criterion(
    "At a new business, 95% of next month's questions are answered, for at most half the bill", 2
)
def next_month(lab: Lab, case: Case) -> None:
    business = _business(case)
    month = business.next_month(_chosen(lab, business.log))
    case.note = f"{month.answered:.1%} answered, for {month.bill_share:.0%} of the bill"
    lost = [row for row in month.rows if not row.kept and row.asked_next_month > 1]
    assert month.answered >= ANSWERED, (
        "You dropped a field that the log shows in use, and next month it is needed again."
        if any(row.asked_last_month for row in lost)
        else "Customers asked about short fields that nobody used last month. A log is only a "
        "sample. What would it cost to keep them?"
    )
    assert month.bill_share <= BILL, (
        "The results still cost too much. Look for long fields that are seldom or never used. A "
        "list of many short values is long too."
    )
