"""The other columns: covariates, side measurements and odds."""

import re
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import cells
from dtm_pymc.matches.cells import key
from dtm_pymc.matches.columns import headings as find
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.layout import Layout
from dtm_pymc.matches.columns.odds import read_odds
from dtm_pymc.matches.log import Log
from dtm_pymc.matches.record import CORE

_ALSO_KEPT = ("status", "competition", "gender", "country", "stage", "forfeit")
_STANDARD_NAMES = {"surface": "surface", "bestof": "best_of"}

# A word anywhere in the name, or the whole name once its side is taken off.
_STATISTIC = re.compile(
    r"goals?|shots?|sot|n?p?s?xga?|nsxg|corners?|cards?|yellows?|reds|bookings?|fouls?|offsides?|"
    r"woodwork|poss|possession|saves|passes|tackles|kicks|penalties|assists|rebounds|turnovers|"
    r"yards|hits|runs|aces?|faults|svpt|svgms|(half|full|over)time(score)?"
)
_WHOLE_STATISTIC = re.compile(
    r"(ht|ft|et|final|total|(1st|2nd|first|second)?half|[qp]\d)?scores?(ht|ft|et|p|diff\w*|given)?|"
    r"[hv]goal|totgoal|goaldif|margin|(outcome|result)(given)?|red|sets(won)?|games(won)?|retired|total|pts|won|wl|set\d|minutes|"
    r"duration|df|(1st|2nd)(in|won)|bp(saved|faced)|[fh]tr|ft[ha]g|[wl]sets|[wl][1-5]|g[fa]|[ha]g|ft"
)
_KNOWN_BEFORE = re.compile(
    r"prev|previous|prior|pre|prematch|last|lag|lagged|recent|rolling|avg|average|mean|form|"
    r"season|career|proj|projected|predicted|odds|rank|rating|elo|per|rest|travel|before"
)
_DECIMAL_COMMA = re.compile(r"[-+]?([\d.]+,(\d{1,2}|\d{4,})|0,\d+) ?%?")


def is_match_statistic(column_name: str) -> bool:
    """Whether a column's name says that it is known only once its match has been played.

    Examples
    --------
    >>> [is_match_statistic(name) for name in ("HST", "home_xg", "home_rank", "last_5_goals")]
    [True, True, False, False]
    """
    words = find.words(column_name)
    if any(_KNOWN_BEFORE.fullmatch(word) for word in words):
        return False
    for name, pair in usual.ABBREVIATIONS.items():
        if key(column_name) in pair:
            return is_match_statistic(name)
    bare = key(re.sub(r"^(home|away|winner|loser|[wl]_)|(home|away)$", "", column_name.lower()))
    return any(map(_STATISTIC.fullmatch, (*words, bare))) or bool(_WHOLE_STATISTIC.fullmatch(bare))


def read_extras(table: pd.DataFrame, layout: Layout, log: Log) -> dict[str, Any]:
    """Every column without a role, as numbers where it can be, with pairs and odds named."""
    roles = layout.roles
    renamed = {h: role for role, h in roles.items() if re.match("home_|away_|odds_", role)}
    renamed = {h: role for h, role in renamed.items() if role not in (*CORE, "away_won")}
    used = {h for role, h in roles.items() if role not in _ALSO_KEPT and h not in renamed}
    if "season_given" in used:  # a frame read again; its own ``season`` says nothing more
        used.add("season")
    free = [heading for heading in table.columns.tolist() if heading not in used]
    if not free:
        return {}
    values = _typed({heading: table[heading] for heading in free}, log)
    extras = {h: v for h, v in values.items() if not (h.startswith("Unnamed") and pd.isna(v).all())}
    extras |= {role: values[heading] for heading, role in renamed.items()}

    odds, books, quoted = read_odds(extras, layout.sides)
    log.columns |= books
    unpriced = [h for h in extras if h not in quoted and not h.startswith("closing_odds_")]
    for name, pair in _pairs(unpriced, layout).items():
        if f"home_{name}" not in extras and f"away_{name}" not in extras:
            extras |= {f"home_{name}": extras[pair[0]], f"away_{name}": extras[pair[1]]}
            if key(pair[0]) != usual.ABBREVIATIONS.get(name, [""])[0]:
                del extras[pair[0]], extras[pair[1]]
    standard = {_STANDARD_NAMES[key(h)]: v for h, v in extras.items() if key(h) in _STANDARD_NAMES}
    extras |= odds | {name: value for name, value in standard.items() if name not in extras}
    reserved = (*CORE, *({"count", "competition"} - roles.keys()))
    return {f"{name}_given" if name in reserved else name: value for name, value in extras.items()}


