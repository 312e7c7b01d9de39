"""Independent competitors, each of whose paths stay together. Sites belong to pieces of rows."""

from functools import cached_property

import numpy as np

from dtm_pymc.kernels import bundled, joint, layout
from dtm_pymc.kernels.anderson import Anderson
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, Sites, zero_score
from dtm_pymc.models.thurstone.design.design import Design, ranges
from dtm_pymc.models.thurstone.engines.base import Engine, Solution, copied
from dtm_pymc.models.thurstone.engines.chains import Chains, Cut
from dtm_pymc.models.thurstone.engines.factorised import MAX_SWEEPS, Factorised
from dtm_pymc.models.thurstone.engines.joint import Smoother


class Bundled(Engine):
    """Results hardly tell a competitor's paths apart, so treating those as independent would make
    a second time scale or a context look useless."""

    name, note, separates = Factorised.name, Factorised.note, True
    step, precision = Factorised.step, Factorised.precision

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.cut = cut = Cut(design, design.owners())
        by_term = np.argsort(cut.order[cut.start[:-1]])
        start = layout.group(cut.row, design.length)[1]
        self.pieces = bundled.Pieces(start, by_term, cut.owner, int(cut.owner.max(initial=0)) + 1)

    def places(self, rows: Ints) -> Ints:
        return self.pieces.listed[ranges(self.pieces.start, rows)]

    def _cut(self, problem: Problem) -> Problem:
        return self.cut.problem(problem, problem.weight[self.cut.order])

    @cached_property
    def _passes(self) -> joint.Passes:
        return joint.allocate(self._cut(self.design.problem(np.ones(self.design.declaration.size))))

    def _first_pass(self, problem: Problem, start: Sites) -> tuple[Problem, Sites, Sites]:
        cut, sites = self._cut(problem), copied(start)
        later = Sites(*np.zeros((2, len(sites.tau))))
        bundled.sweep(problem, cut, self.pieces, sites, later, self._passes, False)
        return cut, sites, later

    def solve(self, problem: Problem, start: Sites, tolerance: float, scored: bool) -> Solution:
        (cut, sites, later), passes = self._first_pass(problem, start), self._passes
        by_piece, score, anderson = zero_score(cut), zero_score(problem), None
        for _ in range(MAX_SWEEPS):
            joint.backward(cut, sites, passes, by_piece)
            bundled.look_ahead(sites, passes, later)
            if anderson:
                anderson.extrapolate()
            anderson = anderson or Anderson(later.nu, later.tau)
            if not bundled.sweep(problem, cut, self.pieces, sites, later, passes, True) > tolerance:
                break
        joint.backward(cut, sites, passes, by_piece)
        if scored:
            joint.score_terms(cut, sites, passes, by_piece)
            for whole, part in zip(score[3:], by_piece[3:], strict=True):
                whole[self.cut.order] = part
        return Solution(bundled.evidence(problem, self.pieces, sites, passes, score), score, sites)

    def filter(self, problem: Problem, sites: Sites) -> tuple[Floats, Floats]:
        self._first_pass(problem, sites)
        mean, var = (np.bincount(self.cut.row, x, self.design.length) for x in self._passes[:2])
        return mean, var

    def gaussian(self, problem: Problem, sites: Sites) -> Chains:
        return Chains(self.cut, Smoother(self._cut(problem), sites), np.ones(len(sites.tau)))
