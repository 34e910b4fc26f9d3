"""Something unusual about a submission, and the points that it may have cost."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass
class Note:
    """It holds a mark back only if one of the parts that it names has earned nothing."""

    text: str
    exercises: Collection[str] = ()
    """The ids of those that may have failed because of it."""
    answers: bool = False
    """Whether it may be why a written answer is empty."""
    work: str = ""
    """What was not graded, where that is text."""
