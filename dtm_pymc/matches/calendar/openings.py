"""Finding the days on which seasons open, from the schedule alone. Results play no part.

Any pause may part two seasons. Each way of cutting the schedule gets a score, in rough log odds,
and dynamic programming finds the best. A season lasts under a year and does not break off soon
after its start, and the next opens about a year after it. A pause counts for more if it is long,
spans midsummer, or brings new teams. It counts for less if the teams go on to the pairings that
they had left, or only some of them go on.
"""

import numpy as np
from numpy.typing import NDArray

from dtm_pymc.matches.calendar.dates import DAY, Days
from dtm_pymc.matches.calendar.seasons import Integers, rising, starting_years, year_of

# All in days.
_PAUSE = 14  # the shortest gap that can part two seasons
_BREAK = 45  # a gap that sports played all year do not have
_EVEN_ODDS = 90  # a gap that is as likely to part two seasons as not
_OPENING = 30  # the start of a season, in which all its teams appear
_LONG_SEASON = 335
_OVER_A_YEAR = 400
_LONGEST = 500


def from_dates(days: Days, teams: NDArray[np.intp]) -> Integers:
    """Each match's season, as its starting year. ``teams`` is shaped (2, matches)."""
    since = days.view(np.int64) - days.view(np.int64).min()
    busy = np.bincount(since) > 0
    calendar, day = days.min() + np.flatnonzero(busy) * DAY, (np.cumsum(busy) - 1)[since]
    gaps = np.diff(calendar, prepend=calendar[0]).astype(np.int64)
    if _is_year_round(calendar, gaps, np.bincount(day)):
        return year_of(calendar)[day]
    starts = _best_starts(_Schedule(calendar, day, teams), np.flatnonzero(gaps >= _PAUSE))
    years = starting_years(calendar[starts])
    if np.count_nonzero(np.diff(years) == 0) > 1 + len(years) // 10:
        return year_of(calendar)[day]  # scattered events, not seasons
    return np.repeat(rising(years), np.diff([*starts, len(calendar)]))[day]


def _is_year_round(calendar: Days, gaps: Integers, matches: Integers) -> bool:
    """Do most matches lie in over a year without a break, and is no time of year always quiet?"""
    stretch = np.cumsum(gaps >= _BREAK)
    lengths = np.bincount(stretch, np.where(gaps >= _BREAK, 0, gaps))
    if np.average((lengths > _OVER_A_YEAR)[stretch], weights=matches) <= 0.5:
        return False
    by_day = np.bincount((calendar - calendar.astype("datetime64[Y]")).view(np.int64), matches, 366)
    quietest = np.convolve(np.tile(by_day, 2), np.ones(21) / 21, "valid").min()
    return bool(quietest > 0.03 * by_day.mean())


class _Schedule:
    """Matches by day, and for each the day on which its teams, and its pairing, last appeared."""

    def __init__(self, calendar: Days, day: Integers, teams: NDArray[np.intp]) -> None:
        order = np.argsort(day, kind="stable")
        day, (home, away) = day[order], teams[:, order]
        self.days = calendar.view(np.int64)
        self.summers = year_of(calendar + 184 * DAY)
        self.first_match = np.searchsorted(day, np.arange(len(calendar) + 1))
        self.team_seen = _previous(np.column_stack([home, away]).ravel(), day.repeat(2))
        self.pairing_seen = _previous(home * (teams.max() + 1) + away, day)

    def season(self, first: int, end: int) -> float:
        """The score of a season that lasts from day ``first`` until just before ``end``."""
        too_long = max(0, self.days[end - 1] - self.days[first] - _LONG_SEASON) / 10
        early = self.days[
            first : min(end, np.searchsorted(self.days, self.days[first] + 2 * _OPENING) + 1)
        ]
        halting = 2.0 * (first > 0 and (np.diff(early) >= _BREAK).any())
        if end == len(self.days):
            return float(-too_long - halting)
        too_soon = max(0, _LONG_SEASON - self.days[end] + self.days[first]) / 25
        if first == 0:  # the data may begin at any point of a season
            too_soon = min(too_soon, 0.5)
        return float(self._pause(end) + self._change(first, end) - too_long - too_soon - halting)

    def _pause(self, end: int) -> float:
        gap = self.days[end] - self.days[end - 1]
        return float(
            2 * np.log(gap * (1 + (self.summers[end] > self.summers[end - 1])) / _EVEN_ODDS)
        )

    def _change(self, first: int, end: int) -> float:
        """What the teams and pairings after a pause say, beside those of the season so far."""
        last = np.searchsorted(self.days, self.days[end] + _OPENING)
        a, b, c = self.first_match[[first, end, last]].tolist()
        teams = np.count_nonzero(self.team_seen[2 * a : 2 * b] < first)
        # Among many teams who each play seldom, new names and new pairings mean nothing.
        covered = min(1.0, (b - a) / (teams * (teams - 1) or 1))
        if covered < 0.1 or b - a < 4 * teams:
            return 0.0
        playing = np.count_nonzero(self.team_seen[2 * b : 2 * c] < end)
        newcomers = np.count_nonzero(self.team_seen[2 * b : 2 * c] < first)
        if newcomers >= max(2, playing / 20):  # one new name may be a misspelling
            return 3.0
        expected = covered * (c - b)
        resumed = np.count_nonzero(self.pairing_seen[b:c] >= first) < expected / 5
        fewer = not newcomers and playing < 0.85 * teams and last < len(self.days)
        return -max(min(4.0, expected / 2) * resumed, 3.0 * fewer)


def _previous(values: Integers, day: Integers) -> Integers:
    """The day of the previous entry with the same value, or -1."""
    order = np.argsort(values, kind="stable")
    again = np.flatnonzero(np.diff(values[order]) == 0)
    previous = np.full(len(values), -1)
    previous[order[again + 1]] = day[order[again]]
    return previous


def _best_starts(schedule: _Schedule, pauses: Integers) -> list[int]:
    """The days that open seasons: the first, and the best choice among those after ``pauses``."""
    cuts, days = [0, *pauses.tolist(), len(schedule.days)], schedule.days
    best = [(0.0, 0)]  # for each cut: the best score up to it, and the cut before
    for number, end in enumerate(cuts[1:], start=1):
        options: list[tuple[float, int]] = []
        for earlier in reversed(range(number)):
            if options and days[end - 1] - days[cuts[earlier]] > _LONGEST:
                break
            options.append((best[earlier][0] + schedule.season(cuts[earlier], end), earlier))
        best.append(max(options))
    chosen = [best[-1][1]]
    while chosen[-1]:
        chosen.append(best[chosen[-1]][1])
    return [cuts[number] for number in reversed(chosen)]
