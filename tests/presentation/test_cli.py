import json
import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import dtm_pymc as dtm
from dtm_pymc.presentation.cli import main

DATA = Path(__file__).parents[2] / "data"
SEASON = DATA / "bundesliga-2005.csv"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The command's exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["dtm", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return call


def test_fit_prints_what_it_read_and_the_estimates(run):
    status, out, _ = run("fit", SEASON, "--time", "round")
    assert status == 0
    assert out.startswith("Read 306 matches, 18 teams")
    assert "0.2742" in out
    assert "Werder Bremen" in out


@pytest.mark.parametrize("name", ["static", "football", "elo", "rates", "mrf"])
def test_a_saved_fit_forecasts_as_the_results_do(run, name):
    assert run("fit", SEASON, "--until", "2006-04-01", "-m", name, "-o", "fit.nc")[0] == 0
    direct = json.loads(run("forecast", SEASON, "--until", "2006-04-01", "-m", name, "--json")[1])
    assert direct["forecasts"] == json.loads(run("forecast", "fit.nc", "--json")[1])["forecasts"]
    first = direct["forecasts"][0]
    assert first["date"] > "2006-04-01"
    assert first["p_home"] + first["p_draw"] + first["p_away"] == pytest.approx(1)


def test_json_is_strict_and_equals_the_library(run):
    _, out, err = run("fit", DATA / "bundesliga-1996.csv", "--json", "--option", "outcome=margin")
    record = json.loads(out, parse_constant=pytest.fail)
    fit = dtm.Thurstone(outcome="margin").fit(DATA / "bundesliga-1996.csv")
    assert {row["parameter"]: row["estimate"] for row in record["estimates"]} == fit.parameters
    assert "Read 306" in err


def test_fixtures_come_from_a_file_or_the_command_line(run):
    Path("next.csv").write_text("home,away\nSchalke 04,Hannover 96\n")
    listed = json.loads(run("forecast", SEASON, "--fixtures", "next.csv", "--json")[1])
    named = json.loads(run("forecast", SEASON, "--match", "Schalke 04 v Hannover 96", "--json")[1])
    last = json.loads(run("forecast", SEASON, "next.csv", "--json")[1])
    assert listed["forecasts"] == named["forecasts"] == last["forecasts"]


@pytest.mark.parametrize(
    ("scores", "advice"),
    [
        (["2-1", "0-0", "0-3"], "--model football"),
        (["101-99", "88-120", "97-90"], "--model points"),
        (["3-1", "2-3", "3-0"], "outcome=sets"),
        (["6-4 6-3", "3-6 2-6", "7-5 6-1"], "--model tennis"),
        (["1-0", "0-1", "1-0"], None),
    ],
)
def test_ignored_scores_point_to_a_model(run, scores, advice):
    pd.DataFrame({"home": [*"ABC"], "away": [*"BCA"], "score": scores}).to_csv("r.csv", index=False)
    out = run("fit", "r.csv")[1]
    assert advice in out if advice else "use the scores" not in out
    assert "use the scores" not in run("fit", "r.csv", "-m", "elo")[1]


def test_an_unfinished_season_is_inferred_and_gets_its_markets(run):
    pd.read_csv(SEASON)[:-9].to_csv("part.csv", index=False)
    words = [
        "forecast",
        "part.csv",
        "-m",
        "mrf",
        "--option",
        "restarts=1",
        "--total",
        2,
        "--total",
        2.5,
    ]
    record = json.loads(run(*words, "--handicap", -0.5, "--json", "-o", "all.csv")[1])
    assert (
        len(record["forecasts"]) == len(record["both_to_score"]) == len(record["totals"]) / 2 == 9
    )
    table = pd.read_csv("all.csv")
    assert table["handicap_p_home"].tolist() == pytest.approx(table["p_home"].tolist())
    assert table["total_2_p_over"].tolist() == pytest.approx(table["total_2.5_p_over"].tolist())


