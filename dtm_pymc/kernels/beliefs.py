"""Loopy belief propagation on Markov chains that matches join in pairs.

A node is one chain's state in a week when its team plays. Its belief is the product of a forward
message, a backward message and its evidence, which is the product of its matches' messages.

Nodes and edges are in time order, so recent weeks are a slice. One extra node comes last and stays
uniform: as index -1 it precedes and follows every chain, so that the ends need no special case.
"""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, kernel


class Graph(NamedTuple):
    """Which nodes are joined, and by which factors."""

    before: Ints  # (node): the previous node of its chain, or -1
    after: Ints  # (node): the next one, or -1
    move: Ints  # (node): the matrix in `Factors.moves` that leads to it
    ends: Ints  # (edge, 2): its nodes
    kind: Ints  # (edge): its matrix in `Factors.potentials`
    first_node: Ints  # (week + 1): where each week's nodes begin
    first_edge: Ints  # (week + 1): where its edges do


class Factors(NamedTuple):
    """Stacks of state-by-state matrices. A starting distribution is a move with equal rows."""

    moves: Floats
    potentials: Floats


class Beliefs(NamedTuple):
    """The messages, each known up to a constant."""

    forward: Floats  # (node, state)
    backward: Floats  # (node, state)
    evidence: Floats  # (node, state)
    messages: Floats  # (edge, 2, state): from an edge to each of its ends


@kernel
def _normalise(rows: Floats, n: int) -> float:
    total = 0.0
    for i in range(rows.shape[1]):
        total += rows[n, i]
    for i in range(rows.shape[1]):
        rows[n, i] /= total
    return total


@kernel
def _forward(graph: Graph, moves: Floats, beliefs: Beliefs, week: int) -> None:
    forward, evidence, states = beliefs.forward, beliefs.evidence, moves.shape[1]
    for n in range(graph.first_node[week], graph.first_node[week + 1]):
        before, move = graph.before[n], graph.move[n]
        for j in range(states):
            total = 0.0
            for i in range(states):
                total += forward[before, i] * evidence[before, i] * moves[move, i, j]
            forward[n, j] = total
        _normalise(forward, n)


@kernel
def _backward(graph: Graph, moves: Floats, beliefs: Beliefs, week: int) -> None:
    backward, evidence, states = beliefs.backward, beliefs.evidence, moves.shape[1]
    for n in range(graph.first_node[week], graph.first_node[week + 1]):
        after = graph.after[n]
        move = graph.move[after]
        for i in range(states):
            total = 0.0
            for j in range(states):
                total += moves[move, i, j] * evidence[after, j] * backward[after, j]
            backward[n, i] = total
        _normalise(backward, n)


@kernel
def _cavities(ends: Ints, beliefs: Beliefs, edge: int, cavity: Floats) -> None:
    """What each end of ``edge`` believes without it."""
    forward, backward, evidence, messages = beliefs
    for side in range(2):
        n = ends[edge, side]
        for i in range(cavity.shape[1]):
            cavity[side, i] = forward[n, i] * backward[n, i] * evidence[n, i]
            cavity[side, i] /= messages[edge, side, i]


@kernel
def _exchange(graph: Graph, potentials: Floats, beliefs: Beliefs, first: int, last: int) -> float:
    """Renew these edges' messages, each from its other end's cavity. Returns the largest change."""
    evidence, messages, states = beliefs.evidence, beliefs.messages, potentials.shape[1]
    cavity, new, change = np.empty((2, states)), np.empty((2, states)), 0.0
    for edge in range(first, last):
        _cavities(graph.ends, beliefs, edge, cavity)
        kind = graph.kind[edge]
        for i in range(states):
            to_first = to_second = 0.0
            for j in range(states):
                to_first += potentials[kind, i, j] * cavity[1, j]
                to_second += potentials[kind, j, i] * cavity[0, j]
            new[0, i], new[1, i] = to_first, to_second
        for side in range(2):
            n = graph.ends[edge, side]
            _normalise(new, side)
            for i in range(states):
                change = max(change, abs(new[side, i] - messages[edge, side, i]))
                evidence[n, i] *= new[side, i] / messages[edge, side, i]
                messages[edge, side, i] = new[side, i]
            _normalise(evidence, n)
    return change


