"""The exact derivative of plain GHK under fixed uniforms, by reverse accumulation.

Without sites, GHK is a Kalman filter that observes its own draws. A trailing underscore marks the
derivative of the simulated log-likelihood in a quantity.
"""

from math import exp, inf, sqrt

import numpy as np

from dtm_pymc.kernels.ghk import BLOCK, average, plain_weights, uniform
from dtm_pymc.kernels.jit import Floats, kernel
from dtm_pymc.kernels.joint import Passes, add_symmetric, allocate, forward, multiply, rescale
from dtm_pymc.kernels.normal import density_over, draw
from dtm_pymc.kernels.problem import Problem, Score, Sites, zero_score


@kernel
def _replay(
    problem: Problem, passes: Passes, seed: int, first: int, size: int
) -> tuple[Floats, Floats]:
    """For a block of draws: the means read by each term, and each row's local derivatives."""
    start, slot, lower, upper, noise, weight, a, b, _ = problem
    m, d = passes.v.shape
    x, read, tape = np.zeros((d, size)), np.empty((len(slot), size)), np.zeros((m, 6, size))
    for k in range(m):
        sd = sqrt(passes.s[k] + noise[k])
        standard, f, by_lo, by_hi, at_lo, at_hi = _fields(tape[k])
        for j in range(start[k], start[k + 1]):
            for n in range(size):
                x[slot[j], n] = read[j, n] = a[j] * x[slot[j], n] + b[j]
                f[n] += weight[j] * read[j, n]
        for n in range(size):
            lo, hi = (lower[k] - f[n]) / sd, (upper[k] - f[n]) / sd
            if lower[k] == upper[k]:
                standard[n], by_lo[n], by_hi[n], at_lo[n], at_hi[n] = lo, 0.5, 0.5, -lo / 2, -lo / 2
                continue
            u = uniform(seed, k, first + n)
            standard[n], log_z = draw(lo, hi, u)
            by_lo[n] = (1 - u) * exp(0.5 * (standard[n] ** 2 - lo * lo))
            by_hi[n] = u * exp(0.5 * (standard[n] ** 2 - hi * hi))
            at_lo[n], at_hi[n] = -density_over(lo, log_z), density_over(hi, log_z)
        for i in range(d):
            gain = passes.v[k, i] / sd
            for n in range(size):
                x[i, n] += gain * standard[n]
    return read, tape


@kernel
def _fields(row: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """The standardised draw, its mean, its slopes in the two bounds, and those of the log mass."""
    return row[0], row[1], row[2], row[3], row[4], row[5]


@kernel
def _reverse(
    problem: Problem, passes: Passes, read: Floats, tape: Floats, log_w_: Floats, score: Score
) -> None:
    """Add a block's share of the derivative to ``score``."""
    start, slot, lower, upper, noise, weight, a, b, q = problem
    (m, d), size = passes.v.shape, len(log_w_)
    x_, P_, v_ = np.zeros((d, size)), np.zeros((d, d)), np.zeros(d)
    for k in range(m - 1, -1, -1):
        v, S = passes.v[k], passes.s[k] + noise[k]
        sd = sqrt(S)
        standard, f, by_lo, by_hi, at_lo, at_hi = _fields(tape[k])

        # The update: x += v standard / sd and P -= v v' / S.
        S_, sd_ = multiply(P_, v, v_) / (S * S), 0.0
        standard_, f_ = np.zeros(size), np.zeros(size)
        for i in range(d):
            total, gain = 0.0, v[i] / sd
            for n in range(size):
                standard_[n] += gain * x_[i, n]
                total += x_[i, n] * standard[n]
            v_[i] = total / sd - 2 * v_[i] / S

        # The draw and its mass.
        for n in range(size):
            lower_ = (standard_[n] * by_lo[n] + log_w_[n] * at_lo[n]) / sd
            upper_ = (standard_[n] * by_hi[n] + log_w_[n] * at_hi[n]) / sd
            score.lower[k] += lower_
            score.upper[k] += upper_
            f_[n] = -lower_ - upper_
            sd_ -= standard_[n] * standard[n] + (log_w_[n] if lower[k] == upper[k] else 0.0)
            sd_ -= lower_ * (lower[k] - f[n]) if lower[k] > -inf else 0.0
            sd_ -= upper_ * (upper[k] - f[n]) if upper[k] < inf else 0.0
        S_ += sd_ / (2 * S)
        score.noise[k] += S_

        # The reading: f = c'x, v = P c and s = c'v.
        for j in range(start[k], start[k + 1]):
            v_[slot[j]] += S_ * weight[j]
        for j in range(start[k], start[k + 1]):
            score.weight[j] += S_ * v[slot[j]]
            for i in range(d):
                score.weight[j] += passes.column[j, i] * v_[i]
            for n in range(size):
                score.weight[j] += f_[n] * read[j, n]
                x_[slot[j], n] += weight[j] * f_[n]
            add_symmetric(P_, slot[j], 0.5 * weight[j], v_)

        # The moves.
        for j in range(start[k], start[k + 1]):
            log_a_ = -2 * P_[slot[j], slot[j]] * q[j]
            for i in range(d):
                log_a_ += 2 * P_[slot[j], i] * passes.column[j, i]
            for n in range(size):
                log_a_ += x_[slot[j], n] * (read[j, n] - b[j])
                score.b[j] += x_[slot[j], n]
            score.a[j] += log_a_ / a[j] if a[j] > 1e-100 else 0.0
            score.q[j] += P_[slot[j], slot[j]]
        for j in range(start[k], start[k + 1]):
            rescale(P_, slot[j], a[j])
            for n in range(size):
                x_[slot[j], n] *= a[j]


@kernel
def plain_weights_and_score(problem: Problem, seed: int, draws: int) -> tuple[Floats, Score]:
    """Plain GHK's log weights, and the derivative of their `average`."""
    log_w = plain_weights(problem, seed, draws)
    log_w_ = average(log_w)[2]
    m = len(problem.lower)
    exact, score = Sites(np.zeros(m), np.zeros(m)), zero_score(problem)
    passes = allocate(problem, True)
    for k in range(m):
        exact.tau[k] = 1 / problem.noise[k]
    forward(problem, exact, passes)
    for first in range(0, draws, BLOCK):
        size = min(BLOCK, draws - first)
        read, tape = _replay(problem, passes, seed, first, size)
        _reverse(problem, passes, read, tape, log_w_[first : first + size], score)
    return log_w, score
