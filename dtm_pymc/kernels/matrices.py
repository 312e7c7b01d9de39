"""The little linear algebra that the Kalman passes need, on vectors padded to whole lanes."""

from typing import Any, NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, inlined, kernel
from dtm_pymc.kernels.lanes import LANES, load, load_down, repeated, store, total


class Symmetric(NamedTuple):
    """The matrix of ``scale[i] * entries[i, j] * scale[j]``, so that rescaling costs nothing.

    Only the squares of `LANES` entries on and below the diagonal are used, which keeps a state of a
    hundred coordinates in the fastest cache.
    """

    entries: Floats
    scale: Floats
    inverse: Floats  # of the scale
    spare: Floats  # two vectors to work in


@kernel
def vectors(count: int, d: int) -> Floats:
    """Rows of at least ``d`` zeros, each of which starts a line of the processor's cache."""
    width = -(-d // LANES) * LANES
    memory = np.zeros(count * width + LANES)
    skip = -np.int64(memory.ctypes.data >> 3) % LANES
    return memory[skip : skip + count * width].reshape(count, width)


@kernel
def vector(d: int) -> Floats:
    return vectors(1, d)[0]


@kernel
def symmetric(d: int) -> Symmetric:
    """A matrix of zeros."""
    more = vectors(4, d)
    for i in range(more.shape[1]):
        more[0, i] = more[1, i] = 1.0
    return Symmetric(vectors(more.shape[1], d), more[0], more[1], more[2:])


@inlined
def clear(x: Floats) -> None:
    for j in range(0, len(x), LANES):
        store(x, (j,), repeated(0.0))


@inlined
def add(y: Floats, factor: float, x: Floats) -> None:
    """``y += factor * x``"""
    for j in range(0, len(y), LANES):
        store(y, (j,), load(y, (j,)) + repeated(factor) * load(x, (j,)))


@inlined
def blend(y: Floats, keep: float, factor: float, x: Floats) -> None:
    """``y = keep * y + factor * x``"""
    for j in range(0, len(y), LANES):
        store(y, (j,), repeated(keep) * load(y, (j,)) + repeated(factor) * load(x, (j,)))


@inlined
def read(x: Floats, table: Floats, k: int) -> None:
    """``x = table[k]``, from a table that is not padded."""
    whole = table.shape[1] - table.shape[1] % LANES
    for j in range(0, whole, LANES):
        store(x, (j,), load(table, (k, j)))
    for j in range(whole, table.shape[1]):
        x[j] = table[k, j]


@inlined
def write(table: Floats, k: int, x: Floats) -> None:
    whole = table.shape[1] - table.shape[1] % LANES
    for j in range(0, whole, LANES):
        store(table, (k, j), load(x, (j,)))
    for j in range(whole, table.shape[1]):
        table[k, j] = x[j]


@inlined
def dot(x: Floats, y: Floats) -> float:
    lanes = repeated(0.0)
    for j in range(0, len(x), LANES):
        lanes = lanes + load(x, (j,)) * load(y, (j,))
    return total(lanes)


@inlined
def rescale(M: Symmetric, i: int, a: float) -> None:
    """What ``x[i] *= a`` does to a covariance."""
    scale = M.scale[i] * a
    if not 1e-50 < abs(scale) < 1e50:
        for j in range(0, i + 1, LANES):
            store(M.entries, (i, j), repeated(scale) * load(M.entries, (i, j)))
        for j in range(i - i % LANES, len(M.entries)):
            M.entries[j, i] *= scale
        scale = 1.0
    M.scale[i], M.inverse[i] = scale, 1 / scale


@inlined
def diagonal(M: Symmetric, i: int) -> float:
    return M.entries[i, i] * M.scale[i] ** 2


@inlined
def add_to_diagonal(M: Symmetric, i: int, amount: float) -> None:
    M.entries[i, i] += amount * M.inverse[i] ** 2


@inlined
def _part_of_row(M: Symmetric, i: int, j: int) -> Any:
    lanes = load(M.entries, (i, j)) if j <= i else load_down(M.entries, (j, i))
    return lanes * load(M.scale, (j,))


@inlined
def add_row(y: Floats, factor: float, M: Symmetric, i: int) -> None:
    """``y += factor * M[i]``"""
    times = repeated(factor * M.scale[i])
    for j in range(0, len(y), LANES):
        store(y, (j,), load(y, (j,)) + times * _part_of_row(M, i, j))


@inlined
def dot_row(M: Symmetric, i: int, x: Floats) -> float:
    lanes = repeated(0.0)
    for j in range(0, len(x), LANES):
        lanes = lanes + load(x, (j,)) * _part_of_row(M, i, j)
    return M.scale[i] * total(lanes)


@inlined
def add_to_row(M: Symmetric, i: int, factor: float, x: Floats) -> None:
    """``M[i] += factor * x``. The caller restores the symmetry, by `add_outer`."""
    times = repeated(factor * M.inverse[i])
    for j in range(0, i + 1, LANES):
        step = times * load(M.inverse, (j,)) * load(x, (j,))
        store(M.entries, (i, j), load(M.entries, (i, j)) + step)


@inlined
def add_outer(M: Symmetric, factor: float, x: Floats, y: Floats) -> None:
    """``M += factor * x y'``, which is quicker where ``y`` has runs of zeros."""
    entries, left = M.entries, M.spare[0]
    for j in range(0, len(x), LANES):
        store(left, (j,), repeated(factor) * load(x, (j,)) * load(M.inverse, (j,)))
    for j in range(0, len(y), LANES):
        if total(load(y, (j,)) * load(y, (j,))) != 0:
            right = load(y, (j,)) * load(M.inverse, (j,))
            for first in range(j, len(entries), LANES):
                for i in range(first, first + LANES):
                    step = repeated(left[np.uintp(i)]) * right
                    store(entries, (i, j), load(entries, (i, j)) + step)


@inlined
def multiply(M: Symmetric, x: Floats, out: Floats) -> float:
    """Set ``out = M x``, and return ``x' M x``.

    Four rows go at a time. An entry left of their square counts for its row and for its column.
    """
    entries, w, by_row = M.entries, M.spare[0], M.spare[1]
    for j in range(0, len(x), LANES):
        store(w, (j,), load(x, (j,)) * load(M.scale, (j,)))
    clear(out)
    for i in range(0, len(entries), 4):
        a, b, c, d = repeated(w[i]), repeated(w[i + 1]), repeated(w[i + 2]), repeated(w[i + 3])
        sum_a = sum_b = sum_c = sum_d = repeated(0.0)
        for j in range(0, i + 1, LANES):
            A, B = load(entries, (i, j)), load(entries, (i + 1, j))
            C, D = load(entries, (i + 2, j)), load(entries, (i + 3, j))
            store(out, (j,), load(out, (j,)) + ((a * A + b * B) + (c * C + d * D)))
            if j + LANES <= i:
                part = load(w, (j,))
                sum_a, sum_b = sum_a + A * part, sum_b + B * part
                sum_c, sum_d = sum_c + C * part, sum_d + D * part
        by_row[i], by_row[i + 1] = total(sum_a), total(sum_b)
        by_row[i + 2], by_row[i + 3] = total(sum_c), total(sum_d)
    for j in range(0, len(x), LANES):
        store(out, (j,), (load(out, (j,)) + load(by_row, (j,))) * load(M.scale, (j,)))
    return dot(x, out)
