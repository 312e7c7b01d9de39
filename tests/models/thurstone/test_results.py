import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.thurstone.predict.quasi import nested_variances, quasi_variances, worst_errors


@pytest.fixture(scope="module")
def fit(bundesliga):
    return dtm.Thurstone().fit(bundesliga)


def test_forecasts_keep_the_callers_order_and_fade_with_time(fit):
    best, worst = fit.ranking().index[[0, -1]]
    fixtures = pd.DataFrame({"home": [best, worst, best], "away": [worst, best, worst]})
    p = fit.forecast(fixtures.assign(round=[400, 35, 35]))
    assert p["home"].tolist() == [best, worst, best]
    assert p["p_home"][2] > p["p_home"][0] > p["p_home"][1]
    assert fit.forecast(fixtures, plug_in=True)["p_home"][0] > p["p_home"][2]


def test_neutral_venues_mirror(fit):
    a, b = fit.matches.teams[:2]
    p = fit.forecast(pd.DataFrame({"home": [a, b], "away": [b, a], "neutral": True}))
    np.testing.assert_allclose(
        p.loc[0, PROBABILITIES].tolist(), p.loc[1, PROBABILITIES[::-1]].tolist()
    )


def test_winner_first_estimates_no_home_effect(bundesliga):
    frame = bundesliga.frame.query("outcome != 'draw'")
    won = frame["outcome"] == "home"
    sides = {
        "winner": frame["home"].where(won, frame["away"]),
        "loser": frame["away"].where(won, frame["home"]),
    }
    fit = dtm.Thurstone().fit(pd.DataFrame(sides))
    assert list(fit.parameters) == ["sigma"]


@pytest.mark.parametrize("name", ["dynamic", "static"])
def test_unknown_teams(bundesliga, name):
    fit, team = dtm.model(name).fit(bundesliga), bundesliga.teams[5]
    fixtures = pd.DataFrame({"home": [team + "x"], "away": ["Nobody"]})
    with pytest.raises(dtm.InputError, match=team):
        fit.forecast(fixtures.assign(away=bundesliga.teams[0]))
    p = fit.forecast(fixtures, newcomers=True)
    assert p["p_home"][0] > p["p_away"][0] > 0.2


def test_filtered_abilities_ignore_later_results(fit, bundesliga):
    early = fit.model.fit(bundesliga.select(bundesliga.frame["round"] <= 20), fixed=fit.parameters)
    filtered = fit.abilities(times=range(1, 21), filtered=True)
    np.testing.assert_allclose(filtered["mean"], early.abilities(filtered=True)["mean"])
    np.testing.assert_allclose(
        filtered["mean"][:, -1], early.abilities()["mean"][:, -1], atol=0.005
    )
    assert (fit.abilities()["sd"][:, :20] < filtered["sd"]).all()


def test_rank_and_pairwise_probabilities_match_draws(fit):
    draws = (
        fit.smooth(draws=4000, chains=1, times=[34]).posterior["ability"][0, :, :, 0].to_pandas()
    )
    first = fit.rank_probabilities()[1]
    assert (first - draws.idxmax(axis=1).value_counts(normalize=True)).abs().max() < 0.035
    a, b = first.index[[0, 3]]
    assert fit.stronger(a, b) == pytest.approx((draws[a] > draws[b]).mean(), abs=0.025)
    assert fit.stronger().loc[a, b] == pytest.approx(fit.stronger(a, b))


def test_team_home_effects_single_out_a_fortress():
    model, schedule = (
        dtm.model("team-home"),
        dtm.round_robin(8, legs=8).frame[["round", "home", "away"]],
    )
    truth = {"home": 0.3, "draw": 0.4, "sigma": 0.3, "gamma": 1.0, "fort": 1.5}
    league = dtm.Thurstone(covariates="fort").simulate(
        schedule.assign(fort=schedule["home"] == "Team 3"), truth
    )
    effects = model.fit(league).home_effects()
    assert effects["estimate"].idxmax() == "Team 3"
    assert (effects["sd"] > 0).all()


def test_quasi_variances_are_exact_when_they_can_be():
    q = np.array([0.1, 0.5, 0.02, 2.0])
    centring = np.eye(4) - 0.25
    covariance = centring @ np.diag(q) @ centring
    np.testing.assert_allclose(quasi_variances(covariance), q)
    np.testing.assert_allclose(list(worst_errors(covariance, q).values()), 0, atol=1e-8)


