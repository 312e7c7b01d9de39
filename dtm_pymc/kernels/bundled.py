"""EP with the competitors taken as independent, each with one covariance for all its paths.

A row is cut into *pieces*, one for each competitor that it reads, and each piece has a site.
Sorted by competitor, the pieces are the rows of a `Problem` with a very small state, which
`joint.backward` smooths. The pass here goes through them in time order instead.
"""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Ints, kernel
from dtm_pymc.kernels.joint import Passes
from dtm_pymc.kernels.normal import divide_out, log_overlap, match_site, observe, site_change
from dtm_pymc.kernels.problem import Problem, Score, Sites


class Pieces(NamedTuple):
    start: Ints  # (rows + 1,): row k has the pieces listed from start[k] up to start[k + 1]
    listed: Ints
    owner: Ints  # (pieces,)
    owners: int


@kernel
def sweep(
    whole: Problem, cut: Problem, pieces: Pieces, sites: Sites, later: Sites, passes: Passes,
    refresh: bool,
) -> float:  # fmt: skip
    """Filter, making the sites that are NaN or, with ``refresh``, all. Returns the largest change.

    ``later`` is what the later rows say about each piece's signal.
    """
    start, slot, _, _, _, weight, a, b, q = cut
    (tau, nu), v, d, change = sites, passes.v, passes.v.shape[1], 0.0
    x, P = np.zeros((pieces.owners, d)), np.zeros((pieces.owners, d, d))
    for k in range(len(whole.lower)):
        mean, var, fresh = 0.0, whole.noise[k], refresh
        for n in range(pieces.start[k], pieces.start[k + 1]):
            p = pieces.listed[n]
            o, f, s = pieces.owner[p], 0.0, 0.0
            for j in range(start[p], start[p + 1]):
                x[o, slot[j]] = a[j] * x[o, slot[j]] + b[j]
                for i in range(d):
                    P[o, slot[j], i] *= a[j]
                    P[o, i, slot[j]] *= a[j]
                P[o, slot[j], slot[j]] += q[j]
            for i in range(d):
                v[p, i] = 0.0
            for j in range(start[p], start[p + 1]):
                f += weight[j] * x[o, slot[j]]
                for i in range(d):
                    v[p, i] += weight[j] * P[o, slot[j], i]
            for j in range(start[p], start[p + 1]):
                s += weight[j] * v[p, slot[j]]
            passes.f[p], passes.s[p], h = f, s, 1 / (1 + later.tau[p] * s)
            mean, var = mean + (f + s * later.nu[p]) * h, var + s * h
            fresh = fresh or np.isnan(tau[p])

        slope, curvature = (
            observe(whole.lower[k], whole.upper[k], mean, var)[1:3] if fresh else (0.0, 0.0)
        )
        for n in range(pieces.start[k], pieces.start[k + 1]):
            p = pieces.listed[n]
            o, f, s = pieces.owner[p], passes.f[p], passes.s[p]
            if fresh:
                h = 1 / (1 + later.tau[p] * s)
                new = match_site(slope, curvature, (f + s * later.nu[p]) * h, s * h)
                step = site_change(new[0] - tau[p], new[1] - nu[p], whole.noise[k])
                change = max(change, step) if refresh else 0.0
                tau[p], nu[p] = new
            g, e = tau[p] / (1 + tau[p] * s), (nu[p] - tau[p] * f) / (1 + tau[p] * s)
            for i in range(d):
                x[o, i] += e * v[p, i]
                for j in range(d):
                    P[o, i, j] -= g * v[p, i] * v[p, j]
    return change


@kernel
def look_ahead(sites: Sites, passes: Passes, later: Sites) -> None:
    """From smoothed passes, each piece's cavity divided by its prediction."""
    for p in range(len(sites.tau)):
        M, V = divide_out(sites.tau[p], sites.nu[p], passes.mean[p], passes.var[p])
        known = not passes.s[p] > 1e-200 or V / passes.s[p] < 1e-12
        later.tau[p] = 0.0 if known else 1 / V - 1 / passes.s[p]
        later.nu[p] = 0.0 if known else M / V - passes.f[p] / passes.s[p]


@kernel
def evidence(whole: Problem, pieces: Pieces, sites: Sites, passes: Passes, score: Score) -> float:
    """EP's log-likelihood. Fills in the rows' part of ``score``."""
    (tau, nu), value = sites, 0.0
    for k in range(len(whole.lower)):
        mean, var = 0.0, whole.noise[k]
        for n in range(pieces.start[k], pieces.start[k + 1]):
            p = pieces.listed[n]
            M, V = divide_out(tau[p], nu[p], passes.mean[p], passes.var[p])
            mean, var = mean + M, var + V
            value += log_overlap(tau[p], nu[p], passes.f[p], passes.s[p])
            value -= log_overlap(tau[p], nu[p], M, V)
        log_z, slope, curvature, score.lower[k], score.upper[k] = observe(
            whole.lower[k], whole.upper[k], mean, var
        )
        value, score.noise[k] = value + log_z, 0.5 * (slope * slope - curvature)
    return value