@kernel
def smooth(graph: Graph, moves: Floats, beliefs: Beliefs, first: int, last: int) -> None:
    """Forward-backward on weeks ``first`` to ``last - 1``, with the evidence as it stands."""
    for week in range(first, last):
        _forward(graph, moves, beliefs, week)
    for week in range(last - 1, first - 1, -1):
        _backward(graph, moves, beliefs, week)


@kernel
def settle(
    graph: Graph, factors: Factors, beliefs: Beliefs, first: int, edges: int, tolerance: float
) -> None:
    """Pass messages from week ``first`` on, over the first ``edges`` edges, for up to 25 cycles.

    A week's matches are renewed as soon as the forward pass reaches them. News then crosses the
    whole history in one cycle, and no damping is needed.
    """
    last = np.searchsorted(graph.first_edge, edges)
    for _ in range(25):
        change = 0.0
        for week in range(first, last):
            _forward(graph, factors.moves, beliefs, week)
            start, stop = graph.first_edge[week], min(graph.first_edge[week + 1], edges)
            change = max(change, _exchange(graph, factors.potentials, beliefs, start, stop))
        for week in range(last - 1, first - 1, -1):
            _backward(graph, factors.moves, beliefs, week)
        if change < tolerance:
            return


@kernel
def gather(graph: Graph, messages: Floats) -> tuple[Floats, float]:
    """Each node's evidence, scaled to sum to 1, and the log of all the scales."""
    evidence, log_scale = np.ones((len(graph.before), messages.shape[2])), 0.0
    for edge in range(len(messages)):
        for side in range(2):
            n = graph.ends[edge, side]
            for i in range(messages.shape[2]):
                evidence[n, i] *= messages[edge, side, i]
            log_scale += np.log(_normalise(evidence, n))
    return evidence, log_scale


@kernel
def _add_pair(pair: Floats, matrices: Floats, k: int, gradient: Floats) -> float:
    """Return ``Z = pair[0]' matrices[k] pair[1]``, and add its log's derivative to ``gradient``."""
    states, z = pair.shape[1], 0.0
    for i in range(states):
        for j in range(states):
            z += pair[0, i] * matrices[k, i, j] * pair[1, j]
    for i in range(states):
        weight = pair[0, i] / z
        for j in range(states):
            gradient[k, i, j] += weight * pair[1, j]
    return z


@kernel
def bethe(graph: Graph, factors: Factors, beliefs: Beliefs) -> tuple[float, Factors]:
    """Bethe's log evidence, exact without loops, and its gradient in the factors.

    It is the chains' log evidence with the messages standing in for the matches, corrected for
    each match by the ratio of its true to its stand-in probability under the cavities. A factor
    times its gradient is the expected number of times that each of its entries was used.
    """
    forward, backward, _, messages = beliefs
    gradient = Factors(np.zeros_like(factors.moves), np.zeros_like(factors.potentials))
    evidence, value = gather(graph, messages)
    pair = np.empty((2, forward.shape[1]))
    for n in range(len(graph.before) - 1):
        before, predicted = graph.before[n], 0.0
        for i in range(pair.shape[1]):
            pair[0, i] = forward[before, i] * evidence[before, i]
            pair[1, i] = evidence[n, i] * backward[n, i]
            predicted += forward[n, i] * evidence[n, i]
        _add_pair(pair, factors.moves, graph.move[n], gradient.moves)
        value += np.log(predicted)
    for edge in range(len(messages)):
        _cavities(graph.ends, beliefs, edge, pair)
        z = _add_pair(pair, factors.potentials, graph.kind[edge], gradient.potentials)
        first = second = 0.0
        for i in range(pair.shape[1]):
            first += pair[0, i] * messages[edge, 0, i]
            second += pair[1, i] * messages[edge, 1, i]
        value += np.log(z / first / second)
    return value, gradient
