"""Ordering a tournament's matches by round, when they all bear the tournament's date."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches.cells import convert, key

OWN_DATE = "tournament_date"

# Days after the tournament's date. The final comes before the next week's tournaments begin.
_STAGES = {
    "r128|roundof128|1stround|firstround|rr|roundrobin|q[1-4]|er": 0,
    "r64|roundof64|2ndround|secondround": 1,
    "r32|roundof32|3rdround|thirdround": 2,
    "r16|roundof16|4thround|fourthround": 3,
    "qf|quarterfinals?": 4,
    "sf|semifinals?": 5,
    "f|(the)?finals?|br|bronze(medal)?(match)?|(3rd|third)place": 6,
}


def stage_day(label: str) -> float:
    """The day of a tournament on which a round counts as played."""
    return next((day for names, day in _STAGES.items() if re.fullmatch(names, key(label))), np.nan)


def stage_days(labels: pd.Series) -> NDArray[np.timedelta64]:
    """The days to add to each row's date, which depend on its round's label alone."""
    return np.nan_to_num(convert(labels, stage_day)).astype("timedelta64[D]")


def share_one_date(
    days: NDArray[np.datetime64], labels: pd.Series, teams: NDArray[np.intp]
) -> bool:
    """Do sides often have matches of different rounds on one date?"""
    stage = np.tile(stage_days(labels).view(np.int64), 2)
    visit = teams.ravel() * 200_000 + np.tile(days.view(np.int64), 2) % 200_000
    return len(np.unique(visit * 7 + stage)) > 1.2 * len(np.unique(visit))
