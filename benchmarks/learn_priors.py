"""Learn the football models' priors from other leagues' results before 2015, and write them down.

Each league is taken to draw its parameters from one normal distribution, in their
working coordinates. That distribution is estimated by the EM algorithm, with Laplace's
approximation for each league's posterior.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from common import data, show

import dtm_pymc as dtm
from dtm_pymc.models.thurstone.declaration import learned

LEAGUES = ["belgium", "germany", "greece", "portugal", "scotland", "turkey"]
END = "2015-01-01"
ROUNDS = 4
LEAST_SD = 0.05
OWN = ["home"]  # it has fallen for decades, so past leagues say little about today's


def leagues():
    for league in LEAGUES:
        matches = dtm.read_matches(data(f"engsoccerdata/{league}.csv")).played
        frame = matches.frame
        for tier in sorted(frame["competition"].unique())[: 1 + (league == "germany")]:
            rows = (frame["competition"] == tier) & (frame["date"] < END)
            yield matches.select(rows & (frame["season"] >= 1981))


def posterior(matches):
    """The mean and variance of each coordinate that a prior is about, and the factor on ties."""
    fit = dtm.model("football").fit(matches)
    surface, space = fit._surface, fit._space
    u, var = surface.estimate.u, np.diag(surface.working_covariance)
    u = np.where(surface.inner, u, np.nan)  # in the first round, some are on their boundaries
    x, var = np.where(space.folded, np.log(np.abs(u)), u), var / np.where(space.folded, u * u, 1)
    return pd.DataFrame({"x": x, "var": var}, space.names).drop(OWN), np.log(fit.tie_factor)


def main():
    histories = list(leagues())
    learned.LEARNED.clear()
    for _ in range(ROUNDS):
        tables, ties = zip(*map(posterior, histories), strict=True)
        groups = pd.concat(tables).groupby(level=0, sort=False)
        sd = np.sqrt(groups["x"].var() + groups["var"].median()).clip(LEAST_SD)
        table = pd.DataFrame({"mean": groups["x"].mean(), "sd": sd}).round(3)
        learned.LEARNED.update({name: tuple(row.tolist()) for name, row in table.iterrows()})
    show(f"From {len(histories)} leagues and {sum(map(len, histories)):,} matches", table)
    rows = "".join(f'    "{name}": {belief},\n' for name, belief in learned.LEARNED.items())
    Path(learned.__file__).write_text(
        f'"""{learned.__doc__}"""\n\nLEARNED: dict[str, tuple[float, float]] = {{\n{rows}}}\n'
        f"TIES = ({np.mean(ties):.3f}, {max(np.std(ties), LEAST_SD):.3f})\n"
    )


if __name__ == "__main__":
    main()
