import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import dtm_pymc as dtm
from dtm_pymc.kernels import ghk, joint
from dtm_pymc.models.thurstone.engines import Joint
from dtm_pymc.models.thurstone.estimate.likelihood import Approximate, Simulated

STRONG = {"home": 0.3, "sigma": 3.0, "gamma": 0.995}


@pytest.fixture(scope="module")
def strong():
    return dtm.Thurstone().simulate(dtm.round_robin(14), STRONG, seed=1)


def season(year, rounds=40):
    history = dtm.example("bundesliga", time="round")
    return history.select((history.frame["season"] == year) & (history.frame["round"] <= rounds))


def distance_to_maximiser(fit, **options):
    """In standard errors, by a Newton step on central differences of the public likelihood."""
    se = fit.summary(profile=False)["se"].dropna()
    gradient = []
    for name, step in (se / 50).items():
        up, down = (
            fit.model.log_likelihood(
                fit.matches,
                fit.parameters | {name: fit.parameters[name] + move},
                draws=fit.log_likelihood.draws,
                **options,
            ).value
            for move in (step, -step)
        )
        gradient.append((up - down) / (2 * step))
    return np.sqrt(gradient @ fit.covariance().loc[se.index, se.index] @ gradient)


@pytest.mark.parametrize("options", [{}, {"tilt": False}, {"seed": 3}])
@pytest.mark.slow
def test_estimate_maximises_the_simulated_likelihood(bundesliga, options):
    fit = dtm.Thurstone().fit(bundesliga, **options)
    assert distance_to_maximiser(fit, **options) < 0.02
    again = fit.model.log_likelihood(bundesliga, fit.parameters, **options)
    assert again.value == pytest.approx(fit.log_likelihood.value, abs=1e-9)


@pytest.mark.slow
def test_estimate_maximises_it_in_a_strong_league():
    lopsided = dtm.Thurstone().simulate(dtm.round_robin(14), STRONG | {"gamma": 0.99}, seed=2)
    fit = dtm.Thurstone().fit(lopsided)
    assert fit.parameters["sigma"] > 2
    assert "draw" not in fit.parameters
    assert not fit.penalised
    assert distance_to_maximiser(fit) < 0.02


@pytest.mark.parametrize("case", ["season", "plain", "strong"])
@pytest.mark.slow
def test_reported_error_matches_the_spread_over_seeds(case, bundesliga, strong):
    matches, parameters = bundesliga, {"home": 0.27, "draw": 0.48, "sigma": 0.4, "gamma": 0.98}
    if case == "strong":
        matches, parameters = strong, STRONG
    options = {"tilt": False} if case == "plain" else {}
    runs = [
        dtm.Thurstone().log_likelihood(matches, parameters, seed=s, **options) for s in range(40)
    ]
    reported = np.sqrt(np.mean([run.se**2 for run in runs]))
    # The sd of 40 values has a relative standard error of 0.11.
    assert np.std([run.value for run in runs], ddof=1) / reported == pytest.approx(1, abs=0.34)


@pytest.mark.parametrize("name", ["sigma", "gamma"])
def test_profile_intervals_end_where_a_held_fit_loses_1_92(bundesliga, name):
    fit = dtm.Thurstone().fit(bundesliga)
    for end in fit.summary().loc[name, ["lower", "upper"]]:
        loss = fit.maximum - dtm.Thurstone().fit(bundesliga, fixed={name: end}).maximum
        assert loss < 1.92 if end == 1 else loss == pytest.approx(1.92, abs=0.02)
        assert fit.profile(name, [end]).iloc[0] == pytest.approx(-loss, abs=0.01)


def test_gamma_ends_at_exactly_one():
    fit = dtm.Thurstone().fit(dtm.example("bundesliga-1996", time="round"))
    summary = fit.summary()
    assert summary.loc["gamma", "estimate"] == summary.loc["gamma", "upper"] == 1
    assert 0.85 < summary.loc["gamma", "lower"] < 0.97
    assert np.isfinite(summary["se"].drop("gamma")).all()
    assert "no evidence of drift" in " ".join(fit.notes)


@pytest.mark.parametrize(("year", "rounds"), [(1977, 17), (2000, 17), (1989, 40)])
def test_the_ridge(year, rounds):
    matches = season(year, rounds)
    fit = dtm.Thurstone().fit(matches)
    assert fit.parameters["sigma"] < 1
    assert fit.summary().loc["sigma", "upper"] == np.inf
    assert fit.penalised == ("ridge" in " ".join(fit.notes))
    assert fit.penalised or year != 1977
    assert fit.maximum - fit.log_likelihood.value < 3
    far = dtm.Thurstone().fit(matches, fixed={"sigma": 3.0})
    assert fit.maximum > far.maximum - 0.05


@pytest.mark.slow
def test_every_season_and_half_season_gives_a_sensible_fit():
    for year in range(1963, 2009, 3):
        for rounds in 2, 17, 40:
            fit = dtm.Thurstone(draws=True).fit(season(year, rounds))
            summary = fit.summary()
            assert fit.parameters["sigma"] < 2.6, (year, rounds)
            assert "converge" not in " ".join(fit.notes), (year, rounds)
            assert summary["estimate"].between(summary["lower"], summary["upper"]).all()


