"""Questions that mark themselves: the prediction before a measurement, and the quiz."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxlab.checks.quiz import Question
from ctxlab.core.course import find_unit
from ctxlab.core.markup import BAD, GOOD, NEUTRAL, inline, panel
from ctxlab.figures import Figure, Html
from ctxlab.notebook.controls import as_html
from ctxlab.notebook.widgets import show_live
from ctxlab.workspace.cells import text_digest
from ctxlab.workspace.files import write_whole


def _record(question: str) -> Path:
    """Where a committed prediction is kept, so that it outlasts the kernel."""
    return Path(".ctxlab", "predictions", text_digest(question))


def _committed(question: str, options: Sequence[str]) -> str | None:
    guess = _record(question).read_text("utf-8") if _record(question).is_file() else None
    return guess if guess in options else None


@dataclass
class Prediction:
    question: str
    options: Sequence[str]

    def reveal(self, answer: str, evidence: str = "", *figures: Figure | Html) -> Html:
        """Set the student's prediction beside the option that the measurement picked.

        Until they have committed to one, the answer and these figures are folded away.
        """
        guess = _committed(self.question, self.options)
        drawn = [as_html(figure) for figure in figures]
        html, plain = "".join(f.html for f in drawn), [f.plain for f in drawn]
        if guess is None:
            heading = "Make your prediction above first."
            told = panel(f"Measured: {answer}", inline(evidence))
            summary = f"<summary><b>{heading}</b> Then click here for the answer.</summary>"
            html = f'<details class="ctxlab-answer">{summary}{html}{told}</details>'
        else:
            verdict = (
                "You predicted it" if guess == answer else f"You predicted “{guess}”. Measured"
            )
            heading = f"{verdict}: {answer}"
            html += panel(heading, inline(evidence), GOOD if guess == answer else NEUTRAL)
        return Html(html, "\n".join([*plain, heading]))


def _ask(question: str, options: Sequence[str], reply: Callable[[str], str]) -> tuple[Any, Any]:
    """A box of radio buttons that shows `reply(option)` when one is picked, and the buttons."""
    import ipywidgets

    buttons = ipywidgets.RadioButtons(options=list(options), value=None)
    buttons.add_class("ctxlab-options")
    feedback = ipywidgets.HTML()
    buttons.observe(lambda change: setattr(feedback, "value", reply(change.new)), "value")
    heading = ipywidgets.HTML(f'<div class="mathjax_ignore"><b>{inline(question)}</b></div>')
    return ipywidgets.VBox([heading, buttons, feedback], layout={"margin": "0 0 10px"}), buttons


def _as_text(question: str, options: Sequence[str]) -> str:
    items = "".join(f"<li>{inline(option)}</li>" for option in options)
    return f'<div class="mathjax_ignore"><b>{inline(question)}</b><ul>{items}</ul></div>'


def predict(question: str, options: Sequence[str]) -> Prediction:
    """Ask for a prediction, which the student cannot change once it is committed."""
    import ipywidgets

    box, buttons = _ask(question, options, lambda _: "")
    button = ipywidgets.Button(description="Commit", button_style="primary")

    def commit(_: Any = None) -> None:
        if buttons.value is not None:
            write_whole(_record(question), buttons.value)
            buttons.disabled = button.disabled = True
            button.description = "Committed"

    button.on_click(commit)
    buttons.value = _committed(question, options)
    commit()
    show_live([box, button], _as_text(question, options), question)
    return Prediction(question, options)


def _marker(question: Question) -> Callable[[str], str]:
    def mark(answer: str) -> str:
        heading, colour = ("✓ Right", GOOD) if answer == question.right else ("✗ Not quite", BAD)
        return panel(heading, inline(question.answers[answer]), colour)

    return mark


def quiz(unit: str) -> None:
    questions = importlib.import_module(f"ctxlab.exercises.{find_unit(unit).name}.quiz").QUESTIONS
    boxes = [
        _ask(f"{number}. {question.text}", question.shuffled, _marker(question))[0]
        for number, question in enumerate(questions, 1)
    ]
    still = (_as_text(f"{n}. {q.text}", q.shuffled) for n, q in enumerate(questions, 1))
    show_live(boxes, "".join(still), "Quiz")
