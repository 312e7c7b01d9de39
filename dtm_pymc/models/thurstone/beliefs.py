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

    def _sites(self, known: Sites) -> Sites:
        """``known`` with blanks for the probes among them, as far as the last known one."""
        places = np.flatnonzero(self.design.observed[self.engine.site_rows(self.design)])
        places = places[: len(known.tau)]
        sites = blank_sites(places[-1] + 1 if len(places) else 0)
        sites.tau[places], sites.nu[places] = known
        return sites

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
        known = blank_sites(0) if afresh else self._sites(self.component.sites)
        return self._with_effects(*self.engine.filter(self.problem, known))

    @cached_property
    def _forward(self) -> tuple[Problem, Sites, joint.Passes, csr_array]:
        problem, order, gather = self.engine.as_joint(self.problem)
        known, sites = self._sites(self.component.sites), blank_sites(len(order))
        sites.tau[: len(known.tau)], sites.nu[: len(known.nu)] = known
        sites, passes = Sites(sites.tau[order], sites.nu[order]), joint.allocate(problem)
        joint.forward(problem, sites, passes, len(order))
        return problem, sites, passes, gather

    def smoothed(self) -> tuple[Floats, Floats]:
        """Means and variances given all the matches."""
        problem, sites, passes, gather = self._forward
        joint.backward(problem, sites, passes, zero_score(problem))
        return self._with_effects(gather @ passes.mean, gather.power(2) @ passes.var)

    def covariance(self, left: sparray, right: sparray) -> Floats:
        """The smoothed covariance of two sets of sums of rows, each shaped (sums, rows)."""
        problem, sites, passes, gather = self._forward
        reads, nu = left @ gather, (right @ gather).T.tocsc()
        width = max(1, CHUNK // len(sites.tau))
        covariance = np.hstack([
            reads @ paths.respond(problem, sites.tau, passes, nu[:, i : i + width].toarray("C"))
            for i in range(0, nu.shape[1], width)
        ])  # fmt: skip
        if (of_effects := self.component.covariance) is not None:
            covariance += left @ self._exposure @ of_effects @ (right @ self._exposure).T
        return covariance

    def draws(self, sites: Sites, rng: np.random.Generator) -> Floats:
        """Durbin and Koopman's simulation smoother: a draw for each column of ``sites.nu``.

        ``sites`` belong to the observed rows. Returns an array shaped (rows, draws).
        """
        problem, order, gather = self.engine.as_joint(self.problem)
        places = np.flatnonzero(self.design.observed[self.engine.site_rows(self.design)])
        places = np.argsort(order)[places]
        precise, passes = blank_sites(len(order)), joint.allocate(problem)
        precise.tau[places], tau = sites.tau, sites.tau[:, None]
        joint.forward(problem, precise, passes, len(order))

        signal = paths.prior_signals(problem, sites.nu.shape[1], rng)
        surprise = np.zeros_like(signal)
        noise = np.sqrt(tau) * rng.standard_normal(sites.nu.shape)
        surprise[places] = sites.nu - tau * signal[places] - noise
        signal += paths.respond(problem, precise.tau, passes, surprise)
        return gather @ signal + self.shift[:, None]
