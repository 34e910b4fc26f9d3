"""Charts as HTML and CSS, with no script.

Their text is ordinary text, so it wraps at any width and follows the theme. The same chart shows
in a notebook, inside a widget and on a saved page. A series is never told by colour alone: bars
have patterns, and lines and points have markers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Literal

from ctxlab.figures.scales import Axis, Scale
from ctxlab.figures.templates import render
from ctxlab.messages import ROWS

Numbers = Sequence[float | None]
Categories = Sequence[str] | Sequence[float]

ROW_COLOURS = dict(zip(ROWS, ("#8a8f98", "#4c78a8", "#b279a2", "#54a24b", "#f58518"), strict=True))
# As in the diagrams.
_STATE_COLOURS = {
    "read from cache": "#54a24b",
    "written to cache": "#f58518",
    "uncached": "#8a8f98",
    "output": "#b279a2",
}
_COLOURS = ("#4c78a8", "#f58518", "#54a24b", "#b279a2", "#e45756", "#3fa7a0", "#8a8f98")
_MOST_COLUMNS = 150
_MOST_MARKERS = 20
_BRIEF_NAME = 10
"""Names of at most this many characters stand beside their bars, and not above them."""


@dataclass
class Series:
    name: str
    xs: Sequence[Any]
    values: Numbers
    colour: str
    shape: int
    """Chooses its pattern or marker."""


@dataclass
class Figure:
    kind: Literal["bars", "rows", "columns", "lines", "points"]
    title: str
    series: list[Series]
    axes: dict[str, Axis]
    rules: list[tuple[str, str, float]] = field(default_factory=list)
    """The axis, the label and the value of each."""
    intervals: list[tuple[float, float]] = field(default_factory=list)
    """In a chart with one bar to a row: the low and the high end of each bar's error bar."""

    def rule(self, label: str, *, x: float | None = None, y: float | None = None) -> "Figure":
        """Add a labelled, dashed line across the chart, such as a limit."""
        self.rules.append(("y", label, y or 0) if x is None else ("x", label, x))
        return self

    def axis(self, which: str, **settings: Any) -> "Figure":
        """Set the `range`, `format`, `ticks` or `log` of the "x" or "y" axis."""
        self.axes[which] = replace(self.axes[which], **settings)
        return self

    @property
    def html(self) -> str:
        draw = {"bars": _rows, "rows": _rows, "columns": _columns}.get(self.kind, _marks)
        return render("chart", figure=self, **draw(self))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/html": self.html, "text/plain": f"Figure: {self.title}"}

    def scale(self, which: str, values: Sequence[float], from_zero: bool = True) -> Scale:
        limits = [value for axis, _, value in self.rules if axis == which]
        return Scale(self.axes[which], [*values, *limits], from_zero)


def _figure(
    kind: Any, xs: Categories, series: Mapping[str, Numbers], title: str, x: str, y: str
) -> Figure:
    drawn = []
    for index, (name, values) in enumerate(series.items()):
        colour = (ROW_COLOURS | _STATE_COLOURS).get(name, _COLOURS[index % len(_COLOURS)])
        colour = ROW_COLOURS["base"] if name.endswith("not logged") else colour
        shape = ROWS.index(name) if name in ROWS else index % len(_COLOURS)
        drawn.append(Series(name, list(xs), list(values), colour, shape))
    return Figure(kind, title, drawn, {"x": Axis(x), "y": Axis(y)})


def stacked(
    categories: Categories, series: Mapping[str, Numbers], *, title: str, x: str, y: str = ""
) -> Figure:
    """Parts of a whole: a row for each name, or a column for each of the numbers 1, 2, 3..."""
    kind = "rows" if categories and isinstance(categories[0], str) else "columns"
    return _figure(kind, categories, series, title, x, y)


def bars(
    categories: Sequence[str],
    series: Mapping[str, Numbers],
    *,
    title: str,
    x: str,
    y: str = "",
    values: str = ",.0f",
) -> Figure:
    """A bar for each value, with its number. `values` is a format: ",.0f", ".1%" or "$.3f"."""
    return _figure("bars", categories, series, title, x, y).axis("x", format=values)


def lines(xs: Categories, series: Mapping[str, Numbers], *, title: str, x: str, y: str) -> Figure:
    """One line for each series, over the same `xs`."""
    return _figure("lines", xs, series, title, x, y)


def points(named: Mapping[str, tuple[float, float]], *, title: str, x: str, y: str) -> Figure:
    """One marker for each (x, y), named in the legend, where close points cannot hide a name."""
    figure = _figure("points", [], {name: [at[1]] for name, at in named.items()}, title, x, y)
    for series, at in zip(figure.series, named.values(), strict=True):
        series.xs = [at[0]]
    return figure


def _by_category(figure: Figure) -> list[tuple[Any, list[float]]]:
    columns = zip(*(series.values for series in figure.series), strict=True)
    values = ([value or 0 for value in column] for column in columns)
    return list(zip(figure.series[0].xs if figure.series else [], values, strict=True))


def _rows(figure: Figure) -> dict[str, Any]:
    rows, extent = _by_category(figure), max if figure.kind == "bars" else sum
    ends = [*(extent(values) for _, values in rows), *(high for _, high in figure.intervals)]
    is_brief = len(figure.series) == 1 and all(len(str(name)) <= _BRIEF_NAME for name, _ in rows)
    return {"rows": rows, "x": figure.scale("x", ends), "names_beside": is_brief}


def _columns(figure: Figure) -> dict[str, Any]:
    columns = _by_category(figure)
    size = -(-len(columns) // _MOST_COLUMNS) or 1
    groups = [columns[at : at + size] for at in range(0, len(columns), size)]
    means = [
        [sum(part) / len(group) for part in zip(*(values for _, values in group), strict=True)]
        for group in groups
    ]
    x = figure.scale("x", [0, len(columns) + 1])
    y = figure.scale("y", [sum(values) for values in means])
    x.label += f" (each column is the mean of {size})" * (size > 1)
    drawn = []
    for group, values in zip(groups, means, strict=True):
        left, right = x.place(group[0][0] - 0.42), x.place(group[-1][0] + 0.42)
        floors = map(y.place, accumulate(values, initial=0))
        parts = [part for part in zip(figure.series, values, floors, strict=False) if part[1]]
        drawn.append((group[0][0], left, round(right - left, 2), parts))
    return {"columns": drawn, "x": x, "y": y}


def _marks(figure: Figure) -> dict[str, Any]:
    xs = [x for series in figure.series for x in series.xs]
    names = list(dict.fromkeys(x for x in xs if isinstance(x, str)))
    if names:
        figure.axis("x", ticks=range(len(names)))
    x = figure.scale("x", [] if names else xs, from_zero=False)
    y = figure.scale("y", [v for series in figure.series for v in series.values if v is not None])
    paths = []
    for series in figure.series:
        known = [(at, v) for at, v in zip(series.xs, series.values, strict=True) if v is not None]
        path = [
            (x.place(names.index(at) if names else at), y.place(v), at if names else x.text(at), v)
            for at, v in known
        ]
        paths.append((series, path, path[:: -(-len(path) // _MOST_MARKERS) or 1]))
    return {"paths": paths, "x": x, "y": y, "names": names}
