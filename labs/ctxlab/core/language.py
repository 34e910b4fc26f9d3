"""The lessons in another language. English is the source, and stands in wherever it has changed.

A lesson is translated line by line, so its code and its structure always come from the English.
"""

import gettext
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ctxlab.core.course import COURSE, DEFAULT_WORK

if TYPE_CHECKING:
    from babel.messages import Catalog

Language = Literal["en", "zh"]

CHINESE = COURSE / "zh"
CATALOGUE, GUIDE = CHINESE / "messages.po", CHINESE / "guide.md"
COMPILED = Path(".ctxlab", "messages.mo")
"""In a working folder, for what a notebook shows as it runs: diagrams, questions and hints."""

LINE = re.compile(r"(?m)^([ >]*(?:#+ |- |\d+\. )?)(.*)")
"""A line of Markdown: the marks that give its structure, and its text."""
LABEL = re.compile(r'(?<=aria-label=")[^"]+|(?<=>)[^<>]+(?=</text>)')
"""A text in a diagram."""


@cache
def catalogue(language: Language) -> "Catalog":
    from babel.messages import Catalog, pofile

    return pofile.read_po(BytesIO(CATALOGUE.read_bytes())) if language == "zh" else Catalog()


def compiled(language: Language) -> bytes:
    from babel.messages.mofile import write_mo

    write_mo(content := BytesIO(), catalogue(language))
    return content.getvalue()


@cache
def _lesson_lines(language: Language) -> dict[str, str]:
    done = (m for m in catalogue(language) if m.id and m.string and not (m.fuzzy or m.context))
    return {str(message.id): str(message.string) for message in done}


@cache
def _english_lines() -> dict[str, str]:
    return {chinese: english for english, chinese in _lesson_lines("zh").items()}


def _replace_lines(markdown: str, lines: Mapping[str, str]) -> str:
    return LINE.sub(lambda line: line[1] + lines.get(line[2], line[2]), markdown)


def translated(markdown: str, language: Language) -> str:
    return _replace_lines(markdown, _lesson_lines(language))


def in_english(markdown: str) -> str:
    """With the lesson's own lines back in English, and the student's as they were."""
    return _replace_lines(markdown, _english_lines())


@lru_cache(maxsize=1)
def _parsed(content: bytes) -> gettext.GNUTranslations:
    """By content, since the folder's language may change under a running kernel."""
    return gettext.GNUTranslations(BytesIO(content))


def local(context: str, text: str) -> str:
    """The text in the language of the working folder."""
    for path in (COMPILED, DEFAULT_WORK / COMPILED):
        if path.is_file():
            return _parsed(path.read_bytes()).pgettext(context, text)
    return text
