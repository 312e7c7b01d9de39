"""The few parts from which every Thurstone model is declared, built in or a user's own."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.declaration import columns, outcomes
from dtm_pymc.models.thurstone.declaration.affine import is_constant
from dtm_pymc.models.thurstone.declaration.facts import Facts
from dtm_pymc.models.thurstone.declaration.goals import MOST_GOALS, Goals, W
from dtm_pymc.models.thurstone.declaration.linear import AWAY, HOME, Linear, Sided, Weight
from dtm_pymc.models.thurstone.declaration.options import Lagged, check_steps
from dtm_pymc.models.thurstone.declaration.outcomes import Ordered, Outcome, Real, Share
from dtm_pymc.models.thurstone.declaration.parameters import Function, Space
from dtm_pymc.models.thurstone.declaration.parts import (
    ONE,
    ZERO,
    Effect,
    Mapping,
    Observation,
    Predictor,
    Process,
    Reading,
    View,
)
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.declaration.scopes import members
from dtm_pymc.models.thurstone.declaration.table import Table
from dtm_pymc.models.thurstone.declaration.views import ability_and_venue, attack_and_defence


class Declaration(ABC):
    """A model of one table of matches: the ``m`` that a declaring function is handed.

    Attributes
    ----------
    at_home
        For each match, 1 if the first side is at home and 0 at a neutral venue.
    time, season
        Of each match, in weeks or rounds; and as a number that rises by one each season.
    """

    def __init__(self, table: Table, facts: Facts) -> None:
        self.table, self.facts = table, facts
        self.at_home, self.time, self.season = table.at_home, table.time, table.season
        self.sources: list[Process | Effect] = []
        self.observations: list[Observation] = []
        self.views: dict[str, View] = {}
        self.present: dict[str, View] = {}  # parameters that are reported as they stand today
        self.kinds = np.zeros(len(table), dtype=np.int64)  # of match, each with a noise of its own
        self.feeds_back = False  # whether earlier scores enter the predictor
        self.expressions: list[tuple[Any, Ints]] = [(0.0, ZERO), (1.0, ONE)]
        self.size = 2

    @cached_property
    @abstractmethod
    def mapping(self) -> Mapping:
        """From the parameters to the values of the expressions."""

    @cached_property
    @abstractmethod
    def space(self) -> Space:
        """The parameters."""

    def prior(self, held: Floats) -> Prior:
        """The priors of the parameters that are not ``held``."""
        return Prior(self.space, held)

    def prior_with(self, held: Floats, given: dict[str, Any]) -> tuple[Prior, dict[str, Floats]]:
        """The same with a user's distributions in place of some; and those, tabulated."""
        usual, tables = self.prior(held), {}
        quantiles = usual.quantiles.copy()
        for name, distribution in given.items():
            positions = self.space.positions(name)
            if not isinstance(distribution, list | np.ndarray):
                from dtm_pymc.models.thurstone.graphs.priors import user_quantiles

                distribution = user_quantiles(self.space, positions[0], distribution)
            quantiles[positions] = tables[name] = np.asarray(distribution)
        return Prior(self.space, held, quantiles, usual.joint), tables

    def prior_draws(self, prior: Prior, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return prior.draws(shape, rng)

    def random_effects(self, held: Floats) -> list[str]:
        """The free variables whose priors depend on other parameters."""
        return []

    def functions(self) -> Function | None:
        """What else a summary should show."""
        return None

    def notes(self) -> list[str]:
        """What a reader should know about how the matches met the model."""
        if self.views["ability"].weights:
            return []
        return ["No process helps a team on either side, so all abilities are 0. Check the signs."]

    def _shape(self, expression: Any, what: str) -> tuple[int, ...]:
        return np.shape(expression) if is_constant(expression) else expression.shape

    def _entries(self, vector: Any) -> Sequence[Any]:
        return vector

    def _place(self, expression: Any, what: str, axes: int = 1) -> Ints:
        """Make an expression one of the values. It is a number, or has one a match or a side."""
        shape, full = self._shape(expression, what), (2, len(self.table))[-axes:]
        if len(shape) > axes or any(
            n not in (1, m) for n, m in zip(shape[::-1], full[::-1], strict=False)
        ):
            each = "one for each match" + (", or for each side of each match" * (axes > 1))
            advice = "Read columns with m[name], since fixtures are added to the matches."
            if shape == (2, len(self.table)):
                advice = "That is one for each side: use m.effect, or make it a process's mean."
            raise InputError(
                f"{what} must be a number or have {each}, of which there are {len(self.table):,}; "
                f"its shape is {shape}. {advice}"
            )
        if is_constant(expression) and not shape and expression in (0, 1):
            return ONE if expression else ZERO
        return self._append(expression, shape)

    def _append(self, expression: Any, shape: tuple[int, ...]) -> Ints:
        positions = np.arange(self.size, self.size + int(np.prod(shape))).reshape(shape)
        self.expressions.append((expression, positions))
        self.size += positions.size
        return positions

    def process(
        self,
        name: str,
        *,
        sigma: Any,
        gamma: Any = 1.0,
        mean: Any = 0.0,
        context: str | None = None,
        scope: str = "team",
        across_break: Any = 1.0,
        newcomer: tuple[Any, Any] | None = None,
    ) -> Any:
        """Latent paths with covariance ``sigma^2 gamma^|t - t'|``, which are integrated out.

        Each number may be a scalar, have one value a match, or be shaped (2, matches) to differ
        between the sides.

        Parameters
        ----------
        mean
            What a path starts around, and reverts to.
        context
            A column. Each team then has a separate path for each of its values.
        scope
            Who has a path. For ``"team"``, read the result's ``home`` and ``away``. For
            ``"league"`` (one path), ``"division"``, ``"match"`` or the name of a column, such as
            the referee's, the result is itself the reading.
        across_break
            A further correlation from one season to the next.
        newcomer
            How far from ``mean`` a team starts when it arrives after the first season, and its sd.
        """
        if any(source.name == name for source in self.sources):
            raise InputError(f"There are two processes called {name!r}.")
        if context is not None and scope != "team":
            raise InputError(f"{name!r} has a context, which goes only with scope='team'.")
        given = {"sigma": sigma, "gamma": gamma, "across_break": across_break, "mean": mean}
        law = tuple(self._place(x, f"{key} of {name!r}", 2) for key, x in given.items())
        entry = None
        if newcomer is not None:
            first, spread = (self._place(x, f"newcomer of {name!r}", 2)
                             for x in (newcomer[0] + mean, newcomer[1]))  # fmt: skip
            entry = (spread, ONE, ONE, first)
        self.sources.append(
            Process(name, scope, *members(self.table, self.facts, context or scope), law, entry)
        )
        home, away = (Linear({(len(self.sources) - 1, side): Weight()}) for side in (HOME, AWAY))
        return Sided(name, home, away) if scope == "team" else home

    def effect(self, name: str, value: Any) -> Sided:
        """A part of the teams' abilities that is not latent, with a value for each side.

        Unlike the same term added to the predictor by hand, it counts in rankings.
        """
        if self._shape(value, repr(name)) != (2, len(self.table)):
            raise InputError(f"{name!r} needs a value for each side, shaped (2, matches).")
        return self._effect(name, self._place(value, repr(name), 2), value[HOME], value[AWAY])

    def _effect(self, name: str, positions: Ints, *sides: Any) -> Sided:
        self.sources.append(Effect(name, positions))
        source = len(self.sources) - 1
        return Sided(name, *(Linear({(source, i): Weight()}, x) for i, x in enumerate(sides)))

    def lagged(self, spec: Lagged) -> np.ndarray:
        self.feeds_back |= spec.is_of_scores
        return columns.lagged(self.table, spec)

    def observe(
        self,
        z: Any,
        *,
        draw: Any = None,
        widths: Sequence[Any] = (),
        margins: Sequence[int] | None = None,
        value: str | None = None,
        noise: Any = 1.0,
    ) -> None:
        """Say that ``z + N(0, noise^2)`` decides the result; or, in later calls, a measurement.

        Parameters
        ----------
        draw
            The draw margin: a match is drawn within this distance of zero.
        widths, margins
            For classes of wins: the width of each but the last, and the winning margins at which
            the later ones begin, by default 2, 3 and so on.
        value
            What is seen as a real number: ``"difference"`` or ``"total"`` of the scores,
            ``"games"`` for the lead in games as a share, or a measurement such as ``"shots"``.
        """
        first, widths = not self.observations, self._entries(widths)
        if value is not None:
            if draw is not None or len(widths):
                raise InputError("A real value has no draw margin or widths; leave those out.")
            outcome: Outcome = self._real(value)
            if outcome.is_result != first:  # type: ignore[attr-defined]
                raise InputError(_ORDER)
            return self.record("result" if first else value, outcome, [z], noise, [0.0])
        if not first:
            raise InputError(_ORDER)
        steps = tuple(range(2, len(widths) + 2) if margins is None else margins)
        check_steps(steps)
        if len(steps) != len(widths):
            raise InputError(f"{len(steps)} margins need as many widths, not {len(widths)}.")
        self.record("result", Ordered(draw is not None, steps), [z], noise, symmetric(draw, widths))

    def _real(self, name: str) -> Real:
        if name == "difference":
            return Real(name, outcomes.difference, True, self.facts.draws)
        if name == "games":
            return Share(name, partial(outcomes.games_lead, bonus=self.facts.win_bonus), True)
        if name == "total":
            return Real(name, outcomes.total)
        return Real(name, partial(columns.measurement, name=name, roots=self.facts.roots))

    def observe_goals(
        self, home: Any, away: Any, *, widths: Sequence[Any], noise: Any = 1.0
    ) -> None:
        """Say that each side's ``z + N(0, noise^2)`` decides its goals.

        A side scores if its ``z`` is above 0, and once more for each of ``widths`` beyond that.
        The last width serves for all higher scores too.
        """
        if self.observations:
            raise InputError(_ORDER)
        if not len(widths := self._entries(widths)):
            raise InputError("Goals need at least one width.")
        cuts = [0.0]
        for i in range(MOST_GOALS - 1):
            cuts.append(widths[min(i, len(widths) - 1)] + cuts[-1])
        self.record("result", Goals(self.facts.ties), [home, away], noise, cuts)

    def record(
        self, name: str, outcome: Outcome, rows: Sequence[Any], noise: Any, cuts: Sequence[Any]
    ) -> None:
        """The general form of `observe`."""
        if any(seen.name == name for seen in self.observations):
            raise InputError(f"{name!r} is observed twice.")
        rows = [Linear.of(row) for row in rows]
        if not self.observations:
            self._rate(rows)
        rows += [rows[0] + rows[1]] if len(rows) == 2 else []
        placed = np.broadcast_arrays(*(np.atleast_1d(self._place(c, "A cut point")) for c in cuts))
        predictors = [self._predictor(row) for row in rows]
        noise = self._place(noise, "noise")
        self.observations.append(Observation(name, outcome, predictors, noise, np.array(placed)))

    def _predictor(self, z: Linear) -> Predictor:
        readings = []
        for (source, side), (factor, symbol, _) in z.weights.items():
            if isinstance(process := self.sources[source], Process) and np.any(factor):
                what = f"What multiplies {process.name!r}"
                if np.shape(factor) not in ((), (len(self.table),)):
                    self._place(factor, what)
                weight = ONE if symbol is None else self._place(symbol, what)
                readings.append(Reading(source, side, weight, factor))
        return Predictor(
            self._place(z.offset, "The predictor"), sorted(readings, key=lambda r: r[:2])
        )

    def _rate(self, rows: list[Linear]) -> None:
        lead = rows[0] if len(rows) == 1 else (rows[0] - rows[1]) * W
        self.views["ability"], venue = ability_and_venue(lead, self.sources)
        if "home" not in self.views:
            self.views["home"] = venue._replace(offset=self._place(lead.offset, "The predictor"))
        if len(rows) == 2:
            self.views["attack"], self.views["defence"] = attack_and_defence(rows[0], rows[1])

    @property
    def result(self) -> Observation:
        return self.observations[0]

    @cached_property
    def processes(self) -> dict[int, Process]:
        return {i: part for i, part in enumerate(self.sources) if isinstance(part, Process)}

    @cached_property
    def contexts(self) -> list[str]:
        """The labels for which a team's ability has a path of its own."""
        rated = (p for i, p in self.processes.items() if i in self.views["ability"].weights)
        return pd.unique(np.array([label for p in rated for label in p.labels], object)).tolist()


_ORDER = (
    "The first call of observe is for the result, with draw=, value='difference' or value='games'. "
    "Later calls are for measurements, each named by value=."
)


def symmetric(draw: Any, widths: Sequence[Any]) -> list[Any]:
    """Cut points about zero: the draw margin, if any, and then each width further out."""
    above = [0.0 if draw is None else draw]
    for width in widths:
        above.append(width + above[-1])
    return [*(-cut for cut in reversed(above[draw is None :])), *above]
