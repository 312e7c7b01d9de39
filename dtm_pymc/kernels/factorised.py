"""EP with the coordinates taken as independent: a scalar chain each, O(terms) a sweep.

Sites belong to terms. They are refreshed in both directions, as soon as their cavities change.
"""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, kernel
from dtm_pymc.kernels.normal import match_site, observe, site_change
from dtm_pymc.kernels.problem import Problem, Score, Sites, state_size


class Messages(NamedTuple):
    """What a term's chain says about it, leaving out its own site."""

    x: Floats  # the mean given the earlier sites
    P: Floats  # and the variance
    tau: Floats  # the later sites, gathered into one
    nu: Floats


@kernel
def _absorb(tau: float, nu: float, mean: float, var: float) -> tuple[float, float]:
    h = 1 / (1 + tau * var)
    return (mean + var * nu) * h, var * h


@kernel
def _exponent(tau: float, nu: float, mean: float, var: float) -> float:
    return 0.5 * (nu * nu * var + 2 * nu * mean - tau * mean * mean)


@kernel
def sweep(problem: Problem, sites: Sites, messages: Messages, step: int, refresh: bool) -> float:
    """Pass forwards (``step = 1``) or backwards (-1), making the sites that are NaN.

    With ``refresh`` it renews them all. Returns the largest change in a site.
    """
    start, slot, lower, upper, noise, weight, a, b, q = problem
    tau, nu = sites
    x, P, later_tau, later_nu = messages
    m, change = len(lower), 0.0
    carried = np.zeros((state_size(problem), 2))
    for k in range(0 if step > 0 else m - 1, m if step > 0 else -1, step):
        f, S = 0.0, noise[k]
        for j in range(start[k], start[k + 1]):
            first, second = carried[slot[j], 0], carried[slot[j], 1]
            if step > 0:
                x[j], P[j] = a[j] * first + b[j], a[j] * a[j] * second + q[j]
            else:
                later_nu[j], later_tau[j] = first, second
            mean, var = _absorb(later_tau[j], later_nu[j], x[j], P[j])
            f, S = f + weight[j] * mean, S + weight[j] ** 2 * var

        if refresh or (start[k] < start[k + 1] and np.isnan(tau[start[k]])):
            _, slope, curvature, _, _ = observe(lower[k], upper[k], f, S)
            for j in range(start[k], start[k + 1]):
                mean, var = _absorb(later_tau[j], later_nu[j], x[j], P[j])
                new = match_site(weight[j] * slope, weight[j] ** 2 * curvature, mean, var)
                if refresh:
                    change = max(change, site_change(new[0] - tau[j], new[1] - nu[j], noise[k]))
                tau[j], nu[j] = new

        for j in range(start[k], start[k + 1]):
            if step > 0:
                first, second = _absorb(tau[j], nu[j], x[j], P[j])
            else:
                all_tau, all_nu = later_tau[j] + tau[j], later_nu[j] + nu[j]
                h = a[j] / (1 + all_tau * q[j])
                first, second = h * (all_nu - all_tau * b[j]), h * a[j] * all_tau
            carried[slot[j], 0], carried[slot[j], 1] = first, second
    return change


@kernel
def evidence(problem: Problem, sites: Sites, messages: Messages, score: Score) -> float:
    """EP's log-likelihood. Fills in its ``score``."""
    start, _, lower, upper, noise, weight, a, b, q = problem
    tau, nu = sites
    x, P, later_tau, later_nu = messages
    value = 0.0
    for k in range(len(lower)):
        f, S = 0.0, noise[k]
        for j in range(start[k], start[k + 1]):
            mean, var = _absorb(later_tau[j], later_nu[j], x[j], P[j])
            f, S = f + weight[j] * mean, S + weight[j] ** 2 * var
        log_z, slope, curvature, score.lower[k], score.upper[k] = observe(lower[k], upper[k], f, S)
        score.noise[k] = 0.5 * (slope * slope - curvature)
        spread = 1.0
        for j in range(start[k], start[k + 1]):
            mean, var = _absorb(later_tau[j], later_nu[j], x[j], P[j])
            # The site's overlaps with the prediction and with the cavity, under one logarithm.
            before, around = 1 / (1 + tau[j] * P[j]), 1 / (1 + tau[j] * var)
            value += _exponent(tau[j], nu[j], x[j], P[j]) * before
            value -= _exponent(tau[j], nu[j], mean, var) * around
            spread *= before / around
            score.weight[j] = slope * mean + 2 * score.noise[k] * weight[j] * var
            all_tau, all_nu = later_tau[j] + tau[j], later_nu[j] + nu[j]
            h = 1 / (1 + all_tau * P[j])
            r, N = (all_nu - all_tau * x[j]) * h, all_tau * h
            score.b[j], score.q[j] = r, 0.5 * (r * r - N)
            undone = r * (x[j] - b[j]) + (r * r - N) * (P[j] - q[j])
            score.a[j] = undone / a[j] if abs(a[j]) > 1e-100 else 0.0
        value += log_z + 0.5 * np.log(spread)
    return value


@kernel
def predictive(problem: Problem, messages: Messages) -> tuple[Floats, Floats]:
    """Each signal's mean and variance given the earlier rows, after a forward sweep."""
    start, weight = problem.start, problem.weight
    mean, var = np.zeros(len(start) - 1), np.zeros(len(start) - 1)
    for k in range(len(mean)):
        for j in range(start[k], start[k + 1]):
            mean[k] += weight[j] * messages.x[j]
            var[k] += weight[j] ** 2 * messages.P[j]
    return mean, var


@kernel
def smoothed(problem: Problem, sites: Sites, messages: Messages) -> tuple[Floats, Floats]:
    """Each signal's mean and variance given all the sites. It overwrites ``messages``."""
    (tau, nu), (x, P, later_tau, later_nu) = sites, messages
    for step in 1, -1:
        sweep(problem, sites, messages, step, False)
    for j in range(len(x)):
        x[j], P[j] = _absorb(later_tau[j] + tau[j], later_nu[j] + nu[j], x[j], P[j])
    return predictive(problem, messages)
