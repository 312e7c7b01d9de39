"""Numbering seasons, from their labels or from the schedule. Results play no part."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches.dates import DAY, Days

type Integers = NDArray[np.int64]
type Floats = NDArray[np.float64]

# All in days.
_PAUSE = 14  # the shortest gap that can part two seasons
_BREAK = 45  # a gap that sports played all year do not have
_OFF_SEASON = 140  # a gap that always parts two seasons; one across midsummer counts double
_LONG_SEASON = 330
_OVER_A_YEAR = 400
_LOCKDOWN = np.array(["2020-02-15", "2020-04-01", "2020-08-01"], dtype="datetime64[D]")


def _year(days: Days) -> Integers:
    return days.astype("datetime64[Y]").astype(np.int64) + 1970


def _starting_years(first_days: Days) -> Integers:
    """A week's grace, for the tour that opens on New Year's Eve."""
    return _year(first_days + 7 * DAY)


def _rising(years: Integers) -> Integers:
    """Of two seasons that seem to start in one year, the first began before the data do."""
    steps = np.arange(len(years))
    return np.minimum.accumulate((years - steps)[::-1])[::-1] + steps


def from_dates(days: Days, teams: NDArray[np.intp]) -> Integers:
    """Each match's season, as its starting year. ``teams`` is shaped (2, matches).

    A season ends at a very long gap, or at a break after which new teams appear. What is then still
    too long for one season is cut at its longest gap. A sport with no breaks gets calendar years.
    """
    since = days.view(np.int64) - days.view(np.int64).min()
    busy = np.bincount(since) > 0
    calendar, day = days.min() + np.flatnonzero(busy) * DAY, (np.cumsum(busy) - 1)[since]
    gaps = np.diff(calendar, prepend=calendar[0]).astype(np.int64)
    if _is_year_round(gaps, day):
        return _year(calendar)[day]

    before = calendar - gaps * DAY
    gaps[(before > _LOCKDOWN[0]) & (before < _LOCKDOWN[1]) & (calendar < _LOCKDOWN[2])] = 0
    midsummer = _year(calendar + 184 * DAY) > _year(before + 184 * DAY)
    weights = gaps * (1 + midsummer)
    starts = [0, *_clear_starts(gaps, weights, day, teams), len(calendar)]
    starts = [cut for a, b in pairwise(starts) for cut in _split_long(a, b, gaps, weights)]

    years = _starting_years(calendar[starts])
    if np.count_nonzero(np.diff(years) == 0) > 1 + len(years) // 10:
        return _year(calendar)[day]  # scattered events, not seasons
    return np.repeat(_rising(years), np.diff([*starts, len(calendar)]))[day]


def _is_year_round(gaps: Integers, day: Integers) -> bool:
    """Do most matches lie in stretches of over a year without a break?"""
    stretch = np.cumsum(gaps >= _BREAK)
    lengths = np.bincount(stretch, np.where(gaps >= _BREAK, 0, gaps))
    return bool((lengths > _OVER_A_YEAR)[stretch][day].mean() > 0.5)


def _clear_starts(
    gaps: Integers, weights: Integers, day: Integers, teams: NDArray[np.intp]
) -> list[int]:
    breaks = np.flatnonzero(gaps >= 2 * _PAUSE)
    if not breaks.size:
        return []
    block = np.searchsorted(breaks, day, side="right")
    blocks = np.split(teams[:, np.argsort(block)], np.cumsum(np.bincount(block))[:-1], axis=1)
    so_far = np.bincount(blocks[0].ravel(), minlength=teams.max() + 1)
    starts = []
    for start, part in zip(breaks, blocks[1:], strict=True):
        played = np.bincount(part.ravel(), minlength=len(so_far))
        newcomers = np.count_nonzero(played[so_far == 0])
        # One new name may be a misspelling, and early in a season not everyone has played.
        promoted = newcomers >= max(2, np.count_nonzero(played) / 20)
        if weights[start] >= _OFF_SEASON or (promoted and np.median(so_far[so_far > 0]) >= 8):
            starts.append(int(start))
            so_far = played
        else:
            so_far = so_far + played
    return starts


def _split_long(first: int, end: int, gaps: Integers, weights: Integers) -> list[int]:
    """The starts of the seasons among the days ``first`` to ``end``."""
    inside = slice(first + 1, end)
    length = gaps[inside].sum()
    if length <= _LONG_SEASON:
        return [first]
    cut = first + 1 + int(np.argmax(weights[inside]))
    if gaps[cut] < (_PAUSE if length > _OVER_A_YEAR else _BREAK):
        return [first]
    return _split_long(first, cut, gaps, weights) + _split_long(cut, end, gaps, weights)


def from_rounds(rounds: Floats, teams: NDArray[np.intp]) -> Integers:
    """Seasons from 0. One starts where rows in order go back to a first round already played."""
    season = np.zeros(len(rounds), dtype=np.int64)
    steps = np.diff(rounds)
    falls = np.count_nonzero(steps < 0)
    if not falls or falls > 0.6 * np.count_nonzero(steps > 0) or falls > 0.2 * len(rounds):
        return season
    opening = np.flatnonzero(rounds == np.nanmin(rounds))
    # A table may begin in the middle of a season, after that season's first round.
    slots = list(zip(teams[0].tolist(), rounds.tolist(), strict=True))
    midway = not set(slots[: opening[0]]).isdisjoint(slots[opening[0] :])
    seen = set(teams[:, : opening[0]].ravel().tolist()) if midway else set()
    for run in np.split(opening, np.flatnonzero(np.diff(opening) > 1) + 1):
        playing = set(teams[:, run].ravel().tolist())
        if seen & playing:
            season[run[0]], seen = 1, set()
        seen |= playing
    return np.cumsum(season)


def label_number(label: str) -> float:
    """The number in a season's label: 2005 for 2005, "2005-06", "05/06" or 20052006."""
    if short := re.fullmatch(r"(\d\d)[-/\u2013](\d\d)", label):
        return int(short[1]) + (1900 if int(short[1]) > 50 else 2000)
    found = re.search(r"\b(?:18|19|20)\d\d(?=\b|\d{4}$)", label) or re.search(r"\d{1,9}", label)
    return float(found[0]) if found else np.nan


