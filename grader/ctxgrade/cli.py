"""The instructor's command line. Commands import what they need late, so `--help` is quick."""

import json
import os
import re
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

import ctxlab.cli
from ctxlab.errors import UserError

if TYPE_CHECKING:
    from ctxgrade.batch.run import Batch
    from ctxgrade.nbgrader.course import Course

app = typer.Typer(
    help="Grade the ctxlab course. Begin with `ctxgrade init CLASS`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Class = Annotated[Path, typer.Argument(metavar="CLASS", help="The class folder.")]
Assignment = Annotated[str, typer.Argument(help="day1, or an elective such as builder.")]
AnyAssignment = Annotated[str | None, typer.Argument(help="By default, all that have marks.")]
Out = Annotated[Path | None, typer.Option("--out", "-o", help="The file to write.")]


@app.command()
def init(folder: Class) -> None:
    """Make an nbgrader course folder with every assignment. Nothing is ever overwritten."""
    from ctxgrade.classroom.folder import create

    added = create(folder)
    print(f"{folder} is ready. New assignments: {', '.join(added) or 'none'}.")
    print("It holds the model answers and the class's secret, so keep it from students.")


@app.command()
def update(folder: Class) -> None:
    """Bring assignments without submissions up to this version. Your edits are kept in a copy."""
    from ctxgrade.batch.update import update_class
    from ctxgrade.classroom.folder import Classroom

    _print(update_class(Classroom(folder)))


@app.command()
def handout(
    out: Annotated[Path, typer.Argument(help="A new folder.")],
    folder: Annotated[
        Path | None, typer.Option("--class", help="Use this class's versions of the notebooks.")
    ] = None,
) -> None:
    """Make the students' copy of the course: no solutions, model answers or grader."""
    from ctxgrade.bundles.handout import make_handout

    print(f"Wrote {make_handout(out, folder)} files to {out}. Its README says how to begin.")


@app.command()
def run(
    folder: Class,
    assignment: Assignment,
    submissions: Annotated[
        Path | None,
        typer.Argument(
            exists=True,
            help="A Canvas or Moodle download, or a folder with a subfolder for each student. "
            "By default, what is in the class's submitted/.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the marks as JSON.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Check unchanged work too.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="By default, one a core.")] = None,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Run students' code with your own rights.")
    ] = False,
) -> None:
    """Grade an assignment, and write the gradebook and the feedback. Safe to run again."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from ctxgrade.batch.run import Options, grade_class
    from ctxgrade.classroom.folder import Classroom

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Grading", total=None)
        batch = grade_class(
            Classroom(folder),
            assignment,
            Options(submissions, unconfined, force, jobs),
            lambda done, total: bar.update(task, completed=done, total=total, refresh=True),
        )
    if as_json:
        rows = [
            {"student": row.student, "score": row.score, "max": batch.points, "status": row.status}
            for row in batch.rows
        ]
        print(json.dumps(rows, indent=2))
    _print(_summary(batch, unconfined), sys.stderr if as_json else None)
    if any(row.status == "error" for row in batch.rows):
        raise typer.Exit(1)


def _summary(batch: "Batch", unconfined: bool) -> list[str]:
    scores = [row.score for row in batch.rows if row.score is not None]
    lines = [
        f"Marked {len(scores)} of {len(batch.rows)} submissions ({batch.unchanged} unchanged)."
    ]
    if scores:
        lines[0] += f" Mean: {sum(scores) / len(scores):.1f} of {batch.points:g} autograded points."
    if batch.frozen:
        lines.append("This assignment is frozen at an earlier edition, so no check was run.")
    elif unconfined:
        lines.append("Students' code ran unconfined. The report says so.")
    lines += [f"Not a submission: {stray}" for stray in batch.strays]
    remarks: dict[str, list[str]] = {}
    for row in batch.rows:
        for remark in row.remarks:
            remarks.setdefault(remark, []).append(row.student)
    lines += ["Remarks, which hold no mark back:"] if remarks else []
    lines += [f"  {', '.join(students)}: {remark}" for remark, students in remarks.items()]
    flagged = sorted((row for row in batch.rows if row.notes), key=lambda r: r.score is not None)
    lines.append(f"To look at: {len(flagged)}" if flagged else "Nobody needs a look.")
    for row in flagged:
        mark = "NO MARK" if row.score is None else f"{row.score:g} of {batch.points:g}"
        lines += [f"  {row.student} ({mark})", *(f"    {note}" for note in row.notes)]
    if any(row.status == "review" for row in flagged):
        lines.append("Settle each mark in formgrader, or let it stand with `ctxgrade accept`.")
    return lines


@app.command()
def accept(
    folder: Class,
    assignment: Assignment,
    students: Annotated[list[str], typer.Argument(help="Their ids, as `run` prints them.")],
) -> None:
    """Let marks that need a look stand as they are, so that they can be exported."""
    from ctxgrade.batch.overview import accept_marks

    accept_marks(_course(folder), assignment, students)
    _print([f"Accepted: {', '.join(students)}."])


@app.command()
def export(
    folder: Class,
    assignment: AnyAssignment = None,
    canvas: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Canvas's gradebook export.")
    ] = None,
    moodle: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Moodle's grading worksheet.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The heading of the column to fill.")] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Include answers that still wait for a marker.")
    ] = False,
    out: Out = None,
) -> None:
    """Write the marks as CSV, or into a copy of a file from Canvas or Moodle, with the feedback."""
    from ctxgrade.batch.overview import review_frozen
    from ctxgrade.export.files import export_plain, export_to
    from ctxgrade.lms import Canvas, Moodle

    files = [(lms, path) for lms, path in ((Canvas, canvas), (Moodle, moodle)) if path]
    if len(files) > 1 or (files and not assignment):
        raise UserError("Name one assignment, and one of --canvas and --moodle.")
    course = _course(folder)
    review_frozen(course, assignment)
    if files and assignment:
        [(lms, path)] = files
        out = out or path.with_name(f"{path.stem}-filled.csv")
        _print(export_to(lms(path, assignment, column), course, assignment, partial, out))
    else:
        _print(export_plain(course, assignment, out or folder / "grades.csv"))


@app.command()
def report(
    folder: Class,
    assignment: AnyAssignment = None,
    names: Annotated[bool, typer.Option("--names", help="Show names by pseudonyms.")] = False,
    out: Out = None,
) -> None:
    """Write one offline page: pass rates, commonest mistakes and the capstone's leaderboard."""
    from ctxgrade.batch.overview import marked_assignments
    from ctxgrade.reports.class_report import report_page
    from ctxlab.workspace.common.files import write_whole

    course, out = _course(folder), out or folder / "report.html"
    write_whole(out, report_page(course.classroom, marked_assignments(course, assignment), names))
    print(f"Wrote {out}")


@app.command()
def gradescope(folder: Class, assignment: Assignment, out: Out = None) -> None:
    """Build the autograder to upload to Gradescope for one assignment."""
    from ctxgrade.bundles.gradescope import build_bundle
    from ctxgrade.classroom.folder import Classroom

    out = out or folder / f"gradescope-{assignment}.zip"
    build_bundle(Classroom(folder), assignment, out)
    print(f"Wrote {out}. It holds the hidden tests, so keep it from students.")


def _course(folder: Path) -> "Course":
    from ctxgrade.classroom.folder import Classroom
    from ctxgrade.nbgrader.course import Course

    return Course(Classroom(folder))


def _print(lines: Iterable[str], file: TextIO | None = None) -> None:
    for line in lines:
        # A student's file name or error must not steer the terminal.
        print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line), file=file)


def main() -> None:
    # nbgrader runs `alembic` by name, and this environment may not have been activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.getenv("PATH", "")])
    try:
        ctxlab.cli.run(app)
    except Exception as error:
        from sqlalchemy.exc import OperationalError

        if not isinstance(error, OperationalError):
            raise
        print(
            f"Error: The gradebook cannot be used ({error.orig}). Check that the disk is not full, "
            "and run this again. The marks so far are saved.",
            file=sys.stderr,
        )
        sys.exit(2)
