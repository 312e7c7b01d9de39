"""Every option, through every method, and against dense covariances."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from dense import cholesky_ghk

import dtm_pymc as dtm
from dtm_pymc.kernels.problem import Score
from dtm_pymc.models.base import PROBABILITIES

BASE = {"home": 0.3, "draw": 0.4, "sigma": 0.5, "gamma": 0.97}
DRIFT = {"sigma_drift": 0.2, "gamma_drift": 0.95}
SHOTS = {"shots_home": 2.0, "shots_loading": 5.0, "shots_noise": 3.0}
PAPER = {"home_drift": False, "eras": False}

VARIANTS = {
    "dynamic": (dtm.Thurstone(**PAPER), BASE),
    "constant": (dtm.model("constant"), {"home": 0.3, "draw": 0.4, "sigma": 0.5}),
    "team-home": (dtm.model("team-home"), BASE | {"sigma_home": 0.4}),
    "sets": (dtm.Thurstone(outcome="sets", **PAPER),
             {"home": 0.3, "width_1": 0.5, "sigma": 0.5, "gamma": 0.97}),
    "margin": (dtm.Thurstone(outcome="margin", cap=3, **PAPER),
               BASE | {"width_1": 0.6, "width_2": 0.5}),
    "difference": (dtm.Thurstone(outcome="difference", **PAPER),
                   {"home": 3.0, "noise": 10.0, "sigma": 6.0, "gamma": 0.97}),
    "covariates": (dtm.Thurstone(covariates=["rest", dtm.Lagged("scored", 3)], **PAPER),
                   BASE | {"rest": 0.2, "scored_last_3": 0.3}),
    "eras": (dtm.Thurstone(eras=True), BASE | DRIFT | {"draw_2000": 0.7}),
    "shared-bias": (
        dtm.Thurstone(measurements=["shots", "xg"], measurement_bias="shared", **PAPER),
        BASE | SHOTS | {"sigma_shots": 2.0, "gamma_shots": 0.9, "xg_home": 0.2, "xg_loading": 0.8,
                        "xg_noise": 0.6, "xg_bias": 0.15},
    ),
    "everything": (
        dtm.Thurstone(time_scales=2, season_break=True, newcomers=True, measurements="shots",
                      measurement_bias=True, match_effect=True),
        BASE | DRIFT | SHOTS | {
            "gamma_break": 0.8, "sigma_2": 0.3, "gamma_2": 0.7, "gamma_2_break": 0.5,
            "newcomer": -0.6, "sigma_newcomer": 0.2, "sigma_shots": 1.5, "gamma_shots": 0.9,
            "shots_on_result": 1.5},
    ),
}  # fmt: skip


def schedule(seasons=3, size=10):
    """Each season two teams change, and those that left in the first come back in the third."""
    parts = []
    for season in range(seasons):
        teams = [f"T{i:02}" for i in range(size - 2)] + [f"U{season % 2}", f"V{season}"]
        parts.append(
            dtm.round_robin(teams).frame[["round", "home", "away"]].assign(season=2000 + season)
        )
    frame, rng = pd.concat(parts, ignore_index=True), np.random.default_rng(0)
    rest = rng.normal(size=(2, len(frame)))
    return frame.assign(home_rest=rest[0], away_rest=rest[1], neutral=rng.random(len(frame)) < 0.1)


@pytest.fixture(scope="module", params=VARIANTS)
def case(request):
    model, parameters = VARIANTS[request.param]
    matches = model.simulate(schedule(), parameters, seed=2)
    return model, parameters, matches, model.fit(matches)


def test_recovers_its_parameters(case):
    model, parameters, matches, fit = case
    assert set(fit.parameters) == set(parameters)
    gain = fit.maximum - model.log_likelihood(matches, parameters).value
    assert -0.01 < gain < len(parameters) / 2 + 3 * np.sqrt(len(parameters) / 2)


def test_chain_rule_agrees_with_automatic_differentiation(case):
    model, parameters, matches, _ = case
    design = model.history(matches).design
    theta, rng = design.structure.space.read(parameters, complete=True), np.random.default_rng(0)
    problem = design.problem(theta)
    score = Score(*(rng.normal(size=len(x)) * np.isfinite(x) for x in problem[2:]))
    symbol = pt.dvector()
    fields = zip(design.problem(symbol, pt)[2:], score, strict=True)
    gradient = pytensor.grad(sum((field * weights).sum() for field, weights in fields), symbol)
    expected = gradient.eval({symbol: theta}, mode="FAST_COMPILE")
    np.testing.assert_allclose(design.gradient(theta, problem, score), expected, atol=1e-9)


def test_smoothed_draws_have_the_smoothed_moments(case):
    fit = case[3]
    draws, moments = fit.smooth(draws=500).posterior["ability"], fit.abilities()
    assert (draws.isel(chain=0, draw=0).isnull() == moments["mean"].isnull()).all()
    z = (draws.mean(("chain", "draw")) - moments["mean"]) / moments["sd"] * np.sqrt(1000)
    assert np.abs(z).max() < 5
    assert np.abs(draws.std(("chain", "draw")) / moments["sd"] - 1).max() < 5 / np.sqrt(2000)


def test_simulations_follow_the_forecasts(case):
    _, _, matches, fit = case
    fixtures = matches.frame.tail(8)[["home", "away", "home_rest", "away_rest"]]
    p = fit.forecast(fixtures, interval=0.9)
    margins = fit.simulate(fixtures, draws=8000)
    for name, seen in zip(PROBABILITIES, (margins > 0, margins == 0, margins < 0), strict=True):
        assert (np.abs(seen.mean(axis=0) - p[name]) <= 4 * np.sqrt(p[name] / 8000)).all()
    assert p["p_home"].between(p["p_home_lower"], p["p_home_upper"]).all()
    if len((classes := p.filter(like="_by_")).columns):
        np.testing.assert_allclose(classes.sum(axis=1) + p["p_draw"], 1)


def test_saving_and_sampling(case, tmp_path):
    model, _, matches, fit = case
    fixtures = matches.frame.tail(3)[["home", "away", "home_rest", "away_rest"]]
    posterior = model.sample(matches, draws=30, chains=1)
    for result in fit, posterior:
        result.save(tmp_path / "result.nc")
        loaded = dtm.load(tmp_path / "result.nc")
        assert loaded.model == model
        pd.testing.assert_frame_equal(loaded.forecast(fixtures), result.forecast(fixtures))
    assert loaded.idata.equals(posterior.idata)
    gap = posterior.forecast(fixtures)["p_home"] - fit.forecast(fixtures)["p_home"]
    assert gap.abs().max() < 0.1


def test_marginal_pymc_model_has_the_fitted_likelihood(case):
    model, parameters, matches, _ = case
    graph = model.to_pymc(matches, marginal=True, fixed=parameters, draws=64)
    value = graph.compile_logp(mode="FAST_COMPILE")({})
    assert value == pytest.approx(model.log_likelihood(matches, parameters, draws=64).value)


def test_walking_agrees_with_updating_and_refitting(case):
    model, parameters, matches, _ = case
    time = matches.frame["time"]
    early = model.fit(matches.select(time <= 45), fixed=parameters)
    last = matches.select(time == time.max())
    updated = early.update(matches.select((time > 45) & (time < time.max()))).forecast(last)
    refitted = model.fit(matches.select(time < time.max()), fixed=parameters).forecast(last)
    walked = early.walk(matches.select(time > 45)).tail(len(last))
    np.testing.assert_allclose(updated[PROBABILITIES], refitted[PROBABILITIES], atol=1e-5)
    np.testing.assert_allclose(walked[PROBABILITIES], refitted[PROBABILITIES], atol=3e-3)


def test_all_options_together_match_a_dense_covariance():
    model, p = VARIANTS["everything"]
    matches = model.simulate(schedule(size=4), p, seed=0)
    frame = matches.played.frame
    t, season, venue = (
        frame["time"].to_numpy(),
        frame["season"].to_numpy(),
        ~frame["neutral"].to_numpy(),
    )
    lag, breaks = np.abs(t[:, None] - t), np.abs(season[:, None] - season)
    mean, ability, bias = np.zeros(len(t)), 0.0, 0.0
    for team in matches.teams:
        sign = (frame["home"] == team).to_numpy(float) - (frame["away"] == team).to_numpy(float)
        for spell in [[2000, 2001, 2002]] if team[0] == "T" else [[2000], [2001], [2002]]:
            x = sign * np.isin(season, spell)
            slow = p["gamma"] ** lag * p["gamma_break"] ** breaks
            fast = p["gamma_2"] ** lag * p["gamma_2_break"] ** breaks
            prior = p["sigma"] ** 2 * slow + p["sigma_2"] ** 2 * fast
            if x.any() and spell[0] > 2000:
                since = slow[np.flatnonzero(x)[0]]
                mean += x * p["newcomer"] * since
                prior += (p["sigma_newcomer"] ** 2 - p["sigma"] ** 2) * np.outer(since, since)
            ability += np.outer(x, x) * prior
            bias += np.outer(x, x) * p["sigma_shots"] ** 2 * p["gamma_shots"] ** lag
    signal = ability + np.outer(venue, venue) * p["sigma_drift"] ** 2 * p["gamma_drift"] ** lag
    loading, shared = (
        np.array([1, p["shots_loading"]]),
        0.8**0.5 * np.array([1, p["shots_on_result"]]),
    )
    noise = np.outer(shared, shared) + np.diag([0.2, p["shots_noise"] ** 2])
    covariance = np.kron(signal, np.outer(loading, loading)) + np.kron(bias, np.diag([0, 1]))
    covariance += np.kron(np.eye(len(t)), noise)
    mean = np.kron(mean, loading) + np.kron(venue, [p["home"], p["shots_home"]])
    cuts = np.array([-np.inf, -p["draw"], p["draw"], np.inf])
    k = np.sign(frame["home_score"] - frame["away_score"]).to_numpy(int) + 1
    lower, upper = (np.column_stack([cuts[i], frame["shots"]]).ravel() for i in (k, k + 1))
    log_w = model.log_likelihood(matches, p, tilt=False, draws=6).log_weights
    np.testing.assert_allclose(log_w, cholesky_ghk(mean, covariance, lower, upper, 0, 6))


def test_a_shared_bias_matches_a_dense_covariance():
    model, p = VARIANTS["shared-bias"]
    matches = model.simulate(schedule(seasons=1, size=5), p, seed=0)
    frame = matches.played.frame
    t, venue = frame["time"].to_numpy(), ~frame["neutral"].to_numpy()
    home, away = (frame[side].to_numpy(str)[:, None] == matches.teams for side in ("home", "away"))
    x, lag = 1.0 * home - away, np.abs(t[:, None] - t)
    covariance = np.kron(np.eye(len(t)), np.diag([1, p["shots_noise"], p["xg_noise"]]) ** 2)
    for name, loading in (
        ("", [1, p["shots_loading"], p["xg_loading"]]),
        ("_shots", [0, 1, p["xg_bias"]]),
    ):
        process = x @ x.T * p[f"sigma{name}"] ** 2 * p[f"gamma{name}"] ** lag
        covariance += np.kron(process, np.outer(loading, loading))
    mean = np.kron(venue, [p["home"], p["shots_home"], p["xg_home"]])
    cuts = np.array([-np.inf, -p["draw"], p["draw"], np.inf])
    k = np.sign(frame["home_score"] - frame["away_score"]).to_numpy(int) + 1
    lower, upper = (np.column_stack([cuts[i], frame[["shots", "xg"]]]).ravel() for i in (k, k + 1))
    log_w = model.log_likelihood(matches, p, tilt=False, draws=6).log_weights
    np.testing.assert_allclose(log_w, cholesky_ghk(mean, covariance, lower, upper, 0, 6))


def test_lagged_covariates_look_only_backwards():
    from dtm_pymc.models.thurstone.declaration.columns import covariate

    rows = [(1, "A", "B", 3, 1), (2, "B", "C", 0, 2), (3, "A", "B", 5, 0), (4, "A", "C", 9, 9)]
    names = ["round", "home", "away", "home_score", "away_score"]
    frame = dtm.read_matches(pd.DataFrame(rows, columns=names)).frame
    expected = [0, (1 + 2) / 2 - 2, (3 + 1.5) / 2 - 0.5, 4 - (2 + 11 / 6) / 2]
    np.testing.assert_allclose(covariate(frame, frame, dtm.Lagged("scored", 2)), expected)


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
    draws, moments = split.smooth().posterior["ability"], split.abilities()
    assert np.abs((draws.mean(("chain", "draw")) - moments["mean"]) / moments["sd"]).max() < 0.11
    assert np.abs(draws.std(("chain", "draw")) / moments["sd"] - 1).max() < 0.08


def test_departed_teams_free_their_coordinates():
    history = dtm.example("bundesliga")
    assert dtm.model("dynamic", newcomers=True).history(history).design.size <= 20
    assert dtm.model("dynamic").history(history).design.size < 0.75 * len(history.teams)


@pytest.mark.parametrize("link", ["probit", "logit"])
def test_static_pymc_model_has_the_fitted_likelihood(bundesliga, link):
    model = dtm.model("static", link=link)
    fit, graph = model.fit(bundesliga), model.to_pymc(bundesliga)
    home, draw, *abilities = fit.parameters.values()
    point = {graph["home"]: home, graph["draw_margin"]: draw, graph["fixed_ability"]: abilities}
    density = pm.logp(graph["result"], graph.rvs_to_values[graph["result"]]).sum()
    assert density.eval(point, mode="FAST_COMPILE") == pytest.approx(fit.log_likelihood.value)


def test_latent_pymc_model_has_a_gradient(case):
    model, _, matches, _ = case
    graph = model.to_pymc(matches)
    gradient = graph.compile_dlogp(mode="FAST_COMPILE")(graph.initial_point())
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize(
    "headings", ["home_odds draw_odds away_odds", "HomeOdds DrawOdds AwayOdds"]
)
def test_odds_are_read_as_prices_whatever_their_headings(headings):
    from dtm_pymc.models.thurstone.declaration.columns import measurement

    names = ["home", "away", "score", *headings.split()]
    frame = dtm.read_matches(pd.DataFrame([("A", "B", "1-0", 1.9, 3.8, 3.8)], columns=names)).frame
    assert measurement(frame, "odds") == pytest.approx([0.67449 / 2], abs=1e-5)
