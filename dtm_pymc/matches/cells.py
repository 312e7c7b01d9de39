"""Text, numbers and flags as people type them.

Columns repeat few values, so each distinct value is read once, in plain Python. A column's index
holds its row numbers and its name is its heading, which is all that an error needs.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from dtm_pymc.errors import InputError

MISSING = {"", "-", "--", "\u2013", "\u2014", "?", ".", "na", "n/a", "n.a.", "nan", "nat", "<na>"}
MISSING |= {
    "*",
    "null",
    "none",
    "#n/a",
    "#value!",
    "#div/0!",
    "\\n",
    "tbd",
    "tba",
    "tbc",
    "unknown",
}
TRUE = {"true", "t", "yes", "y", "1", "x", "wahr", "vrai", "vero", "verdadero", "ja", "oui", "si"}
FALSE = {"false", "f", "no", "n", "0", "falsch", "faux", "falso", "nein", "non"}

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))
_NOT_ALNUM = re.compile(r"[^\w\n]|_")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d+)?") for mark in ",."}


def text(value: Any) -> str:
    """A cell without stray spaces. A spreadsheet's 1860.0 is 1860, and a list is a line-up."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    cell = " / ".join(map(text, value)) if isinstance(value, (list, tuple)) else str(value)
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(_INVISIBLE)
    return " ".join(cell.split())


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name without case, accents, spaces or punctuation."""
    return keys(name).replace("\n", "")


def keys(lines: str) -> str:
    """The `key` of every line at once, which for thousands of names is much quicker."""
    return _NOT_ALNUM.sub("", unicodedata.normalize("NFKD", lines).casefold())


def is_missing(cell: str) -> bool:
    """Does this text stand for no value?"""
    return cell.lower() in MISSING


def distinct(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Codes and texts such that ``texts[codes]`` is the column. The last text is the empty one."""
    if column.dtype == object:  # may hold lists, which cannot be hashed
        column = column.map(text, na_action="ignore")
    codes, values = pd.factorize(column.array)
    return codes, [*map(text, values.tolist()), ""]


def sample(column: pd.Series, size: int = 200) -> list[str]:
    """Some of the values that are not missing, to tell what a column holds."""
    return [cell for cell in distinct(column.dropna().iloc[:size])[1] if not is_missing(cell)]


def convert(column: pd.Series, parse: Callable[[str], Any], dtype: Any = float) -> NDArray[Any]:
    """Apply ``parse`` to every cell. Its `ValueError` finishes a sentence about the cell."""
    values, odd = attempt(column, parse, None)
    odd.refuse()
    return np.array(values, dtype=dtype)[odd.codes]


class Odd(NamedTuple):
    """The cells of a column that could not be read: the cause for each of their codes."""

    column: pd.Series
    codes: NDArray[np.intp]
    causes: dict[int, str]

    @property
    def rows(self) -> NDArray[np.bool_]:
        """Which rows have such a cell."""
        return np.isin(self.codes, list(self.causes))

    def refuse(self, among: NDArray[np.bool_] | bool = True) -> None:
        """Raise an error about the first, if there is one ``among`` some rows."""
        if self.causes and (rows := self.rows & among).any():
            raise cell_error(self.column, rows, self.causes[self.codes[np.argmax(rows)]])


def attempt(
    column: pd.Series, parse: Callable[[str], Any], otherwise: Any
) -> tuple[list[Any], Odd]:
    """The value of each distinct cell, with ``otherwise`` for those that cannot be read."""
    codes, texts = distinct(column)
    values, causes = [], {}
    for code, cell in enumerate(texts):
        try:
            values.append(parse(cell))
        except ValueError as cause:
            values.append(otherwise)
            causes[code] = str(cause)
    return values, Odd(column, codes, causes)


def is_rare(rows: NDArray[np.bool_]) -> bool:
    """Are these few enough to be slips, rather than a sign that the table is misread?"""
    return bool(10 * np.count_nonzero(rows) <= len(rows))


