from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from scipy.stats import poisson, skellam

import dtm_pymc as dtm
from dtm_pymc.models.rates import RatesFit
from dtm_pymc.models.scorelines import score_table
from dtm_pymc.models.worlds import Worlds

DRAWS, CLOSE = 40_000, 0.01  # four standard errors
ABILITY = dict(
    zip("ABCDEFGHIJKL", [0.9, -0.3, 0.4, 0, -0.6, 0.7, 0.2, -0.9, 0.1, 0.5, -0.2, 0.3], strict=True)
)
HOME, MARGIN = 0.5, 0.4


def chances(home, away, at_home=False):
    gap = ABILITY[home] - ABILITY[away] + HOME * at_home
    win, lose = ndtr(gap - MARGIN), ndtr(-gap - MARGIN)
    return np.array([win, 1 - win - lose, lose])


class Known(RatesFit):
    def _probabilities(self, fixtures):
        sides = fixtures.frame[["home", "away", "neutral"]].to_numpy()
        return np.array([chances(home, away, not neutral) for home, away, neutral in sides])


def known(*results, kind=Known):
    """A fit of known abilities. The results are on successive days from 1 June."""
    rows = [("2020-01-01", a, b, 1, 1) for a, b in combinations(ABILITY, 2)]
    rows += [(f"2020-06-{day + 1:02}", *result) for day, result in enumerate(results)]
    table = pd.DataFrame(rows, columns=["date", "home", "away", "home_score", "away_score"])
    fit = dtm.Rates().fit(table)
    return kind(fit.model, fit.matches, (), fit.counts)


def simulated(fit=None, **rules):
    return dtm.simulate_tournament(fit or known(), draws=DRAWS, start="2020-06-01", **rules)


def enumerated(bracket, beats):
    """The chance of winning each number of rounds, summed over every way the ties can go."""
    wins = pd.DataFrame(0.0, [t for t in bracket if t], range(len(bracket).bit_length() - 1))
    for ending in product([0, 1], repeat=len(bracket) - 1):
        alive, chance, sides, history = list(bracket), 1.0, iter(ending), []
        while len(alive) > 1:
            pairs, alive = zip(alive[::2], alive[1::2], strict=True), []
            for (a, b), side in zip(pairs, sides, strict=False):
                first = beats(a, b) if a and b else float(b is None)
                chance *= 1 - first if side else first
                alive.append((a, b)[side])
            history.append(alive)
        for round_, teams in enumerate(history):
            wins.loc[[t for t in teams if t], round_] += chance
    return wins


def tossed(a, b):
    return chances(a, b) @ [1, 0.5, 0]


def two_legs(a, b):
    lead = np.subtract.outer([1, 0, -1], [1, 0, -1])
    return chances(a, b, True) @ ((np.sign(lead) + 1) / 2) @ chances(b, a, True)


def hosted(a, b):
    if "D" not in (a, b):
        return tossed(a, b)
    return chances(a, b, True) @ [1, 0.5, 0] if a == "D" else chances(b, a, True) @ [0, 0.5, 1]


def extra_time(a, b):
    win, draw, lose = chances(a, b)
    return win + draw * (0.5 + (win - lose) / 6)


@pytest.mark.parametrize(
    ("rules", "beats"),
    [
        ({}, tossed),
        ({"legs": 2}, two_legs),
        ({"hosts": "D"}, hosted),
        ({"neutral": False}, lambda a, b: chances(a, b, True) @ [1, 0.5, 0]),
        ({"ties": "replay"}, lambda a, b: chances(a, b)[0] / (1 - chances(a, b)[1])),
        ({"ties": "extra time"}, extra_time),
    ],
)
@pytest.mark.parametrize("bracket", [list("ABCDEFGH"), [None, "A", "C", "D", "E", "F", None, None]])
def test_a_bracket_equals_enumeration(bracket, rules, beats):
    table = simulated(bracket=bracket, **rules).table
    assert list(table) == ["p_semi_final", "p_final", "p_win"]
    np.testing.assert_allclose(table.sort_index(), enumerated(bracket, beats), atol=CLOSE)


@pytest.mark.parametrize("legs", [1, 2])
def test_extra_time_has_a_third_of_the_goals(legs):
    rates = {"A": 0.9, "B": 0.2}

    class Goals(Known):
        gives_scores = True

        def forecast_scores(self, fixtures):
            home, away = (
                poisson.pmf(np.arange(12), fixtures.frame[side].map(rates).to_numpy()[:, None])
                for side in ("home", "away")
            )
            return score_table(fixtures, home[:, :, None] * away[:, None])

    normal, extra = (skellam(0.9 * length, 0.2 * length) for length in (legs, 1 / 3))
    exact = normal.sf(0) + normal.pmf(0) * (extra.sf(0) + extra.pmf(0) / 2)
    table = simulated(known(kind=Goals), bracket=["B", "A"], legs=legs, ties="extra time").table
    assert table.loc["A", "p_win"] == pytest.approx(exact, abs=CLOSE)


