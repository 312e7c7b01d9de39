"""Laying readings out as the terms of a `Problem`, and filling it in from a vector of values."""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, Mask, kernel
from dtm_pymc.kernels.problem import Problem, Score


class Plan(NamedTuple):
    """Where each number of a `Problem` comes from. Integers are positions among the values."""

    lower: Floats  # (rows,): a bound is this, plus a cut point, less the row's offsets
    upper: Floats
    lower_cut: Ints
    upper_cut: Ints
    noise: Ints  # of an sd
    offset_row: Ints  # (offsets,): each adds factor * value to a row
    offset: Ints
    offset_factor: Floats
    weight: Ints  # (terms,): a weight is factor * value
    factor: Floats
    law: Ints  # a row of `laws`
    elapsed: Floats  # since the path was last read; -1 where it starts
    breaks: Floats  # changes of season since then
    laws: Ints  # (laws, 4): sigma, gamma, the correlation across a break, and the mean


@kernel
def shift(plan: Plan, values: Floats) -> Floats:
    """What the offsets add to each row."""
    total = np.zeros(len(plan.lower))
    for i in range(len(plan.offset)):
        total[plan.offset_row[i]] += plan.offset_factor[i] * values[plan.offset[i]]
    return total


@kernel
def assemble(plan: Plan, values: Floats, rows: Floats, terms: Floats) -> None:
    """Fill in the real fields of the problem: three by row, and four by term."""
    moved = shift(plan, values)
    for k in range(len(moved)):
        rows[0, k] = plan.lower[k] + values[plan.lower_cut[k]] - moved[k]
        rows[1, k] = plan.upper[k] + values[plan.upper_cut[k]] - moved[k]
        rows[2, k] = values[plan.noise[k]] ** 2
    rates, laws = np.empty(len(plan.laws)), plan.laws
    for law in range(len(rates)):
        rates[law] = np.log(values[laws[law, 1]])
    for j in range(len(plan.law)):
        law, elapsed = plan.law[j], plan.elapsed[j]
        a = 0.0 if elapsed < 0 else np.exp(rates[law] * elapsed) if elapsed > 0 else 1.0
        if plan.breaks[j] > 0:
            a *= values[laws[law, 2]] ** plan.breaks[j]
        terms[0, j], terms[1, j] = plan.factor[j] * values[plan.weight[j]], a
        terms[2, j] = (1 - a) * values[laws[law, 3]]
        terms[3, j] = (1 - a * a) * values[laws[law, 0]] ** 2


@kernel
def pull_back(plan: Plan, values: Floats, problem: Problem, score: Score) -> Floats:
    """The chain rule through `assemble`: the gradient in the values."""
    total = np.zeros(len(values))
    for k in range(len(plan.lower)):
        total[plan.lower_cut[k]] += score.lower[k]
        total[plan.upper_cut[k]] += score.upper[k]
        total[plan.noise[k]] += 2 * values[plan.noise[k]] * score.noise[k]
    for i in range(len(plan.offset)):
        k = plan.offset_row[i]
        total[plan.offset[i]] -= plan.offset_factor[i] * (score.lower[k] + score.upper[k])
    for j in range(len(plan.law)):
        law, a = plan.law[j], problem.a[j]
        sigma, gamma = plan.laws[law, 0], plan.laws[law, 1]
        across, mean = plan.laws[law, 2], plan.laws[law, 3]
        total[plan.weight[j]] += plan.factor[j] * score.weight[j]
        total[mean] += (1 - a) * score.b[j]
        total[sigma] += 2 * values[sigma] * (1 - a * a) * score.q[j]
        if a > 0:
            by_a = score.a[j] - values[mean] * score.b[j] - 2 * a * values[sigma] ** 2 * score.q[j]
            if plan.elapsed[j] > 0:
                total[gamma] += a * by_a * plan.elapsed[j] / values[gamma]
            if plan.breaks[j] > 0:
                total[across] += a * by_a * plan.breaks[j] / values[across]
    return total


@kernel
def _root(parent: Ints, i: int) -> int:
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@kernel
def blocks(row: Ints, member: Ints, rows: int, members: int) -> Ints:
    """A label for each row, shared by the rows that any chain of members connects."""
    parent, label = np.arange(members + 1), np.full(rows, members)
    for j in range(len(row)):
        if label[row[j]] == members:
            label[row[j]] = member[j]
        one, other = _root(parent, label[row[j]]), _root(parent, member[j])
        parent[max(one, other)] = min(one, other)
    for k in range(rows):
        label[k] = _root(parent, label[k])
    return label


@kernel
def group(key: Ints, size: int) -> tuple[Ints, Ints]:
    """A stable counting sort: the order, and where each key's run starts."""
    start, order = np.zeros(size + 1, dtype=np.int64), np.empty_like(key)
    for k in key:
        start[k + 1] += 1
    for k in range(size):
        start[k + 1] += start[k]
    free = start.copy()
    for j in range(len(key)):
        order[free[key[j]]] = j
        free[key[j]] += 1
    return order, start


class Moments(NamedTuple):
    """When each row happens."""

    time: Floats
    season: Ints
    earlier: Ints  # how many seasons with results came before its own
    so_far: Ints  # and how many up to and including its own
    is_match: Mask  # rather than a question about an ability
    established: Mask  # whether its competition had an earlier season


@kernel
def link(
    row: Ints, member: Ints, renews: Mask, when: Moments
) -> tuple[Ints, Ints, Floats, Floats, Mask]:
    """Each term's path, its predecessor, the time and breaks since that, and whether it arrives.

    A member that ``renews`` starts a new path after a season away. Such a path *arrives* if its
    competition is established, and then stands still until its first match.
    """
    n = len(row)
    path, previous = np.empty(n, dtype=np.int64), np.empty(n, dtype=np.int64)
    last, seen = np.full(len(renews), -1), np.zeros(len(renews), dtype=np.int64)
    debut, paths = np.empty(n, dtype=np.int64), 0
    for j in range(n):
        i, k = member[j], row[j]
        if last[i] < 0 or (renews[i] and when.earlier[k] > seen[i]):
            path[j], previous[j], debut[paths], seen[i] = paths, -1, k, when.so_far[k]
            paths += 1
        else:
            path[j], previous[j] = path[last[i]], last[i]
        if when.is_match[k]:
            seen[i] = when.so_far[k]
            if not when.is_match[debut[path[j]]]:
                debut[path[j]] = k
        last[i] = j

    elapsed, breaks, arrives = np.zeros(n), np.zeros(n), np.zeros(n, dtype=np.bool_)
    for j in range(n):
        k, first = row[j], debut[path[j]]
        new = renews[member[j]] and when.established[first]
        if previous[j] < 0:
            elapsed[j], arrives[j] = -1.0, new
        elif not new or k > first:
            before = row[previous[j]]
            elapsed[j] = when.time[k] - when.time[before]
            breaks[j] = max(when.season[k] - when.season[before], 0)
    return path, previous, elapsed, breaks, arrives
