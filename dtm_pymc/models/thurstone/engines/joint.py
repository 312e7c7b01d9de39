"""One covariance over all coordinates. Sites belong to rows, and GHK is available."""

import numpy as np
from scipy.sparse import eye_array, sparray

from dtm_pymc.kernels import groups, joint, paths
from dtm_pymc.kernels.jit import Floats, Ints, by_numpy
from dtm_pymc.kernels.problem import Problem, Sites, zero_score
from dtm_pymc.models.thurstone.engines.base import Engine, Solution, copied, isolate, normal_draws

CHUNK = 4_000_000  # numbers in one working array


class Smoother:
    """The `Gaussian` of the Kalman passes."""

    def __init__(self, problem: Problem, sites: Sites, passes: joint.Passes | None = None) -> None:
        """``passes``, if given, have been through both directions with these sites."""
        self.problem, self.sites = problem, sites
        self._reached = 0 if passes else len(sites.tau)  # the backward pass has come this far
        if passes is None:
            passes = by_numpy(joint.allocate)(problem)
            joint.forward(problem, sites, passes)
        self.passes = passes

    def _since(self, first: int) -> tuple[Problem, Sites, joint.Passes]:
        """The rows from ``first`` on, which are all that a question about them needs to visit."""
        problem, passes = self.problem, self.passes
        by_row = {k: getattr(passes, k)[first:] for k in ("f", "s", "v", "mean", "var", "p")}
        sites = Sites(self.sites.tau[first:], self.sites.nu[first:])
        return problem._replace(start=problem.start[first:]), sites, passes._replace(**by_row)

    def moments(self, rows: Ints) -> tuple[Floats, Floats]:
        if (first := int(rows.min(initial=self._reached))) < self._reached:
            joint.backward(*self._since(first), by_numpy(zero_score)(self.problem))
            self._reached = first
        return self.passes.mean[rows], self.passes.var[rows]

    def respond(self, nu: Floats) -> Floats:
        return paths.respond(self.problem, self.sites.tau, self.passes, np.ascontiguousarray(nu))

    def spread(self, sums: sparray) -> Floats:
        first = int(sums.indices.min())
        (problem, (tau, _), passes), sums = self._since(first), sums[:, first:]
        width = max(1, CHUNK // len(tau))
        parts = (sums[i : i + width].toarray("C") for i in range(0, sums.shape[0], width))
        return np.hstack([sums @ paths.respond(problem, tau, passes, part).T for part in parts])

    @property
    def randomness(self) -> int:
        """How many standard normals a draw takes."""
        return int(np.count_nonzero(self.problem.q) + np.count_nonzero(self.sites.tau))

    def drawn_from(self, normals: Floats, nu: Floats | None = None) -> Floats:
        """Durbin and Koopman's simulation smoother, for each row of ``normals``."""
        nu = np.atleast_2d(self.sites.nu if nu is None else nu)
        return paths.smoothed_draws(self.problem, self.sites.tau, self.passes, nu, normals)

    def draws(self, count: int, rng: np.random.Generator, nu: Floats | None = None) -> Floats:
        return self.drawn_from(rng.standard_normal((count, self.randomness)), nu)

    def isolated(self, terms: Ints, wanted: Ints) -> tuple[Smoother, Ints]:
        problem, sites, rows = isolate(self.problem, self.sites, terms, wanted)
        return Smoother(problem, sites), rows

    def states(self, terms: Ints, wanted: Ints, count: int, rng: np.random.Generator) -> Floats:
        smoother, rows = self.isolated(terms, wanted)
        spread = smoother.spread(eye_array(len(smoother.sites.tau), format="csr")[rows])
        return normal_draws(smoother.moments(rows)[0], spread, count, rng).T

    def left_out(self, edges: Ints) -> tuple[Floats, Floats]:
        self.moments(edges[:1])
        return groups.leave_out(self.problem, self.sites, self.passes, edges)


class Joint(Engine):
    """Kalman passes, which cost the square of the state's size for each row."""

    name = "ghk"
    simulates = True
    _memory: joint.Passes | None = None  # fresh pages cost as much as a sweep

    def _passes(self, problem: Problem) -> joint.Passes:
        self._memory = self._memory or by_numpy(joint.allocate)(problem)
        return self._memory

    def solve(self, problem: Problem, start: Sites, tolerance: float, scored: bool) -> Solution:
        sites, passes = copied(start), self._passes(problem)
        value, score, _ = joint.propagate(problem, sites, passes, tolerance)
        if scored:
            joint.score_terms(problem, sites, passes, score)
        return Solution(value, score, sites, passes)

    def filter(self, problem: Problem, sites: Sites) -> tuple[Floats, Floats]:
        joint.forward(problem, copied(sites), passes := self._passes(problem))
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
