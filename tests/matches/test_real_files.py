import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm


@pytest.mark.parametrize(
    ("pattern", "results", "fixtures", "set_aside", "teams", "seasons"),
    [
        ("from-packages/vcd_Bundesliga.csv", 14_018, 0, 0, 52, 46),
        ("from-packages/BradleyTerry2_icehockey.csv", 1083, 0, 0, 58, 1),
        ("serie_a_2008.csv", 380, 0, 0, 20, 1),
        ("volleyball/superlega_2017.csv", 182, 0, 0, 14, 1),
        ("volleyball/german_bundesliga_2013-2018.csv", 1434, 0, 0, 41, 6),
        ("points/college_hockey.csv", 30_563, 0, 630, 149, 15),
        ("engsoccerdata/germany.csv", 38_918, 0, 0, 137, 62),
        ("tennis-doubles/*.csv", 12_763, 0, 280, 991, 10),
        # Of 42,571 rows and 1,637 players, two of whom appear only in walkovers.
        ("tennis/*.csv", 42_302, 0, 269, 1635, 15),
        ("international_results.csv", 49_520, 0, 0, 337, 155),
        ("llmfao_crowd_comparisons.csv", 8931, 0, 0, 59, 1),
        ("layouts/openfootball_it1_2023-24.json", 380, 0, 0, 20, 1),
        ("layouts/openfootball_en1_2025-26_unplayed.json", 291, 89, 0, 20, 1),
        ("layouts/footballcsv_eng1_2018-19.csv", 380, 0, 0, 20, 1),
        ("layouts/fbref_wsl_2021-22.csv", 132, 0, 0, 12, 1),
        ("layouts/fixturedownload_epl_2025_unplayed.csv", 110, 270, 0, 20, 1),
        ("layouts/engsoccerdata_italy.csv", 28_824, 0, 0, 77, 94),
        ("layouts/tennis-data_atp_2018.xlsx", 2623, 0, 14, 291, 1),
    ],
)
def test_counts(real_data, pattern, results, fixtures, set_aside, teams, seasons):
    matches = dtm.read_matches(sorted(real_data.glob(pattern)))
    assert (len(matches.played), len(matches.fixtures)) == (results, fixtures)
    assert sum(matches.set_aside.values()) == set_aside
    assert (len(matches.teams), matches.frame["season"].nunique()) == (teams, seasons)
    pd.testing.assert_frame_equal(dtm.read_matches(matches.frame).frame, matches.frame)


@pytest.mark.parametrize("league", ["E0", "I1", "D1", "*"])
def test_each_football_data_file_is_one_season(real_data, league):
    paths = sorted(real_data.glob(f"football-data/{league}/*.csv"))
    columns = ["Div", "Date", "HomeTeam", "AwayTeam", "FTHG", "FTAG"]
    tables = [pd.read_csv(path, usecols=range(1, 7), encoding="latin-1") for path in paths]
    tables = [table.filter(columns).dropna() for table in tables]
    years = np.repeat([int(path.stem) for path in paths], [len(table) for table in tables])
    for source in (pd.concat(tables), paths)[: 2 if league == "E0" else 1]:
        np.testing.assert_array_equal(dtm.read_matches(source).frame["season"], years)


def test_the_ice_hockey_example_is_its_source(real_data):
    source = dtm.read_matches(real_data / "from-packages/BradleyTerry2_icehockey.csv")
    pd.testing.assert_frame_equal(source.frame, dtm.example("icehockey").frame)
