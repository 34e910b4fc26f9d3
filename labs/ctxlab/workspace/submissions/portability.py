"""What runs on a student's computer, but will not under the grader."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ctxlab.workspace.common.definitions import as_text, imported_modules
from ctxlab.workspace.submissions.newer_syntax import OLDEST_PYTHON, newer_syntax

_POOL = re.compile(r"\bProcessPoolExecutor\b")
_ABSOLUTE_PATH = re.compile(r"""["']((?:~?/|[A-Za-z]:[\\/])[^"'\n]{3,200})["']""")


def portability_problems(code: dict[PurePosixPath, bytes]) -> Iterator[str]:
    """`code` is what will be handed in."""
    own = {part.removesuffix(".py") for path in code for part in path.parts}
    for path in (path for path in code if path.suffix == ".py"):
        source = as_text(code[path])
        modules = dict.fromkeys(name.partition(".")[0] for name in imported_modules(source))
        for name in modules:
            if name.isidentifier() and name not in own and _is_only_here(name):
                yield f"{path} imports {name}, which is not installed with the course."
        if "multiprocessing" in modules or _POOL.search(source):
            yield f"{path} uses a pool of processes, which grading does not allow. Use threads."
        if line := newer_syntax(source):
            oldest = ".".join(map(str, OLDEST_PYTHON))
            yield f"{path}, line {line}, does not work in Python {oldest}, which grading may use."
        for text in _ABSOLUTE_PATH.findall(source):
            if Path(text).expanduser().is_file() and not text.startswith("/dev/"):
                yield (
                    f"{path} names {text}, which only your computer has. Put the file beside "
                    "your module, and find it with Path(__file__).parent."
                )


def _is_only_here(module: str) -> bool:
    if module in sys.stdlib_module_names or module == "ctxlab" or find_spec(module) is None:
        return False
    providers = metadata.packages_distributions().get(module, [])
    return _course_packages().isdisjoint(map(canonicalize_name, providers))


@cache
def _course_packages() -> frozenset[str]:
    """Every distribution that installing the course brings, without its extras."""
    names = ["ctxlab"]
    for name in names:
        for installed in metadata.distributions(name=name):
            for requirement in map(Requirement, installed.requires or ()):
                applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
                if applies and canonicalize_name(requirement.name) not in names:
                    names.append(canonicalize_name(requirement.name))
    return frozenset(names)
