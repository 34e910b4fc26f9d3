"""List what needs translating. With --update, bring the catalogue into line with the English.

Run: python -m tools.translations [--update]
"""

import ast
import re
from collections.abc import Iterator
from io import BytesIO

import typer
from babel.messages import Catalog, Message, pofile

from ctxlab.checks.exercise import exercises_of
from ctxlab.checks.quiz import questions_of
from ctxlab.core.course import COURSE, Unit, units
from ctxlab.core.language import CATALOGUE, LABEL, LINE
from ctxlab.figures.diagram import DIAGRAMS
from ctxlab.kits.day2 import rules_as_shown
from ctxlab.workspace.common.cells import is_answer, read_cells, source_of
from ctxlab.workspace.updating.folder import flat_notebook

Text = tuple[str | None, str]
"""Its context, which a line of a lesson does not have, and its English."""

_FENCED = re.compile(r"(?ms)^ *(```|~~~).*?^ *\1")


def _in_markdown(markdown: str) -> Iterator[Text]:
    for _, text in LINE.findall(_FENCED.sub("", markdown)):
        yield None, text


def _in_code(code: str) -> Iterator[Text]:
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(ast.Name("diagram"), [ast.Constant(str(name))]):
                svg = (DIAGRAMS / f"{name}.svg").read_text("utf-8")
                yield from ((f"diagram {name}", text) for text in LABEL.findall(svg))
            case ast.Call(ast.Name("predict"), [question, options]):
                texts = [ast.literal_eval(question), *ast.literal_eval(options)]
                yield from (("question", text) for text in texts)


def _in_unit(unit: Unit) -> Iterator[Text]:
    for cell in read_cells(flat_notebook(unit.notebook), unit.name):
        if not is_answer(cell):
            yield from (_in_code if cell["cell_type"] == "code" else _in_markdown)(source_of(cell))
    for exercise in exercises_of(unit.name):
        yield from (("hint", text) for text in exercise.hints)
    for question in questions_of(unit.name) if unit.name.startswith("day") else ():
        yield "question", question.text
        yield from (("question", text) for pair in question.answers.items() for text in pair)


def template() -> Catalog:
    """Every English text that has words in it, in the order of the course."""
    sources = {"glossary": _in_markdown((COURSE / "glossary.md").read_text("utf-8"))}
    sources |= {unit.name: _in_unit(unit) for unit in units() if not unit.is_elective}
    sources["handbook"] = (("rule", text) for text in rules_as_shown().values())
    found = Catalog()
    for place, texts in sources.items():
        for context, text in texts:
            if re.search(r"[A-Za-z]{2}", re.sub(r"`.*?`|<.*?>", "", text)):
                found.add(text, locations=[(place, None)], context=context)
    return found


def brought_up_to_date() -> Catalog:
    """Where the English has changed a little, the old translation is kept and marked fuzzy."""
    found = pofile.read_po(BytesIO(CATALOGUE.read_bytes()))
    found.update(template(), update_creation_date=False)
    return found


def missing(found: Catalog) -> list[Message]:
    return [message for message in found if message.id and (message.fuzzy or not message.string)]


def save(found: Catalog) -> None:
    for message in found:
        # Babel takes "10% of" for a format string.
        message.flags &= {"fuzzy"}
    pofile.write_po(content := BytesIO(), found, width=0, ignore_obsolete=True)
    CATALOGUE.write_bytes(content.getvalue())


def main(update: bool = False) -> None:
    found = brought_up_to_date()
    for message in missing(found):
        print(f"{message.locations[0][0]}, {message.context or 'lesson'}: {message.id}")
    print(f"{len(missing(found))} of {len(found)} texts need translating.")
    if update:
        save(found)


if __name__ == "__main__":
    typer.run(main)
