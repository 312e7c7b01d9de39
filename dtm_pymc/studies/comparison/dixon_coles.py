"""Dixon and Coles' model, from penaltyblog, as an entrant in backtests."""

from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from numbers import Real
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import Matches, Source, read_matches

GOALS = 15  # rows of a table of scores
_COLUMNS = ["time", "home", "away", "home_score", "away_score", "neutral"]


@dataclass(frozen=True, kw_only=True)
class DixonColes:
    """The Poisson model of Dixon and Coles (1997), for `backtest`. It needs penaltyblog.

    It is estimated afresh before every date, and declines a match of a team that it has not seen.

    Parameters
    ----------
    decay
        A result ``t`` days old has the weight ``exp(-decay * t)``. A round counts as a week.
    years
        Older results are dropped.

    Examples
    --------
    >>> backtest(["football", DixonColes(decay=0.003)], matches)
    """

    name: ClassVar[str] = "dixon-coles"
    decay: float = 0.0018
    years: float = 4.0

    def __post_init__(self) -> None:
        numbers = isinstance(self.decay, Real) and isinstance(self.years, Real)
        if not (numbers and 0 <= self.decay < 1 and self.years > 0):
            raise InputError("decay must be at least 0 and below 1, and years above 0.")
        if find_spec("penaltyblog") is None:
            raise InputError("dixon-coles needs another package: pip install penaltyblog.")

    def fit(self, matches: Source) -> _History:
        results = read_matches(matches).played
        goals = results.frame[["home_score", "away_score"]].to_numpy(float)
        if results.lineups or not ((goals % 1 == 0).all() and goals.mean() < GOALS / 3):
            raise InputError("Dixon-Coles needs whole teams, and low scores for every match.")
        return _History(self, results.frame[_COLUMNS])


@dataclass(frozen=True)
class _History:
    model: DixonColes
    results: pd.DataFrame

    def update(self, results: Matches) -> Self:
        return replace(self, results=pd.concat([self.results, results.frame[_COLUMNS]]))

    def forecast_scores(self, fixtures: Matches) -> Floats:
        from penaltyblog.models import DixonColesGoalModel

        known = self.results.dropna()
        known = known.assign(days=7 * (known["time"].max() - known["time"]))
        known = known[known["days"] <= 365.25 * self.model.years]
        peer = DixonColesGoalModel(
            *(np.array(known[name], dtype=np.int64) for name in ("home_score", "away_score")),
            *(np.array(known[name], dtype=str) for name in ("home", "away")),
            weights=np.exp(-self.model.decay * known["days"].to_numpy()),
            neutral_venue=np.array(known["neutral"], dtype=np.int64),
        )
        scores = np.full((len(fixtures), GOALS, GOALS), np.nan)
        pairings = fixtures.frame.groupby(["home", "away", "neutral"], observed=True).indices
        # penaltyblog raises this when its search fails, for an unknown team, and for a score that
        # its correction makes negative.
        with suppress(ValueError):
            peer.fit()
            for (home, away, neutral), rows in pairings.items():
                with suppress(ValueError):
                    scores[rows] = peer.predict(home, away, GOALS, neutral_venue=neutral).grid
        return scores
