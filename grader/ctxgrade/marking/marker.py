"""Run a master's checks on one submission. Every way of grading comes through here."""

import re
import sys
from dataclasses import replace
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import ctxlab.exercises
from ctxgrade.classroom.folder import Classroom
from ctxgrade.classroom.master import Master
from ctxgrade.classroom.outcome import Outcome
from ctxgrade.classroom.private import without_hidden_tests
from ctxgrade.classroom.submitted import files_digest, handed_in
from ctxgrade.isolation.overwork import Overworked, limited_work
from ctxgrade.isolation.sandbox import GraderFault, Sandbox, obstacle
from ctxgrade.marking.doubts import edition_notes, on_everything, with_notes
from ctxgrade.marking.pools import read_pools
from ctxgrade.marking.verdicts import HIDDEN_TESTS, listings, notes_on, verdict_of
from ctxlab.checks import Result, Setting, run_cell
from ctxlab.checks.diagnosis import CheckerFault
from ctxlab.checks.exercise import find_exercise
from ctxlab.checks.result import Failure, Line
from ctxlab.core.course import EDITION, SOLUTIONS, STARTER, GradedCell, find_unit
from ctxlab.errors import UserError
from ctxlab.workspace.common.definitions import as_text, imported_modules
from ctxlab.workspace.common.editions import other_editions
from ctxlab.workspace.common.files import Unreadable, folder_entries, open_archives, write_tree
from ctxlab.workspace.submissions.contents import Ambiguous, Contents, read_contents, units_in
from ctxlab.workspace.submissions.unread import unread_work

_IMPORTS_SDK = re.compile(rb"(?m)^(?:import|from) anthropic\b")
_IMPORTED_LATE = {"code_mode": ["jsonschema"], "maintainer": ["filelock", "frontmatter"]}
"""What a unit's kit imports only when it is called."""


def libraries_of(master: Master) -> list[str]:
    """What the starters import, and so what most submissions will."""
    starters = [(STARTER / f"{stem}.py").read_bytes() for stem in master.asked.modules]
    names = {name for starter in starters for name in imported_modules(as_text(starter))}
    return sorted(names) + _IMPORTED_LATE.get(master.stem, [])


def hidden_seed(classroom: Classroom, master: Master) -> str:
    return classroom.derive(f"hidden cases of {master.stem}")


