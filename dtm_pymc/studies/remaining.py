"""The fixtures that a season has left: those listed, and those a double round robin implies."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches


def whole_season(matches: Matches) -> tuple[Matches, list[str]]:
    """The season under way with all its fixtures, and a note if any had to be inferred."""
    frame, fixtures = matches.frame, matches.fixtures.frame
    current = matches.played.frame["season"].max()
    if len(fixtures) and fixtures["season"].max() > current:
        current = current if (fixtures["season"] == current).any() else current + 1
    season = matches.select(frame["season"] == current)
    listed, size = len(season.fixtures), len(season.teams)

    if objection := _objection(season, len(matches.select(frame["season"] == current - 1).teams)):
        if listed:
            return season, []
        raise InputError(
            f"This season is no double round robin, since {objection}: "
            "list its remaining fixtures as rows without scores."
        )
    single = len(season) == _pairs(season).nunique() == size * (size - 1) // 2
    if len(season) == size * (size - 1) or (single and listed):
        return season, []
    inferred = _inferred(season)
    note = f"{len(inferred):,} fixtures were inferred, for a double round robin of {size} teams."
    return replace(season, frame=pd.concat([season.frame, inferred], ignore_index=True)), [note]


def _pairs(season: Matches) -> pd.Series:
    return pd.Series(list(map(frozenset, season.frame[["home", "away"]].to_numpy())))


def _objection(season: Matches, last_size: int) -> str:
    """Why these matches are not the start of a double round robin, or nothing if they may be."""
    frame, size = season.frame, len(season.teams)
    counts, met = pd.concat([frame["home"], frame["away"]]).value_counts(), _pairs(season).nunique()
    if len(repeats := frame[frame.duplicated(["home", "away"])]):
        return f"{repeats['home'].iloc[0]} is at home to {repeats['away'].iloc[0]} more than once"
    if frame["neutral"].mean() > 0.5:
        return "most venues are neutral"
    if counts.min() < min(counts.max() / 2, counts.max() - 2):
        return f"{counts.idxmax()} has {counts.max()} matches and {counts.idxmin()} {counts.min()}"
    if len(frame) - met >= size / 2 and met < 0.7 * size * (size - 1) / 2:
        return "teams meet again while many have never met"
    if counts.max() == 1 and size < last_size:
        return f"only {size} teams have appeared, against {last_size} last season"
    return ""


def _inferred(season: Matches) -> pd.DataFrame:
    """The missing matches, a round at a time at the season's pace so far.

    Teams that have yet to meet go first. Return matches follow in the order of the first ones.
    """
    frame, teams, size = season.frame, season.teams, len(season.teams)
    when = dict(zip(zip(frame["home"], frame["away"], strict=True), frame["time"], strict=True))

    def turn(pair: tuple[int, int]) -> tuple[int, float]:
        i, j = pair
        if (teams[j], teams[i]) in when:
            return 1, when[teams[j], teams[i]]
        # Pairs with the same sum, modulo the size, share no team, and so make a round.
        return (0 if (i < j) == (i + j) % 2 else 2), (i + j) % size

    pairs = [(teams[i], teams[j]) for i, j in sorted(permutations(range(size), 2), key=turn)]
    table = pd.DataFrame([pair for pair in pairs if pair not in when], columns=["home", "away"])
    ahead = 1 + np.arange(len(table)) // (size // 2)
    last = frame["time"].max()
    if season.clock == "date":
        rounds = len(frame) / (size // 2)
        pace = (last - frame["time"].min()) / (rounds - 1) if rounds >= 4 else 1
        table["time"] = last + np.ceil(7 * pace * ahead) / 7
        table["date"] = season.labels(table["time"])
    elif season.clock == "round":
        table["time"], table["round"] = last + ahead, frame["round"].max() + ahead
    else:
        table["time"] = last
    return table.assign(season=frame["season"].iloc[0], neutral=False)
