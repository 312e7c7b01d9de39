"""The priors of `sample`, and coordinates in which its posterior is nearly normal."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.thurstone.parameters import Space
from dtm_pymc.models.thurstone.rows import Rows


class Prior:
    """The default priors, with the user's PyMC distributions in place of some."""

    def __init__(self, space: Space, given: Mapping[str, Any], free: Mask) -> None:
        space.check_names(given)
        self.space, self.free = space, free
        self.own: dict[int, Callable[[Floats], Floats]] = {}
        self.guide = np.zeros((2, len(free)))  # the user's priors as normals in u: mean, precision
        for name, distribution in given.items():
            from dtm_pymc.models.thurstone.graph import as_functions

            i = space.index[name]
            self.own[i], sample = as_functions(name, distribution)
            u = Space([space.parameters[i]]).working(space.valid(name, sample)[:, None])
            self.guide[:, i] = u.mean(), 1 / u.var()

    def terms(self, u: Floats) -> Floats:
        """The log prior density of each value, shaped like ``u``."""
        terms, theta = self.space.log_prior(u), self.space.natural(u)
        for i, log_density in self.own.items():
            terms[:, i] = log_density(theta[:, i])
        return terms

    def in_working(self, u: Floats) -> Floats:
        """The log density of each row of ``u``."""
        slope = self.space.slope(u, self.space.natural(u))[:, self.free]
        with np.errstate(divide="ignore"):
            density = (self.terms(u)[:, self.free] + np.log(np.abs(slope))).sum(axis=1)
        return density - (u @ self.space.ability) ** 2 / 2  # pins the sum, as a fit does


def from_scores(space: Space, v: Floats) -> tuple[Floats, Floats]:
    """``u`` from the normal scores ``v`` of its default prior, and the log of each ``du/dv``.

    On that scale there is no boundary, and a parameter that the data say little about is normal.
    """
    beyond = log_ndtr(-v)
    u = np.where(space.sd, -ndtri_exp(beyond - np.log(2)), np.sqrt(-beyond))
    with np.errstate(divide="ignore"):
        density = np.where(space.sd, -u * u / 2, np.log(np.sqrt(2 * np.pi) * u) - u * u) + np.log(2)
    return np.where(space.even, u, v), np.where(space.even, -v * v / 2 - density, 0.0)


def to_scores(space: Space, u: Floats) -> Floats:
    beyond = np.where(space.sd, log_ndtr(-np.abs(u)) + np.log(2), -u * u)
    return np.where(space.even, -ndtri_exp(np.minimum(beyond, -1e-300)), u)


class Chart(NamedTuple):
    """From normal scores to ``u``, straightening the two bends that posteriors here have."""

    prior: Prior
    mode: Floats
    rows: Rows

    def working(self, scores: Floats) -> tuple[Floats, Floats]:
        """``u`` for the free parameters' scores, and the log prior density of those scores."""
        space, free = self.prior.space, self.prior.free
        v = np.zeros((len(scores), len(free)))
        v[:, free] = scores
        u, stretch = from_scores(space, v)
        u, log_jacobian = np.where(free, u, self.mode), stretch[:, free].sum(axis=1)
        if "sigma_drift" in space.index and free[home := space.index["home"]]:
            width = np.sqrt(self._home_variance(u) / self._home_variance(self.mode[None]))
            u[:, home] = self.mode[home] + width * (u[:, home] - self.mode[home])
            log_jacobian += np.log(width)
        if (i := space.index.get("sigma")) is not None:
            # The ridge: effects and cut points grow with the spread of z.
            growth = np.sqrt((1 + 2 * u[:, [i]] ** 2) / (1 + 2 * self.mode[i] ** 2))
            u[:, free & space.real] *= growth
            u[:, free & space.positive] += np.log(growth)
            log_jacobian += (free & space.real).sum() * np.log(growth[:, 0])
        log_prior = self.prior.in_working(u) + log_jacobian
        return u, np.where(np.isfinite(log_prior), log_prior, -np.inf)

    def _home_variance(self, u: Floats) -> Floats:
        """The funnel: the more the home advantage drifts, the less its long-run mean is known."""
        space, rows = self.prior.space, self.rows
        i, j = space.index["sigma_drift"], space.index.get("gamma_drift")
        decay = 0.0 if j is None else u[:, j] ** 2 / space.unit[j] * np.ptp(rows.time)
        matches = ((rows.host >= 0) & (rows.channel == 0)).sum()
        return 1 / (1 + 1 / (1.5 / matches + (u[:, i] / 2) ** 2 / (1 + decay / 2)))