class Marker:
    """Without a sandbox, student code runs with the grader's own rights."""

    def __init__(self, master: Master, hidden_seed: str, sandbox: Sandbox | None) -> None:
        self.master, self._seed, self._sandbox = master, hidden_seed, sandbox
        self._pools = read_pools()
        # Marks stand until one of these changes. Other changes to the package regrade nobody.
        rules = (master.checks, hidden_seed, not sandbox, sys.version_info[:2], EDITION)
        criteria = folder_entries(
            Path(ctxlab.exercises.__file__).with_name(find_unit(master.stem).name)
        )
        texts = [repr(rules).encode(), *(e.read() for e in criteria), repr(self._pools).encode()]
        self._rules = b"".join(texts)

    @classmethod
    def for_class(cls, classroom: Classroom, master: Master, unconfined: bool) -> "Marker":
        if not unconfined and (reason := obstacle()):
            raise UserError(
                f"This system cannot confine students' code: {reason}. Grade on Linux, in WSL 2 or "
                "in a Linux container. Or run `ctxgrade run --unconfined`, which gives their code "
                "your own rights."
            )
        sandbox = None if unconfined else Sandbox(libraries_of(master), [classroom.root])
        return cls(master, hidden_seed(classroom, master), sandbox)

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()

    def prove(self) -> None:
        """Raise unless the reference gets full marks, here and now."""
        code = {PurePosixPath(path.name): path.read_bytes() for path in SOLUTIONS.glob("*.py")}
        try:
            results = self._run_checks(code, self.master.checks).values()
            problems = [result.as_text() for result in results if not result.passed]
        except CheckerFault as fault:
            problems = [repr(fault.__cause__)]
        if problems:
            raise GraderFault(
                "The reference solution fails its own check, so no mark is recorded. Look at "
                f"your changes to {self.master.stem}.ipynb.\n{problems[0]}"
            )

    def mark(self, folder: Path, earlier: Outcome | None = None, refusal: str = "") -> Outcome:
        """Grade the files in a folder. The `earlier` verdicts stand if nothing has changed.

        `refusal` says why the student's latest files are not the ones in the folder.
        """
        try:
            if refusal:
                raise Unreadable(refusal)
            outcome = self._mark(folder, earlier)
        except Ambiguous as error:
            outcome = Outcome("ambiguous", [str(error)])
        except Unreadable as error:
            outcome = Outcome("unreadable", [str(error)])
        except Exception as error:
            return Outcome("error", [f"The grader failed: {type(error).__name__}: {error}"])
        return replace(outcome, files_digest=files_digest(folder))

    def _read(self, folder: Path) -> Contents:
        files, closed = open_archives(handed_in(folder))
        contents = read_contents(files, self.master.asked)
        if closed and not contents.modules:
            raise Unreadable(" ".join(closed))
        units = units_in(files)
        if units and find_unit(self.master.stem).name not in units:
            closed.append(f"This is work for {', '.join(sorted(units))}, not for this assignment.")
        editions = other_editions(
            self.master.edition,
            (as_text(files[path].read()) for path in contents.modules.values()),
            (files[path].read() for path in contents.notebooks),
            [contents.manifest.edition] if contents.manifest else [],
        )
        unopened = [on_everything(text, self.master) for text in closed]
        contents.notes[:0] = edition_notes(editions, self.master) + unopened
        return contents

    def _mark(self, folder: Path, earlier: Outcome | None) -> Outcome:
        contents, checks = self._read(folder), self.master.checks
        digest = sha256(self._rules + repr(sorted(contents.code.items())).encode()).hexdigest()
        known = earlier.verdicts if earlier and earlier.digest == digest else {}
        # A busy machine, a full disk or a missing package may have been the cause: try again.
        due = {name: checks[name] for name in checks if name not in known or known[name].trouble}
        results = self._run_checks(contents.code, due)
        sources = contents.sources
        verdicts = known | {name: verdict_of(due[name], results[name], sources) for name in due}
        failed = [v.exercise for v in verdicts.values() if v.points and not v.passed]
        notes = contents.notes + unread_work(contents, self.master.asked, failed)
        notes += notes_on([*verdicts.values()], contents.manifest) if contents.modules else []
        outcome = Outcome(
            "graded",
            verdicts=verdicts,
            answers=contents.answers,
            code=listings(sources),
            confined=self._sandbox is not None,
            digest=digest,
            images=contents.images,
            points=self.master.cell_points,
            checks_digest=self.master.checks_digest,
        )
        return with_notes(outcome, notes, self.master)

    def _run_checks(
        self, code: dict[PurePosixPath, bytes], checks: dict[str, GradedCell]
    ) -> dict[str, Result]:
        sandbox = self._sandbox
        if sandbox and any(map(_IMPORTS_SDK.search, code.values())):
            sandbox = sandbox.with_sdk
        with TemporaryDirectory(prefix="ctxgrade-") as parent:
            write_tree(folder := Path(parent, "submission"), code if checks else {})
            return {name: self._run(cell, folder, sandbox) for name, cell in checks.items()}

    def _run(self, cell: GradedCell, code: Path, sandbox: Sandbox | None) -> Result:
        if sandbox is None:
            return self._check(cell, Setting(code, pools=self._pools))
        sandbox.faults.clear()
        sandbox.breaches.clear()
        try:
            with limited_work():
                result = self._check(cell, Setting(code, launch=sandbox, pools=self._pools))
        except Overworked:
            text = "What your code passed to the check kept it busy for too long."
            line = Line("The check finishes", False, "", Failure("stopped", text, text))
            return Result(cell.exercise, find_exercise(cell.exercise).title, [line])
        if sandbox.faults:
            raise GraderFault(sandbox.faults[0])
        if sandbox.breaches and result.failure:
            result.failure.kind = "stopped"
            result.failure.message = f"Your code was stopped at the limit of {sandbox.breaches[0]}."
        return result

    def _check(self, cell: GradedCell, how: Setting) -> Result:
        public = replace(cell, source=without_hidden_tests(cell.source))
        result = run_cell(public, replace(how, hidden_seed=self._seed))
        if result.passed and public != cell:
            # A run of its own, of which nothing is kept but whether it passed.
            text = "One of the instructor's hidden tests does not hold."
            failure = None if run_cell(cell, how).passed else Failure("wrong", text, text)
            result.lines.append(Line(HIDDEN_TESTS, failure is None, "", failure))
        return result
