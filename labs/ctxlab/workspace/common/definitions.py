"""What a module defines and imports. A student's module need not compile."""

import ast
import re
import warnings
from collections import defaultdict

from ctxlab.seam.loader import bound_by
from ctxlab.workspace.common.cells import text_digest

_IMPORT = re.compile(
    r"(?:^|[:;])[ \t]*(?:from +([\w.]+) +import\b|import +([\w., ]+?)[ \t]*(?=$|[#;\r]))", re.M
)


def as_text(source: bytes) -> str:
    return source.decode("utf-8-sig", "replace")


def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def defined_names(source: str) -> set[str]:
    """The functions, classes and methods."""
    return set(re.findall(r"(?m)^[ \t]*(?:async +)?(?:def|class) +(\w+)", source))


def imported_modules(source: str) -> list[str]:
    """Dotted names, from anywhere in the file."""
    listed = (first or others for first, others in _IMPORT.findall(source))
    names = (part.split()[0] for found in listed for part in found.split(",") if part.strip())
    return list(dict.fromkeys(names))


def methods_of(statement: ast.stmt) -> list[ast.FunctionDef]:
    body = statement.body if isinstance(statement, ast.ClassDef) else []
    return [inner for inner in body if isinstance(inner, ast.FunctionDef)]


def exercise_digests(source: str, exercises: dict[str, list[str]]) -> dict[str, str]:
    """A digest of the definitions that belong to each exercise. Empty after a syntax error."""
    tree, lines = parse(source), re.split(r"\r\n?|\n", source)
    if tree is None:
        return {}
    statements = [*tree.body, *(method for s in tree.body for method in methods_of(s))]
    texts = [(bound_by(s), "\n".join(lines[s.lineno - 1 : s.end_lineno])) for s in statements]
    return {
        exercise: text_digest("\n".join(text for bound, text in texts if bound & {*names}))
        for exercise, names in exercises.items()
    }


def is_needed_by(names: list[str], line: int, source: str) -> bool:
    """Whether the definitions of these names may rely on the top-level statement at this line."""
    if (tree := parse(source)) is None:
        return True
    functions = defined_names(source)
    changed_by: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in tree.body:
        for name in _may_change(statement, functions):
            changed_by[name].append(statement)
    used = ["*", *(part for name in names for part in name.split("."))]
    needed: set[ast.stmt] = set()
    for name in used:
        for statement in set(changed_by.pop(name, ())) - needed:
            needed.add(statement)
            used += _mentioned(statement)
    return any(statement.lineno == line for statement in needed)


def _may_change(statement: ast.stmt, functions: set[str]) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return bound_by(statement) | {method.name for method in methods_of(statement)}
    bound = {name for s in ast.walk(statement) if isinstance(s, ast.stmt) for name in bound_by(s)}
    if bound and isinstance(statement, ast.Assign | ast.AnnAssign):
        return bound
    # `TABLE.update(...)` binds no name, and changes one that it mentions.
    return bound | (_mentioned(statement) - functions)


def _mentioned(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
