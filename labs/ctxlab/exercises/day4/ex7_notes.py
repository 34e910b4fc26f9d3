from functools import partial
from shutil import copyfile

from ctxlab.checks import Case, Exercise, Lab
from ctxlab.kits.day4.samples import order_id
from ctxlab.shop.agent import READ_NOTES, WRITE_NOTE, run_agent
from ctxlab.shop.catalogue import tools
from ctxlab.shop.stories import make_story

exercise = Exercise("4.7", "Write notes that outlive a reset", names=["write_note", "read_notes"])


@exercise.criterion("Each fact is a line, and a correction replaces only its own", cases=1)
def one_line_a_fact(lab: Lab, case: Case) -> None:
    path, first, second = case.folder / "notes", order_id(case.rng), order_id(case.rng)
    old, new, other = (f"{code}K" for code in case.rng.sample(range(1000, 9999), 3))
    writes = [
        (first, "door_code", old),
        (first, "gift_recipient", '李老师: "Li"'),
        (second, "door_code", other),
        (first, "door_code", new),
        (first, "door", "the blue one"),
    ]
    replies = [lab.write_note(path, *note) for note in writes]
    lines = lab.read_notes(path).splitlines()
    assert not any(old in line for line in lines), (
        "The old door code is still there, and the agent cannot tell which is right. A note "
        "replaces the one with the same entity and field."
    )
    assert sorted(lines) == sorted(f"{e} {field}: {value}" for e, field, value in writes[1:]), (
        'Give every current fact a line, "entity field: value". Two orders can each have a door '
        "code, and one order can have two fields."
    )
    assert all(0 < len(reply) <= 100 and other not in reply for reply in replies[3:]), (
        "Return a confirmation of 1 to 100 characters, since it goes into the history. Do not echo "
        "the other notes."
    )


@exercise.criterion("The notes live in the file, and having none is no error", cases=1)
def in_the_file(lab: Lab, case: Case) -> None:
    path, copy, order = case.folder / "notes", case.folder / "copy", order_id(case.rng)
    assert lab.read_notes(path).strip(), "There are no notes yet. Say so in words."
    lab.write_note(path, order, "status", "delivered")
    assert path.is_file(), (
        "There is no file at `path`. Write the notes to exactly that path: what a variable holds "
        "is lost when the process ends."
    )
    copyfile(path, copy)
    assert order in lab.read_notes(copy), "Read the notes from the file at `path`, every time."
    assert order not in lab.read_notes(case.folder / "other"), (
        "One conversation's notes show up in another's. Keep nothing outside the file."
    )


@exercise.criterion("With its history wiped after every turn, the agent finishes from its notes", 1)
def after_a_reset(lab: Lab, case: Case) -> None:
    story, path = make_story(case.seed, 5), case.folder / "notes"
    run = run_agent(
        story,
        tools=[*tools(*story.tool_names), WRITE_NOTE, READ_NOTES],
        handlers={name: partial(getattr(lab, name), path) for name in exercise.names},
        wipe_before=range(len(story.turns)),
        cache=False,
    )
    case.note = f"read its notes in {run.count('read_notes')} of {len(story.turns)} turns"
    detours = [str(step) for step in run.steps if step.kind in ("asked_again", "refetched")]
    assert run.passed and not detours, (
        f"The notes lacked a fact that the agent had written down: {detours or run.failures}"
    )
