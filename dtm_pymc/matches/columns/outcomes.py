"""A column that says who won: in words, in codes, by name or by a margin."""

import re
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches import cells
from dtm_pymc.matches.cells import distinct, is_missing, key
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.headings import marked
from dtm_pymc.matches.columns.layout import Layout
from dtm_pymc.matches.columns.scores import NORMAL, PAIR, state_of
from dtm_pymc.matches.columns.values import name_codes, sampled

type Floats = NDArray[np.float64]

# What may follow who won: "tie (inconsistent)", "B+3.5", "W/L", "Otters won by 5 wickets".
_HOW = re.compile(
    r"(?i)(?<=\S) ?\(.*\)$|(?<=^[BW])\+.*|(?<=^[WLD])/[WLD]$"
    r"|(?<=\S) (?:won|wins|win|beat)\b.*|^match "
)
_WON = re.compile(r"(?i)\b(won|wins?|by|to|for)\b|\(.*?\)")


class Outcomes(NamedTuple):
    """For each row the sign of its result (NaN for none), a state, and whether it was unreadable.

    ``kind`` is "names", "words", "codes" or "margins", or "unclear" for codes that could mean
    either side.
    """

    sign: Floats
    state: NDArray[np.int8]
    unread: NDArray[np.bool_]
    kind: str


def read_outcomes(table: pd.DataFrame, layout: Layout, heading: str) -> Outcomes:
    """What one column says of each match."""
    if key(heading) in usual.MARGINS and cells.holds(table[heading], cells.number):
        sign = np.sign(cells.convert(table[heading], cells.number))
        return Outcomes(sign, np.zeros(len(sign), np.int8), np.zeros(len(sign), bool), "margins")
    codes, texts = distinct(table[heading])
    state = np.array([state_of(cell) for cell in texts], np.int8)
    blank = np.array([is_missing(cell) or not key(cell) for cell in texts]) | (state > NORMAL)
    bare = [_HOW.sub("", cell).lower() for cell in texts]
    meanings, kind = _outcome_words(layout), "words"
    seen = set(compress(bare, ~blank))
    if any(key(cell) not in meanings for cell in seen):
        coded, kind = _outcome_codes(seen, key(heading), layout)
        meanings |= coded
    sign = np.array([meanings.get(cell, meanings.get(key(cell), np.nan)) for cell in bare])[codes]

    # Names go first, since a team may be called A or 1.
    if "win" in key(heading) or not set(texts) <= {"H", "D", "A", ""}:
        sample = sampled(table.assign(**{" sign": sign, " blank": blank[codes]}))
        named, worded = ~np.isnan(_winners_named(sample, layout, heading)), sample[" sign"]
        every = (named | sample[" blank"] | (worded == 0)).all()
        if named.any() and (every or worded[named].isna().all()):
            by_name = _winners_named(table, layout, heading)
            sign, kind = np.where(np.isnan(by_name), sign, by_name), "names"
            state = np.where(
                np.bincount(codes % len(texts), ~np.isnan(by_name), len(texts)), 0, state
            )
    if "away_won" in layout.roles:
        lost = cells.convert(table[layout.roles["away_won"]], cells.flag, bool)
        sign = np.where((sign < 0) & ~lost, 0, sign)
    sign = -sign if key(heading) in usual.LOSERS else sign
    return Outcomes(sign, state[codes], np.isnan(sign) & ~blank[codes], kind)


def _winners_named(table: pd.DataFrame, layout: Layout, heading: str) -> Floats:
    """The sign of each result whose outcome is the name of one side."""
    codes, texts = distinct(table[heading])
    bare = pd.Series(cells.categories([_HOW.sub("", cell) for cell in texts], codes))
    sides = (table[layout.roles[side]] for side in ("home", "away"))
    whole, short, home, away = name_codes(table[heading], bare, *sides)
    found = [winner == side for winner in (whole, short) for side in (home, away)]
    return np.where(whole > 0, np.select(found, [1.0, -1.0, 1.0, -1.0], np.nan), np.nan)


def winners_beside_scores(table: pd.DataFrame, layout: Layout) -> Floats:
    """The sign of each score that names its winner: "3-1 to PSV", or "Away win 3-1"."""
    codes, texts = distinct(table[layout.roles["score"]])
    said = [" ".join(_WON.sub("", PAIR.sub("", cell)).split()) for cell in texts]
    if layout.by_result or not any(said):
        return np.full(len(table), np.nan)
    words = {word: sign for word, sign in _outcome_words(layout).items() if word.endswith("win")}
    worded = np.array([words.get(key(PAIR.sub("", cell)), np.nan) for cell in texts])[codes]
    named = _winners_named(table.assign(**{" said": cells.spread(said, codes)}), layout, " said")
    return np.where(np.isnan(named), worded, named)


def _outcome_words(layout: Layout) -> dict[str, float]:
    """The words that name a side whatever else the column holds."""
    signs = dict.fromkeys(usual.DRAWS, 0.0)
    for sides in (usual.HOME_AWAY, layout.sides):
        for role, marks, sign in (("home", sides.first, 1.0), ("away", sides.second, -1.0)):
            for mark in (*marks, key(layout.roles[role])):
                forms = [mark + end for end in ("", "win", "wins", "won", "team", "w")]
                forms += [who + mark for who in ("team", "player", "model")]
                signs |= dict.fromkeys([form for form in forms if not form.isdigit()], sign)
    return signs


def _outcome_codes(seen: set[str], heading: str, layout: Layout) -> tuple[dict[str, float], str]:
    """What codes such as 1, 0 or W mean, which depends on the others in the column."""
    if "2" in seen and seen <= {"1", "2", "x"}:
        first = -1.0 if "2" in layout.sides.first else 1.0
        return {"1": first, "2": -first}, "codes"
    codes = dict.fromkeys(["1", "1.0", "true", "yes", "w", "win", "won"], 1.0)
    codes |= dict.fromkeys(["-1", "-1.0", "false", "no", "l", "loss", "lost", "lose"], -1.0)
    codes |= dict.fromkeys(["0", "0.0"], 0.0 if seen & {"-1", "-1.0"} else -1.0)
    codes |= dict.fromkeys(["0.5", "0,5", ".5", "½"], 0.0)
    others = seen - {*codes, *usual.DRAWS, "2"}
    if not seen & codes.keys() or any(re.search(r"\d", cell) for cell in others):
        return {}, "words"
    # A "winner" of 0 or 1 may be a position, and with the visitor first a win may be either's.
    whose = bool(marked([heading], layout.sides.first, usual.WINS)) or (
        not layout.order_in_doubt and heading not in ("winner", *usual.LOSERS)
    )
    return (codes, "codes") if whose and "2" not in seen else ({}, "unclear")
