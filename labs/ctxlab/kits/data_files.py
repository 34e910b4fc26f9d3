"""The tables in each kit's `data` folder."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def kit_data(unit: str, name: str) -> dict[str, Any]:
    """It is shared, so copy what you change."""
    path = Path(__file__).parent / unit / "data" / f"{name}.toml"
    return tomllib.loads(path.read_text("utf-8"))
