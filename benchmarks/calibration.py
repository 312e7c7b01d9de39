"""Simulation-based calibration of `sample`: the truth's rank among the draws must be uniform.

Leagues are simulated without the package's help.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
from scipy.stats import kstest

import dtm_pymc as dtm


def _priors(rng):
    """The default priors of the paper's model, on a clock of rounds."""
    return {
        "home": rng.normal(),
        "draw_margin": rng.gamma(2, 0.5),
        "sigma": abs(rng.normal()),
        "gamma": rng.beta(19, 1),
    }


def _league(rng, truth, teams, seasons):
    """Results and each team's abilities. Every new season, a newcomer replaces the last team."""
    schedule, sigma, gamma = dtm.round_robin(teams), truth["sigma"], truth["gamma"]
    names, ability = np.array(schedule.teams, dtype=object), rng.normal(0, sigma, teams)
    rounds, paths = [], {}
    for season in range(seasons):
        for number, matches in schedule.frame.groupby("round"):
            ability = rng.normal(gamma * ability, sigma * np.sqrt(1 - gamma**2))
            if season and number == 1:
                names[-1] = f"Newcomer {season}"
                ability[-1] = rng.normal(truth["newcomer"], truth["sigma_newcomer"])
            for name, x in zip(names, ability, strict=True):
                paths.setdefault(name, []).append(x)
            home, away = (
                pd.Index(schedule.teams).get_indexer(matches[x]) for x in ("home", "away")
            )
            columns = {
                "season": 2000 + season,
                "round": number,
                "home": names[home],
                "away": names[away],
            }
            rounds.append(pd.DataFrame(columns | {"gap": ability[home] - ability[away]}))
    frame = pd.concat(rounds, ignore_index=True)
    gap, margin = frame.pop("gap"), truth["draw_margin"]
    z = rng.normal(truth["home"] + gap)
    if "shots_noise" in truth:
        expected = truth["shots_home"] + truth["shots_loading"] * gap
        frame["shots"] = rng.normal(expected, truth["shots_noise"])
    # The results go in after reading: a file whose hosts always win is taken to list winners first.
    league, won, lost = dtm.read_matches(frame), 1.0 * (z > margin), 1.0 * (z < -margin)
    outcome = np.select([won > 0, lost > 0], ["home", "away"], "draw")
    frame = league.frame.assign(home_score=won, away_score=lost, outcome=outcome)
    return replace(league, frame=frame), paths, names


def ranks(leagues, teams, draws, seasons=1):
    """Each league's ranks, scaled to (0, 1). Several seasons bring newcomers and a measurement."""
    rng, rows = np.random.default_rng(0), []
    model, priors = dtm.model("dynamic", draws=True), {}
    if seasons > 1:
        model = dtm.model("dynamic", draws=True, newcomers=True, measurements="shots")
        # A measurement's default priors take their scale from the data, so cannot be drawn from.
        priors = {
            "shots_home": pm.Normal.dist(2, 1),
            "shots_loading": pm.Normal.dist(4, 1),
            "shots_noise": pm.Gamma.dist(8, 2),
        }
    for seed in range(leagues):
        truth = _priors(rng)
        if seasons > 1:
            truth |= {"newcomer": rng.normal(), "sigma_newcomer": abs(rng.normal())}
            truth |= {"shots_home": rng.normal(2), "shots_loading": rng.normal(4)}
            truth |= {"shots_noise": rng.gamma(8, 0.5)}
        league, paths, names = _league(rng, truth, teams, seasons)
        fitted = model.sample(league, draws=draws, chains=1, seed=seed, priors=priors)
        posterior = fitted.idata.posterior
        pairs = {name: (posterior[name].to_numpy()[0], value) for name, value in truth.items()}
        first, last = (posterior["ability"].sel(team=names[i]).to_numpy()[0] for i in (0, -1))
        pairs["an ability"] = last[:, -1], paths[names[-1]][-1]
        pairs["a change"] = first[:, -1] - first[:, 0], paths[names[0]][-1] - paths[names[0]][0]
        rows.append(
            {k: ((x < t).sum() + rng.random()) / (draws + 1) for k, (x, t) in pairs.items()}
        )
    return pd.DataFrame(rows)


def main():
    for seasons, teams, leagues in (1, 10, 100), (3, 6, 250):
        table = ranks(leagues, teams, draws=200, seasons=seasons)
        result = {
            "Kolmogorov-Smirnov p": table.apply(lambda x: kstest(x, "uniform").pvalue),
            "within the central 90%": table.apply(lambda x: x.between(0.05, 0.95).mean()),
        }
        print(f"\nSeasons: {seasons}\n{pd.DataFrame(result).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
