"""One student's folder under `submitted/`."""

import json
import re
import unicodedata
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from ctxlab.workspace.common.files import MAX_BYTES, FileEntry, folder_entries, write_whole

_MAX_NAME_BYTES = 200
_STAND_IN = json.dumps(
    {"cells": [], "metadata": {"ctxgrade": "stand-in"}, "nbformat": 4, "nbformat_minor": 5}
).encode()


def safe_name(name: str) -> str:
    """A name that is safe as part of a path, and that nbgrader does not take for a pattern."""
    cleaned = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|\[\]]', "_", unicodedata.normalize("NFC", name))
    kept = cleaned.encode(errors="replace")[-_MAX_NAME_BYTES:].decode(errors="ignore")
    return kept.strip(" .") or "_"


def add_stand_in(folder: Path, stem: str) -> None:
    """nbgrader stops, or gives zeros, unless the folder has a notebook of exactly this name."""
    if not (folder / f"{stem}.ipynb").exists():
        write_whole(folder / f"{stem}.ipynb", _STAND_IN)


def handed_in(folder: Path) -> Iterator[FileEntry]:
    for entry in folder_entries(folder):
        if entry.size != len(_STAND_IN) or entry.read() != _STAND_IN:
            yield entry


def files_digest(folder: Path) -> str:
    digest = sha256()
    for entry in handed_in(folder):
        content = entry.read() if entry.size <= MAX_BYTES else b"%d" % entry.size
        digest.update(bytes(entry.path) + sha256(content).digest())
    return digest.hexdigest()