def test_a_thurstone_fit_that_knows_the_abilities_equals_enumeration():
    rows = [
        ("2020-01-01", a, b, *score, round(20_000 * chance))
        for a, b in combinations("ABCDEFGH", 2)
        for score, chance in zip([(1, 0), (0, 0), (0, 1)], chances(a, b), strict=True)
    ]
    table = pd.DataFrame(
        rows, columns=["date", "home", "away", "home_score", "away_score", "count"]
    )
    fit = dtm.model("constant").fit(table.assign(neutral=True))
    found = simulated(fit, bracket=list("ABCDEFGH")).table.sort_index()
    np.testing.assert_allclose(found, enumerated("ABCDEFGH", tossed), atol=CLOSE)


def test_groups_equal_enumeration():
    def top_two(teams):
        pairs, found = list(combinations(teams, 2)), {}
        for ending in product(range(3), repeat=3):
            points, chance = dict.fromkeys(teams, 0), 1
            for (a, b), result in zip(pairs, ending, strict=True):
                points[a] += (3, 1, 0)[result]
                points[b] += (0, 1, 3)[result]
                chance *= chances(a, b)[result]
            orders = [
                (a, b)
                for a, b, c in product(teams, repeat=3)
                if len({a, b, c}) == 3 and points[a] >= points[b] >= points[c]
            ]
            for order in orders:
                found[order] = found.get(order, 0) + chance / len(orders)
        return found

    exact = pd.DataFrame(0.0, list("ABCDEF"), range(3))
    for ((a1, a2), p), ((b1, b2), q) in product(top_two("ABC").items(), top_two("DEF").items()):
        wins = enumerated([a1, b2, b1, a2], tossed)
        exact.loc[wins.index] += p * q * np.column_stack([np.ones(4), wins])
    result = simulated(groups=[list("CAB"), list("EFD")], tie_breaks=[])
    np.testing.assert_allclose(result.table.sort_index(), exact, atol=CLOSE)
    through = result.groups["p_1"] + result.groups["p_2"]
    np.testing.assert_allclose(through.sort_index(), exact[0], atol=CLOSE)
    points = (chances("A", "B") + chances("A", "C")) @ [3, 1, 0]
    assert result.groups.loc["A", "expected_points"] == pytest.approx(points, abs=4 * CLOSE)


def test_all_rounds_of_one_draw_share_its_world():
    @dataclass
    class Fated(Worlds):
        best: np.ndarray

        def play(self, step, home, away, at_home):
            return 1 * (home == self.best), 1 * (away == self.best)

    class Joint(Known):
        def worlds(self, teams, times, *, draws, seed, conditions=None):
            assert conditions == {"surface": "Clay"}
            assert self.matches.labels(times).astype("M8[D]").astype(str)[-1] == "2020-06-09"
            return Fated(np.arange(draws)[:, None] % 8)

    result = simulated(known(kind=Joint), bracket=list("ABCDEFGH"), conditions={"surface": "Clay"})
    assert result.reached.idxmax(axis=1)[:8].tolist() == list("ABCDEFGH")


def test_matches_already_played():
    # A won, C drew and then played on, and E has yet to play.
    fit = known(("A", "B", 1, 0), ("D", "C", 1, 1), ("G", "H", 0, 1), ("C", "A", 1, 0))
    table = simulated(fit, bracket=list("ABCDEFGH")).table
    exact = enumerated(["C", None, None, None, "E", "F", "H", None], tossed)
    np.testing.assert_allclose(table.loc[exact.index], exact, atol=CLOSE)
    assert table.loc[["A", "B", "D", "G"]].sum(axis=1).tolist() == [1, 0, 0, 0]


def test_a_first_leg_counts_and_the_second_is_at_the_other_ground():
    table = simulated(known(("B", "A", 1, 0)), bracket=["A", "B"], legs=2).table
    assert table.loc["A", "p_win"] == pytest.approx(chances("A", "B", True)[0] / 2, abs=CLOSE)


def test_a_level_tie_is_open_until_its_winner_is_named():
    fit = known(("A", "B", 1, 1))
    result = simulated(fit, bracket=["A", "B"], ties="extra time")
    assert result.table.loc["A", "p_win"] == pytest.approx(0.5, abs=CLOSE)
    assert "A and B are level" in repr(result)
    assert simulated(fit, bracket=["A", "B"], winners=[("B", "A")]).table.loc["B", "p_win"] == 1


def test_a_walkover_and_a_match_for_third_place():
    result = simulated(known(("A", "B", 1, 0), ("A", "D", 0, 1)), bracket=list("ABCD"))
    assert result.table.loc["D", "p_win"] == 1
    assert "went past C" in repr(result)
    fit = known(("A", "B", 1, 0), ("C", "D", 0, 0), ("B", "C", 1, 0))
    assert simulated(fit, bracket=list("ABCD")).table["p_final"].to_dict() == dict(
        A=1, B=0, C=0, D=1
    )


def test_the_ties_played_show_how_lots_fell():
    fit = known(("A", "B", 0, 0), ("C", "D", 1, 0), ("B", "D", 1, 0))
    result = simulated(fit, groups=[["A", "B"], ["C", "D"]])
    assert result.groups.loc["B", "p_1"] == result.table.loc["B", "p_final"] == 1


