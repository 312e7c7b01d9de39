import pickle

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.special import logsumexp
from scipy.stats import beta, kstest

import dtm_pymc as dtm
from dtm_pymc.models.thurstone.bayes import sampling

pytestmark = pytest.mark.slow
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


@pytest.mark.parametrize(("marginal", "sampler"), [(False, "nutpie"), (True, "pymc")])
def test_sample_agrees_with_nuts(league, posterior, marginal, sampler):
    # A short chain misjudges the Monte Carlo error of some squared ability among the sixty.
    draws = 1500 if marginal else 4000
    with dtm.Thurstone().to_pymc(league, marginal=marginal):
        idata = pm.sample(
            draws, tune=400, chains=2, cores=1, nuts_sampler=sampler, random_seed=0, quiet=True
        )
    assert_same_moments(posterior.idata, idata, NAMES if marginal else [*NAMES, "ability"])

    # Anyone's draws become a posterior that has abilities, ranks and forecasts.
    theirs = dtm.Thurstone().posterior(league, idata.sel(draw=slice(None, None, 4)))
    assert_same_moments(posterior.idata, theirs.idata, ["ability"])
    fixtures = league.frame[["home", "away"]]  # whose gaps have a Monte Carlo error of 0.01
    pd.testing.assert_frame_equal(
        theirs.forecast(fixtures), posterior.forecast(fixtures), atol=0.045
    )


@pytest.mark.parametrize("noise", [0.002, 10])
def test_steered_moves_and_either_weight_keep_the_posterior(league, monkeypatch, noise):
    """A small noise calls for GHK with several draws, and a large one allows a single path.

    A single path's weight has heavy tails where sigma is large. A chain forced to use it there
    sticks and misjudges its Monte Carlo error, so the prior keeps sigma small.
    """
    options = {"priors": {"sigma": pm.Uniform.dist(0.1, 0.5)}, "draws": 1500}
    monkeypatch.setattr(sampling, "NOISE", 0.02)
    plain = dtm.Thurstone().sample(league, **options).idata
    monkeypatch.setattr(sampling, "EFFORTS", [(1, 2)] * 2)
    monkeypatch.setattr(sampling, "NOISE", noise)
    steered = dtm.Thurstone().sample(league, seed=3, **options).idata
    assert az.ess(steered)["ability"].min() > 1000
    assert_same_moments(steered, plain, [*NAMES, "ability"])


def test_paths_that_lean_away_from_the_last_keep_the_posterior(league, monkeypatch):
    monkeypatch.setattr("dtm_pymc.models.thurstone.bayes.draws.RECOIL", 0.7)
    runs = []
    for noise in 10, 0.001:
        monkeypatch.setattr(sampling, "NOISE", noise)
        runs.append(dtm.Thurstone().sample(league, fixed={"sigma": 0.3, "gamma": 0.9}).idata)
    assert_same_moments(*runs, ["home", "draw_margin", "ability"])
    assert az.ess(runs[0])["ability"].median() > 2 * az.ess(runs[1])["ability"].median()


def test_what_waits_to_be_read_is_the_same_however_it_is_read(league):
    one, other = (dtm.Thurstone().sample(league, draws=20).idata for _ in range(2))
    part = one["posterior_predictive/outcome"].isel(draw=[3, 1], match=slice(2, 9)).load()
    pickled = pickle.dumps(other.copy(deep=True))
    assert b"Thurstone" not in pickled
    assert pickle.loads(pickled).identical(one)
    assert part.equals(other["posterior_predictive/outcome"][:, [3, 1], 2:9])
    one["log_likelihood/result"][0, 0, 0] = 1.0
    assert one["log_likelihood/result"][0, 0, 0] == 1


def reverting(m):
    pull = pm.Normal("pull", 0.5, 0.3) * m.by_team({"Team 1": 1.0, "Team 2": -1.0}, fill=0.0)
    ability = m.process("ability", sigma=0.6, gamma=0.9, mean=pull)
    m.observe(0.3 * m.at_home + ability.home - ability.away, draw=0.4)


