"""The GHK simulator in state-space form, tilted by Gaussian sites.

Each ``z`` is drawn given the earlier draws and the *sites* of the later rows, and each site is
divided out as its row is reached. The estimate is unbiased for any sites. With EP's the weights
are nearly equal; with none it is the algorithm of Cattelan, Varin and Firth.
"""

from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, kernel
from dtm_pymc.kernels.joint import (
    Passes,
    allocate,
    backward,
    forward,
    multiply,
    rescale,
)
from dtm_pymc.kernels.normal import LOG_ROOT_2PI, divide_out, draw, log_overlap
from dtm_pymc.kernels.problem import Problem, Sites, zero_score

BLOCK = 128  # draws that advance together, so that their states stay in the fastest cache
TOLERANCE = 1e-4  # of the sites: any are unbiased, and these already give the score to 1e-4
ERROR = 0.002  # the standard error that a tilted log-likelihood aims for
FIRST_DRAWS, MAX_DRAWS = 16, 8192
MAX_WORK = 8_000_000  # draws times rows
PLAIN_DRAWS = 2000  # the paper's


class Gains(NamedTuple):
    """The part of GHK that all draws share."""

    var: Floats  # (rows,): the signal's variance given the sites and the earlier draws
    K: Floats  # (rows, d): how a draw's surprise moves the state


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


@kernel
def gains(problem: Problem, sites: Sites, passes: Passes) -> Gains:
    """Track W, the covariance of the shift that the earlier draws give the state."""
    start, slot, _, _, noise, weight, a, _, _ = problem
    m, d = passes.v.shape
    var, K = np.empty(m), np.empty((m, d))
    W, Wp, Wc, gain = np.zeros((d, d)), np.zeros(d), np.zeros(d), np.zeros(d)
    for k in range(m):
        for j in range(start[k], start[k + 1]):
            rescale(W, slot[j], a[j])
        v = passes.v[k]
        h = 1 / (1 + sites.tau[k] * passes.s[k])
        g, follow = sites.tau[k] * h, 1 - sites.tau[k] * noise[k]
        var[k] = max(passes.var[k] - multiply(W, passes.p[k], Wp), 0.0)
        cWp = cWc = 0.0
        for i in range(d):
            Wc[i] = 0.0
        for j in range(start[k], start[k + 1]):
            cWp += weight[j] * Wp[slot[j]]
            for i in range(d):
                Wc[i] += weight[j] * W[slot[j], i]
        for j in range(start[k], start[k + 1]):
            cWc += weight[j] * Wc[slot[j]]

        # W = A W A' + V K K', where V = follow * spread is the variance of z under its site.
        spread = follow * var[k] + noise[k]
        for i in range(d):
            K[k, i] = gain[i] = ((h + g * cWp) * v[i] - Wp[i]) / spread
            Wc[i] = g * (Wc[i] - 0.5 * g * cWc * v[i])
        for i in range(d):
            by_gain, by_v, by_Wc = follow * spread * gain[i], Wc[i], v[i]
            for j in range(d):
                W[i, j] += by_gain * gain[j] - by_v * v[j] - by_Wc * Wc[j]
    return Gains(var, K)


@kernel
def simulate(
    problem: Problem, sites: Sites, passes: Passes, seed: int, index: Ints, z: Floats
) -> Floats:
    """The log weights of the draws numbered ``index``.

    The draws themselves go into the columns of ``z``, unless it has no rows.
    """
    start, slot, lower, upper, noise, weight, a, _, _ = problem
    tau, nu = sites
    m, d = passes.v.shape
    shared = gains(problem, sites, passes)
    log_w = np.zeros(len(index))
    for begin in range(0, len(log_w), BLOCK):
        size = min(BLOCK, len(log_w) - begin)
        xi = np.zeros((d, size))
        mean, signal, surprise = np.zeros(size), np.zeros(size), np.zeros(size)
        for k in range(m):
            for n in range(size):
                mean[n], signal[n] = passes.mean[k], 0.0
            for j in range(start[k], start[k + 1]):
                i, keep, read = slot[j], a[j], weight[j]
                for n in range(size):
                    xi[i, n] *= keep
                    signal[n] += read * xi[i, n]
            for i in range(d):
                p = passes.p[k, i]
                if size == 1:  # as in `sample`, where entering the loop would cost most
                    mean[0] += p * xi[i, 0]
                elif p != 0:
                    for n in range(size):
                        mean[n] += p * xi[i, n]

            # Everything in J(cavity) but its mean is the same for all draws.
            var = divide_out(tau[k], nu[k], 0.0, shared.var[k])[1]
            sd, flat = sqrt(var + noise[k]), 1 / (1 + tau[k] * var)
            common = log_overlap(tau[k], nu[k], passes.f[k], passes.s[k])
            common -= log_overlap(tau[k], nu[k], 0.0, var)
            for n in range(size):
                cavity = (mean[n] - shared.var[k] * nu[k]) / flat
                lo, hi = (lower[k] - cavity) / sd, (upper[k] - cavity) / sd
                if lower[k] == upper[k]:
                    standard, log_z = lo, -0.5 * lo * lo - LOG_ROOT_2PI - log(sd)
                else:
                    standard, log_z = draw(lo, hi, uniform(seed, k, index[begin + n]))
                value = cavity + sd * standard
                log_w[begin + n] += common + log_z - flat * cavity * (nu[k] - 0.5 * tau[k] * cavity)
                surprise[n] = value - mean[n] - noise[k] * (nu[k] - tau[k] * mean[n])
                if len(z):
                    z[k, begin + n] = value

            g = tau[k] / (1 + tau[k] * passes.s[k])
            for i in range(d):
                gain, pull = shared.K[k, i], g * passes.v[k, i]
                if size == 1:
                    xi[i, 0] += gain * surprise[0] - pull * signal[0]
                else:
                    for n in range(size):
                        xi[i, n] += gain * surprise[n] - pull * signal[n]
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


@kernel
def plain_weights(problem: Problem, seed: int, draws: int) -> Floats:
    """Log weights without look-ahead."""
    m = len(problem.lower)
    sites, passes = Sites(np.zeros(m), np.zeros(m)), allocate(problem, False)
    forward(problem, sites, passes)
    backward(problem, sites, passes, zero_score(problem))
    return simulate(problem, sites, passes, seed, np.arange(draws), np.empty((0, 0)))
