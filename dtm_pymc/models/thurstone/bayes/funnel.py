"""Coordinates without the one funnel that a posterior here is known to have.

The more a parameter drifts, and the more slowly, the less the results say about its long-run mean.
So the sampler moves that mean in units of its spread given the drift.
"""

from typing import Any

import numpy as np

from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.estimate.profile import governors


class Straightened:
    """From the sampler's coordinates ``w``, one for each free parameter, to all normal scores."""

    def __init__(self, history: History, prior: Prior, mode: Floats) -> None:
        m, space = history.declaration, prior.space
        self.prior, self.free, self.mode = prior, prior.free, mode
        self.span, self.matches = np.ptp(history.table.time), len(history.table)
        behind = dict(zip(m.processes, governors(history.design, space), strict=True))
        self.funnels = [
            (space.index[name], behind[source])
            for name, view in m.present.items()
            for source in view.weights
            if prior.free[space.index[name]]
        ]
        self._usual = self._spreads(mode)

    def _spreads(self, v: Floats) -> Floats:
        """Roughly each such mean's posterior sd, as a share of its prior's."""
        theta, spreads = self.prior.natural(v), np.empty((*v.shape[:-1], len(self.funnels)))
        for n, (i, (sigma, gamma, _, _)) in enumerate(self.funnels):
            decay = -np.log(theta[..., gamma]).sum(axis=-1) * self.span
            drift = (theta[..., sigma].sum(axis=-1) / self.prior.space.unit[i]) ** 2
            spreads[..., n] = (1 + 1 / (1.5 / self.matches + drift / (1 + decay / 2))) ** -0.5
        return spreads

    def scores(self, w: Floats) -> tuple[Floats, Any]:
        """``v``, and the log of the Jacobian, for one point or an array of them."""
        v, means = np.zeros((*w.shape[:-1], len(self.free))), [i for i, _ in self.funnels]
        v.T[self.free] = w.T
        if not means:
            return v, 0.0
        stretch = self._spreads(v) / self._usual
        v[..., means] = self.mode[means] + stretch * (v[..., means] - self.mode[means])
        return v, np.log(stretch).sum(axis=-1)

    def pull_back(self, w: Floats, gradient: Floats) -> Floats:
        """The gradient in ``w`` of a density whose gradient in the scores is given."""
        if not self.funnels:
            return gradient[self.free]
        v, log_jacobian = self.scores(w + 1e-6 * np.eye(len(w) + 1, len(w)))
        return ((v[:-1] - v[-1]) @ gradient + log_jacobian[:-1] - log_jacobian[-1]) / 1e-6
