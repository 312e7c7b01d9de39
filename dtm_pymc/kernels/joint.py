"""Kalman passes over the joint state, and expectation propagation (EP) built on them.

Nothing is inverted, and no rows-by-rows matrix is formed: a pass costs O(rows d^2) for d
coordinates. ``c`` is a row's vector of weights. docs/inference.md has the equations.
"""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, kernel
from dtm_pymc.kernels.normal import divide_out, log_overlap, match_site, observe, site_change
from dtm_pymc.kernels.problem import Problem, Score, Sites, state_size, zero_score

MAX_SWEEPS = 300


class Passes(NamedTuple):
    """What the passes leave behind. They fill it in place, so that sweeps allocate nothing."""

    f: Floats  # (rows,): the signal's mean given the earlier sites
    s: Floats  # (rows,): and its variance
    v: Floats  # (rows, d): P c, its covariance with the state
    x: Floats  # (terms,): the mean of a term's coordinate given the earlier sites
    column: Floats  # (terms, d): and its column of P
    mean: Floats  # (rows,): the signal's mean given all sites
    var: Floats  # (rows,): and its variance
    p: Floats  # (rows, d): c - N v, how that mean responds to the state before the row


@kernel
def allocate(problem: Problem, scored: bool) -> Passes:
    """Unless ``scored``, half the memory will do, and the weights and moves get no score."""
    m, n, d = len(problem.lower), len(problem.slot), state_size(problem)
    x, column = np.empty(n), np.empty((n if scored else 0, d))
    rows, wide = np.empty((4, m)), np.empty((2, m, d))
    return Passes(rows[0], rows[1], wide[0], x, column, rows[2], rows[3], wide[1])


@kernel
def rescale(matrix: Floats, i: int, a: float) -> None:
    """What ``x[i] *= a`` does to a symmetric matrix."""
    if a != 1:
        for j in range(len(matrix)):
            matrix[i, j] *= a
        for j in range(len(matrix)):
            matrix[j, i] *= a


@kernel
def multiply(matrix: Floats, vector: Floats, out: Floats) -> float:
    """Set ``out = matrix @ vector`` for a symmetric matrix, and return ``vector @ out``.

    Adding up rows, four at a time, vectorises without reordering any sum.
    """
    d = len(vector)
    for j in range(d):
        out[j] = 0.0
    for i in range(0, d - 3, 4):
        w, x, y, z = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        for j in range(d):
            out[j] += (w * matrix[i, j] + x * matrix[i + 1, j]) + (
                y * matrix[i + 2, j] + z * matrix[i + 3, j]
            )
    for i in range(d - d % 4, d):
        w = vector[i]
        for j in range(d):
            out[j] += w * matrix[i, j]
    form = 0.0
    for j in range(d):
        form += vector[j] * out[j]
    return form


@kernel
def add_symmetric(matrix: Floats, i: int, scale: float, vector: Floats) -> None:
    """Add ``scale * vector`` to row ``i`` and to column ``i``."""
    for j in range(len(vector)):
        matrix[i, j] += scale * vector[j]
    for j in range(len(vector)):
        matrix[j, i] += scale * vector[j]


@kernel
def forward(problem: Problem, sites: Sites, passes: Passes) -> None:
    """Filter. A row whose site is NaN gets one here, from the earlier rows alone."""
    start, slot, lower, upper, noise, weight, a, b, q = problem
    tau, nu = sites
    d = passes.v.shape[1]
    x, P, v = np.zeros(d), np.zeros((d, d)), np.zeros(d)
    for k in range(len(lower)):
        for j in range(start[k], start[k + 1]):
            x[slot[j]] = passes.x[j] = a[j] * x[slot[j]] + b[j]
            rescale(P, slot[j], a[j])
            P[slot[j], slot[j]] += q[j]

        f = s = 0.0
        for i in range(d):
            v[i] = 0.0
        for j in range(start[k], start[k + 1]):
            f += weight[j] * x[slot[j]]
            for i in range(d):
                v[i] += weight[j] * P[slot[j], i]
            for i in range(d if len(passes.column) else 0):
                passes.column[j, i] = P[slot[j], i]
        for j in range(start[k], start[k + 1]):
            s += weight[j] * v[slot[j]]
        passes.f[k], passes.s[k] = f, s

        if np.isnan(tau[k]):
            _, slope, curvature, _, _ = observe(lower[k], upper[k], f, s + noise[k])
            tau[k], nu[k] = match_site(slope, curvature, f, s)
        g, e = tau[k] / (1 + tau[k] * s), (nu[k] - tau[k] * f) / (1 + tau[k] * s)
        for i in range(d):
            passes.v[k, i] = v[i]
            x[i] += e * v[i]
        if g != 0:
            for i in range(d):
                gain = g * v[i]
                for j in range(d):
                    P[i, j] -= gain * v[j]


