"""Files and DataFrames as tables of cells, indexed by the row numbers that their owner sees."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dtm_pymc.errors import InputError
from dtm_pymc.matches import limits
from dtm_pymc.matches.cells import text
from dtm_pymc.matches.log import listing, refuse

type IsHeader = Callable[[Sequence[str]], bool]

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50
_BLOCK = 2**22  # bytes for each of Arrow's threads
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Left to choose among every code page, detection takes Western names for Baltic or Arabic ones.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def frame_table(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame with text headings and rows counted from 0. A named index becomes columns."""
    limits.check_shape(*frame.shape)
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("date")
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    return _headed(frame.reset_index(drop=True), list(frame.columns))


def file_tables(
    path: Path, is_header: IsHeader, encoding: str | None, sheet: str | None
) -> dict[str, pd.DataFrame]:
    """The tables in a file, by sheet. Any file but a workbook has one, under the empty name."""
    try:
        data = _contents(path)
        if data.startswith(_WORKBOOKS):
            return _workbook(data, is_header, sheet)
        if data.startswith(b"PAR1"):
            return {"": _parquet(data)}
        content = _as_utf8(data, encoding)
        if content[:100].lstrip().startswith((b"{", b"[")):
            return {"": _json(content)}
        return {"": _delimited(content, is_header)}
    except (OSError, csv.Error, pa.ArrowException, zipfile.BadZipFile) as error:
        raise InputError(f"it cannot be read ({text(error)[:120]}).") from error


def _contents(path: Path) -> bytes:
    if not path.exists():
        raise InputError("there is no such file.")
    if path.is_dir():
        raise InputError("this is a folder; give the files in it.")
    limits.check_bytes(path.stat().st_size, limits.MAX_BYTES)
    packing = {".gz": "gzip", ".bz2": "bz2"}.get(path.suffix.lower())
    if packing is None and path.is_file():
        return path.read_bytes()
    with path.open("rb") as file:  # packed, or a pipe: the size shows only on reading
        data = (pa.CompressedInputStream(file, packing) if packing else file).read(
            limits.MAX_BYTES + 1
        )
    limits.check_bytes(len(data), limits.MAX_BYTES)
    return data


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=99)
    # Whatever is valid Unicode is Unicode, however odd the names in it look.
    best = max(readings, key=lambda reading: reading.encoding.startswith("utf"), default=None)
    if best is None or "\0" in str(best):
        raise InputError("it is not text in a known encoding; save it as UTF-8, or set encoding=.")
    return str(best).encode()


def _headed(body: pd.DataFrame, header: Sequence[Any]) -> pd.DataFrame:
    """Name the columns. As in pandas, a repeated heading gets ``.1``."""
    headings: dict[str, None] = {}
    for position, cell in enumerate(header):
        stem = heading = text(cell) or f"Unnamed: {position}"
        repeats = 0
        while heading in headings:
            repeats += 1
            heading = f"{stem}.{repeats}"
        headings[heading] = None
    return body if list(headings) == list(body.columns) else body.set_axis(list(headings), axis=1)


