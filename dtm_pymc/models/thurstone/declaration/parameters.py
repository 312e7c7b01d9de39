"""Parameters, and the working coordinates in which they are searched."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints, Mask

type Kind = Literal["real", "positive", "sd", "correlation", "bounded"]


class Parameter(NamedTuple):
    """One number.

    ===========  =======================  ======================
    kind         value at ``u``           default prior
    ===========  =======================  ======================
    real         unit u                   Normal(0, unit)
    positive     origin + unit exp(u)     Gamma(2, mean = unit)
    sd           unit abs(u)              HalfNormal(unit)
    correlation  exp(-u^2 / unit)         Beta(unit, 1)
    bounded      origin + unit expit(u)
    ===========  =======================  ======================

    An sd and a correlation are *folded*: the same at ``u`` and ``-u``, so that a maximum on the
    boundary is an ordinary one at ``u = 0``. A correlation's unit is a span of time, across which
    its prior is uniform.

    A ``"rating"`` is a team's fixed ability, and a ``"level"`` moves the abilities of many teams.
    ``"gap"`` is for levels that are all measured from one more like them, and so share its error:
    their priors have a correlation of a half, which makes it irrelevant which one that is.
    """

    name: str
    kind: Kind
    start: float  # in u
    unit: float = 1.0
    origin: float = 0.0
    role: Literal["", "rating", "level", "gap"] = ""
    centred: str = ""  # parameters that share this word sum to zero
    belief: tuple[float, float] | None = None  # a normal prior for u, which even a fit keeps
    default: float | None = None  # its value if a user gives all the others
    absent: str = ""  # what there is no evidence of, if it is estimated on its boundary


class Variable(NamedTuple):
    """Parameters as PyMC and ArviZ see them."""

    positions: Ints  # of any shape
    coords: dict[str, list[Any]]  # by dimension


class Function(NamedTuple):
    """A named function of the parameters, to be reported beside them."""

    names: list[str]
    variables: dict[str, Variable]
    evaluate: Callable[[Floats], Floats]


def label(name: str) -> str:
    """ArviZ keeps "draw" for a dimension, and netCDF keeps "/" for its groups."""
    return "draw_margin" if name == "draw" else name.replace("/", "_")


def coupling(gaps: Mask) -> Floats:
    """What their correlation adds to the precision of the gaps' standard normal priors."""
    n = gaps.sum()
    return np.eye(n) - 2 / (n + 1)


