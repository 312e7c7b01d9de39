"""What Elo, the Markov random field and constant rates share: tables built from ability paths."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from dtm_pymc.arguments import require_count, require_flag, require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches, Source
from dtm_pymc.matches.cells import positions
from dtm_pymc.models.base import PROBABILITIES, Fit
from dtm_pymc.models.schedule import grid_of, group_notes, presence, ranked, ranking_table

SUMMARY = ["estimate", "se", "lower", "upper"]


class RatedFit(Fit):
    """A fit that has only to say how able teams are at given times, and how matches will end."""

    @abstractmethod
    def _paths(self, teams: Ints, times: Floats, filtered: bool) -> dict[str, Floats]:
        """``mean``, ``sd`` and any other paths, shaped (team, time)."""

    @abstractmethod
    def _probabilities(self, fixtures: Matches) -> Floats:
        """The chances of a home win, a draw and an away win, shaped (fixture, 3)."""

    def ranking(
        self,
        at: Any = None,
        *,
        average: bool = False,
        context: str | None = None,
        teams: Sequence[str] | None = None,
    ) -> pd.DataFrame:
        require_flag("average", average)
        _refuse_context(context)
        teams, times = ranked(self.matches, at, average, teams)
        paths = self._paths(positions(teams, self.matches.teams), times, False)
        qse = np.nan if average else paths["sd"][:, 0]
        return ranking_table(teams, paths["mean"].mean(axis=1), qse)

    def abilities(
        self,
        teams: Sequence[str] | None = None,
        times: Any = None,
        *,
        filtered: bool = False,
        context: str | None = None,
    ) -> xr.Dataset:
        require_flag("filtered", filtered)
        _refuse_context(context)
        teams, times = grid_of(self.matches, teams, times)
        rows = positions(teams, self.matches.teams)
        present = presence(self.matches, times)[rows]
        return xr.Dataset(
            {
                name: (("team", "time"), np.where(present, path, np.nan))
                for name, path in self._paths(rows, times, filtered).items()
            },
            coords={"team": teams, "time": self.matches.labels(times)},
        )

    def forecast(self, fixtures: Source | None = None, *, newcomers: bool = False) -> pd.DataFrame:
        found = self._fixtures(fixtures, newcomers)
        return forecast_table(found, self._probabilities(found))

    def simulate(
        self, fixtures: Source | None = None, *, draws: int = 1000, seed: int = 0
    ) -> NDArray[np.int16]:
        require_count("draws", draws)
        require_count("seed", seed, 0)
        home, _, away = self._probabilities(self._fixtures(fixtures)).T
        uniform = np.random.default_rng(seed).random((draws, len(home)))
        return (uniform < home).astype(np.int16) - (uniform > 1 - away)


def _appearances(matches: Matches, teams: Sequence[str]) -> tuple[Ints, Ints]:
    """The row and the position in ``teams`` of everyone who plays, on either side."""
    home, away = (matches.members(side, teams) for side in ("home", "away"))
    return np.r_[home.row, away.row], np.r_[home.team, away.team]


def _refuse_context(context: str | None) -> None:
    if context is not None:
        raise InputError(f"This model has no contexts, so context={context!r} means nothing.")


def forecast_table(fixtures: Matches, probabilities: Floats) -> pd.DataFrame:
    """The fixtures' teams beside their probabilities."""
    chances = dict(zip(PROBABILITIES, probabilities.T, strict=True))
    return fixtures.frame[["home", "away"]].assign(**chances)


def sides_of(matches: Matches, teams: Sequence[str]) -> Ints:
    """The positions in ``teams`` of each match's home and away team, shaped (match, 2)."""
    return np.column_stack([positions(matches.frame[side], teams) for side in ("home", "away")])


def latest(team: Ints, time: Floats, teams: Ints, times: Floats) -> Ints:
    """The last of the records ``(team, time)`` for each of ``teams`` by each of ``times``, or -1.

    ``teams`` and ``times`` are broadcast against each other.
    """
    grid = np.unique(time)
    keys = team * len(grid) + np.searchsorted(grid, time)
    order = np.argsort(keys, kind="stable")
    wanted = teams * len(grid) + np.searchsorted(grid, times, side="right") - 1
    found = np.searchsorted(keys[order], wanted, side="right") - 1
    return np.where((found >= 0) & (team[order[found]] == teams), order[found], -1)


def require_draws(declared: Any) -> None:
    """Refuse a value of the option ``draws`` that is not a flag, or None."""
    require_one_of("draws", declared, (True, False, None))


def draws_exist(declared: bool | None, results: Matches) -> bool:
    """Whether a match can be drawn, as declared or else as seen."""
    seen = int((results.frame["outcome"] == "draw").sum())
    if declared is False and seen:
        raise InputError(f"draws=False, but {seen} of the results are draws.")
    return bool(declared or seen)


def draw_notes(declared: bool | None, exist: bool) -> tuple[str, ...]:
    """A note if it is only a guess that there are no draws."""
    note = "No result is a draw, so none is forecast. Set draws=True if they exist."
    return (note,) if declared is None and not exist else ()


def rating_notes(matches: Matches, declared: bool | None, draws: bool) -> tuple[str, ...]:
    """The notes on draws, and on groups that never meet."""
    row, player = _appearances(matches.counted, matches.teams)
    anyone = np.empty(len(matches.counted), dtype=np.int64)  # one of each match's players
    anyone[row] = player
    return *draw_notes(declared, draws), *group_notes(matches.teams, player, anyone[row])
