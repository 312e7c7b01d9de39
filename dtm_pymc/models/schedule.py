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
from dtm_pymc.matches.cells import positions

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


def active_teams(matches: Matches, time: float) -> list[str]:
    """The teams of the season under way at ``time``.

    While teams have plainly yet to appear, as on an opening day, last season's count too.
    """
    frame, season = matches.frame, season_at(matches, time)
    rows = [frame.loc[frame["season"] == s, ["home", "away"]] for s in (season, season - 1)]
    now, before = ({*sides["home"].unique(), *sides["away"].unique()} for sides in rows)
    opening = len(now) < len(before) and len(rows[0]) < len(now)
    return sorted(now | before if opening or len(now) < 0.8 * len(before) else now)


def presence(matches: Matches, times: np.ndarray) -> np.ndarray:
    """Whether each team has a match in the season under way at each time."""
    frame, teams = matches.frame, pd.Index(matches.teams)
    seasons, season = np.unique(frame["season"], return_inverse=True)
    plays = np.zeros((len(teams), len(seasons)), dtype=bool)
    for side in "home", "away":
        plays[positions(frame[side], teams), season] = True
    return plays[:, np.searchsorted(seasons, season_at(matches, times))]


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
        times = _thinned(matches.played.frame["time"].unique(), most)
    else:
        times = np.array([matches.time_of(when) for when in np.atleast_1d(times)])
    if not (len(teams) and len(times)):
        raise InputError("Ask for at least one team and one time.")
    check_cells(len(teams), len(times), draws)
    return teams, times


def ranked(matches: Matches, at: Any, average: bool) -> tuple[list[str], np.ndarray]:
    """Whom a ranking covers, and the times over which it averages."""
    time, season = (matches.played.frame[name].to_numpy() for name in ("time", "season"))
    now = time[-1] if at is None else matches.time_of(at)
    teams = active_teams(matches, now)
    so_far = average & (season == season_at(matches, now)) & (time < now)
    return teams, _thinned(np.append(np.unique(time[so_far]), now), 200_000 // len(teams))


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


def regrouped(notes: tuple[str, ...], matches: Matches) -> tuple[str, ...]:
    """An earlier fit's notes, with the one on groups brought up to ``matches``."""
    home, away = (positions(matches.played.frame[side], matches.teams) for side in ("home", "away"))
    return *(note for note in notes if _APART not in note), *group_notes(matches.teams, home, away)
