"""Show widgets so that a reload, or a kernel that has gone, never leaves a dead control."""

from collections.abc import Sequence
from typing import Any

import ipywidgets
from IPython.display import display

from ctxlab.core.markup import FAINT
from ctxlab.figures import Html, Together

# A widget lives in the kernel. So ordinary outputs follow it, and either it or they show.
_LIVE = ".ctxlab-live:not(.jupyter-widgets-disconnected)"
_OUTPUT = ".jp-OutputArea-child"
_STYLE = f"""<style>
{_OUTPUT}:has({_LIVE}) ~ {_OUTPUT}:has(.ctxlab-still),
{_OUTPUT}:has({_LIVE}) ~ {_OUTPUT}:has(.ctxlab-still .ctxlab-title) + *,
{_OUTPUT}:not(:has({_LIVE})):has(+ {_OUTPUT} .ctxlab-rerun) {{ display: none; }}
.ctxlab-live .widget-html, .ctxlab-live .widget-html-content {{ min-width: 0; max-width: 100%;
  line-height: 1.5; margin-left: 0; }}
.ctxlab-live .widget-label {{ flex-shrink: 0; }}
.ctxlab-live select {{ min-width: 0; }}
.ctxlab-live .jp-RenderedHTMLCommon {{ padding-right: 0; }}
.ctxlab-redrawing {{ opacity: 0.2; transition: opacity 0.2s 0.3s; }}
.ctxlab-options {{ width: auto !important; }}
.ctxlab-options label {{ height: auto !important; line-height: 1.5 !important; margin: 2px 0;
  white-space: normal !important; display: flex; flex-direction: row-reverse;
  justify-content: flex-end; align-items: baseline; }}
.ctxlab-options input {{ height: auto !important; margin: 0 8px 0 0 !important; }}
</style>"""


def show_live(
    children: Sequence[Any], still: Html | Together, rerun_to: str = "use its controls"
) -> None:
    """`still` stands in for the widgets when their kernel has gone."""
    note = f'{_STYLE}<div class="ctxlab-rerun" style="{FAINT}">Run this cell to {rerun_to}.</div>'
    display(ipywidgets.VBox(children).add_class("ctxlab-live"))
    display(Together(Html(note, ""), still, css_class="ctxlab-still"))


def row(widgets: Sequence[Any]) -> Any:
    return ipywidgets.HBox(list(widgets), layout={"flex_flow": "row wrap", "grid_gap": "0 12px"})
