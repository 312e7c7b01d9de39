"""Many paths at once: draws from the prior, and the smoother's linear response."""

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, kernel
from dtm_pymc.kernels.joint import Passes
from dtm_pymc.kernels.problem import Problem, state_size


@kernel
def accumulate(previous: Ints, a: Floats, steps: Floats) -> Floats:
    """Solve ``x[j] = a[j] x[previous[j]] + steps[j]``, where -1 marks the start of a path."""
    x = steps.copy()
    for j in range(len(x)):
        if previous[j] >= 0:
            x[j] += a[j] * x[previous[j]]
    return x


@kernel
def prior_signals(problem: Problem, draws: int, rng: np.random.Generator) -> Floats:
    """Signals drawn from the prior, shaped (rows, draws)."""
    start, slot, lower, _, _, weight, a, b, q = problem
    x = np.zeros((state_size(problem), draws))
    signal = np.zeros((len(lower), draws))
    for k in range(len(lower)):
        for j in range(start[k], start[k + 1]):
            i, keep, shift, sd, read = slot[j], a[j], b[j], np.sqrt(q[j]), weight[j]
            for n in range(draws):
                x[i, n] = keep * x[i, n] + shift + (sd * rng.standard_normal() if sd else 0.0)
                signal[k, n] += read * x[i, n]
    return signal


@kernel
def respond(problem: Problem, tau: Floats, passes: Passes, nu: Floats) -> Floats:
    """The signals' smoothed covariance times ``nu``, shaped (rows, columns), at O(d) an entry.

    That is how far the smoothed signals move when ``nu`` is added to the sites. ``passes`` holds a
    forward pass with these ``tau``.
    """
    start, slot, _, _, _, weight, a, _, _ = problem
    (m, d), columns = passes.v.shape, nu.shape[1]
    signal, e = np.zeros((m, columns)), np.empty((m, columns))
    x = np.zeros((d, columns))
    for k in range(m):
        for j in range(start[k], start[k + 1]):
            i, keep, read = slot[j], a[j], weight[j]
            for n in range(columns):
                x[i, n] *= keep
                signal[k, n] += read * x[i, n]
        h = 1 / (1 + tau[k] * passes.s[k])
        for n in range(columns):
            e[k, n] = (nu[k, n] - tau[k] * signal[k, n]) * h
        for i in range(d):
            v = passes.v[k, i]
            for n in range(columns):
                x[i, n] += v * e[k, n]

    r, vr = np.zeros((d, columns)), np.zeros(columns)
    for k in range(m - 1, -1, -1):
        h = 1 / (1 + tau[k] * passes.s[k])
        for n in range(columns):
            vr[n] = 0.0
        for i in range(d):
            v = h * passes.v[k, i]
            for n in range(columns):
                vr[n] += v * r[i, n]
        for n in range(columns):
            signal[k, n] += e[k, n] * passes.s[k] + vr[n]
        for j in range(start[k], start[k + 1]):
            i, keep, read, pull = slot[j], a[j], weight[j], tau[k]
            for n in range(columns):
                r[i, n] = keep * (r[i, n] + read * (e[k, n] - pull * vr[n]))
    return signal
