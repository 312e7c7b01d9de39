import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm


def schedule(*stretches):
    """A closed league of four that plays weekly in each (first day, last day)."""
    days = [day for ends in stretches for day in pd.date_range(*ends, freq="7D")]
    pairs = [("AB", "CD"), ("AC", "BD"), ("AD", "BC")]
    rows = [(day, *pair) for week, day in enumerate(days) for pair in pairs[week % 3]]
    return pd.DataFrame(rows, columns=["date", "home", "away"])


def starts(table):
    first = dtm.read_matches(table).frame.groupby("season")["date"].min()
    return first.dt.strftime("%Y-%m-%d").to_dict()


def test_46_seasons_are_found_from_dates_alone(seasons):
    table = seasons.frame[["date", "home", "away"]].sample(frac=1, random_state=0)
    found = dtm.read_matches(table).frame["season"]
    np.testing.assert_array_equal(found, seasons.frame["season"][table.index])


def test_each_season_alone_is_one_season(seasons):
    for year, table in seasons.frame.groupby("season"):
        assert set(dtm.read_matches(table[["date", "home", "away"]]).frame["season"]) == {year}


def test_a_missing_season_leaves_a_gap(seasons):
    table = seasons.frame.query("season in (1990, 1992)")
    assert list(starts(table[["date", "home", "away"]])) == [1990, 1992]


@pytest.mark.parametrize("year", [2019, 1987])
def test_an_interruption_is_no_off_season(year):
    table = schedule(
        (f"{year}-08-24", f"{year + 1}-03-09"),
        (f"{year + 1}-06-20", f"{year + 1}-08-02"),
        (f"{year + 1}-09-19", f"{year + 2}-05-23"),
    )
    assert starts(table) == {year: f"{year}-08-24", year + 1: f"{year + 1}-09-19"}


def test_two_halves_with_short_breaks_as_in_mexico():
    halves = [
        half
        for year in range(2015, 2019)
        for half in [(f"{year}-07-08", f"{year}-12-14"), (f"{year + 1}-01-07", f"{year + 1}-05-30")]
    ]
    assert starts(schedule(*halves)) == {year: f"{year}-07-08" for year in range(2015, 2019)}


def test_the_first_days_after_a_short_break_open_a_season(seasons):
    table = seasons.frame.query("season in (1988, 1989)").sort_values("date")[:308]
    found = dtm.read_matches(table[["date", "home", "away"]]).frame["season"]
    assert found.tolist() == table["season"].tolist()


@pytest.mark.parametrize("known", [["league"], [], ["league", "season"]])
def test_each_competition_has_its_own_seasons(seasons, known):
    winter = seasons.frame.query("2001 <= season <= 2004").assign(league="winter")
    summer = schedule(*[(f"{year}-03-01", f"{year}-11-20") for year in range(2001, 2006)])
    summer = summer.assign(league="summer", season=summer["date"].dt.year)
    both = pd.concat([winter, summer]).assign(score="1-1")
    if known:  # a cup is in the seasons of the league that its teams come from
        cup = both[both["date"].dt.month == 2]
        both = pd.concat([both, cup.assign(league="cup", date=cup["date"] + pd.Timedelta(days=3))])
    both = both.sort_values("date")
    table = both[["date", "home", "away", "score", *known]]
    assert dtm.read_matches(table).frame["season"].tolist() == both["season"].tolist()
    extended = dtm.read_matches(table[:900]).extend(table[900:])
    assert extended.frame["season"].tolist() == both["season"].tolist()


def test_years_as_the_only_clock(read):
    history = read("year,home,away,score\n1950,A,B,1-0\n1990,B,A,1-0")
    later = pd.DataFrame({"year": [2020], "home": "A", "away": "B", "score": "0-0"})
    assert history.extend(later).frame["time"].tolist() == [1950, 1990, 2020]


def test_a_winter_break_longer_than_the_summers():
    table = schedule(
        ("2010-07-17", "2010-12-04"), ("2011-02-19", "2011-05-28"),
        ("2011-07-16", "2011-12-03"), ("2012-02-18", "2012-05-26"),
    )  # fmt: skip
    assert starts(table) == {2010: "2010-07-17", 2011: "2011-07-16"}


def test_summer_leagues_and_histories_that_start_midway():
    summer = schedule(("2010-04-03", "2010-11-06"), ("2011-04-02", "2011-11-05"))
    assert starts(summer) == {2010: "2010-04-03", 2011: "2011-04-02"}
    midway = schedule(("2011-01-08", "2011-05-21"), ("2011-08-13", "2011-12-17"))
    assert starts(midway) == {2010: "2011-01-08", 2011: "2011-08-13"}


def test_sports_played_all_year_get_calendar_years():
    frame = dtm.read_matches(schedule(("2010-05-01", "2013-03-01"))).frame
    np.testing.assert_array_equal(frame["season"], frame["date"].dt.year)


@pytest.mark.parametrize(
    "labels",
    [(1999, 2000), ("1999-00", "2000/2001"), ("99/00", "00/01"), (2000, 2001), (1, 2), ("b", "a")],
)
def test_labels_become_starting_years(seasons, labels):
    table = seasons.frame.query("season in (1999, 2000)")
    labelled = table.assign(
        season=table["season"].map(dict(zip((1999, 2000), labels, strict=True)))
    )
    np.testing.assert_array_equal(dtm.read_matches(labelled).frame["season"], table["season"])


@pytest.mark.parametrize("known", [["season"], ["date"], []])
def test_rounds_count_on_across_seasons(seasons, known):
    table = seasons.frame.query("season >= 2006")
    frame = dtm.read_matches(table[["round", "home", "away", *known]], time="round").frame
    np.testing.assert_array_equal(frame["time"], table["round"] + 34 * (table["season"] - 2006))


def test_a_postponed_match_starts_no_season(bundesliga):
    table = bundesliga.frame[["round", "home", "away"]]
    for order in ([*range(1, 200), 0, *range(200, 306)], table.sort_values("home").index):
        assert dtm.read_matches(table.loc[order]).frame["time"].max() == 34


def test_a_stray_date_does_not_make_seasons_overlap(seasons):
    table = seasons.frame.query("season >= 2007").reset_index(drop=True)
    table.loc[5, "date"] = pd.Timestamp("2008-10-01")
    matches = dtm.read_matches(table)
    assert matches.frame["season"].value_counts().to_dict() == {2007: 305, 2008: 307}
    assert "row 5: dated within another season" in matches.notes[0]
