"""A part of a report, which the terminal and the page both show."""

import re
from dataclasses import dataclass, field

# Control characters would drive a terminal, and half a surrogate pair cannot be written at all.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass
class Section:
    key: str
    title: str
    lines: list[str] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)
    """Its first row is the header."""
    text_columns: tuple[int, ...] = (0,)
    """The columns that hold text. The others hold numbers."""
    shares: list[float] = field(default_factory=list)
    """A bar for each row after the header, from 0 to 1."""

    def __post_init__(self) -> None:
        self.title = printable(self.title)
        self.lines = [printable(line, 500) for line in self.lines]
        self.table = [[printable(cell) for cell in row] for row in self.table]


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def printable(text: str, limit: int = 120) -> str:
    return _UNPRINTABLE.sub("?", text if len(text) <= limit else text[: limit - 3] + "...")
