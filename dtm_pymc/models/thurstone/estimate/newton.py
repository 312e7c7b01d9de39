"""Maximising a log-likelihood from its gradient.

SciPy's optimisers stop on the size of the gradient and hand back no usable curvature. This one
stops on the distance to the maximum in standard errors, and its curvature starts the next search:
a profile, a refit, or the step from EP's maximum to GHK's then takes one or two evaluations.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Mask

type Objective = Callable[[Floats], tuple[float, Floats]]

FLAT = 1e-4  # the least curvature that is believed


class Point(NamedTuple):
    """Where a search stands."""

    u: Floats
    value: float
    gradient: Floats
    information: Floats  # minus the Hessian, made positive definite
    converged: bool


def curvature(objective: Objective, u: Floats, step: float, free: Mask) -> Floats:
    """Minus the Hessian in the free coordinates, by differences of the gradient; else zero."""
    gradient, information = objective(u)[1], np.zeros((len(u), len(u)))
    for i in np.flatnonzero(free):
        information[i] = (
            (gradient - objective(u + step * (np.arange(len(u)) == i))[1]) * free / step
        )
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


def ascend(objective: Objective, start: Point, free: Mask, within: float, steps: int = 60) -> Point:
    """Damped BFGS in the free coordinates, until ``within`` standard errors of the maximum."""
    u, value, gradient, information, _ = start
    block = np.ix_(free, free)
    B = information[block]
    for left in range(steps, -1, -1):
        step = np.zeros(len(u))
        # The jitter is for a likelihood without a maximum, whose curvatures drift far apart.
        step[free] = np.linalg.solve(B + 1e-12 * np.diag(np.diag(B)), gradient[free])
        converged = bool(gradient @ step < within**2)
        if converged or not left:
            break
        step /= max(1.0, np.abs(step / (1 + np.abs(u) / 2)).max())
        for _ in range(12):
            new_value, new_gradient = objective(u + step)
            # Very near the top, gradients are more precise than differences of values.
            overshoots = new_gradient @ step < -gradient @ step
            if new_value > value or (new_value > value - 1e-3 and not overshoots):
                break
            step /= 3
        else:
            break
        B = _update(B, step[free], (gradient - new_gradient)[free])
        u, value, gradient = u + step, new_value, new_gradient
    information = information.copy()
    information[block] = B
    return Point(u, value, gradient, information, converged)


def _update(B: Floats, s: Floats, y: Floats) -> Floats:
    """The BFGS update, with Powell's damping to keep it positive definite."""
    Bs = B @ s
    sBs, sy = s @ Bs, s @ y
    if sy < 0.2 * sBs:
        y = Bs + 0.8 * sBs / (sBs - sy) * (y - Bs)
    return B - np.outer(Bs, Bs) / sBs + np.outer(y, y) / (s @ y)
