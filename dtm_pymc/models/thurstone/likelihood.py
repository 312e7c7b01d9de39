"""The log-likelihood as a function of the parameters: EP's approximation, and GHK's estimate.

These call the kernels of the `GHK` Op directly, which spares a fit the compilation of a graph.
"""

from dataclasses import dataclass, field

import numpy as np

from dtm_pymc.arguments import require_count
from dtm_pymc.kernels import ghk
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.kernels.joint import Passes, allocate
from dtm_pymc.kernels.pathwise import plain_weights_and_score
from dtm_pymc.kernels.problem import Problem, Sites
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.engines import Joint, Solution, blank_sites
from dtm_pymc.models.weights import effective_size, pareto_k


@dataclass(frozen=True)
class LogLikelihood:
    """A log-likelihood and its Monte Carlo standard error.

    ``se`` is NaN for the factorised approximation, which does not simulate.
    """

    value: float
    se: float
    log_weights: Floats = field(repr=False, compare=False, default_factory=lambda: np.zeros(0))

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        error = f", with a Monte Carlo error of {self.se:.2g} from {self.draws:,} GHK draws"
        return f"Log-likelihood {self.value:.3f}{error if self.se > 0 else ''}."

    @property
    def draws(self) -> int:
        return len(self.log_weights)

    @property
    def ess(self) -> float:
        """The effective number of draws."""
        return effective_size(self.log_weights) if self.draws else np.nan

    @property
    def pareto_k(self) -> float:
        """Above 0.7, ``se`` is unreliable. NaN when the weights are too even to have a tail."""
        return pareto_k(self.log_weights) if self.draws else np.nan


class Approximate:
    """EP's log-likelihood and gradient at ``u``, plus the log priors picked by a mask.

    Each call starts from the last call's sites, and converges in proportion to how far it moved.
    """

    def __init__(self, design: Design, engine: Joint, priors: Mask | None = None) -> None:
        self.design, self.engine, self.space = design, engine, design.structure.space
        self.priors = np.zeros(len(self.space.names), dtype=bool) if priors is None else priors
        self.sites, self._last = blank_sites(0), np.full(len(self.space.names), np.inf)
        self._passes: Passes | None = None

    def solve(self, problem: Problem, start: Sites, tolerance: float) -> Solution:
        """EP, in the memory of the last solution: fresh pages cost as much as a sweep."""
        if self._passes is None and self.engine.simulates:
            self._passes = allocate(problem, True)
        return self.engine.solve(problem, start, tolerance, self._passes)

    def __call__(self, u: Floats) -> tuple[float, Floats]:
        theta = self.space.natural(u)
        problem = self.design.problem(theta)
        moved = np.abs(u - self._last).max(initial=0)
        tolerance = 1e-3 * min(max(moved, self.engine.step), 0.1)
        value, score, sites, *_ = self.solve(problem, self.sites, tolerance)
        if not np.isfinite(value):
            return -np.inf, np.zeros(len(u))
        self.sites, self._last = sites, u
        gradient = self.design.gradient(theta, problem, score) * self.space.slope(u, theta)
        return self.penalised(u, value, gradient)

    def penalised(self, u: Floats, value: float, gradient: Floats) -> tuple[float, Floats]:
        if self.priors.any():
            penalty, slope = self.space.penalty(u)
            value, gradient = value + float(penalty @ self.priors), gradient + slope * self.priors
        if (np.abs(u) > self.space.reach).any():
            excess = u - np.clip(u, -self.space.reach, self.space.reach)
            value, gradient = value - 5 * float(excess @ excess), gradient - 10 * excess
        if self.space.ability.any():  # the data say nothing about the sum, so pin it
            total = u @ self.space.ability
            value, gradient = value - total**2 / 2, gradient - total * self.space.ability
        return value, gradient


class Simulated:
    """GHK's log-likelihood under common random numbers.

    The first estimate settles the number of draws, and later ones keep it.
    """

    def __init__(self, base: Approximate, seed: int, draws: int | None, tilt: bool) -> None:
        require_count("seed", seed, 0)
        self.error = ghk.ERROR if draws is None else np.inf
        if draws is None:
            draws = ghk.FIRST_DRAWS if tilt else ghk.PLAIN_DRAWS
        require_count("draws", draws, 4)
        self.base, self.seed, self.draws, self.tilt = base, int(seed), int(draws + draws % 2), tilt
        self.design, self.engine, self.space = base.design, base.engine, base.space
        self.free = np.ones(len(base.space.names), dtype=bool)
        self._latest: tuple[Floats, LogLikelihood, Solution | None] | None = None

    def _at(self, theta: Floats) -> tuple[LogLikelihood, Solution | None]:
        if self._latest and np.array_equal(theta, self._latest[0]):
            return self._latest[1:]
        problem, engine, solution = self.design.problem(theta), self.engine, None
        if not engine.simulates:
            solution = engine.solve(problem, self.base.sites, 1e-5)
            found = LogLikelihood(solution.value, np.nan if self.design.size else 0.0)
        else:
            if self.tilt:
                log_w, solution = self._tilted(problem, blank_sites(0))
            else:
                log_w = ghk.plain_weights(problem, self.seed, self.draws)
            self.draws, self.error = len(log_w), np.inf
            found = LogLikelihood(*ghk.average(log_w)[:2], log_w)
        self._latest = theta, found, solution
        return found, solution

    def estimate(self, theta: Floats) -> LogLikelihood:
        """The value at ``theta``, as the Op gives it."""
        return self._at(theta)[0]

    def sites(self, theta: Floats) -> Sites:
        """EP's sites at ``theta``. The base's own belong to wherever a search last looked."""
        solution = self._at(theta)[1]
        if solution is None:
            solution = self.base.solve(self.design.problem(theta), self.base.sites, ghk.TOLERANCE)
        return solution.sites

    def _tilted(self, problem: Problem, start: Sites) -> tuple[Floats, Solution]:
        """The log weights, and EP's solution."""
        _, _, sites, _, passes = solution = self.base.solve(problem, start, ghk.TOLERANCE)
        assert passes is not None
        log_w = ghk.precise_weights(problem, sites, passes, self.seed, self.draws, self.error)
        return log_w, solution

    def _excess(self, u: Floats) -> float:
        """How far the tilted estimate lies above EP's value."""
        problem = self.design.problem(self.space.natural(u))
        log_w, solution = self._tilted(problem, self.base.sites)
        return ghk.average(log_w)[0] - solution.value

    def __call__(self, u: Floats) -> tuple[float, Floats]:
        base = self.base
        if self.tilt:
            # The excess is small and smooth, so one-sided differences complete EP's score.
            value, gradient = base(u)
            found, solution = self._at(self.space.natural(u))
            assert solution is not None
            excess, steps = found.value - solution.value, 0.01 * np.eye(len(u))[self.free]
            gradient[self.free] += [(self._excess(u + step) - excess) / 0.01 for step in steps]
            return value + excess, gradient
        theta = self.space.natural(u)
        problem = self.design.problem(theta)
        log_w, score = plain_weights_and_score(problem, self.seed, self.draws)
        gradient = self.design.gradient(theta, problem, score) * self.space.slope(u, theta)
        return base.penalised(u, ghk.average(log_w)[0], gradient)
