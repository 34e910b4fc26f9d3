"""A result as the card that a student reads."""

from ctxlab.checks.result import Failure, Line, Result
from ctxlab.core.markup import BAD, FAINT, GOOD, WAITING, inline, panel, preformatted

_MARKS = {True: ("✓", GOOD), False: ("✗", BAD), None: ("○", "inherit")}


def card(result: Result, next_steps: bool = True) -> str:
    parts = [
        f'<div style="margin-bottom:6px"><b>In another part of your module:</b> {inline(w)}</div>'
        for w in result.warnings
    ]
    if result.shows_criteria or result.unwritten:
        parts += [_line(line) for line in result.lines]
    if failure := result.failure:
        parts.append(_failure(failure))
        if next_steps:
            steps = f'`hint("{result.id}")` gives the next hint.'
            if failure.call:
                steps += f' `failing_input("{result.id}")` hands you this input.'
            parts.append(f'<div style="{FAINT}">{inline(steps)}</div>')
    if result.printed:
        parts.append(f"<div>Your code printed:</div>{preformatted(result.printed)}")
    colour = GOOD if result.passed else WAITING if result.unwritten else BAD
    return panel(result.heading, "".join(parts), colour)


def _line(line: Line) -> str:
    met = None if line.failure and line.failure.kind == "unwritten" else line.met
    mark, colour = _MARKS[met]
    note = f' <span style="{FAINT}">({inline(line.note)})</span>' if line.note else ""
    sign = f'<b style="color:{colour};flex:0 0 1.3em" title="{line.label}">'
    return f'<div style="display:flex">{sign}{mark}</b><div>{inline(line.text)}{note}</div></div>'


def _failure(failure: Failure) -> str:
    def labelled(name: str) -> str:
        value = preformatted(failure.details[name])
        return f'<div style="flex:1;min-width:0"><span style="{FAINT}">{name}</span>{value}</div>'

    sides = [name for name in failure.details if name in ("Expected", "Actual")]
    return (
        f'<div style="margin:8px 0 4px;white-space:pre-wrap">{inline(failure.message)}</div>'
        + "".join(labelled(name) for name in failure.details if name not in sides)
        + f'<div style="display:flex;gap:10px">{"".join(map(labelled, sides))}</div>'
    )
