from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter
from scipy.stats import cramervonmises

import dtm_pymc as dtm
from dtm_pymc.studies.diagnostics import mixing, series

REFERENCE = Path(__file__).parents[1] / "reference"
CHAINS = pd.read_csv(REFERENCE / "chains.csv")
CODA = pd.read_csv(REFERENCE / "chains_coda.csv", index_col="chain")


def abilities(rng, chains=2, draws=500, memory=0.0, gamma=0.985, teams=20):
    """Stationary draws of 38 correlated rounds a team, shaped (variable, chain, draw)."""
    x = rng.standard_normal((teams, 38, chains, draws))
    x[:, 0] /= np.sqrt(1 - gamma**2)
    x[..., 0] /= np.sqrt(1 - memory**2)
    x = lfilter([1], [1, -memory], lfilter([1], [1, -gamma], x, axis=1), axis=3)
    return np.ascontiguousarray(x.reshape(-1, chains, draws) / x.std())


def tree(x, **groups):
    posterior = xr.Dataset({"a": (("i", "chain", "draw"), x)})
    return xr.DataTree.from_dict({"posterior": posterior} | groups)


@pytest.mark.parametrize("name", CODA.index)
def test_agrees_with_coda(name):
    x, coda = CHAINS[name].to_numpy(), CODA.loc[name]
    density, order = series.spectrum0(x[None])
    assert (density[0], order[0]) == (pytest.approx(coda.spectrum0, rel=1e-9), coda.ar_order)
    assert dtm.geweke(x) == pytest.approx(coda.geweke_z, abs=1e-6)
    test = dtm.heidelberger_welch(x)
    assert test.stationary is bool(coda.stationary)
    assert test.halfwidth_passed is (coda.halfwidth_passed is True)
    assert test.p_value == pytest.approx(coda.p_value, abs=1e-4)
    expected = [coda.start - 1, coda["mean"], coda.halfwidth]
    assert [test.start, test.mean, test.halfwidth] == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_limiting_distribution():
    rng = np.random.default_rng(0)
    for power in (1, 1.005, 1.01, 1.02):
        scipy = cramervonmises(rng.random(100_000) ** power, "uniform")
        ours = series.cramer_von_mises_tail(np.array(scipy.statistic))
        assert ours == pytest.approx(scipy.pvalue, abs=1e-5)
    assert series.cramer_von_mises_tail(np.array([7, 33, 1e6, np.inf])).max() < 1e-12


@pytest.mark.parametrize("n", [100, 333, 2000, 100_000])
@pytest.mark.parametrize("noise", [0, 0.001, 0.02, 0.1])
def test_rejects_drift_of_any_length(n, noise):
    x = np.linspace(0, 1, n) + noise * np.random.default_rng(n).standard_normal(n)
    assert not dtm.heidelberger_welch(x).stationary
    assert abs(dtm.geweke(x)) > 3
    assert not dtm.diagnose(x).passed


@pytest.mark.parametrize(
    ("x", "why"),
    [(np.full(500, 0.1), "constant"), ([1.0, 2, 4], "too short"), ([np.nan, 1] * 50, "not finite")],
)
def test_untestable_chains_get_a_plain_answer(x, why):
    with pytest.warns(UserWarning, match=why):
        assert np.isnan(dtm.geweke(x))
    test = dtm.heidelberger_welch(x)
    assert (test.stationary, test.note) == (False, why)
    assert not dtm.diagnose(x).passed


@pytest.mark.parametrize("bad", [[], "text", xr.DataTree()])
def test_input_without_draws(bad):
    with pytest.raises(dtm.InputError, match="no draws"):
        dtm.geweke(bad)


def test_labelled_input_matches_single_chains():
    x = CHAINS.to_numpy().T[:6].reshape(3, 2, -1)
    z, test = dtm.geweke(tree(x))["a"], dtm.heidelberger_welch(tree(x))
    np.testing.assert_allclose(z.transpose("i", "chain").values.ravel(), CODA.geweke_z[:6])
    assert test.start["a"].sel(i=2, chain=1) == 400
    np.testing.assert_allclose(dtm.geweke(x[0]), CODA.geweke_z[:2])
    assert dtm.geweke(CHAINS)["drift"].item() == pytest.approx(CODA.geweke_z["drift"])


def test_table_agrees_with_arviz():
    import arviz_stats as az

    x = abilities(np.random.default_rng(0), chains=3, draws=401, memory=0.5, teams=1)[:4]
    x[1], x[2, 0] = x[1].round(), 2 * x[2, 0]  # Ties, and a chain of another spread.
    ours, theirs = dtm.diagnose(tree(x)).table, az.summary(tree(x), round_to="none")
    columns = ["mean", "sd", "r_hat", "ess_bulk", "ess_tail", "mcse_mean"]
    np.testing.assert_allclose(ours.loc[theirs.index, columns], theirs[columns], rtol=1e-9)


