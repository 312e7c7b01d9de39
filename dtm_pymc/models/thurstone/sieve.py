"""Thinning out a proposal where a pilot run found it too generous.

Proposals cost nothing beside a likelihood. Keeping each with a chance in proportion to its
predicted weight evens out the weights of the rest, and they stay exact whatever the prediction.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from dtm_pymc.kernels.jit import Floats

DEEPEST = 3.0  # minus the log of the least chance, which bounds the harm of a wrong prediction
DOUBT = 0.8  # standard errors added to a prediction: a chain sticks where too few were kept
MAX_POINTS = 800  # of the pilot; the fit is cubic in them


class Sieve(NamedTuple):
    """A Gaussian-process regression of log weights on standardised points."""

    points: Floats
    whiten: Floats  # times its transpose, the inverse of the points' correlation, noise included
    white: Floats  # the log weights times that
    ceiling: float  # the prediction from which every proposal is kept

    def log_chance(self, points: Floats) -> Floats:
        parts = []
        for block in np.array_split(points, 1 + len(points) // 256):
            known = _correlation(block, self.points) @ self.whiten
            unknown = np.maximum(1 - (known * known).sum(axis=1), 0)
            parts.append(known @ self.white + _margin(self.white, unknown))
        return np.clip(np.concatenate(parts) - self.ceiling, -DEEPEST, 0)


def _correlation(left: Floats, right: Floats) -> Floats:
    return np.exp(cdist(left, right, "sqeuclidean") / (-4 * left.shape[1]))


def _margin(white: Floats, unknown: Floats) -> Floats:
    """What is added to predictions that leave these shares of the variance unexplained."""
    return DOUBT * np.sqrt(np.mean(white * white) * unknown)


def fitted(points: Floats, log_w: Floats, mass: Floats) -> tuple[Sieve, float]:
    """The sieve that does best on points left out, and the share of effective draws it leaves.

    ``mass`` weighs the points so that they stand for the target.
    """
    y = np.maximum(log_w - log_w.max(), -4 * DEEPEST)
    y -= np.average(y, weights=mass)
    scales, axes = np.linalg.eigh(_correlation(points, points))
    candidates = []
    for noise in np.logspace(-6, 2, 9):  # with the most, the sieve keeps nearly everything
        whiten = axes / np.sqrt(scales + noise)
        white, variance = y @ whiten, 1 / (whiten * whiten).sum(axis=1)
        left_out = y - variance * (whiten @ white) + _margin(white, np.maximum(variance - noise, 0))
        ceiling = min(np.quantile(left_out, 0.99, weights=mass, method="inverted_cdf"), y.max())
        spread = y - np.clip(left_out - ceiling, -DEEPEST, 0)
        share = float(mass.sum() ** 2 / (mass @ np.exp(spread)) / (mass @ np.exp(-spread)))
        candidates.append((Sieve(points, whiten, white, ceiling), share))
    return max(candidates, key=lambda candidate: candidate[1])
