"""Text in rows and columns: CSV and its relatives."""

import csv
import io
import re
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from dtm_pymc.errors import InputError
from dtm_pymc.matches import limits
from dtm_pymc.matches.files.headers import TITLE_ROWS, IsHeader, beneath, find_header, from_rows
from dtm_pymc.matches.log import Log, refuse

_DELIMITERS = ",;\t|"
_MARKDOWN_RULE = re.compile(rb"(?m)^(?=.*\|)[ |:]*--[-:| ]*(?=\r?$)")
_MARKDOWN_EDGES = re.compile(rb"(?m)^ *\||\| *(?=\r?$)|\*\*")
_BLOCK = 2**22  # bytes, which no row may exceed


def delimited_table(content: bytes, is_header: IsHeader, log: Log) -> pd.DataFrame:
    """The table in UTF-8 text, with its rows counted from 1."""
    if not content or content.isspace():
        raise InputError("it is empty.")
    if _MARKDOWN_RULE.search(content[:10_000]):  # the rule leaves a blank row, to keep the count
        content = _MARKDOWN_EDGES.sub(b"", _MARKDOWN_RULE.sub(b"", content))
    line_end = ord("\n" if b"\n" in content else "\r")
    lines = int(np.count_nonzero(np.frombuffer(content, np.uint8)[:-1] == line_end)) + 1
    limits.check_shape(lines - 1)
    start = io.StringIO(content[:130_000].decode(errors="ignore"), newline="")
    top = "".join(islice(start, TITLE_ROWS))
    delimiter = _delimiter(top, is_header)
    rows = _split(top, delimiter)
    header = find_header(rows, is_header)
    below = [row for row in rows[header.position + 1 :] if row]
    if below and all(len(row) == len(rows[header.position]) + 1 for row in below):
        numbers = [row[0] for row in below]
        if all(map(str.isdigit, numbers)) and len(set(numbers)) == len(below) and below[0][-1]:
            rows[header.position].insert(0, "")  # R gives its row numbers no heading
    width = len(rows[header.position])
    limits.check_shape(0, width)

    if f'{delimiter} "' in top:  # a quote opens a cell only as its first character
        content = re.sub(f'(?<=[{delimiter}]) +"'.encode(), b'"', content)
    cells = _cells(content, delimiter, width)
    if len(cells) < lines:
        _check_quotes(content.decode(), delimiter)
    if cells.shape[1] > width:
        _check_overflow(cells.iloc[header.position + 1 :], width, delimiter, log)
    return beneath(cells.iloc[:, :width], rows, header)


def _delimiter(top: str, is_header: IsHeader) -> str:
    """Spaces part columns only where nothing else does."""
    found = {mark: find_header(_split(top, mark), is_header) for mark in _DELIMITERS}
    best = max(found, key=lambda mark: found[mark][:2])
    spaced = find_header(_split(top, " "), is_header)
    first = _split(top, best)[found[best].position]
    rows = [row for row in _split(top, " ")[spaced.position :] if row]
    regular = np.ptp([len(row) for row in rows] or [0]) <= 1
    return " " if len(first) == 1 and regular and spaced.width > 1 and spaced.recognised else best


def _split(lines: str, delimiter: str) -> list[list[str]]:
    rows = io.StringIO(lines, newline="")
    return list(csv.reader(rows, delimiter=delimiter, skipinitialspace=True))


def _cells(content: bytes, delimiter: str, width: int) -> pd.DataFrame:
    """Every row. Arrow wants one width, and hands back the rows that have another."""
    from pyarrow import csv as arrow

    ragged: dict[int, list[str]] = {}

    def keep(row: Any) -> str:
        ragged[row.number] = _split(row.text, delimiter)[0]
        return "skip"

    names = [str(position) for position in range(width)]
    cells = arrow.read_csv(
        pa.BufferReader(content),
        arrow.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK),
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
    cells.index = pd.RangeIndex(1, len(cells) + len(ragged) + 1).difference(list(ragged))
    return pd.concat([cells, from_rows(ragged)]).sort_index() if ragged else cells


def _check_quotes(content: str, delimiter: str) -> None:
    """A cell may hold line breaks. But a quote left open swallows rows, and then closes badly."""
    content = content.replace("\r\n", "\n").replace("\r", "\n")
    opening = re.compile(rf'(?:^|(?<=[{delimiter}\n]))"(?:[^"]|"")*+("[{delimiter}\n]|"\Z|"|\Z)')
    hidden = 0
    for cell in opening.finditer(content):
        breaks = cell[0].count("\n", 0, len(cell[0]) - len(cell[1]))
        if breaks and len(cell[1]) < 2 and (not cell[1] or cell.end() < len(content)):
            row = content.count("\n", 0, cell.start()) - hidden + 1
            raise InputError(f"row {row} opens a quote that is not closed on that row.")
        hidden += breaks


def _check_overflow(body: pd.DataFrame, width: int, delimiter: str, log: Log) -> None:
    """Cells past the header are stray, unless they were pushed there and words stand in numbers."""
    long = body.iloc[:, width:].notna().any(axis=1)
    shifted = pd.Series(False, body.index)
    for _, column in body.iloc[:, :width].items() if long.any() else ():
        digits = column.dropna().str.contains(r"\d")
        usual = digits[~long]
        shifted |= long & ~digits.reindex(body.index, fill_value=True) & usual.all() & usual.any()
    cause = f"has more cells than the header; put quotes round any that hold {delimiter!r}"
    refuse(body.index, long if long.all() else shifted, cause)
    log.note_rows(body.index, long, "the cells past the last heading are ignored")
