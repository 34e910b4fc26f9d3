"""Run an exercise's check: the graded cell's asserts, the public cases, then any hidden ones."""

import os
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

from ctxlab.checks.asserts import compile_asserts
from ctxlab.checks.card import card
from ctxlab.checks.diagnosis import diagnose
from ctxlab.checks.exercise import Case, Criterion, Exercise, Pools, find_exercise
from ctxlab.checks.result import Failure, Kind, Line, Result, without_blanks
from ctxlab.core.course import GradedCell, Unit, code_folder, find_unit
from ctxlab.core.markup import show
from ctxlab.errors import UserError
from ctxlab.seam.process import Launcher, LocalProcess
from ctxlab.seam.session import TIME_LIMIT, Fingerprint, Lab, Session, fingerprint

HEADLINE = "The asserts in the graded cell hold"
PUBLIC = "public"
"""The seed of each public case starts with this."""
HIDDEN = "The same criteria hold on unseen inputs"


class CheckFailed(UserError):
    """Raised where a failed check has to count as an error, as under nbgrader."""


@dataclass(frozen=True)
class Setting:
    """Whose code to check, and how."""

    code: Path | None = None
    """The folder of modules. By default, the student's own, found from the current folder."""
    hidden_seed: str | None = None
    launch: Launcher = LocalProcess
    time_limit: float = TIME_LIMIT
    report: Callable[["Attempt"], None] | None = None
    """Takes the finished attempt. By default its card is shown."""
    pools: Pools = field(default_factory=dict)
    """What hidden cases draw from, as `case.pools`."""


setting: ContextVar[Setting] = ContextVar("setting", default=Setting())  # noqa: B039
latest: dict[str, tuple[Fingerprint, Result]] = {}
"""The last result shown for each exercise, and the state of the code that earned it."""
shown: list[Result] = []
"""The results whose cards the running cell has shown."""


class Attempt:
    """One run of one exercise's check."""

    def __init__(self, exercise: Exercise, how: Setting) -> None:
        self.exercise, self._how = exercise, how
        self.path = (how.code or code_folder(exercise.stem)) / f"{exercise.stem}.py"
        self._scratch = Path(mkdtemp(prefix="ctxlab-")).resolve()
        weakref.finalize(self, rmtree, self._scratch, ignore_errors=True)
        given = self.path, self._scratch / "work", how.launch, how.time_limit
        self._new_session = partial(Session, *given, follows_edits=False)
        self._others: list[Session] = []
        self.session = self._new_session()
        self.result = Result(exercise.id, exercise.title, [])

    def finish(self, headline_error: Exception | None) -> None:
        headline = self.line(HEADLINE, headline_error)
        lines = {criterion: Line(criterion.text) for criterion in self.exercise.criteria}
        # The criteria come first: their small cases name a mistake better than a headline can.
        self.result.lines = [*lines.values(), headline]
        if not (headline.failure and headline.failure.ends_the_check):
            for criterion in self.exercise.criteria:
                judged, failure, note = self._try(criterion, PUBLIC)
                line = lines[judged]
                if line.failure is None:
                    line.met, line.failure, line.note = failure is None, failure, note
                if failure and failure.ends_the_check:
                    break
        self.result.printed = self.session.trace.printed[:600]
        self.result.warnings = [f for f in self.session.faults if f not in self.result.message]
        if self._how.hidden_seed is not None and self.result.passed:
            self.result.lines.append(self._hidden_line(self._how.hidden_seed))

    def line(self, text: str, error: Exception | None) -> Line:
        if error is None:
            return Line(text, True)
        return Line(text, False, "", self._diagnose(error))

    def close(self) -> None:
        for session in (self.session, *self._others):
            session.close()
        rmtree(self._scratch, ignore_errors=True)

    def _diagnose(self, error: Exception) -> Failure:
        return diagnose(self.session.root_cause(error), self.exercise, self.session.trace)

    def _another_lab(self) -> Lab:
        self._others.append(other := self._new_session())
        other.trace = self.session.trace
        return Lab(other)

    def _try(self, criterion: Criterion, seed: str) -> tuple[Criterion, Failure | None, str]:
        """The criterion that is judged, its first failure if there is one, and a measurement."""
        session = self.session
        pools = {} if seed == PUBLIC else self._how.pools
        cases: list[Case] = []
        failure = None
        for number in range(criterion.cases):
            case_seed = f"{seed}/{self.exercise.id}/{criterion.test.__name__}/{number}"
            cases.append(Case(case_seed, number, self._another_lab, session.folder, pools))
            session.trace.case, session.trace.last_call = case_seed, None
            try:
                criterion.test(Lab(session), cases[-1])
            except Exception as error:
                failure = self._diagnose(error)
                break
        for name in cases[0].measures:
            values = [case.measures[name] for case in cases if name in case.measures]
            self.result.measures[name] = sum(values) / len(values)
        judged = next((c for c in self.exercise.criteria if c.test is cases[-1].judging), criterion)
        return judged, failure, cases[-1 if failure else 0].note

    def _hidden_line(self, seed: str) -> Line:
        """Reports nothing that the student wrote. The worker and its folder end after this."""
        for other in self._others:
            other.close()
        self.session.reload()
        for criterion in self.exercise.criteria:
            judged, failure, _ = self._try(criterion, seed)
            if failure:
                mistake = without_blanks(failure.mistake) or f"Not met: {judged.text}"
                message = f"On an unseen input, “{judged.text}” is not met. "
                message += without_blanks(failure.mistake)
                # Being stopped may be the machine's doing, so the grader must know of it.
                kind: Kind = "stopped" if failure.kind == "stopped" else "wrong"
                return Line(HIDDEN, False, "", Failure(kind, message.strip(), mistake))
        return Line(HIDDEN, True)


