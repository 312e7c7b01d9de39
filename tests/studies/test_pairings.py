import numpy as np
import pandas as pd

import dtm_pymc as dtm
from dtm_pymc.studies.pairings import Pairings


def test_fixtures_get_just_the_columns_that_the_model_needs(bundesliga):
    frame = bundesliga.frame[["round", "home", "away", "home_score", "away_score"]]
    value = {team: i / 10 for i, team in enumerate(bundesliga.teams)}
    frame = frame.assign(
        referee="Merk",
        closed=1.0 * (frame["round"] > 25),
        home_value=frame["home"].map(value) + frame["round"],
        away_value=frame["away"].map(value) + frame["round"],
        crowd=np.arange(len(frame)),
    )
    fit = dtm.Thurstone(covariates=["closed", "value"]).fit(frame)
    pairings = Pairings(fit, bundesliga.teams)
    assert sorted(pairings.needed) == ["away_value", "closed", "home_value"]
    assert pairings.options == {"closed": [0, 1]}
    made = pairings.under(False, {"closed": 1}).fixtures(np.array([2]), np.array([5]))
    given = {"home": bundesliga.teams[2], "away": bundesliga.teams[5], "closed": 1}
    given |= {"home_value": 34.2, "away_value": 34.5}
    pd.testing.assert_frame_equal(fit.forecast(made), fit.forecast(pd.DataFrame([given])))


def test_the_formula_holds_for_line_ups_that_it_has_not_seen():
    rng = np.random.default_rng(0)
    players = np.array([rng.choice(20, 4, replace=False) for _ in range(300)])
    won = players @ [1, 1, -1, -1] > rng.normal(0, 10, 300)
    home, away = ([f"P{a} / P{b}" for a, b in side] for side in (players[:, :2], players[:, 2:]))
    frame = {"round": np.arange(300) // 5, "home": home, "away": away}
    fit = dtm.Elo().fit(pd.DataFrame(frame).assign(home_score=1 * won, away_score=1 - won))
    pairings = Pairings(fit, fit.matches.teams).under(False, {})
    formula, sides = pairings.formula(), pairings.sample(50, seed=1)
    wanted = fit.forecast(pairings.fixtures(*sides))[["p_home", "p_away"]]
    assert pairings.size == 2
    assert np.ptp(wanted) > 0.5
    np.testing.assert_allclose(formula.chances(*sides), wanted, atol=1e-4)
