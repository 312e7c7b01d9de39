"""A warning where two names may be one team."""

import re
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import combinations, compress, pairwise

import numpy as np
from numpy.typing import NDArray

from dtm_pymc.matches import cells
from dtm_pymc.matches.log import Log, listing
from dtm_pymc.matches.teams import Roster

_AFFIXES = re.compile(r"(?i)\b(a?fc|cf|sc|ac|the)\b")
_SIMILAR = 0.8
_FEW_TEAMS = 500  # among more, near misses are mostly different people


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
        home, away = roster.codes.reshape(2, -1)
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