@contextmanager
def check(exercise_id: str) -> Iterator[Lab]:
    """Check an exercise. Inside the `with` block, `lab` is the student's module."""
    if not __debug__:
        raise UserError("Checks are asserts, which Python skips under -O or PYTHONOPTIMIZE.")
    how = setting.get()
    attempt = Attempt(find_exercise(exercise_id), how)
    try:
        try:
            yield Lab(attempt.session)
        except Exception as error:
            attempt.finish(error)
        else:
            attempt.finish(None)
    finally:
        attempt.close()
    (how.report or _show)(attempt)


def _show(attempt: Attempt) -> None:
    result = attempt.result
    latest[result.id] = fingerprint(attempt.path.parent), result
    shown.append(result)
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    if in_notebook:
        show(card(result), result.as_text())
    else:
        print(result.as_text())
    # In JupyterLab an exception would stop Run All; nbgrader knows failure by nothing else.
    step = os.environ.get("NBGRADER_EXECUTION")
    if result.passed or (step == "validate" and _is_optional(result.id, attempt.path.parent)):
        return
    if step or not in_notebook:
        raise CheckFailed(f"{result.heading}. {result.message}") from None


def _is_optional(exercise_id: str, folder: Path) -> bool:
    """By the student's own notebook, in which their instructor may have given it points."""
    notebook = folder / find_unit(exercise_id).notebook.name
    cells = Unit(notebook).graded_cells() if notebook.is_file() else []
    return any(cell.exercise == exercise_id and cell.is_optional for cell in cells)


def run_cell(cell: GradedCell, how: Setting) -> Result:
    """Run a graded cell's source, with no kernel. It passes only if its check says so."""
    attempts: list[Attempt] = []
    token = setting.set(replace(how, report=attempts.append))
    try:
        exec(
            compile_asserts(cell.source, f"<graded cell {cell.exercise}>"),
            {"__name__": "graded_cell"},
        )
    except Exception as error:
        if not attempts:
            raise
        if attempts[0].result.passed:
            attempts[0].result.lines.append(attempts[0].line("The further asserts hold", error))
    finally:
        setting.reset(token)
        for attempt in attempts:
            attempt.close()
    if len(attempts) != 1:
        raise UserError(f"The graded cell of {cell.exercise} must run exactly one check.")
    return attempts[0].result
