"""What the grader's commands import, for the process that they are forked from."""

import gc
import importlib

from ctxlab.core.schemas import speed_up_import

speed_up_import()
for name in (
    *("pytest", "nbgrader.apps.nbgraderapp", "ctxgrade.cli", "ctxgrade.batch.run"),
    *("ctxgrade.export.files", "ctxgrade.nbgrader.autograde", "ctxgrade.nbgrader.formgrader"),
):
    importlib.import_module(name)
gc.freeze()
