"""Every part of the model, through every method, under both engines."""

from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from variants import VARIANTS, league

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.thurstone.declaration.columns import measurement
from dtm_pymc.models.thurstone.predict.adjustment import Adjustment

every_variant = pytest.mark.parametrize("name", VARIANTS)
both_engines = pytest.mark.parametrize("method", ["ghk", "factorised"])
slow = pytest.mark.slow
AFTER = ["home_score", "away_score", "outcome", "games_lead"]
AFTER += ["shots", "shots_total", "xg"]


@cache
def known(name, method, until=np.inf):
    """A fit at the true parameters."""
    (model, p), matches = VARIANTS[name], league(name, 6)
    return model.fit(matches.select(matches.frame["time"] <= until), fixed=p, method=method)


def coming(matches, count=6):
    """The last few matches again, as a table of fixtures."""
    return matches.frame.tail(count).drop(
        columns=[*AFTER, "time", "round", "season"], errors="ignore"
    )


def assert_rates(seen, p):
    p = np.asarray(p)
    assert (np.abs(seen.mean(axis=0) - p) <= 4.5 * np.sqrt(p / len(seen)) + 1 / len(seen)).all()


@slow
@every_variant
def test_a_fit_recovers_its_parameters_and_can_be_saved(name, tmp_path):
    (model, p), matches = VARIANTS[name], league(name)
    fit, fixtures = model.fit(matches), coming(matches)
    assert set(fit.parameters) == set(p)
    gain = fit.maximum - model.log_likelihood(matches, p).value
    assert -0.01 < gain < len(p) / 2 + 3 * np.sqrt(len(p) / 2)
    forecast = fit.forecast(fixtures, interval=0.9)
    assert forecast["p_home"].between(forecast["p_home_lower"], forecast["p_home_upper"]).all()
    assert_rates(fit.simulate(fixtures, draws=8000) > 0, forecast["p_home"])

    fit.save(tmp_path / "fit.nc")
    loaded = dtm.load(tmp_path / "fit.nc")
    assert loaded.model == model
    pd.testing.assert_frame_equal(loaded.forecast(fixtures, interval=0.9), forecast)
    pd.testing.assert_frame_equal(loaded.summary(profile=False), fit.summary(profile=False))


@slow
@every_variant
def test_the_engines_agree(name):
    fixtures = coming(league(name, 6))
    joint, split = (known(name, method).forecast(fixtures) for method in ("ghk", "factorised"))
    tolerance = 0.01 if VARIANTS[name][0].measurements else 0.05
    np.testing.assert_allclose(joint[PROBABILITIES], split[PROBABILITIES], atol=tolerance)


@slow
@every_variant
@both_engines
def test_smoothed_draws_have_the_smoothed_moments(name, method):
    fit, times = known(name, method), [1, 12, 30]
    draws, moments = (
        fit.smooth(draws=500, times=times).posterior["ability"],
        fit.abilities(None, times),
    )
    assert (draws.isel(chain=0, draw=0).isnull() == moments["mean"].isnull()).all()
    z = (draws.mean(("chain", "draw")) - moments["mean"]) / moments["sd"] * np.sqrt(1000)
    assert np.abs(z).max() < 5
    assert np.abs(draws.std(("chain", "draw")) / moments["sd"] - 1).max() < 5 / np.sqrt(2000)


@slow
@every_variant
@both_engines
def test_simulations_follow_the_forecasts(name, method):
    fit = known(name, method)
    fixtures = coming(fit.matches)
    p, margins = fit.forecast(fixtures), fit.simulate(fixtures, draws=8000)
    for column, seen in zip(PROBABILITIES, (margins > 0, margins == 0, margins < 0), strict=True):
        assert_rates(seen, p[column])
    if len((classes := p.filter(like="_by_")).columns):
        np.testing.assert_allclose(classes.sum(axis=1) + p["p_draw"], 1)


