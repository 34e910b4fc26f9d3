"""`ctxlab submit`: make the one file to upload, and check it."""

from pathlib import Path
from typing import Annotated

import typer

from ctxlab.core.course import code_folder, find_unit


def submit(
    target: Annotated[str, typer.Argument(help="day1, or an elective such as builder.")],
    code: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="The folder with your work."),
    ] = None,
    include: Annotated[
        list[Path] | None, typer.Option(help="Pack this file or folder too. May be repeated.")
    ] = None,
) -> None:
    """Pack your work into one file to upload, and check it. Unfinished work is packed too."""
    from ctxlab.workspace.submissions import packing

    unit = find_unit(target)
    folder = code or code_folder(unit.stem)
    upload = folder / f"{unit.name}_submission.zip"
    made = packing.submit(
        unit,
        folder,
        upload,
        include or (),
        lambda cell, result: print(
            f"{result.heading} (optional)" if cell.is_optional else result.heading, flush=True
        ),
    )
    most = sum(cell.points for cell in unit.graded_cells())
    print(f"\n{made.score:g} of {most:g} points on the public cases. Grading adds unseen ones.")
    print(f"Packed {', '.join(made.names)}.")
    for warning in made.warnings:
        print(f"Warning: {warning}")
    print(f"Upload this file: {upload}")
