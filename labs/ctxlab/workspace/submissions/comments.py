"""Tell a written answer that was typed into a module from an ordinary comment on the code."""

import re
from collections.abc import Container
from textwrap import dedent

from ctxlab.workspace.common.cells import text_size
from ctxlab.workspace.common.definitions import parse

_PASSAGE = re.compile(
    r"(?P<comments>(?:^[ \t]*#.*\n?)+)"
    r"""|^(?P<before>[^\n#"']*)(?P<quotes>"{3}|'{3})(?P<string>(?s:.*?))(?P=quotes)\n?"""
    r"""|^\w*(?i:answer)\w* *= *[("'].*\n?""",
    re.MULTILINE,
)
_LABEL = re.compile(
    r"(?im)^[^\w\n]*(?:q ?\d|(?:my[ _])?(?:written|question|answer)s?(?:[ _]?\d|:|$)"
    r"|第 ?[\d一二三] ?题|(?:问题|答案|回答|答) ?[\d一二三:：])"
)
_SENTENCE, _PARAGRAPH = 30, 200
"""In bytes."""


def possible_answers(source: str, given: Container[str]) -> list[str]:
    """The student's own prose, where it is labelled, stands apart from the code, or is long.

    `given` holds the starter's lines, stripped.
    """
    source, found = source.replace("\r\n", "\n"), []
    for passage in _PASSAGE.finditer(source):
        lines = [line for line in passage[0].splitlines() if line.strip() not in given]
        text = "\n".join(re.sub(r"""^[ \t]*#+ ?|"{3}|'{3}""", "", line) for line in lines)
        size, is_labelled = text_size(text.strip()), _LABEL.search(text) is not None
        if passage["comments"]:
            after = source[passage.end() : passage.end() + 1]
            stands_apart = passage[0].startswith("#") and after in ("", "\n")
            is_prose = size >= (_SENTENCE if stands_apart else _PARAGRAPH) and not _is_code(text)
        else:
            # A function's docstring is indented, and a prompt is assigned to a name.
            is_attached = source[max(0, passage.start() - 2) : passage.start()].strip()
            is_prose = passage["before"] == "" and size >= (
                _PARAGRAPH if is_attached else _SENTENCE
            )
        if is_labelled or is_prose:
            found.append("\n".join(lines))
    return found


def _is_code(text: str) -> bool:
    """Prose in a script without spaces may parse as one long name."""
    return "(" in text and parse(dedent(text)) is not None
