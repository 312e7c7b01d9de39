"""A declaration as the rest of the package reads it. Integers are positions among its values."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.declaration.outcomes import Outcome

ZERO, ONE = np.array(0), np.array(1)  # every vector of values begins with these two


class Mapping(Protocol):
    """From the parameters to the values, and back for a gradient."""

    jacobian: csr_array | None  # if it is constant

    def values(self, theta: Floats) -> Floats: ...

    def pull_back(self, theta: Floats, gradient: Floats) -> Floats: ...


class Process(NamedTuple):
    """Independent Ornstein-Uhlenbeck paths: one for each team, each of ``labels``, or both.

    The positions broadcast to (2, matches).
    """

    name: str
    scope: str  # "team", "match", or whatever else has a path
    codes: Ints | None  # each match's place among the labels
    labels: list[str]
    law: tuple[Ints, ...]  # sigma, gamma, the correlation across a break, and the mean
    entry: tuple[Ints, ...] | None  # the law of a newcomer's first ability


class Effect(NamedTuple):
    """A part of each team's ability that the parameters fix."""

    name: str
    positions: Ints  # by team, or by side and match


class Reading(NamedTuple):
    source: int  # a process
    side: int
    weight: Ints
    factor: Any


class Predictor(NamedTuple):
    """The expected ``z`` of one row of every match."""

    offset: Ints
    readings: list[Reading]


class Observation(NamedTuple):
    """One call of ``observe``. The first is the result."""

    name: str
    outcome: Outcome
    predictors: list[Predictor]  # one for each row; of two rows, also their sum
    noise: Ints
    cuts: Ints  # (cuts, matches), or (cuts, 1)


class View(NamedTuple):
    """Something to ask about a team: an offset by match, and a weight for some sources."""

    weights: dict[int, float]
    offset: Ints = ZERO


def at(positions: Ints, size: int, match: Ints, side: Any = 0) -> Ints:
    """Positions that broadcast to (2, size), at some sides of some matches."""
    if not positions.ndim:
        return np.full(len(match), positions)
    return np.broadcast_to(positions, (2, size))[side, match]
