"""What every model and every fit can do. Studies and presentation rely on nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from inspect import getdoc
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from dtm_pymc import storage
from dtm_pymc.arguments import require_flag
from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches, Source
from dtm_pymc.models import markets
from dtm_pymc.models.before import ratings_before
from dtm_pymc.models.known import foreign
from dtm_pymc.models.leaderboard import leaderboard, left_out, unranked
from dtm_pymc.models.names import name_of
from dtm_pymc.models.nouns import noun_for
from dtm_pymc.models.schedule import check_teams
from dtm_pymc.models.scorelines import score_table, scores_given, summed
from dtm_pymc.models.worlds import ForecastWorlds, Worlds

PROBABILITIES = ["p_home", "p_draw", "p_away"]
NEWCOMERS = " If it is new, set newcomers=True (--newcomers)."


class Model(ABC):
    """An immutable specification: a frozen dataclass whose fields can be written as JSON."""

    holds_code: ClassVar[bool] = False  # if so, a file names the model and `load` must be given it

    @abstractmethod
    def fit(self, matches: Source, *, seed: int = 0) -> Fit:
        """Estimate the model from the results in ``matches``."""

    def describe(self) -> str:
        """The model in a sentence of plain words."""
        return " ".join((getdoc(type(self)) or "").split("\n\n")[0].replace("`", "").split())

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
    contexts
        The surfaces, maps or categories in which abilities differ, if the model has any.
    gives_scores
        Whether it forecasts exact scores.
    """

    model: Model
    matches: Matches
    notes: tuple[str, ...]
    contexts: Sequence[str] = ()
    gives_scores: bool = False

    @property
    def gives_markets(self) -> bool:
        """Whether it forecasts margins and totals, from which `markets` follow."""
        return self.gives_scores

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """A row for each parameter: ``estimate``, ``se``, and the 95% ``lower`` and ``upper``."""

    @abstractmethod
    def ranking(
        self,
        at: Any = None,
        *,
        average: bool = False,
        context: str | None = None,
        teams: Sequence[str] | None = None,
    ) -> pd.DataFrame:
        """The active teams, strongest first: ``ability``, ``qse`` and ``rank``, indexed by team.

        ``at`` is a date or a round, by default the last result's. ``average=True`` ranks by the
        mean ability over that season so far. ``context`` is one of `contexts`. ``teams`` is a list
        to rank instead of the active ones, or ``"all"``.
        """

    def _joint_ranks(self, at: Any, **asked: Any) -> pd.DataFrame | None:
        """Some teams' chances of each rank, where their ``qse`` alone would mislead."""
        return None

    leaderboard = leaderboard
    ratings_before = ratings_before

    @abstractmethod
    def abilities(
        self,
        teams: Sequence[str] | None = None,
        times: Any = None,
        *,
        filtered: bool = False,
        context: str | None = None,
    ) -> xr.Dataset:
        """``mean`` and ``sd`` by team and time; NaN in seasons that a team did not play."""

    @abstractmethod
    def forecast(self, fixtures: Source | None = None, *, newcomers: bool = False) -> pd.DataFrame:
        """``home``, ``away``, ``p_home``, ``p_draw`` and ``p_away``, in the caller's row order.

        The default is the unplayed fixtures that came with the results. An unknown team is an
        error, unless ``newcomers=True`` asks for a forecast from the newcomers' prior.
        """

    def known_fixtures(self, fixtures: Source) -> Matches:
        """Of fixtures in several leagues, those in the leagues that this fit covers."""
        found = self.matches.align(fixtures)
        return found.select(~foreign(self.matches, found)[0])

    @abstractmethod
    def simulate(
        self, fixtures: Source | None = None, *, draws: int = 1000, seed: int = 0
    ) -> NDArray[np.int16]:
        """Joint draws of home minus away score, shaped (draws, fixtures).

        A model that knows only who won gives -1, 0 and 1.
        """

    def forecast_scores(
        self, fixtures: Source | None = None, *, newcomers: bool = False
    ) -> xr.DataArray:
        """The probability of every exact score, by ``fixture``, ``home_goals`` and ``away_goals``.

        The last row and column pool all higher scores. The arguments are those of `forecast`.
        """
        raise InputError(
            "This model does not forecast scores. Those that do are football, football-shots, "
            "football-market, mrf and mrf-extended; points gives totals and handicaps."
        )

    def forecast_margins(
        self, fixtures: Source | None = None, *, newcomers: bool = False
    ) -> pd.DataFrame:
        """The probability of each home less away score, by fixture and rising whole number."""
        return summed(self.forecast_scores(fixtures, newcomers=newcomers).to_numpy(), -1, "margin")

    def forecast_totals(
        self, fixtures: Source | None = None, *, newcomers: bool = False
    ) -> pd.DataFrame:
        """The probability of each sum of the two scores, by fixture and rising whole number."""
        return summed(self.forecast_scores(fixtures, newcomers=newcomers).to_numpy(), 1, "total")

    def markets(
        self,
        fixtures: Source | None = None,
        *,
        totals: ArrayLike | None = None,
        handicaps: ArrayLike | None = None,
        newcomers: bool = False,
    ) -> pd.DataFrame:
        """Over and under, handicaps and both teams to score, with their fair odds.

        Parameters
        ----------
        totals
            Whole, half or quarter lines. By default 2.5 in sports that score like football, and
            otherwise each fixture's most even line.
        handicaps
            Lines added to the home side's score. By default, each fixture's most even one.

        Returns
        -------
        DataFrame
            A row for each bet, indexed by fixture: ``home``, ``away``, ``market``, ``bet``,
            ``line``, ``p_win``, ``p_push``, ``p_lose`` and decimal ``odds``. On a quarter line the
            three are the expected shares of the stake that are won, returned and lost.

        Examples
        --------
        >>> fit.markets(totals=[1.5, 2.5], handicaps=-0.75)
        """
        over = markets.checked_lines("totals", totals)
        lines = markets.checked_lines("handicaps", handicaps)
        found = self._fixtures(fixtures, newcomers)
        bets = markets.total_bets(
            self.forecast_totals(found, newcomers=newcomers),
            markets.usual_total(self.matches) if over is None else over,
        )
        margins = self.forecast_margins(found, newcomers=newcomers)
        bets += markets.handicap_bets(margins, lines, 0.25 if self.gives_scores else 0.5)
        if self.gives_scores:
            chances = self.forecast_scores(found, newcomers=newcomers).to_numpy()
            bets += markets.both_to_score_bets(chances)
        return markets.market_table(found, bets)

    def simulate_scores(
        self, fixtures: Source | None = None, *, draws: int = 1000, seed: int = 0
    ) -> NDArray[np.int16]:
        """Joint draws of the home and away scores, shaped (draws, fixtures, 2)."""
        chances = self.forecast_scores(fixtures).to_numpy()
        margins = self.simulate(fixtures, draws=draws, seed=seed)  # these carry the dependence
        return scores_given(chances, margins, np.random.default_rng([seed, 1]))

    def worlds(
        self,
        teams: Sequence[str],
        times: ArrayLike,
        *,
        draws: int,
        seed: int,
        conditions: Mapping[str, Any] | None = None,
    ) -> Worlds:
        """``draws`` futures in which any of ``teams`` can meet at each of ``times``.

        ``times`` are values of ``matches.frame["time"]``, and ``conditions`` are column values that
        all the matches share, such as a surface. A model without joint ability paths draws each
        match from its own forecast.
        """
        steps, rng = np.asarray(times, dtype=float), np.random.default_rng(seed)
        return ForecastWorlds(self._chances, self.matches, teams, steps, conditions or {}, rng)

    @abstractmethod
    def update(self, results: Source) -> Self:
        """Take in new results cheaply: abilities move, and parameters stay."""

    def refit(self, matches: Source) -> Fit:
        """Estimate everything again on a longer history, starting from this fit where it helps."""
        return self.model.fit(matches)

    def walk(self, later: Source) -> pd.DataFrame:
        """Forecast each of ``later`` from the results strictly before it, in its row order."""
        steps = self._steps(self._later(later))
        parts = [fit.forecast(day, newcomers=True).set_axis(rows) for fit, day, rows in steps]
        return pd.concat(parts).sort_index()

    def walk_scores(self, later: Source) -> xr.DataArray:
        """`forecast_scores` for each of ``later``, from the results strictly before it."""
        later, parts, order = self._later(later), [], []
        for fit, day, rows in self._steps(later):
            parts.append(fit.forecast_scores(day, newcomers=True).to_numpy())
            order.append(rows)
        return score_table(later, np.concatenate(parts)[np.argsort(np.concatenate(order))])

    def save(self, path: str | PathLike[str]) -> None:
        """Write one netCDF file, which `load` opens."""
        storage.save(self, path)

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
        results, idle = self.matches.counted, left_out(unranked(self.matches))
        count = int(np.sum(results.frame.get("count", len(results))))
        sides = f"{len(results.teams):,} {noun_for(results)}s"
        title = f'Model "{name}"' if (name := name_of(self.model)) else repr(self.model)
        opening = f"{title} on {count:,} results of {sides}."
        return "\n".join([opening, *self.notes, *idle]), self.summary().round(4)

    def _chances(self, fixtures: Matches) -> Floats:
        """The chance of every score. Without scores, a win counts as 1-0 and a draw as 0-0."""
        if self.gives_scores:
            return self.forecast_scores(fixtures).to_numpy()
        home, draw, away = self.forecast(fixtures)[PROBABILITIES].to_numpy().T
        return np.column_stack([draw, away, home, 0 * draw]).reshape(-1, 2, 2)

    def _steps(self, later: Matches) -> Iterator[tuple[Self, Matches, Ints]]:
        """For each time in turn: the fit just before it, its matches, and their rows."""
        fit = self
        for rows in later.frame.groupby("time").indices.values():
            day = later.select(rows)
            yield fit, day, rows
            fit = fit.update(day)

    def _later(self, later: Source) -> Matches:
        """The matches to walk through, on this fit's clock. It must not have seen past them."""
        found, now = self.matches.align(later), self.matches.counted.frame["time"].iloc[-1]
        if not len(found) or (found.counted.frame["time"] < now).any():
            raise InputError("walk needs matches that come after the fit's last result.")
        return found

    def _fixtures(self, fixtures: Source | None, newcomers: bool = False) -> Matches:
        """The caller's fixtures on this fit's clock, their teams checked."""
        require_flag("newcomers", newcomers)
        found = self.matches.fixtures if fixtures is None else self.matches.align(fixtures)
        if not len(found):
            raise InputError(
                "There are no fixtures to forecast: give a table of home and away, or the rest of "
                "the season, which is remaining_fixtures(fit.matches)."
            )
        if not newcomers and set(found.teams) - set(self.matches.teams):
            words = foreign(self.matches, found)[1]
            aside = f" There may be {words}; fit.known_fixtures(fixtures) keeps the others."
            check_teams(self.matches, found.teams, NEWCOMERS + aside * bool(words))
        return found
