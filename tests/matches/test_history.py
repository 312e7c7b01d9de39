import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pandas.testing import assert_frame_equal

import dtm_pymc as dtm
from dtm_pymc.matches import EXAMPLES
from dtm_pymc.matches.state import matches_from_state, matches_state

RESULT = ["home", "away", "home_score", "away_score"]


@pytest.fixture(params=["date", "round"])
def recent(request, seasons):
    """Three seasons, on either clock."""
    return dtm.read_matches(seasons.frame.query("season >= 2006"), time=request.param)


def fixture(**columns):
    return pd.DataFrame({"home": ["schalke 04"], "away": ["Hamburger SV"], **columns})


def test_examples():
    sizes = {name: (len(m := dtm.example(name)), len(m.teams), m.notes) for name in EXAMPLES}
    assert sizes == {
        "bundesliga": (14_018, 52, ()),
        "bundesliga-1996": (306, 18, ()),
        "bundesliga-2005": (306, 18, ()),
        "icehockey": (1083, 58, ()),
        "simulated-arena": (1200, 8, ()),
        "simulated-basketball": (528, 12, ()),
        "simulated-divisions": (760, 20, ()),
        "simulated-doubles": (200, 16, ()),
        "simulated-football": (396, 12, ()),
        "simulated-tennis": (720, 40, ()),
    }
    with pytest.raises(dtm.InputError, match="choose from bundesliga"):
        dtm.example("serie-a")


def test_the_description(read):
    matches = read("Date,Host,Guest,FT\n2024-08-31,A,B,2-1\n2024-09-07,B,A,\n2024-09-08,C,A,void\n")
    assert matches.describe() == (
        "1 match and 1 fixture, 2 teams, 2024-08-31 to 2024-09-07; "
        "columns home=Host, away=Guest, Date, score=FT; set aside 1 cancelled"
    )
    assert repr(matches.played) == "<Matches: 1 match, 2 teams, 2024-08-31 to 2024-08-31>"


@pytest.mark.parametrize("clock", ["date", "round", "none"])
def test_a_frame_reads_back_the_same(seasons, clock, tmp_path):
    matches = dtm.read_matches(seasons, time=clock)
    matches.frame.to_csv(tmp_path / "frame.csv", index=False)
    for source in (matches.frame, tmp_path / "frame.csv"):
        assert_frame_equal(dtm.read_matches(source).frame, matches.frame)
    assert dtm.read_matches(matches, time=clock) is matches
    assert_frame_equal(dtm.read_matches(matches, time="date").frame, seasons.frame)


def test_a_clock_needs_its_column():
    with pytest.raises(dtm.InputError, match="no column is recognised as the round"):
        dtm.example("icehockey", time="round")
    with pytest.raises(dtm.InputError, match="time must be"):
        dtm.example("icehockey", time="weeks")


def test_played_has_one_order():
    rng = np.random.default_rng(0)
    choices = {"home": ["A", "B"], "away": ["C", "D"], "round": [1, 2], "neutral": [True, False]}
    choices |= {"score": ["1-0", "2-0", "0-0", ""], "judge": ["x", "y", None], "rain": [0, np.nan]}
    table = pd.DataFrame({name: rng.choice(values, 300) for name, values in choices.items()})
    played = dtm.read_matches(table).played.frame
    assert played["time"].is_monotonic_increasing
    assert_frame_equal(dtm.read_matches(table.sample(frac=1, random_state=1)).played.frame, played)


def test_a_selection_aligns_as_it_is(recent):
    early, late = recent.select(range(400)), recent.select(range(400, 918))
    assert early.align(late) is late
    assert_frame_equal(early.extend(late).frame, recent.frame)


@pytest.mark.parametrize("cut", [100, 306, 400, 612])
@pytest.mark.parametrize("columns", [["date", "round"], ["date", "round", "season"]])
def test_extending_agrees_with_reading_everything(recent, cut, columns):
    extended = recent.select(range(cut)).extend(recent.frame[cut:][RESULT + columns])
    assert_frame_equal(extended.frame, recent.frame)


