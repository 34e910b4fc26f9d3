"""Two read-only tools over a folder of text files."""

from pathlib import Path
from typing import Any

from ctxlab.errors import UserError
from ctxlab.kits.builder.documents import own_files
from ctxlab.messages import tool_definition

MAX_FILES = 5_000
MAX_FILE_BYTES = 1_000_000
SAMPLE = Path(__file__).parents[2] / "shop"
"""Part of the course itself, for use until the student names a folder."""

_SUFFIXES = ".c .cpp .css .csv .go .h .html .java .js .md .py .rb .rs .rst .sql .ts .tsv .tsx .txt"

FOLDER_TOOLS = [
    tool_definition("list_files", "Every text file in the folder, as a list of {path, bytes}.", {}),
    tool_definition(
        "read_file",
        "The text of one file, as a string.",
        {"path": {"type": "string", "description": "A path from list_files."}},
    ),
]


class Folder:
    """Offers source, prose and tables of up to 1 MB. Links and hidden names are left out, and so
    are settings files (JSON, YAML, TOML, INI), which is where credentials tend to be."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.root = Path(path or SAMPLE).expanduser().resolve()
        if not self.root.is_dir():
            raise UserError(f"There is no folder {self.root}.")
        self._files: dict[str, Path] = {}
        for file in own_files(self.root, _SUFFIXES.split()):
            if file.stat().st_size <= MAX_FILE_BYTES:
                self._files[file.relative_to(self.root).as_posix()] = file
            if len(self._files) > MAX_FILES:
                raise UserError(f"{self.root} has over {MAX_FILES:,} text files. Choose a part.")

    def send(self, name: str, arguments: dict[str, Any], token: str) -> Any:
        """The same door as the office's. It needs no token."""
        if name == "list_files":
            return [{"path": path, "bytes": f.stat().st_size} for path, f in self._files.items()]
        # Looked up and never joined to the root, so that no path can lead outside.
        file = self._files.get(arguments["path"])
        if file is None or file.resolve() != file:
            raise FileNotFoundError(f"{arguments['path']!r} is not a path from list_files.")
        return file.read_text(encoding="utf-8-sig", errors="replace")
