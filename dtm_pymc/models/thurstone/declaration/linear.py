"""Linear terms: readings of processes, and what they add up to."""

from typing import Any, NamedTuple, NoReturn

import numpy as np

from dtm_pymc.errors import InputError
from dtm_pymc.models.thurstone.declaration.affine import is_constant

HOME, AWAY = 0, 1
NOT_LINEAR = (
    "Readings of a process, such as ability.home, can only be added, subtracted, and multiplied or "
    "divided by numbers, columns and parameters: that is what lets GHK integrate them out."
)


class Weight(NamedTuple):
    """What multiplies one reading: ``factor * symbol``."""

    factor: Any = 1.0  # a number, or one for each match
    symbol: Any = None  # an expression in the parameters
    nominal: float = 1.0  # the plain numbers alone, which tell the reading's sign and share

    def times(self, x: Any) -> Weight:
        if is_constant(x):
            nominal = self.nominal * (1.0 if np.ndim(x) else float(x))
            return Weight(self.factor * x, self.symbol, nominal)
        return self._replace(symbol=x if self.symbol is None else self.symbol * x)

    def plus(self, other: Weight) -> Weight:
        nominal = self.nominal + other.nominal
        if self.symbol is other.symbol:
            return Weight(self.factor + other.factor, self.symbol, nominal)
        one, two = (w.factor if w.symbol is None else w.symbol * w.factor for w in (self, other))
        return Weight(1.0, one + two, nominal)


class Linear:
    """An ``offset``, plus a weight for each reading. A reading is a source's number and a side."""

    __array_ufunc__ = None  # so that an array on the left hands over to us

    def __init__(self, weights: dict[tuple[int, int], Weight], offset: Any = 0.0) -> None:
        self.weights, self.offset = weights, offset

    @classmethod
    def of(cls, value: Any) -> Linear:
        if isinstance(value, Sided):
            value._refuse()
        return value if isinstance(value, Linear) else cls({}, value)

    def __add__(self, other: Any) -> Linear:
        other, weights = Linear.of(other), dict(self.weights)
        for reading, weight in other.weights.items():
            weights[reading] = weights[reading].plus(weight) if reading in weights else weight
        offsets = [x for x in (self.offset, other.offset) if not _is_zero(x)]
        return Linear(weights, sum(offsets[1:], offsets[0]) if offsets else 0.0)

    def __mul__(self, factor: Any) -> Linear:
        if isinstance(factor, Linear | Sided):
            self._refuse()
        weights = {reading: weight.times(factor) for reading, weight in self.weights.items()}
        return Linear(weights, 0.0 if _is_zero(self.offset) else self.offset * factor)

    def __neg__(self) -> Linear:
        return self * -1.0

    def __sub__(self, other: Any) -> Linear:
        return self + -Linear.of(other)

    def __rsub__(self, other: Any) -> Linear:
        return -self + other

    def __truediv__(self, divisor: Any) -> Linear:
        return self * (1.0 / divisor)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(NOT_LINEAR)

    @property
    def home(self) -> NoReturn:
        raise InputError("Only a process of teams has sides. Use this one as it is.")

    away = home

    __radd__, __rmul__ = __add__, __mul__
    __rtruediv__ = __pow__ = __rpow__ = __abs__ = __getitem__ = __float__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __array__ = _refuse


class Sided:
    """Something that every team has. ``home`` and ``away`` read it for a match's two sides."""

    __array_ufunc__ = None

    def __init__(self, name: str, home: Linear, away: Linear) -> None:
        self.name, self.home, self.away = name, home, away

    def _refuse(self, *_: Any) -> NoReturn:
        raise InputError(f"Say whose {self.name} is meant: {self.name}.home or {self.name}.away.")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _refuse
    __truediv__ = __getitem__ = _refuse


def _is_zero(value: Any) -> bool:
    return isinstance(value, int | float) and value == 0
