"""The order of the sides, line-ups, counts, and the rounds of a tournament."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(scope="module")
def tour():
    """Player 0 is the best. Every figure says whose it is."""
    rng = np.random.default_rng(0)
    pairs = np.array([rng.choice(30, 2, replace=False) for _ in range(2000)])
    winner, loser = np.where(rng.random(2000) < 0.8, np.sort(pairs).T, pairs.T)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(2000) // 10, "D")
    table = {"date": days, "winner": [f"P{n:02}" for n in winner], "winner_rank": winner}
    table |= {"loser": [f"P{n:02}" for n in loser], "loser_rank": loser, "score": "6-4 3-6 6-1"}
    return pd.DataFrame(table | {"B365W": 1.5, "B365L": 2.6, "id": range(2000)})


def test_the_other_result_would_give_the_same_order(tour):
    matches = dtm.read_matches(tour)
    upsets = dtm.read_matches(tour.assign(winner=tour["loser"], loser=tour["winner"]))
    assert matches.unordered
    assert matches.frame[["home", "away"]].equals(upsets.frame[["home", "away"]])
    frame = matches.frame
    for first in (frame["outcome"] == "home", frame["home"] < frame["away"]):
        assert first.mean() == pytest.approx(0.5, abs=0.045)  # four standard errors


def test_figures_move_with_their_side(tour):
    frame = dtm.read_matches(tour).frame
    won = frame["outcome"] == "home"
    assert frame["home"].where(won, frame["away"]).tolist() == tour["winner"].tolist()
    assert frame["home_rank"].tolist() == [int(name[1:]) for name in frame["home"]]
    for name, if_won, if_lost in [
        ("home_score", 2, 1),
        ("home_games", 15, 11),
        ("odds_home", 1.5, 2.6),
    ]:
        np.testing.assert_array_equal(frame[name], np.where(won, if_won, if_lost))


@pytest.mark.parametrize("headings", [("home", "away"), ("player1", "player2"), ("away", "home")])
def test_winners_first_under_other_headings(tour, headings):
    table = tour[["date", "winner", "loser", "id"]].set_axis(["date", *headings, "id"], axis=1)
    matches = dtm.read_matches(table.assign(won_by=tour["winner"]))
    assert matches.unordered
    columns = ["home", "away", "outcome", "neutral"]
    assert matches.frame[columns].equals(dtm.read_matches(tour).frame[columns])


def test_hosts_and_fixtures_keep_their_order(tour):
    hosted = dtm.read_matches(tour.assign(wloc=["H", "A"] * 1000)).frame
    assert hosted["outcome"].tolist() == ["home", "away"] * 1000
    history, pairs = dtm.read_matches(tour), [("P01", "P02"), ("P02", "P01")]
    for frame in (history.align(pairs).frame, history.extend(history.align(pairs)).fixtures.frame):
        assert list(frame[["home", "away"]].itertuples(False)) == pairs


@pytest.mark.parametrize("already_read", [False, True])
def test_a_saved_fit_with_the_winners_first(told, already_read):
    fit = dtm.load(SAVED / "1-winners.nc")
    chances = fit.forecast([("Brill", "Dunn"), ("Ansa", "Corr")])["p_home"]
    np.testing.assert_allclose(chances, [0.22501089, 0.55166549], atol=1e-4)  # that of EP
    whole = dtm.read_matches(SAVED / "winners.csv")
    updated = fit.update(whole if already_read else SAVED / "winners.csv")
    assert told(updated.matches) == told(whole)
    assert set(updated.matches.frame["outcome"][:6]) == {"home", "away"}
    assert updated.ranking().index[0] == "Ansa"


@pytest.mark.parametrize("heading", ["tourney_date", "date"])
def test_a_tournaments_rounds_come_in_order(heading):
    table = pd.read_csv(SAVED / "winners.csv").rename(columns={"tourney_date": heading})
    matches = dtm.read_matches(table)
    assert matches.frame["date"].dt.day.tolist() == [6, 6, 7, 13, 13, 14, 20, 20, 21]
    assert matches.frame["tournament_date"].dt.day.tolist() == [1] * 3 + [8] * 3 + [15] * 3
    assert len(matches.until("2024-01-15").played) == 6
    assert dtm.read_matches(table[:8]).extend(table[8:]).frame.equals(matches.frame)
    assert dtm.read_matches(matches.frame).frame.equals(matches.frame)


def test_rounds_with_dates_of_their_own_stay(read):
    matches = read("date,round,winner,loser\n2024-01-01,SF,A,B\n2024-01-03,F,A,C")
    assert matches.frame["date"].dt.day.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("score", "sets", "games"),
    [
        ("7-6(5) 6-7 (3-7) 6-0", [2, 1], [19, 13]),
        ("6-4 3-6 (10-8)", [2, 1], [10, 10]),
        ("6-4 3-6 [10-8]", [2, 1], [10, 10]),
        ("6-4 3-6 1-0(7)", [2, 1], [10, 10]),
        ("4-2 4-3(5) 4-1", [3, 0], [12, 6]),
        ("6-1 4-3 RET+H64", None, None),
        ("6-1 2-3", None, None),
    ],
)
def test_sets_games_and_retirements(read, score, sets, games):
    row = read(f"winner,loser,score,wloc\nA,B,{score},H\nA,B,6-0 6-0,H\nA,B,,H").frame.loc[0]
    expected = [*sets, *games] if sets else [np.nan] * 4
    figures = row[["home_score", "away_score", "home_games", "away_games"]].astype(float)
    np.testing.assert_array_equal(figures, expected)
    assert (row["outcome"], row["retired"]) == ("home", sets is None)


def test_members():
    pairs = [
        ("Corr / Ansa (50%)", "Brill"),
        ("brill", "Dunn / Corr / Ansa"),
        ("Brill / Ansa", "Dunn"),
    ]
    matches = dtm.read_matches([(*pair, "2-1") for pair in pairs])
    assert matches.teams == ["Ansa", "Brill", "Corr", "Dunn"]
    assert [a.tolist() for a in matches.members("home")] == [
        [0, 0, 1, 2, 2], [2, 0, 1, 1, 0], [1, 0.5, 1, 1, 1]
    ]  # fmt: skip
    assert matches.members("away", ["Dunn", "Ansa"]).team.tolist() == [-1, 0, -1, 1, 0]
    assert dtm.read_matches([("B", "A", "1-0")]).members("home").team.tolist() == [1]
    with pytest.raises(dtm.InputError, match="'Ansa' playing twice"):
        matches.align([("Ansa / Brill", "Ansa / Corr")])


@pytest.mark.parametrize(
    ("rows", "players"),
    [
        ("Ansa/Brill,Corr/Dunn\nBrill/Corr,Ansa/Dunn", 4),
        ("Ansa & Brill,Corr & Dunn\nBrill & Corr,Ansa & Dunn", 4),
        ("Bodø / Glimt,Molde\nMolde,Viking", None),
        ("Trinidad & Tobago,Antigua & Barbuda", None),
        ("meta/alto,meta/brio\nopen/coda,meta/alto", None),
    ],
)
def test_which_names_are_line_ups(read, rows, players):
    matches = read(f"winner,loser\n{rows}")
    assert (len(matches.teams) if matches.lineups else None) == players


def test_ids_part_players_who_are_namesakes(read):
    matches = read(
        "winner1_name,winner1_id,winner2_name,winner2_id,loser1_name,loser1_id,loser2_name,loser2_id\n"
        "Lee,1,Lee,2,Corr,3,Dunn,4\nLee,1,,9,Corr,3,Dunn,4\nCorr,3,,,Dunn,4,,"
    )
    assert matches.teams == ["Corr", "Dunn", "Lee (1)", "Lee (2)"]
    assert (len(matches), matches.set_aside) == (2, {"without two teams": 1})


def test_counts_are_rows():
    table = pd.DataFrame({"left": list("BAAC"), "right": list("CBBA"), "count": [2, 3, 1, 0]})
    table["winner"] = ["tie", "left", "right", "left"]
    matches = dtm.read_matches(table)
    rows = dtm.read_matches(table.loc[table.index.repeat(table["count"])].drop(columns="count"))
    assert matches.played.frame.equals(rows.played.frame)
    assert matches.counted.frame["count"].tolist() == [1, 3, 2]
    assert matches.extend([("A", "C")]).frame["count"].tolist() == [2, 3, 1, 1]
    with pytest.raises(dtm.InputError, match="the limit is 10,000,000"):
        _ = dtm.read_matches(table.assign(count=10**9)).played
    with pytest.raises(dtm.InputError, match="not a whole number of matches"):
        dtm.read_matches(table.assign(count=0.5))


def test_the_order_of_results_is_that_of_a_plain_sort():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.integers(40, size=(3000, 14))).add_prefix("x_").add_suffix("x")
    table.iloc[:, :3] //= 30
    table = table.assign(home=rng.choice(["A", "B"], 3000), away="C", result="H")
    table = pd.concat([table, table.assign(x_9x=rng.random(3000))], ignore_index=True)
    frame = (matches := dtm.read_matches(table)).frame
    expected = frame.sort_values(["home", *sorted(frame.filter(like="x_"))], ignore_index=True)
    assert matches.counted.frame.equals(expected)
