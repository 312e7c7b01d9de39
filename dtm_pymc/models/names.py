"""Models by name."""

from __future__ import annotations

from dataclasses import fields
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dtm_pymc.errors import InputError

if TYPE_CHECKING:
    from dtm_pymc.models.base import Model

_PAPER = {"home_drift": False, "eras": False}
_FOOTBALL = {"outcome": "goals", "draws": True, "newcomers": True, "learned_priors": True}
_POINTS = {"outcome": "points", "season_break": True, "newcomers": True, "team_home": True}
_TENNIS = {
    "outcome": "games",
    "time_scales": 2,
    "newcomers": True,
    "context": "surface",
    "scale": "best_of",
    "covariates": ("age", "log(age)"),  # together, a curve that peaks in the middle twenties
    "where_present": True,
}
_SHOTS = {
    "measurements": ("shots", "shots_on_target"),
    "measurement_bias": "shared",
    "match_effect": True,
}
_EXTENDED = {"states": 9, "tables": "poisson", "tied": True, "promoted": True, "weigh_draws": True}

# Each name's module, class and options. Modules load on demand, to keep start-up short.
MODELS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "thurstone": ("thurstone", "Thurstone", {}),
    "static": ("thurstone", "Thurstone", _PAPER | {"abilities": "static"}),
    "constant": ("thurstone", "Thurstone", _PAPER | {"abilities": "constant"}),
    "dynamic": ("thurstone", "Thurstone", _PAPER),
    "team-home": ("thurstone", "Thurstone", _PAPER | {"team_home": True}),
    "football": ("thurstone", "Thurstone", _FOOTBALL | {"season_break": True}),
    "football-shots": ("thurstone", "Thurstone", _FOOTBALL | _SHOTS | {"season_break": True}),
    "football-market": (
        "thurstone",
        "Thurstone",
        _FOOTBALL | {"measurements": "odds", "time_scales": 2},
    ),
    "points": ("thurstone", "Thurstone", _POINTS),
    "tennis": ("thurstone", "Thurstone", _TENNIS),
    "mrf": ("mrf", "MarkovField", {}),
    "mrf-extended": ("mrf", "MarkovField", _EXTENDED),
    "elo": ("elo", "Elo", {}),
    "rates": ("rates", "Rates", {}),
}


def model(name: str, /, **options: Any) -> Model:
    """The model called ``name``, with any of its options changed.

    Examples
    --------
    >>> model("static", link="logit")  # Bradley-Terry
    """
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}; choose from {', '.join(MODELS)}.")
    module, kind, preset = MODELS[name]
    cls = getattr(import_module(f"dtm_pymc.models.{module}"), kind)
    known = [field.name for field in fields(cls)]
    if unknown := [option for option in options if option not in known]:
        raise InputError(f"{name} has no option {unknown[0]!r}; it has {', '.join(known)}.")
    return cls(**preset | options)


def name_of(given: Model) -> str | None:
    """The name that stands for exactly these options, if any does. A bare class needs none."""
    for name, (module, kind, preset) in MODELS.items():
        ours = type(given).__name__ == kind and f"dtm_pymc.models.{module}" in given.__module__
        if preset and ours and given == model(name):
            return name
    return None
