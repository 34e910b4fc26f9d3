"""Which edition of the course a student's files were written for.

A module says so in its first line, and a notebook in its metadata. The files of editions 1 and 2
do not, so they are recognised by the digests in `releases.json`.
"""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ctxlab.core.course import EDITION
from ctxlab.workspace.common.cells import read_cells, source_of, text_digest

RELEASES = Path(__file__).with_name("releases.json")

_STAMP = re.compile(r"^# ctxlab edition (\d{1,4})\b.*\n?", re.MULTILINE)
_MIN_LINE_LENGTH = 60
"""A shorter line could be anybody's."""
_MIN_MATCHES = 3


@dataclass
class Release:
    """Digests of all that an edition gave to students."""

    starters: set[str]
    lines: set[str]
    """Of the starters."""
    cells: set[str]


@cache
def releases() -> dict[int, Release]:
    return {
        int(edition): Release(**{name: set(digests.split()) for name, digests in facts.items()})
        for edition, facts in json.loads(RELEASES.read_bytes()).items()
    }


def is_released_cell(source: str) -> bool:
    digest = text_digest(source)
    return any(digest in release.cells for release in releases().values())


def line_digests(source: str) -> set[str]:
    lines = (line.strip() for line in source.splitlines())
    return {text_digest(line)[:8] for line in lines if len(line) >= _MIN_LINE_LENGTH}


def stamped(source: str) -> str:
    """With this edition's stamp. Code without a docstring is no module of the course's."""
    source = _STAMP.sub("", source)
    stamp = (
        f"# ctxlab edition {EDITION}. Keep this line: it tells the grader what you were asked.\n"
    )
    return stamp + source if source.startswith('"""') else source


def other_editions(
    edition: int, modules: Iterable[str], notebooks: Iterable[bytes], stated: Iterable[int]
) -> list[int]:
    """The editions that the work, or its manifests as `stated`, may be from if not `edition`."""
    sources = list(modules)
    # A notebook that is opened in `course/` has no stamp, and may be much like an earlier one.
    guess = not any(map(_STAMP.search, sources))
    possible = [
        *map(_of_module, sources),
        *(_of_notebook(notebook, guess) for notebook in notebooks),
        *({number} for number in stated),
    ]
    others = [editions for editions in possible if editions and edition not in editions]
    return sorted(set.intersection(*others) or set.union(*others)) if others else []


def _of_module(source: str) -> set[int]:
    if stamp := _STAMP.search(source):
        return {int(stamp[1])}
    return _best_matches(line_digests(source), lambda release: release.lines)


def _of_notebook(notebook: bytes, guess: bool) -> set[int]:
    match json.loads(notebook):
        case {"metadata": {"ctxlab": {"edition": int(edition)}}}:
            return {edition}
    cells = read_cells(notebook, "The notebook") if guess else []
    return _best_matches({text_digest(source_of(c)) for c in cells}, lambda release: release.cells)


def _best_matches(digests: set[str], known: Callable[[Release], set[str]]) -> set[int]:
    """Several, where the file did not change between editions."""
    counts = {edition: len(digests & known(release)) for edition, release in releases().items()}
    most = max(_MIN_MATCHES, *counts.values())
    return {edition for edition, count in counts.items() if count == most}