@pytest.mark.parametrize(("draws", "memory"), [(200, 0.0), (600, 0.5)])
@pytest.mark.slow
def test_760_well_mixed_variables_fail_at_about_the_stated_rate(draws, memory):
    rng = np.random.default_rng(1)
    tests = mixing.independent_tests(mixing.batch_means(abilities(rng, 2, draws, memory)))
    p = [tests * mixing.disagreement(abilities(rng, 2, draws, memory)).min() for _ in range(60)]
    # Binomial limits for 60 runs at levels of 5% and 30%.
    assert np.sum(np.less(p, 0.05)) <= 8
    assert 7 <= np.sum(np.less(p, 0.3)) <= 28


def test_dependence_lowers_the_number_of_tests():
    x = np.random.default_rng(0).standard_normal((10, 2, 2000))
    assert mixing.independent_tests(mixing.batch_means(x.repeat(76, axis=0))) == pytest.approx(
        10, rel=0.3
    )


@pytest.mark.parametrize("fault", ["none", "drift", "shift", "transient", "stuck", "slow", "nan"])
def test_one_bad_variable_among_many_fails(fault):
    rng = np.random.default_rng(2)
    x = abilities(rng, draws=1000, teams=3)
    match fault:
        case "drift":
            x[7] += np.linspace(0, 0.8, 1000)
        case "shift":
            x[7, 0] += 0.35
        case "transient":
            x[7, 1] += 3 * np.exp(-np.arange(1000) / 40)
        case "stuck":
            x[7, 0] = 0
        case "slow":
            x[7] = abilities(rng, draws=1000, memory=0.99, teams=1)[0]
        case "nan":
            x[7, 0, 5] = np.nan
    found = dtm.diagnose(tree(x))
    assert found.passed is (fault == "none")
    assert ("a[7]" in found.verdict) is (fault != "none")
    assert fault in ("none", "nan") or found.table.index[0] == "a[7]"


def test_absent_and_constant_variables_are_set_aside():
    x = np.random.default_rng(0).standard_normal((4, 2, 500))
    x[0], x[1] = np.nan, 1
    draws = tree(x)
    draws["posterior"].coords["i"] = ["gone", "<fixed>", "<b>", "c"]
    found = dtm.diagnose(draws)
    assert found.passed
    assert sorted(found.table.index) == ["a[<b>]", "a[c]"]
    assert "a[<fixed>]" in repr(found)
    assert "<b>" not in found._repr_html_() and "<fixed>" not in found._repr_html_()


@pytest.mark.parametrize(("spread", "passed"), [(0, True), (0.01, True), (0.5, True), (4, False)])
def test_importance_weights_take_part(spread, passed):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2, 2, 500))
    weights = xr.Dataset({"log_weight": ("proposal", spread * rng.standard_normal(2000))})
    found = dtm.diagnose(tree(x, importance=weights))
    assert found.passed is passed
    assert "importance weights" in found.verdict


def test_divergences_fail():
    x = np.random.default_rng(0).standard_normal((2, 2, 500))
    stats = xr.Dataset({"diverging": (("chain", "draw"), x[0] > 2)})
    assert dtm.diagnose(tree(x, sample_stats=stats)).verdict.startswith(
        "The draws fail. The sampler"
    )


def test_a_corrected_chain_is_judged_by_its_own_draws():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2, 2, 500))
    weights = xr.Dataset({"log_weight": ("proposal", 4 * rng.standard_normal(2000))})
    stats = xr.Dataset({"accepted": (("chain", "draw"), x[0] > -1)})
    assert dtm.diagnose(tree(x, importance=weights, sample_stats=stats)).passed
    assert "accepted none" in dtm.diagnose(tree(x, sample_stats=stats & False)).verdict

    x[1, 0, 100:] = 0.15  # Stuck near the median, which effective sizes do not show.
    assert "at most 1.1" in dtm.diagnose(tree(x, importance=weights, sample_stats=stats)).verdict
    x[1, 0, 100:] = 1.0
    verdict = dtm.diagnose(tree(x, importance=weights, sample_stats=stats)).verdict
    assert "are needed. Run again with more draws" in verdict and "at most 1.1" in verdict


@pytest.mark.slow
def test_the_bundled_part_season_passes():
    matches = dtm.example("bundesliga-2005").until("2006-03-01")
    assert dtm.diagnose(dtm.Thurstone().sample(matches)).passed


@pytest.mark.parametrize(("memory", "passed"), [(0.8, True), (0.93, False)])
def test_the_least_of_many_effective_sizes_may_fall_short_by_chance(memory, passed):
    """Every variable has a true effective size of 222, or else of 73."""
    noise = np.random.default_rng(0).standard_normal((400, 2, 1100))
    found = dtm.diagnose(tree(lfilter([1], [1, -memory], noise)[..., 100:]))
    assert found.table["ess_bulk"].min() < 100
    assert found.passed is passed
