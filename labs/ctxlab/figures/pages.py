"""Charts outside a notebook. A page carries plotly.js if it has a chart, and loads nothing."""

from base64 import b64encode
from hashlib import sha256

from ctxlab.figures.outputs import PLOTLY, Displayable
from ctxlab.figures.templates import render

_DRAW = """
for (const node of document.querySelectorAll(".ctxlab-plot")) {
  Plotly.newPlot(node, JSON.parse(node.dataset.figure));
}"""


def chart_script() -> str:
    """plotly.js, and the lines that draw each chart that stands before it on a page."""
    from plotly.offline import get_plotlyjs

    return f"{get_plotlyjs()};{_DRAW}"


def _script_for(shown: Displayable) -> str:
    return chart_script() if any(PLOTLY in output for output in shown.outputs) else ""


def embedded(shown: Displayable) -> str:
    """HTML to put in another page."""
    script = _script_for(shown)
    return f"{shown.html}<script>{script}</script>" if script else shown.html


def whole_page(title: str, shown: Displayable) -> str:
    """A document that opens offline, and may run no script but ours."""
    digest = b64encode(sha256(_script_for(shown).encode()).digest()).decode()
    return render("page", title=title, digest=digest, body=embedded(shown))
