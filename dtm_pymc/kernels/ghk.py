"""The GHK simulator in state-space form, tilted by Gaussian sites.

It runs from the last row to the first. Each ``z`` is drawn given the later draws and the *sites* of
the earlier rows, and each site is divided out as its row is reached. The estimate is unbiased for
any sites, and with EP's the weights are nearly equal. `plain` has the algorithm without them.
"""

from math import exp, log, sqrt

import numpy as np

from dtm_pymc.kernels import matrices as mx
from dtm_pymc.kernels.jit import Floats, Ints, inlined, kernel
from dtm_pymc.kernels.joint import Passes, retreat
from dtm_pymc.kernels.normal import LOG_ROOT_2PI, divide_out, draw
from dtm_pymc.kernels.problem import Problem, Sites

TOLERANCE = 1e-4  # of the sites: any are unbiased, and these already give the score to 1e-4
ERROR = 0.002  # the standard error that a tilted log-likelihood aims for
FIRST_DRAWS, MAX_DRAWS = 16, 8192
MAX_WORK = 8_000_000  # draws times rows


@kernel
def _mix(x: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel
def uniform(seed: int, row: int, index: int) -> float:
    """The uniform of a row in draw ``index``. Draws 2i and 2i + 1 are antithetic.

    It is a function of its arguments, so common random numbers need no storage.
    """
    odd = np.uint64(0x9E3779B97F4A7C15)
    stream = _mix(_mix(np.uint64(seed) + odd) + np.uint64(row) * odd)
    bits = _mix(stream + np.uint64(index >> 1) * odd) >> np.uint64(12)
    u = (np.int64(bits) + 0.5) * 2.0**-52
    return 1 - u if index & 1 else u


@inlined
def _draw(
    problem: Problem, k: int, mean: float, sd: float, seed: int, index: int
) -> tuple[float, float]:
    """A draw of row ``k``'s ``z``, and the log of its interval's mass or of its density."""
    lo, hi = (problem.lower[k] - mean) / sd, (problem.upper[k] - mean) / sd
    if problem.lower[k] == problem.upper[k]:
        return problem.lower[k], -0.5 * lo * lo - LOG_ROOT_2PI - log(sd)
    standard, log_z = draw(lo, hi, uniform(seed, k, index))
    return mean + sd * standard, log_z


@kernel
def simulate(
    problem: Problem, sites: Sites, passes: Passes, seed: int, index: Ints, z: Floats
) -> Floats:
    """The log weights of the draws numbered ``index``, after a forward pass with these sites.

    The draws themselves go into the columns of ``z``, unless it has no rows. This is the smoother's
    backward pass with one ``r`` for each draw, in which a row once drawn counts as seen exactly.
    """
    start, slot, _, _, noise, _, a, _, _ = problem
    (tau, nu), d = sites, passes.v.shape[1]
    N, p, v, c = mx.symmetric(d), mx.vector(d), mx.vector(d), mx.vector(d)
    rs, log_w = mx.vectors(len(index), d), np.zeros(len(index))
    for k in range(len(tau) - 1, -1, -1):
        f, s = passes.f[k], passes.s[k]
        h = 1 / (1 + tau[k] * s)
        g, e = tau[k] * h, (nu[k] - tau[k] * f) * h
        mx.read(v, passes.v, k)
        var = max(h * (s - h * retreat(problem, k, g, h, N, v, p, c)), 0.0)

        # J(f, s) - J(cavity), but for the cavity's mean, is the same for all draws.
        wider = divide_out(tau[k], nu[k], 0.0, var)[1]
        sd, flat = sqrt(wider + noise[k]), 1 / (1 + tau[k] * wider)
        common = 0.5 * (e * f + nu[k] * (f + e * s - nu[k] * var) + log(h / flat))
        unknown = 1 - tau[k] * noise[k]  # the share of a draw's news that the site lacks
        spread = unknown * var + noise[k]
        for n in range(len(index)):
            r = rs[n]
            vr = mx.dot(v, r)
            mean = f + e * s + h * vr
            cavity = (mean - var * nu[k]) / flat
            value, log_z = _draw(problem, k, cavity, sd, seed, index[n])
            log_w[n] += common + log_z - flat * cavity * (nu[k] - 0.5 * tau[k] * cavity)
            if len(z):
                z[k, n] = value
            mx.add(r, e - g * vr, c)
            mx.add(r, (value - unknown * mean - noise[k] * nu[k]) / spread, p)
            for j in range(start[k], start[k + 1]):
                r[slot[j]] *= a[j]
        if abs(unknown) > 1e-14:
            mx.add_outer(N, unknown / spread, p, p)
        for j in range(start[k], start[k + 1]):
            mx.rescale(N, slot[j], a[j])
    return log_w


@kernel
def average(log_w: Floats) -> tuple[float, float, Floats]:
    """The log of the mean weight with Durbin and Koopman's correction for its bias.

    Antithetic pairs are the independent units. Also returns the standard error, and the
    derivative of the value in each log weight.
    """
    pairs, top = len(log_w) // 2, -np.inf
    for value in log_w:
        top = max(top, value)
    share, total, square = np.empty(2 * pairs), 0.0, 0.0
    for n in range(2 * pairs):
        share[n] = exp(log_w[n] - top)
        total += share[n]
    for n in range(pairs):
        square += ((share[2 * n] + share[2 * n + 1]) / total - 1 / pairs) ** 2
    inflation = pairs / (pairs - 1)
    slope = np.empty(2 * pairs)
    for n in range(2 * pairs):
        pair = (share[n] + share[n ^ 1]) / total
        slope[n] = share[n] / total * (1 + inflation * (pair - square - 1 / pairs))
    return top + log(total / (2 * pairs)) + inflation * square / 2, sqrt(inflation * square), slope


@kernel
def precise_weights(
    problem: Problem, sites: Sites, passes: Passes, seed: int, draws: int, error: float
) -> Floats:
    """Log weights: ``draws``, doubled until they meet ``error`` or the work is too much."""
    most = min(MAX_DRAWS, MAX_WORK // len(sites.tau))
    while True:
        log_w = simulate(problem, sites, passes, seed, np.arange(draws), np.empty((0, 0)))
        shortfall = (average(log_w)[1] / error) ** 2
        if not shortfall > 1 or 2 * draws > most:
            return log_w
        # A few skewed weights understate their own spread, so aim past the target.
        while shortfall > 0.5 and 2 * draws <= most:
            draws, shortfall = 2 * draws, shortfall / 2
