"""The sampler's stand-in for the log posterior."""

import numpy as np

from dtm_pymc.models.thurstone.bayes import emulator


def taught(v, values, gradients, lessons, rng):
    found = emulator.normal(np.zeros(2), np.eye(2))
    for _ in range(lessons):
        found = emulator.learned(found, v, values, gradients, 12, rng)
    return found


def test_it_learns_a_normal_density():
    rng = np.random.default_rng(0)
    centre, covariance = np.array([0.5, -1.0]), np.array([[0.3, 0.2], [0.2, 0.6]])
    v = rng.multivariate_normal(centre, covariance, 60)
    gradients = np.linalg.solve(covariance, (centre - v).T).T
    found = taught(v, 0.5 * ((v - centre) * gradients).sum(axis=1), gradients, 1, rng)
    np.testing.assert_allclose(found.centre, centre, atol=1e-8)
    np.testing.assert_allclose(found.root @ found.root.T, covariance, atol=1e-8)


def test_lessons_on_a_slope_without_curvature_do_not_carry_it_away():
    rng = np.random.default_rng(0)
    v = rng.standard_normal((60, 2))
    values, gradients = 0.3 * v[:, 0] - 0.5 * v[:, 1] ** 2, np.c_[np.full(60, 0.3), -v[:, 1]]
    found = taught(v, values, gradients, 6, rng)
    assert np.abs(found.scores(found.explore(200, 1.0, rng))).max() < 15
