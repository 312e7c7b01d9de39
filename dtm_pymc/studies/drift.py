"""How fast a fit's abilities change."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.matches import Matches
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.thurstone import ThurstoneResult
from dtm_pymc.models.thurstone.declaration.facts import SEASON

# A posterior fades faster than at its mean, so rates within this factor count as the same.
SAME_RATE = 3.0
YEAR = 365.25 / 7  # weeks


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


def with_breaks(fit: ThurstoneResult, name: str, summary: pd.DataFrame) -> pd.Series:
    """A correlation's row of ``summary``, with any break between seasons spread over the season."""
    if (other := f"{name}_break") not in fit.parameters:
        return summary.loc[name]
    values = np.vstack([[*fit.parameters.values()], fit._parameter_draws(2000)])
    table = pd.DataFrame(values, columns=[*fit.parameters])
    both = (table[name] * table[other] ** (1 / _season_length(fit.matches))).to_numpy()
    row = {"estimate": both[0], "se": both[1:].std() if np.ptp(both[1:]) else np.nan}
    if (summary.loc[[name, other], "upper"] < 1).any():  # else draws would wrongly exclude 1
        row["lower"], row["upper"] = np.quantile(both[1:], [0.025, 0.975])
    return pd.Series(row, summary.columns)


def _season_length(matches: Matches) -> float:
    """The mean time from one season's opening to the next's."""
    frame = matches.frame
    openings = frame.groupby("season")["time"].min()
    if len(openings) > 1:
        return float(np.ptp(openings) / np.ptp(openings.index))
    return YEAR if matches.clock == "date" else max(float(np.ptp(frame["time"])) + 1, SEASON)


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
