"""Many paths at once: draws from the prior, and the smoother's linear response."""

import numpy as np

from dtm_pymc.kernels import matrices as mx
from dtm_pymc.kernels.jit import Floats, Ints, kernel
from dtm_pymc.kernels.joint import Passes
from dtm_pymc.kernels.normal import LOG_ROOT_2PI, log_mass, log_overlap
from dtm_pymc.kernels.problem import Problem, Sites, state_size


@kernel
def accumulate(previous: Ints, a: Floats, steps: Floats) -> Floats:
    """Solve ``x[j] = a[j] x[previous[j]] + steps[j]``, where -1 marks the start of a path."""
    x = steps.copy()
    for j in range(len(x)):
        if previous[j] >= 0:
            x[j] += a[j] * x[previous[j]]
    return x


def prior_signals(problem: Problem, draws: int, rng: np.random.Generator) -> Floats:
    """Signals drawn from the prior, shaped (draws, rows)."""
    return _signals(problem, rng.standard_normal((draws, np.count_nonzero(problem.q > 0))))


@kernel
def _signals(problem: Problem, normals: Floats) -> Floats:
    """Each row of ``normals`` has one for every term that moves at random."""
    start, slot, lower, _, _, weight, a, b, q = problem
    x, signal = np.zeros(state_size(problem)), np.empty((len(normals), len(lower)))
    for n in range(len(normals)):
        used = 0
        for k in range(len(lower)):
            total = 0.0
            for j in range(start[k], start[k + 1]):
                value = a[j] * x[slot[j]] + b[j]
                if q[j] > 0:
                    value += np.sqrt(q[j]) * normals[n, used]
                    used += 1
                x[slot[j]] = value
                total += weight[j] * value
            signal[n, k] = total
    return signal


@kernel
def respond(problem: Problem, tau: Floats, passes: Passes, nu: Floats) -> Floats:
    """Each vector in ``nu``, shaped (vectors, rows), times the signals' smoothed covariance.

    That is how far the smoothed signals move when it is added to the sites, and costs O(d) a row.
    ``passes`` holds a forward pass with these ``tau``.
    """
    start, slot, _, _, _, weight, a, _, _ = problem
    (m, d), s = passes.v.shape, passes.s
    x, r, v = mx.vector(d), mx.vector(d), mx.vector(d)
    signal, h, e = np.empty_like(nu), np.empty(m), np.empty(m)
    for k in range(m):
        h[k] = 1 / (1 + tau[k] * s[k])
    for n in range(len(nu)):
        mx.clear(x)
        mx.clear(r)
        for k in range(m):
            f = 0.0
            for j in range(start[k], start[k + 1]):
                x[slot[j]] *= a[j]
                f += weight[j] * x[slot[j]]
            e[k] = move = (nu[n, k] - tau[k] * f) * h[k]
            signal[n, k] = f + move * s[k]
            if move != 0:
                mx.read(v, passes.v, k)
                mx.add(x, move, v)
        for k in range(m - 1, -1, -1):
            mx.read(v, passes.v, k)
            vr = mx.dot(v, r)
            signal[n, k] += h[k] * vr
            for j in range(start[k], start[k + 1]):
                r[slot[j]] = a[j] * (r[slot[j]] + weight[j] * (e[k] - tau[k] * h[k] * vr))
    return signal


@kernel
def smoothed_draws(
    problem: Problem, tau: Floats, passes: Passes, nu: Floats, normals: Floats
) -> Floats:
    """Draws from the prior, each moved by how far the sites lie from sites simulated with it.

    ``nu`` has one row, or one a draw. The moves use the first ``normals``, and the sites the last.
    """
    signal = _signals(problem, normals)
    surprise = np.zeros_like(signal)
    for n in range(len(signal)):
        used, own = 0, nu[n % len(nu)]
        for k in range(len(tau)):
            surprise[n, k] = own[k]
            if tau[k] != 0:
                used += 1
                surprise[n, k] -= tau[k] * signal[n, k] + np.sqrt(tau[k]) * normals[n, -used]
    moved = respond(problem, tau, passes, surprise)
    for n in range(len(signal)):
        for k in range(len(tau)):
            signal[n, k] += moved[n, k]
    return signal


@kernel
def log_weight(problem: Problem, sites: Sites, passes: Passes, signal: Floats) -> float:
    """The log importance weight of a ``signal`` that was drawn given the sites."""
    total = 0.0
    for k in range(len(signal)):
        tau, nu, s, sd = sites.tau[k], sites.nu[k], signal[k], np.sqrt(problem.noise[k])
        lo, hi = (problem.lower[k] - s) / sd, (problem.upper[k] - s) / sd
        if lo == hi:
            total -= 0.5 * lo * lo + LOG_ROOT_2PI + np.log(sd)
        elif lo > -np.inf or hi < np.inf:
            total += log_mass(lo, hi)
        total += log_overlap(tau, nu, passes.f[k], passes.s[k]) - s * (nu - 0.5 * tau * s)
    return total


@kernel
def continued(problem: Problem, rows: Ints, begun: Ints, x: Floats, normals: Floats) -> Floats:
    """Draws of the signals of ``rows``, shaped (rows, draws), on paths that go on from ``x``.

    ``begun`` numbers each term's path among the rows of ``x``, which holds the draws of that
    path's first reading here and is overwritten. Later random moves use up ``normals`` in turn.
    """
    start, _, _, _, _, weight, a, b, q = problem
    signal, started, used = np.zeros((len(rows), x.shape[1])), np.zeros(len(x), np.bool_), 0
    for n in range(len(rows)):
        for j in range(start[rows[n]], start[rows[n] + 1]):
            i, sd = begun[j], np.sqrt(q[j])
            for draw in range(x.shape[1]):
                if started[i]:
                    x[i, draw] = a[j] * x[i, draw] + b[j]
                    x[i, draw] += sd * normals[used, draw] if sd > 0 else 0.0
                signal[n, draw] += weight[j] * x[i, draw]
            used += started[i] and sd > 0
            started[i] = True
    return signal


@kernel
def quadratic_forms(start: Ints, column: Ints, entry: Floats, matrix: Floats) -> Floats:
    """``x' matrix x`` for each row ``x`` of a sparse matrix in compressed form."""
    forms = np.zeros(len(start) - 1)
    for k in range(len(forms)):
        for i in range(start[k], start[k + 1]):
            for j in range(start[k], start[k + 1]):
                forms[k] += entry[i] * entry[j] * matrix[column[i], column[j]]
    return forms
