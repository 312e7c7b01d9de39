import time
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import poisson, skellam

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.names import MODELS
from dtm_pymc.studies.comparison import sharing
from dtm_pymc.studies.scoring import score

ODDS = ["odds_home", "odds_draw", "odds_away"]


def league(seed=0, seasons=3):
    """Six teams, three matches a week, with one promoted team each season."""
    rng, parts = np.random.default_rng(seed), []
    for season in range(seasons):
        pairs = rng.permutation(list(permutations(range(season, season + 6), 2)))
        edge, week = (pairs[:, 0] - pairs[:, 1]) / 8, np.arange(30) // 3
        odds = np.column_stack([2.2 * np.exp(-edge), np.full(30, 3.3), 3 * np.exp(edge)])
        columns = {
            "date": pd.Timestamp(2001 + season, 9, 1) + pd.to_timedelta(week, "W"),
            "season": season,
            "home": [f"T{i}" for i in pairs[:, 0]],
            "away": [f"T{i}" for i in pairs[:, 1]],
            "home_score": rng.poisson(1.5 * np.exp(edge)),
            "away_score": rng.poisson(1.1 * np.exp(-edge)),
        }
        for side, sign in (("home", 1), ("away", -1)):
            columns[f"{side}_shots"] = rng.poisson(12 * np.exp(sign * edge))
            columns[f"{side}_shots_on_target"] = rng.binomial(columns[f"{side}_shots"], 0.4)
        parts.append(pd.DataFrame(columns | dict(zip(ODDS, odds.T, strict=True))))
    return pd.concat(parts, ignore_index=True)


def altered(table, rows):
    """Other results, scores, shots and odds in the given rows."""
    other = table.copy()
    for home in [name for name in table if name.startswith("home_")]:
        away = home.replace("home", "away")
        other.loc[rows, [home, away]] = table.loc[rows, [away, home]].to_numpy() + np.array([0, 1])
    if ODDS[0] in table:
        other.loc[rows, ODDS] = table.loc[rows, ODDS[::-1]].to_numpy()
    return other


class Spy:
    """Forecasts evenly, and records what it had been told when it did."""

    def __init__(self):
        self.fits, self.asked = [], []

    def fit(self, matches):
        self.fits.append(matches.frame)
        return SpyFit(self.asked.append, matches.frame)


@dataclass
class SpyFit:
    record: object
    seen: pd.DataFrame

    def forecast(self, fixtures):
        self.record((self.seen, fixtures.frame))
        return np.full((len(fixtures), 3), 1 / 3)

    def update(self, results):  # In place, as many users will write it.
        self.seen = pd.concat([self.seen, results.frame])


class Fixed:
    def __init__(self, answer):
        self.answer = answer

    def fit(self, matches):
        return self

    def forecast(self, fixtures):
        return self.answer(fixtures.frame)


@pytest.mark.parametrize("name", MODELS)
def test_altering_the_future_moves_no_forecast(name):
    table, cut = league(), "2003-09-22"
    real, other = (
        dtm.backtest(name, t, start="2003-01-01", refit=6, odds=False).forecasts
        for t in (table, altered(table, table["date"] >= cut))
    )
    before = real["date"] <= cut
    assert len(real) == 30 and "T7" in set(real["home"])
    np.testing.assert_array_equal(real.loc[before, PROBABILITIES], other.loc[before, PROBABILITIES])
    assert not np.allclose(real.loc[~before, PROBABILITIES], other.loc[~before, PROBABILITIES])


@pytest.fixture(scope="module")
def postponed(bundesliga):
    """One match of round 12 played months late, and one of round 30 played early."""
    table = bundesliga.frame[["date", "round", "home", "away", "home_score", "away_score"]].copy()
    table.loc[(table["round"] == 12).idxmax(), "date"] = pd.Timestamp("2006-02-15")
    table.loc[(table["round"] == 30).idxmax(), "date"] = pd.Timestamp("2006-03-15")
    return table


@pytest.mark.parametrize(("start", "refit"), [(10, "never"), (15, 4)])
def test_a_forecast_knows_exactly_the_results_earlier_in_round_and_date(postponed, start, refit):
    spy = Spy()
    dtm.backtest(spy, dtm.read_matches(postponed, time="round"), start=start, refit=refit)
    asked = [(seen, f) for seen, fixtures in spy.asked for f in fixtures.itertuples()]
    assert len(asked) == 9 * (35 - start)
    for seen, f in asked:
        known = postponed[(postponed["round"] < f.round) & (postponed["date"] < f.date)]
        assert sorted(seen["home"] + seen["away"]) == sorted(known["home"] + known["away"])


