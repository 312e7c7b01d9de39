"""Tables of other shapes, brought to a column for each side."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import cells
from dtm_pymc.matches.cells import distinct, key, spread
from dtm_pymc.matches.columns import headings as find
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.scores import PAIR
from dtm_pymc.matches.columns.values import has_words, name_codes, names_in, sampled
from dtm_pymc.matches.files.headers import TITLE_ROWS

_BOTH = [
    re.compile(rf"(?P<first>.*\S) (?P<between>{between}) (?P<second>\S.*)")
    for between in (r"(?i:vs?\.?|versus)|@|at", r"\d+ ?[-:\u2013] ?\d+", r"[-\u2013\u2014x]")
]
_AT = ("@", "at")


def reshaped(table: pd.DataFrame) -> pd.DataFrame | None:
    """For a table without a column for each side: the same matches with one, if there are any."""
    for reshape in (_from_cross_table, _from_one_cell, with_opponents):
        if (found := reshape(table)) is not None:
            return found
    return None


def _from_cross_table(table: pd.DataFrame) -> pd.DataFrame | None:
    """Teams down the side and along the top, and in each cell a score, points, or a row's wins."""
    if (found := _square(table)) is None:
        return None
    names, grid = found
    rows, columns = np.nonzero(~np.eye(len(names), dtype=bool))
    texts = [cells.text(cell) for cell in grid.astype(object).fillna("").to_numpy()[rows, columns]]
    meetings = pd.DataFrame({"team": names[rows], "opponent": names[columns], "cell": texts})
    meetings.index = grid.index[rows]
    if any(map(PAIR.search, texts)):
        scores = [[m[0] for m in PAIR.finditer(re.sub(r"\(.*?\)", "", c))] or [c] for c in texts]
        meetings = meetings.assign(cell=scores).explode("cell").rename(columns={"cell": "score"})
        told = {(a, b, PAIR.sub(r"\1-\2", score)) for a, b, score in meetings.to_numpy()}
        mirror = {(b, a, PAIR.sub(r"\2-\1", score)) for a, b, score in told}
        return meetings if told == mirror else meetings.set_axis(["home", "away", "score"], axis=1)
    points = meetings["cell"].str.replace("1/2", "0.5").str.replace("½", ".5").rename("cross-table")
    meetings = meetings.assign(cell=cells.convert(points, cells.number)).dropna()
    if (meetings["cell"] % 1 == 0).all():
        return meetings.set_axis(["winner", "loser", "count"], axis=1)
    if meetings["cell"].isin([0, 0.5, 1]).all():
        return meetings.rename(columns={"cell": "result"})
    raise InputError("a cross-table must hold scores, numbers of wins, or the points 1, ½ and 0.")


def _square(table: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame] | None:
    """The names, and their columns in the same order. Headings may be shortened or numbered."""
    if len(table) > 2 * table.shape[1] + TITLE_ROWS:
        return None
    table = table[table.astype("str").apply(lambda c: c.str.contains(r"\w")).any(axis=1)]
    size = len(table)
    for position in range(min(3, table.shape[1] - size) if size > 1 else 0):
        codes, texts = distinct(table.iloc[:, position])
        names = np.array(texts, dtype=object)[codes]
        if len(set(names)) < size or not has_words(table.iloc[:, position]):
            continue
        by_name = {key(heading): heading for heading in table.columns[position + 1 :]}
        if all(key(name) in by_name for name in names):
            return names, table[[by_name[key(name)] for name in names]]
        for start in range(position + 1, table.shape[1] - size + 1) if size > 2 else ():
            grid = table.iloc[:, start : start + size]
            digits = grid.astype(str).apply(lambda column: column.str.contains(r"[\d½]")).to_numpy()
            if not digits.diagonal().any() and digits.mean() > 0.3:
                return names, grid
    return None


def _from_one_cell(table: pd.DataFrame) -> pd.DataFrame | None:
    """Split Ajax v PSV, PSV @ Ajax or Ajax 2-1 PSV. With both vs and @ it is a team's log."""
    sample = sampled(table)
    for pattern in _BOTH:
        fits = [h for h in table if cells.holds(sample[h], partial(_two_sides, pattern=pattern))]
        if fits:
            break
    else:
        return None
    heading = max(fits, key=lambda h: len(names_in(sample[h])))  # an event may bear its main bout
    codes, texts = distinct(table[heading])
    found = [m.groups() if (m := pattern.fullmatch(cell)) else ("",) * 3 for cell in texts]
    first, between, second = (spread(part, codes) for part in zip(*found, strict=True))
    away = np.isin([part[1] for part in found], _AT)[codes]
    if away.all():
        sides = {"away": first, "home": second}
    elif away.any():
        sides = {"team": first, "opponent": second, "venue": np.where(away, "away", "home")}
    else:
        who = "player" if key(heading) in usual.BOUTS else "team"
        sides = {f"{who} 1": first, f"{who} 2": second}
        sides |= {"score": between} if pattern is _BOTH[1] else {}
    taken = [h for h in table.columns if key(h) in map(key, [heading, *sides])]
    return table.drop(columns=taken).assign(**sides)


