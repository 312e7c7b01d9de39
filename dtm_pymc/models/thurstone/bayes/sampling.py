"""Full Bayes. With the abilities integrated out, few dimensions remain.

Hamiltonian trajectories on an emulator of EP's posterior propose the parameters, steered by EP's
own gradient if they do not mix. Each proposal is accepted by Metropolis-Hastings on GHK's
unbiased estimate of the likelihood, with fresh uniforms. So the chain is exact (pseudo-marginal).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.thurstone.bayes.draws import Completer, Draws, Weigh
from dtm_pymc.models.thurstone.bayes.emulator import Emulator
from dtm_pymc.models.thurstone.bayes.pilot import Pilot, Target
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate
from dtm_pymc.models.thurstone.estimate.search import Posterior
from dtm_pymc.models.thurstone.predict.runs import Run
from dtm_pymc.progress import track

MAX_PARAMETERS = 60
BURN = 15  # draws; a chain starts from the emulator, and forgets that at its first acceptances
NOISE = 0.2  # the sd of a simulated log-likelihood
WANTED = 0.25  # effective draws of every parameter, for each draw kept
# The moves made for each draw, ever more of them, by their numbers of kicks.
EFFORTS = (0,), (0, 0, 1), (0, 0, 0, 0, 0, 0, 3), (0, 0, 0, 0, 0, 0, 3) * 3
MOST_WORK = 1e9  # operations for a draw, which makes a run of some minutes


class State(NamedTuple):
    """Where a chain stands."""

    y: Floats
    v: Floats
    values: Floats
    log_posterior: float
    signals: Callable[[], Floats]
    weigh: Weigh  # for the next proposal


class Sampler(NamedTuple):
    """What every chain needs."""

    completer: Completer
    weigh: Weigh
    target: Target
    emulator: Emulator
    moves: tuple[int, ...]

    def _state(self, y: Floats, weigh: Weigh, rng: np.random.Generator) -> State:
        v, log_prior, values, sites = self.target.point(self.emulator.scores(y))
        log_likelihood, signals, onward = weigh(values, sites, rng)
        log_posterior = max(-np.inf, log_prior + log_likelihood)
        return State(y, v, values, log_posterior, signals, onward or weigh)

    def _propose(self, y: Floats, kicks: int, rng: np.random.Generator) -> tuple[Floats, float]:
        """A new point, and what the log posterior must gain for it to be certain of acceptance."""
        if kicks:
            return self.emulator.steered(y, rng, kicks, self.target.slope)
        return self.emulator.move(y, rng)

    def chain(self, draws: int, rng: np.random.Generator) -> Draws:
        now, kept = self._state(np.zeros(len(self.emulator.centre)), self.weigh, rng), []
        for draw in track(range(-BURN, draws), "Sampling"):
            accepted = 0.0
            for kicks in self.moves:
                y, price = self._propose(now.y, kicks, rng)
                new = self._state(y, now.weigh, rng)
                if new.log_posterior - price + rng.standard_exponential() > now.log_posterior:
                    now, accepted = new, accepted + 1 / len(self.moves)
            if draw >= 0:
                kept.append(
                    (now.v, now.y, accepted, *self.completer.kept(now.values, now.signals()))
                )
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
    more effort, as far as the model's size allows that.
    """
    free = prior.free
    if not 0 < free.sum() <= MAX_PARAMETERS:
        raise InputError(
            f"sample takes from 1 to {MAX_PARAMETERS} free parameters, not {free.sum()}; use "
            "fit and smooth, or pm.sample on to_pymc."
        )
    rng, design = np.random.default_rng([run.seed, 1]), completer.engine.design
    posterior = Posterior(Approximate(completer.engine, prior.space), prior)
    pilot = Pilot(completer.history, posterior, rng)
    pilot.learn(5)
    work = 2500 * len(design.slot) if completer.engine.separates else design.length * design.size**2
    most = max(MOST_WORK / (work + 1), 4)
    efforts = [moves for moves in EFFORTS if len(moves) + sum(moves) <= most]
    for attempt in range(len(EFFORTS)):
        moves = efforts[min(attempt, len(efforts) - 1)]
        typical = pilot.emulator.scores(pilot.emulator.explore(4, 1.5, rng))
        weigh = completer.weigher([pilot.target.point(w)[2:] for w in typical], NOISE, rng)
        sampler = Sampler(completer, weigh, pilot.target, pilot.emulator, moves)
        draws = Draws(*map(np.array, zip(*run.each(sampler.chain, run.draws), strict=True)))
        if run.draws < 100:  # too few to judge
            return draws, []
        sizes = np.nan_to_num(effective_sizes(draws.scores[..., free]))
        if sizes.min() >= WANTED * run.size:
            return draws, []
        if attempt == len(EFFORTS) - 1:
            break
        visited, stays = np.unique(
            draws.coordinates.reshape(run.size, -1), axis=0, return_counts=True
        )
        pilot.learn(2, pilot.emulator.scores(visited[np.argsort(-stays)[:40]]))
    name = np.array(prior.space.names)[free][sizes.argmin()]
    return draws, [
        f"The chains have not mixed well: {name} has an effective size of {sizes.min():.0f}. Take "
        "more draws, or give it a more informative prior."
    ]
