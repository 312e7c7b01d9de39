"""Rows for an engine: observations, and probes that ask about fixtures or abilities."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.declaration.declaration import Declaration
from dtm_pymc.models.thurstone.declaration.linear import AWAY, HOME
from dtm_pymc.models.thurstone.declaration.parts import (
    ONE,
    ZERO,
    Observation,
    Predictor,
    Process,
    Reading,
    View,
    at,
)
from dtm_pymc.models.thurstone.declaration.table import Table


class Readings(NamedTuple):
    """Some rows' readings of one process."""

    process: int
    row: Ints
    member: Ints  # whose path, within the process
    seat: Ints  # side * matches + match: where the law of the move to this reading is found
    weight: Ints
    factor: Floats


class Seen(NamedTuple):
    """What each of some rows observes."""

    channel: Ints  # which observation's row it is, counting through all of them
    value: Floats  # a number or a class
    exact: np.ndarray
    lower: Floats  # as in `Plan`
    upper: Floats
    lower_cut: Ints
    upper_cut: Ints
    noise: Ints


class Rows(NamedTuple):
    """Parallel arrays by row, and what the rows read."""

    time: Floats
    season: Ints
    match: Ints  # in the table: the row's own, or the one whose columns a question borrows
    is_match: bool
    offsets: list[tuple[Ints, Ints, Floats]]  # row, position and factor
    readings: list[Readings]
    seen: Seen | None = None


def _member(process: Process, team: Ints, code: Ints | int) -> Ints:
    if process.scope != "team":
        return np.broadcast_to(code, team.shape)
    return team * (len(process.labels) + 1) + code


def _match_rows(
    m: Declaration, predictors: Sequence[Predictor], match: Ints, channel: Ints, luck: bool
) -> Rows:
    """A row for each pair of ``match`` and ``channel``. Without ``luck``, no match's own paths."""
    table, n, offsets, readings = m.table, len(m.table), [], []
    for c, predictor in enumerate(predictors):
        rows = np.flatnonzero(channel == c)
        own, row_of = match[rows], np.full(n, -1)
        row_of[own] = rows
        offsets.append((rows, at(predictor.offset, n, own), np.ones(len(rows))))
        for source, side, weight, factor in predictor.readings:
            process = m.processes[source]
            if process.scope == "match" and not luck:
                continue
            of, team, share = table.members[side] if process.scope == "team" else (own, own, 1.0)
            scaled = np.broadcast_to(share * (factor[of] if np.ndim(factor) else factor), of.shape)
            if not (kept := (row_of[of] >= 0) & (scaled != 0)).all():
                of, team, scaled = of[kept], team[kept], scaled[kept]
            member = _member(process, team, 0 if process.codes is None else process.codes[of])
            found = row_of[of], member, side * n + of, at(weight, n, of), scaled
            readings.append(Readings(source, *found))
    return Rows(table.time[match], table.season[match], match, True, offsets, readings)


def fixture_rows(m: Declaration, matches: Ints, observations: Sequence[Observation]) -> Rows:
    """For each match in turn, a probe of each predictor. They read no result."""
    predictors = [p for observation in observations for p in observation.predictors]
    channel = np.tile(np.arange(len(predictors)), len(matches))
    return _match_rows(m, predictors, np.repeat(matches, len(predictors)), channel, luck=False)


def standard_rows(m: Declaration, matches: Ints) -> Rows:
    """For each match, a probe of its *standard*: the sum of both sides' abilities."""
    weights, n = m.views["ability"].weights, len(m.table)
    readings = [Reading(i, side, ONE, x) for i, x in weights.items() for side in (HOME, AWAY)]
    latent = Predictor(ZERO, [r for r in readings if r.source in m.processes])
    rows = _match_rows(m, [latent], matches, np.zeros_like(matches), luck=False)
    row_of = np.full(n, -1)
    row_of[matches] = np.arange(len(matches))
    for source, side, _, weight in readings:
        if isinstance(effect := m.sources[source], Process):
            continue
        if effect.positions.ndim == 1:
            of, team, share = m.table.members[side]
            position = effect.positions[team]
        else:
            of, position, share = np.arange(n), effect.positions[side], np.ones(n)
        kept = row_of[of] >= 0
        rows.offsets.append((row_of[of[kept]], position[kept], weight * share[kept]))
    return rows


