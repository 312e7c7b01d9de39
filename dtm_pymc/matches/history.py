"""A validated table of results and fixtures on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

type Clock = Literal["date", "round", "none"]
type Source = Matches | pd.DataFrame | str | PathLike[str] | Sequence[str | PathLike[str]]

EPOCH = pd.Timestamp("1970-01-01")
WEEK = pd.Timedelta(weeks=1)


@dataclass(frozen=True, eq=False)
class Matches:
    """Results and fixtures, as `read_matches` returns them.

    Attributes
    ----------
    frame
        One row a match, in the order given, indexed from 0. It always has ``home`` and ``away``
        (text), ``date`` (a day, or NaT), ``round`` (a float, or NaN), ``season`` (an integer that
        rises by one each season), ``time`` (a float: weeks since 1970, or rounds counted on across
        seasons, or 0), ``home_score`` and ``away_score`` (floats, or NaN), ``outcome`` ("home",
        "draw", "away", or missing for a fixture) and ``neutral`` (a bool). Other columns follow.
    clock
        What ``time`` counts.
    notes
        Sentences on what was read and what was set aside.
    """

    frame: pd.DataFrame
    clock: Clock
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def teams(self) -> list[str]:
        """Every team with a result or a fixture, sorted."""
        return sorted({*self.frame["home"].unique(), *self.frame["away"].unique()})

    @cached_property
    def played(self) -> "Matches":
        """The matches with a result, in an order that does not depend on the order given."""
        keys = ["time", "home", "away", "outcome", "home_score", "away_score"]
        frame = self.frame[self.frame["outcome"].notna()].sort_values(keys, ignore_index=True)
        return replace(self, frame=frame)

    @cached_property
    def fixtures(self) -> "Matches":
        """The matches without a result."""
        return self.select(self.frame["outcome"].isna())

    def select(self, rows: ArrayLike) -> "Matches":
        """The rows picked by a mask or by positions, on the same clock."""
        return replace(self, frame=self.frame.iloc[np.asarray(rows)].reset_index(drop=True))

    def align(self, source: Source) -> "Matches":
        """Read further matches onto this history's clock, seasons and spellings of names.

        Fixtures without a time are put one unit after the last result.
        """
        from dtm_pymc.matches.read import read_matches

        return read_matches(source, time=self.clock)

    def extend(self, source: Source) -> "Matches":
        """This history with further matches. A new result replaces its fixture."""
        frame = pd.concat([self.frame, self.align(source).frame], ignore_index=True)
        return replace(self, frame=frame)

    def time_of(self, when: Any) -> float:
        """The ``time`` of a date (as text or a timestamp) or of a round."""
        return (pd.Timestamp(when) - EPOCH) / WEEK if self.clock == "date" else float(when)

    def labels(self, times: ArrayLike) -> NDArray[Any]:
        """Times as people name them: dates, or rounds."""
        times = np.asarray(times, dtype=float)
        if self.clock == "date":
            return np.rint(7 * times).astype("datetime64[D]").astype("datetime64[ns]")
        return times.astype(int) if (times % 1 == 0).all() else times
