"""A scalar chain for each path. Sites belong to terms, and a sweep is linear in their number."""

import numpy as np
from scipy.sparse import csr_array, sparray

from dtm_pymc.kernels import factorised, layout
from dtm_pymc.kernels.anderson import Anderson
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, Sites
from dtm_pymc.models.thurstone.engines.base import Engine, Solution, copied
from dtm_pymc.models.thurstone.engines.joint import Smoother

MAX_SWEEPS = 1000


class Chains:
    """The `Gaussian` of independent chains, laid end to end so that one coordinate serves all."""

    def __init__(self, problem: Problem, sites: Sites) -> None:
        n = len(problem.slot)
        self.order = order = layout.group(problem.slot, int(problem.slot.max(initial=0)) + 1)[0]
        ones, moves = np.ones(n), (problem.a[order], problem.b[order], problem.q[order])
        chain = Problem(np.arange(n + 1), np.zeros_like(order), ones, ones, ones, ones, *moves)
        self.smoother = Smoother(chain, Sites(sites.tau[order], sites.nu[order]))
        place = np.empty_like(order)
        place[order] = np.arange(n)
        self.read = csr_array((problem.weight, place, problem.start), (len(problem.lower), n))
        self.problem = problem

    def moments(self) -> tuple[Floats, Floats]:
        mean, var = self.smoother.moments()
        return self.read @ mean, self.read.power(2) @ var

    def spread(self, sums: sparray) -> Floats:
        # Independent teams do not answer to each other's probes, so one question does for all.
        reads = sums @ self.read
        return reads @ self.smoother.respond(reads.sum(axis=0)[None])[0]

    def draws(self, count: int, rng: np.random.Generator, nu: Floats | None = None) -> Floats:
        return self.smoother.draws(count, rng) @ self.read.T

    def left_out(self, edges: Ints) -> tuple[Floats, Floats]:
        """A run of rows is, on each chain that it reads, a run of terms."""
        run = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
        of_term = np.repeat(run, np.diff(self.problem.start))[self.order]
        opens = np.diff(of_term, prepend=-1) | np.diff(self.problem.slot[self.order], prepend=-1)
        firsts = np.flatnonzero(opens)
        mean, within = self.smoother.left_out(np.append(firsts, len(opens)))
        n, width = within.shape
        columns = firsts[np.cumsum(opens != 0) - 1, None] + np.arange(width)
        entries = within.ravel(), columns.clip(max=n - 1).ravel(), width * np.arange(n + 1)
        moved, rows = self.read @ csr_array(entries, (n, n)), np.arange(len(run))
        others = (np.minimum(edges[run] + i, rows[-1]) for i in range(np.diff(edges).max()))
        covariance = [(moved * self.read[other]).sum(axis=1) for other in others]
        return self.read @ mean, np.column_stack(covariance)


class Factorised(Engine):
    """EP that takes the paths as independent."""

    name = "factorised"
    note = (
        "Fitted by expectation propagation factorised by competitor, which approximates the "
        "likelihood instead of simulating it."
    )
    separates = True
    step = 1e-2
    precision = 0.02  # the approximation itself moves estimates by more

    def places(self, rows: Ints) -> Ints:
        return self.design.terms_of(rows)

    def spaced(self, sites: Sites, rows: Ints, length: int) -> Sites:
        return sites

    def _first_pass(self, problem: Problem, start: Sites) -> tuple[Sites, factorised.Messages]:
        sites, messages = copied(start), factorised.Messages(*np.zeros((4, len(problem.slot))))
        factorised.sweep(problem, sites, messages, 1, False)
        return sites, messages

    def solve(self, problem: Problem, start: Sites, tolerance: float, scored: bool) -> Solution:
        sites, messages = self._first_pass(problem, start)
        anderson, previous = None, np.inf
        for _ in range(MAX_SWEEPS):
            change = factorised.sweep(problem, sites, messages, -1, True)
            if not change > tolerance:
                break
            factorised.sweep(problem, sites, messages, 1, True)
            if anderson:
                anderson.extrapolate()
            elif change > 0.1 * previous:  # until then, its memory would cost more than it saves
                anderson = Anderson(sites.nu, messages.x)
            previous = change
        factorised.sweep(problem, sites, messages, 1, False)
        value, score, _ = factorised.evidence(problem, sites, messages)
        return Solution(value, score, sites)

    def filter(self, problem: Problem, sites: Sites) -> tuple[Floats, Floats]:
        return factorised.predictive(problem, self._first_pass(problem, sites)[1])

    def gaussian(self, problem: Problem, sites: Sites) -> Chains:
        return Chains(problem, sites)
