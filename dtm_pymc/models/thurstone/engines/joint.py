"""One covariance over all coordinates. Sites belong to rows, and GHK is available."""

from functools import cached_property

import numpy as np
from scipy.sparse import eye_array, sparray

from dtm_pymc.kernels import groups, joint, paths
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, Sites, zero_score
from dtm_pymc.models.thurstone.design.design import Design
from dtm_pymc.models.thurstone.engines.base import Engine, Solution, copied, isolate, normal_draws

CHUNK = 4_000_000  # numbers in one working array


class Smoother:
    """The `Gaussian` of the Kalman passes."""

    def __init__(self, problem: Problem, sites: Sites, passes: joint.Passes | None = None) -> None:
        """``passes``, if given, have been through both directions with these sites."""
        self.problem, self.sites = problem, sites
        if passes is None:
            passes = joint.allocate(problem, False)
            joint.forward(problem, sites, passes)
        else:
            self._smoothed = passes
        self.passes = passes

    @cached_property
    def _smoothed(self) -> joint.Passes:
        joint.backward(self.problem, self.sites, self.passes, zero_score(self.problem))
        return self.passes

    def moments(self) -> tuple[Floats, Floats]:
        return self._smoothed.mean, self._smoothed.var

    def respond(self, nu: Floats) -> Floats:
        return paths.respond(self.problem, self.sites.tau, self.passes, np.ascontiguousarray(nu))

    def spread(self, sums: sparray) -> Floats:
        width = max(1, CHUNK // len(self.sites.tau))
        parts = (sums[i : i + width].toarray() for i in range(0, sums.shape[0], width))
        return np.hstack([sums @ self.respond(part).T for part in parts])

    def draws(self, count: int, rng: np.random.Generator, nu: Floats | None = None) -> Floats:
        """Durbin and Koopman's simulation smoother."""
        tau, signal = self.sites.tau, paths.prior_signals(self.problem, count, rng)
        surprise, seen = (self.sites.nu if nu is None else nu) - tau * signal, np.flatnonzero(tau)
        surprise[:, seen] -= np.sqrt(tau[seen]) * rng.standard_normal((count, len(seen)))
        return signal + self.respond(surprise)

    def isolated(self, terms: Ints, wanted: Ints) -> tuple["Smoother", Ints]:
        problem, sites, rows = isolate(self.problem, self.sites, terms, wanted)
        return Smoother(problem, sites), rows

    def states(self, terms: Ints, wanted: Ints, count: int, rng: np.random.Generator) -> Floats:
        smoother, rows = self.isolated(terms, wanted)
        spread = smoother.spread(eye_array(len(smoother.sites.tau), format="csr")[rows])
        return normal_draws(smoother.moments()[0][rows], spread, count, rng).T

    def left_out(self, edges: Ints) -> tuple[Floats, Floats]:
        return groups.leave_out(self.problem, self.sites, self._smoothed, edges)


class Joint(Engine):
    """Kalman passes, which cost the square of the state's size for each row."""

    name = "ghk"
    simulates = True

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._memory: dict[bool, joint.Passes] = {}  # fresh pages cost as much as a sweep

    def solve(self, problem: Problem, start: Sites, tolerance: float, scored: bool) -> Solution:
        if scored not in self._memory:
            self._memory = {scored: joint.allocate(problem, scored)}
        sites, passes = copied(start), self._memory[scored]
        value, score, _ = joint.propagate(problem, sites, passes, tolerance)
        return Solution(value, score, sites, passes)

    def filter(self, problem: Problem, sites: Sites) -> tuple[Floats, Floats]:
        passes = next(iter(self._memory.values()), None) or joint.allocate(problem, False)
        joint.forward(problem, copied(sites), passes)
        return passes.f.copy(), passes.s.copy()

    def gaussian(self, problem: Problem, sites: Sites) -> Smoother:
        return Smoother(problem, sites)


class Blocked(Joint):
    """What the factorised method comes to when measurements tie a league's teams together."""

    name = "factorised"
    simulates = False
    note = (
        "Fitted by expectation propagation factorised by league, which approximates the likelihood "
        "instead of simulating it."
    )
