from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES

QUICK = dtm.MarkovField(restarts=2, iterations=25, transition_prior=100, goal_prior=16)
EXTENDED = dtm.model("mrf-extended", restarts=1, transition_prior=100, goal_prior=4)
LEVELS = np.array([-0.6, -0.2, 0.2, 0.6])


@pytest.fixture(scope="module")
def league():
    """150 rounds among 12 teams from a four-state field, and its attack and defence paths."""
    rng = np.random.default_rng(0)
    steps = rng.choice([-1, 0, 1], (150, 2, 12), p=[0.01, 0.98, 0.01])
    state, rows, paths = rng.integers(4, size=(2, 12)), [], []
    for week, step in enumerate(steps, 1):
        state = np.clip(state + step, 0, 3)
        attack, defence = LEVELS[state]
        paths.append([attack, defence])
        for h, a in rng.permutation(12).reshape(-1, 2):
            goals = rng.poisson(np.exp([0.3 + attack[h] - defence[a], attack[a] - defence[h]]))
            rows.append((week, f"T{h:02}", f"T{a:02}", *goals))
    frame = pd.DataFrame(rows, columns=["round", "home", "away", "home_score", "away_score"])
    return frame, np.moveaxis(paths, 0, -1)


@pytest.fixture(scope="module")
def fit(league):
    return replace(QUICK, cap=4).fit(league[0])


@pytest.fixture(scope="module", params=[QUICK, EXTENDED], ids=["zech", "extended"])
def autumn(request, bundesliga):
    return request.param.fit(bundesliga.select(bundesliga.frame["round"] <= 25))


@pytest.fixture(scope="module")
def spring(bundesliga):
    return bundesliga.select(bundesliga.frame["round"] > 25)


def test_simulated_strengths_come_back(league, fit):
    paths = fit.abilities()
    for name, truth in zip(["attack", "defence"], league[1], strict=True):
        assert np.corrcoef(paths[name].values.ravel(), truth.ravel())[0, 1] > 0.85
    assert_allclose(paths["attack"] + paths["defence"], paths["mean"], atol=1e-12)
    assert fit.summary().loc["stay", "estimate"] == pytest.approx(0.985, abs=0.01)


def test_tables_are_distributions_in_which_a_higher_state_is_better(autumn):
    tables = autumn.tables
    for name, axis in {"starts": "state", "transitions": "next_state", "goals": "scored"}.items():
        assert_allclose(tables[name].sum(axis), 1)
        assert tables[name].min() > 0
    at_most = tables["goals"].cumsum("scored")
    assert at_most.diff("attack").max() < 1e-8
    assert at_most.diff("defence").min() > -1e-8


def test_the_objective_rises_and_the_best_start_is_kept(league, fit):
    assert fit.objective.diff().min(axis=None) > 0
    ends = fit.objective.ffill().iloc[-1]
    assert ends.nunique() == 2
    assert fit.refit(league[0]).objective.iloc[0, 0] == pytest.approx(ends.max(), abs=1e-3)


def test_validation_rejects_priors_that_drown_the_data(league):
    chosen = replace(QUICK, restarts=1, goal_prior=(1e5, 16, 1e6)).fit(league[0])
    assert chosen.priors.goal_prior == 16
    assert chosen.validation.set_index("goal_prior")["log_loss"].idxmin() == 16


def test_a_short_history_takes_the_middle_priors(bundesliga):
    short = dtm.MarkovField(restarts=1).fit(bundesliga)
    assert short.validation.empty
    assert short.priors == (100, 16)
    assert "Bayern" in short.ranking().index[:3].str.cat()


def test_exact_scores_sum_to_the_forecast(autumn, spring):
    scores = autumn.forecast_scores(spring)
    margin = scores["home_goals"] - scores["away_goals"]
    sums = [scores.where(test).sum(margin.dims) for test in (margin > 0, margin == 0, margin < 0)]
    assert_allclose(np.transpose(sums), autumn.forecast(spring)[PROBABILITIES])
    assert scores.sel(home_goals=7, away_goals=1).min() > 0
    assert list(scores["home"].values) == list(spring.frame["home"])


def test_a_team_keeps_its_strength_through_a_simulation(autumn):
    twice = pd.DataFrame({"home": autumn.matches.teams[0], "away": autumn.matches.teams[1:]})
    pairs = np.corrcoef(autumn.simulate(twice, draws=4000).T)[np.triu_indices(len(twice), 1)]
    assert pairs.mean() > 4 / np.sqrt(4000 * len(pairs))  # standard errors, were they independent


