"""Tests of stationarity on plain arrays, each shaped (series, draws)."""

from math import ceil, floor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, kv

type Array = NDArray[np.float64]

FEWEST_DRAWS = 50  # Geweke's first window then has six.
_PLAIN_DRIFT = 1e-6


class HeidelbergerWelch(NamedTuple):
    """The outcome of `heidelberger_welch`: numbers for one chain, arrays or Datasets for many.

    Attributes
    ----------
    stationary
        Whether the chain passed, after discarding at most 40% of it. False if it was not tested.
    start
        The number of draws discarded; NaN unless it passed.
    p_value
        Of the Cramer-von Mises test on the last stretch tried; NaN if it was not tested.
    halfwidth_passed
        Whether the half-width is within the asked fraction of the mean.
    mean, halfwidth
        The mean of the draws kept, and half its 95% interval; NaN unless it passed.
    note
        Why the chain was not tested: "constant", "too short" or "not finite". Otherwise empty.
    """

    stationary: Any
    start: Any
    p_value: Any
    halfwidth_passed: Any
    mean: Any
    halfwidth: Any
    note: Any


def obstacles(x: Array) -> NDArray[np.str_]:
    """Why each series cannot be tested, or an empty string."""
    reasons = {
        "not finite": ~np.isfinite(x).all(axis=1),
        "too short": np.full(len(x), x.shape[1] < FEWEST_DRAWS),
        "constant": (x == x[:, :1]).all(axis=1),
    }
    return np.select(list(reasons.values()), list(reasons), "")


def spectrum0(x: Array) -> tuple[Array, NDArray[np.int_]]:
    """The spectral density at zero, which is n times the variance of the mean, and the AR order.

    Autoregressions of rising order are fitted by the Durbin-Levinson recursion. The one with the
    least AIC gives ``innovation variance / (1 - sum of coefficients)^2``.
    """
    count, n = x.shape
    x = x - x.mean(axis=1, keepdims=True)
    orders = np.arange(min(n - 2, floor(10 * np.log10(n))) + 1)
    covariance = np.stack([np.vecdot(x[:, lag:], x[:, : n - lag]) for lag in orders], axis=1) / n
    scale = covariance[:, 0]
    rho = covariance / np.where(scale > 0, scale, 1)[:, None]

    phi = np.zeros((count, 0))
    innovation, gain = np.ones((2, len(orders), count))
    for p in orders[1:]:
        partial = (rho[:, p] - np.vecdot(phi, rho[:, p - 1 : 0 : -1])) / innovation[p - 1]
        phi = np.column_stack([phi - partial[:, None] * phi[:, ::-1], partial])
        innovation[p] = innovation[p - 1] * (1 - partial**2)
        gain[p] = 1 - phi.sum(axis=1)

    order = np.argmin(n * np.log(innovation) + 2 * orders[:, None], axis=0)
    density = (innovation / gain**2)[order, np.arange(count)]
    return scale * density * n / (n - order - 1), order


def geweke_windows(x: Array, first: float = 0.1, last: float = 0.5) -> tuple[Array, Array]:
    """The start and the end of each series, both rounded outwards to whole draws."""
    n = x.shape[-1]
    return x[..., : ceil(1 + first * (n - 1))], x[..., floor(n - last * (n - 1)) - 1 :]


def geweke_z(x: Array, first: float = 0.1, last: float = 0.5) -> Array:
    """The difference between the two windows' means, in standard errors; NaN if untestable."""
    z, testable = np.full(len(x), np.nan), obstacles(x) == ""
    if testable.any():
        early, late = geweke_windows(x[testable], first, last)
        variance = sum(spectrum0(window)[0] / window.shape[1] for window in (early, late))
        with np.errstate(divide="ignore", invalid="ignore"):  # Both windows may be flat.
            z[testable] = (early.mean(axis=1) - late.mean(axis=1)) / np.sqrt(variance)
    return z


def bridge_area(x: Array) -> Array:
    """The Cramer-von Mises statistic of the partial sums, times the spectral density at zero."""
    bridge = np.cumsum(x - x.mean(axis=-1, keepdims=True), axis=-1)
    return np.vecdot(bridge, bridge) / x.shape[-1] ** 2


def cramer_von_mises_tail(statistic: Array) -> Array:
    """The chance that a squared Brownian bridge has a larger integral (Anderson and Darling).

    The series needs more terms as the statistic grows. Beyond 8 the chance is below rounding
    error, and up to there sixteen terms are exact.
    """
    q, k = np.clip(statistic, 1e-3, 8)[..., None], np.arange(16)
    u = (4 * k + 1) ** 2 / (16 * q)
    terms = np.exp(gammaln(k + 0.5) - gammaln(k + 1) - u) * np.sqrt((4 * k + 1) / q) * kv(0.25, u)
    return np.clip(1 - terms.sum(axis=-1) / np.pi**1.5, 0, 1)


def second_half(x: Array) -> Array:
    """The part of each series that is trusted to give its spectral density."""
    return x[..., ceil(x.shape[-1] / 2) - 1 :]


def stationarity(x: Array, alpha: float = 0.05, accuracy: float = 0.1) -> HeidelbergerWelch:
    """Discard each series by tenths until the rest passes, then measure its mean."""
    note, n = obstacles(x), x.shape[1]
    start, p_value, mean, halfwidth = np.full((4, len(x)), np.nan)
    if (rows := np.flatnonzero(note == "")).size:
        late = second_half(x[rows])
        densities = np.stack([spectrum0(late)[0], spectrum0(_detrended(late))[0]])
        for discard in (ceil(tenths * n / 10) for tenths in range(5)):
            p_value[rows] = _p_value(x[rows, discard:], densities)
            passed = p_value[rows] > alpha
            done, kept = rows[passed], x[rows[passed], discard:]
            start[done], mean[done] = discard, kept.mean(axis=1)
            halfwidth[done] = 1.96 * np.sqrt(spectrum0(kept)[0] / (n - discard))
            rows, densities = rows[~passed], densities[:, ~passed]
    precise = halfwidth <= accuracy * np.abs(mean)
    return HeidelbergerWelch(~np.isnan(start), start, p_value, precise, mean, halfwidth, note)


def _p_value(x: Array, densities: Array) -> Array:
    """The test's p-value, from the densities of the second half as it is and less its trend.

    A steep drift inflates the first enough to hide itself. The second overrules it only when
    the evidence is beyond doubt, so that other chains get the textbook p-value.
    """
    area = bridge_area(x)
    statistics = np.divide(
        area, densities, out=np.full_like(densities, np.inf), where=densities > 0
    )
    textbook, detrended = cramer_von_mises_tail(statistics)
    return np.where(detrended < _PLAIN_DRIFT, np.minimum(textbook, detrended), textbook)


def _detrended(x: Array) -> Array:
    t = np.linspace(-1, 1, x.shape[1])
    return x - np.outer(x @ t / (t @ t), t)
