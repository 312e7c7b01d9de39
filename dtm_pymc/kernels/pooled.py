"""EP's steps for a state that never moves, whose precision matrix is a sum over the rows.

A row may stand for ``count`` equal observations. Its site is then their product, and its cavity
leaves out just one of them.
"""

import numpy as np

from dtm_pymc.kernels.jit import Floats, kernel
from dtm_pymc.kernels.normal import divide_out, log_overlap, match_site, observe
from dtm_pymc.kernels.problem import Problem, Score, Sites


@kernel
def gather(problem: Problem, sites: Sites, size: int) -> tuple[Floats, Floats]:
    """All sites as one factor ``exp(-x'A x / 2 + h'x)`` on the state."""
    start, slot, weight = problem.start, problem.slot, problem.weight
    A, h = np.zeros((size, size)), np.zeros(size)
    for k in range(len(start) - 1):
        for j in range(start[k], start[k + 1]):
            h[slot[j]] += sites.nu[k] * weight[j]
            for i in range(start[k], start[k + 1]):
                A[slot[j], slot[i]] += sites.tau[k] * weight[j] * weight[i]
    return A, h


@kernel
def read(problem: Problem, x: Floats, P: Floats) -> tuple[Floats, Floats, Floats]:
    """Each signal's mean and variance under ``N(x, P)``, and its covariance with each term."""
    start, slot, weight = problem.start, problem.slot, problem.weight
    mean, var, v = np.zeros(len(start) - 1), np.zeros(len(start) - 1), np.zeros(len(slot))
    for k in range(len(mean)):
        for j in range(start[k], start[k + 1]):
            for i in range(start[k], start[k + 1]):
                v[j] += P[slot[j], slot[i]] * weight[i]
            mean[k] += weight[j] * x[slot[j]]
            var[k] += weight[j] * v[j]
    return mean, var, v


@kernel
def renew(
    problem: Problem, count: Floats, sites: Sites, mean: Floats, var: Floats, score: Score
) -> tuple[float, Floats]:
    """The rows' share of EP's log-likelihood, and the new sites. Fills in ``score``."""
    value, new = 0.0, np.empty((2, len(count)))
    for k in range(len(count)):
        n = count[k]
        tau, nu = sites.tau[k] / n, sites.nu[k] / n
        M, V = divide_out(tau, nu, mean[k], var[k])
        log_z, slope, curvature, at_lower, at_upper = observe(
            problem.lower[k], problem.upper[k], M, V + problem.noise[k]
        )
        value += n * (log_z - log_overlap(tau, nu, M, V))
        score.lower[k], score.upper[k] = n * at_lower, n * at_upper
        score.noise[k] = 0.5 * n * (slope * slope - curvature)
        tau, nu = match_site(slope, curvature, M, V)
        new[0, k], new[1, k] = n * tau, n * nu
    return value, new