def test_shuffled_rows_give_the_same_fit(bundesliga):
    shuffled = bundesliga.select(np.random.default_rng(0).permutation(len(bundesliga)))
    assert dtm.Thurstone().fit(shuffled).parameters == dtm.Thurstone().fit(bundesliga).parameters


def table(*rows, **columns):
    frame = pd.DataFrame(rows, columns=["round", "home", "away", "home_score", "away_score"])
    return frame.assign(**columns)


@pytest.mark.parametrize("name", ["static", "constant", "dynamic", "team-home"])
@pytest.mark.parametrize("score", [(1, 0), (1, 1), (0, 2), None])
def test_degenerate_leagues_stay_finite(name, score):
    frame = dtm.round_robin(6).frame[["round", "home", "away"]]
    better = (frame["home"] < frame["away"]).astype(int)  # so the first team wins every match
    home, away = score or (better, 1 - better)
    results = frame.assign(home_score=home, away_score=away)
    matches = dtm.read_matches(results, columns={"home": "home", "away": "away"})
    fit = dtm.model(name, draws=True).fit(matches)
    assert fit.penalised
    assert fit.summary()["estimate"].abs().max() < 6
    assert np.isfinite(fit.ranking().to_numpy()).all()
    p = fit.forecast(frame[["home", "away"]]).filter(like="p_")
    assert (p > 0).all().all()
    np.testing.assert_allclose(p.sum(axis=1), 1)


def test_static_model_names_a_team_that_never_loses(bundesliga):
    frame = bundesliga.frame[["round", "home", "away", "home_score", "away_score"]].copy()
    team = bundesliga.teams[0]
    for side in "home", "away":
        frame.loc[frame[side] == team, f"{side}_score"] = 20
    fit = dtm.model("static").fit(frame)
    assert team in fit.notes[0]
    assert fit.ranking().index[0] == team
    assert fit.ranking()["ability"].sum() == pytest.approx(0, abs=1e-9)
    assert fit.ranking()["ability"].max() < 5


@pytest.mark.parametrize("name", ["static", "dynamic"])
def test_groups_that_never_meet(name):
    rows = [(1, "A", "B", 1, 0), (2, "B", "A", 1, 0), (1, "C", "D", 0, 1), (2, "D", "C", 2, 2)]
    assert any(
        "A, B" in note and "C, D" in note for note in dtm.model(name).fit(table(*rows)).notes
    )


def test_one_match_is_enough():
    fit = dtm.Thurstone().fit(table((1, "A", "B", 1, 0)))
    assert 0.5 < fit.forecast(pd.DataFrame({"home": ["A"], "away": ["B"]}))["p_home"][0] < 1


@pytest.mark.parametrize("tilt", [True, False])
@pytest.mark.parametrize("parameters", [{"home": 40, "draw": 0.4}, {"home": -40, "draw": 1e-6}])
def test_extreme_parameters_keep_value_and_gradient_finite(bundesliga, parameters, tilt):
    history = dtm.Thurstone().history(bundesliga)
    space = history.space
    theta = space.read(parameters | {"sigma": 0.4, "gamma": 0.98}, complete=True)
    simulated = Simulated(Approximate(Joint(history.design), space), 0, 16, tilt)
    value, gradient = simulated(space.working(theta))
    assert np.isfinite([value, *gradient]).all()


def test_bradley_terry_agrees_with_a_direct_fit(bundesliga):
    frame, teams = bundesliga.frame, pd.Index(bundesliga.teams)
    home, away = teams.get_indexer(frame["home"]), teams.get_indexer(frame["away"])
    k = np.sign(frame["home_score"] - frame["away_score"]).to_numpy(int) + 1

    def loss(x):
        cuts, gap = np.array([-np.inf, -x[1], x[1], np.inf]), x[0] + x[2:][home] - x[2:][away]
        chance = 1 / (1 + np.exp(gap - cuts[k + 1])) - 1 / (1 + np.exp(gap - cuts[k]))
        return x[2:].sum() ** 2 - np.log(chance).sum()

    expected = minimize(loss, np.r_[0, 1, np.zeros(18)])
    fit = dtm.model("static", link="logit").fit(bundesliga)
    np.testing.assert_allclose(list(fit.parameters.values()), expected.x, atol=2e-3)
    assert fit.log_likelihood.value == pytest.approx(-expected.fun, abs=1e-4)