def _header_row(rows: Sequence[Sequence[str]], is_header: IsHeader) -> tuple[bool, int, int]:
    """Whether a header was recognised, its width and its position. Else the fullest row's."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for position, row in enumerate(rows):
        if 1 < widths[position] <= limits.MAX_COLUMNS and is_header(row):
            return True, widths[position], position
    return False, max(widths, default=0), int(np.argmax(widths or [0]))


def _delimited(content: bytes, is_header: IsHeader) -> pd.DataFrame:
    if not content or content.isspace():
        raise InputError("it is empty.")
    line_end = ord("\n" if b"\n" in content else "\r")
    lines = int(np.count_nonzero(np.frombuffer(content, np.uint8)[:-1] == line_end)) + 1
    limits.check_shape(lines - 1)
    start = io.StringIO(content[:130_000].decode(errors="ignore"), newline="")
    top = "".join(islice(start, _TITLE_ROWS))
    heads = {mark: _split(top, mark) for mark in _DELIMITERS}
    found = {mark: _header_row(rows, is_header) for mark, rows in heads.items()}
    delimiter = max(found, key=lambda mark: found[mark][:2])
    position = found[delimiter][2]
    header = heads[delimiter][position]
    limits.check_shape(0, len(header))

    if f'{delimiter} "' in top:  # Arrow does not take a quote after a space
        cells = _from_rows(dict(enumerate(_split(content.decode(), delimiter), start=1)))
    else:
        cells = _cells(content, delimiter, len(header))
    if len(cells) < lines:
        _check_quotes(cells, delimiter)
    body = cells.iloc[position + 1 :]
    if body.shape[1] > len(header):
        cause = f"has more cells than the header; put quotes round any that hold {delimiter!r}"
        refuse(body.index, body.iloc[:, len(header) :].notna().any(axis=1), cause)
    return _headed(body.iloc[:, : len(header)], header)


def _split(lines: str, delimiter: str) -> list[list[str]]:
    rows = io.StringIO(lines, newline="")
    return list(csv.reader(rows, delimiter=delimiter, skipinitialspace=True))


def _cells(content: bytes, delimiter: str, width: int, threads: bool = True) -> pd.DataFrame:
    """Every row, counted from 1. Arrow is fast but wants one width, so ragged rows go round it."""
    from pyarrow import csv as arrow

    ragged: dict[int, list[str]] = {}

    def keep(row: Any) -> str:
        ragged[row.number] = _split(row.text, delimiter)[0]
        return "skip"

    names = [str(position) for position in range(width)]
    threads = threads and len(content) > _BLOCK
    cells = arrow.read_csv(
        pa.BufferReader(content),
        arrow.ReadOptions(column_names=names, use_threads=threads, block_size=_BLOCK),
        arrow.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in content,
            ignore_empty_lines=False,
            invalid_row_handler=keep,
        ),
        arrow.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    ).to_pandas(use_threads=False)
    if ragged and threads:  # threads do not know the numbers of their rows
        return _cells(content, delimiter, width, threads=False)
    cells.index = pd.RangeIndex(1, len(cells) + len(ragged) + 1).difference(list(ragged))
    return pd.concat([cells, _from_rows(ragged)]).sort_index() if ragged else cells


def _from_rows(rows: dict[int, list[str]]) -> pd.DataFrame:
    width = max(map(len, rows.values()), default=0)
    limits.check_shape(len(rows), width)
    cells = [
        [c if c.strip() else None for c in row + [""] * (width - len(row))] for row in rows.values()
    ]
    return pd.DataFrame(cells, index=list(rows), dtype="str").rename(columns=str)


def _check_quotes(cells: pd.DataFrame, delimiter: str) -> None:
    """A quote left open swallows the following rows into one cell, with no other sign."""
    row = rf"[\r\n](?:[^\r\n{delimiter}]*[{delimiter}]){{{min(cells.shape[1] - 1, 4)}}}"
    for _, column in cells.items():
        swallowed = column.str.contains(row, na=False)
        refuse(cells.index, swallowed, "opens a quote that is not closed on that row")


def _workbook(data: bytes, is_header: IsHeader, sheet: str | None) -> dict[str, pd.DataFrame]:
    from python_calamine import CalamineError

    if data.startswith(b"PK"):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check_bytes(unpacked, limits.MAX_BYTES)
    try:
        book = pd.ExcelFile(io.BytesIO(data), engine="calamine")
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"it has no sheet {sheet!r}, only {listing(book.sheet_names)}.")
        sheets = pd.read_excel(
            book, [sheet] if sheet else None, header=None, dtype=object, na_filter=False
        )
    except CalamineError as error:
        raise InputError(
            "it is not a readable workbook; if it is an archive, unpack it."
        ) from error

    recognised: dict[str, pd.DataFrame] = {}
    others: dict[str, pd.DataFrame] = {}
    for name, values in sheets.items():
        rows = [[text(cell) for cell in row] for row in values.to_numpy().tolist()]
        found, width, position = _header_row(rows[:_TITLE_ROWS], is_header)
        if width and rows[position + 1 :]:
            body = _from_rows(dict(enumerate(rows[position + 1 :], start=position + 2)))
            (recognised if found else others)[name] = _headed(body, rows[position])
    if not recognised and not others:
        raise InputError("it is empty.")
    return recognised or dict(islice(others.items(), 1))


def _parquet(data: bytes) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(data))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    limits.check_bytes(8 * file.metadata.num_rows * file.metadata.num_columns, limits.MAX_BYTES)
    return frame_table(file.read().to_pandas())


def _json(content: bytes) -> pd.DataFrame:
    limits.check_bytes(len(content), limits.MAX_JSON_BYTES)
    lines = [line for line in content.decode().split("\n") if line.strip()]
    one_a_line = len(lines) > 1 and all(
        line.strip()[0] + line.strip()[-1] == "{}" for line in lines
    )
    try:
        records = list(_records(json.loads(f"[{','.join(lines)}]" if one_a_line else content), {}))
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error}).") from error
    limits.check_shape(len(records), len({name for record in records for name in record}))
    table = pd.DataFrame(records, index=range(1, len(records) + 1), dtype="str")
    return _headed(table, list(table.columns))


def _records(node: Any, inherited: dict[str, str]) -> Iterator[dict[str, str]]:
    """The matches in a document: a list of objects, at the top or under a key, or by round."""
    if isinstance(node, dict):
        lists = {k: v for k, v in node.items() if isinstance(v, list) and v}
        node = lists.get("matches") or max(lists.values(), key=len, default=[])
    for item in node if isinstance(node, list) else []:
        if isinstance(item, dict) and isinstance(item.get("matches"), list):
            yield from _records(item["matches"], {"round": text(item.get("name", ""))})
        elif isinstance(item, dict):
            yield inherited | dict(_flattened(item))


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}_")
        elif isinstance(value, list):
            if len(value) == 2 and all(isinstance(part, int | float | str) for part in value):
                # openfootball gives a score with no half-time part as a bare pair.
                heading = "score_ft" if prefix + name == "score" else prefix + name
                yield heading, "-".join(map(text, value))
        elif value is not None:
            yield prefix + name, text(value)
