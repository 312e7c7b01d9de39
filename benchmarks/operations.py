"""Every public operation: from Python and the command line, cold and warm, small and large.

"Cold" is the first call in a new process, with the kernels already on disk. "First ever" starts
from an empty cache of compiled kernels.
"""

import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from common import data, show, timed

import dtm_pymc as dtm


def paper(m):
    import pymc as pm

    ability = m.process("ability", sigma=pm.HalfNormal("sigma"), gamma=pm.Beta("gamma", 19, 1))
    lead = m.at_home * pm.Normal("home") + ability.home - ability.away
    m.observe(lead, draw=pm.Gamma("draw_margin", 2, 2))


OPERATIONS = {
    "read": lambda c: dtm.read_matches(c.files),
    "likelihood": lambda c: c.fit.model.log_likelihood(replace(c.matches), c.fit.parameters),
    "fit": lambda c: c.fit.model.fit(replace(c.matches)).summary(profile=False),
    "custom fit": lambda c: dtm.custom(paper).fit(replace(c.matches)).summary(profile=False),
    "football fit and markets": lambda c: dtm.model("football").fit(replace(c.matches)).markets(),
    "leaderboard": lambda c: c.fit.leaderboard(),
    "tournament": lambda c: dtm.simulate_tournament(c.fit, bracket=[*c.fit.ranking().index[:16]]),
    "fit and intervals": lambda c: c.fit.model.fit(replace(c.matches)).summary(),
    "ranking": lambda c: c.fit.ranking(),
    "abilities": lambda c: c.fit.abilities(),
    "forecast": lambda c: c.fit.forecast(),
    "smooth": lambda c: c.fit.smooth(times=c.times),
    "sample": lambda c: c.fit.model.sample(c.matches, times=c.times),
    "bootstrap, 25": lambda c: dtm.bootstrap_test(
        "constant", "dynamic", c.matches, replicates=25, jobs=1
    ),
    "backtest": lambda c: dtm.backtest(["thurstone", "elo"], c.matches, jobs=1),
    "season": lambda c: dtm.simulate_season(c.fit),
    "report": lambda c: dtm.report(c.fit, c.folder / "report.html"),
    "save": lambda c: c.fit.save(c.folder / "again.nc"),
    "load": lambda c: dtm.load(c.folder / "fit.nc"),
}
COMMANDS = {
    "fit": "fit FILES",
    "fit -o fit.nc": "fit FILES -o saved.nc",
    "forecast": "forecast FILES --until 2025-01-15",
    "forecast, saved fit": "forecast fit.nc",
    "season": "season FILES --until 2025-01-15",
    "compare": "compare FILES",
    "report": "report FILES",
}


class Case:
    """Germany up to the middle of 2024-25, fitted beforehand."""

    def __init__(self, files, folder):
        self.files, self.folder, self.fit = files, folder, dtm.load(folder / "fit.nc")
        self.matches = self.fit.matches
        self.times = self.matches.played.frame["date"].unique()[-50:]


def _measure(name, files, folder):
    case = Case(files, folder)
    cold, warm = (timed(lambda: OPERATIONS[name](case))[0] for _ in range(2))
    return cold, warm, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def command(words, folder, **environment):
    """The seconds and peak megabytes of one process."""

    def run():
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(words, cwd=folder, env=os.environ | environment, **quiet)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0, words
        return usage.ru_maxrss / 1e3

    return timed(run)


def start_up(folder):
    dtm_fit = [sys.executable, "-m", "dtm_pymc", "fit", data("football-data/D1/2024.csv")]
    jobs = {
        "import pymc, arviz": [sys.executable, "-c", "import pymc, arviz"],
        "dtm --help": [*dtm_fit[:3], "--help"],
        "dtm fit": dtm_fit,
    }
    times = {name: np.median([command(w, folder)[0] for _ in range(5)]) for name, w in jobs.items()}
    times["dtm fit, first ever"] = command(dtm_fit, folder, NUMBA_CACHE_DIR=f"{folder}/empty")[0]
    unit = times["import pymc, arviz"]
    show("Starting up", {name: {"seconds": t, "ratio": t / unit} for name, t in times.items()}, 3)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        start_up(folder)
        for first in 2024, 2005:
            files = [data(f"football-data/D1/{year}.csv") for year in range(first, 2025)]
            matches = dtm.read_matches(files).until("2025-01-15")
            dtm.Thurstone().fit(matches).save(folder / "fit.nc")
            rows = {}
            for name in OPERATIONS:
                with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
                    figures = fresh.submit(_measure, name, files, folder).result()
                rows[name] = dict(zip(["cold, s", "warm, s", "peak MB"], figures, strict=True))
            for name, text in COMMANDS.items():
                words = [w for word in text.split() for w in (files if word == "FILES" else [word])]
                time, peak = command([sys.executable, "-m", "dtm_pymc", *words], folder)
                rows[f"dtm {name}"] = {"cold, s": time, "peak MB": peak}
            show(repr(matches), rows, 3)


if __name__ == "__main__":
    main()
