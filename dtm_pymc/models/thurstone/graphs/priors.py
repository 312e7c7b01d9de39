"""PyMC distributions as parameters: their supports, and their quantiles by integration."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform
from scipy.special import expit, ndtri

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.thurstone.declaration.parameters import Space
from dtm_pymc.models.thurstone.declaration.priors import SCORES

# These graphs are a few elementwise operations, so running them as they stand beats compiling them.
PLAIN = pytensor.compile.Mode(linker="py", optimizer=None)
POINTS = 2001


def function(inputs: Sequence[Any], outputs: Any) -> Callable[..., Any]:
    return pytensor.function(
        inputs, outputs, mode=PLAIN, on_unused_input="ignore", accept_inplace=True
    )


def support(rv: Any, shape: tuple[int, ...]) -> Floats:
    """The ends of each entry's range, shaped (2, entries), from PyMC's own transform."""
    transform = _default_transform(rv.owner.op, rv) if not rv.owner.op.ndim_supp else None
    if transform is None:
        return np.repeat([[-np.inf], [np.inf]], np.prod(shape, dtype=int), axis=1)
    far = pt.constant(np.multiply.outer([-800.0, 800.0], np.ones(shape)))
    with np.errstate(all="ignore"):
        return np.sort(
            function([], transform.backward(far, *rv.owner.inputs))().reshape(2, -1), axis=0
        )


def _inside(y: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Points of a range from any real numbers, and the log of the slope."""
    grown, share = np.exp(np.clip(y, -700, 700)), expit(y)
    cases = [np.isfinite(low) & np.isfinite(high), np.isfinite(low), np.isfinite(high)]
    cases = [np.broadcast_to(case, y.shape) for case in cases]
    value = np.select(cases, [low + (high - low) * share, low + grown, high - grown], y)
    y = np.where(np.abs(y) < 700, y, -np.inf)  # beyond, the value has stopped moving
    return value, np.select(cases, [np.log(expit(y) * expit(-y)), y, y], 0.0)


def quantiles(rv: Any, shape: tuple[int, ...], ends: Floats) -> Floats:
    """Of each independent entry at `SCORES`, shaped (entries, scores)."""
    value = pt.tensor(dtype="float64", shape=(None,) * (1 + len(shape)))
    density = function([value], pm.logp(rv, value, warn_rvs=False))
    low, high = np.full((2, ends.shape[1]), [[-20.0], [20.0]])
    with np.errstate(all="ignore"):
        for _ in range(3):  # close in on the mass, on a grid that reaches any scale
            t = np.linspace(low, high, POINTS)
            x, slope = _inside(np.sinh(t), *ends)
            log_p = density(x.reshape(-1, *shape)).reshape(x.shape) + slope + np.log(np.cosh(t))
            log_p = np.where(np.isfinite(log_p) & (ends[0] < x) & (x < ends[1]), log_p, -np.inf)
            held, step = np.where(log_p > log_p.max(axis=0) - 40, t, np.nan), t[1] - t[0]
            low, high = np.nanmin(held, axis=0) - step, np.nanmax(held, axis=0) + step
        mass = np.exp(log_p - log_p.max(axis=0))
        if np.abs(x[mass > 1e-3]).max(initial=0) > 1e8:
            raise InputError(
                f"{rv.name or 'A parameter'} needs a proper prior, such as a wide normal."
            )
        mass /= mass.sum(axis=0)
        below, above = np.cumsum(mass, 0) - mass / 2, np.cumsum(mass[::-1], 0)[::-1] - mass / 2
        scores = np.where(below < 0.5, ndtri(below), -ndtri(above)).clip(-40, 40)
        found = [np.interp(SCORES, one, grid) for one, grid in zip(scores.T, t.T, strict=True)]
        return _inside(np.sinh(np.array(found).T), *ends)[0].T


def tabulated(space: Space, i: int, values: Floats) -> Floats:
    """Rising quantiles of parameter ``i`` as the table of `Prior`."""
    own = Space([space.parameters[i]._replace(centred="")])
    with np.errstate(divide="ignore"):
        u = own.working(values[:, None])[:, 0]
        return np.sort(np.log(np.maximum(u, 1e-12)) if own.folded[0] else u.clip(-1e9, 1e9))


def user_quantiles(space: Space, i: int, distribution: Any) -> Floats:
    """The table for a prior that a user gives in place of parameter ``i``'s."""
    if getattr(distribution, "owner", None) is None or distribution.ndim or distribution.name:
        raise InputError(
            f"The prior of {space.names[i]} must be a scalar made by .dist, such as "
            "pm.HalfNormal.dist(1)."
        )
    values = quantiles(distribution, (), support(distribution, ()))[0]
    space.valid(i, values[np.abs(SCORES) < 4])
    return tabulated(space, i, values)
