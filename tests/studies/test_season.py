from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.studies.remaining import whole_season

COLUMNS = ["date", "round", "home", "away", "home_score", "away_score"]


def until(matches, last, fixtures=0):
    """Results up to a round, and then some rounds of fixtures."""
    table = matches.frame.loc[matches.frame["round"] <= last + fixtures, COLUMNS]
    table.loc[table["round"] > last, ["home_score", "away_score"]] = np.nan
    return table


def test_agrees_with_enumerating_every_ending():
    table = pd.DataFrame(permutations("ABCD", 2), columns=["home", "away"]).assign(
        round=range(12), home_score=[1, 0, 1, 1, 0, 0, 1, 1] + [None] * 4
    )
    table["away_score"] = [0, 0, 0, 0, 1, 0, 1, 0] + [None] * 4
    fit, rules = dtm.Elo().fit(table), dtm.Points(tie_breaks=("head-to-head", "wins"))
    chances = fit.forecast()[["p_home", "p_draw", "p_away"]].to_numpy()
    exact = pd.DataFrame(0.0, list("ABCD"), ["points", 1, 2, 3, 4])
    for ending in product(range(3), repeat=4):
        table.loc[8:, ["home_score", "away_score"]] = np.array([[1, 0], [0, 0], [0, 1]])[[*ending]]
        final = dtm.league_table(table, rules, deductions={"A": 2})
        chance = chances[range(4), ending].prod()
        exact["points"] += chance * final["points"]
        for rank, level in final.groupby("rank"):
            exact.loc[level.index, list(range(rank, rank + len(level)))] += chance / len(level)

    season = dtm.simulate_season(fit, points=rules, deductions={"A": 2}, draws=40_000)
    # Four standard errors.
    np.testing.assert_allclose(season.positions.sort_index(), exact[[1, 2, 3, 4]], atol=0.01)
    np.testing.assert_allclose(
        season.table["expected_points"].sort_index(), exact["points"], atol=0.05
    )


@pytest.mark.parametrize("clock", ["date", "round"])
@pytest.mark.parametrize(("last", "listed"), [(3, 0), (17, 0), (25, 0), (25, 1), (25, 9)])
def test_infers_the_fixtures_that_were_really_left(bundesliga, clock, last, listed):
    matches = dtm.read_matches(until(bundesliga, last, listed), time=clock)
    left = whole_season(matches)[0].fixtures.frame
    real = dtm.read_matches(bundesliga.frame[COLUMNS], time=clock).frame.query("round > @last")
    assert sorted(left["home"] + left["away"]) == sorted(real["home"] + real["away"])
    assert left["time"].min() > matches.played.frame["time"].max()
    assert left["time"].max() == pytest.approx(real["time"].max(), abs=10 if clock == "date" else 0)
    np.testing.assert_allclose(
        matches.align(whole_season(matches)[0].fixtures).frame["time"], left["time"]
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("elo", {}),
        ("dynamic", {}),
        ("mrf", {"restarts": 1, "transition_prior": 100, "goal_prior": 16}),
    ],
)
def test_a_season_under_way(bundesliga, name, options):
    fit = dtm.model(name, **options).fit(until(bundesliga, 25))
    season = dtm.simulate_season(fit, draws=2000)
    np.testing.assert_allclose(season.positions.sum(axis=0), 1)
    np.testing.assert_allclose(season.positions.sum(axis=1), 1)
    assert season.table.index[0] == dtm.league_table(bundesliga).index[0]
    assert (season.table["lower"] >= season.table["points"]).all()
    assert "81 fixtures were inferred" in repr(season)
    assert season.final_points.equals(dtm.simulate_season(fit, draws=2000).final_points)


def test_real_scores_break_ties(bundesliga):
    model = dtm.model("mrf", restarts=1, transition_prior=100, goal_prior=16)
    played, rules = until(bundesliga, 28), dtm.Points(0, 0, 0, tie_breaks=("scored", "difference"))
    fit = model.fit(played)
    season = dtm.simulate_season(fit, points=rules, draws=3000)
    for draw in range(3):
        rest = season.fixtures.copy()
        rest[["home_score", "away_score"]] = season.scores[draw]
        ranks = dtm.league_table(pd.concat([played, rest]), rules)["rank"]
        assert season.final_positions.loc[draw].groupby(ranks).min().tolist() == sorted(set(ranks))
    goals = fit.forecast_totals(dtm.remaining_fixtures(played))
    assert season.scores.sum(axis=2).mean() == pytest.approx(
        (goals @ goals.columns).mean(), abs=0.03
    )


def test_zones(bundesliga):
    fit = dtm.Elo().fit(until(bundesliga, 20))
    season = dtm.simulate_season(fit, zones={"Europa League": (5, 6), "down": -2}, draws=500)
    np.testing.assert_allclose(
        season.table["p_europa_league"], season.positions[[5, 6]].sum(axis=1)
    )
    np.testing.assert_allclose(season.table["p_down"], season.positions[[17, 18]].sum(axis=1))
    usual = dtm.simulate_season(fit, draws=500).table[["p_title", "p_top_four", "p_relegation"]]
    np.testing.assert_allclose(usual.sum(), [1, 4, 3])
    for zone in 0, 19, "top", (1, 2, 3), 1.5:
        with pytest.raises(dtm.InputError, match="zone"):
            dtm.simulate_season(fit, zones={"odd": zone})


