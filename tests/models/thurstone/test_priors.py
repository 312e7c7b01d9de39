"""The sampler's target. It moves in normal scores, so a prior is right if its quantiles are."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats
from variants import VARIANTS, league

import dtm_pymc as dtm
from dtm_pymc.models.thurstone.declaration.parameters import Parameter, Space
from dtm_pymc.models.thurstone.declaration.priors import Prior
from dtm_pymc.models.thurstone.engines import Joint
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate
from dtm_pymc.models.thurstone.estimate.search import Posterior
from dtm_pymc.models.thurstone.graphs.model import _default

SCORES = np.linspace(-3.3, 3.3, 12)[:, None]


def slopes(function, x, step=1e-5):
    return np.array([function(x + h) - function(x - h) for h in step * np.eye(len(x))]) / (2 * step)


def assert_distribution(prior, i, distribution, tolerance):
    v = SCORES * np.ones(len(prior.space))
    theta = prior.natural(v)[:, i]
    scores = stats.norm.ppf(distribution.cdf(theta)) * np.sign(theta[-1] - theta[0])
    np.testing.assert_allclose(scores, v[:, i], atol=tolerance)
    density = distribution.logpdf(theta)
    np.testing.assert_allclose(prior.marginals(v)[:, i], density, atol=10 * tolerance)


@pytest.mark.parametrize(
    ("parameter", "distribution"),
    [
        (Parameter("x", "real", 0, 3.0), stats.norm(0, 3)),
        (Parameter("x", "real", 0, 3.0, origin=200.0), stats.norm(200, 3)),
        (Parameter("x", "positive", 0, 3.0), stats.gamma(2, scale=1.5)),
        (Parameter("x", "sd", 0, 3.0), stats.halfnorm(0, 3)),
        (Parameter("x", "correlation", 0, 19.0), stats.beta(19, 1)),
        (Parameter("x", "real", 0, 3.0, belief=(0.5, 0.2)), stats.norm(1.5, 0.6)),
        (Parameter("x", "positive", 0, 3.0, belief=(0.0, 0.2)), stats.lognorm(0.2, scale=3)),
        (Parameter("x", "sd", 0, 3.0, belief=(-1.0, 0.2)), stats.lognorm(0.2, scale=3 / np.e)),
    ],
)
def test_default_priors_are_the_documented_ones(parameter, distribution):
    assert_distribution(Prior(Space([parameter]), np.array([np.nan])), 0, distribution, 1e-4)


@pytest.mark.parametrize("belief", [None, (-0.7, 0.3)])
@pytest.mark.parametrize("kind", ["real", "positive", "sd", "correlation"])
def test_pymc_is_given_the_same_priors(kind, belief):
    parameter = Parameter("x", kind, 0.0, 3.0, belief=belief)
    prior = Prior(Space([parameter]), np.array([np.nan]))
    with pm.Model():
        density = pm.logp(_default("x", parameter), prior.natural(SCORES))
    np.testing.assert_allclose(
        density.eval(mode="FAST_COMPILE"), prior.marginals(SCORES), atol=1e-3
    )


@pytest.mark.parametrize(
    ("name", "given", "distribution"),
    [
        ("home", pm.StudentT.dist(3, mu=0.5, sigma=0.2), stats.t(3, 0.5, 0.2)),
        ("home", pm.Exponential.dist(4), stats.expon(scale=0.25)),
        ("draw", pm.LogNormal.dist(-1, 0.3), stats.lognorm(0.3, scale=1 / np.e)),
        ("draw", pm.InverseGamma.dist(3, 1), stats.invgamma(3)),
        ("sigma", pm.Gamma.dist(3, 5), stats.gamma(3, scale=0.2)),
        ("sigma", pm.HalfCauchy.dist(0.5), stats.halfcauchy(0, 0.5)),
        ("sigma", pm.Uniform.dist(0.2, 0.8), stats.uniform(0.2, 0.6)),
        ("gamma", pm.Beta.dist(40, 2), stats.beta(40, 2)),
    ],
)
def test_a_users_prior_is_tabulated_faithfully(name, given, distribution):
    m = VARIANTS["dynamic"][0].history(league("dynamic", 5)).declaration
    prior, _ = m.prior_with(np.full(4, np.nan), {name: given})
    assert_distribution(prior, m.space.index[name], distribution, 2e-3)


def hierarchy(m):
    """The normal effects are taken in non-centred form, and the draw margin as it stands."""
    surface, spread = m.category("surface"), pm.HalfNormal("spread", 0.5)
    home = pm.Normal("home", 0.3, spread, dims="surface")
    ability = m.process("ability", sigma=pm.Gamma("sigma", 3, 5), gamma=pm.Beta("gamma", 30, 2))
    lead = m.at_home * home[surface] + ability.home - ability.away
    m.observe(lead, draw=pm.Gamma("draw_margin", 2, 1 / spread))


@pytest.mark.slow
def test_random_effects_have_their_joint_density_and_its_jacobian():
    m = dtm.custom(hierarchy).history(league("dynamic", 5)).declaration
    prior, gaps = m.prior(np.full(6, np.nan)), []
    for v in 0.8 * np.random.default_rng(0).normal(size=(5, 6)):
        spread, *offsets, sigma, gamma, draw = theta = prior.natural(v)
        np.testing.assert_allclose(m.functions().evaluate(theta), 0.3 + spread * np.array(offsets))
        expected = stats.halfnorm.logpdf(spread, 0, 0.5) + stats.norm.logpdf(offsets).sum()
        expected += stats.gamma.logpdf([sigma, draw], [3, 2], scale=[0.2, spread]).sum()
        expected += stats.beta.logpdf(gamma, 30, 2) + np.linalg.slogdet(slopes(prior.natural, v))[1]
        gaps.append(prior(v)[0] - expected)
        np.testing.assert_allclose(prior(v)[1], slopes(lambda v: prior(v)[0], v), 0.01, 0.01)
    assert np.ptp(gaps) < 0.02


@pytest.mark.parametrize("name", ["everything", "divisions", "points"])
def test_the_posteriors_gradient_is_its_slope(name):
    history = VARIANTS[name][0].history(league(name, 5))
    space = history.space
    prior = history.declaration.prior(space.read({"gamma": 0.97}, complete=False))
    posterior = Posterior(Approximate(Joint(history.design), space), prior)
    v = 0.3 * np.random.default_rng(0).normal(size=len(space))
    gradient = [posterior(v) for _ in range(3)][-1][1]
    np.testing.assert_allclose(gradient, slopes(lambda v: posterior(v)[0], v), 1e-3, 1e-3)


@pytest.mark.slow
def test_draws_follow_the_posterior_found_by_quadrature():
    """Over several seasons with newcomers and a measurement, where the priors matter."""
    import arviz as az

    (model, p), matches = VARIANTS["everything"], league("everything", 4)
    grids = {
        "sigma_newcomer": (np.linspace(0.1, 3.1, 16), stats.halfnorm()),
        "gamma_break": (np.linspace(0.05, 0.95, 10), stats.beta(2, 3)),
    }
    x = np.meshgrid(*(grid for grid, _ in grids.values()), indexing="ij")
    weights = np.exp([
        model.log_likelihood(matches, p | dict(zip(grids, point, strict=True)), draws=16).value
        for point in np.reshape(x, (2, -1)).T
    ]).reshape(x[0].shape)  # fmt: skip
    for values, (_, prior) in zip(x, grids.values(), strict=True):
        weights *= prior.pdf(values)
    fixed = {name: value for name, value in p.items() if name not in grids}
    priors = {"gamma_break": pm.Beta.dist(2, 3)}
    draws = model.sample(matches, fixed=fixed, priors=priors, times=[1]).idata.posterior
    for name, values in zip(grids, x, strict=True):
        for power in 1, 2:
            found = draws[name].to_numpy() ** power
            error = found.mean() - np.average(values**power, weights=weights)
            assert abs(error) < 4 * az.mcse(found)