def observed_rows(m: Declaration, part: int = 0, *, blank: bool = False) -> Rows:
    """Each result in a part of the table, followed by the measurements that its match has.

    With ``blank``, every match has all its rows and nothing is read, as a simulation needs.
    """
    frame, first = m.table.parts[part].frame, m.table.past * part
    played = np.arange(len(frame)) if blank else np.flatnonzero(frame["outcome"].notna())
    frame = frame if len(played) == len(frame) else frame.iloc[played]
    channels = [(o, p) for o in m.observations for p in o.predictors[: o.outcome.width]]
    if blank:
        values = np.zeros((len(frame), len(channels)))
        exact = np.ones((len(frame), len(channels)), bool)
    else:
        found = (o.outcome.read(frame) for o in m.observations)
        values, exact = map(np.hstack, zip(*found, strict=True))
    row, channel = np.nonzero(~np.isnan(values))
    match, value, exact = first + played[row], values[row, channel], exact[row, channel]

    lower, upper = np.where(exact, value, 0.0), np.where(exact, value, 0.0)
    lower_cut, upper_cut, noise = np.zeros((3, len(match)), dtype=np.int64)
    for c, (observation, _) in enumerate(channels):
        cuts = observation.cuts
        noise[channel == c] = at(observation.noise, len(m.table), match[channel == c])
        rows = np.flatnonzero((channel == c) & ~exact)
        above, column = value[rows].astype(int), match[rows] * (cuts.shape[1] > 1)
        lower[rows[above == 0]], upper[rows[above == len(cuts)]] = -np.inf, np.inf
        lower_cut[rows] = np.where(above > 0, cuts[above - 1, column], ZERO)
        upper_cut[rows] = np.where(above < len(cuts), cuts[above % len(cuts), column], ZERO)
    seen = Seen(channel, value, exact, lower, upper, lower_cut, upper_cut, noise)
    return _match_rows(m, [p for _, p in channels], match, channel, luck=True)._replace(seen=seen)


def nearest_seats(
    table: Table, seat: Ints, whose: Ints, team: Ints, time: Floats
) -> tuple[Ints, Ints]:
    """Among the seats given, each team's next at ``time`` or later, and its latest up to then.

    Each stands in for the other where that does not exist. With neither, it is -1.
    """
    n, times = len(table), np.unique(table.time)
    keys = whose * (len(times) + 1) + np.searchsorted(times, table.time[seat % n])
    order = np.argsort(keys, kind="stable")
    keys, seat, whose = keys[order], np.append(seat[order], -1), np.append(whose[order], -1)
    found = []
    ends: Any = ("left", 0), ("right", -1)
    for end, step in ends:
        i = (
            np.searchsorted(keys, team * (len(times) + 1) + np.searchsorted(times, time, end))
            + step
        )
        found.append(np.where(whose[i] == team, seat[i], -1))
    after, before = found
    return np.where(after < 0, before, after), np.where(before < 0, after, before)


def team_rows(
    m: Declaration,
    view: View,
    team: Ints,
    time: Floats,
    season: Ints,
    context: str | None = None,
    *,
    hosting: bool = False,
) -> Rows:
    """Probes of what a view says about teams at times.

    A path moves under the law of the team's next match, so that asking changes nothing. Effects
    are those of its latest. With ``hosting``, only its home matches count.
    """
    team, time, season = np.broadcast_arrays(team, time, season)
    n, rows, ones = len(m.table), np.arange(len(team)), np.ones(len(team))
    sources = [m.sources[source] for source in view.weights]
    laws = [x for s in sources for x in (s.law if isinstance(s, Process) else [s.positions])]
    if hosting or m.facts.divisions or any(x.ndim for x in (*laws, view.offset)):
        sides = m.table.members[: 2 - hosting]
        seat = np.concatenate([side * n + row for side, (row, _, _) in enumerate(sides)])
        whose = np.concatenate([members for _, members, _ in sides])
        ahead, behind = nearest_seats(m.table, seat, whose, team, time)
    else:
        ahead = behind = np.zeros(len(team), dtype=np.int64)
    known, ahead, behind = behind >= 0, ahead % (2 * n), behind % (2 * n)
    offsets, readings = [(rows, at(view.offset, n, behind % n), ones)], []
    for (source, weight), part in zip(view.weights.items(), sources, strict=True):
        if not isinstance(part, Process):
            by_team = part.positions.ndim == 1
            position = part.positions[team] if by_team else part.positions.ravel()[behind]
            offsets.append((rows, position, weight * ones * (known | by_team)))
            continue
        code: Ints | int = 0
        if part.scope == "team" and part.codes is not None:
            if context not in part.labels:
                continue
            code = part.labels.index(context)
        elif part.codes is not None:
            code = part.codes[behind % n]
        if weight:
            member, unit = _member(part, team, code), np.full(len(team), ONE)
            readings.append(Readings(source, rows, member, ahead, unit, weight * ones))
    return Rows(time.astype(float), season, ahead % n, False, offsets, readings)
