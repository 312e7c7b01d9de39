import arviz as az
import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from dense import cholesky_ghk, random_problem
from pytensor.gradient import verify_grad
from scipy.stats import multivariate_normal, norm

import dtm_pymc as dtm
from dtm_pymc.blocks.process import Accumulate
from dtm_pymc.kernels.ghk import average

TIMES = np.array([0.0, 0.5, 3.0, 3.2, 10.0])
COVARIANCE = 0.7**2 * 0.8 ** np.abs(TIMES[:, None] - TIMES)
# A bye, two matches of one team at one time, and uneven gaps.
HOME, AWAY, TIME = np.array([[0, 0, 1, 2, 1, 0], [1, 2, 2, 0, 0, 2], [0, 0, 2, 3, 4, 4]])
RESULT = np.array([2, 1, 0, 2, 2, 0])


@pytest.mark.parametrize("tilt", [True, False])
@pytest.mark.slow
def test_op_compiles_without_object_mode_and_is_pure(tilt, recwarn):
    problem, scale = random_problem(0), pt.dscalar()
    value, se, *_ = dtm.GHK(200, tilt=tilt)(*problem._replace(q=scale * problem.q))
    outputs = [value, se, pytensor.grad(value, scale)]
    compiled = pytensor.function([scale], outputs, mode="NUMBA")
    first = compiled(1.0)
    assert not [w for w in recwarn if "object mode" in str(w.message)]
    np.testing.assert_allclose(pytensor.function([scale], outputs, mode="FAST_COMPILE")(1.0), first)
    difference = (compiled(1.001)[0] - compiled(0.999)[0]) / 0.002
    assert first[2] == pytest.approx(difference, abs=2e-3 if tilt else 1e-5)
    assert compiled(1.0) == first


def test_op_refuses_inconsistent_inputs():
    problem = random_problem(0)
    with pytest.raises(ValueError, match="an entry for each"):
        dtm.GHK()(*problem._replace(q=problem.q[1:]))[0].eval(mode="FAST_COMPILE")


def test_matches_builds_the_papers_covariance():
    x = np.eye(3)[HOME] - np.eye(3)[AWAY]
    covariance = COVARIANCE[np.ix_(TIME, TIME)] * (x @ x.T) + np.eye(6)
    lower, upper = (b.eval(mode="FAST_COMPILE") for b in dtm.Outcome.bounds(RESULT, [-0.4, 0.4]))
    value, _ = dtm.GHK(20, tilt=False).matches(HOME, AWAY, TIMES[TIME], lower, upper, 0.7, 0.8)
    expected = average(cholesky_ghk(np.zeros(6), covariance, lower, upper, 0, 20))[0]
    assert value.eval(mode="FAST_COMPILE") == pytest.approx(expected)


def test_process_density_and_draws():
    process = dtm.AbilityProcess.dist(0.7, 0.8, TIMES, shape=(20000, 5))
    draws = pm.draw(process, random_seed=0)
    np.testing.assert_allclose(np.cov(draws.T), COVARIANCE, atol=4 * 0.49 * np.sqrt(2 / 20000))
    expected = multivariate_normal(cov=COVARIANCE).logpdf(draws)
    np.testing.assert_allclose(pm.logp(process, draws).eval(mode="FAST_COMPILE"), expected)


def test_process_at_gamma_one_has_constant_paths():
    values = np.array([[0.3] * 5, [0.3] * 4 + [0.4]])
    density = pm.logp(dtm.AbilityProcess.dist(0.7, 1.0, TIMES), values).eval(mode="FAST_COMPILE")
    np.testing.assert_allclose(density, [norm.logpdf(0.3, scale=0.7), -np.inf])


def test_accumulate_has_the_right_gradient():
    rng, previous = np.random.default_rng(0), np.array([-1, -1, 0, 2, 1, -1, 3])
    point = list(rng.normal(size=(2, 7)))
    verify_grad(
        lambda a, steps: Accumulate()(previous, a, steps), point, rng=rng, mode="FAST_COMPILE"
    )


def test_outcome_is_an_ordered_probit_that_survives_the_tails():
    mean, cuts = pt.dvector(), [-0.4, 0.1, 0.4]
    density = pm.logp(dtm.Outcome.dist(mean, cuts), np.arange(4))
    function = pytensor.function([mean], [density, pytensor.grad(density.sum(), mean)])
    expected = np.diff(norm.cdf([-np.inf, *cuts, np.inf], 0.3))
    np.testing.assert_allclose(np.exp(function(np.full(4, 0.3))[0]), expected)
    assert np.isfinite(function(np.array([45.0, 45, -45, -45]))).all()
    draws = pm.draw(dtm.Outcome.dist(0.3, cuts, shape=10000), random_seed=0)
    np.testing.assert_allclose(np.bincount(draws) / 10000, expected, atol=0.02)


@pytest.mark.slow
def test_step_shares_a_model_and_agrees_with_importance_sampling():
    with pm.Model():
        edge = pm.Normal("edge")
        ability = dtm.AbilityProcess("ability", 0.7, 0.8, TIMES, shape=(3, 5))
        gap = ability[HOME, TIME] - ability[AWAY, TIME]
        dtm.Outcome("result", edge + gap, [-0.4, 0.4], observed=RESULT)
        lower, upper = dtm.Outcome.bounds(RESULT, [-0.4, 0.4])
        step = dtm.AbilityMetropolis(
            ability, home=HOME, away=AWAY, time=TIME, lower=lower - edge, upper=upper - edge
        )
        idata = pm.sample(
            4000, step=[step, pm.Slice([edge])], cores=1, chains=2, random_seed=0, quiet=True
        )
    assert 0.5 < idata.sample_stats["accept"].mean() < 1

    rng = np.random.default_rng(0)
    paths, edges = (
        rng.multivariate_normal(np.zeros(5), COVARIANCE, (400000, 3)),
        rng.normal(size=400000),
    )
    mean, cuts = (
        edges[:, None] + paths[:, HOME, TIME] - paths[:, AWAY, TIME],
        np.array([-99, -0.4, 0.4, 99]),
    )
    w = (norm.cdf(cuts[RESULT + 1] - mean) - norm.cdf(cuts[RESULT] - mean)).prod(axis=1)
    for power in 1, 2:
        draws = idata.posterior.to_dataset() ** power
        for name, prior in ("ability", paths), ("edge", edges):
            error = draws[name].mean(("chain", "draw")) - np.average(prior**power, 0, w)
            assert (np.abs(error) < 4 * az.mcse(draws)[name]).all()


def test_step_follows_set_data():
    """Once the results are reversed, and then the sides too, the stronger team changes twice."""
    wins, zeros = np.zeros(30), np.zeros(30, dtype=int)
    with pm.Model() as model:
        ability = dtm.AbilityProcess("ability", 1.0, 0.8, [0.0], shape=(2, 1))
        lower, upper = pm.Data("lower", wins), pm.Data("upper", wins + np.inf)
        home = pm.Data("home", zeros)
        step = dtm.AbilityMetropolis(
            ability, home=home, away=1 - home, time=zeros, lower=lower, upper=upper, rng=0
        )

    def lead():
        point = model.initial_point()
        for _ in range(20):
            point, _ = step.step(point)
        return -np.diff(point["ability"][:, 0]).item()

    assert lead() > 1
    pm.set_data({"lower": wins - np.inf, "upper": wins}, model)
    assert lead() < -1
    pm.set_data({"home": zeros + 1}, model)
    assert lead() > 1
