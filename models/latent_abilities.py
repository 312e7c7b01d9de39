"""The model of Cattelan, Varin and Firth, with latent abilities and their Metropolis-Hastings step.

As in the paper, the process's sigma and gamma are held at their estimates: given whole paths they
are pinned so tightly that a chain would hardly move them. `integrated_abilities.py` samples them.
"""

import os

import pymc as pm

import dtm_pymc as dtm

DRAWS = 60 if os.environ.get("DTM_QUICK") else 1000

matches = dtm.example("bundesliga-2005", time="round")
estimates = dtm.Thurstone().fit(matches).parameters
held = {name: estimates[name] for name in ("sigma", "gamma")}

with dtm.Thurstone().to_pymc(matches, fixed=held) as model:
    # The paper moves one ability at a time. Proposing whole paths too mixes far faster.
    steps = [
        dtm.AbilityMetropolis(model["ability"], path_moves=True),
        pm.Slice([model["home"], model["draw_margin"]]),
    ]
    idata = pm.sample(
        DRAWS, tune=DRAWS, chains=2, cores=1, step=steps, random_seed=0,
        compute_convergence_checks=False,
    )  # fmt: skip

print(dtm.diagnose(idata).verdict)
season = idata.posterior["ability"].mean(["chain", "draw", "time"])
print(season.to_series().sort_values(ascending=False).round(2))
