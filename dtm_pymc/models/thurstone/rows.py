"""Rows for the engine: observations, and probes that ask about abilities or fixtures."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches.cells import positions
from dtm_pymc.models.thurstone import columns
from dtm_pymc.models.thurstone.structure import Structure


class Rows(NamedTuple):
    """Parallel arrays. Teams are positions in a list of names; -1 is nobody."""

    time: Floats
    season: Ints
    home: Ints
    away: Ints
    host: Ints  # who has the home advantage
    match: Ints  # the observed rows of one match share a number; -1 for a probe
    channel: Ints
    value: Floats  # a margin or a measurement; NaN for a probe
    covariates: Floats  # (rows, covariates)

    def take(self, which: np.ndarray) -> "Rows":
        return Rows(*(field[which] for field in self))


def join(*parts: Rows) -> tuple[Rows, list[Ints]]:
    """All rows in time order, earlier parts first at equal times; and where each part went."""
    offsets = np.cumsum([0, *(part.match.max(initial=0) + 1 for part in parts[:-1])])
    renumbered = [
        part._replace(match=np.where(part.match < 0, -1, part.match + offset))
        for part, offset in zip(parts, offsets, strict=True)
    ]
    rows = Rows(*map(np.concatenate, zip(*renumbered, strict=True)))
    order = np.argsort(rows.time, kind="stable")
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    return rows.take(order), np.split(position, np.cumsum([len(part.time) for part in parts[:-1]]))


def fixture_rows(
    structure: Structure, teams: pd.Index, frame: pd.DataFrame, history: pd.DataFrame
) -> Rows:
    """A probe for each match. It reads only what is known beforehand."""
    home, away = (positions(frame[side], teams) for side in ("home", "away"))
    covariates = [columns.covariate(frame, history, c) for c in structure.options.covariates]
    return Rows(
        time=frame["time"].to_numpy(dtype=float),
        season=frame["season"].to_numpy(dtype=np.int64),
        home=home,
        away=away,
        host=np.where(frame["neutral"].to_numpy(), -1, home),
        match=np.full(len(frame), -1),
        channel=np.zeros(len(frame), dtype=np.int64),
        value=np.full(len(frame), np.nan),
        covariates=np.reshape(covariates, (len(covariates), len(frame))).T,
    )


def by_channel(matches: Rows, values: Floats) -> Rows:
    """A row for each of ``values``, shaped (matches, channels), that is not NaN."""
    match, channel = np.nonzero(~np.isnan(values))
    return matches.take(match)._replace(match=match, channel=channel, value=values[match, channel])


def observed_rows(
    structure: Structure, teams: pd.Index, frame: pd.DataFrame, history: pd.DataFrame
) -> Rows:
    """Each match's result, followed by the side measurements that it has."""
    options = structure.options
    values = [columns.margins(frame, options)]
    if not (structure.setting.draws or structure.real_valued or values[0].all()):
        raise InputError("A draw arrived, but the model was fitted without any; set draws=True.")
    values += [columns.measurement(frame, name) for name in structure.setting.measurements]
    return by_channel(fixture_rows(structure, teams, frame, history), np.column_stack(values))


def team_rows(
    structure: Structure, team: Ints, time: Floats, season: Ints, *, at_home: bool = False
) -> Rows:
    """Probes of teams' abilities, or of their home advantages."""
    team, time, season = np.broadcast_arrays(team, time, season)
    nobody = np.full(len(team), -1)
    return Rows(
        time=time.astype(float),
        season=season,
        home=nobody if at_home else team,
        away=nobody,
        host=team if at_home else nobody,
        match=nobody,
        channel=np.zeros_like(nobody),
        value=np.full(len(team), np.nan),
        covariates=np.zeros((len(team), len(structure.coefficients))),
    )
