"""How much better forecasts would have scored if corrected with hindsight.

``p`` holds probabilities and ``happened`` ones and zeros, both shaped (match, outcome).
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression, minimize
from scipy.special import log_softmax, xlogy

from dtm_pymc.kernels.jit import Floats

_SUREST = 1e-9  # the least probability that the logistic correction takes at its word


class Logistic(NamedTuple):
    """The best forecasts of the form ``exp(intercept[outcome]) * p ** slope``, normalised."""

    slope: float  # NaN where the forecasts never vary, or separate the outcomes perfectly
    influence: Floats  # by match; the slope's error is its mean
    log_loss: float


def logistic(p: Floats, happened: Floats) -> Logistic:
    seen = happened.any(axis=0)
    logs, y = np.log(np.maximum(p[:, seen], _SUREST)), happened[:, seen]
    logs = logs - logs.mean(axis=1, keepdims=True)
    logs -= logs.mean(axis=0)
    if (spread := logs.std()) < 1e-9:
        return Logistic(np.nan, np.zeros(len(y)), _entropy(y))
    intercepts = np.broadcast_to(np.eye(y.shape[1])[1:, None], (y.shape[1] - 1, *y.shape))
    x = np.stack([logs / spread, *intercepts], axis=-1)

    def terms(beta: Floats) -> tuple[float, Floats, Floats]:
        """The log loss, each match's gradient of it, and its Hessian."""
        log_q = log_softmax(x @ beta, axis=1)
        q = np.exp(log_q)[..., None]
        centred = x - (q * x).sum(axis=1, keepdims=True)
        hessian = np.tensordot(q * centred, centred, ((0, 1), (0, 1))) / len(y)
        return -(y * log_q).sum() / len(y), -(y[..., None] * centred).sum(axis=1), hessian

    def objective(beta: Floats) -> tuple[float, Floats]:
        loss, gradients, _ = terms(beta)
        return loss, gradients.mean(axis=0)

    beta = minimize(objective, np.zeros(x.shape[-1]), jac=True, options={"gtol": 1e-8}).x
    loss, gradients, hessian = terms(beta)
    if np.linalg.eigvalsh(hessian)[0] < 1e-6:
        return Logistic(np.nan, np.zeros(len(y)), loss)
    return Logistic(beta[0] / spread, -gradients @ np.linalg.inv(hessian)[0] / spread, loss)


def corrected_scores(p: Floats, happened: Floats, score: str) -> tuple[float, float]:
    """The mean score of the corrected forecasts, and that of the outcomes' overall shares.

    The two quadratic scores are sums over events. Each event's forecasts are corrected by isotonic
    regression, which needs no bins (Dimitriadis, Gneiting and Jordan, 2021).
    """
    if score == "log_loss":
        return logistic(p, happened).log_loss, _entropy(happened)
    weight = 1.0
    if score == "rps":
        weight, p, happened = 0.5, p[:, [0, 2]], happened[:, [0, 2]]
    errors = [_isotonic_error(*event) for event in zip(p.T, happened.T, strict=True)]
    return weight * sum(errors), weight * happened.var(axis=0).sum()


def _isotonic_error(p: Floats, happened: Floats) -> float:
    _, level, counts = np.unique(p.round(12), return_inverse=True, return_counts=True)
    fitted = isotonic_regression(np.bincount(level, happened) / counts, weights=counts).x
    return float(np.mean((fitted[level] - happened) ** 2))


def _entropy(happened: Floats) -> float:
    shares = happened.mean(axis=0)
    return -xlogy(shares, shares).sum()
