"""The paper's model built by hand on the GHK Op, which leaves NUTS four parameters.

`to_pymc(marginal=True)` builds the same model. Its draws, like these, can rank and forecast.
"""

import os

import arviz as az
import pandas as pd
import pymc as pm

import dtm_pymc as dtm

DRAWS = 60 if os.environ.get("DTM_QUICK") else 2000

matches = dtm.example("bundesliga-2005", time="round")
frame, teams = matches.played.frame, pd.Index(matches.teams)
home, away = teams.get_indexer(frame["home"]), teams.get_indexer(frame["away"])
result = frame["outcome"].map({"away": 0, "draw": 1, "home": 2}).to_numpy(int)

with pm.Model():
    advantage = pm.Normal("home", 0, 1)
    margin = pm.Gamma("draw_margin", alpha=2, beta=2)
    sigma = pm.HalfNormal("sigma", 1)
    gamma = pm.Beta("gamma", 17, 1)  # uniform on the correlation across 17 rounds, half a season

    lower, upper = (end - advantage for end in dtm.Outcome.bounds(result, [-margin, margin]))
    # A fixed number of draws keeps the simulated likelihood smooth in the parameters.
    log_likelihood, error = dtm.GHK(draws=16).matches(
        home, away, frame["time"], lower, upper, sigma, gamma
    )
    pm.Potential("likelihood", log_likelihood)
    pm.Deterministic("simulation_error", error)
    idata = pm.sample(DRAWS, tune=DRAWS, chains=2, cores=1, nuts_sampler="pymc", random_seed=0)

print(dtm.diagnose(idata).verdict)
print(az.summary(idata, ci_prob=0.95))
print(dtm.Thurstone().posterior(matches, idata).ranking().round(2))
