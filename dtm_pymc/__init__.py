"""Rate teams and forecast matches from results, with honest uncertainty.

Names are imported on first use, so that fitting a model never waits for PyMC or Plotly to load.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "errors": ["InputError"],
    "blocks.ghk": ["GHK"],
    "blocks.metropolis": ["AbilityMetropolis"],
    "blocks.outcome": ["Outcome"],
    "blocks.process": ["AbilityProcess"],
    "matches": ["Matches", "example", "fetch", "read_matches"],
    "models.base": ["Fit", "Model"],
    "models.elo": ["Elo"],
    "models.mrf": ["MarkovField"],
    "models.names": ["model"],
    "models.rates": ["Rates"],
    "models.schedule": ["round_robin"],
    "models.thurstone": ["Lagged", "Thurstone", "custom"],
    "presentation.paper": ["write_reproduction"],
    "presentation.report": ["report"],
    "storage": ["load", "save"],
    "studies.backtest": ["backtest"],
    "studies.bootstrap": ["BootstrapTest", "bootstrap_test"],
    "studies.checks": ["held_out", "predictive_check"],
    "studies.comparison.dixon_coles": ["DixonColes"],
    "studies.diagnostics": ["diagnose", "geweke", "heidelberger_welch"],
    "studies.growing": ["growing_fits"],
    "studies.paper": ["Reproduction", "reproduce"],
    "studies.points": ["Points"],
    "studies.remaining": ["remaining_fixtures"],
    "studies.scoring": ["Backtest"],
    "studies.season": ["simulate_season"],
    "studies.table": ["home_share", "kendall_tau", "league_table"],
    "studies.tournament": ["simulate_tournament"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted([*_HOME_OF, "plots"])


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module(f"{__name__}.presentation.plots")
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
