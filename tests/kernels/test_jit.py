import os
import subprocess
import sys

PROGRAM = """
import dtm_pymc as dtm

matches = dtm.example("bundesliga-2005", time="round").until(12)
fit = dtm.Thurstone().fit(matches, fixed={"sigma": 0.5, "gamma": 0.9}, draws=2000)
print(fit.log_likelihood.log_weights.tolist())
print(fit.smooth(draws=20).posterior["ability"].to_numpy().ravel().tolist())
"""


def test_the_run_that_compiles_gives_the_same_digits_as_later_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.run(
            [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, check=True
        )
        for _ in range(2)
    )
    assert b"Compiling" in first.stderr
    assert b"Compiling" not in later.stderr
    assert first.stdout == later.stdout
