import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.stats import poisson

from dtm_pymc.models.mrf.tables import capped_poisson, free_tables, poisson_tables


def ordered(states, home, away, attack, defence):
    level = np.linspace(-1, 1, states)
    log_rate = np.array([home, away])[:, None, None] + attack * level[:, None] - defence * level
    return capped_poisson(np.exp(log_rate), 3)


def solve(step, counts):
    tables = ordered(counts.shape[1], 0, 0, 0.1, 0.1)
    for _ in range(8):
        tables = step(counts, tables)
    return tables


def test_capped_poisson_keeps_the_tail():
    expected = [*poisson.pmf([0, 1, 2], 1.7), poisson.sf(2, 1.7)]
    assert_allclose(capped_poisson(np.array(1.7), 3), expected)


@pytest.mark.parametrize("step", [free_tables, poisson_tables])
def test_ordered_counts_give_back_their_tables(step):
    truth = ordered(4, 0.5, 0.1, 0.4, 0.25)
    assert_allclose(solve(step, 1000 * truth), truth, atol=1e-4)


@pytest.mark.parametrize("step", [free_tables, poisson_tables])
def test_counts_in_the_wrong_order_are_pooled(step):
    counts = 1000 * ordered(3, 0.5, 0.1, -0.4, -0.3)
    tables = solve(step, counts)
    assert np.ptp(tables, axis=(1, 2)).max() < 1e-4


def test_free_tables_reach_the_constrained_maximum():
    counts = np.random.default_rng(0).gamma(2, 10, (2, 3, 3, 4))

    def gaps(p):
        tails = p.reshape(3, 3, 4)[..., ::-1].cumsum(-1)[..., :-1]
        return np.concatenate([np.diff(tails, axis=0), -np.diff(tails, axis=1)], axis=None)

    n, order = counts[0].ravel(), np.array([gaps(unit) for unit in np.eye(36)]).T
    table = solve(free_tables, counts)[0].ravel()
    assert gaps(table).min() > -1e-9
    assert (gaps(table) < 1e-7).sum() > 5
    # The objective is concave, so no feasible table beats the best one under its tangent plane.
    sums = np.kron(np.eye(9), np.ones(4))
    best = linprog(-n / table, -order, np.zeros(len(order)), sums, np.ones(9))
    assert n / table @ (best.x - table) == pytest.approx(0, abs=1e-3 * n.sum())
