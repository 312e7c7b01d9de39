"""Without a latent state the rows are independent, and their likelihood is a closed form."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import expit, log_expit

from dtm_pymc.kernels.jit import Floats
from dtm_pymc.kernels.normal import observe_each
from dtm_pymc.kernels.problem import Problem, Sites, zero_score
from dtm_pymc.models.thurstone.engines.base import Engine, Solution
from dtm_pymc.models.thurstone.engines.joint import Smoother


class Independent(Engine):
    """Normal errors. Sites are flat, since only a fixture with an unrated team reads a path."""

    name = "ghk"  # which is exact here, without any simulation
    counts = True

    def rows(self, lower: Floats, upper: Floats, noise: Floats) -> Floats:
        """Each row's log probability, and its slopes in the bounds and the noise's variance."""
        value, slope, curvature, *bounds = observe_each(lower, upper, np.zeros(len(noise)), noise)
        return np.array([value, *bounds, 0.5 * (slope * slope - curvature)])

    def blank(self) -> Sites:
        return Sites(np.zeros(self.design.length), np.zeros(self.design.length))

    def solve(self, problem: Problem, start: Sites, tolerance: float, scored: bool) -> Solution:
        score = zero_score(problem)
        value, score.lower[:], score.upper[:], score.noise[:] = (
            self.rows(problem.lower, problem.upper, problem.noise) * self.design.count
        )
        return Solution(float(value.sum()), score, start)

    def gaussian(self, problem: Problem, sites: Sites) -> Smoother:
        return Smoother(problem, sites)

    def filter(self, problem: Problem, sites: Sites) -> tuple[Floats, Floats]:
        passes = self.gaussian(problem, self.blank()).passes
        return passes.f, passes.s

    def information(self, values: Floats, jacobian: csr_array) -> Floats:
        """Minus the Hessian in the parameters, on which the values depend through ``jacobian``."""
        design, plan, step = self.design, self.design.plan, 1e-6
        problem, shift = design.problem(values), design.offsets() @ jacobian
        exact, sd = problem.lower == problem.upper, values[plan.noise]

        def slopes(move: Floats) -> Floats:
            """In a shift of z, the upper cut point alone, and the noise's sd."""
            upper = problem.upper - move[0] + move[1] * ~exact
            _, low, high, noise = self.rows(problem.lower - move[0], upper, (sd + move[2]) ** 2)
            return np.array([-low - high, high * ~exact, 2 * (sd + move[2]) * noise])

        moves = [
            shift - jacobian[plan.lower_cut],
            jacobian[plan.upper_cut] - jacobian[plan.lower_cut],
            jacobian[plan.noise],
        ]
        here, total = slopes(np.zeros(3)), 0.0
        for axis, move in zip(np.eye(3), moves, strict=True):
            if move.nnz:
                bends = (here - slopes(step * axis)) * design.count / step
                pairs = zip(bends, moves, strict=True)
                total += move.T @ sum(diags_array(bend) @ other for bend, other in pairs)
        return csr_array(total).toarray()


class Logistic(Independent):
    """Logistic errors, as in the Bradley-Terry model."""

    name = "logit"

    def rows(self, lower: Floats, upper: Floats, noise: Floats) -> Floats:
        sd = np.sqrt(noise)
        low, high = lower / sd, upper / sd
        gap = -np.expm1(low - high)
        at_low, at_high = -expit(low) - (1 - gap) / gap, expit(-high) + (1 - gap) / gap
        by_scale = at_low * np.nan_to_num(low, neginf=0) + at_high * np.nan_to_num(high, posinf=0)
        value = log_expit(high) + log_expit(-low) + np.log(gap)
        return np.array([value, at_low / sd, at_high / sd, -by_scale / (2 * noise)])
