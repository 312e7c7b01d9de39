"""Which fixtures of a file with several leagues a history can speak of."""

import numpy as np
import pandas as pd

from dtm_pymc.matches import Matches
from dtm_pymc.models.schedule import active_teams


def foreign(history: Matches, fixtures: Matches) -> tuple[np.ndarray, str]:
    """A mask of the fixtures in leagues that ``history`` does not cover, and those in words.

    A named competition is covered if the history has that name, or most of its teams are active.
    Without names, a fixture is foreign if both sides are unknown. One unknown side is more likely
    a misspelling or a newcomer. If nothing would be left, nothing is foreign.
    """
    frame, now = fixtures.frame, history.counted.frame["time"].iloc[-1]

    def share_among(teams: list[str]) -> np.ndarray:
        sides = [fixtures.members(side, teams) for side in ("home", "away")]
        row, team, _ = map(np.concatenate, zip(*sides, strict=True))
        return np.bincount(row, team >= 0) / np.bincount(row)

    known, blank = share_among(history.teams), pd.Series(None, frame.index, dtype=object)
    names = frame.get("competition", blank)
    active = pd.Series(share_among(active_teams(history, now))).groupby(names).transform("mean")
    strange = ~names.isin(history.frame.get("competition", blank)) & (active <= 0.5)
    strange &= pd.Series(known).groupby(names).transform("min") < 1
    mask = np.where(names.notna(), strange, known == 0)
    if mask.all() or not mask.any():
        return np.zeros_like(mask), ""
    leagues = ", ".join(names[mask].dropna().unique())
    first = " v ".join(frame.loc[mask, ["home", "away"]].iloc[0])
    which = f"in {leagues}" if leagues else f"such as {first}"
    count = f"{mask.sum():,} fixture{'s' * int(mask.sum() > 1)}"
    return mask, f"{count} of leagues that the fit does not know, {which}"
