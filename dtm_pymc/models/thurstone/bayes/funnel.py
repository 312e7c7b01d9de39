"""Coordinates without the one funnel that a posterior here is known to have.

The more a parameter drifts, and the more slowly, the less the results say about its long-run mean.
So the sampler moves that mean in units of its spread given the drift.
"""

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
        theta, spreads = self.prior.natural(v) if self.funnels else v, []
        for i, (sigma, gamma, _, _) in self.funnels:
            decay = -np.log(theta[gamma]).sum() * self.span
            drift = (theta[sigma].sum() / self.prior.space.unit[i]) ** 2 / (1 + decay / 2)
            spreads.append((1 + 1 / (1.5 / self.matches + drift)) ** -0.5)
        return np.array(spreads)

    def scores(self, w: Floats) -> tuple[Floats, float]:
        """``v``, and the log of the Jacobian."""
        v, means = np.zeros(len(self.free)), [i for i, _ in self.funnels]
        v[self.free] = w
        stretch = self._spreads(v) / self._usual
        v[means] = self.mode[means] + stretch * (v[means] - self.mode[means])
        return v, float(np.log(stretch).sum())

    def pull_back(self, w: Floats, gradient: Floats) -> Floats:
        """The gradient in ``w`` of a density whose gradient in the scores is given."""
        if not self.funnels:
            return gradient[self.free]
        (v, log_jacobian), moved = self.scores(w), map(self.scores, w + 1e-6 * np.eye(len(w)))
        return (
            np.array([gradient @ (new - v) + other - log_jacobian for new, other in moved]) / 1e-6
        )
