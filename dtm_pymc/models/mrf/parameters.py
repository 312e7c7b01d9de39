"""The field's parameters, their priors, and the way to and from the graph's factors."""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.beliefs import Beliefs, Factors, gather, smooth
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.mrf.network import STARTS, Network
from dtm_pymc.models.mrf.tables import capped_poisson

# A side at home, away or on neutral ground scores by these mixtures of the two tables.
VENUES = np.array([[1.0, 0.0], [0.0, 1.0], [0.5, 0.5]])
START_PRIOR = 2.0


class Parameters(NamedTuple):
    """Probabilities over the last axis, or counts of the same shapes."""

    starts: Floats  # (founder or promoted, chain, state): pi and rho
    transitions: Floats  # (chain, state, state): Omega and Delta
    goals: Floats  # (home or away, attack, defence, goals): Psi and Gamma

    def by_venue(self) -> Floats:
        """The goal tables at home, away and on neutral ground."""
        return np.tensordot(VENUES, self.goals, 1)

    def powers(self, weeks: int) -> Floats:
        """The transitions over 0 to ``weeks`` weeks, shaped (week, chain, state, state)."""
        powers = np.broadcast_to(np.eye(self.starts.shape[-1]), (1, *self.transitions.shape))
        while len(powers) <= weeks:
            powers = np.concatenate([powers, powers @ (powers[-1] @ self.transitions)])
        return powers[: weeks + 1]


class Priors(NamedTuple):
    """The weights of the Dirichlet priors, in imagined observations."""

    transition_prior: float
    goal_prior: float

    def counts(self, network: Network) -> Parameters:
        """Each Dirichlet's parameters less 1."""
        states, chains = network.model.states, network.model.chains
        frequencies = _frequencies(network)[:, None, None] / states**2
        return Parameters(
            np.full((STARTS, chains, states), START_PRIOR / states),
            self.transition_prior * _sticky(network, network.model.drift),
            self.goal_prior * np.tile(frequencies, (1, states, states, 1)),
        )


def normalised(weights: Floats) -> Floats:
    """``weights`` scaled to sum to 1 over the last axis."""
    return weights / weights.sum(axis=-1, keepdims=True)


def initial(network: Network, rng: np.random.Generator) -> Parameters:
    """Ordered Poisson tables and sticky transitions, with noise."""
    states, chains = network.model.states, network.model.chains
    levels = np.cumsum(rng.uniform(0.5, 1.5, (2, states)), axis=1)
    levels -= levels.mean(axis=1, keepdims=True)
    attack, defence = levels / levels.std(axis=1, keepdims=True) * rng.uniform(0.15, 0.35, (2, 1))
    mean = _frequencies(network) @ np.arange(network.cap + 1)
    rate = mean[:, None, None] * np.exp(attack[:, None] - defence)
    return Parameters(
        np.full((STARTS, chains, states), 1 / states),
        _sticky(network, network.model.drift * rng.uniform(0.5, 1.5)),
        capped_poisson(rate, network.cap),
    )


def factors_of(network: Network, parameters: Parameters) -> Factors:
    """The graph's matrices. Weeks in which a team does not play are summed out."""
    states = network.model.states
    starts = np.repeat(parameters.starts[:, :, None], states, axis=2)
    moves = np.concatenate([starts, parameters.powers(network.longest_gap)])
    tables = np.moveaxis(parameters.by_venue(), -1, 1).reshape(-1, states, states)
    potentials = np.ones((len(network.readings), states, states))
    for side, reading in enumerate(network.readings.T):
        potentials *= _facing(tables[reading], side)
    return Factors(moves.reshape(-1, states, states), potentials)


def expected_counts(
    network: Network, parameters: Parameters, factors: Factors, gradient: Factors
) -> Parameters:
    """Each parameter times the log evidence's derivative in it: `factors_of` in reverse."""
    shape = -1, *parameters.transitions.shape
    moves, by_move = factors.moves.reshape(shape), gradient.moves.reshape(shape)
    by_transition, by_power = np.zeros((2, *parameters.transitions.shape))
    for move in range(len(moves) - 1, STARTS, -1):
        by_power = by_move[move] + by_power @ parameters.transitions.mT
        by_transition += moves[move - 1].mT @ by_power

    states = network.model.states
    used = np.zeros((len(VENUES) * (network.cap + 1), states, states))
    for side, reading in enumerate(network.readings.T):
        np.add.at(used, reading, _facing(factors.potentials * gradient.potentials, side))
    by_venue = np.moveaxis(used.reshape(len(VENUES), -1, states, states), 1, -1)
    return Parameters(
        parameters.starts * by_move[:STARTS].sum(axis=2),
        parameters.transitions * by_transition,
        parameters.goals * np.tensordot(VENUES.T, by_venue / parameters.by_venue(), 1),
    )


def beliefs_of(network: Network, factors: Factors, known: Floats | None = None) -> Beliefs:
    """The beliefs that follow from the first edges' ``known`` messages, the rest being flat."""
    graph, states = network.graph, network.model.states
    messages = np.full((len(graph.ends), 2, states), 1 / states)
    if known is not None:
        messages[: len(known)] = known[: len(messages)]
    evidence, _ = gather(graph, messages)
    beliefs = Beliefs(np.ones_like(evidence), np.ones_like(evidence), evidence, messages)
    smooth(graph, factors.moves, beliefs, 0, len(network.weeks))
    return beliefs


def _facing(matrices: Floats, side: int) -> Floats:
    """An edge's second score is made by its second node, so its table is transposed."""
    return matrices.mT if side else matrices


def _sticky(network: Network, drift: float) -> Floats:
    state = np.arange(network.model.states)
    kernel = normalised(drift ** np.abs(state[:, None] - state))
    return np.tile(kernel, (network.model.chains, 1, 1))


def _frequencies(network: Network) -> Floats:
    """How often the home and the away table gave each score, with half a match added to each."""
    counts = np.zeros((len(VENUES), network.cap + 1))
    np.add.at(counts, (network.games.venues, np.minimum(network.goals, network.cap)), 1)
    return normalised(VENUES.T @ counts + 0.5)