def test_a_warm_update_agrees_with_a_cold_start(autumn, spring):
    warm, cold = autumn.update(spring), replace(autumn, messages=autumn.messages[:0]).update(spring)
    assert warm.parameters is autumn.parameters
    assert abs(warm.abilities()["mean"] - cold.abilities()["mean"]).max() < 0.005


def test_an_update_by_one_round_agrees_with_a_refit(league):
    before = replace(QUICK, iterations=200).fit(league[0].query("round < 150"))
    updated, refitted = before.update(league[0].query("round == 150")), before.refit(league[0])
    # Only the refit moves the tables, which counts for little beside the uncertainty of a state.
    warm, full = updated.ranking(), refitted.ranking()
    assert ((warm["ability"] - full["ability"]).abs() / full["qse"]).max() < 0.5
    assert warm["ability"].corr(full["ability"]) > 0.99
    assert len(refitted.objective) < len(before.objective)


def test_filtered_abilities_use_no_later_result(autumn, spring):
    whole, then = autumn.update(spring), autumn.abilities(times=[25])["mean"]
    assert abs(whole.abilities(times=[25], filtered=True)["mean"] - then).max() < 0.005
    assert abs(whole.abilities(times=[25])["mean"] - then).max() > 0.1


def test_promoted_teams_are_learned_to_be_weak():
    rng, rows = np.random.default_rng(0), []
    for season in range(8):
        teams = [*"ABCDEF", f"new {season % 3}", f"new {season % 3 + 3}"]
        strength = np.array([0.2] * 6 + [-0.4] * 2)
        for week in range(14):
            for h, a in rng.permutation(8).reshape(-1, 2):
                goals = rng.poisson(1.3 * np.exp(np.array([1, -1]) * (strength[h] - strength[a])))
                date = pd.Timestamp(2000 + season, 9, 1) + pd.Timedelta(weeks=week)
                rows.append((date, season, teams[h], teams[a], *goals))
    columns = ["date", "season", "home", "away", "home_score", "away_score"]
    learned = EXTENDED.fit(pd.DataFrame(rows, columns=columns))
    mean_state = learned.tables["starts"].dot(learned.tables["state"]).squeeze()
    assert mean_state.sel(entry="promoted") < mean_state.sel(entry="first") - 2
    fixtures = pd.DataFrame({"home": "A", "away": ["unseen", "new 2", "B"], "date": "2008-09-01"})
    unseen, returning, settled = learned.forecast(fixtures.assign(season=8), newcomers=True)[
        "p_home"
    ]
    assert unseen == pytest.approx(returning)
    assert unseen > settled + 0.15


def test_the_draw_weight_follows_the_share_of_draws(league):
    frame = league[0].head(400)
    levelled = frame.assign(
        away_score=frame["away_score"].mask(frame.index % 4 == 0, frame["home_score"])
    )
    assert EXTENDED.fit(frame).draw_weight == pytest.approx(1, abs=0.2)
    assert EXTENDED.fit(levelled).draw_weight > 1.7


def test_workers_do_not_change_the_fit(league):
    model = replace(QUICK, iterations=3, goal_prior=(16, 64))
    alone, shared = model.fit(league[0]), model.fit(league[0], jobs=2)
    assert len(shared.validation) == 2
    assert shared.state().identical(alone.state())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f[["round", "home", "away"]].assign(outcome="home"), "needs scores"),
        (lambda f: f.assign(home_score=f["home_score"] + 80, away_score=81), "suits low scores"),
        (lambda f: f.assign(home_score=f["home_score"] + 0.5), "fractions"),
    ],
)
def test_unsuitable_results_are_refused(league, change, message):
    with pytest.raises(dtm.InputError, match=message):
        QUICK.fit(change(league[0]))


@pytest.mark.parametrize(
    "options",
    [
        {"states": 1},
        {"states": 2.5},
        {"states": 20},
        {"cap": 50},
        {"restarts": 0},
        {"goal_prior": ()},
        {"transition_prior": (10, -1)},
        {"drift": 0},
        {"tables": "normal"},
    ],
)
def test_bad_options_are_refused(league, options):
    with pytest.raises(dtm.InputError, match=next(iter(options))):
        dtm.MarkovField(**options).fit(league[0])