@slow
@every_variant
@both_engines
def test_worlds_follow_the_forecasts(name, method):
    fit, draws = known(name, method), 6000
    frame = fit.matches.frame
    now, teams = frame["time"].max(), pd.Index(pd.unique(frame["home"].tail(20))[:4])
    if fit.matches.lineups:
        teams = pd.Index(["T00 / T01", "T02 / T03", "U0 / W1", "V2 / W2"])
    conditions = {"surface": "clay", "best_of": 5, "kind": "derby"}
    home, away, at_home = np.array([[0, 1, 3], [1, 2, 0], [1, 0, 1]])
    worlds = fit.worlds(teams, [now + 1, now + 9], draws=draws, seed=0, conditions=conditions)
    sides = (np.tile(x, (draws, 1)) for x in (home, away, at_home == 1))
    margins = np.subtract(*worlds.play(1, *sides))

    fixtures = pd.DataFrame({"home": teams[home], "away": teams[away], "neutral": at_home == 0})
    unknown = dict.fromkeys(frame.filter(regex="_(rest|value|style)"), np.nan)
    p = fit.forecast(fixtures.assign(round=frame["round"].max() + 9, **conditions, **unknown))
    assert_rates(margins > 0, p["p_home"])
    assert_rates(margins == 0, p["p_draw"])


@slow
@every_variant
@both_engines
def test_walking_agrees_with_updating_and_refitting(name, method):
    matches = league(name, 6)
    time, early = matches.frame["time"], known(name, method, 27)
    last = matches.select(time == 30)
    updated = early.update(matches.select(time.between(28, 29))).forecast(last)[PROBABILITIES]
    walked = early.walk(matches.select(time > 27))[PROBABILITIES][(time[time > 27] == 30).values]
    refitted = copy(known(name, method, 29))
    refitted._adjustment = early._adjustment  # which an update keeps, like the estimates
    expected = refitted.forecast(last)[PROBABILITIES]
    # An update keeps the mean that fills a covariate's gaps.
    is_exact = method == "ghk" and name != "categories"
    np.testing.assert_allclose(updated, expected, atol=1e-5 if is_exact else 1e-4)
    np.testing.assert_allclose(walked, expected, atol=3e-3 if method == "ghk" else 0.03)


@slow
@every_variant
@both_engines
def test_no_result_reaches_its_own_forecast_or_an_earlier_one(name, method):
    """Round 28 and those after it are given other results, and the rounds before are kept."""
    fit, matches = known(name, method, 26), league(name, 6)
    later = matches.select(matches.frame["time"] > 26)
    frame, changed = later.frame.copy(), later.frame["time"] >= 28
    after = [column for column in AFTER if column in frame]
    frame.loc[changed, after] = (
        matches.frame[after].head(changed.sum()).set_axis(frame.index[changed])
    )
    one, other = (
        fit.walk(x)[PROBABILITIES].to_numpy() for x in (later, replace(later, frame=frame))
    )
    before = frame["time"].to_numpy() <= 28
    np.testing.assert_allclose(one[before], other[before], atol=1e-12)
    assert np.abs(one - other).max() > 1e-3
    one, other = (fit.forecast(x)[before] for x in (later, replace(later, frame=frame)))
    pd.testing.assert_frame_equal(one, other)


@slow
@every_variant
@both_engines
def test_asking_one_thing_changes_no_other_answer(name, method):
    fit, later = known(name, method, 24), league(name, 6)
    later = later.select(later.frame["time"] > 24)
    together, alone = fit.forecast(later).tail(1), fit.forecast(later.select([len(later) - 1]))
    if not fit.model.covariates:  # whose earlier values are meant to carry over
        np.testing.assert_allclose(together[PROBABILITIES], alone[PROBABILITIES], atol=1e-9)
    many, one = fit.abilities(times=np.arange(1, 30, 0.5)), fit.abilities(times=[22])
    for moment in "mean", "sd":
        np.testing.assert_allclose(many[moment].sel(time=[22]), one[moment], atol=1e-9)


