"""The likelihood around an estimate: its height, its curvature and its profiles.

Each is computed when it is first asked for, so a forecast does not wait for standard errors.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.engines import Engine, scout
from dtm_pymc.models.thurstone.estimate.likelihood import (
    Approximate,
    LogLikelihood,
    Pinned,
    Simulated,
)
from dtm_pymc.models.thurstone.estimate.newton import at, curvature, definite, inverse
from dtm_pymc.models.thurstone.estimate.profile import Landscape, Profile, governors
from dtm_pymc.models.thurstone.estimate.search import Believed, Estimate, Posterior, climb, interior
from dtm_pymc.progress import track, working

WELL_MEASURED = 8.0  # standard errors from the boundary, where Wald's interval is the profile's


class Request(NamedTuple):
    """The arguments of `fit`, kept for refits."""

    seed: int
    fixed: Mapping[str, Any]
    draws: int | None
    tilt: bool
    method: str


class Surface:
    """An estimate, and the history from which it was made."""

    def __init__(
        self, history: History, engine: type[Engine], request: Request, estimate: Estimate,
        sites: Sites,
    ) -> None:  # fmt: skip
        self.history, self.engine, self.request = history, engine, request
        self.estimate, self.sites, self.space = estimate, sites, history.space
        self.held = self.space.read(request.fixed, complete=False)
        self.free = np.isnan(self.held)
        self.theta = np.where(self.free, self.space.natural(estimate.u), self.held)
        self.inner = interior(self.space, estimate.u, self.free)

    @cached_property
    def prior(self) -> Prior:
        return self.history.declaration.prior(self.held)

    def _likelihood(self, quick: bool) -> Approximate:
        engine = self.engine(self.history.design)
        likelihood = Approximate(scout(engine) if quick else engine, self.space)
        if likelihood.engine is engine:
            likelihood.sites = engine.placed(self.sites)
        return likelihood

    def _simulated(self) -> Simulated:
        return Simulated(
            self._likelihood(False), self.request.seed, self.request.draws, self.request.tilt
        )

    @cached_property
    def log_likelihood(self) -> LogLikelihood:
        with working("Simulating the likelihood"):
            return self._simulated().estimate(self.theta)

    @cached_property
    def maximum(self) -> float:
        """The likelihood's own maximum, which may lie at the far end of the ridge."""
        u, believed = self.estimate.peak, self.landscape.believed
        top = self.log_likelihood.value
        if self.estimate.penalised:
            top = believed(u)[0] - believed.penalty(u)[0]
        if far := self.landscape.far_end:
            other = climb(believed, at(believed, far.u, far.information), self.free, 0.02)
            top += max(other.value - self.landscape.top.value - 0.01, 0)
        return float(top)

    @cached_property
    def information(self) -> Floats:
        """The observed information in the working coordinates, with that of any prior in use."""
        u, likelihood = self.estimate.u, self._likelihood(True)
        with working("Standard errors"):
            if self.estimate.penalised and self.history.design.size:
                step, slope = likelihood.engine.step, self.prior.working(self.estimate.mode)[1]
                found = curvature(
                    Posterior(Pinned(likelihood), self.prior), self.estimate.mode, step, self.free
                )
                slope = np.where(self.free, slope, 1.0)
                return definite(found, self.free, 0.1) / np.outer(slope, slope)
            if self.request.tilt or not self.engine.simulates:
                found = likelihood.information(u, self.inner)
            else:
                found = curvature(self._simulated(), u, self.engine.step, self.inner)
        if self.estimate.penalised:
            slope = np.where(self.free, self.prior.working(self.estimate.mode)[1], 1.0)
            return definite(found, self.inner, 0.0) + np.diag(slope**-2)
        return definite(found + Believed(likelihood, self.space).curvature(u), self.inner)

    @cached_property
    def working_covariance(self) -> Floats:
        return inverse(self.information, self.inner)

    @cached_property
    def covariance(self) -> Floats:
        return self.space.covariance(self.estimate.u, self.working_covariance)

    def given_others(self, which: Mask) -> Floats:
        """The covariance of a few parameters with the rest held, which takes only a few passes."""
        u, likelihood, which = self.estimate.u, self._likelihood(True), which & self.inner
        found = likelihood.information(u, which) + Believed(likelihood, self.space).curvature(u)
        return self.space.covariance(u, inverse(definite(found, which), which))

    @property
    def errors(self) -> Floats:
        return np.where(self.inner, np.sqrt(np.diag(self.covariance)), np.nan)

    @cached_property
    def landscape(self) -> Landscape:
        estimate = self.estimate
        information = estimate.metric if estimate.penalised else self.information
        return Landscape(
            self._likelihood(True), estimate.peak, information, self.free, not estimate.penalised
        )

    @property
    def profiled(self) -> Mask:
        believed = np.array([p.belief is not None for p in self.space.parameters], dtype=bool)
        return self.free & self.space.folded & ~believed

    @cached_property
    def wald(self) -> Floats:
        """Intervals on a scale that respects each range, shaped (2, parameters)."""
        space, u, history = self.space, self.estimate.u, self.history
        reach = Z * np.outer(
            [-1, 1], np.where(self.inner, np.sqrt(np.diag(self.working_covariance)), np.nan)
        )
        by_ratio = space.folded & (~self.profiled | (u > WELL_MEASURED * reach[1] / Z))
        ends = np.where(by_ratio, u * np.exp(reach / np.where(by_ratio & (u > 0), u, 1)), u + reach)
        ends = space.natural(np.where(space.folded, np.maximum(ends, 0), ends))
        ends = np.where(space.real, self.theta + np.sign(reach) * Z * self.errors, ends)
        # Fixed abilities fit some of the noise, which inflates all that is measured against it.
        fitted = max(space.rating.sum() - 1, 0) / history.size
        if fitted and not self.estimate.penalised:
            seen = history.rows.seen
            exact = seen is not None and seen.exact.any()
            ends *= np.where(space.positive, (1 - fitted) ** -0.5, 1.0) if exact else 1 - fitted
        return np.sort(ends, axis=0)

    @cached_property
    def intervals(self) -> Floats:
        """Profile intervals where they differ from Wald's, and NaN elsewhere."""
        ends, u = np.full((2, len(self.space)), np.nan), self.estimate.u
        clear = self.inner & (u > WELL_MEASURED * np.sqrt(np.diag(self.working_covariance)))
        wanted = np.flatnonzero(self.profiled & (~clear | self.estimate.penalised)).tolist()
        for i in track(sorted(wanted, key=lambda i: self.space.correlation[i]), "Profiling"):
            unmeasured = i in self.estimate.runaways or self.may_vanish(i, ends) is not None
            if self.space.correlation[i] and unmeasured:
                ends[:, i] = 0, 1
                continue
            ends[:, i] = Profile(self.landscape, i).interval()
            ends[:, i] = min(ends[0, i], self.theta[i]), max(ends[1, i], self.theta[i])
        return ends

    def may_vanish(self, i: int, ends: Floats) -> int | None:
        """The sd of a correlation's process, if that may be 0: then any correlation will do."""
        governed = [
            p.sigma
            for p in governors(self.history.design, self.space)
            if i in (*p.gamma, *p.across_break)
        ]
        sigmas = np.unique(np.concatenate([np.zeros(0, dtype=int), *governed]))
        return int(sigmas[0]) if len(sigmas) == 1 and ends[0, sigmas[0]] == 0 else None

    def profile(self, i: int, values: Floats) -> Floats:
        """The profile log-likelihood at some values of parameter ``i``, less the maximum."""
        land, curve = self.landscape, np.empty(len(values))
        profile, own = Profile(land, i), np.arange(len(self.space)) == i
        for j in track(np.argsort(np.abs(values - self.theta[i])), "Profiling"):
            curve[j] = profile.at(self.space.working(np.where(own, values[j], self.theta))[i]).value
        if self.space.correlation[i] and (sigma := self.may_vanish(i, self.intervals)) is not None:
            curve = np.maximum(curve, Profile(land, sigma).at(0.0).value)
        return np.minimum(curve - land.top.value, 0.0)

    def notes(self) -> list[str]:
        """Why the estimate is penalised, or what it means that a parameter is on its boundary."""
        if self.estimate.penalised:
            names = ", ".join(self.space.names[i] for i in self.estimate.runaways[:8])
            return [
                f"These results do not determine {names or 'a maximum'}: the likelihood levels off "
                "like a ridge, so the fit is penalised by the priors."
            ]
        edge = self.free & ~self.inner
        if (edge & self.space.sd).any():  # such a process's correlations are not worth a word
            for process in governors(self.history.design, self.space):
                if len(process.sigma) and edge[process.sigma].all():
                    edge[process.gamma] = edge[process.across_break] = False
        return [
            f"{p.name} is estimated at {int(p.kind == 'correlation')}"
            + (f": no evidence of {p.absent}." if p.absent else ", its boundary.")
            for p, on_edge in zip(self.space.parameters, edge, strict=True)
            if on_edge
        ]
