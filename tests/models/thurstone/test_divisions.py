"""Who is in which division, and that no answer depends on what the divisions are called."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.thurstone.declaration.divisions import divisions_of

TOP, LOW, CUP, NONE = 0, 1, 2, -1
LEAGUES = [
    *[(0, a, b, TOP) for a, b in ((0, 1), (1, 2), (2, 0))],
    *[(0, a, b, LOW) for a, b in ((3, 4), (4, 5), (5, 3))],
    (0, 0, 3, CUP), (0, 1, 4, CUP), (0, 2, 5, CUP),
    (1, 0, 1, TOP), (1, 3, 6, LOW),
]  # fmt: skip


def last_sides(row, later):
    season, home, away, competition = np.array([*LEAGUES, row]).T
    is_later = later & (np.arange(len(season)) == len(LEAGUES))
    return divisions_of(np.array([home, away]), season, competition, 3, is_later)[:, -1].tolist()


@pytest.mark.parametrize("later", [False, True])
def test_a_cup_tie_that_opens_a_season_moves_nobody(later):
    assert last_sides((2, 0, 3, CUP), later) == [TOP, LOW]


@pytest.mark.parametrize("competition", [CUP, NONE])
def test_a_stranger_starts_where_newcomers_do(competition):
    assert last_sides((1, 0, 7, competition), True) == [TOP, LOW]


def test_a_fixture_or_a_result_can_place_a_stranger():
    assert last_sides((1, 0, 7, TOP), True) == [TOP, TOP]
    assert last_sides((1, 0, 7, CUP), False) == [TOP, CUP]


def unlinked(names):
    frame = dtm.example("bundesliga-2005").frame[["date", "home", "away", "outcome"]]
    leagues = [
        frame.assign(home=frame["home"] + f" {i}", away=frame["away"] + f" {i}", competition=name)
        for i, name in enumerate(names)
    ]
    return dtm.read_matches(pd.concat(leagues))


def test_leagues_that_never_meet_are_treated_alike():
    fit = dtm.model("dynamic").fit(unlinked("ABC"))
    board, best = fit.leaderboard(), fit.ranking().index[0][:-2]
    copies = board.loc[[f"{best} {i}" for i in range(3)]]
    np.testing.assert_allclose(copies["qse"], copies["qse"].mean(), rtol=0.01)
    assert np.ptp(copies["rank_upper"]) <= 1
    assert copies["rank_upper"].min() > 30  # Its whole league may be the weakest.
    pairs = [(f"{best} {i}", board.index[-1][:-2] + f" {(i + 1) % 3}") for i in range(3)]
    chances = fit.forecast(pairs)[PROBABILITIES].to_numpy()
    np.testing.assert_allclose(chances, chances[[1, 2, 0]], atol=0.002)


@pytest.mark.parametrize("fixed", [{}, {"level_D": 1.0}])
def test_every_gap_has_the_same_prior(fixed):
    matches, model = unlinked("ABCD"), dtm.model("constant")
    built = model.to_pymc(matches, marginal=True, fixed=fixed)
    in_pymc = pm.draw([built["level_B"], built["level_C"]], 4000, random_seed=0)
    posterior = model.sample(matches, draws=2000, fixed=fixed, times=matches.frame["date"][-1:])
    own = [
        [group[name].to_numpy().ravel() for name in ("level_B", "level_C")]
        for group in (posterior.idata.prior, posterior.idata.posterior)
    ]
    mean, sd = (0.5, 1.5 * 0.75**0.5) if fixed else (0.0, 1.5)
    for b, c in in_pymc, *own:  # Standard errors are under 0.04.
        assert [b.mean(), c.mean()] == pytest.approx([mean, mean], abs=0.14)
        assert [b.std(), c.std(), (b - c).std()] == pytest.approx([sd, sd, 1.5], abs=0.12)