@pytest.mark.parametrize(
    "name",
    [
        "elo",
        "dynamic",
        dtm.MarkovField(restarts=2, iterations=10, transition_prior=100, goal_prior=16),
    ],
)
def test_a_postponed_result_is_not_used_before_its_date(postponed, name):
    real, other = (
        dtm.backtest(name, dtm.read_matches(t, time="round"), start="2006-01-01", end=24).forecasts
        for t in (postponed, altered(postponed, postponed["date"] == "2006-02-15"))
    )
    before = real["date"] <= "2006-02-15"
    np.testing.assert_array_equal(real.loc[before, PROBABILITIES], other.loc[before, PROBABILITIES])
    assert not np.allclose(real.loc[~before, PROBABILITIES], other.loc[~before, PROBABILITIES])


def test_a_users_model_sees_only_the_schedule_and_its_covariates():
    spy = Spy()
    spy.covariates = ["rain"]
    dtm.backtest(spy, league().assign(rain=1.0, secret=2.0))
    for seen, fixtures in spy.asked:
        filled = set(fixtures.dropna(axis=1, how="all"))
        assert filled == {"home", "away", "date", "season", "time", "neutral", "rain"}
        assert seen["date"].max() < fixtures["date"].min()


@pytest.mark.parametrize(
    ("refit", "sizes"), [("season", [30, 60]), ("never", [30]), (4, [30, 42, 54, 60, 72, 84])]
)
def test_refit_schedule(refit, sizes):
    spy = Spy()
    dtm.backtest(spy, league(), refit=refit)
    assert [len(seen) for seen in spy.fits] == sizes


def test_matches_a_loop_written_by_hand(bundesliga):
    found = dtm.backtest("elo", bundesliga, start=31, end=33, refit=1).forecasts
    for when, forecasts in found.groupby("round"):
        fit = dtm.Elo().fit(bundesliga.select(bundesliga.frame["round"] < when))
        expected = fit.forecast(forecasts[["home", "away"]])
        np.testing.assert_allclose(forecasts[PROBABILITIES], expected[PROBABILITIES])
    assert len(found) == 27


def test_a_single_season_starts_halfway(bundesliga):
    result = dtm.backtest(["rates", dtm.Elo(), dtm.Elo(draws=True)], bundesliga)
    assert result.scores["n"].to_dict() == {"Elo": 153, "Elo (3)": 153, "rates": 153}


def test_scores_by_hand():
    found = score([[0.5, 0.3, 0.2]] * 2 + [[0.7, 0, 0.3]], ["home", "draw", "away"])
    np.testing.assert_allclose(found["rps"], [0.145, 0.145, 0.49])
    np.testing.assert_allclose(found["log_loss"], -np.log([0.5, 0.3, 0.3]))
    np.testing.assert_allclose(found["brier"], [0.38, 0.78, 0.98])


def test_bookmakers_lose_their_margin_and_gaps_are_stated():
    table = league().assign(odds_home=1.8, odds_draw=3.0, odds_away=4.5)
    table.loc[88:, ODDS] = np.nan
    result = dtm.backtest("rates", table)
    np.testing.assert_allclose(result.forecasts[PROBABILITIES].iloc[-1], [0.5, 0.3, 0.2])
    assert result.scores["n"].to_dict() == {"bookmakers": 58, "rates": 58}
    assert result.left_out == 2 and "2 of 60" in repr(result)

    table.loc[50:, ODDS] = np.nan
    sparse = dtm.backtest("rates", table)
    assert sparse.scores["n"].to_dict() == {"rates": 60} and "only 20 of the 60" in repr(sparse)
    assert set(dtm.backtest("rates", table, odds=True).scores["n"]) == {20}


def test_a_sport_without_draws():
    table = league().query("home_score != away_score").drop(columns="odds_draw")
    result = dtm.backtest("elo", table)
    assert set(result.scores.index) == {"elo", "bookmakers"}
    assert (result.forecasts["p_draw"] == 0).all()
    np.testing.assert_allclose(result.scores["brier"], 2 * result.scores["rps"])
    assert set(result.calibration()["outcome"]) == {"home", "away"}


def test_a_model_may_decline_matches():
    shy = Fixed(lambda f: np.where(f[["home"]] == "T7", np.nan, [0.5, 0.3, 0.2]))
    result = dtm.backtest({"<shy>": shy, "elo": "elo"}, league())
    assert set(result.scores["n"]) == {55} and result.left_out == 5
    assert "learns only at refits" in repr(result) and "<shy>" not in result._repr_html_()


