"""A history of scores laid out as a graph."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.beliefs import Graph
from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.matches import Matches
from dtm_pymc.models.rated import sides_of

if TYPE_CHECKING:
    from dtm_pymc.models.mrf.model import MarkovField

HOME, AWAY, NEUTRAL = range(3)
FOUNDER, PROMOTED = range(2)
STARTS = 2  # A chain's moves are its two starts, then its transition over 0, 1, 2, ... weeks.


class Games(NamedTuple):
    """Matches as arrays. Pairs are the home side, then the away side."""

    sides: Ints  # (match, 2): the teams
    venues: Ints  # (match, 2): HOME, AWAY or NEUTRAL
    time: Floats
    season: Ints

    @classmethod
    def of(cls, matches: Matches, teams: list[str]) -> Games:
        frame = matches.frame
        venues = np.where(frame[["neutral"]], NEUTRAL, [HOME, AWAY])
        time, season = frame["time"].to_numpy(float), frame["season"].to_numpy(np.int64)
        return cls(sides_of(matches, teams), venues, time, season)


@dataclass(frozen=True, eq=False)
class Network:
    """The graph of some results, with what is needed to find a team or a score in it.

    A slot is a team in a week when it plays, and has a node for each of the team's chains.
    """

    model: MarkovField
    teams: list[str]
    games: Games
    goals: Ints  # (match, 2), not capped
    cap: int  # The last column of a goal table stands for this many or more.
    weeks: Floats  # those with a result
    slots: Ints  # (match, 2)
    slot_week: Ints  # (slot): positions in `weeks`
    slot_season: Ints
    longest_gap: int
    readings: Ints  # (kind, 1 or 2): the scores on an edge, as venue * (cap + 1) + capped goals
    graph: Graph

    @classmethod
    def of(cls, model: MarkovField, matches: Matches, cap: int) -> Network:
        """Lay out the results among ``matches``."""
        teams, goals = matches.teams, goals_of(matches.played)
        games = Games.of(matches.played, teams)
        weeks, week = np.unique(np.floor(games.time), return_inverse=True)
        keys, first, slots = np.unique(
            week[:, None] * len(teams) + games.sides, return_index=True, return_inverse=True
        )
        slot_week, slot_team = np.divmod(keys, len(teams))
        season = games.season[first // 2]

        before = _previous(slot_team)
        before[model.promoted & (season - season[before] > 1)] = -1
        start = np.where(model.promoted & (season > season[0]), PROMOTED, FOUNDER)
        gap = np.where(before < 0, 0, slot_week - slot_week[before])
        move = np.where(before < 0, start, STARTS + gap)

        # An edge runs from a side's attack to its opponent's defence. With one chain a team, a
        # match's two edges would join the same nodes and make a loop, so one carries both scores.
        chains = model.chains
        ends = np.stack([slots * chains, slots[:, ::-1] * chains + chains - 1], axis=2)[:, :chains]
        scores = games.venues * (cap + 1) + np.minimum(goals, cap)
        readings, kind = np.unique(scores.reshape(-1, 2 // chains), axis=0, return_inverse=True)

        bounds = np.arange(len(weeks) + 1)
        graph = Graph(
            *_chains(before, move, chains),
            ends=np.ascontiguousarray(ends.reshape(-1, 2)),
            kind=kind,
            first_node=chains * np.searchsorted(slot_week, bounds),
            first_edge=chains * np.searchsorted(week, bounds),
        )
        layout = weeks, slots, slot_week, season, int(gap.max()), readings
        return cls(model, teams, games, goals, cap, *layout, graph)


def goals_of(results: Matches) -> Ints:
    """The scores, shaped (match, 2), which must all be counts."""
    goals = results.frame[["home_score", "away_score"]].to_numpy(float)
    if missing := np.isnan(goals).any(axis=1).sum():
        raise InputError(
            f"The Markov random field needs scores, but {missing} of {len(goals)} results have "
            "none: use the Thurstone model or Elo."
        )
    if (goals % 1).any():
        raise InputError("The Markov random field counts goals, but some scores are fractions.")
    return goals.astype(np.int64)


def _previous(team: Ints) -> Ints:
    """The last earlier slot of the same team, or -1."""
    order = np.argsort(team, kind="stable")
    before = np.full(len(team), -1)
    before[order[1:]] = np.where(np.diff(team[order]) == 0, order[:-1], -1)
    return before


def _chains(before: Ints, move: Ints, chains: int) -> tuple[Ints, Ints, Ints]:
    """The slots' links repeated for each chain, with the graph's extra node at the end."""
    chain = np.arange(chains)
    before = np.append(np.where(before[:, None] < 0, -1, before[:, None] * chains + chain), -1)
    after = np.full(len(before), -1)
    after[before[before >= 0]] = np.flatnonzero(before >= 0)
    return before, after, np.append(move[:, None] * chains + chain, 0)
