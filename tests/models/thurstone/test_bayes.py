import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy.special import logsumexp
from scipy.stats import kstest

import dtm_pymc as dtm
from dtm_pymc.models.thurstone.declaration.parameters import Parameter, Space

NAMES = ["home", "draw_margin", "sigma", "gamma"]
TRUTH = {"home": 0.3, "draw": 0.4, "sigma": 0.7, "gamma": 0.9}


@pytest.fixture(scope="module")
def league():
    return dtm.Thurstone().simulate(dtm.round_robin(6), TRUTH, seed=4)


@pytest.fixture(scope="module")
def posterior(league):
    return dtm.Thurstone().sample(league, draws=2000)


def assert_same_moments(one, other, names, limit=4.5):
    """Means and second moments agree within Monte Carlo standard errors."""
    for power in 1, 2:
        a, b = (tree.posterior.to_dataset()[names] ** power for tree in (one, other))
        gap = a.mean(("chain", "draw")) - b.mean(("chain", "draw"))
        z = np.abs(gap) / np.sqrt(az.mcse(a) ** 2 + az.mcse(b) ** 2)
        assert max(float(z[name].max()) for name in names) < limit


@pytest.mark.parametrize("sampler", ["pymc", "nutpie"])
@pytest.mark.parametrize("marginal", [False, True])
def test_sample_agrees_with_nuts(league, posterior, marginal, sampler):
    # A short chain misjudges the Monte Carlo error of some squared ability among the sixty.
    draws = 1500 if marginal else 4000
    with dtm.Thurstone().to_pymc(league, marginal=marginal):
        idata = pm.sample(
            draws, tune=400, chains=2, cores=1, nuts_sampler=sampler, random_seed=0, quiet=True
        )
    assert_same_moments(posterior.idata, idata, NAMES if marginal else [*NAMES, "ability"])


def test_both_forms_have_the_same_prior_predictive(league):
    fixed, rates = {"home": 0.5, "draw": 0.3, "sigma": 1.0}, []
    for marginal in False, True:
        with dtm.Thurstone().to_pymc(league, marginal=marginal, fixed=fixed):
            results = pm.sample_prior_predictive(1000, random_seed=0).prior_predictive["result"]
        rates.append([(results == k).mean() for k in range(3)])
    np.testing.assert_allclose(rates, [[0.3221, 0.1320, 0.5460]] * 2, atol=0.015)


def test_default_priors_are_those_given_to_pymc():
    kinds = "real", "positive", "sd", "correlation"
    space = Space([Parameter(kind, kind, 0.0, 3.0) for kind in kinds])
    u = np.array([-0.4, 0.3, 1.2, 0.8])
    for parameter, value, density in zip(
        space.parameters, space.natural(u), space.log_prior(u), strict=True
    ):
        family, arguments = parameter.prior
        expected = pm.logp(getattr(pm, family).dist(**arguments), value).eval(mode="FAST_COMPILE")
        assert density == pytest.approx(expected)


def test_the_time_unit_does_not_matter(league, posterior):
    frame = league.frame[["round", "home", "away", "home_score", "away_score"]]
    slow = (
        dtm.Thurstone().sample(frame.assign(round=7 * frame["round"]), draws=2000).idata.posterior
    )
    np.testing.assert_allclose(slow["gamma"] ** 7, posterior.idata.posterior["gamma"], atol=1e-3)


def test_own_priors_give_the_posterior_that_nuts_finds(league):
    priors = {"sigma": pm.Uniform.dist(0.2, 0.8), "home": pm.Normal.dist(0.5, 0.2)}
    own = dtm.Thurstone().sample(league, priors=priors).idata
    assert 0.2 < own.posterior["sigma"].min() < own.posterior["sigma"].max() < 0.8
    with dtm.Thurstone().to_pymc(league, priors=priors):
        idata = pm.sample(chains=2, cores=1, nuts_sampler="nutpie", random_seed=0, quiet=True)
    assert_same_moments(own, idata, NAMES)
    with pytest.raises(dtm.InputError, match="sigma must be"):
        dtm.Thurstone().sample(league, priors={"sigma": pm.Normal.dist()})


