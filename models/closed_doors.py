"""A home advantage that changes behind closed doors.

The results are simulated on a real schedule, so the estimates can be set beside the truth. For real
ones, add a true-or-false column `closed` to your own table of matches.
"""

import pymc as pm

import dtm_pymc as dtm


def closed_doors(m):
    """Abilities drift, and the home advantage changes by `empty` when there is no crowd."""
    sigma, gamma = pm.HalfNormal("sigma", 1), pm.Beta("gamma", 20, 1)
    ability = m.process("ability", sigma=sigma, gamma=gamma)
    home, empty = pm.Normal("home", 0, 1), pm.Normal("empty", 0, 1)
    edge = m.at_home * (home + empty * m["closed"])
    m.observe(edge + ability.home - ability.away, draw=pm.Gamma("draw_margin", 2, 2))


model = dtm.custom(closed_doors)

schedule = dtm.example("bundesliga").frame.query("season >= 2001")[["date", "home", "away"]]
schedule["closed"] = schedule["date"].between("2004-03-01", "2007-03-01")
truth = {"sigma": 0.5, "gamma": 0.99, "home": 0.35, "empty": -0.3, "draw_margin": 0.4}
simulated = model.simulate(schedule, truth)

recovered = model.fit(simulated)
print(recovered.summary().assign(truth=truth).round(3))

study = dtm.backtest([model, "dynamic", "elo"], simulated, start="2005-07-01", jobs=1)
print(study)
dtm.report(recovered, "closed_doors.html")
