"""Belief propagation against a sum over every state of every team in every week."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import dtm_pymc as dtm
from dtm_pymc.kernels.beliefs import bethe, settle
from dtm_pymc.models.mrf.network import Network
from dtm_pymc.models.mrf.parameters import Parameters, beliefs_of, expected_counts, factors_of
from dtm_pymc.models.mrf.tables import capped_poisson

CAP = 2
COLUMNS = ["round", "home", "away", "home_score", "away_score", "neutral"]
# A rests for two weeks, and B plays twice in one.
TREE = [
    (1, "A", "B", 2, 0, False),
    (2, "B", "C", 1, 1, True),
    (2, "D", "B", 0, 5, False),
    (3, "E", "D", 1, 0, False),
    (4, "F", "A", 1, 2, False),
]
LOOPY = [
    (1, "A", "B", 2, 0, False),
    (1, "C", "A", 1, 1, False),
    (2, "B", "C", 0, 1, False),
    (2, "B", "A", 0, 3, True),
    (3, "A", "C", 1, 0, False),
    (3, "C", "B", 2, 1, False),
]


def random_parameters(model):
    rng, s = np.random.default_rng(1), model.states
    attack, defence = np.sort(rng.normal(0, 0.5, (2, s)))
    return Parameters(
        rng.dirichlet(np.full(s, 5), (2, model.chains)),
        0.6 * np.eye(s) + 0.4 * rng.dirichlet(np.ones(s), (model.chains, s)),
        capped_poisson(np.exp(np.array([0.4, 0])[:, None, None] + attack[:, None] - defence), CAP),
    )


def enumerate_states(rows, parameters):
    """The slides' joint probability, with an axis for each (team, week, chain)."""
    starts, transitions, goals = parameters
    chains, size = transitions.shape[:2]
    weeks = {}
    for week, *teams in (row[:3] for row in rows):
        for team in teams:
            weeks[team] = range(weeks.get(team, [week])[0], week + 1)
    keys = [(team, week, c) for team in weeks for week in weeks[team] for c in range(chains)]
    state = dict(zip(keys, np.indices([size] * len(keys), sparse=True), strict=True))
    joint = 1.0
    for team, week, c in keys:
        now, before = state[team, week, c], state.get((team, week - 1, c))
        joint = joint * (starts[0, c, now] if before is None else transitions[c, before, now])
    for week, home, away, home_score, away_score, neutral in rows:
        for side, (us, them, score) in enumerate(
            [(home, away, home_score), (away, home, away_score)]
        ):
            table = goals.mean(axis=0) if neutral else goals[side]
            joint = (
                joint * table[state[us, week, 0], state[them, week, chains - 1], min(score, CAP)]
            )
    return joint, keys


def propagate(rows, model, parameters):
    matches = dtm.read_matches(pd.DataFrame(rows, columns=COLUMNS))
    network = Network.of(model, matches, CAP)
    factors = factors_of(network, parameters)
    beliefs = beliefs_of(network, factors)
    settle(network.graph, factors, beliefs, 0, len(network.graph.ends), 1e-13)
    value, gradient = bethe(network.graph, factors, beliefs)
    product = beliefs.forward * beliefs.backward * beliefs.evidence
    marginals = {}
    for time, teams, slots in zip(
        network.games.time, network.games.sides, network.slots, strict=True
    ):
        for team, slot in zip(teams, slots, strict=True):
            for c in range(model.chains):
                belief = product[slot * model.chains + c]
                marginals[matches.teams[team], time, c] = belief / belief.sum()
    return value, marginals, expected_counts(network, parameters, factors, gradient)


@pytest.mark.parametrize(("rows", "tolerance"), [(TREE, 1e-10), (LOOPY, 0.01)])
@pytest.mark.parametrize("model", [dtm.MarkovField(states=2), dtm.MarkovField(states=3, tied=True)])
def test_beliefs_and_evidence_match_enumeration(rows, tolerance, model):
    parameters = random_parameters(model)
    joint, keys = enumerate_states(rows, parameters)
    value, marginals, _ = propagate(rows, model, parameters)
    assert value == pytest.approx(np.log(joint.sum()), abs=tolerance)
    for key, belief in marginals.items():
        exact = np.moveaxis(joint, keys.index(key), 0).reshape(model.states, -1).sum(axis=1)
        assert_allclose(belief, exact / joint.sum(), atol=tolerance)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("name", Parameters._fields)
def test_expected_counts_are_derivatives_of_the_enumerated_evidence(name, tied):
    model = dtm.MarkovField(states=2, tied=tied)
    parameters = random_parameters(model)
    counts = getattr(propagate(TREE, model, parameters)[2], name)
    direction = np.random.default_rng(2).normal(size=counts.shape)

    def log_evidence(step):
        moved = {name: getattr(parameters, name) * np.exp(step * direction)}
        return np.log(enumerate_states(TREE, parameters._replace(**moved))[0].sum())

    slope = (log_evidence(1e-5) - log_evidence(-1e-5)) / 2e-5
    assert np.vdot(counts, direction) == pytest.approx(slope, abs=1e-7)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("neutral", [False, True])
def test_a_forecast_score_is_a_ratio_of_enumerated_evidence(tied, neutral):
    model = dtm.MarkovField(states=2, tied=tied, cap=CAP, restarts=1, iterations=1)
    parameters, past = random_parameters(model), TREE[:-1]
    frame = pd.DataFrame(past, columns=COLUMNS)
    fit = replace(model.fit(frame[:-1]), parameters=parameters).update(frame[-1:])
    fixture = pd.DataFrame({"round": [4], "home": "F", "away": "A", "neutral": neutral})
    scores = fit.forecast_scores(fixture, newcomers=True)[0]
    for away_score, forecast in [(0, scores[1, 0]), (CAP, scores[1, CAP:].sum())]:
        joint, _ = enumerate_states([*past, (4, "F", "A", 1, away_score, neutral)], parameters)
        exact = joint.sum() / enumerate_states(past, parameters)[0].sum()
        assert forecast.item() == pytest.approx(exact, abs=1e-4)
