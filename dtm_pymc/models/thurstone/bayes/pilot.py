"""A pilot run: evaluations of EP's posterior, and the emulator that they teach."""

from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np

from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.models.thurstone.bayes import emulator
from dtm_pymc.models.thurstone.bayes.funnel import Straightened
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate
from dtm_pymc.models.thurstone.estimate.newton import curvature, definite
from dtm_pymc.models.thurstone.estimate.search import Posterior
from dtm_pymc.progress import track

GOOD = 0.3  # a misfit at which the emulator has little left to learn


class Target(NamedTuple):
    """EP's posterior in the sampler's coordinates ``w``, as a function of those alone."""

    chart: Straightened
    likelihood: Approximate
    guess: Floats  # takes the working coordinates and a 1 to roughly EP's sites

    def sites(self, u: Floats) -> Sites:
        return Sites(*(u @ self.guess[:-1] + self.guess[-1]).reshape(2, -1))

    def point(self, w: Floats) -> tuple[Floats, float, Floats, Sites]:
        """The normal scores, their log prior, the design's values, and the guess at the sites."""
        prior, (v, log_jacobian) = self.chart.prior, self.chart.scores(w)
        values = self.likelihood.design.values(prior.values(u := prior.working(v)[0]))
        return v, prior(v)[0] + log_jacobian, values, self.sites(u)

    def __call__(self, w: Floats, tolerance: float) -> tuple[float, Floats, Floats, Sites]:
        """The log density and its gradient; and the working coordinates, with EP's sites there."""
        prior, (v, log_jacobian) = self.chart.prior, self.chart.scores(w)
        (u, slope), (log_prior, pull) = prior.working(v), prior(v)
        value, gradient, sites = self.likelihood.evaluate(u, self.sites(u), tolerance)
        gradient = self.chart.pull_back(w, gradient * slope + pull)
        return value + log_prior + log_jacobian, gradient, u, sites

    def slope(self, w: Floats) -> Floats:
        """Nearly the gradient, which is enough to steer by."""
        return self(w, np.inf if self.likelihood.engine.simulates else 0.03)[1]

    def taught(self, u: Floats, sites: Floats, weights: Floats) -> Self:
        root = np.sqrt(weights)
        inverse = np.linalg.pinv(root[:, None] * np.c_[u, np.ones(len(u))], 1e-8)
        return self._replace(guess=inverse * root @ sites.reshape(len(u), -1))


class Pilot:
    """Starts from a normal approximation at the mode."""

    def __init__(self, history: History, posterior: Posterior, rng: np.random.Generator) -> None:
        likelihood, free, mode = posterior.likelihood, posterior.prior.free, posterior.mode(0.2).u
        guess = np.outer(np.arange(len(free) + 1) == len(free), likelihood.sites)
        measured = curvature(posterior, mode, 10 * likelihood.engine.step, free)
        precision = definite(measured, free, emulator.FLATTEST)
        chart = Straightened(history, posterior.prior, mode, precision)
        self.target = Target(chart, likelihood, guess)
        self.emulator = emulator.normal(mode[free], precision[np.ix_(free, free)])
        self.seen: list[tuple[Floats, float, Floats]] = []
        self.rng = rng

    def _visit(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        tolerance = 0.05 if self.target.likelihood.engine.simulates else 0.01
        found = [self.target(w, tolerance) for w in points]
        values, gradients, u, sites = map(np.array, zip(*found, strict=True))
        self.seen += zip(points, values, gradients, strict=True)
        return values, u, sites

    def _slope(self, w: Floats) -> Floats:
        self._visit(w[None])
        return self.seen[-1][2]

    def _pursue(self, trajectories: int) -> None:
        """Follow the true gradient on from the likely points that the emulator most underrates.

        A posterior can have long thin arms, which the emulator alone would never enter.
        """
        least = max(value for _, value, _ in self.seen) - len(self.emulator.centre) - 10

        def rated(seen: list[tuple[Floats, float, Floats]]) -> list[tuple[float, Floats]]:
            likely = ((value, self.emulator.standard(w)) for w, value, _ in seen if value > least)
            return [(value - self.emulator(y), y) for value, y in likely]

        starts = rated(self.seen)
        for _ in range(min(trajectories, len(starts))):
            starts.sort(key=itemgetter(0))
            self.emulator.steered(starts.pop()[1], self.rng, 4, self._slope)
            starts += rated(self.seen[-1:])

    def learn(self, rounds: int, missed: Floats | None = None) -> None:
        """Explore a little wider than the posterior, until the emulator is good."""
        p = len(self.emulator.centre)
        count, temperature = 24 + 4 * p, 1 + 3.5 / np.sqrt(p + 1)
        if missed is not None:
            self._visit(missed)
        for left in track(range(rounds)[::-1], "Tuning"):
            first, y = not self.seen, self.emulator.explore(8 * count, temperature, self.rng)
            w = self.emulator.scores(y)
            # Besides ordinary points, those that go furthest in each parameter.
            values, u, sites = self._visit(w[np.r_[:count, w.argmin(axis=0), w.argmax(axis=0)]])
            misfit = self.emulator.misfit(y[:count], values[:count], temperature)
            self.target = self.target.taught(u, sites, emulator.relevance(values, p))
            self._pursue(0 if first else count // 4)
            w, heights, gradients = map(np.array, zip(*self.seen, strict=True))
            good = misfit < GOOD and not first
            care = 12 if left or good else 60
            self.emulator = emulator.learned(self.emulator, w, heights, gradients, care, self.rng)
            if good:
                break
