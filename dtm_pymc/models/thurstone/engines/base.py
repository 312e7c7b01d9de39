"""What every way of solving a `Problem` offers."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from scipy.sparse import sparray

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.joint import Passes
from dtm_pymc.kernels.problem import Problem, Score, Sites
from dtm_pymc.models.thurstone.design.design import Design


class Solution(NamedTuple):
    """EP at convergence."""

    value: float
    score: Score
    sites: Sites
    passes: Passes | None = None  # where GHK can go on from them


class Gaussian(Protocol):
    """The signals' distribution when sites stand in for the observations."""

    def moments(self, rows: Ints) -> tuple[Floats, Floats]:
        """Some rows' means and variances."""

    def spread(self, sums: sparray) -> Floats:
        """The covariance of sums of rows that read different teams.

        If teams are independent, it is just the variances.
        """

    def draws(self, count: int, rng: np.random.Generator, nu: Floats | None = None) -> Floats:
        """Shaped (count, rows). ``nu`` gives each draw sites of its own."""

    def states(self, terms: Ints, wanted: Ints, count: int, rng: np.random.Generator) -> Floats:
        """Draws of what the ``wanted`` among probes' ``terms`` read, shaped (wanted, count)."""

    def left_out(self, edges: Ints) -> tuple[Floats, Floats]:
        """As `kernels.groups.leave_out`."""


class Engine(ABC):
    """A way to solve the problems of one design."""

    name: ClassVar[str]
    simulates: ClassVar[bool] = False  # whether GHK has the last word
    counts: ClassVar[bool] = False  # whether a row may stand for many equal ones
    separates: ClassVar[bool] = False  # whether it takes paths as independent
    note: ClassVar[str] = ""  # for the reader of a fit
    step: ClassVar[float] = 1e-3  # for differences of the score
    precision: ClassVar[float] = 0.003  # how near the maximum to get, in standard errors

    def __init__(self, design: Design) -> None:
        self.design = design

    def places(self, rows: Ints) -> Ints:
        """Where the sites of some rows are."""
        return rows

    @cached_property
    def _observed(self) -> Ints:
        """Where the first batch's sites are."""
        return self.places(self.design.places[0])

    @cached_property
    def _blank(self) -> Floats:
        tau = np.zeros(len(self.places(np.arange(self.design.length))))
        for batch, rows in zip(self.design.batches, self.design.places, strict=True):
            if batch.seen:
                tau[self.places(rows)] = np.nan
        return tau

    def blank(self) -> Sites:
        """Sites that are yet to be made for the observations, and flat for the probes."""
        return Sites(self._blank.copy(), np.zeros(len(self._blank)))

    def kept(self, sites: Sites) -> Sites:
        """The first batch's sites in the order of its rows, which no probe disturbs."""
        return Sites(sites.tau[self._observed], sites.nu.take(self._observed, -1))

    def placed(self, kept: Sites) -> Sites:
        """The inverse of `kept`. The history may have grown since."""
        tau, places = self.blank().tau, self._observed[: len(kept.tau)]
        nu = np.zeros((*kept.nu.shape[:-1], len(tau)))
        tau[places], nu.T[places] = kept.tau[: len(places)], kept.nu.T[: len(places)]
        return Sites(tau, nu)

    @abstractmethod
    def solve(self, problem: Problem, start: Sites, tolerance: float, scored: bool) -> Solution:
        """Run EP from ``start``, which is not changed. The score is whole only if ``scored``."""

    @abstractmethod
    def filter(self, problem: Problem, sites: Sites) -> tuple[Floats, Floats]:
        """Each signal's mean and variance given the earlier rows."""

    @abstractmethod
    def gaussian(self, problem: Problem, sites: Sites) -> Gaussian:
        """The signals given all of ``sites``."""


def normal_draws(mean: Floats, covariance: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Multivariate normal draws that allow for a singular covariance."""
    if not len(mean):
        return np.zeros((count, 0))
    return rng.multivariate_normal(mean, covariance, count, method="eigh", check_valid="ignore")


def isolate(
    problem: Problem, sites: Sites, terms: Ints, wanted: Ints
) -> tuple[Problem, Sites, Ints]:
    """With a row of weight 1 for each of some probes' ``terms``; and the ``wanted`` rows."""
    rows, weight = len(problem.lower), problem.weight.copy()
    start = np.r_[problem.start[:-1], terms]
    order = np.argsort(start, kind="stable")
    place, blank, longer = np.argsort(order), np.ones(len(start)), np.zeros((2, len(start)))
    weight[terms], longer[:, place[:rows]] = 1.0, sites
    start = np.append(start[order], len(weight))
    found = Problem(start, problem.slot, blank, blank, blank, weight, *problem[6:])
    return found, Sites(*longer), place[rows + np.searchsorted(terms, wanted)]


def copied(sites: Sites) -> Sites:
    return Sites(sites.tau.copy(), sites.nu.copy())
