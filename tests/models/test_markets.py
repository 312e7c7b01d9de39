from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import dtm_pymc as dtm
from dtm_pymc.models.base import Fit
from dtm_pymc.models.rates import RatesFit
from dtm_pymc.models.scorelines import draw_scores


@pytest.fixture(scope="module")
def field(bundesliga):
    model = dtm.model("mrf", restarts=1, transition_prior=100, goal_prior=16)
    return model.fit(bundesliga.until(32))


def profit(margin, line, odds):
    """A bookmaker's rule book, for a stake of 1 on the margin plus the line being positive."""
    if line % 0.5:
        return (profit(margin, line - 0.25, odds) + profit(margin, line + 0.25, odds)) / 2
    return odds - 1 if margin + line > 0 else -1 if margin + line < 0 else 0


def test_every_bet_breaks_even_at_its_fair_odds(field):
    fixtures = field.matches.fixtures.select([0, 5])
    scores = field.forecast_scores(fixtures).to_numpy()
    bets = field.markets(fixtures, totals=[2, 2.25, 2.5, 2.75], handicaps=[-1.25, -1, 0, 0.5, 0.75])
    assert len(bets) == 2 * 2 * (4 + 5 + 1)
    np.testing.assert_allclose(bets[["p_win", "p_push", "p_lose"]].sum(axis=1), 1)
    for bet in bets.itertuples():
        expected = 0
        for h, a in product(range(scores.shape[1]), repeat=2):
            margin, line = {
                "over": (h + a, -bet.line),
                "under": (-h - a, bet.line),
                "home": (h - a, bet.line),
                "away": (a - h, bet.line),
                "yes": (min(h, a), -0.5),
                "no": (-min(h, a), 0.5),
            }[bet.bet]
            expected += scores[bet.Index, h, a] * profit(margin, line, bet.odds)
        assert expected == pytest.approx(0, abs=1e-9)


def test_a_level_handicap_is_the_result(field):
    bets = field.markets(handicaps=0).query("bet == 'home'")[["p_win", "p_push", "p_lose"]]
    np.testing.assert_allclose(bets, field.forecast()[["p_home", "p_draw", "p_away"]])


def test_default_lines_in_football(field):
    bets = field.markets()
    assert set(bets.query("market == 'total'")["line"]) == {2.5}
    every = field.markets(handicaps=np.arange(-4, 4, 0.25)).query("bet == 'home'")
    evenest = (every["p_win"] - every["p_lose"]).abs().groupby("fixture").min()
    chosen = bets.query("bet == 'home'")
    np.testing.assert_allclose((chosen["p_win"] - chosen["p_lose"]).abs(), evenest)


def test_a_model_of_points_gets_lines_near_its_medians():
    class Basketball(RatesFit):
        def forecast_margins(self, fixtures=None, *, newcomers=False):
            return pd.DataFrame([norm.pdf(range(-99, 99), 6.4, 12)], columns=range(-99, 99))

        def forecast_totals(self, fixtures=None, *, newcomers=False):
            return pd.DataFrame([norm.pdf(range(400), 221.3, 18)], columns=range(400))

    table = {"home": ["A", "B"], "away": ["B", "A"], "home_score": [110, None]}
    fit = dtm.Rates().fit(pd.DataFrame(table | {"away_score": [99, None]}))
    bets = Basketball(fit.model, fit.matches, (), fit.counts).markets().set_index("bet")
    assert bets["line"].to_dict() == {"over": 221.5, "under": 221.5, "home": -6.5, "away": 6.5}


@pytest.mark.parametrize("lines", [2.1, "2.5", [[1]], np.nan, np.inf, [1, None]])
def test_bad_lines(field, lines):
    with pytest.raises(dtm.InputError, match="quarter lines"):
        field.markets(totals=lines)


def test_a_model_without_scores_names_those_with(bundesliga):
    fit = dtm.Rates().fit(bundesliga.until(33))
    for ask in fit.forecast_scores, fit.markets, fit.simulate_scores:
        with pytest.raises(dtm.InputError, match="football"):
            ask()


def test_scores_are_drawn_at_their_chances():
    chances = np.array([[[0.1, 0.2, 0], [0.7, 0, 0]], [[0, 0, 0.5], [0, 0.25, 0.25]]])
    scores = draw_scores(chances, np.tile([1, 0], (40_000, 1)), np.random.default_rng(0))
    seen = np.zeros_like(chances)
    np.add.at(seen, ([1, 0], scores[..., 0], scores[..., 1]), 1 / 40_000)
    np.testing.assert_allclose(seen, chances, atol=0.01)
    assert not seen[chances == 0].any()


def test_scores_drawn_from_joint_margins_keep_both(field):
    scores = Fit.simulate_scores(field, draws=10_000, seed=1)
    assert (scores[..., 0] - scores[..., 1] == field.simulate(draws=10_000, seed=1)).all()
    chances = field.forecast_scores().to_numpy()
    for score in (0, 0), (1, 1), (2, 1), (1, 3):
        seen = (scores == score).all(axis=-1).mean(axis=0)
        np.testing.assert_allclose(seen, chances[:, *score], atol=0.016)


def test_walking_scores_uses_only_earlier_results(field, bundesliga):
    later = bundesliga.select(np.flatnonzero(bundesliga.frame["round"] > 32)[::-1])
    walked, last = Fit.walk_scores(field, later), (later.frame["round"] == 34).to_numpy()
    assert walked["home"].values.tolist() == later.frame["home"].tolist()
    np.testing.assert_allclose(walked[~last], field.forecast_scores(later.select(~last)))
    updated = field.update(later.select(~last))
    np.testing.assert_allclose(walked[last], updated.forecast_scores(later.select(last)))


@pytest.mark.parametrize("name", ["elo", "field"])
def test_worlds_play_at_the_forecast_chances(bundesliga, field, name):
    fit = field if name == "field" else dtm.Elo().fit(bundesliga.until(32))
    teams, ones = bundesliga.teams[:3], np.ones((40_000, 1), int)
    worlds = Fit.worlds(fit, teams, [33], draws=40_000, seed=0)
    home, away = worlds.play(0, ones * [2, 0], ones * [1, 2], ones * [1, 0] > 0)
    fixtures = {"home": [teams[2], teams[0]], "away": teams[1:], "neutral": [False, True]}
    wanted = fit.forecast(pd.DataFrame(fixtures))
    np.testing.assert_allclose((home > away).mean(axis=0), wanted["p_home"], atol=0.01)
    np.testing.assert_allclose((home < away).mean(axis=0), wanted["p_away"], atol=0.01)


def test_a_model_describes_itself():
    assert dtm.Rates().describe().startswith("Forecast every match by the shares")