@both_engines
def test_simulated_scores_have_the_forecast_chances(method):
    fit = VARIANTS["goals"][0].fit(league("goals", 6), fixed=VARIANTS["goals"][1], method=method)
    fit._adjustment = Adjustment(ties=0.5)  # far more than any league needs
    fixtures = coming(fit.matches, 2)
    table, scores = fit.forecast_scores(fixtures), fit.simulate_scores(fixtures, draws=40_000)
    for home, away in np.ndindex(4, 4):
        assert_rates((scores == [home, away]).all(axis=-1), table[:, home, away])


@slow
def test_ties_in_points_get_their_observed_rate():
    model, p = VARIANTS["points"]
    frame = league("points").frame[["season", "round", "home", "away", "home_score", "away_score"]]
    frame = frame.round()
    level = np.flatnonzero(frame["home_score"] == frame["away_score"])
    frame.loc[level[2:], "home_score"] += 3  # as overtime would
    fit, fixtures = model.fit(frame, fixed=p), frame[["home", "away"]].tail(90)
    assert len(level) > 5
    chance = fit.forecast(fixtures)["p_draw"]
    assert chance.mean() == pytest.approx(2 / len(frame), rel=0.3)
    np.testing.assert_allclose(fit.forecast_margins(fixtures)[0], chance)
    assert_rates((fit.simulate(fixtures, draws=4000) == 0).ravel(), chance.mean())


@slow
@pytest.mark.parametrize(
    "name", ["categories", "everything", "line-ups", "divisions", "goals", "games"]
)
def test_a_posterior_is_saved_and_forecasts_like_the_truth(name, tmp_path):
    (model, p), fit = VARIANTS[name], known(name, "ghk")
    fixed = {key: x for key, x in p.items() if key not in ("home", "gamma")}
    posterior, fixtures = model.sample(fit.matches, fixed=fixed, draws=30), coming(fit.matches)
    posterior.save(tmp_path / "posterior.nc")
    loaded = dtm.load(tmp_path / "posterior.nc")
    assert loaded.idata.equals(posterior.idata)
    pd.testing.assert_frame_equal(loaded.forecast(fixtures), posterior.forecast(fixtures))
    at_means = model.fit(fit.matches, fixed=posterior.parameters)
    assert (
        loaded.forecast(fixtures)["p_home"] - at_means.forecast(fixtures)["p_home"]
    ).abs().max() < 0.03


@slow
def test_factorised_engine_is_close_to_the_joint_one(bundesliga):
    joint, split = (dtm.Thurstone().fit(bundesliga, method=m) for m in ("ghk", "factorised"))
    assert (joint.method, split.method) == ("ghk", "factorised")
    summary = joint.summary()
    assert ((split.summary()["estimate"] - summary["estimate"]).abs() < 0.3 * summary["se"]).all()
    for average in False, True:
        rankings = [fit.ranking(average=average).sort_index() for fit in (joint, split)]
        np.testing.assert_allclose(*(r[["ability", "qse"]] for r in rankings), atol=0.03)
    fixtures = bundesliga.frame[["home", "away"]]
    np.testing.assert_allclose(
        *(f.forecast(fixtures)[PROBABILITIES] for f in (joint, split)), atol=0.015
    )


def test_departed_teams_free_their_coordinates():
    history = dtm.example("bundesliga")
    assert dtm.model("dynamic", newcomers=True).history(history).design.size <= 20
    assert dtm.model("dynamic").history(history).design.size < 0.75 * len(history.teams)


@pytest.mark.parametrize(
    "headings", ["home_odds draw_odds away_odds", "HomeOdds DrawOdds AwayOdds"]
)
def test_odds_are_read_as_prices_whatever_their_headings(headings):
    names = ["home", "away", "score", *headings.split()]
    frame = dtm.read_matches(pd.DataFrame([("A", "B", "1-0", 1.9, 3.8, 3.8)], columns=names)).frame
    assert measurement(frame, "odds") == pytest.approx([0.67449 / 2], abs=1e-5)
