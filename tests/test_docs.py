"""The manual's examples run, and its links and names are real."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import dtm_pymc as dtm

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
@pytest.mark.slow
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {"__name__": "example"})


@pytest.mark.parametrize("name", ["README.md", "docs/cli.md"])
@pytest.mark.slow
def test_commands_on_the_example_data_run(name, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    lines = "".join(blocks(ROOT / name, "sh")).splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("dtm ")]
    assert commands
    for words in commands:
        done = subprocess.run(
            [sys.executable, "-m", "dtm_pymc", *words], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stderr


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
