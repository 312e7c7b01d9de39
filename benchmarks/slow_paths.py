"""Large inputs of many shapes, timed in CPU seconds. Name a job to run only that.

With ``--against FOLDER``, a checkout of another version runs each job too, on the same files.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import data, show, timed

import dtm_pymc as dtm


def arena(votes, models, days=0, seed=0):
    """Comparisons with ties among models whose abilities drift, if there are days."""
    rng = np.random.default_rng(seed)
    home = rng.integers(models, size=votes)
    away, day = (
        (home + rng.integers(1, models, size=votes)) % models,
        rng.integers(days or 1, size=votes),
    )
    ability = rng.normal(0, 0.5, models) + rng.normal(0, 0.01, (days or 1, models)).cumsum(axis=0)
    z, names = (
        ability[day, home] - ability[day, away] + rng.normal(size=votes),
        np.char.add("M", np.arange(models).astype(str)),
    )
    winner = np.select([z > 0.3, z < -0.3], ["model_a", "model_b"], "tie")
    frame = pd.DataFrame({"model_a": names[home], "model_b": names[away], "winner": winner})
    return frame.assign(date=np.datetime64("2024-01-01") + day.astype("m8[D]")) if days else frame


def won_or_lost(seasons=40, teams=32):
    rng, parts, ability = np.random.default_rng(0), [], np.zeros(teams)
    for season in range(seasons):
        ability = 0.6 * ability + rng.normal(0, 0.35, teams)
        for week in range(16):
            home, away = rng.permutation(teams).reshape(2, -1)
            won = 0.2 + ability[home] - ability[away] + rng.normal(size=len(home)) > 0
            day = np.datetime64(f"{1980 + season}-09-01") + np.timedelta64(week, "W")
            sides = {"home": [f"T{i}" for i in home], "away": [f"T{i}" for i in away]}
            parts.append(
                pd.DataFrame({"date": day, **sides, "home_score": 1 * won, "away_score": 1 - won})
            )
    return pd.concat(parts)


def germany_without_tiers():
    """So that versions with and without levels for divisions fit the same model."""
    return pd.read_csv(data("engsoccerdata/germany.csv")).drop(columns=["tier", "division"])


def paired(home, away, days):
    """Simulated results for any schedule of numbered teams."""
    rng = np.random.default_rng(0)
    day = np.datetime64("2010-01-01") + np.sort(rng.integers(days, size=len(home))).astype("m8[D]")
    schedule = pd.DataFrame({"date": day, "home": home, "away": away})
    schedule[["home", "away"]] = "T" + schedule[["home", "away"]].astype(str)
    truth = {"home": 0.3, "draw": 0.3, "sigma": 0.5, "gamma": 0.995}
    league = dtm.model("dynamic").simulate(schedule, truth)
    return league.frame[["date", "home", "away", "home_score", "away_score"]]


def shaped(shape, matches=50_000):
    """Schedules that are nothing like a league."""
    rng = np.random.default_rng(0)
    one, step = rng.integers(1000, size=matches), rng.integers(1, 20, size=matches)
    pairs = {
        "hubs": (one % 3, 3 + rng.permutation(one)),  # three benchmarks meet everyone else
        "ladder": (one, one + 1 + step % 3),  # each meets only its neighbours
        "islands": (one, one - one % 20 + (one + step) % 20),  # fifty leagues, with no labels
        "rivals": (one % 2, 1 - one % 2),
    }[shape]
    return paired(*rng.permuted(pairs, axis=0), 3650)


JOBS = {
    "untimed": (lambda: arena(1_000_000, 150), "thurstone"),
    "untimed-static": (lambda: arena(1_000_000, 150), "static"),
    "timed": (lambda: arena(95_000, 100, 365), "thurstone"),
    "timed-million": (lambda: arena(1_000_000, 200, 365), "thurstone"),
    "germany": (lambda: data("engsoccerdata/germany.csv"), "thurstone"),
    "germany-one-level": (germany_without_tiers, "thurstone"),
    "ncaa": (lambda: data("points/ncaa_1985-2016.csv"), "thurstone"),
    "hockey": (lambda: data("points/college_hockey.csv"), "thurstone"),
    "won-or-lost": (won_or_lost, "thurstone"),
}
SHAPES = {
    **{x: (partial(shaped, x), "thurstone") for x in ("hubs", "ladder", "islands", "rivals")},
    "internationals": (lambda: data("international_results.csv"), "thurstone"),
    "internationals-goals": (lambda: data("international_results.csv"), "football"),
    "germany-goals": (lambda: data("engsoccerdata/germany.csv"), "football"),
    "hockey-points": (lambda: data("points/college_hockey.csv"), "points"),
    "tennis": (lambda: sorted(data("tennis").glob("*.csv")), "tennis"),
}
JOBS |= SHAPES


def fitted(name):
    """A fit with standard errors and its ranking; its profile intervals; and the command."""
    source, model = JOBS[name][0](), dtm.model(JOBS[name][1])
    matches = dtm.read_matches(source)
    fitting, fit = timed(lambda: model.fit(matches))
    ranking = timed(fit.ranking)[0]
    errors, table = timed(lambda: fit.summary(profile=False))
    found = {"fit": fitting + ranking + errors, "intervals": timed(lambda: str(fit))[0]}
    return found | {"estimates": fit.parameters, "se": table["se"].to_dict()}


def command(name):
    source, model = JOBS[name][0](), JOBS[name][1]
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(source, pd.DataFrame):
            source.to_csv(source := Path(folder, "results.csv"), index=False)
        words = [sys.executable, "-m", "dtm_pymc", "fit", *np.ravel(source), "--model", model]
        return {"fit": timed(lambda: subprocess.run(words, capture_output=True, check=True))[0]}


def on_the_bundesliga(name):
    """Twenty seasons. The backtest's model is `football-shots` as it was, with margins."""
    matches = dtm.read_matches([data(f"football-data/D1/{y}.csv") for y in range(2005, 2025)])
    shots = dtm.Thurstone(
        outcome="margin", draws=True, newcomers=True, measurements=("shots", "shots_on_target"),
        measurement_bias="shared", match_effect=True,
    )  # fmt: skip
    jobs = {
        "backtest": lambda m: dtm.backtest(
            {"shots": shots}, m, start="2015-07-01", refit="season", jobs=1
        ),
        "sample": lambda m: dtm.Thurstone().sample(m, times=m.frame["date"].unique()[-50:]),
    }
    jobs[name](matches.select(matches.frame["season"].between(2014, 2015)))
    return {"fit": timed(lambda: jobs[name](matches))[0]}


