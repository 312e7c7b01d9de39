"""What a Markov random field has learned."""

import pandas as pd
import plotly.graph_objects as go

from dtm_pymc.models.mrf.fit import FieldFit
from dtm_pymc.presentation.plots import style

WANTED = "the fit of a MarkovField"


def transitions(fit: FieldFit) -> go.Figure:
    """The percentage chance that each state leads to each state a week later.

    Examples
    --------
    >>> transitions(MarkovField().fit(matches))
    """
    style.require(fit, FieldFit, WANTED)
    tables = fit.tables["transitions"]
    figure, cells = style.panels([name.capitalize() for name in tables.indexes["chain"]], 300)
    for table, cell in zip(tables, cells, strict=True):
        hover = "From %{y} to %{x}: %{z:.2%}<extra></extra>"
        figure.add_trace(style.heatmap(table.to_pandas(), hovertemplate=hover), **cell)
    return _states(figure, "Next state", "State")


def goals(fit: FieldFit) -> go.Figure:
    """A side's mean goals, up to the cap, by its attack's state and its opponent's defence's."""
    style.require(fit, FieldFit, WANTED)
    means = fit.tables["goals"].dot(fit.tables["scored"])
    figure, cells = style.panels([name.capitalize() for name in means.indexes["venue"]], 300)
    for table, cell in zip(means, cells, strict=True):
        hover = "Attack %{y}, defence %{x}: %{z:.2f} goals<extra></extra>"
        figure.add_trace(style.heatmap(pd.DataFrame(table), hovertemplate=hover), **cell)
    figure.update_traces(texttemplate="%{z:.1f}", zmin=float(means.min()), zmax=float(means.max()))
    return _states(figure, "Opponent's defence", "Attack")


def em_path(fit: FieldFit) -> go.Figure:
    """The objective at each iteration of EM, for every start. The one kept is in colour."""
    style.require(fit, FieldFit, WANTED)
    figure = style.blank(330, "Iteration", "Log evidence + log prior")
    ends = fit.objective.ffill().iloc[-1].sort_values()
    for restart in ends.index:
        shade = style.BLUE if restart == ends.index[-1] else style.RULE
        path = fit.objective[restart].dropna()
        figure.add_scatter(x=path.index, y=path, name=f"Start {restart + 1}", line_color=shade)
    return figure.update_traces(mode="lines").update_layout(showlegend=False)


def _states(figure: go.Figure, x: str, y: str) -> go.Figure:
    axis = {"dtick": 1, "showgrid": False, "fixedrange": True, "tickangle": 0}
    figure.update_xaxes(axis, title_text=x).update_yaxes(axis)
    return figure.update_yaxes(title_text=y, col=1)