@pytest.mark.parametrize("cut", [100, 306, 400, 612])
@pytest.mark.parametrize("again", [False, True])
def test_extending_by_rounds_alone(seasons, cut, again):
    table = seasons.frame.query("season >= 2006")[[*RESULT, "round"]]
    extended = dtm.read_matches(table[:cut]).extend(table if again else table[cut:])
    assert_frame_equal(extended.frame, dtm.read_matches(table).frame)


def test_a_fixture_without_a_time_follows_the_last_result(recent):
    row = recent.align(fixture()).frame.loc[0]
    assert row["time"] == pytest.approx(recent.frame["time"].max() + 1)
    assert row[["home", "season"]].tolist() == ["Schalke 04", 2008]


def test_a_fixture_in_the_coming_season(recent):
    row = recent.align(fixture(date=["2009-08-08"])).frame.loc[0]
    assert row["season"] == 2009
    assert row["time"] == (recent.time_of("2009-08-08") if recent.clock == "date" else 103)


def test_rounds_and_dates_stand_in_for_each_other(bundesliga):
    by_round = bundesliga.select(bundesliga.frame["round"] <= 10)
    by_date = dtm.read_matches(by_round, time="date")
    assert by_date.labels(by_date.align(fixture(round=[12])).frame["time"]) == pd.Timestamp(
        "2005-11-05"
    )
    assert by_round.align(fixture(date=["2005-11-05"])).frame.loc[0, "time"] == 12


def test_fixtures_are_read_like_their_history(read):
    history = read("day,us,them,score\n31/08/2024,A,B,1-0", columns={"home": "us", "away": "them"})
    frame = history.align(pd.DataFrame({"us": ["b"], "them": ["a"], "day": ["01/09/2024"]})).frame
    assert frame.loc[0, ["home", "date"]].tolist() == ["B", pd.Timestamp("2024-09-01")]


def test_a_result_replaces_its_fixture_once(read):
    history = read("date,home,away,score\n2024-08-31,A,B,1-0\n2024-09-07,B,A,\n2024-09-14,A,C,\n")
    late = pd.DataFrame({"date": ["2024-09-09"], "home": "B", "away": "A", "score": "2-2"})
    once = history.extend(late)
    assert (len(once.played), once.fixtures.frame["away"].tolist()) == (2, ["C"])
    assert_frame_equal(once.extend(late).frame, once.frame)
    corrected = once.extend(late.assign(score="3-0"))
    assert corrected.played.frame["home_score"].tolist() == [1, 3]
    assert "corrected: 1" in corrected.notes[-1]
    with pytest.raises(dtm.InputError, match="B against A has no date"):
        history.extend(late.drop(columns="date"))


def test_a_neutral_fixture_is_replaced_whoever_won(read):
    history = read("date,player1,player2,score\n2024-08-31,A,B,2-0\n2024-09-07,A,B,\n")
    result = pd.DataFrame({"date": ["2024-09-07"], "winner": "B", "loser": "A"})
    frame = history.extend(result).frame
    assert frame["home"].where(frame["outcome"] == "home", frame["away"]).tolist() == ["A", "B"]


def test_without_times_a_like_result_is_another_match():
    table = pd.DataFrame({"winner": list("AAB"), "loser": list("BCC")})
    history = dtm.read_matches(table)
    assert len(history.extend(table[:1])) == 4
    assert len(history.extend(pd.concat([table, table[:1]]))) == 4


def test_times_and_labels(seasons, bundesliga):
    for when in ("2005-08-13", "13 Aug 2005", pd.Timestamp("2005-08-13 18:00", tz="UTC"), 20050813):
        assert seasons.labels([seasons.time_of(when)])[0] == pd.Timestamp("2005-08-13")
    assert bundesliga.labels([bundesliga.time_of("7")]).tolist() == [7]
    for matches, when in [
        (seasons, 7),
        (seasons, "soon"),
        (seasons, None),
        (bundesliga, "2005-08-13"),
    ]:
        with pytest.raises(dtm.InputError, match="Time is counted"):
            matches.time_of(when)
    with pytest.raises(dtm.InputError):
        seasons.labels(["soon"])