def test_other_leagues_fixtures_are_left_out(run):
    Path("next.csv").write_text("Div,home,away\nD1,Schalke 04,Hannover 96\nE0,Leeds,Hull\n")
    record = json.loads(run("forecast", SEASON, "--fixtures", "next.csv", "--json")[1])
    assert [row["home"] for row in record["forecasts"]] == ["Schalke 04"]
    assert any("E0" in note for note in record["notes"])


def test_leaderboards_seasons_and_cups(run):
    def record(*words):
        return json.loads(run(words[0], SEASON, "-m", "elo", "--json", *words[1:])[1])

    fitted = record("fit", "--anchor", "Schalke 04=2000", "--before")
    assert {row["team"]: row["rating"] for row in fitted["ranking"]}["Schalke 04"] == 2000
    assert len(fitted["ratings_before"]) == 306
    season = record(
        "season", "--until", "2006-05-07", "--zone", "cup=5,6", "--given", "Schalke 04=draw"
    )
    (row,) = [row for row in season["table"] if row["team"] == "Schalke 04"]
    assert row["expected_points"] == row["points"] + 1
    assert sum(row["p_cup"] for row in season["table"]) == pytest.approx(2)
    bracket = "Schalke 04, bye, Hannover 96, Werder Bremen"
    cup = record("tournament", "--bracket", bracket, "--winner", "Hannover 96 v Werder Bremen")
    assert [row["p_final"] for row in cup["chances"]] == [1, 1, 0]


def test_names_stay_text(run):
    names = {"Bayern Muenchen": "=1+1", "Schalke 04": "[bold]x[/b]", "Hannover 96": "{=2+2}"}
    pd.read_csv(SEASON).replace(names).to_csv("odd.csv", index=False)
    assert "[bold]x[/b]" in run("fit", "odd.csv", "-o", "out.csv")[1]
    assert "'=1+1" in pd.read_csv("out.csv")["team"].tolist()
    run("fit", "odd.csv", "-o", "out.xlsx")
    cells = {
        cell.value: cell.data_type for cell in openpyxl.load_workbook("out.xlsx")["ranking"]["A"]
    }
    assert [cells[name] for name in names.values()] == ["s"] * 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fit", "nowhere.csv"], "nowhere.csv"),
        (["fit", SEASON, "-m", "best"], "no model 'best'"),
        (["fit", SEASON, "--option", "colour=red"], "no option 'colour'"),
        (["fit", SEASON, "--option", "team_home=maybe"], "team_home"),
        (["fit", SEASON, "--column", "home"], "NAME=VALUE"),
        (["fit", SEASON, "-o", SEASON], "also an input"),
        (["fit", SEASON, "-o", "fit.doc"], ".xlsx"),
        (["fit", SEASON, "-o", "missing/fit.nc"], "no folder"),
        (["fit", SEASON, "-m", "elo", "--bayes"], "Thurstone"),
        (["forecast", SEASON], "--fixtures"),
        (["forecast", SEASON, "--match", "Schalke v Hannover 96"], "Schalke 04"),
        (["season", SEASON, "--points", "3,1"], "three numbers"),
        (["season", SEASON, "--deduct", "Hannover 96=lots"], "number"),
        (["forecast", SEASON, "--total", "2.4"], "quarter lines"),
        (["forecast", SEASON, "--until", "2006-05-07", "-m", "elo", "--total", "2.5"], "football"),
        (["tournament", SEASON, "--bracket", "A,B,C"], "bye"),
        (["compare", SEASON, "--refit", "often"], "refit"),
        (["reproduce", SEASON], "Serie A"),
        (["fetch", "atlantis", "2008"], "Unknown league"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, words, cause):
    status, _, err = run(*words)
    assert status == 2
    (line,) = [line for line in err.splitlines() if not line.startswith("Compiling")]
    assert cause in line


