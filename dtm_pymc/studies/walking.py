"""Taking one model through a history, so that no forecast sees its own result or a later one."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches
from dtm_pymc.models.base import PROBABILITIES, Fit, Model
from dtm_pymc.workers import repeatable

type Mask = NDArray[np.bool_]
type Array = NDArray[np.float64]

_SCHEDULE = ["home", "away", "date", "round", "season", "time", "neutral"]
_RESULT = ["home_score", "away_score", "outcome"]


class Forecaster(Protocol):
    """What `backtest` needs of a model of your own.

    ``fit`` returns an object with ``forecast(fixtures)``, which gives a row for each fixture: a
    table with ``p_home``, ``p_draw`` and ``p_away``, or an array of those three columns. NaN
    declines a match. That object may also have:

    - ``update(results)``, which takes in a date's results and returns the new fit;
    - ``refit(matches)``, a quicker way than ``fit`` to a longer history;
    - ``walk(later)``, which forecasts each of ``later`` from the results strictly before it. It
      is handed those results, and trusted not to look ahead.

    Every argument is a `Matches`. Fixtures have only their teams, time and venue, and any columns
    that the model lists in an attribute ``covariates``.
    """

    def fit(self, matches: Matches) -> Any: ...


class Timeline(NamedTuple):
    """When each result happened, on the model's clock and in the calendar.

    The two disagree when a round has a postponed match. A result is known to a forecast only if it
    is earlier in both.
    """

    time: Array
    day: Array

    @classmethod
    def of(cls, results: Matches) -> "Timeline":
        frame = results.frame
        day = (frame["date"] - frame["date"].min()) / pd.Timedelta(days=1)
        day = day.fillna(day.groupby(frame["time"]).transform("median"))
        return cls(frame["time"].to_numpy(float), day.to_numpy(float))

    def known(self, rows: Mask) -> Mask:
        """The results that every one of ``rows`` may use. An unknown date rules nothing out."""
        return (self.time < self.time[rows].min()) & ~(self.day >= np.fmin.reduce(self.day[rows]))

    def waiting(self) -> Mask:
        """The matches played before some match of an earlier round."""
        latest = pd.Series(self.day).groupby(self.time).max().cummax().ffill().shift()
        return latest[self.time].to_numpy() >= self.day

    def days(self, rows: Mask) -> Iterator[Mask]:
        """``rows``, a round and a date at a time."""
        for first in np.flatnonzero(rows)[~pd.DataFrame(self).T[rows].duplicated()]:
            same_day = np.isclose(self.day, self.day[first], rtol=0, equal_nan=True)
            yield rows & (self.time == self.time[first]) & same_day


@repeatable
def walk_forward(
    name: str, model: Any, results: Matches, periods: Iterable[Mask], seed: int
) -> tuple[Array, list[str]]:
    """Refit at the start of each period, and forecast through it.

    Returns probabilities shaped (result, 3), NaN outside the periods, and notes on the model.
    """
    fit: Any = None
    timeline = Timeline.of(results)
    probabilities = np.full((len(results), 3), np.nan)
    for period in periods:
        history = results.select(timeline.known(period))
        try:
            if hasattr(fit, "refit"):
                fit = fit.refit(history)
            else:
                fit = model.fit(history, **({"seed": seed} if isinstance(model, Model) else {}))
            ours = type(fit).__module__.startswith("dtm_pymc.")
            guarded = fit if ours else _Guest(fit, tuple(getattr(model, "covariates", ())))
            probabilities[period] = _through(guarded, results, timeline, period)
        except InputError as error:
            raise InputError(f"{name}, fitted to {len(history):,} results: {error}") from error
    learns = hasattr(fit, "update") or hasattr(fit, "walk")
    return probabilities, [] if learns else [f"{name} has no update, so it learns only at refits."]


def _through(fit: Any, results: Matches, timeline: Timeline, period: Mask) -> Array:
    """The forecasts of one period: in one walk, but for the matches that overtook another."""
    probabilities = np.full((len(results), 3), np.nan)
    fitted, waiting = timeline.known(period), timeline.waiting()

    def informed(by: Mask) -> Any:
        return fit.update(results.select(by & ~fitted)) if (by & ~fitted).any() else fit

    for day in timeline.days(period & waiting):
        forecast = informed(timeline.known(day)).forecast(results.select(day), newcomers=True)
        probabilities[day] = forecast[PROBABILITIES]
    if (in_order := period & ~waiting).any():
        first, last = timeline.time[in_order].min(), timeline.time[in_order].max()
        span = (first <= timeline.time) & (timeline.time <= last)
        walker, later, asked = informed(timeline.time < first), results.select(span), in_order[span]
        forecast = walker.walk(later, asked) if isinstance(walker, _Guest) else walker.walk(later)
        probabilities[in_order] = forecast[PROBABILITIES][asked]
    return probabilities[period]


@dataclass(frozen=True)
class _Guest:
    """A user's fit behind the methods of ours, with its inputs stripped and its answers checked."""

    fit: Any
    covariates: tuple[str, ...]

    def forecast(self, fixtures: Matches, newcomers: bool = True) -> pd.DataFrame:
        if not hasattr(self.fit, "forecast"):
            raise InputError("fit must return an object with a method forecast(fixtures).")
        frame = fixtures.frame
        kept = [name for name in frame if name in (*_SCHEDULE, *_RESULT, *self.covariates)]
        blank = frame[kept].assign(**{name: frame[name].where(frame.index < 0) for name in _RESULT})
        options = {"newcomers": newcomers} if isinstance(self.fit, Fit) else {}
        return _checked(self.fit.forecast(replace(fixtures, frame=blank), **options), len(frame))

    def update(self, results: Matches) -> "_Guest":
        """On a copy, since the user's update may work in place and this fit is needed again."""
        return replace(self, fit=deepcopy(self.fit))._advance(results)

    def walk(self, later: Matches, asked: Mask) -> pd.DataFrame:
        """Take in all of ``later``, and forecast the rows that are ``asked``."""
        # The walk that `Fit` lends its subclasses shows `forecast` the results, so it is not used.
        if getattr(type(self.fit), "walk", Fit.walk) is not Fit.walk:
            return _checked(self.fit.walk(later), len(later))
        guest, probabilities = self, np.full((len(later), 3), np.nan)
        for rows in later.frame.groupby("time").indices.values():
            if len(fixtures := rows[asked[rows]]):
                probabilities[fixtures] = guest.forecast(later.select(fixtures))
            guest = guest._advance(later.select(rows))
        return pd.DataFrame(probabilities, columns=PROBABILITIES)

    def _advance(self, results: Matches) -> "_Guest":
        updated = self.fit.update(results) if hasattr(self.fit, "update") else None
        return self if updated is None else replace(self, fit=updated)


def _checked(forecast: Any, rows: int) -> pd.DataFrame:
    if isinstance(forecast, pd.DataFrame):
        if not {"p_home", "p_away"} <= set(forecast):
            raise InputError("A forecast needs the columns p_home, p_draw and p_away.")
        forecast = forecast.reindex(columns=PROBABILITIES, fill_value=0.0)
    p = np.array(forecast, dtype=float)
    if p.shape != (rows, 3):
        raise InputError(
            f"A forecast of {rows} fixtures must be shaped ({rows}, 3), not {p.shape}."
        )
    if (p < 0).any() or (np.abs(p.sum(axis=1) - 1) > 1e-3).any():
        raise InputError("A forecast's probabilities must not be negative, and must sum to 1.")
    return pd.DataFrame(p, columns=PROBABILITIES)
