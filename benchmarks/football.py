"""Forecasts of England, Italy and Germany from 2015-16 to 2024-25, with history from 2005-06."""

import sys
from collections import Counter

import pandas as pd
from common import data, show, timed
from peers import DixonColes, Kickscore, PiRatings

import dtm_pymc as dtm

LEAGUES = ["E0", "I1", "D1"]
OURS = ["football", "football-shots", "football-market", "dynamic", "elo", "rates"]
PEERS = ["Dixon-Coles", "pi-ratings", "kickscore"]
START = "2015-07-01"


def peer(name, matches):
    if name == "kickscore":  # its parameters maximise the likelihood of the earlier seasons
        earlier = matches.select(matches.frame["season"] < 2015)
        return Kickscore(dtm.model("dynamic").fit(earlier).parameters, iterations=1)
    return DixonColes() if name == "Dixon-Coles" else PiRatings()


def common_matches(runs):
    """Separate backtests of one league as one, on the matches that all of them cover."""
    table = pd.concat([run.forecasts for run in runs]).drop_duplicates(["model", "match"])
    covered = table.groupby("match")["model"].transform("size") == table["model"].nunique()
    return dtm.Backtest(table[covered].reset_index(drop=True), "date")


def main(names=(*OURS, *PEERS)):
    times, leagues = Counter(), {}
    for league in LEAGUES:
        matches = dtm.read_matches(
            [data(f"football-data/{league}/{y}.csv") for y in range(2005, 2025)]
        )
        runs = []
        for name in names:
            model, refit = (peer(name, matches), "never") if name in PEERS else (name, "season")
            time, run = timed(
                lambda n=name, m=model, r=refit, h=matches: dtm.backtest(
                    {n: m}, h, start=START, refit=r
                )
            )
            times[name] += time
            runs.append(run)
        leagues[league] = common_matches(runs)
        show(league, leagues[league].scores)
    pooled = dtm.Backtest.pool(leagues)
    table = pooled.scores.join(pd.Series(times, name="seconds"))
    baseline = "Dixon-Coles" if "Dixon-Coles" in names else None
    show(
        "All three, and the difference in RPS",
        table.join(pooled.differences(baseline)[["difference", "se"]]),
    )


if __name__ == "__main__":
    main(sys.argv[1:] or (*OURS, *PEERS))
