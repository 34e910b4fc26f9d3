"""The note that `ctxlab submit` puts in a submission. A student could edit it: trust it little."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import PurePosixPath
from typing import Annotated

import msgspec

from ctxlab.workspace.common.files import Files, Unreadable

FORMAT = 1
MANIFEST = "ctxlab-submission.json"


@dataclass
class Manifest:
    unit: str
    edition: int = 1
    python: Annotated[str, msgspec.Meta(max_length=20)] = ""
    passed: list[str] = field(default_factory=list)
    """The exercises that passed the public cases on the student's computer."""

    def as_json(self) -> str:
        return json.dumps({"format": FORMAT} | asdict(self))


def manifests_in(files: Files) -> dict[PurePosixPath, Manifest]:
    """By the folder or archive that each describes."""
    manifests = {}
    for path in (path for path in files if path.name == MANIFEST):
        try:
            found = json.loads(files[path].read())
            if found["format"] != FORMAT:
                raise Unreadable("The submission was made by a newer ctxlab. Upgrade yours.")
            manifests[path.parent] = msgspec.convert(found, Manifest)
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
    return manifests
