"""The latent form: an `AbilityProcess` for each process, and a variable for each observation."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from dtm_pymc.blocks.outcome import Outcome
from dtm_pymc.blocks.process import AbilityProcess
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.schedule import check_cells, season_at, team_seasons
from dtm_pymc.models.thurstone.declaration.parts import ONE, Process
from dtm_pymc.models.thurstone.design.design import Design
from dtm_pymc.models.thurstone.design.history import History
from dtm_pymc.models.thurstone.design.rows import Readings, Rows, nearest_seats
from dtm_pymc.models.thurstone.graphs.marginal import moves


class Paths(NamedTuple):
    """A process on a grid of members and times."""

    variable: Any
    members: Ints
    times: Floats

    def cells(self, member: Ints, time: Floats) -> tuple[Ints, Ints]:
        return np.searchsorted(self.members, member), np.searchsorted(self.times, time, "right") - 1


def _stands_still(process: Process) -> bool:
    still = all((x == ONE).all() for x in process.law[1:3]) and not process.entry
    return still or process.scope == "match"


def _paths(
    history: History, source: int, values: Any, times: Floats, name: str, **options: Any
) -> Paths:
    """The moves between the grid's times are those of probes, laid out like any others."""
    m, process = history.declaration, history.declaration.processes[source]
    readings = [r for r in history.rows.readings if r.process == source]
    whose, seat = (
        np.concatenate([getattr(r, field) for r in readings]) for field in ("member", "seat")
    )
    by_team, still = process.scope == "team" and process.codes is None, _stands_still(process)
    members = np.arange(len(history.teams)) if by_team else np.unique(whose)
    times = times[:1] if still else times
    check_cells(len(members), len(times), 1, "marginal=True or a shorter history")
    member, time = np.repeat(members, len(times)), np.tile(times, len(members))
    seat = nearest_seats(m.table, seat, whose, member, time)[0] % (2 * len(m.table))
    reading = Readings(
        source, np.arange(len(time)), member, seat, np.full(len(time), ONE), np.ones(len(time))
    )
    if process.scope == "team":
        season = team_seasons(history.matches, member // (len(process.labels) + 1), time)
    else:
        season = season_at(history.matches, time)
    probes = Rows(time, season, seat % len(m.table), False, [], [reading])
    design = Design(m, [probes, history.rows])
    steps = [
        x.reshape((len(members), len(times)))
        for x in moves(design.plan, values, design.start[design.places[0]])
    ]
    dims = "team" if by_team else f"{name}_path", "all_times" if still else "time"
    model = pm.modelcontext(None)
    for dim, size in zip(dims, (len(members), len(times)), strict=True):
        if dim not in model.coords:
            model.add_coord(dim, np.arange(size))
    return Paths(AbilityProcess(name, steps=steps, dims=dims, **options), members, times)


def _expected(rows: Rows, values: Any, paths: dict[int, Paths]) -> Any:
    """The rows' offsets, plus what they read of ``paths``."""
    total = pt.zeros(len(rows.time))
    for row, position, factor in rows.offsets:
        total = total[row].inc(factor * values[position])
    for r in rows.readings:
        if r.process in paths:
            x = paths[r.process].variable[paths[r.process].cells(r.member, rows.time[r.row])]
            total = total[r.row].inc(r.factor * values[r.weight] * x)
    return total


def _observe(history: History, values: Any, expected: Any) -> None:
    """Where only some results are seen exactly, the others are the variable ``result_sign``."""
    seen, match, first = history.rows.seen, history.rows.match, 0
    assert seen is not None
    for name, outcome, _, _, cuts in history.declaration.observations:
        own = (first <= seen.channel) & (seen.channel < first + outcome.width)
        first += outcome.width
        for exact in True, False:
            rows: Any = np.flatnonzero(own & (seen.exact == exact))
            if not len(rows):
                continue
            dims = (
                ("match", "side")[: outcome.width]
                if len(rows) == history.size * outcome.width
                else None
            )
            rows = rows.reshape(-1, 2) if outcome.width == 2 else rows
            mean, noise = expected[rows], values[seen.noise[rows]]
            if exact:
                pm.Normal(name, mean, noise, observed=seen.value[rows], dims=dims)
                continue
            family = (
                partial(pm.OrderedLogistic, compute_p=False) if outcome.link == "logit" else Outcome
            )
            points = values[cuts.T[match[rows] * (cuts.shape[1] > 1)]] / noise[..., None]
            label = f"{name}_sign" if (own & seen.exact).any() else name
            family(label, mean / noise, points, observed=seen.value[rows].astype(int), dims=dims)


def _tell_matches(history: History, values: Any, paths: dict[int, Paths], source: int) -> None:
    """Give a process what `AbilityMetropolis` needs, if each match reads its plain difference."""
    rows, seen, own = history.rows, history.rows.seen, paths[source]
    sides = [r for r in rows.readings if r.process == source]
    assert seen is not None
    plain = len(sides) == 2 and len(rows.time) == history.size and not np.ptp(seen.noise)
    for r, sign in zip(sides, (1, -1), strict=False):
        plain = (
            plain
            and len(r.row) == history.size
            and (r.factor == sign).all()
            and (r.weight == ONE).all()
        )
    if plain:
        rest = _expected(rows, values, {i: x for i, x in paths.items() if i != source})
        (home, time), (away, _) = (own.cells(r.member, rows.time) for r in sides)
        bounds = (
            seen.lower + values[seen.lower_cut] - rest,
            seen.upper + values[seen.upper_cut] - rest,
        )
        own.variable.tag.matches = *bounds, values[seen.noise[0]], home, away, time


def latent(history: History, values: Any, times: Floats, non_centred: bool) -> None:
    """``ability`` is always the whole of it by team and time: a process, or else a sum of them."""
    m, paths = history.declaration, {}
    transform = AbilityProcess.non_centred if non_centred else None
    for source in sorted({r.process for r in history.rows.readings}):
        process = m.processes[source]
        whole = (
            m.views["ability"].weights == {source: 1}
            and process.codes is None
            and not _stands_still(process)
        )
        name = (
            "ability_1"
            if process.name == "ability" and not whole
            else process.name.replace("/", "_")
        )
        paths[source] = _paths(history, source, values, times, name, default_transform=transform)
    for source in paths:
        _tell_matches(history, values, paths, source)
    if "ability" not in pm.modelcontext(None).named_vars:
        grid = history.grid(history.teams.tolist(), times)
        ability = _expected(history.team_rows("ability", grid.team, grid.time), values, paths)
        whole = pt.full(grid.present.shape, np.nan)[grid.present.nonzero()].set(ability)
        pm.Deterministic("ability", whole, dims=("team", "time"))
    _observe(history, values, _expected(history.rows, values, paths))
