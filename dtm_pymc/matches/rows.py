"""One table's rows as matches, before names are compared and a clock is set."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches import cells
from dtm_pymc.matches import vocabulary as usual
from dtm_pymc.matches.cells import convert, distinct, is_missing, key, spread
from dtm_pymc.matches.dates import Days, as_timestamps, read_dates
from dtm_pymc.matches.extras import read_extras
from dtm_pymc.matches.layout import Choices, Layout, find_layout, venue, with_lineups
from dtm_pymc.matches.log import Log, refuse
from dtm_pymc.matches.results import RETIRED, SET_ASIDE, read_results
from dtm_pymc.matches.sides import swapped

# What a cell in a column of teams may be. The first three can be a team's name.
_NAME, _HEADING, _TOTAL, _UNDECIDED, _BLANK = range(5)
_KINDS = {"": _BLANK}
_KINDS |= dict.fromkeys(["tbd", "tba", "tbc", "to be announced", "bye", "-", "?"], _UNDECIDED)
_KINDS |= dict.fromkeys(["total", "totals", "total:", "grand total", "subtotal", "sum"], _TOTAL)
_KINDS |= dict.fromkeys(["totale", "summe", "gesamt", "average", "mean"], _TOTAL)
_ROUND = re.compile(r"(?i)(?!.*(?:final|group|\bof\b|play-?off|leg\b))\D*(\d{1,6})(?:\.0+)?\D*")


@dataclass(frozen=True)
class Options:
    """How to read tables. ``hints`` and ``convention`` come from a history that they will join."""

    choices: Choices = field(default_factory=dict)
    dayfirst: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    hints: Choices = field(default_factory=dict)
    convention: bool | None = None
    all_neutral: bool = False


def read_rows(table: pd.DataFrame, options: Options, log: Log) -> pd.DataFrame:
    """The table's matches, under their row numbers.

    The columns are those of `Matches.frame`, except that ``season`` is as written, ``outcome`` is a
    sign, and ``time`` is missing unless the table was such a frame.
    """
    table = with_lineups(table, options.choices)
    layout = find_layout(table, options.choices, options.hints)
    table, home, away = _with_two_teams(table, layout, log)
    roles = layout.roles
    results = read_results(table, layout, log)
    days = _dates(table, roles, options, log)
    rounds, season = _rounds(table, roles, days, log), _season(table, roles, days, options)
    neutral, reverse = _venues(table, layout, options.all_neutral)
    own_time = cells.plain_numbers(table["time"]) if "time" in roles else None
    columns = {
        "home": home,
        "away": away,
        "date": as_timestamps(days),
        "round": rounds,
        "season": season,
        "time": np.nan if own_time is None else own_time,
        "home_score": results.home,
        "away_score": results.away,
        "outcome": results.sign,
        "neutral": neutral,
    }
    if "competition" in roles:
        codes, texts = distinct(table[roles["competition"]])
        columns["competition"] = spread(texts, codes)
    if "count" in roles:
        columns["count"] = convert(table[roles["count"]], _count, np.int64)
    _record_columns(layout, log)
    further = {h: v for h, v in read_extras(table, layout, log).items() if h not in columns}
    if results.games is not None:
        further.setdefault("home_games", results.games[0])
        further.setdefault("away_games", results.games[1])
    if results.games is not None or (results.state == RETIRED).any():
        further.setdefault("retired", results.state == RETIRED)
    rows = swapped(pd.DataFrame(columns | further, index=table.index, copy=False), reverse)
    log.unordered |= layout.sides is usual.WINNER_LOSER
    log.lineups |= bool(np.mean([" / " in name for name in home.categories] or [0]) >= 0.5)

    keep = (results.state < min(SET_ASIDE)) & (columns.get("count", 1) > 0)
    for state, reason in SET_ASIDE.items():
        log.put_aside(table.index, results.state == state, reason)
    if layout.sides is usual.TEAM_OPPONENT:
        keep &= ~_mirrored(rows, np.asarray(home), log)
    scored = roles.keys() & {"home_score", "score", "outcome"} or layout.sides is usual.WINNER_LOSER
    if not scored and rows.shape[1] > len(columns):
        log.note(
            "no column is recognised as a result, so every row is a fixture; "
            "if there is one, name it with columns= or --column."
        )
    return rows if keep.all() else rows[keep]


def _count(cell: str) -> int:
    count = cells.number(cell) if cell else 1.0
    if not (0 <= count < 2**40 and count.is_integer()):
        raise ValueError("is not a whole number of matches")
    return int(count)


def _record_columns(layout: Layout, log: Log) -> None:
    winners = {"home": "winner", "away": "loser"} if layout.sides is usual.WINNER_LOSER else {}
    log.columns |= {winners.get(role, role): heading for role, heading in layout.roles.items()}


def _with_two_teams(table: pd.DataFrame, layout: Layout, log: Log) -> tuple[pd.DataFrame, Any, Any]:
    """The rows that are matches, and their teams. Spacers, totals and repeated headers are not."""
    if layout.roles["home"] == layout.roles["away"]:
        raise InputError(f"column {layout.roles['home']!r} cannot hold both teams.")
    (home, home_kind), (away, away_kind) = (
        _names(table[layout.roles[s]]) for s in ("home", "away")
    )
    header = (home_kind == _HEADING) & (away_kind == _HEADING)
    keep = ~header & (np.maximum(home_kind, away_kind) < _UNDECIDED)
    if keep.all():
        return table, home, away
    lone = (np.maximum(home_kind, away_kind) == _BLANK) & (
        np.minimum(home_kind, away_kind) == _NAME
    )
    _check_no_result(table[lone], layout, from_pandas=table.index[0] == 0)
    filled = np.zeros(len(table), dtype=bool)
    rest = table[~keep].astype(object).to_numpy(na_value="")
    filled[~keep] = [bool("".join(map(str, row)).strip()) for row in rest]
    log.put_aside(table.index, header, "repeated header")
    log.put_aside(table.index, filled & ~header, "without two teams")
    return table[keep], home[keep], away[keep]


def _names(column: pd.Series) -> tuple[pd.Categorical, NDArray[np.int8]]:
    """A column of teams, and what kind of thing each cell is."""
    codes, texts = distinct(column)
    kinds = _KINDS | {str(column.name).lower(): _HEADING}
    kind = np.array([kinds.get(cell.lower(), _NAME) for cell in texts], dtype=np.int8)
    return cells.categories(texts, codes), kind[codes]


def _check_no_result(lone: pd.DataFrame, layout: Layout, from_pandas: bool) -> None:
    hint = " (pandas reads a team called NA as missing)" if from_pandas else ""
    for role in sorted(layout.roles.keys() & {"home_score", "away_score", "score", "outcome"}):
        given = convert(lone[layout.roles[role]], lambda cell: not is_missing(cell), bool)
        refuse(lone.index, given, f"has a result but only one team{hint}")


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
    return spread(["" if is_missing(cell) else cell for cell in texts], codes)


def _venues(
    table: pd.DataFrame, layout: Layout, all_neutral: bool
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which matches are at a neutral venue, and in which the second side is at home."""
    roles, never = layout.roles, np.zeros(len(table), dtype=bool)
    if "neutral" in roles and layout.sides is not usual.WINNER_LOSER:
        column = table[roles["neutral"]]
        if column.dtype == bool:
            return column.to_numpy(), never
        return convert(
            column, lambda c: key(c) == "neutral" or (key(c) != "home" and cells.flag(c)), bool
        ), never
    if "at_home" in roles:
        return ~convert(table[roles["at_home"]], lambda c: not c or cells.flag(c), bool), never
    if "venue" in roles:
        where = convert(table[roles["venue"]], venue, "U7")
        return where == "neutral", (where == "away") & (layout.sides is not usual.HOME_AWAY)
    return never | layout.neutral | all_neutral, never


def _mirrored(rows: pd.DataFrame, owner: NDArray[Any], log: Log) -> NDArray[np.bool_]:
    """In teams' own logs, the second telling of a match. The home side's is the one kept."""
    home, away = np.asarray(rows["home"]), np.asarray(rows["away"])
    match = rows[["date", "round", "season"]].assign(
        low=np.minimum(home, away),
        high=np.maximum(home, away),
        sign=np.where(home < away, 1, -1) * rows["outcome"] + 0.0,
        owner=owner,
    )
    match["nth"] = match.groupby(list(match), dropna=False).cumcount()
    order = np.lexsort((owner != match["low"], (owner != home) & ~rows["neutral"]))
    again = np.zeros(len(rows), dtype=bool)
    again[order] = match.iloc[order].drop(columns="owner").duplicated()
    if rows["date"].isna().all() and rows["round"].isna().all() and 2 * again.sum() != len(rows):
        again[:] = False  # with no times, only a complete mirror shows that matches are repeated
    log.put_aside(rows.index, again, "listed for both teams")
    return again
