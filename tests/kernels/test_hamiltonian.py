import numpy as np
import pytest
from scipy.special import softmax

from dtm_pymc.kernels.hamiltonian import LEAPS, Network, log_density, travel

NETWORK = Network(
    np.array([[1.5, -1.0], [0.3, 2.0]]), np.array([0.5, -1]), np.array([-1.2, 0.6]), np.r_[0.4, 0]
)


def density(y):
    W, b, height, slope = NETWORK
    return np.sqrt(1 + (y @ W.T + b) ** 2) @ height + y @ slope - 0.5 * (y * y).sum(axis=-1)


def test_the_density_and_its_gradient():
    y, gradient, steps = np.array([0.3, -0.8]), np.empty(2), 1e-6 * np.eye(2)
    assert log_density(NETWORK, y, gradient) == pytest.approx(density(y))
    np.testing.assert_allclose(gradient, (density(y + steps) - density(y - steps)) / 2e-6)


@pytest.mark.parametrize("temperature", [1.0, 2.0])
def test_a_move_keeps_exact_draws_exact(temperature):
    """The steps are so long that a good share of trajectories must be rejected."""
    rng, n, axis = np.random.default_rng(0), 8000, np.linspace(-9, 9, 301)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    weights = softmax(density(grid) / temperature)
    starts = rng.choice(grid, n, p=weights)
    moves = [
        travel(
            NETWORK, y, temperature, 0.85 * LEAPS, rng.normal(size=(1, 2)), rng.exponential(size=1)
        )
        for y in starts
    ]
    ends, rises = map(np.array, zip(*moves, strict=True))
    np.testing.assert_allclose(rises, density(ends) - density(starts), atol=1e-12)
    assert 0.05 < (ends == starts).mean() < 0.8
    for moment in lambda y: y, np.square, lambda y: y * y[:, ::-1]:
        error = moment(ends).mean(axis=0) - weights @ moment(grid)
        assert (np.abs(error) < 4 * moment(ends).std(axis=0) / np.sqrt(n)).all()
