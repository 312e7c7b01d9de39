"""From a source to rows, and from rows to a finished record."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from io import IOBase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import limits
from dtm_pymc.matches.calendar.clock import Schedule
from dtm_pymc.matches.calendar.dates import as_timestamps
from dtm_pymc.matches.cells import distinct, spread
from dtm_pymc.matches.columns.opponents import is_header
from dtm_pymc.matches.columns.options import Options
from dtm_pymc.matches.columns.rows import read_rows
from dtm_pymc.matches.files.objects import frame_table, listed_frame
from dtm_pymc.matches.files.tables import file_tables
from dtm_pymc.matches.log import Log
from dtm_pymc.matches.record import Clock, Record
from dtm_pymc.matches.sides import in_neutral_order
from dtm_pymc.matches.teams import Roster

_ONE_TABLE = str | os.PathLike | pd.DataFrame | Record


def gather(source: Any, options: Options, log: Log) -> pd.DataFrame:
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
    several = isinstance(source, Iterable) and not isinstance(source, _ONE_TABLE | bytes | IOBase)
    items = list(source) if several else [source]
    if several and items and (isinstance(source, Mapping) or not isinstance(items[0], _ONE_TABLE)):
        with log.within("list"):
            rows = source if isinstance(source, Mapping) else items
            table = frame_table(listed_frame(rows, options.pair))
        yield "list", table
        return
    for item in items:
        if isinstance(item, Record):
            log.unordered |= item.unordered
            log.lineups |= item.lineups
            yield "DataFrame", frame_table(item.frame)
        elif isinstance(item, pd.DataFrame):
            with log.within("DataFrame"):
                table = frame_table(item)
            yield "DataFrame", table
        elif isinstance(item, str | os.PathLike) and len(name := str(item)) < 4096:
            recognise = partial(is_header, options=options)
            with log.within(" ".join(name.splitlines())):
                path = Path(os.path.expanduser(item))
                sheets = file_tables(path, recognise, options.encoding, options.sheet, log)
            for sheet, table in sheets.items():
                yield f"{name} [{sheet}]" if len(sheets) > 1 else name, table
        else:
            kind = type(item).__name__
            raise InputError(
                f"Matches are read from paths, DataFrames or lists, not from a {kind}."
            )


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


def assemble[R: Record](
    kind: type[R], rows: pd.DataFrame, roster: Roster, when: Schedule, clock: Clock, log: Log
) -> R:
    """The finished matches."""
    outcome = np.fmin(rows["outcome"].to_numpy() + 1, 3).astype(np.int8)
    columns = {name: column.array for name, column in rows.items()} | {
        "home": spread(roster.names, roster.codes[0]),
        "away": spread(roster.names, roster.codes[1]),
        "date": as_timestamps(when.days),
        "round": when.rounds,
        "season": when.season,
        "time": when.time,
        "outcome": spread(["away", "draw", "home", ""], outcome),
    }
    if "competition" in rows:
        columns["competition"] = rows["competition"].astype("str").fillna("unnamed").array
    if clock == "none" and len(rows) and np.ptp(when.season):  # seasons may not share a time
        columns |= {"season": np.full(len(rows), when.season.max()), "season_given": when.season}
    frame = pd.DataFrame(columns, copy=False).copy()  # the constructor's own copy makes two
    return kind(
        in_neutral_order(frame) if log.unordered else frame,
        clock,
        notes=log.notes,
        columns=log.columns,
        set_aside=dict(log.set_aside),
        dayfirst=log.dayfirst,
        season_lag=log.season_lag,
        unordered=log.unordered,
        lineups=log.lineups,
        encodings=tuple(sorted(log.encodings)),
        left_out=tuple(log.left_out),
    )
