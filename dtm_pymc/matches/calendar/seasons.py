"""Numbering seasons, from their labels or from their rounds. Results play no part."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches.calendar.dates import DAY, Days

type Integers = NDArray[np.int64]
type Floats = NDArray[np.float64]


def year_of(days: Days) -> Integers:
    return days.astype("datetime64[Y]").astype(np.int64) + 1970


def starting_years(first_days: Days) -> Integers:
    """A week's grace, for the tour that opens on New Year's Eve."""
    return year_of(first_days + 7 * DAY)


def rising(years: Integers) -> Integers:
    """Of two seasons that seem to start in one year, the first began before the data do."""
    steps = np.arange(len(years))
    return np.minimum.accumulate((years - steps)[::-1])[::-1] + steps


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


def spelled_out(labels: list[str]) -> list[str]:
    """Write 1920, 2021 and 2122 as 19-20, 20-21 and 21-22, if they cannot all be years."""
    given = [label for label in labels if label]
    joins = [re.fullmatch(r"(\d\d)(\d\d)", label) for label in given]
    short = all(found and (int(found[1]) + 1) % 100 == int(found[2]) for found in joins)
    if short and given not in (["1920"], ["2021"]):
        return [label and f"{label[:2]}-{label[2:]}" for label in labels]
    return labels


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
    lag = (numbers - starting_years(firsts))[~np.isnat(firsts)]
    if usable and np.mean(np.abs(lag) <= 1) > 0.8 and np.ptp(numbers) < 10_000:
        return (numbers.astype(np.int64) - int(np.median(lag) == 1))[codes]  # named for its end
    order = np.argsort(dates.median().to_numpy(), kind="stable")
    years = starting_years(np.where(np.isnat(firsts), np.nanmax(firsts) + 365 * DAY, firsts))
    return rising(years[order])[np.argsort(order)][codes]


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
