"""Each variant's likelihood, forecasts and rankings against its dense twin."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from dense import cholesky_ghk
from scipy.stats import multivariate_normal, norm
from twin import Twin, W, conditioned, posterior, propagate
from variants import VARIANTS, league

from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.thurstone.engines import Bundled, Factorised, Joint
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate
from dtm_pymc.models.thurstone.predict.adjustment import Adjustment

SIZE = 5
every_variant = pytest.mark.parametrize("name", VARIANTS)


@cache
def held_out(name):
    """A fit at the true parameters to all but the last round, and that round without results."""
    (model, p), matches = VARIANTS[name], league(name, SIZE).played
    last = matches.frame["time"] == matches.frame["time"].max()
    fit, fixtures = model.fit(matches.select(~last), fixed=p), matches.select(last)
    fit._adjustment = Adjustment(ties=0.5 * fit.gives_scores)
    frame = matches.frame.assign(outcome=matches.frame["outcome"].mask(last))
    twin = Twin(model, p, frame)
    return fit, fixtures, twin, np.flatnonzero(last) * twin.width, *posterior(twin)


def with_ties(chances, level, factor):
    chances = chances * np.where(level, factor, 1)
    return chances / chances.sum()


def rectangles(mean, covariance, cuts):
    ends = np.r_[-30, cuts, 30]
    grid = np.stack(np.meshgrid(ends, ends, indexing="ij"), axis=-1)
    return np.diff(np.diff(multivariate_normal(mean, covariance).cdf(grid), axis=0), axis=1)


@every_variant
def test_plain_ghk_is_the_twins_draw_for_draw(name):
    (model, p), matches = VARIANTS[name], league(name, SIZE)
    log_w = model.log_likelihood(matches, p, tilt=False, draws=6).log_weights
    twin = Twin(model, p, matches.played.frame)
    np.testing.assert_allclose(log_w, cholesky_ghk(*twin.observed(), 0, 6))


@every_variant
@pytest.mark.parametrize("engine", [Joint, Factorised, Bundled])
def test_the_gradient_is_the_likelihoods_slope(name, engine):
    model, p = VARIANTS[name]
    history = model.history(league(name, SIZE))
    space, solver = history.space, engine(history.design)
    likelihood, u = Approximate(solver, space), space.working(space.read(p, complete=True))
    likelihood.sites = likelihood.solve(likelihood.problem(u), 1e-9).sites

    def value(u):
        return likelihood.solve(likelihood.problem(u), 1e-8).value

    slopes = [(value(u + h) - value(u - h)) / 2e-5 for h in 1e-5 * np.eye(len(u))]
    np.testing.assert_allclose(likelihood(u)[1], slopes, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("name", [name for name in VARIANTS if "goals" not in name])
def test_forecasts_are_the_twins(name):
    fit, fixtures, twin, rows, mean, covariance = held_out(name)
    found, sd = fit.forecast(fixtures), np.sqrt(np.abs(np.diag(covariance)))
    draw = twin.p.get("draw", 0.0)
    home, away = norm.sf(draw, mean[rows], sd[rows]), norm.cdf(-draw, mean[rows], sd[rows])
    np.testing.assert_allclose(found[PROBABILITIES].T, [home, 1 - home - away, away], atol=1e-4)
    for column, own in {"": rows, "total_": rows + 1}.items():
        if f"{column}mean" in found:
            np.testing.assert_allclose(found[f"{column}mean"], mean[own], atol=1e-6)
            np.testing.assert_allclose(found[f"{column}sd"], sd[own], atol=1e-6)
    if name == "margin":
        by_two = np.diff(norm.cdf(twin.cuts[-1, -2:, None], mean[rows], sd[rows]), axis=0)[0]
        np.testing.assert_allclose(found["p_home_by_2"], by_two, atol=1e-4)


@pytest.mark.parametrize("name", ["goals", "goals-shots"])
def test_scorelines_are_bivariate_normal_rectangles(name):
    fit, fixtures, twin, rows, mean, covariance = held_out(name)
    found, forecast = fit.forecast_scores(fixtures).to_numpy(), fit.forecast(fixtures)
    assert fit.tie_factor != 1
    for i, own in enumerate(rows[:, None] + [0, 1]):
        table = rectangles(mean[own], covariance[np.ix_(own, own)], twin.cuts[0])
        table = with_ties(table, np.eye(13), fit.tie_factor)
        np.testing.assert_allclose(found[i], table, atol=1e-4)
        results = [np.tril(table, -1).sum(), np.trace(table), np.triu(table, 1).sum()]
        np.testing.assert_allclose(forecast[PROBABILITIES].iloc[i], results, atol=1e-4)
        goals = [found[i].sum(axis) @ np.arange(13) for axis in (1, 0)]
        np.testing.assert_allclose(forecast[["home_goals", "away_goals"]].iloc[i], goals)


def test_margins_and_totals_of_points_are_rounded_normals():
    fit, fixtures, _, rows, mean, covariance = held_out("points")
    sd = np.sqrt(np.abs(np.diag(covariance)))
    margins, totals = fit.forecast_margins(fixtures), fit.forecast_totals(fixtures)
    for table, own, line in (margins, rows, 7), (totals, rows + 1, 205):
        over = table.loc[:, table.columns > line].sum(axis=1)
        np.testing.assert_allclose(over, norm.sf(line + 0.5, mean[own], sd[own]), atol=1e-6)
    assert not margins[0].any()


@pytest.mark.parametrize(
    ("name", "context"),
    [("everything", None), ("categories", None), ("line-ups", None), ("divisions", None),
     ("context", None), ("context", "clay"), ("games", "grass"), ("goals", None)],
)  # fmt: skip
def test_an_ability_is_the_lead_over_nobody_on_neutral_ground(name, context):
    (model, p), matches = VARIANTS[name], league(name, SIZE).played
    fit, frame = model.fit(matches, fixed=p), matches.frame
    ranking, now = fit.ranking(context=context), frame.iloc[-1]
    alone = pd.DataFrame({"home": ranking.index, "away": "", "neutral": True, "kind": "usual"})
    alone = alone.assign(time=now["time"], season=now["season"], surface=context)
    if name == "divisions":
        alone["competition"] = alone["home"].map(frame.groupby("home")["competition"].last())
    twin = Twin(model, p, pd.concat([frame, alone]))
    mean, covariance = posterior(twin)
    covariance = covariance - twin.luck - np.diag(twin.noise**2)
    read = np.eye(len(mean))[len(frame) * twin.width :: twin.width]
    if name == "goals":
        scored, conceded = read, np.roll(read, 1, axis=1)
        for column, expected in ("attack", scored @ mean), ("defence", -conceded @ mean):
            assert np.ptp(ranking[column] - expected) < 1e-4  # but for the league's level
        read = W * (scored - conceded)
    np.testing.assert_allclose(ranking["ability"], read @ mean, atol=1e-4)

    paths = fit.abilities(ranking.index.tolist(), context=context).isel(time=-1)
    spread = read @ covariance @ read.T
    np.testing.assert_allclose(paths["sd"].sel(team=ranking.index), np.diag(spread) ** 0.5, 1e-3)
    gap = np.eye(len(read))[0] - np.eye(len(read))[1]
    chance = norm.cdf(gap @ read @ mean / np.sqrt(gap @ spread @ gap))
    assert fit.stronger(*ranking.index[:2], context=context) == pytest.approx(chance, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["everything", "goals-shots", "points"])
def test_the_pointwise_likelihood_leaves_out_the_whole_match(name):
    """Its term is the chance of the win, draw or loss, given no row of that match."""
    import xarray as xr

    (model, p), matches = VARIANTS[name], league(name, SIZE).played
    draws = xr.Dataset(coords={"chain": [0], "draw": [0, 1]})
    result = model.posterior(matches, draws, fixed=p)
    found = np.exp(result.idata["log_likelihood/result"].to_numpy()[0, 0])
    twin = Twin(model, p, matches.frame)
    seen, (values, variances) = np.flatnonzero(twin.seen), propagate(*twin.observed())
    for k in range(0, len(matches), 7):
        rest, own = seen // twin.width != k, k * twin.width + np.arange(2)
        mean, covariance = conditioned(
            twin.mean, twin.covariance, seen[rest], values[rest], variances[rest]
        )
        if model.outcome == "goals":
            table = rectangles(mean[own], covariance[np.ix_(own, own)], twin.cuts[0])
            table = with_ties(table, np.eye(13), result.tie_factor)
            chances = np.triu(table, 1).sum(), np.trace(table), np.tril(table, -1).sum()
        else:
            ends = [-np.inf, -p.get("draw", 0), p.get("draw", 0), np.inf]
            chances = np.diff(norm.cdf(ends, mean[own[0]], covariance[own[0], own[0]] ** 0.5))
        happened = ["away", "draw", "home"].index(matches.frame["outcome"].iloc[k])
        assert found[k] == pytest.approx(chances[happened], abs=2e-3)
