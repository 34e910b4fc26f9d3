"""A dataclass that is kept as one JSON file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from ctxlab.errors import UserError
from ctxlab.workspace.common.files import write_whole


@dataclass
class Stored:
    """A field that is added later needs a default, so that older files still open."""

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps(asdict(self)))

    @classmethod
    def load(cls, path: Path) -> Self | None:
        if not path.exists():
            return None
        try:
            return cls(**json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise UserError(f"{path} is damaged, or was written by a newer ctxlab.") from error
