"""What a student waits for: commands, the first cell, each check, each control, the whole notebook.

Run: python -m benchmarks.waiting [commands] [UNIT ...]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from ctxlab.checks import Setting, run_cell
from ctxlab.core.course import SOLUTIONS, find_unit, units
from ctxlab.shop.conversations import conversation
from tests.notebooks import cell_seconds, run_notebook

# Moves each slider and menu through up to eight values, timing the kernel's share of a redraw.
MOVE_EVERY_CONTROL = """
import json, time, ipywidgets
slowest = {}
for control in list(ipywidgets.widgets.widget._instances.values()):
    if isinstance(control, ipywidgets.SelectionSlider | ipywidgets.Dropdown):
        began, count = control.index, len(control.options)
        for index in [*range(count - 1, -1, -1 - count // 8), began]:
            start = time.perf_counter()
            control.index = index
            seconds = time.perf_counter() - start
            slowest[control.description] = max(seconds, slowest.get(control.description, 0))
print(json.dumps(slowest))
"""
COMMANDS = (
    "ctxlab --help",
    "ctxgrade --help",
    "ctxlab start --no-launch --solutions",
    "ctxlab hint 1.3",
    "ctxlab check 1.3",
    "ctxlab check day1",
    "ctxlab check",
    "ctxlab submit day1",
    "ctxlab profile",
    "ctxlab profile 40-turns.json",
    "ctxlab profile 400-turns.json",
    "ctxlab eval",
    "ctxlab eval --policy work/capstone.py",
    "ctxlab eval --policy work/capstone.py --runs 10",
    "ctxlab replay",
    "ctxlab replay 40-turns.json --policy work/capstone.py",
    "ctxlab replay 400-turns.json --policy work/capstone.py",
)


def median_seconds(action, *args, **kwargs):
    return statistics.median(
        timeit.repeat(lambda: action(*args, **kwargs), "gc.enable()", repeat=3, number=1)
    )


def listed(seconds_by_name):
    return ", ".join(f"{name} {seconds:.2f} s" for name, seconds in seconds_by_name.items())


def time_commands(folder):
    for turns in (40, 400):
        request = conversation("waiting", turns).request()
        (folder / f"{turns}-turns.json").write_text(json.dumps(request))
    for line in COMMANDS:
        command = [sys.executable, "-m", *line.split()]
        seconds = median_seconds(
            subprocess.run, command, cwd=folder, capture_output=True, check=True
        )
        print(f"{line}: {seconds:.2f} s", flush=True)


def time_unit(unit, folder):
    start = time.perf_counter()
    notebook = run_notebook(unit, folder, solutions=True, then=MOVE_EVERY_CONTROL)
    *cells, moving = cell_seconds(notebook)
    whole = time.perf_counter() - start - moving
    print(
        f"{unit.name}: first cell {cells[0]:.2f} s, slowest cell {max(cells):.2f} s, "
        f"whole notebook with kernel start {whole:.1f} s"
    )
    checks = {
        c.exercise: median_seconds(run_cell, c, Setting(SOLUTIONS)) for c in unit.graded_cells()
    }
    print("  warm checks:", listed(checks))
    print("  slowest redraws:", listed(json.loads(notebook.cells[-1].outputs[-1].text)), flush=True)


def main():
    for name in sys.argv[1:] or ["commands", *(unit.name for unit in units())]:
        with tempfile.TemporaryDirectory() as folder:
            if name == "commands":
                time_commands(Path(folder))
            else:
                time_unit(find_unit(name), Path(folder))


if __name__ == "__main__":
    main()
