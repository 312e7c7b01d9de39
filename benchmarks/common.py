"""Timing, tables and data for the benchmarks."""

import os
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import dtm_pymc as dtm


def data(name=""):
    """A path in the folder of real results. Without that folder, the benchmark is skipped."""
    if not os.environ.get("DTM_DATA"):
        sys.exit("Skipped: DTM_DATA is not set. It names the folder of real results.")
    return Path(os.environ["DTM_DATA"]) / name


def _used():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(function):
    """The CPU seconds that one call and its finished subprocesses take, and what it returns."""
    start = _used()
    result = function()
    return _used() - start, result


def seconds(function, repeats=5):
    """The median over warm calls."""
    function()
    return float(np.median([timed(function)[0] for _ in range(repeats)]))


def show(title, table, digits=4):
    frame = pd.DataFrame(table).T if isinstance(table, dict) else table
    text = frame.to_string(float_format=lambda x: f"{x:.{digits}g}", na_rep="")
    print(f"\n{title}\n{text}", flush=True)


def pool(matches, competitors, seed=0):
    """A table of won-or-lost matches among random pairs, over ten years of drifting abilities."""
    rng = np.random.default_rng(seed)
    home = rng.integers(competitors, size=matches)
    away = (home + rng.integers(1, competitors, size=matches)) % competitors
    names = np.array([f"P{i}" for i in range(competitors)])
    days = np.datetime64("2010-01-01") + np.sort(rng.integers(3650, size=matches))
    schedule = pd.DataFrame({"date": days, "home": names[home], "away": names[away]})
    league = dtm.Thurstone().simulate(schedule.assign(neutral=True), {"sigma": 0.7, "gamma": 0.997})
    return league.frame[["date", "home", "away", "home_score", "away_score", "neutral"]]
