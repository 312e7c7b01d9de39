"""What every model and every fit can do. Studies and presentation rely on nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source
from dtm_pymc.models.schedule import check_teams

PROBABILITIES = ["p_home", "p_draw", "p_away"]


class Model(ABC):
    """An immutable specification: a frozen dataclass whose fields can be written as JSON."""

    @abstractmethod
    def fit(self, matches: Source, *, seed: int = 0) -> "Fit":
        """Estimate the model from the results in ``matches``."""

    def __repr__(self) -> str:
        """The call that makes this model, less its defaults."""
        if not is_dataclass(self):
            return super().__repr__()
        options = ((f, getattr(self, f.name)) for f in fields(self))
        given = ", ".join(f"{f.name}={value!r}" for f, value in options if value != f.default)
        return f"{type(self).__name__}({given})"


class Fit(Displayed):
    """A model with what it has learned from some matches.

    Attributes
    ----------
    model
        The specification.
    matches
        What it was given, fixtures included.
    notes
        Sentences that a reader of the estimates should see.
    """

    model: Model
    matches: Matches
    notes: tuple[str, ...]

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """A row for each parameter: ``estimate``, ``se``, and the 95% ``lower`` and ``upper``."""

    @abstractmethod
    def ranking(self, at: Any = None, *, average: bool = False) -> pd.DataFrame:
        """The active teams, strongest first: ``ability``, ``qse`` and ``rank``, indexed by team.

        ``at`` is a date or a round, by default the last result's. ``average=True`` ranks by the
        mean ability over that season so far.
        """

    @abstractmethod
    def abilities(
        self, teams: Sequence[str] | None = None, times: Any = None, *, filtered: bool = False
    ) -> xr.Dataset:
        """``mean`` and ``sd`` by team and time; NaN in seasons that a team did not play."""

    @abstractmethod
    def forecast(self, fixtures: Source | None = None, *, newcomers: bool = False) -> pd.DataFrame:
        """``home``, ``away``, ``p_home``, ``p_draw`` and ``p_away``, in the caller's row order.

        The default is the unplayed fixtures that came with the results. An unknown team is an
        error, unless ``newcomers=True`` asks for a forecast from the newcomers' prior.
        """

    @abstractmethod
    def simulate(
        self, fixtures: Source | None = None, *, draws: int = 1000, seed: int = 0
    ) -> NDArray[np.int16]:
        """Joint draws of home minus away score, shaped (draws, fixtures).

        A model that knows only who won gives -1, 0 and 1.
        """

    @abstractmethod
    def update(self, results: Source) -> Self:
        """Take in new results cheaply: abilities move, and parameters stay."""

    def refit(self, matches: Source) -> "Fit":
        """Estimate everything again on a longer history, starting from this fit where it helps."""
        return self.model.fit(matches)

    def walk(self, later: Source) -> pd.DataFrame:
        """Forecast each of ``later`` from the results strictly before it, in its row order."""
        fit, later, parts = self, self._later(later), []
        for rows in later.frame.groupby("time").indices.values():
            day = later.select(rows)
            parts.append(fit.forecast(day, newcomers=True).set_axis(rows))
            fit = fit.update(day)
        return pd.concat(parts).sort_index()

    def save(self, path: str | PathLike[str]) -> None:
        """Write one netCDF file, which `load` opens."""
        from dtm_pymc.storage import save

        save(self, path)

    @abstractmethod
    def state(self) -> xr.DataTree:
        """What was learned, as arrays. With the model, matches and notes, it is the whole fit."""

    @classmethod
    @abstractmethod
    def from_state(
        cls, model: Any, matches: Matches, notes: tuple[str, ...], state: xr.DataTree
    ) -> Self:
        """The inverse of `state`."""

    def _display(self) -> tuple[str, pd.DataFrame]:
        played = self.matches.played
        opening = f"{self.model!r} on {len(played):,} results of {len(played.teams):,} teams."
        return "\n".join([opening, *self.notes]), self.summary().round(4)

    def _later(self, later: Source) -> Matches:
        """The matches to walk through, on this fit's clock. It must not have seen past them."""
        found, now = self.matches.align(later), self.matches.played.frame["time"].iloc[-1]
        if (found.played.frame["time"] < now).any():
            raise InputError("walk needs matches that come after the fit's last result.")
        return found

    def _fixtures(self, fixtures: Source | None, newcomers: bool = False) -> Matches:
        """The caller's fixtures on this fit's clock, their teams checked."""
        found = self.matches.fixtures if fixtures is None else self.matches.align(fixtures)
        if not len(found):
            raise InputError("There are no fixtures to forecast: give a table of home and away.")
        if not newcomers:
            check_teams(
                self.matches, found.teams, " If it is new, set newcomers=True (--newcomers)."
            )
        return found
