"""A folder of the student's own documents, as a source of evidence."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from textwrap import wrap

from ctxlab.errors import UserError
from ctxlab.kits.builder.packets import Item

SUFFIXES = (".md", ".rst", ".txt")
MAX_BYTES = 10 << 20
_PASSAGE_CHARS = 800
_NOT_YOURS = ("node_modules", "site-packages", "venv")


def passages(path: str | Path) -> list[Item]:
    """Each paragraph of a document, or of those in a folder, dated by its file's last change."""
    root = Path(path).expanduser()
    found: list[Item] = []
    size = 0
    for file in [root] if root.is_file() else own_files(root, SUFFIXES):
        try:
            stat = file.stat()
            if (size := size + stat.st_size) > MAX_BYTES:
                raise UserError(f"{root} holds over {MAX_BYTES >> 20} MB of text. Choose less.")
            text = file.read_text(encoding="utf-8-sig")
        except UnicodeError:
            raise UserError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None
        except OSError as error:
            raise UserError(f"Cannot read {file}: {error.strerror}.") from None
        name = file.name if file == root else file.relative_to(root).as_posix()
        found += [
            {"kind": "evidence", "content": content, "time": stat.st_mtime}
            for content in _labelled(name, text)
        ]
    if not found:
        raise UserError(f"There is no text in files ending {', '.join(SUFFIXES)} at {root}.")
    return found


def _labelled(name: str, text: str) -> Iterator[str]:
    """A heading often holds the words of the question, and the paragraphs below it the answer."""
    label = name
    for paragraph in re.split(r"\n\s*\n", text):
        if heading := re.match(r"\s*#{1,6} +(.{1,80})(?:\n|$)", paragraph):
            label, paragraph = f"{name} ({heading[1].strip()})", paragraph[heading.end() :]
        for piece in wrap(" ".join(paragraph.split()), _PASSAGE_CHARS):
            yield f"{label}: {piece}"


def own_files(root: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """In a fixed order. Hidden files, links and installed packages are passed over."""
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n not in _NOT_YOURS)
        for file in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if file.suffix.lower() in suffixes and file.is_file() and not file.is_symlink():
                yield file
