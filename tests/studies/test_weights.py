import numpy as np
import pytest

from dtm_pymc.models.weights import effective_size, pareto_k


def test_effective_size():
    assert effective_size(np.full(50, -900.0)) == pytest.approx(50)
    assert effective_size([0, np.log(3), -np.inf]) == pytest.approx(16 / 10)


@pytest.mark.parametrize("shape", [0.3, 0.9])
def test_pareto_k_finds_a_known_tail(shape):
    log_weights = shape * np.random.default_rng(0).exponential(size=200_000)
    assert pareto_k(log_weights - 700) == pytest.approx(shape, abs=0.15)  # three standard errors


def test_pareto_k_without_a_tail():
    nearly_equal = 1e-4 * np.random.default_rng(0).standard_t(2, size=1000)
    for log_weights in (np.zeros(100), nearly_equal, [0.0, 5.0], np.repeat([0.0, 9.0], [900, 100])):
        assert np.isnan(pareto_k(log_weights))


def test_one_weight_that_takes_everything():
    assert pareto_k(-2000.0 * np.arange(100)) > 0.7
