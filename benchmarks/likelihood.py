"""The likelihood and the fit of one season, beside SciPy, R's mvtnorm and kickscore."""

import shutil
import subprocess
import tempfile
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from common import data, seconds, show, timed
from peers import Kickscore
from scipy.stats import multivariate_normal

import dtm_pymc as dtm

PARAMETERS = {"home": 0.4, "draw": 0.39, "sigma": 0.37, "gamma": 0.98}
R = """
library(mvtnorm); S <- as.matrix(read.table("S")); b <- as.matrix(read.table("bounds"))
one <- function() {
  L <- t(chol(S)); C <- ltMatrices(L[lower.tri(L, diag = TRUE)], diag = TRUE)
  lpmvnorm(b[, 1], b[, 2], chol = C, M = 2000, tol = 0)
}
runs <- replicate(20, { t <- system.time(v <- one())[["elapsed"]]; c(t, v) })
cat(median(runs[1, ]), mean(runs[2, ]), sd(runs[2, ]))
"""


def rectangle(matches, p):
    """The covariance of z, and its bounds."""
    frame, teams = matches.frame, np.array(matches.teams)
    home, away = (frame[side].to_numpy(str)[:, None] == teams for side in ("home", "away"))
    x, time = 1.0 * home - away, frame["time"].to_numpy()
    covariance = p["sigma"] ** 2 * p["gamma"] ** np.abs(time[:, None] - time) * (x @ x.T)
    cuts = np.array([-np.inf, -p["draw"], p["draw"], np.inf]) - p["home"]
    k = np.sign(frame["home_score"] - frame["away_score"]).to_numpy(int) + 1
    return covariance + np.eye(len(x)), cuts[k], cuts[k + 1]


def over_seeds(function, seeds=20):
    function(0)
    times, values = zip(*(timed(partial(function, seed)) for seed in range(seeds)), strict=True)
    return {"ms": 1e3 * np.median(times), "mean": np.mean(values), "sd": np.std(values, ddof=1)}


def likelihoods(matches):
    import pytensor

    covariance, lower, upper = rectangle(matches.played, PARAMETERS)
    ours, cdf = (
        partial(dtm.Thurstone().log_likelihood, matches, PARAMETERS),
        multivariate_normal.cdf,
    )
    graph = dtm.Thurstone().to_pymc(matches, marginal=True, error=0.002)
    density, point = graph.logp(), graph.initial_point() | {"home": np.array(0.4)}
    point |= {"draw_margin_log__": np.log(0.39), "sigma_log__": np.log(0.37)}
    point |= {"gamma_logodds__": np.log(0.98 / 0.02)}
    in_pymc = graph.compile_fn([density, *pytensor.grad(density, graph.value_vars)])
    rows = {
        "SciPy, 2,000 draws": over_seeds(
            lambda s: np.log(cdf(upper, None, covariance, maxpts=2000, lower_limit=lower, rng=s))
        ),
        "default": over_seeds(lambda s: ours(seed=s).value, 200),
        "plain, 2,000 draws": over_seeds(lambda s: ours(seed=s, tilt=False).value),
        "in PyMC, with gradient": {"ms": 1e3 * seconds(lambda: in_pymc(point), 200)},
    }
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(Path(folder, "S"), covariance)
            np.savetxt(Path(folder, "bounds"), np.column_stack([lower, upper]))
            run = subprocess.run(["Rscript", "-e", R], cwd=folder, capture_output=True, text=True)
        if run.returncode == 0:
            time, mean, sd = map(float, run.stdout.split())
            rows["R lpmvnorm, 2,000 draws"] = {"ms": 1e3 * time, "mean": mean, "sd": sd}
    scipy = rows["SciPy, 2,000 draws"]
    for row in rows.values():
        row["times faster"] = scipy["ms"] / row["ms"]
        row["times less error"] = scipy["sd"] / row.get("sd", np.nan)
    show("One log-likelihood", rows, 6)
    return scipy["ms"] / 1e3


def fits(seasons):
    rows = {}
    for name, matches in seasons.items():
        peer = Kickscore(dtm.Thurstone().fit(matches).parameters)
        theirs = np.median([timed(peer.prepare(matches).fit)[0] for _ in range(9)])
        # A copy has nothing cached, so each run sorts and indexes the matches again.
        ours = seconds(lambda m=matches: dtm.Thurstone().fit(replace(m)).summary(profile=False), 21)
        rows[name] = {"ours, ms": 1e3 * ours, "kickscore, ms": 1e3 * theirs, "ratio": ours / theirs}
    show("A whole fit with standard errors, and kickscore's fit() at known parameters", rows)


def growth():
    rows = {}
    for legs in 2, 20, 200:
        league = dtm.Thurstone().simulate(dtm.round_robin(20, legs), PARAMETERS)
        row = rows[f"{len(league):,} matches"] = {}
        for name, job in (
            ("likelihood", lambda m=league: dtm.Thurstone().log_likelihood(replace(m), PARAMETERS)),
            ("fit", lambda m=league: dtm.Thurstone().fit(replace(m)).summary(profile=False)),
        ):
            row[f"{name}, ms"] = 1e3 * seconds(job)
            tracemalloc.start()
            job()
            row[f"{name}, MB"] = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
    show("Twenty teams, and ever more matches", rows)


def main():
    serie_a = dtm.read_matches(data("serie_a_2008.csv"), time="round")
    scipy = likelihoods(serie_a)
    seasons = {"Serie A 2008-09": serie_a, "Bundesliga 1996-97": dtm.example("bundesliga-1996")}
    fits(seasons | {"Premier League 2018-19": dtm.read_matches(data("football-data/E0/2018.csv"))})
    growth()
    time, test = timed(lambda: dtm.bootstrap_test("constant", "dynamic", serie_a, jobs=1))
    print(f"\n500 bootstrap replicates: {time:.1f} s, p = {test.p_value:.3f};", end=" ")
    print(f"50 of SciPy's likelihoods: {50 * scipy:.1f} s")


if __name__ == "__main__":
    main()
