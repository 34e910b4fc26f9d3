"""Make the starter modules from the solutions: `python -m ctxgrade.starters`."""

from ctxlab.core.course import SOLUTIONS, STARTER
from ctxlab.errors import UserError
from ctxlab.workspace.common.editions import stamped
from ctxlab.workspace.common.files import write_whole

BEGIN, END, NAIVE = "### BEGIN SOLUTION", "### END SOLUTION", "### STARTER:"


def strip_solutions(source: str) -> str:
    """A module without its answers, and with the stamp of its edition.

    A region's `### STARTER: code` lines become its body. Without any, an indented region raises
    NotImplementedError, and one at the margin, which holds helpers, is left out.
    """
    kept: list[str] = []
    naive: list[str] | None = None
    indent = ""
    for number, line in enumerate(source.splitlines(), 1):
        marker = line.strip()
        if marker in (BEGIN, END) and (naive is None) != (marker == BEGIN):
            raise UserError(f"line {number}: {marker} is out of place")
        if marker == BEGIN:
            naive, indent = [], line.partition("#")[0]
        elif naive is None:
            if line or kept[-2:] != ["", ""]:
                kept.append(line)
        elif marker == END:
            unwritten = ["# YOUR CODE HERE", "raise NotImplementedError"] if indent else []
            kept += [indent + code if code else "" for code in naive or unwritten]
            naive = None
        elif marker.startswith(NAIVE):
            naive.append(marker.removeprefix(NAIVE).removeprefix(" "))
    if naive is not None:
        raise UserError(f"{BEGIN} has no {END}")
    return stamped("\n".join(kept).rstrip() + "\n")


def main() -> None:
    """A solution gets the edition's stamp too, as does agent.py, which has no solution."""
    write_whole(STARTER / "agent.py", stamped((STARTER / "agent.py").read_text(encoding="utf-8")))
    for solution in sorted(SOLUTIONS.glob("*.py")):
        source = solution.read_text(encoding="utf-8")
        write_whole(STARTER / solution.name, strip_solutions(source))
        write_whole(solution, stamped(source))


if __name__ == "__main__":
    main()
