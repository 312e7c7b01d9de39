"""The shortcuts: counts, pooling, separate blocks and closed forms. None may change an answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import eye_array
from scipy.special import ndtr
from variants import BASE, VARIANTS, league, plain, schedule

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.thurstone.engines import Factorised, Joint, Pooled
from dtm_pymc.models.thurstone.engines.chains import Chains
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate

STILL = {"home": 0.3, "draw": 0.4, "sigma": 0.6}
PAIRS = pd.DataFrame(
    {"home": ["T00", "T01"], "away": ["T02", "T00"], "surface": "clay", "best_of": 5}
)
COLUMNS = ["home", "away", "home_score", "away_score", "neutral", "surface", "best_of"]


def results(size=6, **options):
    truth = STILL | options.pop("truth", {})
    return plain(abilities="constant", **options).simulate(schedule(size=size), truth, seed=1).frame


def counted(frame, most):
    """The rows with counts, and the same written out."""
    count = np.random.default_rng(0).integers(1, most, len(frame))
    return frame.assign(count=count), frame.loc[frame.index.repeat(count)].reset_index(drop=True)


def answers(fit):
    return [
        fit.log_likelihood.value,
        *fit.summary(profile=False).to_numpy().ravel(),
        *fit.ranking().sort_index()[["ability", "qse"]].to_numpy().ravel(),
        *fit.forecast(PAIRS)[PROBABILITIES].to_numpy().ravel(),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "timed", "method", "most", "engine"),
    [
        ({}, True, "ghk", 4, "ghk"),
        ({}, True, "factorised", 4, "factorised"),
        ({"abilities": "constant"}, False, "ghk", 4, "ghk"),
        ({"abilities": "constant"}, False, "factorised", 4, "factorised"),
        ({"abilities": "constant", "context": "surface"}, False, "auto", 400, "pooled"),
        ({"abilities": "static", "scale": "best_of"}, False, "auto", 9, "ghk"),
        ({"abilities": "static"}, True, "auto", 4, "ghk"),
        ({"abilities": "static", "link": "logit"}, False, "auto", 9, "logit"),
    ],
)
def test_a_row_with_a_count_is_that_many_rows(options, timed, method, most, engine):
    frame = results()[COLUMNS + ["season", "round"] * timed]
    short, long = (plain(**options).fit(x, method=method) for x in counted(frame, most))
    assert short.method == long.method == engine
    np.testing.assert_allclose(answers(short), answers(long), atol=1e-6)


@pytest.mark.parametrize("link", ["probit", "logit"])
def test_tallying_untimed_results_changes_nothing(link):
    """A clock stops the tallying, and means nothing to static abilities."""
    frame, model = counted(results(), 5)[1], plain(abilities="static", link=link, scale="best_of")
    tallied, timed = model.fit(frame[COLUMNS]), model.fit(frame[COLUMNS].assign(round=1))
    np.testing.assert_allclose(answers(tallied), answers(timed), atol=1e-3)


@pytest.mark.parametrize(
    ("options", "truth"),
    [({}, {}), ({"context": "surface"}, {"sigma_surface": 0.4}),
     ({"scale": "best_of", "team_home": True}, {"noise_5": 0.6, "sigma_home": 0.3})],
)  # fmt: skip
def test_pooled_counts_give_the_joint_engines_value_and_gradient(options, truth):
    model, found = plain(abilities="constant", **options), []
    matches = dtm.read_matches(counted(results(truth=truth, **options)[COLUMNS], 5)[0])
    for engine in Pooled, Joint:
        history = model.history(matches, tally=engine.counts)
        u = history.space.working(history.space.read(STILL | truth, complete=True))
        likelihood = Approximate(engine(history.design), history.space)
        likelihood.sites = likelihood.solve(likelihood.problem(u), 1e-9).sites
        found.append(np.hstack(likelihood(u)))
    np.testing.assert_allclose(*found, atol=1e-5)


def test_a_fast_time_scale_of_goals_is_not_factorised_by_competitor(bundesliga):
    """It would pass for luck that the two sides' goals share, and raise a false maximum."""
    model = dtm.model("football", time_scales=2)
    split, joint = (model.fit(bundesliga, method=x) for x in ("factorised", "ghk"))
    assert split.log_likelihood.value == pytest.approx(joint.log_likelihood.value, abs=0.01)
    pd.testing.assert_frame_equal(*(x.forecast(bundesliga) for x in (split, joint)), atol=1e-3)


@pytest.mark.slow
def test_a_pooled_fit_answers_as_the_joint_one(tmp_path):
    model = plain(abilities="constant", context="surface")
    frame = results(40, context="surface", truth={"sigma_surface": 0.4})[COLUMNS].head(1000)
    pooled, joint = model.fit(frame), model.fit(frame, method="ghk")
    assert pooled.method == "pooled"
    np.testing.assert_allclose(answers(pooled)[0], answers(joint)[0], atol=0.05)
    np.testing.assert_allclose(answers(pooled)[1:], answers(joint)[1:], atol=3e-3)
    more = frame.head(30).rename(columns={"home": "away", "away": "home"})
    pooled.update(more).save(tmp_path / "fit.nc")
    rankings = (
        x.ranking(context="clay") for x in (dtm.load(tmp_path / "fit.nc"), joint.update(more))
    )
    np.testing.assert_allclose(*(x.sort_index()[["ability", "qse"]] for x in rankings), atol=3e-3)
    draws, moments = pooled.smooth(draws=500).posterior["ability"], pooled.abilities()
    assert np.abs((draws.mean(("chain", "draw")) - moments["mean"]) / moments["sd"]).max() < 0.15


