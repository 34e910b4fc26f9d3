from typing import Any

from ctxlab.checks import Case, Exercise, Lab, made_once
from ctxlab.kits.day3.business import Business, Style
from ctxlab.messages import Message

exercise = Exercise("3.3", "Choose the fields to keep", names=["choose_fields"])

ANSWERED, BILL = 0.95, 0.5


def _style(case: Case) -> Style:
    """The lesson's words and formats or, for a hidden case, the grader's own."""
    return Style(**{name: tuple(forms) for name, forms in case.pools.get("business", {}).items()})


@made_once
def _last_month(seed: str, style: Style) -> list[list[Message]]:
    return Business(seed, style).log


def _chosen(lab: Lab, log: list[list[Message]]) -> Any:
    chosen = lab.choose_fields(log)
    assert isinstance(chosen, dict) and all(
        isinstance(paths, list) and all(isinstance(path, str) for path in paths)
        for paths in chosen.values()
    ), 'Return a dict that gives each tool a list of paths, such as {"get_order": ["items.sku"]}.'
    return chosen


@exercise.criterion("A tool that has no JSON result in the log is left out", cases=1)
def only_json(lab: Lab, case: Case) -> None:
    style = _style(case)
    business = Business(case.seed, style)
    assert _chosen(lab, []) == {}, "An empty log says nothing about any tool. Return {}."
    assert business.text_tool not in _chosen(lab, _last_month(case.seed, style)), (
        "This tool answers with plain text, which has no fields. Leave it out."
    )


@exercise.criterion(
    "At a new business, 95% of next month's questions are answered, for at most half the bill", 2
)
def next_month(lab: Lab, case: Case) -> None:
    style = _style(case)
    business = Business(case.seed, style)
    month = business.next_month(_chosen(lab, _last_month(case.seed, style)))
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
