"""The student's module, as lesson cells use it."""

import os
from pathlib import Path

from IPython import get_ipython

from ctxlab.checks import Lab
from ctxlab.checks.exercise import exercises_of
from ctxlab.core.course import code_folder, find_unit
from ctxlab.core.markup import show
from ctxlab.notebook import usage
from ctxlab.notebook.cells import hooks
from ctxlab.notebook.mode import show_mode
from ctxlab.seam.session import Session

# A lesson may run the student's code on their own log, which is larger than any check's input.
_TIME_LIMIT = 15.0

# Beside the editor, JupyterLab's own margins would wrap nearly every example.
_STYLE = """<style>
.jp-OutputArea .jp-RenderedText pre { word-break: normal; }
.jp-MarkdownCell .jp-RenderedHTMLCommon pre { margin: 1em 0; }
.jp-MarkdownCell .jp-RenderedHTMLCommon pre code { font-size: var(--jp-code-font-size); }
.jp-MarkdownCell details { margin-bottom: 1em; }
</style>"""

_labs: dict[Path, Lab] = {}


def module_lab(unit: str) -> Lab:
    """The student's module for a unit, reloaded whenever it is saved."""
    found = find_unit(unit)
    hooks.lessons.add(found.notebook)
    path = code_folder(found.stem) / f"{found.stem}.py"
    exercises = exercises_of(found.name)

    def on_entered(functions: list[str], returned: bool) -> None:
        names = {name for function in functions for name in (function, *function.split("."))}
        if usage.active:
            usage.active[-1].add([e for e in exercises if names & {*e.names}], returned)

    if path not in _labs:
        session = Session(path, Path.cwd(), time_limit=_TIME_LIMIT)
        session.trace.on_entered = on_entered
        hooks.traces.append(session.trace)
        _labs[path] = Lab(session)
    return _labs[path]


def begin(unit: str) -> Lab:
    """Say which mode the notebook is in, and return the student's module for this unit."""
    lab = module_lab(unit)
    path = lab._session.path
    show_mode(f"Your code goes in `{path.parent.name}/{path.name}`. Save it and it takes effect.")
    show(_STYLE, "")
    # nbgrader must see every error as an error.
    if (shell := get_ipython()) and "NBGRADER_EXECUTION" not in os.environ:
        hooks.install(shell)
    return lab
