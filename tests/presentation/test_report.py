"""What a page says. `test_page.py` tries its controls."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.models.nouns import noun_for
from dtm_pymc.presentation.cli import main
from dtm_pymc.presentation.report.words import without_folders

VALUES = {"home": 0.3, "draw": 0.4, "sigma": 0.8, "gamma": 0.95}
COLUMNS = ["round", "home", "away", "home_score", "away_score"]


def headlines(html):
    return [part.split("<")[0] for part in html.split('<p class="headline">')[1:]]


def test_a_file_without_times_is_fitted(bundesliga, tmp_path):
    bundesliga.frame[COLUMNS[1:]].to_csv(tmp_path / "results.csv", index=False)
    html = dtm.report(tmp_path / "results.csv")
    assert headlines(html) == ["Bayern Muenchen", "Cannot tell", "Yes"]
    assert "Ability over time" not in html
    assert html.count("plotly.js v") == 1


@pytest.mark.parametrize(
    ("name", "drift"),
    [("static", "Not in this model"), ("elo", "Not tested"), ("rates", "Not in this model")],
)
def test_other_models(bundesliga, name, drift):
    html = dtm.report(dtm.model(name).fit(bundesliga))
    assert headlines(html)[1] == drift
    assert "Calibration" in html


def test_drift_is_found_where_there_is_some():
    values = VALUES | {"sigma": 1.2, "gamma": 0.9}
    matches = dtm.Thurstone().simulate(dtm.round_robin(16), values)
    assert headlines(dtm.report(matches, checks=False))[1] == "Yes"


@pytest.mark.slow
def test_a_custom_model_is_not_read_by_its_names():
    import pymc as pm

    def misleading(m):
        form = m.process("form", sigma=pm.HalfNormal("gamma", 1), gamma=pm.Beta("sigma", 9, 1))
        edge = pm.Normal("edge", 0, 1, shape=2)
        edge = m.at_home * (edge[0] + edge[1] * (m["round"] > 15))
        m.observe(edge + form.home - form.away, draw=pm.Gamma("home", 2, 2))

    matches = dtm.Thurstone().simulate(dtm.round_robin(16), VALUES | {"sigma": 1.2, "gamma": 0.9})
    fit = dtm.custom(misleading).fit(matches)
    html = dtm.report(fit, checks=False)
    assert headlines(html)[1] == "Yes"
    assert f"about {np.log(0.5) / np.log(fit.parameters['sigma']):.0f} rounds" in html
    assert "<td>edge[1]<" in html
    assert "Home advantage" not in html
    assert "Pick two sides" in html


@pytest.mark.slow
def test_drift_that_only_a_prior_supplies_is_not_claimed(bundesliga):
    html = dtm.report(dtm.model("football").fit(bundesliga.until(29).played), checks=False)
    assert headlines(html)[1] == "Not clearly"


def test_doubtful_computations_are_not_passed(bundesliga):
    fit = dtm.Thurstone().fit(bundesliga, tilt=False, draws=50)
    assert headlines(dtm.report(fit, checks=False))[2] == "With care"
    short = fit.smooth(draws=10)
    assert headlines(dtm.report(fit, checks=False, draws=short))[2] == "Not yet"


def test_saved_and_updated_fits(bundesliga, tmp_path):
    early = bundesliga.frame["round"] <= 30
    fit = dtm.Thurstone().fit(bundesliga.select(early)).update(bundesliga.select(~early))
    fit.save(tmp_path / "fit.nc")
    html = dtm.report(dtm.load(tmp_path / "fit.nc"), checks=False)
    assert headlines(html)[0] == fit.ranking().index[0]


@pytest.mark.parametrize(
    ("note", "shared"),
    [
        ("/home/a b/E0.csv: row 3: set aside.", "E0.csv: row 3: set aside."),
        (
            r"E: C:\me\a.xlsx [2020]: row 3.",
            "E: a.xlsx [2020]: row 3.",
        ),
        ("../mine/x.csv (2): row 1: odd.", "x.csv (2): row 1: odd."),
        ("~/mine/results: row 1 repeats /srv/old/y.csv.", "results: row 1 repeats y.csv."),
        (
            "Alike: Bodo/Glimt, A / B; 01/02/03.",
            "Alike: Bodo/Glimt, A / B; 01/02/03.",
        ),
    ],
)
def test_notes_lose_their_folders(note, shared):
    assert without_folders(note) == shared


def test_the_command_titles_a_page_that_hides_where_its_file_was(bundesliga, tmp_path, monkeypatch):
    frame = bundesliga.frame[COLUMNS].copy()
    frame.loc[len(frame)] = 34, None, None, 1, 0
    frame.to_csv(source := tmp_path / "mine.csv", index=False)
    assert str(tmp_path) in dtm.read_matches(source).notes[0]
    page = tmp_path / "page.html"
    options = [
        "-m",
        "elo",
        "--title",
        "Ours",
        "--noun",
        "club",
        "--until",
        "30",
        "--zone",
        "drop=-2",
        "--no-checks",
    ]
    monkeypatch.setattr("sys.argv", ["dtm", "report", str(source), "-o", str(page), *options])
    with pytest.raises(SystemExit, match="0"):
        main()
    header, rest = page.read_text().split("</header>", 1)
    assert tmp_path.name not in header + rest
    assert "<h1>Ours</h1>" in header
    assert "of 18 clubs" in header
    assert "Elo()" not in header
    assert "mine.csv" not in header
    assert "mine.csv: row" in rest
    assert ">Drop<" in rest


@pytest.mark.parametrize(
    ("columns", "noun"),
    [
        ({"HomeTeam": "A", "AwayTeam": "B", "FTR": "H"}, "team"),
        ({"model_a": "A", "model_b": "B", "winner": "model_a"}, "model"),
        ({"left": "A", "right": "B", "winner": "left", "prompt": 3}, "model"),
        ({"White": "A", "Black": "B", "Result": "1-0"}, "player"),
        ({"winner": "A / B", "loser": "C / D"}, "player"),
        ({"winner": "A", "loser": "B", "score": "6-3 6-4"}, "player"),
        ({"winner": "A", "loser": "B"}, "competitor"),
    ],
)
def test_what_competitors_are_called(columns, noun):
    assert noun_for(dtm.read_matches(pd.DataFrame([columns]))) == noun


def test_each_competition_has_its_own_tables(bundesliga):
    north = bundesliga.frame[COLUMNS].assign(competition="North")
    south = north.assign(competition="South", home=north["home"] + " B", away=north["away"] + " B")
    html = dtm.report(dtm.Elo().fit(dtm.read_matches([north, south]).until(30)), checks=False)
    assert len(re.findall(r">(North|South)</button>", html)) == 2 * 4  # two tables and two charts
    assert "72 fixtures to play" in html


@pytest.mark.parametrize(
    ("won", "lost", "rule"), [(3, 2, "decided by one gives 2"), (90, 80, "Points: 1 for a win")]
)
def test_the_table_suits_the_sport(won, lost, rule):
    frame = dtm.round_robin(8).frame[COLUMNS[:3]].assign(home_score=won, away_score=lost)
    assert rule in dtm.report(dtm.Elo().fit(frame), checks=False)


def test_a_fit_of_an_unknown_kind_gets_a_page(bundesliga, monkeypatch):
    monkeypatch.setattr("dtm_pymc.presentation.report.kinds._KINDS", {})
    html = dtm.report(replace(dtm.Elo().fit(bundesliga), notes=()), checks=False)
    assert headlines(html) == ["Bayern Muenchen", "Not tested", "Yes"]
    assert "Head to head" in html


def test_bad_input_is_explained(bundesliga, tmp_path):
    with pytest.raises(dtm.InputError, match="folder that exists"):
        dtm.report(bundesliga, tmp_path / "missing" / "report.html")
    with pytest.raises(dtm.InputError, match="zone 'europe'"):
        dtm.report(dtm.Elo().fit(bundesliga.until(30)), zones={"europe": 40})
    with pytest.raises(dtm.InputError, match="points must be"):
        dtm.report(bundesliga, points="cricket")
    with pytest.raises(dtm.InputError):
        dtm.report(dtm.Thurstone())
