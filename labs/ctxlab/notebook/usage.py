"""Which exercises a cell has run, so that it can say when its results come from failing code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ctxlab.checks import Exercise
from ctxlab.errors import StudentError, StudentFault
from ctxlab.figures import Html, note
from ctxlab.notebook.coach import current_result


@dataclass
class Usage:
    warn: Callable[[Html], object]
    """Shows a warning. It is called before the results that the warning is about."""
    withdraw: Callable[[], object]
    """Takes back all that has been shown, when the results never come."""
    failing: list[Exercise] = field(default_factory=list)
    """Those that do not pass, and have given the cell a result."""
    raised_in: list[Exercise] = field(default_factory=list)
    """Those that do not pass, and ran in the last call, if it raised an error."""

    def add(self, exercises: list[Exercise], returned: bool) -> None:
        failing = [exercise for exercise in exercises if not current_result(exercise).passed]
        self.raised_in = [] if returned else failing
        for exercise in failing if returned else ():
            if exercise not in self.failing:
                self.failing.append(exercise)
                heading = f"Exercise {exercise.id} does not pass yet ({exercise.title})"
                body = "What follows comes from your code as it is, and may not match the lesson."
                self.warn(note(heading, body))

    def explain(self, error: BaseException) -> Html | None:
        """The note for an error that comes from the student's module. None for any other."""
        frames = error.frames if isinstance(error, StudentError) else []
        reason = str(error) if isinstance(error, StudentFault) else repr(error)
        evidence = "\n".join([*frames, reason])
        if isinstance(error, StudentFault) and self.raised_in:
            heading = f"Finish exercise {self.raised_in[0].id} first ({self.raised_in[0].title})"
            if self.failing:
                self.withdraw()
            if isinstance(error, StudentError) and error.unwritten:
                return note(heading, "This cell uses that code, and may need other exercises too.")
            advice = "This cell uses that code. Run it again when its check passes."
            return note(heading, advice, evidence=evidence)
        if isinstance(error, StudentFault):
            return note("Your module could not do what this cell asked", evidence=evidence)
        if self.failing and not isinstance(error, NameError | ImportError | SyntaxError):
            return note("This cell failed after it had used that code", evidence=evidence)
        return None


active: list[Usage] = []
"""The last one is that of the running cell, or of the figure that is being drawn."""


@contextmanager
def watching(notes: list[Html]) -> Iterator[Usage]:
    active.append(Usage(notes.append, notes.clear))
    try:
        yield active[-1]
    finally:
        active.pop()
