"""The specification of Elo, the search for its constants, and the fit."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from scipy.optimize import approx_fprime, minimize
from scipy.special import ndtr, ndtri

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models.base import Model
from dtm_pymc.models.elo.games import Constants, Games, Records, history
from dtm_pymc.models.rated import (
    SUMMARY,
    RatedFit,
    draws_exist,
    forecast_table,
    latest,
    rating_notes,
    require_draws,
)
from dtm_pymc.models.schedule import results_of
from dtm_pymc.progress import working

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
    earlier ones. A side of several players has the sum of their ratings. Results without dates
    or rounds are all judged by the final ratings, so that no order is imposed on them.

    Parameters
    ----------
    draws
        Whether a match can be drawn. By default it can if one was.

    Examples
    --------
    >>> Elo().fit(matches).ranking()
    """

    draws: bool | None = None

    def __post_init__(self) -> None:
        require_draws(self.draws)

    def fit(self, matches: Source, *, seed: int = 0) -> EloFit:
        matches = read_matches(matches)
        draws, games = draws_exist(self.draws, results_of(matches)), history(matches)
        estimates = _estimate(games, PENALTIES[[games.at_home.any(), draws, True]])
        return EloFit(self, matches, _notes(self, matches, estimates.index), estimates)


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
        return replace(
            self, matches=matches, notes=_notes(self.model, matches, self.estimates.index)
        )

    def walk(self, later: Source) -> pd.DataFrame:
        later = self._later(later)
        order = np.argsort(later.frame["time"].to_numpy(), kind="stable")
        teams = [*self.matches.teams, *sorted(set(later.teams) - set(self.matches.teams))]
        start = self._ratings(np.arange(len(teams)), np.array(np.inf))
        gap = np.empty(len(later))
        gap[order], _ = Games.of(later.select(order), teams).walk(start, self._constants)
        return forecast_table(later, _chances(gap, self._constants))

    def state(self) -> xr.DataTree:
        return xr.DataTree(self.estimates.to_xarray())

    @classmethod
    def from_state(
        cls, model: Any, matches: Matches, notes: tuple[str, ...], state: xr.DataTree
    ) -> Self:
        return cls(model, matches, notes, state.to_dataset().to_dataframe())

    @cached_property
    def _constants(self) -> Constants:
        return Constants(**self.estimates["estimate"])

    @cached_property
    def _records(self) -> Records:
        return history(self.matches).rated(self._constants)[1]

    def _ratings(self, teams: Ints, times: Floats) -> Floats:
        team, time, rating = self._records
        record = latest(team, time, teams, times)
        return np.where(record >= 0, rating[record], 0.0)

    def _paths(self, teams: Ints, times: Floats, filtered: bool) -> dict[str, Floats]:
        ratings = self._ratings(teams[:, None], times)
        return {"mean": ratings, "sd": np.full(ratings.shape, np.nan)}

    def _probabilities(self, fixtures: Matches) -> Floats:
        teams = self.matches.teams
        ratings = self._ratings(np.arange(len(teams)), np.array(np.inf))
        return _chances(Games.of(fixtures, teams).gaps(ratings, self._constants), self._constants)


def _notes(model: Elo, matches: Matches, constants: Collection[str]) -> tuple[str, ...]:
    notes = rating_notes(matches, model.draws, "draw" in constants)
    if matches.clock == "none":
        notes += ("The results have no dates or rounds, so Elo took them all at once.",)
    return notes


def _chances(gap: Floats, constants: Constants) -> Floats:
    """Home, draw and away, each from the tail in which it keeps its precision."""
    draw = constants.draw
    home, away = ndtr(gap - draw), ndtr(-gap - draw)
    return np.column_stack([home, ndtr(draw - np.abs(gap)) - np.minimum(home, away), away])


def _estimate(games: Games, free: pd.DataFrame) -> pd.DataFrame:
    """The constants that forecast ``games`` best, with Wald intervals on the searched scale."""
    centre, sd, logged = (free[column].to_numpy() for column in free)
    m = games.count.sum()
    happened = np.arange(len(games.points)), (2 - 2 * games.points).astype(int)

    def natural(x: Floats) -> Floats:
        return np.where(logged, np.exp(x), x)

    def loss(x: Floats) -> float:
        constants = Constants(**dict(zip(free.index, natural(x), strict=True)))
        gap, _ = games.rated(constants)
        chance = np.maximum(_chances(gap, constants)[happened], np.finfo(float).tiny)
        return (np.sum(((x - centre) / sd) ** 2) / 2 - (games.count * np.log(chance)).sum()) / m

    bounds = np.column_stack([centre - 10 * sd, centre + 5 * sd])
    with working("Fitting Elo"):
        x = minimize(loss, centre, bounds=bounds, options={"ftol": 1e-12, "gtol": 1e-6}).x
        hessian = m * np.atleast_2d(approx_fprime(x, lambda y: approx_fprime(y, loss, 1e-3), 1e-3))
    se = np.sqrt(np.diag(np.linalg.inv(hessian)))
    lower, upper = (natural(x + ndtri(level) * se) for level in (0.025, 0.975))
    columns = natural(x), np.where(logged, natural(x) * se, se), lower, upper
    return pd.DataFrame(np.column_stack(columns), free.index, SUMMARY)
