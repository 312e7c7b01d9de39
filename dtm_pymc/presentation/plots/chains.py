"""ArviZ's own plots of the draws, for variables by name or those that behave worst."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
import xarray as xr

from dtm_pymc.arguments import require_count
from dtm_pymc.errors import InputError
from dtm_pymc.presentation.plots import style
from dtm_pymc.studies.checks import chains_of, labelled_chains
from dtm_pymc.studies.diagnostics import diagnose

PANEL = 210  # pixels


def trace(draws: Any, names: Sequence[str] | None = None, *, worst: int = 4) -> go.Figure:
    """Each chain's draws in order, by ArviZ's ``plot_trace``.

    Parameters
    ----------
    draws
        Anything that `diagnose` takes, such as a posterior or the result of ``smooth``.
    names
        Variables as its table names them, such as ``"sigma"`` or ``"ability[Schalke 04, 34]"``.
    worst
        Without ``names``, how many variables to show from the top of that table.

    Examples
    --------
    >>> trace(fit.smooth(method="metropolis"))
    """
    figure = _arviz("plot_trace", _variables(draws, names, worst))
    return figure.update_traces(line_width=1, opacity=0.75)


def rank(draws: Any, names: Sequence[str] | None = None, *, worst: int = 4) -> go.Figure:
    """How far each chain's ranks are from uniform, by ``plot_rank``. Arguments as for `trace`.

    A lone chain's two halves are compared instead.
    """
    variables = _variables(draws, names, worst)
    if variables.sizes["chain"] == 1:
        chain = variables.isel(chain=0).rename(draw="step")
        halves = chain.coarsen(step=chain.sizes["step"] // 2, boundary="trim")
        variables = halves.construct(step=("chain", "draw"))
    return _arviz("plot_rank", variables)


def ess(draws: Any, names: Sequence[str] | None = None, *, worst: int = 4) -> go.Figure:
    """Effective size across the quantiles, by ``plot_ess``. Arguments as for `trace`."""
    return _arviz("plot_ess", _variables(draws, names, worst)).update_traces(
        marker_color=style.BLUE
    )


def _variables(draws: Any, names: Sequence[str] | None, worst: int) -> xr.Dataset:
    require_count("worst", worst)
    chosen = diagnose(draws).table.index[:worst] if names is None else np.atleast_1d(names).tolist()
    if not len(chosen):
        raise InputError("There is nothing to draw: the chains are too short, or nothing moves.")
    return labelled_chains(chains_of(draws), chosen)


def _arviz(plot: str, variables: xr.Dataset) -> go.Figure:
    import arviz_plots

    named = variables.rename({name: style.plain(name) for name in variables})
    named = named.assign_coords({dim: range(size) for dim, size in named.sizes.items()})
    colours = [style.colour(chain) for chain in range(variables.sizes["chain"])]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # ArviZ's, from xarray
        collection = getattr(arviz_plots, plot)(
            xr.DataTree.from_dict({"posterior": named}), backend="plotly", col_wrap=2,
            **({} if plot == "plot_ess" else {"color": colours}),
        )  # fmt: skip
    figure = collection.viz["figure"].item()
    figure.layout.template, figure.layout.width = style.TEMPLATE, None
    figure.update_layout(height=PANEL * -(-len(named) // 2) + 50, showlegend=False)
    return figure.update_annotations(font={"size": 12, "color": style.INK})
