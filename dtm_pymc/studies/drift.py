"""How fast a fit's abilities change."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.models.intervals import Z
from dtm_pymc.models.thurstone import ThurstoneResult

# A posterior fades faster than at its mean, so rates within this factor count as the same.
SAME_RATE = 3.0


class Drift(NamedTuple):
    """How fast abilities change: the time in which their correlation halves, with 95% limits."""

    half_life: float
    shortest: float
    longest: float


def drift(correlation: pd.Series) -> Drift:
    """The half-life that a correlation across one unit of time implies, from its row of a summary.

    Without a profile interval, Wald's stands in.
    """
    estimate, se, lower, upper = correlation[["estimate", "se", "lower", "upper"]]
    if np.isnan(lower):
        lower, upper = estimate - Z * se, estimate + Z * se
    with np.errstate(divide="ignore"):
        return Drift(*(np.log(2) / np.abs(np.log(np.clip([estimate, lower, upper], 0, 1)))))


def persistence(fit: ThurstoneResult, summary: pd.DataFrame) -> pd.Series | None:
    """The correlation of abilities across a unit of time, whatever the model calls it.

    After the last result, each step of a path towards its mean is that share of the step before.
    This returns the row of ``summary`` nearest to this value; or, if none is near, the value alone.
    """
    now = fit.matches.counted.frame["time"].iloc[-1]
    teams = list(fit.ranking().index)
    ahead = [
        fit.ranking(when, teams=teams, plug_in=True)["ability"][teams]
        for when in fit.matches.labels(now + np.arange(3))
    ]
    first, second = np.diff(ahead, axis=0)
    if not 0 < first @ second < first @ first:
        return None
    share = first @ second / (first @ first)
    rows = summary[summary["estimate"].between(0, 1, "neither") & ~(summary["upper"] > 1)]
    gaps = np.abs(np.log(np.log(rows["estimate"]) / np.log(share)))
    if (gaps < np.log(SAME_RATE)).any():
        return rows.loc[gaps.idxmin()]
    return pd.Series({"estimate": share}, summary.columns)
