"""Which rows have two sides, and their names. Spacers, totals and repeated headers have none."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.matches import cells, lineups
from dtm_pymc.matches.cells import convert, distinct, is_missing
from dtm_pymc.matches.columns.layout import Layout
from dtm_pymc.matches.columns.options import Options
from dtm_pymc.matches.columns.values import sampled
from dtm_pymc.matches.log import Log, refuse

# What a cell in a column of teams may be. The first three can be a team's name.
_NAME, _HEADING, _TOTAL, _TO_COME, _NOBODY, _BLANK = range(6)
_KINDS = {"": _BLANK} | dict.fromkeys(["tbd", "tba", "tbc"], _TO_COME)
_KINDS |= dict.fromkeys(["to be announced", "bye", "-", "?", "n.n.", "n.n", "n. n.", "nn"], _NOBODY)
_KINDS |= dict.fromkeys(["total", "totals", "total:", "grand total", "subtotal", "sum"], _TOTAL)
_KINDS |= dict.fromkeys(["totale", "summe", "gesamt", "average", "mean"], _TOTAL)
_SEEDING = re.compile(r"^(\(\d\d?\)|\[\d\d?\]|#\d\d?|No\. \d\d?) (?=\D)| \[\d\d?\]$")


def with_two_teams(
    table: pd.DataFrame, layout: Layout, options: Options, log: Log
) -> tuple[pd.DataFrame, list[str], NDArray[np.intp]]:
    """The rows that are matches, the names in them, and their sides' positions among the names."""
    headings = [layout.roles["home"], layout.roles["away"]]
    (home, names), (away, others) = (distinct(table[heading]) for heading in headings)
    position = {name: code for code, name in enumerate(dict.fromkeys(names + others))}
    teams = np.array(
        [
            np.array([position[name] for name in own])[codes]
            for own, codes in ((names, home), (others, away))
        ]
    )
    names = list(position)
    kinds = _KINDS | {heading.lower(): _HEADING for heading in headings}
    kind_of = np.array([kinds.get(name.lower(), _NAME) for name in names], dtype=np.int8)
    for code in [code for code, name in enumerate(names) if lineups.SEPARATOR in name]:
        players = names[code].lower().split(lineups.SEPARATOR)
        kind_of[code] = _NOBODY * any(_KINDS.get(player) == _NOBODY for player in players)
    if kind_of[teams].any():
        kind_of = _settled(table, layout, names, teams, kind_of, options)
        keep = _matches(table, layout, kind_of[teams], log)
        table, teams = table[keep], teams[:, keep]
    return table, _as_lineups(_unseeded(names, teams, options, log), teams, options, log), teams


def _unseeded(names: list[str], teams: NDArray[np.intp], options: Options, log: Log) -> list[str]:
    """The names without a rank, as in "(3) Duke", unless it is all that tells two sides apart."""
    known = set(options.teams)
    bare = [name if name in known else _SEEDING.sub("", name) for name in names]
    changed = [name for name, new in zip(names, bare, strict=True) if name != new]
    if not changed or np.equal(*np.array(bare, dtype=object)[teams]).any():
        return names
    log.note(f"A rank or seeding is no part of a name, as in {changed[0]!r}.")
    return bare


def _has_result(table: pd.DataFrame, layout: Layout) -> NDArray[np.bool_]:
    """Roughly, since the rows that are no matches have yet to go. 0-0 may be a placeholder."""
    found = np.full(len(table), layout.by_result)
    for role in layout.roles.keys() & {"home_score", "away_score", "score", "outcome"}:
        found |= convert(
            table[layout.roles[role]], lambda c: not is_missing(c.strip("0.-:v ")), bool
        )
    return found


def _settled(
    table: pd.DataFrame,
    layout: Layout,
    names: list[str],
    teams: NDArray[np.intp],
    kind_of: NDArray[np.int8],
    options: Options,
) -> NDArray[np.int8]:
    """The kind of each name. "TBD" is a team if it has a result, as Tampa Bay does."""
    for code in np.flatnonzero(kind_of == _TO_COME):
        rows = (teams == code).sum(axis=0) == 1
        if _has_result(table[rows], layout).any() or names[code] in options.teams:
            kind_of[code] = _NAME
    return kind_of


def _matches(
    table: pd.DataFrame, layout: Layout, kinds: NDArray[np.int8], log: Log
) -> NDArray[np.bool_]:
    header = (kinds == _HEADING).all(axis=0)
    keep = ~header & (kinds < _TO_COME).all(axis=0)
    lone = (kinds == _BLANK).any(axis=0) & (kinds == _NAME).any(axis=0)
    lone[lone] = _has_result(table[lone], Layout(layout.roles))
    hint = " (pandas reads a team called NA as missing)" if table.index[0] == 0 else ""
    refuse(table.index, lone & (not cells.is_rare(lone)), f"has a result but only one team{hint}")
    filled = np.zeros(len(table), dtype=bool)
    rest = table[~keep].astype(object).to_numpy(na_value="")
    filled[~keep] = [bool("".join(map(str, row)).strip()) for row in rest]
    log.put_aside(table, header, "repeated header")
    log.put_aside(table, filled & ~header, "without two teams")
    return keep


def _as_lineups(names: list[str], teams: NDArray[np.intp], options: Options, log: Log) -> list[str]:
    """The names, with any line-ups written in the one way."""
    sample = sampled(pd.DataFrame(teams.T)).to_numpy().T.tolist()
    home, away = ([names[code] for code in side] for side in sample)
    mark = lineups.separator_of(home, away)
    if mark is None or {name for name in home + away if mark in name} <= set(options.teams):
        return lineups.respelled(names, options.teams) if log.lineups else names
    log.lineups = True
    return [lineups.SEPARATOR.join(filter(None, map(str.strip, n.split(mark)))) or n for n in names]
