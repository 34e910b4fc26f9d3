"""Have each release write a working folder, submissions and a marked class, for the tests to open.

Run it in a clone that has the releases' commits: python -m tests.stored.make
It also records how the files of those releases are recognised, in `releases.json`.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from zipfile import ZIP_STORED

from ctxlab.workspace.common import editions
from ctxlab.workspace.common.cells import grade_id, is_answer, read_cells, source_of, text_digest
from tests.grader.support import (
    MODULE,
    NOTEBOOK,
    edit_notebook,
    environment,
    mark_answers,
    new_cell,
    sql,
    write,
    zipped,
)

COMMITS = {1: "d865f4e", 2: "0cf60fa"}
UPLOAD = "day1_submission.zip"


class Release:
    def __init__(self, edition, scratch):
        self.code, self.out = scratch / COMMITS[edition], scratch / "stored" / str(edition)
        self.work, self.solved = self.out / "work", self.out / "solved"
        self.out.mkdir(parents=True)
        subprocess.run(["git", "archive", COMMITS[edition], "-o", scratch / "a.tar"], check=True)
        shutil.unpack_archive(scratch / "a.tar", self.code)

    def run(self, *words, cwd="."):
        env = environment(PYTHONPATH=f"{self.code / 'labs'}:{self.code / 'grader'}")
        subprocess.run([sys.executable, "-m", *words], cwd=self.out / cwd, env=env, check=True)

    def facts(self):
        """Of a folder that is still untouched."""
        starters = [path.read_text("utf-8") for path in self.work.glob("*.py")]
        notebooks = [read_cells(path.read_bytes(), path.name) for path in self.work.glob("*.ipynb")]
        found = {
            "starters": set(map(text_digest, starters)),
            "lines": editions.line_digests("\n".join(starters)),
            "cells": {text_digest(source_of(cell)) for cells in notebooks for cell in cells},
        }
        return {name: " ".join(sorted(digests)) for name, digests in found.items()}

    def solve_days_1_and_5(self):
        for name in (MODULE, "day5_cost.py", "capstone.py"):
            write(self.solved, {name: (self.code / "solutions" / name).read_bytes()})
        for name in (NOTEBOOK, "day5_cost.ipynb"):
            edit_notebook(Path(shutil.copy(self.work / name, self.solved)), answer)

    def do_most_of_day_1(self):
        module = (self.solved / MODULE).read_text("utf-8").replace("math.ceil(", "int(")
        write(self.work, {MODULE: f"{module}\n# A note of my own.\n"})
        shutil.copy(self.solved / NOTEBOOK, self.work)
        edit_notebook(
            self.work / NOTEBOOK, lambda _, cells: cells.insert(2, new_cell("code", "my_own = 1"))
        )
        self.run("ctxlab", "submit", "day1")
        # To keep the archive small.
        for path in [*self.work.glob("*.ipynb")]:
            if not path.name.startswith(("day1", "day2")):
                path.unlink()

    def mark_a_class(self, other):
        """Di and Ed hand in work from the `other` release."""
        root = self.out / "class"
        self.run("ctxgrade", "init", "class")
        for source in (root / "source").iterdir():
            if source.name not in ("day1", "day2", "day3"):
                shutil.rmtree(source)
        edited = root / "source" / "day2" / "day2_prompt.py"
        edited.write_text(f"# The instructor's note.\n{edited.read_text('utf-8')}", "utf-8")
        self.run("nbgrader", "generate_assignment", "day2", cwd="class")
        sent = {
            "Ada Obi_11": [self.work / UPLOAD],
            "Bo Li_12": [self.solved / MODULE, self.solved / NOTEBOOK],
            "Cy Roy_13": [self.work / NOTEBOOK],
            "Di Fox_14": [other.work / UPLOAD],
            "Ed Wu_15": [other.work / MODULE, other.work / NOTEBOOK],
        }
        files = {
            f"{student}_assignsubmission_file/{path.name}": path.read_bytes()
            for student, paths in sent.items()
            for path in paths
        }
        files["Bo Li_12_assignsubmission_file/chart.pdf"] = "%PDF"
        write(self.out, {"download.zip": zipped(files, ZIP_STORED)})
        self.run("ctxgrade", "run", "class", "day1", "download.zip")
        mark_answers(root, 1.5)
        sql(root, "update comment set manual_comment = 'Give a number.'")
        self.run("ctxgrade", "run", "class", "day1")
        self.run("ctxgrade", "export", "class")


def answer(_, cells):
    for cell in filter(is_answer, cells):
        cell["source"] = f"My answer to {grade_id(cell)}."


def without_owner(member):
    if "__pycache__" in member.name:
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


with tempfile.TemporaryDirectory() as folder:
    releases, facts = {edition: Release(edition, Path(folder)) for edition in COMMITS}, {}
    for edition, release in releases.items():
        release.run("ctxlab", "start", "--no-launch")
        facts[edition] = release.facts()
        release.solve_days_1_and_5()
        release.do_most_of_day_1()
    editions.RELEASES.write_text(json.dumps(facts, indent=1) + "\n")
    releases[1].mark_a_class(releases[2])
    releases[2].mark_a_class(releases[1])
    with tarfile.open(Path(__file__).with_name("releases.tar.xz"), "w:xz", preset=9) as archive:
        for release in releases.values():
            archive.add(release.out, release.out.name, filter=without_owner)
