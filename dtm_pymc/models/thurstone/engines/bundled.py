"""Independent competitors, each of whose paths stay together. Sites belong to pieces of rows."""

from functools import cached_property

import numpy as np

from dtm_pymc.kernels import bundled, joint, layout
from dtm_pymc.kernels import matrices as mx
from dtm_pymc.kernels.anderson import Anderson
from dtm_pymc.kernels.jit import Floats, Ints, by_numpy
from dtm_pymc.kernels.problem import Problem, Score, Sites, zero_score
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
        self._in_time = in_time = np.argsort(cut.order[cut.start[:-1]])
        self._by_owner, slot = np.empty_like(in_time), np.empty_like(cut.slot)
        self._by_owner[in_time], slot[cut.order] = np.arange(len(in_time)), cut.slot
        self.pieces = bundled.Pieces(
            start=layout.group(cut.row, design.length)[1],
            owner=cut.owner[in_time],
            first=np.append(0, np.diff(cut.start)[in_time].cumsum()),
            listed=cut.order[ranges(cut.start, in_time)],
            slot=slot,
            owners=int(cut.owner.max(initial=0)) + 1,
            size=int(slot.max(initial=0)) + 1,
        )

    def places(self, rows: Ints) -> Ints:
        return ranges(self.pieces.start, rows)

    @cached_property
    def _messages(self) -> bundled.Messages:
        f, s, tau, nu = np.zeros((4, len(self._in_time)))
        return bundled.Messages(f, s, by_numpy(mx.vectors)(len(f), self.pieces.size), tau, nu)

    def _first_pass(self, problem: Problem, start: Sites) -> Sites:
        sites = copied(start)
        self._messages.tau[:] = self._messages.nu[:] = 0.0
        bundled.forward(problem, self.pieces, sites, self._messages, False)
        return sites

    def _smoother(self, problem: Problem, sites: Sites) -> Smoother:
        cut = self.cut.problem(problem, problem.weight[self.cut.order])
        return Smoother(cut, Sites(*(x[self._by_owner] for x in sites)))

    def solve(self, problem: Problem, start: Sites, tolerance: float, scored: bool) -> Solution:
        sites, messages, anderson = self._first_pass(problem, start), self._messages, None
        arguments, score = (problem, self.pieces, sites, messages), by_numpy(zero_score)(problem)
        for _ in range(MAX_SWEEPS):
            bundled.backward(*arguments, True)
            if anderson:
                anderson.extrapolate()
            anderson = anderson or Anderson(messages.nu, messages.tau)
            if not bundled.forward(*arguments, True) > tolerance:
                break
        bundled.backward(*arguments, False)
        if scored:
            self._score_terms(self._smoother(problem, sites), score)
        return Solution(bundled.evidence(*arguments, score), score, sites)

    def _score_terms(self, smoother: Smoother, score: Score) -> None:
        by_owner = by_numpy(zero_score)(smoother.problem)
        for run in joint.backward, joint.score_terms:
            run(smoother.problem, smoother.sites, smoother.passes, by_owner)
        for whole, part in zip(score[3:], by_owner[3:], strict=True):
            whole[self.cut.order] = part

    def filter(self, problem: Problem, sites: Sites) -> tuple[Floats, Floats]:
        self._first_pass(problem, sites)
        row = self.cut.row[self._in_time]
        mean, var = (np.bincount(row, x, self.design.length) for x in self._messages[:2])
        return mean, var

    def gaussian(self, problem: Problem, sites: Sites) -> Chains:
        return Chains(self.cut, self._smoother(problem, sites), np.ones(len(sites.tau)))
