"""The reproduction of the paper, at a reduced size."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.presentation.paper import write_reproduction
from dtm_pymc.studies.paper.season import serie_a as recognise

pytestmark = pytest.mark.slow

SMALL = {"replicates": 20, "draws": 400, "jobs": 1}


@pytest.fixture(scope="module")
def by_round(real_data):
    return dtm.reproduce(real_data / "serie_a_2008.csv", **SMALL)


@pytest.fixture(scope="module")
def by_date(real_data):
    return dtm.reproduce(real_data / "football-data/I1/2008.csv", **SMALL)


@pytest.fixture(params=["by_round", "by_date"])
def either(request):
    return request.getfixturevalue(request.param)


def worst(table, *columns):
    """The largest gap from the paper; NaN if a figure is missing."""
    return np.abs([table[f"{x}_ours"] - table[f"{x}_paper"] for x in columns]).max()


def test_table_2(either):
    assert len(either.league) == 20
    assert worst(either.league, "points") == worst(either.static, "rank") == 0
    assert worst(either.league, "home_share") <= 0.005
    assert worst(either.static, "ability", "qse") < 0.001
    assert worst(either.dynamic, "ability", "qse") < 0.03


def test_estimates_and_figures_in_the_text(either):
    assert worst(either.estimates.loc["static"], "estimate", "se") < 0.001
    assert worst(either.estimates, "estimate") < 0.01
    assert worst(either.in_the_text, "value") <= 0.005


def test_log_likelihoods_and_tests(by_round):
    maxima = by_round.likelihoods["maximum_ours"]
    assert maxima.tolist() == pytest.approx([-379.257, -378.793, -378.511], abs=0.002)
    at_printed = by_round.likelihoods.loc["dynamic", "at_printed_estimates"]
    assert at_printed == pytest.approx(-378.832, abs=0.002)
    tests = by_round.tests
    np.testing.assert_allclose(tests["statistic_ours"], 2 * np.diff(maxima), atol=0.001)
    np.testing.assert_allclose(tests["statistic_paper"], [1.12, 0.88])
    assert (tests["p_at_printed_statistic"] <= tests["p_value_ours"]).all()


def test_table_4(by_round):
    assert worst(by_round.forecasts, "p_home", "p_draw", "p_away") < 0.01
    assert worst(by_round.brier, "brier") < 0.01
    assert by_round.brier.loc["dynamic model", "brier_ours"] == pytest.approx(5.198, abs=0.002)


def test_a_file_without_rounds_uses_calendar_time_and_says_so(by_round, by_date):
    assert "calendar time" in " ".join(by_date.notes)
    assert "calendar time" not in " ".join(by_round.notes)
    assert by_date.fit.log_likelihood.value == pytest.approx(-378.681, abs=0.002)
    assert by_date.forecasts["outcome"].equals(by_round.forecasts["outcome"])
    pd.testing.assert_frame_equal(by_date.brier[1:], by_round.brier[1:])
    assert worst(by_date.forecasts, "p_home", "p_draw", "p_away") < 0.03


def test_figure_1_is_the_same_by_rounds_and_by_dates(by_round, by_date):
    rounds, dates = (result.growing["ability"].unstack() for result in (by_round, by_date))
    assert rounds.index.tolist() == list(range(19, 39))
    np.testing.assert_allclose(dates, rounds, atol=1e-6)
    static = by_round.static["ability_ours"]
    np.testing.assert_allclose(rounds.loc[38, static.index], static)


def test_the_sampler_finds_the_computed_abilities(either):
    sampler = either.sampler
    assert sampler["mean_sampled"].corr(sampler["mean_computed"]) > 0.95
    assert np.isfinite(sampler[["geweke_z", "hw_p_value"]]).all(axis=None)


def test_notes_follow_the_numbers(by_round):
    def note(result, opening):
        return "".join(text for text in result.notes if text.startswith(opening))

    assert "3 of 3 differ" in note(by_round, "Log-likelihoods")
    assert "Static ranks" in note(by_round, "The same")
    likelihoods, static = by_round.likelihoods.copy(), by_round.static.copy()
    likelihoods["maximum_ours"] = likelihoods["maximum_paper"]
    static.loc["Lecce", "rank_ours"] -= 3
    altered = replace(by_round, likelihoods=likelihoods, static=static)
    assert "Log-likelihoods" in note(altered, "The same")
    assert "1 of 20 differ, by at most 3 (Lecce, rank)" in note(altered, "Static ranks")


def test_saving_and_showing(either, tmp_path):
    dtm.save(either, tmp_path / "paper.nc")
    loaded = dtm.load(tmp_path / "paper.nc")
    assert loaded.notes == either.notes
    pd.testing.assert_frame_equal(loaded.growing, either.growing)
    for title, table in either.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[title], table)
        assert title in repr(loaded)
    assert loaded._repr_html_().count("<table") == len(either.tables)


def test_the_page(either, tmp_path):
    write_reproduction(replace(either, remarks=("<b>bold</b>",)), tmp_path / "paper.html")
    page = (tmp_path / "paper.html").read_text(encoding="utf-8")
    assert page.count("<table") == len(either.tables)
    assert all(f"Figure {number}" in page for number in (1, 2, 4))
    assert "&lt;b&gt;bold" in page
    assert "<script src" not in page


def test_other_spellings_are_recognised(serie_a):
    names = {"Internazionale": "Inter Milan", "Milan": "AC Milan", "Lazio": "Lazio Roma"}
    frame = serie_a.frame[["round", "home", "away", "outcome"]].replace(names)
    columns = ["home", "away", "time", "outcome"]
    assert recognise(frame).frame[columns].equals(serie_a.played.frame[columns])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame[:-1], "379 results"),
        (lambda frame: frame.assign(outcome="draw"), "Internazionale 38 points, not 84"),
        (lambda frame: frame.drop(columns="round"), "neither rounds nor dates"),
        (lambda frame: frame.replace({"Lecce": "Bari"}), "'Bari' did not play"),
    ],
)
def test_anything_but_the_whole_season_is_refused(serie_a, spoil, message):
    with pytest.raises(dtm.InputError, match=message):
        dtm.reproduce(spoil(serie_a.frame[["round", "home", "away", "outcome"]]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Serie A 2008-09"),
        ({"draws": 10}, "draws must"),
        ({"replicates": 0}, "replicates must"),
    ],
)
def test_bad_input(bundesliga, options, message):
    with pytest.raises(dtm.InputError, match=message):
        dtm.reproduce(bundesliga, **options)
