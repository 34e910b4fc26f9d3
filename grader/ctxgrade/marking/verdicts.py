"""What is kept of a check's result, and when the instructor should hear of it."""

import re
import sys
from collections import defaultdict
from pathlib import PurePosixPath

from ctxgrade.classroom.outcome import Verdict
from ctxlab.checks import Result
from ctxlab.checks.card import card
from ctxlab.checks.exercise import find_exercise
from ctxlab.checks.runner import HIDDEN
from ctxlab.core.course import GradedCell
from ctxlab.workspace.common.definitions import is_needed_by
from ctxlab.workspace.submissions.manifest import Manifest
from ctxlab.workspace.submissions.notes import Note

HIDDEN_TESTS = "The instructor's hidden tests hold"
MAX_TEXT = 20_000

_ENVIRONMENT_ERROR = re.compile(
    r"\b(PermissionError|MemoryError|OSError|FileNotFoundError|BlockingIOError"
    r"|ModuleNotFoundError|ImportError)\b.*"
)


def listings(sources: dict[PurePosixPath, str]) -> dict[str, str]:
    return {str(path.with_suffix("")): text[: 10 * MAX_TEXT] for path, text in sources.items()}


def verdict_of(cell: GradedCell, result: Result, sources: dict[PurePosixPath, str]) -> Verdict:
    failure = result.failure
    result.warnings = [warning[:1000] for warning in result.warnings[:20]]
    if failure:
        failure.message = failure.message[:MAX_TEXT]
        failure.details = {name: value[:MAX_TEXT] for name, value in failure.details.items()}
    criterion = next((line.text for line in result.lines if line.failure), "")
    return Verdict(
        result.id,
        result.title,
        cell.points,
        result.passed,
        failure.mistake if failure else "",
        _trouble(result, sources),
        card(result, next_steps=False),
        result.as_text(),
        result.measures,
        criterion,
        failed_in_public=criterion not in ("", HIDDEN, HIDDEN_TESTS),
    )


def _trouble(result: Result, sources: dict[PurePosixPath, str]) -> str:
    if result.failure is None or result.unwritten:
        return ""
    if result.failure.kind == "stopped":
        return result.failure.message[:300]
    exercise = find_exercise(result.id)
    source = sources.get(PurePosixPath(f"{exercise.stem}.py"), "")
    causes = [
        warning
        for warning in result.warnings
        if (line := re.search(r", line (\d+):", warning))
        and _ENVIRONMENT_ERROR.search(warning)
        and is_needed_by(exercise.names, int(line[1]), source)
    ]
    if found := _ENVIRONMENT_ERROR.search("\n".join([result.message, *causes])):
        return f"{found[0][:300]} (It may work on their own computer.)"
    return ""


def notes_on(verdicts: list[Verdict], manifest: Manifest | None) -> list[Note]:
    exercises: dict[str, list[str]] = defaultdict(list)
    for verdict in (verdict for verdict in verdicts if verdict.points):
        if verdict.trouble:
            exercises[verdict.trouble].append(verdict.exercise)
        if manifest and verdict.failed_in_public and verdict.exercise in manifest.passed:
            ours = f"{sys.version_info.major}.{sys.version_info.minor}"
            note = "Passed the public cases in `ctxlab submit`, but not here."
            if manifest.python != ours:
                note += f" They ran Python {manifest.python}, and you {ours}."
            exercises[note].append(verdict.exercise)
    return [Note(f"{', '.join(ids)}: {note}", ids) for note, ids in exercises.items()]
