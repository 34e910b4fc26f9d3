"""`ctxlab check` and `ctxlab hint`: the notebooks' checks and hints, from a shell."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ctxlab.core.course import GradedCell, code_folder, find_unit, units
from ctxlab.errors import UserError

if TYPE_CHECKING:
    from ctxlab.checks import Result


def check(
    target: Annotated[
        str | None, typer.Argument(help="day1, builder or 1.3. By default, all five days.")
    ] = None,
    code: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="The folder with your modules."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    debug: Annotated[
        bool, typer.Option("--pdb", help="Step through the first failing input.")
    ] = False,
) -> None:
    """Check your work on the public cases. Exits with 1 if a core exercise fails."""
    from ctxlab.checks import Setting, run_cell

    cells = _chosen(target)
    results = []
    for cell in cells:
        results.append(run_cell(cell, Setting(code)))
        if not as_json:
            brief = (results[-1].passed or cell.is_optional) and len(cells) > 1
            heading = results[-1].heading + (" (optional)" if cell.is_optional else "")
            print(heading if brief else results[-1].as_text(), flush=True)
    score = sum(cell.points for cell, result in zip(cells, results, strict=True) if result.passed)
    most = sum(cell.points for cell in cells)
    if as_json:
        exercises = [{"id": r.id, "passed": r.passed, "message": r.message} for r in results]
        print(json.dumps({"score": score, "max": most, "exercises": exercises}, indent=2))
    else:
        print(f"\n{score:g} of {most:g} points")
    due = [r for c, r in zip(cells, results, strict=True) if not (c.is_optional and cells[1:])]
    if failed := next((result for result in due if not result.passed), None):
        if debug:
            _step_through(failed, code)
        raise typer.Exit(1)


def hint(
    exercise: Annotated[str, typer.Argument(help="An exercise, such as 1.3.")],
    count: Annotated[int, typer.Argument(min=1, help="How many hints to show.")] = 1,
) -> None:
    """Show an exercise's first hint, or its first few."""
    from ctxlab.checks.exercise import find_exercise

    hints = find_exercise(exercise).hints
    for number, text in enumerate(hints[:count], 1):
        print(f"Hint {number} of {len(hints)}: {text}")


def _chosen(target: str | None) -> list[GradedCell]:
    from ctxlab.checks.exercise import find_exercise

    if target is None:
        days = [unit for unit in units() if not unit.is_elective]
        return [cell for day in days for cell in day.graded_cells()]
    cells = find_unit(target).graded_cells()
    if not target.rpartition(".")[2].isdigit() or "." not in target:
        return cells
    chosen = [cell for cell in cells if cell.exercise == find_exercise(target).id]
    if not chosen:
        raise UserError(f"The notebook has no graded cell for exercise {target}.")
    return chosen


def _step_through(result: "Result", code: Path | None) -> None:
    import pdb

    from ctxlab.checks.debugging import FailingInput
    from ctxlab.checks.exercise import find_exercise

    stem = find_exercise(result.id).stem
    failing = FailingInput(result, (code or code_folder(stem)) / f"{stem}.py")
    # `run` has printed the error, and its traceback would be mostly this command's.
    with suppress(Exception):
        failing.run(lambda call: pdb.runcall(call.func, *call.args, **call.keywords))
