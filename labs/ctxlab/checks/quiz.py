"""The form of a quiz. Each day keeps its questions in `exercises/<day>/quiz.toml`."""

from dataclasses import dataclass
from random import Random

from ctxlab.checks.exercise import unit_data


@dataclass(frozen=True)
class Question:
    text: str
    answers: dict[str, str]
    """Each answer with the reason that it is right or wrong. The right one comes first."""

    @property
    def right(self) -> str:
        return next(iter(self.answers))

    @property
    def shuffled(self) -> list[str]:
        return Random(self.text + self.right).sample(list(self.answers), len(self.answers))


def questions_of(day: str) -> list[Question]:
    return [Question(**question) for question in unit_data(day, "quiz.toml")["questions"]]
