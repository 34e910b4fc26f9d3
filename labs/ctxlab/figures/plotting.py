"""A chart as a Plotly figure that fits beside the editor, in a light or a dark theme.

A series is never told by colour alone: bars have patterns, and lines and points have markers.
"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

from ctxlab.messages import ROWS

Kind = Literal["bars", "rows", "columns", "lines", "points"]
Settings = dict[str, Any]

_GREY, _RED, _GRID, _CLEAR = "#8a8f98", "#e45756", "rgba(136,136,136,0.27)", "rgba(0,0,0,0)"
# Readable on white and on black, since a reopened notebook shows a picture until it is hovered.
_INK = "#787878"
_COLOURS = ("#4c78a8", "#f58518", "#54a24b", "#b279a2", _RED, "#3fa7a0", _GREY)
# As in the diagrams.
_NAMED_COLOURS = dict(zip(ROWS, (_GREY, "#4c78a8", "#b279a2", "#54a24b", "#f58518"), strict=True))
_NAMED_COLOURS |= {"read from cache": "#54a24b", "written to cache": "#f58518"}
_NAMED_COLOURS |= {"uncached": _GREY, "output": "#b279a2", "billed, not logged": _GREY}
_PATTERNS = ("", "/", ".", "\\", "-", "|", "x")
_MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "star", "hourglass")

_MOST_COLUMNS, _MOST_MARKERS = 150, 20
_BRIEF_NAME = 10
"""Names of at most this many characters stand beside their bars, and not above them."""
_NARROW = 46
"""About how many characters fit across a plot beside the editor."""
_CHARACTER, _LINE, _PLOT_HEIGHT = 7, 16, 230  # Pixels


@dataclass
class Axis:
    label: str
    range: Sequence[float] | None = None
    format: str | None = None
    ticks: Sequence[float] | None = None
    log: bool = False


@dataclass
class Series:
    name: str
    xs: Sequence[Any]
    values: Sequence[float | None]


@dataclass
class Chart:
    kind: Kind
    series: list[Series]
    axes: dict[str, Axis]
    rules: list[tuple[str, str, float]] = field(default_factory=list)
    """The axis, the label and the value of each."""
    intervals: list[tuple[float, float]] = field(default_factory=list)
    """In a chart with one bar to a row: the low and the high end of each bar's error bar."""


def as_text(label: Any, width: int = _NARROW) -> str:
    """Wrapped, and with nothing that Plotly would read as a tag, a template or a formula."""
    text = "<br>".join(escape(line, quote=False) for line in textwrap.wrap(str(label), width))
    return text.replace("$", "&#36;").replace("%{", "&#37;{")


def plot(chart: Chart) -> Any:
    from plotly.graph_objects import Figure

    traces, layout = _across(chart) if chart.kind in ("bars", "rows") else _upright(chart)
    has_legend = len(chart.series) > 1 or chart.kind == "points"
    names = [series.name for series in chart.series if has_legend]
    legend_height = _legend_height([*names, *{label for _, label, _ in chart.rules}])
    below = 30 + _LINE * _lines(layout["xaxis"]["title"]["text"])
    layout["height"] += legend_height + 10 + below
    layout["margin"] = {"l": 14, "r": 26, "t": 10, "b": below} | layout.get("margin", {})
    figure = Figure(traces, layout).update_layout(
        template="none",
        xaxis_title_font_size=12,
        yaxis_title_font_size=12,
        font={"family": "system-ui, sans-serif", "size": 12, "color": _INK},
        paper_bgcolor=_CLEAR,
        plot_bgcolor=_CLEAR,
        showlegend=bool(legend_height),
        legend={"orientation": "h", "traceorder": "normal", "maxheight": 1, "yanchor": "top"}
        | {"x": 0, "xref": "container", "y": 1, "yref": "container"},
        hoverlabel={"bgcolor": "#333", "bordercolor": _GREY, "font_color": "white"},
        modebar={"bgcolor": _CLEAR, "color": _GREY, "activecolor": _INK},
        modebar_orientation="h" if chart.kind == "bars" else "v",
        barmode="overlay" if chart.kind == "bars" else "relative",
        shapes=_rules(chart),
    )
    return figure if has_legend else figure.update_traces(showlegend=False)


def _lines(text: str) -> int:
    return text.count("<br>") + 1


