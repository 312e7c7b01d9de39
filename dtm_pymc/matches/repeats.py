"""Results that come twice, in different tables."""

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches.calendar.clock import Schedule
from dtm_pymc.matches.log import place
from dtm_pymc.matches.sides import meet_again
from dtm_pymc.matches.teams import Roster


def check_given_once(rows: pd.DataFrame, roster: Roster, when: Schedule) -> None:
    """Refuse a result that two tables both have."""
    if len(rows.index.levels[0]) == 1:
        return
    moment = np.where(when.dated, when.days.view(np.int64), when.rounds + 1e6 * when.season)
    suspects = when.played & ~np.isnan(moment) & meet_again(roster.codes, moment)
    home, away = roster.codes[:, suspects]
    same = rows[suspects].assign(home=home, away=away, time=moment[suspects])
    result = ["time", "home", "away", "home_score", "away_score", "outcome"]
    table = same.index.codes[0]
    group = same.groupby(result, dropna=False, sort=False).ngroup().to_numpy()
    original = np.unique(group, return_index=True)[1][group]
    if (wrong := table != table[original]).any():
        row = int(np.argmax(wrong))
        raise InputError(
            f"{place(same.index[row])} repeats the match at {place(same.index[original[row]])}; "
            "the same results are given twice."
        )
