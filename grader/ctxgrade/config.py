"""The settings that a class's nbgrader_config.py takes. Naming classes keeps it quick to load."""

import glob
from functools import cache
from typing import Any

from ctxlab.core.course import STARTER, units


def configure(c: Any) -> None:
    ours, stock = "ctxgrade.nbgrader.{}".format, "nbgrader.preprocessors.{}".format
    c.GenerateAssignment.preprocessors = [
        stock("IncludeHeaderFooter"),
        ours("generate.InstantiateOnReference"),
        *map(stock, ("LockCells", "ClearSolutions", "ClearOutput", "CheckCellMetadata")),
        ours("generate.RemoveMarkSchemes"),
        stock("ComputeChecksums"),
        ours("generate.SaveMaster"),
        *map(stock, ("ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums")),
        stock("CheckCellMetadata"),
    ]
    c.GenerateAssignment.exporter_class = ours("generate.ReleaseExporter")
    # Without this, `nbgrader collect` passes over a student's newer submission.
    c.ExchangeCollect.update = True
    c.Autograde.exporter_class = ours("autograde.ConfinedGrader")
    modules = [path.name for path in STARTER.glob("*.py")]
    c.Autograde.exclude_overwriting = {unit.name: modules for unit in units()}
    c.GenerateFeedback.exporter_class = ours("autograde.FeedbackExporter")
    c.HTMLExporter.preprocessors = [ours("formgrader.ShowModelAnswers")]
    c.ExportApp.plugin_class = "ctxgrade.export.plugin.HoldingExporter"
    root = c.CourseDirectory.get("root")
    if isinstance(root, str) and root != glob.escape(root):
        _escape_in_patterns(root)


@cache
def _escape_in_patterns(root: str) -> None:
    """nbgrader puts the class's path into glob patterns as it is, so `[2027]` matches nothing.

    It does so in a dozen places and has no setting for it. Its list of files to leave out of a
    release is one of them.
    """
    stock = glob.glob

    def escaped(pattern: Any, **options: Any) -> Any:
        if isinstance(pattern, str) and pattern.startswith(root):
            pattern = glob.escape(root) + pattern.removeprefix(root)
        return stock(pattern, **options)

    glob.glob = escaped  # type: ignore[assignment]
