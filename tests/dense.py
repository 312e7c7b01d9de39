"""Slow dense twins of the kernels, written from the definitions."""

import numpy as np
from scipy.stats import norm

from dtm_pymc.kernels.ghk import uniform
from dtm_pymc.kernels.problem import Problem


def random_problem(seed, rows=12, size=4, exact=True, scale=1.0):
    """Every feature at once: weights, shifts, restarts, own noise, and all kinds of bounds."""
    rng = np.random.default_rng(seed)
    slots = [rng.choice(size, rng.integers(1, 4), replace=False) for _ in range(rows)]
    slot = np.concatenate(slots)
    n = len(slot)
    a = np.where(rng.random(n) < 0.1, 0.0, rng.uniform(0.5, 1, n))
    a[np.unique(slot, return_index=True)[1]] = 0.0
    lower = rng.normal(size=rows) - 0.4
    upper = lower + rng.uniform(0.3, 1.5, rows)
    kind = rng.integers(4 if exact else 3, size=rows)
    upper = np.select([kind == 0, kind == 3], [np.inf, lower], upper)
    return Problem(
        start=np.cumsum([0, *map(len, slots)]),
        slot=slot,
        lower=np.where(kind == 1, -np.inf, lower),
        upper=upper,
        noise=rng.uniform(0.5, 1.5, rows),
        weight=rng.choice([-1, 1], n) * rng.uniform(0.5, 1.2, n),
        a=a,
        b=rng.normal(0, 0.2, n),
        q=scale**2 * rng.uniform(0.05, 0.4, n),
    )


def signal_moments(problem):
    """The prior mean and covariance of every row's signal."""
    n = len(problem.slot)
    moves, last = np.eye(n), {}
    for j, slot in enumerate(problem.slot):
        if slot in last:
            moves[j, last[slot]] = -problem.a[j]
        last[slot] = j
    read = np.zeros((len(problem.lower), n))
    read[np.repeat(np.arange(len(read)), np.diff(problem.start)), np.arange(n)] = problem.weight
    loading = read @ np.linalg.inv(moves)
    return loading @ problem.b, loading * problem.q @ loading.T


def cholesky_ghk(mean, covariance, lower, upper, seed, draws):
    """The textbook GHK's log weights."""
    root = np.linalg.cholesky(covariance)
    standard, log_w = np.zeros((len(mean), draws)), np.zeros(draws)
    for k in range(len(mean)):
        centre = mean[k] + root[k, :k] @ standard[:k]
        lo, hi = (lower[k] - centre) / root[k, k], (upper[k] - centre) / root[k, k]
        if lower[k] == upper[k]:
            standard[k] = lo
            log_w += norm.logpdf(lo) - np.log(root[k, k])
        else:
            u = np.array([uniform(seed, k, n) for n in range(draws)])
            standard[k] = norm.ppf((1 - u) * norm.cdf(lo) + u * norm.cdf(hi))
            log_w += np.log(norm.cdf(hi) - norm.cdf(lo))
    return log_w


def numerical_score(function, problem, step=1e-5):
    """Central differences in every real field. The bounds of an exact row move together."""
    exact, score = problem.lower == problem.upper, {}
    for name in Problem._fields[2:]:
        values = getattr(problem, name)
        score[name] = np.zeros(len(values))
        for i in np.flatnonzero(np.isfinite(values) & ((values != 0) | (name != "a"))):
            tied = name in ("lower", "upper") and exact[i]
            ends = []
            for sign in (1, -1):
                moved = values.copy()
                moved[i] += sign * step
                changes = {"lower": problem.lower.copy(), "upper": problem.upper.copy()}
                changes[name] = moved
                if tied:
                    changes["lower"][i] = changes["upper"][i] = moved[i]
                ends.append(function(problem._replace(**changes)))
            score[name][i] = (ends[0] - ends[1]) / (2 * step) / (2 if tied else 1)
    return score
