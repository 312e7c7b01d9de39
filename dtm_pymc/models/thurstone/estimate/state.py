"""An estimate and what is known around it, as a dataset; and back, from either format."""

from typing import Any

import numpy as np
import xarray as xr

from dtm_pymc.kernels.problem import Sites
from dtm_pymc.matches import Matches
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.estimate.likelihood import LogLikelihood
from dtm_pymc.models.thurstone.estimate.search import Estimate
from dtm_pymc.models.thurstone.estimate.surface import Request, Surface
from dtm_pymc.models.thurstone.estimate.uncertainty import solved
from dtm_pymc.models.thurstone.saved import recorded, restored

SITES = ("moment", "site")
_SQUARE = ("parameter", "other")


def surface_state(surface: Surface, more: dict[str, Any]) -> xr.Dataset:
    """With ``more``, which is anything that JSON can hold."""
    estimate, likelihood = surface.estimate, surface.log_likelihood
    fixed = {name: np.asarray(x).tolist() for name, x in surface.request.fixed.items()}
    more = more | {
        "request": surface.request._replace(fixed=fixed)._asdict(),
        "penalised": estimate.penalised,
        "converged": estimate.converged,
        "runaways": estimate.runaways,
    }
    data = {
        "u": ("parameter", estimate.u),
        "mode": ("parameter", estimate.mode),
        "peak": ("parameter", estimate.peak),
        "precision": (_SQUARE, estimate.precision),
        "metric": (_SQUARE, estimate.metric),
        "information": (_SQUARE, surface.information),
        "heights": ("height", [likelihood.value, likelihood.se]),
        "log_weight": ("proposal", likelihood.log_weights),
        "sites": (SITES, np.array(surface.sites)),
    }
    if "intervals" in vars(surface):
        data["intervals"] = ("end", "parameter"), surface.intervals
    return recorded(surface.history, surface.engine, data, more)


def surface_from_state(
    model: Any, matches: Matches, notes: tuple[str, ...], saved: xr.DataTree
) -> tuple[Surface, dict[str, Any]]:
    """The inverse of `surface_state`."""
    history, engine, more = restored(model, matches, notes, saved)
    more |= {str(name): array.to_numpy() for name, array in saved.data_vars.items()}
    if more.get("format") == 1:
        more |= _migrated(history, more)
        theta = history.space.natural(more["u"])
        more["sites"] = solved(engine(history.design), theta, None, 1e-6)[1].sites
    estimate = Estimate(**{name: more[name] for name in Estimate._fields if name in more})
    surface = Surface(history, engine, Request(**more["request"]), estimate, Sites(*more["sites"]))
    value, se = more["heights"][-2:].tolist()
    surface.log_likelihood = LogLikelihood(value, se, more["log_weight"])
    known = {"information", "intervals", "maximum"} & more.keys()
    vars(surface).update({name: more[name] for name in known})
    return surface, more


def _migrated(history: History, old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no posterior mode, and answered from its estimates alone."""
    u, information = old["working"], old["information"]
    prior = history.declaration.prior(np.where(old["free"], np.nan, history.space.natural(u)))
    slope = prior.working(mode := prior.scores(u))[1]
    return {
        "u": u,
        "peak": u,
        "mode": mode,
        "precision": information * np.outer(slope, slope) + np.eye(len(u)),
        "metric": information,
        "maximum": float(old["heights"][0]),
        "penalised": bool(old["on_ridge"] or old["priors"].any()),
        "converged": True,
        "settled": None,
    }
