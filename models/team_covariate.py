"""Abilities that revert to a team covariate: last season's points in the Bundesliga.

The covariate is the mean of the process, so it counts in rankings as well as in forecasts.
"""

import pandas as pd
import pymc as pm

import dtm_pymc as dtm


def last_season(m):
    """Abilities revert to a level set by last season's points, or to that of promoted teams."""
    points = m["points"]  # from the columns home_points and away_points
    slope, promoted = pm.Normal("slope", 0, 1), pm.Normal("promoted", 0, 1)
    level = pm.math.switch(points > 0, slope * (points - 50) / 10, promoted)
    sigma, gamma = pm.HalfNormal("sigma", 1), pm.Beta("gamma", 20, 1)
    ability = m.process("ability", sigma=sigma, gamma=gamma, mean=level)
    edge = m.at_home * pm.Normal("home", 0, 1)
    m.observe(edge + ability.home - ability.away, draw=pm.Gamma("draw_margin", 2, 2))


model = dtm.custom(last_season)

history = dtm.example("bundesliga")
seasons = []
for year in range(2001, 2009):
    points = dtm.league_table(history.select(history.frame["season"] == year - 1))["points"]
    season = history.frame[history.frame["season"] == year]
    season = season[["date", "home", "away", "home_score", "away_score"]]
    for side in "home", "away":
        season[f"{side}_points"] = season[side].map(points).fillna(0)  # 0 for a promoted team
    seasons.append(season)
matches = dtm.read_matches(pd.concat(seasons))

# Can this schedule tell the parameters apart? Simulate results for it, and fit them.
truth = dict(slope=0.3, promoted=-0.4, sigma=0.3, gamma=0.93, home=0.3, draw_margin=0.4)
recovered = model.fit(model.simulate(matches, truth))
print(recovered.summary().assign(truth=truth).round(3))

fit = model.fit(matches)
print(fit)
print(fit.ranking().head().round(2))

study = dtm.backtest([model, "dynamic", "elo"], matches, start="2005-07-01", jobs=1)
print(study)
dtm.report(fit, "team_covariate.html")
