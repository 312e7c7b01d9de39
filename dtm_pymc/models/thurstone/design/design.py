"""From parameters to the engine's problem, and from its score back to parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dtm_pymc.kernels import layout
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Problem, Score, assign_slots
from dtm_pymc.models.thurstone.declaration.declaration import Declaration
from dtm_pymc.models.thurstone.declaration.parts import ONE, ZERO
from dtm_pymc.models.thurstone.design.rows import Readings, Rows

_PROBE = {"lower": -np.inf, "upper": np.inf, "lower_cut": ZERO, "upper_cut": ZERO, "noise": ONE}


def _join(arrays: Sequence[Any], dtype: type = np.int64) -> Any:
    return np.concatenate([np.zeros(0, dtype), *arrays], dtype=dtype)


def _laws(m: Declaration) -> tuple[Ints, dict[int, tuple[int, int, int]]]:
    """The table of all laws; and for each process, where its begin, a stride by seat, and how far
    on its newcomers' are."""
    tables, where, size = [np.zeros((0, 4), dtype=np.int64)], {}, 0
    for source, process in m.processes.items():
        laws = [process.law, *([process.entry] if process.entry else [])]
        shape = (2, len(m.table)) if any(x.ndim for law in laws for x in law) else (1,)
        tables += [
            np.column_stack([np.broadcast_to(x, shape).ravel() for x in law]) for law in laws
        ]
        where[source] = size, len(shape) - 1, len(tables[-1])
        size += len(laws) * len(tables[-1])
    return np.concatenate(tables), where


