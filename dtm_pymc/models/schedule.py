"""Who plays when: facts about a schedule that every model needs."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches


def results_of(matches: Matches) -> Matches:
    """The played matches, of which there must be some."""
    if not len(matches.played):
        raise InputError("There are no results to fit: every row is an unplayed fixture.")
    return matches.played


def season_at(matches: Matches, times: np.ndarray | float) -> np.ndarray:
    """The season of the last result at or before each time."""
    frame = matches.played.frame
    last = np.searchsorted(frame["time"].to_numpy(), times, side="right") - 1
    return frame["season"].to_numpy()[np.maximum(last, 0)]


def active_teams(matches: Matches, time: float) -> list[str]:
    """The teams of the season under way at ``time``.

    While many teams have yet to appear, as on an opening day, last season's count too.
    """
    frame, season = matches.frame, season_at(matches, time)

    def teams(of: np.ndarray) -> set[str]:
        return set(pd.unique(frame.loc[frame["season"] == of, ["home", "away"]].to_numpy().ravel()))

    now, before = teams(season), teams(season - 1)
    return sorted(now | before if len(now) < 0.8 * len(before) else now)


def group_notes(teams: list[str], home: np.ndarray, away: np.ndarray) -> tuple[str, ...]:
    """A note that lists the groups that never meet, given each result's positions in ``teams``."""
    meetings = coo_array((np.ones(len(home)), (home, away)), shape=(len(teams), len(teams)))
    _, group = connected_components(meetings, directed=False)
    groups = sorted((np.flatnonzero(group == g) for g in np.unique(group[home])), key=len)[::-1]
    if len(groups) == 1:
        return ()
    listed = "; ".join(
        ", ".join(teams[i] for i in g[:6]) + (f" and {len(g) - 6} more" if len(g) > 6 else "")
        for g in groups[:10]
    )
    return (f"{len(groups)} groups never meet, so the gap between them is not measured: {listed}.",)
