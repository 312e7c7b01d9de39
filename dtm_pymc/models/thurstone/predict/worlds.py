"""Futures in which any two teams can meet, on common ability paths."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.declaration.table import STAND_INS
from dtm_pymc.models.thurstone.predict.adjustment import Adjustment
from dtm_pymc.models.thurstone.predict.forecasting import Forecaster
from dtm_pymc.models.thurstone.predict.strength import Mixture
from dtm_pymc.models.worlds import Worlds, fixtures_at

HOST, GUEST = STAND_INS


class PathWorlds(Worlds):
    """A predictor is a sum of what each side brings, so a few fixtures a team give every pairing:

    z(i, j) = z(i, guest) + z(host, j) - z(host, guest)
    """

    def __init__(
        self, mixture: Mixture, adjustment: Adjustment, teams: Sequence[str], times: Floats,
        conditions: Mapping[str, Any], draws: int, seed: int,
    ) -> None:  # fmt: skip
        matches, n = mixture.history.matches, len(teams)
        home = np.array([*teams, *teams, *[HOST] * (n + 1)], dtype=object)
        away = np.array([*[GUEST] * (2 * n), *teams, GUEST], dtype=object)
        neutral = np.arange(3 * n + 1) // n != 1
        home, away, neutral = (np.tile(x, len(times)) for x in (home, away, neutral))
        fixtures = fixtures_at(matches, home, away, np.repeat(times, 3 * n + 1), neutral)
        unknown = matches.frame.drop(columns=[*fixtures.frame]).iloc[:0]
        frame = fixtures.frame.join(unknown).assign(**conditions)
        # A real team keeps its last known covariates, and a stand-in may have anyone's.
        for column in unknown.filter(regex="^(home|away)_"):
            if len(known := matches.frame[column].dropna()):
                frame.loc[frame[column[:4]].isin(STAND_INS), column] = known.iloc[-1]
        fixtures = replace(fixtures, frame=frame)
        self.size, self.rng = n, np.random.default_rng(seed)
        self.forecaster = Forecaster(mixture, fixtures, adjustment)
        self.expected, self.which = self.forecaster.futures(draws, self.rng)

    def play(
        self, step: int, home: Ints, away: Ints, at_home: NDArray[np.bool_]
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        n, draw = self.size, np.arange(len(home))[:, None]
        first = step * (3 * n + 1)
        own = first + home + n * at_home

        def paired(x: Floats, row: Ints) -> Floats:
            return x[row, own] + x[row, first + 2 * n + away] - x[row, first + 3 * n]

        z = paired(self.expected, draw)
        if self.forecaster.adjustment.stretch:
            z += self.forecaster.gain(paired(self.forecaster.leads, self.which[:, None]))
        scores = self.forecaster.play(z, self.which, own, self.rng).astype(np.int16)
        return scores[..., 0], scores[..., 1]