def run(name, by_command):
    for method, days in ("ghk", 9), ("factorised", 9), ("auto", 0):  # loads the kernels
        fit = dtm.Thurstone().fit(arena(4000, 60, days), method=method)
        fit.ranking(), str(fit)
    return (
        on_the_bundesliga(name) if name not in JOBS else (command if by_command else fitted)(name)
    )


def evalica_seconds():
    import evalica

    votes = arena(1_000_000, 150)
    kinds = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    winners = votes["winner"].map(kinds)
    return min(
        timed(lambda: evalica.bradley_terry(votes["model_a"], votes["model_b"], winners))[0]
        for _ in range(3)
    )


def other_version(folder, name, by_command):
    words = [sys.executable, Path(__file__).resolve(), name, "--json", *["--command"] * by_command]
    with tempfile.TemporaryDirectory() as elsewhere:
        environment = os.environ | {"PYTHONPATH": str(Path(folder).resolve())}
        return json.loads(subprocess.check_output(words, env=environment, cwd=elsewhere))


def total(found):
    return found["fit"] + found.get("intervals", 0)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB")
    parser.add_argument("--against")
    parser.add_argument("--command", action="store_true", help="time `dtm fit`, from its start")
    parser.add_argument("--json", action="store_true")
    asked, rows = parser.parse_args(arguments), {}
    for name in asked.names or [*JOBS, "backtest", "sample"]:
        found = run(name, asked.command)
        if asked.json:
            return print(json.dumps(found))
        row = rows[name] = {key: value for key, value in found.items() if isinstance(value, float)}
        if asked.against:
            old = other_version(asked.against, name, asked.command)
            row |= {"other: fit": old["fit"], "other: intervals": old.get("intervals")}
            row["times faster"] = total(old) / total(found)
            if "se" in old:
                gap = pd.Series(old["estimates"]) - pd.Series(found["estimates"])
                row["gap in se"] = (gap / pd.Series(old["se"])).abs().max()
        if name.startswith("untimed"):
            row["evalica"] = evalica_seconds()
        show("So far", {name: row}, 3)
    show("CPU seconds", rows, 3)


if __name__ == "__main__":
    main(sys.argv[1:])