def test_new_data_compiles_nothing(bundesliga):
    dtm.Thurstone().fit(bundesliga)
    before = [len(kernel.signatures) for kernel in (joint.propagate, ghk.precise_weights)]
    dtm.Thurstone(team_home=True).fit(dtm.example("icehockey"))
    assert before == [len(kernel.signatures) for kernel in (joint.propagate, ghk.precise_weights)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: dtm.Thurstone(link="logit"), "static"),
        (lambda m: dtm.Thurstone(abilities="moving"), "one of"),
        (lambda m: dtm.Thurstone(outcome=(3, 2)), "rising"),
        (lambda m: dtm.model("static", team_home=True), "constant"),
        (lambda m: dtm.Thurstone(draws=False).fit(m), "no draws"),
        (lambda m: dtm.Thurstone().fit(m, fixed={"gama": 1}), "no parameter 'gama'"),
        (lambda m: dtm.Thurstone().fit(m, fixed={"gamma": 1.1}), "at most 1"),
        (lambda m: dtm.Thurstone().fit(m, draws=1), "draws must"),
        (lambda m: dtm.Thurstone().log_likelihood(m, {"home": 0.1}), "missing for draw"),
        (lambda m: dtm.Thurstone(covariates="rain").fit(m), "'rain' is missing"),
        (lambda m: dtm.Thurstone(covariates="shots").fit(m), "side measurement"),
        (lambda m: dtm.Thurstone(measurements="shots").fit(m), "'home_shots'"),
        (lambda m: dtm.Thurstone().fit(m).smooth(draws=10**7, times=range(34)), "past the limit"),
        (lambda m: dtm.model("team-home").fit(m).smooth("metropolis"), "default smoother"),
    ],
)
def test_bad_input_names_its_cause(bundesliga, call, message):
    with pytest.raises(dtm.InputError, match=message):
        call(bundesliga)


@pytest.mark.slow
def test_a_large_sigma_is_penalised_only_when_the_results_allow_an_ordinary_one(strong):
    lopsided = dtm.Thurstone().simulate(dtm.round_robin(14), STRONG | {"gamma": 0.99}, seed=2)
    vague, clear = (dtm.Thurstone().fit(matches) for matches in (strong, lopsided))
    assert vague.summary().loc["sigma", "upper"] == clear.summary().loc["sigma", "upper"] == np.inf
    assert vague.penalised
    assert not clear.penalised


@pytest.mark.parametrize(("year", "rounds"), [(2003, 3), (2000, 17), (1994, 2), (1966, 4)])
def test_thin_results_give_modest_answers_that_tell_the_teams_apart(year, rounds):
    fit = dtm.Thurstone().fit(season(year, rounds))
    ranking = fit.ranking()
    assert ranking["qse"].min() > 0.05
    assert ranking["rank"].nunique() > 9
    assert fit.forecast(fit.matches.frame[["home", "away"]])["p_home"].max() < 0.85


def test_a_refit_does_not_depend_on_the_earlier_fit(bundesliga, strong):
    refitted = dtm.Thurstone().fit(strong).refit(bundesliga)
    assert refitted.parameters == dtm.Thurstone().fit(bundesliga).parameters


@pytest.mark.parametrize(
    ("model", "years", "options"),
    [
        (dtm.Thurstone(outcome="margin", newcomers=True, time_scales=2), (1989, 1990), {}),
        (dtm.Thurstone(), (1963, 1963), {"method": "factorised"}),
        (dtm.Thurstone(), (1979, 1979), {"method": "factorised"}),
        (dtm.Thurstone(), (1979, 1979), {"tilt": False, "draws": 50}),
        (dtm.Thurstone(), (1979, 1979), {}),
    ],
)
@pytest.mark.slow
def test_abilities_belong_to_the_estimates_wherever_the_search_went(model, years, options):
    history = dtm.example("bundesliga")
    matches = history.select(history.frame["season"].between(*years))
    fit = model.fit(matches, **options)
    held = model.fit(matches, fixed=fit.parameters, **options)
    pd.testing.assert_frame_equal(
        *(one.ranking(plug_in=True)[["ability", "qse"]].sort_index() for one in (fit, held)),
        atol=1e-4,
    )


@pytest.mark.parametrize(("file", "count"), [("E0/2008", 380), ("I1/2014", 266)])
@pytest.mark.slow
def test_a_bias_does_not_take_the_place_of_the_noise(real_data, file, count):
    matches = dtm.read_matches(real_data / f"football-data/{file}.csv").played.select(range(count))
    shots = "shots", "shots_on_target"
    biased, plain = (
        dtm.Thurstone(
            outcome="margin", measurements=shots, measurement_bias=bias, match_effect=True
        ).fit(matches)
        for bias in ("shared", False)
    )
    assert biased.maximum > plain.maximum - 0.01
    name = "shots_on_target_noise"
    assert biased.parameters[name] == pytest.approx(plain.parameters[name], rel=0.1)


@pytest.mark.slow
def test_simulated_static_matches_allow_for_unrated_teams():
    history = dtm.example("bundesliga")
    matches = history.select(history.frame["season"].between(2004, 2005)).until("2005-07-01")
    fit, draws = dtm.model("static").fit(matches), 20_000
    p = fit.forecast()["p_home"].to_numpy()
    wins = (np.asarray(fit.simulate(matches.fixtures, draws=draws)) > 0).mean(axis=0)
    assert np.abs((wins - p) / np.sqrt(p * (1 - p) / draws)).max() < 4.5
