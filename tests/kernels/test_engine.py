import numpy as np
import pytest
from dense import cholesky_ghk, numerical_score, random_problem, signal_moments
from scipy.stats import norm

from dtm_pymc.kernels import factorised, ghk, joint, paths
from dtm_pymc.kernels.plain import plain_weights, plain_weights_and_score
from dtm_pymc.kernels.problem import Sites, assign_slots, zero_score


def run_ep(problem):
    sites = Sites(*np.zeros((2, len(problem.lower))))
    passes = joint.allocate(problem)
    value, score, pointwise = joint.propagate(problem, sites, passes, 1e-11)
    joint.score_terms(problem, sites, passes, score)
    return value, score, passes, pointwise, sites


def tilted(problem, draws):
    _, _, passes, _, sites = run_ep(problem)
    return ghk.precise_weights(problem, sites, passes, 1, draws, np.inf)


def run_factorised(problem):
    sites = Sites(*np.zeros((2, len(problem.slot))))
    messages = factorised.Messages(*np.zeros((4, len(problem.slot))))
    for step in [1, -1] * 60:
        factorised.sweep(problem, sites, messages, step, True)
    score = zero_score(problem)
    return factorised.evidence(problem, sites, messages, score), score


def assert_score(score, function, problem):
    for name, expected in numerical_score(function, problem).items():
        np.testing.assert_allclose(getattr(score, name), expected, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("seed", range(4))
def test_plain_ghk_is_the_cholesky_ghk_draw_for_draw(seed):
    problem = random_problem(seed, rows=25)
    mean, covariance = signal_moments(problem)
    covariance += np.diag(problem.noise)
    expected = cholesky_ghk(mean, covariance, problem.lower, problem.upper, seed, 140)
    np.testing.assert_allclose(plain_weights(problem, seed, 140), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_both_kinds_agree_with_quadrature(seed):
    problem = random_problem(seed, rows=4, size=3, scale=1.5)
    mean, covariance = signal_moments(problem)
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    grid = np.stack(np.meshgrid(*[nodes] * 4), -1).reshape(-1, 4)
    mass = np.prod(np.meshgrid(*[weights / weights.sum()] * 4), axis=0).ravel()
    signal, sd = mean + grid @ np.linalg.cholesky(covariance).T, np.sqrt(problem.noise)
    terms = np.where(
        problem.lower == problem.upper,
        norm.pdf(problem.lower, signal, sd),
        norm.cdf(problem.upper, signal, sd) - norm.cdf(problem.lower, signal, sd),
    )
    expected = np.log(mass @ terms.prod(axis=1))
    for log_w in plain_weights(problem, 1, 20000), tilted(problem, 20000):
        value, se, _ = ghk.average(log_w)
        assert abs(value - expected) < 4 * se + 1e-5


def test_tilting_is_unbiased_for_any_sites():
    problem = random_problem(5, rows=10)
    rng = np.random.default_rng(0)
    sites = Sites(rng.uniform(0, 0.4, 10), rng.normal(0, 0.3, 10))
    passes = joint.allocate(problem)
    joint.forward(problem, sites, passes)
    log_w = ghk.simulate(problem, sites, passes, 0, np.arange(100000), np.empty((0, 0)))
    value, se, _ = ghk.average(log_w)
    expected, error, _ = ghk.average(tilted(problem, 2000))
    assert error < se < 0.01
    assert abs(value - expected) < 4 * np.hypot(se, error)


def test_weighing_one_draw_of_the_paths_is_unbiased_for_any_sites():
    problem, rng = random_problem(5, rows=10), np.random.default_rng(0)
    problem.lower[3], problem.upper[3] = -np.inf, np.inf  # a probe
    guess = Sites(rng.uniform(-0.1, 0.6, 10), rng.normal(0, 0.3, 10))
    sites, passes = joint.tilted(problem, guess)
    normals = rng.standard_normal((60000, len(problem.slot) + 10))
    signals = paths.smoothed_draws(problem, sites.tau, passes, sites.nu[None], normals)
    value, se, _ = ghk.average(
        np.array([paths.log_weight(problem, sites, passes, x) for x in signals])
    )
    expected, error, _ = ghk.average(tilted(problem, 2000))
    assert se < 0.02
    assert abs(value - expected) < 4 * np.hypot(se, error)


def test_bias_correction_is_durbin_and_koopmans():
    log_w = np.random.default_rng(0).normal(-300, 1, 40)
    pairs = np.exp(log_w + 300).reshape(-1, 2).mean(axis=1)
    variance = pairs.var(ddof=1) / (20 * pairs.mean() ** 2)
    expected = np.log(pairs.mean()) - 300 + variance / 2, np.sqrt(variance)
    assert ghk.average(log_w)[:2] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(2))
def test_scores_are_derivatives(seed):
    problem = random_problem(seed)
    assert_score(run_ep(problem)[1], lambda p: run_ep(p)[0], problem)
    assert_score(run_factorised(problem)[1], lambda p: run_factorised(p)[0], problem)
    assert_score(
        plain_weights_and_score(problem, 3, 140)[1],
        lambda p: ghk.average(plain_weights(p, 3, 140))[0],
        problem,
    )


def test_the_score_of_a_state_wider_than_the_lanes():
    problem = random_problem(4, rows=40, size=19)
    assert_score(run_ep(problem)[1], lambda p: run_ep(p)[0], problem)


def test_without_sites_the_tilted_kernel_is_the_cholesky_ghk_backwards(monkeypatch):
    problem = random_problem(6, rows=60, size=19)
    mean, covariance = signal_moments(problem)
    sites, passes = Sites(*np.zeros((2, 60))), joint.allocate(problem)
    joint.forward(problem, sites, passes)
    log_w = ghk.simulate(problem, sites, passes, 3, np.arange(5), np.empty((0, 0)))
    monkeypatch.setattr("dense.uniform", lambda seed, k, n: ghk.uniform(seed, 59 - k, n))
    reverse = map(np.flip, (mean, covariance + np.diag(problem.noise), *problem[2:4]))
    np.testing.assert_allclose(log_w, cholesky_ghk(*reverse, 3, 5), atol=1e-9)


@pytest.mark.parametrize(("rows", "size", "decay"), [(20, 4, 1), (90, 27, 1), (90, 9, 1e-9)])
def test_smoother_matches_dense_conditioning(rows, size, decay):
    problem = random_problem(2, rows, size)
    problem.a[::2] *= decay
    _, _, passes, _, sites = run_ep(problem)
    mean, prior = signal_moments(problem)
    covariance = np.linalg.solve(np.eye(rows) + prior * sites.tau, prior)
    np.testing.assert_allclose(passes.mean, mean + covariance @ (sites.nu - sites.tau * mean))
    np.testing.assert_allclose(passes.var, np.diag(covariance))
    response = paths.respond(problem, sites.tau, passes, np.eye(rows))
    np.testing.assert_allclose(response, covariance, atol=1e-12)


def test_prior_signals_have_the_dense_moments():
    problem = random_problem(3)
    n = 40000
    signals = paths.prior_signals(problem, n, np.random.default_rng(0)).T
    mean, covariance = signal_moments(problem)
    variance = np.diag(covariance)
    assert (np.abs(signals.mean(axis=1) - mean) < 4 * np.sqrt(variance / n)).all()
    se = np.sqrt((np.outer(variance, variance) + covariance**2) / n)
    assert (np.abs(np.cov(signals) - covariance) < 4 * se).all()


def test_slots_are_reused_only_after_a_process_ends():
    process = np.array([0, 1, 0, 2, 2, 3, 4, 3, 5, 4])  # two terms a row
    slot = assign_slots(process, np.array([4, 2, 6, 8, 10, 10]))
    assert slot.tolist() == [0, 1, 0, 1, 1, 0, 1, 0, 0, 1]
