import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.models import before


@pytest.fixture(scope="module")
def history():
    matches = dtm.example("bundesliga")
    return matches.select(matches.frame["season"] >= 2007)


@pytest.fixture(scope="module", params=["dynamic", "elo"])
def fit(request, history):
    return dtm.model(request.param).fit(history)


def test_records_and_who_is_left_out(fit, history):
    board, ranking = fit.leaderboard(), fit.ranking()
    assert board[list(ranking)].equals(ranking)
    games = history.frame.melt("date", ["home", "away"]).groupby("value")["date"]
    assert board["matches"].to_dict() == games.size()[board.index].to_dict()
    assert board["last_played"].to_dict() == games.max()[board.index].to_dict()
    assert sorted(board.attrs["left_out"]) == ["1. FC Nuernberg", "Hansa Rostock", "MSV Duisburg"]
    assert "Hansa Rostock" in repr(fit)
    assert set(fit.leaderboard("2008-01-01")["matches"]) == {17}


def season_of(competition, teams, opens):
    frame = dtm.round_robin(teams).frame
    date = pd.Timestamp(opens) + pd.to_timedelta(7 * (frame["round"] - 1), "D")
    return frame[["home", "away"]].assign(
        date=date, competition=competition, home_score=frame.index % 3, away_score=1
    )


def test_a_promoted_team_is_listed_until_its_new_tier_opens():
    top, low, abroad = ([f"{name} {i}" for i in range(18)] for name in ("Top", "Low", "Abroad"))
    rows = pd.concat([
        season_of("first", top, "2020-09-05"),
        season_of("second", low, "2020-08-01"),
        season_of("abroad", abroad, "2020-08-01"),
        season_of("first", [*top[:-1], low[0]], "2021-09-04"),
        season_of("second", [top[-1], *low[1:-1], "New"], "2021-07-31"),
        season_of("abroad", [*abroad[:-1], "New abroad"], "2021-07-31"),
    ])  # fmt: skip

    def left_out(day):
        return set(dtm.Elo().fit(rows[rows["date"] < day]).leaderboard().attrs["left_out"])

    # Until the first tier opens, nothing tells the team that went up from the one that went down.
    assert left_out("2021-09-01") == {abroad[-1]}
    assert left_out("2021-10-15") == {abroad[-1], low[-1]}


def test_filters(fit):
    regulars = fit.leaderboard(min_matches=35)
    assert regulars["rank"].tolist() == list(range(1, 16))
    assert len(fit.leaderboard(teams="all")) == 21
    # The relegated teams last played 371 days before the end.
    assert [len(fit.leaderboard(max_idle=days)) for days in (370, 371)] == [18, 21]


def test_rank_intervals_agree_with_the_joint_distribution(bundesliga):
    fit = dtm.model("dynamic").fit(bundesliga)
    board, below = fit.leaderboard(level=0.8), fit.rank_probabilities().cumsum(axis=1)
    for column, share in ("rank_lower", 0.1), ("rank_upper", 0.9):
        gaps = (board[column] - (below >= share).idxmax(axis=1)).abs()
        assert gaps.max() <= 1
        assert gaps.mean() < 0.25


def test_counts_and_the_elo_scale_of_bradley_terry():
    wins = [("A", "B", 3000), ("B", "A", 1000), ("B", "C", 2000), ("C", "B", 1000)]
    table = pd.DataFrame(wins, columns=["winner", "loser", "count"])
    board = dtm.model("static", link="logit").fit(table).leaderboard(anchor={"B": 1000})
    assert board["matches"].to_dict() == {"A": 4000, "B": 7000, "C": 3000}
    np.testing.assert_allclose(board["rating"], 1000 + 400 * np.log10([3, 1, 1 / 2]), atol=0.5)


def test_elo_points_give_the_expected_score(fit):
    rating = fit.leaderboard(elo=True)["rating"]
    pairs = pd.DataFrame({"home": rating.index[:9], "away": rating.index[9:], "neutral": True})
    expected = fit.forecast(pairs).eval("p_home + p_draw / 2")
    gap = rating.to_numpy()[:9] - rating.to_numpy()[9:]
    np.testing.assert_allclose(expected, 1 / (1 + 10 ** (-gap / 400)), atol=0.01)


@pytest.mark.parametrize(
    "options",
    [
        {"min_matches": 99},
        {"max_idle": "a"},
        {"anchor": {"Nobody": 1}},
        {"anchor": "x"},
        {"level": 95},
    ],
)
def test_bad_options(fit, options):
    with pytest.raises(dtm.InputError):
        fit.leaderboard(**options)


def test_ratings_before_are_those_of_the_earlier_results(history, monkeypatch):
    first = dtm.Elo().fit(history.select(range(100)))
    whole = first.update(history.select(range(100, len(history))))
    monkeypatch.setattr(before, "CELLS", 1000)
    table, frame = whole.ratings_before(), whole.matches.frame
    for row in 150, 400, len(frame) - 1:
        earlier = first.update(whole.matches.select(frame["time"] < frame["time"][row]))
        known = earlier.ranking()["ability"][frame.loc[row, ["home", "away"]]]
        np.testing.assert_allclose(table.loc[row, ["home_ability", "away_ability"]].tolist(), known)


def test_a_result_does_not_reach_its_own_rating(bundesliga):
    fit = dtm.model("dynamic").fit(bundesliga.until(20))
    last = bundesliga.select(bundesliga.frame["round"] == 21).frame
    last = last[["round", "date", "home", "away", "home_score", "away_score"]]
    tables = [
        fit.update(results).ratings_before().set_index(["home", "away"]).sort_index()
        for results in (last, last.assign(home_score=0, away_score=5))
    ]
    same = (tables[0] - tables[1]).abs().max(axis=1) < 1e-3
    rounds = bundesliga.frame.set_index(["home", "away"])["round"].sort_index()
    assert same[rounds <= 21].all()
    assert not same[rounds == 22].any()
    with pytest.raises(dtm.InputError, match="growing_fits"):
        dtm.model("static").fit(bundesliga).ratings_before()
