"""The paper's smoother: `AbilityMetropolis` under ``pm.sample``, at fixed parameters."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
import xarray as xr

from dtm_pymc.arguments import require_count
from dtm_pymc.blocks.metropolis import AbilityMetropolis
from dtm_pymc.blocks.outcome import Outcome
from dtm_pymc.blocks.process import AbilityProcess
from dtm_pymc.errors import InputError
from dtm_pymc.models.schedule import check_cells
from dtm_pymc.models.thurstone.beliefs import Component
from dtm_pymc.models.thurstone.history import Grid, History
from dtm_pymc.models.thurstone.smoothing import Run, tree
from dtm_pymc.models.thurstone.structure import ONE
from dtm_pymc.progress import watched


def metropolis(
    history: History,
    components: Sequence[Component],
    grid: Grid,
    run: Run,
    thin: int,
    tune: int,
    path_moves: bool | None,
) -> xr.DataTree:
    """Draws of the abilities on ``grid``, with the sampler's acceptance rates."""
    require_count("thin", thin)
    require_count("tune", tune, 0)
    design, rows, theta = history.design, history.rows, components[0].theta
    structure = design.structure
    plain = [p for p in structure.processes if not p.entry and p.across_break == ONE]
    if (
        not len(plain)
        == len(structure.processes)
        == len(structure.channels)
        == len(components)
        == 1
    ):
        raise InputError(
            'smooth(method="metropolis") needs a fit whose only latent variables are one ability '
            'path a team, as in model("dynamic"); the default smoother takes every model.'
        )
    sigma, gamma = design.values(theta)[[plain[0].sigma, plain[0].gamma]]
    # At gamma = 1 the paths' density is singular: a team has one node.
    times = np.union1d(history.times, grid.times) if gamma < 1 else history.times[:1]
    time, asked = (
        np.searchsorted(times, t).clip(max=len(times) - 1) for t in (rows.time, grid.times)
    )
    check_cells(len(history.teams), len(times), run.size + tune * run.chains)
    problem, shift = design.problem(theta), design.shift(theta)
    noise = np.sqrt(problem.noise[0])

    with pm.Model():
        ability = AbilityProcess("ability", sigma, gamma, times, size=len(history.teams))
        mean = ability[rows.home, time] - ability[rows.away, time] + shift
        if structure.real_valued:
            pm.Normal("result", mean, noise, observed=rows.value)
        else:
            cuts = structure.cut_points(theta, rows.season)
            Outcome("result", mean, cuts, observed=design.category)
        step = AbilityMetropolis(
            ability, home=rows.home, away=rows.away, time=time,
            lower=problem.lower, upper=problem.upper, noise=noise,
            sweeps=thin, path_moves=path_moves,
        )  # fmt: skip
        idata = pm.sample(
            run.draws, tune=tune, chains=run.chains, cores=run.cores, mp_ctx=run.mp_ctx, step=step,
            random_seed=run.seed, quiet=not watched(), compute_convergence_checks=False,
        )  # fmt: skip
    team, column = np.nonzero(grid.present)
    draws = idata.posterior["ability"].to_numpy()
    paths = draws[:, :, history.teams.get_indexer(grid.teams)[team], asked[column]]
    stats = {name: idata.sample_stats[name].to_numpy() for name in step.stats_dtypes_shapes}
    return tree(history, grid, grid.fill(paths), sample_stats=stats)