def _legend_height(names: list[str]) -> int:
    """At the narrowest. Plotly sets a legend in columns as wide as its longest name."""
    if not names:
        return 0
    across = max(1, (_NARROW + 8) // (6 + max(map(len, names))))
    return 10 + sum(4 + _LINE * _lines(as_text(name)) for name in names[::across])


def _rules(chart: Chart) -> list[Settings]:
    labels = [label for _, label, _ in chart.rules]
    return [
        {"type": "line", "line": {"color": _RED, "dash": "dash", "width": 2}, "opacity": 1}
        | {f"{which}0": value, f"{which}1": value}
        | {f"{other}0": 0, f"{other}1": 1, f"{other}ref": "paper"}
        | {"name": as_text(label), "legendgroup": label, "showlegend": labels.index(label) == n}
        for n, (which, label, value) in enumerate(chart.rules)
        for other in ["y" if which == "x" else "x"]
    ]


def _axis(chart: Chart, which: str, values: Iterable[Any], from_zero: bool = True) -> Settings:
    """`values` are all that the axis has to show."""
    axis = chart.axes[which]
    numbers = [value for value in values if value is not None and math.isfinite(value)]
    numbers += [value for on, _, value in chart.rules if on == which]
    numbers += [*(axis.ticks or ()), *(axis.range or ()), *([0] if from_zero else [])]
    numbers = [number for number in numbers if number > 0 or not axis.log] or [1]
    low, high = min(numbers), max(numbers)
    settings = {
        "title": {"text": as_text(axis.label, _NARROW if which == "x" else 36), "standoff": 8},
        "type": "log" if axis.log else "linear",
        "tickformat": axis.format or ",~f",
        "hoverformat": axis.format or ",.4~f",
        "tickvals": axis.ticks,
        "tickangle": 0,
        "nticks": 6,
        "rangemode": "tozero" if from_zero else "normal",
        "automargin": True,
        "gridcolor": _GRID,
        "zerolinecolor": _GREY,
    }
    if not (axis.format or axis.log) and high - low < 5 and all(n == round(n) for n in numbers):
        settings["dtick"] = 1
    if axis.range or low == high == 0:
        # A fixed range grows if it must, since a value outside it could not be seen.
        ends = [low, high if high > low else low + 1]
        settings["range"] = [math.log10(end) for end in ends] if axis.log else ends
    return settings


def _look(index: int, series: Series) -> tuple[str, Settings, str]:
    """Its colour, its pattern and its marker."""
    colour = _NAMED_COLOURS.get(series.name, _COLOURS[index % len(_COLOURS)])
    shape = ROWS.index(series.name) if series.name in ROWS else index % len(_COLOURS)
    pattern = {"shape": _PATTERNS[shape], "fillmode": "overlay", "size": 6, "solidity": 0.2}
    return colour, pattern | {"bgcolor": colour, "fgcolor": "white"}, _MARKERS[shape]


def _stack_ends(chart: Chart) -> list[float]:
    stacks = zip(*(series.values for series in chart.series), strict=True)
    return [sum(end(v or 0, 0) for v in stack) for stack in stacks for end in (min, max)]


def _across(chart: Chart) -> tuple[list[Settings], Settings]:
    """A row for each name. The y axis counts pixels down from the top."""
    names = [str(name) for name in chart.series[0].xs] if chart.series else []
    is_stacked = chart.kind == "rows"
    is_beside = len(chart.series) == 1 and all(len(name) <= _BRIEF_NAME for name in names)
    labels = [as_text(name) for name in names]
    thickness, bars = (26, 1) if is_stacked else (17, len(chart.series))
    tops, height = [], 0
    for label in labels:
        tops.append(height + 3 + (0 if is_beside else 4 + _LINE * _lines(label)))
        height = tops[-1] + thickness * bars + 3

    traces: list[Settings] = []
    for index, series in enumerate(chart.series):
        colour, pattern, _ = _look(index, series)
        shared = {"y": [top + thickness * (index % bars + 0.5) for top in tops]}
        traces.append(
            {"type": "bar", "orientation": "h", "x": series.values, "width": thickness - 2}
            | {"name": as_text(series.name), "marker": {"color": colour, "pattern": pattern}}
            | {"customdata": labels, "legendgroup": str(index)}
            | {"hovertemplate": "%{customdata}<br>%{fullData.name}: %{x}<extra></extra>"}
            | shared
            | _error_bars(series.values, chart.intervals)
        )
        if not is_stacked:
            traces.append(_numbers(chart, series) | shared | {"legendgroup": str(index)})

    ends = [value for series in chart.series for value in series.values]
    ends += [end for interval in chart.intervals for end in interval]
    y = {"range": [height, 0], "fixedrange": True, "showgrid": False, "zeroline": False}
    y |= {"tickvals": [top + thickness / 2 for top in tops if is_beside], "ticktext": labels}
    y |= {"automargin": True, "showticklabels": is_beside, "ticklabelstandoff": 4}
    y |= {"title": {"text": as_text(chart.axes["y"].label, max(height // _CHARACTER, 12))}}
    above = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "align": "left"}
    layout = {
        "height": height,
        "xaxis": _axis(chart, "x", _stack_ends(chart) if is_stacked else ends),
        "yaxis": y,
        "annotations": [
            above | {"text": label, "y": top, "showarrow": False}
            for label, top in zip(labels, tops, strict=True)
            if label and not is_beside
        ],
    }
    if not is_stacked:
        longest = max((len(text) for trace in traces for text in trace.get("text", ())), default=0)
        layout["margin"] = {"r": 14 + _CHARACTER * max(longest, 2)}
    return traces, layout


def _error_bars(values: Sequence[Any], intervals: list[tuple[float, float]]) -> Settings:
    if not intervals:
        return {}
    pairs = [(v or 0, interval) for v, interval in zip(values, intervals, strict=True)]
    ends = {"array": [high - v for v, (_, high) in pairs]}
    ends |= {"arrayminus": [v - low for v, (low, _) in pairs]}
    return {"error_x": ends | {"color": _INK, "thickness": 1.5, "width": 4}}


def _numbers(chart: Chart, series: Series) -> Settings:
    """Each bar's number, clear of the bar and of its error bar."""
    spec = chart.axes["x"].format or ",g"
    currency, digits = "$" if "$" in spec else "", spec.lstrip("$")
    highs = [high for _, high in chart.intervals] or [0] * len(series.values)
    return {
        "type": "scatter",
        "mode": "text",
        "x": [max(value or 0, high, 0) for value, high in zip(series.values, highs, strict=True)],
        "text": [" no value" if v is None else f" {currency}{v:{digits}}" for v in series.values],
        "textposition": "middle right",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _upright(chart: Chart) -> tuple[list[Settings], Settings]:
    xs = [x for series in chart.series for x in series.xs]
    has_names = any(isinstance(x, str) for x in xs)
    is_stacked = chart.kind == "columns"
    traces = []
    for index, series in enumerate(chart.series):
        colour, pattern, symbol = _look(index, series)
        trace: Settings = {"type": "scatter", "name": as_text(series.name), "y": series.values}
        trace["x"] = [as_text(x, 12) for x in series.xs] if has_names else series.xs
        at = "" if is_stacked else "<br>at %{x}"
        trace["hovertemplate"] = f"%{{fullData.name}}: %{{y}}{at}<extra></extra>"
        if not is_stacked:
            is_line = chart.kind == "lines"
            marker = {"color": colour, "symbol": symbol, "size": 7 if is_line else 14}
            marker["maxdisplayed"] = _MOST_MARKERS if len(series.xs) > _MOST_MARKERS else 0
            trace |= {"mode": "lines+markers" if is_line else "markers", "cliponaxis": False}
            trace |= {"marker": marker, "line": {"color": colour}}
        elif len(series.xs) <= _MOST_COLUMNS:
            trace |= {"type": "bar", "marker": {"color": colour, "pattern": pattern}}
        else:
            # Thousands of bars would be slow to draw, and thinner than a pixel.
            trace |= {"stackgroup": "all", "mode": "lines", "line": {"shape": "hvh", "width": 0}}
            trace |= {"fillcolor": colour, "fillpattern": pattern}
        traces.append(trace)

    x = _axis(chart, "x", [] if has_names else xs, from_zero=False)
    if has_names:
        x = {"type": "category", "title": x["title"], "automargin": True}
    values = [value for series in chart.series for value in series.values]
    y = _axis(chart, "y", _stack_ends(chart) if is_stacked else values)
    x |= {"showgrid": False, "zeroline": False, "showspikes": False, "ticklabelstandoff": 4}
    hover = "x unified" if is_stacked else "closest"
    return traces, {"height": _PLOT_HEIGHT, "xaxis": x, "yaxis": y, "hovermode": hover}
