"""Only a newer Python can read newer syntax, so these run in one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ctxlab.core.course import CONTENT

NEWER = [
    "type Rows = dict",
    "def first[T](items): pass",
    'f"{row["name"]}"',
    "f'{\"\\n\".join(rows)}'",
    'f"{1 +\n2}"',
]
OLDER = [
    "f\"{row['name']}\\n\"",
    'f"""{row["name"]}\n{1 +\n2}"""',
    'f"{x:{width}} # {y!r} \\""',
    "f\"{f'{x}'}\"",
    "def broken(:",
]


def newer_python():
    if sys.version_info >= (3, 12):
        return sys.executable
    beside = sorted(Path(sys.base_prefix).parent.glob("3.1[2-9]*/bin/python"))
    for program in (*(f"python3.{minor}" for minor in range(12, 20)), *beside):
        if (
            shutil.which(program)
            and not subprocess.run([program, "-V"], capture_output=True).returncode
        ):
            return program
    pytest.skip("needs Python 3.12 or later on PATH")


def test_syntax_that_the_oldest_python_lacks_is_found():
    script = (
        "import json, sys; from ctxlab.workspace.submissions.newer_syntax import newer_syntax; "
        "print(json.dumps([newer_syntax(source) for source in json.load(sys.stdin)]))"
    )
    done = subprocess.run(
        [newer_python(), "-B", "-c", script],
        input=json.dumps([f"x = 1\n{source}" for source in NEWER + OLDER]),
        cwd=CONTENT / "labs",
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout) == [2] * len(NEWER) + [None] * len(OLDER)
