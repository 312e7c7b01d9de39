"""The seasons of further matches, numbered on from a history's."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches.calendar import seasons
from dtm_pymc.matches.calendar.clock import Schedule
from dtm_pymc.matches.calendar.openings import from_dates
from dtm_pymc.matches.calendar.seasons import Integers
from dtm_pymc.matches.competitions import calendars
from dtm_pymc.matches.record import Record
from dtm_pymc.matches.teams import Roster, roster_of

_BEYOND_CHANCE = 4


def continued(
    history: Record, old: Schedule, rows: pd.DataFrame, new: Schedule, roster: Roster, ours: bool
) -> Integers:
    """The seasons of further rows, each on the calendar of its own competition.

    The labels of a frame of ``ours`` are numbers already, and may have been guessed.
    """
    known = roster_of(history.frame)
    position = {name: code for code, name in enumerate(dict.fromkeys(known.names + roster.names))}
    teams = np.array([position[name] for name in roster.names])[roster.codes]
    shared = ["date", "competition"] if "competition" in history.frame else ["date"]
    both = pd.concat([history.frame[shared], rows[shared]], ignore_index=True)
    before, after = np.split(calendars(both, np.hstack([known.codes, teams])), [len(old.days)])
    lag = None if ours else history.season_lag
    season = np.zeros(len(rows), dtype=np.int64)
    for group in np.unique(after):
        past, ahead = before == group, after == group
        if not past.any() and new.dated[ahead].all():
            season[ahead] = from_dates(new.days[ahead], teams[:, ahead])
            continue
        past |= not past.any()
        season[ahead] = _continued(
            old[past], known.codes[:, past], new[ahead], teams[:, ahead], rows["season"][ahead], lag
        )
    return season


def _continued(
    old: Schedule,
    old_teams: NDArray[np.intp],
    new: Schedule,
    teams: NDArray[np.intp],
    labels: pd.Series,
    lag: int | None,
) -> Integers:
    """By labels like the history's, else by date, else by other labels, else by the rounds."""
    season = _by_rounds(old, old_teams, new, teams)
    numbers = seasons.label_numbers(labels) - (lag or 0)
    # A table read alone, with neither dates nor seasons, says 0; that is no label of ours.
    labelled = (np.abs(numbers - old.current_season) < 200) & (numbers != 0)
    season[labelled] = numbers[labelled]

    if new.dated.any() and old.dated.any():
        both = np.hstack([old_teams[:, old.dated], teams[:, new.dated]])
        season[new.dated] = _by_dates(old, new.days[new.dated], both)
        # Labels say better than dates can on which day a season opens.
        if lag is not None and (near := new.dated & (np.abs(numbers - season) <= 1)).any():
            season[near] = numbers[near]
            parted = seasons.without_overlap(np.r_[old.season, season], (old + new).weeks)
            return parted[len(old.season) :]
    return season


def _by_dates(old: Schedule, days: NDArray[np.datetime64], teams: NDArray[np.intp]) -> Integers:
    """Number all the dates afresh, and count on from the history's own nearest day."""
    known, first = np.unique(old.days[old.dated], return_index=True)
    fresh = from_dates(np.concatenate([old.days[old.dated], days]), teams)
    own, theirs, wanted = old.season[old.dated][first], fresh[first], fresh[-len(days) :]
    before = np.maximum(np.searchsorted(known, days, side="right") - 1, 0)
    after = np.minimum(before + 1, len(known) - 1)
    season = own[before] + wanted - theirs[before]
    # The history's last days may have opened a season unnoticed, so go by the middle of its last.
    middle = (np.searchsorted(own, own[-1]) + len(own) - 1) // 2
    beyond = np.maximum(season, own[middle] + wanted - theirs[middle])
    return np.where(days < known[-1], np.minimum(season, own[after]), beyond)


def _by_rounds(
    old: Schedule, old_teams: NDArray[np.intp], new: Schedule, teams: NDArray[np.intp]
) -> Integers:
    """Go on from the season that has these pairings, or else from the current one.

    The first round coming again with other pairings starts the next season.
    """
    season = seasons.from_rounds(new.rounds, teams)
    if np.isnan(new.rounds).all():
        return old.current_season + season
    first = set(zip(new.rounds[season == 0].tolist(), *teams[:, season == 0].tolist(), strict=True))
    listed = [slot in first for slot in zip(old.rounds.tolist(), *old_teams.tolist(), strict=True)]
    numbers, counts = np.unique(old.season[listed], return_counts=True)
    inside = old.season == old.current_season
    sizes = np.array([np.count_nonzero(old.season == number) for number in numbers])
    # One or two pairings often fall in the same round of an earlier season by chance.
    enough = (numbers >= old.current_season) | (counts >= _BEYOND_CHANCE)
    found = numbers[enough & (2 * counts > np.minimum(len(first), sizes))]
    if len(found):
        return (found[0] if season.any() else found[-1]) + season
    so_far = np.flatnonzero(inside & old.played)
    so_far = so_far[np.argsort(old.rounds[so_far], kind="stable")]
    joined = seasons.from_rounds(
        np.r_[old.rounds[so_far], new.rounds], np.hstack([old_teams[:, so_far], teams])
    )[len(so_far) :]
    if joined.any():  # as one table would be read
        return old.current_season + joined
    opening = np.fmin.reduce(old.rounds[inside])
    moved_on = (old.rounds[inside & old.played] > opening).any()
    again = teams[:, (new.rounds == opening) & (season == 0)]
    restarts = moved_on and np.isin(again, old_teams[:, inside & (old.rounds == opening)]).any()
    return old.current_season + int(restarts) + season


def settled_seasons(
    frame: pd.DataFrame, size: int, unlabelled: bool
) -> tuple[Integers, NDArray[np.bool_]]:
    """The seasons of a history that grew past ``size`` rows, and which matches were misfiled."""
    when, teams = Schedule.of(frame), roster_of(frame).codes
    groups, old = calendars(frame, teams), np.arange(len(frame)) < size
    season, moved = when.season.copy(), np.zeros(len(frame), dtype=bool)
    for group in np.unique(groups[~old]):
        rows = groups == group
        if unlabelled and (rows & old).any():
            season[rows] = _with_opening_days(when[rows], teams[:, rows], season[rows & old].max())
        parted = seasons.without_overlap(season[rows], when.time[rows])
        moved[rows], season[rows] = parted != season[rows], parted
    return season, moved


def _with_opening_days(when: Schedule, teams: NDArray[np.intp], last: int) -> Integers:
    """Give a new season the first days that were filed under ``last`` before it showed."""
    ended, opened = (np.flatnonzero(when.dated & (when.season == s)) for s in (last, last + 1))
    if not (len(ended) and len(opened)):
        return when.season
    fresh = np.zeros(len(when.days), dtype=np.int64)
    fresh[when.dated] = from_dates(when.days[when.dated], teams[:, when.dated])
    early = ended[fresh[ended] == fresh[opened].min()]
    season = when.season.copy()
    if 2 * len(early) < len(ended):  # or else the dates do not show this change of season at all
        season[early] += 1
    return season
