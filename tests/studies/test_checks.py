from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.matches.sides import swapped
from dtm_pymc.studies.drift import drift, with_breaks


def test_the_statistics_on_a_case_worked_by_hand():
    frame = pd.DataFrame({"round": [1, 2, 3, 4], "home": list("ABAB"), "away": list("BABA")})
    frame = frame.assign(home_score=[1, 0, 0, 1], away_score=[0, 1, 0, 0])  # A: 1, 1, 0, -1
    observed = dtm.predictive_check(dtm.Rates().fit(frame)).observed
    streaks = (0.75 * 0.75 - 0.75 * 0.25 + 0.25 * 1.25) / 3
    assert list(observed) == pytest.approx([0.5, 0.25, 0.25, streaks])


def test_a_model_without_abilities_fails_where_one_with_them_passes(bundesliga):
    good = dtm.Thurstone().fit(bundesliga), dtm.Thurstone().sample(bundesliga, draws=100)
    for fit in good:
        assert (dtm.predictive_check(fit).table["p_value"] > 0.05).all()
    p_value = dtm.predictive_check(dtm.Rates().fit(bundesliga)).table["p_value"]
    assert p_value["Spread of teams"] < 0.05 < p_value["Draws"]


def test_constant_abilities_fail_on_streaks():
    values = {"home": 0.3, "draw": 0.3, "sigma": 1.5, "gamma": 0.85}
    matches = dtm.Thurstone().simulate(dtm.round_robin(16), values)
    check = dtm.predictive_check(dtm.model("constant").fit(matches), replicates=100)
    assert check.table.loc["Streaks", "p_value"] < 0.05


@pytest.mark.parametrize("name", ["dynamic", "elo"])
def test_held_out_forecasts_know_nothing_of_their_own_or_later_results(bundesliga, name):
    frame = bundesliga.frame.copy()
    frame.loc[frame["round"] >= 30, ["outcome", "home_score", "away_score"]] = "away", 0, 1
    real, altered = (
        dtm.held_out(dtm.model(name).fit(matches)).forecasts.query("model == 'model'")
        for matches in (bundesliga, replace(bundesliga, frame=frame))
    )
    same = np.isclose(real["p_home"], altered["p_home"], atol=2e-3)
    assert len(real) == 153
    assert same[real["round"] <= 30].all()
    assert not same[real["round"] > 30].all()


def test_no_check_depends_on_which_side_is_first_on_neutral_ground(bundesliga):
    frame = bundesliga.frame.assign(neutral=True)
    winner_first = swapped(frame, (frame["outcome"] == "away").to_numpy())
    fits = [dtm.Elo().fit(replace(bundesliga, frame=f)) for f in (frame, winner_first)]
    pd.testing.assert_series_equal(*(dtm.predictive_check(fit).observed for fit in fits))
    tables = [dtm.held_out(fit).calibration(5).query("model == 'model'") for fit in fits]
    pd.testing.assert_frame_equal(*tables, atol=1e-4)


def test_records_are_not_compared_where_winners_play_on():
    rng, rows = np.random.default_rng(0), []
    for week in range(30):
        left = rng.choice(200, 32, replace=False)
        while len(left) > 1:
            rows += [(week, f"P{a}", f"P{b}") for a, b in left.reshape(-1, 2)]
            left = left[::2]
    fit = dtm.Elo().fit(pd.DataFrame(rows, columns=["round", "winner", "loser"]))
    check = dtm.predictive_check(fit)
    assert check.observed.empty
    assert "knockouts" in check.method


def test_too_few_results_cannot_be_held_out(bundesliga):
    with pytest.raises(dtm.InputError, match="at least 40"):
        dtm.held_out(dtm.Elo().fit(bundesliga.select(range(20))))


def test_a_half_life_counts_the_breaks_between_seasons():
    model = dtm.model("dynamic", season_break=True)
    known = {"home": 0.3, "sigma": 0.5, "gamma": 0.8**0.1, "gamma_break": 0.625}
    season = dtm.round_robin(6).frame[["round", "home", "away"]]  # ten rounds, which halve a lead
    schedule = pd.concat(season.assign(season=year) for year in (2001, 2002, 2003))
    fit = model.fit(model.simulate(schedule, known), fixed=known)
    life = drift(with_breaks(fit, "gamma", fit.summary()))
    assert life == pytest.approx((10, np.nan, np.nan), nan_ok=True)


def test_half_lives():
    summary = pd.DataFrame({"estimate": 0.5**0.1, "se": 0.1, "lower": 0.5, "upper": 1.0}, ["gamma"])
    assert drift(summary.iloc[0]) == pytest.approx((10, 1, np.inf))
