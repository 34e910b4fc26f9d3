"""Where ctxlab keeps a user's own files, outside any folder that they may hand in."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be made again."""
    chosen = os.environ.get("CTXLAB_CACHE") or platformdirs.user_cache_dir("ctxlab")
    return Path(chosen).expanduser()


def state_folder() -> Path:
    """For their choices and uploads. Only they can read it."""
    chosen = os.environ.get("CTXLAB_STATE") or platformdirs.user_state_dir("ctxlab")
    folder = Path(chosen).expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
