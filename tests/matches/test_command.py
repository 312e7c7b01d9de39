"""``dtm read``."""

import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import dtm_pymc as dtm
from dtm_pymc.presentation.cli.commands import app

FILE = str(Path(__file__).parent / "faults" / "24_doubles_named.csv")


def test_what_it_shows():
    shown = CliRunner().invoke(app, ["read", FILE, "--alias", "Ansa=Eyre", "--json"]).stdout
    shown = json.loads(shown[shown.index("{") :])
    assert {"role": "winner", "column": "w_player1 / w_player2"} in shown["roles"]
    assert "Eyre / Brill" in shown["first_rows"][0].values()
    assert "row 3 (walkover)" in shown["set_aside"][0]["row"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json"])
def test_the_tidy_table_reads_back(tmp_path, suffix):
    tidy = tmp_path / f"tidy.{suffix}"
    assert CliRunner().invoke(app, ["read", FILE, "-o", str(tidy)]).exit_code == 0
    expected, again = dtm.read_matches(FILE), dtm.read_matches(tidy)
    pd.testing.assert_frame_equal(again.frame, expected.frame, check_dtype=False)
    assert again.lineups
