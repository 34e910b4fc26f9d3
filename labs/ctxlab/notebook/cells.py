"""What happens around each cell. Run All goes on past one that only waits for the student."""

import ast
import json
from pathlib import Path
from typing import Any

from IPython.display import clear_output, display

from ctxlab import live
from ctxlab.checks import runner
from ctxlab.checks.asserts import AssertRewriter
from ctxlab.checks.diagnosis import CheckerFault
from ctxlab.core.markup import BAD
from ctxlab.errors import UserError
from ctxlab.figures import Html, note
from ctxlab.notebook import usage
from ctxlab.seam.link import Trace
from ctxlab.seam.loader import bound_by


class CellHooks:
    def __init__(self) -> None:
        self.traces: list[Trace] = []
        """One for each module that the lesson has opened."""
        self.lessons: set[Path] = set()
        """The notebooks of the units that have begun. There is none in a new kernel."""
        self._installed = False
        self._goes_on = False
        self._spent = 0.0

    def install(self, shell: Any) -> None:
        if self._installed:
            return
        self._installed = True

        def on_error(shell: Any, *error: Any, tb_offset: int | None = None) -> None:
            if explanation := self._note_on(error[1]):
                display(explanation)
            else:
                shell.showtraceback(error, tb_offset=tb_offset)

        shell.set_custom_exc((Exception, KeyboardInterrupt), on_error)
        shell.ast_transformers.append(self)
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)
        self._before(None)

    def visit(self, tree: ast.Module) -> ast.Module:
        """IPython passes each cell through this before it runs."""
        for statement in tree.body:
            if isinstance(statement, ast.With) and ast.unparse(statement).startswith("with check("):
                AssertRewriter().visit(statement)
        return tree

    def _before(self, _: Any) -> None:
        self._goes_on = False
        runner.shown.clear()
        usage.active[:] = [usage.Usage(display, clear_output)]

    def _note_on(self, error: BaseException) -> Html | None:
        """What to show in place of a traceback."""
        if isinstance(error, KeyboardInterrupt):
            return note("Stopped", "Run the cell again when you are ready.")
        if isinstance(error, CheckerFault):
            self._goes_on = True
            return note("The check could not run", str(error), BAD)
        if runner.shown:
            # An instructor's asserts may stand after a check's block.
            follows = not runner.shown[-1].passed
            self._goes_on = follows or isinstance(error, AssertionError)
            return note("The rest of this cell waits for the check") if follows else None
        if explanation := usage.active[0].explain(error):
            self._goes_on = True
            return explanation
        missing = error.name if isinstance(error, NameError) else None
        if missing and (not self.lessons or any(missing in _names_set_by(n) for n in self.lessons)):
            cause = "The cell that sets it has not run." if self.lessons else "This kernel is new."
            advice = f"{cause} Choose Run > Run All Above Selected Cell, and try again."
            return note(f"`{missing}` is not defined yet", advice)
        if isinstance(error, UserError):
            return note("This cell could not run", colour=BAD, evidence=str(error))
        return None

    def _after(self, result: Any) -> None:
        if result is not None and self._goes_on:
            result.error_in_exec = None
        for trace in self.traces:
            print(trace.printed, end="")
            trace.printed = ""
        if live.is_live() and live.meter().spent != self._spent:
            self._spent = live.meter().spent
            display(note("Live mode", str(live.meter())))


def _names_set_by(notebook: Path) -> set[str]:
    cells = json.loads(notebook.read_bytes())["cells"]
    trees = (ast.parse("".join(cell["source"])) for cell in cells if cell["cell_type"] == "code")
    return {name for tree in trees for statement in tree.body for name in bound_by(statement)}


hooks = CellHooks()
