"""Forecasts from the first rounds of 40 real seasons: do they hold, and beat rates?"""

import sys

import numpy as np
import pandas as pd
from common import show

import dtm_pymc as dtm

SEASONS, ROUNDS = range(1969, 2009), (2, 3, 4, 6)


def log_loss(fit, later):
    chances = fit.forecast(later)[["p_home", "p_draw", "p_away"]].to_numpy()
    happened = later.frame["outcome"].to_numpy(str)[:, None] == ["home", "draw", "away"]
    return -np.log(chances[happened]).mean()


def one(season, rounds, method):
    early, model = season.until(rounds), dtm.Thurstone(draws=True)
    result = model.fit(early) if method == "fit" else model.sample(early, draws=250, times=[rounds])
    table = dtm.simulate_season(result, draws=1000).table
    final = dtm.league_table(season)["points"][table.index]
    later = season.select(season.frame["round"].between(rounds + 1, rounds + 5))
    return {
        "90% ranges hold": final.between(table["lower"], table["upper"]).mean(),
        "log loss": log_loss(result, later),
        "of rates": log_loss(dtm.model("rates", draws=True).fit(early), later),
        "least qse": result.ranking()["qse"].min(),
    }


def main(methods=("fit", "sample")):
    history = dtm.example("bundesliga")
    frame = history.frame[["round", "home", "away", "home_score", "away_score"]]
    seasons = [dtm.read_matches(frame[history.frame["season"] == year]) for year in SEASONS]
    rows = {
        (method, rounds): pd.DataFrame([one(season, rounds, method) for season in seasons])
        for method in methods
        for rounds in ROUNDS
    }
    summary = {
        k: {**table.mean(), "least qse": table["least qse"].min()} for k, table in rows.items()
    }
    show("The Bundesliga from 1969 to 2008", summary)


if __name__ == "__main__":
    main(sys.argv[1:] or ("fit", "sample"))
