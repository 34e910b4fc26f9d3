"""Sliders and menus that redraw a figure."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from ctxlab.core.markup import BAD, panel, preformatted
from ctxlab.errors import UserError
from ctxlab.figures import Html
from ctxlab.notebook.usage import watching
from ctxlab.notebook.widgets import row, show_live

_LABEL = {"description_width": "initial"}


def slider(label: str, values: Sequence[Any], start: Any = None) -> Any:
    """A slider over these values, such as `range(1, 21)` or `[4_000, 8_000]`."""
    import ipywidgets

    return ipywidgets.SelectionSlider(
        description=label,
        options=[(f"{value:,}" if type(value) is int else str(value), value) for value in values],
        value=values[0] if start is None else start,
        style=_LABEL,
        layout={"width": "380px", "max_width": "98%"},
    )


def choice(label: str, values: Sequence[Any]) -> Any:
    """A drop-down menu. It takes (label, value) pairs too."""
    import ipywidgets

    layout = {"width": "max-content", "max_width": "98%"}
    return ipywidgets.Dropdown(description=label, options=list(values), style=_LABEL, layout=layout)


class Canvas:
    """A figure inside a widget. Its content is the kernel's, so it is right after a reload."""

    def __init__(self, draw: Callable[[], Any]) -> None:
        import ipywidgets

        self._draw = draw
        self.widget = ipywidgets.HTML().add_class("jp-RenderedHTMLCommon")
        self._plain = ""

    def redraw(self, _: Any = None, *, in_cell: bool = False) -> None:
        """Outside a cell an error is drawn too, since JupyterLab would hide it in its log."""
        parts: list[Html] = []
        with watching(parts) as usage:
            try:
                parts.append(as_html(self._draw()))
            except Exception as error:
                note = usage.explain(error)
                if in_cell and not (note or isinstance(error, UserError)):
                    raise
                reason = str(error) if isinstance(error, UserError) else repr(error)
                failed = Html(panel("This could not be shown", preformatted(reason), BAD), reason)
                parts.append(note or failed)
        self.widget.value = "".join(part.html for part in parts)
        self._plain = "\n".join(part.plain for part in parts)

    def show(self, *above: Any) -> None:
        self.redraw(in_cell=True)
        show_live([*above, self.widget], self.widget.value, self._plain)


def as_html(value: Any) -> Html:
    from IPython.core.formatters import DisplayFormatter

    if isinstance(value, str):
        return Html(f'<p class="mathjax_ignore">{escape(value)}</p>', value)
    forms = DisplayFormatter().format(value)[0]
    plain = forms.get("text/plain", "")
    return Html(forms.get("text/html") or preformatted(plain), plain)


def values_of(controls: dict[str, Any]) -> dict[str, Any]:
    return {name: control.value for name, control in controls.items()}


def explore(draw: Callable[..., Any], **controls: Any) -> None:
    """Show `draw(**values)` under these controls, and draw it again when one of them moves."""
    canvas = Canvas(lambda: draw(**values_of(controls)))
    canvas.show(row(list(controls.values())))
    for control in controls.values():
        control.observe(canvas.redraw, "value")