@kernel
def backward(problem: Problem, sites: Sites, passes: Passes, score: Score) -> None:
    """Smooth, and score the weights and moves at fixed sites.

    At any point, the state given all sites has mean ``x + P r`` and covariance ``P - P N P``.
    """
    start, slot, _, _, _, weight, a, b, q = problem
    tau, nu = sites
    d = passes.v.shape[1]
    r, N, u, v = np.zeros(d), np.zeros((d, d)), np.zeros(d), np.zeros(d)
    for k in range(len(tau) - 1, -1, -1):
        f, s = passes.f[k], passes.s[k]
        h = 1 / (1 + tau[k] * s)
        g, e = tau[k] * h, (nu[k] - tau[k] * f) * h
        vr = 0.0
        for i in range(d):
            v[i] = passes.v[k, i]
            vr += v[i] * r[i]
        vNv = multiply(N, v, u)
        passes.mean[k] = mean = f + e * s + h * vr
        passes.var[k] = max(h * (s - h * vNv), 0.0)

        # r = e c + A'r and N = g c c' + A'N A, with A = I - g v c', touch only the row's slots.
        for i in range(d):
            passes.p[k, i] = -h * u[i]
        for j in range(start[k], start[k + 1]):
            r[slot[j]] += weight[j] * (e - g * vr)
            passes.p[k, slot[j]] += h * weight[j] * (1 + g * vNv)
            u[slot[j]] -= 0.5 * weight[j] * (1 + g * vNv)
        for j in range(start[k], start[k + 1]):
            add_symmetric(N, slot[j], -g * weight[j], u)

        for j in range(start[k], start[k + 1] if len(passes.column) else 0):
            i = slot[j]
            smoothed, NP, with_signal = passes.x[j], 0.0, 0.0
            for n in range(d):
                smoothed += passes.column[j, n] * r[n]
                NP += passes.column[j, n] * N[i, n]
                with_signal += passes.column[j, n] * passes.p[k, n]
            score.weight[j] = smoothed * (nu[k] - tau[k] * mean) - tau[k] * with_signal
            score.a[j], score.b[j], score.q[j] = score_move(
                a[j], b[j], q[j], smoothed, r[i], N[i, i], NP
            )
        for j in range(start[k], start[k + 1]):
            r[slot[j]] *= a[j]
            rescale(N, slot[j], a[j])


@kernel
def score_move(
    a: float, b: float, q: float, smoothed: float, r: float, N: float, NP: float
) -> tuple[float, float, float]:
    """The score in ``a``, ``b`` and ``q``, from quantities taken just after the move.

    Undoing the move, rather than storing the state before it, leaves ``a = 0`` without a score.
    """
    in_a = (r * (smoothed - b - q * r) - (NP - N * q)) / a if a > 1e-100 else 0.0
    return in_a, r, 0.5 * (r * r - N)


@kernel
def next_damping(damping: float, change: float, previous: float) -> float:
    """Take shorter steps once the sites stop settling quickly."""
    return max(0.7 * damping, 0.3) if change > 0.9 * previous else damping


@kernel
def propagate(
    problem: Problem, sites: Sites, passes: Passes, tolerance: float
) -> tuple[float, Score, Floats]:
    """Run EP until no site would move by ``tolerance``, updating ``sites`` and ``passes`` in place.

    Sites that are not NaN are a warm start. Returns EP's log-likelihood, its score, and each
    row's log probability given all the others.
    """
    tau, nu = sites
    m = len(tau)
    score, pointwise, step = zero_score(problem), np.zeros(m), np.zeros((2, m))
    for k in range(m):  # these need no sweep to find
        if problem.lower[k] == problem.upper[k]:
            tau[k], nu[k] = 1 / problem.noise[k], problem.lower[k] / problem.noise[k]
    damping, previous = 1.0, np.inf
    for sweep in range(MAX_SWEEPS):
        forward(problem, sites, passes)
        backward(problem, sites, passes, score)
        change = 0.0
        for k in range(m):
            mean, var = divide_out(tau[k], nu[k], passes.mean[k], passes.var[k])
            pointwise[k], slope, curvature, score.lower[k], score.upper[k] = observe(
                problem.lower[k], problem.upper[k], mean, var + problem.noise[k]
            )
            score.noise[k] = 0.5 * (slope * slope - curvature)
            new_tau, new_nu = match_site(slope, curvature, mean, var)
            if problem.lower[k] < problem.upper[k]:
                step[0, k], step[1, k] = new_tau - tau[k], new_nu - nu[k]
            change = max(change, site_change(step[0, k], step[1, k], problem.noise[k]))
        if not change > tolerance or sweep == MAX_SWEEPS - 1:
            break
        damping, previous = next_damping(damping, change, previous), change
        for k in range(m):
            tau[k] += damping * step[0, k]
            nu[k] += damping * step[1, k]

    value = 0.0
    for k in range(m):
        mean, var = divide_out(tau[k], nu[k], passes.mean[k], passes.var[k])
        value += pointwise[k] - log_overlap(tau[k], nu[k], mean, var)
        value += log_overlap(tau[k], nu[k], passes.f[k], passes.s[k])
    return value, score, pointwise
