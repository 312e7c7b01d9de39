"""Kalman passes over the joint state, and expectation propagation (EP) built on them.

Nothing is inverted, and no rows-by-rows matrix is formed: a pass costs O(rows d^2) for d
coordinates. ``c`` is a row's vector of weights. docs/inference.md has the equations.
"""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels import matrices as mx
from dtm_pymc.kernels.jit import Floats, inlined, kernel
from dtm_pymc.kernels.normal import divide_out, log_overlap, match_site, observe, site_change
from dtm_pymc.kernels.problem import Problem, Score, Sites, state_size, zero_score

MAX_SWEEPS = 300


class Passes(NamedTuple):
    """What the passes leave behind. They fill it in place, so that sweeps allocate nothing."""

    f: Floats  # (rows,): the signal's mean given the earlier sites
    s: Floats  # (rows,): and its variance
    v: Floats  # (rows, d): P c, its covariance with the state
    mean: Floats  # (rows,): the signal's mean given all sites
    var: Floats  # (rows,): and its variance
    p: Floats  # (rows, d): c - N v, how that mean responds to the state before the row


@kernel
def allocate(problem: Problem) -> Passes:
    m, d = len(problem.lower), state_size(problem)
    rows, wide = np.empty((4, m)), np.empty((2, m, d))
    return Passes(rows[0], rows[1], wide[0], rows[2], rows[3], wide[1])


@inlined
def move(problem: Problem, k: int, P: mx.Symmetric) -> None:
    """Bring the coordinates that row ``k`` reads up to its time."""
    for j in range(problem.start[k], problem.start[k + 1]):
        mx.rescale(P, problem.slot[j], problem.a[j])
        mx.add_to_diagonal(P, problem.slot[j], problem.q[j])


@kernel
def forward(problem: Problem, sites: Sites, passes: Passes) -> None:
    """Filter. A row whose site is NaN gets one here, from the earlier rows alone."""
    start, slot, lower, upper, noise, weight, a, b, _ = problem
    (tau, nu), d = sites, passes.v.shape[1]
    P, x, v = mx.symmetric(d), mx.vector(d), mx.vector(d)
    for k in range(len(lower)):
        move(problem, k, P)
        mx.clear(v)
        f = s = 0.0
        for j in range(start[k], start[k + 1]):
            x[slot[j]] = a[j] * x[slot[j]] + b[j]
            f += weight[j] * x[slot[j]]
            mx.add_row(v, weight[j], P, slot[j])
        for j in range(start[k], start[k + 1]):
            s += weight[j] * v[slot[j]]
        passes.f[k], passes.s[k] = f, s
        mx.write(passes.v, k, v)

        if np.isnan(tau[k]):
            _, slope, curvature, _, _ = observe(lower[k], upper[k], f, s + noise[k])
            tau[k], nu[k] = match_site(slope, curvature, f, s)
        h = 1 / (1 + tau[k] * s)
        mx.add(x, (nu[k] - tau[k] * f) * h, v)
        if tau[k] != 0:
            mx.add_outer(P, -tau[k] * h, v, v)


@kernel
def tilted(problem: Problem, guess: Sites) -> tuple[Sites, Passes]:
    """The valid sites that are nearest to a ``guess``, and a forward pass with them."""
    sites, passes = Sites(guess.tau.copy(), guess.nu.copy()), allocate(problem)
    _make_valid(problem, sites)
    forward(problem, sites, passes)
    return sites, passes


@inlined
def _make_valid(problem: Problem, sites: Sites) -> None:
    """No site knows more than an exact row, whose own needs no sweep to find."""
    for k, noise in enumerate(problem.noise):
        if problem.lower[k] == problem.upper[k]:
            sites.tau[k], sites.nu[k] = 1 / noise, problem.lower[k] / noise
        elif sites.tau[k] < 0 or sites.tau[k] * noise > 1:
            sites.tau[k] = min(max(sites.tau[k], 0.0), 1 / noise)


