"""Large pools and long histories."""

import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
from common import data, pool, seconds, show, timed
from peers import Kickscore

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES


def with_errors(matches):
    fit = dtm.Thurstone().fit(matches)
    fit.summary(profile=False)
    return fit


def tennis():
    matches, model = dtm.read_matches(sorted(data("tennis").glob("*.csv"))), dtm.Thurstone()
    known = model.fit(matches).parameters
    Kickscore(known).fit(matches.select(np.arange(200)))
    times = {
        "kickscore, known parameters": timed(Kickscore(known).prepare(matches).fit)[0],
        "ours, known parameters": seconds(
            lambda: model.fit(replace(matches), fixed=known).ranking()
        ),
        "ours, estimated": seconds(lambda: model.fit(replace(matches)).summary(profile=False), 3),
    }
    peer = times["kickscore, known parameters"]
    rows = {name: {"seconds": time, "times faster": peer / time} for name, time in times.items()}
    show(f"{len(matches):,} tennis matches", rows)


def real_histories():
    rows = {}
    for name in "international_results", "llmfao_crowd_comparisons", "layouts/engsoccerdata_italy":
        matches = dtm.read_matches(data(f"{name}.csv"))
        time, fit = timed(lambda matches=matches: with_errors(matches))
        rows[name] = {"matches": len(matches), "teams": len(matches.teams), "method": fit.method}
        rows[name] |= {"seconds": time, "Monte Carlo error": fit.log_likelihood.se}
    show("Default fits", rows)
    run = dtm.backtest(["thurstone", "dynamic"], matches, start="2020-09-01", refit="never")
    shares = run.forecasts.groupby("model")[PROBABILITIES].mean()
    seen = run.forecasts["outcome"].value_counts(normalize=True)
    shares.loc["observed"] = seen[["home", "draw", "away"]].to_numpy()
    show(f"Italy from 2020-21 on, {run.scores['n'].iloc[0]:,} matches", shares, 3)


def _fit_pool(table):
    dtm.Thurstone().fit(table.head(2000), method="factorised")
    matches = dtm.read_matches(table)
    time, fit = timed(lambda: with_errors(matches))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return {"seconds": time, "peak GB": peak, **fit.parameters}


def simulated_pools():
    rows = {}
    for size in 100_000, 1_000_000:
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            row = fresh.submit(_fit_pool, pool(size, size // 50)).result()
        rows[f"{size:,} matches among {size // 50:,}"] = row
    show("Simulated with sigma 0.7 and gamma 0.997", rows)


def factorised_against_joint():
    rows, cases = {}, {
        "Serie A 2008-09": data("serie_a_2008.csv"),
        "SuperLega 2017-18": data("volleyball/superlega_2017.csv"),
        "Premier League 2005-2015": [data(f"football-data/E0/{y}.csv") for y in range(2005, 2015)],
        "LLMFAO": data("llmfao_crowd_comparisons.csv"),
        "Tennis 2018": data("tennis/atp_matches_2018.csv"),
    }  # fmt: skip
    for name, source in cases.items():
        matches = dtm.read_matches(source)
        fits = [dtm.model("dynamic").fit(matches, method=m) for m in ("ghk", "factorised")]
        a, b = (fit.summary() for fit in fits)
        r, s = (fit.ranking() for fit in fits)
        pairs = matches.played.frame[["home", "away", "neutral"]].tail(150)
        p, q = (fit.forecast(pairs)[PROBABILITIES] for fit in fits)
        rows[name] = {
            "estimates, se": ((b - a)["estimate"] / a["se"]).abs().max(),
            "interval ends, se": (b - a)[["lower", "upper"]]
            .div(a["se"], axis=0)
            .abs()
            .max(axis=None),
            "abilities, qse": ((s - r)["ability"] / r["qse"]).abs().max(),
            "least qse ratio": (s["qse"] / r["qse"]).min(),
            "greatest": (s["qse"] / r["qse"]).max(),
            "forecasts": (p - q).abs().max(axis=None),
        }
    show("The largest differences of the factorised engine from GHK", rows, 3)


def main():
    simulated_pools()
    tennis()
    real_histories()
    factorised_against_joint()


if __name__ == "__main__":
    main()
