"""Take out of a notebook's cells what is meant for the marker alone."""

import re
from urllib.parse import quote

from ctxlab.workspace.common.cells import Cell, attachments_of, source_of


def _region(name: str) -> re.Pattern[str]:
    """A region that is never closed runs to the end of its cell."""
    return re.compile(rf"^.*BEGIN {name}.*\n?((?s:.*?))(?:^.*END {name}.*\n?|\Z)", re.MULTILINE)


_HIDDEN_TESTS, _MARK_SCHEME = _region("HIDDEN TESTS"), _region("MARK SCHEME")


def without_hidden_tests(source: str) -> str:
    return _HIDDEN_TESTS.sub("", source)


def mark_scheme(cell: Cell) -> str:
    return "\n\n".join(_MARK_SCHEME.findall(source_of(cell)))


def without_mark_scheme(cell: Cell) -> Cell:
    """Also without each pasted image that the remaining text does not show."""
    source = _MARK_SCHEME.sub("", source_of(cell))
    kept = {key: value for key, value in cell.items() if key != "attachments"} | {"source": source}
    images = {
        name: image
        for name, image in attachments_of(cell).items()
        if any(f"attachment:{form}" in source for form in (name, quote(name)))
    }
    return kept | {"attachments": images} if images else kept
