"""What the parts of a built-in model share: its options, and its kinds of parameter."""

from functools import cached_property
from typing import Any

import numpy as np

from dtm_pymc.models.thurstone.declaration.affine import Affine, AffineMap
from dtm_pymc.models.thurstone.declaration.declaration import Declaration
from dtm_pymc.models.thurstone.declaration.facts import Facts
from dtm_pymc.models.thurstone.declaration.linear import Linear
from dtm_pymc.models.thurstone.declaration.options import Options
from dtm_pymc.models.thurstone.declaration.parameters import Kind, Parameter, Space
from dtm_pymc.models.thurstone.declaration.parts import View
from dtm_pymc.models.thurstone.declaration.table import Table

NOTHING = Linear({})


class Builtin(Declaration):
    """Uses the parts that a user's declaration has, with `Affine` expressions for tensors."""

    def __init__(self, options: Options, table: Table, facts: Facts) -> None:
        super().__init__(table, facts)
        self.options, self.unit = options, facts.units.get("outcome", 1.0)
        self.outcome = "result" if "games" in facts.absent else options.outcome
        self._parameters: list[Parameter] = []
        # What changes from season to season can be known from several, or from learned priors.
        self.spans_seasons = facts.seasons > 1 or bool(facts.learned)

    @cached_property
    def mapping(self) -> AffineMap:  # type: ignore[override]
        return AffineMap(self.expressions, self.size, len(self._parameters))

    @cached_property
    def space(self) -> Space:
        return Space(self._parameters)

    def parameter(self, name: str, kind: Kind, start: float, unit: float = 1.0, **more: Any) -> Any:
        if belief := self.facts.learned.get(name):
            start, more = belief[0], more | {"belief": belief}
            start = np.exp(start) if kind in ("sd", "correlation") else start
        self._parameters.append(Parameter(name, kind, start, unit, **more))
        return Affine((1.0, len(self._parameters) - 1))

    def decay(self, name: str, start: float, speed: float = 1.0, absent: str = "") -> Any:
        """A correlation across a unit of time, whose prior is uniform across half a season."""
        span = self.facts.horizon / 2 / speed
        return self.parameter(name, "correlation", start, span, absent=absent) if span else 1.0

    def across_break(self, name: str, start: float) -> Any:
        if not (self.options.season_break and (self.spans_seasons or self.outcome == "points")):
            return 1.0
        belief = None if self.spans_seasons else (np.log(start), 0.5)  # one season cannot say
        return self.parameter(f"{name}_break", "correlation", start, belief=belief)

    def drift(self, name: str, mean: Any, suffix: str, unit: float, words: str = "") -> Linear:
        """How each division strays from the parameter ``name``, which is then its long-run mean."""
        absent = words and f"a change in {words}"
        sigma = self.parameter(f"sigma_{suffix}", "sd", 0.2, unit, absent=absent)
        gamma = self.decay(f"gamma_{suffix}", 0.3)
        drift = self.process(f"{name}_drift", sigma=sigma, gamma=gamma, scope="division")
        if name not in self.facts.learned:  # else its prior pins that mean down
            self.present[name] = View({len(self.sources) - 1: 1.0}, self._place(mean, name))
        return drift
