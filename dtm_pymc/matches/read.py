"""Reading results from files and DataFrames."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from io import IOBase
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import limits
from dtm_pymc.matches.cells import distinct, spread
from dtm_pymc.matches.clock import Schedule, set_clock
from dtm_pymc.matches.dates import as_timestamps
from dtm_pymc.matches.history import CLOCKS, Clock, Matches, Source
from dtm_pymc.matches.layout import Choices, is_header, read_choices
from dtm_pymc.matches.log import Log, place
from dtm_pymc.matches.rows import Options, read_rows
from dtm_pymc.matches.sides import in_neutral_order
from dtm_pymc.matches.tables import file_tables, frame_table
from dtm_pymc.matches.teams import Roster, identify, note_look_alikes


def read_matches(
    source: Source,
    *,
    time: str | None = None,
    columns: Choices | None = None,
    dayfirst: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Matches:
    """Read results and fixtures, recognising the columns by their usual names.

    Parameters
    ----------
    source
        A file (CSV or another delimited text, Excel, Parquet, JSON), a DataFrame, or several of
        these as one history. A `Matches` is returned as it is, unless ``time`` differs.
    time
        ``"date"`` (counted in weeks), ``"round"`` or ``"none"``. By default, the first of these
        that the table has.
    columns
        The heading for any role that is not recognised, as in ``{"home": "Host", "score": "FT"}``.
        ``None`` leaves a role unfilled. The roles are ``home`` and ``away`` or ``winner`` and
        ``loser``, their ``_score``, ``score``, ``outcome``, ``draw``, ``date``, ``round``,
        ``season``, ``neutral``, ``venue``, ``status``, the three ``odds_``, and any other
        ``home_x`` or ``away_x``.
    dayfirst
        Whether 01/02/2024 is in February. Needed only when no date settles it.
    encoding
        Of a text file that is neither Unicode nor Western European, such as ``"cp1250"``.
    sheet
        The one sheet of a workbook to read. By default, every sheet that holds matches.

    Returns
    -------
    Matches
        The rows in the order given. `Matches.describe` and ``notes`` say what was done with them.

    Raises
    ------
    InputError
        With the file, the row and the cause.

    Examples
    --------
    >>> table = pd.DataFrame({"Home": ["Ajax", "PSV"], "Away": ["PSV", "Ajax"], "FT": ["2-1", ""]})
    >>> read_matches(table).played.frame["outcome"].tolist()
    ['home']
    """
    if time not in (None, *CLOCKS):
        raise InputError(f"time must be 'date', 'round' or 'none', not {time!r}.")
    if isinstance(source, Matches) and time in (None, source.clock):
        return source
    log = Log()
    rows = gather(source, Options(read_choices(columns), dayfirst, encoding, sheet), log)
    if not len(rows):
        names = ", ".join(rows.index.levels[0])
        raise InputError(f"{names}: there are no matches. {' '.join(log.notes[:1])}".strip())
    roster = identify(rows, log)
    clock, when = set_clock(rows, roster.codes, cast(Clock | None, time), log)
    _check_repeats(rows, roster, when, log)
    note_look_alikes(roster, when.time, log)
    matches = assemble(rows, roster, when, clock, log)
    if isinstance(source, Matches):  # only the clock is new
        return replace(source, frame=matches.frame, clock=clock, lineage=matches.lineage)
    return matches


def gather(source: Source, options: Options, log: Log) -> pd.DataFrame:
    """The rows of every table in ``source``, indexed by table and row number."""
    parts: dict[str, pd.DataFrame] = {}
    for name, table in _tables(source, options, log):
        with log.within(name):
            rows = read_rows(table, options, log)
            for other, earlier in parts.items():
                if len(rows) and len(earlier) == len(rows) and earlier.equals(rows):
                    raise InputError(f"row {rows.index[0]} onwards repeats {other}: given twice.")
            parts[name if name not in parts else f"{name} ({len(parts) + 1})"] = rows
            limits.check_shape(sum(map(len, parts.values())))
    if not parts:
        raise InputError("No files were given.")
    rows = stack(list(parts.values()))
    sizes = [len(part) for part in parts.values()]
    numbers = np.concatenate([part.index.to_numpy(dtype=np.int64) for part in parts.values()])
    levels = [list(parts), pd.RangeIndex(numbers.max(initial=0) + 1)]
    codes = [np.repeat(np.arange(len(parts)), sizes), numbers]
    rows.index = pd.MultiIndex(levels, codes, verify_integrity=False)
    return rows


def _tables(source: Any, options: Options, log: Log) -> Iterator[tuple[str, pd.DataFrame]]:
    single = isinstance(source, str | os.PathLike | pd.DataFrame | Matches | dict | bytes | IOBase)
    for item in source if not single and isinstance(source, Iterable) else [source]:
        if isinstance(item, Matches | pd.DataFrame):
            with log.within("DataFrame"):
                table = frame_table(item.frame if isinstance(item, Matches) else item)
            yield "DataFrame", table
        elif isinstance(item, str | os.PathLike) and len(name := str(item)) < 4096:
            recognise = partial(is_header, choices=options.choices, hints=options.hints)
            with log.within(" ".join(name.splitlines())):
                path = Path(os.path.expanduser(item))
                sheets = file_tables(path, recognise, options.encoding, options.sheet)
            for sheet, table in sheets.items():
                yield f"{name} [{sheet}]" if len(sheets) > 1 else name, table
        else:
            kind = type(item).__name__
            raise InputError(f"Matches are read from paths or DataFrames, not from a {kind}.")


def stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Frames end to end. A column that is numbers in one and text in another becomes text."""
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    if len(frames) == 1:
        return frames[0].copy(deep=False)
    stacked = pd.concat(frames, ignore_index=True)
    for name in stacked.columns[stacked.dtypes == "object"]:
        if pd.api.types.infer_dtype(stacked[name]) == "boolean":
            stacked[name] = stacked[name].astype(float)
        else:
            codes, texts = distinct(stacked[name])
            stacked[name] = spread(texts, codes)
    if "count" in stacked:
        stacked["count"] = stacked["count"].fillna(1).astype(np.int64)
    if "retired" in stacked and stacked["retired"].dtype.kind == "f":
        stacked["retired"] = stacked["retired"] > 0
    return stacked.copy()