class Space:
    """All of a model's parameters. Methods take vectors, or arrays of them along the last axis."""

    def __init__(
        self, parameters: Sequence[Parameter], variables: Mapping[str, Variable] | None = None
    ) -> None:
        self.parameters = tuple(parameters)
        self.names = [p.name for p in parameters]
        self.index = {name: i for i, name in enumerate(self.names)}
        if len(self.index) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise InputError(f"Two parameters would be called {twice!r}; rename that column.")
        numbers = np.array([p[2:5] for p in parameters], dtype=float).reshape(-1, 3)
        self.start, self.unit, self.origin = numbers.T
        kinds, roles, words = np.array([(p.kind, *p[5:7]) for p in parameters]).reshape(-1, 3).T
        self.real, self.positive = kinds == "real", kinds == "positive"
        self.sd, self.correlation = kinds == "sd", kinds == "correlation"
        self.bounded, self.folded = kinds == "bounded", self.sd | self.correlation
        self.rating, self.gap = roles == "rating", roles == "gap"
        self.level = (roles == "level") | self.gap
        self.groups = [np.flatnonzero(words == word) for word in sorted({*words} - {""})]
        own = {
            label(self.names[i]): Variable(np.array(i), {}) for i in np.flatnonzero(~self.rating)
        }
        self.variables = own if variables is None else dict(variables)

    def __len__(self) -> int:
        return len(self.names)

    def centre(self, x: Floats) -> Floats:
        """``x`` with each centred group's mean taken off, in place."""
        for group in self.groups:
            x[..., group] -= x[..., group].mean(axis=-1, keepdims=True)
        return x

    def natural(self, u: Floats) -> Floats:
        """The parameters' values."""
        value = np.where(self.real, u, np.abs(u))
        np.exp(np.minimum(u, 300), out=value, where=self.positive)
        expit(u, out=value, where=self.bounded)
        value = self.origin + self.unit * value
        # A correlation stays above 0, so that it can be handed back as a fixed value.
        np.exp(-np.minimum(u * u / np.abs(self.unit), 690), out=value, where=self.correlation)
        return self.centre(value)

    def working(self, theta: Floats) -> Floats:
        """The inverse of `natural`."""
        u = (theta - self.origin) / self.unit
        np.log(u, out=u, where=self.positive)
        logit(u, out=u, where=self.bounded)
        rate = -np.log(theta, out=np.zeros_like(u), where=self.correlation)
        return np.where(self.correlation, np.sqrt(np.abs(rate * self.unit)), u)

    def slope(self, u: Floats, theta: Floats) -> Floats:
        """The derivative of each value in its own ``u``, before any centring."""
        slope, above = np.where(self.sd & (u < 0), -self.unit, self.unit), theta - self.origin
        slope = np.where(self.positive, above, slope)
        slope = np.where(self.bounded, above * (1 - above / self.unit), slope)
        return np.where(self.correlation, -2 * u * theta / self.unit, slope)

    def covariance(self, u: Floats, working_covariance: Floats) -> Floats:
        """The covariance of the values, by the delta method."""
        slope = self.slope(u, self.natural(u))
        return self.centre(self.centre(working_covariance * np.outer(slope, slope)).T)

    def positions(self, name: str) -> Ints:
        """Where a parameter is, or all those of a vector."""
        if name in self.index:
            return np.array([self.index[name]])
        if name in self.variables:
            return self.variables[name].positions.ravel()
        raise InputError(
            f"This model has no parameter {name!r} on these matches; "
            f"it has {', '.join(self.names[:30])}."
        )

    def valid(self, i: int, values: Floats) -> Floats:
        """``values``, if parameter ``i`` can take them all."""
        name, kind, _, unit, origin, *_ = self.parameters[i]
        x = values if kind == "correlation" else (values - origin) / unit
        beyond = "above" if unit > 0 else "below"
        least, most, words = {
            "real": (-1e6, 1e6, "a finite number"),
            "positive": (1e-300, 1e6, f"a finite number {beyond} {origin:g}"),
            "sd": (0.0, 1e6, "a finite number, 0 or more"),
            "correlation": (1e-300, 1.0, "above 0 and at most 1"),
            "bounded": (0.0, 1.0, f"from {origin:g} to {origin + unit:g}"),
        }[kind]  # fmt: skip
        if (wrong := ~((least <= x) & (x <= most))).any():
            raise InputError(f"{name} must be {words}, not {values[wrong][0]:g}.")
        return values

    def read(self, given: Mapping[str, Any], *, complete: bool) -> Floats:
        """A user's values as a vector, checked. Those left out are NaN, unless ``complete``."""
        defaults = [p.default if complete else None for p in self.parameters]
        theta = np.array(defaults, dtype=float)
        for name, value in given.items():
            positions, values = self.positions(name), np.ravel(value)
            if values.dtype.kind not in "iufb" or len(values) != len(positions):
                wanted = "a number" if len(positions) == 1 else f"{len(positions)} numbers"
                raise InputError(f"{name} must be {wanted}, not {value!r}.")
            for i, x in zip(positions, values, strict=True):
                theta[i] = self.valid(i, np.array([x], dtype=float))[0]
        if complete and (missing := np.array(self.names)[np.isnan(theta)].tolist()):
            raise InputError(f"Values are missing for {', '.join(missing[:30])}.")
        return theta
