"""Load a module so that one broken definition costs only that definition."""

import __future__

import ast
import marshal
import sys
import warnings
from collections.abc import Callable, Container
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from ctxlab.seam.syntax import RAISE, Fault, without_syntax_errors


class BrokenDefinition(BaseException):
    """A function with a syntax error was called. No `except Exception` may hide that."""


def compile_module(path: Path, content: bytes) -> bytes:
    """Its top-level statements and its syntax errors, for `run_module`. None of it is run."""
    try:
        source, faults = without_syntax_errors(decode_source(content), path.name)
    except (SyntaxError, UnicodeError):
        source, faults = "", [Fault(f"{path.name} is not UTF-8 text. Save it again as UTF-8.", [])]
    statements, flags = [], 0
    with warnings.catch_warnings(action="ignore"):
        for node in ast.parse(source).body:
            parts = []
            for part in _apart(node):
                code = compile(ast.Module([part], []), path, "exec", flags, dont_inherit=True)
                flags |= code.co_flags & __future__.annotations.compiler_flag
                parts.append((sorted(bound_by(part)), code))
            is_plain_def = isinstance(node, ast.FunctionDef) and not node.decorator_list
            kind = "plain def" if is_plain_def else type(node).__name__
            statements.append((node.lineno, kind, parts))
    return marshal.dumps((statements, [*map(tuple, faults)]))


def _apart(node: ast.stmt) -> list[ast.stmt]:
    """An import for each name, so that one which is missing does not take the others with it."""
    if not isinstance(node, ast.ImportFrom):
        return [node]
    return [
        ast.copy_location(ast.ImportFrom(node.module, [a], node.level), node) for a in node.names
    ]


def run_module(
    path: Path, compiled: bytes, should_run: Callable[[int, bool], bool]
) -> tuple[ModuleType, list[Fault]]:
    """Run the statements, leaving out any that `should_run(line, is_import)` refuses."""
    module = sys.modules[path.stem] = ModuleType(path.stem)
    vars(module).update({"__file__": str(path), RAISE: _raise_broken})
    statements, syntax_errors = marshal.loads(compiled)
    faults = [Fault(*error) for error in syntax_errors]
    for line, kind, parts in statements:
        # Asking costs a round trip, and a plain `def` runs none of its body.
        if kind != "plain def" and not should_run(line, kind.startswith("Import")):
            continue
        for names, code in parts:
            try:
                exec(code, vars(module))
            except BrokenDefinition as error:
                faults.append(Fault(str(error), _forget(kind, names, module)))
            except (Exception, SystemExit) as error:
                problem = f"{path.name}, line {line}: {type(error).__name__}: {error}"
                faults.append(Fault(problem, _forget(kind, names, module)))
    return module, faults


def load(path: Path, skipped_lines: Container[int] = ()) -> ModuleType:
    """The module, in this process."""
    compiled = compile_module(path, path.read_bytes())
    return run_module(path, compiled, lambda line, _: line not in skipped_lines)[0]


def bound_by(statement: ast.stmt) -> set[str]:
    """The names that a top-level statement defines or imports."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _forget(kind: str, names: list[str], module: ModuleType) -> list[str]:
    """The names that a failed statement would have bound. No older definition may stand in."""
    if kind in ("plain def", "FunctionDef", "ClassDef", "Assign", "AnnAssign"):
        for name in names:
            vars(module).pop(name, None)
    return [] if "*" in names else names or [""]


def _raise_broken(problem: str) -> NoReturn:
    raise BrokenDefinition(problem)