@pytest.mark.parametrize(
    ("words", "absent"),
    [(["--help"], {"pymc", "pandas", "numba"}), (["fit", SEASON], {"pymc", "pytensor", "arviz"})],
)
def test_start_up_imports_only_what_it_needs(words, absent):
    command = [sys.executable, "-X", "importtime", "-m", "dtm_pymc", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & absent


@pytest.mark.parametrize("as_json", [False, True])
def test_a_name_outside_the_outputs_encoding_is_printed(tmp_path, as_json):
    path = tmp_path / "results.csv"
    path.write_text("home,away,score\nŁódź,Lech,2-1\nLech,Łódź,0-1\n", encoding="utf-8")
    words = [sys.executable, "-m", "dtm_pymc", "fit", path, *["--json"] * as_json]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    out = subprocess.run(words, env=environment, capture_output=True, text=True, check=True).stdout
    assert "Łódź" in str(json.loads(out)) if as_json else "\\u0141" in out


@pytest.fixture
def courts(tmp_path):
    """Al wins on clay and Bo on grass, by 27 to 3."""
    rows = [("Al", "Bo", "Clay"), ("Bo", "Al", "Grass")]
    rows = 27 * rows + 3 * [(b, a, surface) for a, b, surface in rows] + [("Cy", "Al", "Grass")]
    pd.DataFrame(rows, columns=["winner", "loser", "surface"]).to_csv(tmp_path / "c.csv")
    return "c.csv", "--option", "context=surface", "--json"


def test_a_condition_reaches_forecasts_and_tournaments(run, courts):
    def answer(*words):
        return json.loads(run(*words, *courts)[1])

    match, cup = ("forecast", "--match", "Al v Bo"), ("tournament", "--bracket", "Al,Bo")
    assert "No surface is assumed" in answer(*match)["notes"][-1]
    for surface, favourite in ("Clay", "Al"), ("Grass", "Bo"):
        given = "--condition", f"surface={surface}"
        chance = answer(*match, *given)["forecasts"][0]["p_home" if favourite == "Al" else "p_away"]
        best = answer(*cup, *given)["chances"][0]
        assert chance > 0.8
        assert (best["team"], best["p_win"]) == (favourite, pytest.approx(chance, abs=0.03))
    assert "'surface'" in run(*match, "--condition", "court=Clay", *courts)[2]


def test_a_leaderboard_counts_the_matches_of_its_context(run, courts):
    board = json.loads(run("fit", "--context", "Clay", *courts)[1])["ranking"]
    assert {row["team"]: row["matches"] for row in board} == {"Al": 30, "Bo": 30, "Cy": 0}


def test_a_typed_match_is_never_left_out(run):
    matches = "--match", "Schalke 04 v Hannover 96", "--match", "Schalke v Hannover"
    status, _, error = run("forecast", SEASON, "-m", "elo", *matches)
    assert status == 2
    assert "nearest names" in error


def test_lines_are_printed_as_bookmakers_write_them(run):
    bets = "--match", "Schalke 04 v Hannover 96", "--total", "2.5", "--handicap", "-0.75"
    assert {"2.5", "-0.75"} <= set(run("forecast", SEASON, "-m", "football", *bets)[1].split())


def test_files_beside_a_saved_fit_are_read_as_its_history_or_as_told(run):
    Path("old.csv").write_text("Date,Us,Them,Score\n20/01/2024,Al,Bo,1-0\n27/01/2024,Bo,Al,1-1")
    Path("new.csv").write_text("Date,Us,Them,Score\n03/02/2024,Al,Bo,2-0")
    Path("next.csv").write_text("Here,There\nAlbert,Bo")
    run("fit", "old.csv", "-m", "elo", "--column", "home=Us", "--column", "away=Them", "-o", "f.nc")
    assert "3 matches, 2 teams, 2024-01-20 to 2024-02-03" in run("fit", "f.nc", "new.csv")[1]
    told = "--column", "home=Here", "--column", "away=There", "--alias", "Albert=Al", "--json"
    answer = json.loads(run("forecast", "f.nc", "--fixtures", "next.csv", *told)[1])
    assert answer["forecasts"][0]["home"] == "Al"


def test_a_ranking_of_several_competitions_names_each_teams(run):
    Path("two.csv").write_text("Div,Home,Away,Score\nA,Al,Bo,1-0\nB,Cy,Di,1-1")
    board = json.loads(run("fit", "two.csv", "-m", "elo", "--json")[1])["ranking"]
    leagues = {row["team"]: row["competition"] for row in board}
    assert leagues == {"Al": "A", "Bo": "A", "Cy": "B", "Di": "B"}