def test_summaries_and_pooling():
    parts = {
        str(seed): dtm.backtest(["elo", "rates"], league(seed), odds=not seed) for seed in (0, 1)
    }
    pooled = dtm.Backtest.pool(parts)
    rps = (parts["0"].scores["rps"] + parts["1"].scores["rps"]).dropna() / 2
    assert pooled.scores["rps"].to_dict() == pytest.approx(rps.to_dict())
    assert "not compared: bookmakers" in repr(pooled)
    gap = rps["elo"] - rps["rates"]
    assert pooled.differences("rates").loc["elo", "difference"] == pytest.approx(gap)
    assert pooled.cumulative("rates").loc["2003-11-03", "elo"] == pytest.approx(120 * gap)
    cells = pooled.calibration().query("model == 'elo' and outcome == 'home'")
    home_wins = (pooled.forecasts["outcome"] == "home").sum() / 2
    assert (cells["n"] * cells["observed"]).sum() == pytest.approx(home_wins)


def test_paired_intervals_cover_when_differences_persist():
    rng, time, covered = np.random.default_rng(0), np.arange(400).repeat(3), []
    zero = pd.DataFrame({"model": "a", "match": range(1200), "time": time})
    zero = zero.assign(rps=0.0, log_loss=0.0, brier=0.0)
    for _ in range(150):
        gap = lfilter([1], [1, -0.6], rng.standard_normal(400))[time] + rng.standard_normal(1200)
        table = pd.concat([zero, zero.assign(model="b", rps=gap)])
        row = dtm.Backtest(table, "round").differences("a").loc["b"]
        covered.append(row["lower"] < 0 < row["upper"])
    assert 0.88 < np.mean(covered) < 0.99  # Treating matches as independent covers about 0.58.


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {}, "at least one"),
        ("nonesuch", {}, "no model"),
        (dtm.Elo, {}, "not a model"),
        ("elo", {"start": "2030-01-01"}, "run from 2001-09-01"),
        ("elo", {"start": "1990-01-01"}, "nothing to learn"),
        ("elo", {"start": "soon"}, "year-month-day"),
        ("elo", {"refit": 0}, "refit must"),
        ("elo", {"refit": True}, "refit must"),
        ("elo", {"odds": "yes"}, "odds must be one of"),
        ("elo", {"odds": "closing"}, "no match.*closing_odds_home"),
        ("elo", {"jobs": "2"}, "jobs must"),
        ("elo", {"folds": 3}, "without a time"),
        (Fixed(lambda f: np.ones((len(f), 3))), {}, "Fixed.*sum to 1"),
        (Fixed(lambda f: [0.5, 0.3, 0.2]), {}, "shaped"),
    ],
)
def test_bad_input(models, options, message):
    with pytest.raises(dtm.InputError, match=message):
        dtm.backtest(models, league(), **options)


