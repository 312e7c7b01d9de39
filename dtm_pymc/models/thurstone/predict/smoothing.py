"""Independent draws of ability paths: GHK's draws of ``z``, then a simulation smoother."""

import numpy as np
import xarray as xr

from dtm_pymc.kernels import ghk
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, Sites
from dtm_pymc.models.thurstone.design.history import Grid
from dtm_pymc.models.thurstone.engines import Engine
from dtm_pymc.models.thurstone.engines.joint import CHUNK
from dtm_pymc.models.thurstone.predict.beliefs import Beliefs, Component
from dtm_pymc.models.thurstone.predict.runs import Run, tree
from dtm_pymc.models.thurstone.predict.strength import Mixture
from dtm_pymc.models.weights import effective_size
from dtm_pymc.progress import working

NO_DRAWS = np.empty((0, 0))


def metropolise(log_w: Floats, rng: np.random.Generator) -> Ints:
    """The states of a Metropolis-Hastings chain on independent proposals with these weights.

    This corrects for the weights. When they are nearly equal, it keeps nearly every proposal.
    """
    states, current = [], 0
    weights, slack = log_w.tolist(), rng.exponential(size=len(log_w)).tolist()
    for proposal, weight in enumerate(weights):
        if weight + slack[proposal] > weights[current]:
            current = proposal
        states.append(current)
    return np.array(states)


def exactly(problem: Problem, z: Floats) -> Sites:
    """The sites of rows observed exactly at each column of ``z``."""
    return Sites(1 / problem.noise, z.T / problem.noise)


def _paths(
    base: Engine, probed: Engine, component: Component, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """One component's draws of the probes, shaped (count, probes), and the weights behind them."""
    beliefs, rows = Beliefs(probed, component), probed.design.places[1]
    log_w, index, given = np.zeros(count), np.arange(count), beliefs.gaussian
    if base.simulates:
        problem, seed = base.design.problem(beliefs.values), int(rng.integers(2**62))
        _, _, sites, passes = base.solve(problem, base.placed(component.sites), np.inf, False)
        assert passes is not None

        def weigh(index: Ints, z: Floats = NO_DRAWS) -> Floats:
            return ghk.simulate(problem, sites, passes, seed, 2 * index, z)  # odd ones are mirrors

        log_w = weigh(np.arange(count + 32))
        thin = min(int(np.ceil(0.99 * len(log_w) / effective_size(log_w))), 20) ** 2
        log_w = np.r_[log_w, weigh(np.arange(len(log_w), thin * len(log_w)))]
        index = metropolise(log_w, rng)[::thin][-count:]
        known = exactly(problem, np.zeros(len(problem.noise)))
        given = probed.gaussian(beliefs.problem, probed.placed(base.kept(known)))

    paths = np.empty((count, len(rows)))
    width = max(1, CHUNK // (len(probed.design.slot) + len(rows)))
    for first in range(0, count, width):
        chosen, nu = index[first : first + width], None
        if base.simulates:
            weigh(chosen, z := np.empty((len(problem.lower), len(chosen))))
            nu = probed.placed(base.kept(exactly(problem, z))).nu
        paths[first : first + width] = given.draws(len(chosen), rng, nu)[:, rows]
    paths += beliefs.shift[rows] + beliefs.parameter_noise(rows, count, rng)
    return paths, log_w - log_w.mean()


def _chain(
    mixture: Mixture, probed: Engine, draws: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    base, counts = mixture.engine(mixture.history.design), rng.multinomial(draws, mixture.weights)
    parts = [
        _paths(base, probed, component, count, rng)
        for component, count in zip(mixture.components, counts, strict=True)
        if count
    ]
    paths, log_w = map(np.concatenate, zip(*parts, strict=True))
    return rng.permutation(paths) if len(parts) > 1 else paths, log_w


def independent(mixture: Mixture, grid: Grid, run: Run) -> xr.DataTree:
    """The default smoother."""
    history = mixture.history
    probed = mixture.engine(history.probed(history.team_rows("ability", grid.team, grid.time)))
    with working("Smoothing"):
        paths, log_w = zip(*run.each(_chain, mixture, probed, run.draws), strict=True)
    return tree(history, grid, grid.fill(np.array(paths)), log_w=np.concatenate(log_w))
