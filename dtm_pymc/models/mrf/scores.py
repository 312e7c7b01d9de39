"""From states to scores and results."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.mrf.network import Games, Network
from dtm_pymc.models.mrf.parameters import Parameters, normalised
from dtm_pymc.models.mrf.tracking import Tracker


class Scorer(NamedTuple):
    """The distribution of a score given the states."""

    tables: Floats  # (venue, attack, defence, goals), not capped
    draw_weight: float  # multiplies the probability of every drawn score

    @classmethod
    def of(cls, parameters: Parameters, overflow: float, draw_weight: float = 1.0) -> Scorer:
        """Spread the tables' last column geometrically, so that 5-4 is not taken for a draw."""
        tail = normalised(overflow ** np.arange(np.ceil(np.log(1e-4) / np.log(overflow))))
        capped = parameters.by_venue()
        return cls(np.concatenate([capped[..., :-1], capped[..., -1:] * tail], -1), draw_weight)

    def scores(self, states: Floats, venues: Ints) -> Floats:
        """(match, home goals, away goals), from ``states`` shaped (match, side, chain, state)."""
        goals = self.tables.shape[-1]
        chances = np.empty((len(states), goals, goals))
        for pair in set(map(tuple, venues.tolist())):
            rows = venues[:, 0] == pair[0]
            home, away = self.tables[list(pair)]
            # How likely each side's attack is to meet the other's defence in each pair of states.
            meeting = states[rows, :, 0, :, None] * states[rows, ::-1, -1, None, :]
            if states.shape[2] == 1:
                joint = home[..., None] * away.swapaxes(0, 1)[..., None, :]
                chances[rows] = np.tensordot(meeting[:, 0], joint, 2)
            else:
                scored = np.tensordot(meeting[:, 0], home, 2), np.tensordot(meeting[:, 1], away, 2)
                chances[rows] = scored[0][:, :, None] * scored[1][:, None, :]
        chances *= np.where(np.eye(goals), self.draw_weight, 1.0)
        return chances / chances.sum(axis=(1, 2), keepdims=True)

    def forecast(self, tracker: Tracker, games: Games) -> Floats:
        """The chances of a home win, a draw and an away win, from the results before each game."""
        chances = np.empty((len(games.time), 3))
        for rows, states in tracker.before(games):
            chances[rows] = outcomes(self.scores(states, games.venues[rows]))
        return chances

    def forecast_scores(self, tracker: Tracker, games: Games) -> Floats:
        """The chance of every score, likewise."""
        chances = np.empty((len(games.time), *2 * self.tables.shape[-1:]))
        for rows, states in tracker.before(games):
            chances[rows] = self.scores(states, games.venues[rows])
        return chances

    def play(self, states: Ints, venues: Ints, rng: np.random.Generator) -> Ints:
        """One match's goals by side and draw, for drawn ``states`` shaped (side, chain, draw)."""
        chances = self.tables[venues[:, None], states[:, 0], states[::-1, -1]]
        goals, pending = np.empty((2, states.shape[-1]), np.int64), np.arange(states.shape[-1])
        while len(pending):  # Rejection sampling applies the weight on drawn matches.
            goals[:, pending] = choose(chances[:, pending], rng)
            weight = np.where(np.equal(*goals[:, pending]), self.draw_weight, 1.0)
            pending = pending[rng.uniform(0, max(1, self.draw_weight), len(pending)) >= weight]
        return goals

    def simulate(
        self, tracker: Tracker, games: Games, draws: int, rng: np.random.Generator
    ) -> NDArray[np.int16]:
        """Goals shaped (draw, game, side). Each team's states follow one path through its games."""
        goals = np.empty((draws, len(games.time), 2), np.int16)
        week = np.floor(np.maximum(games.time, tracker.network.weeks[-1])).astype(int)
        powers, chain = tracker.parameters.powers(np.ptp(week)), np.arange(tracker.chains)[:, None]
        paths: dict[int, tuple[int, Ints]] = {}
        for rows, beliefs in tracker.before(games):
            for row, pair in zip(rows, beliefs, strict=True):
                for team, belief in zip(games.sides[row], pair, strict=True):
                    if team in paths:
                        then, states = paths[team]
                        chances = powers[week[row] - then, chain, states]
                    else:
                        chances = np.repeat(belief[:, None], draws, axis=1)
                    paths[team] = week[row], choose(chances, rng)
                states = np.stack([paths[team][1] for team in games.sides[row]])
                goals[:, row] = self.play(states, games.venues[row], rng).T
        return goals


def outcomes(scores: Floats) -> Floats:
    """Sum (match, home goals, away goals) to a home win, a draw and an away win."""
    goals = np.arange(scores.shape[-1])
    sign = np.sign(goals[:, None] - goals)
    return np.tensordot(scores, sign[..., None] == np.array([1, 0, -1]), 2)


def choose(chances: Floats, rng: np.random.Generator) -> Ints:
    """One draw from each distribution on the last axis."""
    uniform = rng.random((*chances.shape[:-1], 1))
    return (chances[..., :-1].cumsum(axis=-1) < uniform).sum(axis=-1)


def fit_overflow(network: Network) -> float:
    """The chance of one more goal for a side that has reached the cap."""
    excess = network.goals[network.goals >= network.cap] - network.cap
    return (excess.sum() + 0.5) / (excess.sum() + len(excess) + 1.5)


def fit_draw_weight(network: Network, parameters: Parameters, states: Floats) -> float:
    """The weight at which the field expects as many draws as there were, shrunk towards 1."""
    scores = Scorer.of(parameters, fit_overflow(network)).scores(states, network.games.venues)
    log_odds, seen = logit(outcomes(scores)[:, 1]), np.equal(*network.goals.T).sum()
    # The score equation of the log weight x, under a normal prior with standard deviation 0.2.
    return np.exp(brentq(lambda x: seen - expit(log_odds + x).sum() - x / 0.2**2, -50, 50))
