"""How well models forecast, and whether their simulations resemble the results."""

import plotly.graph_objects as go

from dtm_pymc.arguments import require_one_of
from dtm_pymc.models.base import Fit
from dtm_pymc.presentation.plots import style
from dtm_pymc.studies.checks import MODEL, PredictiveCheck, held_out, predictive_check
from dtm_pymc.studies.scoring import Backtest

SCORE_NAMES = {"rps": "RPS", "log_loss": "Log loss", "brier": "Brier score"}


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


def cumulative(backtest: Backtest, baseline: str | None = None, score: str = "rps") -> go.Figure:
    """Running totals of each model's score less the baseline's. A line falls while it is winning.

    The arguments are those of `Backtest.cumulative`.
    """
    style.require(backtest, Backtest, "a backtest")
    totals, order = backtest.cumulative(baseline, score), backtest.scores.index
    x = "Round" if backtest.clock == "round" else None
    y = f"{SCORE_NAMES[score]} less that of {style.plain(baseline or totals.columns[0])}"
    figure = style.blank(380, x, y).update_layout(hovermode="x unified", showlegend=True)
    for i, name in enumerate(order):
        figure.add_scatter(
            x=style.times_of(totals.index), y=totals[name].to_numpy(), name=style.plain(name),
            mode="lines", line={"color": style.colour(i), "width": 2},
        )  # fmt: skip
    return figure.update_xaxes(showgrid=False).update_yaxes(hoverformat=".2f")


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
    table = result.calibration(bins)
    figure = style.blank(430, "Forecast", "Happened")
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=style.DASHED, layer="below")
    for outcome, shade in style.OUTCOME_COLOURS.items():
        rows = table[(table["model"] == model) & (table["outcome"] == outcome)]
        reach = {
            "array": rows["upper"] - rows["observed"],
            "arrayminus": rows["observed"] - rows["lower"],
        }
        figure.add_scatter(
            x=rows["forecast"], y=rows["observed"], customdata=rows["n"], name=outcome.capitalize(),
            mode="markers", error_y=reach | {"color": style.faded(shade, 0.35), "width": 0},
            marker={"color": shade, "size": 5 + 8 * (rows["n"] / table["n"].max()) ** 0.5},
            hovertemplate="Forecast %{x:.0%}, happened %{y:.0%} of %{customdata:,}<extra></extra>",
        )  # fmt: skip
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.2}
    return figure.update_xaxes(axis).update_yaxes(axis)


def predictive(check: PredictiveCheck | Fit) -> go.Figure:
    """Statistics of simulated results as histograms, and of the real ones as a line.

    Examples
    --------
    >>> predictive(fit)
    """
    check = predictive_check(check) if isinstance(check, Fit) else check
    style.require(check, PredictiveCheck, "a fit or its predictive check")
    figure, cells = style.panels(list(check.replicated), 200)
    for (name, values), cell in zip(check.replicated.items(), cells, strict=True):
        figure.add_histogram(x=values, nbinsx=20, marker_color=style.PALE, name="", **cell)
        figure.add_vline(check.observed[name], line={"color": style.ORANGE, "width": 2}, **cell)
    return figure.update_yaxes(visible=False).update_layout(bargap=0.08)
