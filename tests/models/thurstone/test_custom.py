"""Models of one's own: equal to the built-in ones that they spell out, and with every method."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from variants import VARIANTS, league

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES

slow = pytest.mark.slow


def process(m, **options):
    sigma, gamma = pm.HalfNormal("sigma", 1), pm.Beta("gamma", 19, 1)
    return m.process("ability", sigma=sigma, gamma=gamma, **options)


def lead(m, **options):
    edge, ability = m.at_home * pm.Normal("home", 0, 1), process(m, **options)
    return edge + ability.home - ability.away


def margin():
    return pm.Gamma("draw_margin", 2, 2)


def paper(m):
    m.observe(lead(m), draw=margin())


def with_margins(m):
    m.observe(lead(m), draw=margin(), widths=[pm.Gamma(f"width_{i}", 2, 2) for i in (1, 2)])


def with_a_difference(m):
    m.observe(lead(m), value="difference", noise=pm.Gamma("noise", 2, 0.2))


def with_a_context(m):
    sigma, gamma = pm.HalfNormal("sigma_surface", 1), pm.Beta("gamma_surface", 19, 1)
    own = m.process("own", sigma=sigma, gamma=gamma, context="surface")
    m.observe(lead(m) + own.home - own.away, draw=margin())


def with_a_scale(m):
    noise = pt.where(m["best_of"] == 5, pm.Gamma("noise_5", 2, 2), 1.0)
    m.observe(lead(m), draw=margin(), noise=noise)


def with_covariates(m):
    form = m[dtm.Lagged("scored", 3)] * pm.Normal("scored_last_3")
    known = m.effect("known", pm.Normal("rest") * m["rest"] + form)
    m.observe(lead(m) + known.home - known.away, draw=margin())


def with_line_ups(m):
    newcomer = pm.Normal("newcomer"), pm.HalfNormal("sigma_newcomer")
    m.observe(lead(m, newcomer=newcomer), draw=margin())


def with_measurements(m):
    ability = process(m)
    bias = m.process("bias", sigma=pm.HalfNormal("sigma_shots"), gamma=pm.Beta("gamma_shots", 9, 1))
    gap = ability.home - ability.away
    m.observe(m.at_home * pm.Normal("home") + gap, draw=margin())
    for name, share in ("shots", 1.0), ("xg", pm.Normal("xg_bias")):
        z = m.at_home * pm.Normal(f"{name}_home") + pm.Normal(f"{name}_loading") * gap
        z += share * (bias.home - bias.away)
        m.observe(z, value=name, noise=pm.Gamma(f"{name}_noise", 2, 1))


def with_goals(m):
    z = lead(m, newcomer=(pm.Normal("newcomer"), pm.HalfNormal("sigma_newcomer"))) / 2**0.5
    sd, gamma = pm.HalfNormal("sigma_pace"), pm.Beta("gamma_pace", 19, 1)
    pace = m.process("pace", sigma=sd, gamma=gamma, newcomer=(0.0, sd))
    sd, gamma = pm.HalfNormal("sigma_scoring"), pm.Beta("gamma_scoring", 19, 1)
    tempo = pm.Normal("scoring") + m.process("league", sigma=sd, gamma=gamma, scope="league")
    tempo += pace.home + pace.away
    tempo += m.process("luck", sigma=pm.HalfNormal("sigma_match"), scope="match")
    m.observe_goals(
        tempo + z, tempo - z, widths=[pm.Gamma(f"width_{i}", 2, 2) for i in range(1, 5)]
    )


SPELLED_OUT = {
    "dynamic": paper, "margin": with_margins, "difference": with_a_difference,
    "context": with_a_context, "scale": with_a_scale, "covariates": with_covariates,
    "line-ups": with_line_ups, "shared-bias": with_measurements, "goals": with_goals,
}  # fmt: skip


@pytest.fixture(scope="module")
def fit(bundesliga):
    return dtm.custom(paper).fit(bundesliga.until(30))


@slow
def test_the_papers_model_is_the_built_in_one(fit):
    built_in, order = dtm.Thurstone().fit(fit.matches), ["home", "draw_margin", "sigma", "gamma"]
    np.testing.assert_allclose(fit.summary().loc[order], built_in.summary(), atol=0.001)
    pd.testing.assert_frame_equal(fit.forecast(), built_in.forecast(), atol=0.001)
    pd.testing.assert_frame_equal(fit.ranking(), built_in.ranking(), atol=0.001)
    pd.testing.assert_frame_equal(fit.home_effects(), built_in.home_effects(), atol=0.001)


@slow
@pytest.mark.parametrize("method", ["ghk", "factorised"])
@pytest.mark.parametrize("name", SPELLED_OUT)
def test_each_part_can_be_spelled_out(name, method):
    (model, p), matches = VARIANTS[name], league(name, 5)
    early, later = (
        matches.select(x) for x in (matches.frame["time"] <= 27, matches.frame["time"] > 27)
    )
    named = {key.replace("draw", "draw_margin"): x for key, x in p.items()}
    own = dtm.custom(SPELLED_OUT[name]).fit(early, fixed=named, method=method)
    built_in = model.fit(early, fixed=p, method=method)
    assert own.log_likelihood.value == pytest.approx(built_in.log_likelihood.value, abs=0.01)
    pd.testing.assert_frame_equal(own.walk(later), built_in.walk(later), atol=1e-4)
    one, other = (x.ranking().drop(columns="rank") for x in (own, built_in))
    pd.testing.assert_frame_equal(one - one.mean(), other - other.mean(), atol=1e-4)


@slow
def test_vectors_and_functions_of_parameters():
    """The same model as a category covariate, written with a vector on the log scale."""

    def by_surface(m):
        surface = m.category("surface")
        home = pm.Normal("home", 0, 1, dims="surface")
        pm.Deterministic("extra", home[1] - home[0])
        sigma = pm.Deterministic("sigma", pt.exp(pm.Normal("log_sigma", -1, 1)))
        ability = m.process("ability", sigma=sigma, gamma=0.97)
        m.observe(m.at_home * home[surface] + ability.home - ability.away, draw=margin())

    frame = league("dynamic").frame.drop(columns="time")
    frame = frame.assign(extra=1.0 * ((frame["surface"] == "grass") & ~frame["neutral"]))
    fit = dtm.custom(by_surface).fit(frame)
    expected = dtm.model("dynamic", covariates="extra").fit(frame, fixed={"gamma": 0.97})
    np.testing.assert_allclose(
        fit.summary().loc[["home[clay]", "extra", "sigma"], ["estimate", "se"]],
        expected.summary().loc[["home", "extra", "sigma"], ["estimate", "se"]],
        atol=0.001,
    )
    fixtures = frame[["home", "away", "surface", "extra", "neutral"]].tail(1)
    pd.testing.assert_frame_equal(fit.forecast(fixtures), expected.forecast(fixtures), atol=0.001)
    draws = dtm.custom(by_surface).sample(frame, draws=20, times=[1]).idata.posterior
    assert draws["home"].coords["surface"].to_numpy().tolist() == ["clay", "grass"]
    np.testing.assert_allclose(draws["sigma"], np.exp(draws["log_sigma"]))


@slow
def test_a_mean_that_moves_counts_in_the_ranking():
    def reverting(m):
        m.observe(lead(m, mean=pm.Normal("pull") * m.by_team(wealth, fill=0.0)), draw=margin())

    matches, p = league("dynamic", 5), {"home": 0.3, "draw_margin": 0.4, "sigma": 0.5, "gamma": 0.9}
    wealth = {team: float(i % 3) for i, team in enumerate(matches.teams)}
    frame = matches.frame.drop(columns="time")
    frame = frame.assign(**{f"{side}_wealth": frame[side].map(wealth) for side in ("home", "away")})
    own = dtm.custom(reverting).fit(frame, fixed=p | {"pull": 0.7})
    p["draw"] = p.pop("draw_margin")
    built_in = dtm.model("dynamic", covariates="wealth").fit(frame, fixed=p | {"wealth": 0.7})
    assert own.log_likelihood.value == pytest.approx(built_in.log_likelihood.value, abs=1e-4)
    assert np.ptp(own.ranking()["ability"] - built_in.ranking()["ability"]) < 1e-4


@slow
def test_every_method_of_a_fit(fit, bundesliga, tmp_path):
    built_in = dtm.Thurstone().fit(fit.matches)
    later = bundesliga.select(bundesliga.frame["round"] > 30)
    for ask in (
        lambda x: x.update(later).ranking(),
        lambda x: x.walk(later)[PROBABILITIES],
        lambda x: x.abilities()["mean"],
        lambda x: x.stronger(),
        lambda x: x.profile("sigma", [0.3, 0.5]),
        lambda x: x.smooth(draws=20, times=[30]).posterior["ability"],
        lambda x: x.replicate(1).frame["home_score"].mean(),
    ):
        np.testing.assert_allclose(ask(fit), ask(built_in), atol=0.01)
    title = (dtm.simulate_season(x, draws=2000).table["p_first"] for x in (fit, built_in))
    assert (next(title) - next(title)).abs().max() < 0.05
    assert dtm.diagnose(fit.model.sample(fit.matches, draws=500, times=[30])).passed

    fit.save(tmp_path / "fit.nc")
    loaded = dtm.load(tmp_path / "fit.nc", model=fit.model)
    pd.testing.assert_frame_equal(loaded.forecast(), fit.forecast())
    with pytest.raises(dtm.InputError, match="model="):
        dtm.load(tmp_path / "fit.nc")
    dtm.report(fit, tmp_path / "report.html")
    assert "draw_margin" in (tmp_path / "report.html").read_text()


@slow
def test_the_studies_take_it(bundesliga):
    def still(m):
        ability = m.process("ability", sigma=pm.HalfNormal("sigma"))
        m.observe(m.at_home * pm.Normal("home") + ability.home - ability.away, draw=margin())

    scores = dtm.backtest([dtm.custom(paper), "dynamic"], bundesliga, start=33, jobs=1).scores
    assert np.ptp(scores["rps"]) < 1e-4
    own, built_in = (
        dtm.bootstrap_test(null, other, bundesliga, replicates=3, jobs=1).statistic
        for null, other in [(dtm.custom(still), dtm.custom(paper)), ("constant", "dynamic")]
    )
    assert own == pytest.approx(built_in, abs=0.01)


def _unused(m):
    pm.Normal("spare")
    paper(m)


def _random_effect(m):
    effect = pm.Normal("effect", 0, pm.HalfNormal("spread"), shape=2)
    m.observe(lead(m) + effect[m.category("surface")], draw=margin())


def _twice(m):
    m.process("ability", sigma=1.0)
    paper(m)


def _simple(m, **options):
    ability = m.process("ability", **{"sigma": 0.5} | options)
    m.observe(ability.home - ability.away, draw=margin())


MISTAKES = {
    "observes nothing": lambda m: lead(m),
    "only be added": lambda m: m.observe(pt.exp(lead(m)), draw=margin()),
    "multiplied or": lambda m: m.observe((z := lead(m)) * z, draw=margin()),
    "subtracted": lambda m: m.observe(np.tanh(lead(m)), draw=margin()),
    "ability.home or": lambda m: m.observe(process(m), draw=margin()),
    "no draw margin": lambda m: m.observe(lead(m)),
    "must be positive": lambda m: m.observe(lead(m), draw=pm.Normal("draw_margin", -1)),
    "spare is declared": _unused,
    "random effect": _random_effect,
    "two processes": _twice,
    "is discrete": lambda m: m.observe(lead(m) + pm.Poisson("n", 1), draw=margin()),
    "proper prior": lambda m: m.observe(lead(m) + pm.Flat("x"), draw=margin()),
    "observed variable": lambda m: (paper(m), pm.Normal("y", observed=1.0)),
    "'rain' is missing": lambda m: m.observe(lead(m) + m["rain"], draw=margin()),
    "fill=": lambda m: m.observe(lead(m) + (m["kind"] == "derby"), draw=margin()),
    "match is over": lambda m: m.observe(lead(m) + m["home_score"], draw=margin()),
    "one for each match": lambda m: m.observe(lead(m) + np.ones(3), draw=margin()),
    "its shape": lambda m: m.observe(lead(m) + pm.Normal("b") * m["rest"], draw=margin()),
    "first call": lambda m: m.observe(lead(m), value="shots"),
    "correlation": lambda m: _simple(m, gamma=pm.Normal("gamma")),
    "from 0 to 1": lambda m: _simple(m, gamma=1.5),
    "sigma of 'ability'": lambda m: _simple(m, sigma="wide"),
    "no column 'referee'": lambda m: _simple(m, context="referee"),
    "no value for": lambda m: _simple(m, mean=m.by_team({"T00": 1.0})),
    "shots": lambda m: (m.observe(z := lead(m), draw=margin()), m.observe(z, value="shots")),
    "noise": lambda m: m.observe(lead(m), draw=margin(), noise=0.0),
    "needs a proper": lambda m: _simple(m, sigma=pm.HalfFlat("sigma")),
    "has sides": lambda m: m.observe(m.process("x", sigma=1.0, scope="league").home, draw=margin()),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named_in_the_users_terms(message):
    with pytest.raises(dtm.InputError, match=message):
        dtm.custom(MISTAKES[message]).fit(league("dynamic", 5))


@slow
@pytest.mark.parametrize("where", ["predictor", "sigma", "weight"])
def test_a_declaration_may_not_change_the_past_when_fixtures_are_added(where):
    def relative(m):
        share = (1 + m.time) / (1 + m.time.max())
        ability = m.process("ability", sigma=share if where == "sigma" else 0.5, gamma=0.9)
        z = (ability.home - ability.away) * (share if where == "weight" else 1.0)
        m.observe(z + (share if where == "predictor" else 0.0), draw=margin())

    matches = league("dynamic", 5)
    early = matches.frame["time"] <= 20
    fit = dtm.custom(relative).fit(matches.select(early))
    with pytest.raises(dtm.InputError, match="fixtures are added"):
        fit.forecast(matches.select(~early), newcomers=True)
