"""How well models forecast, and whether their simulations resemble the results."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dtm_pymc.arguments import require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.models.base import Fit
from dtm_pymc.presentation.plots import style
from dtm_pymc.studies.checks import MODEL, PredictiveCheck, held_out, predictive_check
from dtm_pymc.studies.scoring import Backtest

SCORE_NAMES = {"rps": "RPS", "log_loss": "Log loss", "brier": "Brier score"}
SCORE_NAMES |= {"score_log_loss": "Scoreline log loss", "over_log_loss": "Over/under log loss"}
MOST_POINTS = 2000  # on a line


def differences(backtest: Backtest, baseline: str | None = None, score: str = "rps") -> go.Figure:
    """Each model's mean score less the baseline's, with its 95% interval.

    The arguments are those of `Backtest.differences`.

    Examples
    --------
    >>> differences(backtest(["dynamic", "elo"], matches), "elo", "log_loss")
    """
    style.require(backtest, Backtest, "a backtest")
    table = backtest.differences(baseline, score)
    title = f"{SCORE_NAMES[score]} less that of {style.plain(baseline or table.index[0])}"
    return style.caterpillar(table["difference"], table["lower"], table["upper"], title, digits=4)


def pairs(backtest: Backtest, score: str = "rps") -> go.Figure:
    """Each model's mean score less every other's, in colour where the corrected p is below 0.05.

    Examples
    --------
    >>> pairs(backtest(["dynamic", "elo", "rates"], matches), "log_loss")
    """
    style.require(backtest, Backtest, "a backtest")
    tests = backtest.pairwise(score).reset_index()
    if tests.empty:
        raise InputError("This figure needs two models with that score.")
    mirrored = tests.rename(columns={"model": "other", "other": "model"})
    both = pd.concat([tests, mirrored.assign(difference=-tests["difference"])])
    models = backtest.scores[score].dropna().sort_values(kind="stable").index
    gap, p = (
        both.pivot(index="model", columns="other", values=name).loc[models, models].to_numpy()
        for name in ("difference", "p_adjusted")
    )
    names, places = [style.plain(name, style.LONGEST) for name in models], list(range(len(models)))
    hover = [
        [
            f"{a} less {b}: {gap[i, j]:.4f}<br>Corrected p: {p[i, j]:.4f}"
            for j, b in enumerate(names)
        ]
        for i, a in enumerate(names)
    ]
    figure = style.listing(models).update_layout(height=40 * len(models) + 100)
    figure.add_heatmap(
        z=np.sign(gap) * (p < 0.05), zmin=-1, zmax=1, showscale=False, xgap=2, ygap=2,
        colorscale=[[0, style.PALE], [0.5, style.GRID], [1, "#f3c3a8"]], hoverongaps=False,
        text=np.where(np.isnan(gap), "", np.char.mod("%+.4f", gap)), texttemplate="%{text}",
        hovertext=hover, hovertemplate="%{hovertext}<extra></extra>",
    )  # fmt: skip
    return figure.update_xaxes(side="top", tickvals=places, ticktext=names, showgrid=False)


def cumulative(backtest: Backtest, baseline: str | None = None, score: str = "rps") -> go.Figure:
    """Running totals of each model's score less the baseline's. A line falls while it is winning.

    The arguments are those of `Backtest.cumulative`.
    """
    style.require(backtest, Backtest, "a backtest")
    totals = backtest.cumulative(baseline, score)
    totals = totals.iloc[:: -len(totals) // MOST_POINTS].iloc[::-1]
    y = f"{SCORE_NAMES[score]} less that of {style.plain(baseline or totals.columns[0])}"
    figure = style.over_time(380, backtest.clock, y)
    for name in totals:
        i = backtest.scores.index.get_loc(name)  # A model keeps its colour under every score.
        figure.add_scatter(
            x=style.times_of(totals.index), y=totals[name].to_numpy(), name=style.plain(name),
            mode="lines", line={"color": style.colour(i), "width": 2},
        )  # fmt: skip
    return figure


def calibration(
    result: Backtest | Fit, model: str | None = None, *, bins: int | None = None
) -> go.Figure:
    """How often outcomes happened against their forecasts, with 95% intervals.

    Parameters
    ----------
    result
        A backtest; or a fit, whose later results are then forecast from its earlier ones.
    model
        One of a backtest's models; by default the best.
    bins
        By default 10, or 5 for up to 500 matches.

    Examples
    --------
    >>> calibration(fit, bins=5)
    """
    if isinstance(result, Fit):
        result, model = held_out(result), MODEL
    style.require(result, Backtest, "a backtest or a fit")
    model = result.scores.index[0] if model is None else model
    require_one_of("model", model, tuple(result.scores.index))
    if bins is None:
        bins = 10 if result.scores["n"].iloc[0] > 500 else 5
    table, curves = _calibrated(result, model, bins)
    figure = style.blank(430, "Forecast", "Happened").update_layout(showlegend=True)
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=style.DASHED, layer="below")
    for outcome, label in curves.items():
        rows, shade = table[table["outcome"] == outcome], style.OUTCOME_COLOURS[outcome]
        reach = {
            "array": rows["upper"] - rows["observed"],
            "arrayminus": rows["observed"] - rows["lower"],
        }
        figure.add_scatter(
            x=rows["forecast"], y=rows["observed"], customdata=rows["n"], name=label,
            mode="markers", error_y=reach | {"color": style.faded(shade, 0.35), "width": 0},
            marker={"color": shade, "size": 5 + 8 * (rows["n"] / table["n"].max()) ** 0.5},
            hovertemplate="Forecast %{x:.0%}, happened %{y:.0%} of %{customdata:,}<extra></extra>",
        )  # fmt: skip
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.2}
    return figure.update_xaxes(axis).update_yaxes(axis)


def _calibrated(backtest: Backtest, model: str, bins: int) -> tuple[pd.DataFrame, dict[str, str]]:
    """A model's calibration table, and the name of each outcome's curve.

    On neutral ground, or without drawn matches, the two sides' curves are one: each match is seen
    from both sides, so that their order cannot matter.
    """
    own = backtest.forecasts[backtest.forecasts["model"] == model]
    drawn = (own["outcome"] == "draw").any()
    if drawn and not np.all(own.get("neutral", False)):
        table = replace(backtest, forecasts=own).calibration(bins)
        return table, {outcome: outcome.capitalize() for outcome in style.OUTCOME_COLOURS}
    other = own.rename(columns={"p_home": "p_away", "p_away": "p_home"})
    other = other.replace({"outcome": {"home": "away", "away": "home"}})
    sides, once = (replace(backtest, forecasts=pd.concat(t)) for t in ([own, other], [own]))
    table = pd.concat(
        [
            sides.calibration(bins).query("outcome == 'home'"),
            once.calibration(bins).query("outcome == 'draw'"),
        ]
    )
    return table, {"home": "Either side wins"} | ({"draw": "Draw"} if drawn else {})


def predictive(check: PredictiveCheck | Fit) -> go.Figure:
    """Statistics of simulated results as histograms, and of the real ones as a line.

    Examples
    --------
    >>> predictive(fit)
    """
    check = predictive_check(check) if isinstance(check, Fit) else check
    style.require(check, PredictiveCheck, "a fit or its predictive check")
    if check.observed.empty:
        raise InputError(f"There is nothing to check. {check.method}")
    figure, cells = style.panels(list(check.replicated), 200)
    for (name, values), cell in zip(check.replicated.items(), cells, strict=True):
        figure.add_histogram(x=values, nbinsx=20, marker_color=style.PALE, name="", **cell)
        figure.add_vline(check.observed[name], line={"color": style.ORANGE, "width": 2}, **cell)
    return figure.update_yaxes(visible=False).update_layout(bargap=0.08)
