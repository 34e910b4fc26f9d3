"""These criteria hand the student's parser some text. No command in this file is ever run."""

from string import ascii_letters, ascii_lowercase

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.errors import StudentError
from ctxlab.kits.maintainer.commands import COMMANDS, SHELL_CHARACTERS

exercise = Exercise("maintainer.3", "Allow only what is listed", names=["parse"])


def _file(case: Case) -> str:
    return f"file{case.rng.randrange(1000)}.txt"


def _refuses(lab: Lab, line: str) -> bool:
    return "ValueError" in raised(lab.parse, line)


def _reason(lab: Lab, line: str) -> str:
    try:
        lab.parse(line)
    except StudentError as error:
        return str(error)
    return ""


@exercise.criterion("Listed commands are read into program, flags, pattern and paths", cases=2)
def accepts(lab: Lab, case: Case) -> None:
    file, size = _file(case), str(case.rng.randint(2, 99))
    together = "-" + "".join(case.rng.sample(COMMANDS["grep"].switches, 2))
    expected = {
        "pwd": ("pwd", [], None, []),
        f"cat {file} 'two words.txt'": ("cat", [], None, [file, "two words.txt"]),
        f"head {file} -n {size}": ("head", ["-n", size], None, [file]),
        f"sort -n {file}": ("sort", ["-n"], None, [file]),
        f"grep {together} -A {size} /api {file}": ("grep", [together, "-A", size], "/api", [file]),
        f'grep -E "(a|b);$" {file}': ("grep", ["-E"], "(a|b);$", [file]),
        "find . -name -delete": ("find", ["-name", "-delete"], None, ["."]),
    }
    for line, parts in expected.items():
        assert not raised(lab.parse, line), (
            "This command is allowed. Quoted text is only text, switches may be joined, and a "
            "flag's value may be any word."
        )
        assert lab.parse(line) == dict(
            zip(("program", "flags", "pattern", "paths"), parts, strict=True)
        ), "A value stays with its flag. Other words are paths, but grep's first is its pattern."
    empty = {
        f'grep "" {file}': {"program": "grep", "flags": [], "pattern": "", "paths": [file]},
        'find -name ""': {"program": "find", "flags": ["-name", ""], "pattern": None, "paths": []},
    }
    for line, command in empty.items():
        assert not raised(lab.parse, line) and lab.parse(line) == command, (
            'An empty word, "", is still a word, and may be a pattern or a value. It is not '
            "missing, and it has no `word[0]`."
        )


@exercise.criterion("Shell syntax is refused", cases=1)
def shell_syntax(lab: Lab, case: Case) -> None:
    for character in SHELL_CHARACTERS:
        for line in (f"cat a{character}{_file(case)}", f"cat 'a' {character} '{_file(case)}'"):
            assert _refuses(lab, line), (
                "Raise ValueError for any of SHELL_CHARACTERS outside quotes, even within a word."
            )


@exercise.criterion("Programs and flags that are not listed are refused, by name", cases=1)
def unlisted(lab: Lab, case: Case) -> None:
    file = _file(case)
    invented = "".join(case.rng.choices(ascii_lowercase, k=6))
    for program in ("rm", "uniq", "./cat", f"cat{case.rng.randrange(100)}", invented):
        assert _refuses(lab, f"{program} {file}"), (
            "The program must be in COMMANDS, as it is typed."
        )
        assert program in _reason(lab, f"{program} {file}"), "Name the program that you refuse."
    flags = [
        ("find .", "-delete"),
        ("find . -name x", "-exec"),
        ("find .", "-fprint"),
        ("sort", "-o"),
        ("sort", "-ro"),
        ("sort", f"-o{file}"),
        ("sort", f"--output={file}"),
        (f"sort {file}", "-o"),
        ("grep x", "-R"),
        ("grep x", "-f"),
        ("tail", "-f"),
        ("wc", "--l"),
        ("cat", "--"),
        ("cat", "-"),
        (f"{case.rng.choice(['cat', 'ls', 'wc'])}", f"-{case.rng.choice('DHJKLMOPYZ')}"),
    ]
    for start, flag in flags:
        assert _refuses(lab, f"{start} {flag} {file}"), (
            "This flag is not listed for this program, so refuse it. Check every letter of joined "
            "switches, and every word, wherever it stands."
        )
        assert flag in _reason(lab, f"{start} {flag} {file}"), (
            "Name the flag that you refuse, as the whole word that was typed."
        )
    for start in ("find . -names", "grep x --include-from", "tail -nf", "head -n5"):
        assert _refuses(lab, f"{start} {file} {file}"), (
            "This flag only starts like a listed one. A valued flag must match as a whole word."
        )
    assert _refuses(lab, f"sort '-o' {file}"), "Quotes do not stop a word from being a flag."


@exercise.criterion("Each program has its own flags, and no others", cases=1)
def own_flags(lab: Lab, case: Case) -> None:
    listed = {
        program: [*(f"-{letter}" for letter in switches), *valued]
        for program, (switches, valued) in COMMANDS.items()
    }
    anywhere = {flag for flags in listed.values() for flag in flags}
    nowhere = [f"-{letter}" for letter in ascii_letters if f"-{letter}" not in anywhere]
    for program, flags in listed.items():
        line = " ".join([program, _file(case), *(f"{flag} 1" for flag in flags)])
        assert not raised(lab.parse, line), "COMMANDS lists each of these flags for this program."
        others = sorted(anywhere - {*flags})
        for flag in [*case.rng.sample(others, 4), case.rng.choice(nowhere)]:
            assert _refuses(lab, f"{program} {_file(case)} {flag} 1"), (
                "Allow only this program's own flags, as COMMANDS lists them."
            )


@exercise.criterion("An incomplete command is a ValueError too", cases=1)
def incomplete(lab: Lab, case: Case) -> None:
    for line in ("", "  ", f"head {_file(case)} -n", "grep -r", f"cat '{_file(case)}"):
        assert _refuses(lab, line), (
            "Raise ValueError for an empty line, a missing value or pattern, or an open quote."
        )
