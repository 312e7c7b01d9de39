"""Effective draws a second for the worst variable, compilation aside. Parts can be named."""

import sys
from itertools import product

import arviz as az
import nutpie
from common import data, show, timed

import dtm_pymc as dtm

GRID = [
    "thurstone",
    "dynamic",
    "constant",
    "team-home",
    "static",
    "football",
    "football-shots",
    "football-market",
    "points",
    "tennis",
]


def worst(idata, names):
    sizes = az.ess(idata, var_names=[name for name in names if name in idata.posterior])
    return min(float(size.min()) for size in sizes.values())


def efficiency(run, names, seeds):
    time = ess = 0.0
    for seed in seeds:
        elapsed, idata = timed(lambda seed=seed: run(seed))
        time, ess = time + elapsed, ess + worst(idata, names)
    return {"seconds": time / len(seeds), "worst ESS": ess / len(seeds), "a second": ess / time}


def against_nutpie(model, matches, seeds, forms=(False,)):
    """Two chains of 1,000 draws each."""
    names = list(model.sample(matches, draws=10).idata.posterior)
    rows = {"sample": efficiency(lambda s: model.sample(matches, seed=s).idata, names, seeds)}
    for marginal in forms:
        compiled = nutpie.compile_pymc_model(model.to_pymc(matches, marginal=marginal))
        options = {"draws": 1000, "chains": 2, "cores": 1, "progress_bar": False}
        rows["nutpie, through the Op" if marginal else "nutpie, latent"] = efficiency(
            lambda s, c=compiled, o=options: nutpie.sample(c, seed=s, **o), names, seeds
        )
    return rows


def england(seasons):
    years = range(2024 - max(int(seasons), 1), 2024)
    matches = dtm.read_matches([data(f"football-data/E0/{year}.csv") for year in years]).played
    return matches if seasons >= 1 else matches.select(range(190))


def history(name, seasons):
    """The latest seasons of the sport that a model is for; or the first half of the last one."""
    if name not in ("points", "tennis"):
        return england(seasons)
    files = (
        data("points/afl_2012-2023.csv") if name == "points" else data("tennis").glob("*202?.csv")
    )
    matches = dtm.read_matches(files if name == "points" else sorted(files)).played
    season = matches.frame["season"]
    matches = matches.select(season > season.max() - max(seasons, 1))
    return matches if seasons >= 1 else matches.select(range(len(matches) // 2))


def season():
    matches, model = dtm.read_matches(data("serie_a_2008.csv"), time="round"), dtm.Thurstone()
    rows, fit = against_nutpie(model, matches, range(1, 4), (False, True)), model.fit(matches)
    fit.smooth(draws=10), fit.smooth("metropolis", draws=10)
    rows["smooth"] = efficiency(lambda s: fit.smooth(seed=s), ["ability"], range(1, 4))
    rows["smooth, the paper's protocol"] = efficiency(
        lambda s: fit.smooth("metropolis", draws=40_000, chains=1, seed=s), ["ability"], [1]
    )
    show("Serie A 2008-09", rows)


def football(names=("football", "football-shots")):
    for name in names:
        show(f"{name} on two seasons", against_nutpie(dtm.model(name), england(2), [1]))


def grid(names=GRID, lengths=(0.5, 1, 2, 5), seeds=(0, 1, 2)):
    rows = {}
    for name, seasons, seed in product(names, lengths, seeds):
        model, matches = dtm.model(name), history(name, seasons)
        last = matches.frame["date"].unique()[-5:]
        time, posterior = timed(
            lambda m=model, h=matches, s=seed, t=last: m.sample(h, seed=s, times=t)
        )
        parameters = list(posterior.idata.prior)
        rows[name, seasons, seed] = {
            "seconds": time,
            "worst ESS": worst(posterior.idata, parameters),
            "passes": float(dtm.diagnose(posterior.idata).passed),
        }
        show("So far", dict([*rows.items()][-1:]))
    show("Default runs", rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("season", "football", "grid"):
        {"season": season, "football": football, "grid": grid}[part]()
