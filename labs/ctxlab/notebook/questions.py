"""Questions that mark themselves: the prediction before a measurement, and the quiz."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ctxlab.checks.quiz import Question, questions_of
from ctxlab.core.language import local
from ctxlab.core.markup import BAD, GOOD, NEUTRAL, inline, panel
from ctxlab.figures import Html, Together
from ctxlab.notebook.controls import Canvas
from ctxlab.notebook.widgets import show_live
from ctxlab.workspace.common.cells import text_digest
from ctxlab.workspace.common.files import write_whole

# A chart is an output of its own, so it cannot stand inside the <details> that folds it.
_CLOSED = ".jp-OutputArea-child:has(.ctxlab-answer:not([open]))"
_FOLD = f"""<style>
{_CLOSED} ~ :has(.ctxlab-folded), {_CLOSED} ~ :has(.ctxlab-folded .ctxlab-title) + * {{
  display: none; }}
</style>"""

_awaiting_commit: dict[str, Canvas] = {}
"""The folded answers, by their question."""

_shown = partial(local, "question")
"""Questions and options are known by their English, and translated only to be shown."""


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

    def reveal(self, answer: str, evidence: str = "", *figures: Any) -> None:
        """Show the student's prediction beside the option that the measurement picked.

        Until they have committed to one, the answer and these figures are folded away.
        """
        from IPython.display import display

        def draw(invitation: str = "<b>Make your prediction above first.</b> Then click") -> Any:
            guess = _committed(self.question, self.options)
            if guess is None:
                told = Html(panel(f"Measured: {_shown(answer)}", inline(evidence)), "")
                fold = f"<summary>{invitation} here for the answer.</summary>"
                fold = f'{_FOLD}<details class="ctxlab-answer">{fold}</details>'
                folded = Together(*figures, told, css_class="ctxlab-folded")
                return Together(Html(fold, "The answer is folded away."), folded)
            is_right = guess == answer
            predicted = "it" if is_right else f"“{_shown(guess)}”. Measured"
            heading = f"You predicted {predicted}: {_shown(answer)}"
            verdict = panel(heading, inline(evidence), GOOD if is_right else NEUTRAL)
            return Together(*figures, Html(verdict, heading))

        if _committed(self.question, self.options):
            display(draw())
            return
        canvas = _awaiting_commit[self.question] = Canvas(draw)
        canvas.redraw(in_cell=True)
        # The saved copy cannot change, so its words must hold after a commit too.
        show_live([canvas.widget], draw("Click"), "compare the answer with your prediction")


def _ask(question: str, options: Sequence[str], reply: Callable[[str], str]) -> tuple[Any, Any]:
    """A box of radio buttons that shows `reply(option)` when one is picked, and the buttons."""
    import ipywidgets

    buttons = ipywidgets.RadioButtons(options=[(_shown(o), o) for o in options], value=None)
    buttons.add_class("ctxlab-options")
    feedback = ipywidgets.HTML()
    buttons.observe(lambda change: setattr(feedback, "value", reply(change.new)), "value")
    heading = ipywidgets.HTML(f'<div class="mathjax_ignore"><b>{inline(question)}</b></div>')
    return ipywidgets.VBox([heading, buttons, feedback], layout={"margin": "0 0 10px"}), buttons


def _as_text(question: str, options: Sequence[str]) -> str:
    items = "".join(f"<li>{inline(_shown(option))}</li>" for option in options)
    return f'<div class="mathjax_ignore"><b>{inline(question)}</b><ul>{items}</ul></div>'


def predict(question: str, options: Sequence[str]) -> Prediction:
    """Ask for a prediction, which the student cannot change once it is committed."""
    import ipywidgets

    box, buttons = _ask(_shown(question), options, lambda _: "")
    button = ipywidgets.Button(description="Confirm", button_style="primary")

    def commit(_: Any = None) -> None:
        if buttons.value is not None:
            write_whole(_record(question), buttons.value)
            buttons.disabled = button.disabled = True
            button.description = "Confirmed"
            if canvas := _awaiting_commit.pop(question, None):
                canvas.redraw()

    button.on_click(commit)
    buttons.value = _committed(question, options)
    commit()
    show_live([box, button], Html(_as_text(_shown(question), options), question))
    return Prediction(question, options)


def _marker(question: Question) -> Callable[[str], str]:
    def mark(answer: str) -> str:
        heading, colour = ("✓ Right", GOOD) if answer == question.right else ("✗ Not quite", BAD)
        return panel(heading, inline(_shown(question.answers[answer])), colour)

    return mark


def quiz(unit: str) -> None:
    questions = questions_of(unit)
    boxes = [
        _ask(f"{number}. {_shown(question.text)}", question.shuffled, _marker(question))[0]
        for number, question in enumerate(questions, 1)
    ]
    still = (_as_text(f"{n}. {_shown(q.text)}", q.shuffled) for n, q in enumerate(questions, 1))
    show_live(boxes, Html("".join(still), "Quiz"))
