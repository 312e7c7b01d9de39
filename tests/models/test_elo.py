from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import dtm_pymc as dtm
from dtm_pymc.models.elo.games import Constants, history

TRUTH = {"home": 0.3, "draw": 0.4, "k": 0.08}


def by_hand(frame, home, draw, k):
    """The slides' Elo, a round at a time: its ratings and its log loss."""
    ratings, loss = dict.fromkeys(frame["home"], 0.0), 0.0
    for _, day in frame.groupby("round"):
        gap = day["home"].map(ratings) - day["away"].map(ratings) + home
        win, lose = norm.sf(draw, gap), norm.cdf(-draw, gap)
        points = (np.sign(day["home_score"] - day["away_score"]).to_numpy() + 1) / 2
        loss -= np.log(np.select([points == 1, points == 0], [win, lose], 1 - win - lose)).sum()
        changes = k * (points - win - (1 - win - lose) / 2)
        for h, a, change in zip(day["home"], day["away"], changes, strict=True):
            ratings[h] += change
            ratings[a] -= change
    return pd.Series(ratings), loss


@pytest.fixture(scope="module")
def simulated():
    """Results that Elo's own forecasts generate."""
    rng, ratings, rounds = np.random.default_rng(0), np.zeros(400), []
    for week in range(1, 61):
        home, away = rng.permutation(400).reshape(2, -1)
        gap = ratings[home] - ratings[away] + TRUTH["home"]
        z = rng.normal(gap)
        won, lost = z > TRUTH["draw"], z < -TRUTH["draw"]
        expected = (norm.cdf(gap - TRUTH["draw"]) + norm.cdf(gap + TRUTH["draw"])) / 2
        change = TRUTH["k"] * ((1.0 + won - lost) / 2 - expected)
        ratings[home] += change
        ratings[away] -= change
        columns = {"home": home.astype(str), "away": away.astype(str), "round": week}
        rounds.append(pd.DataFrame(columns | {"home_score": 1 * won, "away_score": 1 * lost}))
    return pd.concat(rounds, ignore_index=True)


def test_ratings_are_those_of_a_plain_loop(bundesliga):
    fit = dtm.Elo().fit(bundesliga)
    ratings, _ = by_hand(bundesliga.frame, **fit.summary()["estimate"])
    assert_allclose(fit.ranking()["ability"][ratings.index], ratings, atol=1e-12)
    early, _ = by_hand(bundesliga.frame.query("round <= 10"), **fit.summary()["estimate"])
    assert_allclose(fit.ranking(at=10)["ability"][early.index], early, atol=1e-12)
    assert fit.ranking()["qse"].isna().all()


def test_constants_and_their_standard_errors_come_back(simulated):
    summary = dtm.Elo().fit(simulated).summary()
    estimate, se = summary["estimate"], summary["se"]
    assert ((estimate - pd.Series(TRUTH)).abs() < 3 * se).all()
    assert (summary["lower"] < estimate).all() and (estimate < summary["upper"]).all()
    # One standard error away, along a column of the covariance, the loss is higher by a half.
    # The constants are nearly uncorrelated, so that column is nearly an axis.
    _, least = by_hand(simulated, **estimate)
    for name in TRUTH:
        moved = (dict(estimate) | {name: estimate[name] + s * se[name]} for s in (-1, 1))
        rises = [by_hand(simulated, **constants)[1] - least for constants in moved]
        assert_allclose(rises, 0.5, atol=0.1)


def test_winners_listed_first_at_neutral_venues_leave_only_k(simulated):
    decided = simulated.query("home_score != away_score")
    swapped = decided.rename(columns={"home": "away", "away": "home"})
    listed = pd.concat([decided.query("home_score == 1"), swapped.query("away_score == 1")])
    listed = listed.assign(home_score=1, away_score=0, neutral=True)
    summary = dtm.Elo().fit(listed).summary()
    assert list(summary.index) == ["k"]
    assert_allclose(summary, dtm.Elo().fit(decided.assign(neutral=True)).summary(), rtol=1e-3)


@pytest.fixture(scope="module")
def untimed(bundesliga):
    return bundesliga.frame[["home", "away", "home_score", "away_score"]]


def test_without_a_clock_the_ratings_reproduce_themselves(untimed):
    fit = dtm.Elo().fit(untimed)
    forecast = fit.forecast(untimed)
    points = (np.sign(untimed["home_score"] - untimed["away_score"]) + 1) / 2
    change = fit.summary()["estimate"]["k"] * (points - forecast.eval("p_home + p_draw / 2"))
    total = change.groupby(untimed["home"]).sum() - change.groupby(untimed["away"]).sum()
    assert_allclose(fit.ranking()["ability"][total.index], total, atol=1e-9)


def test_without_a_clock_the_names_do_not_matter(untimed, bundesliga):
    names = dict(
        zip(bundesliga.teams, np.random.default_rng(0).permutation(bundesliga.teams), strict=True)
    )
    first, second = (dtm.Elo().fit(t).ranking() for t in (untimed, untimed.replace(names)))
    assert first["rank"].rename(names).to_dict() == second["rank"].to_dict()
    assert_allclose(first["ability"], second["ability"], atol=1e-5)


def test_without_a_clock_a_result_is_left_out_of_its_own_gap(untimed):
    matches, constants = dtm.read_matches(untimed), Constants(0.3, 0.3, 0.4)
    pool = history(matches)
    gaps, records = pool.rated(constants)
    for row in range(0, 300, 50):
        without = replace(pool, count=pool.count - (np.arange(len(gaps)) == row))
        exact = pool.gaps(without.rated(constants)[1].rating, constants)[row]
        moved = pool.gaps(records.rating, constants)[row] - exact
        assert abs(gaps[row] - exact) < 0.1 * abs(moved)


def test_players_in_line_ups_are_rated():
    rng, players = np.random.default_rng(0), np.array([f"P{i}" for i in range(12)])
    skill, four = rng.normal(0, 0.6, 12), np.argsort(rng.random((600, 12)))[:, :4]
    won = skill[four] @ [1, 1, -1, -1] + rng.normal(size=600) > 0
    home, away = ([" / ".join(side) for side in players[pair]] for pair in np.hsplit(four, 2))
    table = pd.DataFrame({"home": home, "away": away, "home_score": 1 * won, "away_score": 1 - won})
    table = table.assign(neutral=True, round=np.arange(600))
    fit = dtm.Elo().fit(table)
    ratings, k = np.zeros(12), fit.summary()["estimate"]["k"]
    for who, y in zip(four, won, strict=True):
        sign = np.array([1, 1, -1, -1])
        ratings[who] += k * sign * (y - norm.cdf(ratings[who] @ sign))
    assert_allclose(fit.ranking()["ability"][players], ratings, atol=1e-12)
    assert_allclose(fit.abilities()["mean"].sel(team=players)[:, -1], ratings, atol=1e-12)
    assert not any("never meet" in note for note in fit.notes)
    pooled = dtm.Elo().fit(table.drop(columns="round")).ranking()["ability"][players]
    assert np.corrcoef(pooled, skill)[0, 1] > 0.9
    with pytest.raises(dtm.InputError, match="line-ups"):
        dtm.MarkovField().fit(table)


def test_abilities_are_thinned_to_fit(simulated, monkeypatch):
    monkeypatch.setattr("dtm_pymc.models.schedule.USUAL_CELLS", 4000)
    paths = dtm.Elo().fit(simulated).abilities()["mean"]
    assert 2000 < paths.size <= 4000
    assert paths["time"][-1] == 60
