"""Independent draws of ability paths: GHK's draws of ``z``, then a simulation smoother."""

import multiprocessing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from dtm_pymc.arguments import require_count, require_one_of
from dtm_pymc.kernels import ghk, joint
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, Sites
from dtm_pymc.models.thurstone.beliefs import CHUNK, Beliefs, Component
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.engines import Joint
from dtm_pymc.models.thurstone.history import Grid, History
from dtm_pymc.models.thurstone.strength import normal_draws
from dtm_pymc.models.weights import effective_size
from dtm_pymc.workers import repeatable

NO_DRAWS = np.empty((0, 0))


@dataclass(frozen=True)
class Run:
    """How many draws to make, and where."""

    draws: int
    chains: int
    seed: int
    cores: int
    mp_ctx: str | None

    def __post_init__(self) -> None:
        for name in "draws", "chains", "cores":
            require_count(name, getattr(self, name))
        require_count("seed", self.seed, 0)
        require_one_of("mp_ctx", self.mp_ctx, (None, *multiprocessing.get_all_start_methods()))

    @property
    def size(self) -> int:
        return self.draws * self.chains

    def each[T](self, chain: Callable[..., T], *arguments: Any) -> list[T]:
        """``chain(*arguments, rng)`` for every chain."""
        from joblib import Parallel, delayed

        backend = multiprocessing.get_context(self.mp_ctx) if self.mp_ctx else None
        generators = np.random.default_rng(self.seed).spawn(self.chains)
        return Parallel(self.cores, backend)(
            delayed(_repeatably)(chain, *arguments, rng) for rng in generators
        )


@repeatable
def _repeatably[T](chain: Callable[..., T], *arguments: Any) -> T:
    return chain(*arguments)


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
    base: Design, design: Design, places: Ints, engine: Joint, component: Component, count: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:  # fmt: skip
    """One component's draws of the probes, shaped (count, probes), and the weights behind them."""
    theta, sites, covariance = component
    if covariance is not None:
        probes = Design(base.structure, base.teams, design.rows.take(places))
        thetas = normal_draws(theta, covariance, count, rng)
        return np.array([probes.shift(one) for one in thetas]), np.zeros(count)

    problem, log_w, index = base.problem(theta), np.zeros(count), np.arange(count)
    if engine.simulates:
        passes, seed = joint.allocate(problem, False), int(rng.integers(2**62))
        engine.solve(problem, sites, np.inf, passes)

        def weigh(index: Ints, z: Floats = NO_DRAWS) -> Floats:
            return ghk.simulate(problem, sites, passes, seed, 2 * index, z)  # odd ones are mirrors

        log_w = weigh(np.arange(count + 32))
        thin = min(int(np.ceil(0.99 * len(log_w) / effective_size(log_w))), 20) ** 2
        log_w = np.r_[log_w, weigh(np.arange(len(log_w), thin * len(log_w)))]
        index = metropolise(log_w, rng)[::thin][-count:]

    paths, width = np.empty((count, len(places))), max(1, CHUNK // len(design.slot))
    for first in range(0, count, width):
        chosen = index[first : first + width]
        if engine.simulates:
            weigh(chosen, z := np.empty((len(problem.lower), len(chosen))))
            given = exactly(problem, z)
        else:
            given = Sites(sites.tau, np.tile(sites.nu, (len(chosen), 1)))
        beliefs = Beliefs(design, engine, Component(theta, given))
        paths[first : first + width] = beliefs.draws(rng)[:, places]
    return paths, log_w - log_w.mean()


def _chain(
    base: Design,
    design: Design,
    places: Ints,
    engine: Joint,
    components: Sequence[Component],
    draws: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    counts = rng.multinomial(draws, np.full(len(components), 1 / len(components)))
    parts = [
        _paths(base, design, places, engine, component, count, rng)
        for component, count in zip(components, counts, strict=True)
        if count
    ]
    paths, log_w = map(np.concatenate, zip(*parts, strict=True))
    return rng.permutation(paths) if len(parts) > 1 else paths, log_w


def independent(
    history: History, engine: Joint, components: Sequence[Component], grid: Grid, run: Run
) -> xr.DataTree:
    """The default smoother."""
    design, (places,) = history.probed(grid.rows)
    chains = run.each(_chain, history.design, design, places, engine, components, run.draws)
    paths, log_w = zip(*chains, strict=True)
    return tree(history, grid, grid.fill(np.array(paths)), log_w=np.concatenate(log_w))


def tree(
    history: History,
    grid: Grid,
    ability: Floats,
    *,
    log_w: Floats | None = None,
    **groups: Mapping[str, Any],
) -> xr.DataTree:
    """Draws in ArviZ's layout. A group holds arrays of (chain, draw), or dims with their data."""
    coords = {
        "chain": np.arange(ability.shape[0]),
        "draw": np.arange(ability.shape[1]),
        "team": grid.teams,
        "time": history.matches.labels(grid.times),
        "match": np.arange(len(history.frame)),
    }
    paths = {"ability": (("chain", "draw", "team", "time"), ability)}
    groups["posterior"] = {**groups.get("posterior", {}), **paths}
    if log_w is not None:
        groups["importance"] = {"log_weight": ("proposal", log_w)}
    datasets = {}
    for name, group in groups.items():
        data = xr.Dataset(
            {k: v if isinstance(v, tuple) else (("chain", "draw"), v) for k, v in group.items()},
            attrs={"inference_library": "dtm_pymc"},
        )
        datasets[name] = data.assign_coords({d: coords[d] for d in coords if d in data.dims})
    return xr.DataTree.from_dict(datasets)
