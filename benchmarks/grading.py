"""Grade one class both ways: stock nbgrader with its feedback, and `ctxgrade run`.

Run: python -m benchmarks.grading [day1 ...] [--students 30] [--scale]

Stock nbgrader runs each notebook in a kernel, with its defaults but for the two settings that it
needs to give right marks. It runs the public cases only, and unconfined; ours adds the hidden ones.
`--scale` compares ours on ten times as many students instead.
"""

import argparse
import contextlib
import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random

import psutil

from ctxgrade.classroom.folder import Classroom, create
from ctxgrade.classroom.master import Master
from ctxgrade.marking.marker import Marker
from ctxlab.core.course import SOLUTIONS, STARTER, find_unit
from ctxlab.workspace.common.assignment import Assignment
from tests.grader.support import environment, grades, hand_in, notebook
from tests.wrong import wrong_solutions

STOCK_CONFIG = """
c = get_config()
c.Autograde.exclude_overwriting = {{{name!r}: {modules!r}}}
c.Execute.timeout = 600
"""
_ADOPT_ORPHANS = 36


@dataclass
class Cost:
    wall: float = 0
    cpu: float = 0
    megabytes: float = 0


def measure(root, *commands, memory=False):
    """CPU time is that of every descendant. Memory is the peak of their proportional set sizes."""
    ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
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


def fill_class(root, unit, students):
    """In each ten: four right, five with one mistake, and one untouched. No two files are alike."""
    modules = [f"{stem}.py" for stem in Assignment.of_unit(unit).modules]
    wrong = list(wrong_solutions(unit.name))
    Random(0).shuffle(wrong)
    for number in range(students):
        with tempfile.TemporaryDirectory() as scratch:
            source = STARTER if number % 10 == 9 else SOLUTIONS
            if 4 <= number % 10 < 9:
                # Every thirty students make the same fifteen mistakes, so that sizes compare.
                mistake = wrong[(number % 30 // 10 * 5 + number % 10 - 4) % len(wrong)]
                mistake.write(source := Path(scratch))
            files = {n: (source / n).read_bytes() + b"\n# %d\n" % number for n in modules}
        files[unit.notebook.name] = notebook(f"Answer {number}.", unit=unit.name)
        hand_in(root, f"student{number:03}", files, unit.name)


def our_class(root, unit, students):
    create(root)
    measure(root, f"nbgrader generate_assignment {unit.name}")
    fill_class(root, unit, students)
    return root


def seconds_in_checks(root, unit):
    """The checks alone, hidden cases and isolation included, warm and on one core."""
    classroom = Classroom(root)
    marker = Marker.for_class(classroom, Master.load(classroom.master_path(unit.name)), False)
    with contextlib.closing(marker):
        marker.prove()
        start = time.perf_counter()
        for folder in root.glob(f"submitted/*/{unit.name}"):
            marker.mark(folder)
        return time.perf_counter() - start


def auto_marks(root):
    """Without the flags that ask for a review, which only ctxgrade sets."""
    return {
        student: {cell: marks[0] for cell, marks in cells.items()}
        for student, cells in grades(root).items()
    }


def compare(folder, unit, students):
    ours, stock, name = our_class(folder / "ours", unit, students), folder / "stock", unit.name
    for part in ("source", "submitted"):
        shutil.copytree(ours / part, stock / part)
    modules = [path.name for path in STARTER.glob("*.py")]
    (stock / "nbgrader_config.py").write_text(STOCK_CONFIG.format(name=name, modules=modules))
    measure(stock, f"nbgrader generate_assignment {name}")

    fast = measure(ours, f"ctxgrade run . {name}")
    slow = measure(stock, f"nbgrader autograde {name}", f"nbgrader generate_feedback {name}")
    again = measure(ours, f"ctxgrade run . {name}")
    theirs = auto_marks(stock)
    differing = [student for student, marks in auto_marks(ours).items() if marks != theirs[student]]
    print(f"{name}, {students} submissions, {len(os.sched_getaffinity(0))} cores")
    print(f"  stock nbgrader: {slow.wall:.1f} s wall, {slow.cpu:.1f} s CPU")
    print(f"  ctxgrade run:   {fast.wall:.1f} s wall, {fast.cpu:.1f} s CPU")
    print(f"  ratio: {slow.wall / fast.wall:.1f}x wall, {slow.cpu / fast.cpu:.1f}x CPU")
    print(f"  inside the checks: {seconds_in_checks(ours, unit):.1f} s on one core")
    print(f"  again, unchanged: {again.wall:.1f} s")
    print(f"  marks differ for: {', '.join(differing) or 'nobody'}", flush=True)


def scale(folder, unit, students):
    costs = []
    for size in (students, 10 * students):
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
    parser.add_argument("units", nargs="*", default=[f"day{n}" for n in range(1, 6)])
    parser.add_argument("--students", type=int, default=30)
    parser.add_argument("--scale", action="store_true")
    options = parser.parse_args()
    for name in options.units:
        with tempfile.TemporaryDirectory() as folder:
            (scale if options.scale else compare)(Path(folder), find_unit(name), options.students)


if __name__ == "__main__":
    main()
