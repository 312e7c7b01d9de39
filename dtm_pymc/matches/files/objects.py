"""Tables that are already in memory: DataFrames, lists of pairs, and lists of dictionaries."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import limits
from dtm_pymc.matches.files.headers import headed

_TUPLES = {3: ("home", "away", "result"), 4: ("home", "away", "home_score", "away_score")}


def frame_table(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame with text headings and rows counted from 0. An index with meaning is kept."""
    limits.check_shape(*frame.shape)
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("date")
    elif len(frame) == frame.shape[1] > 1 and set(frame.index) == set(frame.columns):
        frame = frame.rename_axis(frame.index.name or "team")  # a cross-table
    if named := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    return headed(frame.reset_index(drop=True), list(frame.columns))


def listed_frame(rows: Sequence[Any] | Mapping[str, Any], pair: tuple[str, str]) -> pd.DataFrame:
    """Dictionaries or tuples, one for each match. ``pair`` says what the two of a pair are."""
    try:
        if isinstance(rows, Mapping):
            return pd.DataFrame(dict(rows))
        if all(isinstance(row, Mapping) for row in rows):
            return pd.json_normalize([dict(row) for row in rows], sep="_")
        if all(hasattr(row, "_fields") for row in rows):
            return pd.DataFrame(rows)
        (size,) = {len(row) for row in rows}
        return pd.DataFrame([tuple(row) for row in rows], columns=list({2: pair, **_TUPLES}[size]))
    except ValueError, TypeError, KeyError, IndexError:
        raise InputError(
            f"give each match as a dictionary, or each as one of ({', '.join(pair)}), "
            + " and ".join(f"({', '.join(names)})" for names in _TUPLES.values())
            + "."
        ) from None
