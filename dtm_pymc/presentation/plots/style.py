"""The look that all figures share, and the marks that several of them draw."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

from dtm_pymc.errors import InputError

INK, MUTED, RULE, GRID, PALE = "#1d2733", "#5f6b7a", "#b9c1cb", "#edf0f3", "#a9c4e2"
PALETTE = ["#2364aa", "#d9622b", "#23906f", "#a0408f", "#c4960c", "#45a9d6", "#86603f", "#566170"]
BLUE, ORANGE = PALETTE[:2]
OUTCOME_COLOURS = {"home": BLUE, "draw": "#8f99a6", "away": ORANGE}
SHADES = [[0, "#ffffff"], [0.25, PALE], [0.65, BLUE], [1, "#12335a"]]
DASHED = {"color": RULE, "width": 1, "dash": "dash"}
FONT = '-apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif'
ROW = 26  # pixels for each team or model in a list
LONGEST = 26  # characters of a name beside an axis

_AXIS = {
    "gridcolor": GRID,
    "zeroline": False,
    "zerolinecolor": RULE,
    "zerolinewidth": 1,
    "automargin": True,
    "ticks": "",
    "ticklabelstandoff": 4,
    "title": {"standoff": 8, "font": {"size": 12}},
}
TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": FONT, "size": 12, "color": MUTED},
        "colorway": PALETTE,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 8, "r": 12, "t": 28, "b": 8},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hoverlabel": {"bgcolor": "white", "bordercolor": RULE, "font": {"color": INK}},
    }
)
# Plotly reads labels as HTML, as LaTeX between dollars, and as templates after a percent sign.
# The slash is for ArviZ, whose trees read it as a path.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "&<>$%/"}


def plain(text: Any, longest: int | None = None) -> str:
    """A label that Plotly shows as it is written, cut to ``longest`` characters."""
    text = str(text)
    if longest and len(text) > longest:
        text = text[: longest - 1].rstrip() + "…"
    return text.translate(_ENTITIES)


def require(value: Any, kind: Any, wanted: str) -> None:
    """Refuse to draw the wrong kind of result."""
    if not isinstance(value, kind):
        raise InputError(f"This figure needs {wanted}, not {type(value).__name__}.")


def colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def faded(shade: str, opacity: float = 0.11) -> str:
    return "rgba({}, {}, {}, {})".format(*hex_to_rgb(shade), opacity)


def blank(height: int = 360, x: str | None = None, y: str | None = None) -> go.Figure:
    """An empty figure with its axes' titles."""
    layout = {"template": TEMPLATE, "height": height, "xaxis_title": x, "yaxis_title": y}
    return go.Figure(layout=layout)


def over_time(height: int, clock: str, y: str) -> go.Figure:
    """An empty figure for named lines, which all show their values at the day pointed to."""
    figure = blank(height, {"round": "Round", "none": "Matches"}.get(clock), y)
    figure.update_xaxes(showgrid=False, hoverformat="%-d %B %Y" if clock == "date" else None)
    figure.update_layout(hovermode="x unified", showlegend=True, hoverlabel_namelength=LONGEST)
    return figure.update_yaxes(hoverformat=".2f")


def listing(names: Iterable[Any], x: str | None = None) -> go.Figure:
    """An empty figure with a row for each name, at heights 0, 1, 2 and so on downwards."""
    labels = [plain(name, LONGEST) for name in names]
    figure = blank(ROW * len(labels) + 84, x).update_xaxes(fixedrange=True)
    return figure.update_yaxes(
        tickvals=list(range(len(labels))), ticktext=labels, range=[len(labels) - 0.5, -0.5],
        tickfont_color=INK, showgrid=False, fixedrange=True,
    )  # fmt: skip


def panels(titles: Sequence[str], height: int = 210) -> tuple[go.Figure, list[dict[str, int]]]:
    """An empty grid, two panels wide, and the ``row`` and ``col`` of each."""
    columns, rows = min(len(titles), 2), -(-len(titles) // 2)
    figure = make_subplots(
        rows, columns, subplot_titles=[plain(title) for title in titles], horizontal_spacing=0.11,
        vertical_spacing=70 / (height * rows), figure=blank(height * rows + 30),
    )  # fmt: skip
    figure.update_annotations(font={"size": 13, "color": INK}).update_layout(showlegend=False)
    return figure, [{"row": i // 2 + 1, "col": i % 2 + 1} for i in range(len(titles))]


def caterpillar(centre: pd.Series, lower: Any, upper: Any, x: str, digits: int = 2) -> go.Figure:
    """A dot and an interval for each entry of ``centre``, with a line at zero."""
    rows, gaps = np.arange(len(centre)), np.full(len(centre), np.nan)
    hover = [
        f"<b>{plain(name)}</b><br>{value:.{digits}f}"
        + (f" ({low:.{digits}f} to {high:.{digits}f})" if low < high else "")
        for (name, value), low, high in zip(centre.items(), lower, upper, strict=True)
    ]
    figure = listing(centre.index, x).update_layout(showlegend=False)
    figure.add_scatter(
        x=np.column_stack([lower, upper, gaps]).ravel(), y=rows.repeat(3), name="interval",
        mode="lines", line={"color": PALE, "width": 5}, hoverinfo="skip",
    )  # fmt: skip
    figure.add_scatter(
        x=centre.to_numpy(), y=rows, name="estimate", mode="markers",
        marker={"color": BLUE, "size": 9}, text=hover, hovertemplate="%{text}<extra></extra>",
    )  # fmt: skip
    return figure.update_xaxes(zeroline=True).update_yaxes(ticklabelstandoff=10)


def heatmap(table: pd.DataFrame, **style: Any) -> go.Heatmap:
    """Probabilities as shaded cells, with percentages in those that have room and reach 1%."""
    values = table.to_numpy()
    percent = np.where(values > 0.005, np.char.mod("%.0f", 100 * values), "")
    return go.Heatmap(
        z=values, x=table.columns, text=percent, texttemplate="%{text}" * (values.shape[1] <= 24),
        textfont_size=10, colorscale=SHADES, zmin=0, showscale=False, xgap=1, ygap=1, **style,
    )  # fmt: skip


def apart(x: pd.Series, y: pd.Series) -> list[str]:
    """For each point's label, the side on which it overlaps the points and earlier labels least."""
    size = np.array([0.17, 0.032])  # of a label, as shares of the axes
    points = np.column_stack([(v - v.min()) / (np.ptp(v) or 1) for v in (x, y)]) / size
    sides = {"top center": (0.0, 0.8), "bottom center": (0.0, -0.8)}
    sides |= {"middle right": (0.55, 0.0), "middle left": (-0.55, 0.0)}
    taken, chosen = points, []
    for i, point in enumerate(points):
        places = point + np.array(list(sides.values()))
        gaps = np.abs(places[:, None] - np.delete(taken, i, axis=0))
        beyond = np.abs(places[:, 0] * size[0] - 0.5) > 0.58
        best = ((1 - gaps).clip(0).prod(axis=2).sum(axis=1) + beyond).argmin()
        taken = np.vstack([taken, places[best]])
        chosen.append(list(sides)[best])
    return chosen


def times_of(index: pd.Index) -> np.ndarray:
    """Rounds as they are, and dates without their midnights."""
    dated = isinstance(index, pd.DatetimeIndex)
    return (index.strftime("%Y-%m-%d") if dated else index).to_numpy()
