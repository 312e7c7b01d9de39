"""Do the estimates find the parameters of simulated leagues, and do 95% intervals cover them?

python benchmarks/recovery.py [--leagues N] [VARIANT ...]
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import dtm_pymc as dtm
from dtm_pymc.models.intervals import Z
from dtm_pymc.progress import track


class Variant(NamedTuple):
    """A model, the truth that it should find, and the fixtures on which it is simulated.

    A ``world`` simulates in the model's place. It also returns the truths that vary by league.
    """

    model: dtm.Model
    truth: dict[str, float]
    schedule: pd.DataFrame
    leagues: int = 200
    world: Callable[..., tuple[dtm.Matches, dict[str, float]]] | None = None


def season(teams: int | list[str]) -> pd.DataFrame:
    return dtm.round_robin(teams).frame[["round", "home", "away"]]


def seasons(count: int, promoted: int = 0, teams: int = 14) -> pd.DataFrame:
    """Each year the ``promoted`` teams that have been there longest make way for new ones."""
    names = ([f"Team {year * promoted + i}" for i in range(teams)] for year in range(count))
    parts = (season(these).assign(season=2000 + year) for year, these in enumerate(names))
    return pd.concat(parts, ignore_index=True)


def on_a_calendar(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Rounds from half a week to six weeks apart, each spread over three days."""
    starts = rng.choice([4, 7, 14, 42], int(frame["round"].max()), p=[0.25, 0.55, 0.15, 0.05])
    days = starts.cumsum()[frame["round"].to_numpy(int) - 1] + rng.integers(3, size=len(frame))
    dates = pd.Timestamp("2020-08-01") + pd.to_timedelta(days, "D")
    return frame[["home", "away"]].assign(date=dates)


def drifting_home(
    truth: dict[str, float], schedule: dtm.Matches, seed: int
) -> tuple[dtm.Matches, dict[str, float]]:
    """The path of the home advantage is drawn here, since its last value is what a fit reports."""
    times, row = np.unique(schedule.frame["time"], return_inverse=True)
    kept = truth["gamma_drift"] ** np.abs(times[:, None] - times)
    path = np.linalg.cholesky(kept) @ np.random.default_rng([seed, 1]).normal(size=len(times))
    path *= truth["sigma_drift"]
    rest = {name: x for name, x in truth.items() if not name.endswith("_drift")}
    frame = schedule.frame[["season", "round", "home", "away"]].assign(edge=path[row])
    matches = dtm.model("dynamic", covariates="edge").simulate(frame, rest | {"edge": 1}, seed=seed)
    return matches, {"home": truth["home"] + path[-1]}


def pyramid(
    truth: dict[str, float], schedule: dtm.Matches, seed: int, *, years: int, reverts: bool
) -> tuple[dtm.Matches, dict[str, float]]:
    """Four tiers that each play ``schedule``, and between which three teams go up and three down.

    A team ``reverts`` to the level of its tier, as the model says, or else to that of the tier in
    which it began.
    """
    rng, size, rows = np.random.default_rng(seed), len(schedule.teams), []
    levels = np.array([0, *(truth[f"level_{tier}"] for tier in "BCD")])[:, None]
    seats, mean = np.arange(4 * size).reshape(4, size), np.repeat(levels, size)
    ability, gamma = rng.normal(mean, truth["sigma"]), truth["gamma"]
    for year in range(years):
        points = np.zeros(4 * size)
        if reverts:
            mean[seats] = levels
        for number, matches in schedule.frame.groupby("round"):
            ability = rng.normal(
                mean + gamma * (ability - mean), truth["sigma"] * (1 - gamma**2) ** 0.5
            )
            home, away = (seats[:, pd.Index(schedule.teams).get_indexer(matches[side])].ravel()
                          for side in ("home", "away"))  # fmt: skip
            z = rng.normal(truth["home"] + ability[home] - ability[away])
            won, lost = 1 * (z > truth["draw"]), 1 * (z < -truth["draw"])
            points[home] += 1 + 2 * won - lost
            points[away] += 1 + 2 * lost - won
            tiers = np.repeat([*"ABCD"], len(matches))
            rows += [
                (2000 + year, number, *x) for x in zip(tiers, home, away, won, lost, strict=True)
            ]
        seats = np.take_along_axis(seats, np.argsort(-points[seats], kind="stable"), axis=1)
        seats[:-1, -3:], seats[1:, :3] = seats[1:, :3].copy(), seats[:-1, -3:].copy()
    names = ["season", "round", "competition", "home", "away", "home_score", "away_score"]
    frame = pd.DataFrame(rows, columns=names)
    frame[["home", "away"]] = "Team " + frame[["home", "away"]].astype(str)
    return dtm.read_matches(frame), {}


