"""The scores of a replay, as charts, tables and a page."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from ctxlab.core.markup import inline
from ctxlab.figures.charts import Figure, points
from ctxlab.figures.outputs import Html, Together
from ctxlab.figures.pages import whole_page
from ctxlab.figures.tables import table
from ctxlab.replay import report
from ctxlab.replay.report import Scores

_MOST_LOSSES = 50


def bill_against_facts(scores: Scores) -> Figure:
    """One point for each policy."""
    figure = points(
        {name: (score.bill, score.points / 100) for name, score in scores.items()},
        title="The best corner is the top left",
        x="Cost, as a multiple of sending everything",
        y="User's words and outcomes kept",
    )
    highest = max(1, *(score.bill for score in scores.values()))
    return figure.axis("x", range=[0, highest * 1.1]).axis("y", range=[0, 1], format=".0%")


def score_table(scores: Scores) -> Together:
    header, *rows = report.rows(scores)
    remarks = map(_paragraph, report.remarks(scores))
    return Together(table(header, rows, report.caption(scores)), *remarks)


def page(logs: Sequence[str], by_budget: Mapping[int, Scores]) -> str:
    """A document that opens offline."""
    title = f"Replay of {', '.join(logs[:3])}{f' and {len(logs) - 3} more' if logs[3:] else ''}"
    lead = (
        "What each context policy would have dropped from these requests, and what they would cost."
    )
    parts = [part for scores in by_budget.values() for part in _section(scores)]
    terms = map(_paragraph, report.explanation(next(iter(by_budget.values()))))
    shown = Together(_heading(title, 1), lead, *parts, _heading("How to read this", 2), *terms)
    return whole_page(title, shown)


def _section(scores: Scores) -> Iterator[Any]:
    yield _heading(f"A budget of {report.budget_of(scores):,} tokens", 2)
    yield Html(f"<p><b>{inline(advice := report.advice(scores))}</b></p>", advice)
    yield score_table(scores)
    yield bill_against_facts(scores)
    for name, score in scores.items():
        if score.losses:
            header, *rows = report.loss_rows(score, widest=300, most=_MOST_LOSSES)
            count = (
                f"{len(rows)} of {len(score.losses):,}" if score.losses[len(rows) :] else len(rows)
            )
            listed = table(header, rows)
            summary = f"<summary>What {escape(name)} lost ({count})</summary>"
            yield Html(f"<details>{summary}{listed.html}</details>", listed.plain)


def _heading(text: str, level: int) -> Html:
    return Html(f'<h{level} style="overflow-wrap:anywhere">{escape(text)}</h{level}>', text)


def _paragraph(text: str) -> Html:
    return Html(
        f'<p class="mathjax_ignore" style="overflow-wrap:anywhere">{inline(text)}</p>', text
    )
