"""Choosing the priors by forward validation, and the best of several starts."""

from itertools import product
from statistics import median_low

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from dtm_pymc.matches import Matches
from dtm_pymc.models.mrf.learning import Solution, learn
from dtm_pymc.models.mrf.network import Games, Network
from dtm_pymc.models.mrf.parameters import Priors, initial
from dtm_pymc.models.mrf.scores import Scorer, fit_overflow
from dtm_pymc.models.mrf.tracking import Tracker
from dtm_pymc.progress import track
from dtm_pymc.workers import repeatable

HELD_OUT = 0.25
FEWEST = 200  # results on each side of the split; fewer would choose by luck


def choose_priors(
    network: Network, results: Matches, seed: int, jobs: int | None
) -> tuple[Priors, pd.DataFrame]:
    """The priors that best forecast the last results from the first, and every pair's log loss.

    With too few results the table is empty, and the middle candidates are taken.
    """
    model, time = network.model, network.games.time
    grid = [getattr(model, name) for name in Priors._fields]
    candidates = [Priors(*pair) for pair in product(*grid)]
    split = int(np.searchsorted(time, time[int((1 - HELD_OUT) * len(time))]))
    if len(candidates) == 1 or min(split, len(time) - split) < FEWEST:
        empty = pd.DataFrame(columns=[*Priors._fields, "log_loss"], dtype=float)
        return Priors(*map(median_low, grid)), empty
    early = Network.of(model, results.select(np.arange(split)), network.cap)
    tasks = (delayed(_validate)(early, network, priors, seed) for priors in candidates)
    running = Parallel(jobs, return_as="generator")(tasks)
    losses = list(track(running, "Choosing priors", len(candidates)))
    return candidates[np.argmin(losses)], pd.DataFrame(candidates).assign(log_loss=losses)


def restart(network: Network, priors: Priors, seed: int, jobs: int | None) -> list[Solution]:
    """EM from each of the model's random starts."""
    restarts = network.model.restarts
    tasks = (delayed(_from_start)(network, priors, seed, start) for start in range(restarts))
    return list(track(Parallel(jobs, return_as="generator")(tasks), "Restarting EM", restarts))


@repeatable
def _from_start(network: Network, priors: Priors, seed: int, start: int) -> Solution:
    """A start has its own random stream, so the worker that runs it makes no difference."""
    parameters = initial(network, np.random.default_rng([seed, start]))
    return learn(network, priors, parameters, None, network.model.iterations)


@repeatable
def _validate(early: Network, whole: Network, priors: Priors, seed: int) -> float:
    parameters, messages, _ = _from_start(early, priors, seed, 0)
    split = len(early.goals)
    later = Games._make(column[split:] for column in whole.games)
    scorer = Scorer.of(parameters, fit_overflow(early))
    chances = scorer.forecast(Tracker(whole, parameters, messages), later)
    happened = 1 - np.sign(np.subtract(*whole.goals[split:].T))
    return -np.log(chances[np.arange(len(chances)), happened]).mean()