def test_what_ifs_add_up_to_the_whole(bundesliga):
    fit = dtm.model("dynamic").fit(until(bundesliga, 10, 24))
    season = dtm.simulate_season(fit, draws=6000)
    home, team = season.fixtures.loc[0, ["home", "away"]]
    cases = [season.given({team: result}) for result in ("win", "draw", "lose")]
    assert [set(np.sign(case.margins[:, 0])) for case in cases] == [{-1}, {0}, {1}]
    total = sum(case.positions.sort_index() * len(case.margins) for case in cases)
    np.testing.assert_allclose(total / 6000, season.positions.sort_index(), atol=1e-12)
    # A win is worth its three points, and more for what it says of the team.
    won, _, lost = (case.table.loc[team, "expected_points"] for case in cases)
    assert won - lost > 4
    topped = dtm.simulate_season(fit, given={f"{home} v {team}": "win"}, draws=2000)
    assert (topped.margins[:, 0] > 0).sum() == 2000
    assert topped.table.loc[team, "expected_points"] == pytest.approx(lost, abs=1)
    for given, cause in [
        ({team: "loses"}, "win, draw"),
        ({"X": "win"}, "0 fixtures"),
        ({team: ["draw"] * 9}, "Take fewer"),
    ]:
        with pytest.raises(dtm.InputError, match=cause):
            season.given(given)


def test_a_saved_season_answers_what_ifs(bundesliga, tmp_path):
    season = dtm.simulate_season(dtm.Elo().fit(until(bundesliga, 30)), draws=1000)
    dtm.save(season, tmp_path / "season.nc")
    given = {"Schalke 04": "win"}
    assert repr(dtm.load(tmp_path / "season.nc").given(given)) == repr(season.given(given))


def test_a_season_of_the_first_format_opens():
    season = dtm.load(Path(__file__).parent / "saved" / "1-season.nc")
    assert "p_first" in repr(season)
    with pytest.raises(dtm.InputError, match="simulate it again"):
        season.given({"Schalke 04": "win"})


def test_given_fixtures_are_all_that_is_left(bundesliga):
    fit = dtm.Elo().fit(until(bundesliga, 25))
    season = dtm.simulate_season(fit, until(bundesliga, 25, 1).query("round == 26"), draws=500)
    assert set((season.final_points - season.table["points"]).to_numpy().ravel()) == {0, 1, 3}


def test_a_finished_season(bundesliga):
    season = dtm.simulate_season(dtm.Rates().fit(bundesliga), draws=10)
    assert (
        season.table["expected_points"].to_dict()
        == dtm.league_table(bundesliga)["points"].to_dict()
    )
    np.testing.assert_array_equal(season.positions, np.eye(18))


def test_a_model_of_winners_does_not_make_every_volleyball_match_close():
    table = pd.DataFrame(permutations("ABCDEF", 2), columns=["home", "away"])[:29]
    table = table.assign(round=range(29), home_score=3, away_score=[2] * 7 + [0] * 22)
    season = dtm.simulate_season(dtm.Rates().fit(table), points="volleyball")
    gained = season.final_points["F"] - season.table.loc["F", "points"]
    assert gained.isin([1, 2]).mean() == pytest.approx(7 / 29, abs=0.02)


def test_a_season_that_is_no_double_round_robin():
    with pytest.raises(dtm.InputError, match="double round robin"):
        dtm.simulate_season(dtm.Rates().fit(dtm.example("icehockey")))


def test_names_are_escaped(bundesliga):
    table = until(bundesliga, 30).replace(bundesliga.teams[0], "<i>")
    season = dtm.simulate_season(dtm.Rates().fit(table), deductions={"<i>": 1}, draws=10)
    assert "<i>" not in season._repr_html_()
    assert season._repr_html_().count("&lt;i&gt;") == 2


def test_what_cannot_happen_is_refused_at_once():
    fit = dtm.Rates().fit(dtm.example("bundesliga-2005").until("2006-03-01"))
    season = dtm.simulate_season(fit, draws=500)
    home, away = season.fixtures.iloc[0][["home", "away"]]
    with pytest.raises(dtm.InputError, match="cannot both happen"):
        season.given({home: "win", away: "win"})
    assert len(season.given({home: "win", away: "lose"}).margins) > 100


def test_a_league_that_met_four_times_last_season_is_not_taken_to_meet_twice():
    pairs = [(a, b) for a in "ABCD" for b in "ABCD" if a != b]
    frame = pd.DataFrame([*pairs, *pairs, *pairs[::2]], columns=["home", "away"])
    frame = frame.assign(outcome="home", season=[1] * 24 + [2] * 6, round=[*range(24), *range(6)])
    with pytest.raises(dtm.InputError, match="more than twice"):
        dtm.simulate_season(dtm.Rates().fit(frame))
