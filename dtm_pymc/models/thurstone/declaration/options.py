"""The options of the Thurstone model, and which of them go together."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dtm_pymc.arguments import require_one_of
from dtm_pymc.errors import InputError

MAX_CLASSES = 20  # of a win
OUTCOMES = ("result", "sets", "margin", "difference", "goals", "points", "games")


@dataclass(frozen=True)
class Lagged:
    """A team covariate built from earlier matches: the mean of a quantity over its last few.

    Parameters
    ----------
    quantity
        ``"scored"``, ``"conceded"``, or ``X`` for a pair of columns ``home_X`` and ``away_X``.
    matches
        How many to look back. Until a team has that many, the league's mean so far fills in.

    Examples
    --------
    >>> Thurstone(covariates=[Lagged("scored", 5), Lagged("conceded", 5)])
    """

    quantity: str
    matches: int = 5

    def __post_init__(self) -> None:
        if not isinstance(self.matches, int) or self.matches < 1:
            raise InputError(f"Lagged needs at least one match to look back, not {self.matches!r}.")

    @property
    def is_of_scores(self) -> bool:
        return self.quantity in ("scored", "conceded")

    def __str__(self) -> str:
        return f"{self.quantity}_last_{self.matches}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Options:
    """The fields of `Thurstone`, which documents them."""

    abilities: Literal["dynamic", "constant", "static"] = "dynamic"
    link: Literal["probit", "logit"] = "probit"
    outcome: str | tuple[int, ...] = "result"
    cap: int = 4
    draws: bool | None = None
    team_home: bool = False
    covariates: tuple[str | Lagged, ...] = ()
    home_drift: bool | None = None
    eras: bool | None = None
    time_scales: int = 1
    season_break: bool = False
    newcomers: bool = False
    measurements: tuple[str, ...] = ()
    measurement_bias: bool | Literal["shared"] = False
    match_effect: bool = False
    context: str | None = None
    scale: str | None = None
    divisions: bool | None = None
    learned_priors: bool = False
    where_present: bool = False

    def __post_init__(self) -> None:
        covariates = (Lagged(**c) if isinstance(c, dict) else c for c in _listed(self.covariates))
        object.__setattr__(self, "covariates", tuple(covariates))
        object.__setattr__(self, "measurements", _listed(self.measurements))
        if isinstance(self.outcome, str):
            require_one_of("outcome", self.outcome, OUTCOMES)
        else:
            object.__setattr__(self, "outcome", _listed(self.outcome))
        require_one_of("abilities", self.abilities, ("dynamic", "constant", "static"))
        require_one_of("link", self.link, ("probit", "logit"))
        require_one_of("time_scales", self.time_scales, (1, 2, 3))
        require_one_of("cap", self.cap, tuple(range(1, MAX_CLASSES + 1)))
        check_steps(self.margins)
        flags = "team_home", "season_break", "newcomers", "match_effect"
        for name in *flags, "learned_priors", "where_present":
            require_one_of(name, getattr(self, name), (True, False))
        require_one_of("measurement_bias", self.measurement_bias, (True, False, "shared"))
        for name in "draws", "home_drift", "eras", "divisions":
            require_one_of(name, getattr(self, name), (True, False, None))
        for wrong, message in self._conflicts():
            if wrong:
                raise InputError(message)

    @property
    def margins(self) -> tuple[int, ...]:
        """The winning margins at which the second and later classes of a win begin."""
        if isinstance(self.outcome, tuple):
            return self.outcome
        return {"sets": (2,), "margin": tuple(range(2, self.cap + 1))}.get(self.outcome, ())

    @property
    def is_ordered(self) -> bool:
        """Whether the outcome is a class of win, draw or loss."""
        return self.outcome not in OUTCOMES[3:]

    def _conflicts(self) -> list[tuple[Any, str]]:
        static, ordered = self.abilities == "static", self.is_ordered
        moving = self.time_scales > 1 or self.season_break
        random: Any = self.team_home or self.home_drift or self.newcomers or self.measurements
        random = random or self.context or self.divisions or self.outcome in ("goals", "points")
        names = [*self.measurements, self.context or "", self.scale or ""]
        named = all(isinstance(c, str | Lagged) for c in self.covariates)
        return [
            (not (named and all(isinstance(name, str) for name in names)),
             "covariates, measurements, context and scale are given by the names of columns."),
            ("score" in self.measurements,
             'The score is the result, not a side measurement; use outcome="margin".'),
            (self.link == "logit" and not (static and ordered),
             'link="logit" needs abilities="static" and ordered outcomes.'),
            (moving and self.abilities != "dynamic",
             'time_scales and season_break need abilities="dynamic".'),
            (static and random,
             "Static abilities do not go with team_home, home_drift, newcomers, measurements, "
             'context, divisions, goals or points; use abilities="constant".'),
            ((self.measurement_bias or self.match_effect) and not self.measurements,
             "measurement_bias and match_effect need measurements."),
            (self.eras and not ordered,
             f"outcome={self.outcome!r} has no draw margin, so it does not go with eras."),
            (self.outcome == "goals" and self.draws is False,
             'Goals can always end level, so outcome="goals" does not go with draws=False.'),
        ]  # fmt: skip


def check_steps(margins: tuple[int, ...]) -> None:
    """Refuse winning margins that do not rise from 2 up."""
    edges = (1, *margins)
    rising = all(isinstance(m, int) for m in edges) and edges == tuple(sorted({*edges}))
    if not rising or len(edges) > MAX_CLASSES:
        raise InputError(
            f"An outcome's classes need up to {MAX_CLASSES - 1} rising winning margins, from 2 up."
        )


def _listed(value: Any) -> tuple[Any, ...]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return tuple(value) if isinstance(value, list | tuple | range) else (value,)
