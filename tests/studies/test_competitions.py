from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm

SCORES = ["home_score", "away_score"]


def league(prefix, size, rounds, year=2020):
    frame = dtm.round_robin([f"{prefix}{i}" for i in range(size)]).frame.query("round <= @rounds")
    dates = pd.Timestamp(year, 8, 1) + pd.to_timedelta(7 * frame["round"], "D")
    table = frame[["home", "away"]].assign(date=dates, competition=prefix.upper())
    table[SCORES] = np.random.default_rng(size).poisson(1.3, (len(table), 2))
    return table


@pytest.fixture(params=["named", "unnamed"])
def both(request):
    table = pd.concat([league("e", 10, 6), league("i", 8, 9)], ignore_index=True)
    return table if request.param == "named" else table.drop(columns="competition")


def test_each_league_has_its_own_table_and_fixtures(both):
    fit, choice = dtm.Elo().fit(both), "I" if "competition" in both else "i3"
    for ask in lambda: dtm.league_table(both), lambda: dtm.simulate_season(fit):
        with pytest.raises(dtm.InputError, match="2 competitions"):
            ask()
    alone = dtm.league_table(league("i", 8, 9))
    assert dtm.league_table(both, competition=choice).equals(alone)
    assert len(dtm.league_table(both, competition="all")) == 18
    season = dtm.simulate_season(fit, competition=choice, draws=100)
    assert sorted(season.table.index) == sorted(alone.index)
    assert len(season.fixtures) == 56 - 36
    left = dtm.remaining_fixtures(both).frame
    assert len(left) == 90 - 30 + 56 - 36
    assert (left["home"].str[0] == left["away"].str[0]).all()


def test_given_fixtures_choose_their_league(both):
    fixtures = pd.DataFrame({"home": ["e0", "e2"], "away": ["e1", "e3"]})
    season = dtm.simulate_season(dtm.Elo().fit(both), fixtures, draws=10)
    assert season.table["played"].to_dict() == {f"e{i}": 6 for i in range(10)}


def test_a_cup_stays_out_of_the_league_table():
    cup = league("e", 4, 1).assign(competition="Cup", date=pd.Timestamp("2020-08-12"))
    table = pd.concat([league("e", 10, 6), cup], ignore_index=True)
    assert set(dtm.league_table(table, competition="e0")["played"]) == {6}
    assert set(dtm.remaining_fixtures(table).frame["competition"]) == {"E"}


def test_a_misspelt_team_in_a_what_if_gets_the_nearest_name():
    with pytest.raises(dtm.InputError, match="nearest name is team3"):
        dtm.simulate_season(dtm.Elo().fit(league("team", 4, 3)), given={"taem3": "lose"})


@pytest.mark.parametrize("rounds", [1, 2])
def test_a_league_is_one_before_its_teams_are_linked(rounds):
    table = league("e", 20, rounds).drop(columns="competition")
    assert len(dtm.remaining_fixtures(table)) == 380 - 10 * rounds


def test_two_leagues_are_not_joined_before_their_teams_are_linked():
    parts = [league(p, 8, rounds, year) for p in "ei" for rounds, year in [(14, 2019), (1, 2020)]]
    fit = dtm.Elo().fit(pd.concat(parts, ignore_index=True).drop(columns="competition"))
    with pytest.raises(dtm.InputError, match="come from 2 leagues"):
        dtm.simulate_season(fit)


@pytest.mark.parametrize("played", [0, 2, 4])
def test_a_group_among_friendlies(played):
    rng, group = np.random.default_rng(0), ["n0", "n1", "n2", "n3"]
    pairs = [rng.choice(np.arange(4, 60), 2, replace=False) for _ in range(150)]
    pairs += [(0, 1), (0, 9), (1, 9), (2, 9), (3, 9)]
    friendlies = pd.DataFrame([(f"n{a}", f"n{b}") for a, b in pairs], columns=["home", "away"])
    friendlies = friendlies.assign(date="2022-03-01", home_score=2, away_score=0).drop_duplicates()
    games = pd.DataFrame(combinations(group, 2), columns=["home", "away"]).iloc[[0, 5, 1, 4, 2, 3]]
    games["date"] = [f"2022-04-0{day}" for day in range(1, 7)]
    results = pd.concat([friendlies, games[:played].assign(home_score=1, away_score=1)])
    fit = dtm.Elo().fit(results.assign(season=2022))
    season = dtm.simulate_season(fit, games[played:], draws=10)
    assert season.table["points"].to_dict() == dict.fromkeys(group, played // 2)


def test_a_league_that_lost_a_team_is_still_a_league():
    table = league("e", 10, 17).query("date < '2020-08-20' or (home != 'e0' and away != 'e0')")
    fixtures = pd.DataFrame({"home": ["e1"], "away": ["e2"]})
    assert len(dtm.simulate_season(dtm.Elo().fit(table), fixtures, draws=10).table) == 10


def test_fixtures_of_unknown_leagues(both):
    fit = dtm.Elo().fit(both[both["home"].str[0] == "e"])
    fixtures = both.drop(columns=[*SCORES, "date"]).iloc[[0, 1, -2, -1]]
    with pytest.raises(dtm.InputError, match=r"2 fixtures of leagues.*known_fixtures"):
        fit.forecast(fixtures)
    assert fit.forecast(fit.known_fixtures(fixtures))["home"].tolist() == list(fixtures["home"][:2])
    with pytest.raises(dtm.InputError, match="nearest"):
        fit.forecast(fit.known_fixtures(fixtures.replace(fixtures["home"].iloc[0], "misspelt")))


@pytest.fixture(params=["named", "unnamed"])
def winter_and_summer(request):
    """Whole seasons: e from August to late April, and s from early April to the end of the year."""
    winter = [league("e", 20, 38, year) for year in (2019, 2020, 2021)]
    summer = pd.concat([league("s", 18, 34, year) for year in (2019, 2020, 2021)])
    table = pd.concat([*winter, summer.assign(date=summer["date"] - pd.Timedelta(weeks=19))])
    return table if request.param == "named" else table.drop(columns="competition")


def test_a_winter_league_is_under_way_after_a_summer_league_opens(winter_and_summer):
    table = winter_and_summer[winter_and_summer["date"] <= "2021-04-12"]
    fit, played = dtm.Elo().fit(table), table["date"] > "2020-12-31"
    for ask in lambda: dtm.league_table(table), lambda: dtm.simulate_season(fit):
        with pytest.raises(dtm.InputError, match="2 competitions"):
            ask()
    summer = (played & table["home"].str.startswith("s")).sum()
    left = dtm.remaining_fixtures(table).frame["home"].str[0].value_counts()
    assert left.to_dict() == {"e": 20, "s": 306 - summer}
    assert set(dtm.league_table(table, competition="e0")["played"]) == {36}


def test_until_keeps_the_rest_of_each_leagues_season(winter_and_summer):
    matches = dtm.read_matches(winter_and_summer).until("2021-04-12")
    left = matches.fixtures.frame.groupby(matches.fixtures.frame["home"].str[0])
    assert left["season"].unique().map(list).to_dict() == {"e": [2020], "s": [2021]}


def test_an_undated_fixture_is_not_put_before_another_leagues_opening(winter_and_summer):
    matches = dtm.read_matches(winter_and_summer[winter_and_summer["date"] <= "2021-04-12"])
    assert matches.align([("e0", "e1")]).frame["time"].item() > matches.frame["time"].max()
