"""What a fit and a posterior share: each is a mixture of components, and is asked the same."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from dtm_pymc.arguments import require_count, require_flag, require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import Matches, Source
from dtm_pymc.models.base import Fit
from dtm_pymc.models.schedule import check_teams, grid_of, ranked, ranking_table
from dtm_pymc.models.scorelines import score_table
from dtm_pymc.models.thurstone.declaration.goals import Goals
from dtm_pymc.models.thurstone.declaration.outcomes import Real
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import Engine, is_tied
from dtm_pymc.models.thurstone.predict import smoothing
from dtm_pymc.models.thurstone.predict.adjustment import Adjustment
from dtm_pymc.models.thurstone.predict.beliefs import MAX_COMPARED, cut_points
from dtm_pymc.models.thurstone.predict.forecasting import Forecaster
from dtm_pymc.models.thurstone.predict.quasi import worst_errors
from dtm_pymc.models.thurstone.predict.runs import Run
from dtm_pymc.models.thurstone.predict.strength import Mixture, Strengths
from dtm_pymc.models.thurstone.predict.worlds import PathWorlds
from dtm_pymc.models.worlds import Worlds
from dtm_pymc.progress import working

MOST_RANKED = 500  # teams whose joint ranks a leaderboard waits for


class ThurstoneResult(Fit):
    """Rankings, abilities and forecasts from a Thurstone model."""

    model: Any
    _theta: Floats  # the estimates, or the posterior means
    _mixture: Mixture  # what answers come from
    _plain: Mixture  # the same, given the estimates if there are any
    _adjustment: Adjustment

    def __init__(
        self, model: Any, history: History, engine: type[Engine], remarks: Sequence[str]
    ) -> None:
        self.model, self.matches, self._remarks = model, history.matches, tuple(remarks)
        self._history, self._engine, self._space = history, engine, history.space
        self.contexts = history.declaration.contexts
        self.gives_scores = isinstance(history.declaration.result.outcome, Goals)

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        engine = [self._engine.note] if self._engine.note else []
        if self._engine.separates and is_tied(self._history.design):
            engine.append("That is rough for this model; fit fewer matches if you can.")
        return *self._remarks, *self._history.notes(), *engine

    @abstractmethod
    def _parameter_draws(self, count: int) -> Floats:
        """Plausible parameter values, shaped (count, parameters)."""

    @property
    def gives_markets(self) -> bool:
        names = [observation.name for observation in self._history.declaration.observations]
        return self.gives_scores or ("total" in names and self._gives_margins)

    @property
    def _gives_margins(self) -> bool:
        outcome = self._history.declaration.result.outcome
        return isinstance(outcome, Real) and outcome.name == "difference"

    @property
    def method(self) -> str:
        """The engine: ``"ghk"``, ``"factorised"``, ``"pooled"`` or ``"logit"``."""
        return self._engine.name

    @property
    def parameters(self) -> dict[str, float]:
        """The estimates, or the posterior means, by name."""
        return dict(zip(self._space.names, self._theta.tolist(), strict=True))

    @property
    def tie_factor(self) -> float:
        """What multiplies the odds of a level score, so that ties get their observed rate."""
        return float(np.exp(self._adjustment.ties))

    def cut_points(self) -> Floats:
        """The present thresholds between the ordered outcomes, from the heaviest home defeat up."""
        m = self._history.declaration
        if isinstance(outcome := m.result.outcome, Real) and outcome.draws:
            return np.array([-0.5, 0.5])
        return cut_points(m.result, m.mapping.values(self._theta), np.array([len(m.table) - 1]))[0]

    @working("Ranking")
    def _strengths(
        self, at: Any, average: bool, context: str | None, teams: Any = None, most: float = np.inf,
        views: Sequence[str] = (), plug_in: bool = False,
    ) -> tuple[pd.Index, Strengths, dict[str, Floats]]:  # fmt: skip
        require_flag("average", average)
        chosen, times = ranked(self.matches, at, average, teams)
        if rated := set(self._history.facts.fixed_teams):  # a team needs results to have a rating
            chosen = [team for team in chosen if team in rated] or chosen
        if len(chosen) > most:
            raise InputError(f"{len(chosen):,} teams are too many to compare; name up to {most:,}.")
        mixture = self._plain if plug_in else self._mixture
        positions = self._history.teams.get_indexer(chosen)
        return pd.Index(chosen, name="team"), *mixture.strengths(positions, times, context, views)

    def ranking(
        self,
        at: Any = None,
        *,
        average: bool = False,
        context: str | None = None,
        teams: Sequence[str] | None = None,
        plug_in: bool = False,
    ) -> pd.DataFrame:
        """The active teams, strongest first: ``ability``, ``qse`` and ``rank``, indexed by team.

        A model of goals adds ``attack`` and ``defence``; more of either is better. ``plug_in``
        treats the estimates as known, as the paper does. See `Fit.ranking` for the rest.
        """
        views = [v for v in ("attack", "defence") if v in self._history.declaration.views]
        names, strengths, more = self._strengths(
            at, average, context, teams, views=views, plug_in=plug_in
        )
        return ranking_table(names, strengths.mean, strengths.qse()).join(pd.DataFrame(more, names))

    def qse_errors(self, at: Any = None, *, average: bool = False) -> pd.DataFrame:
        """The worst relative errors of standard errors that are built from a ranking's ``qse``."""
        strengths = self._strengths(at, average, None, most=MAX_COMPARED)[1]
        errors = worst_errors(strengths.covariance, strengths.qse() ** 2)
        return pd.DataFrame(errors, index=["lowest", "highest"]).T

    def rank_probabilities(
        self,
        at: Any = None,
        *,
        average: bool = False,
        context: str | None = None,
        teams: Sequence[str] | None = None,
        draws: int = 10_000,
        seed: int = 0,
    ) -> pd.DataFrame:
        """The probability that each team holds each rank in ability, strongest team first."""
        require_count("draws", draws)
        require_count("seed", seed, 0)
        names, strengths, _ = self._strengths(at, average, context, teams, MAX_COMPARED)
        table = strengths.rank_probabilities(draws, np.random.default_rng(seed))
        ranks = pd.RangeIndex(1, len(names) + 1, name="rank")
        return pd.DataFrame(table, names, ranks).iloc[np.argsort(-strengths.mean)]

    def _joint_ranks(self, at: Any, **asked: Any) -> pd.DataFrame | None:
        shared = self._history.facts.divisions and len(asked["teams"]) <= MOST_RANKED
        return self.rank_probabilities(at, draws=4000, **asked) if shared else None

    def stronger(
        self,
        team: str | None = None,
        than: str | None = None,
        *,
        at: Any = None,
        average: bool = False,
        context: str | None = None,
    ) -> Any:
        """The probability that ``team`` is stronger ``than`` another; or a table of all pairs."""
        pair = None if team is None and than is None else [str(team), str(than)]
        names, strengths, _ = self._strengths(at, average, context, pair, MAX_COMPARED)
        table = pd.DataFrame(strengths.stronger(), names, names.rename("than"))
        order = np.argsort(-strengths.mean)
        return float(table.loc[team, than]) if pair else table.iloc[order, order]

    def abilities(
        self,
        teams: Sequence[str] | None = None,
        times: Any = None,
        *,
        filtered: bool = False,
        context: str | None = None,
        part: str = "ability",
    ) -> xr.Dataset:
        """``mean`` and ``sd`` by team and time; NaN in seasons that a team did not play.

        With a model of goals, ``part`` may be ``"attack"`` or ``"defence"``.
        """
        require_flag("filtered", filtered)
        require_one_of(
            "part", part, tuple(v for v in self._history.declaration.views if v != "home")
        )
        grid = self._history.grid(*grid_of(self.matches, teams, times))
        mean, sd = self._mixture.moments(part, grid.team, grid.time, context, filtered=filtered)
        return xr.Dataset(
            {"mean": (("team", "time"), grid.fill(mean)), "sd": (("team", "time"), grid.fill(sd))},
            coords={"team": grid.teams, "time": self.matches.labels(grid.times)},
        )

    def home_effects(self, at: Any = None) -> pd.DataFrame:
        """Each active team's whole home advantage: ``estimate`` and ``sd``."""
        teams, times = ranked(self.matches, at, False)
        positions = self._history.teams.get_indexer(teams)
        mean, sd = self._mixture.moments("home", positions, np.full(len(teams), times[-1]))
        return pd.DataFrame({"estimate": mean, "sd": sd}, pd.Index(teams, name="team"))

    def _present(self, mixture: Mixture, name: str) -> tuple[float, float]:
        """The mean and sd of a drifting parameter at the last match that had a host."""
        table, view = self._history.table, self._history.declaration.present[name]
        host = table.sides[0][table.at_home == table.at_home.max()][-1:]
        mean, sd = mixture.moments(view, host, np.array([self._history.now]))
        return float(mean[0]), float(sd[0])

    def _forecaster(self, fixtures: Matches, learn: bool = False) -> Forecaster:
        return Forecaster(self._mixture, fixtures, self._adjustment, learn)

    @working("Forecasting")
    def forecast(
        self,
        fixtures: Source | None = None,
        *,
        newcomers: bool = False,
        plug_in: bool = False,
        interval: float | None = None,
    ) -> pd.DataFrame:
        """``home``, ``away``, ``p_home``, ``p_draw`` and ``p_away``, in the caller's row order.

        Finer outcomes add a column for each class, goals their expected numbers, and a score
        difference its ``mean`` and ``sd``.

        Parameters
        ----------
        fixtures
            Teams and, optionally, times. By default, the fixtures that came with the results.
        newcomers
            Forecast unknown teams from the newcomers' prior, instead of refusing them.
        plug_in
            Treat the estimates and the mean abilities as known, as the paper does.
        interval
            A level, such as 0.9, for columns ``p_home_lower``, ``p_home_upper`` and so on.
        """
        require_flag("plug_in", plug_in)
        found = self._fixtures(fixtures, newcomers)
        forecaster = Forecaster(self._plain if plug_in else self._mixture, found, self._adjustment)
        columns = forecaster.columns(plug_in)
        if interval is not None:
            alone = len(forecaster.components) == 1
            columns |= forecaster.intervals(interval, self._parameter_draws(250) if alone else None)
        return found.frame[["home", "away"]].assign(**columns)

    def forecast_scores(
        self, fixtures: Source | None = None, *, newcomers: bool = False
    ) -> xr.DataArray:
        if not self.gives_scores:
            return super().forecast_scores(fixtures)
        found = self._fixtures(fixtures, newcomers)
        return score_table(found, self._forecaster(found).scorelines())

    def _whole_numbers(self, which: int, fixtures: Source | None, newcomers: bool) -> pd.DataFrame:
        values, chances = self._forecaster(self._fixtures(fixtures, newcomers)).whole_numbers(which)
        name = ("margin", "total")[which]
        return pd.DataFrame(chances, columns=pd.Index(values, name=name)).rename_axis("fixture")

    def forecast_margins(
        self, fixtures: Source | None = None, *, newcomers: bool = False
    ) -> pd.DataFrame:
        if not self._gives_margins:
            return super().forecast_margins(fixtures, newcomers=newcomers)
        return self._whole_numbers(0, fixtures, newcomers)

    def forecast_totals(
        self, fixtures: Source | None = None, *, newcomers: bool = False
    ) -> pd.DataFrame:
        if self.gives_scores or not self.gives_markets:
            return super().forecast_totals(fixtures, newcomers=newcomers)
        return self._whole_numbers(1, fixtures, newcomers)

    @working("Forecasting")
    def walk(self, later: Source) -> pd.DataFrame:
        later = self._later(later)
        if self._space.rating.any():  # those learn only by refitting
            return super().walk(later)
        return later.frame[["home", "away"]].assign(**self._forecaster(later, True).columns())

    @working("Forecasting")
    def walk_scores(self, later: Source) -> xr.DataArray:
        if not self.gives_scores:
            return super().walk_scores(later)
        later = self._later(later)
        return score_table(later, self._forecaster(later, True).scorelines())

    @working("Simulating")
    def _simulated(self, fixtures: Source | None, draws: int, seed: int) -> NDArray[np.int16]:
        require_count("draws", draws)
        require_count("seed", seed, 0)
        forecaster = self._forecaster(self._fixtures(fixtures))
        return forecaster.simulate(draws, np.random.default_rng(seed)).astype(np.int16)

    def simulate(
        self, fixtures: Source | None = None, *, draws: int = 1000, seed: int = 0
    ) -> NDArray[np.int16]:
        scores = self._simulated(fixtures, draws, seed)
        return scores[..., 0] - scores[..., 1]

    def simulate_scores(
        self, fixtures: Source | None = None, *, draws: int = 1000, seed: int = 0
    ) -> NDArray[np.int16]:
        if not self.gives_scores:
            return super().simulate_scores(fixtures)
        return self._simulated(fixtures, draws, seed)

    @working("Simulating")
    def worlds(
        self,
        teams: Sequence[str],
        times: ArrayLike,
        *,
        draws: int,
        seed: int,
        conditions: Mapping[str, Any] | None = None,
    ) -> Worlds:
        if not self.matches.lineups:
            check_teams(self.matches, teams)
        steps = np.asarray(times, dtype=float)
        return PathWorlds(
            self._mixture, self._adjustment, teams, steps, conditions or {}, draws, seed
        )

    def smooth(
        self,
        method: str = "ghk",
        *,
        draws: int = 1000,
        chains: int = 2,
        seed: int = 0,
        teams: Sequence[str] | None = None,
        times: Any = None,
        cores: int = 1,
        mp_ctx: str | None = None,
        thin: int = 10,
        tune: int | None = None,
        path_moves: bool | None = None,
    ) -> xr.DataTree:
        """Draws of the ability paths, as ``posterior.ability(chain, draw, team, time)``.

        Parameters
        ----------
        method
            ``"ghk"`` for independent draws, or ``"metropolis"`` for the paper's sampler, which
            takes the estimates as known.
        teams, times
            By default every team, at as many of the times played as memory allows.
        cores, mp_ctx
            Processes for the chains, as in ``pm.sample``. The draws do not depend on them.
        thin, tune
            For ``"metropolis"``: the sweeps in a draw, and the draws first discarded (by default a
            quarter as many as are kept). The paper has ``draws=40_000, chains=1``.
        path_moves
            For ``"metropolis"``, as in `AbilityMetropolis`. ``True`` mixes far better.
        """
        require_one_of("method", method, ("ghk", "metropolis"))
        run = Run(draws, chains, seed, cores, mp_ctx)
        grid = self._history.grid(*grid_of(self.matches, teams, times, run.size))
        if method == "ghk":
            return smoothing.independent(self._mixture, grid, run)
        from dtm_pymc.models.thurstone.graphs.metropolis import metropolis

        return metropolis(
            self._plain, grid, run, thin, draws // 4 if tune is None else tune, path_moves
        )
