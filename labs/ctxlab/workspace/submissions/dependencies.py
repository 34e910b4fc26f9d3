"""The helpers and data files that a student's modules use."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath

from ctxlab.workspace.common.definitions import as_text, imported_modules
from ctxlab.workspace.common.files import FileEntry, Files

_STRING = re.compile(r"""(?<=["'])[^"'\n]{1,200}(?=["'])""")


def used_files(
    modules: Files, folder: Files, elsewhere: Callable[[str], FileEntry | None]
) -> Files:
    """The modules, and the files of their folder that they import or name, directly or not.

    `elsewhere` finds a file by name when the folder lacks it, as where an LMS has split it up.
    """
    by_name: dict[str, list[PurePosixPath]] = defaultdict(list)
    inside: dict[str, list[PurePosixPath]] = defaultdict(list)
    for path in folder:
        by_name[path.name].append(path)
        for parent in path.parents[:-1]:
            inside[str(parent)].append(path)
    used = dict(modules)
    queue = list(modules)
    for current in queue:
        source = as_text(used[current].read())
        # A check runs in an empty folder, so only `__file__` leads to the student's own.
        texts = dict.fromkeys(_STRING.findall(source) if "__file__" in source else ())
        named = [PurePosixPath(text.replace("\\", "/").strip("./")) for text in texts]
        roots = [PurePosixPath(), current.parent, *(p for p in named if str(p) in inside)]
        found: Files = {}
        for module in imported_modules(source):
            top = module.partition(".")[0]
            paths = list(_imported(top, roots, folder, inside)) if top else []
            found |= {path: folder[path] for path in paths}
            if top and not paths and (entry := elsewhere(f"{top}.py")):
                found[PurePosixPath(f"{top}.py")] = entry
        for path in named:
            depth = len(path.parts)
            matches = [p for p in by_name.get(path.name, ()) if p.parts[-depth:] == path.parts]
            found |= {match: folder[match] for match in matches}
            if path.suffix and not matches and (entry := elsewhere(path.name)):
                found[path] = entry
        for path in named:
            # A folder is taken whole only if none of its files is named.
            if found.keys().isdisjoint(whole := inside.get(str(path), [])):
                found |= {member: folder[member] for member in whole}
        for path in sorted(found.keys() - used.keys()):
            used[path] = found[path]
            queue += [path] if path.suffix == ".py" else []
    return used


def _imported(
    name: str, roots: Iterable[PurePosixPath], folder: Files, inside: dict[str, list[PurePosixPath]]
) -> Iterator[PurePosixPath]:
    for root in roots:
        if root / f"{name}.py" in folder:
            yield root / f"{name}.py"
        yield from (path for path in inside.get(str(root / name), ()) if path.suffix == ".py")
