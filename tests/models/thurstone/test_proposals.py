import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm

from dtm_pymc.models.thurstone.proposals import Proposal, Sieved
from dtm_pymc.models.thurstone.sieve import fitted
from dtm_pymc.models.weights import effective_size

PROPOSAL = Proposal(
    centre=np.array([0.3, 0.0]),
    scale=np.array([1.2, 1.5]),
    skew=np.array([0.4, -0.3]),
    correlation=np.array([[1, 0.3], [0.3, 1]]),
    even=np.array([True, False]),
)


class Banana:
    """A chart whose prior is the whole target: x is standard normal, and y is N(x^2 / 3, 1)."""

    def working(self, scores):
        x, y = scores.T
        return scores, norm.logpdf(x) + norm.logpdf(y - x * x / 3)


def test_the_density_is_that_of_the_draws():
    scores = PROPOSAL.draw(100_000, np.random.default_rng(0))
    w = np.exp(Banana().working(scores)[1] - PROPOSAL.log_density(scores))
    assert abs(w.mean() - 1) < 4 * w.std() / np.sqrt(len(w))


@pytest.mark.parametrize("misled", [False, True])
def test_a_sieve_evens_the_weights_and_a_wrong_one_does_not_bias_them(misled):
    rng = np.random.default_rng(0)
    pilot = PROPOSAL.draw(400, rng)
    log_w = Banana().working(pilot)[1] - PROPOSAL.log_density(pilot)
    told = log_w + misled * pilot[:, 0]
    sieve = fitted(PROPOSAL.standardised(pilot), told, softmax(told))[0]
    u, sieved = Sieved(PROPOSAL, sieve).draw(Banana(), 20_000, rng)
    w = softmax(sieved)
    errors = u - [0, 1 / 3]
    assert (np.abs(w @ errors) < 4 * np.sqrt(w**2 @ errors**2)).all()
    if not misled:
        assert effective_size(log_w) / len(log_w) < 0.6 < 0.8 < effective_size(sieved) / len(sieved)
