"""Who wins at games: a lead counts for more in a match of a high standard."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from variants import plain

import dtm_pymc as dtm
from dtm_pymc.models.thurstone.declaration.outcomes import signs
from dtm_pymc.models.thurstone.predict.adjustment import Adjustment

PLAYERS = [f"P{i}" for i in range(40)]
KNOWN = {"noise": 0.2, "sigma": 0.2}


def tour(curve, size=5000, doubles=False):
    """The margins follow the gap in skill, and who wins follows it times exp(curve x the sum)."""
    rng = np.random.default_rng(0)
    skill, age = norm.ppf(np.linspace(0.02, 0.98, 40), scale=0.2), rng.uniform(18, 35, 40)
    home, away, third, fourth = np.array([rng.choice(40, 4, replace=False) for _ in range(size)]).T
    gap, luck = skill[home] - skill[away], 0.2 * rng.standard_normal(size)
    won = gap * np.exp(curve * (skill[home] + skill[away])) + luck > 0
    names = np.array(PLAYERS, dtype=object)
    return pd.DataFrame({
        "round": np.arange(size) // 20 + 1,
        "home": names[home] + " / " + names[third] if doubles else names[home],
        "away": names[away] + " / " + names[fourth] if doubles else names[away],
        "home_score": 2 * won, "away_score": 2 * ~won, "neutral": True,
        "home_age": age[home], "away_age": age[away],
        "games_lead": gap + luck,
    })  # fmt: skip


def test_a_win_adds_to_the_share_of_games():
    scores = ["6-3 6-3", "0-6 7-6 7-6", "6-2 3-0 RET", "6-0 6-0"]
    frame = dtm.read_matches(pd.DataFrame({"winner": "A", "loser": "B", "score": scores})).frame
    m = plain(outcome="games").history(dtm.read_matches(tour(0.0, 30))).declaration
    values, exact = m.result.outcome.read(frame)
    assert exact.ravel().tolist() == [True, True, False, True]
    winners = (values * signs(frame)[:, None])[exact]
    np.testing.assert_allclose(winners * 1.15 - 0.15, [6 / 18, 0.5 / 32, 1])


@pytest.mark.parametrize(
    ("options", "doubles"),
    [({"abilities": "constant", "covariates": ["age"]}, False), ({"abilities": "static"}, False),
     ({"abilities": "constant"}, True), ({"abilities": "static"}, True)],
)  # fmt: skip
def test_the_lead_grows_with_the_sum_of_the_abilities(options, doubles):
    frame = tour(0.0, 600, doubles)
    fit = plain(outcome="games", **options).fit(frame)
    fixtures = frame[["home", "away", "neutral", "home_age", "away_age"]].tail(8)
    ability = fit.abilities(times=[30])["mean"].isel(time=0).to_series()
    standard = [ability[f"{h} / {a}".split(" / ")].sum() for h, a in fixtures.to_numpy()[:, :2]]
    scores = []
    for stretch in (), (0.1, 0.8):
        fit._adjustment = Adjustment(stretch=stretch)
        scores.append(norm.ppf(fit.forecast(fixtures, plug_in=True)["p_home"]))
    np.testing.assert_allclose(np.log(scores[1] / scores[0]), 0.1 + 0.8 * np.array(standard))


@pytest.mark.parametrize("curve", [0.0, 1.0])
def test_the_stretch_is_learned_from_who_won(curve):
    fit = plain(outcome="games", abilities="constant").fit(tour(curve), fixed=KNOWN)
    assert fit._adjustment.stretch[1] == pytest.approx(curve, abs=3 * 0.14)  # its sd over seeds


def test_a_tournament_and_a_simulation_are_stretched_like_a_forecast():
    fit = plain(outcome="games", abilities="constant").fit(tour(0.0, 600), fixed=KNOWN)
    fixture = pd.DataFrame({"home": ["P39"], "away": "P33", "neutral": True})
    fit._adjustment = Adjustment()
    before = fit.forecast(fixture)["p_home"].item()
    fit._adjustment = Adjustment(stretch=(0.2, 1.0))
    chance = fit.forecast(fixture)["p_home"].item()
    assert chance > before + 0.08
    cup = dtm.simulate_tournament(fit, bracket=["P39", "P33"], draws=20_000)
    assert cup.table.loc["P39", "p_win"] == pytest.approx(chance, abs=0.01)
    assert np.mean(fit.simulate(fixture, draws=20_000) > 0) == pytest.approx(chance, abs=0.01)
