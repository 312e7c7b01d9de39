"""The manual's examples run, and its links and names are real."""

import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from typer.testing import CliRunner

import dtm_pymc as dtm
from dtm_pymc.models.names import MODELS
from dtm_pymc.presentation.cli.commands import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
@pytest.mark.slow
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {"__name__": "example"})


def commands(page):
    """The calls of `dtm` that need only the example data, or what an earlier one wrote."""
    lines = "".join(blocks(page, "sh")).splitlines()
    calls = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("dtm ")]
    return calls if any("data/" in call[1] for call in calls) else []


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
@pytest.mark.slow
def test_commands_on_the_example_data_run(page, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    for words in commands(page):
        done = CliRunner().invoke(app, words)
        assert done.exit_code == 0, (words, done.output, done.exception)


def test_the_tutorial_prints_the_numbers_that_it_shows():
    fit = dtm.Thurstone().fit(dtm.example("bundesliga-2005").until("2006-03-01"))
    _, summary, _, ranking, forecast = blocks(ROOT / "docs/tutorial.md", "text")
    for text, table in (
        (summary, fit.summary()),
        (ranking, fit.ranking()),
        (forecast, fit.forecast()),
    ):
        shown = [float(x) for x in re.findall(r"\d\.\d{3}", text.split("\n\n")[-1])]
        found = table.select_dtypes(float).stack().dropna()
        assert shown == pytest.approx(found.tolist()[: max(len(shown), 1)], abs=0.002)


@pytest.mark.slow
def test_the_simulated_examples_come_from_their_script(tmp_path):
    subprocess.run([sys.executable, ROOT / "data/simulate.py", tmp_path], check=True)
    for kept in ROOT.glob("data/simulated-*.csv"):
        assert (tmp_path / kept.name).read_text() == kept.read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_public_name_is_listed_and_documented():
    listed = (ROOT / "docs/api.md").read_text()
    for name in dtm.__all__:
        assert f"`{name}`" in listed
        assert getattr(dtm, name).__doc__


def test_every_named_model_and_option_is_explained():
    text = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("models", "mrf"))
    for name in *MODELS, *(option.name for option in fields(dtm.Thurstone)):
        assert re.search(f"`{name}[`=]", text), name
