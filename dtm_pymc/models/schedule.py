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


def season_at(matches: Matches, times: np.ndarray | float) -> np.ndarray:
    """The last season to have opened by each time, with a result or with a fixture."""
    time, season = (matches.frame[name].to_numpy() for name in ("time", "season"))
    first, openings = season.min(), np.full(np.ptp(season) + 1, np.inf)
    np.minimum.at(openings, season - first, time)
    held = np.flatnonzero(openings < np.inf)
    return first + held[np.maximum(np.searchsorted(openings[held], times, side="right") - 1, 0)]


def _plays(matches: Matches) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The seasons; whether each team has a match in each; and how many rows each has."""
    season = matches.frame["season"].to_numpy()
    first, rows = season.min(), np.bincount(season - season.min())
    plays = np.zeros((len(matches.teams), len(rows)), dtype=bool)
    for side in "home", "away":
        row, team, _ = matches.members(side)
        plays[team, season[row] - first] = True
    return first + np.arange(len(rows)), plays, rows


def active_teams(matches: Matches, time: float) -> list[str]:
    """The teams of the season under way at ``time``.

    While teams have plainly yet to appear, as on an opening day, last season's count too.
    """
    seasons, plays, rows = _plays(matches)
    season = int(season_at(matches, time) - seasons[0])
    now, before = plays[:, season], plays[:, season - 1] & (season > 0)
    opening = now.sum() < before.sum() and rows[season] < now.sum()
    active = now | before if opening or now.sum() < 0.8 * before.sum() else now
    return [matches.teams[i] for i in np.flatnonzero(active)]


def presence(matches: Matches, times: np.ndarray) -> np.ndarray:
    """Whether each team has a match in the season under way at each time."""
    seasons, plays, _ = _plays(matches)
    return plays[:, season_at(matches, times) - seasons[0]]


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
        times = np.array([matches.time_of(when) for when in np.atleast_1d(times)])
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
    meetings = coo_array((np.ones(len(home)), (home, away)), shape=(len(teams), len(teams)))
    _, group = connected_components(meetings, directed=False)
    groups = sorted((np.flatnonzero(group == g) for g in np.unique(group[home])), key=len)[::-1]
    if len(groups) == 1:
        return ()
    listed = "; ".join(
        ", ".join(teams[i] for i in g[:6]) + (f" and {len(g) - 6} more" if len(g) > 6 else "")
        for g in groups[:10]
    )
    return (f"{len(groups)} {_APART}: {listed}.",)
