"""`ctxlab start`: prepare the working folder and open JupyterLab."""

import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ctxlab.core.course import DEFAULT_WORK
from ctxlab.core.language import Language
from ctxlab.errors import UserError

if TYPE_CHECKING:
    from ctxlab.workspace.updating.folder import Changes


def start(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Your folder.")] = DEFAULT_WORK,
    launch: Annotated[bool, typer.Option(help="Open JupyterLab, or only prepare.")] = True,
    solutions: Annotated[
        bool, typer.Option("--solutions", help="Fill a new folder with the reference solutions.")
    ] = False,
    language: Annotated[
        Language | None, typer.Option(help="The lessons' language. The folder remembers it.")
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Use a real model: a paid one, or a local one.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="The model for live mode.")] = None,
    cap: Annotated[
        float | None, typer.Option(min=0, help="Dollars a kernel may spend live. [default: 1]")
    ] = None,
) -> None:
    """Make a working folder, or bring yours up to date, and open it. Your work is always kept."""
    from ctxlab.live import is_live, require_key
    from ctxlab.workspace.lab.launch import last_unit, lay_out
    from ctxlab.workspace.updating.folder import prepare

    settings = {"MOCK": "0" if live else None, "CTXLAB_MODEL": model, "CTXLAB_CAP": cap}
    os.environ.update({name: str(value) for name, value in settings.items() if value is not None})
    if not is_live() and (model or cap is not None):
        raise UserError("--model and --cap are for live mode. Add --live.")
    if launch and is_live():
        require_key()

    print("\n  ".join(_summary(folder, prepare(folder, solutions, language))))
    if launch:
        unit = last_unit(folder)
        lay_out(folder, unit)
        mode = "LIVE" if is_live() else "mock"
        print(f"Opening {unit.name} in JupyterLab, in {mode} mode.", flush=True)
        raise typer.Exit(_run_jupyterlab(folder))


def _summary(folder: Path, changes: "Changes") -> Iterator[str]:
    yield f"{folder} is {'updated' if changes.backup else 'ready'}."
    for label, names in (
        ("Copied", changes.copied),
        ("Replaced, since you had written nothing there", changes.replaced),
        ("New lesson, with your answers and your own cells", changes.carried),
    ):
        if names:
            yield f"{label}: {', '.join(names) if len(names) < 4 else f'{len(names)} files'}"
    yield from changes.notes
    if changes.backup:
        yield f"The files as they were are in {changes.backup}"


def _run_jupyterlab(folder: Path) -> int:
    from ctxlab.workspace.lab.launch import server_command, server_environment

    with subprocess.Popen(server_command(), cwd=folder, env=server_environment(folder)) as server:
        # Ctrl-C reaches the server too, which asks before it stops.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: server.terminate())
        return server.wait()
