"""What every Thurstone model can do, once it can declare itself for a table of matches."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dtm_pymc.arguments import by_name, require_flag
from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.models.base import Model
from dtm_pymc.models.thurstone.bayes.posterior import Recipe, ThurstonePosterior, posterior_group
from dtm_pymc.models.thurstone.declaration.declaration import Declaration
from dtm_pymc.models.thurstone.declaration.facts import Facts
from dtm_pymc.models.thurstone.declaration.parameters import Space
from dtm_pymc.models.thurstone.declaration.table import Table
from dtm_pymc.models.thurstone.design.history import History, table_of
from dtm_pymc.models.thurstone.engines import Engine, choose
from dtm_pymc.models.thurstone.estimate.fit import ThurstoneFit
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate, LogLikelihood, Simulated
from dtm_pymc.models.thurstone.estimate.surface import Request
from dtm_pymc.models.thurstone.predict.runs import Run
from dtm_pymc.models.thurstone.predict.simulation import simulate

if TYPE_CHECKING:
    import pymc as pm


class ThurstoneModel(Model):
    """A linear Gaussian state that is seen through intervals."""

    @abstractmethod
    def facts(self, table: Table, draws: bool) -> Facts:
        """What it keeps of its training matches. ``draws`` says that a draw margin was given."""

    @abstractmethod
    def declare(self, table: Table, facts: Facts) -> Declaration:
        """The model of these matches."""

    def _reads(self, frame: pd.DataFrame) -> list[str]:
        """The columns in which two untimed results must agree to be counted as one."""
        return [name for name in frame if name not in ("home", "away", "count")]

    def history(
        self, matches: Matches, given: Mapping[str, Any] = {}, tally: bool = False
    ) -> History:
        """The matches as this model sees them: the way in to its internals."""
        table = table_of(matches, self._reads(matches.frame) if tally else None)
        return History(self.declare, self.facts(table, "draw" in given), matches, table, None)

    def history_under(
        self, facts: Facts, matches: Matches, tally: bool, space: Space | None = None
    ) -> History:
        """The same, keeping the facts of an earlier history."""
        table = table_of(matches, self._reads(matches.frame) if tally else None)
        return History(self.declare, facts, matches, table, space)

    def solvable(
        self, matches: Matches, given: Mapping[str, Any], method: str
    ) -> tuple[History, type[Engine]]:
        """The history and its engine. Equal results share a row if that engine can count."""
        history = self.history(matches, given, tally=matches.clock == "none")
        engine = choose(history.design, method)
        return self.history(
            matches, given
        ) if history.is_tallied and not engine.counts else history, engine

    def log_likelihood(
        self,
        matches: Source,
        parameters: Mapping[str, float],
        *,
        seed: int = 0,
        draws: int | None = None,
        tilt: bool = True,
        method: str = "auto",
    ) -> LogLikelihood:
        """The simulated log-likelihood at ``parameters``. The other arguments are as for `fit`."""
        require_flag("tilt", tilt)
        parameters = by_name("parameters", parameters)
        history, engine = _last_solvable(self, read_matches(matches), "draw" in parameters, method)
        likelihood = Approximate(engine(history.design), history.space)
        theta = history.space.read(parameters, complete=True)
        return Simulated(likelihood, seed, draws, tilt).estimate(theta)

    def fit(
        self,
        matches: Source,
        *,
        seed: int = 0,
        fixed: Mapping[str, float] | None = None,
        draws: int | None = None,
        tilt: bool = True,
        method: str = "auto",
    ) -> ThurstoneFit:
        """Estimate the parameters by maximum simulated likelihood.

        Parameters
        ----------
        seed
            Of the common random numbers.
        fixed
            Parameters to hold, by name.
        draws
            GHK draws. By default, enough for a Monte Carlo error of 0.002 in the log-likelihood, up
            to 8,192; or 2,000 without ``tilt``.
        tilt
            ``False`` gives the paper's plain GHK, whose error is hundreds of times larger.
        method
            ``"ghk"``; ``"factorised"``, an approximation that is linear in the matches however many
            competitors there are; or ``"auto"``, which takes GHK wherever it is practical.
        """
        request = Request(seed, by_name("fixed", fixed), draws, tilt, method)
        return ThurstoneFit.estimated(self, read_matches(matches), request)

    def sample(
        self,
        matches: Source,
        *,
        draws: int = 1000,
        chains: int = 2,
        seed: int = 0,
        priors: Mapping[str, Any] | None = None,
        fixed: Mapping[str, float] | None = None,
        teams: Sequence[str] | None = None,
        times: Any = None,
        method: str = "auto",
        cores: int = 1,
        mp_ctx: str | None = None,
    ) -> ThurstonePosterior:
        """Draw from the joint posterior of the parameters and the abilities.

        Parameters
        ----------
        priors
            PyMC distributions by parameter name, such as ``{"sigma": pm.HalfNormal.dist(0.5)}``.
        teams, times, cores, mp_ctx
            As for `ThurstoneFit.smooth`.
        """
        run, given = Run(draws, chains, seed, cores, mp_ctx), by_name("priors", priors)
        recipe = Recipe(run, by_name("fixed", fixed), given, teams, times, method)
        return ThurstonePosterior.sampled(self, read_matches(matches), recipe)

    def posterior(
        self,
        matches: Source,
        idata: Any,
        *,
        fixed: Mapping[str, float] | None = None,
        seed: int = 0,
        teams: Sequence[str] | None = None,
        times: Any = None,
    ) -> ThurstonePosterior:
        """A posterior that ranks and forecasts, from draws that you took from `to_pymc`.

        Only the parameters' draws are read; abilities are drawn afresh, given each of them.

        Examples
        --------
        >>> idata = pm.sample(model=model.to_pymc(matches, marginal=True))
        >>> model.posterior(matches, idata).ranking()
        """
        sizes = posterior_group(idata).sizes
        run = Run(sizes["draw"], sizes["chain"], seed, 1, None)
        recipe = Recipe(run, by_name("fixed", fixed), {}, teams, times)
        return ThurstonePosterior.sampled(self, read_matches(matches), recipe, idata)

    def to_pymc(
        self,
        matches: Source,
        *,
        marginal: bool = False,
        priors: Mapping[str, Any] | None = None,
        fixed: Mapping[str, float] | None = None,
        **ghk: Any,
    ) -> pm.Model:
        """The model for ``pm.sample``, with the priors of `sample`.

        Each process is an `AbilityProcess`, which NUTS samples in non-centred form, and which
        `AbilityMetropolis` can take instead. With ``marginal=True`` the `GHK` Op integrates them
        out, and takes any further arguments. The draw margin is called ``draw_margin``, since ArviZ
        keeps "draw" for a dimension.
        """
        from dtm_pymc.blocks.ghk import GHK
        from dtm_pymc.models.thurstone.graphs.model import to_pymc

        require_flag("marginal", marginal)
        if ghk and not (marginal and set(ghk) <= set(GHK.__props__)):
            raise InputError("Only draws, error, tilt and seed go to the Op, with marginal=True.")
        fixed = by_name("fixed", fixed)
        history = self.history(read_matches(matches), fixed)
        if marginal:
            choose(history.design, "ghk")
        # A sampler visits extreme values, where the Op's usual precision would be slow and wasted.
        ghk.setdefault("error", 0.05)
        op = GHK(**ghk) if marginal else None
        return to_pymc(
            history, by_name("priors", priors), history.space.read(fixed, complete=False), op
        )

    def simulate(
        self, schedule: Source, parameters: Mapping[str, float], *, seed: int = 0
    ) -> Matches:
        """Results for every row of ``schedule``, in time order, from newly drawn abilities.

        Examples
        --------
        >>> Thurstone().simulate(round_robin(18), {"home": 0.3, "sigma": 0.5, "gamma": 0.98})
        """
        schedule, parameters = read_matches(schedule), by_name("parameters", parameters)
        frame = schedule.frame
        rows = np.repeat(np.arange(len(frame)), frame.get("count", 1))
        schedule = schedule.select(rows[frame["time"].to_numpy()[rows].argsort(kind="stable")])
        bare = schedule.frame.drop(columns="count", errors="ignore").assign(outcome=None)
        table = Table([replace(schedule, frame=bare)], pd.Index(schedule.teams))
        m = self.declare(table, self.facts(table, "draw" in parameters))
        return simulate(self.declare, m, m.space.read(parameters, complete=True), seed)


@lru_cache(maxsize=1)
def _last_solvable(
    model: ThurstoneModel, matches: Matches, draws: bool, method: str
) -> tuple[History, type[Engine]]:
    """A likelihood is usually wanted at many values for the same matches."""
    return model.solvable(matches, {"draw": None} if draws else {}, method)
