"""Whether mean scores differ beyond chance, when a model's errors persist for weeks."""

from itertools import combinations
from math import ceil, sqrt

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from dtm_pymc.kernels.jit import Floats

FEWEST_WAVES = 4


class Noise:
    """How far means over some matches are moved by chance.

    In time order, it is read from the slowest cosine waves in the series. Their heights are
    nearly independent copies of the mean's own error, so their mean square gives a t-test
    (Lazarus, Lewis, Stock and Watson, 2018). Otherwise the units are taken as independent.

    Parameters
    ----------
    units
        Each match's time, or its group.
    ordered
        Whether they are times.
    """

    def __init__(self, units: ArrayLike, ordered: bool) -> None:
        _, self.unit, sizes = np.unique(units, return_inverse=True, return_counts=True)
        self.freedom, self.waves = len(sizes) - 1, None
        if ordered:
            self.freedom = min(self.freedom, max(FEWEST_WAVES, ceil(0.6 * sqrt(len(sizes)))))
            self.waves = np.pi * (np.cumsum(sizes) - sizes / 2) / sizes.sum()

    def se(self, values: Floats) -> float:
        """The standard error of the mean of ``values``, one for each match."""
        if not self.freedom:
            return np.nan
        sums = np.bincount(self.unit, values - values.mean()) / len(values)
        if self.waves is None:
            return sqrt(sums @ sums * len(sums) / self.freedom)
        heights = [np.cos(j * self.waves) @ sums for j in range(1, self.freedom + 1)]
        return sqrt(2 * np.mean(np.square(heights)))

    def interval(self, estimate: float, se: float) -> dict[str, float]:
        half = stdtrit(self.freedom, 0.975) * se
        return {"se": se, "lower": estimate - half, "upper": estimate + half}

    def test(self, gaps: Floats) -> dict[str, float]:
        """The mean of paired differences, its 95% interval, and the two-sided p-value of zero."""
        mean, se = gaps.mean(), self.se(gaps)
        with np.errstate(divide="ignore"):
            p_value = 2 * stdtr(self.freedom, -np.abs(mean) / se) if mean else 1.0
        return {"difference": mean, **self.interval(mean, se), "p_value": p_value}


def pairwise(scores: pd.DataFrame, noise: Noise) -> pd.DataFrame:
    """Every pair of the columns, later less earlier, with Holm's adjusted p-values."""
    pairs = [(model, other) for other, model in combinations(scores, 2)]
    table = pd.DataFrame(
        [noise.test((scores[model] - scores[other]).to_numpy()) for model, other in pairs],
        pd.MultiIndex.from_tuples(pairs, names=["model", "other"]),
        ["difference", "se", "lower", "upper", "p_value"],
        dtype=float,
    )
    rising = table["p_value"].sort_values()
    table["p_adjusted"] = (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1)
    return table


def confidence_p_values(pairs: pd.DataFrame, models: pd.Index) -> pd.Series:
    """The level at which each model leaves the confidence set of Hansen, Lunde and Nason (2011).

    While models remain, their equality is tested by the clearest pair among them, with
    Bonferroni's correction, and the worse of that pair leaves.
    """
    p_values, level, left = pd.Series(1.0, models), 0.0, pairs["p_value"].dropna()
    while len(left):
        worse = left.idxmin()[0]
        p_values[worse] = level = max(level, min(1.0, len(left) * left.min()))
        left = left[[worse not in pair for pair in left.index]]
    return p_values
