"""Expressions that are linear in the parameters, which is all that the built-in models need.

They stand where a user's declaration has tensors, and spare a fit the import of PyTensor.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dtm_pymc.kernels.jit import Floats, Ints

CONSTANT = -1  # the index of a 1 that follows the parameters


class Affine:
    """An array whose entries are sums of ``coefficient * theta[index]``, over its ``parts``."""

    __array_ufunc__ = None  # so that an array on the left hands over to us

    def __init__(self, *parts: tuple[Any, Any]) -> None:
        self.parts = parts

    @classmethod
    def of(cls, value: Any) -> Affine:
        return value if isinstance(value, Affine) else cls((value, CONSTANT))

    @classmethod
    def stack(cls, scalars: Sequence[Any]) -> Affine:
        """A vector of parameters and constants."""
        coefficients, indices = zip(*(cls.of(x).parts[0] for x in scalars), strict=True)
        return cls((np.array(coefficients, dtype=float), np.array(indices)))

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(np.shape(x) for part in self.parts for x in part))

    def __getitem__(self, key: Any) -> Affine:
        shape = self.shape
        return Affine(*((np.broadcast_to(c, shape)[key], np.broadcast_to(i, shape)[key])
                        for c, i in self.parts))  # fmt: skip

    def __add__(self, other: Any) -> Affine:
        if not (is_constant(other) or isinstance(other, Affine)):
            return NotImplemented
        return Affine(*self.parts, *Affine.of(other).parts)

    def __mul__(self, factor: Any) -> Affine:
        if not is_constant(factor):
            return NotImplemented
        return Affine(*((coefficient * factor, index) for coefficient, index in self.parts))

    def __neg__(self) -> Affine:
        return self * -1.0

    def __sub__(self, other: Any) -> Affine:
        return self + -other

    __radd__, __rmul__ = __add__, __mul__


class Derived(NamedTuple):
    """Any one number that follows from the parameters. The likelihood must not depend on it."""

    function: Callable[[Floats], float]
    shape: tuple[int, ...] = ()


def is_constant(value: Any) -> bool:
    return isinstance(value, int | float | np.ndarray | np.generic)


class AffineMap:
    """From the parameters to the values of some expressions, laid end to end."""

    def __init__(self, expressions: Sequence[tuple[Any, Ints]], size: int, count: int) -> None:
        self.constant, self.derived = np.zeros(size), []
        entries = [(np.zeros(0), np.zeros(0, dtype=int), np.zeros(0, dtype=int))]
        for expression, position in expressions:
            if isinstance(expression, Derived):
                self.derived.append((int(position), expression.function))
                continue
            for coefficient, index in Affine.of(expression).parts:
                c, i, at = (x.ravel() for x in np.broadcast_arrays(coefficient, index, position))
                self.constant[at] += c * (i == CONSTANT)
                entries.append((c * (i != CONSTANT), at, np.maximum(i, 0)))
        c, row, column = map(np.concatenate, zip(*entries, strict=True))
        self.jacobian = csr_array((c[c != 0], (row[c != 0], column[c != 0])), (size, count))
        self._transposed = self.jacobian.T

    def values(self, theta: Floats) -> Floats:
        values = self.jacobian @ theta + self.constant
        for position, function in self.derived:
            values[position] = function(theta)
        return values

    def pull_back(self, theta: Floats, gradient: Floats) -> Floats:
        return self._transposed @ gradient
