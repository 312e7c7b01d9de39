"""A table's dates, rounds and labels of seasons."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches import cells
from dtm_pymc.matches.calendar.dates import Days, as_timestamps, read_dates
from dtm_pymc.matches.calendar.seasons import spelled_out
from dtm_pymc.matches.calendar.stages import OWN_DATE, share_one_date, stage_days
from dtm_pymc.matches.cells import convert, distinct, is_missing, key, spread
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.options import Options
from dtm_pymc.matches.log import Log

_ROUND = re.compile(
    r"(?i)(?!#div|.*(?:final|group|\bof\b|play-?off|leg\b))\D*(\d{1,6})(?:\.0+)?\D*"
)


def read_times(
    table: pd.DataFrame, roles: dict[str, str], teams: NDArray[np.intp], options: Options, log: Log
) -> dict[str, Any]:
    """The columns ``date``, ``round``, ``season`` and ``time``, and any `OWN_DATE`.

    A role that turns out to be of no use is taken out of ``roles``.
    """
    days = _dates(table, roles, options, log)
    own_time = cells.plain_numbers(table["time"]) if "time" in roles else None
    times = {
        "date": as_timestamps(days),
        "round": _rounds(table, roles, days, log),
        "season": _season(table, roles, days, options),
        "time": np.nan if own_time is None else own_time,
    }
    if "time" in roles and OWN_DATE in table:
        times[OWN_DATE] = as_timestamps(read_dates(table[OWN_DATE])[0])
    elif (
        "stage" in roles
        and "date" in roles
        and (
            key(roles["date"]).startswith("tourn")
            or all(options.hints.get(role) == roles[role] for role in ("stage", "date"))
            or share_one_date(days, table[roles["stage"]], teams)
        )
    ):
        moved = as_timestamps(days + stage_days(table[roles["stage"]]))
        times |= {"date": moved, OWN_DATE: times["date"]}
    else:
        roles.pop("stage", None)
    return times


def _dates(table: pd.DataFrame, roles: dict[str, str], options: Options, log: Log) -> Days:
    if {"year", "day"} <= roles.keys():
        year, month, day = (convert(table[roles[r]], str, object) for r in ("year", "month", "day"))
        column = pd.Series(year + "-" + month + "-" + day, table.index, name="year-month-day")
    elif "date" in roles:
        column = table[roles["date"]]
    else:
        return np.full(len(table), np.datetime64("NaT", "D"))
    keys = {key(heading) for heading in table.columns.tolist()}
    known = any(site <= keys for site in usual.DAY_FIRST)
    earlier = options.convention if log.dayfirst is None else log.dayfirst
    days, dayfirst = read_dates(column, options.dayfirst, True if known else earlier)
    if dayfirst is not None:
        log.dayfirst = dayfirst
    return days


def _rounds(table: pd.DataFrame, roles: dict[str, str], days: Days, log: Log) -> NDArray[Any]:
    """Rounds from 3 or "Matchday 3". A column of stages, such as R32 and QF, loses the role."""
    if "round" not in roles:
        return np.full(len(table), np.nan)
    column = table[roles["round"]]
    rounds = cells.plain_numbers(column)
    if rounds is not None:
        return np.where(np.isfinite(rounds), rounds, np.nan)
    rounds = convert(column, lambda c: float(m[1]) if (m := _ROUND.fullmatch(c)) else np.nan)
    given = convert(column, lambda cell: not is_missing(cell), bool)
    if np.isfinite(rounds).sum() >= 0.85 * given.sum():
        return rounds
    if np.isnat(days).all():
        log.note(f"column {roles['round']!r} does not count rounds, and is not used.")
    del roles["round"]
    return np.full(len(table), np.nan)


def _season(table: pd.DataFrame, roles: dict[str, str], days: Days, options: Options) -> Any:
    """The seasons as written. A year column is one, unless it only repeats the date's year."""
    if (year := roles.pop("year", None)) and "season" not in roles and "day" not in roles:
        numbers, dated = cells.plain_numbers(table[year]), ~np.isnat(days)
        years = days[dated].astype("datetime64[Y]").astype(int) + 1970
        differs = numbers is None or not dated.any() or (numbers[dated] != years).any()
        if differs or options.hints.get("season") == year:
            roles["season"] = year
    if "season" not in roles:
        return np.nan
    codes, texts = distinct(table[roles["season"]])
    return spread(spelled_out(["" if is_missing(cell) else cell for cell in texts]), codes)
