"""Who is who: one spelling for each team, and a warning where two teams may be one."""

import re
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import combinations, compress, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches import cells
from dtm_pymc.matches.cells import distinct, is_missing
from dtm_pymc.matches.log import Log, listing, place

_AFFIXES = re.compile(r"(?i)\b(a?fc|cf|sc|ac|the)\b")
_SIMILAR = 0.8
_FEW_TEAMS = 500  # among more, near misses are mostly different people


class Roster(NamedTuple):
    """Names, and each match's two positions among them, shaped (2, matches)."""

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


def identify(rows: pd.DataFrame, log: Log, known: pd.DataFrame | None = None) -> Roster:
    """Give each team one name, which is that of the ``known`` matches if it is among them."""
    roster = _one_case(roster_of(rows), log, [] if known is None else roster_of(known).names)
    if "home_id" in rows and "away_id" in rows:
        roster = _by_id(roster, rows, log, known)
    if (same := roster.codes[0] == roster.codes[1]).any():
        row = int(np.argmax(same))
        name = roster.names[roster.codes[0, row]]
        raise InputError(f"{place(rows.index[row])} has {name!r} playing against itself.")
    return roster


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


def _identities(
    roster: Roster, rows: pd.DataFrame
) -> tuple[list[tuple[str, str]], NDArray[np.intp]]:
    """The distinct (name, id), and each match's two positions among them."""
    codes, ids = distinct(pd.concat([rows["home_id"], rows["away_id"]]))
    both, pairs = pd.factorize(roster.codes.ravel() * len(ids) + codes % len(ids))
    ids = ["" if is_missing(cell) else cell for cell in ids]
    return [(roster.names[p // len(ids)], ids[p % len(ids)]) for p in pairs], both.reshape(2, -1)


def _by_id(roster: Roster, rows: pd.DataFrame, log: Log, known: pd.DataFrame | None) -> Roster:
    """One id is one team, whatever its spellings. Namesakes get their ids added."""
    pairs, codes = _identities(roster, rows)
    counts = np.bincount(codes.ravel(), minlength=len(pairs)).tolist()
    name_of = {id_: name for _, (name, id_) in sorted(zip(counts, pairs, strict=True)) if id_}
    holders = Counter(name_of.values())
    shared = {name for name, count in holders.items() if count > 1}
    merged = {name: name_of[id_] for name, id_ in pairs if id_ and name != name_of[id_]}
    if len(shared) + len(merged) > max(2, len(roster.names) / 5):
        log.note("The ids do not follow the names, so teams are told apart by name.")
        return roster
    name_of = {i: f"{name} ({i})" if name in shared else name for i, name in name_of.items()}
    if known is not None and "home_id" in known and "away_id" in known:
        earlier = _identities(roster_of(known), known)[0]
        if len({id_ for _, id_ in earlier}) == len(earlier):
            name_of |= {id_: name for name, id_ in earlier if id_}
    if shared:
        log.note(f"Namesakes are told apart by their ids: {listing(sorted(shared))}.")
    if merged:
        changes = [f"{a!r} as {b!r}" for a, b in sorted(merged.items())]
        log.note(f"Going by their ids, read {listing(changes)}.")
    return _renamed([name_of.get(id_, name) for name, id_ in pairs], codes)


def note_look_alikes(roster: Roster, time: NDArray[np.float64], log: Log) -> None:
    """Point out similar names that never meet, and in a league never play at the same time."""
    bare = cells.keys(_AFFIXES.sub("", "\n".join(roster.names))).split("\n")
    keys = [key or name for key, name in zip(bare, roster.names, strict=True)]
    repeated = {spelled for spelled, count in Counter(keys).items() if count > 1}
    twins = defaultdict(list)
    for code in compress(range(len(keys)), map(repeated.__contains__, keys)):
        twins[keys[code]].append(code)
    pairs = {pair for codes in twins.values() for pair in combinations(codes[:5], 2)}
    few = len(keys) <= _FEW_TEAMS
    for step in (1, -1) if few else ():  # a slip leaves either the start or the end in place
        order = sorted(range(len(keys)), key=lambda code: keys[code][::step])
        pairs |= {(min(pair), max(pair)) for pair in pairwise(order)}
    alike = [(a, b) for a, b in sorted(pairs) if not few or _similar(keys[a], keys[b])]
    if alike:
        home, away = roster.codes
        meetings = np.minimum(home, away) * len(keys) + np.maximum(home, away)
        met = np.isin([a * len(keys) + b for a, b in alike], meetings)
        alike = list(compress(alike, ~met))
    if few and np.ptp(time) > 0:
        alike = [pair for pair in alike if not _coincide(roster, time, pair)]
    if alike:
        names = [f"{roster.names[a]!r} and {roster.names[b]!r}" for a, b in alike]
        log.note(f"These names look alike, and are kept apart: {listing(names)}.")


def _similar(one: str, other: str) -> bool:
    if re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    if len(set(one) ^ set(other)) > 5:  # a quick way to rule out most pairs
        return False
    return SequenceMatcher(None, one, other).ratio() >= _SIMILAR


def _coincide(roster: Roster, time: NDArray[np.float64], pair: tuple[int, int]) -> bool:
    one, other = (time[(roster.codes == code).any(axis=0)] for code in pair)
    return bool(np.isin(one, other).any())
