"""Several leagues under hierarchical priors, which the options of `Thurstone` cannot express.

American college ice hockey is played in conferences, with some matches between them. Each
conference has its own level, drawn from a common distribution. The levels are random effects, so
the model is sampled rather than fitted.
"""

import os

import pymc as pm

import dtm_pymc as dtm

DRAWS = 20 if os.environ.get("DTM_QUICK") else 500


def several_leagues(m):
    """Abilities drift around the level of each team's league."""
    league = m.category("league")
    between = pm.HalfNormal("sigma_between", 0.5)
    level = pm.Normal("level", 0, between, dims="league")
    sigma, gamma = pm.HalfNormal("sigma", 0.5), pm.Beta("gamma", 12, 1)
    ability = m.process("ability", sigma=sigma, gamma=gamma, mean=level[league])
    edge = m.at_home * pm.Normal("home", 0, 1)
    m.observe(edge + ability.home - ability.away, draw=pm.Gamma("draw_margin", 2, 2))


frame = dtm.example("icehockey").frame
within = frame[frame["conference"] != "NC"]  # "NC" marks a match between conferences.
leagues = within.groupby("home")["conference"].first()
frame = frame[["date", "home", "away", "home_score", "away_score", "neutral"]]
matches = frame.assign(
    home_league=frame["home"].map(leagues), away_league=frame["away"].map(leagues)
)

posterior = dtm.custom(several_leagues).sample(matches, draws=DRAWS)
idata = posterior.idata

print(dtm.diagnose(posterior).verdict)
print(posterior)
print(posterior.ranking().head(10).round(2))
