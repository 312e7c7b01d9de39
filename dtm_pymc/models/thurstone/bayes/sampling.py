"""Full Bayes. With the abilities integrated out, few dimensions remain.

Hamiltonian trajectories on an emulator of EP's posterior propose the parameters. Each proposal is
accepted by Metropolis-Hastings on GHK's unbiased estimate of the likelihood, with fresh uniforms.
So the chain is exact (it is pseudo-marginal), and costs one likelihood a step.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.models.thurstone.bayes import emulator
from dtm_pymc.models.thurstone.bayes.draws import Completer, Draws, Latent
from dtm_pymc.models.thurstone.bayes.emulator import Emulator
from dtm_pymc.models.thurstone.bayes.funnel import Straightened
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate
from dtm_pymc.models.thurstone.estimate.newton import curvature
from dtm_pymc.models.thurstone.estimate.search import Posterior
from dtm_pymc.models.thurstone.predict.runs import Run
from dtm_pymc.progress import track

MAX_PARAMETERS = 60
BURN = 15  # draws; a chain starts from the emulator, and forgets that at its first acceptances
WANTED = 0.25  # effective draws of every parameter, for each draw kept
MOST_STEPS = 24  # for each draw kept
MOST_WORK = 6.5e7  # steps for each draw, times rows, times the state's size squared: some minutes


class Pilot:
    """Evaluations of EP's posterior, and the emulator that they teach."""

    def __init__(self, history: History, posterior: Posterior, rng: np.random.Generator) -> None:
        self.posterior, self.rng, self.free = posterior, rng, posterior.prior.free
        mode = posterior.mode(0.2).u
        precision = curvature(posterior, mode, 10 * posterior.likelihood.engine.step, self.free)
        self.emulator = emulator.normal(mode[self.free], precision[np.ix_(self.free, self.free)])
        self.chart = Straightened(history, posterior.prior, mode)
        self.seen: list[tuple[Floats, float, Floats]] = []
        self.misfit, self.sites = np.inf, posterior.likelihood.sites

    def _visit(self, points: Floats) -> Floats:
        for w in points:
            self.posterior.likelihood.sites, (v, log_jacobian) = self.sites, self.chart.scores(w)
            value, gradient = self.posterior(v)
            self.seen.append((w, value + log_jacobian, self.chart.pull_back(w, gradient)))
        return np.array([value for _, value, _ in self.seen[-len(points) :]])

    def learn(self, rounds: int, missed: Floats | None = None) -> None:
        """Explore a little wider than the posterior, until the emulator is good."""
        p = int(self.free.sum())
        count, temperature = 24 + 6 * p, 1 + 2 / np.sqrt(p + 1)
        if missed is not None:
            self._visit(missed)
        for _ in track(range(rounds), "Tuning"):
            y = self.emulator.explore(count, temperature, self.rng)
            values = self._visit(self.emulator.scores(y))
            self.misfit = self.emulator.misfit(y, values, temperature)
            v, values, gradients = map(np.array, zip(*self.seen, strict=True))
            self.emulator = emulator.learned(self.emulator, v, values, gradients, self.rng)
            if self.misfit < 0.4 and len(self.seen) > count:
                break


class Sampler(NamedTuple):
    """What every chain needs."""

    completer: Completer
    chart: Straightened
    emulator: Emulator
    sites: Sites  # at the mode. EP starts from these, so that a step does not depend on the last
    short: float
    thin: int

    def _try(
        self, y: Floats, rng: np.random.Generator
    ) -> tuple[float, Floats, Callable[[], Latent]]:
        prior, (v, log_jacobian) = self.chart.prior, self.chart.scores(self.emulator.scores(y))
        value, latent = self.completer.weigh(prior.natural(v), self.sites, rng)
        return value + prior(v)[0] + log_jacobian, v, latent

    def chain(self, draws: int, rng: np.random.Generator) -> Draws:
        y, current, kept = np.zeros(len(self.emulator.centre)), -np.inf, []
        for draw in track(range(-BURN, draws), "Sampling"):
            accepted = 0
            for _ in range(self.thin):
                new, gain = self.emulator.move(y, rng, self.short)
                value, scores, complete = self._try(new, rng)
                if value - gain + rng.exponential() > current:
                    y, current, v, latent, accepted = new, value, scores, complete(), accepted + 1
            if draw >= 0:  # the abilities are drawn afresh even after a rejection
                kept.append((v, self.emulator.scores(y), accepted / self.thin, *latent.draw(rng)))
        return Draws(*map(np.array, zip(*kept, strict=True)))


def effective_sizes(v: Floats) -> Floats:
    """The smaller of the bulk and tail effective sizes, of draws shaped (chains, draws, ...)."""
    from arviz_stats.base import array_stats

    bulk = array_stats.ess(v, chain_axis=0, draw_axis=1, method="bulk")
    return np.fmin(
        bulk, array_stats.ess(v, chain_axis=0, draw_axis=1, method="tail", prob=(0.05, 0.95))
    )


def sample(completer: Completer, prior: Prior, run: Run) -> tuple[Draws, list[str]]:
    """All chains' draws, and a note if they have not mixed.

    A run with too few effective draws teaches the emulator where it stuck, and is made again with
    more steps to a draw.
    """
    free = prior.free
    if not 0 < free.sum() <= MAX_PARAMETERS:
        raise InputError(
            f"sample takes from 1 to {MAX_PARAMETERS} free parameters, not {free.sum()}; use "
            "fit and smooth, or pm.sample on to_pymc."
        )
    rng = np.random.default_rng([run.seed, 1])
    pilot = Pilot(
        completer.history, Posterior(Approximate(completer.engine, prior.space), prior), rng
    )
    pilot.learn(5)
    noise = completer.settle(prior.natural(pilot.chart.mode), pilot.sites, rng)
    accepts = 2 * ndtr(-np.hypot(0.8 * pilot.misfit, noise) / np.sqrt(2))
    design = completer.engine.design
    most = int(np.clip(MOST_WORK / (design.length * design.size**2 + 1), 2, MOST_STEPS))
    thin = int(np.clip(np.ceil(1.5 * WANTED * (2 - accepts) / (accepts + 1e-9)), 1, min(most, 8)))
    while True:
        short = 0.02 + 0.75 * (thin > 1)
        sampler = Sampler(completer, pilot.chart, pilot.emulator, pilot.sites, short, thin)
        draws = Draws(*map(np.array, zip(*run.each(sampler.chain, run.draws), strict=True)))
        if run.draws < 100:  # too few to judge
            return draws, []
        sizes = np.nan_to_num(effective_sizes(draws.scores[..., free]))
        if sizes.min() >= WANTED * run.size:
            return draws, []
        if thin == most:
            name = np.array(prior.space.names)[free][sizes.argmin()]
            return draws, [
                f"The chains have not mixed well: {name} has an effective size of "
                f"{sizes.min():.0f}. Take more draws, or give it a more informative prior."
            ]
        visited, stays = np.unique(
            draws.coordinates.reshape(run.size, -1), axis=0, return_counts=True
        )
        pilot.learn(1, visited[np.argsort(-stays)[:40]])
        thin = min(
            int(np.ceil(thin * np.clip(1.3 * WANTED * run.size / (sizes.min() + 1), 2, 4))), most
        )
