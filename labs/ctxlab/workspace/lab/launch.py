"""JupyterLab as a student gets it: the lesson that they had open, beside its module."""

import json
import os
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

from ctxlab.core.course import Unit, find_unit, unit_of, units
from ctxlab.workspace.common.files import write_whole

UPLOADS = "CTXLAB_UPLOADS"
"""Set in the environment of a server that takes a widget's upload of any size."""

_SETTINGS = Path(__file__).with_name("jupyter")
_WORKSPACES = Path(".ctxlab", "workspaces")
_LAYOUT = "layout-restorer:data"


def last_unit(folder: Path) -> Unit:
    """The one that was open last, as JupyterLab has stored it; or else the first."""
    try:
        main = json.loads(_workspace(folder).read_bytes())["data"][_LAYOUT]["main"]
        tabs = [main.get("current") or "", *_shown(main["dock"])]
    except (OSError, ValueError, LookupError, TypeError):
        tabs = []
    names = (unit_of(Path(tab.rpartition(":")[2])) for tab in tabs)
    return next(map(find_unit, filter(None, names)), units()[0])


def _shown(area: dict[str, Any]) -> list[str]:
    tabs: list[str] = area.get("widgets", [])[area.get("currentIndex", 0) :][:1]
    return tabs + [name for child in area.get("children", []) for name in _shown(child)]


def _workspace(folder: Path) -> Path:
    from jupyterlab_server.workspaces_handler import WORKSPACE_EXTENSION, slugify

    return folder / _WORKSPACES / f"{slugify('default')}{WORKSPACE_EXTENSION}"


def lay_out(folder: Path, unit: Unit) -> None:
    """JupyterLab restores this at any address, so also at the link that it prints."""
    files = {"notebook": (unit.notebook.name, "Notebook"), "editor": (f"{unit.stem}.py", "Editor")}
    data: dict[str, Any] = {
        f"{kind}:{path}": {"data": {"path": path, "factory": factory}}
        for kind, (path, factory) in files.items()
    }
    panes = [{"type": "tab-area", "currentIndex": 0, "widgets": [name]} for name in data]
    dock = {"type": "split-area", "orientation": "horizontal", "sizes": [0.55, 0.45]}
    data[_LAYOUT] = {
        "main": {"dock": dock | {"children": panes}, "current": next(iter(data))},
        "left": {"collapsed": True, "visible": True},
        "right": {"collapsed": True, "visible": True},
    }
    write_whole(_workspace(folder), json.dumps({"data": data, "metadata": {"id": "default"}}))


def server_command() -> list[str]:
    command = [sys.executable, "-P", "-m", "ctxlab.workspace.lab.server"]
    command.append("--LabApp.extension_manager=readonly")
    command.append(f"--ServerApp.tornado_settings={ {'websocket_max_message_size': 2**32} }")
    if sys.platform != "win32" and (bash := shutil.which("bash")):
        # A shell's start-up files often put another Python first, such as conda's or pyenv's.
        shell = {"shell_command": [bash, "--norc"]}
        command.append(f"--ServerApp.terminado_settings={shell}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    return command


def server_environment(folder: Path) -> dict[str, str]:
    def before(name: str, path: str | Path) -> str:
        return os.pathsep.join(filter(None, [str(path), os.environ.get(name)]))

    return os.environ | {
        # So that `ctxlab` and `python` work in the terminal, even if no environment was activated.
        "PATH": before("PATH", sysconfig.get_path("scripts")),
        "PS1": r"\W $ ",
        # A kernel that is this Python, and the extension that keeps a lesson beside its module.
        "JUPYTER_PATH": before("JUPYTER_PATH", _SETTINGS),
        # No news, no instructor's panels, and "$3" is money.
        "JUPYTER_CONFIG_PATH": before("JUPYTER_CONFIG_PATH", _SETTINGS),
        "JUPYTERLAB_WORKSPACES_DIR": str(folder.resolve() / _WORKSPACES),
        UPLOADS: "1",
    }
