"""Maximising a log-likelihood from its gradient.

SciPy's optimisers stop on the size of the gradient and hand back no usable curvature. This one
stops on the distance to the maximum in standard errors, and its curvature starts the next search:
a profile, a refit, or the step from EP's maximum to GHK's then takes one or two evaluations.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from dtm_pymc.kernels.jit import Floats, Mask

type Objective = Callable[[Floats], tuple[float, Floats]]

FLAT = 1e-4  # the least curvature that is believed
CAUTION = 8.0  # curvature added at first for each standard error that is still to go


class Point(NamedTuple):
    """Where a search stands."""

    u: Floats
    value: float
    gradient: Floats
    information: Floats  # minus the Hessian, made positive definite
    converged: bool


def curvature(objective: Objective, u: Floats, step: Floats | float, free: Mask) -> Floats:
    """Minus the Hessian in the free coordinates, by differences of the gradient; else zero."""
    gradient, information = objective(u)[1], np.zeros((len(u), len(u)))
    for i in np.flatnonzero(free):
        move = step * (np.arange(len(u)) == i)
        information[i] = (gradient - objective(u + move)[1]) * free / move[i]
    return (information + information.T) / 2


def definite(information: Floats, free: Mask, least: float = FLAT) -> Floats:
    """``information`` with positive curvatures in the free coordinates, and 1 in the others."""
    block, found = np.ix_(free, free), np.eye(len(free))
    scales, axes = np.linalg.eigh(information[block])
    found[block] = axes * np.maximum(np.abs(scales), least) @ axes.T
    return found


def inverse(information: Floats, free: Mask) -> Floats:
    """The covariance of the free coordinates, and zero for the others."""
    block, covariance = np.ix_(free, free), np.zeros_like(information)
    covariance[block] = np.linalg.inv(information[block])
    return covariance


def at(objective: Objective, u: Floats, information: Floats) -> Point:
    """A starting point with borrowed curvature."""
    return Point(u, *objective(u), information, False)


class Chart(NamedTuple):
    """Coordinates that are logarithmic where ``u`` is beyond its ``knee``, and linear within it.

    An sd and a rate of decay trade against each other by their product, which bends their ridge
    in ``u`` and leaves it straight here.
    """

    knee: Floats

    @classmethod
    def around(cls, information: Floats, curved: Mask) -> Self:
        """The ``curved`` coordinates bend at their standard errors given all the others."""
        return cls(np.where(curved, np.diag(information).clip(4.0, 1e8) ** -0.5, 1e6))

    def of(self, u: Floats) -> Floats:
        return self.knee * np.arcsinh(u / self.knee)

    def back(self, x: Floats) -> Floats:
        return self.knee * np.sinh(x / self.knee)

    def slope(self, u: Floats) -> Floats:
        return np.hypot(1, u / self.knee)

    def moved(self, u: Floats, step: Floats) -> Floats:
        """Where a step leads, cut so that no coordinate grows by much more than e times."""
        step = step / max(1.0, np.abs(step / np.minimum(1 + np.abs(u) / 2, 1.2 * self.knee)).max())
        return np.where(step != 0, self.back(self.of(u) + step), u)


def ascend(
    objective: Objective, start: Point, free: Mask, within: float, steps: int = 60,
    curved: Mask | bool = False,
) -> Point:  # fmt: skip
    """Damped BFGS in the free coordinates, until ``within`` standard errors of the maximum."""
    u, value, gradient, information, _ = start
    block, chart = np.ix_(free, free), Chart.around(information, curved & free)
    slope = chart.slope(u)
    B, reach, failures = (information * np.outer(slope, slope))[block], np.inf, 0
    caution = CAUTION
    while True:
        step, pull = np.zeros(len(u)), gradient * slope
        # The jitter is for a likelihood without a maximum, whose curvatures drift far apart.
        step[free] = np.linalg.solve(B + 1e-12 * np.diag(np.diag(B)), pull[free])
        distance = np.sqrt(np.fmax(pull @ step, 0))
        converged = bool(distance < within) and failures < 12
        if converged or not steps or failures == 12:
            break
        if distance > 1:  # from afar, what is weakly measured waits for what is well measured
            step[free] = np.linalg.solve(B + caution * (distance - 1) * np.eye(len(B)), pull[free])
        new = chart.moved(u, step * min(1.0, reach / np.linalg.norm(step)))
        new_value, new_gradient = objective(new)
        step, new_pull = chart.of(new) - chart.of(u), new_gradient * chart.slope(new)
        # Very near the top, gradients are more precise than differences of values.
        overshoots = new_pull @ step < -pull @ step
        if new_value > value or (new_value > value - 1e-3 and not overshoots):
            B = _update(B, step[free], (pull - new_pull)[free])
            u, value, gradient, slope = new, new_value, new_gradient, chart.slope(new)
            steps, reach, failures, caution = steps - 1, np.inf, 0, caution / 2
            continue
        # A step that fails teaches as much, if the curvature along it was about constant.
        fall, bend = value + pull @ step - new_value, (pull - new_pull) @ step
        if fall < bend < 4 * fall:
            B = _update(B, step[free], (pull - new_pull)[free])
        reach, failures = np.linalg.norm(step) / 3, failures + 1
        if failures == 2:  # EP may not have settled here, and so have flattered this point
            value, gradient = objective(u)
    information = information.copy()
    information[block] = B / np.outer(slope, slope)[block]
    return Point(u, value, gradient, information, converged)


def _update(B: Floats, s: Floats, y: Floats) -> Floats:
    """The BFGS update, with Powell's damping to keep it positive definite."""
    Bs = B @ s
    sBs, sy = s @ Bs, s @ y
    if sy < 0.2 * sBs:
        y = Bs + 0.8 * sBs / (sBs - sy) * (y - Bs)
    return B - np.outer(Bs, Bs) / sBs + np.outer(y, y) / (s @ y)
