"""The paper's smoother: `AbilityMetropolis` on the latent model, at fixed parameters."""

import numpy as np
import pymc as pm
import xarray as xr

from dtm_pymc.arguments import require_count
from dtm_pymc.blocks.metropolis import AbilityMetropolis
from dtm_pymc.errors import InputError
from dtm_pymc.models.schedule import check_cells
from dtm_pymc.models.thurstone.design.history import Grid
from dtm_pymc.models.thurstone.graphs.model import to_pymc
from dtm_pymc.models.thurstone.predict.runs import Run, tree
from dtm_pymc.models.thurstone.predict.strength import Mixture
from dtm_pymc.progress import watched


def metropolis(
    mixture: Mixture, grid: Grid, run: Run, thin: int, tune: int, path_moves: bool | None
) -> xr.DataTree:
    """Draws of the abilities on ``grid``, with the sampler's acceptance rates."""
    require_count("thin", thin)
    require_count("tune", tune, 0)
    history, times = mixture.history, np.union1d(mixture.history.times, grid.times)
    check_cells(len(history.teams), len(times), run.size + tune * run.chains)
    model = to_pymc(history, {}, mixture.components[0].theta, None, times, non_centred=False)
    known = [rv for rv in model.free_RVs if hasattr(rv.tag, "matches")]
    if not len(known) == len(model.free_RVs) == len(mixture.components) == 1:
        raise InputError(
            'smooth(method="metropolis") needs a fit whose only latent variables are one ability '
            'path a team, as in model("dynamic"); the default smoother takes every model.'
        )
    with model:
        step = AbilityMetropolis(known[0], sweeps=thin, path_moves=path_moves)
        idata = pm.sample(
            run.draws, tune=tune, chains=run.chains, cores=run.cores, mp_ctx=run.mp_ctx, step=step,
            random_seed=run.seed, quiet=not watched(), compute_convergence_checks=False,
            var_names=["ability"],
        )  # fmt: skip
    paths = idata.posterior["ability"].to_numpy()[
        :, :, grid.team, np.searchsorted(times, grid.time)
    ]
    stats = {name: idata.sample_stats[name].to_numpy() for name in step.stats_dtypes_shapes}
    return tree(history, grid, grid.fill(paths), sample_stats=stats)
