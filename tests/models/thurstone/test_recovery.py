"""Simulated leagues at a reduced size, and real seasons that once gave absurd intervals."""

import numpy as np
import pytest
import recovery

import dtm_pymc as dtm

VARIANTS = recovery.variants()


def opening(year, rounds):
    history = dtm.example("bundesliga", time="round")
    return history.select((history.frame["season"] == year) & (history.frame["round"] <= rounds))


@pytest.mark.parametrize("name", ["static-logit", "calendar", "difference", "counts", "points"])
@pytest.mark.slow
def test_intervals_cover_the_truth(name):
    table = recovery.summarise(recovery.study(VARIANTS[name], leagues=20))
    assert (table["coverage"] >= 0.95 - 4 * table["mc_error"]).all()
    assert ((table["median"] - table["truth"]).abs() < table["sd"]).all()
    assert not table["unconverged"].any()


@pytest.mark.parametrize(
    ("name", "year", "rounds"),
    [("dynamic", 1994, 2), ("dynamic", 1973, 3), ("constant", 1969, 3), ("team-home", 1966, 2)],
)
def test_a_level_ridge_is_penalised_and_labelled(name, year, rounds):
    fit = dtm.model(name).fit(opening(year, rounds))
    summary = fit.summary()
    assert fit.penalised
    assert "penalised" in " ".join(fit.notes)
    assert summary.loc["draw", "upper"] < 3
    assert summary.loc["home", "se"] < 1
    assert summary.loc["sigma", "upper"] == np.inf


def test_the_home_advantages_spread_along_the_ridge_too():
    matches, model = opening(1966, 17), dtm.model("team-home")
    fit = model.fit(matches)
    far = model.fit(matches, fixed={"sigma": 8.0, "sigma_home": 2.0})
    assert far.maximum > fit.maximum - 1.92
    assert fit.summary().loc["sigma_home", "upper"] == np.inf


@pytest.mark.slow
def test_a_pyramids_gap_lies_inside_its_interval():
    gap = recovery.study(VARIANTS["pyramid"], leagues=10).xs("level_D", level="parameter")
    assert gap["truth"].between(gap["lower"], gap["upper"]).sum() >= 8
    assert gap["estimate"].median() < -0.8
