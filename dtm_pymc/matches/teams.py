"""Who is who: one name for each team or player, and one team or player for each name."""

from collections import Counter
from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches import lineups
from dtm_pymc.matches.cells import distinct, is_missing
from dtm_pymc.matches.competitions import genders
from dtm_pymc.matches.log import Log, listing, place


class Roster(NamedTuple):
    """Names, and each match's positions among them, shaped (2, matches).

    A roster of players has more rows: the first side's places, then the second's. An empty place
    has the empty name.
    """

    names: list[str]
    codes: NDArray[np.intp]


def roster_of(rows: pd.DataFrame) -> Roster:
    """The teams as the rows spell them, sorted."""
    home, away = (pd.Categorical(rows[side].array) for side in ("home", "away"))
    names = [*home.categories.tolist(), *away.categories.tolist()]
    codes = np.array([home.codes, away.codes], dtype=np.intp)
    codes[1] += len(home.categories)
    return _renamed(names, codes)


def _renamed(names: list[str], codes: NDArray[np.intp]) -> Roster:
    """One code for each name that is in use."""
    used = np.zeros(len(names), dtype=bool)
    used[codes] = True
    position = {name: code for code, name in enumerate(sorted(set(compress(names, used))))}
    return Roster(
        list(position), np.array([position.get(name, -1) for name in names], np.intp)[codes]
    )


def identify(
    rows: pd.DataFrame, aliases: Mapping[str, str], log: Log, known: pd.DataFrame | None = None
) -> tuple[Roster, Roster]:
    """The sides and their players, under the names of the ``known`` matches if they are there."""
    sides = roster_of(rows)
    roster, shares = _players(sides, log.lineups)
    earlier = None if known is None else _players(roster_of(known), log.lineups)[0]
    roster = _aliased(roster, aliases, log if known is None else Log())
    roster = _one_case(roster, log, [] if earlier is None else earlier.names)
    if ids := _ids(rows, roster):
        past = None
        if known is not None and earlier is not None and (known_ids := _ids(known, earlier)):
            past = _identities(earlier, known_ids)[0]
        roster = _by_id(roster, ids, log, past)
    if "competition" in rows and not log.lineups:
        roster = _by_gender(roster, rows, log, known)
    _check_distinct(roster, rows.index)
    return (_sides(roster, shares) if log.lineups else roster), roster


def _players(sides: Roster, several: bool) -> tuple[Roster, NDArray[np.float64]]:
    """The players of each side, and their shares."""
    if not several:
        return sides, np.ones(0)
    split = [lineups.split(side) for side in sides.names]
    size = max(map(len, split), default=1)
    places = [player for side in split for player in side + [("", 1.0)] * (size - len(side))]
    codes = (size * sides.codes[:, None] + np.arange(size)[:, None]).reshape(2 * size, -1)
    shares = np.array([share for _, share in places])[codes]
    return _renamed([name for name, _ in places], codes), shares


def _sides(players: Roster, shares: NDArray[np.float64]) -> Roster:
    """The inverse of `_players`."""
    codes, parts = (np.hstack(np.split(a, 2)).T.tolist() for a in (players.codes, shares))
    position: dict[tuple[tuple[int, float], ...], int] = {}
    found = [
        position.setdefault(tuple(zip(*side, strict=True)), len(position))
        for side in zip(codes, parts, strict=True)
    ]
    names = players.names
    written = [lineups.written([(names[c], s) for c, s in side if names[c]]) for side in position]
    return _renamed(written, np.array(found, dtype=np.intp).reshape(2, -1))


def _check_distinct(roster: Roster, index: pd.Index) -> None:
    ordered = np.sort(roster.codes, axis=0) if len(roster.codes) > 2 else roster.codes
    twice = (ordered[1:] == ordered[:-1]) & np.array([bool(n) for n in roster.names], bool)[
        ordered[1:]
    ]
    if twice.any():
        row, position = np.argwhere(twice.T)[0]
        name = roster.names[ordered[position, row]]
        doing = "twice" if len(roster.codes) > 2 else "against itself"
        raise InputError(f"{place(index[row])} has {name!r} playing {doing}.")


def _aliased(roster: Roster, aliases: Mapping[str, str], log: Log) -> Roster:
    if not aliases:
        return roster
    present = {name.casefold() for name in roster.names}
    if unused := [repr(old) for old in aliases if old.casefold() not in present]:
        log.note(f"No team has these aliases as its name: {listing(unused)}.")
    new = {old.casefold(): name for old, name in aliases.items()}
    return _renamed([new.get(name.casefold(), name) for name in roster.names], roster.codes)


