"""The matches that a declaration is about: the results, followed by any that are asked about."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches
from dtm_pymc.models.thurstone.declaration.divisions import divisions_of

STAND_INS = "\0host", "\0guest"  # sides whose own abilities cancel; no real team is called so


class Table:
    """Parts laid end to end. The first is in time order, and later ones are no earlier than it.

    A postponed match is thus played with today's abilities. ``teams`` numbers the competitors.
    """

    def __init__(self, parts: Sequence[Matches], teams: pd.Index) -> None:
        self.parts, self.teams, self.past = tuple(parts), teams, len(parts[0])
        self.time, self.season = self.each(lambda f: f["time"]), self.each(lambda f: f["season"])
        self.time, self.season = self.time.astype(float), self.season.astype(np.int64)
        self.time[self.past :] = np.maximum(self.time[self.past :], self.time[self.past - 1])
        self.at_home = 1.0 - self.each(lambda f: f["neutral"])
        firsts = np.cumsum([0, *map(len, parts)])
        self.members: list[tuple[Ints, Ints, Floats]] = []  # by side: row, team and share
        for side in "home", "away":
            found = [part.members(side, teams.tolist()) for part in parts]
            found = [m._replace(row=m.row + first) for m, first in zip(found, firsts, strict=False)]
            row, team, share = map(np.concatenate, zip(*found, strict=True))
            self.members.append((row, team, share))

    def __len__(self) -> int:
        return len(self.time)

    def followed_by(self, later: Matches) -> Table:
        new = pd.Index(later.teams).difference(self.teams)
        return Table([self.parts[0], later], self.teams.append(new) if len(new) else self.teams)

    def each(self, read: Callable[[pd.DataFrame], pd.Series | np.ndarray]) -> np.ndarray:
        """What ``read`` finds in every part, joined along the last axis."""
        return np.concatenate([np.asarray(read(part.frame)) for part in self.parts], axis=-1)

    def has(self, *names: str) -> bool:
        """Whether the results have all these columns."""
        return all(name in self.parts[0].frame for name in names)

    def column(self, name: str) -> pd.Series:
        """A column, missing throughout any part that lacks it."""
        frames = [part.frame for part in self.parts]
        cells = [
            f[name] if name in f else frames[0][name].iloc[:0].reindex(f.index) for f in frames
        ]
        return pd.concat(cells, ignore_index=True) if len(cells) > 1 else cells[0]

    def labels(self, name: str) -> tuple[Ints, list[str]]:
        """A column as codes into sorted labels, in which 5 and 5.0 are alike. Missing is -1."""
        codes, cells = pd.factorize(self.column(name))
        text = [f"{x:.15g}" if isinstance(x, float) else str(x) for x in cells.tolist()]
        labels, rank = np.unique(np.array(text, dtype=str), return_inverse=True)
        return np.append(rank, -1)[codes], labels.tolist()

    def codes(self, name: str, levels: Sequence[str]) -> Ints:
        """Where each cell of a column is among ``levels``, or -1."""
        codes, labels = self.labels(name)
        return np.append(pd.Index(levels).get_indexer(labels), -1)[codes]

    @cached_property
    def sides(self) -> Ints:
        """The team on each side, shaped (2, matches); of a line-up, its first member."""
        rows = np.arange(len(self))
        return np.array([team[np.searchsorted(row, rows)] for row, team, _ in self.members])

    @cached_property
    def divisions(self) -> tuple[Ints, list[str]]:
        """Each side's division, shaped (2, matches), as codes into the labels. Unknown is -1."""
        codes, labels = self.labels("competition")
        return divisions_of(self.sides, self.season, codes, len(labels), self.later), labels

    def describe(self, where: np.ndarray) -> str:
        """The sides of the first match that a mask picks, for a message."""
        row = int(np.argmax(np.reshape(where, (-1, len(self))).any(axis=0)))
        sides = self.column("home")[row], self.column("away")[row]
        return (
            "the tournament's matches (see conditions=)"
            if {*sides} & {*STAND_INS}
            else " v ".join(sides)
        )

    def require(self, what: str, *names: str) -> None:
        """Refuse matches that lack columns which the results had."""
        for part in self.parts:
            if absent := [name for name in names if name not in part.frame]:
                raise InputError(
                    f"{what} is missing: the fixtures need {' and '.join(map(repr, absent))}."
                )

    def require_some(self, what: str, name: str) -> None:
        """Refuse fixtures none of which has a value in a column."""
        for part in self.parts[1:]:
            if part.frame[name].isna().all() and part.frame["outcome"].isna().all():
                raise InputError(f"{what} is missing for {self.describe(self.later)}.")

    @property
    def later(self) -> np.ndarray:
        """A mask of the matches that follow the history."""
        return np.arange(len(self)) >= self.past
