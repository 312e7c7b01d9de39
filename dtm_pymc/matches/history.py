"""A validated table of results and fixtures on one clock."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches import merge
from dtm_pymc.matches.calendar.dates import read_dates
from dtm_pymc.matches.cells import key, positions, text
from dtm_pymc.matches.competitions import calendars
from dtm_pymc.matches.limits import MAX_MATCHES
from dtm_pymc.matches.lineups import Members, members_of, split
from dtm_pymc.matches.order import canonical_order
from dtm_pymc.matches.record import Record

type Table = pd.DataFrame | str | PathLike[str]
type Source = Matches | Table | Sequence[Table] | Sequence[Sequence[Any] | Mapping[str, Any]]


class Matches(Record):
    """Results and fixtures, as `read_matches` returns them. `Record` lists the attributes."""

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        return f"<Matches: {self._extent()}>"

    def describe(self) -> str:
        """One line on what was read: matches, teams, dates, columns used and rows set aside."""
        parts = [self._extent()]
        if self.columns:
            used = (h if key(h) == key(role) else f"{role}={h}" for role, h in self.columns.items())
            parts.append(f"columns {', '.join(used)}")
        if self.encodings:
            parts.append(f"encoding {', '.join(self.encodings)}")
        if self.set_aside:
            counts = (f"{count:,} {reason}" for reason, count in self.set_aside.items())
            parts.append(f"set aside {', '.join(counts)}")
        return "; ".join(parts)

    def _extent(self) -> str:
        frame = self.frame
        waiting, seasons = frame["outcome"].isna(), frame["season"].nunique()
        parts = [_count(int((~waiting * frame.get("count", 1)).sum()), "match", "matches")]
        if waiting.any():
            parts[0] += f" and {_count(int(waiting.sum()), 'fixture', 'fixtures')}"
        parts.append(f"{len(self.teams):,} {'players' if self.lineups else 'teams'}")
        if seasons > 1:
            parts.append(f"{seasons} seasons")
        if frame["date"].count():
            parts.append(f"{frame['date'].min():%Y-%m-%d} to {frame['date'].max():%Y-%m-%d}")
        if self.clock == "round" and len(self):
            parts.append(f"time in rounds {frame['time'].min():g} to {frame['time'].max():g}")
        if self.clock == "none":
            parts.append("no time")
        if neutral := int(frame["neutral"].sum()):
            parts.append(f"{'all' if neutral == len(self) else f'{neutral:,}'} at neutral venues")
        return ", ".join(parts)

    @cached_property
    def _sides(self) -> dict[str, tuple[NDArray[np.intp], list[str]]]:
        """For ``home`` and ``away``, codes and names such that ``names[codes]`` is the column."""
        found = {side: pd.factorize(self.frame[side]) for side in ("home", "away")}
        return {side: (codes, names.tolist()) for side, (codes, names) in found.items()}

    @cached_property
    def teams(self) -> list[str]:
        """Every team with a result or a fixture, sorted. With line-ups, every player."""
        sides = {name for _, names in self._sides.values() for name in names}
        return sorted({name for s in sides for name, _ in split(s)} if self.lineups else sides)

    @cached_property
    def calendars(self) -> NDArray[np.intp]:
        """For each row, a number from 0 that the matches with the same seasons share."""
        if not len(self):
            return np.zeros(0, dtype=np.intp)
        players = [self.members(side) for side in ("home", "away")]
        firsts = [team[np.unique(row, return_index=True)[1]] for row, team, _ in players]
        return calendars(self.frame, np.array(firsts))

    def members(self, side: str, teams: Sequence[str] | None = None) -> Members:
        """Who plays on the ``"home"`` or ``"away"`` side of each row, as positions in ``teams``.

        Without line-ups there is one entry a row. ``teams`` is `Matches.teams` by default.
        """
        if side not in self._sides:
            raise InputError(f"side must be 'home' or 'away', not {side!r}.")
        codes, names = self._sides[side]
        teams = self.teams if teams is None else teams
        if self.lineups:
            return members_of(names, codes, {name: i for i, name in enumerate(teams)})
        return Members(np.arange(len(self)), positions(names, teams)[codes], np.ones(len(self)))

    @cached_property
    def counted(self) -> Matches:
        """The results in an order that does not depend on the order given.

        Each row stands for ``frame.get("count", 1)`` matches.
        """
        sides = sorted({name for _, names in self._sides.values() for name in names})
        home, away = (positions(names, sides)[codes] for codes, names in self._sides.values())
        order = canonical_order(self.frame, home * len(sides) + away)
        moved = {side: (codes[order], names) for side, (codes, names) in self._sides.items()}
        counted = self.select(order)
        vars(counted)["counted"] = counted
        if len(order) == len(self):
            vars(counted)["_sides"] = moved
        return counted

    @cached_property
    def played(self) -> Matches:
        """The results, one row a match, in an order that does not depend on the order given."""
        if "count" not in self.frame:
            return self.counted
        counts = self.counted.frame["count"].to_numpy()
        if counts.sum() > MAX_MATCHES:
            raise InputError(
                f"The counts add up to {counts.sum():,} matches, and this needs a row for each; "
                f"the limit is {MAX_MATCHES:,}."
            )
        once = replace(self, frame=self.counted.frame.drop(columns="count"))
        played = once.select(np.repeat(np.arange(len(counts)), counts))
        vars(played)["counted"] = played
        return played

    @cached_property
    def fixtures(self) -> Matches:
        """The matches without a result."""
        return self.select(self.frame["outcome"].isna())

    def select(self, rows: ArrayLike) -> Matches:
        """The rows picked by a mask or by positions, on the same clock."""
        picked = np.asarray(rows)
        try:
            picked = np.arange(len(self))[picked if picked.size else []].reshape(-1)
        except IndexError as error:
            raise InputError(f"Rows are picked by a mask or by positions: {error}.") from None
        frame = self.frame.take(picked)
        frame.index = pd.RangeIndex(len(frame))
        return replace(self, frame=frame)

    def until(self, when: Any) -> Matches:
        """The season as it stood at a date or round: its later matches are fixtures again."""
        frame, time = self.frame.copy(), self.time_of(when)
        later = frame["time"] > time
        frame.loc[later, ["home_score", "away_score", "outcome"]] = np.nan
        opened = (~later).groupby([self.calendars, frame["season"]]).transform("any")
        return replace(self, frame=frame).select(
            opened | (frame["season"] == frame["season"][later].min())
        )

    def align(self, source: Source) -> Matches:
        """Read further matches onto this history's clock, seasons and spellings of names.

        Fixtures without a time are put one unit after the last result. Those with only a round on a
        clock of dates, or the reverse, are placed by the season's other matches. In a list of
        pairs, each is a fixture (home, away).
        """
        return merge.align(self, source)

    def extend(self, source: Source) -> Matches:
        """This history with further matches at its end.

        A new result replaces its fixture, and one that is already here is not counted twice. In
        a list of pairs, each is a result (winner, loser).
        """
        return merge.extend(self, source)

    def time_of(self, when: Any) -> float:
        """The ``time`` of a date (as text or a timestamp) or of a round, counted across seasons."""
        if self.clock == "date":
            return self._week_of(when)
        try:
            time = float(when)
        except TypeError, ValueError:
            time = np.nan
        if self.clock == "none" and time != 0:
            raise InputError(f"These matches have no dates or rounds, so {when!r} means nothing.")
        if not np.isfinite(time):
            raise InputError(f"Time is counted in rounds here, and {when!r} is not a round.")
        return time

    def _week_of(self, when: Any) -> float:
        cell = text(when)
        if start := re.fullmatch(r"(\d{4})(-\d\d)?", cell):  # a year or a month, from its first day
            cell = f"{start[1]}{start[2] or '-01'}-01"
        try:
            day = read_dates(pd.Series([cell]), convention=self.dayfirst)[0][0]
        except InputError:
            day = np.datetime64("NaT", "D")
        if np.isnat(day) or re.fullmatch(r"[\d.]{1,7}", cell):
            raise InputError(f"Time is counted by date here: write {when!r} as year-month-day.")
        return float(day.astype(np.int64) / 7)

    def labels(self, times: ArrayLike) -> NDArray[Any]:
        """Times as people name them: dates, or rounds."""
        try:
            values = np.asarray(times, dtype=float)
        except TypeError, ValueError:
            raise InputError("Times are numbers, as in the column 'time'.") from None
        if self.clock == "date":
            return np.rint(7 * values).astype("datetime64[D]").astype("datetime64[ns]")
        return values.astype(int) if (values % 1 == 0).all() else values


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
