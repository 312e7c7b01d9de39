"""Who plays when: facts about a schedule that every model needs."""

from collections.abc import Sequence, Sized
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, read_matches

USUAL_CELLS, USUAL_NUMBERS = 2_000_000, 100_000_000  # by default, times are thinned to these
MAX_CELLS, MAX_NUMBERS = 20_000_000, 250_000_000  # teams x times; and that times the draws
_APART = "groups never meet, so the gap between them is not measured"


def results_of(matches: Matches) -> Matches:
    """The played matches, of which there must be some."""
    if not len(matches.played):
        raise InputError("There are no results to fit: every row is an unplayed fixture.")
    return matches.played


def _opened(time: np.ndarray, season: np.ndarray, times: np.ndarray | float) -> np.ndarray:
    first, openings = season.min(), np.full(np.ptp(season) + 1, np.inf)
    np.minimum.at(openings, season - first, time)
    openings = np.minimum.accumulate(openings[::-1])[::-1]
    return first + np.maximum(np.searchsorted(openings, times, side="right") - 1, 0)


def season_at(matches: Matches, times: np.ndarray | float) -> np.ndarray:
    """The last season to have opened by each time, with a result or with a fixture."""
    return _opened(matches.frame["time"].to_numpy(), matches.frame["season"].to_numpy(), times)


def _appearances(matches: Matches) -> tuple[np.ndarray, np.ndarray]:
    """The row and the team of everyone who plays, on either side."""
    row, team, _ = map(np.concatenate, zip(*map(matches.members, ("home", "away")), strict=True))
    return row, team


def _calendars(matches: Matches) -> tuple[np.ndarray, list[np.ndarray]]:
    """The calendar by which each team last played, and the rows of each calendar."""
    frame, last = matches.frame, np.zeros(len(matches.teams), dtype=np.int64)
    codes, names = pd.factorize(matches.calendars if np.ptp(frame["season"]) else last)
    if len(names) < 2:
        return last, [np.arange(len(frame))]
    row, team = _appearances(matches)
    order = np.argsort(frame["time"].to_numpy()[row], kind="stable")
    last[team[order]] = codes[row[order]]
    return last, [np.flatnonzero(codes == i) for i in range(len(names))]


