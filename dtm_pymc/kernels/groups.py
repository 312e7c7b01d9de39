"""Runs of neighbouring rows, such as those of one match, left out together."""

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, kernel
from dtm_pymc.kernels.joint import Passes
from dtm_pymc.kernels.problem import Problem, Sites


@kernel
def leave_out(problem: Problem, sites: Sites, passes: Passes, edges: Ints) -> tuple[Floats, Floats]:
    """The signals given the sites outside their own run, which spans ``edges[g]:edges[g + 1]``.

    Returns each row's mean, and its covariance with each row of its run. ``passes`` is smoothed.
    """
    start, slot, weight, a = problem.start, problem.slot, problem.weight, problem.a
    (m, d), widest = passes.v.shape, 1
    for g in range(len(edges) - 1):
        widest = max(widest, edges[g + 1] - edges[g])
    mean, C, w = passes.mean.copy(), np.zeros((m, widest)), np.empty(d)
    for g in range(len(edges) - 1):
        first, size = edges[g], edges[g + 1] - edges[g]
        for i in range(size):
            k = first + i
            C[k, i] = passes.var[k]
            # w is the covariance of signal k with the state, carried through the later rows.
            for n in range(d if i + 1 < size else 0):
                w[n] = passes.v[k, n] / (1 + sites.tau[k] * passes.s[k])
            for later in range(k + 1, first + size):
                read = both = 0.0
                for j in range(start[later], start[later + 1]):
                    w[slot[j]] *= a[j]
                    read += weight[j] * w[slot[j]]
                read *= sites.tau[later] / (1 + sites.tau[later] * passes.s[later])
                for n in range(d):
                    both += w[n] * passes.p[later, n]
                    w[n] -= read * passes.v[later, n]
                C[k, later - first] = C[later, i] = both
        for i in range(size):  # dividing out a site is observing its opposite
            k = first + i
            h = 1 / (1 - sites.tau[k] * C[k, i])
            gain, move = sites.tau[k] * h, (sites.tau[k] * mean[k] - sites.nu[k]) * h
            column = C[k, :size].copy()
            for r in range(size):
                mean[first + r] += move * column[r]
                for c in range(size):
                    C[first + r, c] += gain * column[r] * column[c]
    return mean, C
