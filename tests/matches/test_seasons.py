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


def test_the_lockdown_of_2020_is_no_off_season():
    table = schedule(
        ("2019-08-24", "2020-03-09"), ("2020-06-20", "2020-08-02"), ("2020-09-19", "2021-05-23")
    )
    assert starts(table) == {2019: "2019-08-24", 2020: "2020-09-19"}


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
