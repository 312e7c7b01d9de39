"""Expectation maximisation from one start."""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.beliefs import bethe, settle
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.models.mrf.network import Network
from dtm_pymc.models.mrf.parameters import (
    Parameters,
    Priors,
    beliefs_of,
    expected_counts,
    factors_of,
    normalised,
)
from dtm_pymc.models.mrf.tables import SHAPES

TOLERANCE = 1e-3  # in a message
SETTLED = 1e-5  # in the objective, for each match


class Solution(NamedTuple):
    """Where EM ended, and its objective at the start and after each iteration."""

    parameters: Parameters
    messages: Floats
    objective: Floats


def learn(
    network: Network, priors: Priors, parameters: Parameters, known: Floats | None, iterations: int
) -> Solution:
    """Climb Bethe's log evidence plus the log prior, from ``parameters`` and ``known`` messages."""
    graph, model, prior = network.graph, network.model, priors.counts(network)
    beliefs = beliefs_of(network, factors_of(network, parameters), known)
    settled = SETTLED * max(len(network.goals), 1000)
    path: list[float] = []
    while True:
        factors = factors_of(network, parameters)
        settle(graph, factors, beliefs, 0, len(graph.ends), TOLERANCE)
        log_evidence, gradient = bethe(graph, factors, beliefs)
        path.append(log_evidence + sum(map(np.vdot, prior, map(np.log, parameters), strict=True)))
        if len(path) > iterations or (len(path) > 2 and abs(path[-1] - path[-2]) < settled):
            return Solution(parameters, beliefs.messages, np.array(path))
        counts = expected_counts(network, parameters, factors, gradient)
        starts, transitions, goals = map(np.add, counts, prior, strict=True)
        tables = SHAPES[model.tables](goals, parameters.goals)
        parameters = Parameters(normalised(starts), normalised(transitions), tables)