def test_quasi_variances_of_divisions_are_right_across_them():
    own, group = np.array([0.1, 0.5, 0.02, 2.0, 0.3, 0.4] * 2), np.repeat([4, 0, 7], 4)
    shared = np.array([1.0, 0.2, 3.0]).repeat(4)
    covariance = np.diag(own) + (group[:, None] == group) * shared
    np.testing.assert_allclose(nested_variances(covariance, group), own + shared)


@pytest.mark.parametrize("teams", [2, 5, 6])
def test_round_robin(teams):
    frame = dtm.round_robin(teams).frame
    assert len(frame) == len(frame[["home", "away"]].drop_duplicates()) == teams * (teams - 1)
    assert not frame.melt("round", ["home", "away"]).duplicated(["round", "value"]).any()


def test_an_update_keeps_the_estimates_and_their_intervals(bundesliga, tmp_path):
    early = dtm.Thurstone().fit(bundesliga.until(30))
    updated = early.update(bundesliga.select(bundesliga.frame["round"] > 30))
    updated.save(tmp_path / "fit.nc")
    for fit in updated, dtm.load(tmp_path / "fit.nc"):
        assert not len(fit.matches.fixtures)
        pd.testing.assert_frame_equal(fit.summary(), early.summary())


@pytest.mark.parametrize("name", ["dynamic", "elo", "rates"])
def test_walk_reads_later_matches_onto_the_fits_clock(bundesliga, name):
    fit, later = dtm.model(name).fit(bundesliga.until(17)), bundesliga.frame["round"] > 17
    table = bundesliga.frame.loc[
        later, ["round", "date", "home", "away", "home_score", "away_score"]
    ]
    pd.testing.assert_frame_equal(
        fit.walk(dtm.read_matches(table)), fit.walk(bundesliga.select(later))
    )
    with pytest.raises(dtm.InputError, match="after the fit's last result"):
        fit.walk(bundesliga)


def test_an_update_renews_the_notes(bundesliga):
    early = dtm.Thurstone().fit(bundesliga.until(1))
    assert "never meet" in " ".join(early.notes)
    notes = " ".join(early.update(bundesliga).notes)
    assert "never meet" not in notes
    assert "first 9 results" in notes


@pytest.mark.slow
def test_the_turn_of_a_season():
    history = dtm.example("bundesliga")
    season, model = history.frame["season"], dtm.Thurstone(outcome="goals", newcomers=True)
    fit = model.fit(history.select(season.between(2005, 2007)))
    coming = history.select(season == 2008)
    fixtures = coming.frame[["date", "home", "away"]]
    assert set(fit.ranking().index) <= set(fit.update(coming.select(range(8))).ranking().index)
    assert sorted(fit.update(fixtures).ranking(at="2008-09-01").index) == coming.teams
    table = dtm.simulate_season(fit, fixtures, newcomers=True, draws=500).table
    assert table.loc[sorted(set(coming.teams) - set(fit.matches.teams)), "p_first"].max() < 0.05


@pytest.mark.parametrize("name", ["static", "dynamic"])
def test_a_few_real_values_never_give_certain_forecasts(bundesliga, name):
    for matches in bundesliga.until(2), bundesliga.select([0]):
        fit = dtm.model(name, outcome="difference").fit(matches)
        assert fit.forecast(matches.played.frame[["home", "away"]])["sd"].min() > 0.3


def test_qse_errors_bound_the_errors_of_differences(bundesliga):
    fit = dtm.model("static").fit(bundesliga)
    q = fit.ranking()["qse"].sort_index().to_numpy() ** 2
    covariance, pairs = fit.covariance().to_numpy()[2:, 2:], np.triu_indices(len(q), 1)
    exact = np.add.outer(*[np.diag(covariance)] * 2) - 2 * covariance
    errors = np.sqrt(np.add.outer(q, q)[pairs] / exact[pairs]) - 1
    np.testing.assert_allclose(fit.qse_errors().loc["differences"], [errors.min(), errors.max()])
    assert not dtm.Thurstone().fit(bundesliga, fixed={"sigma": 0.0}).qse_errors().any(axis=None)
