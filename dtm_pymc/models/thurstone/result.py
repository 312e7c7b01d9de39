"""What a fit and a posterior share: each is a mixture of components, and is asked the same."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from dtm_pymc.arguments import require_count, require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import Matches, Source
from dtm_pymc.models.base import Fit
from dtm_pymc.models.schedule import grid_of, ranked, ranking_table
from dtm_pymc.models.thurstone import forecasting, smoothing, strength
from dtm_pymc.models.thurstone.beliefs import Component
from dtm_pymc.models.thurstone.engines import ENGINES, Joint
from dtm_pymc.models.thurstone.forecasting import Outlook
from dtm_pymc.models.thurstone.history import History
from dtm_pymc.models.thurstone.quasi import worst_errors
from dtm_pymc.models.thurstone.setting import Setting
from dtm_pymc.models.thurstone.strength import Strengths
from dtm_pymc.models.thurstone.structure import Structure

if TYPE_CHECKING:
    from dtm_pymc.models.thurstone.model import Thurstone

MAX_COMPARED = 2000  # teams in a table of all pairs
_UPDATED = "The estimates and the log-likelihood are those of the first"


class ThurstoneResult(Fit):
    """Rankings, abilities and forecasts from a Thurstone model."""

    model: "Thurstone"
    _theta: Floats  # the estimates, or the posterior means

    def __init__(
        self, model: "Thurstone", history: History, engine: Joint, notes: tuple[str, ...]
    ) -> None:
        self.model, self.matches, self.notes = model, history.matches, notes
        self._history, self._engine, self._space = history, engine, history.structure.space

    @property
    @abstractmethod
    def _components(self) -> Sequence[Component]: ...

    @abstractmethod
    def _parameter_draws(self, count: int) -> Floats:
        """About ``count`` plausible parameter values, shaped (components, draws, parameters)."""

    @property
    def method(self) -> str:
        """How the likelihood was computed: ``"ghk"``, ``"factorised"`` or ``"logit"``."""
        return self._engine.name

    @property
    def parameters(self) -> dict[str, float]:
        """The estimates, or the posterior means, by name."""
        return dict(zip(self._space.names, self._theta.tolist(), strict=True))

    def cut_points(self) -> Floats:
        """The present thresholds between the ordered outcomes, from the heaviest home defeat up."""
        return self._history.structure.cut_points(self._theta, self._history.rows.season[-1:])[0]

    def _strengths(
        self, at: Any, average: bool, teams: Sequence[str] | None = None, most: float = np.inf
    ) -> tuple[pd.Index, Strengths]:
        active, times = ranked(self.matches, at, average)
        if fixed := self._history.structure.fixed_abilities:  # a team needs results to have one
            active = [team for team in active if team in fixed]
        teams = active if teams is None else grid_of(self.matches, teams, None)[0]
        if len(teams) > most:
            raise InputError(f"{len(teams):,} teams are too many to compare; name up to {most:,}.")
        history, names = self._history, pd.Index(teams, name="team")
        positions = history.teams.get_indexer(names)
        return names, Strengths.of(history, self._engine, self._components, positions, times)

    def ranking(self, at: Any = None, *, average: bool = False) -> pd.DataFrame:
        teams, strengths = self._strengths(at, average)
        return ranking_table(teams, strengths.means.mean(axis=0), strengths.qse())

    def qse_errors(self, at: Any = None, *, average: bool = False) -> pd.DataFrame:
        """The worst relative errors of standard errors that are built from a ranking's ``qse``."""
        errors = worst_errors(self._strengths(at, average, most=MAX_COMPARED)[1].covariance)
        return pd.DataFrame(errors, index=["lowest", "highest"]).T

    def rank_probabilities(
        self,
        at: Any = None,
        *,
        average: bool = False,
        teams: Sequence[str] | None = None,
        draws: int = 10_000,
        seed: int = 0,
    ) -> pd.DataFrame:
        """The probability that each team holds each rank in ability, strongest team first."""
        require_count("draws", draws)
        require_count("seed", seed, 0)
        names, strengths = self._strengths(at, average, teams, MAX_COMPARED)
        table = strengths.rank_probabilities(draws, np.random.default_rng(seed))
        ranks = pd.RangeIndex(1, len(names) + 1, name="rank")
        return pd.DataFrame(table, names, ranks).iloc[np.argsort(-strengths.means.mean(axis=0))]

    def stronger(
        self,
        team: str | None = None,
        than: str | None = None,
        *,
        at: Any = None,
        average: bool = False,
    ) -> Any:
        """The probability that ``team`` is stronger ``than`` another; or a table of all pairs."""
        pair = None if team is None and than is None else [str(team), str(than)]
        names, strengths = self._strengths(at, average, pair, MAX_COMPARED)
        table = pd.DataFrame(strengths.stronger(), names, names.rename("than"))
        order = np.argsort(-strengths.means.mean(axis=0))
        return float(table.iloc[0, 1]) if pair else table.iloc[order, order]

    def abilities(
        self, teams: Sequence[str] | None = None, times: Any = None, *, filtered: bool = False
    ) -> xr.Dataset:
        history = self._history
        grid = history.grid(*grid_of(self.matches, teams, times))
        mean, sd = strength.moments(history, self._engine, self._components, grid.rows, filtered)
        return xr.Dataset(
            {"mean": (("team", "time"), grid.fill(mean)), "sd": (("team", "time"), grid.fill(sd))},
            coords={"team": grid.teams, "time": self.matches.labels(grid.times)},
        )

    def home_effects(self, at: Any = None) -> pd.DataFrame:
        """Each active team's whole home advantage: ``estimate`` and ``sd``."""
        history, (teams, times) = self._history, ranked(self.matches, at, False)
        rows = history.team_rows(history.teams.get_indexer(teams), times, at_home=True)
        mean, sd = strength.moments(history, self._engine, self._components, rows, False)
        return pd.DataFrame({"estimate": mean, "sd": sd}, pd.Index(teams, name="team"))

    def forecast(
        self,
        fixtures: Source | None = None,
        *,
        newcomers: bool = False,
        plug_in: bool = False,
        interval: float | None = None,
    ) -> pd.DataFrame:
        """``home``, ``away``, ``p_home``, ``p_draw`` and ``p_away``, in the caller's row order.

        Finer outcomes add a column for each class, and a score difference its ``mean`` and ``sd``.

        Parameters
        ----------
        fixtures
            Teams and, optionally, times. By default, the fixtures that came with the results.
        newcomers
            Forecast unknown teams from the newcomers' prior, instead of refusing them.
        plug_in
            Treat the mean abilities as known, as the paper does.
        interval
            A level, such as 0.9, for columns ``p_home_lower``, ``p_home_upper`` and so on.
        """
        found = self._fixtures(fixtures, newcomers)
        outlook = Outlook.of(self._history, self._engine, found, learn=False)
        columns = forecasting.forecast(outlook, self._components, plug_in)
        if interval is not None:
            thetas = self._parameter_draws(int(np.clip(4e6 / len(found), 200, 4000)))
            columns |= forecasting.intervals(outlook, self._components, thetas, interval)
        return found.frame[["home", "away"]].assign(**columns)

    def walk(self, later: Source) -> pd.DataFrame:
        later = self._later(later)
        if self.model.abilities == "static":  # it learns only by refitting
            return super().walk(later)
        outlook = Outlook.of(self._history, self._engine, later, learn=True)
        columns = forecasting.forecast(outlook, self._components, plug_in=False)
        return later.frame[["home", "away"]].assign(**columns)

    def simulate(
        self, fixtures: Source | None = None, *, draws: int = 1000, seed: int = 0
    ) -> NDArray[np.int16]:
        require_count("draws", draws)
        require_count("seed", seed, 0)
        outlook = Outlook.of(self._history, self._engine, self._fixtures(fixtures), learn=False)
        rng = np.random.default_rng(seed)
        return forecasting.margins(outlook, self._components[:64], draws, rng).astype(np.int16)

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
            ``"ghk"`` for independent draws, or ``"metropolis"`` for the paper's sampler.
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
        run = smoothing.Run(draws, chains, seed, cores, mp_ctx)
        grid = self._history.grid(*grid_of(self.matches, teams, times, run.size))
        if method == "ghk":
            return smoothing.independent(self._history, self._engine, self._components, grid, run)
        from dtm_pymc.models.thurstone.stepping import metropolis

        tune = draws // 4 if tune is None else tune
        return metropolis(self._history, self._components, grid, run, thin, tune, path_moves)

    def _notes_on(self, history: History) -> tuple[str, ...]:
        """The notes of an update to ``history``."""
        notes = [note for note in self.notes if note not in self._history.notes(self._engine)]
        fitted = len(self._history.frame)
        if len(history.frame) > fitted and not any(note.startswith(_UPDATED) for note in notes):
            notes.append(f"{_UPDATED} {fitted:,} results; the abilities have seen them all.")
        return *notes, *history.notes(self._engine)

    def _saved(self, data: dict[str, Any], facts: dict[str, Any]) -> xr.Dataset:
        """``data``, with the attributes from which `restored` rebuilds the history."""
        facts = facts | {"setting": asdict(self._history.structure.setting), "engine": self.method}
        attributes = {"facts": json.dumps(facts, default=np.generic.item)}
        return xr.Dataset(data, {"parameter": self._space.names}, attributes)


def restored(model: Any, matches: Matches, saved: xr.DataTree) -> tuple[History, Joint, Any]:
    """A saved result's history and engine, and the facts that it recorded."""
    facts = json.loads(saved.attrs["facts"])
    history = History(Structure(model, Setting(**facts["setting"])), matches)
    return history, ENGINES[facts["engine"]], facts
