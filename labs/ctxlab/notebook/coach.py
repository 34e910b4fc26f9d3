"""Help around the checks: hints, the failing input and the score card."""

from collections import Counter
from pathlib import Path

from ctxlab.checks import Exercise, Result, Setting, run_cell
from ctxlab.checks.debugging import FailingInput
from ctxlab.checks.exercise import find_exercise
from ctxlab.checks.runner import latest
from ctxlab.core.course import code_folder, find_unit
from ctxlab.core.markup import inline, panel, show
from ctxlab.figures import Html, table
from ctxlab.seam.session import fingerprint

_hints_given: Counter[str] = Counter()


def module_path(exercise: Exercise) -> Path:
    return code_folder(exercise.stem) / f"{exercise.stem}.py"


def current_result(exercise: Exercise) -> Result:
    """The verdict on the code as it is now saved. The check runs only if that has changed."""
    state = fingerprint(module_path(exercise).parent)
    if exercise.id not in latest or latest[exercise.id][0] != state:
        cells = {cell.exercise: cell for cell in find_unit(exercise.id).graded_cells()}
        latest[exercise.id] = state, run_cell(cells[exercise.id], Setting())
    return latest[exercise.id][1]


def passes(exercise_id: str) -> bool:
    return current_result(find_exercise(exercise_id)).passed


def hint(exercise_id: str) -> None:
    """Show one more hint than last time."""
    exercise = find_exercise(exercise_id)
    _hints_given[exercise.id] += 1
    given = exercise.hints[: _hints_given[exercise.id]]
    heading = f"Hint {len(given)} of {len(exercise.hints)} for exercise {exercise.id}"
    items = "".join(f"<li>{inline(text)}</li>" for text in given)
    show(panel(heading, f'<ol style="margin:4px 0">{items}</ol>'), "\n".join([heading, *given]))


def failing_input(exercise_id: str) -> FailingInput:
    """The input on which a check fails. After `.run()` raises, `%debug` opens your frames."""
    exercise = find_exercise(exercise_id)
    return FailingInput(current_result(exercise), module_path(exercise))


def score_card(unit: str) -> Html:
    rows, earned, possible = [], 0.0, 0.0
    for cell in find_unit(unit).graded_cells():
        result = current_result(find_exercise(cell.exercise))
        points = cell.points if result.passed else 0
        earned, possible = earned + points, possible + cell.points
        status = f"{'✓' if result.passed else '○' if result.unwritten else '✗'} {result.status}"
        shown = "optional" if cell.is_optional else f"{points:g} / {cell.points:g}"
        rows.append((f"{result.id} {result.title}", status, shown))
    caption = f"{earned:g} of {possible:g} points on the public cases"
    return table(("Exercise", "Result", "Points"), rows, caption)
