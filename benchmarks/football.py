"""Forecasts of England, Italy and Germany from 2015-16 to 2024-25, with history from 2005-06."""

import sys
from collections import Counter
from functools import cache
from itertools import product

import pandas as pd
from common import data, show, timed
from peers import DixonColes, Kickscore, PiRatings

import dtm_pymc as dtm

LEAGUES = ["E0", "I1", "D1"]
OURS = ["football", "football-shots", "football-market", "dynamic", "elo", "rates"]
PEERS = ["Dixon-Coles", "kickscore", "pi-ratings"]
START = "2015-07-01"


@cache
def history(league):
    return dtm.read_matches([data(f"football-data/{league}/{y}.csv") for y in range(2005, 2025)])


@cache
def tuned_decay():
    """Dixon-Coles' best on the two seasons before the test, in all three leagues."""
    models = {str(decay): DixonColes(decay) for decay in (0.001, 0.0018, 0.003)}
    runs = {
        league: dtm.backtest(
            models,
            history(league).until(START).played,
            start="2013-07-01",
            refit="never",
            jobs=1,
            odds=False,
        )
        for league in LEAGUES
    }
    scores = dtm.Backtest.pool(runs).scores
    show("Dixon-Coles' decay, on 2013-14 and 2014-15", scores, 5)
    return float(scores["rps"].idxmin())


def short_histories():
    """Each season of Italy and Germany from 2016-17, with only the one before it as history."""
    models = {"learned priors": "football", "none": dtm.model("football", learned_priors=False)}
    runs = {}
    for league, year in product(LEAGUES[1:], range(2016, 2025)):
        matches = history(league).select(history(league).frame["season"].between(year - 1, year))
        start = matches.frame["date"][matches.frame["season"] == year].min()
        runs[f"{league} {year}"] = dtm.backtest(models, matches, start=start, refit="never", jobs=1)
    show("football with one season of history", dtm.Backtest.pool(runs).scores, 5)


def peer(name, matches):
    if name == "kickscore":  # its parameters maximise the likelihood of the earlier seasons
        earlier = matches.select(matches.frame["season"] < 2015)
        return Kickscore(dtm.model("dynamic").fit(earlier).parameters, iterations=1)
    return DixonColes(tuned_decay()) if name == "Dixon-Coles" else PiRatings()


def common_matches(runs):
    """Separate backtests of one league as one, on the matches that all of them cover."""
    match = ["time", "home", "away"]
    table = pd.concat([run.forecasts for run in runs]).drop_duplicates(["model", *match])
    table = table[table.groupby(match)["model"].transform("size") == table["model"].nunique()]
    return dtm.Backtest(table.assign(match=table.groupby(match).ngroup()), "date")


def main(names=(*OURS, *PEERS)):
    times, leagues, every = Counter(), {}, []
    for league in LEAGUES:
        matches = history(league)
        runs = []
        for name in names:
            model, refit = (peer(name, matches), "never") if name in PEERS else (name, "season")
            time, run = timed(
                lambda n=name, m=model, r=refit, h=matches: dtm.backtest(
                    {n: m}, h, start=START, refit=r, odds=n == names[-1], jobs=1
                )
            )
            times[name] += time
            runs.append(run)
        every += [run.forecasts.query('model != "bookmakers"') for run in runs]
        leagues[league] = common_matches(runs)
        show(league, leagues[league].scores)
    table = pd.concat(every).assign(drawn=lambda t: t["outcome"] == "draw")
    shown = table.filter(["rps", "score_log_loss", "over_log_loss", "p_draw", "drawn"])
    show("On all the matches that each model forecasts", shown.groupby(table["model"]).mean(), 5)
    pooled = dtm.Backtest.pool(leagues)
    table = pooled.scores.join(pd.Series(times, name="seconds"))
    baseline = "Dixon-Coles" if "Dixon-Coles" in names else None
    show(
        "All three, and the difference in RPS",
        table.join(pooled.differences(baseline)[["difference", "se"]]),
    )


if __name__ == "__main__":
    main(sys.argv[1:] or (*OURS, *PEERS))
    short_histories()
