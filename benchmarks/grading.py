"""Grade one class both ways: stock nbgrader with its feedback, and `ctxgrade run`.

Run: python -m benchmarks.grading [UNIT ...] [--students 30] [--stock 5] [--scale]

Stock nbgrader runs each notebook in a kernel, with its defaults but for the two settings that it
needs to give right marks. It runs the public cases only, and unconfined; ours adds the hidden ones.
It takes one student at a time, so it is timed on the first `--stock` of them, and all but its
start-up is scaled to the class. `--scale` compares ours on ten times as many students instead.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

import psutil

from ctxgrade.classroom.folder import create
from ctxgrade.isolation.libc import adopt_orphans
from ctxlab.core.course import SOLUTIONS, STARTER, find_unit, units
from tests.grader.support import environment, grades, hand_in, notebook
from tests.support import ROOT
from tests.wrong import as_a_student_s, wrong_solutions

STOCK_CONFIG = """
c = get_config()
c.Autograde.exclude_overwriting = {{{name!r}: {modules!r}}}
c.Execute.timeout = 600
"""


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0
    megabytes: float = 0


def measure(root, *commands, memory=False):
    """CPU time is that of every descendant. Memory is the peak of their proportional set sizes."""
    adopt_orphans()
    cost, before, start = Cost(), os.times(), time.perf_counter()
    for words in commands:
        with tempfile.TemporaryFile("w+") as log:
            arguments = [sys.executable, "-m", *words.split()]
            child = subprocess.Popen(arguments, cwd=root, env=environment(), stdout=log, stderr=log)
            while memory and child.poll() is None:
                with contextlib.suppress(psutil.Error):
                    family = psutil.Process().children(recursive=True)
                    used = sum(member.memory_full_info().pss for member in family)
                    cost.megabytes = max(cost.megabytes, used / 2**20)
                time.sleep(0.5)
            if child.wait():
                log.seek(0)
                sys.exit(log.read())
    cost.wall = time.perf_counter() - start
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    cost.cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return cost


def submissions(unit):
    """In each ten: two references, two independent answers, five mistakes and one starter."""
    name, wrong = f"{unit.stem}.py", list(wrong_solutions(unit.name))
    Random(0).shuffle(wrong)
    # Every thirty students make the same fifteen mistakes, so that sizes compare.
    mistakes = cycle(wrong[:15])
    right = [folder / name for folder in (SOLUTIONS, ROOT / "tests/independent")]
    for kind in cycle([right[0], right[1], None, None, STARTER / name, *right, None, None, None]):
        with tempfile.TemporaryDirectory() as scratch:
            if kind is None:
                next(mistakes).write(Path(scratch))
            path = kind or Path(scratch, name)
            yield as_a_student_s(path if path.exists() else right[0])


def our_class(root, unit, students):
    create(root)
    measure(root, f"nbgrader generate_assignment {unit.name}")
    for number, source in enumerate(islice(submissions(unit), students)):
        files = {
            f"{unit.stem}.py": f"{source}\n# {number}\n",
            unit.notebook.name: notebook(f"Answer {number}.", unit=unit.name),
        }
        hand_in(root, f"student{number:03}", files, unit.name)
    return root


def auto_marks(root):
    """Without the flags that ask for a review, which only ctxgrade sets."""
    return {
        student: {cell: marks[0] for cell, marks in cells.items()}
        for student, cells in grades(root).items()
    }


def compare(folder, unit, options):
    students, sample, name = options.students, min(options.stock, options.students), unit.name
    ours, stock = our_class(folder / "ours", unit, students), folder / "stock"
    for part in (ours / "source", *sorted(ours.glob("submitted/*"))[:sample]):
        shutil.copytree(part, stock / part.relative_to(ours))
    modules = [path.name for path in STARTER.glob("*.py")]
    (stock / "nbgrader_config.py").write_text(STOCK_CONFIG.format(name=name, modules=modules))
    measure(stock, f"nbgrader generate_assignment {name}")

    fast = measure(ours, f"ctxgrade run . {name}")
    commands = f"nbgrader autograde {name}", f"nbgrader generate_feedback {name}"
    timed = measure(stock, *commands)
    # Everybody has been graded, so this time it only starts.
    start, more = measure(stock, *commands), students / sample
    wall, cpu = (a + (b - a) * more for a, b in ((start.wall, timed.wall), (start.cpu, timed.cpu)))
    again = measure(ours, f"ctxgrade run . {name}")
    marks = auto_marks(ours)
    differing = [student for student, found in auto_marks(stock).items() if found != marks[student]]
    print(f"{name}, {students} submissions, {len(os.sched_getaffinity(0))} cores")
    print(f"  stock nbgrader: {wall:.1f} s wall, {cpu:.1f} s CPU, from {sample} submissions")
    print(f"  ctxgrade run:   {fast.wall:.1f} s wall, {fast.cpu:.1f} s CPU")
    print(f"  ratio: {wall / fast.wall:.1f}x wall, {cpu / fast.cpu:.1f}x CPU")
    print(f"  again, unchanged: {again.wall:.1f} s")
    print(f"  marks differ for: {', '.join(differing) or 'nobody'}", flush=True)


def scale(folder, unit, options):
    costs = []
    for size in (options.students, 10 * options.students):
        root = our_class(folder / str(size), unit, size)
        costs.append(cost := measure(root, f"ctxgrade run . {unit.name}", memory=True))
        print(
            f"{unit.name}, {size} submissions: {cost.wall:.1f} s wall, {cost.cpu:.1f} s CPU, "
            f"{cost.megabytes:.0f} MB"
        )
    small, large = costs
    print(f"  ratio: {large.wall / small.wall:.1f}x wall, {large.cpu / small.cpu:.1f}x CPU")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("units", nargs="*", default=[unit.name for unit in units()])
    parser.add_argument("--students", type=int, default=30)
    parser.add_argument("--stock", type=int, default=5)
    parser.add_argument("--scale", action="store_true")
    options = parser.parse_args()
    # An installed package is compiled.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in options.units:
        with tempfile.TemporaryDirectory() as folder:
            (scale if options.scale else compare)(Path(folder), find_unit(name), options)


if __name__ == "__main__":
    main()
