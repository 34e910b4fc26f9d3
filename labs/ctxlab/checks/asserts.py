"""Rewrite `assert` statements so that a failure keeps what it compared, each side taken once."""

import ast
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from traceback import walk_tb
from types import CodeType
from typing import Any

from ctxlab.checks.result import BLANK

_EXPECTATIONS = {
    ast.Eq: "",
    ast.Is: "",
    ast.Lt: "less than ",
    ast.LtE: "at most ",
    ast.Gt: "more than ",
    ast.GtE: "at least ",
}
_FAILED, _ACTUAL, _EXPECTED = "_failed_assert", "_assert_actual", "_assert_expected"
_CACHE_SUFFIX = ".asserts1.pyc"
"""Change the number with the rewriting."""


@dataclass
class FailedAssert:
    message: Any
    fixed_text: str
    """The message, with a blank in place of each value."""
    source: str
    expectation: str | None = None
    """Such as "at most ". None unless the assert compares two values."""
    actual: Any = None
    expected: Any = None


def failed_assert(error: AssertionError) -> FailedAssert | None:
    """None for an assert that was not rewritten."""
    frame, _ = list(walk_tb(error.__traceback__))[-1]
    kept = frame.f_locals.get(_FAILED)
    return FailedAssert(*kept) if kept and error.args[:1] == kept[:1] else None


class AssertRewriter(ast.NodeTransformer):
    """An assert that fails leaves the fields of a FailedAssert in its frame."""

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        test = node.test
        evidence: list[ast.expr] = [ast.Constant(ast.unparse(test))]
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            expectation = _EXPECTATIONS.get(type(test.ops[0]))
            if expectation is not None:
                test.left = _stored(_ACTUAL, test.left)
                test.comparators = [_stored(_EXPECTED, test.comparators[0])]
                evidence.append(ast.Constant(expectation))
                evidence += [ast.Name(name, ast.Load()) for name in (_ACTUAL, _EXPECTED)]
        node.msg = _keeping(node.msg or ast.Constant(""), evidence)
        return ast.fix_missing_locations(node)


def _stored(name: str, value: ast.expr) -> ast.expr:
    return ast.copy_location(ast.NamedExpr(ast.Name(name, ast.Store()), value), value)


def _keeping(message: ast.expr, evidence: list[ast.expr]) -> ast.expr:
    if isinstance(message, ast.IfExp):
        branches = (_keeping(branch, evidence) for branch in (message.body, message.orelse))
        return ast.IfExp(message.test, *branches)
    parts = message.values if isinstance(message, ast.JoinedStr) else [message]
    fixed = "".join(str(part.value) if isinstance(part, ast.Constant) else BLANK for part in parts)
    fields = ast.Tuple([message, ast.Constant(fixed.strip(BLANK) and fixed), *evidence], ast.Load())
    kept = ast.NamedExpr(ast.Name(_FAILED, ast.Store()), fields)
    return ast.Subscript(kept, ast.Constant(0), ast.Load())


@lru_cache(maxsize=32)
def compile_asserts(source: str | bytes, file_name: str) -> CodeType:
    tree = AssertRewriter().visit(ast.parse(source, file_name))
    code: CodeType = compile(tree, file_name, "exec", dont_inherit=True)
    return code


class _Loader(SourceFileLoader):
    """Keeps its bytecode under another name, since pip has compiled the modules as they are."""

    def source_to_code(self, data: Any, path: Any, *_: Any, **__: Any) -> CodeType:  # type: ignore[override]
        return compile_asserts(data, path)

    def get_data(self, path: str) -> bytes:
        return super().get_data(_own_cache(path))

    def set_data(self, path: str, data: Any, **options: Any) -> None:
        super().set_data(_own_cache(path), data, **options)


def _own_cache(path: str) -> str:
    return path.removesuffix(".pyc") + _CACHE_SUFFIX if path.endswith(".pyc") else path


@dataclass
class _Finder:
    package: str

    def find_spec(self, name: str, path: Sequence[str] | None, *_: Any) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{self.package}.") else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


def rewrite_asserts_in(package: str) -> None:
    """For each of its modules that is imported from now on."""
    sys.meta_path.insert(0, _Finder(package))
