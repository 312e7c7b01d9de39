"""An order of results that does not depend on the order in which they were given."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Integers = NDArray[np.int64]

_FIRST = ("outcome", "away_score", "home_score", "season", "round", "date", "neutral")


def canonical_order(frame: pd.DataFrame, pairing: Integers) -> Integers:
    """The positions of the results, by time and ``pairing``. All the other columns break ties."""
    rows = np.flatnonzero(frame["outcome"].notna().to_numpy())
    others = [*_FIRST, *sorted(set(frame.columns) - {*_FIRST, "home", "away", "time"})]
    columns = chain([frame["time"], pd.Series(pairing)], (frame[name] for name in others))
    return _sorted(rows, columns, len(frame))


def _sorted(rows: Integers, columns: Iterable[pd.Series], size: int) -> Integers:
    """Pack the columns' ranks into one integer above the row's number, and sort those.

    After two columns, and when it is full, it is ranked afresh; the work ends if nothing ties.
    """
    bits = size.bit_length()
    key, span = np.zeros(len(rows), dtype=np.int64), 1
    for i, column in enumerate(columns):
        ranks, count = _ranks(column)
        if count == 1:
            continue
        ranks = ranks if len(rows) == size else ranks[rows]
        key, span = key * count + ranks, span * count
        if i == 1 or span >> (62 - bits):
            distinct, key = np.unique(key, return_inverse=True)
            if (span := len(distinct)) == len(rows):
                break
    return np.sort(key << bits | rows) & (1 << bits) - 1


def _ranks(column: pd.Series) -> tuple[Integers, int]:
    """Numbers below a count that sort as the values do, with missing values first."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "bifM" and len(column):
        values = column.to_numpy()
        raw = values.view(f"u{values.itemsize}")
        if (raw == raw[0]).all():
            return np.zeros(0, dtype=np.int64), 1
        if values.dtype.kind in "bi":
            least, most = int(values.min()), int(values.max())
            if most - least < len(values):
                return values.astype(np.int64) - least, most - least + 1
    codes, distinct = pd.factorize(column, sort=True)
    return codes + 1, len(distinct) + 1
