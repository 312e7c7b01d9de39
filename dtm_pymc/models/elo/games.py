"""Ratings from results, for given constants: in time order, or all at once if there is no time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.linalg import cg
from scipy.special import ndtr

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.kernels.ratings import Terms, rate
from dtm_pymc.matches import Matches

POINTS = {"home": 1.0, "draw": 0.5, "away": 0.0}


class Constants(NamedTuple):
    k: float
    home: float = 0.0
    draw: float = 0.0


class Records(NamedTuple):
    """Teams' ratings at the times when they changed."""

    team: Ints
    time: Floats
    rating: Floats


@dataclass(frozen=True)
class Games:
    """Matches as arrays, in time order."""

    sides: csr_array  # (match, team): each player's share, negative on the away side
    time: Floats
    points: Floats
    at_home: Floats
    count: Floats  # how many equal matches a row stands for

    @classmethod
    def of(cls, matches: Matches, teams: Sequence[str]) -> Self:
        """Anyone who is not among ``teams`` counts as rated 0."""
        home, away = (matches.members(side, teams) for side in ("home", "away"))
        row, team = np.r_[home.row, away.row], np.r_[home.team, away.team]
        weight, known = np.r_[home.share, -away.share], team >= 0
        sides = csr_array((weight[known], (row[known], team[known])), (len(matches), len(teams)))
        frame = matches.frame
        columns = frame["time"], frame["outcome"].map(POINTS), ~frame["neutral"]
        time, points, at_home = (np.array(column, dtype=float) for column in columns)
        return cls(sides, time, points, at_home, np.ones(len(frame)))

    def gaps(self, ratings: Floats, constants: Constants) -> Floats:
        """The home side's mean performance in each match, at fixed ratings."""
        return self.sides @ ratings + constants.home * self.at_home

    def walk(self, before: Floats, constants: Constants) -> tuple[Floats, Records]:
        """The gap before each match, and its players' ratings after it."""
        terms, (k, home, draw) = self._terms, constants
        gap, after = rate(before, terms, self.time, self.points, home * self.at_home, k, draw)
        return gap, Records(terms.team, self.time[self._rows], after)

    def rated(self, constants: Constants) -> tuple[Floats, Records]:
        """Each match's gap without the help of its own result, and the ratings."""
        return self.walk(np.zeros(self.sides.shape[1]), constants)

    @cached_property
    def _terms(self) -> Terms:
        start, team = (x.astype(np.int64) for x in (self.sides.indptr, self.sides.indices))
        return Terms(start, team, self.sides.data)

    @cached_property
    def _rows(self) -> Ints:
        """The match of each term."""
        return np.arange(len(self.time)).repeat(np.diff(self.sides.indptr))


class Pool(Games):
    """Results without a time. Any order would be arbitrary, so none is used.

    Every match is judged by the final ratings instead: ``rating = k * sum(y - E y)``, solved for
    all teams at once.
    """

    @classmethod
    def of(cls, matches: Matches, teams: Sequence[str]) -> Self:
        equal = matches.frame.groupby(["home", "away", "neutral", "outcome"], observed=True)
        _, first, count = np.unique(equal.ngroup(), return_index=True, return_counts=True)
        games = Games.of(matches.select(first), teams)
        return cls(games.sides, games.time, games.points, games.at_home, count.astype(float))

    def rated(self, constants: Constants) -> tuple[Floats, Records]:
        ratings = self._settled(constants)
        gap, (_, team, weight), row = self.gaps(ratings, constants), self._terms, self._rows
        # To first order a result moved each player by its surprise, over what else holds them.
        surprise, slope = self._surprise(gap, constants)
        hold = 1 / constants.k + self.sides.power(2).T @ (self.count * slope)
        reach = np.bincount(row, weight**2 / (hold[team] - weight**2 * slope[row]), len(gap))
        teams = np.arange(len(ratings))
        return gap - surprise * reach, Records(teams, np.zeros(len(teams)), ratings)

    def _surprise(self, gap: Floats, constants: Constants) -> tuple[Floats, Floats]:
        """``y - E y``, and the slope of ``E y`` in the gap."""
        z = gap + np.array([[-constants.draw], [constants.draw]])
        slope = np.exp(-(z**2) / 2).mean(axis=0) / np.sqrt(2 * np.pi)
        return self.points - ndtr(z).mean(axis=0), slope

    def _settled(self, constants: Constants) -> Floats:
        """Newton's method, its steps halved until they help. The equations have one solution."""
        sides, k = self.sides, constants.k

        def imbalance(ratings: Floats) -> tuple[Floats, Floats]:
            surprise, slope = self._surprise(self.gaps(ratings, constants), constants)
            return k * (sides.T @ (self.count * surprise)) - ratings, slope

        ratings = np.zeros(sides.shape[1])
        error, slope = imbalance(ratings)
        for _ in range(100):
            jacobian = sides.T @ (diags_array(k * self.count * slope) @ sides)
            jacobian = jacobian + eye_array(len(ratings))
            step, _ = cg(jacobian, error, rtol=1e-8, M=diags_array(1 / jacobian.diagonal()))
            size = np.linalg.norm(error)
            while np.abs(step).max() > 1e-6:
                error, slope = imbalance(ratings + step)
                if np.linalg.norm(error) < size:
                    break
                step /= 2
            else:
                return ratings + step
            ratings = ratings + step
        return ratings


def history(matches: Matches) -> Games:
    """The results among ``matches``, ready to be rated."""
    return (Pool if matches.clock == "none" else Games).of(matches.played, matches.teams)
