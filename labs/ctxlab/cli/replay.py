"""`ctxlab replay`: what context policies would have dropped from a log, and cost."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ctxlab.cli.profile import check_page_path, print_sections
from ctxlab.errors import UserError

if TYPE_CHECKING:
    from ctxlab.core.conversation import Conversation
    from ctxlab.replay import Score
    from ctxlab.transcripts.section import Section


def replay(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Logs or folders. By default, the mock's visits."),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|FILE.py",
            help="none, window, clear, context-editing, reference (not in a handout), or a file "
            "with a Policy class. Repeat it to compare. By default, all the built-in ones.",
        ),
    ] = None,
    budget: Annotated[
        str | None,
        typer.Option(
            metavar="N",
            help="Tokens of messages in one request: 4000, or 16K,50K. By default, what suits "
            "the logs.",
        ),
    ] = None,
    losses: Annotated[
        bool, typer.Option("--losses", help="List where each lost need was told and dropped.")
    ] = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write a page with the scores and the losses."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the totals as JSON.")] = False,
    tools: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Tool definitions that the logs lack.")
    ] = None,
) -> None:
    """Show what context policies would have dropped from a log, and what they would cost."""
    from ctxlab import transcripts
    from ctxlab.replay import BASELINES, BUDGET, compare, find_policy, generated
    from ctxlab.replay.policy import explained, installed
    from ctxlab.replay.running import suitable_budgets

    budgets = _budgets(budget) if budget is not None else []
    check_page_path(html, files)
    if not (files or as_json):
        typer.echo("Replaying the mock's visits. Name a log to replay your own.", err=True)
    talks = _read(files) if files else generated()
    definitions = transcripts.read_tools(tools) if tools else []
    for talk in talks:
        talk.tools = talk.tools or definitions
    # The JSON has another form with several budgets, which a script must ask for.
    budgets = budgets or (suitable_budgets(talks)[-1 if as_json else 0 :] if files else [BUDGET])

    with ExitStack() as running, explained():
        names = dict.fromkeys(policy or [*BASELINES, *installed()])
        policies = {name: running.enter_context(find_policy(name)) for name in names}
        by_budget = {size: compare(policies, talks, size) for size in budgets}

    if as_json:
        totals = {
            size: {name: _totals(score, losses) for name, score in scores.items()}
            for size, scores in by_budget.items()
        }
        print(json.dumps(totals if budgets[1:] else totals[budgets[0]], indent=2))
    else:
        print_sections([*_sections(by_budget, losses)])
    if html:
        from ctxlab.figures.replay import page

        logs = [path.resolve().name for path in files or ()] or ["the mock's visits"]
        html.write_text(page(logs, by_budget), encoding="utf-8")
        typer.echo(f"Wrote {html}", err=True)


def _budgets(typed: str) -> list[int]:
    if re.search(r"(?<!\d)\d{1,3},\d{3}(?![\dkK])", typed):
        raise UserError("A comma separates budgets, so write 12500, and not 12,500.")
    found = [
        re.fullmatch(r"([1-9]\d{0,8})([kK]?)", each) for each in re.split("[ ,]+", typed.strip())
    ]
    if not all(found):
        raise UserError("--budget takes numbers of tokens, such as 16000 or 16K,50K.")
    return sorted({int(each[1]) * (1000 if each[2] else 1) for each in found if each})


def _read(paths: list[Path]) -> list["Conversation"]:
    from ctxlab.transcripts.sessions import find_sessions

    if absent := [path for path in paths if not path.expanduser().exists()]:
        raise UserError(f"There is no file or folder {absent[0]}.")
    sessions, talks = find_sessions(paths), []
    for session in sessions:
        try:
            talks += session.read()
        except UserError as error:
            if len(sessions) == 1:
                raise
            typer.echo(f"Skipped: {error}", err=True)
    for note in dict.fromkeys(n for talk in talks for n in talk.notes if "kipped" in n):
        typer.echo(note, err=True)
    if not any(talk.steps for talk in talks):
        raise UserError("There is nothing to replay: no message in these files has an answer.")
    return talks


def _totals(score: "Score", with_losses: bool) -> dict[str, Any]:
    from ctxlab.replay.report import described

    return score.totals() | ({"losses": [*map(described, score.losses)]} if with_losses else {})


def _sections(by_budget: dict[int, dict[str, "Score"]], with_losses: bool) -> Iterator["Section"]:
    from ctxlab.replay import report
    from ctxlab.transcripts.section import Section

    for scores in by_budget.values():
        lines = [*report.remarks(scores), report.advice(scores)]
        yield Section("replay", report.caption(scores), table=report.rows(scores), lines=lines)
        for name, score in scores.items():
            if with_losses and score.losses:
                table = report.loss_rows(score, widest=60)
                yield Section("losses", f"What {name} lost", table=table, text_columns=(0, 1, 2))
    yield Section("terms", "How to read this", lines=report.explanation(scores))
