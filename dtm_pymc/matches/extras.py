"""The other columns: covariates, side measurements and odds."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import cells
from dtm_pymc.matches import headings as find
from dtm_pymc.matches import vocabulary as usual
from dtm_pymc.matches.cells import key
from dtm_pymc.matches.history import CORE
from dtm_pymc.matches.layout import Layout
from dtm_pymc.matches.log import Log

ODDS = ("odds_home", "odds_draw", "odds_away")

# A word anywhere in the name, or the whole name once its side is taken off.
_STATISTIC = re.compile(
    r"goals?|shots?|sot|n?p?s?xga?|nsxg|corners?|cards?|yellows?|reds|bookings?|fouls?|offsides?|"
    r"woodwork|poss|possession|saves|passes|tackles|kicks|penalties|assists|rebounds|turnovers|"
    r"yards|hits|runs|aces?|faults|svpt|svgms|(half|full|over)time(score)?"
)
_WHOLE_STATISTIC = re.compile(
    r"(ht|ft|et|final|total|(1st|2nd|first|second)?half|[qp]\d)?scores?(ht|ft|et|p|diff\w*|given)?|"
    r"[hv]goal|totgoal|goaldif|margin|(outcome|result)(given)?|red|sets(won)?|set\d|minutes|"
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
    used = {h for role, h in roles.items() if role != "status" and h not in renamed}
    if "season_given" in used:  # a frame read again; its own ``season`` says nothing more
        used.add("season")
    free = [heading for heading in table.columns.tolist() if heading not in used]
    if not free:
        return {}
    values = _typed({heading: table[heading] for heading in free}, log)
    extras = {h: v for h, v in values.items() if not (h.startswith("Unnamed") and pd.isna(v).all())}
    extras |= {role: values[heading] for heading, role in renamed.items()}

    closing = _bookmakers(list(extras), layout, usual.CLOSING_BOOKS)
    books = _bookmakers(list(extras), layout, usual.BOOKMAKERS) + closing
    quoted = {heading for book in books for heading in book if heading}
    for name, pair in _pairs([h for h in extras if h not in quoted], layout).items():
        if f"home_{name}" not in extras and f"away_{name}" not in extras:
            extras |= {f"home_{name}": extras[pair[0]], f"away_{name}": extras[pair[1]]}
            if key(pair[0]) != usual.ABBREVIATIONS.get(name, [""])[0]:
                del extras[pair[0]], extras[pair[1]]
    if "odds_home" not in extras:
        extras |= _odds(extras, books, log.columns)
    if "closing_odds_home" not in extras:
        extras |= {f"closing_{name}": odds for name, odds in _odds(extras, closing, {}).items()}
    return {f"{name}_given" if name in CORE else name: value for name, value in extras.items()}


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
        if numbers is None or (commas and (numbers % 1 > 0).any()):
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
    if ids := find.marked_pair(headings, layout.sides, usual.IDS):
        pairs["id"] = ids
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


def _bookmakers(
    headings: list[str], layout: Layout, names: Iterable[str]
) -> list[tuple[str, str | None, str]]:
    """The headings of each bookmaker's odds on the first side, the draw and the second side."""
    by_key = {key(heading): heading for heading in headings}
    sides = (*layout.sides.first, "1"), usual.DRAWS[:4], (*layout.sides.second, "2")
    books = []
    for name in names:
        if not any(name in spelled for spelled in by_key):
            continue
        home, draw, away = (
            next((by_key[form] for form in _odds_headings(name, marks) if form in by_key), None)
            for marks in sides
        )
        if home and away:
            books.append((home, draw, away))
    return books


def _odds_headings(name: str, marks: tuple[str, ...]) -> list[str]:
    marks = tuple(mark + end for mark in marks for end in ("", "win", "team", "teamwin"))
    return [name + mark for mark in marks] + [mark + name for mark in marks if len(mark) > 1]


def _odds(
    extras: dict[str, Any], books: list[tuple[str, str | None, str]], used: dict[str, str]
) -> dict[str, Any]:
    """Bet365's odds, else the fullest. Prices that are not a whole book of decimal odds are not."""
    best: dict[str, Any] = {}
    most = 0
    for book in books:
        names = {name: heading for name, heading in zip(ODDS, book, strict=True) if heading}
        if any(extras[heading].dtype.kind not in "iuf" for heading in names.values()):
            continue
        odds = np.array(
            [pd.Series(extras[h]).to_numpy(float, na_value=np.nan) for h in names.values()]
        )
        odds[:, ~(odds >= 1).all(axis=0)] = np.nan
        total = (1 / odds).sum(axis=0)
        covered = int(np.count_nonzero((total > 0.85) & (total < 1.5)))
        if covered > most and covered > np.count_nonzero(total > 0) / 2:
            best, most = dict(zip(names, odds, strict=True)), covered
            used |= names
            if "365" in book[0]:
                break
    return best
