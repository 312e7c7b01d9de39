"""The ways to solve a `Problem`: jointly, factorised by competitor, or row by row."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, ndtr

from dtm_pymc.arguments import require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.kernels import factorised, joint
from dtm_pymc.kernels.anderson import Anderson
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.kernels.problem import Problem, Score, Sites, zero_score
from dtm_pymc.models.thurstone.design import Design

MAX_JOINT_NUMBERS = 250_000_000  # 2 GB of covariance columns
MAX_FACTORISED_SWEEPS = 1000


class Solution(NamedTuple):
    """EP at convergence."""

    value: float
    score: Score
    sites: Sites
    pointwise: Floats  # each row's log probability given the others
    passes: joint.Passes | None = None  # of the joint engine


def blank_sites(count: int) -> Sites:
    return Sites(np.zeros(count), np.zeros(count))


def padded(sites: Sites, count: int) -> Sites:
    """A copy of ``sites``, continued with blank ones."""
    longer = blank_sites(count)
    longer.tau[: len(sites.tau)], longer.nu[: len(sites.nu)] = sites
    return longer


class Joint:
    """One covariance over all coordinates. Sites belong to rows, and GHK is available."""

    name = "ghk"
    simulates = True
    step = 1e-3  # for differences of the score
    precision = 0.003  # how near the maximum to get, in standard errors

    def sited(self, design: Design) -> Mask:
        """Which of the places for a site have an observation."""
        return design.observed

    def solve(
        self, problem: Problem, start: Sites, tolerance: float, passes: joint.Passes | None = None
    ) -> Solution:
        """Run EP, from sites for the first rows or for none.

        The score is whole only if ``passes`` has room for it. They are overwritten.
        """
        sites, passes = padded(start, len(problem.lower)), passes or joint.allocate(problem, False)
        value, score, pointwise = joint.propagate(problem, sites, passes, len(start.tau), tolerance)
        return Solution(value, score, sites, pointwise, passes)

    def filter(self, problem: Problem, start: Sites) -> tuple[Floats, Floats]:
        """Each signal's mean and variance given the earlier rows, the first of which have sites."""
        passes = joint.allocate(problem, False)
        joint.forward(problem, padded(start, len(problem.lower)), passes, len(start.tau))
        return passes.f, passes.s

    def as_joint(self, problem: Problem, sites: Sites) -> tuple[Problem, Sites, csr_array | None]:
        """A problem with a row for each site; and, if it is another, the signals from its own."""
        return problem, sites, None

    def cdf(self, x: Floats, noise: Floats, var: Floats | float) -> Floats:
        """The chance that an error of variance ``noise`` plus ``N(0, var)`` is at most ``x``."""
        return ndtr(x / np.sqrt(noise + var))

    def errors(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        return rng.standard_normal(shape)


class Factorised(Joint):
    """A scalar chain for each competitor. Sites belong to terms."""

    name = "factorised"
    simulates = False
    step = 1e-2
    precision = 0.02  # the approximation itself moves estimates by more

    def sited(self, design: Design) -> Mask:
        return design.observed[design.terms.row]

    def _first_pass(self, problem: Problem, start: Sites) -> tuple[Sites, factorised.Messages]:
        sites = padded(start, len(problem.slot))
        messages = factorised.Messages(*np.zeros((4, len(problem.slot))))
        known = int(np.searchsorted(problem.start, len(start.tau)))
        factorised.sweep(problem, sites, messages, 1, known)
        return sites, messages

    def solve(
        self, problem: Problem, start: Sites, tolerance: float, passes: Any = None
    ) -> Solution:
        sites, messages = self._first_pass(problem, start)
        anderson, previous = None, np.inf
        for _ in range(MAX_FACTORISED_SWEEPS):
            change = factorised.sweep(problem, sites, messages, -1, 0)
            if not change > tolerance:
                break
            factorised.sweep(problem, sites, messages, 1, 0)
            if anderson:
                anderson.extrapolate()
            elif change > 0.1 * previous:  # until then, its memory would cost more than it saves
                anderson = Anderson(sites.nu, messages.x)
            previous = change
        factorised.sweep(problem, sites, messages, 1, len(problem.lower))
        value, score, pointwise = factorised.evidence(problem, sites, messages)
        return Solution(value, score, sites, pointwise)

    def filter(self, problem: Problem, start: Sites) -> tuple[Floats, Floats]:
        messages, read = self._first_pass(problem, start)[1], _readings(problem)
        return read @ messages.x, read.power(2) @ messages.P

    def as_joint(self, problem: Problem, sites: Sites) -> tuple[Problem, Sites, csr_array | None]:
        """The chains laid end to end, so that one coordinate serves them all."""
        order = np.argsort(problem.slot, kind="stable")
        n, ones = len(order), np.ones(len(order))
        moves = problem.a[order], problem.b[order], problem.q[order]
        chain = Problem(np.arange(n + 1), np.zeros_like(order), ones, ones, ones, ones, *moves)
        return chain, Sites(sites.tau[order], sites.nu[..., order]), _readings(problem)[:, order]


class Logistic(Joint):
    """Logistic errors without a latent state: the rows are independent, and need no sites."""

    name = "logit"
    simulates = False

    def solve(
        self, problem: Problem, start: Sites, tolerance: float, passes: Any = None
    ) -> Solution:
        lower, upper, score = problem.lower, problem.upper, zero_score(problem)
        gap = -np.expm1(lower - upper)
        pointwise = log_expit(upper) + log_expit(-lower) + np.log(gap)
        score.lower[:] = -expit(lower) - (1 - gap) / gap
        score.upper[:] = expit(-upper) + (1 - gap) / gap
        return Solution(float(pointwise.sum()), score, blank_sites(len(lower)), pointwise)

    def cdf(self, x: Floats, noise: Floats, var: Floats | float) -> Floats:
        nodes, weights = np.polynomial.hermite_e.hermegauss(32)
        return expit(x[..., None] + np.sqrt(var)[..., None] * nodes) @ weights / weights.sum()

    def errors(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        return rng.logistic(size=shape)


def _readings(problem: Problem) -> csr_array:
    """The matrix that takes terms' coordinates to rows' signals."""
    n = len(problem.slot)
    return csr_array((problem.weight, np.arange(n), problem.start), (len(problem.lower), n))


ENGINES = {engine.name: engine for engine in (Joint(), Factorised(), Logistic())}


def choose_engine(design: Design, method: str) -> Joint:
    """GHK while a pass over the joint state is quick, unless ``method`` says otherwise."""
    require_one_of("method", method, ("auto", "ghk", "factorised"))
    if design.structure.options.link == "logit":
        return ENGINES["logit"]
    rows, d = len(design.rows.time), design.size
    fits = (len(design.slot) + 3 * rows) * d + 3 * d * d <= MAX_JOINT_NUMBERS
    if method == "ghk" and not fits:
        raise InputError(
            f"GHK cannot hold {rows:,} observations of {d:,} concurrent abilities in 2 GB; "
            'use method="factorised".'
        )
    quick = fits and rows * d * d <= (1e9 if d <= 128 else 1e8)
    return ENGINES[
        "ghk" if method == "ghk" or not d or (method == "auto" and quick) else "factorised"
    ]
