"""Goal tables that best explain expected counts, given that a higher state is better.

Tables and counts are shaped (venue, attack, defence, goals), for the home and the away side.
"""

from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import gammainc, gammaln

from dtm_pymc.kernels.jit import Floats

FLOOR = 1e-9  # No score is impossible.


def free_tables(counts: Floats, current: Floats) -> Floats:
    """Any tables whose every tail probability rises with attack and falls with defence."""
    return np.stack([_free_table(*pair) for pair in zip(counts, current, strict=True)])


def poisson_tables(counts: Floats, current: Floats) -> Floats:
    """Poisson tables whose log rate is linear in the states, with an intercept for each venue."""
    design, cap = _design(counts.shape[1]), counts.shape[-1] - 1
    shares = counts / counts.sum()

    def loss(x: Floats) -> tuple[float, Floats]:
        rate = np.exp(design @ x)
        table = capped_poisson(rate, cap)
        slope = np.arange(cap + 1) - rate[..., None]
        slope[..., cap] = rate * table[..., cap - 1] / table[..., cap]
        return -np.sum(shares * np.log(table)), -np.tensordot((shares * slope).sum(-1), design, 3)

    log_rate = np.log(-np.log(current[..., 0]))
    start = np.linalg.lstsq(design.reshape(-1, 4), log_rate.ravel())[0]
    bounds = [(-5, 3), (-5, 3), (0, 2), (0, 2)]
    x = minimize(loss, start, jac=True, bounds=bounds, method="SLSQP", tol=1e-12).x
    return capped_poisson(np.exp(design @ x), cap)


SHAPES = {"free": free_tables, "poisson": poisson_tables}


def capped_poisson(rate: Floats, cap: int) -> Floats:
    """Poisson probabilities on a new last axis, which ends with that of ``cap`` or more."""
    goals, rate = np.arange(cap), rate[..., None]
    below = np.exp(goals * np.log(rate) - rate - gammaln(goals + 1))
    return np.concatenate([below, gammainc(cap, rate)], axis=-1)


def _free_table(counts: Floats, current: Floats) -> Floats:
    """Maximise a concave function under linear constraints, from the feasible ``current``."""
    shift, order = _constraints(*counts.shape[1:])
    n, p = counts.ravel(), current.ravel()
    # SLSQP's first guess at the Hessian is the identity. In coordinates where that is true it
    # needs a handful of iterations instead of a hundred.
    curvature = (counts.sum(axis=-1, keepdims=True) / current).ravel()
    root = cholesky(shift.T * curvature @ shift, lower=True)
    basis = solve_triangular(root, shift.T, lower=True).T

    def loss(z: Floats) -> tuple[float, Floats]:
        q = np.maximum(p + basis @ z, FLOOR)
        return -n @ np.log(q / p), -(n / q) @ basis

    # No probability may fall to under a tenth in one step, which keeps the search off log 0.
    slack = np.concatenate([order @ p, np.maximum(0, p - np.maximum(p / 10, FLOOR))])
    normals = np.vstack([order @ basis, basis])
    limits: Any = {"type": "ineq", "fun": lambda z: slack + normals @ z, "jac": lambda z: normals}
    start = np.zeros(basis.shape[1])
    best = minimize(loss, start, jac=True, constraints=limits, method="SLSQP", tol=1e-4)
    # EM only needs a step that is no worse, so a failed search costs one iteration.
    return (p + basis @ best.x).reshape(current.shape) if best.success else current


@cache
def _constraints(states: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """For a flattened table: the changes that keep its sums, and the rows that must be >= 0."""
    same, rise = np.eye(states), np.diff(np.eye(states), axis=0)
    tails = np.triu(np.ones((columns, columns)))[1:]
    shift = np.kron(np.eye(states**2), np.diff(np.eye(columns), axis=0).T)
    return shift, np.kron(np.vstack([np.kron(rise, same), np.kron(same, -rise)]), tails)


@cache
def _design(states: int) -> Floats:
    """Home, away, attack and defence terms of the log rate, shaped (venue, state, state, 4)."""
    level = np.linspace(-1, 1, states)
    home, attack, defence = np.meshgrid([1.0, 0.0], level, level, indexing="ij")
    return np.stack([home, 1 - home, attack, -defence], axis=-1)
