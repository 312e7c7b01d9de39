"""The model of Cattelan, Varin and Firth, with latent abilities and their Metropolis-Hastings step.

As in the paper, the process's sigma and gamma are held at their estimates: given whole paths they
are pinned so tightly that a chain would hardly move them. `integrated_abilities.py` samples them.
"""

import os

import numpy as np
import pandas as pd
import pymc as pm

import dtm_pymc as dtm

DRAWS = 60 if os.environ.get("DTM_QUICK") else 1000

matches = dtm.example("bundesliga-2005", time="round")
frame, teams = matches.played.frame, pd.Index(matches.teams)
home, away = teams.get_indexer(frame["home"]), teams.get_indexer(frame["away"])
rounds, time = np.unique(frame["time"], return_inverse=True)
result = frame["outcome"].map({"away": 0, "draw": 1, "home": 2}).to_numpy(int)
estimates = dtm.Thurstone().fit(matches).parameters

with pm.Model(coords={"team": teams, "round": rounds}):
    advantage = pm.Normal("home", 0, 1)
    margin = pm.Gamma("draw_margin", alpha=2, beta=2)
    ability = dtm.AbilityProcess(
        "ability", estimates["sigma"], estimates["gamma"], rounds, dims=("team", "round")
    )
    gap = ability[home, time] - ability[away, time]
    dtm.Outcome("result", advantage + gap, [-margin, margin], observed=result)

    # The step sees each result as an interval in which the gap, plus noise, must have fallen.
    lower, upper = (end - advantage for end in dtm.Outcome.bounds(result, [-margin, margin]))
    # The paper moves one ability at a time. Proposing whole paths too mixes far faster.
    step = dtm.AbilityMetropolis(
        ability, home=home, away=away, time=time, lower=lower, upper=upper, path_moves=True
    )
    steps = [step, pm.Slice([advantage, margin])]
    idata = pm.sample(
        DRAWS, tune=DRAWS, chains=2, cores=1, step=steps, random_seed=0,
        compute_convergence_checks=False,
    )  # fmt: skip

print(dtm.diagnose(idata).verdict)
season = idata.posterior["ability"].mean(["chain", "draw", "round"])
print(season.to_series().sort_values(ascending=False).round(2))