def assemble(rows: pd.DataFrame, roster: Roster, when: Schedule, clock: Clock, log: Log) -> Matches:
    """The finished matches."""
    outcome = np.fmin(rows["outcome"].to_numpy() + 1, 3).astype(np.int8)
    columns = {name: column.array for name, column in rows.items()} | {
        "home": spread(roster.names, roster.codes[0]),
        "away": spread(roster.names, roster.codes[1]),
        "date": as_timestamps(when.days),
        "season": when.season,
        "time": when.time,
        "outcome": spread(["away", "draw", "home", ""], outcome),
    }
    if clock == "none" and len(rows) and np.ptp(when.season):  # seasons may not share a time
        columns |= {"season": np.full(len(rows), when.season.max()), "season_given": when.season}
    frame = pd.DataFrame(columns, copy=False).copy()  # the constructor's own copy makes two
    facts = log.notes, log.columns, dict(log.set_aside), log.dayfirst, log.season_lag
    frame = in_neutral_order(frame) if log.unordered else frame
    return Matches(frame, clock, *facts, unordered=log.unordered, lineups=log.lineups)


def _check_repeats(rows: pd.DataFrame, roster: Roster, when: Schedule, log: Log) -> None:
    """Refuse results that come twice by mistake. A few in one table may be double-headers."""
    moment = np.where(when.dated, when.days.view(np.int64), when.rounds + 1e6 * when.season)
    timed = when.played & ~np.isnan(moment)
    if not timed.any():
        return
    # Sorting a hash finds the few suspects much faster than grouping by the columns would.
    slot = (moment.view(np.int64) >> 20) * 1_000_003 + roster.codes[0] * 2**43 + roster.codes[1]
    ordered = np.sort(slot[timed])
    if not len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
        return
    suspects = timed & pd.Index(slot).isin(twice)
    home, away = roster.codes[:, suspects]
    same = rows[suspects].assign(home=home, away=away, time=moment[suspects])
    result = ["time", "home", "away", "home_score", "away_score", "outcome"]
    table = same.index.codes[0]
    group = same.groupby(result, dropna=False, sort=False).ngroup().to_numpy()
    original = np.unique(group, return_index=True)[1][group]
    wrong = table != table[original]
    exact = same.duplicated().to_numpy()
    if (
        not wrong.any()
        and 10 <= exact.sum() == when.played.sum() / 2
        and suspects[when.played].all()
    ):
        wrong = exact
    if wrong.any():
        row = int(np.argmax(wrong))
        raise InputError(
            f"{place(same.index[row])} repeats the match at {place(same.index[original[row]])}; "
            "the same results are given twice."
        )
    log.note_rows(same.index, exact, "the same as an earlier row, and counted as another match")
