"""The components through which a fit's answers carry the uncertainty of its parameters."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.estimate.newton import inverse
from dtm_pymc.models.thurstone.estimate.search import THIN, Estimate
from dtm_pymc.models.thurstone.predict.beliefs import Component
from dtm_pymc.models.weights import effective_size
from dtm_pymc.progress import track

CLEAR = 3.0  # standard errors


def is_settled(history: History, estimate: Estimate, free: Mask) -> bool:
    """Whether the estimates can stand for all plausible values.

    They can when there are enough results for each that has no informative prior, and the spread
    of the abilities is clear of zero.
    """
    space, m, u = history.space, history.declaration, estimate.u
    vague = free & np.array([p.belief is None for p in space.parameters], dtype=bool)
    if not vague.any() or not history.design.size:
        return True
    if estimate.penalised or history.size < THIN * vague.sum():
        return False
    theta = space.natural(u)
    values, share = m.mapping.values(theta), np.zeros(m.size)
    for source in m.views["ability"].weights.keys() & m.processes.keys():
        share[m.processes[source].law[0]] += 1 / m.processes[source].law[0].size
    variance = share @ values**2
    slope = m.mapping.pull_back(theta, share * values) * space.slope(u, theta)
    return not share.any() or bool(
        variance > CLEAR * np.sqrt(slope @ inverse(estimate.metric, free) @ slope)
    )


def solved(
    engine: Engine, theta: Floats, near: Component | None, tolerance: float = 1e-4
) -> tuple[float, Component]:
    """EP's log-likelihood and the component at ``theta``, from another's sites if one is given."""
    problem = engine.design.problem(engine.design.values(theta))
    start = engine.placed(near.sites) if near else engine.blank()
    value, _, sites, _ = engine.solve(problem, start, tolerance, False)
    return value, Component(theta, engine.kept(sites))


def quadrature(
    engine: Engine, prior: Prior, estimate: Estimate, near: Component
) -> list[Component]:
    """Points around the posterior mode, weighted to stand for the posterior."""
    free, p = prior.free, int(prior.free.sum())
    y = np.random.default_rng(0).standard_normal((max(24, p + 1), p))
    y = np.linalg.qr(y)[0] * np.sqrt(len(y))  # exactly the first two moments, and then the third
    y = np.vstack([y, -y])
    root = 1.15 * np.linalg.cholesky(inverse(estimate.precision, free)[np.ix_(free, free)])
    v = np.tile(estimate.mode, (len(y), 1))
    v[:, free] += y @ root.T
    values, components = zip(
        *(solved(engine, prior.natural(one), near, 1e-3) for one in track(v, "Averaging")),
        strict=True,
    )
    log_w = np.array(values) + [prior(one)[0] for one in v] + 0.5 * (y * y).sum(axis=1)
    log_w = np.where(np.isfinite(log_w), log_w - np.nanmax(log_w), -1e6)
    if effective_size(log_w) < len(y) / 4:  # a few points must not stand for them all
        log_w *= brentq(lambda t: effective_size(t * log_w) - len(y) / 4, 0, 1)
    weights = softmax(log_w)
    return [c._replace(weight=w) for c, w in zip(components, weights, strict=True) if w > 1e-4]


def along(prior: Prior, estimate: Estimate, i: int) -> Iterator[tuple[float, Floats, Floats]]:
    """Three quadrature points in parameter ``i``: a weight, all the values, and a covariance."""
    covariance = inverse(estimate.precision, prior.free)
    step = covariance[i] / np.sqrt(covariance[i, i] + 1e-300)
    for weight, node in (1 / 6, -(3**0.5)), (2 / 3, 0.0), (1 / 6, 3**0.5):
        u, slope = prior.working(v := estimate.mode + node * step)
        yield (
            weight,
            prior.natural(v),
            prior.space.covariance(u, covariance * np.outer(slope, slope)),
        )


def nudged(engine: Engine, component: Component, covariance: Floats, which: Mask) -> Component:
    """``component``, carrying the uncertainty of parameters on which abilities depend linearly."""
    if not engine.design.size and engine.design.declaration.mapping.jacobian is not None:
        return component._replace(covariance=covariance)
    scales, axes = np.linalg.eigh(covariance[np.ix_(which, which)])
    moves = np.zeros((len(scales), len(which)))
    moves[:, which] = (axes * np.sqrt(np.maximum(scales, 0))).T
    others = (solved(engine, component.theta + move, component, 1e-3)[1] for move in moves)
    return component._replace(nudged=tuple(others))
