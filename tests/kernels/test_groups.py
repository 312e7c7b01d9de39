import numpy as np
import pytest
from dense import random_problem, signal_moments

from dtm_pymc.kernels import groups, joint
from dtm_pymc.kernels.problem import Sites


@pytest.mark.parametrize("seed", range(3))
def test_leaving_out_a_run_is_dense_conditioning_on_the_other_sites(seed):
    problem, edges = random_problem(seed, rows=16), np.array([0, 1, 4, 6, 11, 16])
    sites, passes = Sites(*np.zeros((2, 16))), joint.allocate(problem)
    joint.propagate(problem, sites, passes, 1e-11)
    found, within = groups.leave_out(problem, sites, passes, edges)
    mean, prior = signal_moments(problem)
    for run in np.split(np.arange(16), edges[1:-1]):
        tau, nu = np.array(sites) * ~np.isin(np.arange(16), run)
        covariance = np.linalg.solve(np.eye(16) + prior * tau, prior)
        np.testing.assert_allclose(found[run], (mean + covariance @ (nu - tau * mean))[run])
        np.testing.assert_allclose(within[run, : len(run)], covariance[np.ix_(run, run)], atol=1e-9)
