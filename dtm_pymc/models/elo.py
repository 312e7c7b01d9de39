"""Gaussian Elo with a home advantage and a draw margin, its constants fitted to the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr
from scipy.optimize import approx_fprime, minimize
from scipy.special import ndtr, ndtri

from dtm_pymc.kernels.elo import rate
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models.base import Model
from dtm_pymc.models.rated import SUMMARY, RatedFit, draws_exist, forecast_table, latest, sides_of
from dtm_pymc.models.schedule import group_notes, regrouped, results_of

POINTS = {"home": 1.0, "draw": 0.5, "away": 0.0}

# Weak normal penalties on the scale that is searched. They keep the constants finite when the
# results cannot: after one round, or when every match is drawn or won at home.
PENALTIES = pd.DataFrame(
    {"centre": [0.0, np.log(0.3), np.log(0.1)], "sd": 1.0, "logged": [False, True, True]},
    index=pd.Index(["home", "draw", "k"], name="parameter"),
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Elo(Model):
    """Elo ratings with a probit forecast.

    The home side's performance is ``N(home + rating difference, 1)``, and a draw if within ``draw``
    of zero. Its rating then gains ``k (y - E y)``, with ``y`` in {1, 1/2, 0}, and its opponent's
    loses as much. The three constants minimise the log loss of forecasting each date from the
    earlier ones.

    Parameters
    ----------
    draws
        Whether a match can be drawn. By default it can if one was.

    Examples
    --------
    >>> Elo().fit(matches).ranking()
    """

    draws: bool | None = None

    def fit(self, matches: Source, *, seed: int = 0) -> "EloFit":
        matches = read_matches(matches)
        results = results_of(matches)
        games = Games.history(matches)
        draws, notes = draws_exist(self.draws, results)
        notes += group_notes(matches.teams, *games.sides.T)
        if matches.clock == "none":
            notes += ("The results have no dates or rounds, so Elo took them in a random order.",)
        free = PENALTIES[[games.at_home.any(), draws, True]]
        return EloFit(self, matches, notes, _estimate(games, len(matches.teams), free))


class Games(NamedTuple):
    """Matches as arrays, in time order."""

    sides: Ints
    time: Floats
    points: Floats
    at_home: Floats

    @classmethod
    def of(cls, matches: Matches, teams: Sequence[str]) -> "Games":
        frame = matches.frame
        columns = frame["time"], frame["outcome"].map(POINTS), ~frame["neutral"]
        return cls(sides_of(matches, teams), *(np.array(c, dtype=float) for c in columns))

    @classmethod
    def history(cls, matches: Matches) -> "Games":
        """The results. Without a clock they get a fixed random order, just before time 0."""
        results, m = matches.played, len(matches.played)
        if matches.clock != "none":
            return cls.of(results, matches.teams)
        shuffled = results.select(np.random.default_rng(0).permutation(m))
        return cls.of(shuffled, matches.teams)._replace(time=np.arange(-m, 0) / m)

    def rate(self, start: Floats, constants: Mapping[str, float]) -> tuple[Floats, Floats]:
        """The gap before each match, and its teams' ratings after it."""
        edge, draw = constants.get("home", 0.0) * self.at_home, constants.get("draw", 0.0)
        return rate(start, self.sides, self.time, self.points, edge, constants["k"], draw)