def _by_gender(roster: Roster, rows: pd.DataFrame, log: Log, known: pd.DataFrame | None) -> Roster:
    """A name in both a women's competition and a men's is two teams, and gets a word added."""
    past = set()
    if known is not None and "competition" in known:
        past = set(_entries(roster_of(known), known)[0])
    entries, codes = _entries(roster, rows)
    everyone, taken = past.union(entries), {name for name, _ in past}

    def name_of(name: str, gender: str) -> str:
        both = (name, "men") in everyone and (name, "women") in everyone
        parted = both or f"{name} ({gender})" in taken
        return f"{name} ({gender})" if gender and parted and (name, gender) not in past else name

    names = [name_of(*entry) for entry in entries]
    if shared := sorted({old for (old, _), new in zip(entries, names, strict=True) if old != new}):
        log.note(f"Men's and women's teams of one name are told apart: {listing(shared)}.")
    return _renamed(names, codes) if shared else roster


def _entries(roster: Roster, rows: pd.DataFrame) -> tuple[list[tuple[str, str]], NDArray[np.intp]]:
    return _identities(roster, [genders(rows["competition"])] * 2)


def _one_case(roster: Roster, log: Log, known: list[str]) -> Roster:
    """Names that differ only in letter case take the known spelling, or else the commonest."""
    everyone = {*roster.names, *known}
    if len({name.casefold() for name in everyone}) == len(everyone):
        return roster
    counts = np.bincount(roster.codes.ravel(), minlength=len(roster.names))
    by_count = sorted(zip(counts.tolist(), roster.names, strict=True), key=_spelling_rank)
    spelling = {name.casefold(): name for name in [*(name for _, name in by_count), *known]}
    names = [spelling[name.casefold()] for name in roster.names]
    changed = [f"{a!r} as {b!r}" for a, b in zip(roster.names, names, strict=True) if a != b]
    if not changed:
        return roster
    log.note(f"Letter case aside, read {listing(changed)}.")
    return _renamed(names, roster.codes)


def _spelling_rank(entry: tuple[int, str]) -> tuple[int, bool, str]:
    count, name = entry
    return count, not (name.isupper() or name.islower()), name


def _ids(rows: pd.DataFrame, roster: Roster) -> list[pd.Series]:
    """A column of ids for each row of the roster, if there are such."""
    size = len(roster.codes) // 2
    places = [f"{number}_" for number in range(1, size + 1)] if size > 1 else [""]
    headings = [f"{side}_{place}id" for side in ("home", "away") for place in places]
    return [rows[heading] for heading in headings] if set(headings) <= set(rows) else []


def _identities(
    roster: Roster, marks: list[pd.Series]
) -> tuple[list[tuple[str, str]], NDArray[np.intp]]:
    """The distinct pairs of a name and a mark, and the roster's positions among them."""
    codes, ids = distinct(pd.concat(marks))
    both, pairs = pd.factorize(roster.codes.ravel() * len(ids) + codes % len(ids))
    ids = ["" if is_missing(cell) else cell for cell in ids]
    found = [(roster.names[p // len(ids)], ids[p % len(ids)]) for p in pairs.tolist()]
    return found, both.reshape(roster.codes.shape)


def _by_id(
    roster: Roster, ids: list[pd.Series], log: Log, past: list[tuple[str, str]] | None
) -> Roster:
    """One id is one team, whatever its spellings. Namesakes get their ids added."""
    pairs, codes = _identities(roster, ids)
    counts = np.bincount(codes.ravel(), minlength=len(pairs)).tolist()
    name_of = {id_: name for _, (name, id_) in sorted(zip(counts, pairs, strict=True)) if id_}
    holders = Counter(name_of.values())
    shared = {name for name, count in holders.items() if count > 1}
    merged = {name: name_of[id_] for name, id_ in pairs if id_ and name != name_of[id_]}
    if len(shared) + len(merged) > max(2, len(roster.names) / 5):
        log.note("The ids do not follow the names, so teams are told apart by name.")
        return roster
    name_of = {i: f"{name} ({i})" if name in shared else name for i, name in name_of.items()}
    if past and len({id_ for _, id_ in past}) == len(past):
        name_of |= {id_: name for name, id_ in past if id_}
    if shared:
        log.note(f"Namesakes are told apart by their ids: {listing(sorted(shared))}.")
    if merged:
        changes = [f"{a!r} as {b!r}" for a, b in sorted(merged.items())]
        log.note(f"Going by their ids, read {listing(changes)}.")
    return _renamed([name_of.get(id_, name) for name, id_ in pairs], codes)
