"""Matches as one model sees them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches
from dtm_pymc.models.schedule import group_notes, presence, results_of, team_seasons
from dtm_pymc.models.thurstone.declaration.declaration import Declaration
from dtm_pymc.models.thurstone.declaration.facts import Facts
from dtm_pymc.models.thurstone.declaration.parameters import Space
from dtm_pymc.models.thurstone.declaration.parts import View
from dtm_pymc.models.thurstone.declaration.table import Table
from dtm_pymc.models.thurstone.design.design import Design
from dtm_pymc.models.thurstone.design.rows import Rows, observed_rows, team_rows

type Declare = Callable[[Table, Facts], Declaration]


class Grid(NamedTuple):
    """Some teams at some times, in the seasons that they played."""

    teams: list[str]
    times: Floats
    present: np.ndarray  # (teams, times)
    team: Ints  # of each cell that is present
    time: Floats

    def fill(self, values: Floats) -> Floats:
        """Values shaped (..., cells) as (..., teams, times), with NaN where a team is absent."""
        if self.present.all():
            return values.reshape(*values.shape[:-1], *self.present.shape)
        full = np.full((*values.shape[:-1], *self.present.shape), np.nan)
        full[..., self.present] = values
        return full


def table_of(matches: Matches, tally: Sequence[str] | None = None) -> Table:
    """The results, a row each. With ``tally``, those that agree in these columns share a row."""
    results = results_of(matches) if tally is None else _tallied(matches, tally)
    if tally is None and "count" in results.frame:
        results = replace(results, frame=results.frame.drop(columns="count"))
    return Table([results], pd.Index(matches.teams))


def _tallied(matches: Matches, columns: Sequence[str]) -> Matches:
    frame, key = matches.frame, np.zeros(len(matches), dtype=np.int64)
    for name in "home", "away", "outcome", "neutral", *columns:
        if name in ("home", "away") and not matches.lineups:
            codes, size = matches.members(name).team, len(matches.teams)
        else:
            codes, labels = pd.factorize(frame[name], sort=True)
            codes, size = codes + 1, len(labels) + 1
        key = key * size + codes
        if key.max() > 2**40:
            key = pd.factorize(key, sort=True)[0]
    rows = np.flatnonzero(frame["outcome"].notna())
    if not len(rows):
        results_of(matches)
    kind, kinds = pd.factorize(key[rows], sort=True)
    example = np.empty(len(kinds), dtype=np.int64)
    example[kind] = rows
    counts = np.bincount(kind, frame["count"].to_numpy()[rows] if "count" in frame else None)
    tally = matches.select(example)
    return replace(tally, frame=tally.frame.assign(count=counts.astype(np.int64)))


class History:
    """A declaration of the results, and their design. Questions are added to it as probes."""

    def __init__(
        self, declare: Declare, facts: Facts, matches: Matches, table: Table, space: Space | None
    ) -> None:
        self.declare, self.facts, self.matches, self.table = declare, facts, matches, table
        self.teams, self.now = table.teams, float(table.time[-1])
        self.declaration = declare(table, facts)
        self.space = self.declaration.space if space is None else space
        self.rows = observed_rows(self.declaration)
        self.design = Design(self.declaration, [self.rows])

    @property
    def frame(self) -> pd.DataFrame:
        return self.table.parts[0].frame

    @property
    def is_tallied(self) -> bool:
        return "count" in self.frame

    @property
    def size(self) -> int:
        """How many results there are."""
        return int(self.frame["count"].sum()) if self.is_tallied else len(self.frame)

    @cached_property
    def times(self) -> Floats:
        return np.unique(self.table.time)

    def continues(self, before: History) -> bool:
        """Whether the rows of an earlier history open this one."""
        sides = [h.frame[["home", "away", "time"]].head(len(before.frame)) for h in (self, before)]
        return not self.is_tallied and sides[0].equals(sides[1])

    def probed(self, *batches: Rows) -> Design:
        """The design with further rows."""
        return Design(self.declaration, [self.rows, *batches])

    def team_rows(
        self, view: str | View, teams: Ints, times: Floats | float, context: str | None = None
    ) -> Rows:
        m, context = self.declaration, None if context is None else str(context)
        if context is not None and context not in m.contexts:
            known = f"it has {', '.join(m.contexts[:30])}" if m.contexts else "it has none"
            raise InputError(f"This fit has no context {context!r}; {known}.")
        view = m.views[view] if isinstance(view, str) else view
        hosting = any(view is x for x in (m.views["home"], *m.present.values()))
        seasons = team_seasons(self.matches, teams, np.asarray(times))
        return team_rows(m, view, teams, np.asarray(times), seasons, context, hosting=hosting)

    def grid(self, teams: list[str], times: Floats) -> Grid:
        position = self.teams.get_indexer(teams)
        present = presence(self.matches, times)[position]
        team, time = np.nonzero(present)
        return Grid(teams, times, present, position[team], times[time])

    def notes(self) -> list[str]:
        """What a reader should know about the matches."""
        (row, team, _), (away_row, away, _) = self.table.members
        first = self.table.sides[0]
        pairs = np.r_[first[row], first[away_row]], np.r_[team, away]
        return [*group_notes(self.matches.teams, *pairs), *self.declaration.notes()]
