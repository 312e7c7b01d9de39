"""Our fits and users' own behind one interface, whose answers are rows of `CHANCES`."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.matches import Matches
from dtm_pymc.models.base import PROBABILITIES, Fit
from dtm_pymc.models.markets import USUAL_TOTAL

# After the three outcomes: the score that happened, and more than 2.5 goals.
CHANCES = [*PROBABILITIES, "p_score", "p_over"]
POOLED = 6  # A side's goals from this many up count as one score.

_SCHEDULE = ["home", "away", "date", "round", "season", "time", "neutral", "competition"]
_RESULT = ["home_score", "away_score", "outcome"]


class Forecaster(Protocol):
    """What `backtest` needs of a model of your own.

    ``fit`` returns an object with ``forecast(fixtures)``, which gives a row for each fixture: a
    table with ``p_home``, ``p_draw`` and ``p_away``, or an array of those three columns. NaN
    declines a match. That object may also have:

    - ``forecast_scores(fixtures)``, an array by fixture, home goals and away goals, from 0 to at
      least 6. Its last row and column pool all higher scores. It can take ``forecast``'s place;
    - ``update(results)``, which takes in a date's results and returns the new fit;
    - ``refit(matches)``, a quicker way than ``fit`` to a longer history;
    - ``walk(later)`` or ``walk_scores(later)``, which forecasts each of ``later`` from the results
      strictly before it. It is handed those results, and trusted not to look ahead.

    Every argument is a `Matches`. Fixtures have only their teams, time, venue and competition, and
    any columns that the model lists in an attribute ``covariates``.
    """

    def fit(self, matches: Matches) -> Any: ...


def is_ours(thing: Any) -> bool:
    return type(thing).__module__.startswith("dtm_pymc.")


def entered(model: Any, fit: Any) -> Own | Guest:
    if isinstance(fit, Fit) and is_ours(fit):
        return Own(fit)
    return Guest(fit, tuple(getattr(model, "covariates", ())))


def unanswered(rows: int) -> Floats:
    return np.full((rows, len(CHANCES)), np.nan)


@dataclass(frozen=True)
class Own:
    """A fit of this library."""

    fit: Fit

    def forecast(self, results: Matches) -> Floats:
        if self.fit.gives_scores:
            return _from_scores(self.fit.forecast_scores(results, newcomers=True), results)
        return _from_outcomes(self.fit.forecast(results, newcomers=True)[PROBABILITIES])

    def update(self, results: Matches) -> Own:
        return Own(self.fit.update(results))

    def walk(self, later: Matches, asked: Mask) -> Floats:
        """Take in all of ``later``, and forecast the rows that are ``asked``."""
        if self.fit.gives_scores:
            return _from_scores(self.fit.walk_scores(later), later)[asked]
        return _from_outcomes(self.fit.walk(later)[PROBABILITIES])[asked]


@dataclass(frozen=True)
class Guest:
    """A user's fit, with its inputs stripped and its answers checked."""

    fit: Any
    covariates: tuple[str, ...]

    def forecast(self, results: Matches) -> Floats:
        if not (self._has("forecast") or self._has("forecast_scores")):
            raise InputError("fit must return an object with a method forecast(fixtures).")
        order = _blind_order(results.frame)
        shown, chances = results.select(order), unanswered(len(results))
        frame = shown.frame
        kept = [name for name in frame if name in (*_SCHEDULE, *_RESULT, *self.covariates)]
        blank = frame[kept].assign(**{name: frame[name].where(frame.index < 0) for name in _RESULT})
        fixtures = replace(shown, frame=blank)
        options = {"newcomers": True} if isinstance(self.fit, Fit) else {}
        if self._has("forecast_scores"):
            scores = _checked_scores(self.fit.forecast_scores(fixtures, **options), len(frame))
            chances[order] = _from_scores(scores, shown)
        if self._has("forecast"):
            chances[order, :3] = _checked(self.fit.forecast(fixtures, **options), len(frame))
        return chances

    def update(self, results: Matches) -> Self:
        """On a copy, since the user's update may work in place and this fit is needed again."""
        return replace(self, fit=deepcopy(self.fit))._advance(results)

    def walk(self, later: Matches, asked: Mask) -> Floats:
        if self._has("walk_scores"):
            scores = _checked_scores(self.fit.walk_scores(later), len(later))
            return _from_scores(scores, later)[asked]
        if self._has("walk"):
            return _from_outcomes(_checked(self.fit.walk(later), len(later)))[asked]
        guest, chances = self, unanswered(len(later))
        for rows in later.frame.groupby("time").indices.values():
            if len(fixtures := rows[asked[rows]]):
                chances[fixtures] = guest.forecast(later.select(fixtures))
            guest = guest._advance(later.select(rows))
        return chances[asked]

    def _has(self, method: str) -> bool:
        """What `Fit` lends its subclasses does not count: its walks show them the results."""
        lent = getattr(type(self.fit), method, None) is getattr(Fit, method)
        return hasattr(self.fit, method) and not lent

    def _advance(self, results: Matches) -> Self:
        updated = self.fit.update(results) if hasattr(self.fit, "update") else None
        return self if updated is None else replace(self, fit=updated)


