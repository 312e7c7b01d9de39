"""Giving every match a season and a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches.calendar import seasons
from dtm_pymc.matches.calendar.dates import Days
from dtm_pymc.matches.calendar.openings import from_dates
from dtm_pymc.matches.calendar.seasons import Floats, Integers
from dtm_pymc.matches.log import Log, refuse
from dtm_pymc.matches.record import Clock


@dataclass
class Schedule:
    """The columns that say when matches are, as arrays. NaN and NaT stand for not known."""

    days: Days
    rounds: Floats
    played: NDArray[np.bool_]
    season: Integers
    time: Floats

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Schedule:
        """The schedule of a frame, or of rows that still wait for their season and time."""
        timed = rows["season"].dtype.kind == "i"
        return cls(
            rows["date"].to_numpy().astype("datetime64[D]"),
            rows["round"].to_numpy(),
            ~pd.isna(rows["outcome"].array),
            rows["season"].to_numpy() if timed else np.zeros(len(rows), dtype=np.int64),
            rows["time"].to_numpy(),
        )

    def __add__(self, other: Schedule) -> Schedule:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Schedule(*(np.concatenate(pair) for pair in pairs))

    def __getitem__(self, rows: NDArray[np.bool_]) -> Schedule:
        return Schedule(*(column[rows] for column in vars(self).values()))

    @property
    def dated(self) -> NDArray[np.bool_]:
        """Which matches have a date."""
        return ~np.isnat(self.days)

    @property
    def weeks(self) -> Floats:
        """The dates as weeks since 1970."""
        return np.where(self.dated, self.days.view(np.int64) / 7, np.nan)

    @property
    def current_season(self) -> int:
        """The season of the last result, or the first season if there is none."""
        return int(self.season[self.played].max() if self.played.any() else self.season.min())


def set_clock(
    rows: pd.DataFrame,
    teams: NDArray[np.intp],
    groups: NDArray[np.intp],
    clock: Clock | None,
    log: Log,
) -> tuple[Clock, Schedule]:
    """Choose the clock if none is asked for, and put the rows on it.

    Each of the ``groups`` of rows has its own seasons.
    """
    when = Schedule.of(rows)
    calendars = [groups == group for group in range(groups.max() + 1)]
    when.season = _seasons(rows["season"], when, teams, calendars, log)
    if np.ptp(when.season) and not when.dated.any() and np.isnan(when.rounds).all():
        when.rounds = when.season.astype(float)  # the year is the only clock
    clock = clock or _own_clock(when) or _natural_clock(when)
    if clock == "none":
        when.time = np.zeros(len(rows))
        return clock, when
    if not (when.dated if clock == "date" else ~np.isnan(when.rounds)).any():
        raise InputError(
            f"Time cannot be counted by {clock}: no column is recognised as the {clock}. "
            f"Name it with columns={{{clock!r}: ...}} or --column {clock}=..."
        )
    if clock == "date":
        _borrow_dates(rows.index, when, log)
        when.time = when.weeks
        _part_seasons(rows.index, when, calendars, log)
    else:
        when.time = count_on(when.rounds, when.season, {})
    cause = f"has a result but no {clock}; fill it in, or choose another clock with time= or --time"
    refuse(rows.index, when.played & np.isnan(when.time), cause)
    place_untimed(when, clock)
    return clock, when


def _natural_clock(when: Schedule) -> Clock:
    """Dates, unless most results lack one and rounds are complete."""
    counted = when.played if when.played.any() else ~when.played
    numbered = ~np.isnan(when.rounds)
    if when.dated.any() and (when.dated[counted].mean() > 0.5 or not numbered[counted].all()):
        return "date"
    return "round" if numbered.any() else "none"


def _own_clock(when: Schedule) -> Clock | None:
    """The clock of a `Matches.frame` that is being read again, if its ``time`` shows one."""
    if np.isnan(when.time).any():
        return None
    if not when.time.any():
        return "none"
    _, least, greatest = seasons.spans(when.time - when.rounds, when.season)
    counts_rounds = len(least) and (least == greatest).all()
    return "round" if counts_rounds and not (when.time == when.weeks).any() else None


def _seasons(
    labels: pd.Series,
    when: Schedule,
    teams: NDArray[np.intp],
    calendars: list[NDArray[np.bool_]],
    log: Log,
) -> Integers:
    """Each calendar's own seasons, numbered together if the calendars agree."""
    season = together = _own_seasons(labels, when, teams, log)
    for rows in calendars if len(calendars) > 1 else ():
        own = _own_seasons(labels[rows], when[rows], teams[:, rows], Log())
        if np.ptp(own - together[rows]):
            season = season.copy()
            season[rows] = own
    known = labels.notna().to_numpy()
    if known.any() and (known | ~when.dated).all() and "time" not in log.columns:
        lag = seasons.label_numbers(labels[known]) - season[known]  # our own frames' may be guesses
        log.season_lag = int(lag[0]) if np.ptp(lag) == 0 else None
    return season


