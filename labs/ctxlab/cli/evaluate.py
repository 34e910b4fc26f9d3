"""`ctxlab eval`: judge an agent by what it does to the shop's records."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ctxlab.errors import UserError

if TYPE_CHECKING:
    from ctxlab.evaluation import Report
    from ctxlab.evaluation.running import Model
    from ctxlab.evaluation.tasks import Visit

_MOST_LISTED = 10


class Tasks(StrEnum):
    FULL = "full"
    SHORT = "short"


def evaluate(
    policy: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE.py",
            help="Judge a policy in the course's agent: a name, as for replay, or a file. "
            "By default, your own agent.py is judged.",
        ),
    ] = None,
    tasks: Annotated[
        Tasks | None,
        typer.Option(help="Long visits, or short tasks. By default full, and with --live short."),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=1000, help="Each run has a new seed.")] = 1,
    seed: Annotated[int, typer.Option(help="That of the first run.")] = 1,
    budget: Annotated[
        int | None, typer.Option(min=1, help="Tokens of messages, for --policy.")
    ] = None,
    show: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Print failed task N with its request.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Use a paid or a local model.")] = False,
    model: Annotated[str | None, typer.Option(help="The model for --live.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every task as JSON.")] = False,
) -> None:
    """Run an agent on the shop's tasks. Exits with 1 unless it does all of them, and no more."""
    from ctxlab.evaluation import evaluate_policy, short_visits, visits
    from ctxlab.replay.policy import explained, find_policy

    if model and not live:
        raise UserError("--model is for live mode. Add --live.")
    if budget and not policy:
        raise UserError("--budget is for --policy. Your own agent's is BUDGET, in agent.py.")
    is_short = (tasks or (Tasks.SHORT if live else Tasks.FULL)) == Tasks.SHORT
    chosen = [
        visit
        for number in range(seed, seed + runs)
        for visit in (short_visits(number) if is_short else visits(number, renamed=bool(policy)))
    ]
    with ExitStack() as stack, explained():
        make = stack.enter_context(find_policy(policy)) if policy else None
        judged = _model(live, model)
        quiet = not (live and sys.stderr.isatty())
        bar = typer.progressbar(chosen, show_pos=True, file=sys.stderr, hidden=quiet)
        each = stack.enter_context(bar)
        report = evaluate_policy(make, each, budget, judged) if make else _own(each, judged)

    if as_json:
        print(json.dumps({"model": judged.name} | report.as_json(), indent=2))
    elif show:
        if show > len(report.failed):
            raise UserError(f"There is no failed task {show}: {len(report.failed)} failed.")
        print(f"{report.failed[show - 1].sent}\n\n{report.failed[show - 1]}")
    else:
        _print(report, judged.name if live else "the mock's script")
    raise typer.Exit(0 if report.passed else 1)


def _model(is_live: bool, name: str | None) -> "Model":
    from ctxlab import live
    from ctxlab.evaluation.running import Model

    if not is_live:
        return Model()
    os.environ |= {"MOCK": "0"} | ({"CTXLAB_MODEL": name} if name else {})
    return Model(live.client(), live.model(), live.is_local())


def _own(visits: "Iterable[Visit]", model: "Model") -> "Report":
    from ctxlab.agent.finished import finished_parts
    from ctxlab.agent.parts import PARTS, unfinished_notes
    from ctxlab.agent.week import evaluate_own
    from ctxlab.core.course import code_folder

    folder = code_folder("agent")
    finished = finished_parts(folder, PARTS)
    for note in unfinished_notes(PARTS, finished):
        typer.echo(note, err=True)
    return evaluate_own(folder, finished, visits, model)


def _print(report: "Report", model: str) -> None:
    low, high = report.interval
    print(f"Tasks done by {model}: {report.done} of {len(report.tasks)}", end=" ")
    print(f"(95% interval: {low:.1%} to {high:.1%})")
    print(f"Wrong actions: {len(report.wrong_actions)}")
    print(f"Repeated calls: {report.repeated_calls}")
    print(f"Bill: ${report.bill:.3f}, for {report.requests:,} requests", end=" ")
    print(f"and {report.tokens:,} input tokens")
    for broken in report.broken_rules[:2]:
        print(f"\nThe policy broke a rule in {broken}")
    for number, task in enumerate(report.failed[:_MOST_LISTED], 1):
        print(f"\nFailed task {number} ({task.visit}, turn {task.turn})\n{task}")
    if report.wrong_actions:
        print("\nChanges that nobody wanted:", *report.wrong_actions[:_MOST_LISTED], sep="\n  ")
    if report.failed:
        print(f"\n--show N prints one of the {len(report.failed)} failed tasks with its request.")