class Design:
    """Batches of rows under a declaration, as index arrays that turn parameters into a `Problem`.

    Rows are in time order, earlier batches first at equal times. Rows that share no path, such as
    those of two leagues, form separate blocks, so that the state is only as large as one of them.

    Attributes
    ----------
    places
        For each batch, where its rows went.
    row, path, previous, process
        For each term: its row, its path, the term before it on that path or -1, and its process.
    """

    def __init__(self, m: Declaration, batches: Sequence[Rows]) -> None:
        self.declaration, self.batches = m, batches
        firsts = np.cumsum([0, *(len(batch.time) for batch in batches)])
        self.length = count = int(firsts[-1])
        found = [(r, first) for b, first in zip(batches, firsts, strict=False) for r in b.readings]
        readings = [r for r, _ in found]
        row = _join([r.row + first for r, first in found])
        member, renews = self._members(readings)

        time = _join([batch.time for batch in batches], float)
        order = np.argsort(time, kind="stable")
        block = layout.blocks(row, member, count, len(renews))
        order = order[layout.group(block[order], len(renews) + 1)[0]]
        position = np.empty_like(order)
        position[order] = np.arange(count)
        self.places = np.split(position, firsts[1:-1])

        by_row, self.start = layout.group(position[row], count)
        self.row, self.member = position[row][by_row], member[by_row]
        self.when = layout.Moments._make(x[order] for x in self._moments(time))
        self.path, self.previous, elapsed, breaks, arrives = layout.link(
            self.row, self.member, renews, self.when
        )
        last = np.zeros(self.path.max(initial=-1) + 1, dtype=np.int64)
        last[self.path] = self.start[self.row + 1]
        self.slot = assign_slots(self.path, last)
        self.size = int(self.slot.max(initial=-1)) + 1

        laws, where = _laws(m)
        law = _join([where[r.process][0] + where[r.process][1] * r.seat for r in readings])[by_row]
        if arrives.any():
            onward = _join([np.full(len(r.row), where[r.process][2]) for r in readings])
            law += arrives * onward[by_row]
        bounds = {
            name: np.concatenate([
                getattr(b.seen, name) if b.seen else np.full(len(b.time), blank) for b in batches
            ])[order]
            for name, blank in _PROBE.items()
        }  # fmt: skip
        offsets = [(o, first) for b, first in zip(batches, firsts, strict=False) for o in b.offsets]
        self.plan = layout.Plan(
            **bounds,
            offset_row=position[_join([o[0] + first for o, first in offsets])],
            offset=_join([o[1] for o, _ in offsets]),
            offset_factor=_join([o[2] for o, _ in offsets], float),
            weight=_join([r.weight for r in readings])[by_row],
            factor=_join([r.factor for r in readings], float)[by_row],
            law=law,
            elapsed=elapsed,
            breaks=breaks,
            laws=laws,
        )
        self.count = np.ones(count)
        if "count" in (frame := m.table.parts[0].frame) and batches[0].seen:
            self.count[self.places[0]] = frame["count"].to_numpy()[batches[0].match]

    def _members(self, readings: list[Readings]) -> tuple[Ints, np.ndarray]:
        """Members numbered across all processes, and whether each restarts after an absence."""
        sizes = dict.fromkeys(self.declaration.processes, 0)
        for r in readings:
            sizes[r.process] = max(sizes[r.process], int(r.member.max(initial=-1)) + 1)
        self._firsts = np.cumsum([0, *sizes.values()])
        first = dict(zip(sizes, self._firsts, strict=False))
        renews = np.array([p.entry is not None for p in self.declaration.processes.values()], bool)
        member = _join([r.member + first[r.process] for r in readings])
        return member, np.repeat(renews, np.array([*sizes.values()], dtype=int))

    def _moments(self, time: Floats) -> layout.Moments:
        table, batches = self.declaration.table, self.batches
        season = _join([batch.season for batch in batches])
        is_match = _join([np.full(len(batch.time), batch.is_match) for batch in batches], bool)
        if not any(process.entry for process in self.declaration.processes.values()):
            return layout.Moments(time, season, season, season, is_match, is_match)
        seasons = np.unique(_join([batch.season for batch in batches if batch.seen]))
        opening = table.season.min()
        if self.declaration.facts.divisions:
            (division, _), labels = table.divisions
            openings = np.full(len(labels) + 1, table.season.max())
            np.minimum.at(openings, division, table.season)
            opening = openings[division[_join([batch.match for batch in batches])]]
        earlier, so_far = (np.searchsorted(seasons, season, end) for end in ("left", "right"))
        return layout.Moments(time, season, earlier, so_far, is_match, season > opening)

    def values(self, theta: Floats) -> Floats:
        return self.declaration.mapping.values(theta)

    def problem(self, values: Floats) -> Problem:
        rows, terms = np.empty((3, self.length)), np.empty((4, len(self.slot)))
        layout.assemble(self.plan, values, rows, terms)
        return Problem(self.start, self.slot, *rows, *terms)

    def shift(self, values: Floats) -> Floats:
        """What the fixed effects add to each row."""
        return layout.shift(self.plan, values)

    def gradient(self, theta: Floats, values: Floats, problem: Problem, score: Score) -> Floats:
        """The chain rule through `problem` and `values`."""
        in_values = layout.pull_back(self.plan, values, problem, score)
        return self.declaration.mapping.pull_back(theta, in_values)

    def offsets(self) -> csr_array:
        """The matrix that takes the values to `shift`."""
        entries = self.plan.offset_factor, (self.plan.offset_row, self.plan.offset)
        return csr_array(entries, (self.length, self.declaration.size))

    def terms_of(self, rows: Ints) -> Ints:
        """The terms of some rows, in their order."""
        return ranges(self.start, rows)

    def owners(self) -> Ints:
        """Whose each term is. All of a team's paths share a number, and no others do."""
        owner = len(self.declaration.table.teams) + np.arange(self._firsts[-1])
        for i, process in enumerate(self.declaration.processes.values()):
            if process.scope == "team":
                first, end = self._firsts[i : i + 2]
                owner[first:end] = np.arange(end - first) // (len(process.labels) + 1)
        return owner[self.member]


def ranges(start: Ints, which: Ints) -> Ints:
    """``start[k]`` up to ``start[k + 1]``, for each k of ``which`` in turn."""
    sizes = start[which + 1] - start[which]
    return np.repeat(start[which] - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
