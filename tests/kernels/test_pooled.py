import numpy as np
from dense import random_problem
from scipy.sparse import csr_array
from scipy.stats import norm

from dtm_pymc.kernels import pooled
from dtm_pymc.kernels.problem import Sites, zero_score

PROBLEM = random_problem(0, exact=False)
READ = csr_array((PROBLEM.weight, PROBLEM.slot, PROBLEM.start)).toarray()


def test_gather_and_read_are_matrix_products():
    sites = Sites(*np.random.default_rng(0).random((2, len(READ))))
    A, h = pooled.gather(PROBLEM, sites, READ.shape[1])
    np.testing.assert_allclose(A, READ.T * sites.tau @ READ)
    np.testing.assert_allclose(h, READ.T @ sites.nu)
    mean, var, with_terms = pooled.read(PROBLEM, h, A)
    np.testing.assert_allclose([mean, var], [READ @ h, np.diag(READ @ A @ READ.T)])
    row = np.repeat(np.arange(len(READ)), np.diff(PROBLEM.start))
    np.testing.assert_allclose(with_terms, (READ @ A)[row, PROBLEM.slot])


def test_a_new_site_matches_the_moments_of_one_of_the_counted_observations():
    rng = np.random.default_rng(1)
    count, (tau, nu, mean, var) = rng.integers(1, 9, 12) * 1.0, rng.uniform(0.2, 0.8, (4, 12))
    sites = Sites(count * tau, count * nu)
    new = pooled.renew(PROBLEM, count, sites, mean, var, zero_score(PROBLEM))[1] / count

    s, sd = np.linspace(-12, 12, 4001)[:, None], np.sqrt(PROBLEM.noise)
    cavity = norm.pdf(s, mean, np.sqrt(var)) * np.exp(tau * s**2 / 2 - nu * s)
    chance = norm.cdf(PROBLEM.upper, s, sd) - norm.cdf(PROBLEM.lower, s, sd)
    tilted, matched = cavity * chance, cavity * np.exp(new[1] * s - new[0] * s**2 / 2)
    for power in 1, 2:
        moments = ((s**power * w).sum(axis=0) / w.sum(axis=0) for w in (tilted, matched))
        np.testing.assert_allclose(*moments, atol=1e-8)
