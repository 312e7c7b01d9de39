"""Finding the row of headings, and naming a table's columns by it."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.matches import limits
from dtm_pymc.matches.cells import text

type IsHeader = Callable[[Sequence[str]], bool]

TITLE_ROWS = 50
UNNAMED = "Unnamed: "
_BETWEEN = re.compile(r" (vs?\.?|@|-|\d+ ?[-:\u2013] ?\d+) ")  # two sides in one cell


class Header(NamedTuple):
    """Where a table begins. Of two readings of one file, the greater is the likelier."""

    recognised: bool
    width: int
    position: int


def find_header(rows: Sequence[Sequence[str]], is_header: IsHeader) -> Header:
    """The first row that names two sides, or else the first of the fullest rows."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for position, row in enumerate(rows):
        if 1 < widths[position] <= limits.MAX_COLUMNS and is_header(row):
            return Header(True, widths[position], position)
    # One heading may be blank, as in the corner of a cross-table.
    widest = max(widths, default=0)
    full = np.array(widths or [0]) >= min(widest, max(2, widest - 1))
    return Header(False, widest, int(np.argmax(full)))


def lacks_headings(rows: Sequence[Sequence[str]]) -> bool:
    """Is the first of these rows one more match, with numbers or with names that come again?"""
    first, below = rows[0], {cell for row in rows[1:] for cell in row[1:]}
    numbers = [cell for cell in first if re.fullmatch(r"[\d\W]*\d[\d\W]*", cell)]
    for parts in filter(lambda parts: len(parts) == 3, map(_BETWEEN.split, first)):
        others = {part for row in rows[1:] for cell in row for part in _BETWEEN.split(cell)}
        if parts[1][0].isdigit() or others & {*parts[::2]}:
            return True
    if first[1:] == [str(n) for n in range(1, len(first))]:  # a cross-table's numbered columns
        return False
    return 2 * len(numbers) >= len(first) or any(cell in below for cell in first if cell)


def beneath(cells: pd.DataFrame, rows: Sequence[Sequence[str]], header: Header) -> pd.DataFrame:
    """The table under its headings. If it has none, its columns are numbered from 1."""
    top = rows[header.position :]
    if not header.recognised and lacks_headings(top):
        return headed(cells.iloc[header.position :], range(1, cells.shape[1] + 1))
    return headed(cells.iloc[header.position + 1 :], top[0])


def headed(body: pd.DataFrame, header: Sequence[Any]) -> pd.DataFrame:
    """Name the columns. As in pandas, a repeated heading gets ``.1``."""
    headings: dict[str, None] = {}
    for position, cell in enumerate(header):
        stem = heading = text(cell) or f"{UNNAMED}{position}"
        repeats = 0
        while heading in headings:
            repeats += 1
            heading = f"{stem}.{repeats}"
        headings[heading] = None
    return body if list(headings) == list(body.columns) else body.set_axis(list(headings), axis=1)


def from_rows(rows: dict[int, list[str]]) -> pd.DataFrame:
    """Numbered rows of any lengths as a table of text, in which blank cells are missing."""
    width = max(map(len, rows.values()), default=0)
    limits.check_shape(len(rows), width)
    cells = [
        [c if c.strip() else None for c in row + [""] * (width - len(row))] for row in rows.values()
    ]
    return pd.DataFrame(cells, index=list(rows), dtype="str").rename(columns=str)
