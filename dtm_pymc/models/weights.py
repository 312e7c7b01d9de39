"""How far importance weights can be trusted."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

_FEWEST = 25  # The tail is the largest fifth of the weights, and a fit to it needs five.


def effective_size(log_weights: ArrayLike) -> float:
    """Kish's effective number of draws, ``sum(w)^2 / sum(w^2)``."""
    return float(1 / np.sum(softmax(np.ravel(log_weights)) ** 2))


def pareto_k(log_weights: ArrayLike) -> float:
    """The shape of the weights' upper tail. Above 0.7, averages over them are unreliable.

    NaN means that there is no tail to fit: there are under 25 weights, the largest are tied, or
    none is twice the mean. The shape ignores scale, so it would otherwise raise alarms about
    weights that differ in the third decimal.
    """
    weights = softmax(np.ravel(log_weights))
    if weights.size < _FEWEST or weights.max() < 2 / weights.size:
        return np.nan
    if np.count_nonzero(weights == weights.max()) >= 5:
        return np.nan
    from arviz_stats.base import array_stats

    with np.errstate(all="ignore"):
        k = float(array_stats.pareto_khat(weights, chain_axis=None, r_eff=1, tail="right"))
    # The fit fails when most of the tail has underflowed, which is as heavy as a tail can be.
    return np.inf if np.isnan(k) and np.median(weights) == 0 else k
