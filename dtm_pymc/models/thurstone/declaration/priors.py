"""Priors as maps from normal scores: ``u`` is the prior's quantile at the probability of ``v``.

In ``v`` every prior is a standard normal and has no boundary, so a parameter that the results say
little about is normal there, and one that they measure well is nearly so too.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import gammainccinv, gammaincinv, log_ndtr, ndtr, ndtri_exp

from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.thurstone.declaration.parameters import Parameter, Space, coupling

SCORES = np.linspace(-7, 7, 113)  # where quantiles are tabulated; beyond, they go on in a line

type Joint = Callable[[Floats], tuple[float, Floats]]


@cache
def _usual(kind: str) -> Floats:
    """The default prior's quantiles of ``u``, or of ``log u`` for a folded parameter."""
    beyond = log_ndtr(-SCORES)
    if kind == "sd":
        return np.log(np.where(SCORES < -5, ndtr(SCORES) * 1.2533, -ndtri_exp(beyond - np.log(2))))
    if kind == "correlation":
        return np.log(-beyond) / 2
    if kind == "positive":
        low, high = gammaincinv(2, ndtr(SCORES)), gammainccinv(2, ndtr(-SCORES))
        return np.log(np.where(SCORES < 0, low, high) / 2)
    return SCORES


def default_quantiles(parameter: Parameter) -> Floats:
    """A folded parameter's belief is about ``log u``, as its table is."""
    if parameter.belief is None:
        return _usual(parameter.kind)
    return parameter.belief[0] + parameter.belief[1] * SCORES


class Prior:
    """Independent priors, given by their quantiles, for the ``free`` parameters.

    ``joint`` is the log density of the ``dependent`` ones, whose tables then only set a scale.
    Gaps are correlated too, unless a user has given them priors.
    Arrays of scores have an entry for every parameter, and the held ones' are ignored.
    """

    def __init__(
        self,
        space: Space,
        held: Floats,
        quantiles: Floats | None = None,
        joint: tuple[Joint, Mask] | None = None,
    ) -> None:
        self.space, self.held, self.free, self.joint = space, held, np.isnan(held), joint
        if quantiles is None:
            quantiles = np.reshape([*map(default_quantiles, space.parameters)], (-1, len(SCORES)))
        self.quantiles, self._held_u = quantiles, space.working(held)
        self.gaps = space.gap & (quantiles == SCORES).all(axis=1)
        # Many parameters share a table, and a spline is linear in its values.
        self._spline = _spline_basis() @ quantiles.T

    def _tabulated(self, v: Floats) -> tuple[Floats, Floats]:
        inside, step = np.clip(v, SCORES[0], SCORES[-1] - 1e-9), SCORES[1] - SCORES[0]
        cell = ((inside - SCORES[0]) / step).astype(int)
        x, (c3, c2, c1, c0) = inside - SCORES[cell], self._spline[:, cell, np.arange(v.shape[-1])]
        slope = (3 * c3 * x + 2 * c2) * x + c1
        return ((c3 * x + c2) * x + c1) * x + c0 + slope * (v - inside), slope

    def working(self, v: Floats) -> tuple[Floats, Floats]:
        """``u``, and its slope in ``v``."""
        u, slope = self._tabulated(v)
        np.exp(np.minimum(u, 300), out=u, where=self.space.folded)
        slope = np.where(self.space.folded, u * slope, slope)
        return np.where(self.free, u, self._held_u), slope * self.free

    def values(self, u: Floats) -> Floats:
        """The parameters at ``u``, with the held ones exactly as they were given."""
        return np.where(self.free, self.space.natural(u), self.held)

    def natural(self, v: Floats) -> Floats:
        return self.values(self.working(v)[0])

    def scores(self, u: Floats) -> Floats:
        """About the inverse of `working`."""
        x = np.where(self.space.folded, np.log(np.abs(u) + 1e-300), u)
        pairs = zip(x, self.quantiles, strict=True)
        return np.array([np.interp(one, table, SCORES) for one, table in pairs]) * self.free

    def _log_slopes(self, v: Floats) -> tuple[Floats, Floats]:
        u, slope = self.working(v)
        slope = slope * self.space.slope(u, self.space.natural(u))
        return np.log(np.abs(slope) + 1e-300), slope

    def marginals(self, v: Floats) -> Floats:
        """Each parameter's own log density, on its own scale."""
        return -0.5 * (v * v + np.log(2 * np.pi)) - self._log_slopes(v)[0]

    def draws(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """Of the parameters, if there is no ``joint`` density."""
        v, free = rng.standard_normal((*shape, len(self.space))), self.gaps & self.free
        if free.any():
            own = free[self.gaps]
            covariance = np.linalg.inv(np.eye(own.sum()) + coupling(self.gaps)[np.ix_(own, own)])
            mean = covariance @ self(np.zeros(len(free)))[1][free]
            v[..., free] = mean + v[..., free] @ np.linalg.cholesky(covariance).T
        return self.natural(v)

    def __call__(self, v: Floats) -> tuple[float, Floats]:
        """The log density of the scores up to a constant, and its gradient."""
        if self.joint is None:
            v = np.where(self.free, v, np.where(self.gaps, self._held_u, 0.0))
            pull = -v
            if self.gaps.any():
                pull[self.gaps] -= coupling(self.gaps) @ v[self.gaps]
            return 0.5 * float(v @ pull), pull * self.free
        density, dependent = self.joint[0], self.joint[1] & self.free
        (value, gradient), own = density(self.natural(v)), self.free & ~dependent
        log_slope, slope = self._log_slopes(v)
        bend = (self._log_slopes(v + 1e-5)[0] - log_slope) / 1e-5
        value += float(log_slope @ dependent - 0.5 * v @ (v * own))
        return value, gradient * slope + bend * dependent - v * own


@cache
def _spline_basis() -> Floats:
    return CubicSpline(SCORES, np.eye(len(SCORES))).c