def _own_seasons(labels: pd.Series, when: Schedule, teams: NDArray[np.intp], log: Log) -> Integers:
    known = labels.notna().to_numpy()
    season = np.full(len(labels), np.nan)
    if known.any() and (known | ~when.dated).all():
        season[known] = seasons.from_labels(labels[known], when.days[known])
    elif when.dated.all():
        return from_dates(when.days, teams)
    elif when.dated.any():
        season[when.dated] = from_dates(when.days[when.dated], teams[:, when.dated])
    else:
        season[:] = seasons.from_rounds(when.rounds, teams)
        _note_crowded_rounds(season, when.rounds, teams, log)
    if (unknown := np.isnan(season)).any():
        # A result belongs with its neighbours in the table, and a fixture with the latest result.
        filled = pd.Series(season).ffill().bfill().to_numpy()
        latest = filled[when.played].max() if when.played.any() else filled.min()
        season = np.where(unknown & ~when.played, latest, filled)
    return season.astype(np.int64)


def _note_crowded_rounds(season: Floats, rounds: Floats, teams: NDArray[np.intp], log: Log) -> None:
    if np.isnan(rounds).all():
        return
    if pd.DataFrame({"s": season, "r": rounds, "t": teams[0]}).duplicated().mean() > 0.15:
        log.note(
            "Teams play several times in a round. If the rounds restart each season, add a column "
            "of seasons or dates."
        )


def _borrow_dates(index: pd.Index, when: Schedule, log: Log) -> None:
    """A result without a date takes the last day of its round, so it is never known too soon."""
    if (lacking := when.played & ~when.dated).any():
        rounds = pd.Series(when.days.astype("datetime64[s]")).groupby([when.season, when.rounds])
        last = rounds.transform("max").to_numpy().astype("datetime64[D]")
        when.days = np.where(lacking, last, when.days)
        log.note_rows(index, lacking & when.dated, "no date, so the round's last day is used")


def _part_seasons(
    index: pd.Index, when: Schedule, calendars: list[NDArray[np.bool_]], log: Log
) -> None:
    parted = when.season.copy()
    for rows in calendars:
        parted[rows] = seasons.without_overlap(when.season[rows], when.time[rows])
    remark = "dated within another season, and counted in that one"
    log.note_rows(index, parted != when.season, remark)
    when.season = parted


def count_on(rounds: Floats, season: Integers, offsets: dict[int, float]) -> Floats:
    """Rounds counted on across seasons. ``offsets`` has the seasons whose count is already set."""
    if not offsets and not np.ptp(season):
        return rounds.copy()
    numbers, firsts, lasts = seasons.spans(rounds, season)
    found, offset, end = {}, 0.0, -np.inf
    for number, first, last in zip(numbers.tolist(), firsts, lasts, strict=True):
        if number in offsets:
            offset = offsets[number]
        elif offsets and number < min(offsets):  # before the history that set the count
            offset = (
                offsets[min(offsets)] - lasts[(number <= numbers) & (numbers < min(offsets))].sum()
            )
        elif first + offset <= end:
            offset = end + max(0, 1 - first)
        found[number], end = offset, last + offset
    return rounds + pd.Series(season).map(found).to_numpy(dtype=float)


def place_untimed(when: Schedule, clock: Clock) -> None:
    """Give a time to matches that have none, within their season.

    A round is turned into a date, or a date into a round, by the season's other matches. Past those
    a round is a week. A match with neither comes one unit after the last result.
    """
    untimed = np.isnan(when.time)
    if not untimed.any():
        return
    other, per_unit = (when.rounds, 7) if clock == "date" else (when.weeks, 1)
    time = when.time.copy()
    for number in np.unique(when.season[untimed]):
        inside, known = when.season == number, ~np.isnan(time)
        past = known & ((when.season < number) | (inside & when.played))
        following = time[past].max() + 1 if past.any() else np.nanmin(time)
        rows, guides = inside & untimed, inside & known & ~np.isnan(other)
        guess = _translate(other[rows], other[guides], time[guides], when.rounds[guides], following)
        guess = np.rint(per_unit * np.where(np.isnan(guess), following, guess)) / per_unit
        # Another league's season may run beside this one, and then it sets no bounds.
        own = time[known & inside]
        later = time[known & (when.season > number)].min(initial=np.inf)
        later = later if (own < later).all() else np.inf
        earlier = time[known & (when.season < number)].max(initial=-np.inf)
        earlier = earlier if (own > earlier).all() else -np.inf
        time[rows] = np.clip(guess, earlier + 1 / per_unit, later - 1 / per_unit)
    when.time = time


def _translate(wanted: Floats, other: Floats, time: Floats, rounds: Floats, start: float) -> Floats:
    """The times of ``wanted``, going by the matches that have both ``other`` and ``time``."""
    if np.isnan(wanted).all():
        return wanted
    if not len(other):
        return start + wanted - np.nanmin(wanted)
    # Medians, so that a postponed match does not move its round.
    typical = pd.DataFrame({"x": other, "y": time}).groupby(rounds).median().sort_values("x")
    x, y = typical.to_numpy().T if len(typical) else (other[-1:], time[-1:])
    beyond = np.where(wanted > other.max(), np.maximum(wanted - x[-1], 1), 0)
    return np.interp(wanted, x, y) + beyond