def cell_error(column: pd.Series, rows: NDArray[np.bool_], cause: str) -> InputError:
    """An error about the first cell in a mask."""
    row = int(np.argmax(rows))
    cell = text(column.iloc[row])[:60]
    return InputError(f"row {column.index[row]}: {cell!r} in column {column.name!r} {cause}.")


def categories(texts: Sequence[str], codes: NDArray[np.integer]) -> pd.Categorical:
    """Like `spread`, for a column whose distinct values will be wanted again."""
    merged, values = pd.factorize(pd.Index([cell or None for cell in texts], dtype=object))
    return pd.Categorical.from_codes(merged[codes], values, validate=False)


def spread(texts: Sequence[str], codes: NDArray[np.integer]) -> Any:
    """The text column ``texts[codes]``, in which empty texts are missing."""
    cells = pa.array([cell or None for cell in texts], pa.large_string())
    return cells.take(np.where(codes < 0, codes + len(texts), codes)).to_pandas().array


def positions(column: Iterable[str], names: Iterable[str]) -> NDArray[np.int64]:
    """Where each cell is among ``names``, or -1. pandas would make an object of every cell."""
    cells, among = (pa.array(x, pa.large_string()) for x in (column, names))
    return np.asarray(compute.index_in(cells, among).fill_null(-1), dtype=np.int64)


def number(cell: str, decimal: str = ".") -> float:
    """A number. ``decimal`` settles only what could be either, such as 1,250."""
    if is_missing(cell):
        return np.nan
    cell = unicodedata.normalize("NFKC", cell)
    cell = re.sub(r"^['$€£]|[%$€£]$|(?<=\d)[ '\u2019](?=\d{3}\b)", "", cell).replace("\u2212", "-")
    for mark, grouped in _GROUPED.items():
        if grouped.fullmatch(cell) and (mark != decimal or len(re.findall("[.,]", cell)) > 1):
            cell = cell.replace(mark, "")
            break
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})? ?", cell):
        raise ValueError("is not a number")
    return float(cell.replace(",", "."))


def plain_numbers(column: pd.Series) -> NDArray[np.float64] | None:
    """The column as floats if it needs no tidying, which is the usual case and much faster."""
    if pd.api.types.is_any_real_numeric_dtype(column.dtype):
        return column.to_numpy(dtype=float, na_value=np.nan)
    if not pd.api.types.is_string_dtype(column.dtype):
        return None
    try:
        cells = pa.array(column, type=pa.large_string(), from_pandas=True)
        cells[:100].cast(pa.float64())  # failing on every cell of a long column is slow
        return np.asarray(cells.cast(pa.float64()), dtype=float)
    except pa.ArrowException:
        return None


def share(column: pd.Series, parse: Callable[[str], Any]) -> float:
    """The part of a column's values that ``parse`` can read, or NaN if it has none."""
    given, odd = attempt(column, lambda cell: is_missing(cell) or [parse(cell)], None)
    count = np.count_nonzero(np.array([value is not True for value in given])[odd.codes])
    return float(1 - odd.rows.sum() / count) if count else np.nan


def holds(column: pd.Series, parse: Callable[[str], Any]) -> bool:
    """Does the column have values, and can ``parse`` read nearly all of them?"""
    return share(column, parse) >= 0.8


def joined(columns: Sequence[pd.Series], separator: str) -> pd.Series:
    """The cells of each row as one text, leaving out the empty ones."""
    parts = [pa.array(spread(*distinct(column)[::-1]), pa.large_string()) for column in columns]
    glue, whole = pa.scalar(separator, pa.large_string()), parts[0]
    for part in parts[1:]:
        whole = compute.coalesce(compute.binary_join_element_wise(whole, part, glue), whole, part)
    return pd.Series(whole.to_pandas().array, columns[0].index)


def flag(cell: str) -> bool:
    """Yes or no. An empty cell is no."""
    if key(cell) not in TRUE | FALSE and not is_missing(cell) and cell not in ("1.0", "0.0"):
        raise ValueError("is neither true nor false")
    return key(cell) in TRUE or cell == "1.0"
