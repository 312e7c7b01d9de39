"""The statistics of a backtest."""

import numpy as np
import pandas as pd
import pytest
from comparisons import false_alarms
from scipy.special import expit, logit, softmax
from scipy.stats import ttest_rel

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.studies.scoring import OUTCOMES, score


def scored(outcomes, time, **forecasts):
    shared = pd.DataFrame({"match": range(len(outcomes)), "time": time, "outcome": outcomes})
    tables = [
        shared.assign(model=name).join([pd.DataFrame(p, columns=PROBABILITIES), score(p, outcomes)])
        for name, p in forecasts.items()
    ]
    return dtm.Backtest(pd.concat(tables, ignore_index=True), "round" if np.any(time) else "none")


@pytest.fixture(scope="module")
def study():
    """The truth, its twin, and forecasts that are too bold, too timid, or constant."""
    rng = np.random.default_rng(0)
    logs = rng.normal(0.2, 0.8, (6000, 1)) * [1, 0, -1]
    outcomes = np.array(OUTCOMES)[(logs + rng.gumbel(size=logs.shape)).argmax(axis=1)]
    powers = {"true": 1, "twin": 1, "bold": 2, "timid": 0.5, "flat": 0}
    forecasts = {name: softmax(power * logs, axis=1) for name, power in powers.items()}
    return scored(outcomes, np.arange(6000) // 6, **forecasts)


def test_the_set_keeps_the_best_and_no_others(study):
    found = study.confidence_set("log_loss")
    assert set(found.index[found["included"]]) == {"true", "twin"}
    pairs = study.pairwise()
    assert len(pairs) == 10 and pairs.loc[("twin", "true"), "p_adjusted"] == 1
    pd.testing.assert_series_equal(
        pairs.xs("true", level="other")["se"], study.differences()["se"].iloc[1:]
    )


def test_independent_matches_get_paired_t_tests_and_holms_correction():
    rng = np.random.default_rng(1)
    forecasts = {
        name: rng.dirichlet([a] * 3, 200) for name, a in zip("abc", [4, 8, 30], strict=True)
    }
    outcomes = rng.choice(OUTCOMES, 200)
    pairs = scored(outcomes, 0, **forecasts).pairwise().sort_values("p_value")
    rps = {name: score(p, outcomes)["rps"] for name, p in forecasts.items()}
    p = np.array([ttest_rel(rps[a], rps[b]).pvalue for a, b in pairs.index])
    np.testing.assert_allclose(pairs["p_value"], p)
    np.testing.assert_allclose(pairs["p_adjusted"], np.maximum.accumulate(p * [3, 2, 1]).clip(0, 1))


@pytest.mark.slow
def test_size_among_equal_models_whose_errors_persist():
    rates = false_alarms(np.random.default_rng(0), dates=400, memory=0.6, runs=600)
    assert ((rates > 0.02) & (rates < 0.077)).all()  # 0.077 is three standard errors above 5%


def test_slopes_undo_the_distortion(study):
    slopes = study.calibration_slope()
    truth = pd.Series({"true": 1, "bold": 0.5, "timid": 2})
    assert (
        (slopes["slope"] - truth).abs().dropna() < 3 * slopes["se"][truth.index].sort_index()
    ).all()
    assert slopes.loc["flat"].isna().all() and slopes.loc["true", "se"] < 0.04


def test_without_draws_the_slope_is_that_of_a_logistic_regression():
    """With two distinct forecasts it has a closed form, and so has its standard error."""
    home = np.repeat([0.3, 0.8], 100)
    outcomes = np.repeat(["home", "away"] * 2, [40, 60, 70, 30])
    found = scored(outcomes, 0, m=np.column_stack([home, 0 * home, 1 - home])).calibration_slope()
    run = logit(0.8) - logit(0.3)
    se = np.sqrt(np.sum(1 / np.array([40, 60, 70, 30]))) / run
    assert found["slope"].item() == pytest.approx((logit(0.7) - logit(0.4)) / run, rel=1e-5)
    assert found["se"].item() == pytest.approx(se, rel=0.01)

    sure = expit(np.where(outcomes == "home", 1.0, -1.0))
    separated = scored(outcomes, 0, m=np.column_stack([sure, 0 * sure, 1 - sure]))
    assert separated.calibration_slope().isna().all(axis=None)


def test_the_decomposition_is_murphys_where_forecasts_take_few_values():
    home = np.repeat([0.3, 0.8], 100)
    outcomes = np.repeat(["home", "away"] * 2, [40, 60, 70, 30])
    result = scored(outcomes, 0, m=np.column_stack([home, 0 * home, 1 - home]))
    murphy = np.array([0.1**2, 0.15**2, 0.55 * 0.45])
    np.testing.assert_allclose(result.decomposition().iloc[0, 1:], murphy)
    np.testing.assert_allclose(result.decomposition("brier").iloc[0, 1:], 2 * murphy)


@pytest.mark.parametrize("name", ["rps", "brier", "log_loss"])
def test_a_distortion_costs_reliability_and_not_resolution(study, name):
    parts = study.decomposition(name)
    assert parts["reliability"]["bold"] > 4 * parts["reliability"]["true"] >= 0
    assert parts["resolution"]["timid"] == pytest.approx(parts["resolution"]["true"], rel=0.01)
    assert parts["resolution"]["flat"] == pytest.approx(0, abs=1e-12)
