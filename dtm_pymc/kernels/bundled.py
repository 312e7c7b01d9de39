"""EP with the competitors taken as independent, each with one covariance for all its paths.

A row is cut into *pieces*, one for each competitor that it reads, and each piece has a site. The
passes are those of `joint`, but keep a small state for every competitor, and so can go through
the pieces in time order and refresh their sites in both directions.
"""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels import matrices as mx
from dtm_pymc.kernels.jit import Floats, Ints, inlined, kernel
from dtm_pymc.kernels.lanes import LANES, load, repeated, store
from dtm_pymc.kernels.normal import log_overlap, match_site, observe, site_change
from dtm_pymc.kernels.problem import Problem, Score, Sites


class Pieces(NamedTuple):
    start: Ints  # (rows + 1,): row k has the pieces from start[k] up to start[k + 1]
    owner: Ints  # (pieces,)
    first: Ints  # (pieces + 1,): piece p has the terms listed from first[p] up to first[p + 1]
    listed: Ints  # (terms,)
    slot: Ints  # (terms,): the coordinate of its owner's state that a term reads
    owners: int
    size: int  # of an owner's state


class Messages(NamedTuple):
    """What a piece's owner says about its signal, leaving out its own site."""

    f: Floats  # the mean given the earlier sites
    s: Floats  # and the variance
    v: Floats  # (pieces, d): and the covariance with the owner's state
    tau: Floats  # the later sites, gathered into one
    nu: Floats


@inlined
def _cavity(messages: Messages, p: int) -> tuple[float, float]:
    h = 1 / (1 + messages.tau[p] * messages.s[p])
    return (messages.f[p] + messages.s[p] * messages.nu[p]) * h, messages.s[p] * h


@inlined
def _observe(
    problem: Problem, pieces: Pieces, messages: Messages, k: int
) -> tuple[float, float, float, float, float]:
    mean, var = 0.0, problem.noise[k]
    for p in range(pieces.start[k], pieces.start[k + 1]):
        M, V = _cavity(messages, p)
        mean, var = mean + M, var + V
    return observe(problem.lower[k], problem.upper[k], mean, var)


@kernel
def _states(pieces: Pieces) -> Floats:
    """For each owner, the rows of a matrix and then a vector."""
    rows = mx.vectors(pieces.owners * (pieces.size + 1), pieces.size)
    return rows.reshape(pieces.owners, pieces.size + 1, rows.shape[1])


@inlined
def _rescale(states: Floats, o: int, i: int, a: float) -> None:
    """What ``x[i] *= a`` does to an owner's covariance and mean."""
    if a != 1:
        for j in range(0, states.shape[2], LANES):
            store(states, (o, i, j), repeated(a) * load(states, (o, i, j)))
        for j in range(states.shape[1]):
            states[o, j, i] *= a


@inlined
def _add(states: Floats, o: int, i: int, factor: float, x: Floats, p: int) -> None:
    """``states[o, i] += factor * x[p]``"""
    for j in range(0, states.shape[2], LANES):
        store(states, (o, i, j), load(states, (o, i, j)) + repeated(factor) * load(x, (p, j)))


@inlined
def _predict(problem: Problem, pieces: Pieces, messages: Messages, states: Floats, p: int) -> None:
    """Bring the owner's ``P`` and ``x`` up to piece ``p``, and read its signal."""
    o, d, v, f, s = pieces.owner[p], pieces.size, messages.v, 0.0, 0.0
    terms = pieces.listed[pieces.first[p] : pieces.first[p + 1]]
    for j in terms:
        i = pieces.slot[j]
        _rescale(states, o, i, problem.a[j])
        states[o, d, i] += problem.b[j]
        states[o, i, i] += problem.q[j]
    for i in range(0, v.shape[1], LANES):
        lanes = repeated(0.0)
        for j in terms:
            lanes = lanes + repeated(problem.weight[j]) * load(states, (o, pieces.slot[j], i))
        store(v, (p, i), lanes)
    for j in terms:
        f += problem.weight[j] * states[o, d, pieces.slot[j]]
        s += problem.weight[j] * v[p, pieces.slot[j]]
    messages.f[p], messages.s[p] = f, s


@kernel
def forward(
    problem: Problem, pieces: Pieces, sites: Sites, messages: Messages, refresh: bool
) -> float:
    """Filter, making the sites that are NaN or, with ``refresh``, all.

    Returns the largest change in a site.
    """
    (f, s, v, _, _), (tau, nu), states, change = messages, sites, _states(pieces), 0.0
    for k, noise in enumerate(problem.noise):
        first, end = pieces.start[k], pieces.start[k + 1]
        for p in range(first, end):
            _predict(problem, pieces, messages, states, p)
        if refresh or (first < end and np.isnan(tau[first])):
            _, slope, curvature, _, _ = _observe(problem, pieces, messages, k)
            for p in range(first, end):
                new = match_site(slope, curvature, *_cavity(messages, p))
                if refresh:
                    change = max(change, site_change(new[0] - tau[p], new[1] - nu[p], noise))
                tau[p], nu[p] = new
        for p in range(first, end):
            o, h = pieces.owner[p], 1 / (1 + tau[p] * s[p])
            _add(states, o, pieces.size, (nu[p] - tau[p] * f[p]) * h, v, p)
            for i in range(pieces.size):
                _add(states, o, i, -tau[p] * h * v[p, i], v, p)
    return change


