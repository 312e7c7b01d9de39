"""The paper's run of its Metropolis-Hastings sampler, and its two checks of convergence."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from dtm_pymc.models.intervals import Z
from dtm_pymc.models.thurstone import ThurstoneFit
from dtm_pymc.studies.diagnostics import geweke, heidelberger_welch
from dtm_pymc.studies.paper.published import LEAGUE

LEVEL = 0.05  # of both tests


def run_sampler(fit: ThurstoneFit, draws: int, seed: int) -> tuple[pd.DataFrame, str]:
    """The diagnostics of each team's mean ability over the season, and a verdict."""
    run = fit.smooth("metropolis", draws=draws, chains=1, seed=seed, teams=list(LEAGUE.index))
    paths = run.posterior["ability"].transpose("chain", "draw", "team", "time").to_numpy()
    means = paths.mean(axis=-1)
    settled = heidelberger_welch(means, alpha=LEVEL)
    columns = {
        "mean_sampled": means[0].mean(axis=0),
        "mean_computed": fit.ranking(average=True, plug_in=True)["ability"][LEAGUE.index],
        "geweke_z": geweke(means)[0],
        "hw_stationary": settled.stationary[0],
        "hw_p_value": settled.p_value[0],
        "hw_halfwidth": settled.halfwidth[0],
    }
    table = pd.DataFrame(columns, LEAGUE.index)
    accepted = float(run.sample_stats["accept"].mean())
    return table, (
        f"The sampler kept {draws:,} draws and accepted {accepted:.0%} of its proposals. Of the "
        f"{paths[0, 0].size:,} abilities, one for each team and time, "
        f"{_moved(geweke(paths)).mean():.1%} fail Geweke's test and "
        f"{1 - heidelberger_welch(paths, alpha=LEVEL).stationary.mean():.1%} Heidelberger and "
        f"Welch's test of stationarity, both at the {LEVEL:.0%} level. {_verdict(table)}"
    )


def _moved(z: np.ndarray) -> np.ndarray:
    return ~(np.abs(z) < Z)


def _verdict(table: pd.DataFrame) -> str:
    """A team's abilities move together, so chance is judged on the teams' season means."""
    failures = _moved(table["geweke_z"].to_numpy()).sum(), (~table["hw_stationary"]).sum()
    by_chance = max(failures) <= binom.ppf(0.99, len(table), LEVEL)
    return f"Of the {len(table)} season means, {failures[0]} and {failures[1]} fail: " + (
        "no more than chance gives, and the paper also found no problem."
        if by_chance
        else "more than chance gives, whereas the paper found no problem; try more draws."
    )
