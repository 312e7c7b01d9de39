import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm


def results(*rows):
    table = pd.DataFrame(rows, columns=["home", "away", "home_score", "away_score"])
    return table.assign(round=np.arange(len(table)) + 1)


def test_the_published_bundesliga_table(bundesliga):
    table = dtm.league_table(bundesliga)
    assert table.iloc[0].tolist() == [34, 22, 9, 3, 67, 32, 35, 75, 1]
    assert table["points"].tolist()[:4] == [75, 70, 68, 61]
    assert table["rank"].tolist() == list(range(1, 19))


def test_the_papers_points_and_home_shares(serie_a):
    table = dtm.league_table(serie_a, dtm.Points(tie_breaks=("head-to-head", "difference")))
    points = [84, 74, 74, 68, 68, 63, 58, 57, 53, 50, 47, 46, 46, 44, 43, 38, 37, 34, 31, 30]
    shares = [56, 53, 61, 65, 60, 68, 66, 75, 70, 56, 70, 76, 70, 73, 79, 45, 57, 74, 58, 63]
    assert table["points"].tolist() == points
    assert table.index[1:5].tolist() == ["Juventus", "Milan", "Fiorentina", "Genoa"]
    np.testing.assert_allclose(100 * dtm.home_share(serie_a)[table.index], shares, atol=0.51)


@pytest.mark.parametrize(
    ("scores", "rules"),
    [
        ([(3, 2), (0, 3)] * 5, dtm.Points.volleyball()),
        ([(3, 2), (0, 3)], dtm.Points.football()),
        ([(4, 2), (0, 1)] * 25, dtm.Points(win=1, draw=0)),
        ([(4, 2), (0, 1)] * 25 + [(1, 1)], dtm.Points.football()),
        ([(90, 88)], dtm.Points(win=1, draw=0)),
    ],
)
def test_the_default_rules_suit_the_results(scores, rules):
    table = dtm.league_table(results(*(("A", "B", *score) for score in scores)))
    assert str(rules) in table.attrs["rules"]


def test_volleyball_points():
    table = dtm.league_table(
        results(("A", "B", 3, 2), ("B", "C", 3, 1), ("A", "C", 2, 3)), "volleyball"
    )
    assert table["points"].to_dict() == {"B": 4, "A": 3, "C": 2}


def test_tie_breaks_and_deductions():
    games = results(("A", "B", 1, 0), ("B", "C", 5, 0), ("A", "D", 0, 1), ("D", "C", 1, 0))

    def ranks(*tie_breaks, **options):
        table = dtm.league_table(games, dtm.Points(tie_breaks=tie_breaks), **options)
        return table["rank"].sort_index().tolist()

    assert ranks() == [2, 2, 4, 1]
    assert ranks("difference") == ranks("scored") == ranks("ratio") == [3, 2, 4, 1]
    assert ranks("head-to-head", "difference") == [2, 3, 4, 1]
    assert ranks("wins", deductions={"D": 6.5}) == [1, 1, 3, 4]


def test_fixtures_earn_nothing():
    table = dtm.league_table(results(("A", "B", 1, 1), ("C", "A", None, None)))
    assert table.loc[["A", "B", "C"], ["played", "points"]].values.tolist() == [
        [1, 1],
        [1, 1],
        [0, 0],
    ]


def test_a_history_gives_its_last_season(bundesliga):
    history = dtm.example("bundesliga")
    assert set(dtm.league_table(history)["played"]) == {34}
    season = history.frame.loc[history.frame["date"] == "2006-05-13", "season"].iloc[0]
    pd.testing.assert_frame_equal(
        dtm.league_table(history, season=season), dtm.league_table(bundesliga)
    )


def test_kendall_tau():
    abilities = pd.Series({"B": 0.9, "A": 0.5, "C": 0.0, "D": -1.0})
    table = pd.DataFrame({"rank": [4, 3, 2, 1]}, index=list("DCBA"))
    assert dtm.kendall_tau(table, abilities) == pytest.approx((5 - 1) / 6)
    assert dtm.kendall_tau(table["rank"], list("DCBA")) == pytest.approx(-1)


@pytest.mark.parametrize(
    "call",
    [
        lambda m: dtm.league_table(m, "cricket"),
        lambda m: dtm.league_table(m, deductions={"Nobody": 1}),
        lambda m: dtm.league_table(m, deductions={m.teams[0]: -3}),
        lambda m: dtm.league_table(m, season=77),
        lambda m: dtm.Points(tie_breaks=["luck"]),
        lambda m: dtm.Points(win="three"),
        lambda m: dtm.kendall_tau(m.teams, m.teams[1:]),
    ],
)
def test_bad_input(call, bundesliga):
    with pytest.raises(dtm.InputError):
        call(bundesliga)


def test_basketball_counts_wins_and_relegates_nobody():
    teams = "ABCDEFGH"
    rows = [(a, b, 90, 80 if a < b else 99) for a in teams for b in teams if a != b]
    table = dtm.league_table(results(*rows))
    assert table["points"].equals(table["won"])
    assert dtm.league_table(results(*rows), "football")["points"].equals(3 * table["won"])
    assert dtm.league_table(results(("A", "B", 2, 0)))["points"].tolist() == [3, 0]
    fit = dtm.model("elo").fit(dtm.read_matches(results(*rows)).until(50))
    season = dtm.simulate_season(fit, draws=10)
    assert (season.rules.win, list(season.zones)) == (1, ["title", "top four"])
    assert "relegation" in dtm.simulate_season(fit, points="football", draws=10).zones
