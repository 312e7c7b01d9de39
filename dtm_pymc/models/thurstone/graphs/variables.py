"""A user's PyMC variables as one vector of parameters."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.multivariate import ZeroSumNormalRV
from pymc.distributions.transforms import _default_transform
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.graph.replace import graph_replace
from pytensor.graph.rewriting.basic import in2out
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.type import RandomType

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints, Mask
from dtm_pymc.models.thurstone.declaration.affine import is_constant
from dtm_pymc.models.thurstone.declaration.parameters import (
    Function,
    Parameter,
    Space,
    Variable,
    label,
)
from dtm_pymc.models.thurstone.declaration.priors import SCORES, Joint
from dtm_pymc.models.thurstone.graphs.priors import PLAIN, function, quantiles, support, tabulated

MOST_SHOWN = 50  # entries of a Deterministic in a summary


class Variables:
    """The free variables of a declaration's model, laid end to end in ``theta``."""

    def __init__(self, m: Any) -> None:
        self.m, self.model, self.theta = m, m.model, pt.dvector("theta")
        self.layout: dict[Any, Variable] = {}
        self.size = 0
        for rv in self.model.free_RVs:
            if not rv.dtype.startswith("float"):
                raise InputError(f"{rv.name} is discrete, but parameters must be continuous.")
            coords = self._coords(rv)
            shape = tuple(map(len, coords.values()))
            count = int(np.prod(shape))
            self.layout[rv] = Variable(
                np.arange(self.size, self.size + count).reshape(shape), coords
            )
            self.size += count
        tensors = [x for x, _ in m.expressions if not is_constant(x)]
        if any(isinstance(x.type, RandomType) for x in ancestors(tensors, blockers=self.layout)):
            raise InputError(
                'A parameter needs a name, as in pm.HalfNormal("sigma", 1): one made by .dist '
                "would be drawn afresh at every step."
            )
        self.entries = {
            rv: self.theta[v.positions].astype(rv.dtype) for rv, v in self.layout.items()
        }
        self.entries = {rv: rv.type.filter_variable(x) for rv, x in self.entries.items()}

    def _coords(self, variable: Any) -> dict[str, list[Any]]:
        shape = self.m._shape(variable, variable.name)
        dims = self.model.named_vars_to_dims.get(variable.name, [None] * len(shape))
        labels = [
            self.model.coords.get(dim) or range(n) for dim, n in zip(dims, shape, strict=True)
        ]
        return {dim or f"{variable.name}_dim_{i}": [*labels[i]] for i, dim in enumerate(dims)}

    def _names(self, variable: Any) -> list[str]:
        cells = product(*self._coords(variable).values())
        return [
            variable.name + (f"[{', '.join(map(str, cell))}]" if cell else "") for cell in cells
        ]

    def substituted(self, tensors: Sequence[Any]) -> list[Any]:
        """``tensors`` as functions of ``theta``."""
        return [
            self.entries.get(x)
            if x in self.entries
            else graph_replace(x, self._behind([x]), strict=False)
            for x in tensors
        ]

    def _behind(self, tensors: Sequence[Any]) -> dict[Any, Any]:
        """The variables that ``tensors`` read directly, rather than through another's prior."""
        return {
            x: self.entries[x]
            for x in ancestors(tensors, blockers=self.entries)
            if x in self.entries
        }

    def _serving(self, positions: Sequence[Ints]) -> set[Any]:
        starts = {int(x.ravel()[0]) for x in positions}
        return {
            *self._behind(
                [
                    x
                    for x, at in self.m.expressions
                    if not is_constant(x) and at.ravel()[0] in starts
                ]
            )
        }

    def plain(self, positions: Sequence[Ints]) -> list[str]:
        """The variables that are themselves the values at some positions."""
        starts = {int(x.ravel()[0]) for x in positions}
        found = (
            x for x, at in self.m.expressions if at.ravel()[0] in starts and not is_constant(x)
        )
        return [x.name for x in found if x in self.layout]

    def _is_dependent(self, rv: Any) -> bool:
        return bool(self._behind(rv.owner.inputs)) or (
            rv.owner.op.ndim_supp > 0 and not _sums_to_zero(rv)
        )

    @cached_property
    def _read(self) -> tuple[list[Parameter], list[Floats]]:
        """Each parameter, and its prior's quantiles. A variable's use says what kind it is."""
        m, processes = self.m, self.m.processes.values()
        sds = self._serving([law[0] for p in processes for law in (p.law, p.entry) if law])
        decays = self._serving([x for p in processes for x in p.law[1:3]])
        levels = self._serving([
            part.law[3] if source in m.processes else part.positions
            for source, part in enumerate(m.sources)
        ])  # fmt: skip
        used = {*ancestors([x for x, _ in m.expressions if not is_constant(x)])}
        parameters, tables = [], []
        for rv, (positions, _) in self.layout.items():
            if rv not in used:
                raise InputError(
                    f"{rv.name} is declared, but never reaches m.observe or m.process."
                )
            ends, values = self._quantiles(rv, positions.shape)
            if rv in decays and any(rv is x for x, _ in m.expressions) and np.ptp(ends) > 1:
                raise InputError(
                    f"{rv.name} is a correlation, so it needs a prior from 0 to 1, such as Beta."
                )
            for name, (low, high), table in zip(self._names(rv), ends.T, values, strict=True):
                parameter = _parameter(name, low, high, table, rv in sds, rv in decays)
                role: Any = "level" if rv in levels and parameter.kind == "real" else ""
                parameters.append(
                    parameter._replace(role=role, centred=rv.name * _sums_to_zero(rv))
                )
                tables.append(table)
        return parameters, tables

    def _quantiles(self, rv: Any, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        if _sums_to_zero(rv) and not self._is_dependent(rv):  # which is a normal, centred
            rv = pm.Normal.dist(0, rv.owner.op.dist_params(rv.owner)[0].ravel()[0], shape=shape)
        elif rv.owner.op.ndim_supp and _default_transform(rv.owner.op, rv) is not None:
            raise InputError(
                f"{rv.name} has a constrained multivariate prior, which is not supported."
            )
        ends = support(rv, shape)
        if not self._is_dependent(rv):
            return ends, quantiles(rv, shape, ends)
        # The joint density is what counts, so a normal of about the right scale will do.
        draws = pm.draw(rv, 200, random_seed=0, mode=PLAIN).reshape(200, -1)
        own = Space(
            [
                _parameter(str(i), ends[0, i], ends[1, i], np.sort(x)[::2], False, False)
                for i, x in enumerate(draws.T)
            ]
        )
        low, centre, high = np.quantile(own.working(draws), [0.16, 0.5, 0.84], axis=0)
        return ends, own.natural(centre + np.outer(SCORES, (high - low) / 2)).T

    @cached_property
    def space(self) -> Space:
        return Space(
            self._read[0], {label(rv.name): variable for rv, variable in self.layout.items()}
        )

    @cached_property
    def quantiles(self) -> Floats:
        tables = [tabulated(self.space, i, values) for i, values in enumerate(self._read[1])]
        return np.reshape(tables, (-1, len(SCORES)))

    @cached_property
    def joint(self) -> tuple[Joint, Mask] | None:
        """The density of the variables whose priors are not independent, and which those are."""
        dependent, total = np.zeros(self.size, dtype=bool), []
        for rv in filter(self._is_dependent, self.layout):
            dependent[self.layout[rv].positions] = True
            total.append(pm.logp(rv, self.entries[rv], warn_rvs=False).sum())
        if not total:
            return None
        (density,) = self.substituted([pt.add(0.0, *total)])
        density = rewrite_graph(
            density,
            include=(),
            clone=False,
            custom_rewrite=in2out(local_check_parameter_to_ninf_switch),
        )
        return function([self.theta], [density, pytensor.grad(density, self.theta)]), dependent

    @cached_property
    def deterministics(self) -> Function | None:
        shown = [x for x in self.model.deterministics if len(self._names(x)) <= MOST_SHOWN]
        if not shown:
            return None
        values = pt.concatenate([x.ravel() for x in self.substituted(shown)])
        names: list[str] = []
        variables = {}
        for x in shown:
            coords, first = self._coords(x), len(names)
            names += self._names(x)
            shape = tuple(map(len, coords.values()))
            variables[x.name] = Variable(np.arange(first, len(names)).reshape(shape), coords)
        return Function(names, variables, function([self.theta], values))

    def draws(self, count: int, rng: np.random.Generator) -> Floats:
        return pm.draw(
            pt.concatenate([rv.ravel() for rv in self.layout]), count, random_seed=rng, mode=PLAIN
        )


def _sums_to_zero(rv: Any) -> bool:
    return isinstance(rv.owner.op, ZeroSumNormalRV) and rv.ndim == 1


def _parameter(
    name: str, low: float, high: float, table: Floats, is_sd: bool, decays: bool
) -> Parameter:
    """From a prior's support and quantiles. It starts at the median."""
    below, median, above = table[[len(table) // 2 - 8, len(table) // 2, len(table) // 2 + 8]]
    if decays and (low, high) == (0, 1):
        return Parameter(name, "correlation", 0.5, np.log(0.5) / np.log(min(median, 1 - 1e-9)))
    if is_sd and (low, high) == (0, np.inf):
        return Parameter(name, "sd", 0.4, median / 0.675)
    if np.isfinite(low) and np.isfinite(high):
        return Parameter(name, "bounded", np.log((median - low) / (high - median)), high - low, low)
    if np.isfinite(origin := low if np.isfinite(low) else high):
        return Parameter(name, "positive", 0.0, median - origin, origin)
    return Parameter(name, "real", 0.0, (above - below) / 2, median)


class TensorMap:
    """From the parameters to a declaration's values, and back, through the PyTensor graph."""

    jacobian = None

    def __init__(
        self, variables: Variables, expressions: Sequence[tuple[Any, Ints]], size: int
    ) -> None:
        self.theta, self.count, self.constant = variables.theta, variables.size, np.zeros(size)
        varying = [(x, at) for x, at in expressions if not is_constant(x)]
        for x, at in expressions:
            self.constant[at] = x if is_constant(x) else 0.0
        self.places = np.concatenate([np.zeros(0, dtype=int), *(at.ravel() for _, at in varying)])
        tensors = variables.substituted([x for x, _ in varying])
        self.graph = pt.concatenate(
            [self.theta[:0], *(x.astype("float64").ravel() for x in tensors)]
        )
        self._values = function([self.theta], self.graph)

    def values(self, theta: Floats) -> Floats:
        if len(theta) != self.count:
            raise InputError("The number of parameters must not depend on the matches asked about.")
        values = self.constant.copy()
        with np.errstate(all="ignore"):
            values[self.places] = self._values(theta)
        return values

    @cached_property
    def _pull_back(self) -> Any:
        cotangent = pt.dvector()
        return function(
            [self.theta, cotangent], pytensor.grad((self.graph * cotangent).sum(), self.theta)
        )

    def pull_back(self, theta: Floats, gradient: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.array(self._pull_back(theta, gradient[self.places]))
