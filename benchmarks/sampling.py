"""Effective draws a second for the worst variable, compilation aside."""

import arviz as az
import nutpie
from common import data, show, timed

import dtm_pymc as dtm

NAMES = ["home", "draw_margin", "sigma", "gamma", "ability"]


def efficiency(run, seeds=range(1, 7)):
    time = ess = 0.0
    for seed in seeds:
        elapsed, idata = timed(lambda seed=seed: run(seed))
        sizes = az.ess(idata, var_names=[name for name in NAMES if name in idata.posterior])
        time, ess = time + elapsed, ess + min(float(size.min()) for size in sizes.values())
    return {"seconds": time / len(seeds), "worst ESS": ess / len(seeds), "a second": ess / time}


def main():
    matches, model = dtm.read_matches(data("serie_a_2008.csv"), time="round"), dtm.Thurstone()
    fit = model.fit(matches)
    model.sample(matches, draws=10), fit.smooth(draws=10), fit.smooth("metropolis", draws=10)
    rows = {"sample": efficiency(lambda seed: model.sample(matches, seed=seed).idata)}
    for name, marginal in ("nutpie, latent", False), ("nutpie, through the Op", True):
        compiled = nutpie.compile_pymc_model(model.to_pymc(matches, marginal=marginal))
        rows[name] = efficiency(
            lambda seed, c=compiled: nutpie.sample(
                c, chains=2, cores=1, seed=seed, progress_bar=False
            )
        )
    rows["smooth"] = efficiency(lambda seed: fit.smooth(seed=seed))
    rows["smooth, the paper's protocol"] = efficiency(
        lambda seed: fit.smooth("metropolis", draws=40_000, chains=1, seed=seed), seeds=[1]
    )
    show("Serie A 2008-09; two chains of 1,000 draws, but for the paper's protocol", rows)


if __name__ == "__main__":
    main()
