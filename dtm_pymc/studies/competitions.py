"""The separate competitions within a season: those named, and groups of teams that never meet."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Ints
from dtm_pymc.matches import Matches

EVERYTHING = "all"
# After two rounds a league still falls into pieces. After three it hardly ever does.
ROUNDS_TO_LINK = 3
PAUSE = 3  # weeks or rounds for which a league may rest in mid-season


def appearances(matches: Matches) -> pd.Series:
    """How many rows each side has."""
    return pd.concat([matches.frame["home"], matches.frame["away"]]).value_counts()


def spelled_out(matches: Matches) -> Matches:
    """The same matches, with a row for each where one row stood for several."""
    if "count" not in matches.frame:
        return matches
    parts = [matches.played.frame, matches.fixtures.frame.drop(columns="count")]
    return replace(matches, frame=pd.concat(parts, ignore_index=True))


def pieces(matches: Matches) -> Ints:
    """For each row, a number shared by the rows that a chain of opponents links to it."""
    codes, sides = pd.factorize(pd.concat([matches.frame["home"], matches.frame["away"]]))
    home, away = codes.reshape(2, -1)
    meetings = coo_array((np.ones(len(home)), (home, away)), shape=(len(sides), len(sides)))
    return connected_components(meetings, directed=False)[1][home]


def groups(matches: Matches) -> list[Matches]:
    """The sets of teams that never meet. Those that have played too little to tell stay as one."""
    if not len(matches):
        return []
    piece = pieces(matches)
    sides = pd.concat([matches.frame["home"], matches.frame["away"]])
    by_side = pd.Series(np.tile(piece, 2)).groupby(sides.to_numpy())
    usual = by_side.size().groupby(by_side.first()).median().to_numpy()
    group = pd.Series(np.where(usual[piece] >= ROUNDS_TO_LINK, piece, -1))
    return [matches.select(rows) for rows in group.groupby(group).indices.values()]


def competitions(season: Matches) -> dict[str, Matches]:
    """Each competition of one season, under its name or that of one of its teams."""
    found, names = {}, _names(season)
    for name, rows in names.groupby(names).indices.items():
        part = season.select(rows)
        if name:
            part = replace(part, frame=part.frame.assign(competition=name))
        apart = groups(part)
        for group in apart:
            team = f"the group of {appearances(group).sort_index().idxmax()}"
            found[team if not name else name if len(apart) == 1 else f"{team} in {name}"] = group
    return found


def rows_of(matches: Matches, competition: Any) -> NDArray[np.bool_]:
    """The rows of the competition, or else of the team, of that name; by default, all."""
    frame, name = matches.frame, str(competition)
    if competition is None:
        return np.ones(len(frame), dtype=bool)
    named = frame.get("competition", pd.Series([], dtype=str))
    for rows in named == name, (frame["home"] == name) | (frame["away"] == name):
        if rows.any():
            return rows.to_numpy(bool, na_value=False)
    if name == EVERYTHING:
        return rows_of(matches, None)
    known = _listed(sorted(named.dropna().unique())) or "not named, so give one of the teams"
    raise InputError(f"No competition or team is called {name!r}. The competitions are {known}.")


def under_way(matches: Matches, competition: Any, coming: bool = False) -> Matches:
    """The season of the last result, or the next if only that has fixtures or they are `coming`.

    A winter league and a summer league are under way together in seasons of different numbers.
    """
    frame, season = matches.frame, matches.frame["season"]

    def current(rows: Any, by: Any) -> pd.Series:
        done, waiting = (rows & (frame["outcome"].isna() == left) for left in (False, True))
        if coming and not waiting.any():  # they need not name their competition
            waiting = frame["outcome"].isna()
        last = season.where(done).groupby(by).transform("max")
        ahead = season.where(waiting & (coming | ~(season < last))).groupby(by).transform("min")
        return season == ahead.fillna(last)

    own = current(rows_of(matches, competition), matches.calendars)
    latest = own & current(own, np.zeros(len(frame)))
    times, span = frame["time"].where(own).groupby(matches.calendars), frame["time"][latest]
    beside = (times.transform("max") + PAUSE > span.min()) & (times.transform("min") < span.max())
    return spelled_out(matches.select(latest | (own & beside)))


def one_of(found: dict[str, Matches], competition: Any) -> tuple[str, Matches]:
    """The competition asked for by name, or the one in which the team asked for plays most."""
    if competition is not None:
        name = str(competition)
        named = {k: m for k, m in found.items() if (_names(m) == name).any()}
        plays = {k: appearances(m).get(name, 0) for k, m in found.items()}
        most = max(plays, key=plays.__getitem__)
        found = named or ({most: found[most]} if plays[most] else found)
    if len(found) > 1:
        raise InputError(
            f"There are {len(found)} competitions: {_listed(list(found))}. Choose one with "
            f"competition= (--competition), by its name or by one of its teams; "
            f"{EVERYTHING!r} puts them in one table."
        )
    return next(iter(found.items()))


def _names(season: Matches) -> pd.Series:
    """Each row's competition, or "". A row without one joins that in which its teams play most."""
    frame = season.frame
    if "competition" not in frame:
        return pd.Series("", frame.index)
    names = frame["competition"].astype(object)
    if names.hasnans:
        sides = frame.melt("competition", ["home", "away"], value_name="team")
        counts = sides[["team", "competition"]].value_counts().reset_index()
        usual = counts.drop_duplicates("team").set_index("team")["competition"].astype(object)
        home, away = (frame[side].map(usual.to_dict()).astype(object) for side in ("home", "away"))
        home, away = home.where(home.notna(), away), away.where(away.notna(), home)
        names = names.where(names.notna(), home.where(home == away))
    return names.where(names.notna(), "")


def _listed(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