@pytest.mark.parametrize(
    "options",
    [{}, {"link": "logit", "scale": "best_of"}, {"outcome": "margin", "cap": 2, "scale": "best_of"},
     {"outcome": "difference", "covariates": "rest"}],
)  # fmt: skip
def test_a_static_models_covariance_inverts_its_likelihoods_curvature(options):
    matches = plain(outcome="margin", cap=2).simulate(schedule(size=6), BASE | {"width_1": 0.7})
    fit = plain(abilities="static", **options).fit(matches)
    covariance, theta = fit.covariance().to_numpy(), pd.Series(fit.parameters)
    assert not fit.penalised
    for direction in np.random.default_rng(0).normal(size=(4, len(theta))):
        step = 0.01 * covariance @ direction
        up, here, down = (
            fit.model.log_likelihood(matches, dict(theta + k * step)).value for k in (1, 0, -1)
        )
        assert 2 * here - up - down == pytest.approx(0.01 * direction @ step, rel=2e-3)


@pytest.mark.parametrize("method", ["ghk", "factorised"])
def test_leagues_that_never_meet_are_solved_apart(method):
    model, p = VARIANTS["context"]
    one, other = (
        model.simulate(schedule(size=5), p, seed=seed).frame[[*COLUMNS, "season", "round"]]
        for seed in (1, 2)
    )
    other = other.assign(home="x" + other["home"], away="x" + other["away"])
    both = pd.concat([one, other], ignore_index=True)
    *apart, together = (model.fit(x, fixed=p, method=method) for x in (one, other, both))
    assert together._history.design.size == apart[0]._history.design.size
    total = sum(fit.log_likelihood.value for fit in apart)
    assert together.log_likelihood.value == pytest.approx(total, abs=0.01)
    for fit, prefix in zip(apart, ["", "x"], strict=True):
        pairs = PAIRS.assign(home=prefix + PAIRS["home"], away=prefix + PAIRS["away"])
        pd.testing.assert_frame_equal(together.forecast(pairs), fit.forecast(pairs), atol=1e-4)

    # A fixture joins the two, whose abilities are still independent.
    across = together.forecast(PAIRS.head(1).assign(away="xT02", neutral=True, round=10))
    home, away = (
        fit.abilities([team], context="clay").isel(team=0, time=-1)
        for fit, team in zip(apart, ["T00", "xT02"], strict=True)
    )
    z = (home["mean"] - away["mean"] - p["draw"]) / np.sqrt(1 + home["sd"] ** 2 + away["sd"] ** 2)
    assert across["p_home"][0] == pytest.approx(ndtr(float(z)), abs=1e-4)


def test_factorising_loses_nothing_by_splitting_an_ability_into_two_like_paths():
    """Two paths with one correlation add up to a single path, if they are kept together."""
    matches, fixtures = league("dynamic", 6), PAIRS.assign(round=14)
    halves = {"sigma": 0.3, "sigma_2": 0.4, "gamma_2": BASE["gamma"]}
    whole = plain().fit(matches, fixed=BASE, method="factorised")
    split = plain(time_scales=2).fit(matches, fixed=BASE | halves, method="factorised")
    assert split.log_likelihood.value == pytest.approx(whole.log_likelihood.value, abs=1e-4)
    pd.testing.assert_frame_equal(split.ranking(), whole.ranking(), atol=1e-4)
    pd.testing.assert_frame_equal(split.forecast(fixtures), whole.forecast(fixtures), atol=1e-4)


def test_factorised_errors_hold_where_news_spreads_slowly(real_data):
    """Tiers are linked by a few teams a year, so their levels take many sweeps to settle."""
    matches = dtm.read_matches(real_data / "engsoccerdata/germany.csv")
    matches = matches.select(matches.frame["season"].between(1974, 1985))
    joint, factorised = (
        dtm.Thurstone()
        .fit(matches, method=method)
        .summary(profile=False)["se"]
        .filter(like="level")
        for method in ("ghk", "factorised")
    )
    assert len(joint) == 3
    np.testing.assert_allclose(factorised, joint, rtol=0.1)


def test_two_sweeps_give_the_moments_of_the_sorted_chains():
    model, p = VARIANTS["dynamic"]
    history = model.history(league("dynamic", 6))
    engine, design = Factorised(history.design), history.design
    problem = design.problem(design.values(history.space.read(p, complete=True)))
    gaussian = engine.gaussian(problem, engine.solve(problem, engine.blank(), 1e-3, False).sites)
    rows = np.arange(design.length)
    np.testing.assert_allclose(gaussian.moments(rows), Chains.moments(gaussian, rows))
    one = 2 * eye_array(design.length, format="csr")[[5]]
    np.testing.assert_allclose(gaussian.spread(one), Chains.spread(gaussian, one))
