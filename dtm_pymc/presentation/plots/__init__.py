"""The report's figures. Each function returns a Plotly figure, to show, restyle or save."""

from dtm_pymc.presentation.plots.chains import ess, rank, trace
from dtm_pymc.presentation.plots.field import em_path, goals, transitions
from dtm_pymc.presentation.plots.forecasts import forecasts, positions, rounds, scorelines
from dtm_pymc.presentation.plots.parameters import posteriors, profiles
from dtm_pymc.presentation.plots.scores import (
    calibration,
    cumulative,
    differences,
    pairs,
    predictive,
)
from dtm_pymc.presentation.plots.teams import abilities, attack_defence, ranking

__all__ = [
    "abilities",
    "attack_defence",
    "calibration",
    "cumulative",
    "differences",
    "em_path",
    "ess",
    "forecasts",
    "goals",
    "pairs",
    "positions",
    "posteriors",
    "predictive",
    "profiles",
    "rank",
    "ranking",
    "rounds",
    "scorelines",
    "trace",
    "transitions",
]
