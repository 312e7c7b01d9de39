"""A Student-t fitted to the parameters' posterior."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.thurstone.likelihood import Approximate
from dtm_pymc.models.thurstone.newton import ascend, curvature
from dtm_pymc.models.thurstone.priors import Chart, Prior, from_scores, to_scores
from dtm_pymc.models.thurstone.smoothing import proposals_per_draw
from dtm_pymc.models.weights import effective_size

WIDE_SHARE = 0.1


class Proposal(NamedTuple):
    """A skewed Student-t for the free parameters' normal scores.

    One draw in ten is widened, in sds and correlations to at least their priors' width. That keeps
    the weights bounded out on the ridge, which a pilot run seldom sees.
    """

    centre: Floats
    scale: Floats
    skew: Floats  # the two sides' scales are 1 plus and minus this, times `scale`
    correlation: Floats

    def draw(
        self, chart: Chart, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Floats]:
        """Scores, their ``u``, and the log of prior over proposal."""
        from scipy.stats import multivariate_t

        p, even = len(self.centre), chart.prior.space.even[chart.prior.free]
        wide = np.clip(even * 1.3 / (self.scale * (1 - np.abs(self.skew))), 1 + 1 / np.sqrt(p), 3)
        usual = multivariate_t(shape=self.correlation, df=8 + 2 * p)
        t = usual.rvs(count, rng).reshape(count, p)
        t[rng.random(count) < WIDE_SHARE] *= wide
        density = np.logaddexp(
            np.log(1 - WIDE_SHARE) + usual.logpdf(t),
            np.log(WIDE_SHARE / wide.prod()) + usual.logpdf(t / wide),
        )
        scores = self.centre + self.scale * (t + self.skew * (np.hypot(t, 1) - 1))
        density -= np.log1p(self.skew * t / np.hypot(t, 1)).sum(axis=1)

        u, log_prior = chart.working(scores)
        return scores, u, np.where(np.isfinite(log_prior), log_prior - density, -np.inf)

    def towards(self, scores: Floats, weights: Floats) -> "Proposal":
        """Moved to match a weighted sample's quantiles, as far as its size warrants."""
        ess, p = weights.sum() ** 2 / (weights**2).sum(), len(self.centre)
        levels = ndtr([-1.5, 0, 1.5])
        low, centre, high = np.quantile(scores, levels, 0, weights=weights, method="inverted_cdf")
        scale = np.maximum((high - low) / 3, self.scale / 4)
        skew = np.clip((high + low - 2 * centre) / (2 * scale * (np.hypot(1.5, 1) - 1)), -0.7, 0.7)
        covariance = np.atleast_2d(np.cov(scores.T, aweights=weights, ddof=0)) + 1e-12 * np.eye(p)
        correlation = covariance / np.sqrt(np.outer(*[np.diag(covariance)] * 2))
        trusts = ess / (ess + np.array([5, 15, 40, 5 + p * p / 2]))
        targets = centre, scale, skew, correlation
        return Proposal(*(o + t * (n - o) for o, n, t in zip(self, targets, trusts, strict=True)))


def laplace(objective: Approximate, prior: Prior, start: Floats) -> tuple[Proposal, Floats]:
    """A first proposal, and its mode, which the even coordinates' logarithms keep off zero."""
    space, free, (mean, precision) = objective.space, prior.free, prior.guide
    objective.priors = free & (precision == 0)
    logged, repelled = space.positive & objective.priors, space.even & objective.priors

    def log_density(u: Floats) -> tuple[float, Floats]:
        value, gradient = objective(u)
        off = np.where(repelled, u, 1.0)
        value += u @ logged + np.log(np.abs(off)).sum() - precision @ (u - mean) ** 2 / 2
        return value, gradient + logged + repelled / off - precision * (u - mean)

    start, step = np.where(free & (precision > 0), mean, start), objective.engine.step
    u = ascend(log_density, curvature(log_density, start, step, free), free, 0.05).u
    u = np.where(space.even, np.abs(u), u)
    information = curvature(log_density, u, step, free).information
    covariance = np.linalg.inv(information[np.ix_(free, free)])
    v, sd = to_scores(space, u), np.sqrt(np.diag(covariance))
    scale = sd / np.exp(from_scores(space, v)[1][free])
    return Proposal(v[free], scale, np.zeros(len(sd)), covariance / np.outer(sd, sd)), u


def tuned(
    first: Proposal,
    chart: Chart,
    log_likelihood: Callable[[Floats], float],
    rng: np.random.Generator,
) -> tuple[Proposal, int]:
    """The proposal refitted to rounds of importance sampling, and how many a draw needs."""
    proposal, count, scores, weights = first, 100 + 25 * len(first.centre), [], []
    for _ in range(5):
        drawn, u, log_w = proposal.draw(chart, count, rng)
        possible = log_w > -np.inf
        log_w[possible] += [log_likelihood(one) for one in u[possible]]
        if not np.isfinite(log_w).any():
            raise InputError("The priors rule out nearly every value that the results support.")
        ess = effective_size(log_w)
        scores.append(drawn)
        weights.append(ess * softmax(log_w))
        proposal = first.towards(np.concatenate(scores), np.concatenate(weights))
        if ess > 0.83 * count:
            break
    return proposal, proposals_per_draw(log_w, 1.3)