@dataclass(frozen=True, eq=False, repr=False)
class EloFit(RatedFit):
    """Fitted Elo. Ratings use earlier results only, and have no standard errors.

    Attributes
    ----------
    estimates
        The table that `summary` returns.
    """

    model: Elo
    matches: Matches
    notes: tuple[str, ...]
    estimates: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """``home``, ``draw`` and ``k``, less any that the matches have no use for."""
        return self.estimates.copy()

    def update(self, results: Source) -> Self:
        matches = self.matches.extend(results)
        return replace(self, matches=matches, notes=regrouped(self.notes, matches))

    def walk(self, later: Source) -> pd.DataFrame:
        later = self._later(later)
        order = np.argsort(later.frame["time"].to_numpy(), kind="stable")
        teams = [*self.matches.teams, *sorted(set(later.teams) - set(self.matches.teams))]
        start = self._ratings(np.arange(len(teams)), np.array(np.inf))
        gap = np.empty(len(later))
        gap[order], _ = Games.of(later.select(order), teams).rate(start, self._constants)
        return forecast_table(later, _chances(gap, self._constants))

    def state(self) -> xr.DataTree:
        return xr.DataTree(self.estimates.to_xarray())

    @classmethod
    def from_state(
        cls, model: Any, matches: Matches, notes: tuple[str, ...], state: xr.DataTree
    ) -> Self:
        return cls(model, matches, notes, state.to_dataset().to_dataframe())

    @cached_property
    def _constants(self) -> dict[str, float]:
        return self.estimates["estimate"].to_dict()

    @cached_property
    def _records(self) -> tuple[Ints, Floats, Floats]:
        """The team, the time and the new rating, for both sides of every result."""
        games = Games.history(self.matches)
        _, after = games.rate(np.zeros(len(self.matches.teams)), self._constants)
        return games.sides.ravel(), games.time.repeat(2), after.ravel()

    def _ratings(self, teams: Ints, times: Floats) -> Floats:
        team, time, rating = self._records
        record = latest(team, time, teams, times)
        return np.where(record >= 0, rating[record], 0.0)

    def _paths(self, teams: Ints, times: Floats, filtered: bool) -> dict[str, Floats]:
        ratings = self._ratings(teams[:, None], times)
        return {"mean": ratings, "sd": np.full(ratings.shape, np.nan)}

    def _probabilities(self, fixtures: Matches) -> Floats:
        games = Games.of(fixtures, self.matches.teams)
        home, away = self._ratings(games.sides, np.array(np.inf)).T
        edge = self._constants.get("home", 0.0) * games.at_home
        return _chances(home - away + edge, self._constants)


def _chances(gap: Floats, constants: Mapping[str, float]) -> Floats:
    """Home, draw and away, each from the tail in which it keeps its precision."""
    draw = constants.get("draw", 0.0)
    home, away = ndtr(gap - draw), ndtr(-gap - draw)
    return np.column_stack([home, ndtr(draw - np.abs(gap)) - np.minimum(home, away), away])


def _estimate(games: Games, teams: int, free: pd.DataFrame) -> pd.DataFrame:
    """The constants that forecast ``games`` best, with Wald intervals on the searched scale."""
    centre, sd, logged = (free[column].to_numpy() for column in free)
    m = len(games.time)
    happened = np.arange(m), (2 - 2 * games.points).astype(int)

    def natural(x: Floats) -> Floats:
        return np.where(logged, np.exp(x), x)

    def loss(x: Floats) -> float:
        constants = dict(zip(free.index, natural(x), strict=True))
        gap, _ = games.rate(np.zeros(teams), constants)
        chance = np.maximum(_chances(gap, constants)[happened], np.finfo(float).tiny)
        return (np.sum(((x - centre) / sd) ** 2) / 2 - np.log(chance).sum()) / m

    bounds = np.column_stack([centre - 10 * sd, centre + 5 * sd])
    x = minimize(loss, centre, bounds=bounds, options={"ftol": 1e-12, "gtol": 1e-6}).x
    hessian = m * np.atleast_2d(approx_fprime(x, lambda y: approx_fprime(y, loss, 1e-3), 1e-3))
    se = np.sqrt(np.diag(np.linalg.inv(hessian)))
    lower, upper = (natural(x + ndtri(level) * se) for level in (0.025, 0.975))
    columns = natural(x), np.where(logged, natural(x) * se, se), lower, upper
    return pd.DataFrame(np.column_stack(columns), free.index, SUMMARY)
