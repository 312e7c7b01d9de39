import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from numba.core.caching import CacheImpl

import dtm_pymc
from dtm_pymc.kernels.jit import kernel

PROGRAM = """
import dtm_pymc as dtm

matches = dtm.example("bundesliga-2005", time="round").until(12)
fit = dtm.Thurstone().fit(matches, fixed={"sigma": 0.5, "gamma": 0.9}, draws=2000)
print(fit.log_likelihood.log_weights.tolist())
print(fit.smooth(draws=20).posterior["ability"].to_numpy().ravel().tolist())
"""


class Pair(NamedTuple):
    first: np.ndarray
    second: np.ndarray


@kernel
def spin(x, turns):
    for _ in range(turns):
        x[0] = np.cos(x[0])
    x[1] += 1
    return 1.0, Pair(x.copy(), x.copy())


def ctrl_c(after):
    threading.Timer(after, signal.raise_signal, [signal.SIGINT]).start()


def test_ctrl_c_among_quick_calls():
    x, handler = np.zeros(2), signal.getsignal(signal.SIGINT)
    spin(x, 2000)
    for _ in range(30):
        with pytest.raises(KeyboardInterrupt):
            ctrl_c(0.005)
            for _ in range(1_000_000):
                spin(x, 2000)
    assert signal.getsignal(signal.SIGINT) is handler


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_long_call_but_its_arrays_do():
    for _ in range(3):  # so it is known to be quick, on small work
        spin(np.zeros(2), 10)
    x = np.zeros(2)
    with pytest.raises(KeyboardInterrupt):
        ctrl_c(0.05)
        spin(x, 100_000_000)
    spin(np.zeros(2), 10)
    assert x[1] == 0
    assert spin(x, 10)[1].first[1] == 2


def test_errors_pass_through_and_quick_calls_start_no_thread(monkeypatch):
    with pytest.raises(TypeError, match="not enough arguments"):
        spin(np.zeros(2))
    for _ in range(5):
        spin(np.zeros(2), 1)
        time.sleep(0.001)
    monkeypatch.delattr(threading.Thread, "start")
    assert spin(np.zeros(2), turns=1)[1].second.tolist() == [1, 1]


def test_no_folder_for_the_cache(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    assert kernel(lambda x: x + 1)(1) == 2


@pytest.mark.slow
def test_the_cache_follows_every_kernel_file_and_survives_damage(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(dtm_pymc.__file__).parent, tmp_path / "dtm_pymc", ignore=ignore)
    header = "from dtm_pymc.kernels.jit import kernel\n"
    inner, outer = package / "kernels/inner.py", package / "kernels/outer.py"
    outer.write_text(header + "from .inner import f\n@kernel\ndef g(): return f()")

    def run():
        program = [sys.executable, "-B", "-c", "from dtm_pymc.kernels.outer import g; print(g())"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(program, cwd=tmp_path, env=environment, capture_output=True)
        return done.stdout.strip(), b"Compiling" in done.stderr

    inner.write_text(header + "@kernel\ndef f(): return 1")
    assert run() == (b"1", True)
    inner.write_text(header + "@kernel\ndef f(): return 2")
    assert run() == (b"2", True)
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(file.read_bytes()[:500])
    assert run() == (b"2", True)
    assert run() == (b"2", False)


@pytest.mark.slow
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
