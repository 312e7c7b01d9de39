"""A scalar chain for each path. Sites belong to terms, and a sweep is linear in their number."""

from functools import cached_property

import numpy as np
from scipy.sparse import sparray

from dtm_pymc.kernels import factorised
from dtm_pymc.kernels.anderson import Anderson
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, Score, Sites
from dtm_pymc.models.thurstone.engines.base import Engine, Solution, copied
from dtm_pymc.models.thurstone.engines.chains import Chains, Cut
from dtm_pymc.models.thurstone.engines.joint import Smoother

MAX_SWEEPS = 1000


class Factorised(Engine):
    """EP that takes the paths as independent."""

    name = "factorised"
    note = (
        "Fitted by expectation propagation factorised by competitor, which approximates the "
        "likelihood instead of simulating it."
    )
    separates = True
    step = 1e-2
    precision = 0.02  # the approximation itself moves estimates by more

    def places(self, rows: Ints) -> Ints:
        return self.design.terms_of(rows)

    @cached_property
    def _cut(self) -> Cut:
        return Cut(self.design, self.design.slot)

    @cached_property
    def _messages(self) -> factorised.Messages:
        return factorised.Messages(*np.zeros((4, len(self.design.slot))))

    @cached_property
    def _score(self) -> Score:
        """Like the messages, it is overwritten by the next solution."""
        return Score(*np.empty((3, self.design.length)), *np.empty((4, len(self.design.slot))))

    def _first_pass(self, problem: Problem, start: Sites) -> tuple[Sites, factorised.Messages]:
        sites, messages = copied(start), self._messages
        if np.isnan(sites.tau).any():  # then these are made from the earlier rows alone
            messages.tau[:] = messages.nu[:] = 0.0
        factorised.sweep(problem, sites, messages, 1, False)
        return sites, messages

    def solve(self, problem: Problem, start: Sites, tolerance: float, scored: bool) -> Solution:
        sites, messages = self._first_pass(problem, start)
        anderson, previous, step = None, np.inf, -1
        for _ in range(2 * MAX_SWEEPS):
            change, step = factorised.sweep(problem, sites, messages, step, True), -step
            if not change > tolerance:
                break
            if step < 0 and anderson:
                anderson.extrapolate()
            elif step < 0 and change > 0.3 * previous:  # until then, it costs more than it saves
                anderson = Anderson(sites.nu, messages.x)
            previous = change
        factorised.sweep(problem, sites, messages, step, False)
        return Solution(
            factorised.evidence(problem, sites, messages, self._score), self._score, sites
        )

    def filter(self, problem: Problem, sites: Sites) -> tuple[Floats, Floats]:
        return factorised.predictive(problem, self._first_pass(problem, sites)[1])

    def gaussian(self, problem: Problem, sites: Sites) -> Chains:
        return ScalarChains(self, problem, sites)


class ScalarChains(Chains):
    """Sites are on the coordinates themselves. Two sweeps give the moments, which is all that a
    ranking needs, so the terms are sorted into chains only for other questions."""

    def __init__(self, engine: Factorised, problem: Problem, sites: Sites) -> None:
        self.engine, self.problem, self.sites = engine, problem, sites

    @cached_property
    def cut(self) -> Cut:  # type: ignore[override]
        return self.engine._cut

    @cached_property
    def weight(self) -> Floats:  # type: ignore[override]
        return self.problem.weight[self.cut.order]

    @cached_property
    def smoother(self) -> Smoother:  # type: ignore[override]
        chain = self.cut.problem(self.problem, np.ones(len(self.cut.order)))
        return Smoother(chain, Sites(*(x[self.cut.order] for x in self.sites)))

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        return factorised.smoothed(self.problem, self.sites, self.engine._messages)

    def moments(self, rows: Ints) -> tuple[Floats, Floats]:
        return self._moments[0][rows], self._moments[1][rows]

    def spread(self, sums: sparray) -> Floats:
        if (np.diff(sums.indptr) > 1).any():
            return super().spread(sums)
        return sums.power(2) @ self._moments[1]
