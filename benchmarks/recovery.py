"""Do the estimates find the parameters of simulated leagues, and do 95% intervals cover them?

python benchmarks/recovery.py [--leagues N] [VARIANT ...]
"""

import argparse
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

import dtm_pymc as dtm
from dtm_pymc.models.intervals import Z
from dtm_pymc.progress import track


class Variant(NamedTuple):
    """A model, the truth that it should find, and the fixtures on which it is simulated."""

    model: dtm.Model
    truth: dict[str, float]
    schedule: pd.DataFrame
    leagues: int = 200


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
        "static": Variant(dtm.model("static"), static, football),
        "static-logit": Variant(
            dtm.model("static", link="logit"), {k: 1.7 * x for k, x in static.items()}, football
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
            dtm.Thurstone(covariates=form), dynamic | {str(form): 0.3}, football
        ),
        "neutral": Variant(dtm.Thurstone(), dynamic, football.assign(neutral=neutral)),
    }


def several_seasons() -> dict[str, Variant]:
    """Six seasons of fourteen teams, with one option at a time."""
    base = {"home": 0.35, "draw": 0.4, "sigma": 0.5, "gamma": 0.99}

    def variant(truth: dict[str, float], promoted: int = 0, **options: object) -> Variant:
        return Variant(dtm.model("dynamic", **options), base | truth, seasons(6, promoted), 100)

    shots = {"shots_home": 2.0, "shots_loading": 5.0, "shots_noise": 4.0}
    xg = {"xg_home": 0.2, "xg_loading": 0.8, "xg_noise": 0.7}
    return {
        "home-drift": variant({"sigma_drift": 0.2, "gamma_drift": 0.97}, home_drift=True),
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


def variants() -> dict[str, Variant]:
    return one_season(np.random.default_rng(0)) | several_seasons()


def one_league(variant: Variant, schedule: dtm.Matches, seed: int) -> pd.DataFrame:
    """A fit's summary beside the truth. Of static abilities, the strongest stands for all."""
    fit = variant.model.fit(variant.model.simulate(schedule, variant.truth, seed=seed))
    table = fit.summary()
    if name := next((name for name in variant.truth if name not in table.index), None):
        estimate, se = fit.parameters[name], np.sqrt(fit.covariance().loc[name, name])
        table.loc[name] = estimate, se, estimate - Z * se, estimate + Z * se
    stuck = any("did not converge" in note for note in fit.notes)
    return table.assign(truth=pd.Series(variant.truth), penalised=fit.penalised, stuck=stuck)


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
        truth=("truth", "first"),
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
    parser.add_argument("--leagues", type=int, help="by default 200, or 100 of several seasons")
    asked = parser.parse_args()
    tables = {name: summarise(study(known[name], asked.leagues)) for name in asked.names or known}
    print(pd.concat(tables, names=["variant"]).round(3).to_string())


if __name__ == "__main__":
    main()