def test_loo_agrees_with_leaving_matches_out(league, posterior):
    loo, played = az.loo(posterior.idata, pointwise=True).elpd_i.to_numpy(), league.played
    model = dtm.Thurstone(draws=True)
    for k in range(3, len(played) - 3, 5):
        rest = played.select(np.arange(len(played)) != k)
        draws = (
            model.sample(rest, draws=2000).idata.posterior.to_dataset().stack(s=("chain", "draw"))
        )
        match = played.frame.iloc[k]
        ability = draws["ability"].sel(time=match["round"])
        gap = (
            draws["home"] + ability.sel(team=match["home"]) - ability.sel(team=match["away"])
        ).values
        cuts = np.outer(draws["draw_margin"], [-1, 1])
        value = np.full(len(gap), ["away", "draw", "home"].index(match["outcome"]))
        terms = pm.logp(dtm.Outcome.dist(gap, cuts), value).eval(mode="FAST_COMPILE")
        p = np.exp(terms)
        se = az.mcse(p.reshape(2, -1)) / p.mean()
        assert abs(loo[k] - (logsumexp(terms) - np.log(len(terms)))) < 4 * np.hypot(se, se)


def test_arviz_works_unaided(posterior, league):
    idata = posterior.idata
    assert len(az.summary(idata)) == 4 + 6 * 10
    assert len(az.psense_summary(idata, var_names=NAMES)) == 4
    other = dtm.model("static").sample(league, draws=500).idata
    assert len(az.compare({"dynamic": idata, "static": other})) == 2
    az.plot_trace_dist(idata, var_names=NAMES, backend="plotly")
    assert idata.posterior_predictive["result"].dims == ("chain", "draw", "match")
    assert az.rhat(idata)["ability"].max() < 1.01


def test_simulation_based_calibration():
    from calibration import ranks

    table = ranks(leagues=60, teams=6, draws=200)
    assert min(kstest(table[name], "uniform").pvalue for name in table) > 0.01 / table.shape[1]


@pytest.mark.parametrize("gamma", [1.0, 0.9999, 0.97])
@pytest.mark.parametrize("time", ["round", "date"])
def test_the_two_smoothers_agree_at_and_near_one(gamma, time):
    matches = dtm.example("bundesliga-1996", time=time)
    fit = dtm.Thurstone().fit(
        matches.select(matches.frame["round"] <= 8), fixed={"gamma": gamma, "sigma": 0.4}
    )
    chain = fit.smooth("metropolis", draws=2000)
    assert 0.3 < chain.sample_stats["accept"].mean() <= 1
    assert_same_moments(chain, fit.smooth(), ["ability"])


def test_weights_are_corrected_for_in_a_strong_league():
    truth = {"home": 0.0, "sigma": 5.0, "gamma": 1.0}
    league = dtm.Thurstone().simulate(dtm.round_robin(5), truth, seed=1)
    fit = dtm.Thurstone().fit(league, fixed=truth)
    chain = fit.smooth("metropolis", draws=6000, thin=100, times=[1])
    assert_same_moments(chain, fit.smooth(draws=6000, times=[1]), ["ability"], limit=3.5)


def test_spawned_workers_give_the_same_draws(league):
    model = dtm.Thurstone()
    fit, options = model.fit(league, fixed=TRUTH), {"draws": 20, "seed": 5}
    for run in (
        lambda **k: fit.smooth(**k),
        lambda **k: fit.smooth("metropolis", **k),
        lambda **k: model.sample(league, **k).idata,
    ):
        alone = run(**options).posterior["ability"]
        assert alone.equals(run(**options, cores=2, mp_ctx="spawn").posterior["ability"])
        assert not (alone[0] == alone[1]).all()
