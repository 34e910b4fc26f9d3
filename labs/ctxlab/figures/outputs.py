"""What a cell shows: pieces of HTML and Plotly charts, alone or together."""

import json
from dataclasses import dataclass
from html import escape
from typing import Any

from ctxlab.core.markup import WAITING, inline, panel, preformatted

PLOTLY = "application/vnd.plotly.v1+json"

Output = dict[str, Any]
"""One output of a cell, by MIME type."""


class Displayable:
    """A chart must be an output of its own, so one value may need several."""

    @property
    def outputs(self) -> list[Output]:
        raise NotImplementedError

    @property
    def plain(self) -> str:
        return "\n".join(filter(None, (output.get("text/plain") for output in self.outputs)))

    @property
    def html(self) -> str:
        """Its charts are drawn by the script in `ctxlab.figures.pages`."""
        return "".join(map(html_of, self.outputs))

    def _ipython_display_(self) -> None:
        from IPython.display import display

        # As a cell's result, and not displayed, a chart would collapse when its tab is left.
        for output in self.outputs:
            display(output, raw=True)


@dataclass
class Html:
    html: str
    plain: str

    def _repr_mimebundle_(self, **_: Any) -> Output:
        return {"text/html": self.html, "text/plain": self.plain}


def note(heading: str, text: str = "", colour: str = WAITING, *, evidence: str = "") -> Html:
    """A panel of prose, and below it any `evidence` word for word, such as an error."""
    body = inline(text) + (preformatted(evidence) if evidence else "")
    return Html(panel(heading, body, colour), "\n".join(filter(None, [heading, text, evidence])))


class Together(Displayable):
    """Values one below another: charts, tables, `Html`, text, or whatever a cell can show."""

    def __init__(self, *values: Any, css_class: str = "") -> None:
        """Each piece of HTML gets the `css_class`, and so the title above each chart does."""
        self._outputs = [output for value in values for output in _outputs_of(value)]
        if css_class:
            self._outputs = [_with_class(output, css_class) for output in self._outputs]

    @property
    def outputs(self) -> list[Output]:
        return self._outputs


def _outputs_of(value: Any) -> list[Output]:
    if isinstance(value, Displayable):
        return value.outputs
    if isinstance(value, str):
        value = Html(f'<p class="mathjax_ignore">{escape(value)}</p>', value)
    if isinstance(value, Html):
        return [value._repr_mimebundle_()]
    if hasattr(value, "to_plotly_json"):
        return chart_outputs("", value)
    from IPython.core.formatters import DisplayFormatter

    return [DisplayFormatter().format(value)[0]]


def _with_class(output: Output, name: str) -> Output:
    if PLOTLY in output:
        return output
    return output | {"text/html": f'<div class="{name}">{html_of(output)}</div>'}


def html_of(output: Output) -> str:
    if PLOTLY in output:
        height, figure = output[PLOTLY]["layout"]["height"], escape(json.dumps(output[PLOTLY]))
        return f'<div class="ctxlab-plot" style="height:{height}px" data-figure="{figure}"></div>'
    return str(output.get("text/html") or preformatted(output.get("text/plain", "")))


_CONFIG = {
    "responsive": True,
    "displaylogo": False,
    "modeBarButtons": [["zoomIn2d", "zoomOut2d", "resetScale2d"]],
}
# Plotly takes no colour from a theme. A figure with a background of its own keeps its colours.
_CLEAR = '.plot-container:has(.main-svg[style*="rgba(0, 0, 0, 0)"])'
_INK = "var(--jp-content-font-color1, CanvasText) !important"
_STYLE = f"""
.ctxlab-title {{ margin-top: 6px; font-size: 14px; font-weight: 600; overflow-wrap: anywhere; }}
.jp-RenderedPlotly .plot-img {{ max-width: 100%; max-height: 100%; }}
{_CLEAR} :is(.cartesianlayer, .infolayer) text {{ fill: {_INK}; }}
{_CLEAR} .errorbar path {{ stroke: {_INK}; }}
"""


def chart_outputs(title: str, figure: Any) -> list[Output]:
    """The title is ordinary text, which wraps, above a `plotly` figure."""
    chart = json.loads(figure.to_json()) | {"config": _CONFIG}
    height = chart["layout"].setdefault("height", 360)
    # A resize makes Plotly forget its height and take its box's, so the box must have one.
    box = f'.jp-OutputArea-child:has(.ctxlab-title[data-height="{height}"]) + * .jp-RenderedPlotly'
    heading = (
        f"<style>{_STYLE}{box} {{ height: {height}px; max-width: 760px; }}</style>"
        f'<div class="ctxlab-title mathjax_ignore" data-height="{height}">{escape(title)}</div>'
    )
    above = {"text/html": heading, "text/plain": f"Figure: {title}"}
    return [above, {PLOTLY: chart, "text/plain": ""}]
