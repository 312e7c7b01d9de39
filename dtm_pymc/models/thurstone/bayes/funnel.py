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

    def __init__(self, history: History, prior: Prior, mode: Floats, precision: Floats) -> None:
        m, space = history.declaration, prior.space
        self.prior, self.free, self.mode = prior, prior.free, mode
        self.span = np.ptp(history.table.time)
        behind = dict(zip(m.processes, governors(history.design, space), strict=True))
        self.drifts = {
            space.index[name]: behind[source]
            for name, view in m.present.items()
            for source in view.weights
            if prior.free[space.index[name]]
        }
        self.means = means = np.array([*self.drifts], dtype=int)
        # Each mean is stretched about its regression on the other parameters.
        covariance = np.linalg.inv(precision[np.ix_(means, means)])
        self._slopes = -precision[:, means] @ covariance
        self._slopes[means] = 0
        share = np.diag(covariance).clip(0, 0.9)  # of its prior's variance, that is left
        self._floor = np.maximum(share / (1 - share) - self._blur(mode), 1.5 / len(history.table))
        self._usual = self._spreads(mode)

    def _blur(self, v: Floats) -> Floats:
        """The variance of each drift's average over the history, in units of its mean's prior."""
        theta, blur = self.prior.natural(v), np.empty((*v.shape[:-1], len(self.means)))
        for n, (i, (sigma, gamma, _, _)) in enumerate(self.drifts.items()):
            decay = -np.log(theta[..., gamma]).sum(axis=-1) * self.span
            sd = theta[..., sigma].sum(axis=-1) / self.prior.space.unit[i]
            blur[..., n] = sd**2 / (1 + decay / 2)
        return blur

    def _spreads(self, v: Floats) -> Floats:
        """Roughly each such mean's posterior sd."""
        return (1 + 1 / (self._floor + self._blur(v))) ** -0.5

    def scores(self, w: Floats) -> tuple[Floats, Any]:
        """``v``, and the log of the Jacobian, for one point or an array of them."""
        v, means = np.zeros((*w.shape[:-1], len(self.free))), self.means
        v.T[self.free] = w.T
        if not self.drifts:
            return v, 0.0
        stretch = self._spreads(v) / self._usual
        centre = self.mode[means] + (v - self.mode) @ self._slopes
        v[..., means] = centre + stretch * (v[..., means] - centre)
        return v, np.log(stretch).sum(axis=-1)

    def pull_back(self, w: Floats, gradient: Floats) -> Floats:
        """The gradient in ``w`` of a density whose gradient in the scores is given."""
        if not self.drifts:
            return gradient[self.free]
        v, log_jacobian = self.scores(w + 1e-6 * np.eye(len(w) + 1, len(w)))
        return ((v[:-1] - v[-1]) @ gradient + log_jacobian[:-1] - log_jacobian[-1]) / 1e-6