def test_the_saved_form_is_exact(read, tmp_path):
    matches = read(
        "date,home,away,score,B365>2.5,a/b é,flag\n"
        "31/08/2024,Köln,NA,2-1,1.5,,true\n,NA,Köln,,,ü,false\n01/09/2024,NA,B,w/o,,,true\n"
    )
    matches_state(matches).to_netcdf(tmp_path / "matches.nc")
    loaded = matches_from_state(xr.load_dataset(tmp_path / "matches.nc"))
    assert_frame_equal(loaded.frame, matches.frame, check_exact=True)
    assert (loaded.describe(), loaded.notes) == (matches.describe(), matches.notes)
    assert loaded.align(matches) is matches


def test_importing_is_light():
    heavy = "{'xarray', 'pooch', 'numba', 'scipy', 'chardet'}"
    code = f"import sys, dtm_pymc.matches; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def daily(history, rows):
    for _, day in rows.groupby("date"):
        history = history.extend(day)
    return history


@pytest.mark.parametrize("label", [None, "season", "ends", "year"])
def test_a_season_fed_in_day_by_day_after_a_short_break(label):
    """In 1989 the break was six weeks long, and no newcomer played on the opening day."""
    whole = dtm.example("bundesliga").frame.query("1988 <= season <= 1989").sort_values("date")
    whole = whole.reset_index(drop=True)[:350]
    table = whole[[*RESULT, "date"]]
    if label:
        table = table.assign(
            **{label.replace("ends", "season"): whole["season"] + (label == "ends")}
        )
    history = dtm.read_matches(table[:306])
    assert daily(history, table[306:]).frame["season"].tolist() == whole["season"].tolist()
    if label:
        assert history.align(table[306:307]).frame["season"].item() == 1989


@pytest.mark.parametrize(("cut", "end"), [(297, 342), (309, 612), (306, 315)])
@pytest.mark.parametrize("year", [1970, 1985, 2000])
def test_rounds_alone_across_a_change_of_season(year, cut, end):
    frame = dtm.example("bundesliga").frame.query(f"{year} <= season <= {year + 1}")
    table = frame.sort_values(["season", "round"])[[*RESULT, "round"]][:end]
    extended = dtm.read_matches(table[:cut]).extend(table[cut:])
    assert_frame_equal(extended.frame, dtm.read_matches(table).frame)


def test_one_result_is_not_taken_for_an_earlier_season_with_that_pairing():
    frame = dtm.example("bundesliga").frame.query("season >= 2000")
    table = frame.sort_values(["season", "round"])[[*RESULT, "round"]].reset_index(drop=True)
    seen_before = np.flatnonzero(table.duplicated(["home", "away", "round"]))[-1]
    extended = dtm.read_matches(table[:seen_before]).extend(table[seen_before:][:1])
    assert_frame_equal(extended.frame, dtm.read_matches(table[: seen_before + 1]).frame)


def test_a_misdated_match_does_not_hold_back_the_next_season():
    frame = dtm.example("bundesliga").frame.query("2006 <= season <= 2007").sort_values("date")
    table = frame[[*RESULT, "date", "season"]].reset_index(drop=True)[:396]
    table.loc[30, "date"] = pd.Timestamp("2007-09-03")
    extended = dtm.read_matches(table[:306]).extend(table[306:])
    assert_frame_equal(extended.frame, dtm.read_matches(table).frame)
    assert any("within another season" in note for note in extended.notes)


def test_an_undated_fixture_in_a_season_named_for_its_end():
    frame = dtm.example("bundesliga").frame.query("season >= 2007").sort_values("date")[:400]
    history = dtm.read_matches(frame[[*RESULT, "date"]].assign(season=frame["season"] + 1))
    assert history.align(fixture(season=[2009])).frame["season"].item() == 2008
