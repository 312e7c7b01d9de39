"""What is believed about probes, given the matches, at one value of the parameters."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, sparray

from dtm_pymc.kernels import joint, paths
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.problem import Problem, Sites, zero_score
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.engines import Joint, blank_sites
from dtm_pymc.models.thurstone.structure import CONSTANTS

CHUNK = 4_000_000  # numbers in one working array


class Component(NamedTuple):
    """Parameter values with EP's sites for the matches. A fit has one, a posterior many."""

    theta: Floats
    sites: Sites
    covariance: Floats | None = None  # of theta, when the abilities are parameters


class Beliefs:
    """The distribution of every row's expected ``z``: its signal plus its fixed effects.

    The design's first observed rows are those that the component has sites for.
    """

    def __init__(self, design: Design, engine: Joint, component: Component) -> None:
        self.design, self.engine, self.component = design, engine, component
        self.problem, self.shift = design.problem(component.theta), design.shift(component.theta)

    def _sites(self) -> tuple[Sites, int]:
        """The component's sites with blanks for the probes, and where the last of them ends."""
        sited, (tau, nu) = self.engine.sited(self.design), self.component.sites
        places = np.flatnonzero(sited)[: len(tau)]
        sites = Sites(np.zeros(len(sited)), np.zeros((*nu.shape[:-1], len(sited))))
        sites.tau[places], sites.nu[..., places] = tau, nu
        return sites, places[-1] + 1 if len(places) else 0

    @cached_property
    def _exposure(self) -> csr_array:
        """The fixed effects' design matrix."""
        effect, p = self.design.effect, len(self.component.theta) + len(CONSTANTS)
        row = np.broadcast_to(np.arange(effect.shape[1]), effect.shape)
        entries = self.design.exposure.ravel(), (row.ravel(), effect.ravel() % p)
        return csr_array(entries, (effect.shape[1], p))[:, : -len(CONSTANTS)]

    def _with_effects(self, mean: Floats, var: Floats) -> tuple[Floats, Floats]:
        if (covariance := self.component.covariance) is not None:
            effect, exposure = self.design.effect, self.design.exposure
            padded = np.pad(covariance, (0, len(CONSTANTS)))
            var = var + (padded[effect[:, None], effect] * exposure[:, None] * exposure).sum((0, 1))
        return mean + self.shift, var

    def filtered(self, *, afresh: bool = False) -> tuple[Floats, Floats]:
        """Means and variances given the earlier rows.

        Sites have seen the later matches too; ``afresh`` makes new ones that have not.
        """
        (tau, nu), end = self._sites()
        known = blank_sites(0) if afresh else Sites(tau[:end], nu[:end])
        return self._with_effects(*self.engine.filter(self.problem, known))

    def _forward(self) -> tuple[Problem, Sites, joint.Passes, csr_array | None]:
        problem, sites, gather = self.engine.as_joint(self.problem, self._sites()[0])
        passes = joint.allocate(problem, False)
        first = np.ascontiguousarray(np.atleast_2d(sites.nu)[0])
        joint.forward(problem, Sites(sites.tau, first), passes, len(first))
        return problem, sites, passes, gather

    def smoothed(self) -> tuple[Floats, Floats]:
        """Means and variances given all the matches."""
        problem, sites, passes, gather = self._forward()
        joint.backward(problem, sites, passes, zero_score(problem))
        if gather is None:
            return self._with_effects(passes.mean, passes.var)
        return self._with_effects(gather @ passes.mean, gather.power(2) @ passes.var)

    def covariance(self, left: sparray, right: sparray) -> Floats:
        """The smoothed covariance of two sets of sums of rows, each shaped (sums, rows)."""
        problem, sites, passes, gather = self._forward()
        reads, nu = (left, right) if gather is None else (left @ gather, right @ gather)
        width = max(1, CHUNK // len(sites.tau))
        covariance = np.hstack([
            reads @ paths.respond(problem, sites.tau, passes, nu[i : i + width].toarray("C")).T
            for i in range(0, nu.shape[0], width)
        ])  # fmt: skip
        if (of_effects := self.component.covariance) is not None:
            covariance += left @ self._exposure @ of_effects @ (right @ self._exposure).T
        return covariance

    def draws(self, rng: np.random.Generator) -> Floats:
        """Durbin and Koopman's simulation smoother, shaped (draws, rows).

        The component's ``nu`` has a row for each draw.
        """
        problem, (tau, nu), passes, gather = self._forward()
        signal = paths.prior_signals(problem, len(nu), rng)
        surprise, seen = np.ascontiguousarray(nu - tau * signal), np.flatnonzero(tau)
        surprise[:, seen] -= np.sqrt(tau[seen]) * rng.standard_normal((len(nu), len(seen)))
        signal += paths.respond(problem, tau, passes, surprise)
        return (signal if gather is None else signal @ gather.T) + self.shift
