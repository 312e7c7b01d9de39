"""Real seasons against independently computed values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm

ABILITIES = pd.read_csv(Path(__file__).parents[2] / "reference/serie_a_abilities.csv", index_col=0)
SERIE_A, VOLLEYBALL = "serie_a_2008.csv", "volleyball/superlega_2017.csv"

FITS = [
    (SERIE_A, "round", dtm.model("dynamic"), [0.3927, 0.3841, 0.3655, 0.9851],
     [0.0628, 0.0367, 0.0813, 0.0196], -378.793),
    (SERIE_A, "round", dtm.model("constant"), [0.3843, 0.3758, 0.3293], None, -379.257),
    (SERIE_A, "round", dtm.model("team-home"), [0.3963, 0.3868, 0.3539, 0.9846, 0.1817],
     [0.0751, 0.0371, 0.0841, 0.0208, 0.1397], -378.511),
    (SERIE_A, "round", dtm.model("static"), [0.3956, 0.3903], None, -356.211),
    (SERIE_A, "date", dtm.Thurstone(), [0.3934, 0.3852, 0.3699, 0.9839],
     [0.0629, 0.0369, 0.0814, 0.0197], -378.681),
    ("bundesliga-2005", "round", dtm.Thurstone(), [0.2742, 0.4759, 0.4047, 0.9820],
     [0.0683, 0.0447, 0.0947, 0.0189], -315.616),
    ("bundesliga-1996", "round", dtm.Thurstone(), [0.3650, 0.3330, 0.2990, 1], None, -307.460),
    (VOLLEYBALL, "round", dtm.Thurstone(), [0.134, 0.875, 1], None, -92.367),
    (VOLLEYBALL, "round", dtm.Thurstone(outcome="sets"), [0.149, 0.460, 0.857, 1], None, -179.318),
]  # fmt: skip


@pytest.mark.parametrize(("data", "time", "model", "estimates", "errors", "value"), FITS)
def test_fits(request, data, time, model, estimates, errors, value):
    if data.endswith(".csv"):
        matches = dtm.read_matches(request.getfixturevalue("real_data") / data, time=time)
    else:
        matches = dtm.example(data, time=time)
    fit = model.fit(matches)
    summary = fit.summary()
    np.testing.assert_allclose(summary["estimate"], estimates, atol=0.003)
    if errors:
        np.testing.assert_allclose(summary["se"], errors, atol=0.003)
    assert fit.log_likelihood.value == pytest.approx(value, abs=0.01)
    assert not fit.penalised


def test_log_likelihood(serie_a):
    parameters = {"home": 0.4, "draw": 0.39, "sigma": 0.37, "gamma": 0.98}
    tilted = dtm.Thurstone().log_likelihood(serie_a, parameters)
    assert tilted.value == pytest.approx(-378.832, abs=0.002)
    assert tilted.ess == pytest.approx(tilted.draws, rel=0.001)
    plain = dtm.Thurstone().log_likelihood(serie_a, parameters, tilt=False)
    assert plain.draws == 2000
    assert abs(plain.value + 378.832) < 3 * plain.se


@pytest.mark.parametrize("name", ["static", "dynamic"])
def test_table_2(serie_a, name):
    ranking = dtm.model(name).fit(serie_a).ranking(average=True)
    expected = ABILITIES.loc[ranking.index, [f"{name}_ability", f"{name}_qse"]]
    np.testing.assert_allclose(ranking[["ability", "qse"]], expected, atol=0.001)
    assert ranking["rank"].tolist() == list(range(1, 21))


@pytest.mark.parametrize(("method", "thin"), [("ghk", 1), ("metropolis", 40)])
@pytest.mark.slow
def test_smoothers_match_the_season_means(serie_a, method, thin):
    import arviz as az

    draws = dtm.Thurstone().fit(serie_a).smooth(method, thin=thin).posterior.to_dataset()
    means = draws.mean("time")
    error = means["ability"].mean(("chain", "draw")).to_series() - ABILITIES["dynamic_ability"]
    assert (error.abs() < 4 * az.mcse(means)["ability"].to_series()).all()
    assert np.sqrt((error**2).mean()) < 0.02


def test_forecasts_of_round_29(serie_a):
    rounds = serie_a.frame["round"]
    fit, fixtures = dtm.Thurstone().fit(serie_a.select(rounds <= 28)), serie_a.select(rounds == 29)
    assert list(fit.parameters.values()) == pytest.approx(
        [0.4054, 0.3975, 0.4257, 0.9577], abs=0.003
    )
    p = fit.forecast(fixtures, plug_in=True)[["p_home", "p_draw", "p_away"]].to_numpy()
    happened = fixtures.frame["outcome"].to_numpy(str)[:, None] == ["home", "draw", "away"]
    assert ((p - happened) ** 2).sum() == pytest.approx(5.198, abs=0.002)


@pytest.mark.slow
def test_bootstrap_of_drift(serie_a):
    test = dtm.bootstrap_test("constant", "dynamic", serie_a, jobs=1)
    assert test.statistic == pytest.approx(0.927, abs=0.005)
    assert 0.12 < test.p_value < 0.23
