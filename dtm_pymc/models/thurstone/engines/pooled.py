"""Results without a time: one dense covariance for paths that stand still, and rows with counts."""

import numpy as np
from scipy.linalg import cho_factor, lapack
from scipy.sparse import csr_array, sparray

from dtm_pymc.kernels import pooled
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.joint import MAX_SWEEPS
from dtm_pymc.kernels.problem import Problem, Sites, zero_score
from dtm_pymc.models.thurstone.design.design import Design
from dtm_pymc.models.thurstone.engines.base import Engine, Solution, normal_draws


class State:
    """The `Gaussian` of a constant state with the prior ``N(b, q)``. ``first`` are its terms."""

    def __init__(self, problem: Problem, sites: Sites, first: Ints) -> None:
        b, sd = problem.b[first], np.sqrt(problem.q[first])
        self.problem, self.sites = problem, sites
        self.A, self.h = A, h = pooled.gather(problem, sites, len(first))
        # In units of the prior's sds, so that any of those may be 0.
        root, _ = cho_factor(np.eye(len(b)) + sd[:, None] * A * sd, lower=True, check_finite=False)
        inverse = np.tril(lapack.dpotri(root, lower=True)[0])
        self.P = np.ascontiguousarray(sd[:, None] * (inverse + np.tril(inverse, -1).T) * sd)
        pull = h - A @ b
        self.x = b + self.P @ pull
        self.log_overlap = (
            0.5 * (b @ (h + pull) + pull @ (self.x - b)) - np.log(np.diag(root)).sum()
        )

    def _read(self) -> csr_array:
        entries = self.problem.weight, self.problem.slot, self.problem.start
        return csr_array(entries, (len(self.problem.lower), len(self.x)))

    def moments(self, rows: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        mean, var, _ = pooled.read(self.problem, self.x, self.P)
        return mean[rows], var[rows]

    def spread(self, sums: sparray) -> Floats:
        reads = sums @ self._read()
        return reads @ (reads @ self.P).T

    def draws(self, count: int, rng: np.random.Generator, nu: Floats | None = None) -> Floats:
        return normal_draws(self.x, self.P, count, rng) @ self._read().T

    def states(self, terms: Ints, wanted: Ints, count: int, rng: np.random.Generator) -> Floats:
        slot = self.problem.slot[wanted]
        return normal_draws(self.x[slot], self.P[np.ix_(slot, slot)], count, rng).T

    def left_out(self, edges: Ints) -> tuple[Floats, Floats]:
        (mean, var), (tau, nu) = self.moments(), self.sites
        return (mean - var * nu) / (1 - tau * var), (var / (1 - tau * var))[:, None]


class Pooled(Engine):
    """A sweep costs one factorisation and a few operations a row, whatever the rows' counts."""

    name = "pooled"
    counts = True
    note = (
        "Fitted by expectation propagation over all competitors jointly, which approximates the "
        "likelihood instead of simulating it."
    )

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._first = np.flatnonzero(design.previous < 0)

    def gaussian(self, problem: Problem, sites: Sites) -> State:
        known = Sites(np.nan_to_num(sites.tau), sites.nu)
        return State(problem._replace(slot=self.design.path), known, self._first)

    def filter(self, problem: Problem, sites: Sites) -> tuple[Floats, Floats]:
        """All results count as earlier, if any have sites; and if none has, they are made."""
        if np.isnan(sites.tau[self.design.places[0]]).all():
            sites = self.solve(problem, sites, 1e-4, False).sites
        return self.gaussian(problem, sites).moments()

    def solve(self, problem: Problem, start: Sites, tolerance: float, scored: bool) -> Solution:
        sites, count = Sites(np.nan_to_num(start.tau), start.nu), self.design.count
        score, damping, previous = zero_score(problem), 1.0, np.inf
        if not (np.isfinite(problem.q).all() and np.isfinite(sites.nu).all()):
            return Solution(-np.inf, score, sites)
        for _ in range(MAX_SWEEPS):
            state = self.gaussian(problem, sites)
            mean, var, with_signal = pooled.read(state.problem, state.x, state.P)
            value, new = pooled.renew(state.problem, count, sites, mean, var, score)
            step = new - sites
            if not (change := np.abs(step / count).max()) > tolerance:
                break
            damping = max(0.7 * damping, 0.3) if change > 0.9 * previous else damping
            previous = change
            sites = Sites(*(sites + damping * step))
        if scored:
            row, r = self.design.row, state.h - state.A @ state.x
            N = np.diag(state.A) - np.einsum("ij,ij->i", state.A @ state.P, state.A)
            score.b[self._first], score.q[self._first] = r, 0.5 * (r * r - N)
            score.weight[:] = state.x[self.design.path] * (sites.nu - sites.tau * mean)[row]
            score.weight[:] -= sites.tau[row] * with_signal
        return Solution(value + state.log_overlap, score, sites)
