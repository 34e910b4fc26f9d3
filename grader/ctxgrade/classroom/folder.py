"""A class folder: an nbgrader course, with the grader's own files in `ctxgrade/`."""

import hmac
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ctxgrade.classroom.master import Master
from ctxgrade.classroom.sources import source_files
from ctxlab.core.course import SOLUTIONS, units
from ctxlab.errors import UserError
from ctxlab.workspace.common.files import write_whole

FORMAT = 1
_MARKER = Path("ctxgrade", "class.json")
_MANNERS = "Amber Brisk Calm Deft Eager Frank Gentle Hardy Jolly Keen Lucid Merry Nimble Quiet"
_ANIMALS = "Badger Crane Dolphin Egret Falcon Gecko Heron Ibis Koala Lynx Marten Otter Panda Wren"


@dataclass
class Classroom:
    root: Path

    def __post_init__(self) -> None:
        self.root = self.root.resolve()
        try:
            found = json.loads((self.root / _MARKER).read_bytes())["format"]
        except (OSError, ValueError, LookupError) as error:
            raise UserError(
                f"{self.root} is not a class folder. Make one with `ctxgrade init`."
            ) from error
        if found != FORMAT:
            raise UserError(f"{self.root} has class format {found}. Upgrade ctxlab to open it.")

    @property
    def own(self) -> Path:
        return self.root / _MARKER.parent

    @cached_property
    def _secret(self) -> bytes:
        secret = (self.own / "secret").read_bytes().strip()
        if not secret:
            raise UserError(f"{self.own / 'secret'} is empty. Restore it from your backup.")
        return secret

    def derive(self, purpose: str) -> str:
        """A value that only this class has, and that does not give its secret away."""
        return hmac.new(self._secret, purpose.encode(), "sha256").hexdigest()

    def pseudonym(self, student: str) -> str:
        manners, animals = _MANNERS.split(), _ANIMALS.split()
        number, manner = divmod(int(self.derive(f"pseudonym of {student}"), 16), len(manners))
        number, animal = divmod(number, len(animals))
        return f"{manners[manner]} {animals[animal]} {number % 100_000:05}"

    def master_path(self, assignment: str) -> Path:
        return self.own / "masters" / f"{assignment}.json"

    def stored_master(self, assignment: str) -> Master | None:
        return Master.load(self.master_path(assignment))

    def outcome_path(self, assignment: str, student: str) -> Path:
        return self.own / "outcomes" / assignment / f"{student}.json"

    def frozen_outcome_path(self, assignment: str, student: str) -> Path:
        """Apart from `outcomes/`, which the assignment's own edition must still be able to read."""
        return self.own / "frozen" / assignment / f"{student}.json"

    def review_path(self, assignment: str, student: str) -> Path:
        return self.own / "reviews" / assignment / f"{student}.json"

    def sender_path(self, assignment: str, student: str) -> Path:
        return self.own / "senders" / assignment / f"{student}.json"

    def old_copies(self, folder: Path) -> Path:
        return self.own / "replaced" / folder.relative_to(self.root)

    def place_for_old_copy(self, folder: Path) -> Path:
        """A new path under `ctxgrade/replaced/`, for what one of the class's folders holds now."""
        parent = self.old_copies(folder)
        parent.mkdir(parents=True, exist_ok=True)
        return next(place for number in count(1) if not (place := parent / str(number)).exists())

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            held = FileLock(self.own / "lock").acquire(timeout=0)
        except Timeout as error:
            raise UserError(f"Another ctxgrade command is at work in {self.root}.") from error
        with held:
            yield


def create(root: Path) -> list[str]:
    """Make a class folder, or add what one lacks. Returns the new assignments."""
    if not SOLUTIONS.is_dir():
        raise UserError("This copy of the course has no solutions, so it cannot grade.")
    config = root / "nbgrader_config.py"
    if not (root / _MARKER).exists():
        if config.exists():
            raise UserError(f"{root} has an nbgrader_config.py of its own. Choose a new folder.")
        (root / _MARKER).parent.mkdir(parents=True, exist_ok=True)
        secret = (root / _MARKER).with_name("secret")
        secret.touch(0o600)
        secret.write_text(secrets.token_hex(32))
        write_whole(root / _MARKER, json.dumps({"format": FORMAT}))
    course_id = re.sub(r"[^\w-]+", "-", Classroom(root).root.name)
    for target in (config, root / "autotests.yml"):
        if not target.exists():
            template = Path(__file__).with_name(f"{target.name}.in").read_text(encoding="utf-8")
            write_whole(target, template.replace("COURSE_ID", course_id))
    new = [unit for unit in units() if not (root / "source" / unit.name).exists()]
    for unit in new:
        draft = root / "source" / f".{unit.name}.draft"
        for name, content in source_files(unit).items():
            write_whole(draft / name, content)
        draft.rename(root / "source" / unit.name)
    return [unit.name for unit in new]
