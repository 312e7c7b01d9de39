"""What the results say about the parameters."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from dtm_pymc.errors import InputError
from dtm_pymc.models.thurstone import ThurstoneFit, ThurstonePosterior
from dtm_pymc.presentation.plots import style
from dtm_pymc.studies.checks import PROFILE_CUTOFF, chains_of, labelled_chains, parameters_in

MOST_PANELS = 24


def profiles(fit: ThurstoneFit, names: Sequence[str] | None = None) -> go.Figure:
    """Profile log-likelihoods. The 95% interval is where a curve is above the dashed line.

    Parameters
    ----------
    names
        By default, every standard deviation and correlation that was estimated.

    Examples
    --------
    >>> profiles(fit, ["gamma"])
    """
    style.require(fit, ThurstoneFit, "a Thurstone fit")
    chosen = fit.profiled if names is None else np.atleast_1d(names).tolist()
    if not chosen:
        raise InputError("This fit has no standard deviation or correlation to profile.")
    figure, cells = style.panels(chosen)
    for name, cell in zip(chosen, cells, strict=True):
        curve, hover = fit.profile(name), "%{x:.4g}: %{y:.2f}<extra></extra>"
        line = {"color": style.BLUE, "shape": "spline"}
        figure.add_scatter(x=curve.index, y=curve, mode="lines", line=line, **cell)
        figure.add_scatter(x=[fit.parameters[name]], y=[0], marker_color=style.BLUE, **cell)
        figure.update_traces(hovertemplate=hover).add_hline(
            PROFILE_CUTOFF, line=style.DASHED, **cell
        )
    return figure.update_yaxes(range=[2.2 * PROFILE_CUTOFF, 0.3])


def posteriors(posterior: ThurstonePosterior, names: Sequence[str] | None = None) -> go.Figure:
    """A histogram of each parameter's draws.

    Parameters
    ----------
    names
        Variables as `diagnose` names them; by default, the first 24 parameters.

    Examples
    --------
    >>> posteriors(Thurstone().sample(matches), ["sigma", "gamma"])
    """
    style.require(posterior, ThurstonePosterior, "the result of sample")
    chains = parameters_in(posterior) if names is None else chains_of(posterior)
    own = list(chains)[:MOST_PANELS]
    if not (chosen := own if names is None else np.atleast_1d(names).tolist()):
        raise InputError("There is no parameter to draw.")
    figure, cells = style.panels(chosen, 180)
    for draws, cell in zip(labelled_chains(chains, chosen).values(), cells, strict=True):
        values = draws.to_numpy().ravel().astype(np.float32)
        figure.add_histogram(x=values, nbinsx=40, marker_color=style.BLUE, name="", **cell)
    return figure.update_yaxes(visible=False).update_layout(bargap=0.08)
