"""Files in folders and zip archives, read without trusting their names or their sizes."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from ctxlab.errors import UserError

MAX_BYTES = 100 << 20
"""For one student's modules, notebooks and archives, unpacked."""
MAX_FILES = 2000
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)

_MAX_NESTING = 3
_MAX_NAME_BYTES = 200
_CLUTTER = re.compile(
    r"\.[^.].*|__MACOSX|__pycache__|site-packages|node_modules|feedback|Thumbs\.db|desktop\.ini"
    r"|before-update-\d{4}-[\d-]+"
)
_ALWAYS_READ = (".py", ".py.txt", ".ipynb", ".ipynb.txt", ".ipynb.json", "submission.json")
_OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")


class Unreadable(UserError):
    """The submission cannot be opened, so no mark is recorded."""


@dataclass(frozen=True)
class FileEntry:
    """A file in a folder or an archive. Its path is only ever a label."""

    path: PurePosixPath
    size: int
    read: Callable[[], bytes]


Files = dict[PurePosixPath, FileEntry]


def is_clutter(path: PurePosixPath) -> bool:
    return any(_CLUTTER.fullmatch(part) for part in path.parts)


def folder_entries(folder: Path) -> Iterator[FileEntry]:
    """Without links and clutter."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _CLUTTER.fullmatch(name))
        for path in (Path(parent, name) for name in sorted(names)):
            if path.is_file() and not path.is_symlink() and not _CLUTTER.fullmatch(path.name):
                label = PurePosixPath(path.relative_to(folder).as_posix())
                yield FileEntry(label, path.stat().st_size, path.read_bytes)


def zip_entries(source: Path | io.BytesIO) -> Iterator[FileEntry]:
    """Without clutter. No path leads out of the archive."""
    try:
        # Many tools write UTF-8 names without saying so.
        archive = zipfile.ZipFile(source, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(source)

    def read(member: zipfile.ZipInfo) -> bytes:
        with archive.open(member) as file:
            return file.read(member.file_size)

    for member in archive.infolist():
        path = PurePosixPath(*(p for p in re.split(r"[/\\]", member.filename) if p.strip(".")))
        if path.parts and not member.filename.endswith(("/", "\\")) and not is_clutter(path):
            yield FileEntry(path, member.file_size, partial(read, member))


def check_size(size: int, count: int) -> None:
    if size > MAX_BYTES or count > MAX_FILES:
        limit = f"{MAX_BYTES >> 20} MB and {MAX_FILES} files"
        raise Unreadable(f"The submission is over the limit of {limit}, unpacked.")


def read_all(files: Files) -> dict[PurePosixPath, bytes]:
    check_size(sum(entry.size for entry in files.values()), len(files))
    try:
        return {path: entry.read() for path, entry in files.items()}
    except ZIP_ERRORS as error:
        raise Unreadable(f"An archive is damaged: {error}") from error


def open_archives(entries: Iterable[FileEntry]) -> tuple[Files, list[str]]:
    """Every file, with each zip as a folder in memory; and notes on what could not be opened."""
    files: Files = {}
    closed = []
    size = count = 0

    def take(entries: Iterable[FileEntry], within: PurePosixPath, depth: int) -> None:
        nonlocal size, count
        for entry in entries:
            name, path = entry.path.name.lower(), within / entry.path
            if name.endswith(_OTHER_ARCHIVES) or (name.endswith(".zip") and depth == _MAX_NESTING):
                closed.append(f"{path} is not opened: only zip files are, {_MAX_NESTING} deep.")
            elif name.endswith((*_ALWAYS_READ, ".zip")):
                size, count = size + entry.size, count + 1
                check_size(size, count)
                try:
                    if name.endswith(".zip"):
                        take(zip_entries(io.BytesIO(entry.read())), path, depth + 1)
                    else:
                        files[path] = FileEntry(path, entry.size, partial(bytes, entry.read()))
                except ZIP_ERRORS:
                    closed.append(f"{path} is damaged or needs a password.")
            else:
                files[path] = FileEntry(path, entry.size, entry.read)

    take(entries, PurePosixPath(), 0)
    return files, closed


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that a kill or a full disk leaves the old one or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    try:
        # A student's text may hold half of a surrogate pair.
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_tree(folder: Path, files: dict[PurePosixPath, bytes]) -> None:
    """Write files into a new folder. A name that cannot be used there is passed over."""
    folder.mkdir(parents=True)
    for path, content in files.items():
        fits = len(path.parts) < 20 and max(map(len, bytes(path).split(b"/"))) < _MAX_NAME_BYTES
        if fits and not any(parent in files for parent in path.parents):
            write_whole(folder / path, content)
