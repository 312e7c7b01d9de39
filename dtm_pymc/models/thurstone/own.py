"""A model of one's own."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import getdoc
from typing import Any, ClassVar

from dtm_pymc.errors import InputError
from dtm_pymc.models.thurstone.base import ThurstoneModel
from dtm_pymc.models.thurstone.declaration.declaration import Declaration
from dtm_pymc.models.thurstone.declaration.facts import Facts, schedule_facts
from dtm_pymc.models.thurstone.declaration.table import Table


@dataclass(frozen=True, repr=False)
class Custom(ThurstoneModel):
    """What `custom` returns."""

    function: Callable[[Any], None]
    holds_code: ClassVar[bool] = True

    @property
    def name(self) -> str:
        """Its label in a backtest."""
        return getattr(self.function, "__name__", type(self.function).__name__)

    def __repr__(self) -> str:
        return f"custom({self.name})"

    def describe(self) -> str:
        own = getdoc(self.function) if hasattr(self.function, "__name__") else None
        return " ".join(
            (own or "A Thurstone-Mosteller model declared in PyMC.").split("\n\n")[0].split()
        )

    def facts(self, table: Table, draws: bool) -> Facts:
        return schedule_facts(table, draws)

    def declare(self, table: Table, facts: Facts) -> Declaration:
        from dtm_pymc.models.thurstone.graphs.declaration import TensorDeclaration

        return TensorDeclaration(self.function, table, facts)


def custom(declare: Callable[[Any], None]) -> Custom:
    """A model from a short PyMC function, with every method that `Thurstone` has.

    ``declare(m)`` is called inside a ``pm.Model``, for any table of matches or fixtures. It
    declares parameters as PyMC variables and latent abilities with ``m.process``, and hands a
    predictor that is linear in those to ``m.observe``.

    Examples
    --------
    >>> def paper(m):
    ...     sigma, gamma = pm.HalfNormal("sigma", 1), pm.Beta("gamma", 19, 1)
    ...     ability = m.process("ability", sigma=sigma, gamma=gamma)
    ...     lead = m.at_home * pm.Normal("home", 0, 1) + ability.home - ability.away
    ...     m.observe(lead, draw=pm.Gamma("draw_margin", 2, 2))
    >>> custom(paper).fit(example("bundesliga-2005")).ranking()
    """
    if not callable(declare):
        raise InputError("custom takes a function of one argument, such as def declare(m): ...")
    return Custom(declare)