def test_the_best_of_several_groups_take_the_slots_open_to_them():
    groups = {"X": ["A", "B"], "Y": ["C", "D"], "Z": ["E", "F"]}
    fit = known(("A", "B", 3, 0), ("C", "D", 3, 2), ("E", "F", 1, 0))
    table = simulated(fit, groups=groups, bracket=["1X", "2X/Y/Z", "Y1", "Z1"]).table
    assert table["p_semi_final"][["B", "D", "F"]].tolist() == [0, 1, 0]
    bracket = ["1X", "2Y/Z", "1Y", "2X/Z"]
    fit = known(("A", "B", 3, 2), ("C", "D", 9, 0), ("E", "F", 1, 0))
    reached = simulated(fit, groups=groups, bracket=bracket).reached
    assert ((reached["A"] > 1) != (reached["F"] > 1)).all()
    assert ((reached["C"] > 1) != (reached["B"] > 1)).all()


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({}, "needs a format"),
        ({"bracket": list("ABC")}, "bye"),
        ({"bracket": list("ABCA")}, "twice"),
        ({"bracket": "ABCD"}, "list"),
        ({"bracket": ["A", "Z"]}, "Unknown team 'Z'"),
        ({"bracket": list("ACBDEFGH")}, "does not pair them"),
        ({"bracket": list("EFGH"), "legs": [2]}, "2 rounds"),
        ({"bracket": list("EFGH"), "hosts": ["A"]}, "no part"),
        ({"bracket": list("EFGH"), "winners": [("E", "G")]}, "bring them together"),
        ({"bracket": list("EFGH"), "colour": 1}, "no 'colour'"),
        ({"bracket": list("EFGH"), "end": "2020-01-01"}, "ends before"),
        ({"groups": [list("EF"), list("GH"), list("IJ")]}, "do not fill"),
        ({"groups": [list("AE"), list("BF")]}, "not over"),
        ({"groups": {"X": list("EF")}, "bracket": ["1X", "E"]}, "can also reach"),
        ({"format": "nowhere.toml"}, "world-cup-2026"),
        ({"format": __file__}, "not a format"),
    ],
)
def test_bad_formats(rules, cause):
    with pytest.raises(dtm.InputError, match=cause):
        simulated(known(("A", "B", 1, 0), ("C", "D", 1, 0)), **rules)


def test_newcomers_a_file_and_saving(bundesliga, tmp_path):
    (tmp_path / "cup.toml").write_text(
        'bracket = ["Schalke 04", "bye", "Hannover 96", "Łódź"]', "utf-8"
    )
    fit = dtm.Thurstone().fit(bundesliga)
    result = dtm.simulate_tournament(fit, tmp_path / "cup.toml", newcomers=True, draws=500)
    assert 0 < result.table.loc["Łódź", "p_win"] < result.table.loc["Schalke 04", "p_win"]
    dtm.save(result, tmp_path / "cup.nc")
    assert repr(dtm.load(tmp_path / "cup.nc")) == repr(result)


def test_the_examples_follow_the_real_tournaments(real_data):
    results = pd.read_csv(real_data / "international_results.csv").query("date > '2022'")
    fit = dtm.Rates().fit(results)
    finals = {"2022": ["Argentina", "France"], "2026": ["Argentina", "Spain"]}
    for year, teams in finals.items():
        table = dtm.simulate_tournament(fit, f"world-cup-{year}", draws=50).table
        assert sorted(table.index[table["p_final"] == 1]) == teams
    fit = dtm.Rates().fit(real_data / "tennis/atp_matches_2024.csv")
    table = dtm.simulate_tournament(fit, "wimbledon-2024", draws=50).table
    assert table.loc["Carlos Alcaraz", "p_win"] == 1


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"bracket": ["A", "B"], "winners": [["A", "B"], ["B", "A"]]}, "each beat the other"),
        ({"groups": {"X": ["A", "B"], "hosts": ["A"]}}, r"move its line above \[groups\]"),
        ({"groups": {"X": ["A", "B"]}, "bracket": ["1X", "3X"]}, "no such place"),
        ({"bracket": ["A", "B"], "start": "2020-06-01", "competition": "Cup"}, "no competitions"),
    ],
)
def test_slips_in_a_format_are_named(rules, message):
    with pytest.raises(dtm.InputError, match=message):
        dtm.simulate_tournament(known(), **rules)


@pytest.mark.parametrize("column", ["competition", "tournament"])
def test_only_results_of_the_named_competition_count(column):
    frame = known(("A", "B", 0, 1)).matches.frame[["date", "home", "away", "outcome"]]
    rules = {"bracket": ["A", "B"], "start": "2020-06-01", "competition": "Cup"}
    before, after = (
        dtm.simulate_tournament(dtm.Rates().fit(frame.assign(**{column: name})), **rules)
        for name in ("League", "Cup")
    )
    assert "No result is listed under 'Cup'" in " ".join(before.notes)
    assert before.table.loc["B", "p_win"] == pytest.approx(0.5, abs=0.03)
    assert after.table.loc["B", "p_win"] == 1
