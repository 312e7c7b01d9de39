"""Simulated futures in which any two teams can be made to meet, as a tournament needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches
from dtm_pymc.models.schedule import season_at
from dtm_pymc.models.scorelines import draw_scores


class Worlds(ABC):
    """Many draws of the future. Within one, all matches share that draw's ability paths."""

    @abstractmethod
    def play(
        self, step: int, home: Ints, away: Ints, at_home: NDArray[np.bool_]
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """The home and away scores of matches at the time of ``step``.

        ``home`` and ``away`` are positions among the teams, and ``at_home`` is false at a neutral
        venue. They and the scores are shaped (draws, matches). A model that knows only margins
        gives the margin to the winner and 0 to the loser. Every call has luck of its own, so
        asking again for the same step is a replay.
        """


@dataclass(frozen=True)
class ForecastWorlds(Worlds):
    """Each match is drawn from its own forecast, independently of all the others.

    ``forecast`` gives fixtures' chances of every score, shaped (fixture, home, away).
    """

    forecast: Callable[[Matches], Floats]
    history: Matches
    teams: Sequence[str]
    times: Floats
    conditions: Mapping[str, Any]
    rng: np.random.Generator

    def play(
        self, step: int, home: Ints, away: Ints, at_home: NDArray[np.bool_]
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        names = np.array(self.teams, dtype=object)
        shape = len(names), len(names), 2
        pairings, which = np.unique(
            np.ravel_multi_index((home, away, at_home), shape), return_inverse=True
        )
        first, second, hosted = np.unravel_index(pairings, shape)
        sides, time = (names[first], names[second]), self.times[step]
        fixtures = fixtures_at(self.history, *sides, time, hosted == 0, self.conditions)
        scores = draw_scores(self.forecast(fixtures), which.reshape(home.shape), self.rng)
        return scores[..., 0], scores[..., 1]


def fixtures_at(
    history: Matches,
    home: ArrayLike,
    away: ArrayLike,
    times: ArrayLike,
    neutral: ArrayLike,
    conditions: Mapping[str, Any] | None = None,
) -> Matches:
    """Fixtures between teams of ``history``, at times on its clock, with further columns."""
    frame = pd.DataFrame({"home": home, "away": away, "time": times, "neutral": neutral})
    time = frame["time"].to_numpy(float)
    blank = history.frame[["date", "round", "home_score", "away_score", "outcome"]].iloc[:0]
    frame = frame.assign(time=time, season=season_at(history, time)).join(blank)
    if history.clock == "date":
        frame["date"] = history.labels(time)
    further = {name: value for name, value in (conditions or {}).items() if name not in frame}
    return replace(history, frame=frame.assign(**further))
