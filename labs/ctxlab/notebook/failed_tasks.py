"""Open any task that an agent failed, with the request on which it decided."""

from collections.abc import Mapping
from html import escape

from IPython.display import display

from ctxlab.core.markup import BAD, GOOD, panel
from ctxlab.evaluation import Report, Task
from ctxlab.figures import Html, Together, note, side_by_side
from ctxlab.notebook.controls import choice, explore

_LONGEST_LINE = 240


def failed_tasks(reports: Mapping[str, Report]) -> None:
    """A menu of the tasks that failed in these reports, over the story of the chosen one."""
    for name, report in reports.items():
        for broken in report.broken_rules[:1]:
            display(note(f"{name} broke a rule", broken, BAD))
    failed = [(name, task) for name, report in reports.items() for task in report.failed]
    if not failed:
        display(note("Every task was done", colour=GOOD))
        return
    labels = [(f"{name}: {task.say[:50]}", n) for n, (name, task) in enumerate(failed)]
    explore(
        lambda number: story_of(failed[number][1]), number=choice(f"{len(failed)} failed:", labels)
    )


def story_of(task: Task) -> Together:
    lines = {"The customer said": task.say, "Wanted": task.wanted, "Got": task.got}
    lines["Why"] = " ".join(task.missing) or "The request held all that was needed."
    body = "".join(
        f'<div style="overflow-wrap:anywhere"><b>{label}:</b> {escape(text)}</div>'
        for label, text in lines.items()
    )
    sent = "\n".join(
        line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}… (shortened for this page)"
        for line in task.sent.split("\n")
    )
    return Together(
        Html(panel(f"{task.visit.capitalize()}, turn {task.turn}", body, BAD), str(task)),
        side_by_side({"The request on which the agent decided": sent}),
    )
