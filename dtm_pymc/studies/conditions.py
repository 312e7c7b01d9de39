"""What-ifs: results that a simulated season is to take as given."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError

type Given = Mapping[Any, str | Sequence[str]]

SIGNS = {"win": 1, "draw": 0, "lose": -1}


class Conditions(NamedTuple):
    """Some fixtures' positions, the sign that each margin must have, and the same in words."""

    rows: list[int]
    signs: list[int]
    words: list[str]

    @classmethod
    def of(cls, given: Given, fixtures: pd.DataFrame) -> Conditions:
        """``fixtures`` has ``home`` and ``away``, in the order of play."""
        if not hasattr(given, "items"):
            raise InputError("Write what is given as a dictionary, such as {'Arsenal': 'lose'}.")
        found = cls([], [], [])
        for key, results in given.items():
            team, rows = _fixtures_of(key, fixtures)
            wanted = np.atleast_1d(np.array(results, dtype=object)).tolist()
            if wrong := [r for r in wanted if not (isinstance(r, str) and r in SIGNS)]:
                raise InputError(f"A given result is win, draw or lose, not {wrong[0]!r}.")
            if len(wanted) > len(rows):
                teams = sorted({*fixtures["home"], *fixtures["away"]})
                nearest = [] if team in teams else get_close_matches(str(team), teams, 1)
                hint = "".join(f" The nearest name is {name}." for name in nearest)
                raise InputError(f"The season has {len(rows)} fixtures left for {key!r}.{hint}")
            for row, result in zip(rows, wanted, strict=False):
                home, away = fixtures[["home", "away"]].iloc[row]
                sign = SIGNS[result] * (1 if team == home else -1)
                words = f"{team} {result} in {home} v {away}"
                if row in found.rows and found.signs[i := found.rows.index(row)] != sign:
                    raise InputError(f"These cannot both happen: {found.words[i]}; {words}.")
                found.rows.append(row)
                found.signs.append(sign)
                found.words.append(words)
        return found

    def met(self, margins: NDArray[Any]) -> NDArray[np.bool_]:
        """Which draws of the margins, shaped (draw, fixture), have all these results."""
        return (np.sign(margins[:, self.rows]) == self.signs).all(axis=1)

    def __str__(self) -> str:
        return "; ".join(self.words)


def sides_in(text: str) -> list[str]:
    """The teams in a match written as "Ajax v PSV"."""
    return re.split(r"\s+vs?\.?\s+", text.strip())


def _fixtures_of(key: Any, fixtures: pd.DataFrame) -> tuple[str, list[int]]:
    """The team that a key speaks of, and the fixtures: all its own, or those against another."""
    home, away = fixtures["home"].to_numpy(), fixtures["away"].to_numpy()
    if isinstance(key, str) and (own := np.flatnonzero((home == key) | (away == key))).size:
        return key, own.tolist()
    pair = key if isinstance(key, tuple) else sides_in(str(key))
    if len(pair) != 2:
        return str(key), []
    hosting, visiting = (np.flatnonzero((home == a) & (away == b)) for a, b in (pair, pair[::-1]))
    return pair[0], [*hosting.tolist(), *visiting.tolist()]
