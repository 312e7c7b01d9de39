"""A declaration in PyMC: what a user's function is handed, and how its variables are read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.basic import NormalRV

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.declaration import columns
from dtm_pymc.models.thurstone.declaration.affine import is_constant
from dtm_pymc.models.thurstone.declaration.declaration import Declaration
from dtm_pymc.models.thurstone.declaration.facts import MAX_LEVELS, Facts
from dtm_pymc.models.thurstone.declaration.linear import NOT_LINEAR, Linear, Sided
from dtm_pymc.models.thurstone.declaration.options import Lagged
from dtm_pymc.models.thurstone.declaration.parameters import Function, Space
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.declaration.table import STAND_INS, Table
from dtm_pymc.models.thurstone.graphs.priors import function
from dtm_pymc.models.thurstone.graphs.variables import TensorMap, Variables

RESERVED = ("ability", "chain", "match", "result", "side", "team", "time")


@contextmanager
def registering(model: Any, handle: Callable[..., Any]) -> Iterator[None]:
    """Inside, each new variable goes to ``handle``, after the function that would register it."""
    own, usual = vars(model).get("register_rv"), model.register_rv
    model.register_rv = partial(handle, usual)
    try:
        yield
    finally:
        del model.register_rv
        vars(model).update({"register_rv": own} if own else {})


class TensorDeclaration(Declaration):
    """The ``m`` of `custom`. Its expressions are tensors in the variables of a PyMC model."""

    def __init__(
        self, declare: Callable[[Any], None], table: Table, facts: Facts, model: Any = None
    ) -> None:
        super().__init__(table, facts)
        self.declare, self.model = declare, pm.Model(model=None) if model is None else model
        self._offsets: dict[str, str] = {}
        try:
            with self.model, registering(self.model, self._register):
                declare(self)
        except ValueError as error:
            if isinstance(error, InputError) or "shape" not in str(error):
                raise
            raise InputError(
                f"An array needs values, one for each match, of which there are {len(table):,}; "
                f"read columns with m[name]. {str(error).splitlines()[0]}"
            ) from error
        except (AttributeError, NotImplementedError, TypeError) as error:
            if any(kind.__name__ in str(error) for kind in (Linear, Sided)):
                raise InputError(NOT_LINEAR) from error
            raise
        if not self.observations:
            raise InputError("The declaration observes nothing: end it with m.observe(...).")
        if other := [*self.model.observed_RVs, *self.model.potentials]:
            raise InputError(
                f"{other[0].name} is an observed variable or a potential. Here results enter only "
                "through m.observe; to add other terms, build on the model that to_pymc returns."
            )

        taken = {*RESERVED, *(source.name for source in self.sources)}
        if clash := [name for name in self.model.named_vars if name in taken]:
            raise InputError(
                f"A variable cannot be called {clash[0]!r}, which names something else."
            )

    def _register(self, register: Callable[..., Any], rv: Any, name: str, **options: Any) -> Any:
        """A normal with random parents is put in non-centred form, without a funnel."""
        is_normal = isinstance(rv.owner.op, NormalRV) and options.get("observed") is None
        if not (is_normal and {*ancestors(rv.owner.inputs)} & {*self.model.free_RVs}):
            return register(rv, name, **options)
        mu, sigma = rv.owner.op.dist_params(rv.owner)
        self._offsets[f"{name}_offset"], dims = name, options.get("dims")
        offset = register(pm.Normal.dist(shape=self._shape(rv, name)), f"{name}_offset", dims=dims)
        return pm.Deterministic(name, mu + sigma * offset, dims=dims)

    def random_effects(self, held: Floats) -> list[str]:
        joint, variables = self.variables.joint, self.space.variables.items()
        return [
            self._offsets.get(name, name)
            for name, (at, _) in variables
            if np.isnan(held[at]).any()
            and (name in self._offsets or (joint and joint[1][at].any()))
        ]

    def __getitem__(self, name: str | Lagged) -> Any:
        return self.column(name)

    def column(self, name: str | Lagged, fill: Any = None) -> Any:
        """A column by match; or for ``home_name`` and ``away_name``, shaped (2, matches).

        It must be known before the match. Text and dates stay so. A team's missing number is its
        last known one, and ``fill`` stands in for what is still missing. ``m[name]`` is the same.
        """
        if isinstance(name, Lagged):
            return self.lagged(name)
        table, names = self.table, columns.known_before(self.table, name)
        if fill is None:
            table.require(repr(name), *names)
        cells = [table.column(one) for one in names]
        if cells[0].dtype.kind == "M" and len(cells) == 1:
            return pd.DatetimeIndex(cells[0])
        if all(map(columns.is_numeric, cells)):
            values = np.array([columns.numbers(column) for column in cells])
            values = columns.carried(table, values) if len(names) == 2 else values[0]
        else:
            values = np.array([column.to_numpy(object, na_value=None) for column in cells])
            values = values if len(names) == 2 else values[0]
        if (unknown := pd.isna(values)).any() and fill is None:
            raise InputError(
                f"{name!r} is missing for {table.describe(unknown)}. List the fixtures with "
                f"that column, or read it by m.column({name!r}, fill=...)."
            )
        return np.where(unknown, fill, values) if unknown.any() else values

    def category(self, name: str) -> Ints:
        """Like `column`, as positions among its values, which become the dimension ``name``.

        Examples
        --------
        >>> surface = m.category("surface")
        >>> home = pm.Normal("home", 0, 1, dims="surface")[surface]
        """
        table, names = self.table, columns.known_before(self.table, name)
        table.require(repr(name), *names)
        if name not in self.facts.levels:
            self.facts.levels[name] = sorted({x for one in names for x in table.labels(one)[1]})
        if len(levels := self.facts.levels[name]) > MAX_LEVELS:
            raise InputError(f"{name!r} has over {MAX_LEVELS} values; make it a process's scope.")
        codes = np.array([table.codes(one, levels) for one in names])
        if len(names) == 2:
            codes = np.nan_to_num(
                columns.carried(table, np.where(codes < 0, np.nan, codes)), nan=-1
            )
        if (codes < 0).any():
            raise InputError(
                f"{name!r} is missing or new for {table.describe(codes < 0)}; the model knows "
                f"{', '.join(levels)}."
            )
        self.model.add_coord(name, levels)
        return codes.astype(np.int64) if len(names) == 2 else codes[0]

    def by_team(self, values: Mapping[str, Any], fill: Any = None) -> np.ndarray:
        """Each side's value from a dictionary or Series by team, shaped (2, matches)."""
        teams, values = self.table.teams, dict(values)
        known = [team for team in teams if team in values or team in STAND_INS]
        if fill is None and len(known) < len(teams):
            absent = teams.difference(known)[0]
            raise InputError(f"by_team has no value for {absent!r}; add it, or pass fill=.")
        usual = next(iter(values.values())) if fill is None else fill
        return np.array([values.get(team, usual) for team in teams])[self.table.sides]

    def _shape(self, expression: Any, what: str) -> tuple[int, ...]:
        if isinstance(expression, Linear | Sided):
            raise InputError(f"{what} cannot depend on a process; only the predictor can.")
        if is_constant(expression):
            if np.asarray(expression).dtype.kind not in "biuf" or not np.isfinite(expression).all():
                raise InputError(f"{what} must be finite numbers.")
            return np.shape(expression)
        if not isinstance(expression, pt.TensorVariable):
            raise InputError(f"{what} must be a number, an array or a PyMC variable.")
        if None not in expression.type.shape:
            return expression.type.shape
        try:
            return np.shape(function([], expression)())
        except (IndexError, ValueError) as error:
            raise InputError(f"{what} cannot be computed: {str(error).splitlines()[0]}") from error

    def _entries(self, vector: Any) -> Sequence[Any]:
        if isinstance(vector, pt.TensorVariable):
            shape = self._shape(vector, "widths")
            return [vector[i] for i in range(shape[0])] if shape else [vector]
        return vector

    @cached_property
    def variables(self) -> Variables:
        return Variables(self)

    @cached_property
    def mapping(self) -> TensorMap:  # type: ignore[override]
        return TensorMap(self.variables, self.expressions, self.size)

    @cached_property
    def space(self) -> Space:
        space = self.variables.space
        values = self.mapping.values(space.natural(space.start))
        for process in self.processes.values():
            if not all(((values[x] >= 0) & (values[x] <= 1)).all() for x in process.law[1:3]):
                raise InputError(f"The correlations of {process.name!r} must lie from 0 to 1.")
        sds = [p.law[0] for p in self.processes.values()] + [o.noise for o in self.observations]
        either = space.natural(
            space.start - 3 * space.real * np.isin(space.names, self.variables.plain(sds))
        )
        silent = any((values[o.noise] == 0).any() for o in self.observations)
        if silent or any((self.mapping.values(either)[x] < 0).any() for x in sds):
            raise InputError(
                "sigma and noise must be positive, and so need priors such as HalfNormal."
            )
        results = self.table.parts[0].frame
        for name, outcome, *_ in self.observations[1:] if results["outcome"].notna().all() else []:
            if np.isnan(outcome.read(results)[0]).all():
                raise InputError(
                    f"No match has the measurement {name!r}: it needs a column of that name, or "
                    f"'home_{name}' and 'away_{name}'."
                )
        if (np.diff(values[self.result.cuts], axis=0) <= 0).any():
            raise InputError(
                "The draw margin and widths must be positive, and so need such priors."
            )
        return space

    def prior(self, held: Floats) -> Prior:
        return Prior(self.space, held, self.variables.quantiles, self.variables.joint)

    def prior_draws(self, prior: Prior, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        if prior.joint is None:
            return super().prior_draws(prior, shape, rng)
        return self.variables.draws(int(np.prod(shape)), rng).reshape(*shape, -1)

    def functions(self) -> Function | None:
        return self.variables.deterministics

    def tensors(self, model: Any) -> Any:
        """The values as a tensor, in ``model``."""
        again = TensorDeclaration(self.declare, self.table, self.facts, model)
        return pt.concatenate(
            [pt.as_tensor(x).astype("float64").ravel() for x, _ in again.expressions]
        )
