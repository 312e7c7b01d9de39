"""The result of maximum simulated likelihood."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from dtm_pymc.arguments import require_flag, require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.matches.state import matches_from_state, matches_state
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.thurstone.declaration.parameters import Function
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import scout
from dtm_pymc.models.thurstone.engines.base import normal_draws
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate, LogLikelihood, Simulated
from dtm_pymc.models.thurstone.estimate.profile import governors
from dtm_pymc.models.thurstone.estimate.search import maximise
from dtm_pymc.models.thurstone.estimate.state import SITES, surface_from_state, surface_state
from dtm_pymc.models.thurstone.estimate.surface import Request, Surface
from dtm_pymc.models.thurstone.estimate.uncertainty import (
    along,
    is_settled,
    nudged,
    quadrature,
    solved,
)
from dtm_pymc.models.thurstone.predict.adjustment import Adjustment, adjustment
from dtm_pymc.models.thurstone.predict.beliefs import Component
from dtm_pymc.models.thurstone.predict.result import ThurstoneResult
from dtm_pymc.models.thurstone.predict.simulation import simulate
from dtm_pymc.models.thurstone.predict.strength import Mixture
from dtm_pymc.progress import working

LONG = 2000  # results
_AVERAGED = (
    "These results leave the parameters uncertain, so rankings and forecasts average over their "
    "plausible values."
)


class ThurstoneFit(ThurstoneResult):
    """A Thurstone model at its maximum simulated likelihood estimates."""

    def __init__(
        self, model: Any, surface: Surface, remarks: Sequence[str], settled: bool | None,
        history: History | None = None, sites: Sites | None = None,
    ) -> None:  # fmt: skip
        """``history`` and ``sites`` are for an update, which has seen more than ``surface``.

        ``settled`` is as `is_settled` says; or None, to answer from the estimates alone.
        """
        history = history or surface.history
        self._is_update = history is not surface.history
        super().__init__(model, history, surface.engine, remarks)
        self._surface, self._theta, self._settled = surface, surface.theta, settled
        self._point = Component(surface.theta, sites or surface.sites)
        if history.size > (fitted := surface.history.size):
            self.notes += (
                f"The estimates and the log-likelihood are those of the first {fitted:,} results; "
                "the abilities have seen them all.",
            )

    @classmethod
    @working("Fitting")
    def estimated(
        cls, model: Any, matches: Matches, request: Request, earlier: Self | None = None
    ) -> Self:
        require_flag("tilt", request.tilt)
        history, engine = model.solvable(matches, request.fixed, request.method)
        space = history.space
        held = space.read(request.fixed, complete=False)
        if not np.isnan(held[space.rating]).all():
            raise InputError("Static abilities cannot be fixed; leave out those teams' matches.")
        prior = history.declaration.prior(held)
        if effects := history.declaration.random_effects(held):
            raise InputError(
                f"{effects[0]} is a random effect, whose prior has parameters of its own, so it "
                "has no maximum likelihood estimate. Declare it with m.process, which integrates "
                "it out, or use sample."
            )
        exact = Approximate(engine(history.design), space)
        quick = scout(exact.engine)
        rough = exact if quick is exact.engine else Approximate(quick, space)
        estimate = maximise(
            Simulated(exact, request.seed, request.draws, request.tilt),
            rough,
            prior,
            earlier._head_start(history) if earlier else None,
        )
        sites = exact.solve(exact.problem(estimate.u), 1e-2 * engine.step).sites
        surface = Surface(history, engine, request, estimate, exact.engine.kept(sites))
        settled = is_settled(history, estimate, prior.free)
        remarks = surface.notes()
        remarks += [_AVERAGED] * (not settled)
        if not estimate.converged:
            remarks.append("The search for the maximum did not converge; treat it with care.")
        return cls(model, surface, remarks, settled)

    def _head_start(self, history: History) -> tuple[Floats, Floats] | None:
        """This fit's mode and precision, if the new results are too few to raise another mode."""
        surface, growth = self._surface, history.size / self._surface.history.size
        alike = history.space.names == self._space.names and history.continues(surface.history)
        if not (alike and growth < 1.25 and surface.history.size >= LONG):
            return None
        return surface.estimate.mode, surface.estimate.precision

    @cached_property
    def _plain(self) -> Mixture:  # type: ignore[override]
        """A rating's error is part of the ability, so even this carries that."""
        point, engine, rating = self._point, self._engine(self._history.design), self._space.rating
        if rating.any():
            point = nudged(engine, point, self._surface.covariance, rating)
        return Mixture(self._history, self._engine, [point])

    @cached_property
    def _mixture(self) -> Mixture:  # type: ignore[override]
        surface, engine = self._surface, self._engine(self._history.design)
        linear = surface.free & (self._space.level if self._history.design.size else True)
        if self._settled is None or (
            self._settled and (self._space.rating.any() or not linear.any())
        ):
            return self._plain
        if self._settled:
            components = [nudged(engine, self._point, surface.given_others(linear), linear)]
        else:
            origin = Component(surface.theta, surface.sites)
            components = quadrature(
                self._engine(surface.history.design), surface.prior, surface.estimate, origin
            )
            if self._is_update:
                moved = (solved(engine, c.theta, self._point, 1e-3)[1] for c in components)
                components = [
                    m._replace(weight=c.weight) for m, c in zip(moved, components, strict=True)
                ]
        return Mixture(self._history, self._engine, components)

    @cached_property
    def _adjustment(self) -> Adjustment:  # type: ignore[override]
        surface = self._surface
        return adjustment(surface.history, self._engine, Component(surface.theta, surface.sites))

    @property
    def log_likelihood(self) -> LogLikelihood:
        """At the estimates, with its Monte Carlo error."""
        return self._surface.log_likelihood

    @property
    def penalised(self) -> bool:
        """Whether the estimates are the posterior mode, for want of a usable maximum."""
        return self._surface.estimate.penalised

    @property
    def maximum(self) -> float:
        """The greatest log-likelihood, for likelihood-ratio tests, even if the fit is penalised."""
        return self._surface.maximum

    def covariance(self) -> pd.DataFrame:
        """The inverse of the observed information; zero for parameters held or on a boundary."""
        return pd.DataFrame(self._surface.covariance, self._space.names, self._space.names)

    def _parameter_draws(self, count: int) -> Floats:
        surface, rng = self._surface, np.random.default_rng(0)
        return self._space.natural(
            normal_draws(surface.estimate.u, surface.working_covariance, count, rng)
        )

    @property
    def profiled(self) -> list[str]:
        """The parameters with profiles: each free sd and correlation without a learned prior."""
        return np.array(self._space.names, dtype=str)[self._surface.profiled].tolist()

    def summary(self, *, profile: bool = True) -> pd.DataFrame:
        """A row for each parameter: ``estimate``, ``se``, and the 95% ``lower`` and ``upper``.

        Those in `profiled` get profile intervals, computed when first asked for. The rest, or all
        with ``profile=False``, get Wald intervals on a scale that respects their range. A parameter
        that is held, on its boundary or not measured at all has no ``se``. If the home advantage
        drifts, its row gives the present one, while `parameters` has its long-run mean.
        """
        require_flag("profile", profile)
        surface, space = self._surface, self._space
        se, ends = surface.errors, surface.wald
        if profile:
            ends = np.where(np.isnan(surface.intervals), ends, surface.intervals)
            se[space.correlation & (ends[0] == 0) & (ends[1] == 1)] = np.nan
        names, rows = space.names, np.array([self._theta, se, *ends]).T
        for i, row in self._present_rows.items():
            rows[i] = row
        names, rows = np.array(names, dtype=str)[~space.rating].tolist(), rows[~space.rating]
        if function := surface.history.declaration.functions():
            found = _delta_method(function, self._theta, surface.covariance)
            names, rows = names + function.names, np.vstack([rows, _wald_row(*found).T])
        return pd.DataFrame(
            rows, pd.Index(names, name="parameter"), ["estimate", "se", "lower", "upper"]
        )

    @cached_property
    def _present_rows(self) -> dict[int, Floats]:
        places = {self._space.index[name]: name for name in self._history.declaration.present}
        inner = self._surface.inner
        return {i: _wald_row(*self._present_estimate(x, i)) for i, x in places.items() if inner[i]}

    def _present_estimate(self, name: str, i: int) -> tuple[float, float]:
        """Averaged over the drift's posterior, since one that is estimated at 0 seldom is so."""
        surface, m = self._surface, self._history.declaration
        behind = dict(zip(m.processes, governors(self._history.design, self._space), strict=True))
        drift = behind[next(iter(m.present[name].weights))].sigma[0]
        engine, points = self._engine(self._history.design), []
        for weight, theta, covariance in along(surface.prior, surface.estimate, drift):
            point = solved(engine, theta, self._point, 1e-2)[1]._replace(weight=weight)
            points.append(nudged(engine, point, covariance, np.arange(len(theta)) == i))
        return self._present(Mixture(self._history, self._engine, points), name)

    def profile(self, name: str, values: Any = None) -> pd.Series:
        """The profile log-likelihood of one of the `profiled` parameters, less the maximum.

        By default it is taken at 21 values that reach a little past the 95% interval.
        """
        space, surface = self._space, self._surface
        require_one_of("name", name, tuple(np.array(space.names, dtype=str)[surface.free].tolist()))
        i = space.index[name]
        if values is None:
            ends = np.where(np.isnan(surface.intervals), surface.wald, surface.intervals)[:, i]
            lower, upper = np.minimum(ends, max(4 * abs(self._theta[i]), 2 * space.unit[i]))
            least = -np.inf if space.real[i] else 0.01 * upper
            most, margin = 1.0 if space.correlation[i] else np.inf, 0.2 * (upper - lower)
            values = np.linspace(max(lower - margin, least), min(upper + margin, most), 21)
        values = np.array([space.read({name: x}, complete=False)[i] for x in np.ravel(values)])
        return pd.Series(
            surface.profile(i, values), pd.Index(values, name=name), name="log_likelihood"
        )

    def _display(self) -> tuple[str, pd.DataFrame]:
        text, table = super()._display()
        return f"{text}\n{self.log_likelihood}", table

    def nested_in(self, other: Any) -> bool:
        """Whether ``other`` models the same observations with more parameters.

        Between built-in models those must include these. A user's own may name them otherwise.
        """
        if not isinstance(other, ThurstoneFit):
            return False
        seen = [
            [(o.name, type(o.outcome), o.outcome.link, o.cuts.shape[0]) for o in m.observations]
            for m in (self._history.declaration, other._history.declaration)
        ]
        named = (
            self.model.holds_code
            or other.model.holds_code
            or {*self.parameters} < {*other.parameters}
        )
        return seen[0] == seen[1] and named and len(self._space) < len(other._space)

    def replicate(self, seed: int | np.random.Generator = 0) -> Matches:
        """The fitted matches with new results, simulated at the estimates with new abilities."""
        history = self._history
        if history.is_tallied:
            history = self.model.history_under(history.facts, self.matches, False, self._space)
        return simulate(history.declare, history.declaration, self._theta, seed)

    def refit(self, matches: Source) -> Self:
        return self.estimated(self.model, read_matches(matches), self._surface.request, self)

    @working("Updating")
    def update(self, results: Source) -> Self:
        matches, before = self.matches.extend(results), self._history
        if self._space.rating.any():  # abilities are its parameters
            return self.refit(matches)
        history = self.model.history_under(before.facts, matches, before.is_tallied, self._space)
        near = self._point if history.continues(before) else None
        point = solved(self._engine(history.design), self._theta, near, 1e-3 * self._engine.step)[1]
        fit = type(self)(
            self.model, self._surface, self._remarks, self._settled, history, point.sites
        )
        fit._adjustment = self._adjustment
        return fit

    def state(self) -> xr.DataTree:
        more = {"remarks": self._remarks, "settled": self._settled, "adjustment": self._adjustment}
        groups = {"estimate": surface_state(self._surface, more)}
        if self._is_update:
            groups["fitted"] = matches_state(self._surface.history.matches)
            groups["update"] = xr.Dataset({"sites": (SITES, np.array(self._point.sites))})
        return xr.DataTree.from_dict(groups)

    @classmethod
    def from_state(
        cls, model: Any, matches: Matches, notes: tuple[str, ...], state: xr.DataTree
    ) -> Self:
        groups, history, sites = state.children, None, None
        fitted = (
            matches_from_state(groups["fitted"].to_dataset()) if "fitted" in groups else matches
        )
        surface, more = surface_from_state(model, fitted, notes, groups["estimate"])
        if fitted is not matches:
            before = surface.history
            history = model.history_under(before.facts, matches, before.is_tallied, before.space)
            if "update" in groups:
                sites = Sites(*state["update/sites"].to_numpy())
            else:  # format 1 kept them in another order
                sites = solved(surface.engine(history.design), surface.theta, None, 1e-6)[1].sites
        fit = cls(model, surface, more["remarks"], more["settled"], history, sites)
        fit._adjustment, fit.notes = more["adjustment"], notes
        return fit


def _delta_method(function: Function, theta: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """A function's values and their standard errors."""
    with np.errstate(all="ignore"):
        value = function.evaluate(theta)
        slopes = np.array([value - function.evaluate(theta - h) for h in 1e-6 * np.eye(len(theta))])
        return value, 1e6 * np.sqrt(np.einsum("if,ij,jf->f", slopes, covariance, slopes))


def _wald_row(estimate: Any, se: Any) -> Floats:
    return np.array([estimate, se, estimate - Z * se, estimate + Z * se])
