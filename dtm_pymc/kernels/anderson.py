"""Anderson acceleration of a fixed-point iteration that works in place."""

import numpy as np

from dtm_pymc.kernels.jit import Floats

DEPTH = 5


class Anderson:
    """Replaces each iterate by the blend of the last few that has the smallest residual.

    Factorised EP needs it: news of a whole group's level spreads by one match a sweep. Residuals
    are measured on ``leader``; ``follower`` is linear in it, and is blended alike.
    """

    def __init__(self, leader: Floats, follower: Floats) -> None:
        self.leader, self.follower, self.before = leader, follower, leader.copy()
        self.residuals, self.leaders, self.followers = np.empty((3, DEPTH, len(leader)))
        self.gram, self.count = np.zeros((DEPTH, DEPTH)), 0

    def extrapolate(self) -> None:
        """Call after each step of the iteration."""
        i, self.count = self.count % DEPTH, self.count + 1
        n = min(self.count, DEPTH)
        np.subtract(self.leader, self.before, out=self.residuals[i])
        self.leaders[i], self.followers[i] = self.leader, self.follower
        self.gram[i, :n] = self.gram[:n, i] = self.residuals[:n] @ self.residuals[i]
        gram = self.gram[:n, :n]
        if 0 < gram[i, i] <= np.diag(gram).min():  # otherwise the last blend did harm
            weights = np.linalg.solve(gram + 1e-10 * np.diag(np.diag(gram)), np.ones(n))
            np.matmul(weights / weights.sum(), self.leaders[:n], out=self.leader)
            np.matmul(weights / weights.sum(), self.followers[:n], out=self.follower)
        self.before[:] = self.leader
