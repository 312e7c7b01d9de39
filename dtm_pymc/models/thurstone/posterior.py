"""The result of full Bayesian inference."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import Matches, Source
from dtm_pymc.models.thurstone.beliefs import Component
from dtm_pymc.models.thurstone.engines import Joint, blank_sites
from dtm_pymc.models.thurstone.history import History
from dtm_pymc.models.thurstone.likelihood import Approximate, LogLikelihood, Simulated
from dtm_pymc.models.thurstone.result import ThurstoneResult, restored

if TYPE_CHECKING:
    from dtm_pymc.models.thurstone.model import Thurstone


class ThurstonePosterior(ThurstoneResult):
    """The joint posterior of a Thurstone model's parameters and abilities.

    Rankings and forecasts average the abilities' distribution over up to 256 of the parameter
    draws, which is more precise than counting draws of the abilities.

    Attributes
    ----------
    idata
        The draws, as an ArviZ DataTree.
    """

    def __init__(
        self,
        model: "Thurstone",
        history: History,
        engine: Joint,
        notes: tuple[str, ...],
        idata: xr.DataTree,
        thetas: Floats,
    ) -> None:
        super().__init__(model, history, engine, notes)
        self.idata, self._thetas = idata, thetas.reshape(-1, thetas.shape[-1])
        self._theta = self._thetas.mean(axis=0)

    @cached_property
    def log_likelihood(self) -> LogLikelihood:
        """At the posterior mean."""
        simulated = Simulated(Approximate(self._history.design, self._engine), 0, None, True)
        return simulated.estimate(self._theta)

    @cached_property
    def _components(self) -> list[Component]:
        design, engine, thetas = self._history.design, self._engine, self._thetas
        sites = engine.solve(design.problem(self._theta), blank_sites(0), 1e-4).sites
        if self.model.abilities == "static":
            return [Component(self._theta, sites, np.cov(thetas.T))]
        # Long histories pin their parameters down, so fewer components do.
        count = min(len(thetas), int(np.clip(400_000 // len(design.rows.time), 16, 256)))
        chosen = np.random.default_rng(0).permutation(np.linspace(0, len(thetas) - 1, count))
        return [
            Component(theta, engine.solve(design.problem(theta), sites, 1e-3).sites)
            for theta in thetas[chosen.astype(int)]
        ]

    def _parameter_draws(self, count: int) -> Floats:
        if self.model.abilities == "static":
            return self._thetas[None, :count]
        thetas = np.array([component.theta for component in self._components])
        return np.repeat(thetas[:, None], -(-count // len(thetas)), axis=1)

    def summary(self) -> pd.DataFrame:
        """Each parameter's posterior mean, sd and equal-tailed 95% interval, headed as a fit's."""
        lower, upper = np.quantile(self._thetas, [0.025, 0.975], axis=0)
        table = {"estimate": self._theta, "se": self._thetas.std(axis=0)}
        names = pd.Index(self._space.names, name="parameter")
        return pd.DataFrame(table | {"lower": lower, "upper": upper}, names)[~self._space.ability]

    def update(self, results: Source) -> Self:
        """Take in new results: abilities move, while the parameters' draws and ``idata`` stay."""
        if self.model.abilities == "static":
            raise InputError("Static abilities are parameters, so sample again to update them.")
        history = History(self._history.structure, self.matches.extend(results))
        notes = self._notes_on(history)
        return type(self)(self.model, history, self._engine, notes, self.idata, self._thetas)

    def state(self) -> xr.DataTree:
        data = {"parameters": (("sample", "parameter"), self._thetas)}
        draws = self._saved(data, {})
        return xr.DataTree(children={"draws": xr.DataTree(draws), "idata": self.idata})

    @classmethod
    def from_state(
        cls, model: Any, matches: Matches, notes: tuple[str, ...], state: xr.DataTree
    ) -> Self:
        history, engine, _ = restored(model, matches, state.children["draws"])
        idata = state.children["idata"].copy()
        idata.name = None
        return cls(model, history, engine, notes, idata, state["draws/parameters"].to_numpy())
