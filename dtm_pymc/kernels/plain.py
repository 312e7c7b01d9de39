"""The plain GHK of Cattelan, Varin and Firth, and its exact derivative under fixed uniforms.

Without sites, GHK is a Kalman filter that observes its own draws. The derivative is by reverse
accumulation, and a trailing underscore marks that of the simulated log-likelihood in a quantity.
"""

from math import exp, inf, log, sqrt

import numpy as np

from dtm_pymc.kernels import matrices as mx
from dtm_pymc.kernels.ghk import average, uniform
from dtm_pymc.kernels.jit import Floats, kernel
from dtm_pymc.kernels.joint import Passes, allocate, forward, move
from dtm_pymc.kernels.normal import LOG_ROOT_2PI, density_over, draw
from dtm_pymc.kernels.problem import Problem, Score, Sites, zero_score

DRAWS = 2000  # the paper's
BLOCK = 128  # draws that advance together, so that their states stay in the fastest cache


@kernel
def _filtered(problem: Problem) -> Passes:
    """The part that all draws share."""
    passes = allocate(problem)
    forward(problem, Sites(1 / problem.noise, np.zeros(len(problem.noise))), passes)
    return passes


@kernel
def _columns(problem: Problem, passes: Passes) -> Floats:
    """The column of ``P`` that each term reads."""
    d = passes.v.shape[1]
    P, v, columns = mx.symmetric(d), mx.vector(d), mx.vectors(len(problem.slot), d)
    for k in range(len(problem.noise)):
        move(problem, k, P)
        for j in range(problem.start[k], problem.start[k + 1]):
            mx.add_row(columns[j], 1.0, P, problem.slot[j])
        mx.read(v, passes.v, k)
        mx.add_outer(P, -1 / (passes.s[k] + problem.noise[k]), v, v)
    return columns


@kernel
def _run(
    problem: Problem, passes: Passes, seed: int, first: int, log_w: Floats, taped: bool
) -> tuple[Floats, Floats]:
    """Fill in the log weights of a block of draws, which are numbered from ``first``.

    If ``taped``, returns the means read by each term, and each row's local derivatives.
    """
    start, slot, lower, upper, noise, weight, a, b, _ = problem
    (m, d), size = passes.v.shape, len(log_w)
    read, tape = np.empty((len(slot) if taped else 1, size)), np.zeros((m if taped else 1, 6, size))
    x = np.zeros((d, size))
    for k in range(m):
        sd = sqrt(passes.s[k] + noise[k])
        standard, f, by_lo, by_hi, at_lo, at_hi = _fields(tape[k * taped])
        for n in range(size):
            f[n] = 0.0
        for j in range(start[k], start[k + 1]):
            for n in range(size):
                x[slot[j], n] = read[j * taped, n] = a[j] * x[slot[j], n] + b[j]
                f[n] += weight[j] * x[slot[j], n]
        for n in range(size):
            lo, hi = (lower[k] - f[n]) / sd, (upper[k] - f[n]) / sd
            if lower[k] == upper[k]:
                standard[n], by_lo[n], by_hi[n], at_lo[n], at_hi[n] = lo, 0.5, 0.5, -lo / 2, -lo / 2
                log_w[n] -= 0.5 * lo * lo + LOG_ROOT_2PI + log(sd)
                continue
            u = uniform(seed, k, first + n)
            standard[n], log_z = draw(lo, hi, u)
            log_w[n] += log_z
            if taped:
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
    problem: Problem, passes: Passes, columns: Floats, read: Floats, tape: Floats, log_w_: Floats,
    score: Score,
) -> None:  # fmt: skip
    """Add a block's share of the derivative to ``score``."""
    start, slot, lower, upper, noise, weight, a, b, q = problem
    (m, d), size = passes.v.shape, len(log_w_)
    x_, P_ = np.zeros((d, size)), mx.symmetric(d)
    v, v_, c = mx.vector(d), mx.vector(d), mx.vector(d)
    for k in range(m - 1, -1, -1):
        mx.read(v, passes.v, k)
        S = passes.s[k] + noise[k]
        sd = sqrt(S)
        standard, f, by_lo, by_hi, at_lo, at_hi = _fields(tape[k])

        # The update: x += v standard / sd and P -= v v' / S.
        S_, sd_ = mx.multiply(P_, v, v_) / (S * S), 0.0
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
        mx.clear(c)
        for j in range(start[k], start[k + 1]):
            c[slot[j]] = weight[j]
        mx.add(v_, S_, c)
        for j in range(start[k], start[k + 1]):
            score.weight[j] += S_ * v[slot[j]] + mx.dot(columns[j], v_)
            for n in range(size):
                score.weight[j] += f_[n] * read[j, n]
                x_[slot[j], n] += weight[j] * f_[n]
            mx.add_to_row(P_, slot[j], 0.5 * weight[j], v_)
        mx.add_outer(P_, 0.5, v_, c)

        # The moves.
        for j in range(start[k], start[k + 1]):
            log_a_ = 2 * (mx.dot_row(P_, slot[j], columns[j]) - mx.diagonal(P_, slot[j]) * q[j])
            for n in range(size):
                log_a_ += x_[slot[j], n] * (read[j, n] - b[j])
                score.b[j] += x_[slot[j], n]
            score.a[j] += log_a_ / a[j] if a[j] > 1e-100 else 0.0
            score.q[j] += mx.diagonal(P_, slot[j])
        for j in range(start[k], start[k + 1]):
            mx.rescale(P_, slot[j], a[j])
            for n in range(size):
                x_[slot[j], n] *= a[j]


@kernel
def plain_weights(problem: Problem, seed: int, draws: int) -> Floats:
    """The log weights."""
    passes, log_w = _filtered(problem), np.zeros(draws)
    for first in range(0, draws, BLOCK):
        _run(problem, passes, seed, first, log_w[first : first + BLOCK], False)
    return log_w


@kernel
def plain_weights_and_score(problem: Problem, seed: int, draws: int) -> tuple[Floats, Score]:
    """The log weights, and the derivative of their `average`."""
    log_w, passes = plain_weights(problem, seed, draws), _filtered(problem)
    log_w_, score, columns = average(log_w)[2], zero_score(problem), _columns(problem, passes)
    for first in range(0, draws, BLOCK):
        share = log_w_[first : first + BLOCK]
        read, tape = _run(problem, passes, seed, first, np.zeros(len(share)), True)
        _reverse(problem, passes, columns, read, tape, share, score)
    return log_w, score