def test_the_papers_step_runs_on_the_model_that_nuts_takes(league):
    model = dtm.custom(reverting)
    with model.to_pymc(league) as graph:
        assert np.isfinite(graph.compile_dlogp(mode="FAST_COMPILE")(graph.initial_point())).all()
        steps = [
            dtm.AbilityMetropolis(graph["ability"], path_moves=True),
            pm.Slice([graph["pull"]]),
        ]
        idata = pm.sample(2000, step=steps, chains=2, cores=1, random_seed=0, quiet=True)
    own = model.sample(league)
    assert_same_moments(own.idata, idata, ["pull", "ability"])
    pd.testing.assert_frame_equal(
        *(
            x.ranking().sort_index().drop(columns="rank")
            for x in (own, model.posterior(league, idata.sel(draw=slice(None, None, 4))))
        ),
        atol=0.03,
    )


def test_an_update_is_the_posterior_of_all_the_results(league, tmp_path):
    options = {"priors": {"sigma": pm.Gamma.dist(4, 4)}, "fixed": {"gamma": 0.9}, "draws": 50}
    early = dtm.Thurstone().sample(league.until(4), **options)
    early.save(tmp_path / "early.nc")
    whole = dtm.Thurstone().sample(league, **options)
    for posterior in early, dtm.load(tmp_path / "early.nc"):
        updated = posterior.update(league.select(league.frame["round"] > 4))
        pd.testing.assert_frame_equal(updated.summary(), whole.summary())


def test_the_priors_do_not_depend_on_how_much_has_been_played(league):
    for matches in league.until(2), league:
        idata = dtm.Thurstone().sample(matches, draws=20).idata
        density = beta(19, 1).logpdf(idata.posterior["gamma"])
        np.testing.assert_allclose(idata.log_prior["gamma"], density, atol=1e-3)
        assert kstest(idata.prior["gamma"].to_numpy().ravel(), beta(19, 1).cdf).pvalue > 0.001


def test_compare_ranks_every_outcome_by_its_wins_draws_and_losses(bundesliga):
    """The chances of classes or scores would be lower by a nat or two a match."""
    models = {x: dtm.Thurstone(outcome=x) for x in ("result", "margin", "goals")}
    draws = {x: model.sample(bundesliga.until(10), draws=150).idata for x, model in models.items()}
    per_match = az.compare(draws)["elpd"] / 90
    assert per_match.between(-1.15, -0.85).all()
    assert np.ptp(per_match) < 0.05


def test_both_forms_have_the_same_prior_predictive(league):
    fixed, rates = {"home": 0.5, "draw": 0.3, "sigma": 1.0}, []
    for marginal in False, True:
        with dtm.Thurstone().to_pymc(league, marginal=marginal, fixed=fixed):
            results = pm.sample_prior_predictive(1000, random_seed=0).prior_predictive["result"]
        rates.append([(results == k).mean() for k in range(3)])
    np.testing.assert_allclose(rates, [[0.3221, 0.1320, 0.5460]] * 2, atol=0.015)


def test_the_time_unit_does_not_matter(league, posterior):
    frame = league.frame[["round", "home", "away", "home_score", "away_score"]]
    slow = dtm.Thurstone().sample(frame.assign(round=7 * frame["round"]), draws=2000).idata
    slow["posterior/gamma"] = slow["posterior/gamma"] ** 7
    assert_same_moments(slow, posterior.idata, NAMES, limit=3.5)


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
    for k in range(3, len(played) - 3, 8):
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


@pytest.mark.parametrize(("seasons", "teams"), [(1, 6), (3, 4)])
def test_simulation_based_calibration(seasons, teams):
    from calibration import ranks

    table = ranks(leagues=50, teams=teams, draws=90, seasons=seasons)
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
