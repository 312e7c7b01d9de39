"""A drift that differs between groups of teams: reserve sides change faster than first teams.

The league and its results are simulated, so the estimates can be set beside the truth.
"""

import pymc as pm

import dtm_pymc as dtm


def group_drift(m):
    """Each group of teams has its own correlation of abilities from one round to the next."""
    group = m.category("group")  # from home_group and away_group; it also adds the dimension
    gamma = pm.Beta("gamma", 10, 1, dims="group")
    ability = m.process("ability", sigma=pm.HalfNormal("sigma", 1), gamma=gamma[group])
    edge = m.at_home * pm.Normal("home", 0, 1)
    m.observe(edge + ability.home - ability.away, draw=pm.Gamma("draw_margin", 2, 2))


model = dtm.custom(group_drift)

groups = {f"{town} {kind}": kind for town in "ABCDEFGHIJ" for kind in ("first", "reserve")}
schedule = dtm.round_robin(list(groups), legs=12).frame[["round", "home", "away"]]
for side in "home", "away":
    schedule[f"{side}_group"] = schedule[side].map(groups)
truth = {
    "gamma[first]": 0.99,
    "gamma[reserve]": 0.85,
    "sigma": 0.7,
    "home": 0.3,
    "draw_margin": 0.4,
}
simulated = model.simulate(schedule, truth)

recovered = model.fit(simulated)
print(recovered.summary().assign(truth=truth).round(3))

study = dtm.backtest([model, "dynamic", "elo"], simulated, jobs=1)
print(study)
dtm.report(recovered, "group_drift.html")
