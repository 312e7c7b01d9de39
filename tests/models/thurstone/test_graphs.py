"""The PyMC models of every variant, against the dense twins and the fast path."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.graph.replace import graph_replace
from scipy.stats import norm
from twin import Twin
from variants import VARIANTS, league

import dtm_pymc as dtm
from dtm_pymc.models.thurstone.engines import Joint
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate

pytestmark = pytest.mark.slow
MODE = pytensor.compile.Mode(linker="py", optimizer=None)


def expected_values(graph, twin):
    """The means of the observed variables as one tensor, and the twin's row for each entry."""
    rows, exact = np.arange(len(twin.mean)).reshape(twin.n, -1), twin.lower == twin.upper
    channels = np.array([{"home": "result", "away": "result"}.get(x, x) for x in twin.channels])
    means, places = [], []
    for rv in graph.observed_RVs:
        is_ordered = rv.dtype.startswith("int")
        own = rows[:, channels == rv.name.removesuffix("_sign")].ravel()
        own = own[twin.seen[own] & (exact[own] != is_ordered)]
        mean = rv.owner.op.dist_params(rv.owner)[0].ravel()
        means.append(mean * twin.noise[own] if is_ordered else mean)
        places.append(own)
    return graph.replace_rvs_by_values([pt.concatenate(means)])[0], np.concatenate(places)


@pytest.mark.parametrize("name", VARIANTS)
def test_the_latent_density_is_the_twins(name):
    """Standard normal innovations give the signals the twin's moments, and the rows its noise."""
    (model, p), matches = VARIANTS[name], league(name, 5)
    graph, twin = model.to_pymc(matches, fixed=p), Twin(model, p, matches.played.frame)
    (mean, rows), weights = expected_values(graph, twin), pt.dvector()
    assert sorted(rows) == np.flatnonzero(twin.seen).tolist()
    inputs, rng = graph.value_vars, np.random.default_rng(0)
    slopes = pt.concatenate([x.ravel() for x in pytensor.grad(mean @ weights, inputs)])
    linear = pytensor.function([weights, *inputs], [mean, slopes], mode=MODE, accept_inplace=True)
    shapes = [[len(graph.coords[d]) for d in graph.named_vars_to_dims[rv.name]]
              for rv in graph.free_RVs]  # fmt: skip

    probes = rng.normal(size=(6, len(rows)))
    centres, loadings = map(np.array, zip(*(linear(w, *map(np.zeros, shapes)) for w in probes),
                                          strict=True))  # fmt: skip
    np.testing.assert_allclose(centres[0], twin.mean[rows], atol=1e-9)
    expected = probes @ twin.signal[np.ix_(rows, rows)] @ probes.T
    np.testing.assert_allclose(loadings @ loadings.T, expected, atol=1e-7)

    point = [0.5 * rng.normal(size=shape) for shape in shapes]
    z, (lower, upper) = norm(linear(probes[0], *point)[0], twin.noise[rows]), twin.bounds(rows)
    mass = np.maximum(z.cdf(upper) - z.cdf(lower), z.sf(lower) - z.sf(upper))
    expected = np.log(np.where(lower == upper, z.pdf(lower), mass)).sum()
    expected += sum(norm.logpdf(x).sum() for x in point)
    density = pytensor.function(inputs, graph.logp(), mode=MODE, accept_inplace=True)
    assert density(*point) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", VARIANTS)
def test_the_marginal_graph_has_the_fast_paths_value_and_gradient(name):
    (model, p), matches = VARIANTS[name], league(name, 5)
    graph, history = model.to_pymc(matches, marginal=True, draws=64), model.history(matches)
    space, result = history.space, graph["result"]
    theta, symbol = space.read(p, complete=True), pt.dvector()
    density = graph_replace(
        pm.logp(result, graph.rvs_to_values[result], warn_rvs=False),
        {graph[label]: symbol[v.positions] for label, v in space.variables.items()},
    ).sum()
    outputs = [density, pytensor.grad(density, symbol)]
    value, gradient = pytensor.function([symbol], outputs, mode=MODE, accept_inplace=True)(theta)
    fast = model.log_likelihood(matches, p, draws=64)
    assert value == pytest.approx(fast.value, abs=1e-6)
    u = space.working(theta)
    likelihood = Approximate(Joint(history.design), space)
    likelihood.sites = likelihood.solve(likelihood.problem(u), 1e-8).sites
    np.testing.assert_allclose(gradient * space.slope(u, theta), likelihood(u)[1], atol=0.01)


@pytest.mark.parametrize("name", ["dynamic", "line-ups", "goals"])
def test_the_latent_model_has_a_gradient(name):
    graph = VARIANTS[name][0].to_pymc(league(name, 5))
    assert np.isfinite(graph.compile_dlogp(mode="FAST_COMPILE")(graph.initial_point())).all()


@pytest.mark.parametrize("link", ["probit", "logit"])
def test_the_static_model_has_the_fitted_likelihood(bundesliga, link):
    model = dtm.model("static", link=link)
    fit, graph = model.fit(bundesliga), model.to_pymc(bundesliga)
    home, draw, *abilities = fit.parameters.values()
    point = {graph["home"]: home, graph["draw_margin"]: draw, graph["fixed_ability"]: abilities}
    density = pm.logp(graph["result"], graph.rvs_to_values[graph["result"]]).sum()
    assert density.eval(point, mode="FAST_COMPILE") == pytest.approx(fit.log_likelihood.value)
