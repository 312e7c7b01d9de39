"""The log-likelihood as a function of the parameters: EP's approximation, and GHK's estimate.

These run the kernels of the `GHK` Op, and keep EP's sites from one call to the next.
"""

from dataclasses import dataclass, field

import numpy as np

from dtm_pymc.arguments import require_count
from dtm_pymc.kernels import ghk, plain
from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.kernels.normal import observe_each
from dtm_pymc.kernels.problem import Problem, Sites
from dtm_pymc.models.thurstone.declaration.parameters import Space
from dtm_pymc.models.thurstone.engines import Engine, Independent, Pooled
from dtm_pymc.models.thurstone.engines.base import Solution
from dtm_pymc.models.thurstone.estimate.newton import curvature, definite
from dtm_pymc.models.weights import effective_size, pareto_k

ROUGH = 2e-3  # a tolerance of the sites that places a maximum to a tenth of a standard error


@dataclass(frozen=True)
class LogLikelihood:
    """A log-likelihood and its Monte Carlo standard error.

    ``se`` is NaN for an approximation that does not simulate.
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
    """EP's log-likelihood and its gradient at ``u``.

    Each call starts from the last call's sites, and converges in proportion to how far it moved.
    """

    def __init__(self, engine: Engine, space: Space) -> None:
        self.engine, self.design, self.space = engine, engine.design, space
        self.least = 0.0  # tolerance, for a use that needs no more
        self.sites, self._last = engine.blank(), np.full(len(space), np.inf)

    def problem(self, u: Floats) -> Problem:
        return self.design.problem(self.design.values(self.space.natural(u)))

    def solve(self, problem: Problem, tolerance: float) -> Solution:
        return self.engine.solve(problem, self.sites, tolerance, False)

    def evaluate(self, u: Floats, start: Sites, tolerance: float) -> tuple[float, Floats, Sites]:
        """The value, the gradient and the sites, from a given start."""
        theta = self.space.natural(u)
        values = self.design.values(theta)
        problem = self.design.problem(values)
        value, score, sites, _ = self.engine.solve(problem, start, tolerance, True)
        gradient = self.design.gradient(theta, values, problem, score)
        if not np.isfinite(value + gradient.sum()):
            return -np.inf, np.zeros(len(u)), start
        return value, self.space.centre(gradient) * self.space.slope(u, theta), sites

    def tolerance(self, moved: float) -> float:
        moved = min(max(moved, self.engine.step), 0.3)
        return max(moved * (3e-3 + 0.1 * moved), self.least)

    def __call__(self, u: Floats) -> tuple[float, Floats]:
        tolerance = self.tolerance(np.abs(u - self._last).max(initial=0))
        value, gradient, self.sites = self.evaluate(u, self.sites, tolerance)
        self._last = u if np.isfinite(value) else self._last
        return value, gradient

    def information(self, u: Floats, free: Mask) -> Floats:
        """Minus the Hessian in the free coordinates, near a maximum."""
        jacobian, space = self.design.declaration.mapping.jacobian, self.space
        if not isinstance(self.engine, Independent) or jacobian is None:
            # Near zero, the curvature in an sd or a rate changes quickly.
            share = np.where(space.folded, np.abs(u).clip(0.05, 1), 1.0)
            return curvature(Pinned(self), u, self.engine.step * share, free)
        theta = space.natural(u)
        found = self.engine.information(self.design.values(theta), jacobian)
        slope = space.slope(u, theta) * free
        return space.centre(space.centre(found + found.T).T) * np.outer(slope, slope) / 2

    def guide(self, u: Floats, free: Mask) -> Floats:
        """Roughly the information, anywhere and cheaply, to steer a search.

        It is the sum of the squared scores of the rows, each given the earlier ones (BHHH).
        """
        if isinstance(self.engine, Independent | Pooled):
            return definite(self.information(u, free), free, 0.0)
        blank, step = self.engine.blank(), 1e-4

        def by_row(u: Floats) -> Floats:
            problem = self.problem(u)
            mean, var = self.engine.filter(problem, blank)
            return observe_each(problem.lower, problem.upper, mean, var + problem.noise)[0]

        here, information = by_row(u), np.zeros((len(u), len(u)))
        scores = [by_row(u + step * axis) - here for axis in np.eye(len(u))[free]]
        scores_ = np.nan_to_num(np.reshape(scores, (-1, len(here))) / step, posinf=0, neginf=0)
        information[np.ix_(free, free)] = scores_ @ scores_.T
        return information


class Pinned(Approximate):
    """For differences: the first call settles the sites, and each later one starts from those.

    Sites that went on settling from call to call would pass for curvature.
    """

    def __init__(self, base: Approximate) -> None:
        super().__init__(base.engine, base.space)
        self.sites, self.settled = base.sites, False

    def __call__(self, u: Floats) -> tuple[float, Floats]:
        value, gradient, sites = self.evaluate(u, self.sites, self.tolerance(0.0))
        if not self.settled:
            self.sites, self.settled = sites, True
        return value, gradient


class Simulated:
    """GHK's log-likelihood under common random numbers.

    The first estimate settles the number of draws, and later ones keep it.
    """

    def __init__(self, base: Approximate, seed: int, draws: int | None, tilt: bool) -> None:
        require_count("seed", seed, 0)
        self.error = ghk.ERROR if draws is None else np.inf
        if draws is None:
            draws = ghk.FIRST_DRAWS if tilt else plain.DRAWS
        require_count("draws", draws, 4)
        self.base, self.seed, self.draws, self.tilt = base, int(seed), int(draws + draws % 2), tilt
        self.free = np.ones(len(base.space), dtype=bool)

    def estimate(self, theta: Floats) -> LogLikelihood:
        """The value at ``theta``, as the Op gives it."""
        design, engine = self.base.design, self.base.engine
        problem = design.problem(design.values(theta))
        if not engine.simulates:
            value = engine.solve(problem, self.base.sites, 1e-2 * engine.step, False).value
            return LogLikelihood(value, np.nan if design.size else 0.0)
        if self.tilt:
            log_w = self._tilted(
                problem, engine.solve(problem, engine.blank(), ghk.TOLERANCE, False)
            )
        else:
            log_w = plain.plain_weights(problem, self.seed, self.draws)
        self.draws, self.error = len(log_w), np.inf
        return LogLikelihood(*ghk.average(log_w)[:2], log_w)

    def _tilted(self, problem: Problem, solution: Solution, error: float | None = None) -> Floats:
        assert solution.passes is not None
        error = error or self.error
        return ghk.precise_weights(
            problem, solution.sites, solution.passes, self.seed, self.draws, error
        )

    def excess(self, u: Floats) -> tuple[float, float]:
        """How far the tilted estimate lies above EP's value, and its standard error."""
        problem = self.base.problem(u)
        solution = self.base.solve(problem, ghk.TOLERANCE)
        value, se, _ = ghk.average(self._tilted(problem, solution, np.inf))
        return value - solution.value, se

    def __call__(self, u: Floats) -> tuple[float, Floats]:
        design, space = self.base.design, self.base.space
        if self.tilt:
            # The excess is small and smooth, so one-sided differences complete EP's score.
            (value, gradient), excess = self.base(u), self.excess(u)[0]
            steps = 0.01 * np.eye(len(u))[self.free]
            gradient[self.free] += [(self.excess(u + step)[0] - excess) / 0.01 for step in steps]
            return value + excess, gradient
        theta = space.natural(u)
        values = design.values(theta)
        problem = design.problem(values)
        log_w, score = plain.plain_weights_and_score(problem, self.seed, self.draws)
        gradient = space.centre(design.gradient(theta, values, problem, score))
        return ghk.average(log_w)[0], gradient * space.slope(u, theta)
