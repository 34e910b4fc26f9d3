"""Grade one class both ways: stock nbgrader with its feedback, and `ctxgrade run`.

Run: python -m benchmarks.grading [UNIT ...] [--students 30] [--stock 5]

Stock nbgrader runs each notebook in a kernel, with its defaults but for the two settings that it
needs to give right marks. It runs the public cases only, and unconfined; ours adds the hidden ones.
It takes one student at a time, so it is timed on the first `--stock` of them, and all but its
start-up is scaled to the class.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from ctxgrade.classroom.folder import create
from ctxlab.core.course import SOLUTIONS, STARTER, find_unit, units
from tests.grader.support import environment, grades, hand_in, notebook
from tests.support import ROOT
from tests.wrong import as_a_student_s, wrong_solutions

INDEPENDENT = ROOT / "tests/independent"
STOCK_CONFIG = """
c = get_config()
c.Autograde.exclude_overwriting = {{{name!r}: {modules!r}}}
c.Execute.timeout = 600
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def measure(root, command):
    """CPU time is that of the whole process tree, and memory that of its largest process."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, shell=True, cwd=root, env=environment(), stdout=log, stderr=log
        )
        _, failed, used = os.wait4(child.pid, 0)
        if failed:
            log.seek(0)
            sys.exit(log.read())
    return Cost(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def submissions(unit):
    """In each ten: four right, of two authors, five with one mistake, and one untouched."""
    name, wrong = f"{unit.stem}.py", list(wrong_solutions(unit.name))
    Random(0).shuffle(wrong)
    # Every thirty students make the same fifteen mistakes, so that sizes compare.
    mistakes = cycle(wrong[:15])
    second = INDEPENDENT if (INDEPENDENT / name).exists() else SOLUTIONS
    for folder in cycle([SOLUTIONS, second, None, None, STARTER, SOLUTIONS, second, *[None] * 3]):
        with tempfile.TemporaryDirectory() as scratch:
            if folder is None:
                next(mistakes).write(Path(scratch))
            yield as_a_student_s(Path(folder or scratch, name))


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


def compare(folder, unit, students, sample):
    name = unit.name
    ours, stock = our_class(folder / "ours", unit, students), folder / "stock"
    for part in (ours / "source", *sorted(ours.glob("submitted/*"))[:sample]):
        shutil.copytree(part, stock / part.relative_to(ours))
    modules = [path.name for path in STARTER.glob("*.py")]
    (stock / "nbgrader_config.py").write_text(STOCK_CONFIG.format(name=name, modules=modules))
    measure(stock, f"nbgrader generate_assignment {name}")

    fast = measure(ours, f"ctxgrade run . {name}")
    both = f"nbgrader autograde {name} && nbgrader generate_feedback {name}"
    # The second time everybody has been graded, so it only starts.
    timed, start, more = measure(stock, both), measure(stock, both), students / sample
    wall, cpu = (a + (b - a) * more for a, b in ((start.wall, timed.wall), (start.cpu, timed.cpu)))
    again = measure(ours, f"ctxgrade run . {name}")
    marks = auto_marks(ours)
    differing = [student for student, found in auto_marks(stock).items() if found != marks[student]]
    print(f"{name}, {students} submissions, {len(os.sched_getaffinity(0))} cores")
    print(f"  stock nbgrader: {wall:.1f} s wall, {cpu:.1f} s CPU, from {sample} submissions")
    print(f"  ctxgrade run: {fast.wall:.1f} s wall, {fast.cpu:.1f} s CPU, {fast.megabytes:.0f} MB")
    print(f"  ratio: {wall / fast.wall:.1f}x wall, {cpu / fast.cpu:.1f}x CPU")
    print(f"  again, unchanged: {again.wall:.1f} s")
    print(f"  marks differ for: {', '.join(differing) or 'nobody'}", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("units", nargs="*", default=[unit.name for unit in units()])
    parser.add_argument("--students", type=int, default=30)
    parser.add_argument("--stock", type=int, default=5)
    options = parser.parse_args()
    # An installed package is compiled.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sample = min(options.stock, options.students)
    for name in options.units:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), find_unit(name), options.students, sample)


if __name__ == "__main__":
    main()
