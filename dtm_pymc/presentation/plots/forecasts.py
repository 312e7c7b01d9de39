"""What is still to come."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dtm_pymc.arguments import require_count
from dtm_pymc.errors import InputError
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.presentation.plots import style
from dtm_pymc.studies.season import Season


def forecasts(table: pd.DataFrame, *, top: int = 20) -> go.Figure:
    """A bar for each of the first ``top`` fixtures, split into home win, draw and away win.

    Examples
    --------
    >>> forecasts(fit.forecast())
    """
    if not {"home", "away", *PROBABILITIES} <= set(getattr(table, "columns", ())):
        raise InputError("This figure needs the table that fit.forecast returns.")
    require_count("top", top)
    table = table.head(top)
    sides = list(zip(table["home"], table["away"], strict=True))
    figure, rows = style.blank(44 * len(table) + 50), np.arange(len(table))
    for outcome, shade in style.OUTCOME_COLOURS.items():
        if (chances := table[f"p_{outcome}"].to_numpy()).any():
            figure.add_bar(
                x=chances, y=rows, orientation="h", name=outcome.capitalize(),
                marker={"color": shade, "line": {"color": "white", "width": 1}},
                texttemplate="%{x:.0%}", textposition="inside", insidetextanchor="middle",
                textangle=0, textfont={"color": "white", "size": 11},
                hovertext=[style.plain(f"{home} v {away}") for home, away in sides],
                hovertemplate="%{hovertext}<br>%{fullData.name}: %{x:.1%}<extra></extra>",
            )  # fmt: skip
    # Names go above their ends of the bar, which leaves it the whole width of a phone.
    for side, x, position in ("home", 0, "top right"), ("away", 1, "top left"):
        figure.add_scatter(
            x=np.full(len(rows), x), y=rows - 0.3, mode="text", textposition=position,
            text=[style.plain(team, style.LONGEST) for team in table[side]], name=side,
            textfont_color=style.INK, showlegend=False, hoverinfo="skip",
        )  # fmt: skip
    figure.update_layout(barmode="stack", bargap=0.58, legend_traceorder="normal")
    figure.update_xaxes(range=[0, 1], visible=False, fixedrange=True)
    return figure.update_yaxes(range=[len(rows) - 0.6, -0.8], visible=False, fixedrange=True)


def positions(season: Season | pd.DataFrame, *, top: int = 40) -> go.Figure:
    """The percentage chance of each final position, for the first ``top`` teams.

    Parameters
    ----------
    season
        From `simulate_season`; or any table of team by place, such as ``fit.rank_probabilities()``.

    Examples
    --------
    >>> positions(simulate_season(fit))
    """
    table = season.positions if isinstance(season, Season) else season
    style.require(table, pd.DataFrame, "a simulated season")
    require_count("top", top)
    table = table.iloc[:top, :top]
    names = [[style.plain(team)] * table.shape[1] for team in table.index]
    hover = "<b>%{hovertext}</b><br>Place %{x}: %{z:.1%}<extra></extra>"
    figure = style.listing(table.index, str(table.columns.name or "position").capitalize())
    figure.add_trace(style.heatmap(table, hovertext=names, hovertemplate=hover))
    return figure.update_xaxes(side="top", dtick=1, tickangle=0, showgrid=False)
