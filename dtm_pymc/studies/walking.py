"""Taking one model through a history, so that no forecast sees its own result or a later one."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.matches import Matches
from dtm_pymc.models.base import Model
from dtm_pymc.studies.comparison.entrants import Guest, Own, entered, is_ours, unanswered
from dtm_pymc.workers import repeatable


class Timeline(NamedTuple):
    """When each result happened, on the model's clock and in the calendar.

    The two disagree when a round has a postponed match. A result is known to a forecast only if it
    is earlier in both.
    """

    time: Floats
    day: Floats

    @classmethod
    def of(cls, results: Matches) -> Timeline:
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
        for first in np.flatnonzero(rows)[~pd.DataFrame(self._asdict())[rows].duplicated()]:
            same_day = np.isclose(self.day, self.day[first], rtol=0, equal_nan=True)
            yield rows & (self.time == self.time[first]) & same_day


class Run(NamedTuple):
    """One model's forecasts of some parts of the results: periods in turn, or else folds."""

    name: str
    model: Any
    results: Matches
    parts: list[Mask]
    seed: int

    @property
    def portable(self) -> bool:
        """Whether it is sure to do the same in another process."""
        return is_ours(self.model) and not getattr(self.model, "holds_code", False)

    @repeatable
    def forecast(self, step: Callable[[], None] = lambda: None) -> tuple[list[Floats], list[str]]:
        """Each part's rows of `CHANCES`, and notes on the model. ``step`` is called after each."""
        fit: Any = None
        results, timeline, forecasts = self.results, Timeline.of(self.results), []
        timed = results.clock != "none"
        for part in self.parts:
            history = results.select(timeline.known(part) if timed else ~part)
            try:
                # An earlier fold's fit has seen this fold, so it must not be the starting point.
                fit = fit.refit(history) if timed and hasattr(fit, "refit") else self._fit(history)
                entrant = entered(self.model, fit)
                forecasts.append(
                    _through(entrant, results, timeline, part)
                    if timed
                    else entrant.forecast(results.select(part))
                )
            except InputError as error:
                raise InputError(
                    f"{self.name}, fitted to {len(history):,} results: {error}"
                ) from error
            step()
        if timed and not any(hasattr(fit, name) for name in ("update", "walk", "walk_scores")):
            return forecasts, [f"{self.name} has no update, so it learns only at refits."]
        return forecasts, []

    def _fit(self, history: Matches) -> Any:
        options = {"seed": self.seed} if isinstance(self.model, Model) else {}
        return self.model.fit(history, **options)


def _through(fit: Own | Guest, results: Matches, timeline: Timeline, period: Mask) -> Floats:
    """The forecasts of one period: in one walk, but for the matches that overtook another."""
    chances, fitted, waiting = unanswered(len(results)), timeline.known(period), timeline.waiting()

    def informed(by: Mask) -> Own | Guest:
        return fit.update(results.select(by & ~fitted)) if (by & ~fitted).any() else fit

    for day in timeline.days(period & waiting):
        chances[day] = informed(timeline.known(day)).forecast(results.select(day))
    if (in_order := period & ~waiting).any():
        first, last = timeline.time[in_order].min(), timeline.time[in_order].max()
        span = (first <= timeline.time) & (timeline.time <= last)
        walker = informed(timeline.time < first)
        chances[in_order] = walker.walk(results.select(span), in_order[span])
    return chances[period]
