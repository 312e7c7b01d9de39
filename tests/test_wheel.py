"""The built wheel works away from the checkout, with no compiler."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

SCRIPT = """
import dtm_pymc as dtm
assert "unpacked" in dtm.__file__
dtm.report(dtm.example("bundesliga-2005"), "report.html")
"""


@pytest.mark.slow
def test_the_wheel_carries_the_data_and_the_report(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "unpacked")
    environment = os.environ | {"PATH": "", "PYTHONPATH": str(tmp_path / "unpacked")}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Compiling" in done.stderr  # this copy has no cache, so it is a first run
    assert "Werder Bremen" in (tmp_path / "report.html").read_text()
