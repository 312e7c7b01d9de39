"""Every part of the Thurstone model in a variant with known parameters, and leagues for them."""

from functools import cache

import numpy as np
import pandas as pd

import dtm_pymc as dtm

MOVING = {"sigma": 0.5, "gamma": 0.97}
BASE = {"home": 0.3, "draw": 0.4} | MOVING
DRIFT = {"sigma_drift": 0.2, "gamma_drift": 0.95}
NEW = {"newcomer": -0.6, "sigma_newcomer": 0.2}
SHOTS = {"shots_home": 2.0, "shots_loading": 5.0, "shots_noise": 3.0}
PACE = {"sigma_pace": 0.25, "gamma_pace": 0.95, "sigma_scoring": 0.1, "gamma_scoring": 0.9}
WIDTHS = {"width_1": 0.9, "width_2": 0.8, "width_3": 0.7, "width_4": 0.6}
GOALS = {"home": 0.3, "scoring": 0.6, "sigma_match": 0.35} | MOVING | PACE | WIDTHS
SURFACE = {"sigma_surface": 0.4, "gamma_surface": 0.95}


def plain(**options):
    """A model with no parts but those named."""
    return dtm.Thurstone(**{"home_drift": False, "eras": False} | options)


VARIANTS = {
    "dynamic": (plain(), BASE),
    "constant": (plain(abilities="constant"), {"home": 0.3, "draw": 0.4, "sigma": 0.5}),
    "team-home": (plain(team_home=True), BASE | {"sigma_home": 0.4}),
    "sets": (plain(outcome="sets"), {"home": 0.3, "width_1": 0.5} | MOVING),
    "margin": (plain(outcome="margin", cap=3), BASE | {"width_1": 0.6, "width_2": 0.5}),
    "difference": (plain(outcome="difference"),
                   {"home": 3.0, "noise": 10.0, "sigma": 6.0, "gamma": 0.97}),
    "covariates": (plain(covariates=["rest", dtm.Lagged("scored", 3)]),
                   BASE | {"rest": 0.2, "scored_last_3": 0.3}),
    "categories": (plain(covariates=["value", "kind", "style"]),
                   BASE | {"value": 0.3, "kind_derby": -0.4, "style_press": 0.3}),
    "eras": (dtm.Thurstone(eras=True), BASE | DRIFT | {"draw_2000": 0.7}),
    "shared-bias": (
        plain(measurements=["shots", "xg"], measurement_bias="shared"),
        BASE | SHOTS | {"sigma_shots": 2.0, "gamma_shots": 0.9, "xg_home": 0.2, "xg_loading": 0.8,
                        "xg_noise": 0.6, "xg_bias": 0.15},
    ),
    "everything": (
        dtm.Thurstone(time_scales=2, season_break=True, newcomers=True, measurements="shots",
                      measurement_bias=True, match_effect=True),
        BASE | DRIFT | SHOTS | NEW | {
            "gamma_break": 0.8, "sigma_2": 0.3, "gamma_2": 0.7, "gamma_2_break": 0.5,
            "sigma_shots": 1.5, "gamma_shots": 0.9, "shots_on_result": 1.5},
    ),
    "context": (plain(context="surface"), BASE | SURFACE),
    "scale": (plain(scale="best_of"), BASE | {"noise_5": 0.6}),
    "line-ups": (plain(newcomers=True), BASE | NEW),
    "divisions": (plain(home_drift=True, newcomers=True), BASE | DRIFT | NEW | {"level_B": -0.8}),
    "goals": (plain(outcome="goals", newcomers=True), GOALS | NEW),
    "goals-shots": (
        plain(outcome="goals", measurements="shots", match_effect=True),
        GOALS | SHOTS | {"shots_on_result": 1.5, "shots_total_mean": 7.0,
                         "shots_total_loading": 1.2, "shots_total_noise": 0.8,
                         "shots_total_on_total": 0.4},
    ),
    "points": (
        plain(outcome="points", season_break=True),
        {"home": 3.0, "noise": 10.0, "sigma": 6.0, "gamma": 0.97, "gamma_break": 0.7,
         "scoring": 200.0, "total_noise": 15.0, "sigma_pace": 7.0, "gamma_pace": 0.95,
         "gamma_pace_break": 0.6, "sigma_scoring": 3.0, "gamma_scoring": 0.9},
    ),
    "games": (
        plain(outcome="games", context="surface", scale="best_of"),
        {"home": 0.03, "noise": 0.25, "noise_5": 0.18, "sigma": 0.15, "gamma": 0.97,
         "sigma_surface": 0.08, "gamma_surface": 0.95},
    ),
}  # fmt: skip


def _round_robin(teams, **columns):
    return dtm.round_robin(teams).frame[["round", "home", "away"]].assign(**columns)


def _season(name, year, teams, rng):
    if name == "divisions":  # T00 and T01 swap divisions each year
        upper = [f"T{year % 2:02}", *teams[2:-1]]
        lower = [f"T{1 - year % 2:02}", *(f"L{i}" for i in range(len(teams) - 3)), teams[-1]]
        return pd.concat(
            [_round_robin(upper, competition="A"), _round_robin(lower, competition="B")]
        )
    frame = _round_robin(teams)
    if name == "line-ups":  # a pair meets three players, two of whom share a place
        players = [*teams, "W1", "W2"]
        picks = [rng.choice(players, 5, replace=False) for _ in range(len(frame))]
        pair = [f"{a} / {b}" for a, b, *_ in picks]
        three = [f"{c} / {d} (70%) / {e} (30%)" for *_, c, d, e in picks]
        sides = rng.permuted(np.array([pair, three]), axis=0)
        frame = frame.assign(home=sides[0], away=sides[1])
    return frame


def schedule(name="", seasons=3, size=10):
    """Each season two teams change, and one that left in the first comes back in the third."""
    parts, rng = [], np.random.default_rng(0)
    for year in range(seasons):
        teams = [f"T{i:02}" for i in range(size - 2)] + [f"U{year % 2}", f"V{year}"]
        parts.append(_season(name, year, teams, rng).assign(season=2000 + year))
    frame = pd.concat(parts, ignore_index=True)
    n = len(frame)
    for side in "home", "away":
        frame[f"{side}_rest"] = rng.normal(size=n)
        frame[f"{side}_value"] = np.where(rng.random(n) < 0.3, np.nan, rng.normal(2, 1, n))
        frame[f"{side}_style"] = rng.choice(["sit", "press", None], n, p=[0.6, 0.3, 0.1])
    return frame.assign(
        neutral=rng.random(n) < 0.1,
        kind=rng.choice(["usual", "derby", None], n, p=[0.6, 0.3, 0.1]),
        surface=rng.choice(["clay", "grass"], n),
        best_of=np.where(np.arange(n) % 5 < 2, 5, 3),
    )


@cache
def league(name, size=10):
    """Simulated results. Some measurements are missing, and some matches of games unfinished."""
    model, parameters = VARIANTS[name]
    matches = model.simulate(schedule(name, size=size), parameters, seed=1)
    frame = matches.frame
    if "shots" in frame:
        frame["shots"] = frame["shots"].mask(np.arange(len(frame)) % 7 == 3)
    if name == "games":
        frame["games_lead"] = frame["games_lead"].mask(np.arange(len(frame)) % 4 == 1)
    return matches
