"""What constant rates, Elo and the Markov random field must all do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES

BRIEF = {"restarts": 1, "iterations": 10}
OPTIONS = {"rates": {}, "elo": {}, "mrf": BRIEF, "mrf-extended": BRIEF}


@pytest.fixture(scope="module", params=OPTIONS)
def model(request):
    return dtm.model(request.param, **OPTIONS[request.param])


@pytest.fixture(scope="module")
def season(bundesliga):
    return bundesliga.frame[["round", "home", "away", "home_score", "away_score"]]


@pytest.fixture(scope="module")
def fit(model, season):
    return model.fit(season.query("round <= 28"))


@pytest.fixture(scope="module")
def later(season):
    return season.query("round > 28").sample(frac=1, random_state=0).reset_index(drop=True)


def chances(forecast):
    return forecast[PROBABILITIES].to_numpy()


def results(*rows):
    return pd.DataFrame(rows, columns=["round", "home", "away", "home_score", "away_score"])


def test_rates_are_the_observed_shares(season):
    shares = np.sign(season["away_score"] - season["home_score"]).value_counts(normalize=True)
    forecast = dtm.Rates().fit(season).forecast(season.head(1))
    assert_allclose(chances(forecast)[0], shares.sort_index())


def test_forecasts_keep_the_callers_order(fit, later):
    forecast = fit.forecast(later)
    assert list(forecast["home"]) == list(later["home"])
    assert_allclose(chances(forecast).sum(axis=1), 1)
    assert_allclose(chances(fit.forecast(later[7:8])), chances(forecast)[7:8])


def test_shuffled_rows_give_the_same_fit(fit, season):
    shuffled = fit.model.fit(season.query("round <= 28").sample(frac=1, random_state=1))
    assert_frame_equal(shuffled.ranking(), fit.ranking(), check_exact=True)
    assert_frame_equal(shuffled.summary(), fit.summary(), check_exact=True)


def test_a_walk_is_forecasts_and_updates_in_turn(fit, later):
    later = fit.matches.align(later.replace(later["home"][0], "Newcomer"))
    assert_allclose(chances(fit.walk(later)), chances(dtm.Fit.walk(fit, later)), atol=1e-3)


def test_no_forecast_sees_its_own_round_or_a_later_one(fit, later):
    altered = later.assign(away_score=later["away_score"].mask(later["round"] >= 31, 6))
    before, after = (chances(fit.walk(fit.matches.align(rows))) for rows in (later, altered))
    moved = (before != after).any(axis=1)
    assert not moved[later["round"] <= 31].any()
    assert moved.any() != isinstance(fit.model, dtm.Rates)


def test_simulated_results_have_the_forecast_probabilities(fit, later):
    signs = np.sign(fit.simulate(later[:8], draws=20_000))
    shares = np.transpose([(signs == sign).mean(axis=0) for sign in (1, 0, -1)])
    assert_allclose(shares, chances(fit.forecast(later[:8])), atol=0.015)


def test_a_saved_fit_forecasts_the_same(fit, later, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = dtm.load(tmp_path / "fit.nc")
    assert loaded.model == fit.model
    assert_frame_equal(loaded.forecast(later), fit.forecast(later))
    assert_frame_equal(loaded.summary(), fit.summary())


def test_rankings_agree_with_abilities(fit):
    paths = fit.abilities()["mean"].to_pandas()
    for ranking, expected in [
        (fit.ranking(), paths[28]),
        (fit.ranking(at=9), paths[9]),
        (fit.ranking(average=True), paths.mean(axis=1)),
    ]:
        assert_allclose(ranking["ability"], expected[ranking.index], atol=1e-12)
        assert ranking["ability"].is_monotonic_decreasing


def test_a_ranking_of_chosen_teams(model):
    rows = results((1, "A", "B", 1, 1), (2, "A", "C", 2, 0)).assign(season=[2001, 2002])
    fit = model.fit(rows)
    everyone = fit.ranking(teams="all")
    assert (sorted(fit.ranking().index), sorted(everyone.index)) == (["A", "C"], ["A", "B", "C"])
    chosen = fit.ranking(teams=["C", "B"])
    assert_allclose(chosen["ability"], everyone["ability"][chosen.index])
    assert (len(chosen), chosen["rank"].min()) == (2, 1)
    with pytest.raises(dtm.InputError, match="Unknown team"):
        fit.ranking(teams=["Z"])


@pytest.mark.parametrize("clock", [["round"], []])
def test_a_count_is_that_many_rows(model, season, clock):
    table = season.head(60)[[*clock, "home", "away", "home_score", "away_score"]]
    count = np.arange(60) % 3 + 1
    counted = model.fit(dtm.read_matches(table.assign(n=count), columns={"count": "n"}))
    repeated = model.fit(table.loc[table.index.repeat(count)])
    assert_frame_equal(counted.summary(), repeated.summary())
    assert_frame_equal(counted.ranking(), repeated.ranking())


def test_text_is_not_taken_for_a_flag(fit, later):
    for call in (
        lambda: fit.ranking(average="no"),
        lambda: fit.abilities(filtered="no"),
        lambda: fit.forecast(later, newcomers="no"),
        lambda: replace(fit.model, draws="no"),
        lambda: dtm.MarkovField(tied="no"),
    ):
        with pytest.raises(dtm.InputError, match=r"True.*not 'no'"):
            call()


def test_the_fields_simulated_scores_have_the_forecast_probabilities(season, later):
    fit = dtm.model("mrf-extended", **BRIEF).fit(season)
    scores, expected = fit.simulate_scores(later[:1], draws=40_000), fit.forecast_scores(later[:1])
    shares = np.zeros(expected.shape[1:])
    np.add.at(shares, tuple(scores[:, 0].T), 1 / 40_000)
    assert_allclose(shares, expected[0], atol=0.006)


def test_an_unknown_team_is_an_error_unless_it_is_a_newcomer(fit):
    fixture = pd.DataFrame({"home": ["Bayern Munchen"], "away": fit.matches.teams[0]})
    with pytest.raises(dtm.InputError, match="nearest names are Bayern"):
        fit.forecast(fixture)
    assert chances(fit.forecast(fixture, newcomers=True)).min() > 0.05


def test_swapping_sides_at_a_neutral_venue_mirrors_the_forecast(fit, later):
    neutral = later.assign(neutral=True)
    swapped = neutral.rename(columns={"home": "away", "away": "home"})
    assert_allclose(chances(fit.forecast(neutral)), chances(fit.forecast(swapped))[:, ::-1])


def test_neutral_venues_teach_no_home_advantage(model, season, later):
    fit = model.fit(season.assign(neutral=True))
    assert "home" not in fit.summary().index
    at_home, neutral = (chances(fit.forecast(later.assign(neutral=n))) for n in (False, True))
    assert_allclose(at_home, neutral, atol=1e-4)


def test_draws_can_be_declared(model, season, later):
    decided = season.query("home_score != away_score")
    guessed = model.fit(decided)
    assert "draws=True" in guessed.notes[0]
    assert (guessed.forecast(later)["p_draw"] == 0).all()
    assert guessed.simulate(later, draws=50).all()
    assert (replace(model, draws=True).fit(decided).forecast(later)["p_draw"] > 0).all()
    with pytest.raises(dtm.InputError, match="draws=False"):
        replace(model, draws=False).fit(season)


@pytest.mark.parametrize(
    "rows",
    [
        [(1, "A", "B", 1, 0)],
        [(week, "A", "B", 0, 0) for week in range(1, 30)],
        [(week, "A", "B", 3, 0) for week in range(1, 30)],
        [(1, "A", "B", 2, 0), (1, "C", "A", 1, 1), (400, "B", "C", 0, 1)],
    ],
    ids=["one match", "only draws", "only wins", "twice in a day, then a long rest"],
)
def test_thin_evidence_leaves_every_outcome_possible(model, rows):
    fit = replace(model, draws=True).fit(results(*rows))
    assert chances(fit.forecast(pd.DataFrame({"home": ["A"], "away": ["B"]}))).min() > 0
    assert np.isfinite(fit.ranking()["ability"]).all()
    assert np.isfinite(fit.summary()["estimate"]).all()


@pytest.mark.parametrize("name", ["elo", "mrf"])
def test_groups_that_never_meet_are_listed(name):
    apart = results((1, "A", "B", 1, 1), (1, "C", "D", 2, 0))
    assert "2 groups never meet" in dtm.model(name, **OPTIONS[name]).fit(apart).notes[0]


def test_abilities_are_missing_in_seasons_away(model):
    rows = results((1, "A", "B", 1, 1), (2, "A", "C", 2, 0)).assign(season=[2001, 2002])
    paths = model.fit(rows).abilities()["mean"]
    assert paths.isnull().values.tolist() == [[False, False], [False, True], [True, False]]


@pytest.mark.slow
def test_the_premier_league_protocol_reaches_its_marks(real_data):
    files = [real_data / "football-data" / "E0" / f"{year}.csv" for year in range(1993, 2012)]
    brief = {"restarts": 2, "transition_prior": 100, "goal_prior": 16}
    models = {name: dtm.model(name, **brief if "mrf" in name else {}) for name in OPTIONS}
    scores = dtm.backtest(models, files, start="2005-07-01", refit="never", odds=False).scores
    assert (scores["n"] == 2660).all()
    assert scores["log_loss"]["rates"] == pytest.approx(1.0564, abs=1e-4)
    assert scores["log_loss"]["elo"] == pytest.approx(0.966, abs=0.002)
    assert scores["log_loss"]["mrf"] <= 0.985
    assert scores["log_loss"]["mrf-extended"] <= 0.972


@pytest.mark.parametrize("name", ["elo", "mrf", "dynamic"])
def test_an_update_renews_the_note_on_groups(name, season):
    early = dtm.model(name, **OPTIONS.get(name, {})).fit(season.query("round == 1"))
    assert any("never meet" in note for note in early.notes)
    assert not any("never meet" in note for note in early.update(season.query("round > 1")).notes)
