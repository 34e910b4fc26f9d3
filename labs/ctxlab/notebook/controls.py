"""Sliders and menus that redraw a figure."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from ctxlab.core.markup import BAD
from ctxlab.errors import UserError
from ctxlab.figures import Html, Together, note
from ctxlab.notebook.usage import watching
from ctxlab.notebook.widgets import row, show_live

_LABEL = {"description_width": "initial"}


def slider(label: str, values: Sequence[Any], start: Any = None) -> Any:
    """A slider over these values, such as `range(1, 21)` or `[4_000, 8_000]`."""
    return ipywidgets.SelectionSlider(
        description=label,
        options=[(f"{value:,}" if type(value) is int else str(value), value) for value in values],
        value=values[0] if start is None else start,
        style=_LABEL,
        layout={"width": "380px", "max_width": "98%"},
    )


def choice(label: str, values: Sequence[Any]) -> Any:
    """A drop-down menu. It takes (label, value) pairs too."""
    layout = {"width": "max-content", "max_width": "98%"}
    return ipywidgets.Dropdown(description=label, options=list(values), style=_LABEL, layout=layout)


class Canvas:
    """A figure inside a widget. Its content is the kernel's, so it is right after a reload."""

    def __init__(self, draw: Callable[..., Any], controls: dict[str, Any] | None = None) -> None:
        """`draw` is given the value of each control, by its name."""
        self._draw, self._controls = draw, controls or {}
        self.widget = ipywidgets.Output()

    def redraw(self, _: Any = None, *, in_cell: bool = False) -> Together:
        """The old figure never stays as if it were the new one, however the drawing ends."""
        shown = Together(note("Stopped", "Move a control to draw this again."))
        self.widget.add_class("ctxlab-redrawing")
        try:
            shown = self._drawn(in_cell)
        except KeyboardInterrupt:
            if in_cell:
                raise
        finally:
            self.widget.outputs = tuple(
                {"output_type": "display_data", "data": output, "metadata": {}}
                for output in shown.outputs
            )
            self.widget.remove_class("ctxlab-redrawing")
        return shown

    def _drawn(self, in_cell: bool) -> Together:
        """Outside a cell an error is drawn too, since JupyterLab would hide it in its log."""
        notes: list[Html] = []
        values = {name: control.value for name, control in self._controls.items()}
        with watching(notes) as usage:
            try:
                figure = Together(self._draw(**values))
            except Exception as error:
                explanation = usage.explain(error)
                if in_cell and not (explanation or isinstance(error, UserError)):
                    raise
                reason = str(error) if isinstance(error, UserError) else repr(error)
                failed = note("This could not be shown", colour=BAD, evidence=reason)
                figure = Together(explanation or failed)
        return Together(*notes, figure)

    def show(self, *above: Any) -> None:
        controls = list(self._controls.values())
        show_live([*above, row(controls), self.widget], self.redraw(in_cell=True))
        for control in controls:
            control.observe(self.redraw, "value")


def explore(draw: Callable[..., Any], **controls: Any) -> None:
    """Show `draw(**values)` under these controls, and draw it again when one of them moves."""
    Canvas(draw, controls).show()