def label_numbers(labels: pd.Series) -> Floats:
    """The `label_number` of each row."""
    codes, spellings = pd.factorize(labels, use_na_sentinel=False)
    return np.array([label_number(str(label)) for label in spellings])[codes]


def from_labels(labels: pd.Series, days: Days) -> Integers:
    """Seasons from their labels, none missing: starting years if every season has a date."""
    codes, spellings = pd.factorize(labels.array)
    # "2013-14" and "2013/2014" are one season, but "Apertura 2013" and "Clausura 2013" are two.
    meanings = [f"{label_number(s)} {re.sub(r'[\W\d]', '', s).lower()}" for s in spellings.tolist()]
    merged, names = pd.factorize(np.array(meanings))
    codes, numbers = merged[codes], np.array([float(name.split()[0]) for name in names])
    usable = not np.isnan(numbers).any() and len(set(numbers)) == len(numbers)
    if np.isnat(days).all():
        steps = np.diff(np.sort(numbers)).tolist() or [1]
        in_steps = usable and np.median(steps) < 50 and np.ptp(numbers) < 10_000
        return (numbers.astype(np.int64) if in_steps else np.arange(len(names)))[codes]

    dates = pd.Series(days.astype("datetime64[s]")).groupby(codes)
    firsts = dates.min().to_numpy().astype("datetime64[D]")
    lag = (numbers - _starting_years(firsts))[~np.isnat(firsts)]
    if usable and abs(np.median(lag)) <= 1 and np.ptp(numbers) < 10_000:
        return (numbers.astype(np.int64) - int(np.median(lag) == 1))[codes]  # named for its end
    order = np.argsort(dates.median().to_numpy(), kind="stable")
    years = _starting_years(np.where(np.isnat(firsts), np.nanmax(firsts) + 365 * DAY, firsts))
    return _rising(years[order])[np.argsort(order)][codes]


def spans(values: Floats, season: Integers) -> tuple[Integers, Floats, Floats]:
    """The seasons that have values, with the least and the greatest value in each."""
    first, position = season.min(), season - season.min()
    least, greatest = np.full((2, position.max() + 1), [[np.inf], [-np.inf]])
    np.fmin.at(least, position, values)
    np.fmax.at(greatest, position, values)
    (present,) = np.nonzero(least <= greatest)
    return present + first, least[present], greatest[present]


def without_overlap(season: Integers, time: Floats) -> Integers:
    """Part seasons at the times that move the fewest matches into another season."""
    numbers, firsts, lasts = spans(time, season)
    if (firsts[1:] > lasts[:-1]).all():
        return season
    timed = ~np.isnan(time)
    times, moment = np.unique(time[timed], return_inverse=True)
    ends = []
    for number in numbers[:-1]:
        gain = np.bincount(moment, np.where(season[timed] <= number, 1, -1)).cumsum()
        ends.append(times[np.argmax(gain)])
    return np.where(timed, numbers[np.searchsorted(np.maximum.accumulate(ends), time)], season)
