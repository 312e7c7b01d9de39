"""A Student-t fitted to the parameters' posterior."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.thurstone.likelihood import Approximate
from dtm_pymc.models.thurstone.newton import ascend, curvature
from dtm_pymc.models.thurstone.priors import Chart, Prior, from_scores, to_scores
from dtm_pymc.models.thurstone.sieve import MAX_POINTS, Sieve, fitted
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
    even: Mask  # the sds and correlations

    def _parts(self) -> tuple[Any, Floats]:
        """The distribution before it is skewed, and by how much a wide draw is stretched."""
        from scipy.stats import multivariate_t

        p, narrow = len(self.centre), self.scale * (1 - np.abs(self.skew))
        wide = np.clip(self.even * 1.3 / narrow, 1 + 1 / np.sqrt(p), 3)
        return multivariate_t(shape=self.correlation, df=8 + 2 * p), wide

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        usual, wide = self._parts()
        t = usual.rvs(count, rng).reshape(count, len(wide))
        t[rng.random(count) < WIDE_SHARE] *= wide
        return self.centre + self.scale * (t + self.skew * (np.hypot(t, 1) - 1))

    def log_density(self, scores: Floats) -> Floats:
        (usual, wide), skew = self._parts(), self.skew
        shifted = (scores - self.centre) / self.scale + skew
        t = (shifted - skew * np.sqrt(shifted**2 + 1 - skew**2)) / (1 - skew**2)
        density = np.logaddexp(
            np.log(1 - WIDE_SHARE) + usual.logpdf(t),
            np.log(WIDE_SHARE / wide.prod()) + usual.logpdf(t / wide),
        )
        return density - np.log(self.scale * (1 + skew * t / np.hypot(t, 1))).sum(axis=1)

    def standardised(self, scores: Floats) -> Floats:
        root = np.linalg.cholesky(self.correlation)
        return np.linalg.solve(root, ((scores - self.centre) / self.scale).T).T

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
        centre, scale, skew, correlation = (
            old + trust * (new - old)
            for old, new, trust in zip(self[:4], targets, trusts, strict=True)
        )
        return Proposal(centre, scale, skew, correlation, self.even)


class Sieved(NamedTuple):
    """A proposal whose draws must pass a sieve."""

    proposal: Proposal
    sieve: Sieve

    def draw(self, chart: Chart, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """``u``, and the log of prior over proposal, up to a constant."""
        proposal, scores, log_q, passed = self.proposal, [], [], 0
        while passed < count:
            drawn = proposal.draw(count // 4 + 2, rng)
            log_chance = self.sieve.log_chance(proposal.standardised(drawn))
            kept = log_chance + rng.exponential(size=len(drawn)) > 0
            scores.append(drawn[kept])
            log_q.append((proposal.log_density(drawn) + log_chance)[kept])
            passed += int(kept.sum())
        u, log_prior = chart.working(np.concatenate(scores)[:count])
        return u, log_prior - np.concatenate(log_q)[:count]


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
    correlation = covariance / np.outer(sd, sd)
    return Proposal(v[free], scale, np.zeros(len(sd)), correlation, space.even[free]), u


def tuned(
    first: Proposal,
    chart: Chart,
    log_likelihood: Callable[[Floats], float],
    rng: np.random.Generator,
) -> tuple[Sieved, int]:
    """The proposal refitted to rounds of importance sampling, and how many a draw needs."""
    proposal, count, rounds = first, 100 + 25 * len(first.centre), []
    for _ in range(5):
        drawn = proposal.draw(count, rng)
        (u, log_p), log_q = chart.working(drawn), proposal.log_density(drawn)
        possible = log_p > -np.inf
        log_p[possible] += [log_likelihood(one) for one in u[possible]]
        if not np.isfinite(log_p).any():
            raise InputError("The priors rule out nearly every value that the results support.")
        ess = effective_size(log_p - log_q)
        rounds.append((drawn, log_p, ess * softmax(log_p - log_q)))
        scores, log_p, weights = map(np.concatenate, zip(*rounds, strict=True))
        proposal = first.towards(scores, weights)
        if len(rounds) > 1 and ess > 0.7 * count:
            break
    last = slice(-MAX_POINTS, None)
    log_w = log_p - proposal.log_density(scores)
    sieve, share = fitted(proposal.standardised(scores[last]), log_w[last], weights[last])
    return Sieved(proposal, sieve), 1 if share > 0.97 else min(int(np.ceil(1.5 / share)), 20)
