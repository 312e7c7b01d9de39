"""What is still to come."""

import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import xarray as xr

from dtm_pymc.arguments import require_count
from dtm_pymc.errors import InputError
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.presentation.plots import style
from dtm_pymc.studies.season import Season
from dtm_pymc.studies.tournament import Tournament

POOLED = 6  # goals, from which on scores share a cell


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


def scorelines(scores: xr.DataArray, fixture: int = 0) -> go.Figure:
    """The percentage chance of each exact score, with six or more goals in one cell.

    Parameters
    ----------
    scores
        From ``fit.forecast_scores``.
    fixture
        Which of its fixtures to draw, by position.

    Examples
    --------
    >>> scorelines(fit.forecast_scores(), 3)
    """
    if getattr(scores, "dims", ()) != ("fixture", "home_goals", "away_goals"):
        raise InputError("This figure needs the array that fit.forecast_scores returns.")
    require_count("fixture", fixture, 0)
    if fixture >= len(scores):
        raise InputError(f"fixture must be below {len(scores)}, the number of fixtures.")
    chances, one = pooled(scores[[fixture]])[0], scores[fixture]
    goals = [*map(str, range(len(chances) - 1)), f"{len(chances) - 1}+"]
    away, home = (style.plain(one[side].item()) for side in ("away", "home"))
    hover = "%{y} to %{x}: %{z:.1%}<extra></extra>"
    heatmap = style.heatmap(pd.DataFrame(chances, columns=goals), y=goals, hovertemplate=hover)
    figure = style.blank(380, away, home).add_trace(heatmap).update_traces(textfont_size=12)
    axis = {"type": "category", "showgrid": False, "fixedrange": True}
    return figure.update_xaxes(axis, side="top").update_yaxes(axis, autorange="reversed")


def pooled(scores: xr.DataArray) -> np.ndarray:
    """The same chances, with the high scores added into the last row and column."""
    starts = np.arange(min(POOLED + 1, scores.shape[-1]))
    return np.add.reduceat(np.add.reduceat(scores.to_numpy(), starts, 1), starts, 2)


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
    figure = _chances(table.iloc[:top, :top], "Place %{x}")
    return figure.update_xaxes(title_text=str(table.columns.name or "position").capitalize())


def rounds(tournament: Tournament, *, top: int = 32) -> go.Figure:
    """The percentage chance of reaching each round, for the ``top`` likeliest winners.

    Examples
    --------
    >>> rounds(simulate_tournament(fit, "world-cup-2026"))
    """
    style.require(tournament, Tournament, "a simulated tournament")
    require_count("top", top)
    table = by_round(tournament).head(top)
    broken = [re.sub("(?<=-)| (?=of)", "<br>", name) for name in table]
    return _chances(table, "%{x}").update_xaxes(
        tickvals=list(table), ticktext=broken, tickangle=None, tickfont_size=10
    )


def by_round(tournament: Tournament) -> pd.DataFrame:
    """A tournament's table, headed by its rounds' names."""
    names = tournament.rounds[-tournament.table.shape[1] :]
    return tournament.table.set_axis([name.capitalize() for name in names], axis=1)


def _chances(table: pd.DataFrame, column: str) -> go.Figure:
    """A row of shaded cells for each team. ``column`` is how the pointer's label names one."""
    names = [[style.plain(team)] * table.shape[1] for team in table.index]
    hover = f"<b>%{{hovertext}}</b><br>{column}: %{{z:.1%}}<extra></extra>"
    heatmap = style.heatmap(table, hovertext=names, hovertemplate=hover)
    figure = style.listing(table.index).add_trace(heatmap)
    return figure.update_xaxes(side="top", dtick=1, tickangle=0, showgrid=False)
