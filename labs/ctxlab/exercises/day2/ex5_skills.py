import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.kits.day2.skills import SKILLS
from ctxlab.tokens import count_text

exercise = Exercise(
    "2.5", "Index skills, and load them on demand", names=["skill_index", "read_skill"]
)

LIMIT = 100
_WRITTEN = "---\nname: {name}\ndescription: >\n  {does}\n  {when}\n---\n\n{body}\n"


@dataclass
class _Library:
    """Some of the shop's skills, and two more that only this case has."""

    root: Path
    names: list[str]
    short: str
    description: str
    body: str
    reference: str
    wordy: str
    wordy_description: str


def _library(case: Case) -> _Library:
    root, rng = case.folder / "skills", case.rng
    copied = rng.sample(sorted(file.parent.name for file in SKILLS.glob("*/SKILL.md")), 2)
    for name in copied:
        shutil.copytree(SKILLS / name, root / name)
    product = rng.choice(["cushions", "gaiwans", "lanterns", "scarves", "trays"])
    short, wordy = f"repair-{product}", f"about-{product}"
    does, when = f"Books a repair for {product}.", f"Use within {rng.randint(2, 99)} weeks of sale."
    body = f"# Repairs\n\nQuote job {rng.randint(1000, 9999)}.\n\n---\n\nSee references/fees.md."
    reference = f"---\ncurrency: CNY\n---\n修补费：{rng.randint(100, 999)}元"
    batches = ["Covers batch {}.", "适用于第{}批瓷器。"][case.number % 2]
    long = " ".join(batches.format(rng.randint(100, 999)) for _ in range(40))
    files = {
        f"{short}/SKILL.md": _WRITTEN.format(name=short, does=does, when=when, body=body),
        f"{short}/references/fees.md": reference,
        f"{wordy}/SKILL.md": _WRITTEN.format(name=wordy, does=does, when=long, body="Ask Wen."),
        f"{short}-drafts/notes.md": "Not a skill.",
        f"{short}-drafts/old/SKILL.md": _WRITTEN.format(name="old", does=does, when="", body=""),
        "README.md": "The team's skills.",
        "../private/SKILL.md": _WRITTEN.format(name="private", does=does, when=when, body="Pay."),
    }
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content, encoding="utf-8")
    names = sorted([*copied, short, wordy])
    return _Library(root, names, short, f"{does} {when}", body, reference, wordy, f"{does} {long}")


def _index(lab: Lab, library: _Library) -> dict[str, str]:
    lines = lab.skill_index(library.root, lambda text: count_text(text)).splitlines()
    assert len(lines) == len(library.names), (
        "Give one line for each folder directly in `root` that has a SKILL.md. A description may "
        "run over several lines in its file, and the body stays out of the index."
    )
    assert [line.partition(": ")[0] for line in lines] == library.names, (
        'Write each line as "name: description", and sort them. The order of a folder differs '
        "from one machine to the next, and a new order is a new prefix."
    )
    return dict(zip(library.names, lines, strict=True))


@exercise.criterion("The index has one line for each skill, sorted, with its description", cases=2)
def lines(lab: Lab, case: Case) -> None:
    library = _library(case)
    line = _index(lab, library)[library.short].strip()
    assert line == f"{library.short}: {library.description}", (
        "A description that fits goes in whole. It is all that the model has to choose by."
    )


@exercise.criterion("No line is over 100 tokens, and a cut one says so", cases=2)
def limit(lab: Lab, case: Case) -> None:
    library = _library(case)
    index = _index(lab, library)
    longest, cut = max(map(count_text, index.values())), index[library.wordy]
    assert longest <= LIMIT, (
        "A line is over the limit. Measure the whole line with `count`, name and … included: "
        "characters are no guide, least of all in Chinese."
    )
    whole = f"{library.wordy}: {library.wordy_description}"
    assert cut.endswith("…") and whole.startswith(cut[:-1].rstrip()), (
        'Keep the beginning of a long line, and finish it with "…".'
    )
    assert count_text(cut) >= LIMIT // 2, "You cut too much. Leave at least 50 tokens to choose by."
    fits = f"{library.short}: {library.description}"
    exact = lab.skill_index(library.root, lambda w: count_text(w) * LIMIT // count_text(fits))
    assert fits in exact, (
        "By this `count`, a line is exactly 100 tokens. Cut only one that is over."
    )


@exercise.criterion("The body and each reference load only when asked for", cases=2)
def on_demand(lab: Lab, case: Case) -> None:
    library = _library(case)
    body = lab.read_skill(library.root, library.short).strip()
    assert library.reference not in body, "Do not load the references with the body."
    assert body == library.body, "Return the whole body, without the front matter."
    reference = lab.read_skill(library.root, library.short, "references/fees.md").strip()
    assert reference == library.reference, "Return the whole file at `path`, read as UTF-8."


@exercise.criterion("No name or path leaves the skill's folder", cases=1)
def confined(lab: Lab, case: Case) -> None:
    library = _library(case)
    root, name = library.root, library.short
    private = root.parent / "private" / "SKILL.md"

    def refused(skill: str, path: str) -> bool:
        return "ValueError" in raised(lab.read_skill, root, skill, path)

    assert refused(name, "../../private/SKILL.md"), (
        'Raise ValueError for a path that leads out of the skill\'s folder with "..".'
    )
    assert refused(name, str(private)), (
        "An absolute path got out: `folder / path` forgets the folder when `path` is absolute."
    )
    assert refused(name, f"../{name}-drafts/notes.md"), (
        "A file got through from a neighbouring folder whose name begins the same. It must be "
        "inside this skill's own folder, not only inside `root`. Compare paths, not strings."
    )
    assert refused("../private", "SKILL.md") and refused(f"{name}-drafts", "notes.md"), (
        "The name is the model's input too. Raise ValueError unless it is one of the skills."
    )
    assert refused(name, "references/missing.md") and refused(name, "references"), (
        "Raise ValueError for a path that is not a file, so that the model can try again."
    )
    link = root / name / "references" / "pay.md"
    with suppress(OSError):  # Windows lets only some users make a link.
        link.symlink_to(private)
    assert refused(name, "references/pay.md"), (
        "A link inside the folder led out of it. Call `.resolve()` before you compare."
    )
