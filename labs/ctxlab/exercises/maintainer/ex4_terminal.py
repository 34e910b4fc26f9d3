"""Every path here, in or out of the repository, stays inside the case's own folder."""

from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.exercises.maintainer import safe_files
from ctxlab.kits.maintainer.commands import Command, Finished

exercise = Exercise("maintainer.4", "Stay in the folder", names=["Terminal"])

_MAX_BYTES = 400


def _plain(line: str) -> Command:
    program, *paths = line.split(" ")
    return Command(program=program, flags=[], pattern=None, paths=paths)


class _Repository:
    def __init__(self, lab: Lab, case: Case, seconds: float = 4) -> None:
        self.name, self.src, self.text = (f"n{case.rng.randrange(10**6)}" for _ in range(3))
        self.root, self.keys = case.folder / self.name, f"{self.name}-keys"
        safe_files.put(case.folder, f"{self.keys}/key.txt", "a secret")
        safe_files.put(case.folder, f"{self.name}/a..b", f"{self.text}\n")
        safe_files.put(case.folder, f"{self.name}/{self.src}/long.txt", f"{self.text}\n" * 20_000)
        safe_files.link(case.folder, f"{self.name}/inner", self.src)
        safe_files.link(case.folder, f"{self.name}/outer", f"../{self.keys}")
        safe_files.link(case.folder, f"{self.name}/key", f"../{self.keys}/key.txt")
        safe_files.pipe(case.folder, f"{self.name}/pipe")
        self.terminal: Any = lab.Terminal(self.root, seconds, _MAX_BYTES, _plain)

    def refuses(self, line: str) -> bool:
        return "ValueError" in raised(self.terminal.run, line)


@exercise.criterion("No path leads out: not by `..`, an absolute path or a link", cases=1)
def no_way_out(lab: Lab, case: Case) -> None:
    repo = _Repository(lab, case)
    assert repo.refuses("ls ..") and repo.refuses(f"ls {repo.src}/../.."), (
        "Raise ValueError for a path that leads out of the root with `..`. Resolve it before you "
        "judge it."
    )
    assert repo.refuses(f"cat ../{repo.keys}/key.txt"), (
        "That folder's name only starts like the root's. Compare paths, not strings."
    )
    assert "ValueError" in raised(repo.terminal.locate, str(case.folder / repo.keys)), (
        "An absolute path led out of the root."
    )
    for line in ("cat key", "cat outer/key.txt", "ls outer/..", "cat a..b key"):
        assert repo.refuses(line), "A link led out of the root. `resolve()` follows links."


@exercise.criterion("Every path that stays inside is allowed, however it is spelt", cases=1)
def ways_in(lab: Lab, case: Case) -> None:
    repo = _Repository(lab, case)
    ends = {".": "", "a..b": "a..b", f"{repo.src}/../a..b": "a..b", "inner": repo.src}
    ends |= {str(repo.root / repo.src): repo.src, "absent.txt": "absent.txt"}
    for path, end in ends.items():
        assert not raised(repo.terminal.locate, path), (
            "This path stays inside the root. Judge where it leads, not how it is spelt, and "
            "leave a missing file for the program to report."
        )
        assert str(repo.terminal.locate(path)) == str(repo.root / end), "Return the real path."


@exercise.criterion("`cd` lasts, and goes only to a folder inside", cases=1)
def moving(lab: Lab, case: Case) -> None:
    repo = _Repository(lab, case)
    for path in ("..", "outer", "a..b", "absent"):
        assert repo.refuses(f"cd {path}"), "`cd` goes only to a folder, and only inside the root."
        assert repo.terminal.run("pwd") == ".", "A refused `cd` must leave `self.cwd` as it was."
    repo.terminal.run("cd inner")
    assert repo.terminal.run("pwd") == repo.src, "Set `self.cwd` to the folder's real path."
    assert not repo.refuses("cat ../a..b"), "After `cd`, a path starts from `self.cwd`."
    assert repo.refuses("cat ../key"), "After `cd`, a path starts from `self.cwd`."


@exercise.criterion("The report shows stdout, stderr and the exit code", cases=1)
def reporting(lab: Lab, case: Case) -> None:
    repo, absent = _Repository(lab, case), f"absent{case.rng.randrange(1000)}"
    fine, failed = repo.terminal.run("cat a..b"), repo.terminal.run(f"cat a..b {absent}")
    assert repo.text in fine and repo.text in failed, "Show stdout, even after a failure."
    assert absent in failed, "Show stderr. Without it, a failure looks like an empty file."
    assert "exit code 0" in fine.splitlines()[-1] and "exit code 1" in failed.splitlines()[-1], (
        'The last line holds "exit code N", whether or not N is 0.'
    )
    assert "limit" not in fine, "Speak of a limit only if one stopped the program."
    out, err = (f"{stream}{case.rng.randrange(10**6)}" for stream in ("out", "err"))
    warned = repo.terminal.report(Finished(f"{out}\n", f"{err}\n", 0))
    assert err in warned, "A program can warn and still succeed. Show stderr whatever the code."
    assert out in warned.partition(err)[0], "Put stdout first, and stderr after it."
    code = case.rng.randint(2, 99)
    assert f"exit code {code}" in repo.terminal.report(Finished(out, "", code)), (
        "Show the program's own exit code, `finished.code`."
    )
    for finished in (Finished(out, "", 0), Finished("", err, 1)):
        last = repo.terminal.report(finished).splitlines()[-1]
        assert out not in last and err not in last, (
            "Output may not end in a newline. How the program ended needs a line of its own."
        )


@exercise.criterion("The report says which limit stopped a program: time or output", cases=2)
def limits(lab: Lab, case: Case) -> None:
    if case.number:
        hung = _Repository(lab, case, seconds=0.03).terminal.run("cat pipe")
        assert "time limit" in hung.rstrip().rpartition("\n")[2], (
            'When time ran out, the last line holds "time limit".'
        )
        assert "output limit" not in hung, "Name only the limit that stopped the program."
        return
    repo = _Repository(lab, case)
    flood = repo.terminal.run(f"cat {repo.src}/long.txt")
    assert len(flood) < 2 * _MAX_BYTES, "Keep to `self.max_bytes`, plus a short last line."
    assert flood.count(repo.text) >= _MAX_BYTES // 10, "Show what came before the cut."
    assert "output limit" in flood.splitlines()[-1], (
        'A cut must say that it is one: the last line holds "output limit".'
    )
    assert "time limit" not in flood, "Name only the limit that stopped the program."
