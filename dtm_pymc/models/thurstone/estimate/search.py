"""Maximum simulated likelihood, by one rule.

The search climbs to the posterior mode, lets go of the priors, and climbs on to the likelihood's
maximum. That is the estimate, unless there is none, or it lies far from the mode without fitting
significantly better: then the results do not determine it, and the mode is reported instead.

EP's deterministic likelihood does the climbing, and GHK's simulated one has the last word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.thurstone.declaration.parameters import Space, coupling
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate, Simulated
from dtm_pymc.models.thurstone.estimate.newton import (
    Objective,
    Point,
    ascend,
    at,
    definite,
    inverse,
)

FAR = 3.0  # posterior standard deviations
THIN = 50  # results for each parameter; with more, estimating it costs under 0.01 in log loss


class Estimate(NamedTuple):
    """The result of a search."""

    u: Floats
    penalised: bool  # if so, `u` is the posterior mode
    converged: bool
    mode: Floats  # in the normal scores of the priors
    precision: Floats  # roughly, at the mode
    peak: Floats  # the `u` at which the likelihood's own climb ended
    metric: Floats  # roughly the information there
    runaways: Sequence[int] = ()  # the parameters that ended far from the mode


class Posterior:
    """The log posterior density of the priors' normal scores."""

    def __init__(self, likelihood: Approximate, prior: Prior) -> None:
        self.likelihood, self.prior = likelihood, prior

    def __call__(self, v: Floats) -> tuple[float, Floats]:
        u, slope = self.prior.working(v)
        (value, gradient), (log_prior, pull) = self.likelihood(u), self.prior(v)
        return value + log_prior, gradient * slope + pull

    def guide(self, v: Floats) -> Floats:
        u, slope = self.prior.working(v)
        return self.likelihood.guide(u, self.prior.free) * np.outer(slope, slope) + np.eye(len(v))

    def mode(self, within: float, near: tuple[Floats, Floats] | None = None) -> Point:
        """Searched from the declared start, or from a point ``near`` it with its precision."""
        v = self.prior.scores(self.prior.space.start).clip(-3, 3)
        point = at(self, *(near or (v, self.guide(v))))
        for _ in range(8):  # curvature learned far away goes stale
            point = ascend(self, point, self.prior.free, within, steps=8 + int(len(v) ** 0.5) * 2)
            if point.converged:
                break
            point = point._replace(information=self.guide(point.u))
        return point


class Believed:
    """A log-likelihood with the priors that even a fit keeps, and centred groups pinned."""

    def __init__(self, likelihood: Objective, space: Space) -> None:
        self.likelihood, self.space = likelihood, space
        beliefs = np.array([p.belief or (0, np.inf) for p in space.parameters]).reshape(-1, 2)
        self.mean, self.precision = beliefs[:, 0], beliefs[:, 1] ** -2.0
        self.logged = space.folded & (self.precision > 0)

    def penalty(self, u: Floats) -> tuple[float, Floats]:
        size = np.where(self.logged, np.abs(u) + 1e-100, 1.0)
        gap = np.where(self.logged, np.log(size), u) - self.mean
        value = -0.5 * self.precision @ gap**2
        gradient = -self.precision * gap * np.where(self.logged, np.sign(u) / size, 1.0)
        if (gaps := self.space.gap).any():
            pull = -coupling(gaps) @ u[gaps]
            value, gradient[gaps] = value + pull @ u[gaps] / 2, gradient[gaps] + pull
        for group in self.space.groups:  # the results say nothing about the sum
            value = value - u[group].sum() ** 2 / 2
            gradient[group] = gradient[group] - u[group].sum()
        return value, gradient

    def curvature(self, u: Floats) -> Floats:
        found = np.diag(self.precision / np.where(self.logged, u * u + 1e-100, 1.0))
        found[np.ix_(self.space.gap, self.space.gap)] += coupling(self.space.gap)
        for group in self.space.groups:
            found[np.ix_(group, group)] += 1
        return found

    def __call__(self, u: Floats) -> tuple[float, Floats]:
        (value, gradient), (penalty, pull) = self.likelihood(u), self.penalty(u)
        return value + penalty, gradient + pull


def interior(space: Space, u: Floats, free: Mask) -> Mask:
    """The parameters that have standard errors: those that are not held or on a boundary."""
    return free & ~(space.folded & (u == 0))


def climb(objective: Believed, point: Point, free: Mask, within: float) -> Point:
    """The maximum, exactly on the boundary where that is as good."""
    space = objective.space
    point = ascend(objective, point, free, within, 40 + 2 * min(int(free.sum()), 30), space.folded)
    distance = point.u**2 * np.diag(point.information)
    near = free & space.folded & ~objective.logged & ((distance < 0.3) | (np.abs(point.u) < 0.01))
    for i in np.flatnonzero(near):
        if point.u[i]:
            edge = at(objective, point.u * (np.arange(len(free)) != i), point.information)
            if edge.value > point.value - within**2:
                # Without variance, a process has no correlation to speak of.
                idle = free & space.correlation & (edge.gradient == 0)
                point = edge._replace(u=np.where(idle, 0.0, edge.u), converged=point.converged)
    sign = np.where(space.folded & (point.u < 0), -1.0, 1.0)
    flipped = sign * point.u, point.value, sign * point.gradient
    return Point(*flipped, point.information * np.outer(sign, sign), point.converged)


