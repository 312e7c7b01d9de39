"""Several leagues under hierarchical priors, which the options of `Thurstone` cannot express.

American college ice hockey is played in conferences, with some matches between them. Each
conference has its own level, and its own spread of abilities, both drawn from common distributions.
"""

import os

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm

import dtm_pymc as dtm

DRAWS = 60 if os.environ.get("DTM_QUICK") else 1000

matches = dtm.example("icehockey")
frame, teams = matches.played.frame, pd.Index(matches.teams)
home, away = teams.get_indexer(frame["home"]), teams.get_indexer(frame["away"])
weeks, time = np.unique(np.floor(frame["time"]), return_inverse=True)
result = frame["outcome"].map({"away": 0, "draw": 1, "home": 2}).to_numpy(int)
at_home = (~frame["neutral"]).to_numpy(float)

within = frame[frame["conference"] != "NC"]  # "NC" marks a match between conferences.
league, leagues = pd.factorize(within.groupby("home")["conference"].first()[teams], sort=True)

with pm.Model(coords={"team": teams, "week": weeks, "league": leagues}):
    between = pm.HalfNormal("sigma_between", 0.5)
    level = pm.Deterministic(
        "level", between * pm.ZeroSumNormal("level_z", dims="league"), dims="league"
    )
    typical, variation = pm.HalfNormal("sigma_typical", 0.5), pm.HalfNormal("sigma_variation", 0.3)
    sigma = pm.Deterministic(
        "sigma", typical * pm.math.exp(variation * pm.Normal("sigma_z", dims="league")),
        dims="league",
    )  # fmt: skip
    gamma = pm.Beta("gamma", 12, 1)

    # NUTS needs the non-centred form: paths as a function of standard normals.
    innovations = pm.Normal("innovation", dims=("team", "week"))
    paths = dtm.AbilityProcess.from_innovations(innovations, sigma[league], gamma, weeks)
    ability = level[league, None] + paths

    advantage, margin = pm.Normal("home", 0, 1), pm.Gamma("draw_margin", alpha=2, beta=2)
    mean = advantage * at_home + ability[home, time] - ability[away, time]
    dtm.Outcome("result", mean, [-margin, margin], observed=result)

    shown = ["home", "draw_margin", "gamma", "sigma_between", "level", "sigma"]
    idata = pm.sample(
        DRAWS, tune=DRAWS, chains=2, cores=1, nuts_sampler="pymc", target_accept=0.9,
        var_names=shown, random_seed=0,
    )  # fmt: skip

print(dtm.diagnose(idata).verdict)
print(az.summary(idata, ci_prob=0.95))
