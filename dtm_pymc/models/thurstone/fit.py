"""The result of maximum simulated likelihood."""

from collections.abc import Mapping
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr

from dtm_pymc.arguments import require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.matches.state import matches_from_state, matches_state
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.thurstone.beliefs import Component
from dtm_pymc.models.thurstone.engines import Joint, choose_engine
from dtm_pymc.models.thurstone.estimation import Estimate, boundary_notes, interior, maximise
from dtm_pymc.models.thurstone.history import History
from dtm_pymc.models.thurstone.likelihood import Approximate, LogLikelihood, Simulated
from dtm_pymc.models.thurstone.newton import at
from dtm_pymc.models.thurstone.profile import Profile
from dtm_pymc.models.thurstone.result import ThurstoneResult, restored
from dtm_pymc.models.thurstone.simulation import simulate
from dtm_pymc.models.thurstone.strength import normal_draws

if TYPE_CHECKING:
    from dtm_pymc.models.thurstone.model import Thurstone


class Request(NamedTuple):
    """The arguments of `Thurstone.fit`, kept for refits."""

    seed: int
    fixed: Mapping[str, float]
    draws: int | None
    tilt: bool
    method: str


class ThurstoneFit(ThurstoneResult):
    """A Thurstone model at its maximum simulated likelihood estimates.

    Attributes
    ----------
    log_likelihood
        At the estimates, with its Monte Carlo error.
    """

    def __init__(
        self,
        model: "Thurstone",
        history: History,
        engine: Joint,
        notes: tuple[str, ...],
        request: Request,
        estimate: Estimate,
        log_likelihood: LogLikelihood,
        sites: Sites,
    ) -> None:
        super().__init__(model, history, engine, notes)
        self.log_likelihood, self._request, self._estimate = log_likelihood, request, estimate
        self._theta, self._sites = self._space.natural(estimate.u), sites
        self._theta[[self._space.index[name] for name in request.fixed]] = [*request.fixed.values()]
        self._origin: ThurstoneFit | None = None  # if this is an update, the fit that estimated

    @classmethod
    def estimated(
        cls, model: "Thurstone", matches: Matches, request: Request, warm: Self | None = None
    ) -> Self:
        history = model.history(matches, "draw" in request.fixed)
        design, space = history.design, history.structure.space
        engine = choose_engine(design, request.method)
        held = space.working(space.read(request.fixed, complete=False))
        free = np.isnan(held)
        if not free[space.ability].all():
            raise InputError("Static abilities cannot be fixed; leave out those teams' matches.")
        start, guess = (space.start, None) if warm is None else warm._start_for(history)
        simulated = Simulated(
            Approximate(design, engine), request.seed, request.draws, request.tilt
        )
        estimate, log_likelihood, notes = maximise(
            simulated, np.where(free, start, held), free, guess
        )
        notes += boundary_notes(design, estimate) + history.notes(engine)
        sites = simulated.sites(space.natural(estimate.u))
        return cls(model, history, engine, tuple(notes), request, estimate, log_likelihood, sites)

    def _start_for(self, history: History) -> tuple[Floats, Floats | None]:
        """These estimates and their information, as a start on a longer history."""
        space, estimate = history.structure.space, self._estimate
        theta = space.natural(space.start)
        known = self.parameters
        theta = np.array([known.get(n, x) for n, x in zip(space.names, theta, strict=True)])
        u = space.working(theta)
        settled = space.names == self._space.names and not (space.even & (u == 0)).any()
        usable = settled and not estimate.on_ridge
        return np.where(
            space.even & (u == 0), space.start, u
        ), estimate.information if usable else None

    @property
    def penalised(self) -> bool:
        """Whether priors took part in the estimates. The notes say why."""
        return bool(self._estimate.on_ridge or self._estimate.priors.any())

    @property
    def maximum(self) -> float:
        """The greatest log-likelihood, for likelihood-ratio tests, even if the fit is penalised."""
        return self._estimate.maximum

    @cached_property
    def _inner(self) -> np.ndarray:
        return interior(self._history.design, self._estimate.u, self._estimate.free)

    @cached_property
    def _working_covariance(self) -> Floats:
        block, covariance = np.ix_(self._inner, self._inner), 0 * self._estimate.information
        covariance[block] = np.linalg.inv(self._estimate.information[block])
        return covariance

    def covariance(self) -> pd.DataFrame:
        """The inverse of the observed information; zero for parameters held or on a boundary."""
        matrix = self._space.covariance(self._estimate.u, self._working_covariance)
        return pd.DataFrame(matrix, self._space.names, self._space.names)

    @cached_property
    def _components(self) -> list[Component]:
        static = self.model.abilities == "static"
        return [
            Component(self._theta, self._sites, self.covariance().to_numpy() if static else None)
        ]

    def _parameter_draws(self, count: int) -> Floats:
        u = normal_draws(
            self._estimate.u, self._working_covariance, count, np.random.default_rng(0)
        )
        return self._space.natural(u)[None]

    @property
    def profiled(self) -> list[str]:
        """The parameters with profiles: each free sd and correlation, and a drifting ``home``.

        The long-run mean of a drifting home advantage is as uncertain as the drift is.
        """
        space, drifts = self._space, "sigma_drift" in self._space.index
        names = np.array(space.names)
        return names[self._estimate.free & (space.even | (names == "home") & drifts)].tolist()

    def summary(self, *, profile: bool = True) -> pd.DataFrame:
        """A row for each parameter: ``estimate``, ``se``, and the 95% ``lower`` and ``upper``.

        Those in `profiled` get profile intervals, computed when first asked for. The rest, or all
        with ``profile=False``, get Wald intervals on a scale that respects their range. A parameter
        that is held or on its boundary has no ``se``.
        """
        space, inner = self._space, np.where(self._inner, 1.0, np.nan)
        u = self._estimate.u + Z * np.outer(
            [-1, 1], inner * np.sqrt(np.diag(self._working_covariance))
        )
        ends = np.sort(space.natural(np.where(space.even, np.maximum(u, 0), u)), axis=0)
        if profile:
            ends = np.where(np.isnan(self._intervals), ends, self._intervals)
        se = inner * np.sqrt(np.diag(space.covariance(self._estimate.u, self._working_covariance)))
        table, shown = np.array([self._theta, se, *ends]).T, ~space.ability
        names = pd.Index(list(compress(space.names, shown)), name="parameter")
        return pd.DataFrame(table[shown], names, ["estimate", "se", "lower", "upper"])

    def _profile(self, i: int) -> Profile:
        estimate, origin = self._estimate, self._origin or self
        objective = Approximate(origin._history.design, self._engine, estimate.priors)
        objective.sites = origin._sites
        summit = at(objective, estimate.u, estimate.information)
        return Profile(objective, summit, estimate.free, estimate.top, i)

    @cached_property
    def _intervals(self) -> Floats:
        ends = np.full((2, len(self._theta)), np.nan)
        processes = self._history.structure.processes
        for i in map(self._space.names.index, self.profiled):
            sigma = next((p.sigma for p in processes if i in (p.gamma, p.across_break)), i)
            # If a process may have no variance at all, any correlation will do.
            ends[:, i] = (0, 1) if ends[0, sigma] == 0 else self._profile(i).interval()
        return ends

    def profile(self, name: str, values: Any = None) -> pd.Series:
        """The profile log-likelihood of one of the `profiled` parameters, less the maximum.

        By default it is taken at 21 values that reach a little past the 95% interval.
        """
        space, free = self._space, self._estimate.free
        require_one_of("name", name, tuple(self.profiled))
        i, profile = space.index[name], self._profile(space.index[name])
        if values is None:
            reach = max(4 * abs(self._theta[i]), 2 * space.unit[i])
            lower, upper = np.clip(self._intervals[:, i], -reach, reach)
            least = 0.01 * upper if space.even[i] else -np.inf
            most, margin = 1.0 if space.correlation[i] else np.inf, 0.2 * (upper - lower)
            values = np.linspace(max(lower - margin, least), min(upper + margin, most), 21)
        values = np.array([space.read({name: x}, complete=False)[i] for x in np.ravel(values)])
        curve = pd.Series(np.nan, pd.Index(values, name=name), name="log_likelihood")
        for j in np.argsort(np.abs(values - self._theta[i])):
            x = space.working(np.where(np.arange(len(free)) == i, values[j], self._theta))[i]
            curve.iloc[j] = min(profile.at(x).value - self._estimate.top, 0.0)
        return curve

    def _display(self) -> tuple[str, pd.DataFrame]:
        text, table = super()._display()
        return f"{text}\n{self.log_likelihood}", table

    def nested_in(self, other: Any) -> bool:
        """Whether ``other`` models the same observations with these parameters and more."""
        if not isinstance(other, ThurstoneFit):
            return False
        observed = [
            (m.link, m.outcome, m.margins, m.measurements) for m in (self.model, other.model)
        ]
        return observed[0] == observed[1] and set(self.parameters) < set(other.parameters)

    def replicate(self, seed: int | np.random.Generator = 0) -> Matches:
        """The fitted matches with new results, simulated at the estimates with new abilities."""
        return simulate(self._history.structure, self.matches.played, self._theta, seed)

    def refit(self, matches: Source) -> Self:
        return self.estimated(self.model, read_matches(matches), self._request, warm=self)

    def update(self, results: Source) -> Self:
        matches = self.matches.extend(results)
        if self.model.abilities == "static":  # abilities are its parameters
            return self.refit(matches)
        history = History(self._history.structure, matches)
        sites = history.solved(self._engine, self._theta, self._history, self._sites)
        kept = self._notes_on(history), self._request, self._estimate, self.log_likelihood
        fit = type(self)(self.model, history, self._engine, *kept, sites)
        fit._origin = self._origin or self
        return fit

    def state(self) -> xr.DataTree:
        estimate, likelihood = self._estimate, self.log_likelihood
        facts = {"request": self._request._asdict(), "on_ridge": bool(estimate.on_ridge)}
        data = {
            "working": ("parameter", estimate.u),
            "information": (("parameter", "other"), estimate.information),
            "free": ("parameter", estimate.free),
            "priors": ("parameter", estimate.priors),
            "heights": (
                "height",
                [estimate.maximum, estimate.top, likelihood.value, likelihood.se],
            ),
            "log_weight": ("proposal", likelihood.log_weights),
            "sites": (("moment", "site"), np.array(self._sites)),
        }
        if "_intervals" in vars(self):
            data["intervals"] = ("end", "parameter"), self._intervals
        groups: dict[str, Any] = {"estimate": self._saved(data, facts)}
        if origin := self._origin:
            groups |= {"fitted": matches_state(origin.matches), "origin": origin.state()}
        return xr.DataTree.from_dict(groups)

    @classmethod
    def from_state(
        cls, model: Any, matches: Matches, notes: tuple[str, ...], state: xr.DataTree
    ) -> Self:
        history, engine, facts = restored(model, matches, state.children["estimate"])
        data = {
            str(name): array.to_numpy()
            for name, array in state.children["estimate"].data_vars.items()
        }
        maximum, top, value, se = data["heights"].tolist()
        u, information, free, priors = (
            data[k] for k in ("working", "information", "free", "priors")
        )
        estimate = Estimate(u, information, free, priors, facts["on_ridge"], maximum, top)
        likelihood, sites = LogLikelihood(value, se, data["log_weight"]), Sites(*data["sites"])
        request = Request(**facts["request"])
        fit = cls(model, history, engine, notes, request, estimate, likelihood, sites)
        if "origin" in state.children:
            fitted = matches_from_state(state.children["fitted"].to_dataset())
            fit._origin = cls.from_state(model, fitted, notes, state.children["origin"])
        if "intervals" in data:
            fit._intervals = data["intervals"]
        return fit