@inlined
def _look_ahead(
    pieces: Pieces, messages: Messages, states: Floats, p: int, Nv: Floats
) -> tuple[float, float]:
    """Set the owner's row of ``Nv``, and return ``v'N v`` and ``v'r``."""
    o, d, v, vNv, vr = pieces.owner[p], pieces.size, messages.v, 0.0, 0.0
    for j in range(0, v.shape[1], LANES):
        lanes = repeated(0.0)
        for i in range(d):
            lanes = lanes + repeated(v[p, i]) * load(states, (o, i, j))
        store(Nv, (o, j), lanes)
    for i in range(d):
        vNv, vr = vNv + v[p, i] * Nv[o, i], vr + v[p, i] * states[o, d, i]
    return vNv, vr


@inlined
def _retreat(
    problem: Problem, pieces: Pieces, states: Floats, p: int, Nv: Floats, work: Floats,
    to_r: tuple[float, float], to_N: tuple[float, float, float],
) -> None:  # fmt: skip
    """Add ``c`` and ``w = N v`` to ``r``, and ``c c'``, ``c w' + w c'`` and ``w w'`` to ``N``, in
    these amounts. Then take both back across the piece's moves."""
    o, d, (cc, cw, ww) = pieces.owner[p], pieces.size, to_N
    terms = pieces.listed[pieces.first[p] : pieces.first[p + 1]]
    for j in range(0, work.shape[1], LANES):
        store(work, (0, j), repeated(cw) * load(Nv, (o, j)))
        store(work, (1, j), repeated(ww) * load(Nv, (o, j)))
    _add(states, o, d, to_r[1], Nv, o)
    for j in terms:
        i, c = pieces.slot[j], problem.weight[j]
        work[0, i] += cc * c
        work[1, i] += cw * c
        states[o, d, i] += to_r[0] * c
    for i in range(d):
        _add(states, o, i, Nv[o, i], work, 1)
    for j in terms:
        _add(states, o, pieces.slot[j], problem.weight[j], work, 0)
    for j in terms:
        _rescale(states, o, pieces.slot[j], problem.a[j])


@kernel
def backward(
    problem: Problem, pieces: Pieces, sites: Sites, messages: Messages, refresh: bool
) -> None:
    """After `forward`, gather the later sites, through ``N`` and ``r`` as in `joint.backward`.

    With ``refresh`` it renews each site on the way. The change acts as one more site, on the
    signal given the old one.
    """
    (f, s, _, later_tau, later_nu), (tau, nu), states = messages, sites, _states(pieces)
    Nv, work = mx.vectors(pieces.owners, pieces.size), mx.vectors(2, pieces.size)
    sums, slope, curvature = np.empty((pieces.owners, 2)), 0.0, 0.0
    for k in range(len(problem.noise) - 1, -1, -1):
        for p in range(pieces.start[k], pieces.start[k + 1]):
            vNv, vr = _look_ahead(pieces, messages, states, p, Nv)
            sums[pieces.owner[p], 0], sums[pieces.owner[p], 1] = vNv, vr
            h = 1 / (1 + tau[p] * s[p])
            mean, left = (f[p] + s[p] * nu[p] + vr) * h, s[p] - h * vNv
            known = not (s[p] > 1e-100 and left > 1e-12 * s[p])
            later_tau[p] = 0.0 if known else vNv / (s[p] * left)
            later_nu[p] = 0.0 if known else later_tau[p] * mean + vr / s[p]
        if refresh:
            _, slope, curvature, _, _ = _observe(problem, pieces, messages, k)
        for p in range(pieces.start[k], pieces.start[k + 1]):
            vNv, vr = sums[pieces.owner[p], 0], sums[pieces.owner[p], 1]
            h = 1 / (1 + tau[p] * s[p])
            g, e = tau[p] * h, (nu[p] - tau[p] * (f[p] + vr)) * h
            t, more_g, more_e = h * (1 + g * vNv), 0.0, 0.0  # the signal responds as t c - h N v
            if refresh:
                new = match_site(slope, curvature, *_cavity(messages, p))
                more, mean = new[0] - tau[p], (f[p] + s[p] * nu[p] + vr) * h
                scale = 1 / (1 + more * h * (s[p] - h * vNv))
                more_g, more_e = more * scale, (new[1] - nu[p] - more * mean) * scale
                tau[p], nu[p] = new
            to_N = g * (1 + g * vNv) + more_g * t * t, -g - more_g * t * h, more_g * h * h
            _retreat(problem, pieces, states, p, Nv, work, (e + more_e * t, -more_e * h), to_N)


@kernel
def evidence(
    problem: Problem, pieces: Pieces, sites: Sites, messages: Messages, score: Score
) -> float:
    """EP's log-likelihood. Fills in the rows' part of ``score``."""
    (tau, nu), value = sites, 0.0
    for p in range(len(tau)):
        value += log_overlap(tau[p], nu[p], messages.f[p], messages.s[p])
        value -= log_overlap(tau[p], nu[p], *_cavity(messages, p))
    for k in range(len(problem.lower)):
        log_z, slope, curvature, score.lower[k], score.upper[k] = _observe(
            problem, pieces, messages, k
        )
        value, score.noise[k] = value + log_z, 0.5 * (slope * slope - curvature)
    return value
