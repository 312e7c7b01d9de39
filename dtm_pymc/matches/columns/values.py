"""What a column's values say that it can be. These look at a sample of the rows."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches.cells import convert, distinct, holds, is_missing

_SAMPLE = 1000  # rows
_FLAGS = (
    {"0", "1", "-1"}, {"true", "false"}, {"yes", "no"}, {"y", "n"},
    {"home", "away", "neutral"},
)  # fmt: skip


def sampled(table: pd.DataFrame) -> pd.DataFrame:
    """Rows from all through the table. An odd step meets both rows of games that have two."""
    return table.iloc[:: len(table) // _SAMPLE | 1] if len(table) > 2 * _SAMPLE else table


def of_matches(sample: pd.DataFrame, sides: list[str]) -> pd.DataFrame:
    """Without totals and other rows that lack two names, if any have them."""
    named = name_codes(*(sample[heading] for heading in sides)).all(axis=0)
    return sample[named] if named.any() and not named.all() else sample


def names_in(column: pd.Series) -> set[str]:
    """The distinct values, in lower case."""
    return {cell.casefold() for cell in distinct(column)[1] if cell}


def is_empty(column: pd.Series) -> bool:
    """Has the column no values, as for results in a list of fixtures?"""
    return all(map(is_missing, distinct(column)[1]))


def has_words(column: pd.Series) -> bool:
    """Do its values have letters in them?"""
    return holds(column, _word)


def _word(cell: str) -> None:
    if not re.search(r"[^\W\d_]", cell):
        raise ValueError


def name_codes(*columns: pd.Series) -> NDArray[np.intp]:
    """A number for each name, the same in every column and whatever its case. Empty is 0."""
    numbers = {"": 0}
    return np.array(
        [
            convert(column, lambda name: numbers.setdefault(name.casefold(), len(numbers)), np.intp)
            for column in columns
        ]
    )


def share_names(one: pd.Series, other: pd.Series) -> bool:
    """Do the same names appear in both columns, and seldom in one row?"""
    first, second = names_in(one), names_in(other)
    shared = len(first & second) >= max(1, 0.3 * min(len(first), len(second)))
    return shared and could_be_opponents(one, other)


def _is_flag(column: pd.Series) -> bool:
    codes, texts = distinct(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    within = (counts[[cell.lower() in flags for cell in texts]].sum() for flags in _FLAGS)
    return bool(max(within) >= 0.8 * counts.sum())


def could_be_opponents(one: pd.Series, other: pd.Series) -> bool:
    """Is there nothing against it? Flags are not teams, and teams mostly play other teams."""
    first, second = names_in(one), names_in(other)
    # Teams numbered from 0 may look like a flag in one column, but then others are numbers too.
    flagged = [_is_flag(column) for column, names in ((one, first), (other, second)) if names]
    numbered = not has_words(one) and not has_words(other)
    if flagged and (all(flagged) or (any(flagged) and not numbered)):
        return False
    codes = name_codes(one, other)
    codes = codes[:, codes.all(axis=0)]
    if codes.shape[1] >= 4 and np.mean(codes[0] == codes[1]) > 0.5:
        return False
    # Many names that each come often, but never in the other column, are spelled in two ways.
    recur = min(len(first), len(second)) >= 6 and codes.shape[1] >= 5 * max(len(first), len(second))
    return not recur or not first.isdisjoint(second)
