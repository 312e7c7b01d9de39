"""The files of models/ and notebooks/ run, at a reduced size, and say what they should."""

import ast
import runpy
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
MODELS = sorted(ROOT.glob("models/*.py"))
# For each file that checks its recovery: the effect it is about, as weights on the parameters.
EFFECTS = {
    "closed_doors": {"empty": -1},
    "team_covariate": {"slope": 1},
    "group_drift": {"gamma[first]": 1, "gamma[reserve]": -1},
}
SAMPLED = [path for path in MODELS if path.stem not in EFFECTS]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setenv("DTM_QUICK", "1")
    monkeypatch.setenv("PLOTLY_RENDERER", "plotly_mimetype")


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


@pytest.mark.parametrize("name", EFFECTS)
def test_a_declaration_is_recovered_backtested_and_reported(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = runpy.run_path(str(ROOT / "models" / f"{name}.py"))
    summary, truth = made["recovered"].summary(), pd.Series(made["truth"])
    assert set(summary.index) == set(truth.index)
    assert ((summary["estimate"] - truth).abs() < 3 * summary["se"]).all()
    # Wide errors would pass that, so the effect must also stand clear of them.
    weights = pd.Series(EFFECTS[name])
    assert (weights * summary["estimate"]).sum() > 3 * (weights.abs() * summary["se"]).sum()

    scores = made["study"].scores["rps"]
    assert len(scores) == 3
    assert scores[made["model"].name] < scores["elo"] + 0.002
    page = (tmp_path / f"{name}.html").read_text(encoding="utf-8")
    assert made["model"].describe()[:30] in page


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_declaration_is_short(path):
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        assert not isinstance(node, ast.FunctionDef) or node.end_lineno - node.lineno < 15


@pytest.mark.parametrize("path", SAMPLED, ids=lambda path: path.stem)
def test_a_model_finds_the_home_advantage(path):
    home = runpy.run_path(str(path))["idata"].posterior["home"]
    assert 0.1 < home.mean() < 0.5
    assert 0.01 < home.std() < 0.15


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_from_an_empty_folder(path, tmp_path, request, monkeypatch):
    if "DTM_DATA" in path.read_text(encoding="utf-8"):
        monkeypatch.setenv("DTM_DATA", str(request.getfixturevalue("real_data").resolve()))
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    assert any("application/vnd.plotly.v1+json" in o.get("data", {}) for o in outputs(notebook))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_kept_executed_small_and_quiet(path):
    notebook = nbformat.read(path, as_version=4)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    assert any("image/png" in output.get("data", {}) for output in outputs(notebook))
    assert not any(output.get("name") == "stderr" for output in outputs(notebook))
    assert path.stat().st_size < 500_000
