"""Elo's pass through a history."""

from math import erf, sqrt

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, kernel


@kernel
def expected_points(gap: float, draw: float) -> float:
    """``P(win) + P(draw) / 2`` when the performance is ``N(gap, 1)``."""
    return 0.5 + (erf((gap - draw) / sqrt(2)) + erf((gap + draw) / sqrt(2))) / 4


@kernel
def rate(
    start: Floats, sides: Ints, time: Floats, points: Floats, edge: Floats, k: float, draw: float
) -> tuple[Floats, Floats]:
    """Move the ratings ``start`` through matches in time order.

    ``sides`` holds the home and away team of each match, ``points`` the home side's 1, 1/2 or 0
    (NaN for a fixture) and ``edge`` its home advantage. All the matches of one time are judged by
    the ratings before it, so none sees another's result and their order does not matter.

    Returns each match's gap beforehand, and its two teams' ratings at the end of its time.
    """
    ratings, m = start.copy(), len(time)
    gap, after = np.empty(m), np.empty((m, 2))
    first = 0
    while first < m:
        last = first
        while last < m and time[last] == time[first]:
            gap[last] = ratings[sides[last, 0]] - ratings[sides[last, 1]] + edge[last]
            last += 1
        for i in range(first, last):
            if not np.isnan(points[i]):
                change = k * (points[i] - expected_points(gap[i], draw))
                ratings[sides[i, 0]] += change
                ratings[sides[i, 1]] -= change
        for i in range(first, last):
            after[i, 0], after[i, 1] = ratings[sides[i, 0]], ratings[sides[i, 1]]
        first = last
    return gap, after
