"""The one problem that every Thurstone model poses.

Row k observes ``z = signal + N(0, noise)``, where the signal is a weighted sum of a few
coordinates of a Gaussian state. A *term* is one such reading of one coordinate. Coordinates are
independent processes, so each moves only when it is read, by ``x = a x + b + N(0, q)``. A term with
``a = 0`` starts a process afresh, which is also how a newcomer takes over a freed coordinate.
"""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, kernel


class Problem(NamedTuple):
    """Rows in time order, and their terms. The terms of a row read different coordinates.

    A row with ``lower == upper`` is observed exactly. One with two infinite bounds is a *probe*:
    it observes nothing, and is there to have its signal inferred.
    """

    start: Ints  # (rows + 1,): row k owns the terms from start[k] up to start[k + 1]
    slot: Ints  # (terms,): the coordinate that a term reads
    lower: Floats  # (rows,): z lies in (lower, upper]
    upper: Floats
    noise: Floats  # (rows,): a variance
    weight: Floats  # (terms,)
    a: Floats  # (terms,): the move since the coordinate was last read
    b: Floats
    q: Floats


class Score(NamedTuple):
    """The gradient of a log-likelihood in each real field of a `Problem`."""

    lower: Floats
    upper: Floats
    noise: Floats
    weight: Floats
    a: Floats
    b: Floats
    q: Floats


class Sites(NamedTuple):
    """Gaussian factors ``exp(-tau s^2 / 2 + nu s)`` that stand in for observations of ``s``.

    They are put on the signal rather than on ``z``, so ``tau`` never exceeds ``1 / noise``, and an
    exact observation is simply the limit of a narrow interval. A ``tau`` of NaN is yet to be made.
    """

    tau: Floats
    nu: Floats


@kernel
def state_size(problem: Problem) -> int:
    size = 0
    for slot in problem.slot:
        size = max(size, slot + 1)
    return size


@kernel
def zero_score(problem: Problem) -> Score:
    rows, terms = np.zeros((3, len(problem.lower))), np.zeros((4, len(problem.slot)))
    return Score(rows[0], rows[1], rows[2], terms[0], terms[1], terms[2], terms[3])


@kernel
def assign_slots(process: Ints, last: Ints) -> Ints:
    """Give each term's process a coordinate, reusing those of processes that have ended.

    ``last[p]`` is the first term after the last row that reads process ``p``.
    """
    slot = np.empty_like(process)
    held = np.full(len(last), -1)
    # Stacks, as linked lists: of the free coordinates, and of those released before each term.
    released = np.full(len(process) + 1, -1)
    below = np.full(len(last), -1)
    free, size = -1, 0
    for j in range(len(process)):
        while released[j] >= 0:
            top = released[j]
            released[j], below[top], free = below[top], free, top
        p = process[j]
        if held[p] < 0:
            if free < 0:
                free, size = size, size + 1
            held[p], free = free, below[free]
            below[held[p]], released[last[p]] = released[last[p]], held[p]
        slot[j] = held[p]
    return slot


@kernel
def checked(problem: Problem) -> None:
    """Refuse a problem that the other kernels, which check no index, would misread."""
    start, slot, lower, upper, noise, weight, a, b, q = problem
    m, n = len(lower), len(slot)
    if not (0 < m == len(upper) == len(noise) == len(start) - 1 and start[0] == 0):
        raise ValueError("lower, upper and noise need an entry a row; start one more, from 0.")
    if not n == start[m] == len(weight) == len(a) == len(b) == len(q):
        raise ValueError("slot, weight, a, b and q need an entry for each of start[-1] terms.")
    for k in range(m):
        if not start[k] <= start[k + 1] <= n:
            raise ValueError("start must not decrease.")
        for j in range(start[k], start[k + 1]):
            if slot[j] < 0:
                raise ValueError("Slots are numbered from 0.")
            for other in range(start[k], j):
                if slot[other] == slot[j]:
                    raise ValueError("A row reads one slot twice: is a team playing itself?")
