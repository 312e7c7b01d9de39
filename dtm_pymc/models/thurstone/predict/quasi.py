"""Quasi-variances (Firth and de Menezes, 2004)."""

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints


def _contrast_variances(covariance: Floats) -> Floats:
    variance = np.diag(covariance)
    return variance[:, None] + variance - 2 * covariance


def quasi_variances(covariance: Floats) -> Floats:
    """The ``q`` for which ``q[i] + q[j]`` best matches the variance of ``i - j``, in logs."""
    target, pairs = _contrast_variances(covariance), ~np.eye(len(covariance), dtype=bool)
    if len(target) < 3 or not (target[pairs] > 0).all():
        return np.full(len(target), target.max() / 2)
    np.fill_diagonal(target, 1)
    q = np.where(pairs, target, np.inf).min(axis=1) / 2
    for _ in range(50):  # Gauss-Newton, in steps that keep every sum positive
        slope = pairs / (q[:, None] + q + ~pairs)
        residual = np.log(target * slope + ~pairs)
        normal = slope**2 + np.diag((slope**2).sum(axis=1))
        step = np.linalg.solve(normal, (slope * residual).sum(axis=1))
        change = (step[:, None] + step) * slope
        q += step / max(1.0, -2 * change.min())
        if np.abs(change).max() < 1e-8:
            break
    # The best fit can be negative, which no standard error can show.
    return np.where(q > 0, q, np.where(pairs, target, np.inf).min(axis=1) / 10)


def nested_variances(covariance: Floats, group: Ints) -> Floats:
    """Quasi-variances within each group, plus that of the group's own level among the others.

    No single set can be right both within groups and across them. These are right across them.
    """
    members = group == np.unique(group)[:, None]
    if len(members) == 1:
        return quasi_variances(covariance)
    q, means = np.zeros(len(group)), members / members.sum(axis=1, keepdims=True)
    for own in members:
        q[own] = quasi_variances(covariance[np.ix_(own, own)])
    levels = quasi_variances(means @ covariance @ means.T) - means**2 @ q
    return q + np.maximum(levels, 0) @ members


def worst_errors(covariance: Floats, q: Floats) -> dict[str, tuple[float, float]]:
    """The range of relative errors in standard errors that are built from quasi-variances."""
    pairs = np.triu_indices(len(covariance), 1)
    if not q.any():  # the abilities are known, and so the errors are exact
        return dict.fromkeys(["differences", "all contrasts"], (0.0, 0.0))
    simple = (q[:, None] + q)[pairs] / _contrast_variances(covariance)[pairs]
    contrasts = np.diff(np.eye(len(q)), axis=0)
    ratio = np.linalg.solve(contrasts @ covariance @ contrasts.T, contrasts * q @ contrasts.T)
    ratios = {"differences": simple, "all contrasts": np.linalg.eigvals(ratio).real}
    return {name: (r.min() ** 0.5 - 1, r.max() ** 0.5 - 1) for name, r in ratios.items()}
