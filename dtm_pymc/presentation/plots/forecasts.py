"""What is still to come."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dtm_pymc.errors import InputError
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.thurstone.options import require_count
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
    figure = style.listing(table["home"])
    for outcome, shade in style.OUTCOME_COLOURS.items():
        if (chances := table[f"p_{outcome}"].to_numpy()).any():
            figure.add_bar(
                x=chances, y=np.arange(len(table)), orientation="h", name=outcome.capitalize(),
                marker={"color": shade, "line": {"color": "white", "width": 1}},
                texttemplate="%{x:.0%}", textposition="inside", insidetextanchor="middle",
                textangle=0, textfont={"color": "white", "size": 11},
                hovertext=[style.plain(f"{home} v {away}") for home, away in sides],
                hovertemplate="%{hovertext}<br>%{fullData.name}: %{x:.1%}<extra></extra>",
            )  # fmt: skip
    # The visitors' names face their end of the bar, on an axis that an empty trace brings out.
    visitors = style.listing(table["away"]).layout.yaxis
    figure.add_scatter(x=[], y=[], yaxis="y2", showlegend=False)
    figure.update_layout(yaxis2=visitors.update(overlaying="y", side="right", automargin=True))
    figure.update_layout(barmode="stack", bargap=0.2, legend_traceorder="normal")
    return figure.update_xaxes(range=[0, 1], visible=False)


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