def _typed(columns: dict[str, pd.Series], log: Log) -> dict[str, Any]:
    """Numbers where every cell is one. The whole table decides what 1,250 and 1.250 mean."""
    texts = {h: column for h, column in columns.items() if column.dtype.kind in "OUSTc"}
    plain = {heading: cells.plain_numbers(column) for heading, column in texts.items()}
    samples = {h: cells.sample(texts[h]) for h, numbers in plain.items() if numbers is None}
    commas = any(_DECIMAL_COMMA.fullmatch(cell) for sample in samples.values() for cell in sample)

    values = {}
    for heading, column in columns.items():
        if heading not in texts:
            values[heading] = column.array
            continue
        numbers = plain[heading]
        if numbers is None or (commas and (numbers > np.floor(numbers)).any()):
            numbers = _typed_numbers(column, "," if commas else ".", log)
        if numbers is None:
            values[heading] = _flags_or_text(column)
        else:
            whole = (np.abs(numbers) < 2**53).all() and (numbers == np.rint(numbers)).all()
            values[heading] = numbers.astype(np.int64) if whole else numbers
    return values


def _typed_numbers(column: pd.Series, decimal: str, log: Log) -> Any:
    sample = cells.sample(column)
    if sample and not cells.holds(column, cells.number):
        return None
    if any(re.fullmatch(r"-?\d+\.(\d{1,2}|\d{4,})|0\.\d+", cell) for cell in sample):
        decimal = "."
    grouped = [cell for cell in sample if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell)]
    if grouped and decimal == ".":
        log.note(f"in {column.name!r}, the comma of {grouped[0]} is read as thousands.")
    try:
        return cells.convert(column, lambda cell: cells.number(cell, decimal))
    except InputError as error:
        log.note(f"{error} The column is kept as text.")
        return None


def _flags_or_text(column: pd.Series) -> Any:
    if {cell.lower() for cell in cells.sample(column)} <= {"true", "false"}:
        codes, texts = cells.distinct(column)
        flags = {"true": 1.0, "false": 0.0} | dict.fromkeys(cells.MISSING, np.nan)
        if all(cell.lower() in flags for cell in texts):
            values = np.array([flags[cell.lower()] for cell in texts])[codes]
            return values if np.isnan(values).any() else values.astype(bool)
    if isinstance(column.dtype, pd.StringDtype):
        stripped = column.str.strip()
        return stripped.where(stripped != "").array
    codes, texts = cells.distinct(column)
    return cells.spread(texts, codes)


def _pairs(headings: list[str], layout: Layout) -> dict[str, find.Pair]:
    pairs = {}
    if ids := find.marked_pairs(headings, layout.sides, usual.IDS):
        pairs["id"] = ids[0]
    for name, abbreviations in usual.ABBREVIATIONS.items():
        if pair := find.listed_pair(headings, [abbreviations]):
            pairs[name] = pair
    repeats = find.repeated_pairs(headings, layout.home_first)
    candidates = {"_".join(find.words(heading)): pair for heading, pair in repeats.items()}
    for name, pair in (find.other_pairs(headings, layout.sides) | candidates).items():
        name = next((known for known in usual.ABBREVIATIONS if key(known) == key(name)), name)
        taken = {heading for known in pairs.values() for heading in known}
        if name not in pairs and f"home_{name}" not in CORE and not taken & set(pair):
            pairs[name] = pair
    return pairs