def _blind_order(frame: pd.DataFrame) -> np.ndarray:
    """Results of one pairing at one time are stored in the order of their outcomes: mix them."""
    pairing = frame.groupby(["time", "home", "away"], sort=False, observed=True).ngroup()
    return np.lexsort([np.random.default_rng(len(frame)).random(len(frame)), pairing])


def _from_outcomes(probabilities: ArrayLike) -> Floats:
    outcomes = np.asarray(probabilities, dtype=float)
    return np.column_stack([outcomes, unanswered(len(outcomes))[:, 3:]])


def _from_scores(scores: ArrayLike, results: Matches) -> Floats:
    """From the chance of every score, shaped (match, home goals, away goals)."""
    table = np.asarray(scores)
    home, away = np.indices(table.shape[1:])
    events = np.array([home > away, home == away, home < away, home + away > USUAL_TOTAL])
    *outcomes, over = np.einsum("mha,eha->em", table, events.astype(float))
    goals = np.minimum(results.frame[["home_score", "away_score"]].to_numpy(float), POOLED)
    rows, columns = (
        np.minimum(np.arange(size), POOLED) == goals[:, [side]]
        for side, size in enumerate(table.shape[1:])
    )
    happened = np.einsum("mha,mh,ma->m", table, rows, columns)
    return np.column_stack([*outcomes, np.where(np.isnan(goals.sum(1)), np.nan, happened), over])


def _checked(forecast: Any, rows: int) -> Floats:
    if isinstance(forecast, pd.DataFrame):
        if not {"p_home", "p_away"} <= set(forecast):
            raise InputError("A forecast needs the columns p_home, p_draw and p_away.")
        forecast = forecast.reindex(columns=PROBABILITIES, fill_value=0.0)
    p = np.array(forecast, dtype=float)
    if p.shape != (rows, 3):
        raise InputError(
            f"A forecast of {rows} fixtures must be shaped ({rows}, 3), not {p.shape}."
        )
    return _summing_to_one(p)


def _checked_scores(forecast: Any, rows: int) -> Floats:
    p = np.array(forecast, dtype=float)
    if p.ndim != 3 or len(p) != rows or min(p.shape[1:]) <= POOLED:
        raise InputError(
            f"The scores of {rows} fixtures must be shaped ({rows}, home goals, away goals), with "
            f"goals from 0 to at least {POOLED}, not {p.shape}."
        )
    return _summing_to_one(p)


def _summing_to_one(p: Floats) -> Floats:
    if (p < 0).any() or (np.abs(p.reshape(len(p), -1).sum(axis=1) - 1) > 1e-3).any():
        raise InputError("A forecast's probabilities must not be negative, and must sum to 1.")
    return p
