"""Who was at home."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches import cells
from dtm_pymc.matches.cells import attempt, convert, key
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.layout import Layout
from dtm_pymc.matches.columns.values import is_empty, name_codes, names_in

FIRST, NEITHER, SECOND = 1, 0, -1
_WORDS = dict.fromkeys(["", "home", "h", "vs", "true", "yes", "y", "1", "1.0", "+1"], FIRST)
_WORDS |= dict.fromkeys(["away", "a", "road", "visitor", "v", "@", "at", "false", "no"], SECOND)
_WORDS |= dict.fromkeys(["0", "0.0", "-1", "-1.0"], SECOND) | {"neutral": NEITHER, "n": NEITHER}


def read_hosts(table: pd.DataFrame, layout: Layout, all_neutral: bool) -> NDArray[np.int8]:
    """For each row, which side was at home: `FIRST`, `SECOND` or `NEITHER`."""
    roles = layout.roles
    # A flag for neutral venues implies that the first side hosts the rest, if it can be the host.
    flagged = "neutral" in roles and not (layout.by_result or (layout.is_log and layout.neutral))
    hosted = flagged or not (layout.neutral or all_neutral)
    host = np.full(len(table), FIRST if hosted else NEITHER, np.int8)
    if "at_home" in roles:
        host = convert(table[roles["at_home"]], lambda cell: not cell or cells.flag(cell), np.int8)
    if "venue" in roles:
        host, odd = _hosts(table, layout, roles["venue"])
        odd.refuse(not cells.is_rare(odd.rows))
        host = np.abs(host) if layout.names_host else host
    if "neutral" in roles:
        column = table[roles["neutral"]]
        neutral = column.to_numpy() if column.dtype == bool else convert(column, neutral_flag, bool)
        host = np.where(neutral, NEITHER, host)
    return host


def neutral_flag(cell: str) -> bool:
    """Yes or no, or the words neutral and home."""
    return key(cell) == "neutral" or (key(cell) != "home" and cells.flag(cell))


def is_venue(sample: pd.DataFrame, layout: Layout, heading: str) -> bool:
    """Does this column say who was at home?"""
    _, odd = _hosts(sample, layout, heading)
    if layout.names_host:  # then it can only add the neutral venues
        worded = names_in(sample[heading]) <= _WORDS.keys()
        return worded and not is_empty(sample[heading]) and key(heading) not in usual.HOSTS
    return not is_empty(sample[heading]) and bool(odd.rows.mean() <= 0.2)


def _hosts(table: pd.DataFrame, layout: Layout, heading: str) -> tuple[NDArray[np.int8], cells.Odd]:
    """A venue is the host's name, or a word or a number for where the first side played."""
    column, words = table[heading], _WORDS
    seen = names_in(column)
    if not seen <= words.keys() and key(heading) in usual.HOSTS:
        host, first, second = name_codes(
            column, *(table[layout.roles[s]] for s in ("home", "away"))
        )
        named = (host == first).astype(np.int8) - (host == second)
        if named.any():
            return named, attempt(column, str, "")[1]
    if seen & {"-1", "-1.0"} or ("2" in seen and "2" in layout.sides.second):
        words = words | {"0": NEITHER, "0.0": NEITHER, "2": SECOND}
    elif seen <= {"y", "n"} and "y" in seen:
        words = words | {"n": SECOND}

    def venue(cell: str) -> int:
        if (word := cell.lower().rstrip(".")) not in words:
            raise ValueError("is not home, away or neutral")
        return words[word]

    values, odd = attempt(column, venue, NEITHER)
    hosts = np.array(values, np.int8)[odd.codes]
    return -hosts if key(heading) in usual.AWAY_FLAG else hosts, odd
