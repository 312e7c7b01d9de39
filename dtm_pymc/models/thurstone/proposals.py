"""The priors of `sample`, and a Student-t fitted to the parameters' posterior."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.thurstone.likelihood import Approximate
from dtm_pymc.models.thurstone.newton import ascend, curvature
from dtm_pymc.models.thurstone.parameters import Space
from dtm_pymc.models.thurstone.smoothing import proposals_per_draw
from dtm_pymc.models.weights import effective_size


class Prior:
    """The default priors, with the user's PyMC distributions in place of some."""

    def __init__(self, space: Space, given: Mapping[str, Any], free: Mask) -> None:
        space.check_names(given)
        self.space, self.free = space, free
        self.own: dict[int, Callable[[Floats], Floats]] = {}
        self.guide = np.zeros((2, len(free)))  # the user's priors as normals in u: mean, precision
        for name, distribution in given.items():
            from dtm_pymc.models.thurstone.graph import as_functions

            i = space.index[name]
            self.own[i], sample = as_functions(name, distribution)
            u = Space([space.parameters[i]]).working(space.valid(name, sample)[:, None])
            self.guide[:, i] = u.mean(), 1 / u.var()

    def terms(self, u: Floats) -> Floats:
        """The log prior density of each value, shaped like ``u``."""
        terms, theta = self.space.log_prior(u), self.space.natural(u)
        for i, log_density in self.own.items():
            terms[:, i] = log_density(theta[:, i])
        return terms

    def in_working(self, u: Floats) -> Floats:
        """The log density of each row of ``u``."""
        slope = self.space.slope(u, self.space.natural(u))[:, self.free]
        with np.errstate(divide="ignore"):
            density = (self.terms(u)[:, self.free] + np.log(np.abs(slope))).sum(axis=1)
        return density - (u @ self.space.ability) ** 2 / 2  # pins the sum, as a fit does


class Proposal(NamedTuple):
    """A Student-t for the free coordinates, cut off where an even one is negative."""

    centre: Floats
    scale: Floats  # of the free coordinates alone

    def draw(self, prior: Prior, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """``count`` points, and their log prior density less their log density here."""
        p, root = len(self.scale), np.linalg.cholesky(self.scale)
        freedom, points, ratios = 4 + p, [], []
        for _ in range(1000):
            t = rng.standard_normal((count, p)) / np.sqrt(
                rng.chisquare(freedom, (count, 1)) / freedom
            )
            u = np.tile(self.centre, (count, 1))
            u[:, prior.free] += t @ root.T
            ratio = prior.in_working(u) + (freedom + p) / 2 * np.log1p((t * t).sum(1) / freedom)
            possible = np.isfinite(ratio) & (u[:, prior.space.even] >= 0).all(axis=1)
            points.append(u[possible])
            ratios.append(ratio[possible])
            if sum(map(len, ratios)) >= count:
                return np.concatenate(points)[:count], np.concatenate(ratios)[:count]
        raise InputError("The priors rule out nearly every value that the results support.")


def laplace(objective: Approximate, prior: Prior, start: Floats) -> Proposal:
    """A first proposal, from a mode that the logarithms of the even coordinates keep off zero."""
    space, free, (mean, precision) = objective.space, prior.free, prior.guide
    objective.priors = free & (precision == 0)
    logged, repelled = space.positive & objective.priors, space.even & objective.priors

    def log_density(u: Floats) -> tuple[float, Floats]:
        value, gradient = objective(u)
        off = np.where(repelled, u, 1.0)
        value += u @ logged + np.log(np.abs(off)).sum() - precision @ (u - mean) ** 2 / 2
        return value, gradient + logged + repelled / off - precision * (u - mean)

    start = np.where(free & (precision > 0), mean, start)
    u = ascend(log_density, curvature(log_density, start, 1e-3, free), free, 0.05).u
    summit = curvature(log_density, np.where(space.even, np.abs(u), u), objective.engine.step, free)
    return Proposal(summit.u, np.linalg.inv(summit.information[np.ix_(free, free)]))


def tuned(
    objective: Approximate, prior: Prior, proposal: Proposal, rng: np.random.Generator
) -> tuple[Proposal, int]:
    """The proposal moved to the posterior's moments under EP, and the proposals a draw needs."""
    design, free, p = objective.design, prior.free, len(proposal.scale)
    for _ in range(4):
        u, log_w = proposal.draw(prior, 100 + 25 * p, rng)
        log_w += [
            objective.engine.solve(design.problem(theta), objective.sites, 0.03).value
            for theta in objective.space.natural(u)
        ]
        log_w = np.nan_to_num(log_w, nan=-np.inf)
        w, ess = softmax(log_w), effective_size(log_w)
        trust, centre = ess / (ess + p * (p + 3) / 2), w @ u
        spread = (u - centre)[:, free].T * w @ (u - centre)[:, free]
        centre = np.where(free, trust * centre + (1 - trust) * proposal.centre, proposal.centre)
        proposal = Proposal(centre, trust * spread + (1 - trust) * proposal.scale)
        if ess > 0.5 * len(u):
            break
    return proposal, proposals_per_draw(log_w, 0.55)
