"""The lessons' drawn diagrams: SVG files that take their colours from the theme."""

import re
from pathlib import Path

from ctxlab.core.language import LABEL, local
from ctxlab.errors import UserError
from ctxlab.figures.outputs import Html

DIAGRAMS = Path(__file__).with_name("diagrams")


def diagram(name: str) -> Html:
    """The drawing in diagrams/NAME.svg. Its `aria-label` says the same in words."""
    if name not in (known := sorted(path.stem for path in DIAGRAMS.glob("*.svg"))):
        raise UserError(f"There is no diagram {name!r}. Choose from {', '.join(known)}.")
    style, svg = ((DIAGRAMS / file).read_text("utf-8") for file in ("style.css", f"{name}.svg"))
    svg = LABEL.sub(lambda label: local(f"diagram {name}", label[0]), svg)
    return Html(
        f'<div class="ctxlab-diagram mathjax_ignore"><style>{style}</style>{svg}</div>',
        "Diagram: " + re.findall('aria-label="([^"]+)"', svg)[0],
    )
