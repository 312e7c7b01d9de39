"""Runs of several chains, and their draws in ArviZ's layout."""

import multiprocessing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from dtm_pymc.arguments import require_count, require_one_of
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.thurstone.design.history import Grid, History
from dtm_pymc.workers import repeatable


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
        "match": np.arange(history.size),
        "side": ["home", "away"],
    } | {dim: labels for v in history.space.variables.values() for dim, labels in v.coords.items()}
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