def _two_sides(cell: str, pattern: re.Pattern[str]) -> None:
    found = pattern.fullmatch(cell)
    if not found or not all(re.search(r"[^\W\d]{2}|^[A-Z]$", side) for side in found.group(1, 3)):
        raise ValueError


def with_opponents(table: pd.DataFrame, sides: find.Pair | None = None) -> pd.DataFrame | None:
    """Where each game has rows for each side, one for each, with the other's team and numbers."""
    teams = list(sides or find.named(table.columns, usual.OWN_TEAM)[:1])
    for game in _games(table, sides) if teams else ():
        side = _groups(game, name_codes(table[teams[0]])[0])
        rows = np.sort(np.unique(side, return_index=True)[1])
        paired = np.bincount(game[rows])[game[rows]] == 2
        if not len(rows) or paired.mean() < 0.9:
            continue
        if len(rows) < len(table):  # a row for each player: keep what is the whole side's
            table = table.loc[:, table.astype("str").groupby(side).nunique().max() <= 1].iloc[rows]
        pairs = np.flatnonzero(paired)[np.argsort(game[rows][paired], kind="stable")].reshape(-1, 2)
        other = np.full(len(table), -1)
        other[pairs] = pairs[:, ::-1]
        numbers = [h for h, column in sampled(table).items() if cells.holds(column, cells.number)]
        added = {
            f"opp_{heading}": table[heading].array.take(other, allow_fill=True)
            for heading in dict.fromkeys(numbers if sides else teams + numbers)
            if np.diff(name_codes(table[heading])[0][pairs]).any()
        }
        return table.assign(**added)
    return None


def _games(table: pd.DataFrame, sides: find.Pair | None) -> Iterator[np.ndarray]:
    """Ways of telling which game a row is of: an id, a date and teams, or visitor then host."""
    for heading in find.named(table.columns, usual.GAME_IDS):
        yield name_codes(table[heading])[0]
    for date in find.named(table.columns, usual.SINGLES["date"])[:1] if sides else ():
        teams = np.sort(name_codes(*(table[heading] for heading in sides or ())), axis=0)
        yield _groups(name_codes(table[date])[0], *teams)
    for heading in find.named(table.columns, usual.VENUE) if not sides else ():
        words = table[heading].astype("str").str.lower().str[0]
        if words[::2].isin(["v", "a", "n"]).all() and words[1::2].isin(["h", "n"]).all():
            yield np.arange(len(table)) // 2


def _groups(*codes: np.ndarray) -> np.ndarray:
    return pd.MultiIndex.from_arrays(codes).factorize()[0]


def with_venue_apart(table: pd.DataFrame, opponent: str) -> pd.DataFrame:
    """In a team's log, part "PSV (A)", "@ PSV" and "vs PSV". Beside bare names, "vs" is neutral."""
    codes, texts = distinct(table[opponent])
    lettered = [re.fullmatch(r"(?i)(.*?) ?(?:\(([han])\))?", cell) for cell in texts]
    names, letters = zip(*(match.groups("") for match in lettered if match), strict=True)
    if any(letters) and list(map(bool, letters)) == list(map(bool, names)):
        return table.assign(**{opponent: spread(names, codes), "homeaway": spread(letters, codes)})
    found = [re.fullmatch(r"(?:(@ ?|at )|(vs?\.? ))?(.*)", cell) for cell in texts]
    away, versus, names = zip(*(match.groups() for match in found if match), strict=True)
    if not any(away):
        return table
    bare = any(name and not (a or v) for a, v, name in zip(away, versus, names, strict=True))
    marks = [np.array(part, dtype=bool) for part in (away, versus)]
    venues = np.select([marks[0], marks[1] & bare], ["away", "neutral"], "home")
    return table.assign(**{opponent: spread(names, codes), "homeaway": venues[codes]})


def with_sets_joined(table: pd.DataFrame) -> pd.DataFrame:
    """Columns such as "Set 1" and "Set 2", each holding 6-4, as one column of scores."""
    series = find.numbered(list(table.columns))
    for rest in find.named(series, ("set", "game", "setscore", "satz", "s")):
        if "score" not in table and cells.holds(sampled(table)[series[rest][0]], _a_pair):
            return table.assign(score=cells.joined([table[h] for h in series[rest]], " "))
    return table


def _a_pair(cell: str) -> None:
    if not PAIR.match(cell):
        raise ValueError


def with_counts(table: pd.DataFrame, roles: dict[str, str]) -> pd.DataFrame:
    """Columns of each side's wins and of draws, as a row for each outcome with its count."""
    tallies = {"home_wins": "home", "draws": "draw", "away_wins": "away"}
    counts = {word: table[roles.pop(role)] for role, word in tallies.items() if role in roles}
    rest = table.drop(columns=[column.name for column in counts.values()])
    parts = [
        rest.assign(outcome=w, count=c.fillna(0 if c.dtype.kind == "f" else "0"))
        for w, c in counts.items()
    ]
    roles |= {"outcome": "outcome", "count": "count"}
    return pd.concat(parts).sort_index(kind="stable")