def team_seasons(matches: Matches, teams: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The season under way for teams, given by position, at times.

    Competitions open theirs on different days, so while a team's own is a season behind the
    others and has played within half a year, that is the one that counts.
    """
    teams, times = np.broadcast_arrays(teams, times)
    found, (last, competitions) = season_at(matches, times), _calendars(matches)
    time, season = (matches.frame[name].to_numpy() for name in ("time", "season"))
    for i, rows in enumerate(competitions if len(competitions) > 1 else []):
        asked = (last[teams] == i) & (times >= time[rows].min()) & (times < time[rows].max() + 26)
        found[asked] = np.maximum(_opened(time[rows], season[rows], times[asked]), found[asked] - 1)
    return found


def _plays(matches: Matches) -> tuple[int, np.ndarray]:
    """The first season, and how many matches each team has in each."""
    season = matches.frame["season"].to_numpy()
    first, shape = season.min(), (len(matches.teams), np.ptp(season) + 1)
    sides = (matches.members(side) for side in ("home", "away"))
    cells = (team * shape[1] + season[row] - first for row, team, _ in sides)
    return first, np.reshape(sum(np.bincount(x, minlength=np.prod(shape)) for x in cells), shape)


def _groups(size: int, home: np.ndarray, away: np.ndarray) -> np.ndarray:
    """For each team, a number that it shares with those to which a chain of meetings leads."""
    meetings = coo_array((np.ones(len(home)), (home, away)), shape=(size, size))
    return connected_components(meetings, directed=False)[1]


def _linked_to(matches: Matches, chosen: np.ndarray) -> np.ndarray:
    """Which teams are in a group with any that the mask has ``chosen``."""
    if not chosen.any():
        return chosen
    row, team = _appearances(matches)
    one = np.empty(len(matches), team.dtype)  # of those who play in each match
    one[row] = team
    group = _groups(len(chosen), team, one[row])
    return np.isin(group, group[chosen])


def active_teams(matches: Matches, time: float) -> list[str]:
    """The teams of the season under way at ``time``.

    While teams have plainly yet to appear, as on an opening day, last season's count too. So do
    those that may have moved to a tier whose season has yet to open.
    """
    (first, plays), teams = _plays(matches), np.arange(len(matches.teams))
    season = team_seasons(matches, teams, np.array(time)) - first
    now, before = plays[teams, season], (plays[teams, season - 1] > 0) & (season > 0)
    before &= season == season.max()
    seen = np.count_nonzero(now[season == season.max()])
    opening = seen < before.sum() and now[season == season.max()].sum() < 2 * seen
    moved = _linked_to(matches, (now > 0) & (season < season.max()))
    active = (now > 0) | (before & (moved | (opening or seen < 0.8 * before.sum())))
    return [matches.teams[i] for i in np.flatnonzero(active)]


def presence(matches: Matches, times: np.ndarray) -> np.ndarray:
    """Whether each team has a match in the season under way at each time."""
    (first, plays), teams = _plays(matches), np.arange(len(matches.teams))[:, None]
    if len(_calendars(matches)[1]) == 1:
        return plays[:, season_at(matches, times) - first] > 0
    return plays[teams, team_seasons(matches, teams, times) - first] > 0


def _results(matches: Matches) -> pd.DataFrame:
    """The time and season of each result, in any order."""
    return matches.frame.loc[matches.frame["outcome"].notna(), ["time", "season"]]


def check_teams(matches: Matches, teams: Sequence[str], advice: str = "") -> None:
    """Refuse a name that is not among the teams, and offer the nearest."""
    if unknown := sorted(set(teams) - set(matches.teams)):
        nearest = ", ".join(get_close_matches(str(unknown[0]), matches.teams, cutoff=0.0))
        raise InputError(f"Unknown team {unknown[0]!r}; the nearest names are {nearest}.{advice}")


def check_cells(
    teams: int, times: int, draws: int, advice: str = "fewer teams, times or draws"
) -> None:
    """Refuse an array that would not leave room to work in a few gigabytes."""
    if teams * times > MAX_CELLS or teams * times * draws > MAX_NUMBERS:
        raise InputError(
            f"An array of {draws:,} x {teams:,} x {times:,} is past the limit of {MAX_CELLS:,} "
            f"numbers a draw and {MAX_NUMBERS:,} in all; ask for {advice}."
        )


def _thinned(times: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced ``times`` that end on the last."""
    return times[:: -len(times) // max(1, most)][::-1]


def grid_of(
    matches: Matches, teams: Sequence[str] | None, times: Any, draws: int = 1
) -> tuple[list[str], np.ndarray]:
    """The teams and times asked for: by default all teams, at as many times as stays small."""
    teams = [teams] if isinstance(teams, str) else list(matches.teams if teams is None else teams)
    check_teams(matches, teams)
    if times is None:
        most = min(USUAL_CELLS, USUAL_NUMBERS // draws) // max(1, len(teams))
        times = _thinned(np.sort(_results(matches)["time"].unique()), most)
    else:
        times = np.atleast_1d(times)
        if times.dtype.kind == "M" and matches.clock == "date" and not np.isnat(times).any():
            times = times.astype("datetime64[D]").astype(np.int64) / 7
        else:
            times = np.array([matches.time_of(when) for when in times])
    if not (len(teams) and len(times)):
        raise InputError("Ask for at least one team and one time.")
    check_cells(len(teams), len(times), draws)
    return teams, times


def ranked(
    matches: Matches, at: Any, average: bool, teams: Sequence[str] | None = None
) -> tuple[list[str], np.ndarray]:
    """Whom a ranking covers, and the times over which it averages. ``teams`` may be "all"."""
    time, season = (column.to_numpy() for _, column in _results(matches).items())
    now = time.max() if at is None else matches.time_of(at)
    if teams is None:
        chosen = active_teams(matches, now)
    elif isinstance(teams, str) and teams == "all":
        chosen = matches.counted.teams
    else:
        chosen = sorted(set(grid_of(matches, teams, None)[0]))
    so_far = time[(season == season_at(matches, now)) & (time < now)] if average else []
    return chosen, _thinned(np.append(np.unique(so_far), now), 200_000 // len(chosen))


def ranking_table(teams: Sequence[str], ability: np.ndarray, qse: Any) -> pd.DataFrame:
    table = pd.DataFrame({"ability": ability, "qse": qse}, pd.Index(teams, name="team"))
    table["rank"] = table["ability"].round(10).rank(ascending=False, method="min").astype(int)
    return table.sort_values("rank", kind="stable")


def round_robin(teams: int | Sequence[str], legs: int = 2) -> Matches:
    """A schedule in rounds, in which every pair meets ``legs`` times, at alternate venues.

    Examples
    --------
    >>> round_robin(["Ajax", "Feyenoord", "PSV"]).frame
    """
    count = len(teams) if isinstance(teams, Sized) else teams
    whole = (
        isinstance(count, Integral) and isinstance(legs, Integral) and not isinstance(teams, str)
    )
    if not whole or count < 2 or legs < 1 or count * count * legs > 10_000_000:
        raise InputError(
            "A round robin has at least 2 teams and 1 leg, and under 5 million matches."
        )
    if not isinstance(teams, Sized):
        teams = [f"Team {i + 1:0{len(str(count))}}" for i in range(count)]
    # The circle method: one seat stays, perhaps as the bye, and the others turn around it.
    n = count - 1 + count % 2
    turn, seat = np.divmod(np.arange(legs * n * (n + 1) // 2), (n + 1) // 2)
    first, second = (turn + seat) % n, np.where(seat, (turn - seat) % n, n)
    swap = (np.where(seat, seat, turn % n) + turn // n) % 2 == 1
    sides = np.where(swap, [second, first], [first, second])[:, second < count]
    home, away = np.array(teams)[sides]
    return read_matches(
        pd.DataFrame({"round": turn[second < count] + 1, "home": home, "away": away})
    )


def group_notes(teams: list[str], home: np.ndarray, away: np.ndarray) -> tuple[str, ...]:
    """A note that lists the groups that never meet, given each result's positions in ``teams``."""
    group = _groups(len(teams), home, away)
    groups = sorted((np.flatnonzero(group == g) for g in np.unique(group[home])), key=len)[::-1]
    if len(groups) == 1:
        return ()
    listed = "; ".join(
        ", ".join(teams[i] for i in g[:3]) + (f" and {len(g) - 3:,} more" if len(g) > 3 else "")
        for g in groups[:4]
    ) + "; and others" * (len(groups) > 4)
    return (f"{len(groups)} {_APART}: {listed}.",)
