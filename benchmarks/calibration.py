"""Simulation-based calibration of `sample`: the truth's rank among the draws must be uniform."""

import numpy as np
import pandas as pd
from scipy.stats import kstest

import dtm_pymc as dtm


def ranks(leagues, teams, draws):
    """Each league's ranks, scaled to (0, 1). Leagues are simulated without the package's help."""
    rng, rows = np.random.default_rng(0), []
    schedule = dtm.round_robin(teams)
    frame, names = schedule.frame[["round", "home", "away"]], pd.Index(schedule.teams)
    home, away = names.get_indexer(frame["home"]), names.get_indexer(frame["away"])
    time = frame["round"].to_numpy(int) - 1
    lag = np.abs(np.subtract.outer(*[np.arange(time.max() + 1)] * 2))
    for seed in range(leagues):
        truth = {
            "home": rng.normal(),
            "draw_margin": rng.gamma(2, 0.5),
            "sigma": abs(rng.normal()),
            "gamma": rng.beta(time.max() / 2, 1),
        }
        covariance = truth["sigma"] ** 2 * truth["gamma"] ** lag
        ability = rng.multivariate_normal(np.zeros(len(lag)), covariance, teams)
        z = truth["home"] + ability[home, time] - ability[away, time] + rng.normal(size=len(time))
        margin = truth["draw_margin"]
        league = frame.assign(home_score=1 * (z > margin), away_score=1 * (z < -margin))
        fitted = dtm.Thurstone(draws=True).sample(league, draws=draws, chains=1, seed=seed)
        posterior = fitted.idata.posterior
        paths = posterior["ability"].to_numpy()[0]
        pairs = {name: (posterior[name].to_numpy()[0], value) for name, value in truth.items()}
        pairs["an ability"] = paths[:, 0, -1], ability[0, -1]
        pairs["a change"] = paths[:, 1, -1] - paths[:, 1, 0], ability[1, -1] - ability[1, 0]
        rows.append(
            {k: ((x < t).sum() + rng.random()) / (draws + 1) for k, (x, t) in pairs.items()}
        )
    return pd.DataFrame(rows)


def main():
    table = ranks(leagues=400, teams=10, draws=500)
    result = {
        "Kolmogorov-Smirnov p": table.apply(lambda x: kstest(x, "uniform").pvalue),
        "within the central 90%": table.apply(lambda x: x.between(0.05, 0.95).mean()),
    }
    print(pd.DataFrame(result).round(3).to_string())


if __name__ == "__main__":
    main()