def _runaways(objective: Believed, posterior: Posterior, mode: Point, peak: Point) -> Mask:
    """The parameters that the results do not determine."""
    likelihood, (space, free) = posterior.likelihood, (posterior.prior.space, posterior.prior.free)
    (start, slope), inner = posterior.prior.working(mode.u), interior(space, peak.u, free)
    reach = FAR * np.abs(slope) * np.sqrt(np.diag(inverse(mode.information, free)))
    design = likelihood.design
    far = (np.abs(space.centre(peak.u - start)) > reach) & inner
    if design.size and design.count.sum() < THIN * len(free):
        # On a level ridge the climb ends anywhere, so it is the maximum's range that is far.
        found = definite(likelihood.information(peak.u, inner) + objective.curvature(peak.u), inner)
        far |= np.sqrt(np.diag(inverse(found, inner))) > reach
    else:  # with plenty of results, a correlation strays only if its process hardly matters
        far &= ~space.correlation
    if far.any() and peak.converged:
        far &= 2 * (peak.value - objective(start)[0]) < chdtri(free.sum(), 0.05)
    if design.declaration.mapping.jacobian is None:  # a user's may have a ridge at any size
        found = (likelihood.guide(peak.u, inner) + objective.curvature(peak.u))[
            np.ix_(inner, inner)
        ]
        size = np.sqrt(np.diag(found)) + 1e-9
        scales, axes = np.linalg.eigh(found / np.outer(size, size))
        far[inner] |= (np.abs(axes[:, scales < 1e-5]) > 0.05).any(axis=1)
    return far


def maximise(
    simulated: Simulated, rough: Approximate, prior: Prior, near: tuple[Floats, Floats] | None
) -> Estimate:
    """Estimate the free parameters. ``rough`` is the simulated likelihood's base, or quicker."""
    exact, space, free = simulated.base, prior.space, prior.free
    posterior, objective = Posterior(rough, prior), Believed(rough, space)
    mode = posterior.mode(0.3, near)
    start, slope = prior.working(mode.u)
    slope = np.where(free, np.abs(slope) + 1e-9, 1.0)
    # What the results alone know is the posterior's precision, less most of the priors'.
    metric = definite(mode.information - 0.9 * np.eye(len(free)), free, 0.1) / np.outer(
        slope, slope
    )
    first = at(objective, start, metric + objective.curvature(start))
    peak = climb(objective, first, free, rough.engine.precision)

    far = _runaways(objective, posterior, mode, peak)
    if far.any() and posterior(v := prior.scores(peak.u).clip(-3, 3))[0] > mode.value:
        mode = posterior.mode(0.3, (v, posterior.guide(v)))  # the first search stopped short
        far = _runaways(objective, posterior, mode, peak)
    if far.any() or not peak.converged:
        posterior = Posterior(exact, prior)
        mode = ascend(
            posterior, at(posterior, mode.u, mode.information), free, exact.engine.precision
        )
        u, found = prior.working(mode.u)[0], (mode.u, mode.information, peak.u, peak.information)
        return Estimate(u, True, mode.converged, *found, np.flatnonzero(far).tolist())

    if rough is not exact:
        objective = Believed(exact, space)
        first = at(objective, peak.u, peak.information)
        peak = climb(objective, first, interior(space, peak.u, free), rough.engine.precision)
    if exact.engine.simulates and free.any():
        peak = _polish(simulated, peak, free, rough.engine.precision)
    return Estimate(
        peak.u, False, peak.converged, mode.u, mode.information, peak.u, peak.information
    )


def _polish(simulated: Simulated, peak: Point, free: Mask, within: float) -> Point:
    """Go on from EP's maximum to that of the simulated likelihood, if that is any distance."""
    space, u = simulated.base.space, peak.u
    objective = Believed(simulated, space)
    if not simulated.tilt:  # a noisier likelihood need not peak on the same boundary
        u = np.where(free & space.folded & (u == 0), 0.1, u)
        return climb(objective, at(objective, u, peak.information), free, within)
    simulated.free = moving = interior(space, u, free)
    # The gap between the two likelihoods grows with the spread of the abilities, so in standard
    # errors the step is about that gap times the relative error of the largest sd.
    se = np.sqrt(np.diag(inverse(peak.information, moving)))
    largest = np.argmax(np.where(space.sd & moving, u * space.unit, 0))
    relative = min(se[largest] / u[largest], 1.0) if (space.sd & moving).any() else 1.0
    gap, error = simulated.excess(u)
    if (abs(gap) + error) * relative < within:
        return peak
    simulated.estimate(space.natural(u))
    found = ascend(objective, at(objective, u, peak.information), moving, 2 * within, steps=10)
    return found._replace(u=np.where(space.folded, np.abs(found.u), found.u))
