"""Independent owners' paths laid end to end, so that one small state serves them all."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, sparray

from dtm_pymc.kernels import layout
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, assign_slots
from dtm_pymc.models.thurstone.design.design import Design
from dtm_pymc.models.thurstone.engines.base import normal_draws
from dtm_pymc.models.thurstone.engines.joint import Smoother


class Cut:
    """A design's rows cut into a piece for each ``owner`` of their terms, and sorted by owner."""

    def __init__(self, design: Design, owner: Ints) -> None:
        self.order = order = layout.group(owner, int(owner.max(initial=0)) + 1)[0]
        owner, row, path = owner[order], design.row[order], design.path[order]
        opens = (np.diff(owner, prepend=-1) | np.diff(row, prepend=-1)) != 0
        self.start = np.append(np.flatnonzero(opens), len(order))
        self.owner, self.row = owner[opens], row[opens]
        last = np.zeros(path.max(initial=-1) + 1, dtype=np.int64)
        last[path] = self.start[np.cumsum(opens)]
        self.slot, self.rows = assign_slots(path, last), design.length

    def problem(self, whole: Problem, weight: Floats) -> Problem:
        blank, moves = np.ones(len(self.row)), (x[self.order] for x in whole[6:])
        return Problem(self.start, self.slot, blank, blank, blank, weight, *moves)


class Chains:
    """The `Gaussian` of a cut problem. A row is the sum of its pieces, times ``weight``."""

    def __init__(self, cut: Cut, smoother: Smoother, weight: Floats) -> None:
        self.cut, self.smoother, self.weight = cut, smoother, weight

    @cached_property
    def read(self) -> csr_array:
        cut, n = self.cut, len(self.cut.row)
        return csr_array((self.weight, (cut.row, np.arange(n))), (cut.rows, n))

    def moments(self, rows: Ints) -> tuple[Floats, Floats]:
        (mean, var), read = self.smoother.moments(np.arange(len(self.cut.row))), self.read[rows]
        return read @ mean, read.power(2) @ var

    def spread(self, sums: sparray) -> Floats:
        # Independent teams do not answer to each other's probes, so one question does for all.
        reads = sums @ self.read
        return reads @ self.smoother.respond(reads.sum(axis=0)[None])[0]

    def draws(self, count: int, rng: np.random.Generator, nu: Floats | None = None) -> Floats:
        return self.smoother.draws(count, rng) @ self.read.T

    def states(self, terms: Ints, wanted: Ints, count: int, rng: np.random.Generator) -> Floats:
        place = np.argsort(self.cut.order)
        smoother, rows = self.smoother.isolated(np.sort(place[terms]), place[wanted])
        owner = self.cut.owner[np.searchsorted(self.cut.start, place[wanted], "right") - 1]
        order, starts = layout.group(np.unique(owner, return_inverse=True)[1], len(set(owner)))
        groups = np.split(order, starts[1:-1])
        # One question for each owner's first term, one for its second, and so on.
        asked = np.zeros((max(map(len, groups)), len(smoother.sites.tau)))
        for own in groups:
            asked[np.arange(len(own)), rows[own]] = 1
        mean = smoother.moments(rows)[0]
        answers = smoother.respond(asked)
        x = np.empty((len(rows), count))
        for own in groups:
            x[own] = normal_draws(mean[own], answers[: len(own), rows[own]], count, rng).T
        return x

    def left_out(self, edges: Ints) -> tuple[Floats, Floats]:
        """A run of rows is, for each owner that it reads, a run of pieces."""
        run = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
        opens = np.diff(run[self.cut.row], prepend=-1) | np.diff(self.cut.owner, prepend=-1)
        firsts = np.flatnonzero(opens)
        mean, within = self.smoother.left_out(np.append(firsts, len(opens)))
        n, width = within.shape
        columns = firsts[np.cumsum(opens != 0) - 1, None] + np.arange(width)
        entries = within.ravel(), columns.clip(max=n - 1).ravel(), width * np.arange(n + 1)
        moved = self.read @ csr_array(entries, (n, n))
        others = (np.minimum(edges[run] + i, len(run) - 1) for i in range(np.diff(edges).max()))
        covariance = [(moved * self.read[other]).sum(axis=1) for other in others]
        return self.read @ mean, np.column_stack(covariance)
