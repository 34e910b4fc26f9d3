"""Open the requests of an experiment, and the real model's answers."""

from html import escape

from ctxlab.core.markup import BAD, FAINT, GOOD, panel
from ctxlab.experiments import Results
from ctxlab.experiments.results import LOOK_ALIKE, RIGHT
from ctxlab.figures import Html, side_by_side
from ctxlab.messages import text_of, transcript_lines
from ctxlab.notebook.controls import choice, explore, slider


def real_answers(results: Results, start: str = "") -> None:
    """A menu of the conditions and a slider over their answers, the wrong ones first."""
    conditions = sorted(results.outcomes, key=lambda name: name != start)
    items = len(results.outcomes[conditions[0]])
    explore(
        lambda condition, number: _answer(results, condition, number),
        condition=choice("Condition", conditions),
        number=slider("Answer (wrong ones first)", range(1, items + 1)),
    )


def _answer(results: Results, condition: str, number: int) -> Html:
    outcomes = results.outcomes[condition]
    item = sorted(range(len(outcomes)), key=lambda n: outcomes[n].verdict == RIGHT)[number - 1]
    trial, outcome = results.trial(condition, item), outcomes[item]
    *messages, opening = trial.request["messages"]
    sent = "\n".join([f"system: {trial.request['system']}", *transcript_lines(messages)])
    is_right = outcome.verdict == RIGHT
    heading = "Right" if is_right else f"Wrong: the answer is {trial.answer}"
    if outcome.verdict == LOOK_ALIKE:
        heading += ". It gave another value from the request."
    source = f"{results.about['model']}, revision {results.about['revision'][:8]}"
    body = (
        f"<p>{escape(text_of(opening['content']))}<b>{escape(outcome.reply)}</b></p>"
        f'<div style="{FAINT}">We wrote the start of the reply, and the model wrote the bold part '
        f"({escape(source)}).</div>"
        + side_by_side({f"The request, {outcome.tokens:,} tokens": sent}).html
    )
    return Html(panel(heading, body, GOOD if is_right else BAD), f"{heading}: {outcome.reply}")
