import numpy as np
import plotly.graph_objects as go
import pytest

import dtm_pymc as dtm
from dtm_pymc import plots


@pytest.fixture(scope="module")
def fit(bundesliga):
    return dtm.Thurstone().fit(bundesliga)


@pytest.fixture(scope="module")
def study(bundesliga):
    return dtm.backtest(["elo", "rates"], bundesliga)


@pytest.mark.parametrize("average", [False, True])
def test_the_ranking_has_quasi_intervals(fit, average):
    table, figure = fit.ranking(average=average).head(5), plots.ranking(fit, average=average, top=5)
    bars, dots = figure.data
    assert isinstance(figure, go.Figure)
    assert list(figure.layout.yaxis.ticktext) == list(table.index)
    np.testing.assert_allclose(dots.x, table["ability"])
    np.testing.assert_allclose(bars.x[1::3] - bars.x[::3], 3.92 * table["qse"], rtol=1e-4)


@pytest.mark.parametrize("filtered", [False, True])
def test_a_path_lies_in_its_band(fit, filtered):
    band, line = plots.abilities(fit, ["Schalke 04"], filtered=filtered).data
    path = fit.abilities(["Schalke 04"], filtered=filtered).isel(team=0)
    np.testing.assert_allclose(line.y, path["mean"])
    np.testing.assert_allclose(band.y[:34], path["mean"] + 1.96 * path["sd"], atol=1e-4)


def test_a_long_path_is_thinned_and_breaks_where_a_team_was_away():
    history = dtm.example("bundesliga")
    recent = history.select(history.frame["season"] >= 2000)
    fit = dtm.model("dynamic").fit(recent, fixed={"sigma": 0.3, "gamma": 0.99})
    band, line = plots.abilities(fit, ["1. FC Koeln"]).data
    assert len(line.x) <= 240 < recent.frame["time"].nunique()
    assert line.x[-1] == f"{recent.frame['date'].max():%Y-%m-%d}"
    assert np.isnan(band.y).sum() == 4  # spells between its three relegations


def test_forecast_bars_fill_their_rows(fit, bundesliga):
    table = fit.forecast(bundesliga.frame[["home", "away"]])
    figure = plots.forecasts(table, top=3)
    np.testing.assert_allclose(sum(bar.x for bar in figure.select_traces({"type": "bar"})), [1] * 3)
    assert list(figure.data[-1].text)[:2] == list(table["away"][:2])


def test_positions_draw_any_table_of_places(fit):
    table = fit.rank_probabilities()
    np.testing.assert_allclose(plots.positions(table).data[0].z, table)


def test_profiles_cover_what_was_estimated(fit, bundesliga):
    held = dtm.Thurstone().fit(bundesliga, fixed={"gamma": 0.98})
    assert [a.text for a in plots.profiles(fit).layout.annotations] == ["sigma", "gamma"]
    assert [a.text for a in plots.profiles(held).layout.annotations] == ["sigma"]
    np.testing.assert_allclose(plots.profiles(fit, "gamma").data[0].y, fit.profile("gamma"))


@pytest.mark.parametrize("plot", [plots.trace, plots.rank, plots.ess])
@pytest.mark.parametrize("chains", [1, 2])
def test_chain_plots_show_the_worst_variable(plot, chains):
    draws = np.random.default_rng(0).normal(size=(chains, 201, 6))
    draws[0, :, 4] += np.linspace(0, 4, 201)
    assert "x[4]" in plot(draws, worst=1).layout.annotations[-1].text


def test_comparisons_draw_the_backtests_figures(study):
    gaps = study.differences("rates", "brier")["difference"]
    np.testing.assert_allclose(plots.differences(study, "rates", "brier").data[1].x, gaps)
    ends = {line.name: line.y[-1] for line in plots.cumulative(study, "rates", "brier").data}
    assert ends == pytest.approx((gaps * study.scores["n"]).to_dict())
    assert sum(plots.calibration(study).data[0].customdata) == study.scores["n"].iloc[0]


def test_attack_and_defence(bundesliga):
    goals = dtm.model("football").fit(bundesliga)
    table, (points,) = goals.ranking(), plots.attack_defence(goals).data
    np.testing.assert_allclose([points.x, points.y], table[["attack", "defence"]].T)
    _, line = plots.abilities(goals, table.index[:1], part="defence").data
    assert line.y[-1] == pytest.approx(table["defence"].iloc[0], abs=1e-3)


def test_every_pair_is_drawn(study):
    test, cells = study.pairwise().iloc[0], plots.pairs(study).data[0]
    assert [cells.text[1][0], cells.text[0][1]] == [
        f"{s * test['difference']:+.4f}" for s in (1, -1)
    ]
    assert cells.z[1][0] == -cells.z[0][1] == (test["p_adjusted"] < 0.05)


def test_calibration_without_drawn_matches_ignores_the_order_of_sides(study):
    decided = study.forecasts.query("outcome != 'draw'")
    lost = decided["outcome"] == "away"
    winner_first = decided.assign(
        outcome="home",
        p_home=decided["p_home"].mask(lost, decided["p_away"]),
        p_away=decided["p_away"].mask(lost, decided["p_home"]),
    )
    (fair,), (told,) = (
        plots.calibration(dtm.Backtest(table, "round"), "elo").data
        for table in (decided, winner_first)
    )
    np.testing.assert_allclose([fair.x, fair.y], [told.x, told.y])
    assert 0 < told.y[1] < 1


def test_a_variable_is_drawn_by_name():
    draws = np.random.default_rng(0).normal(size=(1, 200, 6))
    np.testing.assert_allclose(plots.trace(draws, "x[2]").data[0].y, draws[0, :, 2])
    with pytest.raises(dtm.InputError, match=r"nearest are x\[2\]"):
        plots.trace(draws, "x2")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit, study: plots.ranking(study), "needs a fit, not Backtest"),
        (lambda fit, study: plots.ranking(fit, top=0), "top must be"),
        (lambda fit, study: plots.abilities(fit, ["Schalke"]), "Schalke 04"),
        (lambda fit, study: plots.abilities(fit, part="attack"), "part must be"),
        (lambda fit, study: plots.attack_defence(fit), "model of goals"),
        (lambda fit, study: plots.scorelines(fit), "forecast_scores"),
        (lambda fit, study: plots.rounds(fit), "simulated tournament"),
        (lambda fit, study: plots.forecasts(fit), "fit.forecast"),
        (lambda fit, study: plots.posteriors(fit), "result of sample"),
        (lambda fit, study: plots.em_path(fit), "MarkovField"),
        (lambda fit, study: plots.calibration(study, "mrf"), "model must be"),
        (lambda fit, study: plots.trace(np.zeros((2, 100))), "nothing to draw"),
    ],
)
def test_bad_requests_are_explained(fit, study, draw, message):
    with pytest.raises(dtm.InputError, match=message):
        draw(fit, study)
