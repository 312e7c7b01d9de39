"""Files written in each released format keep opening, and give the forecasts that they gave."""

from pathlib import Path

import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES

SAVED = Path(__file__).with_name("saved")
EXPECTED = pd.read_csv(SAVED / "forecasts.csv")
ESTIMATES = pd.read_csv(SAVED / "estimates.csv", index_col="parameter")


@pytest.mark.parametrize(("name", "expected"), list(EXPECTED.groupby("file")))
def test_released_files_open(name, expected):
    fit = dtm.load(SAVED / name)
    fixtures = expected.drop(columns=[*PROBABILITIES, "file"]).dropna(axis=1)
    forecasts = fit.forecast(fixtures)[PROBABILITIES]
    assert forecasts.to_numpy() == pytest.approx(expected[forecasts.columns].to_numpy(), abs=1e-4)
    assert len(fit.summary())


@pytest.mark.parametrize(("name", "expected"), list(ESTIMATES.groupby("file")))
def test_they_keep_their_estimates_through_another_save(name, expected, tmp_path):
    dtm.load(SAVED / name).save(tmp_path / name)
    found = dtm.load(tmp_path / name).summary()[["estimate", "se"]]
    assert found.index.tolist() == expected.index.tolist()
    if "sigma_drift" in found.index:  # format 1 showed the long-run home advantage
        found = found.drop("home")
    expected = expected.loc[found.index, found.columns]
    unmeasured = found.index.str.startswith("gamma_") & found["se"].isna()  # and so given no error
    expected.loc[unmeasured, "se"] = float("nan")
    pd.testing.assert_frame_equal(found, expected, atol=1e-4)


def test_a_released_backtest_opens_and_gains_the_new_tests():
    result = dtm.load(SAVED / "1-backtest.nc")
    assert result.scores["rps"].round(4).to_dict() == {"elo": 0.2166, "rates": 0.2191}
    assert result.confidence_set()["included"].all()
