"""Elo's pass through a history, with any number of players a side."""

from math import erf, sqrt
from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, kernel


class Terms(NamedTuple):
    """Who plays: match i has the terms from ``start[i]`` up to ``start[i + 1]``."""

    start: Ints
    team: Ints
    weight: Floats  # a player's share, negative on the away side


@kernel
def rate(
    before: Floats, terms: Terms, time: Floats, points: Floats, edge: Floats, k: float, draw: float
) -> tuple[Floats, Floats]:
    """Move the ratings ``before`` through matches in time order.

    ``points`` holds the home side's 1, 1/2 or 0 (NaN for a fixture) and ``edge`` its home
    advantage. All the matches of one time are judged by the ratings before it, so none sees
    another's result and their order does not matter.

    Returns each match's gap beforehand, and each term's rating at the end of its time.
    """
    start, team, weight = terms
    ratings, m = before.copy(), len(time)
    gap, after = edge.copy(), np.empty(len(team))
    first = 0
    while first < m:
        last = first
        while last < m and time[last] == time[first]:
            for j in range(start[last], start[last + 1]):
                gap[last] += weight[j] * ratings[team[j]]
            last += 1
        for i in range(first, last):
            if not np.isnan(points[i]):
                lead = erf((gap[i] - draw) / sqrt(2)) + erf((gap[i] + draw) / sqrt(2))
                surprise = points[i] - (0.5 + lead / 4)  # less P(win) + P(draw) / 2
                for j in range(start[i], start[i + 1]):
                    ratings[team[j]] += k * weight[j] * surprise
        for j in range(start[first], start[last]):
            after[j] = ratings[team[j]]
        first = last
    return gap, after