def doubles(rng: np.random.Generator, players: int = 24, rounds: int = 80) -> pd.DataFrame:
    """Everyone plays in every round, with a partner drawn by lot."""
    lots = np.array([rng.permutation(players) for _ in range(rounds)]).reshape(-1, 2)
    pairs = [f"Player {one} / Player {other}" for one, other in lots]
    number = np.repeat(np.arange(rounds) + 1, players // 4)
    return pd.DataFrame({"round": number, "home": pairs[::2], "away": pairs[1::2], "neutral": True})


def one_season(rng: np.random.Generator) -> dict[str, Variant]:
    """Twenty teams at about the values of Serie A, and fourteen at those of volleyball."""
    football, volleyball = season(20), season(14)
    result = {"home": 0.35, "draw": 0.4}
    dynamic = result | {"sigma": 0.45, "gamma": 0.97}
    decisive = {"home": 0.4, "sigma": 0.7, "gamma": 0.96}
    teams = sorted({*football["home"]})
    spread = np.linspace(0.7, -0.7, len(teams))
    static = result | {f"ability[{team}]": x for team, x in zip(teams, spread, strict=True)}
    derby, neutral = rng.random((2, len(football))) < [[0.25], [0.4]]
    rest = dict(zip(["home_rest", "away_rest"], rng.normal(size=(2, len(football))), strict=True))
    form = dtm.Lagged("scored", 3)
    return {
        "static": Variant(dtm.model("static"), static, football, 1000),
        "static-logit": Variant(
            dtm.model("static", link="logit"),
            {k: 1.7 * x for k, x in static.items()},
            football,
            1000,
        ),
        "constant": Variant(dtm.model("constant"), result | {"sigma": 0.45}, football),
        "dynamic": Variant(dtm.Thurstone(), dynamic, football),
        "team-home": Variant(dtm.model("team-home"), dynamic | {"sigma_home": 0.3}, football),
        "calendar": Variant(dtm.Thurstone(), dynamic, on_a_calendar(football, rng)),
        "won-or-lost": Variant(dtm.Thurstone(), decisive, volleyball),
        "sets": Variant(dtm.Thurstone(outcome="sets"), decisive | {"width_1": 0.5}, volleyball),
        "margin": Variant(
            dtm.Thurstone(outcome="margin", cap=3),
            dynamic | {"width_1": 0.7, "width_2": 0.6},
            football,
        ),
        "difference": Variant(
            dtm.Thurstone(outcome="difference"),
            {"home": 3.0, "noise": 11.0, "sigma": 5.0, "gamma": 0.97},
            football,
        ),
        "match-covariate": Variant(
            dtm.Thurstone(covariates="derby"),
            dynamic | {"derby": -0.3},
            football.assign(derby=1.0 * derby),
        ),
        "team-covariate": Variant(
            dtm.Thurstone(covariates="rest"), dynamic | {"rest": 0.2}, football.assign(**rest)
        ),
        "lagged-covariate": Variant(
            dtm.Thurstone(covariates=form), dynamic | {str(form): 0.3}, football, 60
        ),
        "neutral": Variant(dtm.Thurstone(), dynamic, football.assign(neutral=neutral)),
    }


def several_seasons() -> dict[str, Variant]:
    """Six seasons of fourteen teams, with one option at a time."""
    base = {"home": 0.35, "draw": 0.4, "sigma": 0.5, "gamma": 0.99}

    def variant(truth: dict[str, float], promoted: int = 0, **options: object) -> Variant:
        return Variant(dtm.model("dynamic", **options), base | truth, seasons(6, promoted), 60)

    shots = {"shots_home": 2.0, "shots_loading": 5.0, "shots_noise": 4.0}
    drift = variant({"sigma_drift": 0.2, "gamma_drift": 0.97}, home_drift=True)
    xg = {"xg_home": 0.2, "xg_loading": 0.8, "xg_noise": 0.7}
    return {
        "home-drift": drift._replace(leagues=200, world=drifting_home),
        "eras": variant({"draw_2000": 0.6}, eras=True),
        "newcomers": variant({"newcomer": -0.5, "sigma_newcomer": 0.3}, 3, newcomers=True),
        "season-break": variant({"gamma_break": 0.7}, season_break=True),
        "two-time-scales": variant({"gamma": 0.995, "sigma_2": 0.4, "gamma_2": 0.8}, time_scales=2),
        "measurements": variant(shots, measurements="shots"),
        "biased-measurements": variant(
            shots | {"sigma_shots": 1.5, "gamma_shots": 0.97, "shots_on_result": 1.5},
            measurements="shots",
            measurement_bias=True,
            match_effect=True,
        ),
        "shared-bias": variant(
            shots | xg | {"sigma_shots": 2.0, "gamma_shots": 0.97, "xg_bias": 0.15},
            measurements=["shots", "xg"],
            measurement_bias="shared",
        ),
    }


def other_sports(rng: np.random.Generator) -> dict[str, Variant]:
    """The parts for racket sports, arenas and scores."""
    tour = dtm.round_robin(16, legs=6).frame[["round", "home", "away"]].assign(neutral=True)
    tour["surface"] = np.where(tour["round"] // 5 % 2, "clay", "grass")
    tour["best_of"] = np.where(tour["round"] % 3, 3, 5)
    arena = season(40)[["home", "away"]].assign(neutral=True, count=rng.integers(1, 20, 40 * 39))
    moving, pace = {"sigma": 0.6, "gamma": 0.99}, {"sigma_pace": 0.2, "gamma_pace": 0.98}
    goals = {"home": 0.35, "sigma": 0.45, "gamma": 0.98, "scoring": 0.65, "sigma_match": 0.3}
    goals |= {"width_1": 0.95, "width_2": 0.8, "width_3": 0.7, "width_4": 0.6} | pace
    points = {"home": 3.0, "noise": 11.0, "sigma": 5.0, "gamma": 0.98, "scoring": 200.0}
    points |= pace | {"sigma_pace": 6.0, "total_noise": 16.0}
    surface = {"sigma_surface": 0.4, "gamma_surface": 0.99}
    return {
        "context": Variant(dtm.Thurstone(context="surface"), moving | surface, tour, 60),
        "scale": Variant(dtm.Thurstone(scale="best_of"), moving | {"noise_5": 0.7}, tour),
        "games": Variant(
            dtm.Thurstone(outcome="games"), {"noise": 0.25, "sigma": 0.15, "gamma": 0.99}, tour
        ),
        "line-ups": Variant(dtm.Thurstone(), moving, doubles(rng)),
        "counts": Variant(dtm.Thurstone(), {"draw": 0.3, "sigma": 0.6}, arena),
        "goals": Variant(dtm.Thurstone(outcome="goals"), goals, season(20), 100),
        "points": Variant(dtm.Thurstone(outcome="points"), points, season(20), 100),
    }


def divisions() -> dict[str, Variant]:
    """Pyramids whose top and bottom are 1.6 apart."""
    truth = {"home": 0.35, "draw": 0.4, "sigma": 0.3, "gamma": 0.98}
    truth |= {"level_B": -0.6, "level_C": -1.1, "level_D": -1.6}

    def variant(years: int, reverts: bool) -> Variant:
        world = partial(pyramid, years=years, reverts=reverts)
        return Variant(dtm.model("dynamic"), truth, season(14), 100, world)

    return {"pyramid": variant(2, True), "pyramid-unmoved": variant(2, False)}


def variants() -> dict[str, Variant]:
    rng = np.random.default_rng(0)
    return one_season(rng) | several_seasons() | other_sports(rng) | divisions()


def one_league(variant: Variant, schedule: dtm.Matches, seed: int) -> pd.DataFrame:
    """A fit's summary beside the truth. Of static abilities, the strongest stands for all."""
    if variant.world:
        matches, own = variant.world(variant.truth, schedule, seed)
    else:
        matches, own = variant.model.simulate(schedule, variant.truth, seed=seed), {}
    fit = variant.model.fit(matches)
    table = fit.summary()
    if name := next((name for name in variant.truth if name not in table.index), None):
        estimate, se = fit.parameters[name], np.sqrt(fit.covariance().loc[name, name])
        table.loc[name] = estimate, se, estimate - Z * se, estimate + Z * se
    stuck = any("did not converge" in note for note in fit.notes)
    return table.assign(truth=pd.Series(variant.truth | own), penalised=fit.penalised, stuck=stuck)


def study(variant: Variant, leagues: int | None = None) -> pd.DataFrame:
    """Every league's summary, by seed and parameter. A numerical warning is an error."""
    schedule, seeds = dtm.read_matches(variant.schedule), range(leagues or variant.leagues)
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        fits = {seed: one_league(variant, schedule, seed) for seed in track(seeds, "Simulating")}
    return pd.concat(fits, names=["seed"])


def summarise(fits: pd.DataFrame) -> pd.DataFrame:
    """By parameter. A missing interval counts as one that does not cover."""
    covered = fits["truth"].between(fits["lower"], fits["upper"])
    groups = fits.assign(covered=covered).groupby("parameter", sort=False)
    table = groups.agg(
        leagues=("truth", "size"),
        truth=("truth", "median"),
        median=("estimate", "median"),
        sd=("estimate", "std"),
        median_se=("se", "median"),
        coverage=("covered", "mean"),
        penalised=("penalised", "sum"),
        unconverged=("stuck", "sum"),
    )
    table.insert(6, "mc_error", np.sqrt(0.95 * 0.05 / table["leagues"]))
    return table


def main() -> None:
    known, parser = variants(), argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="VARIANT", choices=known, help="by default all")
    parser.add_argument("--leagues", type=int, help="by default from 60 to 1,000")
    asked = parser.parse_args()
    tables = {name: summarise(study(known[name], asked.leagues)) for name in asked.names or known}
    print(pd.concat(tables, names=["variant"]).round(3).to_string())


if __name__ == "__main__":
    main()
