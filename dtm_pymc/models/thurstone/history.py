"""Matches as one variant of the model sees them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.problem import Sites
from dtm_pymc.matches import Matches
from dtm_pymc.models.schedule import group_notes, presence, results_of, season_at
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.engines import Joint, blank_sites
from dtm_pymc.models.thurstone.rows import Rows, join, observed_rows, team_rows
from dtm_pymc.models.thurstone.structure import Structure


class Grid(NamedTuple):
    """Probes of some teams' abilities at some times, in the seasons that they played."""

    teams: list[str]
    times: Floats
    present: np.ndarray  # (teams, times)
    rows: Rows

    def fill(self, values: Floats) -> Floats:
        """Values shaped (..., probes) as (..., teams, times), with NaN where a team is absent."""
        if self.present.all():
            return values.reshape(*values.shape[:-1], *self.present.shape)
        full = np.full((*values.shape[:-1], *self.present.shape), np.nan)
        full[..., self.present] = values
        return full


class History:
    """The results' rows and design, to which questions are added as probes."""

    def __init__(self, structure: Structure, matches: Matches) -> None:
        self.structure, self.matches = structure, matches
        self.frame, self.teams = results_of(matches).frame, pd.Index(matches.teams)
        self.rows = observed_rows(structure, self.teams, self.frame, self.frame)
        self.design = Design(structure, self.teams, self.rows)
        self.now = float(self.rows.time[-1])

    @cached_property
    def times(self) -> Floats:
        return np.unique(self.rows.time)

    def probed(self, *parts: Rows, teams: pd.Index | None = None) -> tuple[Design, list[Ints]]:
        """The design with further rows, and where those went. ``teams`` may append names."""
        rows, places = join(self.rows, *parts)
        return Design(self.structure, self.teams if teams is None else teams, rows), places[1:]

    def team_rows(self, teams: Ints, times: Floats | float, *, at_home: bool = False) -> Rows:
        seasons = season_at(self.matches, times)
        return team_rows(self.structure, teams, np.asarray(times), seasons, at_home=at_home)

    def grid(self, teams: list[str], times: Floats) -> Grid:
        position = self.teams.get_indexer(teams)
        present = presence(self.matches, times)[position]
        team, time = np.nonzero(present)
        return Grid(teams, times, present, self.team_rows(position[team], times[time]))

    def solved(self, engine: Joint, theta: Floats, before: "History", sites: Sites) -> Sites:
        """EP's sites here, started from those of an earlier history if this one continues it."""
        known = len(before.rows.time)
        continues = np.array_equal(self.rows.value[:known], before.rows.value) and all(
            self.teams[now[:known]].equals(before.teams[then])
            for now, then in zip(self.rows[2:4], before.rows[2:4], strict=True)
        )
        start = sites if continues else blank_sites(0)
        return engine.solve(self.design.problem(theta), start, 1e-3 * engine.step).sites

    def notes(self, engine: Joint) -> list[str]:
        """What a reader should know about the matches and the method."""
        structure, rows = self.structure, self.rows
        notes = list(group_notes(self.matches.teams, rows.home, rows.away))
        if engine.name == "factorised":
            notes.append(
                "Fitted by expectation propagation factorised by competitor, which approximates "
                "the likelihood instead of simulating it."
            )
            if structure.setting.measurements:
                notes.append('With side measurements it is rough; prefer method="ghk".')
        if unused := [
            m for m in structure.options.measurements if m not in structure.setting.measurements
        ]:
            notes.append(
                f"Under 20 matches have {' or '.join(unused)}, which the fit therefore omits."
            )
        if not structure.setting.horizon and structure.options.abilities == "dynamic":
            notes.append("All results have one time, or none, so abilities are constant.")
        if not structure.setting.draws and structure.options.draws is None and len(rows.time) < 50:
            notes.append("No result is a draw, so none is forecast. Set draws=True if they exist.")
        return notes
