"""Parameters, their default priors, and the coordinates in which they are searched."""

from collections.abc import Mapping, Sequence
from math import log, pi
from typing import Any, Literal, NamedTuple

import numpy as np

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats

FASTEST = (-log(0.01)) ** 0.5  # the u beyond which lies 1% of a correlation's prior


class Parameter(NamedTuple):
    """One parameter.

    ===========  ==================  ======================
    kind         value at ``u``      default prior
    ===========  ==================  ======================
    real         unit u              Normal(0, unit)
    positive     unit exp(u)         Gamma(2, mean = unit)
    sd           unit abs(u)         HalfNormal(unit)
    correlation  exp(-u^2 / unit)    Beta(unit, 1)
    ===========  ==================  ======================

    The last two are even in ``u``, so a maximum on the boundary is an ordinary one at ``u = 0``.
    A correlation's unit is a span of time, across which its prior is uniform.
    """

    name: str
    kind: Literal["real", "positive", "sd", "correlation"]
    start: float  # in u
    unit: float = 1.0
    reach: float = np.inf  # the size of u at which a fit meets a soft wall

    @property
    def label(self) -> str:
        """Its name in PyMC and ArviZ, which keep "draw" for a dimension."""
        return "draw_margin" if self.name == "draw" else self.name.replace("/", "_")

    @property
    def prior(self) -> tuple[str, dict[str, float]]:
        """The default prior, as the name and arguments of a PyMC distribution."""
        return {
            "real": ("Normal", {"mu": 0.0, "sigma": self.unit}),
            "positive": ("Gamma", {"alpha": 2.0, "beta": 2 / self.unit}),
            "sd": ("HalfNormal", {"sigma": self.unit}),
            "correlation": ("Beta", {"alpha": self.unit, "beta": 1.0}),
        }[self.kind]


class Space:
    """All of a model's parameters. Methods take vectors, or arrays of them along the last axis."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.parameters = tuple(parameters)
        self.names = [p.name for p in parameters]
        self.index = {name: i for i, name in enumerate(self.names)}
        if len(self.index) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise InputError(f"Two parameters would be called {twice!r}; rename that column.")
        self.start = np.array([p.start for p in parameters], dtype=float)
        self.unit = np.array([p.unit for p in parameters], dtype=float)
        self.reach = np.array([p.reach for p in parameters], dtype=float)
        kinds = np.array([p.kind for p in parameters], dtype=str)
        self.real, self.positive = kinds == "real", kinds == "positive"
        self.sd, self.correlation = kinds == "sd", kinds == "correlation"
        self.even = self.sd | self.correlation
        self.ability = np.array([name.startswith("ability[") for name in self.names], dtype=bool)

    def natural(self, u: Floats) -> Floats:
        """Parameter values. Fixed abilities are centred, so that they sum to zero."""
        value = np.where(self.real, u, np.abs(u))
        np.exp(u, out=value, where=self.positive)
        value *= self.unit
        # A correlation stays above 0, so that it can be handed back as a fixed value.
        np.exp(-np.minimum(u * u / self.unit, 690), out=value, where=self.correlation)
        if self.ability.any():
            value[..., self.ability] -= value[..., self.ability].mean(axis=-1, keepdims=True)
        return value

    def working(self, theta: Floats) -> Floats:
        """The inverse of `natural`."""
        u = theta / self.unit
        np.log(u, out=u, where=self.positive)
        rate = -np.log(theta, out=np.zeros_like(u), where=self.correlation)
        return np.where(self.correlation, np.sqrt(np.abs(rate) * self.unit), u)

    def slope(self, u: Floats, theta: Floats) -> Floats:
        """The derivative of each value in its own ``u``."""
        slope = np.where(self.sd & (u < 0), -self.unit, self.unit)
        slope = np.where(self.positive, theta, slope)
        return np.where(self.correlation, -2 * u * theta / self.unit, slope)

    def covariance(self, u: Floats, working_covariance: Floats) -> Floats:
        """The covariance of the values, by the delta method."""
        slope = self.slope(u, self.natural(u))
        covariance = working_covariance * np.outer(slope, slope)
        if self.ability.any():
            for view in covariance, covariance.T:
                view[self.ability] -= view[self.ability].mean(axis=0)
        return covariance

    def penalty(self, u: Floats) -> tuple[Floats, Floats]:
        """Each log prior density up to a constant, and its derivative in ``u``.

        A correlation's is the density of its rate of decay, which no choice of time unit alters.
        """
        grown = np.exp(u, out=np.zeros_like(u), where=self.positive)
        steepness = np.where(self.correlation, 2.0, 1.0)
        return (
            np.where(self.positive, u - 2 * grown, -0.5 * steepness * u * u),
            np.where(self.positive, 1 - 2 * grown, -steepness * u),
        )

    def log_prior(self, u: Floats) -> Floats:
        """Each value's normalised log density under its default prior."""
        normal = -0.5 * log(2 * pi) + log(2) * self.sd
        constant = np.where(self.positive, 2 * log(2), normal) - np.log(self.unit)
        return self.penalty(u)[0] + np.where(
            self.correlation, np.log(self.unit) + u * u / self.unit, constant
        )

    def check_names(self, given: Mapping[str, Any]) -> None:
        if unknown := [name for name in given if name not in self.index]:
            raise InputError(
                f"This model has no parameter {unknown[0]!r} on these matches; "
                f"it has {', '.join(self.names[:30])}."
            )

    def valid(self, name: str, values: Floats) -> Floats:
        """``values``, if the parameter can take them all."""
        _, kind, _, unit, _ = self.parameters[self.index[name]]
        most = 1.0 if kind == "correlation" else 1e6 * unit
        least = {"real": -most, "sd": 0.0}.get(kind, 1e-300)
        if (wrong := ~((least <= values) & (values <= most))).any():
            raise InputError(f"{name} must be {_RANGES[kind]}, not {values[wrong][0]:g}.")
        return values

    def read(self, given: Mapping[str, float], *, complete: bool) -> Floats:
        """A user's values as a vector, checked. Those left out are NaN, unless ``complete``."""
        self.check_names(given)
        theta = np.full(len(self.names), np.nan)
        for name, value in given.items():
            if not isinstance(value, int | float | np.number):
                raise InputError(f"{name} must be a number, not {value!r}.")
            theta[self.index[name]] = self.valid(name, np.array([value]))[0]
        if complete and (missing := [name for name in self.names if name not in given]):
            raise InputError(f"Values are missing for {', '.join(missing[:30])}.")
        return theta


_RANGES = {
    "real": "a finite number",
    "positive": "a finite number above 0",
    "sd": "a finite number, 0 or more",
    "correlation": "above 0 and at most 1",
}