@inlined
def retreat(
    problem: Problem, k: int, g: float, h: float, N: mx.Symmetric, v: Floats, u: Floats, c: Floats
) -> float:
    """Take ``N`` back across row ``k``, to ``g c c' + A'N A`` with ``A = I - g v c'``.

    Leaves ``c - N v`` in ``u``, and returns the earlier ``v'N v``.
    """
    first, last, slot, weight = problem.start[k], problem.start[k + 1], problem.slot, problem.weight
    vNv = mx.multiply(N, v, u)
    mx.clear(c)
    for j in range(first, last):
        c[slot[j]] = weight[j]
    half = 0.5 * (1 + g * vNv)
    mx.add(u, -half, c)
    if g != 0:
        for j in range(first, last):
            mx.add_to_row(N, slot[j], -g * weight[j], u)
        mx.add_outer(N, -g, u, c)
    mx.blend(u, -h, h * half, c)
    return vNv


@kernel
def backward(problem: Problem, sites: Sites, passes: Passes, score: Score) -> None:
    """Smooth, and score each move's ``b`` and ``q`` at fixed sites.

    At any point, the state given all sites has mean ``x + P r`` and covariance ``P - P N P``.
    """
    start, slot, _, _, _, _, a, _, _ = problem
    (tau, nu), d = sites, passes.v.shape[1]
    N, r, u, v, c = mx.symmetric(d), mx.vector(d), mx.vector(d), mx.vector(d), mx.vector(d)
    for k in range(len(tau) - 1, -1, -1):
        f, s = passes.f[k], passes.s[k]
        h = 1 / (1 + tau[k] * s)
        g, e = tau[k] * h, (nu[k] - tau[k] * f) * h
        mx.read(v, passes.v, k)
        vr, vNv = mx.dot(v, r), retreat(problem, k, g, h, N, v, u, c)
        passes.mean[k], passes.var[k] = f + e * s + h * vr, max(h * (s - h * vNv), 0.0)
        mx.write(passes.p, k, u)
        mx.add(r, e - g * vr, c)
        for j in range(start[k], start[k + 1]):
            i = slot[j]
            score.b[j], score.q[j] = r[i], 0.5 * (r[i] ** 2 - mx.diagonal(N, i))
            r[i] *= a[j]
            mx.rescale(N, i, a[j])


@kernel
def score_terms(problem: Problem, sites: Sites, passes: Passes, score: Score) -> None:
    """After `backward`, score the weights and each move's ``a``.

    That needs ``P`` again, which is quicker to make than to have kept.
    """
    start, slot, _, _, _, weight, a, b, q = problem
    (tau, nu), d = sites, passes.v.shape[1]
    P, v, p = mx.symmetric(d), mx.vector(d), mx.vector(d)
    smoothed, PN = np.zeros(d), np.zeros(d)  # each coordinate's mean, and the diagonal of P N
    for k in range(len(tau)):
        move(problem, k, P)
        mx.read(p, passes.p, k)
        for j in range(start[k], start[k + 1]):
            i, r = slot[j], score.b[j]
            kept = PN[i] if a[j] != 0 else 0.0
            score.a[j] = r * smoothed[i] - kept / a[j] if abs(a[j]) > 1e-100 else 0.0
            smoothed[i] = a[j] * smoothed[i] + b[j] + q[j] * r
            shared = tau[k] * mx.dot_row(P, i, p)  # P p is the state's covariance with the signal
            score.weight[j] = smoothed[i] * (nu[k] - tau[k] * passes.mean[k]) - shared
            PN[i] = kept + q[j] * (r * r - 2 * score.q[j]) - weight[j] * shared
        if tau[k] != 0:
            mx.read(v, passes.v, k)
            mx.add_outer(P, -tau[k] / (1 + tau[k] * passes.s[k]), v, v)


@kernel
def next_damping(damping: float, change: float, previous: float) -> float:
    """Take shorter steps once the sites stop settling quickly."""
    return max(0.7 * damping, 0.3) if change > 0.9 * previous else damping


@kernel
def propagate(
    problem: Problem, sites: Sites, passes: Passes, tolerance: float
) -> tuple[float, Score, Floats]:
    """Run EP until no site would move by ``tolerance``, updating ``sites`` and ``passes`` in place.

    Sites that are not NaN are a warm start. Returns EP's log-likelihood; its score, for
    `score_terms` to complete; and each row's log probability given all the others.
    """
    tau, nu = sites
    m = len(tau)
    score, pointwise, step = zero_score(problem), np.zeros(m), np.zeros((2, m))
    _make_valid(problem, sites)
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
