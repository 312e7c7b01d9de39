"""Files written in each released format keep opening, and give the forecasts that they gave."""

from pathlib import Path

import pandas as pd
import pytest

import dtm_pymc as dtm

SAVED = Path(__file__).with_name("saved")
EXPECTED = pd.read_csv(SAVED / "forecasts.csv")


@pytest.mark.parametrize(("name", "expected"), list(EXPECTED.groupby("file")))
def test_released_files_open(name, expected):
    fit = dtm.load(SAVED / name)
    forecasts = fit.forecast(expected[["home", "away"]])[["p_home", "p_draw", "p_away"]]
    assert forecasts.to_numpy() == pytest.approx(expected[forecasts.columns].to_numpy(), abs=1e-4)
    assert len(fit.summary())


def test_a_released_backtest_opens_and_gains_the_new_tests():
    result = dtm.load(SAVED / "1-backtest.nc")
    assert result.scores["rps"].round(4).to_dict() == {"elo": 0.2166, "rates": 0.2191}
    assert result.confidence_set()["included"].all()