@pytest.mark.slow
def test_workers_change_nothing():
    alone, shared = (
        dtm.backtest(["dynamic", "elo"], league(), refit=4, jobs=jobs) for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(alone.forecasts, shared.forecasts, check_exact=True)


@pytest.mark.slow
def test_a_second_process_joins_long_work_and_changes_nothing(monkeypatch):
    taken, start = [], sharing._Helper.__init__

    def watching(self, runs, waiting, record):
        start(self, runs, waiting, lambda *run: (record(*run), taken.append(run[0])))

    def dawdling(frame):
        deadline = time.monotonic() + 60
        while not taken:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return np.full((len(frame), 3), 1 / 3)

    monkeypatch.setattr(sharing._Helper, "__init__", watching)
    monkeypatch.setattr(sharing, "PATIENCE", 0)
    monkeypatch.setattr(sharing, "cpu_count", lambda: 2)
    shared, alone = (
        dtm.backtest([Fixed(dawdling), "dynamic"], league(), refit=4, jobs=jobs)
        for jobs in (None, 1)
    )
    pd.testing.assert_frame_equal(alone.forecasts, shared.forecasts, check_exact=True)


def test_the_odds_can_be_chosen():
    early = dict(zip(ODDS, [1.8, 3.0, 4.5], strict=True))
    table = league().assign(**early, AvgCH=2.8, AvgCD=2.8, AvgCA=2.8)
    for source, odds, home in [
        (table, None, 0.5),
        (table, "early", 0.5),
        (table, "closing", 1 / 3),
        (table.drop(columns=ODDS), None, 1 / 3),
    ]:
        found = dtm.backtest("rates", source, odds=odds).forecasts.query("model == 'bookmakers'")
        assert found["p_home"].mean() == pytest.approx(home)


class Poisson:
    """Gives scorelines alone."""

    table = np.outer(*poisson.pmf(np.arange(30), [[4.0], [1.0]]))

    def fit(self, matches):
        return self

    def forecast_scores(self, fixtures):
        assert fixtures.frame["home_score"].isna().all()
        return np.tile(self.table, (len(fixtures), 1, 1))


def test_scorelines_and_totals_are_scored_beside_the_bookmakers(tmp_path):
    table = league().assign(odds_over=1.5, odds_under=2.25)
    table.loc[80:84, "home_score"], table.loc[89, "odds_over"] = [5, 6, 7, 9, 12], np.nan
    result = dtm.backtest([Poisson(), "elo"], table)
    home, away = table.loc[30:, "home_score"], table.loc[30:, "away_score"]
    exact = np.where(home >= 6, poisson.sf(5, 4), poisson.pmf(home, 4)) * poisson.pmf(away, 1)
    over = (home + away > 2)[:-1]
    scores = result.scores
    assert scores.loc["Poisson", "score_log_loss"] == pytest.approx(-np.log(exact).mean())
    for name, p in ("Poisson", poisson.sf(2, 5)), ("bookmakers", 0.6):
        expected = -np.log(np.where(over, p, 1 - p)).mean()
        assert scores.loc[name, "over_log_loss"] == pytest.approx(expected)
    assert scores["score_log_loss"].count() == 1 and "59 of the 60" in repr(result)
    assert result.forecasts["p_home"][0] == pytest.approx(skellam.sf(0, 4, 1))
    assert set(result.differences(score="over_log_loss").index) == {"Poisson", "bookmakers"}
    dtm.save(result, tmp_path / "result.nc")
    pd.testing.assert_frame_equal(dtm.load(tmp_path / "result.nc").scores, scores)
    assert "over_log_loss" not in dtm.backtest("elo", table).scores


def test_the_field_is_walked_once_for_outcomes_and_scores(monkeypatch):
    model, matches = dtm.MarkovField(restarts=1, iterations=5), dtm.read_matches(league()).played
    earlier, later = matches.select(range(60)), matches.select(range(60, 90))
    fit = model.fit(earlier)
    outcomes, scores = fit.walk(later), fit.walk_scores(later).to_numpy()
    monkeypatch.setattr(type(fit), "walk", None)
    found = dtm.backtest(model, matches, start="2003-01-01", odds=False).forecasts
    np.testing.assert_allclose(found[PROBABILITIES], outcomes[PROBABILITIES])
    goals = later.frame[["home_score", "away_score"]].to_numpy(int)
    low = np.flatnonzero(goals.max(axis=1) < 6)
    np.testing.assert_allclose(found["score_log_loss"][low], -np.log(scores[low, *goals[low].T]))


@pytest.mark.slow
def test_dixon_coles_by_name(bundesliga):
    peer = pytest.importorskip("penaltyblog.models").DixonColesGoalModel
    found = dtm.backtest("dixon-coles", bundesliga, start=33).forecasts.iloc[-1]
    past = bundesliga.frame.query("round < 34")
    goals = (np.array(past[name], dtype=int) for name in ("home_score", "away_score"))
    weights = np.exp(-0.0018 * 7 * (33 - past["round"].to_numpy()))
    direct = peer(*goals, past["home"].tolist(), past["away"].tolist(), weights)
    direct.fit()
    grid = direct.predict(found["home"], found["away"])
    np.testing.assert_allclose(found[PROBABILITIES].tolist(), grid.home_draw_away, atol=1e-3)
    assert found["p_over"] == pytest.approx(grid.total_goals("over", 2.5), abs=1e-3)


@pytest.mark.parametrize("group", [None, "Judge"])
def test_untimed_results_are_cross_validated(group):
    table = league()[["home", "away", "home_score", "away_score"]]
    table = table.assign(Judge=np.arange(90) // 10, number=np.arange(90))
    spy = Spy()
    spy.covariates = ["number"]
    result = dtm.backtest([spy, "elo"], table, folds=3, group=group)
    assert set(result.scores["n"]) == {90} and len(spy.asked) == 3
    for seen, fixtures in spy.asked:
        assert sorted([*seen["number"], *fixtures["number"]]) == list(range(90))
        assert bool(set(seen["number"] // 10) & set(fixtures["number"] // 10)) == (group is None)
    assert result.pairwise()["se"].item() > 0 and len(result.cumulative()) == 90
    for options, message in ({"group": "nonesuch"}, "one of"), ({"folds": 91}, "up to 90"):
        with pytest.raises(dtm.InputError, match=message):
            dtm.backtest("elo", table, **options)


def test_neither_side_nor_row_tells_who_won():
    rng = np.random.default_rng(0)
    pairs = np.array([*"ABCD"])[np.argsort(rng.random((3000, 4)))[:, :2]]
    table = pd.DataFrame(pairs, columns=["winner", "loser"])

    def by_place(frame):
        first = frame.groupby(["home", "away"]).cumcount().groupby(frame["home"] + frame["away"])
        return np.where(
            first.rank(pct=True).to_numpy()[:, None] > 0.5, [0.9, 0, 0.1], [0.1, 0, 0.9]
        )

    models = {"first": Fixed(lambda f: np.tile([0.9, 0, 0.1], (len(f), 1))), "row": Fixed(by_place)}
    losses = dtm.backtest(models, table).scores["log_loss"]
    np.testing.assert_allclose(losses, -np.log(0.09) / 2, atol=0.07)
