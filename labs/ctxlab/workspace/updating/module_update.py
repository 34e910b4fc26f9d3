"""Add the exercises that a student's module lacks. Not one of their lines changes."""

import ast
import copy
import re

from ctxlab.seam.loader import bound_by
from ctxlab.workspace.common.assignment import Exercises
from ctxlab.workspace.common.definitions import as_text, methods_of, parse


def with_missing_exercises(
    theirs: bytes, starter: str, exercises: Exercises
) -> tuple[bytes, list[str]]:
    """The module, and the exercises that were added.

    A method comes with its class. It cannot be added to a class that the student has.
    """
    tree = parse(as_text(theirs))
    # Where it is not certain what they have defined, a stub could hide their work.
    if tree is None or "*" in (bound := _bound_names(tree)):
        return theirs, []
    statements = ast.parse(starter).body
    homes = {method.name: bound_by(s) for s in statements for method in methods_of(s)}
    homes |= {name: {name} for statement in statements for name in bound_by(statement)}
    needs = {e: {top for name in names for top in homes[name]} for e, names in exercises.items()}
    if not (missing := [exercise for exercise in exercises if needs[exercise] - bound]):
        return theirs, []
    wanted = {name for exercise in missing for name in needs[exercise]} - bound
    addition = f"\n\n{_definitions(starter, wanted, bound)}\n"
    addition = addition if theirs.endswith(b"\n") else f"\n{addition}"
    newline = "\r\n" if b"\r\n" in theirs else "\n"
    return theirs + addition.replace("\n", newline).encode(), missing


def _bound_names(tree: ast.Module) -> set[str]:
    blocks = (statement for statement in tree.body if isinstance(statement, ast.If | ast.Try))
    inner = [s for block in blocks for s in ast.walk(block) if isinstance(s, ast.stmt)]
    return {name for statement in (*tree.body, *inner) for name in bound_by(statement)}


def _definitions(starter: str, wanted: set[str], bound: set[str]) -> str:
    """The starter's imports, and its statements that define the `wanted` names or their helpers."""
    statements, lines = ast.parse(starter).body, starter.split("\n")
    comments_from = [0, *(statement.end_lineno or 0 for statement in statements)]
    chosen: set[int] = set()
    while more := {n for n, s in enumerate(statements) if bound_by(s) & wanted} - chosen:
        chosen |= more
        # Docstrings count, since that is where an unwritten exercise names its helpers.
        used = {w for n in more for w in re.findall(r"\w+", ast.unparse(statements[n]))}
        wanted |= used - bound
    imports, others = [], []
    for number, statement in enumerate(statements):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            needed = copy.copy(statement)
            needed.names = [a for a in statement.names if (a.asname or a.name) not in bound]
            imports += [ast.unparse(needed)] if needed.names else []
        elif number in chosen:
            others.append(
                "\n".join(lines[comments_from[number] : statement.end_lineno]).strip("\n")
            )
    return "\n\n\n".join(filter(None, ["\n".join(imports), *others]))
