"""Swapping the sides of matches, so that their order says where they met and never who won."""

import re
import zlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_FIRST_SIDE = re.compile(r"^((?:closing_)?odds_)?home(?=_|$)")


def swapped(frame: pd.DataFrame, rows: NDArray[np.bool_]) -> pd.DataFrame:
    """Swap the sides in a mask, and with them the outcome and every pair of columns."""
    if not rows.any():
        return frame
    outcome = frame["outcome"]
    if outcome.dtype.kind == "f":
        changes = {"outcome": outcome.mask(rows, -outcome)}
    else:
        won, lost = (rows & (outcome == side).to_numpy() for side in ("home", "away"))
        changes = {"outcome": outcome.mask(won, "away").mask(lost, "home")}
    own = np.arange(len(frame)) + len(frame) * rows
    for home in frame.columns:
        away = _FIRST_SIDE.sub(r"\1away", home)
        if away != home and away in frame:
            both = _end_to_end(frame[home], frame[away])
            changes |= {home: both.take(own), away: both.take((own + len(frame)) % len(both))}
    return frame.assign(**changes)


def _end_to_end(home: pd.Series, away: pd.Series) -> pd.api.extensions.ExtensionArray:
    if isinstance(home.dtype, pd.CategoricalDtype) and isinstance(away.dtype, pd.CategoricalDtype):
        return pd.api.types.union_categoricals([home, away])
    both = pd.concat([home, away], ignore_index=True)
    return (both.astype("str") if both.dtype == object else both).array


def in_neutral_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Order the sides of each result at a neutral venue as if by the toss of a coin.

    The coin depends on the two names and the date alone. So a match always comes out the same way,
    whoever won it and wherever its row stands, and no name is first more often than another.
    """
    home, away = (_hashes(frame[side]) for side in ("home", "away"))
    day = frame["date"].to_numpy().astype("datetime64[D]").view(np.uint64)
    coin = pd.util.hash_array(pd.util.hash_array(home + away) + day) & 1 == 1
    settled = frame["neutral"].to_numpy() & frame["outcome"].notna().to_numpy()
    return swapped(frame, settled & (coin == (home < away)))


def _hashes(names: pd.Series) -> NDArray[np.uint64]:
    codes, distinct = pd.factorize(names)
    checksums = np.array([zlib.crc32(name.encode()) for name in distinct.tolist()], np.uint64)
    return pd.util.hash_array(checksums)[codes]


def meet_again(teams: NDArray[np.intp], moment: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The matches whose two teams, shaped (2, matches), may have another at the same moment.

    Sorting a hash finds these few suspects much faster than grouping by the columns would.
    """
    slot = (moment.view(np.int64) >> 20) * 1_000_003 + teams.min(0) * 2**43 + teams.max(0)
    ordered = np.sort(slot)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.asarray(pd.Index(slot).isin(twice))
